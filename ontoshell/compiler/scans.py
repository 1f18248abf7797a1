"""A store's tables as one FROM item. Several become a UNION ALL, with only the columns that are asked for."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ontoshell.compiler.context import Context
from ontoshell.compiler.values.entities import stored
from ontoshell.compiler.values.fragments import Fragment, Type
from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import Select, union_all
from ontoshell.sql.tree import Column, Part, Raw, Sql, raw
from ontoshell.store.reading import ColumnName, ReadStore, StoredProperty, Table


def tables_of(store: ReadStore, type_: Type, names: Sequence[str]) -> Sequence[Table]:
    """The fewest tables that are sure to hold a node with all these labels, or a relationship of any type."""
    if type_ is Type.NODE:
        found = next(filter(None, map(store.node_tables, names)), None) or store.node_tables()
    else:
        by_relation = {table.relation: table for name in names for table in store.relationship_tables(name)}
        found = list(by_relation.values()) or store.relationship_tables()
    return found or [_NoRows(store.ids.name)]


class Scan:
    """`outer_joined` says that the row may be missing, and then a table's constants must be null too."""

    def __init__(
        self, context: Context, tables: Sequence[Table], alias: str, *, outer_joined: bool = False
    ) -> None:
        self.tables, self.alias = tables, alias
        self._context, self._outer_joined = context, outer_joined
        self._branches = [Select() for _ in tables] if len(tables) > 1 else []
        for branch, table in zip(self._branches, tables, strict=False):
            branch.add(table.relation, alias)
        self._columns: dict[ColumnName, Sql] = {}
        self._properties: dict[str, Fragment | None] = {}
        self.relation: Part = raw("({})", union_all(self._branches)) if self._branches else tables[0].relation

    def column(self, name: ColumnName) -> Sql:
        if name not in self._columns:
            self._columns[name] = self.expose(name, [table.column(self.alias, name) for table in self.tables])
        return self._columns[name]

    def expose(self, name: str, sql_by_table: Sequence[Sql]) -> Sql:
        """One expression for what each table has in a way of its own."""
        if self._branches:
            for branch, sql in zip(self._branches, sql_by_table, strict=True):
                branch.columns[name] = sql
            return Column(self.alias, name)
        (sql,) = sql_by_table
        if isinstance(sql, Column):
            return sql
        if self._outer_joined and name != "id":
            return raw("(CASE WHEN {} IS NOT NULL THEN {} END)", self.column("id"), sql)
        return _bracketed(sql)

    def stored_property(self, key: str) -> Fragment | None:
        """None if `props -> key` is the way to it."""
        if key not in self._properties:
            found = [table.stored_property(self.alias, key) for table in self.tables]
            self._properties[key] = self._united(key, found) if any(found) else None
        return self._properties[key]

    def _united(self, key: str, found: Sequence[StoredProperty | None]) -> Fragment:
        name = f"p{len(self._properties) + 1}"
        values = [
            Fragment(_bracketed(each.sql), Type(each.type or "any"))
            if each
            else stored(_bracketed(table.column(self.alias, "props")), key)
            for table, each in zip(self.tables, found, strict=True)
        ]
        type_ = values[0].type
        if type_.native and self._context.typed_properties and all(each.type is type_ for each in values):
            value = _typed(self.expose(name, [each.sql for each in values]), type_, found)
        elif all(each is None or each.indexed != "itself" for each in found):
            value = stored(self.column("props"), key)
        else:
            value = Fragment(self.expose(name, [each.boxed for each in values]), stored=True)
        keys = [each.search_key for each in found if each and each.search_key]
        if len(keys) < len(found) or len(set(map(type, keys))) > 1:
            return value
        searched = self.expose(f"{name}_key", [each.sql for each in keys])
        return replace(value, search_key=replace(keys[0], sql=searched))


def _typed(sql: Sql, type_: Type, found: Sequence[StoredProperty | None]) -> Fragment:
    ways = {each.indexed for each in found if each}
    return Fragment(
        sql,
        type_,
        definite=type_ is Type.FLOAT and all(each and each.finite for each in found),
        indexed=ways.pop() if len(ways) == 1 else "props",
    )


def _bracketed(sql: Sql) -> Sql:
    return sql if isinstance(sql, Column) else Raw("(", sql, ")")


@frozen
class _NoRows:
    """Stands in where a graph has no table at all."""

    id_type: str
    relation = "(SELECT WHERE false)"
    name = None
    can_sample = False

    def column(self, alias: str, name: ColumnName) -> Sql:
        return raw("NULL::{}", {"props": "jsonb", "labels": "text[]", "type": "text"}.get(name, self.id_type))

    def stored_property(self, alias: str, key: str) -> None:
        return None
