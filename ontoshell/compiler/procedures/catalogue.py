"""The procedures that list a graph's names, indexes and constraints."""

from collections.abc import Callable, Collection, Sequence

from ontoshell.compiler.procedures.calls import Body, Call
from ontoshell.compiler.values.fragments import literal, quote
from ontoshell.sql.tree import Part, Sql, commas, raw, separated
from ontoshell.store.index_listing import described
from ontoshell.store.reading import Table

_NO_ROWS = "SELECT NULL::jsonb WHERE false"


def _names_in_use(names: Collection[str], tables_of: Callable[[str], Sequence[Table]]) -> Part:
    """A table may be left empty, by a delete or by a transaction that was rolled back."""
    tests = []
    for name in sorted(names):
        if occupied := [raw("EXISTS (SELECT FROM {} t)", table.relation) for table in tables_of(name)]:
            tests.append(raw("SELECT {} WHERE {}", literal(name).boxed, separated(" OR ", occupied)))
    return separated("\nUNION ALL ", tests) if tests else _NO_ROWS


def _property_keys(call: Call) -> Part:
    store = call.store
    keys = [
        raw("SELECT jsonb_object_keys({}) FROM {} t", table.column("t", "props"), table.relation)
        for table in (*store.node_tables(), *store.relationship_tables())
    ]
    query = 'SELECT to_jsonb(key) FROM ({}) keys(key) GROUP BY key ORDER BY key COLLATE "C"'
    return raw(query, separated(" UNION ALL ", keys)) if keys else _NO_ROWS


def _listing(what: str) -> Body:
    def body(call: Call) -> Sql:
        outputs = call.signature.outputs
        columns = commas(raw("NULLIF(listed -> {}, 'null')", quote(output.name)) for output in outputs)
        listed = literal(described(call.store.indexes, what)).sql
        return raw("SELECT {} FROM jsonb_array_elements({}) listed", columns, listed)

    return body


BODIES: dict[str, Body] = {
    "db.indexes": _listing("indexes"),
    "db.constraints": _listing("constraints"),
    "db.labels": lambda call: _names_in_use(call.store.labels, call.store.node_tables),
    "db.relationshiptypes": lambda call: _names_in_use(call.store.types, call.store.relationship_tables),
    "db.propertykeys": _property_keys,
    # An index is built by the time that its CREATE INDEX returns.
    "db.awaitindex": lambda _: "SELECT",
    "db.awaitindexes": lambda _: "SELECT",
}
