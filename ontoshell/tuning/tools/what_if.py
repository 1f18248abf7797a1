"""What a statement would cost with an index that doesn't exist yet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.engines.isolation import set_locally, shielded, undone
from ontoshell.engines.planner import has_hypopg, hypothetical_index
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import OntoshellError, StatementError, Unsupported
from ontoshell.model.findings import Fix, Span
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanNode, RawPlan
from ontoshell.model.schema import Schema
from ontoshell.model.spelling import suggestion
from ontoshell.model.values import Parameters
from ontoshell.tuning.figures import about
from ontoshell.tuning.plans.shares import steps_of
from ontoshell.tuning.rewrites import tree_of
from ontoshell.tuning.rules.index_advice import IndexAdvice, missing_indexes, moved_into_pattern
from ontoshell.tuning.tools.profiling import planned, reading_part, writes

_LOCK_PATIENCE = "5s"  # while a build waits for its lock, every later writer queues behind it
_CREATE_INDEX = re.compile(r"\s*CREATE\s+(\w+\s+)?INDEX\b", re.IGNORECASE)
_TRIABLE = ("", "RANGE", "BTREE", "TEXT")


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


def own_index(text: str) -> tuple[IndexAdvice, str] | None:
    """The index of a CREATE INDEX at the start of the text, and the statement after it, if any."""
    if not _CREATE_INDEX.match(text):
        return None
    try:
        tree, rest = parse(text), ""
    except StatementError as error:
        end = error.span.start if error.span else 0
        head = tree_of(text[:end])
        if head is None:
            raise
        tree, rest = head, text[end:]
    if not isinstance(tree, s.CreateIndex):
        return None
    if tree.kind not in _TRIABLE:
        raise Unsupported(f"A {tree.kind} index can't be tried: only one that serves comparisons can.")
    keys = tuple(key.name for key in tree.properties)
    advice = IndexAdvice(tree.label.name, keys, Span(0, 0), tree.on_relationships, tree.kind == "TEXT")
    return advice, rest.lstrip("; \n")


def build_warning(advice: IndexAdvice) -> str:
    reason = (
        "Without HypoPG" if advice.is_plain else f"As a {'TEXT' if advice.is_text else 'composite'} index"
    )
    return (
        f"{reason}, the index on {advice.target} has to be built, in a transaction that is then "
        f"rolled back. Meanwhile it holds a SHARE lock on the tables of :{advice.label}: others can read "
        "them, but their writes wait."
    )


def what_if(
    engine: Engine, graph: str, text: str, parameters: Parameters, advice: IndexAdvice, *, build: bool = False
) -> WhatIf:
    read = reading_part(engine, text, write=writes(engine, text))
    if read is None:
        raise Unsupported("This statement has no reading part to plan, so no index can be tried on it.")
    with shielded(engine):
        schema = engine.schema(graph, only=())
        _require_new(advice, schema)
        definition = engine.index_definition(graph, advice.label, advice.keys[0])
    hypopg = bool(definition.sql) and advice.is_plain and not build and has_hypopg(engine)
    if not hypopg and not build:
        raise BuildNeeded(build_warning(advice))
    before, plan_before = planned(engine, graph, read, parameters)
    with hypothetical_index(engine, definition) if hypopg else _built(engine, graph, advice.statement):
        move = _move(read, advice, schema)
        for variant in (read, move.apply(read)) if move else (read,):
            after, plan_after = planned(engine, graph, variant, parameters)
            if _indexes(after.plan) - _indexes(before.plan):
                return WhatIf(
                    advice, advice.statement, hypopg, plan_before, plan_after, True, variant != read
                )
    return WhatIf(advice, advice.statement, hypopg, plan_before, plan_before, False, False)


def _require_new(advice: IndexAdvice, schema: Schema) -> None:
    names = [info.name for info in (schema.types if advice.on_relationships else schema.labels)]
    if advice.label not in names:
        owner = "relationship has the type" if advice.on_relationships else "node has the label"
        raise StatementError(f"No {owner} {advice.label}.{suggestion(advice.label, names)}")
    wanted = advice.label, advice.keys, advice.on_relationships
    present = (
        index
        for index in schema.indexes
        if index.serves_patterns and (index.kind == "TEXT") == advice.is_text
    )
    if any((index.label, index.properties, index.on_relationships) == wanted for index in present):
        raise StatementError(f"There is an index on {advice.target} already. :plan shows whether it is used.")


def _move(read: str, advice: IndexAdvice, schema: Schema) -> Fix | None:
    """The user's own index has no place in the text, so its filter is looked for."""
    if (tree := tree_of(read)) is None:
        return None
    resolved = resolve(tree, foreign=True)
    filters = (each for each in missing_indexes(resolved, schema) if each.label == advice.label)
    span = next((each.span for each in filters if each.keys[0] == advice.keys[0]), advice.span)
    return moved_into_pattern(read, resolved, span)


@contextmanager
def _built(engine: Engine, graph: str, statement: str) -> Iterator[None]:
    with undone(engine):
        set_locally(engine, "lock_timeout", _LOCK_PATIENCE)
        engine.run(graph, statement, {}).close()
        yield


def _indexes(raw: RawPlan) -> set[str]:
    return {step.raw["Index Name"] for step in steps_of(raw["Plan"]).walk() if "Index Name" in step.raw}
