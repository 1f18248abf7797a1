"""The order of a run: answers, then warm and interleaved timings, then pages; and what a crash voids."""

import math
import os
import platform
import random
import statistics
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import combinations
from typing import Protocol

import psycopg

from ontoshell import __version__
from ontoshell.bench.agreement import Judge
from ontoshell.bench.results import BenchResult, Cell, QuestionResult, Status, TargetResult
from ontoshell.bench.suite import LEAST_RUNS, Question, Suite, Variant
from ontoshell.bench.targets import AskPassword, OpenTarget, Run
from ontoshell.config.settings import Settings
from ontoshell.cypher import syntax
from ontoshell.cypher.parser import parse
from ontoshell.model.errors import Cancelled, ConnectionLost, OntoshellError, StatementError, TimedOut
from ontoshell.model.values import Parameters
from ontoshell.output.values import literal

# A slow cell stops warming, and then stops being timed, once it has had this long at it.
_WARMING_MS = 1_000
_TIMING_MS = 10_000


class Contender(Protocol):
    """What a run needs of an `OpenTarget`. The project's benchmarks bring other products in this form."""

    record: TargetResult

    def run(self, variant: Variant, parameters: Parameters) -> Run: ...

    def observe(self, variant: Variant, parameters: Parameters) -> tuple[int, str] | None: ...

    def recover(self) -> None: ...


class _Crash(Exception):
    def __init__(self, cell: Cell) -> None:
        self.cell = cell


def run_suite(
    suite: Suite,
    settings: Settings,
    on_progress: Callable[[str], None],
    ask_password: AskPassword,
    others: Sequence[Contender] = (),
) -> BenchResult:
    taken = datetime.now(UTC).isoformat(timespec="seconds")
    with ExitStack() as cleanup:
        bench = _Bench(suite)
        for target in suite.targets:
            on_progress(f"connecting to {target.name}")
            try:
                bench.add(OpenTarget(target, settings, suite.timeout, ask_password, cleanup))
            except Cancelled:
                raise
            except OntoshellError as error:
                bench.records[target.name] = TargetResult(target.name, error.message)
        for other in others:
            bench.add(other)
        questions = []
        for number, question in enumerate(suite.questions, 1):
            on_progress(f"{number} of {len(suite.questions)}: {question.name}")
            questions.append(bench.ask(question))
    method = {
        name: getattr(suite, name) for name in ("runs", "warmups", "timeout", "tolerance", "max_page_growth")
    }
    return BenchResult(suite.name, taken, _versions(), method, list(bench.records.values()), questions)


