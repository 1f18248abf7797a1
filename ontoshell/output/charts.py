"""Numbers as small charts made of block characters."""

import math
from collections.abc import Sequence
from typing import NamedTuple

_LEVELS = "▁▂▃▄▅▆▇█"


class Bin(NamedTuple):
    low: float
    high: float  # the next bin's `low`
    size: int


def histogram(numbers: Sequence[float], most: int) -> list[Bin]:
    """Of finite numbers, in at most `most` bins whose edges are round. Integers get whole edges."""
    low, high = min(numbers), max(numbers)
    least = high / (most - 1) - low / (most - 1) or 1
    if all(type(number) is int for number in numbers):
        least = max(least, 1)
    magnitude = 10 ** max(-300, math.floor(math.log10(least)))
    step = next(factor * magnitude for factor in (1, 2, 5, 10) if factor * magnitude >= least)

    def place(number: float) -> int:
        # 0.3 / 0.1 falls just short of 3.
        return int(number // step) if type(step) is int else math.floor(number / step + 1e-9)

    first = place(low)
    sizes = [0] * (place(high) - first + 1)
    for number in numbers:
        sizes[place(number) - first] += 1
    return [Bin(at * step, (at + 1) * step, size) for at, size in enumerate(sizes, first)]


def sparkline(sizes: Sequence[int]) -> str:
    """A cell for each. Only an empty one is blank."""
    tallest = max(sizes)
    return "".join(_LEVELS[math.ceil(size / tallest * len(_LEVELS)) - 1] if size else " " for size in sizes)
