"""The built-in tables as a writing store."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import count

import psycopg

from ontoshell.compiler.values.codec import POINT_MARK, TAG, encode
from ontoshell.compiler.values.stored_properties import encode_properties
from ontoshell.engines.builtin.storage.connections import one_row
from ontoshell.engines.builtin.storage.graphs import NAME_BYTES
from ontoshell.engines.builtin.storage.indexes import (
    build_index,
    check_required_properties,
    require_format_for,
    violation,
)
from ontoshell.engines.builtin.storage.layout import Index as BuiltinIndex
from ontoshell.engines.builtin.storage.read_store import BuiltinReadStore
from ontoshell.engines.builtin.storage.statistics import BULK_ROWS
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.cypher_errors import cypher_errors
from ontoshell.engines.table_store import TableStore, id_array
from ontoshell.model.changes import Element
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.values import Node, Relationship
from ontoshell.store.census import Census
from ontoshell.store.reading import Index, ReadStore
from ontoshell.store.writing import covers

_UNSTORABLE = ("MAP", "NULL", "NODE", "RELATIONSHIP", "PATH")

_NODE_ROWS = """
    (SELECT id, ARRAY(SELECT jsonb_array_elements_text(labels)) AS labels, props
     FROM ROWS FROM (unnest($1::bigint[]), jsonb_array_elements($2::jsonb), jsonb_array_elements($3::jsonb))
     AS given(id, labels, props)) AS new"""


@contextmanager
def writing(store: Store, graph: str) -> Iterator["BuiltinWriteStore"]:
    connection = store.connection
    writer = BuiltinWriteStore(store, graph)
    with cypher_errors(connection):
        try:
            with connection.transaction():
                yield writer
                if writer.rows_written and any(index.required for index in writer.graph.indexes):
                    check_required_properties(connection, writer.graph)
        except (psycopg.Error, OntoshellError) as error:
            if writer.rows_written:
                store.statistics.note_failure(writer.graph)
            if isinstance(error, psycopg.Error) and (worded := violation(writer.graph, error)):
                raise worded from error
            raise
    if writer.rows_written:
        store.statistics.note(writer.graph, writer.rows_written)


class BuiltinWriteStore(TableStore):
    keeps_ids = True

    def __init__(self, store: Store, graph: str) -> None:
        super().__init__(store.connection)
        self._store = store
        self.graph = store.graph(graph)
        self.rows_written = self._rows_analysed = 0

    def tables(self) -> ReadStore:
        self.graph = self._store.catalogue.graph(self.graph.name)
        return BuiltinReadStore(self.graph)

    def objections(self, census: Census, indexes: Sequence[Index] = ()) -> list[str]:
        groups = [(":".join(labels), group) for labels, group in census.nodes.items()]
        found = [
            f"The property {key} of :{name} cannot be stored as a {type_}: a property is a boolean, number, "
            "string, point or temporal value, or a list of those without nulls."
            for name, group in (*groups, *census.relationships.items())
            for key, types in group.properties.items()
            for type_ in types
            if type_.count("LIST") > 1 or any(word in type_ for word in _UNSTORABLE)
        ]
        found += [
            f"The key \\u0001 of :{name} is reserved."
            for name, group in (*groups, *census.relationships.items())
            if TAG in group.properties
        ]
        if any(
            "POINT" in type_
            for _, group in (*groups, *census.relationships.items())
            for types in group.properties.values()
            for type_ in types
        ):
            self.graph.require_format_2("A point as a property")
        for index in indexes:
            require_format_for(self.graph, index)
        names = (*census.relationships, *(index.name for index in indexes))
        too_long = (name for name in names if len(name.encode(errors="replace")) > NAME_BYTES)
        return found + [f"The name {name[:40]}… has over {NAME_BYTES:,} bytes." for name in too_long]

    def prepare(self, census: Census) -> None:
        self._add_tables((label for labels in census.nodes for label in labels), census.relationships)

    def create_nodes(self, nodes: Sequence[Node], *, keep_ids: bool = False) -> Sequence[int]:
        labels = list(dict.fromkeys(label for node in nodes for label in node.labels))
        self._add_tables(labels, ())
        ids = self._ids(nodes, keep_ids)
        copies = "".join(
            f", copy{at} AS (INSERT INTO {self.graph.labels[label]} "
            f"SELECT * FROM made WHERE ${at}::text = ANY (labels))"
            for at, label in enumerate(labels, 4)
        )
        made = f"INSERT INTO {self.graph.nodes} SELECT * FROM {_NODE_ROWS} RETURNING *"
        self._write(
            f"WITH made AS ({made}){copies} SELECT", [*_node_arguments(ids, nodes), *labels], len(ids)
        )
        return ids

    def create_relationships(
        self, relationships: Sequence[Relationship], *, keep_ids: bool = False
    ) -> Sequence[int]:
        self._hold({end for each in relationships for end in (each.start, each.end)})
        ids = self._ids(relationships, keep_ids)
        by_type: dict[str, list[tuple[int, Relationship]]] = {}
        for id_, each in zip(ids, relationships, strict=True):
            by_type.setdefault(each.type, []).append((id_, each))
        self._add_tables((), by_type)
        for type_, members in by_type.items():
            self._write(
                f"INSERT INTO {self.graph.types[type_]} SELECT id, src, dst, $5::text, props FROM ROWS FROM "
                "(unnest($1::bigint[]), unnest($2::bigint[]), unnest($3::bigint[]), "
                "jsonb_array_elements($4::jsonb)) AS new(id, src, dst, props) ORDER BY src, dst",
                [
                    id_array(id_ for id_, _ in members),
                    id_array(each.start for _, each in members),
                    id_array(each.end for _, each in members),
                    _property_maps(each for _, each in members),
                    type_,
                ],
                len(members),
            )
        return ids

    def change_nodes(self, nodes: Sequence[Node]) -> None:
        self._add_tables((label for node in nodes for label in node.labels), ())
        self._write(
            f"UPDATE {self.graph.nodes} t SET labels = new.labels, props = new.props FROM {_NODE_ROWS} "
            "WHERE t.id = new.id",
            _node_arguments([node.id for node in nodes], nodes),
            len(nodes),
        )

    def change_relationships(self, relationships: Sequence[Relationship]) -> None:
        self._write(
            f"UPDATE {self.graph.relationships} t SET props = new.props FROM ROWS FROM "
            "(unnest($1::bigint[]), jsonb_array_elements($2::jsonb)) AS new(id, props) WHERE t.id = new.id",
            [id_array(each.id for each in relationships), _property_maps(relationships)],
            len(relationships),
        )

    def delete_nodes(self, ids: Collection[int]) -> None:
        # Deleting first waits for whoever is connecting them, so that the check sees those relationships.
        self._delete(self.graph.nodes, ids)
        self.tables()
        ends = " UNION ALL ".join(
            f"SELECT {end} FROM {self.graph.relationships} WHERE {end} IN (SELECT unnest($1::bigint[]))"
            for end in ("src", "dst")
        )
        (node,) = one_row(self.connection, f"SELECT min(id) FROM ({ends}) AS ends(id)", [id_array(ids)])
        if node is not None:
            raise StatementError(
                f"The node with id {node} still has relationships, so it cannot be deleted.",
                kind="DeleteConnectedNode",
            )

    def delete_relationships(self, ids: Collection[int]) -> None:
        self._delete(self.graph.relationships, ids)

    def create_index(self, index: Index) -> None:
        present = self.tables().indexes
        if any(covers(each, index) for each in present):
            return
        stem = index.name or "_".join(["index", index.label, *index.properties])[:200]
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        name = next(name for name in names if all(name != each.name for each in present))
        self._add_tables(*(((), index.labels) if index.on_relationships else (index.labels, ())))
        if any(each.required for each in present):  # An index can't be built while their checks are pending.
            check_required_properties(self.connection, self.graph)
        build_index(self.connection, self.graph, replace(BuiltinIndex.like(index), name=name))
        self.tables()
        self._store.statistics.note_index(self.graph, self.graph.tables(index.on_relationships)[index.label])

    def _add_tables(self, labels: Iterable[str], types: Iterable[str]) -> None:
        self.graph = self._store.catalogue.with_tables(self.graph, labels, types)

    def _ids(self, elements: Sequence[Element], keep: bool) -> list[int]:
        if keep:
            return [each.id for each in elements]
        drawing = (
            f"SELECT ARRAY(SELECT nextval('{self.graph.sequence}') FROM generate_series(1, $1::integer))"
        )
        ids: list[int] = one_row(self.connection, drawing, [len(elements)])[0]
        return ids

    def _hold(self, ends: Collection[int]) -> None:
        """What a foreign key would do."""
        held = f"SELECT id FROM {self.graph.nodes} WHERE id = ANY ($1::bigint[]) FOR KEY SHARE"
        missing = self.connection.execute(
            f"SELECT unnest($1::bigint[]) EXCEPT SELECT id FROM ({held}) AS held",
            [id_array(ends)],
            prepare=False,
        ).fetchone()
        if missing:
            raise StatementError(
                f"A relationship cannot be made, as there is no node with id {missing[0]}.",
                kind="DeletedEntityAccess",
            )

    def _delete(self, table: str, ids: Collection[int]) -> None:
        self._write(
            f"DELETE FROM {table} WHERE id IN (SELECT unnest($1::bigint[]))", [id_array(ids)], len(ids)
        )

    def _write(self, sql: str, arguments: Sequence[str], rows: int) -> None:
        if not rows:
            return
        if self.graph.format < 2 and any(POINT_MARK in each for each in arguments):
            self.graph.require_format_2("A point as a property")
        self.connection.execute(sql, arguments, prepare=False)
        self.rows_written += rows
        if self.rows_written >= max(BULK_ROWS, 2 * self._rows_analysed):  # Later batches look up these rows.
            self._store.statistics.note_midway(self.graph)
            self._rows_analysed = self.rows_written


def _node_arguments(ids: Iterable[int], nodes: Sequence[Node]) -> list[str]:
    spelt = {labels: encode([*dict.fromkeys(labels)]) for labels in {node.labels for node in nodes}}
    return [id_array(ids), f"[{','.join(spelt[node.labels] for node in nodes)}]", _property_maps(nodes)]


def _property_maps(elements: Iterable[Element]) -> str:
    return (
        f"[{','.join(encode_properties(each.properties) if each.properties else '{}' for each in elements)}]"
    )
