"""Statements derived from the user's own text, so that an engine reads them as it reads the original."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import TypeAlias

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write
from ontoshell.cypher.parser import parse
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.semantics import inlined
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Edit, Fix, Span

_SEARCHES = ("db.index.vector.query", "db.index.fulltext.query")
_NEIGHBOURHOODS = ("apoc.path.subgraph", "apoc.neighbors.")
ANY_ROW = "\nRETURN 1 AS one"

# Whether the engine can run what a fix makes.
Accepts: TypeAlias = Callable[[Fix], bool]


def tree_of(text: str) -> s.Statement | None:
    """None for text that our parser can't read, which a server may still accept."""
    try:
        return parse(text)
    except StatementError:
        return None


def inlined_tree_of(text: str) -> s.Statement | None:
    """With procedures' bodies in place of their calls. Its spans serve no fix."""
    tree = tree_of(text)
    return tree and inlined(tree)


def source(text: str, node: s.Node) -> str:
    return text[node.span.start : node.span.end]


def fresh_name(resolved: Resolved, wanted: str, taken: Iterable[str]) -> str:
    """A name for a new variable, which neither the statement nor `taken` has."""
    used = {*taken, *(mention.variable.name for mention in resolved.mentions.values())}
    return next(
        name for number in count(1) if (name := f"{wanted}{number if number > 1 else ''}") not in used
    )


def limit_fix(query: s.Query, limit: int) -> Fix | None:
    """Each branch of a UNION gets its own LIMIT. One that is already smaller stays."""
    edits = []
    for part in query.parts:
        last = part.clauses[-1]
        if not isinstance(last, s.Return):
            return None
        match last.projection.limit:
            case None:
                edits.append(Edit(Span(last.span.end, last.span.end), f" LIMIT {limit}"))
            case s.Literal(int(present)) if present <= limit:
                pass
            case larger:
                edits.append(Edit(larger.span, str(limit)))
    return Fix(f"Add LIMIT {limit}, which can change the answer", tuple(edits)) if edits else None


def with_limit(text: str, limit: int) -> str | None:
    """None where a LIMIT can't be added, or would change nothing."""
    tree = tree_of(text)
    fix = limit_fix(tree, limit) if isinstance(tree, s.Query) and not is_write(tree) else None
    return fix.apply(text) if fix else None


def leading_reads(query: s.Query) -> tuple[s.Clause, ...]:
    """The clauses before the first write."""
    clauses = query.parts[0].clauses
    return clauses[: next((index for index, clause in enumerate(clauses) if is_write(clause)), len(clauses))]


def reads_nothing(query: s.Query) -> bool:
    """Whether it neither looks at the graph nor makes rows from a list, a file or a procedure."""
    clauses = (clause for part in query.parts for clause in part.clauses if not isinstance(clause, s.Create))
    multiplying = (s.PathPattern, s.Unwind, s.Foreach, s.LoadCsv, s.CallProcedure)
    nodes = (node for clause in clauses for node in s.walk(clause))
    return not any(isinstance(node, multiplying) for node in nodes)


def is_search(node: s.Node) -> bool:
    """Whether it is the CALL that searches a vector or full-text index."""
    return isinstance(node, s.CallProcedure) and node.name.lower().startswith(_SEARCHES)


def is_neighbourhood(node: s.Node) -> bool:
    """Whether it is a CALL that searches the graph outwards from a node."""
    return isinstance(node, s.CallProcedure) and node.name.lower().startswith(_NEIGHBOURHOODS)


def changes_existing(tree: s.Statement) -> bool:
    """Whether it may change or delete what was there before."""
    return any(
        isinstance(node, s.Set | s.Remove | s.Delete) or (isinstance(node, s.Merge) and node.on_match)
        for node in s.walk(tree)
    )


def plannable_text(text: str, tree: s.Statement | None, *, write: bool, compiled: bool = False) -> str | None:
    """The read that has this statement's plan: itself, or a write's reading part. None if there is none.

    `compiled` says that our compiler runs it, which plans searches of an index or of the graph too.
    """
    if tree is None:
        return None if write else text
    if not isinstance(tree, s.Query):
        return None
    clauses = leading_reads(tree) if write else [clause for part in tree.parts for clause in part.clauses]
    # A file's rows and a procedure's are not the planner's to know.
    if not clauses or any(
        isinstance(node, s.LoadCsv | s.CallProcedure)
        and not (compiled and (is_search(node) or is_neighbourhood(node)))
        for clause in clauses
        for node in s.walk(clause)
    ):
        return None
    return text[: clauses[-1].span.end] + ANY_ROW if write else text


def order_of(text: str) -> tuple[int, ...] | None:
    """The columns that the final ORDER BY sorts on: None if there is none, empty if one isn't returned."""
    tree = tree_of(text)
    last = tree.parts[0].clauses[-1] if isinstance(tree, s.Query) and len(tree.parts) == 1 else None
    if not isinstance(last, s.Return) or not last.projection.order:
        return None
    items = last.projection.items
    column_of: dict[s.Expression, int] = {item.expression: index for index, item in enumerate(items)}
    column_of |= {item.alias: index for index, item in enumerate(items) if item.alias}
    keys = [key.expression for key in last.projection.order]
    if last.projection.star or any(key not in column_of for key in keys):
        return ()
    return tuple(column_of[key] for key in keys)
