"""A PostgreSQL plan in the graph's own words."""

from __future__ import annotations

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, TypeAlias

from ontoshell.model.frozen import frozen

# One node of `EXPLAIN (FORMAT JSON)`, or the whole object that has the key "Plan".
RawPlan: TypeAlias = dict[str, Any]


class StepKind(StrEnum):
    SCAN = "scan"  # reads every element of a label or type
    INDEX = "index"  # finds elements through an index on `keys`
    LOOKUP = "lookup"  # fetches elements by id
    EXPAND = "expand"  # follows relationships from a node
    CHECK = "check"  # finds the relationships between two known nodes
    PATHS = "paths"  # part of a variable-length or shortest-path search
    UNWIND = "unwind"


@frozen
class PlanStep:
    """What one node of a plan does in the graph. Code reads the other fields; `title` is only for people."""

    kind: StepKind
    title: str
    variables: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # that all its nodes have, the most specific first
    types: tuple[str, ...] = ()  # its relationships have one of these; empty if any will do
    keys: tuple[str, ...] = ()  # the properties that it seeks in an index
    filter: tuple[str, ...] = ()  # the properties that it tests on each element read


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
    step: PlanStep | None = None  # None if it touches no graph data

    def walk(self) -> Iterator[PlanNode]:
        yield self
        for child in self.children:
            yield from child.walk()
