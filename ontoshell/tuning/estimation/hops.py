"""Following one relationship from each row of a sample."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

from ontoshell.cypher import syntax as s
from ontoshell.engines.sampling.adjacency import Adjacency, Neighbours
from ontoshell.engines.sampling.reader import Element, GraphReader
from ontoshell.store.reading import End
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.evaluation import has_labels
from ontoshell.tuning.estimation.filtering import kept
from ontoshell.tuning.estimation.rows import NOTABLE, UNSAMPLED, Choice, Rows
from ontoshell.tuning.estimation.values import UNKNOWN

_ENDS: dict[str, tuple[End, ...]] = {"right": ("src",), "left": ("dst",), "both": ("src", "dst")}
_WORK_OF_A_PROBE = 3
_EFFORT_OF_A_HUB = 100
_NO_NEIGHBOURS = Neighbours((), ())


@dataclass(slots=True)
class Hop:
    """A relationship pattern, taken from one of its ends. `sources` and `targets` count its ends' labels."""

    syntax: s.RelationshipPattern
    ways: list[Adjacency]
    sources: float
    targets: float

    @classmethod
    def of(
        cls, reader: GraphReader, syntax: s.RelationshipPattern, backwards: bool, sizes: tuple[float, float]
    ) -> "Hop":
        direction = (
            {"right": "left", "left": "right"}.get(syntax.direction, "both")
            if backwards
            else syntax.direction
        )
        return cls(syntax, reader.adjacencies(syntax.type_names, _ENDS[direction]), *sizes)

    @property
    def relationships(self) -> float:
        return sum(way.rows for way in self.ways)

    @property
    def mean_degree(self) -> float:
        return self.relationships / max(1.0, self.sources)

    def is_read(self, node: int) -> bool:
        return all((each := way.of(node)) is not None and each.scale == 1 for way in self.ways)

    def effort(self, nodes: Collection[int]) -> float:
        """Of finding all their relationships: nothing if they have been read, and most for a hub."""
        found = (way.of(node) for way in self.ways for node in nodes)
        return sum(1 if each is None else 0 if each.scale == 1 else _EFFORT_OF_A_HUB for each in found)

    def read(self, nodes: Collection[int]) -> None:
        for way in self.ways:
            if unread := way.unread(nodes):
                way.expect(len(unread))
                way.read(unread)

    def ends_of(self, node: int) -> set[int]:
        return {end for way in self.ways if (each := way.of(node)) for end in each.ends}


def node_ids(nodes: Sequence[Any]) -> dict[int, None]:
    return {each.id: None for each in nodes if type(each) is Element}


def within_frontier(context: Context, rows: Rows, hop: Hop, source: Hashable, frontier: int) -> Rows:
    """Few enough rows to read their nodes' relationships, which are then read."""
    nodes = node_ids(rows.columns[source])
    for way in hop.ways:
        if len(unread := way.unread(nodes)) > frontier:
            way.expect(len(unread))
    if any(len(way.unread(nodes)) > frontier for way in hop.ways):
        rows = context.thinned(rows, max(frontier, len(rows.repeats)))
    hop.read(node_ids(rows.columns[source]))
    return rows


@dataclass(slots=True)
class Step:
    """Where a hop takes its nodes from and puts what it finds, as keys of columns."""

    source: Hashable
    relationship: Hashable
    target: Hashable
    used: Hashable  # the relationships that the pattern has taken, none of which it may take again
    is_closing: bool = False  # the target is bound already
    allowed: set[int] | None = None  # the only targets that pass their conditions
    closed_by: tuple[Hop, Hashable] | None = None  # a later hop, from this column, must reach the target too


