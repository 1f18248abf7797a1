"""One graph's types and properties as the extension has declared them, and when to read them again."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any, NamedTuple

from psycopg.sql import Literal

from ontoshell.engines.ontological.recent import Recent
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.postgres.connecting import Connection

# An id holds its type's id, above the serial number that the element has within that type.
SERIAL_BITS = 36
TYPE_MASK = (1 << 18) - 1

_KINDS = {
    "int4": "INTEGER",
    "int8": "INTEGER",
    "float4": "FLOAT",
    "float8": "FLOAT",
    "numeric": "FLOAT",
    "bool": "BOOLEAN",
    "text": "STRING",
    "uuid": "STRING",
    "date": "DATE",
    "timestamptz": "DATETIME",
    "text[]": "LIST",
    "int8[]": "LIST",
    "vector": "VECTOR",
}
# The column that a property gets from the first value written to it. Lists and maps get none.
INFERRED_TYPES = {"INTEGER": "int8", "FLOAT": "float8", "BOOLEAN": "bool", "STRING": "text"}


class Column(NamedTuple):
    name: str
    sql_type: str
    required: bool = False

    @property
    def kind(self) -> str:
        return _KINDS.get(self.sql_type.partition("(")[0], "ANY")


class Role(NamedTuple):
    name: str
    player: str | None
    position: int  # 0 is a relationship's start, and 1 its end


@frozen
class StoredType:
    """A label or a relationship type. `columns` is keyed by property, and includes inherited ones.

    A relation defined in TypeQL is stored as nodes, so to Cypher it is a label.
    """

    name: str
    is_relationship: bool = False
    parents: tuple[str, ...] = ()
    columns: Mapping[str, Column] = field(default_factory=dict)
    abstract: bool = False
    roles: tuple[Role, ...] = ()
    id: int = 0
    table: str | None = None
    holds_undeclared: bool = True  # its table has `__ext`, for the properties that have no column
    mapped_from: int | None = None  # the oid of the user's table, if `table` is only a view of it

    def column_of(self, key: str) -> str:
        """The name that the property's column has, or would get."""
        return self.columns[key].name if key in self.columns else column_name(key)


class Catalogue:
    """`shares_database` says that another graph has types too."""

    def __init__(self, types: Iterable[StoredType] = (), *, shares_database: bool = False) -> None:
        self.types = {stored.name: stored for stored in types}
        self.shares_database = shares_database
        self._lineages: dict[str, tuple[str, ...]] = {}

    def lineage(self, name: str) -> tuple[str, ...]:
        """The type, then all above it."""
        if name not in self._lineages:
            parents = self.types[name].parents if name in self.types else ()
            above = (ancestor for parent in parents for ancestor in self.lineage(parent))
            self._lineages[name] = tuple(dict.fromkeys((name, *above)))
        return self._lineages[name]

    def family(self, name: str) -> tuple[str, ...]:
        """The type, then all below it: what its name matches."""
        return (name, *self._descendants.get(name, ()))

    @cached_property
    def by_id(self) -> dict[int, StoredType]:
        return {stored.id: stored for stored in self.types.values()}

    @cached_property
    def _descendants(self) -> dict[str, list[str]]:
        below: dict[str, list[str]] = {}
        for name in self.types:
            for ancestor in self.lineage(name)[1:]:
                below.setdefault(ancestor, []).append(name)
        return below

    def names(self, *, relationships: bool) -> tuple[str, ...]:
        return tuple(name for name, stored in self.types.items() if stored.is_relationship == relationships)

    def most_specific(self, labels: tuple[str, ...]) -> str | None:
        """The one of these labels that implies all the others."""
        return next((label for label in labels if set(labels) <= set(self.lineage(label))), None)

    def columns(self, name: str) -> Mapping[str, Column]:
        return self.types[name].columns if name in self.types else {}

    def with_tables(self, names: Iterable[str]) -> list[StoredType]:
        return [self.types[name] for name in names if name in self.types and self.types[name].table]

    def with_type(self, name: str, parents: tuple[str, ...], *, is_relationship: bool) -> Catalogue:
        inherited = {key: column for parent in parents for key, column in self.columns(parent).items()}
        return self._with([StoredType(name, is_relationship, parents, inherited)])

    def with_column(self, name: str, key: str, sql_type: str) -> Catalogue:
        added = {key: Column(column_name(key), sql_type)}
        members = (self.types[member] for member in self.family(name) if member in self.types)
        return self._with([replace(stored, columns={**added, **stored.columns}) for stored in members])

    def _with(self, changed: list[StoredType]) -> Catalogue:
        return Catalogue([*self.types.values(), *changed], shares_database=self.shares_database)


def column_name(key: str) -> str:
    """Letter case and punctuation are lost, and PostgreSQL keeps 63 bytes."""
    return _as_named("p_" + "".join(letter.lower() if letter.isalnum() else "_" for letter in key))


def _as_named(name: str) -> str:
    return name.encode()[:63].decode(errors="ignore")


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def literal(text: str) -> str:
    return Literal(text).as_string()


def type_id_of(element_id: int) -> int:
    return (element_id >> SERIAL_BITS) & TYPE_MASK


def type_id_sql(id_sql: str) -> str:
    return f"(({id_sql} >> {SERIAL_BITS}) & {TYPE_MASK})::int4"


