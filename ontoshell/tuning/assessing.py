"""One statement's estimate: its plan, its sample, and what the rules make of them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import skim
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.isolation import shielded
from ontoshell.engines.planner import table_rows
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.model.assessment import Assessment, Certainty, Thresholds
from ontoshell.model.errors import Blocked, StatementError, TimedOut
from ontoshell.model.findings import Finding, Fix, Severity, Span
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanNode, PlanStep, RawPlan
from ontoshell.model.results import Explained
from ontoshell.model.schema import Schema
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.calibration import Calibration
from ontoshell.tuning.estimation.statistics import Statistics
from ontoshell.tuning.figures import about, counted
from ontoshell.tuning.plans.locating import Source, step_reader
from ontoshell.tuning.plans.shares import steps_of
from ontoshell.tuning.plans.tree import build_plan, rows_touched, scanned_tables
from ontoshell.tuning.rewrites import ANY_ROW, plannable_text, tree_of
from ontoshell.tuning.rules import limits
from ontoshell.tuning.rules.comparison_hints import null_findings, type_findings
from ontoshell.tuning.rules.schema_hints import names_to_survey, schema_findings
from ontoshell.tuning.rules.shortest_hints import shortest_findings, with_shortest_fixes

if TYPE_CHECKING:
    from ontoshell.tuning.estimation.sample import Sample

_TRIVIAL = 1000  # rows touched
_NAME_CODES = ("unknown-label", "unknown-type", "unknown-property", "wrong-direction", "type-mismatch")
_SCHEMA_CODES = (*_NAME_CODES, "no-index", "defeated-index", "stale-statistics")


@frozen
class Request:
    """What one estimate is asked for, apart from the statement."""

    engine: Engine
    parameters: Parameters
    thresholds: Thresholds
    options: RunOptions | None
    engine_advice: bool
    quick: bool  # a statement that is sure to pass may come back without figures or hints
    in_script: bool  # nobody is there to be asked
    reads_data: bool
    timeout: float | None


class Assessing:
    def __init__(
        self,
        request: Request,
        statistics: Statistics,
        calibration: Calibration,
        checked: Assessment,
        resolved: Resolved | None,
    ) -> None:
        self._request, self._statistics, self._calibration = request, statistics, calibration
        self._checked, self._resolved = checked, resolved
        self._engine, self._graph = request.engine, statistics.graph
        self._text, self._write = checked.text, checked.check.write
        self._query = resolved.statement if resolved and isinstance(resolved.statement, s.Query) else None
        self._span = self._query.span if self._query else Span(0, len(checked.text))
        written = tree_of(self._text) if self._query else None
        self._is_inlined = written != self._query
        compiled = self._engine.capabilities.exact_expressions
        self._read = plannable_text(self._text, written, write=self._write, compiled=compiled)
        self._describe: Callable[[RawPlan], PlanStep | None] = lambda _: None
        self._table_rows: dict[str, float] = {}

    def assessment(self, fresh_statistics: Callable[[], Statistics]) -> Assessment:
        request, sample = self._request, None
        figures = self._planned(self._explain())
        schema = self._schema()
        if (
            self._resolved
            and self._query
            and not (request.quick and self._is_trivial(figures, self._query, schema))
        ):
            figures, sample = self._sampled(figures, self._resolved)
        else:
            rows, cost = 0 if self._write else figures.estimated_rows or 0, figures.estimated_cost or 0
            found = (
                *limits.row_findings(self._query, rows, request.thresholds),
                *limits.cost_findings(cost, math.inf, self._span, request.thresholds),
            )
            figures = replace(figures, findings=found)
        hints = [*self._hints(figures.explained, schema, sample)]
        doubtful = _NAME_CODES if request.quick else _SCHEMA_CODES
        if not self._statistics.is_fresh and any(each.code in doubtful for each in hints):
            self._statistics = fresh_statistics()
            hints = [*self._hints(figures.explained, self._schema(), sample)]
        findings = with_shortest_fixes([*figures.findings, *hints, *self._engine_advice(figures)])
        if self._is_inlined:  # An edit would rest on clauses that are not in the text.
            findings = [replace(each, fix=None) if each.fix and each.fix.edits else each for each in findings]
        return replace(figures, findings=tuple(findings), plan=self._plan(figures.explained, sample))

    @property
    def _planned_up_to(self) -> int:
        """Where a write's reading part ends."""
        return len(self._read or "") - (len(ANY_ROW) if self._write else 0)

    def _plan(self, explained: Explained | None, sample: Sample | None) -> PlanNode | None:
        if explained is None:
            return None
        source = Source(self._text, self._resolved, self._planned_up_to) if self._resolved else None
        return build_plan(explained.plan, self._describe, source, sample)

    def _explain(self) -> Explained | None:
        if self._read is None:
            return None
        missing = self._checked.missing_parameters
        try:
            with shielded(self._engine):
                values = {**dict.fromkeys(missing), **self._request.parameters}
                explained = self._engine.explain(self._graph, self._read, values)
                self._describe = step_reader(self._engine, self._graph, explained)
                return explained
        except StatementError:
            # The fault may lie in what was tried in the statement's place: a null, or a write's reading part.
            if self._write or missing:
                return None
            raise

    def _planned(self, explained: Explained | None) -> Assessment:
        if explained is None:
            return self._checked
        if names := sorted({scan["Relation Name"] for scan in scanned_tables(explained.plan)}):
            self._table_rows = table_rows(self._engine, names)
        return replace(
            self._checked,
            estimated_rows=explained.plan["Plan"]["Plan Rows"],
            estimated_cost=explained.plan["Plan"]["Total Cost"],
            rows_touched=rows_touched(explained.plan, self._table_rows),
            explained=explained,
            certainty=Certainty.GUESS,
        )

    def _schema(self) -> Schema:
        """It serves only hints, so a statement doesn't wait for it."""
        if self._resolved:
            with suppress(Blocked, TimedOut):
                return self._statistics.schema(self._engine, self._surveyed(self._resolved))
        return Schema()

    def _surveyed(self, resolved: Resolved) -> frozenset[str] | None:
        if not self._request.reads_data:
            return frozenset()
        store = self._engine.store(self._graph)
        return names_to_survey(resolved, len(store.labels) + len(store.types))

    def _is_trivial(self, figures: Assessment, query: s.Query, schema: Schema) -> bool:
        """A small read of one node or relationship, for which no sample could change the verdict."""
        parts = [node for node in skim(query) if isinstance(node, s.PathPattern | s.Unwind | s.CallProcedure)]
        match parts:
            case [s.PathPattern(relationships=[] | [s.RelationshipPattern(length=None)])] if not self._write:
                is_small = figures.rows_touched is not None and figures.rows_touched < _TRIVIAL
                most = 2 * self._statistics.size if schema.labels else math.inf
                return (
                    is_small
                    and most <= self._request.thresholds.rows
                    and self._request.thresholds.seconds is None
                    and (figures.estimated_cost or 0) <= self._request.thresholds.cost
                )
        return False

    def _sampled(self, figures: Assessment, resolved: Resolved) -> tuple[Assessment, Sample]:
        # Imported here so that a script of simple statements starts without them.
        from ontoshell.tuning.estimation.sampling import Sampling
        from ontoshell.tuning.rules.sizing import Sizing, from_planned_end, planned_starts

        request, explained = self._request, figures.explained
        sampling = Sampling(self._engine, self._graph, request.reads_data, request.timeout)
        lists_paths = explained is None or explained.compiled.lists_paths
        take = partial(
            sampling.statement,
            self._text,
            resolved,
            request.parameters,
            request.options,
            lists_paths=lists_paths,
            weighs_losses=not request.in_script,
        )
        sample = take()
        if explained and (starts := planned_starts(sample, explained.plan)):
            sample = from_planned_end(sample, take(walks_forwards=True), starts)
        sizing = Sizing(sample, explained.plan if explained else None, self._table_rows)
        suffix = " for each row of the file" if sample.for_each_record else ""
        figures = replace(
            figures,
            effects=tuple(effect.words + suffix for effect in sample.effects.all()),
            changed=sample.effects.count("changed", "deleted"),
            created=sample.effects.count("created", "merged"),
            mass_loss=sample.mass_loss,
        )
        if not sample.for_each_record:
            figures = replace(figures, work=sizing.work, seconds=self._calibration.seconds(sizing.work))
        if self._read is not None:
            planned, is_exact = figures.estimated_rows, sample.certainty is Certainty.EXACT
            rows = round(sample.rows) if is_exact else max(1, round(sample.rows))
            if planned is not None and not (
                request.reads_data or is_exact or sample.traversals or figures.missing_parameters
            ):
                rows = round(planned)  # its statistics are then all that is known of the data
            figures = replace(
                figures,
                estimated_rows=rows,
                planner_rows=None if planned is None or about(planned) == about(rows) else planned,
                rows_touched=max(sample.touched, sizing.paths, rows) if explained else None,
                certainty=sample.certainty,
                rows_range=(sample.low, sample.high) if sample.certainty is Certainty.RANGE else None,
            )
        findings = sizing.findings(figures, resolved, request.thresholds, in_script=request.in_script)
        return replace(figures, findings=tuple(findings)), sample

    def _hints(self, explained: Explained | None, schema: Schema, sample: Sample | None) -> Iterator[Finding]:
        if not (resolved := self._resolved):
            return
        # A script's writes often tidy up what may not be there.
        only_typos = self._request.quick and self._write
        yield from schema_findings(
            self._text, resolved, schema, only_typos=only_typos, surveyed=self._surveyed(resolved)
        )
        request, text = self._request, self._text
        yield from null_findings(text, resolved)
        yield from type_findings(text, resolved, schema, request.parameters)
        if not sample:
            return
        from ontoshell.tuning.estimation.sampling import Sampling
        from ontoshell.tuning.rules.blowup_hints import blowup_findings
        from ontoshell.tuning.rules.index_hints import IndexHints
        from ontoshell.tuning.rules.optional_hints import multiplied_findings

        yield from shortest_findings(text, resolved, self._accepts)
        yield from multiplied_findings(text, resolved, sample.stages, self._accepts)
        yield from blowup_findings(text, resolved, sample, schema, self._accepts)
        operators = steps_of(explained.plan["Plan"]).walk() if explained else ()
        sampling = Sampling(self._engine, self._graph, request.reads_data, request.timeout)
        with suppress(Blocked, TimedOut):
            yield from IndexHints(
                text,
                resolved,
                schema,
                request.parameters,
                steps=[step for each in operators if (step := self._describe(each.raw))],
                planned_up_to=self._planned_up_to if explained else 0,
                share_of=sampling.selectivity if request.reads_data else None,
                capabilities=self._engine.capabilities,
            ).findings(sample.selectivities)

    def _accepts(self, fix: Fix) -> bool:
        """Whether the engine would run the rewritten statement, and read it rightly."""
        engine, text = self._engine, fix.apply(self._text)
        values = {**dict.fromkeys(self._checked.missing_parameters), **self._request.parameters}
        with suppress(StatementError), shielded(engine):
            if not engine.check(text).ok:
                return False
            if not engine.capabilities.exact_expressions and not self._write:
                engine.explain(self._graph, text, values)
            return all(each.severity is Severity.HINT for each in engine.findings(self._graph, text, values))
        return False

    def _engine_advice(self, figures: Assessment) -> Iterator[Finding]:
        """It stands even where our own figures show a false alarm, which it then says."""
        advisor = self._engine.advisor
        if not (advisor and self._request.engine_advice and figures.explained and not self._write):
            return
        verdict = advisor.verdict(self._graph, self._text)
        is_harmless = not figures.warnings and figures.certainty is not Certainty.GUESS
        for finding in verdict.findings if verdict else ():
            if is_harmless and finding.severity is Severity.WARNING:
                rows, touched = counted(figures.estimated_rows or 0, "row"), about(figures.rows_touched or 0)
                message = f"{finding.message.rstrip('.')}. A sample shows it to be a false alarm: "
                message += f"{rows}, with {touched} touched."
                finding = replace(finding, message=message, is_false_alarm=True)
            yield replace(finding, span=self._span)
