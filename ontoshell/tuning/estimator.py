"""A session's estimates: what is asked for each statement, and what is remembered between them."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.text import parameters_in, quote_name, shape_key
from ontoshell.engines.isolation import shielded, usual_planner
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.model.assessment import Assessment, Thresholds
from ontoshell.model.errors import Blocked, StatementError, TimedOut
from ontoshell.model.findings import Finding, Severity, Span
from ontoshell.model.schema import Schema
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.calibration import COST_OF_A_ROW, Calibration
from ontoshell.tuning.estimation.reuse import LONGEST_TEXT, Verdicts
from ontoshell.tuning.estimation.statistics import Statistics
from ontoshell.tuning.rewrites import changes_existing, reads_nothing, tree_of
from ontoshell.tuning.rules.waivers import standing

if TYPE_CHECKING:
    from ontoshell.tuning.rules.index_advice import IndexAdvice

_NAME_CODES = ("unknown-label", "unknown-type", "unknown-property", "wrong-direction")


class Estimator:
    def __init__(self, thresholds: Thresholds) -> None:
        self.thresholds = thresholds
        self._statistics: dict[str, Statistics] = {}
        self._verdicts = Verdicts()
        self._calibration = Calibration()

    def assess(
        self,
        engine: Engine,
        graph: str,
        text: str,
        parameters: Parameters,
        *,
        engine_advice: bool,
        quick: bool = False,
        options: RunOptions | None = None,
    ) -> Assessment:
        """`quick` is for scripts: a statement that is sure to pass may come back without figures or hints."""
        key = (graph, self.thresholds, shape_key(text)) if quick and len(text) <= LONGEST_TEXT else None
        if key and (check := self._verdicts.passed(key, parameters, self._statistics.get(graph))):
            return _with_engine_findings(engine, graph, Assessment(text, check), parameters)
        names = parameters_in(text)
        missing = tuple(name for name in names if name not in parameters)
        assessment = Assessment(text, engine.check(text), missing_parameters=missing)
        if not assessment.check.ok:
            return assessment
        tree = tree_of(text)
        estimated = _needs_estimate(tree, assessment.check.write, quick=quick)
        if estimated:
            assessment = self._estimate(
                engine, graph, assessment, tree, parameters, engine_advice, quick, key, options
            )
        findings = standing([*assessment.findings, *_notices(assessment, tree)], text)
        assessment = replace(assessment, findings=findings, seconds=self._seconds(assessment))
        if key and isinstance(tree, s.Query):
            statistics = self._statistics.get(graph) if estimated else None
            if statistics or not estimated:
                self._verdicts.note(key, tree, assessment, names, parameters, statistics, self._leeway(tree))
        return _with_engine_findings(engine, graph, assessment, parameters)

    def record_run(self, assessment: Assessment, seconds: float) -> None:
        if (work := _work(assessment)) is not None:
            self._calibration.record(work, seconds)

    def note_write(self, counters: Mapping[str, int]) -> None:
        if any(name.startswith(("indexes", "constraints")) for name in counters):
            self.forget()
        for statistics in tuple(self._statistics.values()):
            statistics.note_write(sum(counters.values()))

    def forget(self) -> None:
        """Drop what is known of the data. How fast the server is stays true."""
        self._statistics = {}

    def schema(self, engine: Engine, graph: str) -> Schema:
        return self._current(engine, graph).schema

    def index_advice(self, engine: Engine, graph: str, text: str) -> tuple[IndexAdvice, ...]:
        from ontoshell.tuning.rules.index_advice import missing_indexes

        tree = tree_of(text)
        return missing_indexes(tree, self.schema(engine, graph)) if tree else ()

    def _leeway(self, tree: s.Statement | None) -> float:
        """How much may be written before a script's statement needs new counts.

        Half the limit on changes is left for what came since the counts, and half for what they show.
        """
        return self.thresholds.changed / 2 if tree and changes_existing(tree) else math.inf

    def _current(self, engine: Engine, graph: str, leeway: float | None = None) -> Statistics:
        remembered = self._statistics  # a reading that began before `forget` must not outlive it
        earlier = remembered.get(graph)
        if earlier and (earlier.is_fresh if leeway is None else earlier.stands(leeway)):
            return earlier
        with usual_planner(engine):
            remembered[graph] = statistics = Statistics(graph, engine.schema(graph))
        if earlier:
            statistics.inherit_degrees(earlier)
        return statistics

    def _estimate(
        self,
        engine: Engine,
        graph: str,
        checked: Assessment,
        tree: s.Statement | None,
        parameters: Parameters,
        engine_advice: bool,
        quick: bool,
        key: Hashable | None,
        options: RunOptions | None,
    ) -> Assessment:
        # Imported here so that a script of simple statements starts without it.
        from ontoshell.tuning.assessing import Assessing

        leeway = self._leeway(tree)

        def assessed(statistics: Statistics) -> Assessment:
            query = tree if isinstance(tree, s.Query) else None
            assessing = Assessing(engine, statistics, self.thresholds, checked, query, parameters, options)
            assessment = assessing.assessment(engine_advice=engine_advice, quick=quick)
            needs_bound = leeway < math.inf and self._verdicts.lacks_last_proof(key)
            if needs_bound and not assessing.changes_at_most(leeway):
                self._verdicts.refute(key)
            return assessment

        try:
            with shielded(engine):
                remembered = self._statistics.get(graph)
                statistics = self._current(engine, graph, leeway if quick else None)
                assessment = assessed(statistics)
                if statistics is remembered and self._needs_new_counts(assessment, statistics):
                    statistics.written = True
                    return assessed(self._current(engine, graph))
                return assessment
        except StatementError as error:
            return replace(checked, check=replace(checked.check, error=error))
        except (Blocked, TimedOut) as error:
            cause = "It took too long." if isinstance(error, TimedOut) else error.message
            message = f"This could not be estimated, so its size is unknown. {cause}"
            finding = Finding("no-estimate", Severity.WARNING, message, Span(0, len(checked.text)))
            return replace(checked, findings=(finding,))

    def _needs_new_counts(self, assessment: Assessment, statistics: Statistics) -> bool:
        if assessment.warnings or any(hint.code in _NAME_CODES for hint in assessment.hints):
            return statistics.written  # old counts won't do for telling someone that they are wrong
        # The planner sees a table grow at once, so it is the first to know of another session's load.
        planned = assessment.planner_rows or assessment.estimated_rows or 0
        limit = self.thresholds.changed if assessment.check.write else self.thresholds.rows
        return bool(planned > limit)

    def _seconds(self, assessment: Assessment) -> tuple[float, float] | None:
        work = _work(assessment)
        return None if work is None else self._calibration.seconds(work)


def _work(assessment: Assessment) -> float | None:
    """None for a write, whose time has little to do with its reading part's cost."""
    if assessment.estimated_cost is None or assessment.check.write:
        return None
    rows = (assessment.rows_touched or 0) + (assessment.estimated_rows or 0)
    return assessment.estimated_cost + COST_OF_A_ROW * rows


