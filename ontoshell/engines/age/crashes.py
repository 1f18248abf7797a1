"""Statements that can crash a server with AGE, which ends every connection to it. None is ever sent."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ontoshell.cypher import facts, types
from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.age.build import Build
from ontoshell.engines.guarding.nulls import present_if
from ontoshell.model.errors import Unsupported
from ontoshell.model.findings import Edit, Fix

STRING_TESTS = ("STARTS WITH", "ENDS WITH", "CONTAINS")
_CONDITION, _SUBJECT = "a condition", "before a subscript or a key"
_WITHOUT_NULLS = ("collect", "nodes")


class _Danger(NamedTuple):
    place: s.Node
    what: str
    remedy: str
    fix: Fix | None = None


def crash(text: str, resolved: Resolved, build: Build) -> Unsupported | None:
    """The first danger in a statement that is otherwise valid."""
    return next((not_sent(*danger) for danger in _dangers(text, resolved, build)), None)


def not_sent(place: s.Node, what: str, remedy: str, fix: Fix | None = None) -> Unsupported:
    message = f"This was not sent: on AGE, {what} can crash the server. {remedy}"
    return Unsupported(message, place.span, kind="CrashesServer", fix=fix)


def _dangers(text: str, resolved: Resolved, build: Build) -> Iterator[_Danger]:
    statement = resolved.statement
    for node in facts.skim(statement):
        for operand, use in _unconverted_operands(node):
            kind = _sql_type(resolved, operand, build)
            if kind == _CONDITION or (kind and use != _SUBJECT):
                converted = f"[{text[slice(*operand.span)]}][0]"
                fix = Fix("Pass it through a list", (Edit(operand.span, converted),))
                yield _Danger(operand, f"{kind} {use}", "Pass it through a list, as in [x][0].", fix)
        if build.has_old_faults and (start := _doubtful_start(node)):
            fix = Fix("Give 0 for null", (Edit(start.span, f"coalesce({text[slice(*start.span)]}, 0)"),))
            yield _Danger(start, "substring() with a length and a null start", "Use coalesce().", fix)
        if build.has_old_faults and isinstance(node, s.PatternPredicate):
            for hop in (hop for hop in node.pattern.relationships if hop.length):
                yield _Danger(
                    hop, "a variable-length hop inside a condition", "Use MATCH, then WITH DISTINCT."
                )
    if build.has_old_faults:
        yield from _tests_of_empty_lists(statement)
    for part in statement.parts if isinstance(statement, s.Query) else ():
        yield from _missing_ends(resolved, part.clauses)
        yield from _constant_filters(resolved, part.clauses)


def _unconverted_operands(node: s.Node) -> list[tuple[s.Expression, str]]:
    """AGE reads these as its own type, whatever type SQL gives them."""
    match node:
        case s.Binary(operator, left, right) if operator in STRING_TESTS or (
            operator == "IN" and not isinstance(right, s.ListLiteral)
        ):
            return [(left, f"before {operator}"), (right, f"after {operator}")]
        case s.Property(subject):
            return [(subject, _SUBJECT)]
        case s.Subscript(subject, index):
            return [(subject, _SUBJECT), (index, "as a subscript")]
        case s.Slice(subject, start, end):
            return [(subject, _SUBJECT), *((bound, "as a subscript") for bound in (start, end) if bound)]
    return []


def _sql_type(resolved: Resolved, value: s.Expression, build: Build) -> str:
    """What it is, if SQL may hold it in another type than AGE's own. 1.8.0 does so with elements and ids."""
    sources: Sequence[s.Expression]
    match value:
        case s.Literal() | s.Subscript():
            return ""
        case s.FunctionCall("coalesce", sources):
            pass
        case s.Case(_, branches, default):
            sources = [branch.result for branch in branches] + ([default] if default else [])
        case s.FunctionCall(name) if "." in name:  # a SQL function, of any type
            return _CONDITION
        case s.FunctionCall("id" | "start_id" | "end_id", [element]):
            return "an id" if _sql_type(resolved, element, build) else ""
        case s.Variable() if binding := resolved.binding_of(value):
            match binding.declared_by:
                case s.ReturnItem(source):
                    sources = [source]
                case s.NodePattern() | s.RelationshipPattern(length=None) if build.has_new_faults:
                    return "a node or relationship"
                case _:
                    return ""
        case _:
            return _CONDITION if resolved.type_of(value) == types.BOOLEAN else ""
    return next(filter(None, (_sql_type(resolved, each, build) for each in sources)), "")


