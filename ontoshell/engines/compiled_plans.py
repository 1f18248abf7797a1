"""What the compiler's aliases tell of a plan's nodes, on any store."""

from collections.abc import Mapping

from ontoshell.model.plans import PlanStep, RawPlan, StepKind, written_alias


def variable_of(meanings: Mapping[str, str], node: RawPlan) -> tuple[str, tuple[str, ...]]:
    """The variable that a table is read for: as it is written, and as `PlanStep.variables`."""
    written = meanings.get(written_alias(node), "()")[1:-1]
    name = written[1:-1].replace("``", "`") if written.startswith("`") else written
    return written, (name,) if written else ()


def derived_step(meanings: Mapping[str, str], node: RawPlan) -> PlanStep | None:
    """For a node that reads no table."""
    title = _derived_rows(meanings, node)
    is_unwind = node["Node Type"] == "Function Scan" and (title or "").startswith(("unwind", "search of"))
    return PlanStep(StepKind.UNWIND if is_unwind else StepKind.PATHS, title) if title else None


def _derived_rows(meanings: Mapping[str, str], node: RawPlan) -> str | None:
    match node["Node Type"]:
        case "Recursive Union":
            return meanings.get(node.get("Subplan Name", "").removeprefix("CTE "))
        case "WorkTable Scan" if node.get("CTE Name") in meanings:
            return "the last step's results"
        case "CTE Scan" if node.get("CTE Name") in meanings:
            return f"results of {meanings[node['CTE Name']]}"
        case "Function Scan":
            return meanings.get(node.get("Alias", ""))
    return None
