"""How estimates are worded, so that no figure looks more exact than it is."""

import math

from ontoshell.model.assessment import Assessment, Certainty

ASTRONOMICAL = 1e15
_DAYS = 72 * 3600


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


def row_figure(assessment: Assessment) -> tuple[str, str, str] | None:
    """The estimated rows and how sure they are: the words before the number, the number, and those after."""
    if (rows := assessment.estimated_rows) is None:
        return None
    before, number, notes = "about ", about(rows), []
    if assessment.certainty is Certainty.EXACT and rows < ASTRONOMICAL:
        before, number = "exactly ", f"{round(rows):,}"
    elif assessment.rows_range and not assessment.rows_range[0]:
        before, number = "at most ", about(assessment.rows_range[1])
    elif assessment.rows_range:
        notes += (
            [" to ".join(ends)] if len(ends := dict.fromkeys(map(about, assessment.rows_range))) > 1 else []
        )
    elif not assessment.missing_parameters:
        notes.append("a guess")
    if assessment.planner_rows is not None:
        notes.append(f"planner: {about(assessment.planner_rows)}")
    return (
        before,
        number,
        (" row" if number == "1" else " rows") + (f" ({'; '.join(notes)})" if notes else ""),
    )


def duration(seconds: float) -> str:
    if seconds < 0.01:
        return f"{seconds * 1000:.1f} ms"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    if seconds < 7200:
        return f"{about(seconds / 60)} min"
    return f"{about(seconds / 3600)} h" if seconds < _DAYS else "days"


def time_range(seconds: tuple[float, float]) -> str:
    return " to ".join(dict.fromkeys(map(duration, seconds)))


def listed(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
