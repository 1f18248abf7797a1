"""Rechecking after a wait, as PostgreSQL's UPDATE does.

The SQL statement that finds an element which the write will change also locks it. If the version that it
locked is not the one that it read, another transaction got there first. The statement then writes nothing
and is run again, with the lock still held, so that its conditions are tested on what is there now.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from ontoshell.compiler import Entity
from ontoshell.compiler.values.fragments import Fragment, Type
from ontoshell.cypher import syntax as s
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.builtin.writes import dependence
from ontoshell.engines.builtin.writes.clauses import nested_clauses
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Sql, raw

LockMode: TypeAlias = Literal["NO KEY UPDATE", "UPDATE"]  # what a change takes, and what a deletion takes


@frozen
class RowLock:
    ids: Sql  # SQL for one id in each row, or for an array of them
    tables: Sequence[str]
    mode: LockMode
    is_array: bool = False


def lock_modes(clauses: Iterable[s.Clause]) -> dict[str, LockMode]:
    """The variables that these clauses change or delete."""
    changed: list[s.Node] = []
    deleted: list[s.Expression] = []
    for clause in nested_clauses(clauses):
        match clause:
            case s.Set() | s.Remove():
                changed += clause.items
            case s.Merge():
                changed += clause.on_match  # ON CREATE must not wait for what the pattern matches.
            case s.Delete():
                deleted += clause.targets
    modes: dict[str, LockMode] = {
        name: "NO KEY UPDATE" for name in map(dependence.target_name, changed) if name
    }
    return modes | {each.name: "UPDATE" for each in deleted if isinstance(each, s.Variable)}


def tables_of(graph: Graph, term: Entity | Fragment) -> list[str]:
    """Where the element is. No node has the id of a relationship, so looking in both does no harm."""
    if term.type is Type.NODE:
        return [graph.nodes]
    if isinstance(term, Entity) and len(term.names) == 1 and term.names[0] in graph.types:
        return [graph.types[term.names[0]]]
    return [graph.relationships] if term.type is Type.RELATIONSHIP else [graph.nodes, graph.relationships]


def lock_count(table: str, ids: Sql) -> Sql:
    """Locks the elements whose ids a query gives, in an order that all sessions share, and counts them."""
    locking = raw("SELECT FROM {} WHERE id IN ({}) ORDER BY id FOR NO KEY UPDATE", table, ids)
    return raw("(SELECT count(*) FROM ({}) AS locked)", locking)


def overtaken(table: str, ids: Sql, mode: LockMode) -> Sql:
    """Locks as `lock_count` does. True if another transaction has changed or deleted one of the elements."""
    # The lock leads to a row's latest version, and a plain read to the one in the snapshot.
    versions = raw("SELECT id, ctid AS version FROM {} WHERE id IN ({})", table, ids)
    locked = raw("{} ORDER BY id FOR {}", versions, mode)
    return raw("EXISTS ({} EXCEPT SELECT * FROM ({}) AS locked)", versions, locked)
