"""A statement's sample held against its plan: how much work it is, and which limits it passes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved
from ontoshell.model.assessment import Assessment, Thresholds
from ontoshell.model.findings import Finding, Severity, Span
from ontoshell.model.plans import RawPlan
from ontoshell.tuning.estimation.sample import Sample, Traversal
from ontoshell.tuning.plans.shares import steps_of
from ontoshell.tuning.plans.tree import recursions, walks_on_demand
from ontoshell.tuning.rewrites import reads_nothing
from ontoshell.tuning.rules import limits
from ontoshell.tuning.rules.products import MAX_ROWS_PER_LOOKUP, Product, products_in

# In the planner's units, for comparing the sample's work with the limit on cost.
_COST_OF_A_ROW = 0.05
_LEAST_COST = 1000
_MARGIN_FOR_GUESSES = 10
_WORK_OF_A_WRITE = 100
_WORK_OF_PLANNING = 2000  # for each hop and variable
_MOSTLY_KEPT = 0.05
_ROOM_FOR_ERROR = 0.8


class Sizing:
    def __init__(self, sample: Sample, plan: RawPlan | None, table_rows: Mapping[str, float]) -> None:
        self._sample, self._plan = sample, plan
        self.traversals = _as_planned(sample, plan) if plan else sample.traversals
        self.paths = sum(each.paths for each in self.traversals)
        self.peak = max([sample.rows, self.paths, *(stage.rows_after for stage in sample.stages)])
        joined = sum(len(stage.variables) for stage in sample.stages if stage.kind == "hop")
        written = sum(effect.count for effect in sample.effects.all())
        self.work = sample.work + written * _WORK_OF_A_WRITE + joined * _WORK_OF_PLANNING
        self.work += _rereading(plan, table_rows, max(1.0, self.peak)) * sample.needed if plan else 0

    def findings(
        self, figures: Assessment, resolved: Resolved, thresholds: Thresholds, *, in_script: bool
    ) -> list[Finding]:
        sample, text, query = self._sample, figures.text, resolved.statement
        assert isinstance(query, s.Query)
        seconds = math.sqrt(math.prod(figures.seconds or (0, 0)))
        limit = limits.USUAL_SECONDS if thresholds.seconds is None else thresholds.seconds
        rows = 0 if figures.check.write else figures.estimated_rows or 0
        # The share of the paths that would keep to every limit.
        room = _ROOM_FOR_ERROR * min(thresholds.rows / max(1.0, rows), limit / max(1e-9, seconds))
        found = [
            *self._product_findings(text, resolved, thresholds, in_script),
            *limits.path_findings(text, self.traversals, self.paths * room, thresholds, holds=True),
            *(() if reads_nothing(query) else limits.write_findings(sample.effects, thresholds)),
        ]
        # A guess is no truer than the planner's figure, so only with it does it stop a script.
        is_borne_out = (
            sample.is_work_sure or bool(self.traversals) or (figures.planner_rows or rows) > thresholds.rows
        )
        found += limits.row_findings(query, rows, thresholds, holds=is_borne_out or not in_script)
        sampled = _LEAST_COST + self.work * _COST_OF_A_ROW * (
            1 if sample.is_work_sure else _MARGIN_FOR_GUESSES
        )
        if in_script and self._plan:  # only paths that the graph really has may stop a script
            imagined = _imagined_cost(self.traversals, self._plan)
            sampled = min(sampled, (figures.estimated_cost or 0) - imagined) if imagined else sampled
        found += limits.cost_findings(figures.estimated_cost or 0, sampled, query.span, thresholds)
        if not any(finding.severity is Severity.WARNING for finding in found):
            longest = max(self.traversals, key=lambda each: each.paths, default=None)
            fix = limits.depth_fix(longest, longest.paths * room) if longest else None
            found += limits.time_findings(
                figures.seconds or (0, 0),
                max(self.peak, sample.touched),
                query.span,
                fix,
                thresholds,
                in_script=in_script,
            )
        exploding = {finding.span for finding in found if finding.code == "exploding-path"}
        return found + [each for each in limits.unbounded_findings(text, query) if each.span not in exploding]

    def _product_findings(
        self, text: str, resolved: Resolved, thresholds: Thresholds, in_script: bool
    ) -> Iterator[Finding]:
        factors: dict[Span, float] = {}
        for stage in self._sample.stages:
            factors[stage.span] = factors.get(stage.span, 1.0) * stage.factor
        for product in products_in(text, resolved, factors):
            holds = limits.is_large(product, thresholds)
            if in_script and product.rows <= thresholds.rows and self._is_planned_as_lookups(product):
                holds = False
            yield limits.product_finding(product, holds=holds, with_figures=not self._sample.for_each_record)

    def _is_planned_as_lookups(self, product: Product) -> bool:
        """Whether only the sample shows it to be a product. Short of the row limit, that stops no script."""
        others = [part.rows for part in product.parts if not part.is_looked_up]
        if len(others) > 1:
            return False
        steps = steps_of(self._plan["Plan"]).walk() if self._plan else ()
        planned = max((step.raw["Plan Rows"] for step in steps if step.kind == "Nested Loop"), default=0)
        return bool(planned <= math.prod(others) * MAX_ROWS_PER_LOOKUP ** (len(product.parts) - len(others)))


def planned_starts(sample: Sample, plan: RawPlan) -> float | None:
    """From how many nodes the plan begins its one walk, if that may be the other end than the sample's."""
    match sample.traversals, recursions(plan):
        case [traversal], [recursion] if traversal.backwards and recursion.starts > 10 * traversal.starts:
            return None if traversal.from_whole_label else recursion.starts
    return None


