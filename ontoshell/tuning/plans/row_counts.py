"""How many rows each operator gives in all, as planned and as counted.

PostgreSQL gives a rounded mean over an operator's runs. In a parallel plan, each process runs an operator on
either its own part of the rows or a copy of them all, and only the parts add up.
"""

from dataclasses import dataclass

from ontoshell.model.frozen import frozen
from ontoshell.tuning.plans.shares import Operator

_LEADER_SHARE_LOST = 0.3  # for each worker, as the planner has it
_KEEPS_ROWS = ("Gather", "Gather Merge", "Sort", "Hash", "Subquery Scan")


@frozen
class RowCount:
    planned: float
    loops: float
    actual: float | None = None


@dataclass(slots=True)
class _Processes:
    """Those that work below one Gather."""

    divisor: float = 1.0  # by which the planner divided the rows among them
    starts: float = 1.0  # of the Gather


def row_counts(root: Operator) -> dict[Operator, RowCount]:
    counts: dict[Operator, RowCount] = {}

    def count(
        operator: Operator, processes: _Processes, copies: float, spread: float, known: float | None
    ) -> None:
        """`spread` scales the loops that the planner expects of one process to those of all."""
        raw, rows = operator.raw, float(operator.raw["Plan Rows"])
        is_partial = _is_partial(operator)
        if is_partial and rows > 1:  # The planner never goes below one row, however many share it.
            rows *= processes.divisor
        if "Actual Loops" not in raw:
            counts[operator] = RowCount(rows * operator.loops * spread, operator.loops * spread)
        else:
            runs = raw["Actual Loops"]
            actual = raw["Actual Rows"] * runs
            actual = known if known is not None and abs(known - actual) <= runs / 2 else actual
            loops = min(runs, processes.starts) if is_partial else runs / copies
            counts[operator] = RowCount(rows * (loops or 1), loops, actual / copies)
        if is_gather := operator.kind.startswith("Gather"):
            workers = raw.get("Workers Planned", 1)
            divisor = workers + max(0.0, 1 - _LEADER_SHARE_LOST * workers)
            processes = _Processes(divisor, raw.get("Actual Loops") or 1)
        for child in operator.children:
            is_per_row = operator.repeats(child)
            child_copies, child_spread = copies, spread
            if is_per_row and is_partial:
                child_spread *= processes.divisor if operator.children[0].raw["Plan Rows"] > 1 else 1
            elif (is_partial or is_gather or operator.kind == "Materialize") and not _is_partial(child):
                is_copied = processes.divisor > 1 and child.role != "InitPlan"
                child_copies = max(
                    1.0, child.raw.get("Actual Loops", 1) / processes.starts if is_copied else 1
                )
                child_spread = 1.0
            exact = _exact_rows(operator, child, (counts[operator].actual or 0) * copies)
            count(child, processes, child_copies, child_spread, exact)

    count(root, _Processes(), 1.0, 1.0, None)
    return counts


def _is_partial(operator: Operator) -> bool:
    """Whether each process gives only its own part of the rows."""
    if operator.raw.get("Parallel Aware"):
        return True
    drivers = (child for child in operator.children if child.role in ("Outer", "Member", "Subquery"))
    return not operator.kind.startswith("Gather") and any(map(_is_partial, drivers))


def _exact_rows(parent: Operator, child: Operator, parent_rows: float) -> float | None:
    """The child's total, where its neighbours tell it better than its own rounded mean."""
    raw = parent.raw
    if parent.kind == "Nested Loop" and child.role == "Outer":
        return next(each.raw.get("Actual Loops") for each in parent.children if each.role == "Inner")
    is_inner_join = parent.kind == "Nested Loop" and raw["Join Type"] == "Inner" and child.role == "Inner"
    keeps_rows = is_inner_join or (parent.kind in _KEEPS_ROWS and child.role in ("Outer", "Subquery"))
    return parent_rows if keeps_rows and "Filter" not in raw and "Join Filter" not in raw else None
