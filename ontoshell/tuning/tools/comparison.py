"""Two queries side by side. A speed-up counts only when their answers are equal."""

import statistics
import time
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import field
from itertools import islice

from ontoshell.engines.isolation import rolled_back, set_locally, undone
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.model.errors import Unsupported
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanNode
from ontoshell.model.values import Parameters
from ontoshell.tuning.figures import duration
from ontoshell.tuning.plans.tree import pages_touched, plan_fingerprint
from ontoshell.tuning.rewrites import order_of
from ontoshell.tuning.tools.answers import Answer, Difference, compare_answers
from ontoshell.tuning.tools.profiling import planned, reading_part, writes

MOST_ROWS = 1_000_000  # both answers are held in memory
_ROUNDS = 15
_ENOUGH_SECONDS = 2.0
_TOO_SLOW_TO_REPEAT = 10.0  # seconds
# The ratio of medians that counts as a difference: the fewer the runs, the larger.
_NOTICEABLE = {1: 2.0, 2: 1.5, 3: 1.5}
_NOTICEABLE_IN_MANY = 1.15
_AGREEING = 0.9  # of all pairs of runs, one from each side


@frozen
class Query:
    graph: str
    text: str
    parameters: Parameters = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    connection: str = ""


@frozen
class Measurement:
    """`seconds` is the median of warm runs, from sending the query to having its last row."""

    query: Query
    plan: PlanNode | None
    cost: float | None
    seconds: float
    pages: int | None
    answer: Answer
    counters: Mapping[str, int]
    runs: tuple[float, ...] = ()  # the times that `seconds` is the median of
    misreadings: tuple[str, ...] = ()


@frozen
class Comparison:
    pinned: Measurement
    current: Measurement
    difference: Difference | None
    same_plan: bool
    rolled_back: bool

    @property
    def speedup(self) -> float | None:
        """How many times as fast the current query is."""
        return None if self.difference else self.pinned.seconds / self.current.seconds

    @property
    def is_measurable(self) -> bool:
        return not self.difference and differ_measurably(self.pinned.runs, self.current.runs)

    @property
    def summary(self) -> str:
        if self.difference:
            sentences = ["The answers differ, so the times can't be compared.", self.difference.reason]
        else:
            equal = "The rows and the counters are equal." if self.rolled_back else "The answers are equal."
            sentences = [equal, self._speed()]
        if (there := self.pinned.query.connection) != (here := self.current.query.connection):
            sentences.append(f"The pinned one ran on {there}, and this one on {here}.")
        for name, side in (("The pinned one", self.pinned), ("This one", self.current)):
            if side.misreadings:
                sentences += [f"{name} may be misread.", *side.misreadings]
        if self.same_plan:
            sentences.append("Both have the same plan.")
        if self.rolled_back:
            sentences.append("Writes were rolled back, and a write's plan is that of its reading part.")
        return " ".join(sentences)

    def _speed(self) -> str:
        before, after = self.pinned.seconds, self.current.seconds
        ratio = max(before, after) / min(before, after)
        if not self.is_measurable:
            return f"There is no measurable difference in time: {duration(after)} against {duration(before)}."
        way = "as fast as" if after < before else "as slow as"
        return (
            f"This one is {ratio:,.1f}× {way} the pinned one: {duration(after)} against {duration(before)}."
        )


def differ_measurably(one: Sequence[float], other: Sequence[float]) -> bool:
    """A rank test (Mann-Whitney's U), so that a few disturbed runs neither make a difference nor hide one."""
    fast, slow = sorted((one, other), key=statistics.median)
    agreeing = sum(a < b for a in fast for b in slow) / (len(fast) * len(slow))
    least = _NOTICEABLE.get(len(fast), _NOTICEABLE_IN_MANY)
    return agreeing >= _AGREEING and statistics.median(slow) >= statistics.median(fast) * least


class _Side:
    def __init__(self, engine: Engine, query: Query, other: Query, options: RunOptions | None) -> None:
        self._engine, self._query, self._options = engine, query, options
        self._settings = {**dict.fromkeys(other.settings), **query.settings}
        self.write = writes(engine, query.text)
        self.times: list[float] = []
        self.fingerprint: str | None = None

    def _take_settings(self) -> None:
        for name, value in self._settings.items():
            set_locally(self._engine, name, value)

    def run(self) -> tuple[Answer, dict[str, int]]:
        query = self._query
        self._take_settings()
        with rolled_back(self._engine) if self.write else nullcontext():
            started = time.perf_counter()
            with self._engine.run(query.graph, query.text, query.parameters, self._options) as result:
                rows = list(islice(result, MOST_ROWS + 1))
            self.times.append(time.perf_counter() - started)
        if len(rows) > MOST_ROWS:
            raise Unsupported(f"Answers of over {MOST_ROWS:,} rows aren't compared. Narrow both queries.")
        return Answer(result.columns, rows, order_of(query.text)), result.counters

    def measurement(self, answer: Answer, counters: Mapping[str, int]) -> Measurement:
        query = self._query
        runs = tuple(self.times[1:] or self.times)  # the first run warmed the caches
        seconds = statistics.median(runs)
        findings = self._engine.findings(query.graph, query.text, query.parameters)
        misreadings = tuple(each.message for each in findings if each.is_misreading)
        read = reading_part(self._engine, query.text, write=self.write)
        if read is None:
            return Measurement(query, None, None, seconds, None, answer, counters, runs, misreadings)
        self._take_settings()
        explained, plan = planned(self._engine, query.graph, read, query.parameters, analyze=True)
        self.fingerprint = plan_fingerprint(explained.plan)
        return Measurement(
            query,
            plan,
            plan.cost,
            seconds,
            pages_touched(explained.plan),
            answer,
            counters,
            runs,
            misreadings,
        )


def compare(
    engine: Engine,
    pinned: Query,
    current: Query,
    options: RunOptions | None = None,
    pinned_engine: Engine | None = None,
) -> Comparison:
    """`pinned_engine` is for a pinned query that belongs to another database."""
    first = _Side(pinned_engine or engine, pinned, current, options)
    second = _Side(engine, current, pinned, options)
    with undone(engine), undone(pinned_engine) if pinned_engine else nullcontext():
        outcomes = first.run(), second.run()
        # Taking turns spreads a busy moment of the machine over both, and each goes first in turn.
        for round_ in range(_ROUNDS if sum(first.times + second.times) < _TOO_SLOW_TO_REPEAT else 0):
            for side in (first, second) if round_ % 2 else (second, first):
                side.run()
            if sum(first.times + second.times) > _ENOUGH_SECONDS:
                break
        before, after = first.measurement(*outcomes[0]), second.measurement(*outcomes[1])
    return Comparison(
        before,
        after,
        compare_answers(before.answer, after.answer) or _counter_difference(before.counters, after.counters),
        same_plan=first.fingerprint is not None and first.fingerprint == second.fingerprint,
        rolled_back=first.write or second.write,
    )


def _counter_difference(left: Mapping[str, int], right: Mapping[str, int]) -> Difference | None:
    changes = [
        f"{name.replace('-', ' ')}, {left.get(name, 0):,} against {right.get(name, 0):,}"
        for name in {**left, **right}
        if left.get(name, 0) != right.get(name, 0)
    ]
    return Difference(f"They change different things: {'; '.join(changes)}.") if changes else None
