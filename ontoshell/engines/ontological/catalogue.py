"""One graph's types and properties as the extension has declared them, and when to read them again."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from typing import NamedTuple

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
    """A label or a relationship type. `columns` is keyed by property, and includes inherited ones."""

    name: str
    is_relationship: bool = False
    parents: tuple[str, ...] = ()
    columns: Mapping[str, Column] = field(default_factory=dict)
    abstract: bool = False
    roles: tuple[Role, ...] = ()
    id: int = 0
    table: str | None = None


class Catalogue:
    """`shares_database` says that another graph has types too."""

    def __init__(self, types: Iterable[StoredType] = (), *, shares_database: bool = False) -> None:
        self.types = {stored.name: stored for stored in types}
        self.shares_database = shares_database
        self._lineages: dict[str, tuple[str, ...]] = {}
        self._families: dict[str, tuple[str, ...]] = {}

    def lineage(self, name: str) -> tuple[str, ...]:
        """The type, then all above it."""
        if name not in self._lineages:
            parents = self.types[name].parents if name in self.types else ()
            above = (ancestor for parent in parents for ancestor in self.lineage(parent))
            self._lineages[name] = tuple(dict.fromkeys((name, *above)))
        return self._lineages[name]

    def family(self, name: str) -> tuple[str, ...]:
        """The type, then all below it: what its name matches."""
        if name not in self._families:
            self._families[name] = (name, *(other for other in self.types if name in self.lineage(other)[1:]))
        return self._families[name]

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
    name = "p_" + "".join(letter.lower() if letter.isalnum() else "_" for letter in key)
    return name.encode()[:63].decode(errors="ignore")


def quoted(identifier: str) -> str:
    return '"' + identifier.replace('"', '""') + '"'


def unknown_graph(name: str) -> StatementError:
    return StatementError(
        f"There is no graph named {name!r}. List the graphs with :graphs.", kind="UnknownGraph"
    )


# Turning a property into text and dropping a graph leave no new schema version, so they are counted apart.
_STAMP = """
SELECT concat_ws(' ', (SELECT max(version) FROM og_catalog.schema_version),
                 (SELECT count(*) FROM og_catalog.graph),
                 count(*), count(*) FILTER (WHERE data_type = 'text'))
FROM og_catalog.property
"""
# Rides along with a write, to spare a script's next statement the round trip. A statement can't see its own
# changes, and a transaction may undo them, so this is null if the backend has lately changed the catalogue.
STAMP_AFTER_WRITE = f"""
CASE WHEN current_setting('track_counts')::bool
      AND pg_stat_get_xact_tuples_inserted('og_catalog.schema_version'::regclass) = 0
      AND pg_stat_get_xact_tuples_updated('og_catalog.property'::regclass) = 0 THEN ({_STAMP}) END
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
         WHERE r.rel_type_id = t.type_id)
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
        stamp = self._connection.execute(_STAMP, prepare=True).fetchall()[0][0]
        if stamp != self._stamp:
            self._stamp, self._graphs = stamp, {}
        if graph not in self._graphs:
            self._graphs[graph] = self._read(graph)
        return self._graphs[graph]

    def _read(self, graph: str) -> Catalogue:
        row = self._connection.execute(_TYPES, [graph]).fetchone()
        if row is None:
            raise unknown_graph(graph)
        types = [
            StoredType(
                name,
                is_relationship,
                tuple(parents or ()),
                {key: Column(*column) for key, *column in columns or ()},
                abstract,
                tuple(Role(*role) for role in roles or ()),
                type_id,
                table,
            )
            for name, is_relationship, abstract, type_id, table, parents, columns, roles in row[1] or ()
        ]
        return Catalogue(types, shares_database=row[0])