class _Bench:
    def __init__(self, suite: Suite) -> None:
        self.records: dict[str, TargetResult] = {}
        self._suite = suite
        self._open: dict[str, Contender] = {}
        self._crashed_at: dict[str, float] = {}  # the least depth that crashed each target

    def add(self, target: Contender) -> None:
        self._open[target.record.name] = target
        self.records[target.record.name] = target.record

    def ask(self, question: Question) -> QuestionResult:
        depth = _depth(question)
        entries = [
            (self._cell(variant, target, depth), variant)
            for variant in question.variants
            for target in variant.targets
        ]
        params = [literal(dict(values)) for values in question.params]
        result = QuestionResult(question.name, params, [cell for cell, _ in entries])
        try:
            self._compare_answers(question, entries, result)
            if result.mismatches:
                _void(result, "The answers disagree.")
            self._time(question, entries)
            self._observe(question, entries)
        except _Crash as crash:
            _void(result, f"It ran beside {crash.cell.name}, which crashed.")
            self._crashed_at[crash.cell.target] = depth
            self._recover()
        if not question.same_plan:
            result.warnings = list(_shared_plans(result.cells))
        return result

    def _cell(self, variant: Variant, target: str, depth: float) -> Cell:
        cell = Cell(variant.name, target, variant.language, variant.text)
        if target not in self._open:
            cell.fail(Status.UNREACHABLE)
        elif depth > self._crashed_at.get(target, math.inf):
            cell.fail(Status.NOT_ASKED, "A question of less depth crashed this target.")
        return cell

    def _compare_answers(
        self, question: Question, entries: list[tuple[Cell, Variant]], result: QuestionResult
    ) -> None:
        compared = []
        for position, parameters in enumerate(question.params):
            judge = Judge(question, position, self._suite.tolerance)
            for cell, variant in _standing(entries):
                with _noting_failure(cell):
                    run = self._open[cell.target].run(variant, parameters)
                    cell.rows.append(len(run.rows))
                    cell.answers.append(judge.hear(cell.name, run))
            result.mismatches += judge.mismatches
            compared.append(judge.compared)
        result.verified = all(compared) and not result.mismatches

    def _time(self, question: Question, entries: list[tuple[Cell, Variant]]) -> None:
        self._interleave(question, entries, self._suite.warmups, 1, _WARMING_MS)
        for cell, _ in entries:
            cell.samples_ms.clear()
        self._interleave(question, entries, self._suite.runs, LEAST_RUNS, _TIMING_MS)

    def _interleave(
        self, question: Question, entries: list[tuple[Cell, Variant]], rounds: int, least: int, budget: float
    ) -> None:
        """Each round has a new order, so that no cell always follows the one that spoils its caches."""
        order = random.Random(0)
        for number in range(rounds):
            for cell, variant in _standing(order.sample(entries, len(entries))):
                if number < least or sum(cell.samples_ms) * len(question.params) < budget:
                    with _noting_failure(cell):
                        run = self._open[cell.target].run
                        times = [run(variant, parameters).milliseconds for parameters in question.params]
                        cell.samples_ms.append(round(statistics.fmean(times), 4))

    def _observe(self, question: Question, entries: list[tuple[Cell, Variant]]) -> None:
        for cell, variant in _standing(entries):
            with _noting_failure(cell):
                for parameters in question.params:
                    if observed := self._open[cell.target].observe(variant, parameters):
                        cell.pages.append(observed[0])
                        cell.plans.append(observed[1])

    def _recover(self) -> None:
        """Every target, as any of them may share the server that crashed."""
        for name, target in list(self._open.items()):
            try:
                target.recover()
            except OntoshellError as error:
                target.record.error = f"It did not come back after a crash. {error.message}"
                del self._open[name]


def _standing(entries: list[tuple[Cell, Variant]]) -> list[tuple[Cell, Variant]]:
    return [(cell, variant) for cell, variant in entries if cell.status is Status.OK]


@contextmanager
def _noting_failure(cell: Cell) -> Iterator[None]:
    try:
        yield
    except ConnectionLost as error:
        cell.fail(Status.CRASHED, error.message)
        raise _Crash(cell) from error
    except OntoshellError as error:
        cell.fail(Status.TIMEOUT if isinstance(error, TimedOut) else Status.ERROR, error.message)


def _void(result: QuestionResult, why: str) -> None:
    for cell in result.cells:
        if cell.status is Status.OK:
            cell.fail(Status.VOID, why)


def _shared_plans(cells: list[Cell]) -> Iterator[str]:
    for one, other in combinations(cells, 2):
        if one.target == other.target and one.plans and one.plans == other.plans:
            yield (
                f"{one.variant} and {other.variant} have the same plan on {one.target}, "
                "so a gap between them is not the plan's doing."
            )


def _depth(question: Question) -> float:
    if question.depth is not None:
        return question.depth
    return max(
        (_hops(variant.text) for variant in question.variants if variant.language == "cypher"), default=0
    )


def _hops(cypher: str) -> float:
    try:
        steps = [node for node in syntax.walk(parse(cypher)) if isinstance(node, syntax.RelationshipPattern)]
    except StatementError:
        return 0
    bounds = [step.length.maximum if step.length else 1 for step in steps]
    return sum(math.inf if bound is None else bound for bound in bounds)


def _versions() -> dict[str, str]:
    return {
        "ontoshell": __version__,
        "Python": platform.python_version(),
        "psycopg": psycopg.__version__,
        "client": f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores",
    }
