"""What a statement would cost with an index that doesn't exist yet."""

from collections.abc import Iterator
from contextlib import contextmanager

from ontoshell.engines.protocol import Engine, IndexDefinition
from ontoshell.model.errors import OntoshellError, Unsupported
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanNode, RawPlan
from ontoshell.model.values import Parameters
from ontoshell.tuning.figures import about
from ontoshell.tuning.isolation import set_locally, shielded, undone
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


def has_hypopg(engine: Engine) -> bool:
    return _hypopg_schema(engine) is not None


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
    hypopg = _hypopg_schema(engine) if definition.sql and not build else None
    if not hypopg and not build:
        raise BuildNeeded(build_warning(advice))
    before, plan_before = planned(engine, graph, read, parameters)
    with _imagined(engine, hypopg, definition) if hypopg else _built(engine, graph, definition):
        tree = tree_of(read)
        move = moved_into_pattern(read, tree, advice.span) if tree else None
        for variant in (read, move.apply(read)) if move else (read,):
            after, plan_after = planned(engine, graph, variant, parameters)
            if _indexes(after.plan) - _indexes(before.plan):
                return WhatIf(
                    advice, definition.cypher, bool(hypopg), plan_before, plan_after, True, variant != read
                )
    return WhatIf(advice, definition.cypher, bool(hypopg), plan_before, plan_before, False, False)


def _hypopg_schema(engine: Engine) -> str | None:
    with shielded(engine):
        query = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'hypopg'"
        row = engine.connection.execute(query).fetchone()
    return str(row[0]) if row else None


@contextmanager
def _imagined(engine: Engine, schema: str, definition: IndexDefinition) -> Iterator[None]:
    made = []
    try:
        with shielded(engine):
            for sql in definition.sql:
                create = f"SELECT indexrelid::text FROM {schema}.hypopg_create_index($1)"
                made += engine.connection.execute(create, (sql,)).fetchall()
        yield
    finally:
        # They live in the backend's memory, where no rollback reaches them.
        with shielded(engine):
            for row in made:
                engine.connection.execute(f"SELECT {schema}.hypopg_drop_index($1::oid)", row)


@contextmanager
def _built(engine: Engine, graph: str, definition: IndexDefinition) -> Iterator[None]:
    with undone(engine):
        set_locally(engine, "lock_timeout", _LOCK_PATIENCE)
        engine.run(graph, definition.cypher, {}).close()
        yield


def _indexes(raw: RawPlan) -> set[str]:
    return {step.raw["Index Name"] for step in steps_of(raw["Plan"]).walk() if "Index Name" in step.raw}
