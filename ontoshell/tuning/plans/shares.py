"""How a plan's cost or time is divided among its nodes.

PostgreSQL's figures include a node's children, are means over loops, add up parallel workers, and book a
CTE's time twice. Out of that comes each node's own part: never negative, and summing to the root's figure.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ontoshell.model.plans import RawPlan


@dataclass(slots=True, eq=False)
class Operator:
    """One node of PostgreSQL's plan."""

    raw: RawPlan
    loops: float  # how often the planner expects it to run
    children: list[Operator] = field(default_factory=list)
    cost: float = 0.0  # what it and its children add to the plan's cost, over all loops
    own: float = 0.0

    def walk(self) -> Iterator[Operator]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def kind(self) -> str:
        return str(self.raw["Node Type"])

    @property
    def role(self) -> str:
        return str(self.raw.get("Parent Relationship", ""))

    def repeats(self, child: Operator) -> bool:
        """Whether it runs the child for each of its rows."""
        return child.role == "SubPlan" or (child.role == "Inner" and self.kind == "Nested Loop")

    @property
    def is_blocking(self) -> bool:
        """Whether it reads all its input before it gives a row."""
        return self.kind in ("Sort", "Hash", "Bitmap Heap Scan") or (
            self.kind in ("Aggregate", "SetOp") and self.raw.get("Strategy") != "Sorted"
        )


def steps_of(raw: RawPlan, loops: float = 1.0) -> Operator:
    step = Operator(raw, loops)
    for child in raw.get("Plans", ()):
        if child.get("Parent Relationship") == "InitPlan" or raw["Node Type"] == "Materialize":
            step.children.append(steps_of(child))
        else:
            step.children.append(steps_of(child, loops * _repeats(raw, child)))
    return step


def _repeats(parent: RawPlan, child: RawPlan) -> float:
    """How often `child` is expected to run for one run of `parent`."""
    role = child.get("Parent Relationship")
    if role == "Inner" and parent["Node Type"] == "Nested Loop":
        outer = next(plan for plan in parent["Plans"] if plan["Parent Relationship"] == "Outer")
        return max(1.0, float(outer["Plan Rows"]))
    if role == "SubPlan" and f"hashed {child.get('Subplan Name')}" not in _expressions(parent):
        return max(1.0, float(parent["Plan Rows"]))
    return 1.0


def _expressions(raw: RawPlan) -> str:
    return " ".join(str(value) for key, value in raw.items() if key not in ("Plans", "Subplan Name"))


def divide_cost(step: Operator, budget: float | None = None) -> None:
    total = float(step.raw["Total Cost"])
    step.cost = budget = total if budget is None else budget
    once = [float(child.raw["Total Cost"]) for child in step.children]
    again = [
        0.0 if child.kind == "Materialize" else cost * (_repeats(step.raw, child.raw) - 1)
        for child, cost in zip(step.children, once, strict=True)
    ]
    # A LIMIT pays for only part of its child, and the planner discounts repeated runs.
    once = _fitted(once, total)
    again = _fitted(again, total - sum(once))
    scale = budget / total if total else 0.0
    for child, first, rest in zip(step.children, once, again, strict=True):
        divide_cost(child, (first + rest) * scale)
    step.own = max(0.0, budget - (sum(once) + sum(again)) * scale)


def _fitted(parts: list[float], room: float) -> list[float]:
    total, room = sum(parts), max(0.0, room)
    return parts if total <= room else [part * room / total for part in parts]


def divide_time(root: Operator) -> None:
    total = _elapsed(root, 1.0)
    _subtract_children(root, total, 1.0)
    _subtract_init_plans(root, set())
    booked = sum(step.own for step in root.walk())
    for step in root.walk():
        step.own = step.own * total / booked if booked else 0.0


def _elapsed(step: Operator, processes: float) -> float:
    return float(step.raw.get("Actual Total Time", 0.0) * step.raw["Actual Loops"]) / processes


def _subtract_children(step: Operator, elapsed: float, processes: float) -> None:
    inline = [child for child in step.children if child.role != "InitPlan"]
    side_by_side = processes
    if step.kind in ("Gather", "Gather Merge") and step.raw["Actual Loops"]:
        side_by_side = max(1.0, *(child.raw["Actual Loops"] / step.raw["Actual Loops"] for child in inline))
    # Means are rounded to a microsecond, so over many loops the children can seem to outlast their parent.
    times = _fitted([_elapsed(child, side_by_side) for child in inline], elapsed)
    step.own = max(0.0, elapsed - sum(times))
    for child, time in zip(inline, times, strict=True):
        _subtract_children(child, time, side_by_side)
    for child in step.children:
        if child.role == "InitPlan":
            _subtract_children(child, _elapsed(child, processes), processes)


def _subtract_init_plans(step: Operator, served: set[Operator]) -> None:
    """A CTE or an InitPlan runs inside whichever node asks for its rows, so take its time from those."""
    plans = [child for child in step.children if child.role == "InitPlan"]
    times = [_inline_time(plan) for plan in plans]
    for child in step.children:
        _subtract_init_plans(child, served)  # inner ones first, as they hide outer CTEs of the same name
    for plan, time in zip(plans, times, strict=True):
        readers = [reader for reader in step.walk() if reader not in served and _reads(reader, plan)]
        served.update(reader for reader in readers if reader.kind == "CTE Scan")
        available = sum(reader.own for reader in readers or [step])
        for reader in readers or [step]:
            reader.own *= max(0.0, 1 - time / available) if available else 0.0


def _inline_time(step: Operator) -> float:
    return step.own + sum(_inline_time(child) for child in step.children if child.role != "InitPlan")


def _reads(step: Operator, plan: Operator) -> bool:
    name = str(plan.raw.get("Subplan Name", ""))
    if name.startswith("CTE "):
        return step.kind == "CTE Scan" and step.raw.get("CTE Name") == name.removeprefix("CTE ")
    references = re.findall(r"\$\d+", name) or [name]  # "InitPlan 1 (returns $0)" before PostgreSQL 17
    return any(re.search(re.escape(reference) + r"\b", _expressions(step.raw)) for reference in references)
