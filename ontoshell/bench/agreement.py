"""The correctness gate: whether a question's variants, on all their targets, give one answer."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ontoshell.bench.results import Mismatch
from ontoshell.bench.suite import Question
from ontoshell.bench.targets import Run
from ontoshell.model.values import Row
from ontoshell.output.replies import row_text
from ontoshell.output.values import literal
from ontoshell.tuning.tools.answers import Answer, Difference, compare_answers, digest, order_of

_EXPECTED = "the expected answer"
# What every engine counts in the same way.
_EFFECTS = (
    "nodes-created",
    "nodes-deleted",
    "relationships-created",
    "relationships-deleted",
    "properties-set",
)


class Judge:
    """Takes the answers to one parameter set, and keeps only the first, so that memory holds two at most."""

    def __init__(self, question: Question, position: int, tolerance: float) -> None:
        self.mismatches: list[Mismatch] = []
        self.compared = False
        self._parameters = literal(dict(question.params[position]))
        self._expected = question.expected[position] if question.expected else None
        self._tolerance = tolerance
        self._order = () if question.ordered else _order(question)
        self._first: tuple[str, Answer] | None = None
        self._first_write: tuple[str, Answer] | None = None

    def hear(self, name: str, run: Run) -> str:
        """Gives the answer's digest."""
        order = self._order if all(column < len(run.columns) for column in self._order or ()) else None
        answer = Answer(run.columns, run.rows, order)
        if self._first is None and self._expected is not None:
            columns = ["" for _ in self._expected[0]] if self._expected else run.columns
            self._first = _EXPECTED, replace(answer, columns=columns, rows=self._expected)
        self._first = self._compare(self._first, name, answer)
        if run.counters is None:
            return digest(answer)[:16]
        effects = Answer(("effect", "count"), list(_effects(run.counters)))
        self._first_write = self._compare(self._first_write, name, effects)
        return digest(answer)[:16] + digest(effects)[:8]

    def _compare(self, first: tuple[str, Answer] | None, name: str, answer: Answer) -> tuple[str, Answer]:
        if first is None:
            return name, answer
        self.compared |= bool(answer.columns)  # two writes that return nothing prove nothing by that
        if difference := compare_answers(first[1], answer, self._tolerance):
            self.mismatches.append(self._mismatch(first[0], name, difference))
        return first

    def _mismatch(self, first: str, second: str, difference: Difference) -> Mismatch:
        only_first, only_second = (
            [*map(row_text, rows)] for rows in (difference.only_left, difference.only_right)
        )
        return Mismatch(self._parameters, first, second, difference.reason, only_first, only_second)


def _order(question: Question) -> tuple[int, ...] | None:
    """If one variant promises an order, all must keep it."""
    orders = (order_of(variant.text) for variant in question.variants if variant.language == "cypher")
    return next((order for order in orders if order is not None), None)


def _effects(counters: Mapping[str, int]) -> Iterator[Row]:
    return ([key, counters[key]] for key in _EFFECTS if key in counters)
