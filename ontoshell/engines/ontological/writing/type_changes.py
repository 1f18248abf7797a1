"""The types and columns that a load needs, and what about it Ontological can't hold."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ontoshell.cypher.text import quote_name
from ontoshell.engines.ontological.catalogue import Catalogue, column_name
from ontoshell.engines.ontological.shapes import RESERVED_KEYS
from ontoshell.engines.ontological.writing.cells import holds, new_column_types
from ontoshell.postgres.connecting import Connection
from ontoshell.store.census import Census, Group
from ontoshell.store.reading import Index

_OF_ANOTHER_TYPE = "jsonb_typeof(__ext -> $1::text) NOT IN ('null', $2)"
_JSON_TYPES = {"int8": "number", "float8": "number", "bool": "boolean"}


class NewColumn(NamedTuple):
    type: str
    key: str
    sql_type: str


class TypeChanges:
    """Working them out only reads. `whole` says that the census has all properties of its elements."""

    def __init__(self, connection: Connection, catalogue: Catalogue, census: Census, *, whole: bool) -> None:
        self._connection = connection
        self._before = self._after = catalogue
        self._whole = whole
        self.objections: list[str] = []
        self.new_types: dict[str, bool] = {}  # whether each is a relationship type
        self.new_columns: list[NewColumn] = []
        groups = [(self._label(labels, group), False, group) for labels, group in census.nodes.items()]
        groups += [(name, True, group) for name, group in census.relationships.items()]
        usable = [
            (name, group) for name, kind, group in groups if name is not None and self._type(name, kind)
        ]
        # A column is inherited, so supertypes get theirs first.
        for name, group in sorted(usable, key=lambda each: len(catalogue.lineage(each[0]))):
            self._properties(name, group)

    def check_indexes(self, indexes: Sequence[Index]) -> None:
        for index in indexes:
            members = self._after.with_tables(self._after.family(index.label))
            if any(stored.mapped_from for stored in members):
                self._object(f"can't index {_shown(index.label)}, which is mapped to a table")
            for key in index.properties:
                if key not in self._after.columns(index.label):
                    place = _shown(index.label, key)
                    self._object(f"can't index or constrain {place}, which holds no scalar value")

    def apply(self, graph: str) -> None:
        for name, is_relationship in self.new_types.items():
            kind = "relation" if is_relationship else "entity"
            self._connection.execute("SELECT og_create_type($1, $2, $3)", [graph, name, kind])
        for column in self.new_columns:
            self._connection.execute("SELECT og_add_property($1, $2, $3, $4)", [graph, *column])

    def _object(self, predicate: str) -> None:
        self.objections.append(f"Ontological {predicate}.")

    def _label(self, labels: tuple[str, ...], group: Group) -> str | None:
        label = self._before.most_specific(labels)
        nodes = f"{group.count:,} {'node has' if group.count == 1 else 'nodes have'}"
        if not labels:
            self._object(f"gives every node a label, and {nodes} none")
        elif label is None:
            self._object(
                f"gives a node one label and its supertypes, and {nodes} {''.join(map(_shown, labels))}"
            )
        return label

    def _type(self, name: str, is_relationship: bool) -> bool:
        stored = self._after.types.get(name)
        if stored is None:
            self.new_types[name] = is_relationship
            self._after = self._after.with_type(name, (), is_relationship=is_relationship)
        elif stored.is_relationship != is_relationship:
            self._object(f"can't use {quote_name(name)} both as a label and as a relationship type")
        elif stored.abstract:
            self._object(f"keeps no elements of {_shown(name)}, which is abstract: use one of its subtypes")
        elif stored.mapped_from:
            self._object(f"can't create or change nodes of {_shown(name)}, which is mapped to a table")
        else:
            return True
        return stored is None

    def _properties(self, name: str, group: Group) -> None:
        for key, counts in group.properties.items():
            column, place = self._after.columns(name).get(key), _shown(name, key)
            if key in RESERVED_KEYS:
                self._object(f"uses the key {key} itself, so it can't hold {place}")
            elif column is None:
                self._new_property(name, key, counts)
            elif misfits := [each for each in counts if not holds(column, each)]:
                self._object(f"keeps {place} as {column.sql_type}, which can't hold {_listed(misfits)}")
        for key, column in self._after.columns(name).items() if self._whole else ():
            missing = group.count - sum(group.properties.get(key, {}).values())
            if column.required and missing:
                self._object(f"requires {_shown(name, key)}, which is missing from {missing:,} of them")

    def _new_property(self, name: str, key: str, type_names: Mapping[str, int]) -> None:
        place, sql_types = _shown(name, key), new_column_types(type_names)
        misfits = [
            each for each in type_names if new_column_types([each]) == {None} and not holds(None, each)
        ]
        if misfits:
            self._object(f"has no type for {_listed(misfits)}, as in {place}")
        elif len(sql_types) > 1:
            self._object(
                f"keeps one type in a property, and {place} has several: {_listed(list(type_names))}"
            )
        elif sql_type := sql_types.pop():
            if obstacle := self._obstacle(name, key, sql_type):
                self._object(f"can't add {place}, as {obstacle}")
            else:
                self.new_columns.append(NewColumn(name, key, sql_type))
                self._after = self._after.with_column(name, key, sql_type)
        elif not self._after.types[name].holds_undeclared:
            self._object(f"keeps no lists or maps on {_shown(name)}")

    def _obstacle(self, name: str, key: str, sql_type: str) -> str | None:
        for stored in (self._after.types[member] for member in self._after.family(name)):
            if stored.mapped_from:
                return f"its subtype {_shown(stored.name)} is mapped to a table"
            for other, column in stored.columns.items():
                if other == key and column.sql_type != sql_type:
                    return f"its subtype {_shown(stored.name)} keeps it as {column.sql_type}"
                if other != key and column.name == column_name(key):
                    return f"it ignores case and punctuation, and there is {_shown(stored.name, other)}"
            # The extension would cast the values that are there into the new column.
            query = f"SELECT FROM {stored.table} WHERE {_OF_ANOTHER_TYPE} LIMIT 1"
            if (
                stored.table
                and stored.holds_undeclared
                and self._connection.execute(query, [key, _JSON_TYPES.get(sql_type, "string")]).rowcount
            ):
                return "other elements hold values of another type under that key"
        return None


def _shown(name: str, key: str | None = None) -> str:
    return f":{quote_name(name)}" if key is None else f"{quote_name(name)}.{quote_name(key)}"


def _listed(type_names: list[str]) -> str:
    return " and ".join(sorted(type_names))
