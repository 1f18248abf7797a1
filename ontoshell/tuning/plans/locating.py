"""Which part of the query each operator of a plan carries out: an element, its filters, or a projection."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import conjuncts, contains_aggregate, skim
from ontoshell.cypher.pattern_graph import PatternEdge, PatternNode
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.protocol import Engine
from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanStep, RawPlan, StepKind, written_alias
from ontoshell.model.results import Explained
from ontoshell.tuning.plans.shares import Operator
from ontoshell.tuning.plans.wording import hop_pattern, hop_title

GROUPING = ("Aggregate", "Unique", "Group")
_JOIN_CONDITIONS = ("Hash Cond", "Merge Cond", "Index Cond")
_ELEMENTS = (types.NODE, types.RELATIONSHIP)


@frozen
class Source:
    """The query that a plan is of. For a write, `end` is where its reading part ends."""

    text: str
    resolved: Resolved
    end: int


def step_reader(engine: Engine, graph: str, explained: Explained) -> Callable[[RawPlan], PlanStep | None]:
    """The engine's steps, each with its place in the text where our compiler has noted that."""
    describe, spans = engine.describe_plan(graph, explained), explained.compiled.spans

    def read(node: RawPlan) -> PlanStep | None:
        alias = (
            node.get("CTE Name") or written_alias(node) or node.get("Subplan Name", "").removeprefix("CTE ")
        )
        step = describe(node)
        return replace(step, span=spans[alias]) if step and alias in spans else step

    return read


@dataclass(slots=True, eq=False)
class Filter:
    expression: s.Expression
    text: str
    needs: frozenset[Binding]  # nodes and relationships, also those of a pattern inside it
    keys: set[tuple[Binding, str]]  # the properties that it reads
    is_on_aggregate: bool


@dataclass(slots=True)
class Place:
    """`bound` are the elements that it and the operators below it read, `given` those that it is run for."""

    element: PatternNode | PatternEdge | None = None
    title: str | None = None
    bound: frozenset[Binding] = frozenset()
    given: frozenset[Binding] = frozenset()
    fetched: frozenset[Binding] = frozenset()  # those of either whose properties are at hand, not just the id
    filters: list[Filter] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)


