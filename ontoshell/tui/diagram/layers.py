"""The first half of a layered (Sugiyama) layout: each vertex gets a column, and a place in its order.

Edges point to the right where cycles allow. One that spans several columns passes a waypoint in each.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean

from ontoshell.output.drawing import Edge

_SWEEPS = 4


@dataclass(eq=False, slots=True)
class Slot:
    """A vertex in its column or, without one, a waypoint."""

    vertex: int | None
    left: list["Hop"] = field(default_factory=list)
    right: list["Hop"] = field(default_factory=list)
    loops: list[str] = field(default_factory=list)  # the captions of edges to itself
    rank: float = 0
    top: int = 0
    height: int = 1

    @property
    def middle(self) -> float:
        return self.top + (self.height - 1) / 2


@dataclass(eq=False, slots=True)
class Hop:
    """Where edges with one caption and direction cross from a column to the next."""

    left: Slot
    right: Slot
    caption: str
    backward: bool
    ends: set[int]  # the vertices that those edges join


def components(vertices: Sequence[int], edges: Sequence[Edge]) -> Iterator[tuple[list[int], list[Edge]]]:
    neighbours = defaultdict(list)
    for edge in edges:
        neighbours[edge.start].append(edge.end)
        neighbours[edge.end].append(edge.start)
    seen: set[int] = set()
    for vertex in vertices:
        members, waiting = set(), [vertex]
        while waiting:
            if (member := waiting.pop()) not in seen:
                seen.add(member)
                members.add(member)
                waiting += neighbours[member]
        if members:
            yield [each for each in vertices if each in members], [e for e in edges if e.start in members]


def columns_of(vertices: Sequence[int], edges: Sequence[Edge]) -> list[list[Slot]]:
    """For one connected component."""
    layers = _layers(vertices, [edge for edge in edges if edge.start != edge.end])
    columns: list[list[Slot]] = [[] for _ in range(max(layers.values()) + 1)]
    slots = {vertex: Slot(vertex) for vertex in vertices}
    for vertex, slot in slots.items():
        columns[layers[vertex]].append(slot)
    waypoints: dict[object, Slot] = {}
    hops: dict[object, Hop] = {}
    for edge in edges:
        if edge.start == edge.end:
            slots[edge.start].loops += {edge.caption} - set(slots[edge.start].loops)
            continue
        first, last = sorted((edge.start, edge.end), key=layers.__getitem__)
        kind = edge.caption, first == edge.end
        way = [slots[first]]
        for layer in range(layers[first] + 1, layers[last]):
            if (key := (first, kind, layer)) not in waypoints:
                waypoints[key] = Slot(None)
                columns[layer].append(waypoints[key])
            way.append(waypoints[key])
        for left, right in pairwise([*way, slots[last]]):
            if (hop := hops.get((left, right, kind))) is None:
                hop = hops[left, right, kind] = Hop(left, right, *kind, set())
                left.right.append(hop)
                right.left.append(hop)
            hop.ends |= {first, last}
    _order(columns)
    return columns


def _layers(vertices: Sequence[int], edges: Sequence[Edge]) -> dict[int, int]:
    """By the longest path, after which a vertex with more edges out than in moves up to their ends."""
    successors: dict[int, list[int]] = {vertex: [] for vertex in vertices}
    for edge in edges:
        successors[edge.start].append(edge.end)
    finished = _postorder(successors)
    before: dict[int, list[int]] = {vertex: [] for vertex in vertices}
    after: dict[int, list[int]] = {vertex: [] for vertex in vertices}
    for edge in edges:
        first, last = sorted((edge.start, edge.end), key=finished.__getitem__, reverse=True)
        before[last].append(first)
        after[first].append(last)
    layers: dict[int, int] = {}
    for vertex in TopologicalSorter(before).static_order():
        layers[vertex] = max((layers[each] + 1 for each in before[vertex]), default=0)
    for vertex in reversed(layers):
        if len(after[vertex]) > len(before[vertex]):
            layers[vertex] = min(layers[each] for each in after[vertex]) - 1
    used = sorted(set(layers.values()))
    return {vertex: used.index(layer) for vertex, layer in layers.items()}


def _postorder(successors: dict[int, list[int]]) -> dict[int, int]:
    """An edge to a vertex that a depth-first search finishes later closes a cycle."""
    finished: dict[int, int] = {}
    seen: set[int] = set()
    for root in successors:
        stack = [] if root in seen else [root]
        seen.add(root)
        while stack:
            if (onward := next((each for each in successors[stack[-1]] if each not in seen), None)) is None:
                finished[stack.pop()] = len(finished)
            else:
                seen.add(onward)
                stack.append(onward)
    return finished


def _order(columns: list[list[Slot]]) -> None:
    """The barycentre heuristic. Slots that are reached the same way end up together, to share a line."""
    for sweep in range(2 * _SWEEPS + 1):
        rightward = sweep % 2 == 0
        for column in columns if rightward else reversed(columns):
            for position, slot in enumerate(column):
                near = [hop.left for hop in slot.left] if rightward else [hop.right for hop in slot.right]
                slot.rank = fmean(each.rank for each in near) if near else (position + 0.5) / len(column)
            column.sort(
                key=lambda s: (s.rank, sorted({h.caption for h in (s.left if rightward else s.right)}))
            )
            for position, slot in enumerate(column):
                slot.rank = (position + 0.5) / len(column)
