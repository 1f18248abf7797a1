"""A query followed clause by clause on a weighted sample of its own rows.

It starts from a sample of the nodes that pass their filters, and follows the real relationships with the real
conditions. Whenever the rows grow too many they are thinned, and the weights of the rest are raised to match.
What can't be read or computed is UNKNOWN, and there averages and usual selectivities take over.
"""

import math
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, assert_never

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import conjuncts, contains_aggregate, is_write, loads_json
from ontoshell.cypher.pattern_graph import Condition
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.sampling.reader import GraphReader
from ontoshell.model.assessment import Certainty
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.evaluation import column, unwound, values
from ontoshell.tuning.estimation.filtering import filtered, thinned_for
from ontoshell.tuning.estimation.grouping import Rematch, groups_of
from ontoshell.tuning.estimation.matching import Matching
from ontoshell.tuning.estimation.neighbourhoods import neighbourhood
from ontoshell.tuning.estimation.projection import bounds_of, cut, is_blocking, regrouped, reshapes
from ontoshell.tuning.estimation.rows import Rows, concatenated
from ontoshell.tuning.estimation.sample import Sample
from ontoshell.tuning.estimation.searches import searched
from ontoshell.tuning.estimation.subqueries import joined, nested_values, run_inner
from ontoshell.tuning.estimation.values import USUAL_LENGTH
from ontoshell.tuning.estimation.writing import Writing
from ontoshell.tuning.figures import ASTRONOMICAL
from ontoshell.tuning.rewrites import is_search

_STANDARD_ERRORS = 2.5
_LEAST_ERROR = 0.05
_DRY_BOUND = 6  # a dry sample counts as half a row of it, and three more would have been a surprise
_WORK_OF_A_RESULT_CELL = 2


class _Figure(NamedTuple):
    rows: float
    certainty: Certainty
    low: float
    high: float


