"""A variable-length pattern, sampled one depth at a time. Beyond the budget, its growth is extrapolated."""

import math
from collections.abc import Callable, Hashable, Sequence

from ontoshell.cypher import syntax as s
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.distinct import grouped
from ontoshell.tuning.estimation.rows import Rows, concatenated
from ontoshell.tuning.estimation.values import UNKNOWN, SampledList
from ontoshell.tuning.figures import ASTRONOMICAL

_FULL_DEPTH = 4  # deeper levels get a smaller sample
_HOPELESS = 1e8  # paths at one depth, after which more samples would change no verdict
_ROWS_DEEP_DOWN = 12_000
_DEEPEST = 5000
_RESERVE = 0.3  # of the budget, for the rest of the statement
_STEADY = 1.02


def repeated(
    context: Context,
    rows: Rows,
    bounds: s.Length,
    step: Callable[[Rows, int], Rows],
    lists: Sequence[Hashable],
    relationships: float,
) -> tuple[Rows, list[float]]:
    """The rows at every depth within the bounds, and the paths that each depth from 1 on has.

    `step` takes rows one deeper, keeping about so many. It adds to the columns `lists`.
    """
    last = min(_DEEPEST if bounds.maximum is None else bounds.maximum, _DEEPEST, math.ceil(relationships))
    found = [rows if bounds.minimum == 0 else rows.take([])]
    levels: list[float] = []
    starts, handled, guesses = rows.total, 0, context.guesses
    while rows and len(levels) < last:
        is_deep = len(levels) >= _FULL_DEPTH
        is_spent = (
            handled > _ROWS_DEEP_DOWN or context.reader.budget.left < _RESERVE or context.guesses > guesses
        )
        if len(levels) > 1 and ((is_deep and is_spent) or levels[-1] > _HOPELESS):
            # Chains are taken to be apart, unless they have already walked more than there is.
            most = relationships * (starts if sum(levels) > relationships / 2 else 1)
            found.append(_extrapolated(context, rows, levels, range(bounds.minimum, last + 1), most, lists))
            break
        with context.nested():  # a path that ends is no dry sample
            rows = step(rows, context.size // (4 if is_deep else 1))
        levels.append(rows.total)
        handled += len(rows) * (1 + len(levels) // 100) * is_deep
        if len(levels) >= bounds.minimum:
            found.append(rows)
    return context.thinned(concatenated(found), context.size), levels


class Reach:
    """For an engine that lists no paths, and meets each node once from each start."""

    def __init__(
        self, rows: Rows, end: Hashable, step: Callable[[Rows, int], Rows], nodes: float, *, with_start: bool
    ) -> None:
        self._end, self._step, self._nodes = end, step, max(1.0, nodes)
        self._units = rows.weights[:]
        self._seen = {*enumerate(rows.columns[end])} if with_start else set()
        self._missed = [0.0] * len(rows)  # nodes that each start has reached, and its sample has not
        self._counts = [0] * len(rows)
        rows.columns[self] = [*range(len(rows))]

    def deeper(self, rows: Rows, size: int) -> Rows:
        """Arrivals that the sample stands for are taken to fall at random on the nodes not yet seen."""
        rows, fresh = self._step(rows, size), []
        for at, visit in enumerate(zip(rows.columns[self], rows.columns[self._end], strict=True)):
            if visit not in self._seen or visit[1] is UNKNOWN:
                self._seen.add(visit)
                fresh.append(at)
        rows = rows.take(fresh)
        for members in grouped(rows.columns[self]):
            start = rows.columns[self][members[0]]
            arrivals = sum(rows.weights[at] for at in members) / self._units[start]
            if arrivals > len(members) + 0.5 or self._missed[start]:
                unseen = max(1.0, self._nodes - self._counts[start])
                new = max(0.0, unseen - self._missed[start]) * -math.expm1(-arrivals / unseen)
                self._missed[start] += new - len(members)
                for at in members:
                    rows.weights[at] *= new / arrivals
            self._counts[start] += len(members)
        return rows


def _extrapolated(
    context: Context, rows: Rows, levels: list[float], wanted: range, most: float, lists: Sequence[Hashable]
) -> Rows:
    """Adds the deeper `levels`, for which the deepest rows then stand.

    Paths that don't multiply are chains, which use up the relationships after `most` paths.
    """
    context.is_partial = context.is_inexact = True
    context.doubt *= 3
    span = 2 if len(levels) > 2 else 1  # two levels, as degrees alternate between two kinds of node
    growth = (levels[-1] / (levels[-1 - span] or 1)) ** (1 / span)
    deepest, kept, walked = levels[-1], 0.0, sum(levels)
    while (
        len(levels) + 1 < wanted.stop
        and walked < (ASTRONOMICAL if growth > _STEADY else most)
        and levels[-1] > 0.01
    ):
        levels.append(levels[-1] * growth)
        walked += levels[-1]
        kept += levels[-1] * (len(levels) in wanted)
    if len(levels) < wanted.start and walked >= ASTRONOMICAL:
        kept = ASTRONOMICAL
    rows = rows.scaled(kept / (deepest or 1)) if kept else rows.take([])
    for key in lists:
        rows.columns[key] = [
            UNKNOWN if each is UNKNOWN else SampledList(each, len(levels) / max(1, len(each)))
            for each in rows.columns[key]
        ]
    return rows