def _needs_estimate(tree: s.Statement | None, write: bool, *, quick: bool) -> bool:
    if tree is None:
        return not write
    if not isinstance(tree, s.Query):
        return False
    clauses = [clause for part in tree.parts for clause in part.clauses]
    if len(clauses) == 1 and isinstance(clauses[0], s.CallProcedure):
        return False
    return not quick or not reads_nothing(tree)


def _notices(assessment: Assessment, tree: s.Statement | None) -> Sequence[Finding]:
    """What the figures leave out."""
    found: list[Finding] = []
    if tree is None:
        found += _unreadable(assessment)
    uses = s.walk(tree) if tree and assessment.missing_parameters else ()
    spans = {node.name: node.span for node in reversed(list(uses)) if isinstance(node, s.Parameter)}
    for name in assessment.missing_parameters:
        message = f"${quote_name(name)} has no value, so the figures are a guess."
        found.append(Finding("missing-parameter", Severity.HINT, message, spans.get(name)))
    return found


def _unreadable(assessment: Assessment) -> Iterator[Finding]:
    write = assessment.check.write
    unknown = "what it would change is unknown" if write else "only the planner's figures are checked"
    try:
        parse(assessment.text)
    except StatementError as error:
        message = f"The server accepts this text, but the guard could not read it, so {unknown}."
        severity = Severity.WARNING if write else Severity.HINT
        yield Finding("unreadable", severity, f"{message} {error.message}", error.span)


def _with_engine_findings(
    engine: Engine, graph: str, assessment: Assessment, parameters: Parameters
) -> Assessment:
    """Never reused, as what an engine misreads can depend on the values."""
    own = engine.findings(graph, assessment.text, parameters) if assessment.check.ok else ()
    if not own:
        return assessment
    # The effects are those of the statement as written, which is not what a misreading would do.
    misread = any(finding.is_misreading and finding.severity is Severity.WARNING for finding in own)
    findings = standing([*own, *assessment.findings], assessment.text)
    return replace(assessment, findings=findings, effects=() if misread else assessment.effects)
