"""The statements of one sample, and the limits that they keep to.

Pages and statements are counted, not timed, so that the same data gives the same sample. The clock is only a
safety net, for a cold disk or a table without its indexes.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import psycopg

from ontoshell.engines.isolation import rolled_back
from ontoshell.engines.protocol import Engine
from ontoshell.engines.table_sizes import table_name
from ontoshell.model.plans import RawPlan
from ontoshell.postgres.connecting import Connection
from ontoshell.sql.generator import generate
from ontoshell.sql.tree import Sql, raw
from ontoshell.store.reading import Table

PAGES = 60_000
STATEMENTS = 150
SECONDS = 3.0

_PAGES_A_SCAN = 1000
_ROWS_A_SCAN = 30_000
_MOST_MEASURED = 50
_STALE = 1.25
_UNKNOWN_ROWS = 1000.0

# Skewed statistics make the planner prefer a scan to a probe, once for each node. A scan here is TABLESAMPLE.
_SETTINGS = {
    **dict.fromkeys(("enable_seqscan", "enable_bitmapscan", "enable_sort", "jit"), "off"),
    **dict.fromkeys(("enable_indexscan", "enable_indexonlyscan", "enable_nestloop", "enable_hashagg"), "on"),
    "max_parallel_workers_per_gather": "0",
    "transaction_read_only": "on",
}

# The rows are the planner's: the density at the last ANALYZE, times the pages that there are now.
_SIZES = """
SELECT coalesce(sum(pages), 0)::float8, count(*) FILTER (WHERE pages > 0),
       sum(pages * CASE WHEN relpages > 0 AND reltuples > 0 THEN reltuples / relpages ELSE 60 END)
FROM unnest($1::text[]::regclass[]) WITH ORDINALITY named(relation, position),
     LATERAL (SELECT relation UNION SELECT relid FROM pg_partition_tree(relation)) part(id)
     JOIN pg_class ON pg_class.oid = part.id,
     LATERAL (SELECT pg_relation_size(part.id) / current_setting('block_size')::float8) size(pages)
GROUP BY position ORDER BY position"""


class TableSize(NamedTuple):
    pages: float
    partitions: int  # that are not empty
    rows: float


class Budget:
    """Once it is spent, or a statement has failed, every read gives None."""

    def __init__(self, connection: Connection, *, reads_data: bool, seconds: float) -> None:
        self._connection = connection
        self._reads_data = reads_data
        self._seconds = seconds
        self._deadline = time.monotonic() + seconds
        self._sizes: dict[str, TableSize] = {}
        self._has_started = self._has_failed = False
        self.pages = 0.0
        self.statements = 0

    @property
    def left(self) -> float:
        """From 1 down to 0."""
        if self._has_failed or not self._reads_data:
            return 0.0
        return max(0.0, 1 - max(self.pages / PAGES, self.statements / STATEMENTS))

    def read(self, sql: Sql, pages: float) -> list[tuple[Any, ...]] | None:
        if not self.left or self.pages + pages > PAGES:
            return None
        self.pages += pages
        self.statements += 1
        return self._send(sql)

    def plan(self, sql: Sql) -> RawPlan | None:
        """It reads no data."""
        if self.statements >= STATEMENTS:
            return None
        self.statements += 1
        rows = self._send(raw("EXPLAIN (FORMAT JSON) {}", sql))
        return dict(rows[0][0][0]["Plan"]) if rows else None

    def sizes(self, tables: Sequence[Table]) -> list[TableSize]:
        new = [table for table in tables if table.relation not in self._sizes]
        self._sizes |= {table.relation: self._view_size(table) for table in new if not table.can_sample}
        if names := [table.relation for table in new if table.can_sample]:
            for name, size in zip(
                names, self._execute(_SIZES, [list(map(table_name, names))]) or (), strict=False
            ):
                self._sizes[name] = TableSize(*size)
        return [self._sizes.get(table.relation, TableSize(1, 1, _UNKNOWN_ROWS)) for table in tables]

    def rows(self, tables: Sequence[Table]) -> float:
        """A node without a label may be in any of very many tables, which only a scan of them measures."""
        if sum(table.relation not in self._sizes for table in tables) > _MOST_MEASURED:
            return len(tables) * _UNKNOWN_ROWS
        return sum(size.rows for size in self.sizes(tables))

    def pages_of(self, tables: Sequence[Table]) -> float:
        return sum(size.pages for size in self.sizes(tables))

    def share_to_scan(self, tables: Sequence[Table]) -> float:
        """Small tables are read whole."""
        return min(
            1.0, _PAGES_A_SCAN / max(1, self.pages_of(tables)), _ROWS_A_SCAN / max(1, self.rows(tables))
        )

    def population(self, tables: Sequence[Table], seen: float) -> float:
        """Of tables whose scan saw so many rows. If its figure is near, the planner knows better."""
        share, planned = self.share_to_scan(tables), self.rows(tables)
        is_near = not seen or 1 / _STALE < planned * share / seen < _STALE
        return planned if share < 1 and is_near else seen / share

    def correct_rows(self, table: Table, rows: float) -> None:
        """By what a scan has shown, as the planner's figure may be stale."""
        self._sizes[table.relation] = self.sizes([table])[0]._replace(rows=rows)

    def scanned(self, table: Table, share: float) -> Sql:
        """For FROM, under the alias `e`. Of a view, only the first rows can be had."""
        if table.can_sample:
            return raw("{} e TABLESAMPLE SYSTEM ({}) REPEATABLE (1)", table.relation, repr(100 * share))
        limit = _ROWS_A_SCAN if share == 1 else round(self.rows([table]) * share)
        return raw("(SELECT * FROM {} e LIMIT {}) e", table.relation, limit)

    def _view_size(self, view: Table) -> TableSize:
        plan = self.plan(raw("SELECT FROM {} e", view.relation))
        rows = float(plan["Plan Rows"]) if plan else _UNKNOWN_ROWS
        return TableSize(1 + rows / 60, 1, rows)

    def _send(self, sql: Sql) -> list[tuple[Any, ...]] | None:
        generated = generate(sql)
        return self._execute(generated.text, generated.arguments(str))

    def _execute(self, text: str, arguments: Sequence[object]) -> list[tuple[Any, ...]] | None:
        self._has_failed |= time.monotonic() > self._deadline
        if self._has_failed:
            return None
        try:
            if not self._has_started:
                self._has_started = True
                settings = _SETTINGS | {"statement_timeout": str(max(1, round(self._seconds * 1000)))}
                self._connection.execute("; ".join(f"SET LOCAL {k} = {v}" for k, v in settings.items()))
            return self._connection.execute(text, arguments, prepare=False).fetchall()
        except psycopg.Error:
            if self._connection.closed or self._connection.cancel_requested:
                raise
            self._has_failed = True  # by a lock, the clock or missing rights
            return None


@contextmanager
def budgeted(engine: Engine, *, reads_data: bool = True, timeout: float | None = None) -> Iterator[Budget]:
    """In a read-only transaction, or under a savepoint, that is rolled back."""
    with rolled_back(engine):
        seconds = min(SECONDS, engine.connection.timeout, timeout or SECONDS)
        yield Budget(engine.connection, reads_data=reads_data, seconds=seconds)
