"""A session's estimates: what is asked for each statement, and what is remembered between them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import parameters_in, quote_name, shape_key
from ontoshell.engines.isolation import shielded
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.model.assessment import Assessment, Thresholds
from ontoshell.model.errors import Blocked, StatementError, TimedOut
from ontoshell.model.findings import Finding, Severity, Span
from ontoshell.model.schema import Schema
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.calibration import Calibration
from ontoshell.tuning.estimation.reuse import LONGEST_TEXT, Verdicts
from ontoshell.tuning.estimation.statistics import Statistics
from ontoshell.tuning.rewrites import inlined_tree_of, is_search, reads_nothing, tree_of
from ontoshell.tuning.rules.waivers import standing

if TYPE_CHECKING:
    from ontoshell.tuning.assessing import Request
    from ontoshell.tuning.estimation.previews import Preview
    from ontoshell.tuning.rules.index_advice import IndexAdvice

# An engine does this work in a way that no sample follows, so the sample says nothing of time or cost.
_HIDDEN_WORK = ("undirected-hop", "graph-copy")


class Estimator:
    def __init__(
        self,
        thresholds: Thresholds,
        *,
        in_script: bool = False,
        reads_data: bool = True,
        timeout: float | None = None,
    ) -> None:
        """`in_script` means that nobody is there to be asked. `timeout` bounds a sample."""
        self.thresholds = thresholds
        self.in_script, self.reads_data, self.timeout = in_script, reads_data, timeout
        self._statistics: dict[str, Statistics] = {}
        self.preview: Preview | None = None  # the latest, until anything is written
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
        try_fixes: bool = False,
    ) -> Assessment:
        """`quick` is for scripts: a statement that is sure to pass may come back without figures or hints.

        With `try_fixes`, each warning's fix is estimated too, and kept only if the guard would let it run.
        """
        key = (graph, self.thresholds, shape_key(text)) if quick and len(text) <= LONGEST_TEXT else None
        if key and (check := self._verdicts.passed(key, parameters, self._statistics.get(graph))):
            return _with_engine_findings(engine, graph, Assessment(text, check), parameters)
        names = parameters_in(text)
        missing = tuple(name for name in names if name not in parameters)
        assessment = Assessment(text, engine.check(text), missing_parameters=missing)
        if not assessment.check.ok:
            return assessment
        tree = inlined_tree_of(text)
        if estimated := _needs_estimate(tree, assessment.check.write, quick=quick):
            # Imported here so that a script of simple statements starts without it.
            from ontoshell.tuning.assessing import Request

            in_script = self.in_script or quick
            request = Request(
                engine,
                parameters,
                self.thresholds,
                options,
                engine_advice,
                quick,
                in_script,
                self.reads_data,
                self.timeout,
            )
            assessment = self._estimate(request, graph, assessment, tree)
            assessment = self.as_previewed(graph, text, parameters, assessment)
            if try_fixes and assessment.warnings:
                assessment = self._with_tried_fixes(request, graph, assessment)
        assessment = replace(
            assessment, findings=standing([*assessment.findings, *_notices(assessment, tree)], text)
        )
        if key and isinstance(tree, s.Query):
            statistics = self._statistics.get(graph) if estimated else None
            if statistics or not estimated:
                self._verdicts.note(key, tree, assessment, names, parameters, statistics)
        return _with_engine_findings(engine, graph, assessment, parameters)

    def as_previewed(self, graph: str, text: str, parameters: Parameters, estimate: Assessment) -> Assessment:
        preview = self.preview
        return (
            preview.applied_to(estimate, self.thresholds)
            if preview and preview.is_of(graph, text, parameters)
            else estimate
        )

    def record_run(self, assessment: Assessment, seconds: float) -> None:
        if assessment.work is not None and not assessment.check.write:
            self._calibration.record(assessment.work, seconds)

    def note_write(self, counters: Mapping[str, int]) -> None:
        self.preview = None
        if any(name.startswith(("indexes", "constraints")) for name in counters):
            self.forget()
        if sum(counters.values()) > self.thresholds.changed / 2:  # what was small may be so no longer
            self._verdicts = Verdicts()
        for statistics in tuple(self._statistics.values()):
            statistics.note_write(sum(counters.values()))

    def forget(self) -> None:
        """Drop what is known of the data. How fast the server is stays true."""
        self._statistics, self.preview = {}, None

    def schema(self, engine: Engine, graph: str) -> Schema:
        return self._current(graph, fresh=True).schema(engine)

    def index_advice(self, engine: Engine, graph: str, text: str) -> tuple[IndexAdvice, ...]:
        from ontoshell.tuning.rules.index_advice import missing_indexes

        tree = tree_of(text)
        return missing_indexes(resolve(tree, foreign=True), self.schema(engine, graph)) if tree else ()

    def _current(self, graph: str, *, fresh: bool) -> Statistics:
        earlier = self._statistics.get(graph)
        if earlier and (earlier.is_fresh if fresh else earlier.stands):
            return earlier
        self._statistics[graph] = statistics = Statistics(graph)
        return statistics

    def _estimate(
        self, request: Request, graph: str, checked: Assessment, tree: s.Statement | None
    ) -> Assessment:
        from ontoshell.tuning.assessing import Assessing

        resolved = resolve(tree, foreign=True) if isinstance(tree, s.Query) else None
        try:
            with shielded(request.engine):
                assessing = Assessing(
                    request, self._current(graph, fresh=False), self._calibration, checked, resolved
                )
                # An old schema won't do for telling someone that they are wrong.
                return assessing.assessment(lambda: self._current(graph, fresh=True))
        except StatementError as error:
            return replace(checked, check=replace(checked.check, error=error))
        except (Blocked, TimedOut) as error:
            cause = "It took too long." if isinstance(error, TimedOut) else error.message
            message = f"This could not be estimated, so its size is unknown. {cause}"
            finding = Finding("no-estimate", Severity.WARNING, message, Span(0, len(checked.text)))
            return replace(checked, findings=(finding,))

    def _with_tried_fixes(self, request: Request, graph: str, assessment: Assessment) -> Assessment:
        def tried(finding: Finding) -> Finding:
            if finding.severity is Severity.HINT or not (finding.fix and finding.fix.edits):
                return finding
            text = finding.fix.apply(assessment.text)
            fixed = self._estimate(request, graph, Assessment(text, assessment.check), inlined_tree_of(text))
            passes = replace(fixed, findings=standing(fixed.findings, text)).would_run
            return finding if passes else replace(finding, fix=None)

        return replace(assessment, findings=tuple(map(tried, assessment.findings)))


def _needs_estimate(tree: s.Statement | None, write: bool, *, quick: bool) -> bool:
    if tree is None:
        return not write
    if not isinstance(tree, s.Query):
        return False
    clauses = [clause for part in tree.parts for clause in part.clauses]
    if len(clauses) == 1 and isinstance(clauses[0], s.CallProcedure) and not is_search(clauses[0]):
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
    general = assessment.findings
    if any(finding.code in _HIDDEN_WORK for finding in own):
        general = tuple(e for e in general if e.code != "too-costly" or e.severity is Severity.WARNING)
        assessment = replace(assessment, seconds=None, work=None)
    findings = standing([*own, *general], assessment.text)
    return replace(assessment, findings=findings, effects=() if misread else assessment.effects)
