"""The rows that were fetched, and which of them are shown in what order."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ontoshell.model.frozen import frozen
from ontoshell.model.values import Node, Path, Point, Relationship, Row, Temporal, Value
from ontoshell.output.values import cell_text
from ontoshell.tuning.figures import exactly

MOST_SPREAD_KEYS = 500


@frozen
class Arrangement:
    search: str = ""
    sort_column: int | None = None
    descending: bool = False

    def sorted_by(self, column: int) -> "Arrangement":
        """The next of: ascending, descending, as returned."""
        if column != self.sort_column:
            return Arrangement(self.search, column)
        return Arrangement(self.search) if self.descending else Arrangement(self.search, column, True)

    def matching(self, rows: Sequence[Row]) -> list[Row]:
        wanted = self.search.casefold()
        return [row for row in rows if not wanted or any(wanted in cell_text(v).casefold() for v in row)]

    def ordered(self, rows: Sequence[Row]) -> list[Row]:
        if (column := self.sort_column) is None:
            return list(rows)
        return sorted(rows, key=lambda row: sort_key(row[column]), reverse=self.descending)


@dataclass(slots=True)
class Table:
    columns: tuple[str, ...]
    fetched: list[Row] = field(default_factory=list)
    loading: bool = True
    cut: str = ""  # what ended it early, such as "a cancel"
    arrangement: Arrangement = field(default_factory=Arrangement)
    arranged: list[Row] | None = None
    folded: "Table | None" = None  # the table that this was spread from

    def spread(self, column: int) -> "Table | None":
        """With a column for each key of that column's nodes, relationships or maps, if it has only those."""
        cells = [getattr(row[column], "properties", row[column]) for row in self.fetched]
        maps = [cell or {} for cell in cells if cell is None or isinstance(cell, dict)]
        keys = list(dict.fromkeys(key for each in maps for key in each))
        if len(maps) < len(cells) or not 0 < len(keys) <= MOST_SPREAD_KEYS:
            return None
        names = (f"{self.columns[column]}.{key}" for key in keys)
        rows: list[Row] = [
            [*row[:column], *map(each.get, keys), *row[column + 1 :]]
            for row, each in zip(self.fetched, maps, strict=True)
        ]
        columns = (*self.columns[:column], *names, *self.columns[column + 1 :])
        return Table(columns, rows, loading=False, cut=self.cut, folded=self.folded or self)

    @property
    def rows(self) -> list[Row]:
        return self.fetched if self.arranged is None else self.arranged

    @property
    def partial(self) -> bool:
        return self.loading or bool(self.cut)

    @property
    def count(self) -> str:
        fetched = exactly(len(self.fetched), "row")
        return f"{len(self.rows):,} of {fetched}" if self.arrangement.search else fetched

    @property
    def extent(self) -> str:
        """What a copy or an export holds."""
        return self.count + (" of a cut result" if self.cut else " fetched so far" if self.loading else "")

    @property
    def cut_notice(self) -> str:
        sorted_, searched = self.arrangement.sort_column is not None, bool(self.arrangement.search)
        done = " and ".join(["sorted"] * sorted_ + ["searched"] * searched)
        only = f" Only these were {done}." if done else ""
        return f"Cut at {exactly(len(self.fetched), 'row')} by {self.cut}.{only}" if self.cut else ""


def sort_key(value: Value) -> tuple[Any, ...]:
    """Cypher's order across types: maps, elements, lists, times, text, booleans, numbers, and null last."""
    match value:
        case None:
            return (10,)
        case bool():
            return (7, value)
        case float() if math.isnan(value):
            return (9,)
        case int() | float():
            return (8, value)
        case str():
            return (6, value)
        case Temporal():
            return (5, value.kind, _moment(value))
        case Point():
            return (5, "", (value.srid, value.coordinates))
        case Path():
            return (4, [node.id for node in value.nodes])
        case list():
            return (3, [sort_key(item) for item in value])
        case Relationship():
            return (2, value.id)
        case Node():
            return (1, value.id)
    return (0, [(key, sort_key(value[key])) for key in sorted(value)])


_DAY = 86_400
_DATE_UNITS = {"Y": 365.2425 * _DAY, "M": 30.436875 * _DAY, "W": 7 * _DAY, "D": _DAY}
_TIME_UNITS = {"H": 3_600, "M": 60, "S": 1}
_DURATION_PART = re.compile(r"(-?[\d.]+)([A-Z])")


def _moment(value: Temporal) -> tuple[float, str]:
    """ISO text sorts rightly, except for durations and where offsets differ."""
    if value.kind == "duration":
        days, _, clock = value.text.partition("T")
        parts = ((days, _DATE_UNITS), (clock, _TIME_UNITS))
        return sum(float(n) * units[u] for text, units in parts for n, u in _DURATION_PART.findall(text)), ""
    if value.kind in ("datetime", "time"):
        text = value.text.partition("[")[0]
        with suppress(ValueError):  # a year that Python can't hold
            return datetime.fromisoformat(text if "T" in text else f"2000-01-01T{text}").timestamp(), text
    return 0, value.text