def from_planned_end(sample: Sample, forwards: Sample, starts: float) -> Sample:
    """The rows of one sample with the work of the other, if that is nearer to what the plan does."""
    ours, theirs = sample.traversals[0], next(iter(forwards.traversals), None)
    if not theirs or starts / max(1.0, ours.starts) < theirs.starts / starts:
        return sample
    traversal = replace(theirs, from_wrong_end=theirs.paths > 10 * ours.paths)
    return replace(sample, work=forwards.work, touched=forwards.touched, traversals=[traversal])


def _as_planned(sample: Sample, plan: RawPlan) -> list[Traversal]:
    """The sample's paths, corrected by what the plan shows of how they are walked."""
    found = list(sample.traversals)
    if 0 < sample.needed < 1 and walks_on_demand(plan):
        # A LIMIT ends a walk soon only if few of its paths are dropped: a rare match may not exist at all.
        rows = sample.rows / sample.needed
        found = [
            _cut_short(each, sample.needed) if rows >= each.paths * _MOSTLY_KEPT else each for each in found
        ]
    return found


def _cut_short(traversal: Traversal, needed: float) -> Traversal:
    """Paths that are too short are walked all the same."""
    depths = enumerate(traversal.levels, 1)
    return replace(
        traversal,
        levels=[paths * (needed if depth >= traversal.bounds.minimum else 1) for depth, paths in depths],
    )


def _imagined_cost(traversals: Sequence[Traversal], plan: RawPlan) -> float:
    """The planner takes every recursion for about a hundred rows, even one that climbs three steps."""
    planned = recursions(plan)
    rows = sum(recursion.rows for recursion in planned)
    if not rows or not traversals or any(each.shortest for each in traversals):
        return 0.0
    real = sum(each.starts + each.paths for each in traversals)
    return sum(recursion.cost for recursion in planned) * max(0.0, 1 - real / rows)


def _rereading(plan: RawPlan, table_rows: Mapping[str, float], most_loops: float) -> float:
    """The rows of tables that the plan reads whole, often where the sample could use an index or a hash."""
    return sum(
        table_rows.get(step.raw["Relation Name"], 0) * min(step.loops, most_loops) / 2
        for step in steps_of(plan["Plan"]).walk()
        if step.kind == "Seq Scan"
    )
