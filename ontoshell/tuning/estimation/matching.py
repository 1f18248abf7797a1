"""Matching patterns on a sample: from the most selective element outwards, as a planner would."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.pattern_graph import Condition, PatternEdge, PatternGraph, PatternGroup, PatternNode
from ontoshell.engines.sampling.reader import Element
from ontoshell.store.reading import Table
from ontoshell.tuning.estimation import paths
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.evaluation import column, has_labels, has_nested
from ontoshell.tuning.estimation.filtering import filtered, kept
from ontoshell.tuning.estimation.hops import Hop, Step, follow, node_ids
from ontoshell.tuning.estimation.rows import Choice, Rows
from ontoshell.tuning.estimation.starts import Start, started
from ontoshell.tuning.estimation.values import UNKNOWN, equals

# A sample of relationships meets a hub as often as the statement will. It serves unless most miss the label.
_MOST_RELATIONSHIPS_A_NODE = 20
_FOUND = "relationship found"


class _Link(NamedTuple):
    """An edge or a group, taken from `source` to `target`."""

    edge: PatternEdge | PatternGroup
    source: Binding
    target: Binding
    backwards: bool

    @property
    def is_fixed(self) -> bool:
        return isinstance(self.edge, PatternEdge) and not self.edge.syntax.length and not self.is_shortest

    @property
    def is_shortest(self) -> bool:
        path = self.edge.path
        selects = bool(path.syntax.shortest or path.syntax.selector)
        return selects and len(path.steps) == 1 and isinstance(self.edge, PatternEdge)


def _links(edge: PatternEdge | PatternGroup) -> tuple[_Link, _Link]:
    left, right = edge.left.binding, edge.right.binding
    return _Link(edge, left, right, False), _Link(edge, right, left, True)


class Matching:
    """Several graphs are those of MATCH clauses that follow each other. `given` are bound beforehand."""

    def __init__(
        self,
        context: Context,
        graphs: Sequence[PatternGraph],
        conditions: Sequence[Condition] = (),
        given: Collection[Binding] = (),
    ) -> None:
        self._context, self._reader = context, context.reader
        self._nodes: dict[Binding, list[PatternNode]] = {}
        for graph in graphs:
            for node in graph.nodes.values():
                self._nodes.setdefault(node.binding, []).append(node)
        self._used: dict[PatternEdge | PatternGroup, Hashable] = {}
        for graph in graphs:
            self._used |= dict.fromkeys(graph.edges, ("used", id(graph.owner)))
            self._used |= dict.fromkeys(graph.groups, ("used", id(graph.owner)))
        self._links = [link for edge in self._used for link in _links(edge)]
        self._paths = [path for graph in graphs for path in graph.paths if path.binding]
        self._waiting = [*(each for graph in graphs for each in graph.conditions), *conditions]
        self._terms = {
            each: [term for node in nodes for term in node.label_terms] for each, nodes in self._nodes.items()
        }
        self._declared = {
            *(binding for binding, nodes in self._nodes.items() if not nodes[0].bound),
            *(edge.binding for graph in graphs for edge in graph.edges if not edge.bound),
            *(each for graph in graphs for group in graph.groups for each in group.lists.values()),
            *(path.binding for path in self._paths if path.binding),
        }
        self._unbound = self._declared - {*given}

    def apply(self, rows: Rows) -> Rows:
        rows = rows.scaled(1)
        for binding in [each for each in self._nodes if each not in self._unbound]:
            nodes = column(self._context, binding, rows)
            rows.columns[binding] = nodes
            rows = (
                rows.take([at for at, node in enumerate(nodes) if node is not None])
                if None in nodes
                else rows
            )
        while (rows := self._tested(rows)) and (self._links or self._unbound & self._nodes.keys()):
            ready = [each for each in self._links if self._is_ready(each)]
            before = rows.total
            if ready:
                link = min(ready, key=lambda each: self._effort(each, rows))
                rows = self._followed(rows, link)
                self._context.note("hop", link.edge.syntax.span, before, rows, self._bound)
            else:
                start = self._best_start(rows)
                rows = self._started(rows, start)
                self._context.note("start", start.syntax.span, before, rows, self._bound)
        return rows

    @property
    def _bound(self) -> set[Binding]:
        return (self._declared | self._nodes.keys()) - self._unbound

    def _tested(self, rows: Rows) -> Rows:
        """Against the labels and conditions whose variables are now bound."""
        context = self._context
        for binding, terms in self._terms.items():
            while terms and binding not in self._unbound:
                truths = has_labels(context, column(context, binding, rows), terms.pop())
                # A guessed hop has already been taken to arrive at the label.
                truths = [True if truth is UNKNOWN else truth for truth in truths]
                before, rows = rows.total, kept(context, rows, truths, lambda: 1.0)
                context.note("filter", self._nodes[binding][0].mentions[0].span, before, rows, self._bound)
        for path in self._paths:
            is_matched = path.nodes[0].binding not in self._unbound and all(
                link.edge.path is not path for link in self._links
            )
            if is_matched and path.binding in self._unbound:
                rows.columns[path.binding] = paths.path_values(context, rows, path)
                self._unbound -= {path.binding}
        ready = [each for each in self._waiting if self._unbound.isdisjoint(each.needs)]
        self._drop(ready)
        for condition in sorted(ready, key=lambda each: has_nested(each.expression)):
            before, rows = rows.total, filtered(context, rows, condition.expression)
            context.note("filter", condition.expression.span, before, rows, self._bound)
        return rows

    def _drop(self, conditions: Sequence[Condition]) -> None:
        done = {*map(id, conditions)}
        self._waiting = [each for each in self._waiting if id(each) not in done]

    def _labels(self, binding: Binding) -> tuple[list[str], s.LabelTerm | None]:
        """Its smallest label, or labels of which it has one, and the term that says so."""
        nodes = self._nodes[binding]
        options: list[tuple[list[str], s.LabelTerm | None]] = [
            ([each], s.Name(each)) for node in nodes for each in node.labels
        ]
        for term in (term for node in nodes for term in node.label_terms if isinstance(term, s.LabelOr)):
            names = [each.name for each in term.operands if isinstance(each, s.Name)]
            options += [(names, term)] if len(names) == len(term.operands) else []
        return min(
            options,
            key=lambda each: self._reader.budget.rows(self._reader.node_tables(each[0])),
            default=([], None),
        )

    def _tables(self, binding: Binding) -> Sequence[Table]:
        return self._reader.node_tables(self._labels(binding)[0])

    def _has_met_label(self, binding: Binding) -> None:
        term = self._labels(binding)[1]
        self._terms[binding] = [each for each in self._terms[binding] if each != term]

    def _hop(self, link: _Link) -> Hop:
        sizes = [self._reader.budget.rows(self._tables(each)) for each in (link.source, link.target)]
        syntax = link.edge.inner.edges[0].syntax if isinstance(link.edge, PatternGroup) else link.edge.syntax
        return Hop.of(self._reader, syntax, link.backwards, (sizes[0], sizes[1]))

    # Starting

    def _start(self, element: Binding | PatternEdge, rows: Rows) -> Start:
        if isinstance(element, PatternEdge):
            start = Start(
                element.binding, element.syntax, self._reader.relationship_tables(element.syntax.type_names)
            )
        else:
            start = Start(element, self._nodes[element][0].mentions[0], self._tables(element))
        for condition in self._waiting:
            if condition.needs & self._unbound == {start.binding}:
                start.take(self._context, condition, rows)
        return start

    def _best_start(self, rows: Rows) -> Start:
        context = self._context
        edges = [each.edge for each in self._links if each.is_fixed and not each.backwards]
        plain = [
            edge
            for edge in edges
            if isinstance(edge, PatternEdge) and (edge.syntax.type_names or not edge.syntax.types)
        ]
        if given := [edge for edge in plain if edge.binding not in self._unbound]:
            return Start(given[0].binding, given[0].syntax, ())
        nodes = [self._start(binding, rows) for binding in self._nodes if binding in self._unbound]
        if walks := [
            each for each in self._links if not (each.is_fixed or each.is_shortest or each.backwards)
        ]:
            # An engine settles where a walk begins before it knows any sizes.
            if context.walks_forwards and walks[0].source in self._unbound:
                written = [node.binding for node in walks[0].edge.path.nodes]
                nodes = [
                    each for each in nodes if each.binding in written[: written.index(walks[0].source) + 1]
                ]
            nodes = [each for each in nodes if each.is_lookup] or nodes
        relationships = {edge: self._start(edge, rows) for edge in plain}
        best = min(
            [*nodes, *(each for each in relationships.values() if each.conditions)],
            key=lambda each: each.size(context),
        )
        if not best.conditions and (size := best.size(context)) > context.frontier:
            beside = [
                each
                for edge, each in relationships.items()
                if best.binding in (edge.left.binding, edge.right.binding)
            ]
            fewest = min(beside, key=lambda each: each.size(context), default=None)
            if fewest and (
                fewest.size(context) <= size * _MOST_RELATIONSHIPS_A_NODE or not self._terms[best.binding]
            ):
                return fewest
        return best

    def _started(self, rows: Rows, start: Start) -> Rows:
        if start.binding in self._unbound:
            rows = started(self._context, rows, start)
            self._drop(start.conditions)
            self._unbound.discard(start.binding)
        if start.is_relationship:
            return self._with_ends(
                rows, next(each for each in self._links if each.edge.syntax is start.syntax), start.binding
            )
        self._has_met_label(start.binding)
        return rows

    def _with_ends(self, rows: Rows, link: _Link, binding: Binding) -> Rows:
        """Binds the two nodes of a relationship that the rows have."""
        context, direction = self._context, link.edge.syntax.direction
        self._links = [each for each in self._links if each.edge is not link.edge]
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
            if node not in self._unbound:
                rows = self._arrived(rows, node)
                break
            rows.columns[node] = ends
            self._unbound.discard(node)
        used = rows.columns.get(self._used[link.edge]) or [()] * len(rows)
        rows.columns[self._used[link.edge]] = [
            (*before, each) for before, each in zip(used, column(context, binding, rows), strict=True)
        ]
        return rows

    # Following

    def _is_ready(self, link: _Link) -> bool:
        if link.is_shortest:
            return not link.backwards and self._unbound.isdisjoint((link.source, link.target))
        is_barred = self._context.walks_forwards and link.backwards and not link.is_fixed
        return link.source not in self._unbound and not is_barred

    def _effort(self, link: _Link, rows: Rows) -> tuple[int, float]:
        """Closing hops come first, from the end that has less to read, and paths last."""
        hop = self._hop(link)
        if link.is_fixed and link.target not in self._unbound:
            return 0, hop.effort(node_ids(rows.columns.get(link.source, ())))
        narrows = sum(each.needs & self._unbound == {link.target} for each in self._waiting)
        closes = sum(1 for _ in self._closing(link))
        return 1 if link.is_fixed else 2, hop.mean_degree / 10 ** min(3, narrows + closes)

    def _closing(self, link: _Link) -> Iterator[_Link]:
        """The other links that lead from a bound node to this one's target."""
        for other in self._links:
            if (
                other.target is link.target
                and other.edge is not link.edge
                and other.is_fixed
                and self._is_ready(other)
            ):
                yield other

    def _followed(self, rows: Rows, link: _Link) -> Rows:
        context, edge, hop = self._context, link.edge, self._hop(link)
        rows.columns[link.source] = column(context, link.source, rows)
        before, is_closing = rows, link.target not in self._unbound
        step = Step(link.source, _FOUND, link.target, self._used[edge], is_closing)
        if isinstance(edge, PatternGroup):

            def once(rows: Rows, first: Binding) -> Rows:
                return Matching(context, [edge.inner], given=[first]).apply(rows)

            rows = self._arrived(paths.group(context, rows, edge, link.source, hop, once), link.target)
            self._unbound -= {*edge.lists.values()}
        elif link.is_fixed:
            if is_closing:
                rows.columns[link.target] = column(context, link.target, rows)
            else:
                self._narrow(step, link, rows)
            rows = follow(context, rows, hop, step)
            if edge.binding in self._unbound:
                rows.columns[edge.binding] = rows.columns[_FOUND]
            else:
                rows = kept(
                    context,
                    rows,
                    [*map(equals, rows.columns[_FOUND], column(context, edge.binding, rows))],
                    lambda: 1 / max(1.0, hop.mean_degree),
                )
        else:
            conditions = [*paths.step_conditions(context, edge, self._waiting, self._unbound)]
            if link.is_shortest:
                rows = paths.shortest(context, rows, edge, (hop, self._hop(_links(edge)[1])), conditions)
            else:
                rows = self._arrived(
                    paths.var_length(context, rows, edge, hop, step, conditions), link.target
                )
            if len(edge.path.steps) == 1:
                self._drop([each.written for each in conditions if each.written])
        self._links = [each for each in self._links if each.edge is not edge]
        self._unbound -= {link.target, *([edge.binding] if isinstance(edge, PatternEdge) else ())}
        share = hop.mean_degree / max(1.0, hop.targets) if is_closing else 1.0
        return (
            context.unless_dry(before, rows, lambda: share)
            if hop.ways and not rows and step.allowed != set()
            else rows
        )

    def _narrow(self, step: Step, link: _Link, rows: Rows) -> None:
        """Where all the nodes that can be its target are known, a hop picks only among those."""
        context, start = self._context, self._start(link.target, rows)
        labels = self._labels(link.target)[0]
        if start.compared:
            scan = start.scan(context)
            if scan.is_whole:
                step.allowed = {each[0] for each in scan.found}
                self._drop([condition for condition, _ in start.compared])
        elif len(labels) == 1 and rows.total * self._hop(link).mean_degree > context.frontier / 4:
            step.allowed = self._reader.members(labels[0])
        if step.allowed is not None:
            self._has_met_label(link.target)
        if closing := next(self._closing(link), None):
            rows.columns[closing.source] = column(context, closing.source, rows)
            step.closed_by = (self._hop(closing), closing.source)

    def _arrived(self, rows: Rows, target: Binding) -> Rows:
        """The paths' ends are the target, or must be."""
        if target in self._unbound:
            rows.columns[target] = rows.columns[paths.END]
            return rows
        truths = [*map(equals, rows.columns[paths.END], column(self._context, target, rows))]
        return kept(
            self._context, rows, truths, lambda: 1 / max(1.0, self._reader.budget.rows(self._tables(target)))
        )
