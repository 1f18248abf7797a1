"""What follows a block of writes: fresh statistics, and the views that a change of types has dropped."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

import psycopg

from ontoshell.engines.ontological.catalogue import Catalogue, StoredType
from ontoshell.postgres.connecting import Connection

# Autovacuum's own rule, but a table that has no statistics gets them at once.
_OUTDATED = """
SELECT string_agg(name, ', ') FROM unnest($1::text[], $2::int8[]) t (name, written)
JOIN pg_class c ON c.oid = to_regclass(name)
WHERE (reltuples <= 0 OR written > 50 + reltuples / 10) AND pg_has_role(relowner, 'USAGE')
"""


def analyse(connection: Connection, written: Iterable[tuple[StoredType, int]]) -> None:
    rows = Counter[str]()
    for stored, count in written:
        shared = ("og_data.og_edge", "og_data.og_adj") if stored.is_relationship else ("og_data.og_node",)
        rows.update(dict.fromkeys(() if stored.mapped_from else (stored.table or "", *shared), count))
    [(tables,)] = connection.execute(_OUTDATED, [list(rows), list(rows.values())])
    if tables:
        connection.execute(f"ANALYZE (SKIP_LOCKED) {tables}")


def make_views(connection: Connection, graph: str, catalogue: Catalogue, names: Iterable[str]) -> None:
    """A type's first read makes its view, which a read-only session could not."""
    for name in {above for each in names for above in catalogue.lineage(each)}:
        pattern = f"()-[n:`{name}`]->()" if catalogue.types[name].is_relationship else f"(n:`{name}`)"
        # The extension can't make every view, nor read every name.
        with suppress(psycopg.ProgrammingError, psycopg.InternalError), connection.transaction():
            connection.execute("SELECT og_cypher_sql($1, $2)", [graph, f"MATCH {pattern} RETURN 1"])
