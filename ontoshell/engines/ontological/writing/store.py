"""The writing store. The extension's own functions take milliseconds an element, so types are declared
through them, and elements go straight into the tables, with the checks that those functions make.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime
from types import MappingProxyType

import psycopg

from ontoshell.engines.ontological.catalogue import Catalogue, StoredType, type_id_of
from ontoshell.engines.ontological.read_store import OntologicalReadStore
from ontoshell.engines.ontological.writing import indexing, role_players, rows, upkeep
from ontoshell.engines.ontological.writing.adjacency import Adjacency
from ontoshell.engines.ontological.writing.declarations import declare, omissions, read_declarations
from ontoshell.engines.ontological.writing.role_players import ROLE
from ontoshell.engines.ontological.writing.type_changes import TypeChanges
from ontoshell.engines.table_store import TableStore, decode_relationships, id_array
from ontoshell.model.changes import Element
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.values import Node, Relationship, Temporal, Value
from ontoshell.postgres.connecting import Connection
from ontoshell.store.census import Census
from ontoshell.store.reading import Index
from ontoshell.store.writing import Declaration

_FURTHER_PLAYERS = "DELETE FROM og_data.og_role_player WHERE edge_id = ANY ($1::int8[])"
_CONNECTED = """
SELECT src FROM og_data.og_edge WHERE src = ANY ($1::int8[])
UNION ALL SELECT dst FROM og_data.og_edge WHERE dst = ANY ($1::int8[]) LIMIT 1
"""


@contextmanager
def writing(
    connection: Connection, graph: str, tables: Callable[[], OntologicalReadStore]
) -> Iterator["OntologicalWriteStore"]:
    store = OntologicalWriteStore(connection, graph, tables)
    try:
        with connection.transaction():
            yield store
            store.finish()
    except (psycopg.errors.UniqueViolation, psycopg.errors.NotNullViolation) as error:
        raise _violation(store.catalogue, error) or error from None


class OntologicalWriteStore(TableStore):
    keeps_ids = True
    misread_keys = MappingProxyType({"id": "the internal id"})

    def __init__(
        self, connection: Connection, graph: str, tables: Callable[[], OntologicalReadStore]
    ) -> None:
        super().__init__(connection)
        self._graph = graph
        self._read_tables = tables
        self._adjacency = Adjacency(connection)
        self._written = Counter[str]()  # rows, by type
        self._changed_types = False
        self.catalogue = tables().catalogue

    def tables(self) -> OntologicalReadStore:
        store = self._read_tables()
        self.catalogue = store.catalogue
        return store

    def tables_holding(self, ids: Collection[int]) -> OntologicalReadStore:
        return self.tables().narrowed({type_id_of(id_) for id_ in ids})

    def all_relationships(self) -> Iterator[Sequence[Relationship]]:
        yield from super().all_relationships()
        yield from map(decode_relationships, self._stream([role_players.all_players(self.tables())]))

    def objections(self, census: Census, indexes: Sequence[Index] = ()) -> list[str]:
        changes = self._changes_for(census, whole=True)
        changes.check_indexes([each for each in indexes if not each.value_type])
        typed = (each.name for each in indexes if each.value_type)
        return [
            *changes.objections,
            *(f"Ontological has no type constraints, such as {name}." for name in typed),
        ]

    def alterations(self, census: Census) -> list[str]:
        groups = (*census.nodes.values(), *census.relationships.values())
        keys = {key for group in groups for key, types in group.properties.items() if "DATETIME" in types}
        named = [(self.catalogue.most_specific(labels) or "", each) for labels, each in census.nodes.items()]
        floats = {
            f"{name}.{key}"
            for name, group in (*named, *census.relationships.items())
            for key, column in self.catalogue.columns(name).items()
            if column.kind == "FLOAT" and "INTEGER" in group.properties.get(key, ())
        }
        return [
            *(
                f"Ontological keeps the instants of {key} in UTC, without their time zones."
                for key in sorted(keys)
            ),
            *(f"Ontological keeps {each} as a float, so an integer becomes one." for each in sorted(floats)),
        ]

    def as_stored(self, properties: dict[str, Value]) -> dict[str, Value]:
        return {key: _in_utc(value) for key, value in properties.items()}

    def prepare(self, census: Census) -> None:
        self._apply(self._changes_for(census, whole=True))

    def create_nodes(self, nodes: Sequence[Node], *, keep_ids: bool = False) -> Sequence[int]:
        self.prepare(Census(nodes))
        names = {labels: self.catalogue.most_specific(labels) for labels in {node.labels for node in nodes}}
        return self._create(nodes, [names[node.labels] for node in nodes], keep_ids)

    def create_relationships(
        self, relationships: Sequence[Relationship], *, keep_ids: bool = False
    ) -> Sequence[int]:
        self.prepare(Census(relationships))
        self._hold_ends({end for each in relationships for end in (each.start, each.end)})
        for ends in {(each.type, type_id_of(each.start), type_id_of(each.end)) for each in relationships}:
            self._check_roles(*ends)
        if players := [each for each in relationships if each.type == ROLE]:
            role_players.add_players(self.connection, players)
        names = [None if each.type == ROLE else each.type for each in relationships]
        return self._create(relationships, names, keep_ids)

    def change_nodes(self, nodes: Sequence[Node]) -> None:
        before = self.nodes([node.id for node in nodes], lock=True)
        for node in nodes:
            if node.id in before and (self.catalogue.most_specific(node.labels),) != before[node.id].labels:
                raise Unsupported(
                    "Ontological can't change a node's labels. Create a node with the new label."
                )
        self._change(before, nodes)

    def change_relationships(self, relationships: Sequence[Relationship]) -> None:
        self._change(self.relationships([each.id for each in relationships], lock=True), relationships)

    def delete_nodes(self, ids: Collection[int]) -> None:
        self.tables()
        # Deleting first waits for whoever is connecting them, so that the check sees those relationships.
        for stored, members in self._by_type(ids, relationships=False):
            self._written[stored.name] += len(rows.delete_rows(self.connection, stored, members))
        for (node,) in self.connection.execute(_CONNECTED, [id_array(ids)], prepare=False):
            raise StatementError(
                f"The node with id {node} still has relationships, so it cannot be deleted.",
                kind="DeleteConnectedNode",
            )

    def delete_relationships(self, ids: Collection[int]) -> None:
        self.tables()
        self._adjacency.flush()
        for stored, members in self._by_type(ids, relationships=True):
            deleted = rows.delete_rows(self.connection, stored, members)
            self._adjacency.remove(stored.id, deleted)
            if any(self.catalogue.types[name].roles for name in self.catalogue.lineage(stored.name)):
                self.connection.execute(_FURTHER_PLAYERS, [id_array(id_ for id_, *_ in deleted)])
            self._written[stored.name] += len(deleted)

    def create_index(self, index: Index) -> None:
        if objections := self.objections(Census(), [index]):
            raise Unsupported(" ".join(objections))
        indexing.create_index(self.connection, self._graph, self.catalogue, self.indexes(), index)

    def drop_index(self, index: Index) -> None:
        indexing.drop_index(self.connection, self._graph, self.tables().catalogue, index)

    def declarations(self) -> Sequence[Declaration]:
        return list(read_declarations(self.connection, self._graph, self.tables().catalogue))

    def declare(self, declarations: Sequence[Declaration]) -> None:
        declare(self.connection, self._graph, declarations)
        self._changed_types = True

    def omissions(self) -> list[str]:
        return list(omissions(self.connection, self._graph))

    def finish(self) -> None:
        self._adjacency.flush()
        if self._written:
            types = self.tables().catalogue.types
            upkeep.analyse(self.connection, ((types[name], count) for name, count in self._written.items()))
            if self._changed_types:
                upkeep.make_views(self.connection, self._graph, self.catalogue, self._written)

    def _changes_for(self, census: Census, *, whole: bool) -> TypeChanges:
        census = copy(census)
        census.relationships = {name: group for name, group in census.relationships.items() if name != ROLE}
        return TypeChanges(self.connection, self.tables().catalogue, census, whole=whole)

    def _apply(self, changes: TypeChanges) -> None:
        if changes.objections:
            raise Unsupported(" ".join(changes.objections))
        if changes.new_types or changes.new_columns:
            changes.apply(self._graph)
            self._changed_types = True
            self.tables()

    def _create(self, elements: Sequence[Element], names: Sequence[str | None], keep_ids: bool) -> list[int]:
        """An element whose type is given as None is passed over."""
        ids = [each.id for each in elements]
        places: dict[str, list[int]] = {}
        for place, name in enumerate(names):
            if name is not None:
                places.setdefault(name, []).append(place)
        for name, members in sorted(places.items()):
            stored, batch = self.catalogue.types[name], [elements[place] for place in members]
            fresh = rows.allocate_ids(self.connection, stored, 0 if keep_ids else len(members))
            for place, id_ in zip(members, fresh, strict=False):
                ids[place] = id_
            identities = {"id": [ids[place] for place in members]}
            if keep_ids and any(
                type_id_of(id_) != stored.id or id_ >= fresh.stop for id_ in identities["id"]
            ):
                raise StatementError(f"These ids can't be kept, as the type {name} never gave them out.")
            if links := [each for each in batch if isinstance(each, Relationship)]:
                identities |= {"src": [each.start for each in links], "dst": [each.end for each in links]}
                self._adjacency.add(stored.id, identities["id"])
            rows.insert_rows(self.connection, stored, identities, [each.properties for each in batch])
            self._note_written(stored, identities["id"])
        return ids

    def _change(self, before: Mapping[int, Element], after: Iterable[Element]) -> None:
        changed: dict[int, Element] = {}
        for each in after:
            if (old := before.get(each.id)) and (
                differences := _differences(old.properties, each.properties)
            ):
                changed[each.id] = replace(old, properties=differences)
        self._apply(self._changes_for(Census(changed.values()), whole=False))
        for stored, ids in self._by_type(changed):
            rows.update_rows(self.connection, stored, {id_: changed[id_].properties for id_ in ids})
            self._note_written(stored, ids)

    def _note_written(self, stored: StoredType, ids: Sequence[int]) -> None:
        self._written[stored.name] += len(ids)
        indexing.check_unique_among_subtypes(self.connection, self._graph, self.catalogue, stored, ids)

    def _by_type(
        self, ids: Iterable[int], *, relationships: bool | None = None
    ) -> Iterator[tuple[StoredType, list[int]]]:
        """Leaves out the ids that belong to no such type of this graph."""
        groups: dict[int, list[int]] = {}
        for id_ in ids:
            groups.setdefault(type_id_of(id_), []).append(id_)
        for type_id, members in sorted(groups.items()):
            stored = self.catalogue.by_id.get(type_id)
            if stored and stored.table and relationships in (None, stored.is_relationship):
                yield stored, members

    def _hold_ends(self, ends: set[int]) -> None:
        """What a foreign key would do."""
        missing = set(ends)
        for stored, ids in self._by_type(ends, relationships=False):
            # Locking a mapped row would take the right to update the user's table.
            lock = "" if stored.mapped_from else "FOR KEY SHARE"
            held = f"SELECT ARRAY(SELECT id FROM {stored.table} WHERE id = ANY ($1::int8[]) {lock})"
            [(found,)] = self.connection.execute(held, [id_array(ids)], prepare=False)
            missing.difference_update(found)
        if missing:
            raise StatementError(
                f"A relationship cannot be made, as there is no node with id {min(missing)}.",
                kind="DeletedEntityAccess",
            )

    def _check_roles(self, name: str, *end_types: int) -> None:
        catalogue = self.catalogue
        above = (catalogue.types[each] for each in catalogue.lineage(name) if each in catalogue.types)
        for role in (role for stored in above for role in stored.roles if role.position in (0, 1)):
            label = catalogue.by_id[end_types[role.position]].name
            if role.player and role.player not in catalogue.lineage(label):
                raise StatementError(
                    f"A relationship of the type {name} must {('start', 'end')[role.position]} at a "
                    f":{role.player}, for its role {role.name}, and not at a :{label}.",
                    kind="ConstraintValidationFailed",
                )


def _in_utc(value: Value) -> Value:
    if not (isinstance(value, Temporal) and value.kind == "datetime"):
        return value
    try:
        instant = datetime.fromisoformat(value.text.partition("[")[0]).astimezone(UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):  # Storing it is refused.
        return value
    text = instant.isoformat(timespec="microseconds").removesuffix("000").removesuffix(".000")
    return Temporal("datetime", f"{text.removesuffix(':00')}Z")


def _differences(old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value]:
    """A key that is gone is given as null. `repr` tells 1 from 1.0 and from true."""
    return {key: new.get(key) for key in {**old, **new} if repr(old.get(key)) != repr(new.get(key))}


def _violation(catalogue: Catalogue, error: psycopg.Error) -> StatementError | None:
    table = f"{error.diag.schema_name}.{error.diag.table_name}"
    stored = next((each for each in catalogue.types.values() if each.table == table), None)
    if stored is None:
        return None
    if isinstance(error, psycopg.errors.NotNullViolation):
        key = next((key for key in stored.columns if stored.column_of(key) == error.diag.column_name), "id")
        message = f"Every :{stored.name} must have the property {key}."
    else:
        message = f"Two elements of :{stored.name} would share a value that must be unique."
        message += f" {error.diag.message_detail}" if error.diag.message_detail else ""
    return StatementError(message, kind="ConstraintValidationFailed")
