"""How estimates are worded, so that no figure looks more exact than it is."""

import math

ASTRONOMICAL = 1e15


def about(number: float) -> str:
    """Two significant digits: "4,200"."""
    if number >= ASTRONOMICAL:
        return "10¹⁵ or more"
    if number < 100:
        return str(round(number))
    return f"{int(round(number, 1 - int(math.log10(number)))):,}"


def counted(number: float, noun: str) -> str:
    figure = about(number)
    return f"{figure} {noun}{'' if figure == '1' else 's'}"


def over(number: float, limit: int) -> str:
    """Rounding can make a figure read the same as the limit that it passes, or lower."""
    is_near = float(f"{number:.2g}") <= limit
    return f"{'just ' if is_near else ''}over the limit of {limit:,}"


def exactly(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 0.01:
        return f"{seconds * 1000:.1f} ms"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{about(seconds / 60)} min"


def time_range(seconds: tuple[float, float]) -> str:
    return f"{duration(seconds[0])} to {duration(seconds[1])}"


def listed(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
