"""The fetching methods of a writing store, for any engine, from the tables that its reading store lists."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing
from typing import Any

from ontoshell.compiler.values.codec import decode, encode
from ontoshell.compiler.values.fragments import quote
from ontoshell.model.values import Node, Relationship, Value
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.streaming import stream_rows
from ontoshell.sql.generator import generate
from ontoshell.sql.tree import Argument, Part, Sql, commas, raw
from ontoshell.store.census import type_name
from ontoshell.store.reading import ColumnName, Index, ReadStore, Table
from ontoshell.store.writing import WriteStore

# For a typed column: its SQL type, and the Python types of the values that can equal one in it.
_COLUMN_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "boolean": ("boolean", (bool,)),
    "integer": ("bigint", (int,)),
    "float": ("float8", (int, float)),
    "string": ("text", (str,)),
}


def id_array(ids: Iterable[int]) -> str:
    return f"{{{','.join(map(str, ids))}}}"


def id_column(store: ReadStore, table: Table, name: ColumnName = "id") -> Sql:
    """As a bigint. Here and below the table's alias is `t`."""
    return store.ids.to_integer(table.column("t", name))


def among(store: ReadStore, table: Table, ids: Part, name: ColumnName = "id") -> Sql:
    """A condition that an index on the column serves. `ids` is the text of an array."""
    wanted = store.ids.from_integer(raw("wanted"))
    return raw("{} IN (SELECT {} FROM unnest({}::bigint[]) wanted)", table.column("t", name), wanted, ids)


def node_json(store: ReadStore, table: Table) -> Sql:
    """A table of one label holds nodes whose own label that is, unless it is one of several."""
    labels = table.column("t", "labels") if table.name is None else f"ARRAY[{quote(table.name)}]"
    return raw("jsonb_build_array({})", commas([id_column(store, table), labels, table.column("t", "props")]))


def relationship_json(store: ReadStore, table: Table) -> Sql:
    id_, start, end = (id_column(store, table, name) for name in ("id", "src", "dst"))
    fields = [id_, table.column("t", "type"), start, end, table.column("t", "props")]
    return raw("jsonb_build_array({})", commas(fields))


def decode_nodes(document: bytes | str) -> list[Node]:
    """From a JSON array of `node_json`."""
    rows: Any = decode(document)
    return [Node(id_, tuple(labels), properties) for id_, labels, properties in rows]


def decode_relationships(document: bytes | str) -> list[Relationship]:
    rows: Any = decode(document)
    return [Relationship(*fields) for fields in rows]


def sql_and_arguments(query: Sql) -> tuple[str, list[str | None]]:
    generated = generate(query)
    return generated.text, generated.arguments(lambda _: None)