class Locating:
    def __init__(self, source: Source, root: Operator, steps: Mapping[Operator, PlanStep | None]) -> None:
        self._source, self._resolved, self._steps = source, source.resolved, steps
        self._graphs = [graph for graph in self._resolved.graphs() if graph.owner.span.start < source.end]
        self._nodes = [node for graph in self._graphs for node in graph.nodes.values()]
        self._edges = [edge for graph in self._graphs for edge in graph.edges]
        self._clauses = [
            node
            for node in skim(self._resolved.statement)
            if isinstance(node, s.With | s.Return) and node.span.start < source.end
        ]
        self.places: dict[Operator, Place] = {}  # inputs come before what reads them
        self.filters = [*self._filters()]
        self._place(root, frozenset(), frozenset())
        for each in self.filters:
            for operator in self._testers(each):
                self.places[operator].filters.append(each)
        self._place_projections(root)
        for operator, place in self.places.items():
            if not place.spans:
                place.spans = [span for child in operator.children for span in self.places[child].spans]
            place.spans = [*dict.fromkeys([*place.spans, *(each.expression.span for each in place.filters)])]

    def _place(self, operator: Operator, given: frozenset[Binding], fetched: frozenset[Binding]) -> None:
        step, place = self._steps[operator], Place(given=given, fetched=fetched)
        if step and (element := self._element(step)):
            place.element = element
            place.fetched |= {element.binding.origin}
            if isinstance(element, PatternNode):
                place.bound, place.spans = frozenset([element.binding.origin]), [_mention(element, step)]
            else:
                place.bound, place.spans = _bindings(element), [element.syntax.span]
                # Inside a variable-length pattern, a hop is between nodes that have no names.
                if step.kind is StepKind.PATHS or not element.each:
                    origin = next(
                        (e for e in (element.left, element.right) if e.binding.origin in given), None
                    )
                    place.title = hop_title(step, element, origin if step.kind is not StepKind.SCAN else None)
        for child in sorted(operator.children, key=lambda child: child.role == "SubPlan"):
            is_repeated = operator.repeats(child)
            self._place(
                child,
                given | place.bound if is_repeated else given,
                place.fetched if is_repeated else fetched,
            )
            place.bound |= self.places[child].bound
            place.fetched |= self.places[child].fetched
        if operator.kind == "Append" and not place.element:
            # A short variable-length pattern is a union with a branch for each length.
            below = [self.places[each].element for each in operator.walk() if each is not operator]
            match [*{each for each in below if each}]:
                case [PatternEdge(each=Binding()) as edge] if any(c.children for c in operator.children):
                    place.title = f"paths {hop_pattern(edge, is_backwards=False)}"
        self.places[operator] = place

    def _element(self, step: PlanStep) -> PatternNode | PatternEdge | None:
        """By its place in the text or, where the engine can't tell that, the only one that fits."""
        found: Sequence[PatternNode | PatternEdge]
        if step.span:
            found = [edge for edge in self._edges if edge.syntax.span == step.span]
            found = found or [n for n in self._nodes if any(m.span == step.span for m in n.mentions)][:1]
        elif step.variables:
            every: list[PatternNode | PatternEdge] = [*self._nodes, *self._edges]
            found = [each for each in every if each.binding.name in step.variables and not each.bound]
        elif step.types:
            found = [edge for edge in self._edges if {*edge.syntax.type_names} & {*step.types}]
        else:
            found = [node for node in self._nodes if {*node.labels} & {*step.labels} and not node.bound]
        return found[0] if len(found) == 1 else None

    def _filters(self) -> Iterator[Filter]:
        for graph in self._graphs:
            yield from (self._filter(each.expression, each.element) for each in graph.conditions)
        for edge in self._edges:
            for each in edge.step_conditions:
                found, own = self._filter(each.expression, each.element), edge.binding.origin
                found.needs, found.keys = frozenset([own]), {(own, key) for _, key in found.keys}
                yield found
        for clause in self._clauses:
            if isinstance(clause, s.With):
                yield from (self._filter(each, None) for each in conjuncts(clause.where))

    def _filter(self, expression: s.Expression, element: s.Node | None) -> Filter:
        resolved, span = self._resolved, expression.span
        text = " ".join(self._source.text[span.start : span.end].split())
        properties = getattr(element, "properties", None)
        if properties and properties.span.start <= span.start < properties.span.end:
            text = f"{{{text}}}"
        free = {binding.origin for binding in resolved.free_bindings(expression)}
        inner = [edge for edge in self._edges if span.start <= edge.syntax.span.start < span.end]
        needs = {
            each
            for each in free
            if each.type in _ELEMENTS or isinstance(each.declared_by, s.RelationshipPattern)
        }
        keys = {
            (binding.origin, node.key)
            for node in skim(expression)
            if isinstance(node, s.Property) and (binding := resolved.binding_of(node.subject)) and not inner
        }
        is_on_aggregate = any(
            isinstance(each.declared_by, s.ReturnItem) and contains_aggregate(each.declared_by)
            for each in free
        )
        return Filter(expression, text, frozenset(needs).union(*map(_bindings, inner)), keys, is_on_aggregate)

    def _testers(self, wanted: Filter) -> list[Operator]:
        """PostgreSQL tests a condition at the first operator that has all its inputs."""
        able = [each for each, place in self.places.items() if wanted.needs <= place.bound | place.given]
        able = [
            each
            for each in able
            if {owner for owner, _ in wanted.keys} & wanted.needs <= self.places[each].fetched
        ]
        if wanted.is_on_aggregate:
            having = [e for e in able if e.kind in (*GROUPING, "Subquery Scan") and "Filter" in e.raw]
            return ([e for e in having if not self.places[e].filters] or having)[:1]
        readers = [each for each in able if self._tested_keys(each) & wanted.keys]
        if readers or not wanted.needs:
            return readers
        is_equality = isinstance(wanted.expression, s.Binary) and wanted.expression.operator in ("=", "IN")

        def can_test(operator: Operator) -> bool:
            raw, step = operator.raw, self._steps[operator]
            if not wanted.needs & self.places[operator].bound or (
                wanted.keys and step and step.kind is not StepKind.PATHS
            ):
                return False
            return (
                "Filter" in raw
                or "Join Filter" in raw
                or raw.get("Join Type", "").endswith(("Semi", "Anti"))
                or (is_equality and any(key in raw for key in _JOIN_CONDITIONS))
            )

        return [*filter(can_test, able)][:1]

    def _tested_keys(self, operator: Operator) -> set[tuple[Binding, str]]:
        step, element = self._steps[operator], self.places[operator].element
        if not (step and element):
            return set()
        return {(element.binding.origin, key) for key in (*step.keys, *step.filter)}

    def _place_projections(self, root: Operator) -> None:
        """Only where the plan has as many such operators as the query has such projections."""
        serving = {child for e in root.walk() if e.kind in (*GROUPING, "Merge Join") for child in e.children}

        def pair(is_one: Callable[[Operator], bool], spans_of: Callable[[s.Projection], list[Span]]) -> None:
            operators = [*filter(is_one, self.places)]
            spans = [found for clause in self._clauses if (found := spans_of(clause.projection))]
            for operator, own in zip(operators, spans, strict=True) if len(operators) == len(spans) else ():
                self.places[operator].spans = own

        pair(lambda each: each.kind == "Limit", lambda p: [each.span for each in (p.skip, p.limit) if each])
        pair(
            lambda each: each.kind.endswith("Sort") and each not in serving,
            lambda p: [each.span for each in p.order],
        )
        pair(
            lambda each: each.kind in GROUPING and each.raw.get("Partial Mode") != "Partial",
            lambda p: [each.span for each in p.items if p.distinct or any(map(contains_aggregate, p.items))],
        )


def _bindings(edge: PatternEdge) -> frozenset[Binding]:
    return frozenset(each.binding.origin for each in (edge, edge.left, edge.right))


def _mention(node: PatternNode, step: PlanStep) -> Span:
    return step.span or node.mentions[0].span
