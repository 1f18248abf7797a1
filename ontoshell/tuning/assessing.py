"""One statement's estimate: which figures come from the planner, which from degrees, and what they raise."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.engines.isolation import shielded
from ontoshell.engines.planner import table_rows
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.model.assessment import Assessment, Thresholds
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Finding, Severity, Span
from ontoshell.model.plans import PlanStep, RawPlan, StepKind
from ontoshell.model.results import Explained
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.forecast import Forecast, forecast
from ontoshell.tuning.estimation.graph_shape import GraphShape
from ontoshell.tuning.estimation.planner import EnginePlanner
from ontoshell.tuning.estimation.statistics import Statistics
from ontoshell.tuning.figures import about
from ontoshell.tuning.plans.tree import (
    build_plan,
    recursions,
    rows_touched,
    scanned_tables,
    walks_on_demand,
)
from ontoshell.tuning.rewrites import ANY_ROW, plannable_text, reads_nothing
from ontoshell.tuning.rules import limits
from ontoshell.tuning.rules.index_hints import index_findings
from ontoshell.tuning.rules.schema_hints import schema_findings

_DEAREST_ROW = 1000  # in the planner's units
_AGREEMENT = 1.5
_MOSTLY_KEPT = 0.05


class Assessing:
    def __init__(
        self,
        engine: Engine,
        statistics: Statistics,
        thresholds: Thresholds,
        checked: Assessment,
        query: s.Query | None,
        parameters: Parameters,
        options: RunOptions | None,
    ) -> None:
        self._options = options
        self._engine, self._statistics, self._thresholds = engine, statistics, thresholds
        self._checked, self._query, self._parameters = checked, query, parameters
        self._graph, self._text, self._write = statistics.graph, checked.text, checked.check.write
        self._span = query.span if query else Span(0, len(checked.text))
        self._read = plannable_text(self._text, query, write=self._write)
        self._describe: Callable[[RawPlan], PlanStep | None] = lambda _: None
        self._expected: Forecast | None = None

    def assessment(self, *, engine_advice: bool, quick: bool) -> Assessment:
        explained = self._explain()
        expected = self._forecast(self._query, explained) if self._query else None
        if expected and expected.walks and explained:
            expected = _as_planned(expected, explained.plan)
        self._expected = expected
        figures = self._figures(explained, expected)
        findings = list(self._size_findings(figures, expected))
        if expected and not any(finding.severity is Severity.WARNING for finding in findings):
            findings += limits.gathering_findings(expected.gathered, self._span, self._thresholds)
        if self._query and expected:
            findings += self._hints(self._query, explained, expected, quick)
        if engine_advice and explained and not self._write and self._engine.advisor:
            verdict = self._engine.advisor.verdict(self._graph, self._text)
            findings += (replace(each, span=self._span) for each in verdict.findings) if verdict else ()
        return replace(figures, findings=tuple(findings))

    def changes_at_most(self, limit: float) -> bool:
        """Whether the statement just assessed would keep to the limit with any other values too."""
        if self._statistics.size <= limit:
            return True
        # Its counts last as long as the verdict that rests on them.
        planner = EnginePlanner(self._engine, self._statistics, {}, self._statistics.answers, math.inf)
        expected = self._expected
        return bool(expected and not expected.walks and expected.spread.stays_within(limit, planner))

    def _explain(self) -> Explained | None:
        if self._read is None:
            return None
        missing = self._checked.missing_parameters
        try:
            with shielded(self._engine):
                values = {**dict.fromkeys(missing), **self._parameters}
                explained = self._engine.explain(self._graph, self._read, values)
                self._describe = self._engine.describe_plan(self._graph, explained)
                return explained
        except StatementError:
            # The fault may lie in what was tried in the statement's place: a null, or a write's reading part.
            if self._write or missing:
                return None
            raise

    def _forecast(self, query: s.Query, explained: Explained | None) -> Forecast:
        reads = s.walk(query, lambda node: not isinstance(node, s.Create))
        has_hops = any(isinstance(node, s.RelationshipPattern) for node in reads)
        degrees = self._statistics.sampled_degrees(self._engine) if has_hops else ()
        shape = GraphShape(self._statistics.schema, degrees)
        cost = explained.plan["Plan"]["Total Cost"] if explained else 0.0
        statistics = self._statistics
        planner = EnginePlanner(
            self._engine, statistics, self._parameters, statistics.counts, cost, self._options
        )
        lists_paths = explained is None or explained.compiled.lists_paths
        return forecast(self._text, query, self._parameters, shape, planner, lists_paths=lists_paths)

    def _figures(self, explained: Explained | None, expected: Forecast | None) -> Assessment:
        figures = self._checked
        if explained:
            root = explained.plan["Plan"]
            figures = replace(
                figures,
                estimated_rows=root["Plan Rows"],
                estimated_cost=root["Total Cost"],
                rows_touched=rows_touched(explained.plan, self._table_rows(explained.plan)),
                explained=explained,
                plan=build_plan(explained.plan, self._describe),
            )
        if expected is None:
            return figures
        suffix = " for each row of the file" if expected.for_each_record else ""
        figures = replace(figures, effects=tuple(effect.words + suffix for effect in expected.effects.all()))
        if self._read is None or not self._prefers(expected, figures.estimated_rows):
            return figures
        touched = max(figures.rows_touched or 0, expected.touched if expected.walks else 0)
        rows, planned = max(1, round(expected.rows)) if expected.rows else 0, figures.estimated_rows
        return replace(
            figures,
            estimated_rows=rows,
            planner_rows=None if planned is None or about(planned) == about(rows) else planned,
            rows_touched=touched if explained else None,
        )

    def _prefers(self, expected: Forecast, planner_rows: float | None) -> bool:
        """The planner's figure stands, except where it is blind."""
        if planner_rows is None or expected.walks or self._checked.missing_parameters:
            return True
        ratio = max(1.0, expected.rows) / max(1.0, planner_rows)
        return expected.knows_better and not 1 / _AGREEMENT <= ratio <= _AGREEMENT

    def _table_rows(self, plan: RawPlan) -> dict[str, float]:
        names = sorted({scan["Relation Name"] for scan in scanned_tables(plan)})
        return table_rows(self._engine, names) if names else {}

    def _size_findings(self, figures: Assessment, expected: Forecast | None) -> Iterator[Finding]:
        if expected:
            yield from limits.product_findings(expected.products, with_figures=not expected.for_each_record)
            yield from limits.walk_findings(self._text, expected.walks, self._thresholds)
        if expected and self._query and not reads_nothing(self._query):
            yield from limits.write_findings(expected.effects, self._thresholds)
        if figures.estimated_rows and not self._write:
            yield from limits.row_findings(self._query, figures.estimated_rows, self._thresholds)
        is_fiction = bool(
            expected
            and expected.planner_inflated
            and (self._statistics.size + expected.touched + expected.rows) * _DEAREST_ROW
            < self._thresholds.cost
        )
        cost = figures.estimated_cost or 0
        imagined = _imagined_cost(expected, figures.explained.plan) if expected and figures.explained else 0
        yield from limits.cost_findings(
            cost, self._span, self._thresholds, is_fiction=is_fiction, for_real_paths=cost - imagined
        )

    def _hints(
        self, query: s.Query, explained: Explained | None, expected: Forecast, quick: bool
    ) -> Iterator[Finding]:
        schema = self._statistics.schema
        # A script's writes often tidy up what may not be there.
        yield from schema_findings(self._text, query, schema, only_typos=quick and self._write)
        steps = map(self._describe, scanned_tables(explained.plan) if explained else ())
        scanned = {label for step in steps if step and step.kind is StepKind.SCAN for label in step.labels}
        planned_up_to = len(self._read or "") - (len(ANY_ROW) if self._write else 0) if explained else 0

        def is_read_whole(node: s.NodePattern) -> bool | None:
            if node.span.start >= planned_up_to:
                return None
            return node.label_names[0] in scanned

        yield from index_findings(
            self._text,
            query,
            expected.scans,
            schema,
            is_read_whole,
            lambda advice: self._engine.index_definition(self._graph, advice.label, advice.key).cypher,
        )


