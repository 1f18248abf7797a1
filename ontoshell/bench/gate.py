"""The regression gate. Whatever cannot be compared with the baseline is a failure, never a skip."""

from collections.abc import Iterable, Iterator

from ontoshell.bench.results import BenchResult, Cell, GateResult, QuestionResult, Status, TargetResult

MAX_SLOWDOWN = 1.2
_PAGE_SLACK = 2  # a B-tree that grows one level is no regression


def compare_with_baseline(result: BenchResult, baseline: BenchResult, *, gate_latency: bool) -> GateResult:
    return _Gate(result, baseline, gate_latency).judge()


class _Gate:
    def __init__(self, result: BenchResult, baseline: BenchResult, gate_latency: bool) -> None:
        self._result, self._baseline = result, baseline
        self._targets = {target.name: target for target in result.targets}
        self._old_targets = {target.name: target for target in baseline.targets}
        self._gate = GateResult(baseline.reason, gate_latency)

    def judge(self) -> GateResult:
        failures = self._gate.failures
        failures += _missing("The target ", self._targets, self._old_targets)
        for name, target in self._targets.items():
            if old := self._old_targets.get(name):
                self._compare_target(target, old)
        old_questions = {question.name: question for question in self._baseline.questions}
        failures += _missing(
            "The question ", [question.name for question in self._result.questions], old_questions
        )
        for question in self._result.questions:
            if question.name in old_questions:
                self._compare_question(question, old_questions[question.name])
        return self._gate

    def _compare_target(self, target: TargetResult, old: TargetResult) -> None:
        if target.error or old.error:
            where = "this run" if target.error else "the baseline"
            self._gate.failures.append(f"The target {target.name} was unreachable in {where}.")
            return
        if target.data != old.data:
            changes = [
                f"{name} {old.data.get(name, 0):,} then, {target.data.get(name, 0):,} now"
                for name in {**old.data, **target.data}
                if old.data.get(name) != target.data.get(name)
            ]
            self._gate.failures.append(
                f"The baseline is for other data on {target.name}: {'; '.join(changes)}."
            )
        then = {"the engine": old.engine, "PostgreSQL": old.postgres, **old.settings}
        now = {"the engine": target.engine, "PostgreSQL": target.postgres, **target.settings}
        self._gate.notes += [
            f"On {target.name}, {name} was {then.get(name, 'not set')} and is {value}."
            for name, value in now.items()
            if then.get(name) != value
        ]

    def _compare_question(self, question: QuestionResult, old: QuestionResult) -> None:
        failures = self._gate.failures
        if question.params != old.params:
            failures.append(f"{question.name}: the baseline is for other parameters.")
            return
        old_cells = {cell.name: cell for cell in old.cells}
        failures += _missing(f"{question.name}: ", [cell.name for cell in question.cells], old_cells)
        for cell in question.cells:
            if old_cell := old_cells.get(cell.name):
                subject = f"{question.name}: {cell.name}"
                failures += [f"{subject} {fault}." for fault in self._faults(cell, old_cell, question.params)]
                if cell.plans and old_cell.plans and cell.plans != old_cell.plans:
                    self._gate.notes.append(f"{subject} has a changed plan.")

    def _faults(self, cell: Cell, old: Cell, params: list[str]) -> Iterator[str]:
        if cell.status is not Status.OK or old.status is not Status.OK:
            yield f"cannot be compared: it was {old.status} in the baseline and is {cell.status} now"
            return
        if cell.answers != old.answers:
            same = set(zip(params, old.answers, strict=False))
            changed = [pair[0] for pair in zip(params, cell.answers, strict=True) if pair not in same]
            yield "gives a changed answer" + ("" if params == ["{}"] else f" for {', '.join(changed)}")
        pages, old_pages = cell.mean_pages, old.mean_pages
        if pages is None or old_pages is None:
            if pages != old_pages:
                yield "has a count of pages on one side only"
        elif pages > max(old_pages * self._result.method["max_page_growth"], old_pages + _PAGE_SLACK):
            yield f"touches {pages:,.0f} pages, up from {old_pages:,.0f}"
        now, then = cell.timing.median, old.timing.median
        if self._gate.latency_gated and now > then * MAX_SLOWDOWN and now - then > self._noise(cell, old):
            yield f"is slower: its latency is {now:,.2f} ms, up from {then:,.2f} ms"

    def _noise(self, cell: Cell, old: Cell) -> float:
        """The wider spread within a run, and how much slower even a trivial query was in this run."""
        floor = self._targets[cell.target].floors_ms[cell.language]
        old_floor = self._old_targets.get(cell.target, self._targets[cell.target]).floors_ms[cell.language]
        return max(cell.timing.spread, old.timing.spread) + max(floor - old_floor, 0)


def _missing(kind: str, now: Iterable[str], then: Iterable[str]) -> list[str]:
    now, then = list(now), list(then)
    return [
        *(f"{kind}{name} is missing from the baseline." for name in now if name not in then),
        *(f"{kind}{name} is in the baseline, but missing from this run." for name in then if name not in now),
    ]
