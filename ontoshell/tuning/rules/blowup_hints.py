"""The hint that rows multiply between hops, though the rest of the query can't tell most of them apart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import conjuncts, is_aggregate, is_random, skim
from ontoshell.cypher.pattern_graph import PatternEdge, PatternGraph, PatternNode
from ontoshell.cypher.printer import replacing
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Edit, Finding, Fix, Severity, Span
from ontoshell.model.schema import Schema
from ontoshell.tuning.estimation.sample import Sample, Stage
from ontoshell.tuning.figures import about, counted, listed
from ontoshell.tuning.rewrites import Accepts, fresh_name, source
from ontoshell.tuning.rules.index_advice import end_labels

_MANY_ROWS = 10_000  # at a later hop; fewer take no time
_REPEATED = 5  # times, on average


def blowup_findings(
    text: str, resolved: Resolved, sample: Sample, schema: Schema, accepts: Accepts
) -> Iterator[Finding]:
    query = resolved.statement
    if not isinstance(query, s.Query) or (0 < sample.needed < 1 and not any(map(is_aggregate, skim(query)))):
        return
    for part in query.parts:
        for at, clause in enumerate(part.clauses):
            if isinstance(clause, s.With | s.Return) and not clause.projection.star:
                earlier = reversed(part.clauses[:at])
                run = takewhile(lambda each: isinstance(each, s.Match) and not each.optional, earlier)
                if matches := [each for each in run if isinstance(each, s.Match)][::-1]:
                    for found in _Pattern(text, resolved, schema, matches, clause).finding(sample.stages):
                        yield found if found.fix and accepts(found.fix) else replace(found, fix=None)


class _Pattern:
    """Consecutive MATCH clauses, and the projection that ends them."""

    def __init__(
        self, text: str, resolved: Resolved, schema: Schema, matches: list[s.Match], last: s.With | s.Return
    ) -> None:
        self._text, self._resolved, self._schema = text, resolved, schema
        self._matches, self._last = matches, last
        self._graphs = [resolved.graph_of(each) for each in matches]
        self._edges = [edge for graph in self._graphs for edge in graph.edges]
        self._nodes = {binding: node for graph in self._graphs for binding, node in graph.nodes.items()}
        self._earlier = {*resolved.scope_before(matches[0]).values()}
        nodes = s.walk(last.projection, lambda node: not isinstance(node, s.SubqueryExpression))
        self._aggregates = [node for node in nodes if is_aggregate(node)]
        # Those whose value depends on how often a row is repeated.
        self._counting = [
            each
            for each in self._aggregates
            if not (isinstance(each, s.FunctionCall) and (each.distinct or each.name in ("min", "max")))
        ]

    def finding(self, stages: Sequence[Stage]) -> Iterator[Finding]:
        projection = self._last.projection
        can_weigh = all(
            isinstance(e, s.CountStar) or getattr(e, "name", "") in ("count", "sum") for e in self._counting
        )
        paths = (path for graph in self._graphs for path in graph.paths)
        has_paths = any(
            each.binding or each.syntax.shortest or each.syntax.selector or each.syntax.groups
            for each in paths
        )
        if (
            not (self._aggregates or projection.distinct)
            or not can_weigh
            or has_paths
            or is_random(projection)
        ):
            return
        elements = {*self._nodes, *(edge.binding for edge in self._edges)}
        own = [each for each in stages if each.variables and each.variables <= elements]
        own = [each for each in own if self._matches[0].span.start <= each.span.start < self._last.span.start]
        bound, most = set(self._earlier), dict[Binding, float]()
        is_after_hop = False
        for stage, following in pairwise(own):
            bound |= stage.variables
            is_after_hop = stage.kind == "hop" or (is_after_hop and stage.kind == "filter")
            most |= {each: min(most.get(each, math.inf), stage.rows_after) for each in bound}
            later = max(each.rows_after for each in own[own.index(following) :])
            if not is_after_hop or following.kind != "hop" or stage.is_guess or later < _MANY_ROWS:
                continue
            live = self._live(bound)
            new = (min(most[each], self._population(each)) for each in live - self._earlier)
            distinct = math.prod(new) * (own[0].rows_before if live & self._earlier else 1)
            if live and stage.rows_after >= max(1.0, distinct) * _REPEATED:
                taken = [each.span for each in own[: own.index(following)] if each.kind == "hop"]
                yield self._hint(self._arrival(taken, live), stage.rows_after, distinct, later, bound, live)
                return

    def _arrival(self, hops: Sequence[Span], live: set[Binding]) -> PatternEdge:
        """The hop at which the rows meet again. The sample may have begun there, and not ended."""
        edges = [edge for span in reversed(hops) for edge in self._edges if edge.syntax.span == span]
        return next((each for each in edges if live & {each.left.binding, each.right.binding}), edges[0])

    def _live(self, bound: set[Binding]) -> set[Binding]:
        """Those of the bound variables that the rest of the query needs."""
        needed = self._resolved.free_bindings(self._last)
        for edge in (each for each in self._edges if each.binding not in bound):
            needed |= {edge.left.binding, edge.right.binding}
            needed.update(*(each.needs for each in edge.step_conditions))
        conditions = (each for graph in self._graphs for each in graph.conditions)
        return needed.union(*(each.needs for each in conditions if not each.needs <= bound)) & bound

    def _population(self, binding: Binding) -> float:
        """At most this many different nodes fit its labels, and those that its relationships arrive at."""
        if (node := self._nodes.get(binding)) is None:
            return math.inf

        def size(label: str | None) -> float:
            info = self._schema.label(label) if label else None
            return info.count if info else math.inf

        sizes = [*map(size, node.labels)]
        for edge in (each for each in self._edges if node in (each.left, each.right)):
            is_moving = not edge.syntax.length or edge.syntax.length.minimum
            if is_moving and (labels := end_labels(self._schema, edge, node)) is not None:
                sizes.append(sum(map(size, labels)))
        return min(sizes, default=math.inf)

    def _hint(
        self,
        edge: PatternEdge,
        rows: float,
        distinct: float,
        later: float,
        bound: set[Binding],
        live: set[Binding],
    ) -> Finding:
        written = self._shown(edge.left) + source(self._text, edge.syntax) + self._shown(edge.right)
        kept = sorted(live, key=lambda each: each.declared_by.span)
        names = listed(
            [self._shown(self._nodes[e]) if e in self._nodes else quote_name(e.name) for e in kept]
        )
        verb = "Aggregate them" if self._counting else "Make them DISTINCT"
        message = (
            f"After {written} there are about {counted(rows, 'row')}, but only some {about(distinct)} "
            f"can differ in {names}, which is all that the rest needs. Each repeat is expanded again, to "
            f"about {counted(later, 'row')}. {verb} before the next hop."
        )
        return Finding("row-blowup", Severity.HINT, message, edge.syntax.span, self._split(bound, kept))

    def _shown(self, element: PatternNode) -> str:
        if element.binding.anonymous:
            return source(self._text, element.mentions[0]) or "()"
        return f"({quote_name(element.binding.name)})"

    def _split(self, bound: set[Binding], kept: list[Binding]) -> Fix | None:
        """The hops so far, a WITH of what is kept, and the other hops."""
        conditions = (each for graph in self._graphs for each in graph.conditions if each.element)
        if any(len(each.needs) > 1 for each in conditions):
            return None
        names: dict[Binding, str] = {}
        for each in kept:
            names[each] = fresh_name(self._resolved, "via", names.values()) if each.anonymous else each.name
        items = [s.ReturnItem(s.Variable(name), None, name) for name in names.values()]
        weight = s.Variable(fresh_name(self._resolved, "paths", ()))
        items += [s.ReturnItem(s.CountStar(), weight, "")] if self._counting else []
        halves = [
            [half for graph in self._graphs if (half := self._half(graph, bound, names, first=first))]
            for first in (True, False)
        ]
        tests = [test for each in self._matches for test in conjuncts(each.where)]
        for clauses, first in zip(halves, (True, False), strict=True):
            if own := tuple(e for e in tests if (self._resolved.free_bindings(e) <= bound) == first):
                clauses[-1] = replace(clauses[-1], where=s.Logical("AND", own) if own[1:] else own[0])
        middle = s.With(s.Projection(tuple(items), distinct=not self._counting))
        whole = Span(self._matches[0].span.start, self._matches[-1].span.end)
        edit = replacing(
            self._text, s.SingleQuery(tuple(self._matches), span=whole), *halves[0], middle, *halves[1]
        )
        weighed = (replacing(self._text, each, self._weighed(each, weight)) for each in self._counting)
        # One MATCH never uses a relationship twice, but two may.
        may_share = any(
            not (a.syntax.type_names and b.syntax.type_names)
            or {*a.syntax.type_names} & {*b.syntax.type_names}
            for graph in self._graphs
            for a in graph.edges
            for b in graph.edges
            if a.binding in bound and b.binding not in bound
        )
        title = "Count the rows there" if self._counting else "Add WITH DISTINCT there"
        caveat = (
            ", which can change the answer, as a relationship may then be used twice" if may_share else ""
        )
        return Fix(title + caveat, (Edit(whole, edit.text), *weighed))

    def _half(
        self, graph: PatternGraph, bound: set[Binding], names: dict[Binding, str], *, first: bool
    ) -> s.Match | None:
        """A node's labels and properties go to the half that binds it."""

        def node(each: PatternNode, written: s.NodePattern) -> s.NodePattern:
            variable = s.Variable(names[each.binding]) if each.binding in names else written.variable
            if (each.binding in bound) != first:
                return s.NodePattern(variable)
            placed.add(id(written))
            return written if written.variable or not variable else replace(written, variable=variable)

        patterns, placed = [], set[int]()
        for path in graph.paths:
            hops = enumerate(edge for edge in path.steps if isinstance(edge, PatternEdge))
            for is_done, run in groupby(hops, key=lambda hop: hop[1].binding in bound):
                at = [position for position, _ in run]
                if is_done == first:
                    ends = range(at[0], at[-1] + 2)
                    nodes = tuple(node(path.nodes[each], path.syntax.nodes[each]) for each in ends)
                    patterns.append(s.PathPattern(None, nodes, path.syntax.relationships[at[0] : at[-1] + 1]))
        for each in graph.nodes.values():
            for written in each.mentions if (each.binding in bound) == first else ():
                says_more = (
                    written.labels
                    or written.properties
                    or written.where
                    or written is each.binding.declared_by
                )
                if id(written) not in placed and says_more:
                    patterns.append(s.PathPattern(None, (node(each, written),)))
        return s.Match(tuple(patterns)) if patterns else None

    def _weighed(self, call: s.Node, weight: s.Variable) -> s.FunctionCall:
        term: s.Expression = weight
        if isinstance(call, s.FunctionCall):
            (argument,) = call.arguments
            binding = self._resolved.binding_of(argument)
            if call.name == "sum":
                term = s.Binary("*", argument, weight)
            elif binding is None or binding.nullable:
                term = s.Case(None, (s.When(s.IsNull(argument, True), weight),), s.Literal(0))
        return s.FunctionCall("sum", (term,))
