"""How big tables are, and how to look at a bounded, repeatable part of each."""

from collections.abc import Collection, Mapping
from contextlib import nullcontext
from typing import Any

from ontoshell.model.frozen import frozen
from ontoshell.postgres.connecting import Connection

_COUNTED_PAGES = 1000  # A table up to this size is cheap to read whole.
_TABLES_A_QUERY = 100

_PAGES = """
    SELECT name, pg_relation_size(oid) / current_setting('block_size')::integer,
        reltuples / nullif(relpages, 0)
    FROM unnest($1::text[], $2::text[]) AS t (name, own) JOIN pg_class ON oid = own::regclass"""


def table_name(relation: str) -> str:
    """A table's `relation` as a name for the catalogues. It starts with ONLY if others inherit from it."""
    return relation.removeprefix("ONLY ")


@frozen
class TableSize:
    table: str
    rows: int
    exact: bool

    def sample(self, alias: str, rows: int) -> str:
        """A FROM item for about this many rows."""
        if self.exact and self.rows <= rows:
            return f"{self.table} {alias}"
        method = "BERNOULLI" if self.exact else "SYSTEM"
        percent = min(100.0, 100 * rows / max(self.rows, 1))
        return f"{self.table} {alias} TABLESAMPLE {method} ({percent:.8f}) REPEATABLE (0)"


def for_each_table(connection: Connection, queries: Mapping[str, str]) -> dict[str, list[list[Any]]]:
    """The rows of each table's query. All have the same columns, so that many go in one statement."""
    found: dict[str, list[list[Any]]] = {table: [] for table in queries}
    tables = list(queries)
    for start in range(0, len(tables), _TABLES_A_QUERY):
        batch = enumerate(tables[start : start + _TABLES_A_QUERY], start)
        sql = " UNION ALL ".join(f"SELECT {at}, * FROM ({queries[table]}) AS each" for at, table in batch)
        # A rollback frees the locks, of which one transaction can hold only some thousands.
        with connection.transaction(force_rollback=True) if len(tables) > _TABLES_A_QUERY else nullcontext():
            for at, *row in connection.execute(sql, prepare=False):
                found[tables[at]].append(row)
    return found


def measure(connection: Connection, tables: Collection[str]) -> dict[str, TableSize]:
    """Counts the small tables and estimates the large ones. Only an empty table has 0 rows."""
    rows_of_files = connection.execute(_PAGES, [list(tables), [*map(table_name, tables)]])
    files = {table: (pages, density) for table, pages, density in rows_of_files}
    counts = {table: _counting(table, pages) for table, (pages, _) in files.items() if pages}
    sizes = {table: TableSize(table, 0, exact=True) for table in tables}
    for table, ((rows, occupied),) in for_each_table(connection, counts).items():
        pages, density = files[table]
        if pages > _COUNTED_PAGES:
            rows /= _share(pages)
            # The last ANALYZE saw more pages than this sample, so it is better unless much has changed.
            if density and 0.7 < rows / (density * pages) < 1.4:
                rows = density * pages
        sizes[table] = TableSize(table, max(round(rows), int(occupied)), exact=pages <= _COUNTED_PAGES)
    return sizes


def _share(pages: int) -> float:
    return _COUNTED_PAGES / 10 / pages


def _counting(table: str, pages: int) -> str:
    if pages <= _COUNTED_PAGES:
        return f"SELECT count(*), false FROM {table}"
    sample = f"TABLESAMPLE SYSTEM ({100 * _share(pages):.8f}) REPEATABLE (0)"
    return f"SELECT count(*), EXISTS (SELECT FROM {table}) FROM {table} {sample}"
