"""Dropping a graph, however many tables it has and whoever is using them."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial

import psycopg

from ontoshell.engines.builtin.storage.connections import in_transaction, one_row
from ontoshell.engines.builtin.storage.graphs import TABLES_A_TRANSACTION, lock_graph
from ontoshell.engines.builtin.storage.layout import SCHEMA, Graph
from ontoshell.postgres.connecting import Connection

_LOCK_WAIT = "200ms"

# Tables are named for their graph's id, which is never used again. The graph's own two come last.
_ORPHANS = f"""
    SELECT '{SCHEMA}.' || relname FROM pg_class
    WHERE relnamespace = '{SCHEMA}'::regnamespace AND relkind IN ('r', 'p')
        AND relname ~ '^g[0-9]+_(node$|rel$|[lts][0-9])'
        AND split_part(relname, '_', 1) NOT IN (SELECT 'g' || id FROM {SCHEMA}.graph)
    ORDER BY relname ~ '^g[0-9]+_(node|rel)$', oid"""


def drop_graph(connection: Connection, graph: Graph) -> bool:
    """The graph is gone in one step. True if it left tables for `drop_orphans`, as a large one does."""
    without_queueing(connection, partial(_unregister, connection, graph))
    return bool(connection.execute(f"{_ORPHANS} LIMIT 1").rowcount)


def drop_orphans(connection: Connection) -> None:
    """Outside a transaction. It also takes the tables that an interrupted drop left."""
    assert not in_transaction(connection)
    tables = [table for (table,) in connection.execute(_ORPHANS)]
    for at in range(0, len(tables), TABLES_A_TRANSACTION):
        without_queueing(connection, partial(_drop, connection, tables[at : at + TABLES_A_TRANSACTION]))


def _unregister(connection: Connection, graph: Graph) -> None:
    # The lock comes first, so that no label can be added after the tables are listed.
    if not lock_graph(connection, graph):
        return
    listing = f"""
        SELECT '{SCHEMA}.' || relation FROM {SCHEMA}.label WHERE graph = $1
        UNION ALL SELECT it FROM {SCHEMA}.index, format('{SCHEMA}.g%s_s%s', graph, id) it
        WHERE graph = $1 AND to_regclass(it) IS NOT NULL"""
    tables = [table for (table,) in connection.execute(listing, [graph.id])]
    if len(tables) <= TABLES_A_TRANSACTION:
        _drop(connection, [graph.nodes, graph.relationships, *tables])
    else:
        connection.execute(f"LOCK {graph.nodes}, ONLY {graph.relationships}")
    connection.execute(f"DELETE FROM {SCHEMA}.graph WHERE id = $1", [graph.id])


def _drop(connection: Connection, tables: Sequence[str]) -> None:
    connection.execute(f"DROP TABLE IF EXISTS {', '.join(tables)}")


def without_queueing(connection: Connection, work: Callable[[], None]) -> None:
    """Do it atomically, letting go of every lock whenever one is not granted soon.

    The transaction that it waits for may be waiting in turn for its own side connection to add a table.
    PostgreSQL can't see that as a deadlock.
    """
    setting, seconds = one_row(
        connection, "SELECT it, extract(epoch FROM it::interval) FROM current_setting('lock_timeout') AS it"
    )
    started = time.monotonic()
    while True:
        try:
            with connection.transaction():
                connection.execute(f"SET LOCAL lock_timeout = '{_LOCK_WAIT}'")
                work()
                connection.execute("SELECT set_config('lock_timeout', $1, true)", [setting])
            return
        except psycopg.errors.LockNotAvailable:
            if time.monotonic() - started >= min(float(seconds) or math.inf, connection.timeout):
                raise
