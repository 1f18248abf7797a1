"""How many elements each type has of its own, at a bounded cost."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import psycopg

from ontoshell.engines.ontological.catalogue import StoredType
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.explaining import explain_sql

_COUNTED_EXACTLY = 30_000
_FEW_CHANGES = 500

# The registries are counted, as no schema change locks them. `c` is a mapped type's source table.
_SIZES = f"""
SELECT t.id, CASE WHEN NOT t.counted THEN NULL WHEN t.is_relationship
    THEN (SELECT count(*) FROM (SELECT FROM og_data.og_edge WHERE type_id = t.id
                                ORDER BY id LIMIT {_COUNTED_EXACTLY}) e)
    ELSE (SELECT count(*) FROM (SELECT FROM og_data.og_node WHERE type_id = t.id
                                ORDER BY id LIMIT {_COUNTED_EXACTLY}) n) END,
    c.reltuples::int8, pg_stat_get_live_tuples(c.oid),
    least(pg_stat_get_mod_since_analyze(c.oid),
          pg_stat_get_tuples_updated(c.oid) + pg_stat_get_tuples_deleted(c.oid)),
    (SELECT next_id - 1 FROM og_data.og_id_alloc WHERE type_id = t.id),
    has_table_privilege(c.oid, 'SELECT') AND NOT c.oid = ANY (ARRAY(
        SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND pid <> pg_backend_pid()
        AND relation IS NOT NULL
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())))
FROM unnest($1::int4[], $2::bool[], $3::text[], $4::bool[], $5::int8[])
     t (id, is_relationship, name, counted, source)
JOIN pg_class c ON c.oid = coalesce(t.source::oid, to_regclass(t.name))
"""


class Size(NamedTuple):
    elements: int
    stale: bool = False
    readable: bool = False  # its table can be read now, without waiting


def read_sizes(
    connection: Connection, stored: Sequence[StoredType], counted: Collection[str]
) -> dict[str, Size]:
    """The types that are not to be `counted` get PostgreSQL's own figure."""
    by_id = {each.id: each for each in stored}
    arguments = [
        list(by_id),
        [each.is_relationship for each in stored],
        [each.table for each in stored],
        [each.name in counted and not each.mapped_from for each in stored],
        [each.mapped_from for each in stored],
    ]
    sizes = {each.name: Size(0) for each in stored}
    rows = connection.execute(_SIZES, arguments).fetchall()
    for type_id, count, analysed, live, changes, ever_made, readable in rows:
        each = by_id[type_id]
        if each.mapped_from:
            known = max(live or analysed, 0)
            sizes[each.name] = Size(_mapped_rows(connection, each, known) if each.name in counted else known)
            continue
        if count in (None, _COUNTED_EXACTLY):
            # The counter of live rows lags behind a load, and is lost in a crash.
            known = min(live or analysed, ever_made or live) if live or analysed > 0 else ever_made or 0
            count = max(count or 0, known)
        # Inserts show in the count. Their counter would also include those of a load that was analysed.
        drift = max(changes, abs(count - max(analysed, 0)))
        sizes[each.name] = Size(count, drift > _FEW_CHANGES + 0.2 * max(analysed, 0), readable)
    return sizes


def _mapped_rows(connection: Connection, stored: StoredType, known: int) -> int:
    """A mapped type's rows are in no registry."""
    rows = f"SELECT FROM {stored.table}"
    try:
        with connection.transaction(force_rollback=True):
            connection.execute("SET LOCAL lock_timeout = '100ms'")
            [(count,)] = connection.execute(f"SELECT count(*) FROM ({rows} LIMIT {_COUNTED_EXACTLY}) r")
            if count < _COUNTED_EXACTLY:
                return int(count)
            return int(max(count, known or explain_sql(connection, rows, ())["Plan"]["Plan Rows"]))
    except (psycopg.errors.LockNotAvailable, psycopg.errors.InsufficientPrivilege):
        return known
