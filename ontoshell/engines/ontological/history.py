"""An element's past, from the rows that the extension's triggers copy.

`og_history` and `og_as_of` go by time alone, so they mix up one transaction's changes, and the second gives a
deleted element as if it were still there. So this reads their table, in the order that it was written.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from ontoshell.engines.ontological.catalogue import StoredType, literal, type_id_of
from ontoshell.engines.ontological.read_store import OntologicalReadStore
from ontoshell.engines.table_store import (
    decode_nodes,
    decode_relationships,
    node_json,
    relationship_json,
    sql_and_arguments,
)
from ontoshell.model.errors import StatementError
from ontoshell.model.records import Past, Version
from ontoshell.model.values import Node, Relationship
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors

_EVENTS: dict[str, Literal["created", "changed", "deleted"]] = {
    "i": "created",
    "u": "changed",
    "d": "deleted",
}
_VERSIONS = """
SELECT to_json(recorded_at) #>> '{{}}', op::text, total, jsonb_build_array({element})::text
FROM (SELECT hist_id, recorded_at, op, payload, count(*) OVER () AS total FROM og_data.og_history
      WHERE entity_id = $1::int8 AND recorded_at <= $2::timestamptz ORDER BY hist_id DESC LIMIT $3) h,
     jsonb_populate_record(NULL::{table}, payload) t
ORDER BY hist_id
"""
_FIRST = """
SELECT to_json(recorded_at) #>> '{}', op::text FROM og_data.og_history WHERE entity_id = $1::int8
ORDER BY hist_id LIMIT 1
"""
_IS_RECORDED = """
SELECT FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid
WHERE t.tgrelid = $1::regclass AND p.proname = 'og_capture_history' AND t.tgenabled IN ('O', 'A')
"""


class TriggerHistory:
    def __init__(self, connection: Connection, store: Callable[[str], OntologicalReadStore]) -> None:
        self._connection, self._store = connection, store

    def versions(self, graph: str, element: int, most: int, until: str = "infinity") -> Past:
        store = self._store(graph)
        stored = type_holding(store, graph, element)
        if stored.mapped_from:
            raise StatementError(f"{stored.name} is a view of another table, and so has no history.")
        sql = _VERSIONS.format(element=element_json(store, stored), table=stored.table)
        with translated_errors(self._connection):
            rows = self._connection.execute(sql, [element, until, most]).fetchall()
            is_recorded = self._connection.execute(_IS_RECORDED, [stored.table]).rowcount
        versions = tuple(
            Version(time, _EVENTS[op], decode_element(store, stored, text)) for time, op, _, text in rows
        )
        gap = (
            f"Changes to {stored.name} are not being recorded. To start: "
            f":exec SELECT og_enable_history({literal(graph)}, {literal(stored.name)});"
        )
        return Past(versions, rows[0][2] - len(rows) if rows else 0, "" if is_recorded else gap)

    def version_at(self, graph: str, element: int, time: str) -> Version | None:
        past = self.versions(graph, element, 1, time)
        if past.gap:
            raise StatementError(past.gap)
        if past.versions:
            return past.versions[0]
        with translated_errors(self._connection):
            first = self._connection.execute(_FIRST, [element]).fetchone()
        if first and _EVENTS[first[1]] == "created":
            return None
        reason = (
            f"its history starts with a change at {first[0]}" if first else "none of its changes is recorded"
        )
        raise StatementError(f"What it was then is not known, as {reason}.")


def type_holding(store: OntologicalReadStore, graph: str, element: int) -> StoredType:
    stored = store.catalogue.by_id.get(type_id_of(element))
    if stored is None or not stored.table:
        raise StatementError(
            f"The graph {graph} has no element {element}. RETURN id(n) gives an element's id."
        )
    return stored


def element_json(store: OntologicalReadStore, stored: StoredType) -> str:
    """SQL for the row `t` of this type's table."""
    as_json = relationship_json if stored.is_relationship else node_json
    return sql_and_arguments(as_json(store, store.table(stored)))[0]


def decode_element(store: OntologicalReadStore, stored: StoredType, document: str) -> Node | Relationship:
    """From a JSON array of one `element_json`."""
    if stored.is_relationship:
        return decode_relationships(document)[0]
    return replace(decode_nodes(document)[0], labels=store.catalogue.lineage(stored.name))