class TableStore(WriteStore):
    """It relies on `node_tables()` naming each table for the own label of its nodes, or not at all."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    @abstractmethod
    def tables(self) -> ReadStore:
        """As they are now, after this store's own writes."""

    def tables_holding(self, ids: Collection[int]) -> ReadStore:
        """It may leave out the tables that can't have these ids."""
        return self.tables()

    def nodes(self, ids: Collection[int], *, lock: bool = False) -> dict[int, Node]:
        store = self.tables_holding(ids)
        queries = (_by_id(store, table, node_json(store, table), ids, lock) for table in store.node_tables())
        return (
            {node.id: node for batch in self._stream(queries) for node in decode_nodes(batch)} if ids else {}
        )

    def relationships(self, ids: Collection[int], *, lock: bool = False) -> dict[int, Relationship]:
        store = self.tables_holding(ids)
        queries = (
            _by_id(store, table, relationship_json(store, table), ids, lock)
            for table in (store.relationship_tables() if ids else ())
        )
        return {each.id: each for batch in self._stream(queries) for each in decode_relationships(batch)}

    def relationships_at(self, node_ids: Collection[int]) -> Iterator[Sequence[Relationship]]:
        store, ids = self.tables(), Argument(id_array(node_ids))
        queries = (
            raw(
                "SELECT {row} FROM {table} t WHERE {leaves} "
                "UNION ALL SELECT {row} FROM {table} t WHERE {arrives} AND NOT {leaves}",
                row=relationship_json(store, table),
                table=table.relation,
                leaves=among(store, table, ids, "src"),
                arrives=among(store, table, ids, "dst"),
            )
            for table in (store.relationship_tables() if node_ids else ())
        )
        yield from (decode_relationships(batch) for batch in self._stream(queries))

    def find_nodes(self, label: str, key: str, values: Sequence[Value]) -> list[list[int]]:
        store = self.tables()
        found: list[list[int]] = [[] for _ in values]
        for table in store.node_tables(label):
            condition, comparable = _equality(table, key, values)
            query = raw(
                "SELECT place, {} FROM jsonb_array_elements({}::jsonb) WITH ORDINALITY AS v(value, place) "
                "JOIN {} t ON {}",
                id_column(store, table),
                Argument(encode(comparable)),
                table.relation,
                condition,
            )
            for place, id_ in self.connection.execute(*sql_and_arguments(query), prepare=False):
                found[place - 1].append(id_)
        return found

    def all_nodes(self) -> Iterator[Sequence[Node]]:
        store = self.tables()
        queries = (_in_order(table, node_json(store, table)) for table in store.node_tables())
        yield from (decode_nodes(batch) for batch in self._stream(queries))

    def all_relationships(self) -> Iterator[Sequence[Relationship]]:
        store = self.tables()
        queries = (_in_order(table, relationship_json(store, table)) for table in store.relationship_tables())
        yield from (decode_relationships(batch) for batch in self._stream(queries))

    def is_empty(self) -> bool:
        queries = (f"SELECT FROM {table.relation} LIMIT 1" for table in self.tables().node_tables())
        return not any(self.connection.execute(query).rowcount for query in queries)

    def indexes(self) -> Sequence[Index]:
        return self.tables().indexes

    def _stream(self, queries: Iterable[Sql]) -> Iterator[bytes]:
        """The rows of queries with one JSON column, as a JSON array for each batch."""
        for query in queries:
            with closing(stream_rows(self.connection, *sql_and_arguments(query))) as batches:
                for batch in batches:
                    yield b"[%b]" % b",".join(cell or b"null" for (cell,) in batch)


def _by_id(store: ReadStore, table: Table, row: Sql, ids: Collection[int], lock: bool) -> Sql:
    query = _in_order(table, row, among(store, table, Argument(id_array(ids))))
    return raw("{} FOR UPDATE OF t", query) if lock else query


def _in_order(table: Table, row: Sql, condition: Part = "true") -> Sql:
    return raw(
        "SELECT {} FROM {} t WHERE {} ORDER BY {}", row, table.relation, condition, table.column("t", "id")
    )


def _equality(table: Table, key: str, values: Sequence[Value]) -> tuple[Sql, list[Value]]:
    """The join condition on `v.value`, and the values with null for each that the column can't hold."""
    stored = table.stored_property("t", key)
    if stored is None:
        return raw("({} -> {}) = v.value", table.column("t", "props"), quote(key)), list(values)
    types = {type_name(value).lower() for value in values}
    type_ = types.pop() if len(types) == 1 else "any"
    if stored.search_key and (narrowing := stored.search_key.narrowing("=", raw("v.value"), type_)):
        test = raw("to_jsonb({}) = v.value", stored.sql)
        return stored.search_key.rechecked(narrowing, test), list(values)
    if stored.type is None:
        return raw("{} = v.value", stored.sql), list(values)
    sql_type, python_types = _COLUMN_TYPES[stored.type]
    if stored.type == "integer":
        values = [int(each) if isinstance(each, float) and each.is_integer() else each for each in values]
    comparable = [value if type(value) in python_types else None for value in values]
    return raw("{} = (v.value #>> '{{}}')::{}", stored.sql, sql_type), comparable