def _imagined_cost(expected: Forecast, plan: RawPlan) -> float:
    """The planner takes every recursion for about a hundred rows, even one that climbs three steps."""
    planned = recursions(plan)
    rows = sum(recursion.rows for recursion in planned)
    if not rows or not expected.walks or any(walk.shortest for walk in expected.walks):
        return 0.0
    real = sum(walk.starts + walk.paths for walk in expected.walks)
    return sum(recursion.cost for recursion in planned) * max(0.0, 1 - real / rows)


def _as_planned(expected: Forecast, plan: RawPlan) -> Forecast:
    """The forecast's walks, corrected by what the plan shows of how they are done."""
    walks = list(expected.walks)
    starts = [recursion.starts for recursion in recursions(plan)]
    if len(walks) == len(starts) == 1 and walks[0].backwards and starts[0] > 10 * walks[0].starts:
        walks = [replace(walks[0], starts=starts[0], from_wrong_end=True)]
    if 0 < expected.needed < 1 and walks_on_demand(plan):
        # A LIMIT ends a walk soon only if few of its paths are dropped: a rare match may not exist at all.
        rows = expected.rows / expected.needed
        walks = [
            replace(walk, needed=expected.needed) if rows >= walk.paths * _MOSTLY_KEPT else walk
            for walk in walks
        ]
    if walks == list(expected.walks):
        return expected
    return replace(expected, walks=walks, touched=sum(walk.paths for walk in walks))