def unknown_graph(name: str) -> StatementError:
    return StatementError(
        f"There is no graph named {name!r}. List the graphs with :graphs.", kind="UnknownGraph"
    )


# Turning a property into text, mapping a table and dropping a graph leave no new schema version.
STAMP = """
SELECT concat_ws(' ', (SELECT max(version) FROM og_catalog.schema_version),
                 (SELECT count(*) FROM og_catalog.graph), (SELECT max(type_id) FROM og_catalog.type),
                 (SELECT string_agg(xmin::text, ',' ORDER BY type_id) FROM og_catalog.mapping),
                 count(*), count(*) FILTER (WHERE data_type = 'text'), count(*) FILTER (WHERE required))
FROM og_catalog.property
"""
# Rides along with a write, to spare a script's next statement the round trip. A statement can't see its own
# changes, and a transaction may undo them, so this is null if the backend has lately changed the catalogue.
STAMP_AFTER_WRITE = f"""
CASE WHEN current_setting('track_counts')::bool
      AND pg_stat_get_xact_tuples_inserted('og_catalog.schema_version'::regclass) = 0
      AND pg_stat_get_xact_tuples_updated('og_catalog.property'::regclass) = 0 THEN ({STAMP}) END
"""

_TYPES = """
SELECT EXISTS (SELECT FROM og_catalog.type WHERE graph_id <> g.graph_id), (
    SELECT json_agg(json_build_array(
        t.name, t.kind = 'r', t.is_abstract, t.type_id, t.storage_table,
        (SELECT json_agg(p.name ORDER BY p.name)
         FROM og_catalog.type_parent l JOIN og_catalog.type p ON p.type_id = l.parent_id
         WHERE l.type_id = t.type_id),
        (SELECT json_agg(json_build_array(p.name, p.column_name, p.data_type, p.required) ORDER BY p.name)
         FROM og_catalog.property p WHERE p.type_id = t.type_id),
        (SELECT json_agg(json_build_array(r.name, p.name, r.ordinal) ORDER BY r.ordinal, r.name)
         FROM og_catalog.role r LEFT JOIN og_catalog.type p ON p.type_id = r.player_type_id
         WHERE r.rel_type_id = t.type_id),
        (SELECT json_agg(attname) FROM pg_attribute
         WHERE attrelid = to_regclass(t.storage_table) AND attnum > 0),
        (SELECT min(d.refobjid::int8)
         FROM pg_rewrite w JOIN pg_depend d ON (d.classid, d.objid) = (w.tableoid, w.oid)
         WHERE w.ev_class = to_regclass(t.storage_table) AND d.refclassid = 'pg_class'::regclass
           AND d.refobjid <> w.ev_class)
    ) ORDER BY t.name)
    FROM og_catalog.type t WHERE t.graph_id = g.graph_id)
FROM og_catalog.graph g WHERE g.name = $1
"""


class Catalogues:
    """Keeps each graph's catalogue for as long as one small query shows the database's unchanged."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._stamp = ""
        self._graphs: dict[str, Catalogue] = {}

    def current(self, graph: str, recent: Recent | None = None) -> Catalogue:
        """With `recent`, the word of a write that has just ended will do."""
        if recent and graph in self._graphs and recent.vouches_for(self._stamp):
            return self._graphs[graph]
        return self.at(graph, self._connection.execute(STAMP, prepare=True).fetchall()[0][0])

    def at(self, graph: str, stamp: str) -> Catalogue:
        """For a caller that has just asked for `STAMP` along with something else."""
        if stamp != self._stamp:
            self._stamp, self._graphs = stamp, {}
        if graph not in self._graphs:
            self._graphs[graph] = self._read(graph)
        return self._graphs[graph]

    def _read(self, graph: str) -> Catalogue:
        row = self._connection.execute(_TYPES, [graph]).fetchone()
        if row is None:
            raise unknown_graph(graph)
        catalogue = Catalogue(_stored_type(*fields) for fields in row[1] or ())
        types = (_as_stored(catalogue, stored) for stored in catalogue.types.values())
        return Catalogue(types, shares_database=row[0])


def _stored_type(
    name: str,
    is_relation: bool,
    abstract: bool,
    type_id: int,
    table: str | None,
    parents: list[str] | None,
    properties: list[list[Any]] | None,
    roles: list[list[Any]] | None,
    attributes: list[str] | None,
    mapped_from: int | None,
) -> StoredType:
    columns = {key: Column(_as_named(column), *rest) for key, column, *rest in properties or ()}
    return StoredType(
        name,
        is_relation and (attributes is None or "src" in attributes),
        tuple(parents or ()),
        # A mapped type has columns only for the properties that were mapped.
        {key: column for key, column in columns.items() if attributes is None or column.name in attributes},
        abstract,
        tuple(Role(*role) for role in roles or ()),
        type_id,
        table if attributes else None,
        "__ext" in (attributes or ("__ext",)) and mapped_from is None,
        mapped_from,
    )


def _as_stored(catalogue: Catalogue, stored: StoredType) -> StoredType:
    """An abstract relation has no table to tell whether it is a label, so its subtypes decide."""
    if stored.table or not stored.is_relationship:
        return stored
    members = catalogue.with_tables(catalogue.family(stored.name))
    return replace(stored, is_relationship=not members or any(each.is_relationship for each in members))
