"""Rechecking after a wait, as PostgreSQL's UPDATE does.

The SQL statement that finds an element which the write will change also locks it. If the version that it
locked is not the one that it read, another transaction got there first. The statement then writes nothing
and is run again, with the lock still held, so that its conditions are tested on what is there now.
"""

from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

from ontoshell.cypher import syntax as s
from ontoshell.engines.writing import dependence
from ontoshell.engines.writing.clauses import nested_clauses
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Sql, raw, separated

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


def lock_count(versions: Iterable[Sql]) -> Sql:
    """Locks the elements of `Applier.versions`, in an order that all sessions share, and counts them."""
    count = "(SELECT count(*) FROM ({} ORDER BY id FOR NO KEY UPDATE) AS locked)"
    return separated(" + ", (raw(count, each) for each in versions))


def overtaken(versions: Sql, mode: LockMode) -> Sql:
    """Locks as `lock_count` does. True if another transaction has changed or deleted one of the elements."""
    # The lock leads to a row's latest version, and a plain read to the one in the snapshot.
    locked = raw("{} ORDER BY id FOR {}", versions, mode)
    return raw("EXISTS ({} EXCEPT SELECT * FROM ({}) AS locked)", versions, locked)
