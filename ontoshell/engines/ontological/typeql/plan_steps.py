"""What each node of a TypeQL plan does. Instances are read from `og_node`, and ownerships from `og_adj`."""

import re

from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.model.plans import PlanStep, RawPlan, StepKind

_TYPE_IDS = re.compile(r"\btype_id = (?:ANY \('\{([\d,]*)\}|(\d+))")
_TITLES = {"og_adj": "has", "og_role_player": "links"}


def plan_step(catalogue: Catalogue, node: RawPlan) -> PlanStep | None:
    table = node.get("Relation Name", "")
    sought = node.get("Index Cond") or node.get("Recheck Cond") or ""
    if table in _TITLES:
        kind = StepKind.EXPAND if re.search(r"\b(src|edge_id|player_id) =", sought) else StepKind.SCAN
        return PlanStep(kind, f"{'follow' if kind is StepKind.EXPAND else 'scan'} {_TITLES[table]}")
    if node["Node Type"] == "Function Scan" and node.get("Function Name") == "unnest":
        return PlanStep(StepKind.EXPAND, "each attribute")
    if table == "og_node":
        found = _TYPE_IDS.search(f"{sought} {node.get('Filter', '')}")
        ids = map(int, re.findall(r"\d+", found[1] or found[2] or "")) if found else ()
        names = [catalogue.by_id[each].name for each in ids if each in catalogue.by_id]
    elif not (names := [each.name for each in catalogue.types.values() if each.table == f"og_data.{table}"]):
        return None
    tops = tuple(name for name in names if not set(catalogue.lineage(name)[1:]) & set(names))
    shown = " or ".join(tops) or "any instance"
    if re.search(r"\bval\b", sought):
        return PlanStep(StepKind.INDEX, f"index on {shown}", labels=tops)
    if re.search(r"\bid =", sought):
        return PlanStep(StepKind.LOOKUP, f"look up {shown}", labels=tops)
    return PlanStep(StepKind.SCAN, f"scan {shown}", labels=tops)
