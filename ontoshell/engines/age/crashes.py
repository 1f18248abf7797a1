"""Statements that can crash a server with AGE, which ends every connection to it. None is ever sent."""

from collections.abc import Iterator

from ontoshell.cypher import facts, types
from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.age.build import Build
from ontoshell.engines.guarding.nulls import present_if
from ontoshell.model.errors import Unsupported

STRING_TESTS = ("STARTS WITH", "ENDS WITH", "CONTAINS")
_WITHOUT_NULLS = ("collect", "nodes")


def crash(resolved: Resolved, build: Build) -> Unsupported | None:
    """The first danger in a statement that is otherwise valid."""
    for node, what, remedy in _dangers(resolved, build):
        message = f"This was not sent: on AGE, {what} can crash the server. {remedy}"
        return Unsupported(message, node.span, kind="CrashesServer")
    return None


def _dangers(resolved: Resolved, build: Build) -> Iterator[tuple[s.Node, str, str]]:
    statement = resolved.statement
    for node in facts.skim(statement):
        for operand in _unconverted_operands(node):
            if _may_be_condition(resolved, operand):
                what = "a condition in the place of a string or an index"
                yield operand, what, "Check the parentheses, or use CASE to give a value."
        if build.has_old_faults and isinstance(node, s.PatternPredicate):
            for hop in (hop for hop in node.pattern.relationships if hop.length):
                yield hop, "a variable-length hop inside a condition", "Use MATCH, then WITH DISTINCT."
    for part in statement.parts if isinstance(statement, s.Query) else ():
        yield from _missing_ends(resolved, part.clauses)
        yield from _constant_filters(resolved, part.clauses)


def _unconverted_operands(node: s.Node) -> list[s.Expression]:
    """AGE reads these as its own type, and a condition is SQL's boolean."""
    match node:
        case s.Binary(operator, left, right) if operator in STRING_TESTS:
            return [left, right]
        case s.Subscript(_, index):
            return [index]
        case s.Slice(_, start, end):
            return [bound for bound in (start, end) if bound]
    return []


def _may_be_condition(resolved: Resolved, value: s.Expression) -> bool:
    match value:
        case s.Literal():
            return False
        case s.FunctionCall("coalesce", arguments):
            return any(_may_be_condition(resolved, each) for each in arguments)
        case s.FunctionCall(name) if "." in name:  # a SQL function, of any type
            return True
        case s.Case(_, branches, default):
            results = [branch.result for branch in branches] + ([default] if default else [])
            return any(_may_be_condition(resolved, each) for each in results)
        case s.Variable() if (binding := resolved.binding_of(value)) and isinstance(
            binding.declared_by, s.ReturnItem
        ):
            return _may_be_condition(resolved, binding.declared_by.expression)
    return resolved.type_of(value) == types.BOOLEAN


def _missing_ends(resolved: Resolved, clauses: tuple[s.Clause, ...]) -> Iterator[tuple[s.Node, str, str]]:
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
                    yield node, f"creating a relationship at {binding.name}, which may be null,", remedy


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


def _constant_filters(resolved: Resolved, clauses: tuple[s.Clause, ...]) -> Iterator[tuple[s.Node, str, str]]:
    """The planner then drops or gates the write, which AGE does not expect."""
    has_written = False
    for clause in clauses:
        has_written |= facts.is_write(clause)
        for condition in facts.conjuncts(clause.where) if has_written and isinstance(clause, s.With) else ():
            if _may_fold(resolved, condition):
                what = "a filter after a write that the planner may find to be constant"
                yield condition, what, "Filter before the write."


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
