"""One SELECT under construction. It is rendered last, so a join or a column can be added on first use."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import TypeAlias

# Makes SQL of an inner SELECT readable from the one around it.
Carry: TypeAlias = Callable[[str], str]

_MOST_FREELY_ORDERED = 11  # One more, and PostgreSQL turns to its genetic search.
_COLUMN = re.compile(r"\w+\.\w+")


@dataclass(slots=True)
class Source:
    """A FROM item. With no `relation` it only keeps a place for a join that may never be needed."""

    alias: str
    relation: str | Callable[[], str] | None
    on: str | None = None  # makes it a LEFT JOIN

    def render(self) -> str:
        return self.relation() if callable(self.relation) else self.relation or ""


@dataclass(slots=True)
class Select:
    sources: list[Source] = field(default_factory=list)
    conditions: list[str] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    group_by: list[str] = field(default_factory=list)
    order_by: list[str] = field(default_factory=list)
    limit: str | None = None
    offset: str | None = None
    index_orders: dict[str, str] = field(default_factory=dict)  # a property's SQL, to the sort key for it
    _exported: dict[str, str] = field(default_factory=dict)

    def add(self, relation: str, alias: str) -> None:
        self.sources.append(Source(alias, f"{relation} {alias}"))

    def add_query(
        self, render: Callable[[], str], alias: str, *, lateral: bool = False, optional: bool = False
    ) -> None:
        prefix = "LATERAL " if lateral else ""
        on = "true" if optional else None
        self.sources.append(Source(alias, lambda: f"{prefix}({render()}) {alias}", on))

    def nest(self, inner: Select, alias: str, *, lateral: bool = False, optional: bool = False) -> Carry:
        self.add_query(inner.render, alias, lateral=lateral, optional=optional)
        return lambda sql: f"{alias}.{inner.export(sql)}"

    def export(self, sql: str) -> str:
        """An output column for `sql`. Only plain columns share one, as two `random()`s must differ."""
        name = self._exported.get(sql)
        if name is None:
            name = f"c{len(self.columns) + 1}"
            self.columns[name] = sql
            if _COLUMN.fullmatch(sql):
                self._exported[sql] = name
        return name

    def aliases(self) -> list[str]:
        return [source.alias for source in self.sources if source.relation is not None]

    def render(self) -> str:
        columns = ", ".join(f"{sql} AS {name}" for name, sql in self.columns.items())
        lines = [f"SELECT {columns}".rstrip(), *self._from()]
        if self.conditions:
            lines.append("WHERE " + "\n  AND ".join(self.conditions))
        if self.group_by:
            lines.append(f"GROUP BY {', '.join(self.group_by)}")
        if self.order_by:
            lines.append(f"ORDER BY {', '.join(self.order_by)}")
        if self.limit is not None:
            lines.append(f"LIMIT {self.limit}")
        if self.offset is not None:
            lines.append(f"OFFSET {self.offset}")
        return "\n".join(lines)

    def _from(self) -> list[str]:
        """Commas leave the planner every join order. An outer join can only follow explicit joins.

        Those are planned eight at a time, which for many tables is far quicker than the planner's own search.
        """
        sources = [source for source in self.sources if source.relation is not None]
        if not sources:
            return []
        if sources[0].on is not None:
            sources.insert(0, Source("one_row", "(SELECT) one_row"))
        last_outer = max((at for at, source in enumerate(sources) if source.on is not None), default=0)
        lines = [f"FROM {sources[0].render()}"]
        for at, source in enumerate(sources[1:], 1):
            if source.on is not None:
                lines.append(f"  LEFT JOIN {source.render()} ON {source.on}")
            elif at < last_outer or len(sources) > _MOST_FREELY_ORDERED:
                lines.append(f"  CROSS JOIN {source.render()}")
            else:
                lines[-1] += ","
                lines.append(f"  {source.render()}")
        return lines


def union_all(branches: Sequence[Select], *, correlated: bool) -> str:
    """PostgreSQL 18 can crash if it flattens a UNION that passes on an outer column, so that is fenced."""
    union = "\nUNION ALL ".join(f"({branch.render()})" for branch in branches)
    return f"{union} OFFSET 0" if correlated and len(branches) > 1 else union


def all_of(conditions: Iterable[str]) -> str:
    return f"({' AND '.join(conditions) or 'true'})"


def carried(sql: Callable[[], str], carry: Carry) -> Callable[[], str]:
    """SQL that is only computed, and only exported, if something asks for it."""
    return cache(lambda: carry(sql()))
