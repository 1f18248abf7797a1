"""The procedures that CALL knows, each as a query. Their signatures are the vocabulary's."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import TypeAlias

from ontoshell.compiler.values.fragments import Fragment, literal, quote
from ontoshell.cypher.vocabulary import Signature, vocabulary
from ontoshell.engines.builtin.storage.indexes import described
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.model.frozen import frozen

# Gives a query with one jsonb column for each of the signature's outputs.
Body: TypeAlias = Callable[[Graph, Sequence[Fragment]], str]


@frozen
class Procedure:
    signature: Signature
    body: Body


def _names_in_use(tables: Mapping[str, str]) -> str:
    """A table may be left empty, by a delete or by a transaction that was rolled back."""
    tests = [
        f"SELECT {literal(name).boxed} WHERE EXISTS (SELECT FROM {tables[name]})" for name in sorted(tables)
    ]
    return "\nUNION ALL ".join(tests) or "SELECT NULL::jsonb WHERE false"


def _property_keys(graph: Graph, _: Sequence[Fragment]) -> str:
    keys = [f"SELECT jsonb_object_keys(props) FROM {table}" for table in (graph.nodes, graph.relationships)]
    return f'SELECT to_jsonb(key) FROM ({" UNION ".join(keys)}) keys(key) ORDER BY key COLLATE "C"'


def _listing(what: str) -> Body:
    def body(graph: Graph, _: Sequence[Fragment]) -> str:
        outputs = vocabulary().procedures[f"db.{what}"].outputs
        columns = ", ".join(f"NULLIF(listed -> {quote(output.name)}, 'null')" for output in outputs)
        return f"SELECT {columns} FROM jsonb_array_elements({literal(described(graph, what)).sql}) listed"

    return body


_BODIES: dict[str, Body] = {
    "db.indexes": _listing("indexes"),
    "db.constraints": _listing("constraints"),
    "db.labels": lambda graph, _: _names_in_use(graph.labels),
    "db.relationshiptypes": lambda graph, _: _names_in_use(graph.types),
    "db.propertykeys": _property_keys,
    # An index is built by the time that its CREATE INDEX returns.
    "db.awaitindex": lambda *_: "SELECT",
    "db.awaitindexes": lambda *_: "SELECT",
}


@cache
def standard_procedures() -> Mapping[str, Procedure]:
    """By name, in lower case."""
    return {name: Procedure(vocabulary().procedures[name], body) for name, body in _BODIES.items()}
