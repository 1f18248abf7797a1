"""Words for a plan's operators. Those that touch graph data get theirs from the engine."""

import re

from ontoshell.cypher import syntax as s
from ontoshell.cypher.pattern_graph import PatternEdge, PatternNode
from ontoshell.cypher.printer import to_cypher
from ontoshell.cypher.text import quote_name
from ontoshell.model.plans import PlanStep, RawPlan, StepKind
from ontoshell.tuning.figures import counted, exactly
from ontoshell.tuning.plans.row_counts import RowCount

_TITLES = {
    "Append": "union all",
    "Bitmap Index Scan": "index seek",
    "BitmapAnd": "intersect index matches",
    "BitmapOr": "unite index matches",
    "CTE Scan": "read earlier rows",
    "Function Scan": "unwind",
    "Gather": "gather from workers",
    "Gather Merge": "gather from workers, in order",
    "Incremental Sort": "sort",
    "Merge Append": "union all, in order",
    "ProjectSet": "unwind",
    "Recursive Union": "repeat, hop by hop",
    "Result": "project",
    "SetOp": "except",
    "Subquery Scan": "project",
    "Unique": "distinct",
    "Values Scan": "constant rows",
    "WindowAgg": "window",
    "WorkTable Scan": "paths so far",
}
_JOIN_METHODS = {"Nested Loop": "nested loop", "Hash Join": "hash", "Merge Join": "merge"}
_JOIN_TYPES = {
    "Left": "left join",
    "Right": "right join",
    "Full": "full join",
    "Semi": "semi-join",
    "Right Semi": "semi-join",
    "Anti": "anti-join",
    "Right Anti": "anti-join",
}
_HOP_VERBS = {StepKind.EXPAND: "expand", StepKind.CHECK: "expand into"}
_CONDITIONS = ("Index Cond", "Hash Cond", "Merge Cond", "Join Filter", "Filter", "Sort Key", "Group Key")
_ARROW = re.compile(r"(<?)-\[.*\]-(>?)")


def operator_title(raw: RawPlan) -> str:
    kind = str(raw["Node Type"])
    if method := _JOIN_METHODS.get(kind):
        join = _JOIN_TYPES.get(raw["Join Type"], "" if kind == "Nested Loop" else "join")
        return f"{method} {join}".rstrip()
    if kind == "Aggregate":
        partial = "partial " if raw.get("Partial Mode") == "Partial" else ""
        method = "hash " if raw.get("Strategy") == "Hashed" else "group " if "Group Key" in raw else ""
        return f"{partial}{method}aggregate"
    if kind in ("Subquery Scan", "Result") and ("Filter" in raw or "One-Time Filter" in raw):
        return "filter"
    return _TITLES.get(kind, kind.lower())


def hop_title(step: PlanStep, edge: PatternEdge, origin: PatternNode | None) -> str:
    """The step's title with the hop's two ends around its arrow. `origin` is the end that it starts from."""
    arrow, hop = _ARROW.search(step.title), edge.syntax
    if arrow is None:
        return step.title
    if step.kind is StepKind.PATHS and hop.direction != "both":
        is_backwards = bool(arrow[1]) != (hop.direction == "left")
    else:
        is_backwards = origin is edge.right
    verb = _HOP_VERBS.get(step.kind) or step.title[: arrow.start()].rstrip()
    return f"{verb} {hop_pattern(edge, is_backwards=is_backwards)}"


def hop_pattern(edge: PatternEdge, *, is_backwards: bool) -> str:
    hop = edge.syntax
    bare = s.RelationshipPattern(hop.variable, hop.types, hop.direction, hop.length)
    near, far = (edge.right, edge.left) if is_backwards else (edge.left, edge.right)
    return _end(near) + to_cypher(bare.reversed() if is_backwards else bare) + _end(far)


def _end(node: PatternNode) -> str:
    if not node.binding.anonymous:
        return f"({quote_name(node.binding.name)})"
    return f"(:{quote_name(node.labels[0])})" if node.labels else "()"


def postgres_title(raw: RawPlan) -> str:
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


def details(raw: RawPlan, count: RowCount) -> tuple[str, ...]:
    found = []
    if raw.get("Actual Loops") == 0:
        found.append("never run")
    elif count.loops > 1:
        each = counted(count.planned / count.loops, "row")
        found.append(f"runs {counted(count.loops, 'time')}, planned at about {each} each")
    dropped = raw.get("Rows Removed by Filter", 0) + raw.get("Rows Removed by Join Filter", 0)
    if dropped:
        found.append(f"the filter dropped {exactly(round(dropped * raw['Actual Loops']), 'row')}")
    if raw.get("Sort Space Type") == "Disk" or raw.get("Hash Batches", 1) > 1 or raw.get("Disk Usage"):
        found.append("spilled to disk: a larger work_mem would keep it in memory")
    conditions = (
        f"{key}: {', '.join(raw[key]) if isinstance(raw[key], list) else raw[key]}"
        for key in _CONDITIONS
        if key in raw
    )
    return (*found, *conditions)
