"""Weighted rows, and how they are thinned. The weights add up to the rows that the sample stands for."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from random import Random
from typing import Any, NamedTuple

from ontoshell.tuning.estimation.values import UNKNOWN

# A row that was picked at random joins one of these batches. How far their totals differ shows the error.
BATCHES = 8
UNSAMPLED = -1
NOTABLE = -2  # a hub or an extreme, which is kept whenever rows are thinned


@dataclass(slots=True)
class Rows:
    """A subquery runs for many outer rows at once. Each is an origin, and weights are for one of them."""

    weights: list[float]
    origins: list[int]
    batches: list[int]
    repeats: Sequence[float] = (1.0,)  # how many outer rows each origin stands for
    columns: dict[Hashable, list[Any]] = field(default_factory=dict)

    @classmethod
    def of(cls, weights: list[float], columns: dict[Hashable, list[Any]] | None = None) -> Rows:
        return cls(weights, [0] * len(weights), [UNSAMPLED] * len(weights), columns=columns or {})

    def __len__(self) -> int:
        return len(self.weights)

    def absolute_weights(self) -> list[float]:
        repeats = self.repeats
        if len(repeats) == 1 and repeats[0] == 1:
            return self.weights[:]
        return [weight * repeats[origin] for weight, origin in zip(self.weights, self.origins, strict=True)]

    @property
    def total(self) -> float:
        return sum(self.weights) * self.repeats[0] if len(self.repeats) == 1 else sum(self.absolute_weights())

    def take(self, at: Sequence[int], weights: list[float] | None = None) -> Rows:
        getter = itemgetter(*at) if len(at) > 1 else lambda column: [column[index] for index in at]

        def taken(column: list[Any]) -> list[Any]:
            return [*getter(column)]

        columns = {key: taken(column) for key, column in self.columns.items()}
        weights = taken(self.weights) if weights is None else weights
        return Rows(weights, taken(self.origins), taken(self.batches), self.repeats, columns)

    def scaled(self, factor: float) -> Rows:
        weights = [min(1e100, weight * factor) for weight in self.weights]
        return Rows(weights, self.origins, self.batches, self.repeats, dict(self.columns))

    def flattened(self) -> Rows:
        """Those of every origin together."""
        return Rows(self.absolute_weights(), [0] * len(self), self.batches, columns=dict(self.columns))

    def by_origin(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.repeats]
        for index, origin in enumerate(self.origins):
            found[origin].append(index)
        return found

    def relative_error(self) -> float:
        """The standard error of the total, as a share of it."""
        totals = [0.0] * BATCHES
        for weight, batch in zip(self.weights, self.batches, strict=True):
            if batch >= 0:
                totals[batch] += weight
        mean = sum(totals) / BATCHES
        variance = sum((each - mean) ** 2 for each in totals) * BATCHES / (BATCHES - 1)
        return float(variance**0.5 / (sum(self.weights) or 1))


def concatenated(parts: Sequence[Rows]) -> Rows:
    """They have the same origins. A column that some lack is unknown there."""
    whole = Rows([], [], [], parts[0].repeats, {key: [] for part in parts for key in part.columns})
    for part in parts:
        whole.weights += part.weights
        whole.origins += part.origins
        whole.batches += part.batches
        for key, column in whole.columns.items():
            column += part.columns.get(key) or [UNKNOWN] * len(part)
    return whole


class Choice(NamedTuple):
    """A row can go on in several `ways`, each of which stands for `scale`."""

    row: int
    ways: int
    scale: float = 1.0
    is_notable: bool = False  # then all are taken


class Picks(NamedTuple):
    rows: Rows
    choices: list[int]  # for each new row, the position of its choice
    items: list[int]  # and which of that choice's ways it took
    is_all: bool


def pick(rows: Rows, choices: Sequence[Choice], size: int, random: Random) -> Picks:
    """About `size` of all the ways to go on, by stratified sampling in proportion to weight.

    Each origin keeps its total weight, and what weighs more than a stratum is taken for certain.
    """
    origins, batches, before = rows.origins, rows.batches, rows.weights
    unit_weights = [before[row] * scale for row, _, scale, _ in choices]
    if unit_weights and max(unit_weights) > 1e100:
        unit_weights = [min(1e100, each) for each in unit_weights]
    strides = _strides(rows, choices, unit_weights, size)
    passed = [0.0] * len(strides)  # in strides, as is the point to be picked next
    targets = [random.random() if stride else 0.0 for stride in strides]
    positions: list[int] = []
    items: list[int] = []
    weights: list[float] = []
    sampled: list[int] = []
    is_all = True
    for position, (row, count, _, is_notable) in enumerate(choices):
        origin, weight = origins[row], unit_weights[position]
        stride = strides[origin]
        if weight >= stride or is_notable or (count == 1 and batches[row] == NOTABLE):
            positions += [position] * count
            items += range(count)
            weights += [weight] * count
            continue
        is_all, start, width = False, passed[origin], weight / stride
        passed[origin] = end = start + count * width
        target = targets[origin]
        while target < end:
            item = min(count - 1, int((target - start) / width))
            if positions and positions[-1] == position and items[-1] == item:
                weights[-1] += stride
            else:
                sampled.append(len(weights))
                positions.append(position)
                items.append(item)
                weights.append(stride)
            target = int(target) + 1 + random.random()
        targets[origin] = target
    picked = rows.take([choices[position].row for position in positions], weights)
    for turn, index in enumerate(sampled):
        if picked.batches[index] < 0:
            picked.batches[index] = turn % BATCHES
    return Picks(picked, positions, items, is_all)


def _strides(rows: Rows, choices: Sequence[Choice], weights: Sequence[float], size: int) -> list[float]:
    """The weight of a pick for each origin, or 0 where all are taken."""
    counts, masses = [0] * len(rows.repeats), [0.0] * len(rows.repeats)
    origins, batches = rows.origins, rows.batches
    for (row, count, _, is_notable), weight in zip(choices, weights, strict=True):
        if not (is_notable or (count == 1 and batches[row] == NOTABLE)):
            counts[origins[row]] += count
            masses[origins[row]] += count * weight
    quota = _quota(counts, size)
    return [mass / quota if count > quota else 0.0 for count, mass in zip(counts, masses, strict=True)]


def _quota(counts: Iterable[int], size: int) -> int:
    """The most for one origin, once those that need less have left their share to the others."""
    waiting = sorted(counts, reverse=True)
    while waiting and waiting[-1] * len(waiting) <= size:
        size -= waiting.pop()
    return max(1, size // len(waiting)) if waiting else 2**200
