"""PostgreSQL's plan as a tree in the graph's own words, and the figures that can be read off it."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from ontoshell.model.frozen import frozen
from ontoshell.model.plans import Actuals, PlanNode, PlanStep, RawPlan
from ontoshell.tuning.plans import wording
from ontoshell.tuning.plans.folding import folded
from ontoshell.tuning.plans.locating import Locating, Place, Source
from ontoshell.tuning.plans.row_counts import RowCount, row_counts
from ontoshell.tuning.plans.sampled_rows import sampled_rows
from ontoshell.tuning.plans.shares import Operator, divide_cost, divide_time, steps_of

if TYPE_CHECKING:
    from ontoshell.tuning.estimation.sample import Sample

MISESTIMATE = 10.0

_PAGE_COUNTERS = ("Shared Hit", "Shared Read", "Local Hit", "Local Read", "Temp Read")
_SHAPE = ("Node Type", "Join Type", "Strategy", "Relation Name", "Index Name", "Function Name")


def build_plan(
    raw: RawPlan,
    describe: Callable[[RawPlan], PlanStep | None],
    source: Source | None = None,
    sample: Sample | None = None,
) -> PlanNode:
    """With a `source`, steps name their variables and filters. A `sample` must be of that source."""
    root = steps_of(raw["Plan"])
    profiled = "Actual Loops" in root.raw
    divide_cost(root)
    if profiled:
        divide_time(root)
    whole, counts = sum(step.own for step in root.walk()), row_counts(root)
    described = {step: describe(step.raw) for step in root.walk()}
    located = Locating(source, root, described) if source else None
    sampled = sampled_rows(source, sample, root, located) if source and sample and located else {}

    def node(step: Operator, may_stop_early: bool) -> PlanNode:
        children = tuple(node(child, _stops_early(step, child, may_stop_early)) for child in step.children)
        count, own, place = counts[step], described[step], located.places[step] if located else Place()
        ratio = _ratio(sampled.get(step, count.planned), count.planned)
        plain = PlanNode(
            title=place.title or (own.title if own else wording.operator_title(step.raw)),
            postgres=wording.postgres_title(step.raw),
            rows=count.planned,
            cost=step.cost,
            share=step.own / whole if whole else 0.0,
            details=wording.details(step.raw, count),
            actuals=_actuals(step, count, children, may_stop_early) if profiled else None,
            children=children,
            step=own,
            filters=tuple(each.text for each in place.filters),
            spans=tuple(place.spans),
            sampled_rows=sampled[step] if max(ratio, 1 / ratio) >= MISESTIMATE else None,
        )
        return folded(plain, step.raw)

    plan = node(root, False)
    if whole and plan.children:
        plan = _with_hot_spot(plan, max(plan.walk(), key=lambda each: each.share))
    return replace(plan, statement=source.text[: source.end] if source else "")


def _with_hot_spot(node: PlanNode, hottest: PlanNode) -> PlanNode:
    children = tuple(_with_hot_spot(child, hottest) for child in node.children)
    return replace(node, hot=node is hottest, children=children)


def _ratio(rows: float, planned: float) -> float:
    return max(1.0, rows) / max(1.0, planned)


def pages_touched(raw: RawPlan) -> int:
    """Pages found in memory or read, which unlike time is the same from run to run."""
    return _pages(raw["Plan"])


def plan_fingerprint(raw: RawPlan) -> str:
    """The same for plans that do the same steps on the same tables and indexes, whatever their figures."""

    def shape(plan: RawPlan) -> list[object]:
        return [*(plan.get(key) for key in _SHAPE), [shape(child) for child in plan.get("Plans", ())]]

    return hashlib.sha256(repr(shape(raw["Plan"])).encode()).hexdigest()[:16]


def scanned_tables(raw: RawPlan) -> list[RawPlan]:
    """The nodes that read a whole table."""
    return [step.raw for step in steps_of(raw["Plan"]).walk() if step.kind == "Seq Scan"]


@frozen
class Recursion:
    """As the planner sees it, over all the times that it starts."""

    starts: float
    rows: float
    cost: float


def recursions(raw: RawPlan) -> list[Recursion]:
    root = steps_of(raw["Plan"])
    divide_cost(root)
    return [
        Recursion(step.loops, child.raw["Plan Rows"] * step.loops, child.cost)
        for step in root.walk()
        for child in step.children
        if child.kind == "Recursive Union"
    ]


def walks_on_demand(raw: RawPlan) -> bool:
    """Whether a LIMIT on top can stop every recursion early, as nothing between them reads ahead."""

    def streams(step: Operator) -> bool:
        if step.is_blocking or step.role == "SubPlan":
            return not any(each.kind in ("CTE Scan", "Recursive Union") for each in step.walk())
        return step.kind == "Recursive Union" or all(map(streams, step.children))

    root = steps_of(raw["Plan"])
    limited = root.kind == "Limit" or [child.kind for child in root.children] == ["Limit"]
    return limited and streams(root) and any(step.kind == "Recursive Union" for step in root.walk())


def rows_touched(raw: RawPlan, table_rows: Mapping[str, float]) -> float:
    """Rows read from tables and indexes, those that a filter then drops included."""

    def touched(step: Operator, needed: float) -> float:
        rows = float(step.raw["Plan Rows"])
        if step.is_blocking and step.kind != "Bitmap Heap Scan":
            needed = 1.0
        elif step.kind == "Limit":
            needed *= min(1.0, rows / max(1.0, step.children[-1].raw["Plan Rows"]))
        own = 0.0
        if "Relation Name" in step.raw:
            whole_table = table_rows.get(step.raw["Relation Name"], rows)
            own = (whole_table if step.kind == "Seq Scan" else rows) * step.loops * needed
        return own + sum(touched(child, needed) for child in step.children)

    return touched(steps_of(raw["Plan"]), 1.0)


def _stops_early(parent: Operator, child: Operator, parent_stops_early: bool) -> bool:
    """Whether `child` may have been left with rows that nobody asked for."""
    if child.role in ("InitPlan", "SubPlan"):
        return True  # read on demand: EXISTS takes one row, and a CTE only what its readers take
    if parent.kind == "Limit":
        reached = parent.raw.get("Actual Rows", 0) >= parent.raw["Plan Rows"]
        return parent_stops_early or bool(reached)
    if parent.kind == "Merge Join" or "Run Condition" in parent.raw:
        return True
    if parent.kind == "Hash Join" and any(other.raw.get("Actual Rows") == 0 for other in parent.children):
        return child.raw.get("Actual Rows") != 0 or parent_stops_early
    if parent.kind == "Nested Loop" and child.role == "Inner":
        return parent_stops_early or parent.raw["Join Type"] in ("Semi", "Anti") or parent.raw["Inner Unique"]
    return parent_stops_early and not parent.is_blocking


def _actuals(
    step: Operator, count: RowCount, children: tuple[PlanNode, ...], may_stop_early: bool
) -> Actuals:
    raw, rows, loops = step.raw, count.actual or 0, count.loops or 1
    ratio = _ratio(rows / loops, count.planned / loops)
    counts_rows = raw["Actual Loops"] and step.kind not in ("BitmapAnd", "BitmapOr")
    far_off = ratio >= MISESTIMATE or (ratio <= 1 / MISESTIMATE and not may_stop_early)
    return Actuals(
        rows=rows,
        loops=count.loops,
        own_ms=step.own,
        total_ms=step.own + sum(child.actuals.total_ms for child in children if child.actuals),
        pages=_pages(raw),
        misestimate=ratio if counts_rows and far_off else None,
    )


def _pages(raw: RawPlan) -> int:
    return sum(int(raw.get(f"{counter} Blocks", 0)) for counter in _PAGE_COUNTERS)
