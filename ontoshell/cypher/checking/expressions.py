"""The types of expressions, and the faults that show in them without data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher import types as t
from ontoshell.cypher.bindings import Binding, Scope
from ontoshell.cypher.checking.recording import Recorder
from ontoshell.cypher.parsing.cursor import respelling
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.cypher.types import Type
from ontoshell.cypher.vocabulary import Signature, vocabulary
from ontoshell.model.errors import Unsupported
from ontoshell.model.findings import Edit, Fix, Span
from ontoshell.model.spelling import did_you_mean, nearest

_NEO4J_ONLY = ("apoc.", "gds.", "vector.", "graph.", "db.", "dbms.")
_OTHER_NAMES = {  # in older and newer releases of Neo4j
    "ceiling": "ceil",
    "has": "exists",
    "ln": "log",
    "rels": "relationships",
    "str": "toString",
    "toint": "toInteger",
}
_TESTS = frozenset({"=", "<>", "<", "<=", ">", ">=", "=~", "STARTS WITH", "ENDS WITH", "CONTAINS"})
_HAS_PROPERTIES = ("NODE", "RELATIONSHIP", "MAP")


class Context(NamedTuple):
    scope: Scope
    aggregates: bool = False  # whether one may stand here
    in_aggregate: bool = False
    projected: Mapping[s.Expression, s.Expression] | None = None  # what ORDER BY may repeat from its RETURN

    def inner(self) -> "Context":
        """For an expression that declares variables of its own."""
        return self._replace(scope=Scope(self.scope), aggregates=False)


class ExpressionChecker(Recorder, ABC):
    def __init__(self, resolved: Resolved, *, foreign: bool) -> None:
        super().__init__(resolved)
        self.foreign = foreign

    @abstractmethod
    def match_patterns(
        self, patterns: Sequence[s.PathPattern], where: s.Expression | None, scope: Scope
    ) -> None: ...

    @abstractmethod
    def subquery_columns(self, expression: s.SubqueryExpression, scope: Scope) -> Mapping[str, Binding]: ...

    def check(self, expression: s.Expression, context: Context) -> Type:
        if type(expression) is s.Literal:
            return t.OF_LITERAL[type(expression.value)]
        if context.projected and (item := self._repeated_item(expression, context)):
            return self._resolve_like(expression, item)
        found = self._infer(expression, context)
        if found is not t.ANY:
            self.resolved.types[id(expression)] = found
        return found

    def _repeated_item(self, expression: s.Expression, context: Context) -> s.Expression | None:
        """The column that ORDER BY or WHERE spells out again, unless its names now mean something else."""
        item = (context.projected or {}).get(expression)
        if item is None or facts.contains_aggregate(item):
            return item
        means_the_same = all(
            context.scope.find(binding.name) in (None, binding)
            for binding in self.resolved.free_bindings(item)
        )
        return item if means_the_same else None

    def _resolve_like(self, expression: s.Expression, item: s.Expression) -> Type:
        resolved = self.resolved
        for copy, original in zip(s.walk(expression), s.walk(item), strict=True):
            if isinstance(copy, s.Variable) and id(original) in resolved.mentions:
                resolved.mentions[id(copy)] = resolved.mentions[id(original)]._replace(variable=copy)
            if id(original) in resolved.types:
                resolved.types[id(copy)] = resolved.types[id(original)]
            if id(original) in resolved.scopes:
                resolved.scopes[id(copy)] = resolved.scopes[id(original)]
            if id(original) in resolved.outputs:
                resolved.outputs[id(copy)] = resolved.outputs[id(original)]
        return resolved.type_of(item)

    def require(self, found: Type, kinds: Sequence[str], user: str, span: Span) -> None:
        if not found.may_be(*kinds):
            wanted = " or ".join(map(t.describe, kinds))
            remedy = " For a list or a string, use size()." if user == "length()" else ""
            message = f"{user} needs {wanted}, but this is {found.described}.{remedy}"
            self.fault(message, span, "InvalidArgumentType")

    def label_terms(self, terms: Sequence[s.LabelTerm], context: Context) -> None:
        for term in terms:
            match term:
                case s.DynamicLabel(expression):
                    self.expect(expression, context, "A dynamic label or type", "STRING", "LIST")
                case s.LabelOr(operands) | s.LabelAnd(operands):
                    self.label_terms(operands, context)
                case s.LabelNot(operand):
                    self.label_terms([operand], context)

    def expect(self, expression: s.Expression, context: Context, user: str, *kinds: str) -> Type:
        found = self.check(expression, context)
        self.require(found, kinds, user, expression.span)
        return found

    def condition(self, expression: s.Expression | None, context: Context, user: str = "WHERE") -> None:
        if isinstance(expression, s.PatternPredicate):
            self._bound_pattern(expression, context)
        elif expression is not None:
            self.expect(expression, context, user, "BOOLEAN")

    def _infer(self, expression: s.Expression, context: Context) -> Type:
        match expression:
            case s.Variable():
                binding = self.use(expression, context.scope)
                return binding.type if binding else t.ANY
            case s.Property(subject, key):
                self.expect(subject, context, f"The property .{quote_name(key)}", *_HAS_PROPERTIES)
            case s.MapLiteral(entries):
                for entry in entries:
                    self.check(entry.value, context)
                return t.MAP
            case s.ListLiteral(items):
                return t.list_of(t.join([self.check(item, context) for item in items]))
            case s.Binary():
                return self._binary(expression, context)
            case s.FunctionCall():
                return self._call(expression, context)
            case s.CountStar():
                self._place_aggregate("count(*)", expression.span, context)
                return t.INTEGER
            case s.Logical(operator, operands):
                for operand in operands:
                    self.condition(operand, context, operator)
                return t.BOOLEAN
            case s.Unary("NOT", operand):
                self.condition(operand, context, "NOT")
                return t.BOOLEAN
            case s.Unary(sign, operand):
                return self.expect(operand, context, f"The sign {sign}", "NUMBER")
            case s.IsNull(operand) | s.IsType(operand) | s.IsNormalized(operand):
                self.check(operand, context)
                return t.BOOLEAN
            case s.HasLabels(subject, terms):
                self.label_terms(terms, context)
                self.expect(subject, context, "A label test", "NODE", "RELATIONSHIP")
                return t.BOOLEAN
            case s.MapProjection(subject, entries):
                self.expect(subject, context, "A map projection", *_HAS_PROPERTIES)
                for entry in entries:
                    self.check(entry.value, context)
                return t.MAP
            case s.Subscript(subject, index):
                container = self.expect(subject, context, "A subscript", "LIST", *_HAS_PROPERTIES)
                position = self.check(index, context)
                if container.kind == "LIST":
                    self.require(position, ["INTEGER"], "A list's subscript", index.span)
                return container.element
            case s.Slice(subject, start, end):
                container = self.expect(subject, context, "A slice", "LIST")
                for bound in filter(None, (start, end)):
                    self.expect(bound, context, "A slice's bound", "INTEGER")
                return t.list_of(container.element)
            case s.Case():
                return self._case(expression, context)
            case s.ListComprehension() | s.Quantifier() | s.Reduce():
                return self._iteration(expression, context)
            case _:
                return self._graph_expression(expression, context)
        return t.ANY

    def _binary(self, expression: s.Binary, context: Context) -> Type:
        operator = expression.operator
        left, right = self.check(expression.left, context), self.check(expression.right, context)
        if operator == "IN":
            self.require(right, ["LIST"], "IN", expression.right.span)
        if operator == "IN" or operator in _TESTS:
            return t.BOOLEAN
        if operator == "+" and "LIST" in (left.kind, right.kind):
            return t.list_of(t.ANY)
        if operator != "+":
            kinds = ["STRING", "LIST"] if operator == "||" else ["NUMBER"]
            self.require(left, kinds, f"The operator {operator}", expression.left.span)
            self.require(right, kinds, f"The operator {operator}", expression.right.span)
        if left in t.NUMBERS and right in t.NUMBERS:
            return t.FLOAT if operator == "^" or t.FLOAT in (left, right) else t.join([left, right])
        return t.STRING if left == right == t.STRING else t.ANY

    def _case(self, case: s.Case, context: Context) -> Type:
        if case.subject is not None:
            self.check(case.subject, context)
        results = []
        for branch in case.branches:
            if case.subject is None:
                self.condition(branch.condition, context, "WHEN")
            else:
                self.check(branch.condition, context)
            results.append(self.check(branch.result, context))
        return t.join([*results, self.check(case.default, context) if case.default else t.NULL])

    def _iteration(self, loop: s.ListComprehension | s.Quantifier | s.Reduce, context: Context) -> Type:
        item = self.expect(loop.source, context, "IN", "LIST").element
        inner = context.inner()
        self.local(loop.variable, item, loop, inner.scope)
        if isinstance(loop, s.Reduce):
            self.check(loop.initial, context)
            self.local(loop.accumulator, t.ANY, loop, inner.scope)
            self.check(loop.step, inner)
            return t.ANY
        self.condition(loop.where, inner)
        if isinstance(loop, s.Quantifier):
            return t.BOOLEAN
        return t.list_of(self.check(loop.projection, inner) if loop.projection else item)

    def _graph_expression(self, expression: s.Expression, context: Context) -> Type:
        match expression:
            case s.PatternPredicate(_, in_exists):
                if not in_exists:
                    message = "A pattern is no value. Use EXISTS { … }, COUNT { … } or [pattern | value]."
                    self.fault(message, expression.span, "UnexpectedSyntax")
                self._bound_pattern(expression, context)
                return t.BOOLEAN
            case s.ShortestPathExpression(pattern):
                self._bound_pattern(expression, context)
                return t.PATH if pattern.shortest == "one" else t.list_of(t.PATH)
            case s.PatternComprehension(pattern, where, projection):
                inner = context.inner()
                with self.tentatively():
                    self.match_patterns([pattern], where, inner.scope)
                    self.resolved.scopes[id(expression)] = context.scope.snapshot(), inner.scope.snapshot()
                    return t.list_of(self.check(projection, inner))
            case s.SubqueryExpression(kind):
                columns = self.subquery_columns(expression, context.scope)
                if kind != "COLLECT":
                    return t.BOOLEAN if kind == "EXISTS" else t.INTEGER
                if len(columns) != 1:
                    self.fault(
                        "COLLECT { … } must RETURN exactly one column.",
                        expression.span,
                        "InvalidClauseComposition",
                    )
                return t.list_of(t.join(column.type for column in columns.values()))
        return t.ANY

    def _bound_pattern(self, owner: s.PatternPredicate | s.ShortestPathExpression, context: Context) -> None:
        pattern, inner = owner.pattern, Scope(context.scope)
        for variable in [node.variable for node in pattern.nodes] + [
            hop.variable for hop in pattern.relationships
        ]:
            if variable is not None and context.scope.find(variable.name) is None:
                message = (
                    f"The variable {quote_name(variable.name)} is not defined, and such a pattern "
                    "can't bring in a new one. Leave it out, or use EXISTS { … }."
                )
                self.fault(message, variable.span, "UndefinedVariable")
        with self.tentatively():
            self.match_patterns([pattern], None, inner)
        self.resolved.scopes[id(owner)] = context.scope.snapshot(), inner.snapshot()

    def _place_aggregate(self, name: str, span: Span, context: Context) -> None:
        if context.in_aggregate:
            self.fault(
                f"{name} can't be inside another aggregate. Compute it in a WITH first.",
                span,
                "NestedAggregation",
            )
        if not context.aggregates:
            message = f"The aggregate {name} can't be used here. Name it in WITH or RETURN, and use that."
            self.fault(message, span, "InvalidAggregation")

    def _call(self, call: s.FunctionCall, context: Context) -> Type:
        match call:
            case s.FunctionCall("size" | "length", (s.PatternPredicate(in_exists=False) as pattern,)):
                self._counted_pattern(call, pattern)
                self._bound_pattern(pattern, context)
                return t.INTEGER
        signature = vocabulary().functions.get(call.name)
        if signature is None:
            if not self.foreign:
                self._unknown_function(call)
            for argument in call.arguments:
                self.check(argument, context)
            return t.ANY
        if call.name == "rand" and context.in_aggregate:
            self.fault(
                "rand() can't be inside an aggregate. Compute it in a WITH first.",
                call.span,
                "NonConstantExpression",
            )
        if call.distinct and not signature.aggregate:
            self.fault(
                f"DISTINCT is for aggregates, and {signature.name}() is none.",
                call.span,
                "InvalidAggregation",
            )
        if signature.aggregate and context.projected is None:
            self._place_aggregate(f"{signature.name}()", call.span, context)
        inner = context._replace(in_aggregate=True) if signature.aggregate else context
        # openCypher finds the faults of range()'s arguments at run time.
        values = [each for each in call.arguments if not isinstance(each, s.NormalForm)]
        given = self.arguments(signature, values, call.span, inner, typed=call.name != "range")
        if signature.aggregate:
            # In ORDER BY, an argument that is out of scope is the more telling fault.
            self._place_aggregate(f"{signature.name}()", call.span, context)
        match call.name if given else None:
            case "collect":
                return t.list_of(given[0])
            case "head" | "last":
                return given[0].element
            case "tail":
                return t.list_of(given[0].element)
            case "coalesce" | "min" | "max" | "reverse":
                return t.join(given)
        return t.named(signature.returns)

    def arguments(
        self,
        signature: Signature,
        given: Sequence[s.Expression],
        span: Span,
        context: Context,
        *,
        typed: bool = True,
    ) -> list[Type]:
        if not signature.takes(len(given)):
            count = f"{len(given)} argument{'s' * (len(given) != 1)}"
            self.fault(
                f"{signature.name}() can't take {count}: it is {signature.text}.",
                span,
                "InvalidNumberOfArguments",
            )
        found = [self.check(argument, context) for argument in given]
        if typed:
            for argument, kind, parameter in zip(given, found, signature.parameters, strict=False):
                self.require(kind, t.accepted_kinds(parameter.type), f"{signature.name}()", argument.span)
        return found

    def _unknown_function(self, call: s.FunctionCall) -> None:
        if call.name.startswith(_NEO4J_ONLY):
            message = f"The function {call.name}() is not supported. SHOW FUNCTIONS lists those that are."
            self.report(Unsupported(message, call.name_span, kind="UnknownFunction"))
            return
        meant = nearest(call.name, [signature.name for signature in vocabulary().functions.values()])
        remedy = did_you_mean(meant)
        if call.name in _OTHER_NAMES:
            meant = _OTHER_NAMES[call.name]
            remedy = f" Use {meant}()."
        fix = respelling(call.name_span, meant) if meant else None
        self.fault(f"There is no function {call.name}().{remedy}", call.name_span, "UnknownFunction", fix)

    def _counted_pattern(self, call: s.FunctionCall, pattern: s.PatternPredicate) -> None:
        """`size((a)-->())`, which Neo4j took until version 5."""
        opening, closing = (
            Span(call.name_span.start, pattern.pattern.span.start),
            Span(pattern.pattern.span.end, call.span.end),
        )
        edits = (Edit(opening, "COUNT { "), Edit(closing, " }" + ")" * call.parentheses))
        message = "A pattern is no value. To count its matches, write COUNT { … }."
        self.fault(message, pattern.span, "UnexpectedSyntax", Fix("Write COUNT { … }", edits))
