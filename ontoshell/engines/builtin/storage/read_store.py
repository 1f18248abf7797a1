"""The built-in tables as a reading store."""

from collections.abc import Collection, Sequence

from ontoshell.engines.builtin.storage.layout import Graph, column_name
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Column, Sql, raw
from ontoshell.store.reading import ColumnName, End, IdType, Index, SearchKey, StoredProperty, Table

_FROM_JSONB = {
    "boolean": "{}::boolean",
    "integer": "{}::bigint",
    "float": "{}::float8",
    "string": "{} #>> '{{}}'",
}


def _hashed(value: Sql) -> Sql:
    return raw("jsonb_hash({})", value)


def search_key(properties: Sql, key: str) -> SearchKey:
    """What the table of all nodes indexes. A hash fits in an index, however long the value is."""
    return SearchKey(_hashed(_in_props(properties, key)), _hashed)


def _in_props(properties: Sql, key: str) -> Sql:
    from ontoshell.compiler.values.entities import stored  # A prompt need not wait for the compiler.

    return stored(properties, key).sql


@frozen
class _Table:
    store: "BuiltinReadStore"
    relation: str
    name: str | None = None
    can_sample: bool = True

    def column(self, alias: str, name: ColumnName) -> Sql:
        return Column(alias, name)

    def stored_property(self, alias: str, key: str) -> StoredProperty | None:
        graph, properties = self.store.graph, Column(alias, "props")
        if self.relation == graph.nodes and key in graph.search_keys:
            return StoredProperty(_in_props(properties, key), search_key=search_key(properties, key))
        typed = graph.facts.typed_property(self.relation, key) if self.store.uses_facts else None
        if typed is None:
            return None
        if graph.types.get(self.name or "") == self.relation:
            sql = raw(_FROM_JSONB[typed.type], _in_props(properties, key))
            return StoredProperty(sql, typed.type, indexed="props", finite=True)
        is_in_composite = any(
            index.label == self.name and key in index.properties and len(index.properties) > 1
            for index in graph.indexes
            if not index.is_search
        )
        column = Column(alias, column_name(typed))
        return StoredProperty(column, typed.type, indexed="props" if is_in_composite else "both", finite=True)


@frozen
class BuiltinReadStore:
    """SQL from a store that `uses_facts` is right only in a snapshot that has the graph's `state`."""

    graph: Graph
    uses_facts: bool = False
    ids = IdType()
    has_helpers = True

    @property
    def labels(self) -> Collection[str]:
        return self.graph.labels

    @property
    def types(self) -> Collection[str]:
        return self.graph.types

    @property
    def indexes(self) -> Sequence[Index]:
        return self.graph.indexes

    def if_current(self, query: str) -> str:
        """The query, which is not even started in a snapshot that has another state."""
        from ontoshell.compiler.values.fragments import quote

        test = f"ontoshell.catalogue_state({quote(self.graph.name)}) = '{self.graph.state}'"
        return f"SELECT * FROM (SELECT * FROM ({query}) AS result OFFSET 0) AS result WHERE {test}"

    def node_tables(self, label: str | None = None) -> Sequence[Table]:
        relation = self.graph.nodes if label is None else self.graph.labels.get(label)
        return [_Table(self, relation, label)] if relation else []

    def relationship_tables(self, type_: str | None = None) -> Sequence[Table]:
        relation = self.graph.relationships if type_ is None else self.graph.types.get(type_)
        return [_Table(self, relation, type_)] if relation else []

    def end_labels(self, type_: str, end: End) -> Collection[str]:
        graph = self.graph
        return graph.facts.end_labels.get((graph.types.get(type_, ""), end), ()) if self.uses_facts else ()
