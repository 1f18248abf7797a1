"""How big a table is, and how to look at a bounded, repeatable part of it."""

from ontoshell.engines.builtin.storage.connections import one_row
from ontoshell.model.frozen import frozen
from ontoshell.postgres.connecting import Connection

_COUNTED_PAGES = 1000  # A table up to this size is cheap to read whole.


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


def measure(connection: Connection, table: str) -> TableSize:
    """Counts a small table and estimates a large one. Only an empty table has 0 rows."""
    pages, density = one_row(
        connection,
        "SELECT pg_relation_size(oid) / current_setting('block_size')::integer, "
        "reltuples / nullif(relpages, 0) FROM pg_class WHERE oid = $1::regclass",
        [table],
    )
    if pages <= _COUNTED_PAGES:
        return TableSize(table, one_row(connection, f"SELECT count(*) FROM {table}")[0], exact=True)
    share = _COUNTED_PAGES / 10 / pages
    seen, occupied = one_row(
        connection,
        f"SELECT count(*), EXISTS (SELECT FROM {table}) "
        f"FROM {table} TABLESAMPLE SYSTEM ({100 * share:.8f}) REPEATABLE (0)",
    )
    rows = seen / share
    # The last ANALYZE saw more pages than this sample, so it is the better figure unless much has changed.
    if density and 0.7 < rows / (density * pages) < 1.4:
        rows = density * pages
    return TableSize(table, max(round(rows), int(occupied)), exact=False)
