"""Rows of one type's table, with their entries in the registry. The extension's triggers keep the history."""

from collections.abc import Collection, Mapping, Sequence

import orjson

from ontoshell.engines.ontological.catalogue import SERIAL_BITS, StoredType, literal, quoted
from ontoshell.engines.ontological.writing.cells import UNDECLARED, cell_sql, cells_of
from ontoshell.engines.table_store import id_array
from ontoshell.model.values import Value
from ontoshell.postgres.connecting import Connection

_REMOVED = "removed"  # a cell that lists the undeclared keys to take away; no column is called so
_ALLOCATE = """
INSERT INTO og_data.og_id_alloc AS a VALUES ($1, $2::int8 + 1)
ON CONFLICT (type_id) DO UPDATE SET next_id = a.next_id + $2::int8 RETURNING next_id
"""


def allocate_ids(connection: Connection, stored: StoredType, count: int) -> range:
    """As in the extension, other creators of this type then wait until the transaction ends."""
    [(next_id,)] = connection.execute(_ALLOCATE, [stored.id, count])
    end = (stored.id << SERIAL_BITS) + next_id
    return range(end - count, end)


def insert_rows(
    connection: Connection,
    stored: StoredType,
    identities: Mapping[str, Sequence[int]],
    properties: Sequence[Mapping[str, Value]],
) -> None:
    """`identities` has the column `id` and, for relationships, `src` and `dst`."""
    cells = [cells_of(stored, each) if each else {} for each in properties]
    used = _used_columns(stored, cells)
    own = ", ".join(identities)
    arrays = ", ".join(f"unnest(${number}::int8[])" for number in range(2, len(identities) + 2))
    connection.execute(
        f"WITH new ({own}, cells) AS (SELECT * FROM ROWS FROM ({arrays}, jsonb_array_elements($1::jsonb))), "
        f"listed AS (INSERT INTO {_registry(stored)} (type_id, {own}) SELECT {stored.id}, {own} FROM new) "
        f"INSERT INTO {stored.table} ({', '.join([own, *map(quoted, used)])}) "
        f"SELECT {', '.join([own, *(cell_sql(*column) for column in used.items())])} FROM new",
        [orjson.dumps(cells).decode(), *map(id_array, identities.values())],
        prepare=False,
    )


def update_rows(
    connection: Connection, stored: StoredType, changes: Mapping[int, Mapping[str, Value]]
) -> None:
    """Only the keys that are given change, so other columns keep digits that a Cypher value would lose."""
    cells = [cells_of(stored, each) for each in changes.values()]
    values = {
        quoted(
            name
        ): f"CASE WHEN cells ? {literal(name)} THEN {cell_sql(name, type_)} ELSE t.{quoted(name)} END"
        for name, type_ in _used_columns(stored, cells).items()
    }
    if stored.holds_undeclared:
        for row, each in zip(cells, changes.values(), strict=True):
            row[_REMOVED] = list(each)
        values[quoted(UNDECLARED)] = (
            f"nullif((coalesce(t.{UNDECLARED}, '{{}}') - {cell_sql(_REMOVED, 'text[]')}) "
            f"|| coalesce({cell_sql(UNDECLARED, 'jsonb')}, '{{}}'), '{{}}')"
        )
    connection.execute(
        f"UPDATE {stored.table} t SET {', '.join(f'{name} = {value}' for name, value in values.items())} "
        "FROM ROWS FROM (unnest($1::int8[]), jsonb_array_elements($2::jsonb)) new (id, cells) "
        "WHERE t.id = new.id",
        [id_array(changes), orjson.dumps(cells).decode()],
        prepare=False,
    )


def delete_rows(connection: Connection, stored: StoredType, ids: Collection[int]) -> list[tuple[int, ...]]:
    """The id of each that was there and, for a relationship, its ends."""
    returned = "id, src, dst" if stored.is_relationship else "id"
    return connection.execute(
        f"WITH gone AS (DELETE FROM {stored.table} WHERE id = ANY ($1::int8[]) RETURNING {returned}), "
        f"unlisted AS (DELETE FROM {_registry(stored)} WHERE id = ANY (ARRAY(SELECT id FROM gone))) "
        "SELECT * FROM gone",
        [id_array(ids)],
        prepare=False,
    ).fetchall()


def _registry(stored: StoredType) -> str:
    return "og_data.og_edge" if stored.is_relationship else "og_data.og_node"


def _used_columns(stored: StoredType, cells: Sequence[Mapping[str, object]]) -> dict[str, str]:
    """With their SQL types."""
    used = set[str]().union(*cells)
    columns = {column.name: column.sql_type for column in stored.columns.values()} | {UNDECLARED: "jsonb"}
    return {name: sql_type for name, sql_type in columns.items() if name in used}
