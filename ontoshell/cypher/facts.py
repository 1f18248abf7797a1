"""Plain questions about a syntax tree."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import pairwise
from typing import TypeVar

from ontoshell.cypher import syntax as s
from ontoshell.cypher.vocabulary import AGGREGATES as AGGREGATES
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.model.values import Value

_N = TypeVar("_N", bound=s.Node)

UPDATES = (s.Create, s.Merge, s.Set, s.Remove, s.Delete, s.Foreach)
MAKES_AN_INDEX = "db.index.vector.createnodeindex"
_SCHEMA_CHANGES = (s.CreateIndex, s.DropIndex, s.CreateConstraint, s.DropConstraint)
_NAMES: dict[type[s.Node], str] = {
    s.LoadCsv: "LOAD CSV",
    s.CallProcedure: "CALL",
    s.CallSubquery: "CALL",
    s.CreateIndex: "CREATE INDEX",
    s.DropIndex: "DROP INDEX",
    s.CreateConstraint: "CREATE CONSTRAINT",
    s.DropConstraint: "DROP CONSTRAINT",
}


def clause_name(clause: s.Clause | s.SchemaCommand) -> str:
    match clause:
        case s.Match(optional=True):
            return "OPTIONAL MATCH"
        case s.Delete(detach=True):
            return "DETACH DELETE"
        case s.With(projection, bare=True):
            return "ORDER BY" if projection.order else "SKIP" if projection.skip else "LIMIT"
        case s.Show(what):
            return f"SHOW {what.upper()}"
    return _NAMES.get(type(clause)) or type(clause).__name__.upper()


def clause_names(statement: s.Statement) -> tuple[str, ...]:
    """The outermost clauses, in order."""
    if not isinstance(statement, s.Query):
        return (clause_name(statement),)
    names: list[str] = []
    for part in statement.parts:
        if names:
            names.append("UNION ALL" if statement.union_all else "UNION")
        names += map(clause_name, part.clauses)
    return tuple(names)


def index_making_call(statement: s.Statement) -> s.CallProcedure | None:
    """The statement's only clause, if that is the procedure that stands for CREATE VECTOR INDEX."""
    match statement:
        case s.Query([s.SingleQuery([s.CallProcedure() as call])]):
            return call if call.name.lower() == MAKES_AN_INDEX else None
    return None


def is_write(root: s.Node) -> bool:
    """Whether it changes data or schema, also inside CALL { }."""
    match root:
        case s.Query(parts):
            return any(map(is_write, parts))
        case s.SingleQuery(clauses):
            return any(map(is_write, clauses))
        case s.CallSubquery(query):
            return is_write(query)
        case s.CallProcedure(name):
            signature = vocabulary().procedures.get(name.lower())
            return signature is not None and signature.writes
    return isinstance(root, UPDATES + _SCHEMA_CHANGES)


def loads_json(node: s.Node) -> bool:
    return isinstance(node, s.CallProcedure) and node.name.lower() == "apoc.load.json"


def is_dynamic(root: s.Node) -> bool:
    """Whether a label, a type or a pattern's keys are computed in it. Its expressions are not looked into."""
    parts = s.walk(root, lambda part: not isinstance(part, s.Expression))
    return any(isinstance(part, s.DynamicLabel | s.DynamicMap) for part in parts)


def is_written_out(node: s.Node) -> bool:
    """Whether it is a literal, or a list or map of nothing else."""
    match node:
        case s.ListLiteral(items):
            return {*map(type, items)} == {s.Literal} or all(map(is_written_out, items))
        case s.MapLiteral(entries):
            return all(is_written_out(entry.value) for entry in entries)
    return isinstance(node, s.Literal)


def written_value(node: s.Node) -> Value:
    """Constant folding, for a node that `is_written_out`."""
    match node:
        case s.ListLiteral(items):
            return [written_value(item) for item in items]
        case s.MapLiteral(entries):
            return {entry.key: written_value(entry.value) for entry in entries}
    assert isinstance(node, s.Literal)
    return node.value


def skim(root: s.Node) -> Iterator[s.Node]:
    """Like `walk`, but it passes over what is inside a list of data, which may be most of a statement."""
    return s.walk(root, lambda node: not (isinstance(node, s.ListLiteral) and is_written_out(node)))


