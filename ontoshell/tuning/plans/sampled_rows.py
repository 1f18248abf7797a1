"""The sample's row counts for a plan's operators, where both have matched the same part of the query."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.model.assessment import Certainty
from ontoshell.tuning.plans.locating import GROUPING, Locating, Source
from ontoshell.tuning.plans.shares import Operator

if TYPE_CHECKING:
    from ontoshell.tuning.estimation.sample import Sample

_UNIONS = ("Append", "Merge Append")  # each branch has only some of the rows
_RESHAPING = (*GROUPING, "Limit", "WindowAgg", "SetOp", "ProjectSet")


def sampled_rows(source: Source, sample: Sample, root: Operator, located: Locating) -> dict[Operator, float]:
    """The sample takes its own order of hops, so some operators have no counterpart in it."""
    found = {} if sample.certainty is Certainty.GUESS else {root: sample.rows}
    query, places = source.resolved.statement, located.places
    if not isinstance(query, s.Query) or len(query.parts) > 1:
        return found
    matches = [clause for clause in query.parts[0].clauses if isinstance(clause, s.Match)]
    graphs = [source.resolved.graph_of(clause) for clause in matches]
    elements = {each.origin for graph in graphs for each in (*graph.nodes, *(e.binding for e in graph.edges))}
    optional = [clause.span for clause in matches if clause.optional]
    rows: dict[frozenset[Binding], float | None] = {}
    so_far: frozenset[Binding] = frozenset()
    for stage in sample.stages:
        own = {each.origin for each in stage.variables if not isinstance(each.declared_by, s.PathPattern)}
        if own and own <= elements:
            so_far |= own
            # An OPTIONAL MATCH's stages leave out the rows that it keeps unmatched.
            is_optional = any(span.start <= stage.span.start < span.end for span in optional)
            rows[so_far] = None if stage.is_guess or is_optional else stage.rows_after
        elif stage.kind in ("unwind", "subquery") and stage.rows_after != stage.rows_before:
            rows[so_far] = None  # The operators before and after it have the same elements.

    def bound(operator: Operator) -> frozenset[Binding]:
        return places[operator].bound & elements

    def same_rows(operator: Operator) -> Iterator[Operator]:
        """It, and what is below it with the same elements."""
        yield operator
        for child in _inputs(operator):
            if bound(child) == bound(operator):
                yield from same_rows(child)

    def visit(operator: Operator, is_top: bool) -> None:
        is_reshaped = any(each.kind in _RESHAPING for each in same_rows(operator))
        is_join = "Join Type" in operator.raw or places[operator].element is not None
        is_candidate = is_top and is_join and not is_reshaped
        if is_candidate and (count := rows.get(bound(operator))) is not None:
            tested = {each for below in operator.walk() for each in places[below].filters}
            due = (each for each in located.filters if each.needs and each.needs <= bound(operator))
            if tested.issuperset(due):
                found.setdefault(operator, count)
        for child in _inputs(operator):
            if not (operator.repeats(child) or operator.kind in _UNIONS):
                visit(child, bound(child) != bound(operator) or (is_top and not is_candidate))

    visit(root, True)
    return found


def _inputs(operator: Operator) -> list[Operator]:
    return [child for child in operator.children if child.role not in ("InitPlan", "SubPlan")]
