"""Cypher values as Python holds them. An `int` and a `float` are never interchangeable."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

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


Value: TypeAlias = (
    "bool | int | float | str | Node | Relationship | Path | Temporal | list[Value] | dict[str, Value] | None"
)
Row: TypeAlias = "Sequence[Value]"
Parameters: TypeAlias = "Mapping[str, Value]"
