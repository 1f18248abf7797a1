"""Running a statement to see where its time goes, or what it would change. A write is always rolled back."""

import time
from collections.abc import Callable, Mapping
from dataclasses import field
from functools import partial

from ontoshell.cypher.semantics import resolve
from ontoshell.engines.isolation import shielded, undone
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.model.errors import Unsupported
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanNode
from ontoshell.model.results import Explained
from ontoshell.model.values import Parameters
from ontoshell.tuning.plans.locating import Source, step_reader
from ontoshell.tuning.plans.tree import build_plan, pages_touched
from ontoshell.tuning.rewrites import ANY_ROW, plannable_text, tree_of


@frozen
class Profile:
    """A write's `execution_ms` is for all of it, while its plan, rows and pages are its reading part's."""

    plan: PlanNode | None = None
    explained: Explained | None = None
    rows: int = 0
    planning_ms: float = 0.0
    execution_ms: float = 0.0
    pages: int = 0
    write: bool = False
    counters: Mapping[str, int] = field(default_factory=dict)

    @property
    def note(self) -> str:
        if not self.write:
            return ""
        about_plan = (
            "The plan is that of its reading part." if self.plan else "It has no reading part to plan."
        )
        return f"The write was rolled back. {about_plan}"


def writes(engine: Engine, text: str) -> bool:
    """Raises the statement's error, if it has one."""
    check = engine.check(text)
    if check.error:
        raise check.error
    return check.write


def reading_part(engine: Engine, text: str, *, write: bool) -> str | None:
    """The read that this engine can plan for the statement, if any."""
    return plannable_text(text, tree_of(text), write=write, compiled=engine.capabilities.exact_expressions)


def planned(
    engine: Engine, graph: str, text: str, parameters: Parameters, *, analyze: bool = False
) -> tuple[Explained, PlanNode]:
    with shielded(engine):
        explained = engine.explain(graph, text, parameters, analyze=analyze)
        describe = step_reader(engine, graph, explained)
    tree = tree_of(text)
    source = Source(text, resolve(tree, foreign=True), len(text.removesuffix(ANY_ROW))) if tree else None
    return explained, build_plan(explained.plan, describe, source)


def profile(
    engine: Engine,
    graph: str,
    text: str,
    parameters: Parameters,
    options: RunOptions | None = None,
    try_write: Callable[[], dict[str, int]] | None = None,
) -> Profile:
    """`try_write` runs a write, rolls it back and gives its counters, in place of `preview_write`."""
    write = writes(engine, text)
    read = reading_part(engine, text, write=write)
    if read is None and not write:
        raise Unsupported("Only a query has a plan to profile. Run this statement as it is.")
    explained, plan = planned(engine, graph, read, parameters, analyze=True) if read else (None, None)
    try_write = try_write or partial(preview_write, engine, graph, text, parameters, options)
    return profile_of(explained, plan, try_write if write else None)


def profile_of(
    explained: Explained | None, plan: PlanNode | None, try_write: Callable[[], dict[str, int]] | None
) -> Profile:
    """From an analysed plan. `try_write` is None for a read."""
    raw = explained.plan if explained else {}
    counters, milliseconds = {}, raw.get("Execution Time", 0.0)
    if try_write:
        started = time.perf_counter()
        counters = try_write()
        milliseconds = (time.perf_counter() - started) * 1000
    return Profile(
        plan,
        explained,
        rows=round(plan.actuals.rows) if plan and plan.actuals else 0,
        planning_ms=raw.get("Planning Time", 0.0),
        execution_ms=milliseconds,
        pages=pages_touched(raw) if raw else 0,
        write=try_write is not None,
        counters=counters,
    )


def preview_write(
    engine: Engine, graph: str, text: str, parameters: Parameters, options: RunOptions | None = None
) -> dict[str, int]:
    with undone(engine), engine.run(graph, text, parameters, options) as result:
        return result.counters