def follow(context: Context, rows: Rows, hop: Hop, step: Step, size: int | None = None) -> Rows:
    size = size or context.size
    rows = within_frontier(context, rows, hop, step.source, size // 4)
    if step.closed_by:
        rows = within_frontier(context, rows, *step.closed_by, size // 4)
    context.observe()
    found = list(_candidates(context, rows, hop, step))
    rare = _rare_ways(found, size)
    choices = (
        [choice._replace(is_notable=way in rare) for choice, way, _ in found]
        if rare
        else [each[0] for each in found]
    )
    picks = context.pick(rows, choices, size)
    after, reader = picks.rows, context.reader
    relationships, targets = [], []
    for at, item, source in zip(picks.choices, picks.items, after.columns[step.source], strict=True):
        _, way, neighbours = found[at]
        if way is None or neighbours is None:
            relationships.append(UNKNOWN)
            targets.append(UNKNOWN)
            continue
        id_, end = neighbours.ids[item], neighbours.ends[item]
        if way.end == "src":
            relationships.append(reader.relationship(id_, way.table, source.id, end))
        else:
            relationships.append(reader.relationship(id_, way.table, end, source.id))
        targets.append(reader.node(end))
    after.batches = [
        batch if batch >= 0 else NOTABLE if choices[at].is_notable else UNSAMPLED
        for at, batch in zip(picks.choices, after.batches, strict=True)
    ]
    after.columns[step.relationship] = relationships
    if not step.is_closing:
        after.columns[step.target] = targets
    after = _unused(context, after, step)
    if hop.syntax.types and not hop.syntax.type_names:
        truths = has_labels(context, after.columns[step.relationship], s.LabelOr(hop.syntax.types))
        after = kept(context, after, truths, lambda: 0.5)
    return after


def _rare_ways(found: Sequence[tuple[Choice, Adjacency | None, object]], size: int) -> set[Adjacency | None]:
    """Among several types, a sample would miss a rare one, such as the links between a few classes."""
    counts: dict[Adjacency | None, int] = {}
    for choice, way, _ in found:
        counts[way] = counts.get(way, 0) + choice.ways
    is_crowded = sum(counts.values()) > size
    return {way for way, count in counts.items() if is_crowded and count <= size // (4 * len(counts))}


def _candidates(
    context: Context, rows: Rows, hop: Hop, step: Step
) -> Iterator[tuple[Choice, Adjacency | None, Neighbours | None]]:
    """What each row can go on to. Targets that must fail are left out before any is picked."""
    nothing: list[Any] = [None] * len(rows)
    targets = rows.columns[step.target] if step.is_closing else nothing
    others = rows.columns[step.closed_by[1]] if step.closed_by else nothing
    narrowed: dict[Hashable, Neighbours] = {}
    reached: dict[int, set[int] | None] = {}
    is_undirected, entries = hop.syntax.direction == "both", 0.0
    each_row = zip(rows.columns[step.source], targets, others, rows.absolute_weights(), strict=True)
    for row, (source, target, other, weight) in enumerate(each_row):
        if source is None or (step.is_closing and target is None):
            continue
        is_known = type(source) is Element and (not step.is_closing or type(target) is Element)
        for way in hop.ways:
            neighbours = way.of(source.id) if is_known else None
            if neighbours is None:
                context.guesses += 1
                degree = way.rows / max(1.0, hop.sources) / (max(1.0, hop.targets) if step.is_closing else 1)
                share = 1.0 if step.allowed is None else min(1.0, len(step.allowed) / max(1.0, hop.targets))
                entries += weight * degree
                yield Choice(row, 1, degree * share), None, None
                continue
            if neighbours.scale != 1:
                context.is_partial = context.is_inexact = True
            if not neighbours.ids:
                continue
            if step.is_closing:
                context.handled += len(neighbours.ids) // 200
                if target.id not in neighbours.ends:
                    continue
                neighbours = _among(neighbours, {target.id})
            entries += weight * len(neighbours.ids) * neighbours.scale
            if (key := (source.id, id(way), target)) not in narrowed:
                own = neighbours if step.allowed is None else _among(neighbours, step.allowed)
                if is_undirected and way.end == "dst" and source.id in own.ends:  # a loop is met only once
                    own = _among(own, {*own.ends} - {source.id})
                narrowed[key] = own
            neighbours = narrowed[key]
            if step.closed_by and type(other) is Element:
                closing = step.closed_by[0]
                if other.id not in reached:
                    reached[other.id] = closing.ends_of(other.id) if closing.is_read(other.id) else None
                if (ends := reached[other.id]) is not None:
                    context.handled += len(neighbours.ids) // 40
                    if (pair := (key, other.id)) not in narrowed:
                        narrowed[pair] = _among(neighbours, ends)
                    neighbours = narrowed[pair]
            if neighbours.ids:
                yield Choice(row, len(neighbours.ids), neighbours.scale), way, neighbours
    context.notes.touched += entries
    context.notes.work += (
        entries * (1 + _WORK_OF_A_PROBE * bool(step.closed_by)) + rows.total * _WORK_OF_A_PROBE
    )


def _among(neighbours: Neighbours, wanted: set[int]) -> Neighbours:
    ids, ends, scale = neighbours
    if wanted.issuperset(ends):
        return neighbours
    if wanted.isdisjoint(ends):
        return _NO_NEIGHBOURS
    keeps = [*map(wanted.__contains__, ends)]
    return Neighbours([*compress(ids, keeps)], [*compress(ends, keeps)], scale)


def _unused(context: Context, rows: Rows, step: Step) -> Rows:
    taken, used = rows.columns[step.relationship], rows.columns.get(step.used) or [()] * len(rows)
    used = [() if each is UNKNOWN else each for each in used]
    fresh = [at for at, each in enumerate(taken) if each is UNKNOWN or each not in used[at]]
    rows.columns[step.used] = [(*before, each) for before, each in zip(used, taken, strict=True)]
    if len(fresh) == len(rows):
        return rows
    context.observe()
    return rows.take(fresh)
