"""What a writing clause would do to the rows of a sample. Nothing is written, so later clauses miss it."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from typing import Any

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.bindings import Binding
from ontoshell.engines.sampling.reader import Element
from ontoshell.model.findings import Span
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.effects import Effects, Verb
from ontoshell.tuning.estimation.evaluation import unwound, values
from ontoshell.tuning.estimation.grouping import Key, Rematch, groups_of
from ontoshell.tuning.estimation.hops import Hop, within_frontier
from ontoshell.tuning.estimation.rows import Rows
from ontoshell.tuning.estimation.values import UNKNOWN, SampledPath

_TARGET = Binding("target", types.ANY, s.Variable("target"))


class Writing:
    def __init__(self, context: Context) -> None:
        self.effects = Effects()
        self._context = context
        self._ids = count(-1, -1)

    def new_elements(self, clause: s.Create | s.Merge) -> Iterator[tuple[Binding, str]]:
        graph = self._context.resolved.graph_of(clause)
        yield from ((node.binding, "node") for node in graph.nodes.values() if not node.bound)
        yield from ((edge.binding, "relationship") for edge in graph.edges)

    def create(self, clause: s.Create, rows: Rows) -> None:
        for binding, noun in self.new_elements(clause):
            self.effects.add("created", noun, rows.total, clause.span)
            if not binding.anonymous:
                rows.columns[binding] = [Element(next(self._ids)) for _ in rows.weights]

    def count_merged(self, clause: s.Merge, rows: Rows) -> None:
        """It creates at most once for each different set of values."""
        graph = self._context.resolved.graph_of(clause)
        keys: list[Key] = [node.binding for node in graph.nodes.values() if node.bound]
        for written in [each.properties for each in clause.pattern.nodes] + [
            each.properties for each in clause.pattern.relationships
        ]:
            if isinstance(written, s.DynamicMap):
                keys.append(written.expression)
                self._context.guesses += 1  # It is matched without its properties.
            elif isinstance(written, s.MapLiteral):
                keys += [entry.value for entry in written.entries]
        most = groups_of(self._context, rows.flattened(), keys).rows.total if keys else min(1.0, rows.total)
        for _, noun in self.new_elements(clause):
            self.effects.add("merged", noun, most, clause.span)

    def fill_in(self, clause: s.Merge, rows: Rows) -> None:
        """What the MERGE didn't find is new. Equal values make one element."""
        for binding, _ in self.new_elements(clause):
            element = binding.declared_by
            written = element.properties if isinstance(element, s.NodePattern) else None
            given = written.expression if isinstance(written, s.DynamicMap) else written
            found = values(self._context, given, rows) if given else [UNKNOWN] * len(rows)
            made: dict[Hashable, Element] = {}
            rows.columns[binding] = [
                each
                or made.setdefault(
                    object() if "UNKNOWN" in (key := repr(value)) else key, Element(next(self._ids))
                )
                for each, value in zip(rows.columns.get(binding, [UNKNOWN] * len(rows)), found, strict=True)
            ]

    def change(
        self,
        items: Iterable[s.SetItem | s.RemoveProperty | s.RemoveLabels],
        rows: Rows,
        span: Span,
        rematch: Rematch | None,
    ) -> None:
        targets = (
            item.target.subject if isinstance(item, s.SetProperty | s.RemoveProperty) else item.variable
            for item in items
        )
        for target in dict.fromkeys(targets):
            self._note("changed", target, self._existing(target, rows, rematch), span)

    def delete(self, clause: s.Delete, rows: Rows, rematch: Rematch | None) -> None:
        for target in clause.targets:
            found = self._existing(target, rows, rematch)
            self._note("deleted", target, found, clause.span)
            if clause.detach and self._context.resolved.type_of(target) != types.RELATIONSHIP:
                self.effects.add("deleted", "relationship", self._attached(target, found), clause.span)

    def _existing(self, target: s.Expression, rows: Rows, rematch: Rematch | None) -> Rows:
        """Each element that the target stands for and that was there before the statement, once."""
        context, rows = self._context, rows.flattened()
        found = values(context, target, rows)
        if any(isinstance(each, SampledPath) for each in found):
            lists = [
                [*each.nodes, *each.relationships] if isinstance(each, SampledPath) else each
                for each in found
            ]
            rows = groups_of(context, unwound(context, rows, lists, _TARGET), [_TARGET]).rows
        else:
            rows = rows.take([at for at, each in enumerate(found) if each is UNKNOWN or _exists(each)])
            rows = groups_of(context, rows, [target], rematch).rows
            rows.columns[_TARGET] = values(context, target, rows)
        return rows

    def _note(self, verb: Verb, target: s.Expression, found: Rows, span: Span) -> None:
        resolved = self._context.resolved
        unknown = {types.NODE: "node", types.RELATIONSHIP: "relationship"}.get(
            resolved.type_of(target), "element"
        )
        totals: dict[str, float] = {}
        for element, weight in zip(found.columns[_TARGET], found.weights, strict=True):
            noun = ("relationship" if element.ends else "node") if type(element) is Element else unknown
            totals[noun] = totals.get(noun, 0) + weight
            if verb == "deleted" and noun == "node" and type(element) is Element:
                self.effects.deleted_nodes[element] = weight
        for noun, total in totals.items():
            self.effects.add(verb, noun, total, span, subject=(noun, resolved.binding_of(target) or target))

    def _attached(self, target: s.Expression, found: Rows) -> float:
        """The relationships of these nodes. One between two of them is met twice, but counted once."""
        context, reader = self._context, self._context.reader
        nodes = found.take(
            [at for at, each in enumerate(found.columns[_TARGET]) if each is UNKNOWN or not each.ends]
        )
        everyone = reader.budget.rows(reader.node_tables(()))
        hop = Hop.of(reader, s.RelationshipPattern(), False, (everyone, everyone))
        stands_for = {
            each.id: weight
            for each, weight in zip(nodes.columns[_TARGET], nodes.weights, strict=True)
            if each is not UNKNOWN
        }
        nodes = within_frontier(context, nodes, hop, _TARGET, context.frontier)
        context.observe()
        met = twice = 0.0
        for node, weight in zip(nodes.columns[_TARGET], nodes.weights, strict=True):
            for way in hop.ways:
                if neighbours := None if node is UNKNOWN else way.of(node.id):
                    met += weight * neighbours.scale * len(neighbours.ends)
                    twice += (
                        weight * neighbours.scale * sum(stands_for.get(end, 0) for end in neighbours.ends)
                    )
                else:
                    context.guesses += 1
                    met += weight * way.rows / max(1.0, everyone)
        attached = met - min(met, twice) / 2
        return min(attached, hop.relationships / 2) if context.is_inexact or context.guesses else attached


def _exists(value: Any) -> bool:
    return type(value) is Element and value.id >= 0
