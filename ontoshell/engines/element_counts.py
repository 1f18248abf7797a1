"""Exact counts that no engine's counters give, read from its store's tables inside a write's transaction."""

from collections.abc import Mapping, Sequence

from ontoshell.engines.protocol import Engine
from ontoshell.model.frozen import frozen
from ontoshell.store.reading import Table

# A transaction holds a lock on its own id and on that of each open savepoint. The youngest is the innermost.
_OWN_AGE = """
    SELECT min(age(transactionid)) FROM pg_locks
    WHERE locktype = 'transactionid' AND pid = pg_backend_pid() AND mode = 'ExclusiveLock' AND granted"""
# A visible row whose writer is still in progress is ours. `pg_xact_status` wants the id's full 64 bits.
_WRITTEN = """
    SELECT count(*) FROM {} t WHERE CASE WHEN age(t.xmin) <= $1 AND t.xmin::text::bigint > 2 THEN
        pg_xact_status((pg_current_xact_id()::text::bigint + age(pg_current_xact_id()::xid) - age(t.xmin))
                       ::text::xid8) = 'in progress' END"""


@frozen
class GraphSizes:
    nodes: int
    relationships: int
    labels: Mapping[str, int]


def elements_written(engine: Engine, graph: str) -> int | None:
    """Elements created or changed since the innermost savepoint, each once. It scans the graph.

    None where relationships are only reached through a view, which has no row versions.
    """
    store, connection = engine.store(graph), engine.connection
    if not all(table.can_sample for table in store.relationship_tables()):
        return None
    [(age,)] = connection.execute(_OWN_AGE).fetchall()
    tables = [table for table in (*store.node_tables(), *store.relationship_tables()) if table.can_sample]
    counts = (connection.execute(_WRITTEN.format(table.relation), [age], prepare=False) for table in tables)
    return sum(count for cursor in counts for (count,) in cursor)


def graph_sizes(engine: Engine, graph: str, cap: int) -> GraphSizes:
    """A figure is exact if it is under `cap`."""
    store = engine.store(graph)
    groups = [store.node_tables(), store.relationship_tables(), *map(store.node_tables, store.labels)]
    query = f"SELECT ARRAY[{', '.join(_capped_count(tables, cap) for tables in groups)}]::bigint[]"
    [((nodes, relationships, *labels),)] = engine.connection.execute(query, prepare=False).fetchall()
    return GraphSizes(nodes, relationships, dict(zip(store.labels, labels, strict=True)))


def _capped_count(tables: Sequence[Table], cap: int) -> str:
    rows = " UNION ALL ".join(f"SELECT FROM {table.relation} t" for table in tables)
    return f"(SELECT count(*) FROM ({rows} LIMIT {cap}) counted)" if tables else "0"
