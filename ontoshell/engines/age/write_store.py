"""AGE's tables as a writing store. It writes their rows in plain SQL, under the user's own rights."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache

from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.age.agtype import UNLABELLED, encode
from ontoshell.engines.age.catalogue import NAME_BYTES, SERIAL_BITS, Catalogue, Catalogues, Label
from ontoshell.engines.age.errors import NAME_RULE
from ontoshell.engines.age.indexes import (
    ONLY_UNIQUENESS,
    build_index,
    index_ids,
    remove_index,
    with_free_name,
    with_label,
)
from ontoshell.engines.age.omissions import dangling_relationships, omissions
from ontoshell.engines.age.read_store import AgeReadStore
from ontoshell.engines.table_store import TableStore, id_array
from ontoshell.model.changes import Change, Element
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.values import Node, Relationship, Value
from ontoshell.postgres.connecting import Connection
from ontoshell.store.census import Census
from ontoshell.store.reading import Index, ReadStore
from ontoshell.store.writing import covers

_UNSTORABLE = re.compile(r"DATE|TIME|DURATION|POINT|NODE|RELATIONSHIP|PATH")
_IDS = "unnest($1::text::ag_catalog.graphid[])"
_ROWS_BEFORE_ANALYSIS = 1000


def _agtypes(values: Iterable[Value]) -> str:
    """As the text of an array."""
    escaped = (encode(value).replace("\\", "\\\\").replace('"', '\\"') for value in values)
    return '{"' + '","'.join(escaped) + '"}'


def _without_nulls(properties: Mapping[str, Value]) -> dict[str, Value]:
    return {key: value for key, value in properties.items() if value is not None}


def _bad_names(names: Iterable[str]) -> list[str]:
    return [
        f"On AGE, a label or type {NAME_RULE}, in at most {NAME_BYTES} bytes: {name!r} won't do."
        for name in sorted(names)
        if not name.isidentifier() or len(name.encode()) > NAME_BYTES or name.startswith("_ag_label_")
    ]


@lru_cache
def _valid(name: str) -> str:
    for objection in _bad_names([name]):
        raise Unsupported(objection)
    return name


def _label_name(element: Element) -> str:
    if isinstance(element, Relationship):
        return _valid(element.type)
    if len(set(element.labels)) > 1:
        raise Unsupported(f"On AGE a node has one label at most, so not :{':'.join(element.labels)}.")
    return _valid(element.labels[0]) if element.labels else UNLABELLED


class AgeWriteStore(TableStore):
    keeps_ids = True

    def __init__(self, connection: Connection, catalogues: Catalogues, graph: str) -> None:
        super().__init__(connection)
        self._catalogues, self._graph = catalogues, graph
        self._unanalysed: dict[str, int] = {}  # rows written, by table
        self._analysed: dict[str, int] = {}

    @property
    def catalogue(self) -> Catalogue:
        return self._catalogues.current(self._graph)

    def tables(self) -> AgeReadStore:
        return AgeReadStore(self.catalogue)

    def tables_holding(self, ids: Collection[int]) -> ReadStore:
        return self.tables().narrowed(ids)

    def objections(self, census: Census, indexes: Sequence[Index] = ()) -> list[str]:
        found = [
            f"On AGE a node has one label at most, but {group.count:,} would have :{':'.join(labels)}."
            for labels, group in census.nodes.items()
            if len(labels) > 1
        ]
        labels, present = {name for names in census.nodes for name in names}, self.tables()
        both = (
            labels & {*census.relationships, *present.types}
        ) | census.relationships.keys() & present.labels
        found += [f"On AGE, {name} can't be both a label and a relationship type." for name in sorted(both)]
        found += _bad_names({*labels, *census.relationships, *(each.label for each in indexes)})
        groups = [(":".join(names), group) for names, group in census.nodes.items()]
        found += [
            f"The property {key} of :{name} is a {type_}, which AGE can't store."
            for name, group in (*groups, *census.relationships.items())
            for key, types in group.properties.items()
            for type_ in types
            if _UNSTORABLE.search(type_)
        ]
        found += [
            f"AGE has no {each.kind} index such as {each.name}." for each in indexes if each.kind != "RANGE"
        ]
        demanding = (each for each in indexes if each.required or each.value_type)
        return found + [f"{ONLY_UNIQUENESS} {each.name} asks for more." for each in demanding]

    def all_relationships(self) -> Iterator[Sequence[Relationship]]:
        """A dump with one that has lost a node could not be restored."""
        dangling = self._dangling
        for batch in super().all_relationships():
            if kept := [each for each in batch if each.id not in dangling]:
                yield kept

    def omissions(self) -> list[str]:
        return list(omissions(self.connection, self.catalogue, len(self._dangling)))

    @cached_property
    def _dangling(self) -> set[int]:
        return dangling_relationships(self.connection, self.catalogue)

    def prepare(self, census: Census) -> None:
        for name in (name for names in census.nodes for name in names):
            self._label(_valid(name), is_edge=False)
        for name in census.relationships:
            self._label(_valid(name), is_edge=True)

    def create_nodes(self, nodes: Sequence[Node], *, keep_ids: bool = False) -> Sequence[int]:
        return self._create(nodes, keep_ids)

    def create_relationships(
        self, relationships: Sequence[Relationship], *, keep_ids: bool = False
    ) -> Sequence[int]:
        self._hold({end for each in relationships for end in (each.start, each.end)})
        return self._create(relationships, keep_ids)

    def change_nodes(self, nodes: Sequence[Node]) -> None:
        self._change(nodes, self.nodes([node.id for node in nodes], lock=True))

    def change_relationships(self, relationships: Sequence[Relationship]) -> None:
        self._change(relationships, self.relationships([each.id for each in relationships], lock=True))

    def delete_nodes(self, ids: Collection[int]) -> None:
        # Deleting first waits for whoever is connecting them, so that the check sees those relationships.
        self._delete(ids, relationships=False)
        edges = self.catalogue.parents[1]
        ends = (f"SELECT {end} FROM {edges} WHERE {end} IN (SELECT {_IDS})" for end in ("start_id", "end_id"))
        query = f"{' UNION ALL '.join(ends)} LIMIT 1"
        for (node,) in self.connection.execute(query, [id_array(ids)], prepare=False) if ids else ():
            raise StatementError(
                f"The node with id {node} still has relationships, so it cannot be deleted.",
                kind="DeleteConnectedNode",
            )

    def delete_relationships(self, ids: Collection[int]) -> None:
        self._delete(ids, relationships=True)

    def create_index(self, index: Index) -> None:
        if not any(covers(each, index) for each in self.indexes()):
            build_index(self.connection, self._catalogues, self._graph, with_free_name(index, self.catalogue))

    def index_ids(self, *, relationships: bool) -> int:
        return index_ids(self.connection, self.catalogue, relationships=relationships)

    def drop_index(self, index: Index) -> None:
        remove_index(self.connection, self.catalogue, index)

    def finish(self) -> None:
        """A small change to a table that has statistics is left to autovacuum."""
        query = "SELECT name FROM unnest($1::text[], $2::int8[]) t (name, written) "
        query += "JOIN pg_class ON oid = name::regclass WHERE written > reltuples / 10"
        arguments = [list(self._unanalysed), list(self._unanalysed.values())]
        for (table,) in self.connection.execute(query, arguments).fetchall() if self._unanalysed else ():
            self._analyse(table)

    def _label(self, name: str, *, is_edge: bool) -> Label:
        return with_label(self.connection, self._catalogues, self._graph, name, is_edge)

    def _by_label(self, ids: Iterable[int], *, relationships: bool) -> dict[Label, list[int]]:
        grouped: dict[int, list[int]] = {}
        for id_ in ids:
            grouped.setdefault(id_ >> SERIAL_BITS, []).append(id_)
        by_id = self.catalogue.by_id if grouped else {}
        return {
            by_id[label]: members
            for label, members in grouped.items()
            if label in by_id and by_id[label].is_relationship == relationships
        }

    def _create(self, elements: Sequence[Element], keep_ids: bool) -> list[int]:
        ids = [each.id for each in elements]
        places: dict[str, list[int]] = {}
        for place, each in enumerate(elements):
            places.setdefault(_label_name(each), []).append(place)
        for name, group in places.items():
            members = [elements[place] for place in group]
            label = self._label(name, is_edge=isinstance(members[0], Relationship))
            if keep_ids and any(each.id >> SERIAL_BITS != label.id for each in members):
                raise StatementError(f"The table of :{name} was dropped, so its elements can't come back.")
            if not keep_ids:
                for place, id_ in zip(group, self._new_ids(label, len(group)), strict=True):
                    ids[place] = id_
            columns: list[str] = [id_array(ids[place] for place in group)]
            if links := [each for each in members if isinstance(each, Relationship)]:
                columns += [id_array(each.start for each in links), id_array(each.end for each in links)]
            maps = (_without_nulls(each.properties) for each in members)
            arrays = [f"${at}::text::ag_catalog.graphid[]" for at in range(1, len(columns) + 1)]
            arrays.append(f"${len(columns) + 1}::text::ag_catalog.agtype[]")
            sql = f"INSERT INTO {label.table} SELECT * FROM unnest({', '.join(arrays)})"
            self._write(label, sql, [*columns, _agtypes(maps)], len(group))
        return ids

    def _new_ids(self, label: Label, number: int) -> list[int]:
        query = f"SELECT ARRAY(SELECT nextval({quote(label.sequence)}) FROM generate_series(1, $1::integer))"
        [(serials,)] = self.connection.execute(query, [number]).fetchall()
        return [label.id << SERIAL_BITS | serial for serial in serials]

    def _change(self, elements: Sequence[Element], old: Mapping[int, Element]) -> None:
        """Only the keys that differ are written, so that a numeric beside them keeps its type and digits."""
        patches: dict[int, dict[str, Value]] = {}
        for each in (each for each in elements if each.id in old):
            if _label_name(each) != _label_name(old[each.id]):
                raise Unsupported("On AGE a node keeps the one label that it was created with.")
            patches[each.id] = {key: new for key, (_, new) in Change(old[each.id], each).properties().items()}
        is_edge = any(isinstance(each, Relationship) for each in elements[:1])
        for label, ids in self._by_label(patches, relationships=is_edge).items():
            sql = (
                f"UPDATE {label.relation} t SET properties = (t.properties - dropped) || added FROM unnest("
                "$1::text::ag_catalog.graphid[], $2::text::ag_catalog.agtype[], "
                "$3::text::ag_catalog.agtype[]) new (id, dropped, added) WHERE t.id = new.id"
            )
            dropped = _agtypes([*patches[id_]] for id_ in ids)
            added = _agtypes(_without_nulls(patches[id_]) for id_ in ids)
            self._write(label, sql, [id_array(ids), dropped, added], len(ids))

    def _hold(self, ends: set[int]) -> None:
        """What a foreign key would do."""
        for label, ids in self._by_label(ends, relationships=False).items():
            query = f"SELECT id::text::int8 FROM {label.relation} WHERE id IN (SELECT {_IDS}) FOR KEY SHARE"
            ends -= {id_ for (id_,) in self.connection.execute(query, [id_array(ids)], prepare=False)}
        if ends:
            raise StatementError(
                f"A relationship cannot be made, as there is no node with id {min(ends)}.",
                kind="DeletedEntityAccess",
            )

    def _delete(self, ids: Collection[int], *, relationships: bool) -> None:
        for label, members in self._by_label(ids, relationships=relationships).items():
            sql = f"DELETE FROM {label.relation} WHERE id IN (SELECT {_IDS})"
            self._write(label, sql, [id_array(members)], len(members))

    def _write(self, label: Label, sql: str, arguments: Sequence[str], rows: int) -> None:
        self.connection.execute(sql, arguments, prepare=False)
        written = self._unanalysed[label.table] = self._unanalysed.get(label.table, 0) + rows
        if written >= max(_ROWS_BEFORE_ANALYSIS, 2 * self._analysed.get(label.table, 0)):
            self._analyse(label.table)  # later batches look up these rows

    def _analyse(self, table: str) -> None:
        self.connection.execute(f"ANALYZE (SKIP_LOCKED) {table}")
        self._analysed[table] = self._analysed.get(table, 0) + self._unanalysed.pop(table)
