"""The built-in tables as a reading store."""

from collections.abc import Collection, Sequence

from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Column, Sql
from ontoshell.store.reading import ColumnName, End, IdType, Index, StoredProperty, Table


@frozen
class _Table:
    relation: str
    name: str | None = None
    can_sample: bool = True

    def column(self, alias: str, name: ColumnName) -> Sql:
        return Column(alias, name)

    def stored_property(self, alias: str, key: str) -> StoredProperty | None:
        return None


@frozen
class BuiltinReadStore:
    graph: Graph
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

    def node_tables(self, label: str | None = None) -> Sequence[Table]:
        relation = self.graph.nodes if label is None else self.graph.labels.get(label)
        return [_Table(relation, label)] if relation else []

    def relationship_tables(self, type_: str | None = None) -> Sequence[Table]:
        relation = self.graph.relationships if type_ is None else self.graph.types.get(type_)
        return [_Table(relation, type_)] if relation else []

    def end_labels(self, type_: str, end: End) -> Collection[str]:
        return ()
