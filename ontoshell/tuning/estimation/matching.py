"""Matching patterns on a sample: from the most selective element outwards, as a planner would."""

from collections.abc import Collection, Sequence

from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.pattern_graph import Condition, PatternEdge, PatternGraph, PatternGroup
from ontoshell.engines.sampling.reader import Element
from ontoshell.tuning.estimation import paths
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.evaluation import column, has_labels, has_nested, is_random
from ontoshell.tuning.estimation.filtering import filtered, kept
from ontoshell.tuning.estimation.hops import Step, follow
from ontoshell.tuning.estimation.progress import Link, Progress, both_ways
from ontoshell.tuning.estimation.rows import Choice, Rows
from ontoshell.tuning.estimation.starts import Start, started
from ontoshell.tuning.estimation.values import UNKNOWN, equals

_GIVEN = "relationships given"
_FOUND = "relationship found"


class Matching:
    def __init__(
        self,
        context: Context,
        graphs: Sequence[PatternGraph],
        conditions: Sequence[Condition] = (),
        given: Collection[Binding] = (),
    ) -> None:
        self._context, self._reader = context, context.reader
        self._progress = Progress(context, graphs, conditions, given)

    def apply(self, rows: Rows) -> Rows:
        rows = rows.scaled(1)
        for binding in [each for each in self._progress.nodes if each not in self._progress.unbound]:
            nodes = column(self._context, binding, rows)
            rows.columns[binding] = nodes
            rows = (
                rows.take([at for at, node in enumerate(nodes) if node is not None])
                if None in nodes
                else rows
            )
        while (rows := self._tested(rows)) and (
            self._progress.links or self._progress.unbound & self._progress.nodes.keys()
        ):
            ready = [each for each in self._progress.links if self._progress.is_ready(each)]
            before = rows.total
            if ready:
                link = min(ready, key=lambda each: self._progress.effort(each, rows))
                rows = self._followed(rows, link)
                self._context.note("hop", link.edge.syntax.span, before, rows, self._progress.bound)
            else:
                start = self._progress.best_start(rows)
                rows = self._started(rows, start)
                self._context.note("start", start.syntax.span, before, rows, self._progress.bound)
        return rows

    def _tested(self, rows: Rows) -> Rows:
        """Against the labels and conditions whose variables are now bound."""
        context = self._context
        for binding, terms in self._progress.terms.items():
            while terms and binding not in self._progress.unbound:
                truths = has_labels(context, column(context, binding, rows), terms.pop())
                # A guessed hop has already been taken to arrive at the label.
                truths = [True if truth is UNKNOWN else truth for truth in truths]
                before, rows = rows.total, kept(context, rows, truths, lambda: 1.0)
                context.note(
                    "filter",
                    self._progress.nodes[binding][0].mentions[0].span,
                    before,
                    rows,
                    self._progress.bound,
                )
        for path in self._progress.paths:
            is_matched = path.nodes[0].binding not in self._progress.unbound and all(
                link.edge.path is not path for link in self._progress.links
            )
            if is_matched and path.binding in self._progress.unbound:
                rows.columns[path.binding] = paths.path_values(context, rows, path)
                self._progress.unbound -= {path.binding}
        ready = [each for each in self._progress.waiting if self._progress.unbound.isdisjoint(each.needs)]
        if self._progress.unbound:  # a random condition draws for each whole row
            ready = [each for each in ready if each.needs or not is_random(each.expression)]
        self._progress.drop(ready)
        for condition in sorted(ready, key=lambda each: has_nested(each.expression)):
            before, rows = rows.total, filtered(context, rows, condition.expression)
            context.note("filter", condition.expression.span, before, rows, self._progress.bound)
        return rows

    def _started(self, rows: Rows, start: Start) -> Rows:
        if start.binding in self._progress.unbound:
            rows = started(self._context, rows, start)
            self._progress.drop(start.conditions)
            self._progress.unbound.discard(start.binding)
        if start.is_relationship:
            return self._with_ends(
                rows,
                next(each for each in self._progress.links if each.edge.syntax is start.syntax),
                start.binding,
            )
        self._progress.has_met_label(start.binding)
        return rows

    def _with_ends(self, rows: Rows, link: Link, binding: Binding) -> Rows:
        """Binds the two nodes of a relationship that the rows have."""
        context, direction = self._context, link.edge.syntax.direction
        self._progress.links = [each for each in self._progress.links if each.edge is not link.edge]
        found = column(context, binding, rows)
        loops = [
            type(each) is Element and each.ends is not None and each.ends[0] == each.ends[1] for each in found
        ]
        counts = [
            0 if each is None else 1 + (direction == "both" and not loop)
            for each, loop in zip(found, loops, strict=True)
        ]
        picks = context.pick(rows, [Choice(at, count) for at, count in enumerate(counts)])
        rows, found = picks.rows, picks.rows.columns.get(binding) or [UNKNOWN] * len(picks.rows)
        for side, node in enumerate((link.source, link.target)):
            sides = [(side + flip + (direction == "left")) % 2 for flip in picks.items]
            ends = [
                self._reader.node(each.ends[at]) if type(each) is Element and each.ends else UNKNOWN
                for each, at in zip(found, sides, strict=True)
            ]
            rows.columns[paths.END] = ends
            if node not in self._progress.unbound:
                rows = self._arrived(rows, node)
                break
            rows.columns[node] = ends
            self._progress.unbound.discard(node)
        used = rows.columns.get(self._progress.used[link.edge]) or [()] * len(rows)
        rows.columns[self._progress.used[link.edge]] = [
            (*before, each) for before, each in zip(used, column(context, binding, rows), strict=True)
        ]
        return rows

    def _followed(self, rows: Rows, link: Link) -> Rows:
        context, edge, hop = self._context, link.edge, self._progress.hop(link)
        rows.columns[link.source] = column(context, link.source, rows)
        before, is_closing = rows, link.target not in self._progress.unbound
        step = Step(link.source, _FOUND, link.target, self._progress.used[edge], is_closing)
        if isinstance(edge, PatternGroup):

            def once(rows: Rows, first: Binding) -> Rows:
                return Matching(context, [edge.inner], given=[first]).apply(rows)

            rows = self._arrived(paths.group(context, rows, edge, link.source, hop, once), link.target)
            self._progress.unbound -= {*edge.lists.values()}
        elif link.is_fixed:
            if is_closing:
                rows.columns[link.target] = column(context, link.target, rows)
            else:
                self._narrow(step, link, rows)
            rows = follow(context, rows, hop, step)
            if edge.binding in self._progress.unbound:
                rows.columns[edge.binding] = rows.columns[_FOUND]
            else:
                rows = kept(
                    context,
                    rows,
                    [*map(equals, rows.columns[_FOUND], column(context, edge.binding, rows))],
                    lambda: 1 / max(1.0, hop.mean_degree),
                )
        else:
            conditions = [
                *paths.step_conditions(context, edge, self._progress.waiting, self._progress.unbound)
            ]
            rows.columns[_GIVEN] = column(context, edge.binding, rows)
            if link.is_shortest:
                rows = paths.shortest(
                    context, rows, edge, (hop, self._progress.hop(both_ways(edge)[1])), conditions
                )
            else:
                rows = self._arrived(
                    paths.var_length(context, rows, edge, hop, step, conditions), link.target
                )
            if edge.bound:  # it must take the relationships of a list from an earlier clause
                truths = [*map(equals, rows.columns[edge.binding], rows.columns[_GIVEN])]
                rows = kept(context, rows, truths, lambda: 1 / max(1.0, hop.relationships))
            if len(edge.path.steps) == 1:
                self._progress.drop([each.written for each in conditions if each.written])
        self._progress.links = [each for each in self._progress.links if each.edge is not edge]
        self._progress.unbound -= {link.target, *([edge.binding] if isinstance(edge, PatternEdge) else ())}
        share = hop.mean_degree / max(1.0, hop.targets) if is_closing else 1.0
        return (
            context.unless_dry(before, rows, lambda: share)
            if hop.ways and not rows and step.allowed != set()
            else rows
        )

    def _narrow(self, step: Step, link: Link, rows: Rows) -> None:
        """Where all the nodes that can be its target are known, a hop picks only among those."""
        context, start = self._context, self._progress.start(link.target, rows)
        labels = self._progress.labels(link.target)[0]
        if start.compared:
            scan = start.scan(context)
            if scan.is_whole:
                step.allowed = {*scan.ids}
                self._progress.drop([condition for condition, _ in start.compared])
        elif len(labels) == 1 and rows.total * self._progress.hop(link).mean_degree > context.frontier / 4:
            step.allowed = self._reader.members(labels[0])
        if step.allowed is not None:
            self._progress.has_met_label(link.target)
        if closing := next(self._progress.closing(link), None):
            rows.columns[closing.source] = column(context, closing.source, rows)
            step.closed_by = (self._progress.hop(closing), closing.source)

    def _arrived(self, rows: Rows, target: Binding) -> Rows:
        """The paths' ends are the target, or must be."""
        if target in self._progress.unbound:
            rows.columns[target] = rows.columns[paths.END]
            return rows
        truths = [*map(equals, rows.columns[paths.END], column(self._context, target, rows))]
        return kept(
            self._context,
            rows,
            truths,
            lambda: 1 / max(1.0, self._reader.budget.rows(self._progress.tables(target))),
        )