def _doubtful_start(node: s.Node) -> s.Expression | None:
    if not (isinstance(node, s.FunctionCall) and node.name == "substring" and len(node.arguments) == 3):
        return None
    whole, start, _ = node.arguments

    def is_present(value: s.Expression) -> bool:
        match value:
            case s.Literal(number):
                return number is not None
            case s.FunctionCall("coalesce", arguments):
                return any(map(is_present, arguments))
            case s.Binary("+" | "-" | "*" | "/" | "%", left, right):
                return is_present(left) and is_present(right)
        return value == s.FunctionCall("size", (whole,))  # A null string is returned before it counts.

    return None if is_present(start) else start


def _tests_of_empty_lists(statement: s.Statement) -> Iterator[_Danger]:
    """1.5.0 makes no expression at all of `IN []`. A filter only goes wrong by that, as the guard says."""
    nodes = list(facts.skim(statement))
    filters = [node.where for node in nodes if isinstance(node, s.Match | s.With) and node.where]
    parts = (s.walk(each, lambda node: isinstance(node, s.Logical | s.Unary)) for each in filters)
    harmless = {id(part) for each in parts for part in each}
    for node in nodes:
        is_test = isinstance(node, s.Binary) and (node.operator, node.right) == ("IN", s.ListLiteral(()))
        if is_test and id(node) not in harmless:
            fix = Fix("Write false", (Edit(node.span, "false"),))
            yield _Danger(node, "IN [] as a value", "It is always false.", fix)


def _missing_ends(resolved: Resolved, clauses: tuple[s.Clause, ...]) -> Iterator[_Danger]:
    present: set[Binding] = set()
    for clause in clauses:
        proofs: list[s.Node | None] = []
        if isinstance(clause, s.Match) and not clause.optional:
            proofs += (node.variable for pattern in clause.patterns for node in pattern.nodes)
        if isinstance(clause, s.With) or (isinstance(clause, s.Match) and not clause.optional):
            tested = present_if(clause.where, True)
            proofs += (each.subject if isinstance(each, s.Property) else each for each in tested)
        present |= {binding.origin for each in proofs if (binding := resolved.binding_of(each))}
        for pattern in clause.patterns if isinstance(clause, s.Create) else ():
            for node in pattern.nodes:
                binding = resolved.binding_of(node.variable)
                if binding and binding.origin not in present and _may_be_null(resolved, binding.origin):
                    remedy = f"Put WITH * WHERE {binding.name} IS NOT NULL before the CREATE."
                    yield _Danger(
                        node, f"creating a relationship at {binding.name}, which may be null,", remedy
                    )


def _may_be_null(resolved: Resolved, binding: Binding) -> bool:
    if not isinstance(binding.declared_by, s.Unwind):
        return binding.nullable
    source: s.Node = binding.declared_by.source
    if (named := resolved.binding_of(source)) and isinstance(named.origin.declared_by, s.ReturnItem):
        source = named.origin.declared_by.expression
    if not (isinstance(source, s.FunctionCall) and source.name in _WITHOUT_NULLS):
        return True
    # AGE unwinds the nodes of a missing path to one null.
    return source.name == "nodes" and any(each.nullable for each in resolved.bindings_in(source))


def _constant_filters(resolved: Resolved, clauses: tuple[s.Clause, ...]) -> Iterator[_Danger]:
    """The planner then drops or gates the write, which AGE does not expect."""
    has_written = False
    for clause in clauses:
        has_written |= facts.is_write(clause)
        filters = isinstance(clause, s.With) or (isinstance(clause, s.Match) and not clause.optional)
        for condition in facts.conjuncts(getattr(clause, "where", None)) if has_written and filters else ():
            if _may_fold(resolved, condition):
                what = "a filter after a write that the planner may find to be constant"
                yield _Danger(condition, what, "Filter before the write.")


def _may_fold(resolved: Resolved, condition: s.Expression) -> bool:
    """A null makes a constant of any operator, and a parameter may be null."""
    for node in s.walk(condition):
        binding = resolved.binding_of(node)
        item = binding and binding.origin.declared_by
        if isinstance(item, s.ReturnItem) and _may_fold(resolved, item.expression):
            return True
        operands = node.operands if isinstance(node, s.Logical) else ()
        if any(not resolved.free_bindings(operand) for operand in operands):
            return True
        if isinstance(node, s.Parameter) or node in (s.Literal(None), s.ListLiteral(())):
            return True
    return not (resolved.free_bindings(condition) or facts.contains_aggregate(condition))
