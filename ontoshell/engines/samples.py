"""Bounded random samples of a label's nodes or a type's relationships, read through any engine's store."""

from collections.abc import Sequence
from typing import Any

from ontoshell.compiler.values.codec import decode
from ontoshell.engines.isolation import shielded
from ontoshell.engines.protocol import Engine
from ontoshell.engines.table_store import id_array, id_column, sql_and_arguments
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Value
from ontoshell.sql.tree import Argument, Sql, raw, separated
from ontoshell.store.reading import End, ReadStore

_OVERSAMPLING = 10  # rows of one page resemble each other, so more pages are read and then thinned


@frozen
class Sample:
    ids: Sequence[int]
    properties: Sequence[dict[str, Value]]
    total: int
    random: bool  # if not, these are the first rows of a view

    @property
    def complete(self) -> bool:
        return len(self.ids) >= self.total


def sample_of(engine: Engine, store: ReadStore, name: str, *, nodes: bool, about: int, size: int) -> Sample:
    """`about` is how many there are thought to be."""
    tables = store.node_tables(name) if nodes else store.relationship_tables(name)
    if not tables:
        return Sample((), (), 0, True)
    pool = size * _OVERSAMPLING
    everything = separated(" UNION ALL ", (raw("SELECT FROM {} t", table.relation) for table in tables))
    [(total,)] = _rows(engine, raw("SELECT count(*) FROM ({} LIMIT {}) counted", everything, pool + 1))
    large = total > pool
    total = max(total, about) if large else total
    pages = f"TABLESAMPLE SYSTEM ({100 * pool / total:.6f})" if large else ""
    branches = (
        raw(
            "(SELECT {} AS id, {} AS props FROM {} t {} LIMIT {})",
            id_column(store, table),
            table.column("t", "props"),
            table.relation,
            pages if table.can_sample else "",
            2 * pool,
        )
        for table in tables
    )
    thinned = raw(
        "SELECT * FROM ({}) pool ORDER BY random() LIMIT {}", separated(" UNION ALL ", branches), size
    )
    rows = _rows(engine, raw("SELECT id, props::text FROM ({}) thinned", thinned))
    properties: Any = decode(f"[{','.join(props for _, props in rows)}]")
    return Sample([id_ for id_, _ in rows], properties, total, not large or all(t.can_sample for t in tables))


def degrees_of(
    engine: Engine, store: ReadStore, ids: Sequence[int], type_: str, end: End, cap: int
) -> list[int]:
    """For each node, how many relationships of the type have it at that end, counted up to `cap`."""
    wanted = store.ids.from_integer(raw("wanted"))
    branches = [
        raw("SELECT FROM {} t WHERE {} = {}", table.relation, table.column("t", end), wanted)
        for table in store.relationship_tables(type_)
    ]
    if not branches:
        return [0] * len(ids)
    count = raw("SELECT count(*) FROM ({} LIMIT {}) found", separated(" UNION ALL ", branches), cap)
    query = raw("SELECT ({}) FROM unnest({}::bigint[]) wanted", count, Argument(id_array(ids)))
    return [degree for (degree,) in _rows(engine, query)]


def _rows(engine: Engine, query: Sql) -> list[tuple[Any, ...]]:
    with shielded(engine):
        return engine.connection.execute(*sql_and_arguments(query), prepare=False).fetchall()
