"""One statement's review, with the values that each of its expressions is seen to take."""

from functools import cached_property

from ontoshell.cypher import facts, types
from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.age.build import Build
from ontoshell.engines.age.catalogue import Label
from ontoshell.engines.age.misreadings.evidence import Evidence
from ontoshell.engines.guarding import review
from ontoshell.model.values import Parameters, Value

_STAND_INS: dict[str, list[Value]] = {
    "BOOLEAN": [True],
    "INTEGER": [1],
    "FLOAT": [1.0],
    "STRING": ["a"],
    "LIST": [["a"]],
    "MAP": [{}],
}
_LIKE_THEIR_ARGUMENT = ("abs", "min", "max", "sum", "toupper", "tolower", "trim", "ltrim", "rtrim", "reverse")


class Review(review.Review):
    def __init__(
        self, text: str, resolved: Resolved, build: Build, parameters: Parameters, evidence: Evidence
    ) -> None:
        super().__init__(
            "AGE", text, resolved, lambda era: build.has_old_faults if era == "old" else build.has_new_faults
        )
        self.build, self.parameters, self.evidence = build, parameters, evidence
        self.present: frozenset[s.Expression] = frozenset()  # what a filter has shown not to be null
        self._values: dict[int, list[Value]] = {}

    def tables_of(self, element: s.Expression) -> list[Label]:
        is_relationship = self.resolved.type_of(element) == types.RELATIONSHIP
        return self.evidence.catalogue.of_kind(
            relationships=is_relationship, names=self.resolved.labels_of(element)
        )

    def is_element(self, expression: s.Expression) -> bool:
        return self.resolved.type_of(expression) in (types.NODE, types.RELATIONSHIP)

    def values(self, expression: s.Expression) -> list[Value]:
        """From the text, the parameters and a sample of the data. One that is computed has a stand-in."""
        if id(expression) not in self._values:
            self._values[id(expression)] = self._evaluated(expression)
        found = self._values[id(expression)]
        return [each for each in found if each is not None] if expression in self.present else found

    def constants(self, expression: s.Expression) -> list[Value] | None:
        """If it follows from the text and the parameters alone: its value, or one for each unwound row."""
        if facts.is_written_out(expression):
            return [facts.written_value(expression)]
        match expression:
            case s.Parameter(name) if name in self.parameters:
                return [self.parameters[name]]
            case s.Property(subject, key) if (maps := self.constants(subject)) is not None:
                return [each.get(key) if isinstance(each, dict) else None for each in maps]
            case s.FunctionCall("range", bounds) if all(
                type(getattr(b, "value", None)) is int for b in bounds
            ):
                return [[1, 2]]  # stands for any integers that all differ
            case s.Variable() if binding := self.resolved.binding_of(expression):
                match binding.declared_by:
                    case s.ReturnItem(source):
                        return self.constants(source)
                    case s.Unwind(source) if (lists := self.constants(source)) is not None:
                        return items_of(lists)
        return None

    def _evaluated(self, expression: s.Expression) -> list[Value]:
        if (constants := self.constants(expression)) is not None:
            return constants
        match expression:
            case s.Variable() if binding := self.resolved.binding_of(expression):
                return self._of_variable(binding)
            case s.Property(subject, key) if self.is_element(subject):
                return self._of_property(subject, key)
            case s.Property(subject, key):
                return [m.get(key) if isinstance(m, dict) else None for m in self.values(subject)]
            case s.Subscript(subject):
                return [*items_of(self.values(subject))]
            case s.ListLiteral(items):
                return [[value for item in items for value in self.values(item)]]
            case s.MapLiteral(entries):
                return [{entry.key: value} for entry in entries for value in self.values(entry.value)]
            case s.FunctionCall("coalesce", [*firsts, last]):
                found: list[Value] = [
                    value for each in firsts for value in self.values(each) if value is not None
                ]
                return found + self.values(last)
            case s.FunctionCall("collect", [argument]):
                return [[each for each in self.values(argument) if each is not None]]
            case s.FunctionCall(name, [argument]) if name in _LIKE_THEIR_ARGUMENT:
                return self.values(argument)
            case s.Case(_, branches, default):
                results = (value for branch in branches for value in self.values(branch.result))
                return [*results, *(self.values(default) if default else [None])]
            case s.Unary("-" | "+", operand):
                return self.values(operand)
            case s.Binary("+" | "-" | "*" | "/" | "%" | "||", left, right):
                return self.values(left) + self.values(right)
        found = [*_STAND_INS.get(self.resolved.type_of(expression).kind, ())]
        if isinstance(expression, s.IsNull) or facts.is_aggregate(expression):
            return found
        operands = (each for each in s.children(expression) if isinstance(each, s.Expression))
        return found + [None] * any(None in self.values(each) for each in operands)

    def _of_variable(self, binding: Binding) -> list[Value]:
        match binding.declared_by:
            case s.ReturnItem(source):
                return self.values(source)
            case s.Unwind(source) | s.ListComprehension(_, source) | s.Quantifier(_, _, source):
                return items_of(self.values(source))
        return [None] if binding.nullable and binding.type.kind != "ANY" else []

    def _of_property(self, subject: s.Expression, key: str) -> list[Value]:
        binding = self.resolved.binding_of(subject)
        if binding and id(binding.declared_by) in self._created:
            pattern = binding.declared_by
            assert isinstance(pattern, s.NodePattern | s.RelationshipPattern)
            given = [entry.value for entry in self.entries(pattern) if entry.key == key]
            found = self.values(given[0]) if given else [None]
        else:
            found = self.evidence.values(self.tables_of(subject), key) + self.values(subject)
        earlier = (
            value for name, value in self._assigned if name == key and value.span.end <= subject.span.start
        )
        return found + [each for value in earlier for each in self.values(value)]

    @cached_property
    def _created(self) -> set[int]:
        clauses = (node for node in facts.skim(self.resolved.statement) if isinstance(node, s.Create))
        return {id(node) for clause in clauses for node in facts.skim(clause)}

    @cached_property
    def _assigned(self) -> list[tuple[str, s.Expression]]:
        nodes = facts.skim(self.resolved.statement)
        return [(node.target.key, node.value) for node in nodes if isinstance(node, s.SetProperty)]


def items_of(lists: list[Value]) -> list[Value]:
    return [item for each in lists if isinstance(each, list) for item in each]
