"""The social suite's results as the two tables of docs/benchmarks.md."""

import math
import statistics
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from harness import markdown_table, print_table
from social_peers import AGE, LADYBUG

from ontoshell.bench.results import BenchResult, Cell, QuestionResult, Status

BUILTIN, SQL = "built-in", "SQL"


class _Goal(NamedTuple):
    words: str
    mean: float
    is_met: Callable[[float, float], bool]  # by our time for one question, and theirs


_GOALS = {
    SQL: _Goal("mean 2×; each 5× + 0.5 ms", 2, lambda ours, theirs: ours <= 5 * theirs + 0.5),
    LADYBUG: _Goal("mean 2.5×; each 15×", 2.5, lambda ours, theirs: ours <= 15 * theirs),
    AGE: _Goal(
        "faster where it takes over 1 ms", math.inf, lambda ours, theirs: ours < theirs or theirs <= 1
    ),
}


def print_report(results: Mapping[int, BenchResult]) -> None:
    """`results` are by the number of people, smallest first."""
    sizes = list(results.values())
    others = [target.name for target in sizes[-1].targets if target.name != BUILTIN]
    for result in sizes:
        _print_faults(result)
    print_table(
        ["beside", "people", "questions", "geometric mean", "worst", "target", "missed by"],
        [
            [name, f"{people:,}", *_against(name, result.questions)]
            for name in others
            for people, result in results.items()
        ],
    )
    rows = [
        [
            asked[-1].name,
            *(_shown(_cell(asked[-1], name)) for name in (BUILTIN, *others)),
            *(", ".join(_ratio(question, name) for question in asked) for name in others),
        ]
        for asked in zip(*(result.questions for result in sizes), strict=True)
    ]
    people = " and ".join(f"{each:,}" for each in results)
    print(f"\nMedian milliseconds at {sizes[-1].suite}, and ratios at {people}.\n")
    print(markdown_table(["question", BUILTIN, *others, *(f"÷ {name}" for name in others)], rows))


def _print_faults(result: BenchResult) -> None:
    for question in result.questions:
        errors = [f"{cell.target}: {cell.message}" for cell in question.cells if cell.status is Status.ERROR]
        for fault in (*errors, *question.mismatches):
            print(f"{result.suite}, {question.name}: {fault}", file=sys.stderr)


def _cell(question: QuestionResult, target: str) -> Cell | None:
    return next((cell for cell in question.cells if cell.target == target), None)


def _times(question: QuestionResult, other: str) -> tuple[float, float] | None:
    ours, theirs = _cell(question, BUILTIN), _cell(question, other)
    if ours and theirs and ours.status is theirs.status is Status.OK:
        return ours.timing.median, theirs.timing.median
    return None


def _ratio(question: QuestionResult, other: str) -> str:
    times = _times(question, other)
    return f"{times[0] / times[1]:.2f}" if times else "–"


def _shown(cell: Cell | None) -> str:
    if cell is None or cell.status is not Status.OK:
        return cell.status if cell else "–"
    median = cell.timing.median
    return f"{median:,.{2 if median < 10 else 1 if median < 100 else 0}f}"


def _against(other: str, questions: Sequence[QuestionResult]) -> list[str]:
    goal = _GOALS[other]
    timed = {question.name: times for question in questions if (times := _times(question, other))}
    if not timed:
        return ["0", "–", "–", goal.words, "–"]
    ratios = [ours / theirs for ours, theirs in timed.values()]
    mean = statistics.geometric_mean(ratios)
    missed = ["the mean"] * (mean > goal.mean) + [name for name in timed if not goal.is_met(*timed[name])]
    return [str(len(timed)), f"{mean:.2f}×", f"{max(ratios):.2f}×", goal.words, "; ".join(missed) or "none"]
