"""The nodes that are queries. They stay open until generated, so a join or a column is added on first use."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

from ontoshell.sql.generator import is_short
from ontoshell.sql.tree import Column, Part, Raw, Sql, commas, raw, separated

# Makes SQL of an inner SELECT readable from the one around it.
Carry: TypeAlias = Callable[[Sql], Sql]

SHORT_SQL = 200  # SQL of up to this many characters may be repeated, which the planner sees through.
_MOST_FREELY_ORDERED = 11  # One more, and PostgreSQL turns to its genetic search.


@dataclass(slots=True)
class FromItem:
    """`sql` ends in the alias. Without it, the item keeps a place for a join that may never be needed."""

    alias: str = ""
    sql: Sql | None = None
    on: Sql | None = None  # makes it a LEFT JOIN


@dataclass(slots=True, eq=False)
class Select(Sql):
    sources: list[FromItem] = field(default_factory=list)
    conditions: list[Sql] = field(default_factory=list)
    columns: dict[str, Part] = field(default_factory=dict)
    group_by: list[str] = field(default_factory=list)  # names among `columns`
    order_by: list[Sql] = field(default_factory=list)
    limit: Part | None = None
    offset: Part | None = None
    _exported: dict[Sql, str] = field(default_factory=dict)

    def add(self, relation: Part, alias: str) -> None:
        self.sources.append(FromItem(alias, Raw(relation, " ", alias)))

    def add_query(self, query: Sql, alias: str, *, lateral: bool = False, optional: bool = False) -> None:
        sql = Raw("LATERAL (" if lateral else "(", query, ") ", alias)
        self.sources.append(FromItem(alias, sql, Raw("true") if optional else None))

    def nest(self, inner: Select, alias: str, *, lateral: bool = False, optional: bool = False) -> Carry:
        self.add_query(inner, alias, lateral=lateral, optional=optional)
        return lambda sql: Column(alias, inner.export(sql))

    def export(self, sql: Sql) -> str:
        """An output column for `sql`. Only plain columns share one, as two `random()`s must differ."""
        if isinstance(sql, Column) and sql in self._exported:
            return self._exported[sql]
        name = f"c{len(self.columns) + 1}"
        self.columns[name] = sql
        if isinstance(sql, Column):
            self._exported[sql] = name
        return name

    def fence(self) -> None:
        """Keep PostgreSQL from merging it into the query around it, and so copying its expressions."""
        self.offset = self.offset or "0"

    def aliases(self) -> list[str]:
        return [source.alias for source in self.sources if source.sql is not None]

    def parts(self) -> Sequence[Part]:
        parts: list[Part] = ["SELECT"]
        for at, (name, sql) in enumerate(self.columns.items()):
            parts += (", " if at else " ", sql, f" AS {name}")
        parts += self._from()
        if self.conditions:
            parts += ("\nWHERE ", separated("\n  AND ", self.conditions))
        if self.group_by:
            positions = {name: str(at) for at, name in enumerate(self.columns, 1)}
            parts += ("\nGROUP BY ", commas(positions[name] for name in self.group_by))
        if self.order_by:
            parts += ("\nORDER BY ", commas(self.order_by))
        if self.limit is not None:
            parts += ("\nLIMIT ", self.limit)
        if self.offset is not None:
            parts += ("\nOFFSET ", self.offset)
        return parts

    def _from(self) -> list[Part]:
        """Commas leave the planner every join order. An outer join can only follow explicit joins.

        Those are planned eight at a time, which for many tables is far quicker than the planner's own search.
        """
        items = [(source.sql, source.on) for source in self.sources if source.sql is not None]
        if not items:
            return []
        if items[0][1] is not None:
            items.insert(0, (Raw("(SELECT) one_row"), None))
        last_outer = max((at for at, (_, on) in enumerate(items) if on is not None), default=0)
        parts: list[Part] = ["\nFROM ", items[0][0]]
        for at, (sql, on) in enumerate(items[1:], 1):
            if on is not None:
                parts += ("\n  LEFT JOIN ", sql, " ON ", on)
            elif at < last_outer or len(items) > _MOST_FREELY_ORDERED:
                parts += ("\n  CROSS JOIN ", sql)
            else:
                parts += (",\n  ", sql)
        return parts


@dataclass(slots=True, eq=False)
class With(Sql):
    """Each of `tables` is computed once, except those that are `inlined` wherever they are read."""

    tables: dict[str, Part]
    query: Part
    recursive: bool = False
    inlined: Collection[str] = ()

    def parts(self) -> Sequence[Part]:
        parts: list[Part] = []
        for name, sql in self.tables.items():
            before = ",\n" if parts else "WITH RECURSIVE " if self.recursive else "WITH "
            how = "" if self.recursive else "NOT MATERIALIZED " if name in self.inlined else "MATERIALIZED "
            parts += (f"{before}{name} AS {how}(", sql, ")")
        return (*parts, "\n", self.query) if parts else (self.query,)


def union_all(branches: Sequence[Select], *, correlated: bool = False) -> Sql:
    """PostgreSQL 18 can crash if it flattens a UNION that passes on an outer column, so that is fenced."""
    union = separated("\nUNION ALL ", (Raw("(", branch, ")") for branch in branches))
    return Raw(union, " OFFSET 0") if correlated and len(branches) > 1 else union


def carried(sql: Callable[[], Sql], carry: Carry) -> Callable[[], Sql]:
    """SQL that is only computed, and only exported, if something asks for it."""
    return cache(lambda: carry(sql()))


def once(use: Callable[..., Sql], *values: Sql) -> Sql:
    """`use(*values)` for a `use` that repeats them. Nested, long ones would double the SQL at each level."""
    long = {f"v{at}": value for at, value in enumerate(values) if not is_short(value, SHORT_SQL)}
    if not long:
        return use(*values)
    names = [Column("once", f"v{at}") if f"v{at}" in long else value for at, value in enumerate(values)]
    return raw("(SELECT {} FROM ({}) once)", use(*names), Select(columns={**long}, offset="0"))
