"""How many nodes, hops and paths a pattern meets, from the graph's counts and degrees."""

import math
from collections.abc import Iterator, Sequence
from typing import TypeAlias

from ontoshell.model.frozen import frozen
from ontoshell.model.schema import Degree, Schema, TypeInfo
from ontoshell.tuning.figures import ASTRONOMICAL

# The labels of which a node has one; None inside it is "no label". None in its place is any node at all.
Population: TypeAlias = frozenset[str | None] | None

_DEEPEST = 2000  # by then a walk has either exploded or run dry
_SINGLE = 1.05  # a sampled degree that means "never more than one"


@frozen
class Hop:
    types: tuple[str, ...]  # empty for any type
    outgoing: bool | None  # None for either way

    def reversed(self) -> "Hop":
        return Hop(self.types, None if self.outgoing is None else not self.outgoing)


def distinct_among(draws: float, choices: float) -> float:
    """How many different ones to expect, when so many are drawn at random."""
    if draws <= 1 or choices <= 1 or choices == math.inf:
        return min(draws, choices)
    return choices * -math.expm1(draws * math.log1p(-1 / choices))


class GraphShape:
    def __init__(self, schema: Schema, degrees: Sequence[Degree]) -> None:
        self.schema = schema
        self._degrees = {(degree.type, degree.outgoing): degree for degree in degrees}
        self._counts: dict[str | None, int] = {label.name: label.count for label in schema.labels}
        # A subtype's elements are counted under its supertypes too, so sums leave subtypes out.
        self._subtypes = {label.name for label in schema.labels if label.parents}
        labelled = sum(label.count for label in schema.labels if not label.parents)
        self._counts[None] = max(1, schema.node_count - labelled)

    def nodes(self, population: Population = None) -> float:
        if population is None:
            return self.schema.node_count
        return min(self.schema.node_count, sum(self._counts.get(label, 0) for label in population))

    def relationships(self, types: tuple[str, ...] = ()) -> float:
        return sum(info.count for info in self._types(types))

    def starts(self, hop: Hop) -> Population:
        """The nodes that such a hop can leave."""
        return frozenset(start for _, start, _, _ in self._links(hop) if start not in self._subtypes) or None

    def edges(self, hop: Hop, source: Population, target: Population) -> float:
        """An undirected hop finds a relationship once from each end."""
        found: dict[tuple[str, bool], float] = {}
        for way, start, end, count in self._links(hop):
            if self._has(source, start) and self._has(target, end):
                found[way] = found.get(way, 0) + count
        # Links count a node under each of its labels, and may miss what is rare.
        total = sum(min(count, self.relationships((name,))) for (name, _), count in found.items())
        return total or (min(1.0, self.relationships(hop.types)) if self.schema.sampled else 0.0)

    def fan_out(
        self, hop: Hop, source: Population, target: Population, *, picked: bool, after: Hop | None
    ) -> float:
        """Hops from one node. `picked` says that the query names it, and `after` how it was reached."""
        leaving = self.edges(hop, source, None)
        if not leaving:
            return 0.0
        mean = leaving / max(1.0, self.nodes(source))
        degree = self._degree(hop)
        if degree and after == hop:
            mean = degree.onward
        elif after == hop and not hop.types and len(source or ()) != 1:
            mean = self._onward(hop)
        elif degree and after == hop.reversed():
            mean = max(degree.crowd, degree.first)
        elif degree and picked and leaving >= self.relationships(hop.types):
            mean = degree.first  # people ask about nodes that have such relationships
        return mean * self.share_to(hop, source, target)

    def share_to(self, hop: Hop, source: Population, target: Population) -> float:
        """Of the hops that leave `source`, the share that arrive at `target`."""
        leaving = self.edges(hop, source, None)
        return min(1.0, self.edges(hop, source, target) / leaving) if leaving else 1.0

    def reached(self, hop: Hop, edges: float, target: Population) -> float:
        """How many different nodes so many different relationships arrive at."""
        every, back = self.edges(hop, None, target), self._degree(hop.reversed())
        if not back or not every:
            return distinct_among(edges, self.nodes(target))
        ends = min(self.nodes(target), every / back.first)
        return float(ends * (1 - (1 - min(1.0, edges / every)) ** (every / max(1.0, ends))))

    def paths(
        self, hop: Hop, first: float, minimum: int, maximum: int | None, passing: float
    ) -> tuple[float, float]:
        """From one node with `first` hops: the paths walked, and those of them that are long enough.

        `passing` is the share of relationships that the pattern accepts.
        """
        edges = self.relationships(hop.types)
        onward = self._onward(hop) * passing
        deepest = min(_DEEPEST if maximum is None else maximum, _DEEPEST, edges, self._tree_depth(hop))
        one_way = hop.outgoing is not None and self.is_forest(hop)
        walked = kept = 0.0
        level = first * passing
        for depth in range(1, math.ceil(deepest) + 1):
            walked += level
            kept += level if depth >= minimum else 0.0
            if walked > ASTRONOMICAL:
                return ASTRONOMICAL, ASTRONOMICAL
            # A path takes no relationship twice, which costs it nothing where it can't come back to one.
            level *= onward if one_way else onward * (1 - depth / edges)
        if self.is_forest(hop):
            return min(walked, edges), min(kept, edges)
        return walked, kept

    def is_forest(self, hop: Hop) -> bool:
        """Whether no node has two parents, as in a hierarchy or a chain: then two nodes have one path."""
        return any(way.first <= _SINGLE for way in self._both_ways(hop))

    def narrowed(self, hop: Hop, source: Population) -> Hop:
        """Without the types that no walk from `source` can come to."""
        if source is None or len(hop.types) == 1:
            return hop
        links, labels, types = list(self._links(hop)), set(source), set[str]()
        while new := [(name, end) for (name, _), start, end, _ in links if start in labels]:
            if all(name in types and end in labels for name, end in new):
                break
            types |= {name for name, _ in new}
            labels |= {end for _, end in new}
        return (
            Hop(tuple(sorted(types)), hop.outgoing) if 0 < len(types) < len(self._types(hop.types)) else hop
        )

    def _types(self, names: tuple[str, ...]) -> list[TypeInfo]:
        return [info for info in self.schema.types if (info.name in names if names else not info.parents)]

    def _links(self, hop: Hop) -> Iterator[tuple[tuple[str, bool], str | None, str | None, int]]:
        for info in self._types(hop.types):
            for link in info.links:
                if hop.outgoing is not False:
                    yield (info.name, True), link.source, link.target, link.count
                if hop.outgoing is not True:
                    yield (info.name, False), link.target, link.source, link.count

    def _has(self, population: Population, label: str | None) -> bool:
        return label not in self._subtypes if population is None else label in population

    def _degree(self, hop: Hop) -> Degree | None:
        if len(hop.types) != 1 or hop.outgoing is None:
            return None
        return self._degrees.get((hop.types[0], hop.outgoing))

    def _both_ways(self, hop: Hop) -> list[Degree]:
        degrees = (self._degree(Hop(hop.types, outgoing)) for outgoing in (True, False))
        return [degree for degree in degrees if degree]

    def _onward(self, hop: Hop) -> float:
        """Further hops from the node at which a hop arrives."""
        if degree := self._degree(hop):
            return degree.onward
        if len(ways := self._both_ways(hop)) == 2:
            return sum(way.onward + max(way.crowd, way.first) - 1 for way in ways) / 2
        arrivals = {
            end: self.edges(hop, None, frozenset([end])) for end in self.starts(hop.reversed()) or frozenset()
        }
        onward = sum(
            count * self.edges(hop, frozenset([end]), None) / max(1, self._counts.get(end, 1))
            for end, count in arrivals.items()
        ) / max(1.0, sum(arrivals.values()))
        # With no direction, one of a node's relationships is the one just walked.
        return max(onward / 2, onward - 1) if hop.outgoing is None else onward

    def _tree_depth(self, hop: Hop) -> float:
        """Mean degrees never run dry in a tree, as each node has a parent and, on average, one child."""
        branching = max((way.first for way in self._both_ways(hop)), default=1.0)
        if not self.is_forest(hop) or branching <= _SINGLE:
            return math.inf
        depth = math.log(max(2.0, self.relationships(hop.types))) / math.log(branching)
        return depth * (2 if hop.outgoing is None else 1) + 1


class AssumedShape(GraphShape):
    """With no database, every label is large and every hop leads to one node."""

    _LARGE = 1e9

    def __init__(self) -> None:
        super().__init__(Schema(), ())

    def nodes(self, population: Population = None) -> float:
        return self._LARGE

    def relationships(self, types: tuple[str, ...] = ()) -> float:
        return self._LARGE

    def fan_out(
        self, hop: Hop, source: Population, target: Population, *, picked: bool, after: Hop | None
    ) -> float:
        return 1.0

    def paths(
        self, hop: Hop, first: float, minimum: int, maximum: int | None, passing: float
    ) -> tuple[float, float]:
        return 1.0, 1.0
