"""A clause's patterns as one graph: each node once, the edges between them, and every condition."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import conjuncts, is_dynamic
from ontoshell.model.findings import Span

if TYPE_CHECKING:
    from ontoshell.cypher.resolved import Resolved

PatternOwner: TypeAlias = (
    s.Match | s.Merge | s.Create | s.PatternPredicate | s.PatternComprehension | s.ShortestPathExpression
)


class Condition(NamedTuple):
    """One conjunct. A map's entry `{k: v}` is given as `n.k = v`, with the entry's span."""

    expression: s.Expression
    needs: frozenset[Binding]
    element: s.NodePattern | s.RelationshipPattern | None = None  # None for the clause's own WHERE


@dataclass(slots=True, eq=False)
class PatternNode:
    binding: Binding
    bound: bool  # by an earlier clause or, for a node in a group, outside it
    mentions: list[s.NodePattern] = field(default_factory=list)
    label_terms: list[s.LabelTerm] = field(default_factory=list)  # all that its mentions spell out
    labels: tuple[str, ...] = ()  # certain once it has matched: also from `WHERE n:L` and earlier clauses


@dataclass(slots=True, eq=False)
class PatternEdge:
    """`left` and `right` are as written, and `syntax` has the types, the direction and the length."""

    binding: Binding
    bound: bool
    syntax: s.RelationshipPattern
    left: PatternNode
    right: PatternNode
    path: PatternPath = field(repr=False)
    # With a variable length, or in shortestPath(): the conditions on each relationship, called `each`.
    each: Binding | None = None
    step_conditions: list[Condition] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class PatternGroup:
    """`inner` has one path, repeated: the first starts at `left`, and the last ends at `right`."""

    syntax: s.PathGroup
    inner: PatternGraph
    left: PatternNode
    right: PatternNode
    path: PatternPath = field(repr=False)
    minimum: int
    maximum: int | None
    lists: dict[Binding, Binding]  # each variable inside, and the list that it is outside


PatternStep: TypeAlias = PatternEdge | PatternGroup


class Subpath(NamedTuple):
    """A variable for the part of a path between two of its `nodes`."""

    binding: Binding
    first: int
    last: int


@dataclass(slots=True, eq=False)
class PatternPath:
    """`steps[i]` joins `nodes[i]` and `nodes[i + 1]`. Parentheses without a quantifier leave no step.

    Two variables that stand side by side, as in `(a)((b)-->(c))`, are joined by an edge of length 0.
    """

    binding: Binding | None
    syntax: s.PathPattern
    nodes: list[PatternNode]
    steps: list[PatternStep] = field(default_factory=list)
    subpaths: list[Subpath] = field(default_factory=list)

    @property
    def named_parts(self) -> list[Subpath]:
        return [*self.subpaths, *([Subpath(self.binding, 0, len(self.steps))] if self.binding else ())]


@dataclass(slots=True, eq=False)
class PatternGraph:
    """Everything is in the order of the text. A group's own nodes and edges are in its `inner` graph."""

    owner: PatternOwner
    nodes: dict[Binding, PatternNode] = field(default_factory=dict)
    edges: list[PatternEdge] = field(default_factory=list)
    groups: list[PatternGroup] = field(default_factory=list)
    paths: list[PatternPath] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)

    @property
    def optional(self) -> bool:
        return isinstance(self.owner, s.Match) and self.owner.optional


def build_graph(resolved: Resolved, owner: PatternOwner) -> PatternGraph:
    patterns = owner.patterns if isinstance(owner, s.Match | s.Create) else (owner.pattern,)
    where = owner.where if isinstance(owner, s.Match | s.PatternComprehension) else None
    return _Builder(resolved, owner).graph(patterns, where)


class _Flattened:
    """A path without its plain parentheses. The node patterns in `places[i]` all stand before `hops[i]`."""

    def __init__(self, pattern: s.PathPattern) -> None:
        self.places: list[list[s.NodePattern]] = [[]]
        self.hops: list[s.RelationshipPattern] = []
        self.parentheses: list[tuple[s.PathGroup, int, int]] = []  # each with its first and last place
        self._add(pattern)

    def _add(self, pattern: s.PathPattern) -> None:
        self._add_node(pattern.nodes[0])
        for hop, node in zip(pattern.relationships, pattern.nodes[1:], strict=True):
            if isinstance(hop, s.PathGroup) and hop.length is None:
                first = len(self.hops)
                self._add(hop.pattern)
                self.parentheses.append((hop, first, len(self.hops)))
            else:
                self._add_hop(hop)
            self._add_node(node)

    def _add_hop(self, hop: s.RelationshipPattern) -> None:
        self.hops.append(hop)
        self.places.append([])

    def _add_node(self, node: s.NodePattern) -> None:
        if node.variable and any(each.variable not in (None, node.variable) for each in self.places[-1]):
            here = Span(node.span.start, node.span.start)
            self._add_hop(s.RelationshipPattern(direction="right", length=s.Length(0, 0), span=here))
        self.places[-1].append(node)


