"""A PostgreSQL plan in the graph's own words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, TypeAlias

from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen

# One node of `EXPLAIN (FORMAT JSON)`, or the whole object that has the key "Plan".
RawPlan: TypeAlias = dict[str, Any]


def written_alias(node: RawPlan) -> str:
    """As in the SQL: EXPLAIN numbers the aliases of partitions and of a UNION's branches."""
    return re.sub(r"(_\d+)+$", "", node.get("Alias", ""))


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
    span: Span | None = None  # of its pattern element, if the engine can tell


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
    title: str  # "expand (e)-[:ATTENDS]->(m)"
    postgres: str  # "Index Only Scan using … on …"
    rows: float
    cost: float
    share: float  # this node's own part of the cost, or of the time once profiled, from 0 to 1
    hot: bool = False
    details: tuple[str, ...] = ()
    actuals: Actuals | None = None
    children: tuple[PlanNode, ...] = ()
    step: PlanStep | None = None  # None if it touches no graph data
    filters: tuple[str, ...] = ()  # the query's conditions that it tests, as written
    spans: tuple[Span, ...] = ()  # the text that it carries out
    sampled_rows: float | None = None  # only where they are 10× or more from `rows`
    statement: str = ""  # on the root: the text that all spans are in

    def walk(self) -> Iterator[PlanNode]:
        yield self
        for child in self.children:
            yield from child.walk()
