"""The procedures that CALL knows, each as a query. Their signatures are the vocabulary's."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from ontoshell.compiler.values.fragments import Fragment, literal, quote
from ontoshell.cypher.vocabulary import Signature, vocabulary
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Part, Sql, commas, raw, separated
from ontoshell.store.index_listing import described
from ontoshell.store.reading import ReadStore, Table

# Gives a query with one jsonb column for each of the signature's outputs.
Body: TypeAlias = Callable[[ReadStore, Sequence[Fragment]], Part]

_NO_ROWS = "SELECT NULL::jsonb WHERE false"


@frozen
class Procedure:
    signature: Signature
    body: Body


def _names_in_use(names: Collection[str], tables_of: Callable[[str], Sequence[Table]]) -> Part:
    """A table may be left empty, by a delete or by a transaction that was rolled back."""
    tests = []
    for name in sorted(names):
        if occupied := [raw("EXISTS (SELECT FROM {} t)", table.relation) for table in tables_of(name)]:
            tests.append(raw("SELECT {} WHERE {}", literal(name).boxed, separated(" OR ", occupied)))
    return separated("\nUNION ALL ", tests) if tests else _NO_ROWS


def _property_keys(store: ReadStore, _: Sequence[Fragment]) -> Part:
    keys = [
        raw("SELECT jsonb_object_keys({}) FROM {} t", table.column("t", "props"), table.relation)
        for table in (*store.node_tables(), *store.relationship_tables())
    ]
    query = 'SELECT to_jsonb(key) FROM ({}) keys(key) GROUP BY key ORDER BY key COLLATE "C"'
    return raw(query, separated(" UNION ALL ", keys)) if keys else _NO_ROWS


def _listing(what: str) -> Body:
    def body(store: ReadStore, _: Sequence[Fragment]) -> Sql:
        outputs = vocabulary().procedures[f"db.{what}"].outputs
        columns = commas(raw("NULLIF(listed -> {}, 'null')", quote(output.name)) for output in outputs)
        listed = literal(described(store.indexes, what)).sql
        return raw("SELECT {} FROM jsonb_array_elements({}) listed", columns, listed)

    return body


_BODIES: dict[str, Body] = {
    "db.indexes": _listing("indexes"),
    "db.constraints": _listing("constraints"),
    "db.labels": lambda store, _: _names_in_use(store.labels, store.node_tables),
    "db.relationshiptypes": lambda store, _: _names_in_use(store.types, store.relationship_tables),
    "db.propertykeys": _property_keys,
    # An index is built by the time that its CREATE INDEX returns.
    "db.awaitindex": lambda *_: "SELECT",
    "db.awaitindexes": lambda *_: "SELECT",
}


@cache
def standard_procedures() -> Mapping[str, Procedure]:
    """By name, in lower case."""
    return {name: Procedure(vocabulary().procedures[name], body) for name, body in _BODIES.items()}