class _Builder:
    def __init__(self, resolved: Resolved, owner: PatternOwner) -> None:
        self._resolved = resolved
        self._graph = PatternGraph(owner)
        self._elements: set[int] = set()

    def graph(self, patterns: Sequence[s.PathPattern], where: s.Expression | None) -> PatternGraph:
        flat = [_Flattened(pattern) for pattern in patterns]
        self._elements = {id(each) for path in flat for each in chain(path.hops, *path.places)}
        for pattern, parts in zip(patterns, flat, strict=True):
            self._add_path(pattern, parts)
        self._graph.conditions += [self._condition(part) for part in conjuncts(where)]
        return self._graph

    def _add_path(self, pattern: s.PathPattern, parts: _Flattened) -> None:
        nodes = [self._add_node(place) for place in parts.places]
        path = PatternPath(self._resolved.binding_of(pattern.variable), pattern, nodes)
        self._graph.paths.append(path)
        for hop, left, right in zip(parts.hops, nodes, nodes[1:], strict=False):
            if isinstance(hop, s.PathGroup):
                path.steps.append(self._add_group(hop, left, right, path))
            else:
                path.steps.append(self._add_edge(hop, left, right, path))
        for group, first, last in parts.parentheses:
            self._graph.conditions += [self._condition(part, group) for part in conjuncts(group.where)]
            if binding := self._resolved.binding_of(group.pattern.variable):
                path.subpaths.append(Subpath(binding, first, last))

    def _add_node(self, place: Sequence[s.NodePattern]) -> PatternNode:
        place = sorted(place, key=lambda each: (each.variable is None, each.span.start == each.span.end))
        binding = self._binding(place[0], types.NODE, place[0].label_names)
        node = self._graph.nodes.setdefault(binding, PatternNode(binding, self._is_bound(binding)))
        for pattern in place:
            node.mentions.append(pattern)
            written = (term for term in pattern.labels if not is_dynamic(term))
            node.label_terms += [term for term in written if term not in node.label_terms]
            known = (*node.labels, *pattern.label_names, *self._resolved.labels_of(pattern.variable))
            node.labels = tuple(dict.fromkeys(known))
            self._graph.conditions += self._own_conditions(pattern, binding, node.labels)
        return node

    def _add_edge(
        self, hop: s.RelationshipPattern, left: PatternNode, right: PatternNode, path: PatternPath
    ) -> PatternEdge:
        kind = types.list_of(types.RELATIONSHIP) if hop.length else types.RELATIONSHIP
        binding = self._binding(hop, kind, hop.type_names)
        written = replace(hop, types=()) if _dynamic_terms(hop) else hop  # A condition tests those.
        edge = PatternEdge(binding, self._is_bound(binding), written, left, right, path)
        if hop.length or path.syntax.shortest:
            edge.each = self._resolved.outputs.get(id(hop), {}).get(binding.name) or (
                self._resolved.anonymous(hop, types.RELATIONSHIP, hop.type_names, nullable=False)
                if hop.length
                else binding
            )
            edge.step_conditions = self._own_conditions(hop, edge.each, hop.type_names)
        else:
            self._graph.conditions += self._own_conditions(hop, binding, hop.type_names)
        self._graph.edges.append(edge)
        return edge

    def _add_group(
        self, hop: s.PathGroup, left: PatternNode, right: PatternNode, path: PatternPath
    ) -> PatternGroup:
        inner = _Builder(self._resolved, self._graph.owner).graph([hop.pattern], hop.where)
        lists = {outside.sources[0]: outside for outside in self._resolved.outputs.get(id(hop), {}).values()}
        length = hop.length or s.Length(1, 1)
        group = PatternGroup(hop, inner, left, right, path, length.minimum, length.maximum, lists)
        self._graph.groups.append(group)
        return group

    def _binding(
        self, element: s.NodePattern | s.RelationshipPattern, kind: types.Type, labels: tuple[str, ...]
    ) -> Binding:
        named = self._resolved.binding_of(element.variable)
        return named or self._resolved.anonymous(element, kind, labels, nullable=self._graph.optional)

    def _is_bound(self, binding: Binding) -> bool:
        return id(binding.declared_by) not in self._elements

    def _own_conditions(
        self, element: s.NodePattern | s.RelationshipPattern, binding: Binding, labels: tuple[str, ...]
    ) -> list[Condition]:
        found: list[s.Expression] = []
        dynamic = _dynamic_terms(element)
        if dynamic or isinstance(element.properties, s.MapLiteral):
            subject = self._resolved.new_use(binding, labels, self._resolved.scopes[id(self._graph.owner)][1])
        if dynamic:
            found.append(s.HasLabels(subject, dynamic, span=element.span))
        if isinstance(element.properties, s.MapLiteral):
            for entry in element.properties.entries:
                key = s.Property(subject, entry.key, span=entry.key_span, key_span=entry.key_span)
                found.append(s.Binary("=", key, entry.value, span=entry.span))
        return [self._condition(part, element) for part in (*found, *conjuncts(element.where))]

    def _condition(
        self, expression: s.Expression, element: s.NodePattern | s.RelationshipPattern | None = None
    ) -> Condition:
        return Condition(expression, frozenset(self._resolved.free_bindings(expression)), element)


def _dynamic_terms(element: s.NodePattern | s.RelationshipPattern) -> tuple[s.LabelTerm, ...]:
    if isinstance(element, s.NodePattern):
        return tuple(filter(is_dynamic, element.labels))
    return (s.LabelOr(element.types),) if any(map(is_dynamic, element.types)) else ()
