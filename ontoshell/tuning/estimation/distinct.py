"""How many different values there are, judged by how often each comes up in a sample."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from ontoshell.tuning.estimation.values import UNKNOWN, identity


def grouped(keys: Iterable[Hashable]) -> list[list[int]]:
    """The positions that have each key, in the order of their first."""
    groups: dict[Hashable, list[int]] = {}
    for at, key in enumerate(keys):
        groups.setdefault(key, []).append(at)
    return list(groups.values())


def group_weights(groups: Sequence[Sequence[int]], weights: Sequence[float]) -> list[float]:
    """How many groups each stands for. Those that were seen only once also stand for all that were missed.

    The missed ones are counted by Chao and Lin's estimator for sampling without replacement.
    """
    masses = [sum(weights[at] for at in group) for group in groups]
    surplus = [
        max(0.0, mass - 1) if len(group) == 1 else 0.0 for group, mass in zip(groups, masses, strict=True)
    ]
    once = sum(each > 0 for each in surplus)
    twice = sum(len(group) == 2 and mass > 2 for group, mass in zip(groups, masses, strict=True))
    most = sum(surplus)
    missed = once**2 / (2 * twice + once**2 / most) if once else 0.0
    return [min(1.0, mass) + each * missed / (most or 1) for mass, each in zip(masses, surplus, strict=True)]


def count_distinct(found: Sequence[Any], weights: Sequence[float]) -> float:
    """Without nulls. Unknown values are taken to differ."""
    keys = (object() if value is UNKNOWN else identity(value) for value in found)
    groups = [group for group in grouped(keys) if found[group[0]] is not None]
    return sum(group_weights(groups, weights))