class Sampler:
    """For one statement. `constants` are values that the engine has computed, by the expression's id."""

    def __init__(
        self,
        resolved: Resolved,
        parameters: Parameters,
        reader: GraphReader,
        constants: Mapping[int, Any],
        file_lines: Callable[[str], float | None],
        *,
        lists_paths: bool,
        walks_forwards: bool,
    ) -> None:
        self._resolved, self._file_lines = resolved, file_lines
        # With no cycle, all that was read is freed at once, and the collector need not walk it.
        nested = partial(Sampler._nested_values, weakref.proxy(self))
        self._context = Context(resolved, parameters, reader, nested, constants, lists_paths, walks_forwards)
        self._writing = Writing(self._context)
        self._written: _Figure | None = None
        self._last: s.Clause | None = None
        self._is_count_certain = self._for_each_record = False
        self._needed = 1.0
        self._most_rows = math.inf  # the last LIMIT

    def sample(self, query: s.Query) -> Sample:
        context = self._context
        self._last = query.parts[0].clauses[-1] if len(query.parts) == 1 else None
        rows = self._query(query, Rows.of([1.0]))
        context.notes.work += rows.total * len(self._resolved.columns) * _WORK_OF_A_RESULT_CELL
        total, certainty, low, high = self._written or self._figure(rows)
        notes = context.notes
        return Sample(
            total,
            certainty,
            low,
            high,
            notes.work,
            notes.touched,
            not (context.guesses or context.ran_dry),
            self._needed,
            notes.stages,
            notes.selectivities,
            notes.traversals,
            self._writing.effects,
            self._for_each_record,
        )

    def _figure(self, rows: Rows) -> _Figure:
        context, total = self._context, min(ASTRONOMICAL, rows.total)
        most = self._most_rows
        if self._is_count_certain or not (context.guesses or context.is_inexact):
            return _Figure(total, Certainty.EXACT, total, total)
        if context.ran_dry and not context.guesses:
            return _Figure(total, Certainty.RANGE, 0, min(most, max(1.0, total * _DRY_BOUND)))
        factor = math.exp(max(_LEAST_ERROR, _STANDARD_ERRORS * rows.relative_error())) * context.doubt
        certainty = Certainty.GUESS if context.guesses else Certainty.RANGE
        return _Figure(total, certainty, total / factor, min(most, total * factor))

    def _query(self, query: s.Query, seeds: Rows) -> Rows:
        branches = [self._clauses(part.clauses, seeds.scaled(1)) for part in query.parts]
        if len(branches) == 1:
            return branches[0]
        united = [*self._resolved.columns_of(query).values()]
        for position, rows in enumerate(branches):
            for binding in united if self._context.depth or not query.union_all else ():
                source = binding.sources[position] if len(binding.sources) == len(branches) else None
                rows.columns[binding] = column(self._context, source, rows)
        rows = concatenated(branches)
        return rows if query.union_all or not united else groups_of(self._context, rows, united).rows

    def _clauses(self, clauses: Sequence[s.Clause], seeds: Rows, given: Collection[Binding] = ()) -> Rows:
        """Runs of clauses that neither group nor cut their rows can be matched again, from `before`."""
        context, rows = self._context, seeds
        before, first, streamed_from = rows, 0, context.notes.work
        position = 0
        while position < len(clauses):
            clause = s.exhaustive(clauses[position])
            if matches := _plain_matches(clauses[position:]):
                graphs = [self._resolved.graph_of(each) for each in matches]
                conditions = self._early_conditions(clauses[position + len(matches) :])
                rows = Matching(context, graphs, conditions, given).apply(rows)
                position += len(matches)
                continue
            rematch = self._rematch(before, clauses[first:position])
            if is_write(clause) and self._written is None:
                self._written = self._figure(rows)
            if isinstance(clause, s.With | s.Return):
                streamed_from = context.notes.work if is_blocking(clause.projection) else streamed_from
                rows = self._projected(clause, rows, seeds, rematch, streamed_from)
                is_tested = (
                    position and _plain_matches(clauses[position - 1 :]) and not reshapes(clause.projection)
                )
                for condition in conjuncts(clause.where) if isinstance(clause, s.With) else ():
                    if not (is_tested and self._is_early(clause, condition)):
                        total, rows = rows.total, filtered(context, rows, condition)
                        context.note("filter", condition.span, total, rows)
            else:
                rows = self._clause(clause, rows, rematch)
            position += 1
            if is_write(clause) or (isinstance(clause, s.With) and reshapes(clause.projection)):
                before, first = rows.scaled(1), position
        return rows

    def _early_conditions(self, following: Sequence[s.Clause]) -> list[Condition]:
        """The conditions of a plain WITH after a MATCH count as its own, as they may join its parts."""
        match following:
            case [s.With(projection, where) as clause, *_] if not reshapes(projection):
                early = (each for each in conjuncts(where) if self._is_early(clause, each))
                return [Condition(each, frozenset(self._resolved.free_bindings(each))) for each in early]
        return []

    def _is_early(self, clause: s.Clause, condition: s.Expression) -> bool:
        return self._resolved.free_bindings(condition) <= {*self._resolved.scope_before(clause).values()}

    def _rematch(self, before: Rows, clauses: Sequence[s.Clause]) -> Rematch | None:
        if self._context.depth or not clauses or not self._context.is_partial:
            return None
        nodes = {each for each in before.columns if isinstance(each, Binding) and each.type == types.NODE}
        if len(before) == 1:
            nodes = {
                each for match in _plain_matches(clauses) for each in self._resolved.graph_of(match).nodes
            } - nodes
        # From the far end of a long path, a sample seldom finds its way back.
        for traversal in self._context.notes.traversals:
            stage = next(
                (each for each in self._context.notes.stages if each.span == traversal.syntax.span), None
            )
            earlier = self._context.notes.stages[: self._context.notes.stages.index(stage)] if stage else []
            if traversal.syntax.span.start >= clauses[0].span.start:
                nodes &= {*before.columns, *(each for stage in earlier for each in stage.variables)}
        return Rematch(before, nodes, lambda rows, node: self._clauses(clauses, rows, [node]))

    def _projected(
        self,
        clause: s.With | s.Return,
        rows: Rows,
        seeds: Rows,
        rematch: Rematch | None,
        streamed_from: float,
    ) -> Rows:
        context, projection, is_last = self._context, clause.projection, clause is self._last
        total, (skip, limit) = rows.total, bounds_of(context, projection)
        rows = regrouped(context, clause, rows, seeds, rematch, is_last=is_last)
        if limit < math.inf and rows and not is_blocking(projection):
            needed = min(1.0, (skip + limit) * sum(rows.repeats) / (rows.total or 1))
            context.notes.work = streamed_from + (context.notes.work - streamed_from) * needed
            context.notes.touched *= needed if not streamed_from else 1
            self._needed = needed if is_last else self._needed
        is_full = min(len(rows), rows.total) >= skip + limit and not (context.guesses or context.ran_dry)
        is_single = not projection.star and all(map(contains_aggregate, projection.items))
        self._is_count_certain |= is_last and (is_full or is_single)
        if is_last and not context.guesses:
            self._most_rows = limit
        rows = cut(context, projection, rows, is_last=is_last)
        if reshapes(projection):
            context.note("projection", clause.span, total, rows)
        return rows

    def _clause(self, clause: s.AnyClause, rows: Rows, rematch: Rematch | None) -> Rows:
        context, resolved, writing, total = self._context, self._resolved, self._writing, rows.total
        match clause:
            case s.Match():
                rows = self._optional(clause, rows)
                context.note("subquery", clause.span, total, rows)
            case s.Unwind(source, variable):
                rows = self._unwound(rows, source, variable)
                context.note("unwind", clause.span, total, rows)
            case s.LoadCsv(source, _, headers):
                url = (
                    values(context, source, rows)[0] if rows and not resolved.free_bindings(source) else None
                )
                lines = self._file_lines(url) if isinstance(url, str) else None
                self._for_each_record |= lines is None
                rows = (
                    rows.scaled(1 if lines is None else lines - headers)
                    if lines is None or lines > headers
                    else rows.take([])
                )
                context.is_partial = True
                context.note("unwind", clause.span, total, rows)
            case s.CallProcedure() if loads_json(clause):
                self._for_each_record = context.is_partial = True
            case s.CallProcedure(yields=yields, where=where):
                hits = (searched if is_search(clause) else neighbourhood)(context, clause, rows)
                context.guesses += hits is None and bool(rows)
                rows = rows.scaled(USUAL_LENGTH if yields else 1) if hits is None else hits
                context.note("subquery", clause.span, total, rows)
                rows = filtered(context, rows, where) if where else rows
            case s.CallSubquery():
                rows = self._called(clause, rows)
                context.note("subquery", clause.span, total, rows)
            case s.Create():
                writing.create(clause, rows)
            case s.Merge():
                writing.count_merged(clause, rows)
                rows = self._optional(clause, rows)
                if (context.guesses or context.ran_dry) and rows.total > total:
                    rows = context.thinned(rows, context.frontier).scaled(
                        total / rows.total
                    )  # a MERGE is meant to find one
                writing.fill_in(clause, rows)
                writing.change(clause.on_match, rows, clause.span, None)
            case s.Set(items) | s.Remove(items):
                writing.change(items, rows, clause.span, rematch)
            case s.Delete():
                writing.delete(clause, rows, rematch)
            case s.Foreach(variable, source, body):
                with context.nested():
                    self._clauses(body, self._unwound(rows, source, variable))
            case s.Finish():
                rows = rows.take([])
            case s.With() | s.Return():
                raise AssertionError("_clauses projects")
            case _:
                assert_never(clause)
        return rows

    def _unwound(self, rows: Rows, source: s.Expression, variable: s.Variable) -> Rows:
        context = self._context
        rows = thinned_for(context, source, rows)
        if self._resolved.free_bindings(source):
            context.observe()
        return unwound(context, rows, values(context, source, rows), self._resolved.binding_of(variable))

    def _optional(self, clause: s.Match | s.Merge, rows: Rows) -> Rows:
        context, resolved = self._context, self._resolved
        if not rows:
            return rows
        owner: s.Node = clause.pattern if isinstance(clause, s.Merge) else clause
        graph, imports = resolved.graph_of(clause), resolved.free_bindings(owner)
        rows = context.thinned(rows, max(2 * context.frontier, len(rows.repeats))) if imports else rows
        inner = run_inner(context, rows, imports, Matching(context, [graph]).apply)
        added = [
            *graph.nodes,
            *(edge.binding for edge in graph.edges),
            *(path.binding for path in graph.paths),
        ]
        added += [each for group in graph.groups for each in group.lists.values()]
        return joined(
            context, rows, inner, [each for each in added if each and each not in imports], optional=True
        )

    def _called(self, clause: s.CallSubquery, rows: Rows) -> Rows:
        context, resolved = self._context, self._resolved
        if not rows:
            return rows
        imports = {
            each for part in clause.query.parts for each in resolved.scope_before(part.clauses[0]).values()
        }
        rows = context.thinned(rows, max(context.frontier, len(rows.repeats))) if imports else rows
        inner = run_inner(context, rows, imports, lambda seeds: self._query(clause.query, seeds))
        exports = resolved.columns_of(clause.query).values()
        return joined(context, rows, inner, exports, optional=clause.optional) if exports else rows

    def _nested_values(self, expression: s.Expression, rows: Rows) -> list[Any]:
        if isinstance(expression, s.SubqueryExpression):
            return nested_values(self._context, expression, rows, partial(self._query, expression.query))
        assert isinstance(expression, s.PatternPredicate | s.PatternComprehension | s.ShortestPathExpression)
        matching = Matching(self._context, [self._resolved.graph_of(expression)])
        return nested_values(self._context, expression, rows, matching.apply)


def _plain_matches(clauses: Sequence[s.Clause]) -> list[s.Match]:
    """Those that the clauses begin with. The planner joins them in any order."""
    found = []
    for clause in clauses:
        if not isinstance(clause, s.Match) or clause.optional:
            break
        found.append(clause)
    return found
