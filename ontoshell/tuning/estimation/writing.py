"""What a writing clause does with the rows that reach it, in a forecast."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.model.findings import Span
from ontoshell.tuning.estimation.cardinality import Bound, Flow
from ontoshell.tuning.estimation.context import Surroundings
from ontoshell.tuning.estimation.effects import Effects, Verb
from ontoshell.tuning.estimation.graph_shape import Hop
from ontoshell.tuning.estimation.grouping import groups
from ontoshell.tuning.estimation.list_sizes import known
from ontoshell.tuning.estimation.matching import Matching, elements_of


class Writing:
    def __init__(self, around: Surroundings) -> None:
        self.effects = Effects()
        self._around, self._shape = around, around.shape

    def apply(self, flow: Flow, clause: s.Clause) -> None:
        match clause:
            case s.Create(patterns):
                self._create(flow, patterns, "created", flow.rows, clause.span)
            case s.Merge():
                self._merge(flow, clause)
            case s.Set(items) | s.Remove(items):
                self._change(flow, items, clause.span)
            case s.Delete(targets, detach):
                for target in targets:
                    self._delete(flow, target, detach, clause.span)

    def _create(
        self, flow: Flow, patterns: Sequence[s.PathPattern], verb: Verb, rows: float, span: Span
    ) -> None:
        part, count = flow.settle(), rows * flow.repeats
        for pattern in patterns:
            for element in elements_of(pattern):
                if element.variable and element.variable.name in flow.variables:
                    continue
                is_node = isinstance(element, s.NodePattern)
                bound = Bound("node" if is_node else "relationship", part, distinct=count, existing=0.0)
                self.effects.add(verb, bound.kind, count, span)
                if element.variable:
                    flow.variables[element.variable.name] = bound

    def _merge(self, flow: Flow, clause: s.Merge) -> None:
        pattern = clause.pattern
        inner = flow.nested(variable_names(pattern))
        Matching(self._around, inner, (pattern,), None).apply()
        found = inner.settle().rows
        elements = elements_of(pattern)
        variables = [element.variable for element in elements if element.variable]
        added = {variable.name for variable in variables if variable.name not in flow.variables}
        # It creates at most once for each different set of values.
        keys = [*variables, *(element.properties for element in elements if element.properties)]
        self._create(flow, (pattern,), "merged", groups(flow, keys, self._around), clause.span)
        flow.settle().rows *= max(1.0, found)
        for name in added:
            matched, made = inner.variables[name], flow.variables[name]
            existing = min(matched.distinct, found * inner.repeats)
            distinct = max(existing, made.distinct)
            flow.variables[name] = replace(matched, part=made.part, distinct=distinct, existing=existing)
        self._change(flow, clause.on_match, clause.span)

    def _existing(self, flow: Flow, target: s.Expression) -> tuple[Bound, float]:
        """What an expression stands for, and how many elements that were there before the statement."""
        bound = known(target, flow, self._around.parameters)
        count = min(flow.rows * flow.repeats, bound.existing)
        if bound.kind == "value":
            return bound, min(count * (bound.size or 1), self._shape.nodes() + self._shape.relationships())
        return bound, min(
            count, flow.distinct(bound) if bound.part else count, self._around.selectivity.size(bound)
        )

    def _change(
        self, flow: Flow, items: Iterable[s.SetItem | s.RemoveProperty | s.RemoveLabels], span: Span
    ) -> None:
        for item in items:
            target = (
                item.target.subject if isinstance(item, s.SetProperty | s.RemoveProperty) else item.variable
            )
            bound, count = self._existing(flow, target)
            self.effects.add("changed", _noun(bound), count, span, subject=(target, bound.population))

    def _delete(self, flow: Flow, target: s.Expression, detach: bool, span: Span) -> None:
        bound, count = self._existing(flow, target)
        self.effects.add("deleted", _noun(bound), count, span)
        if detach and bound.kind == "node" and count:
            either_way, population = Hop((), None), bound.population
            share = count / self._shape.nodes(population)
            # A relationship with both its ends among the deleted nodes is met twice.
            within = self._shape.edges(either_way, population, population) / 2 * share**2
            attached = self._shape.edges(either_way, population, None) * share - within
            self._around.spread.note_fan(bound, either_way)
            if degree := self._around.probes.degree(bound.lookup, either_way):
                attached = max(degree.or_more(attached / count) * count - within, degree.figure * count / 2)
            self.effects.add("deleted", "relationship", attached, span)


def _noun(bound: Bound) -> str:
    return "element" if bound.kind == "value" else bound.kind
