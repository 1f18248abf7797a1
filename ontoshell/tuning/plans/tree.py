"""PostgreSQL's plan as a tree in the graph's own words, and the figures that can be read off it."""

import hashlib
from collections.abc import Callable, Mapping

from ontoshell.model.frozen import frozen
from ontoshell.model.plans import Actuals, PlanNode, PlanStep, RawPlan
from ontoshell.tuning.figures import counted, exactly
from ontoshell.tuning.plans.shares import Step, divide_cost, divide_time, steps_of

MISESTIMATE = 10.0

# For the nodes that touch no graph data, which the engine leaves unworded.
_TITLES = {
    "Aggregate": "aggregate",
    "Append": "combine",
    "Bitmap Index Scan": "find in the index",
    "BitmapAnd": "intersect index matches",
    "BitmapOr": "unite index matches",
    "CTE Scan": "read earlier rows",
    "Function Scan": "unwind",
    "Gather": "gather from workers",
    "Gather Merge": "gather from workers, in order",
    "Group": "group",
    "Hash": "build a lookup table",
    "Incremental Sort": "sort",
    "Materialize": "keep rows for reuse",
    "Memoize": "cache lookups",
    "Merge Append": "combine in order",
    "ProjectSet": "unwind",
    "Recursive Union": "repeat, hop by hop",
    "Result": "compute",
    "SetOp": "leave out what was seen",
    "Subquery Scan": "pass rows on",
    "Unique": "distinct",
    "Values Scan": "constant rows",
    "WindowAgg": "number rows",
    "WorkTable Scan": "paths so far",
}
_JOIN_METHODS = {"Nested Loop": "row by row", "Hash Join": "by lookup table", "Merge Join": "in sorted order"}
_JOIN_TITLES = {
    "Left": "optional join",
    "Right": "optional join",
    "Semi": "keep rows that match",
    "Right Semi": "keep rows that match",
    "Anti": "keep rows with no match",
    "Right Anti": "keep rows with no match",
}
_CONDITIONS = ("Index Cond", "Hash Cond", "Merge Cond", "Join Filter", "Filter", "Sort Key", "Group Key")
_PAGE_COUNTERS = ("Shared Hit", "Shared Read", "Local Hit", "Local Read", "Temp Read")
_SHAPE = ("Node Type", "Join Type", "Strategy", "Relation Name", "Index Name", "Function Name")


def build_plan(raw: RawPlan, describe: Callable[[RawPlan], PlanStep | None]) -> PlanNode:
    root = steps_of(raw["Plan"])
    profiled = "Actual Loops" in root.raw
    divide_cost(root)
    if profiled:
        divide_time(root)
    whole = sum(step.own for step in root.walk())
    hottest = max(root.walk(), key=lambda step: step.own) if whole and root.children else None

    def node(step: Step, may_stop_early: bool) -> PlanNode:
        children = tuple(node(child, _stops_early(step, child, may_stop_early)) for child in step.children)
        loops = (step.raw["Actual Loops"] or 1) if profiled else step.loops
        described = describe(step.raw)
        return PlanNode(
            title=described.title if described else _title(step),
            postgres=_postgres_title(step.raw),
            rows=step.raw["Plan Rows"] * loops,
            cost=step.cost,
            share=step.own / whole if whole else 0.0,
            hot=step is hottest,
            details=_details(step.raw, loops),
            actuals=_actuals(step, children, may_stop_early) if profiled else None,
            children=children,
            step=described,
        )

    return node(root, False)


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

    def streams(step: Step) -> bool:
        if step.is_blocking or step.role == "SubPlan":
            return not any(each.kind in ("CTE Scan", "Recursive Union") for each in step.walk())
        return step.kind == "Recursive Union" or all(map(streams, step.children))

    root = steps_of(raw["Plan"])
    limited = root.kind == "Limit" or [child.kind for child in root.children] == ["Limit"]
    return limited and streams(root) and any(step.kind == "Recursive Union" for step in root.walk())


def rows_touched(raw: RawPlan, table_rows: Mapping[str, float]) -> float:
    """Rows read from tables and indexes, those that a filter then drops included."""

    def touched(step: Step, needed: float) -> float:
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


def _title(step: Step) -> str:
    if step.kind in _JOIN_METHODS:
        return f"{_JOIN_TITLES.get(step.raw['Join Type'], 'join')}, {_JOIN_METHODS[step.kind]}"
    if step.kind == "Aggregate" and "Group Key" in step.raw:
        return "group"
    return _TITLES.get(step.kind, step.kind.lower())


def _postgres_title(raw: RawPlan) -> str:
    words = ["Parallel"] if raw.get("Parallel Aware") else []
    if "Subplan Name" in raw:
        words.insert(0, f"{raw['Subplan Name']}:")
    words.append(raw["Node Type"])
    words += [
        f"({raw[key]})" for key in ("Join Type", "Strategy") if raw.get(key) not in (None, "Inner", "Plain")
    ]
    if "Index Name" in raw:
        words.append(f"using {raw['Index Name']}")
    source = raw.get("Relation Name") or raw.get("CTE Name") or raw.get("Function Name")
    if source:
        words.append(f"on {source}")
    if raw.get("Alias") not in (None, source):
        words.append(raw["Alias"])
    return " ".join(words)


def _details(raw: RawPlan, loops: float) -> tuple[str, ...]:
    details = [
        f"{key}: {', '.join(raw[key]) if isinstance(raw[key], list) else raw[key]}"
        for key in _CONDITIONS
        if key in raw
    ]
    if raw.get("Actual Loops") == 0:
        details.append("never run")
    elif loops > 1:
        details.append(f"runs {counted(loops, 'time')}, for about {counted(raw['Plan Rows'], 'row')} each")
    dropped = (raw.get("Rows Removed by Filter", 0) + raw.get("Rows Removed by Join Filter", 0)) * loops
    if dropped:
        details.append(f"the filter dropped {exactly(round(dropped), 'row')}")
    if raw.get("Sort Space Type") == "Disk" or raw.get("Hash Batches", 1) > 1 or raw.get("Disk Usage"):
        details.append("spilled to disk: a larger work_mem would keep it in memory")
    return tuple(details)


def _stops_early(parent: Step, child: Step, parent_stops_early: bool) -> bool:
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


def _actuals(step: Step, children: tuple[PlanNode, ...], may_stop_early: bool) -> Actuals:
    raw = step.raw
    ratio = max(1.0, raw["Actual Rows"]) / max(1.0, raw["Plan Rows"])
    counts_rows = raw["Actual Loops"] and step.kind not in ("BitmapAnd", "BitmapOr")
    far_off = ratio >= MISESTIMATE or (ratio <= 1 / MISESTIMATE and not may_stop_early)
    return Actuals(
        rows=raw["Actual Rows"] * raw["Actual Loops"],
        loops=raw["Actual Loops"],
        own_ms=step.own,
        total_ms=step.own + sum(child.actuals.total_ms for child in children if child.actuals),
        pages=_pages(raw),
        misestimate=ratio if counts_rows and far_off else None,
    )


def _pages(raw: RawPlan) -> int:
    return sum(int(raw.get(f"{counter} Blocks", 0)) for counter in _PAGE_COUNTERS)
