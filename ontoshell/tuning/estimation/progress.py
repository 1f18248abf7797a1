"""How far a pattern has been matched, and what a planner would take next."""

from collections.abc import Collection, Hashable, Iterator, Sequence
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.pattern_graph import Condition, PatternEdge, PatternGraph, PatternGroup, PatternNode
from ontoshell.store.reading import Table
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.hops import Hop, node_ids
from ontoshell.tuning.estimation.rows import Rows
from ontoshell.tuning.estimation.selectors import relaxed
from ontoshell.tuning.estimation.starts import Start

# A sample of relationships meets a hub as often as the statement will. It serves unless most miss the label.
_MOST_RELATIONSHIPS_A_NODE = 20


class Link(NamedTuple):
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


def both_ways(edge: PatternEdge | PatternGroup) -> tuple[Link, Link]:
    left, right = edge.left.binding, edge.right.binding
    return Link(edge, left, right, False), Link(edge, right, left, True)


class Progress:
    """Several graphs are those of MATCH clauses that follow each other. `given` are bound beforehand."""

    def __init__(
        self,
        context: Context,
        graphs: Sequence[PatternGraph],
        conditions: Sequence[Condition] = (),
        given: Collection[Binding] = (),
    ) -> None:
        self._context, self._reader = context, context.reader
        graphs = [relaxed(context, graph) for graph in graphs]
        self.nodes: dict[Binding, list[PatternNode]] = {}
        for graph in graphs:
            for node in graph.nodes.values():
                self.nodes.setdefault(node.binding, []).append(node)
        self.used: dict[PatternEdge | PatternGroup, Hashable] = {}
        for graph in graphs:
            self.used |= dict.fromkeys(graph.edges, ("used", id(graph.owner)))
            self.used |= dict.fromkeys(graph.groups, ("used", id(graph.owner)))
        self.links = [link for edge in self.used for link in both_ways(edge)]
        self.paths = [path for graph in graphs for path in graph.paths if path.binding]
        self.waiting = [*(each for graph in graphs for each in graph.conditions), *conditions]
        self.terms = {
            each: [term for node in nodes for term in node.label_terms] for each, nodes in self.nodes.items()
        }
        self._declared = {
            *(binding for binding, nodes in self.nodes.items() if not nodes[0].bound),
            *(edge.binding for graph in graphs for edge in graph.edges if not edge.bound),
            *(each for graph in graphs for group in graph.groups for each in group.lists.values()),
            *(path.binding for path in self.paths if path.binding),
        }
        self.unbound = self._declared - {*given}

    @property
    def bound(self) -> set[Binding]:
        return (self._declared | self.nodes.keys()) - self.unbound

    def drop(self, conditions: Sequence[Condition]) -> None:
        done = {*map(id, conditions)}
        self.waiting = [each for each in self.waiting if id(each) not in done]

    def labels(self, binding: Binding) -> tuple[list[str], s.LabelTerm | None]:
        """Its smallest label, or labels of which it has one, and the term that says so."""
        nodes = self.nodes[binding]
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

    def tables(self, binding: Binding) -> Sequence[Table]:
        return self._reader.node_tables(self.labels(binding)[0])

    def has_met_label(self, binding: Binding) -> None:
        term = self.labels(binding)[1]
        self.terms[binding] = [each for each in self.terms[binding] if each != term]

    def hop(self, link: Link) -> Hop:
        sizes = [self._reader.budget.rows(self.tables(each)) for each in (link.source, link.target)]
        inner = link.edge.inner.edges if isinstance(link.edge, PatternGroup) else [link.edge]
        syntax = inner[0].syntax if inner else s.RelationshipPattern()
        return Hop.of(self._reader, syntax, link.backwards, (sizes[0], sizes[1]))

    def start(self, element: Binding | PatternEdge, rows: Rows) -> Start:
        if isinstance(element, PatternEdge):
            start = Start(
                element.binding, element.syntax, self._reader.relationship_tables(element.syntax.type_names)
            )
        else:
            start = Start(element, self.nodes[element][0].mentions[0], self.tables(element))
        for condition in self.waiting:
            if condition.needs & self.unbound == {start.binding}:
                start.take(self._context, condition, rows)
        return start

    def best_start(self, rows: Rows) -> Start:
        context = self._context
        edges = [each.edge for each in self.links if each.is_fixed and not each.backwards]
        plain = [
            edge
            for edge in edges
            if isinstance(edge, PatternEdge) and (edge.syntax.type_names or not edge.syntax.types)
        ]
        if given := [edge for edge in plain if edge.binding not in self.unbound]:
            return Start(given[0].binding, given[0].syntax, ())
        nodes = [self.start(binding, rows) for binding in self.nodes if binding in self.unbound]
        if walks := [
            each for each in self.links if not (each.is_fixed or each.is_shortest or each.backwards)
        ]:
            # An engine settles where a walk begins before it knows any sizes.
            if context.walks_forwards and walks[0].source in self.unbound:
                written = [node.binding for node in walks[0].edge.path.nodes]
                nodes = [
                    each for each in nodes if each.binding in written[: written.index(walks[0].source) + 1]
                ]
            nodes = [each for each in nodes if each.is_lookup] or nodes
        relationships = {edge: self.start(edge, rows) for edge in plain}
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
                fewest.size(context) <= size * _MOST_RELATIONSHIPS_A_NODE or not self.terms[best.binding]
            ):
                return fewest
        return best

    def is_ready(self, link: Link) -> bool:
        if link.is_shortest:
            return not link.backwards and self.unbound.isdisjoint((link.source, link.target))
        is_barred = self._context.walks_forwards and link.backwards and not link.is_fixed
        return link.source not in self.unbound and not is_barred

    def effort(self, link: Link, rows: Rows) -> tuple[int, float]:
        """Closing hops come first, from the end that has less to read, and paths last."""
        hop = self.hop(link)
        if link.is_fixed and link.target not in self.unbound:
            return 0, hop.effort(node_ids(rows.columns.get(link.source, ())))
        narrows = sum(each.needs & self.unbound == {link.target} for each in self.waiting)
        closes = sum(1 for _ in self.closing(link))
        return 1 if link.is_fixed else 2, hop.mean_degree / 10 ** min(3, narrows + closes)

    def closing(self, link: Link) -> Iterator[Link]:
        """The other links that lead from a bound node to this one's target."""
        for other in self.links:
            if (
                other.target is link.target
                and other.edge is not link.edge
                and other.is_fixed
                and self.is_ready(other)
            ):
                yield other
