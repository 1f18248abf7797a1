"""What a statement would cost with an index that doesn't exist yet."""

from collections.abc import Iterator
from contextlib import contextmanager

from ontoshell.cypher.semantics import resolve
from ontoshell.engines.isolation import set_locally, shielded, undone
from ontoshell.engines.planner import has_hypopg, hypothetical_index
from ontoshell.engines.protocol import Engine, IndexDefinition
from ontoshell.model.errors import OntoshellError, Unsupported
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanNode, RawPlan
from ontoshell.model.values import Parameters
from ontoshell.tuning.figures import about
from ontoshell.tuning.plans.shares import steps_of
from ontoshell.tuning.rewrites import plannable_text, tree_of
from ontoshell.tuning.rules.index_advice import IndexAdvice, moved_into_pattern
from ontoshell.tuning.tools.profiling import planned, writes

_LOCK_PATIENCE = "5s"  # while a build waits for its lock, every later writer queues behind it


class BuildNeeded(OntoshellError):
    """Only a real build can tell, and that takes the user's consent."""


@frozen
class WhatIf:
    advice: IndexAdvice
    statement: str
    hypothetical: bool
    plan_before: PlanNode
    plan_after: PlanNode
    used: bool
    needs_move: bool  # it is used only with the value in the pattern, and `plan_after` is for that

    @property
    def cost_before(self) -> float:
        return self.plan_before.cost

    @property
    def cost_after(self) -> float:
        return self.plan_after.cost

    @property
    def summary(self) -> str:
        method = "HypoPG imagined it" if self.hypothetical else "It was built and rolled back"
        if not self.used:
            return f"The planner would not use an index on {self.advice.target} here. {method}."
        moved = ", and its value moved from WHERE into the pattern," if self.needs_move else ""
        return (
            f"With an index on {self.advice.target}{moved} the cost goes from {about(self.cost_before)} to "
            f"{about(self.cost_after)}. {method}. To make it: {self.statement}"
        )


def build_warning(advice: IndexAdvice) -> str:
    return (
        f"Without HypoPG, the index on {advice.target} has to be built, in a transaction that is then "
        f"rolled back. Meanwhile it holds a SHARE lock on the tables of :{advice.label}: others can read "
        "those nodes, but their writes to them wait."
    )


def what_if(
    engine: Engine, graph: str, text: str, parameters: Parameters, advice: IndexAdvice, *, build: bool = False
) -> WhatIf:
    read = plannable_text(text, tree_of(text), write=writes(engine, text))
    if read is None:
        raise Unsupported("This statement has no reading part to plan, so no index can be tried on it.")
    with shielded(engine):
        definition = engine.index_definition(graph, advice.label, advice.key)
    hypopg = bool(definition.sql) and not build and has_hypopg(engine)
    if not hypopg and not build:
        raise BuildNeeded(build_warning(advice))
    before, plan_before = planned(engine, graph, read, parameters)
    with hypothetical_index(engine, definition) if hypopg else _built(engine, graph, definition):
        tree = tree_of(read)
        move = moved_into_pattern(read, resolve(tree, foreign=True), advice.span) if tree else None
        for variant in (read, move.apply(read)) if move else (read,):
            after, plan_after = planned(engine, graph, variant, parameters)
            if _indexes(after.plan) - _indexes(before.plan):
                return WhatIf(
                    advice, definition.cypher, hypopg, plan_before, plan_after, True, variant != read
                )
    return WhatIf(advice, definition.cypher, hypopg, plan_before, plan_before, False, False)


@contextmanager
def _built(engine: Engine, graph: str, definition: IndexDefinition) -> Iterator[None]:
    with undone(engine):
        set_locally(engine, "lock_timeout", _LOCK_PATIENCE)
        engine.run(graph, definition.cypher, {}).close()
        yield


def _indexes(raw: RawPlan) -> set[str]:
    return {step.raw["Index Name"] for step in steps_of(raw["Plan"]).walk() if "Index Name" in step.raw}
