"""The rows that pass from clause to clause, in a forecast: how many, and what is connected to what."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Value
from ontoshell.tuning.estimation.graph_shape import Hop, Population

ABOUT_ONE = 1.5
NAMESAKES = 10  # a lookup by value may find a few rows, and is still meant to pin its part


@dataclass(slots=True, eq=False)
class Part:
    """Variables that are connected. The rows of a flow are every combination of its parts' rows."""

    rows: float
    names: list[str] = field(default_factory=list)  # empty unless its rows come from the graph
    span: Span | None = None
    anchored: bool = False  # it starts from a lookup by value
    joined_to: Part | None = None

    @property
    def root(self) -> Part:
        part = self
        while part.joined_to:
            part = part.joined_to
        return part

    @property
    def is_pinned(self) -> bool:
        return self.rows <= NAMESAKES if self.anchored else 0 < self.rows <= ABOUT_ONE


@frozen
class Lookup:
    """Clauses that find a variable's values from constants alone. The last of `names` is that variable."""

    clauses: str
    names: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.names[-1]

    def then(self, later: Lookup) -> Lookup | None:
        if later.name in self.names:
            return None
        return Lookup(f"{self.clauses} {later.clauses}", self.names + later.names)


@frozen
class Bound:
    """What is known of one variable or expression."""

    kind: Literal["node", "relationship", "value"] = "value"
    part: Part | None = None  # None for a constant
    distinct: float = math.inf
    population: Population = None
    types: tuple[str, ...] = ()
    picked: bool = False  # looked up by value
    lookup: Lookup | None = None
    after: Hop | None = None  # the hop that reached it
    existing: float = math.inf  # how many of them were there before the statement
    value: Value = None  # if it is a constant
    size: float | None = None  # if it is a list or a path
    item: Bound | None = None


@frozen
class Product:
    """Unconnected parts, of which every combination is made."""

    parts: tuple[Part, ...]

    @property
    def rows(self) -> float:
        return math.prod(part.rows for part in self.parts)


class Flow:
    """A nested flow stands for one row of its outer flow, and runs `repeats` times."""

    def __init__(self, repeats: float = 1.0) -> None:
        self.repeats = repeats
        self.variables: dict[str, Bound] = {}
        self.share = 1.0  # what conditions that connect nothing let through
        self._parts: dict[Part, None] = {}

    @property
    def rows(self) -> float:
        return min(1e300, math.prod(part.rows for part in self._parts) * self.share)

    def add(self, part: Part) -> Part:
        self._parts[part] = None
        return part

    def parts_of(self, names: Iterable[str]) -> list[Part]:
        parts = (self.variables[name].part for name in sorted(names) if name in self.variables)
        return list(dict.fromkeys(part.root for part in parts if part))

    def join(self, parts: Iterable[Part]) -> Part:
        first, *others = dict.fromkeys(part.root for part in parts) or [self.add(Part(1.0, anchored=True))]
        for other in others:
            first.rows = min(1e300, first.rows * other.rows)
            first.names += other.names
            first.span = first.span or other.span
            first.anchored = first.anchored or other.anchored
            other.joined_to = first
            del self._parts[other]
        return first

    def product(self) -> Product | None:
        loose = [part for part in self._parts if part.names and not part.is_pinned]
        loose.sort(key=lambda part: part.span or Span(0, 0))
        return Product(tuple(replace(part, names=part.names[:]) for part in loose)) if loose[1:] else None

    def settle(self) -> Part:
        """Make every combination, after which no later join can undo it."""
        anchored = all(part.anchored or part.is_pinned for part in self._parts)
        whole = self.join(self._parts)
        whole.rows, whole.anchored, self.share = whole.rows * self.share, anchored, 1.0
        return whole

    def distinct(self, bound: Bound) -> float:
        return min(bound.distinct, bound.part.root.rows * self.repeats if bound.part else 1.0)

    def nested(self, names: Iterable[str]) -> Flow:
        """For a subquery that uses these variables."""
        known = {name: self.variables[name] for name in names if name in self.variables}
        inner = Flow(self.repeats * math.prod(part.rows for part in self.parts_of(known)))
        row = inner.add(Part(1.0, anchored=True))
        for name, bound in known.items():
            inner.variables[name] = replace(bound, part=bound.part and row, distinct=self.distinct(bound))
        return inner
