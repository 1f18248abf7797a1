"""A PostgreSQL plan in the graph's own words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeAlias

from ontoshell.model.frozen import frozen

# One node of `EXPLAIN (FORMAT JSON)`, or the whole object that has the key "Plan".
RawPlan: TypeAlias = dict[str, Any]


@frozen
class Actuals:
    """Totals over all loops and workers. The own times of a tree add up to its root's `total_ms`."""

    rows: float
    loops: float
    own_ms: float
    total_ms: float
    pages: int
    misestimate: float | None = None  # actual over estimated rows, when they are 10× or more apart


@frozen
class PlanNode:
    title: str  # "expand -[:ATTENDS]->"
    postgres: str  # "Index Only Scan using … on …"
    rows: float
    cost: float
    share: float  # this node's own part of the cost, or of the time once profiled, from 0 to 1
    hot: bool = False
    details: tuple[str, ...] = ()
    actuals: Actuals | None = None
    children: tuple[PlanNode, ...] = ()

    def walk(self) -> Iterator[PlanNode]:
        yield self
        for child in self.children:
            yield from child.walk()
