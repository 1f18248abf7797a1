"""The extension's tables as a reading store.

It reads each type's own table, never the registries or the generated views. Registries mix graphs and lack
mapped rows, and a view reads with its owner's rights, past row-level security.
"""

from collections.abc import Collection, Sequence
from copy import copy

from ontoshell.engines.ontological.catalogue import (
    STAMP,
    Catalogue,
    Catalogues,
    StoredType,
    literal,
    quoted,
    type_id_sql,
)
from ontoshell.engines.ontological.column_values import as_jsonb, stored_property
from ontoshell.engines.ontological.indexes import store_indexes
from ontoshell.model.frozen import frozen
from ontoshell.postgres.connecting import Connection
from ontoshell.sql.tree import HELPER_SCHEMA, Column, Raw, Sql, commas, raw, separated
from ontoshell.store.reading import ColumnName, End, IdType, Index, StoredProperty, Table

_PAIRS_A_CALL = 50  # a function takes at most 100 arguments
_UNDECLARED = (
    "CASE WHEN {0} <> '{{}}' THEN (SELECT coalesce(jsonb_object_agg(key, value), '{{}}') "
    "FROM jsonb_each({0}) WHERE value <> 'null') ELSE '{{}}' END"
)
# What a store rests on: the catalogue, the indexes, row-level security and our functions.
_STATE = f"""
SELECT ({STAMP}), count(*), max(oid::int8),
       coalesce(array_agg('og_data.' || relname ORDER BY oid)
                FILTER (WHERE relrowsecurity AND row_security_active(oid)), '{{}}'),
       EXISTS (SELECT FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
               WHERE (n.nspname, p.proname) = ('{HELPER_SCHEMA}', 'fail')
                 AND has_schema_privilege(n.oid, 'USAGE'))
FROM pg_class WHERE relnamespace = 'og_data'::regnamespace AND relkind IN ('r', 'i')
"""


@frozen
class TypeTable:
    stored: StoredType
    labels: tuple[str, ...]
    relation: str
    can_sample: bool

    @property
    def name(self) -> str:
        return self.stored.name

    def column(self, alias: str, name: ColumnName) -> Sql:
        match name:
            case "props":
                return self._properties(alias)
            case "labels":
                return raw("ARRAY[{}]::text[]", commas(map(literal, self.labels)))
            case "type":
                return raw("{}::text", literal(self.name))
        return Column(alias, name)

    def stored_property(self, alias: str, key: str) -> StoredProperty:
        if column := self.stored.columns.get(key):
            return stored_property(column, Column(alias, quoted(column.name)))
        if self.stored.holds_undeclared:
            return StoredProperty(raw("nullif({} -> {}::text, 'null')", Column(alias, "__ext"), literal(key)))
        return StoredProperty(Raw("NULL::jsonb"))

    def _properties(self, alias: str) -> Sql:
        parts = [raw(_UNDECLARED, Column(alias, "__ext"))] if self.stored.holds_undeclared else []
        pairs = []
        for key, column in self.stored.columns.items():
            value = as_jsonb(column, Column(alias, quoted(column.name)))
            pair = raw("{}, {}", literal(key), value)
            if column.sql_type == "jsonb":  # jsonb_strip_nulls would also empty the maps inside it
                parts.append(
                    raw("CASE WHEN {} IS NULL THEN '{{}}' ELSE jsonb_build_object({}) END", value, pair)
                )
            else:
                pairs.append(pair)
        for start in range(0, len(pairs), _PAIRS_A_CALL):
            chunk = commas(pairs[start : start + _PAIRS_A_CALL])
            parts.append(raw("jsonb_strip_nulls(jsonb_build_object({}))", chunk))
        return raw("({})", separated(" || ", parts)) if parts else Raw("'{}'::jsonb")


def own_table(table: Table) -> str:
    """Without the filter that hides relationships."""
    assert isinstance(table, TypeTable)
    return table.stored.table or ""


class OntologicalReadStore:
    """`secured` are the tables whose row-level security applies to the current role."""

    ids = IdType()

    def __init__(
        self, catalogue: Catalogue, indexes: Sequence[Index], secured: Collection[str], *, has_helpers: bool
    ) -> None:
        self.catalogue, self.indexes, self.has_helpers = catalogue, indexes, has_helpers
        self.labels = dict.fromkeys(catalogue.names(relationships=False)).keys()
        self.types = dict.fromkeys(catalogue.names(relationships=True)).keys()
        self._secured = secured
        self.ends_exist = self._ends_exist()

    def node_tables(self, label: str | None = None) -> Sequence[Table]:
        return [self.table(stored) for stored in self._members(label, self.labels)]

    def relationship_tables(self, type_: str | None = None) -> Sequence[Table]:
        tables = [self.table(stored) for stored in self._members(type_, self.types)]
        if not self.ends_exist:
            return tables
        return [
            TypeTable(each.stored, (), f"(SELECT * FROM {each.relation} r WHERE {self.ends_exist})", False)
            for each in tables
        ]

    def end_labels(self, type_: str, end: End) -> Collection[str]:
        """A role proves nothing: the extension doesn't check the relationships that are older than it."""
        return ()

    def narrowed(self, type_ids: Collection[int]) -> "OntologicalReadStore":
        """With the tables of only these types."""
        narrow, by_id = copy(self), self.catalogue.by_id
        names = [by_id[each].name for each in sorted(type_ids) if each in by_id]
        narrow.labels = dict.fromkeys(name for name in names if name in self.labels).keys()
        narrow.types = dict.fromkeys(name for name in names if name in self.types).keys()
        return narrow

    def table(self, stored: StoredType) -> TypeTable:
        labels = self.catalogue.lineage(stored.name)
        return TypeTable(stored, labels, stored.table or "", stored.mapped_from is None)

    def _members(self, name: str | None, of_kind: Collection[str]) -> list[StoredType]:
        names = of_kind if name is None else self.catalogue.family(name) if name in of_kind else ()
        return self.catalogue.with_tables(each for each in names if each in of_kind)

    def _ends_exist(self) -> str:
        """A relationship `r` is hidden with its node, which a policy may hide or a mapped table may lose."""
        doubtful = [
            stored
            for stored in self._members(None, self.labels)
            if stored.mapped_from or stored.table in self._secured
        ]
        tests = []
        for end in ("r.src", "r.dst") if doubtful else ():
            cases = " ".join(
                f"WHEN {stored.id} THEN EXISTS (SELECT FROM {stored.table} n WHERE n.id = {end})"
                for stored in doubtful
            )
            tests.append(f"CASE {type_id_sql(end)} {cases} ELSE true END")
        return " AND ".join(tests)


class ReadStores:
    """Gives the same store for as long as SQL that was made for it stays right."""

    def __init__(self, connection: Connection, catalogues: Catalogues) -> None:
        self._connection, self._catalogues = connection, catalogues
        self._known: dict[str, tuple[object, OntologicalReadStore]] = {}

    def current(self, graph: str) -> OntologicalReadStore:
        [(stamp, *state)] = self._connection.execute(_STATE, prepare=True).fetchall()
        catalogue = self._catalogues.at(graph, stamp)
        known_state, store = self._known.get(graph, (None, None))
        if store is None or store.catalogue is not catalogue or known_state != state:
            *_, secured, has_helpers = state
            indexes = store_indexes(self._connection, graph, catalogue)
            store = OntologicalReadStore(catalogue, indexes, frozenset(secured), has_helpers=has_helpers)
            self._known[graph] = state, store
        return store
