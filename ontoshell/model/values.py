"""Cypher values as Python holds them. An `int` and a `float` are never interchangeable."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

from ontoshell.model.frozen import frozen

TemporalKind: TypeAlias = Literal["date", "time", "localtime", "datetime", "localdatetime", "duration"]


@frozen
class Node:
    id: int
    labels: tuple[str, ...]
    properties: dict[str, Value]


@frozen
class Relationship:
    id: int
    type: str
    start: int
    end: int
    properties: dict[str, Value]


@frozen
class Path:
    nodes: tuple[Node, ...]
    relationships: tuple[Relationship, ...]


@frozen
class Temporal:
    """Kept as ISO 8601 text, because Python's own types have neither nanoseconds nor months."""

    kind: TemporalKind
    text: str


# Each coordinate reference system's name and number of axes, by its SRID.
_SYSTEMS = {4326: ("wgs-84", 2), 4979: ("wgs-84-3d", 3), 7203: ("cartesian", 2), 9157: ("cartesian-3d", 3)}


@frozen
class Point:
    """On the Earth, the coordinates are longitude, latitude and perhaps height."""

    srid: int
    coordinates: tuple[float, ...]

    @staticmethod
    def from_fields(fields: Mapping[str, Any]) -> Point:
        """The inverse of `fields`. It raises ValueError, KeyError or TypeError on what is no point."""
        axes = "xyz"[: _SYSTEMS[fields["srid"]][1]]
        point = Point(int(fields["srid"]), tuple(float(fields[axis]) for axis in axes))
        x, y, *_ = point.coordinates
        is_off_the_earth = point.is_geographic and (abs(x) > 180 or abs(y) > 90)
        if len(fields) > len(axes) + 1 or is_off_the_earth or not all(map(math.isfinite, point.coordinates)):
            raise ValueError("not a point")
        return point

    @property
    def crs(self) -> str:
        return _SYSTEMS[self.srid][0]

    @property
    def is_geographic(self) -> bool:
        return self.crs.startswith("wgs")

    @property
    def fields(self) -> dict[str, Value]:
        """The map from which Cypher's point() makes it."""
        return {"srid": self.srid, **dict(zip("xyz", self.coordinates, strict=False))}


Value: TypeAlias = (
    "bool | int | float | str | Node | Relationship | Path | Temporal | Point"
    " | list[Value] | dict[str, Value] | None"
)
Row: TypeAlias = "Sequence[Value]"
Parameters: TypeAlias = "Mapping[str, Value]"
