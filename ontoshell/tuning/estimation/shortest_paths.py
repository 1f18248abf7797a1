"""Shortest paths between the two ends of each row, by breadth-first search from both, for as many as fit."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.engines.sampling.reader import Element
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.hops import Hop
from ontoshell.tuning.estimation.rows import BATCHES, Rows
from ontoshell.tuning.estimation.values import UNKNOWN

_ENTRIES = 60_000  # of adjacency lists, for all the searches together
_RESERVE = 0.4  # of the budget, for the rest of the statement

# Which of these steps, each a relationship and the node that it leads to, meet the pattern's conditions.
StepTest = Callable[[list[Element], list[Element]], list[bool]]


class _Visit(NamedTuple):
    paths: float
    via: tuple[int, int, int] | None  # one of the ways here: the node before, the relationship, and its way


@dataclass(slots=True)
class _Search:
    hop: Hop
    levels: list[dict[int, _Visit]]
    seen: set[int] = field(default_factory=set)


class _Found(NamedTuple):
    paths: float
    relationships: Any
    visited: int


class ShortestPaths:
    def __init__(
        self, context: Context, hops: tuple[Hop, Hop], bounds: s.Length, test: StepTest | None
    ) -> None:
        self._context, self._hops, self._bounds, self._test = context, hops, bounds, test
        self._searches: dict[tuple[int, int], _Search] = {}
        self._entries = 0

    def between(
        self, rows: Rows, ends: tuple[list[Any], list[Any]], *, every: bool
    ) -> tuple[Rows, list[Any], float]:
        """The rows that have a path, one such path for each, and the nodes that all the searches visit."""
        context = self._context
        order = [at for at in range(len(rows)) if ends[0][at] is not None and ends[1][at] is not None]
        total = sum(rows.weights[at] for at in order)
        context.random.shuffle(order)
        context.observe()
        found: dict[int, _Found] = {}
        for at in order:
            first, last = ends[0][at], ends[1][at]
            result = self._search(first.id, last.id) if type(first) is type(last) is Element else None
            if result is None:
                break
            found[at] = result
        if order and not found:
            context.guesses += 1
            rows = rows.take(order)
            reach = min(self._hops[0].relationships, self._hops[0].targets)
            return rows, [UNKNOWN] * len(rows), rows.total * math.sqrt(reach)
        scale = total / (sum(rows.weights[at] for at in found) or 1)
        weights = rows.absolute_weights()
        visited = scale * sum(weights[at] * each.visited for at, each in found.items())
        linked = sorted(at for at, each in found.items() if each.paths)
        after = rows.take(
            linked, [rows.weights[at] * scale * (found[at].paths if every else 1) for at in linked]
        )
        if len(found) < len(order):
            context.is_partial = context.is_inexact = True
            after.batches = [at % BATCHES for at in range(len(after))]
        context.is_partial |= every and any(each.paths > 1 for each in found.values())
        return after, [found[at].relationships for at in linked], visited

    def _search(self, first: int, last: int) -> _Found | None:
        """None if the budget ran out."""
        if first == last:
            return _Found(self._bounds.minimum == 0, [], 1)
        searches = [
            self._searches.setdefault(
                (side, node), _Search(self._hops[side], [{node: _Visit(1, None)}], {node})
            )
            for side, node in enumerate((first, last))
        ]
        depths, visited = [0, 0], 2
        while self._bounds.maximum is None or sum(depths) < self._bounds.maximum:
            # A level that an earlier search has made costs nothing.
            costs = [
                len(each.levels[depth]) * (depth + 1 == len(each.levels))
                for each, depth in zip(searches, depths, strict=True)
            ]
            side = costs.index(min(costs))
            if costs[side] and not self._deepen(searches[side]):
                return None
            depths[side] += 1
            near, far = (each.levels[depth] for each, depth in zip(searches, depths, strict=True))
            visited += len((near, far)[side])
            if met := near.keys() & far.keys():
                there, back = (
                    self._trail(each, depth, min(met)) for each, depth in zip(searches, depths, strict=True)
                )
                return _Found(
                    sum(near[node].paths * far[node].paths for node in met), there[::-1] + back, visited
                )
            if not (near and far):
                break
        return _Found(0, None, visited)

    def _deepen(self, search: _Search) -> bool:
        context, level, hop = self._context, search.levels[-1], search.hop
        if self._entries > _ENTRIES or context.reader.budget.left < _RESERVE:
            return False
        if any(len(way.unread(level)) > context.size for way in hop.ways):
            return False
        hop.read(level)
        steps = []
        for position, way in enumerate(hop.ways):
            for node in level:
                if (neighbours := way.of(node)) is None:
                    return False
                if neighbours.scale != 1:
                    context.is_partial = context.is_inexact = True
                self._entries += 1 + len(neighbours.ids)
                each = zip(neighbours.ids, neighbours.ends, strict=True)
                steps += [(end, (node, id_, position)) for id_, end in each if end not in search.seen]
        if self._test:
            if len(steps) > 2 * context.size:
                return False
            relationships = [self._relationship(hop, end, via) for end, via in steps]
            passed = self._test(relationships, [context.reader.node(end) for end, _ in steps])
            steps = [step for step, passes in zip(steps, passed, strict=True) if passes]
        deeper: dict[int, _Visit] = {}
        for end, via in steps:
            before = deeper.get(end)
            deeper[end] = _Visit(level[via[0]].paths + (before.paths if before else 0), via)
        search.levels.append(deeper)
        search.seen.update(deeper)
        return True

    def _trail(self, search: _Search, depth: int, node: int) -> list[Element]:
        """From the node back to where the search began."""
        trail = []
        while via := search.levels[depth][node].via:
            trail.append(self._relationship(search.hop, node, via))
            node, depth = via[0], depth - 1
        return trail

    def _relationship(self, hop: Hop, end: int, via: tuple[int, int, int]) -> Element:
        node, id_, position = via
        way = hop.ways[position]
        return self._context.reader.relationship(
            id_, way.table, *((node, end) if way.end == "src" else (end, node))
        )