def parameter_names(root: s.Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(node.name for node in skim(root) if isinstance(node, s.Parameter)))


def is_aggregate(node: s.Node) -> bool:
    return isinstance(node, s.CountStar) or (isinstance(node, s.FunctionCall) and node.name in AGGREGATES)


def contains_aggregate(root: s.Node) -> bool:
    """A subquery's aggregates are its own, and don't count."""
    return any(map(is_aggregate, s.walk(root, lambda node: not isinstance(node, s.SubqueryExpression))))


def local_name(name: str, call: int) -> str:
    """For a variable of an inlined procedure. No statement can spell it."""
    return f"{name} {call}\0"


def is_local(name: str) -> bool:
    return name.endswith("\0")


def starred(projection: s.Projection, names: Iterable[str], *, last: bool) -> list[str]:
    """The variables that its `*` stands for, in order. CSV places and locals are no columns or keys."""
    if not projection.star:
        return []
    only_passes_on = not (last or projection.distinct or contains_aggregate(projection))
    return sorted(name for name in names if only_passes_on or not (name in s.CSV_PLACE or is_local(name)))


def variable_names(root: s.Node) -> set[str]:
    """Every variable mentioned, apart from those that a list comprehension, quantifier or reduce binds.

    This is for a tree that is not resolved, such as a rewritten one. `Resolved.free_bindings` is exact.
    """
    return {variable.name for variable in _free_variables(root, frozenset(), None)}


def ungrouped_variables(root: s.Node, keys: Collection[s.Expression]) -> list[s.Variable]:
    """The variables that stand in it outside every aggregate and grouping key."""
    return [variable for variable in _free_variables(root, frozenset(), keys) if variable not in keys]


def _free_variables(
    root: s.Node, hidden: frozenset[str], keys: Collection[s.Expression] | None
) -> Iterator[s.Variable]:
    if keys is not None and (
        is_aggregate(root) or (root in keys and hidden.isdisjoint(variable_names(root)))
    ):
        return
    outside: tuple[s.Node, ...] = ()
    inside = hidden
    match root:
        case s.Variable(name) if name not in hidden:
            yield root
        case s.Literal():
            return
        case s.ListLiteral() if is_written_out(root):
            return
        case s.ListComprehension() | s.Quantifier():
            outside, inside = (root.source,), hidden | {root.variable.name}
        case s.Reduce():
            outside, inside = (
                (root.source, root.initial),
                hidden | {root.variable.name, root.accumulator.name},
            )
        case s.SubqueryExpression():
            keys = None  # Its aggregates are its own.
    for child in s.children(root):
        yield from _free_variables(child, hidden if any(child is part for part in outside) else inside, keys)


def replace_free(root: _N, rewrite: Callable[[s.Node], s.Node | None]) -> _N:
    """Like `transform`, but it passes over the parts that use a comprehension's or reduce's own variable."""
    free = {id(variable) for variable in _free_variables(root, frozenset(), None)}

    def guarded(node: s.Node) -> s.Node | None:
        is_free = all(id(variable) in free for variable in _free_variables(node, frozenset(), None))
        return rewrite(node) if is_free else None

    return s.transform(root, guarded)


def is_random(root: s.Node) -> bool:
    called = (
        vocabulary().functions.get(part.name) for part in skim(root) if isinstance(part, s.FunctionCall)
    )
    return any(signature and signature.volatile for signature in called)


def shares_a_draw(chain: s.Logical) -> bool:
    """Whether it was written like `a < rand() < b`, so that its comparisons must see the same number."""
    return any(
        isinstance(one, s.Binary)
        and isinstance(other, s.Binary)
        and one.right.span == other.left.span
        and one.right == other.left
        and is_random(one.right)
        for one, other in pairwise(chain.operands)
    )


def conjuncts(condition: s.Expression | None) -> list[s.Expression]:
    """The conditions that must all hold."""
    if isinstance(condition, s.Logical) and condition.operator == "AND" and not shares_a_draw(condition):
        return [part for operand in condition.operands for part in conjuncts(operand)]
    return [] if condition is None else [condition]
