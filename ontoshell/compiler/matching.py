"""MATCH as joins. It decides in which order edges are added, and from which end a traversal starts.

The order of fixed-length joins is the planner's to choose. A recursive query can only run from the end that
it was written for, so the pattern is laid out from its most selective node.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.filtering import match_conditions
from ontoshell.compiler.hops import add_hop, certain_labels
from ontoshell.compiler.lookahead import Lookahead
from ontoshell.compiler.node_matching import NodeMatcher
from ontoshell.compiler.pattern_conditions import (
    PatternConditions,
    Selectivity,
    are_known,
    favours_shorter,
    route_bindings,
)
from ontoshell.compiler.pipeline import Pipeline
from ontoshell.compiler.quantified import RepeatedHop, add_repeats
from ontoshell.compiler.row_order import OrderKey
from ontoshell.compiler.segments import Segment
from ontoshell.compiler.selecting import Selection
from ontoshell.compiler.shortest import add_shortest, add_shortest_satisfying
from ontoshell.compiler.terms import (
    Cardinality,
    Entity,
    EntityList,
    PathTerm,
    Term,
    as_entity,
    as_value,
    looked_up,
    path_through,
)
from ontoshell.compiler.traversals import Traversal, add_reach, add_short_trails, add_trails
from ontoshell.compiler.values import containers, entities
from ontoshell.compiler.values.fragments import Type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.pattern_graph import (
    PatternEdge,
    PatternGraph,
    PatternGroup,
    PatternNode,
    PatternPath,
    PatternStep,
)
from ontoshell.model.errors import Unsupported
from ontoshell.sql.tree import Sql, all_of, commas, raw


def match(pipeline: Pipeline, graph: PatternGraph, lookahead: Lookahead) -> None:
    _Matcher(pipeline, graph, lookahead).run()


class _Matcher:
    def __init__(self, pipeline: Pipeline, graph: PatternGraph, lookahead: Lookahead) -> None:
        self.pipeline, self.context, self.query = pipeline, pipeline.context, pipeline.query
        self.graph, self.lookahead = graph, lookahead
        self.steps: list[PatternStep] = [*graph.edges, *graph.groups]
        self.conditions = PatternConditions(graph)
        self.terms = {
            name: term for name, term in pipeline.visible.items() if name not in self.conditions.declared
        }
        self.nodes = NodeMatcher(pipeline, self.conditions, self.terms)
        self.routes: dict[PatternStep, Entity | PathTerm] = {}
        self.ties: list[OrderKey] = []
        self.without_statistics: set[PatternNode] = set()  # Their ids come from a UNION or a recursive query.

    @property
    def scope(self) -> Scope:
        return Scope.of(self.pipeline, self.terms)

    def run(self) -> None:
        graph, variables = self.graph, self.pipeline.variables
        self._infer_labels()
        for node in graph.nodes.values():
            if node.bound:
                self.nodes.place_bound(node)
        if graph.paths[0].syntax.selector and graph.paths[0].steps:
            self._place_selected(graph.paths[0])
        else:
            self._place_patterns()
        remaining = [each.expression for each in self.conditions.remaining]
        self.query.conditions += match_conditions(
            self.scope, remaining, self._reached, self._starts_elsewhere
        )
        for name, term in self.terms.items():
            declared = self.conditions.declared.get(name)
            if not declared.anonymous if declared else name in variables:
                variables[name] = term
        self.pipeline.order = self.pipeline.order.then_unordered(self.ties)

    def _place_patterns(self) -> None:
        self._place_edges([step for step in self.steps if not step.path.syntax.shortest])
        for node in self.graph.nodes.values():
            if node not in self.nodes.placed:
                self._scan(node, Cardinality.SCANNED)
        self._name_paths()
        for path in self.graph.paths:
            if path.syntax.shortest:
                self._place_shortest(path.steps, path.syntax)
                self._name_paths()
        self._keep_relationships_unique()

    def _starts_elsewhere(self, name: str) -> bool:
        others = (node for node in self.graph.nodes.values() if node.binding.name != name)
        return any(self.conditions.of(node).sought for node in others)

    def _reached(self, name: str) -> Sql | None:
        """A test that waits for every join of the pattern, if those narrow the variable down."""
        nodes = self.graph.nodes.values()
        own = [node for node in nodes if node.binding.name == name]
        if own and self.conditions.of(own[0]).selectivity >= Selectivity.EQUALITY:
            return None
        if name in self.conditions.declared and not any(
            self._selectivity(node) >= Selectivity.EQUALITY for node in nodes if node not in own
        ):
            return None
        ids = dict.fromkeys(term.id for term in self.terms.values() if isinstance(term, Entity))
        return raw("cardinality(ARRAY[{}]) > 0", commas(ids))

    # Nodes

    def _infer_labels(self) -> None:
        """A node with no label is sought among those that its relationships are certain to have there."""
        for edge in self.graph.edges:
            for node, at_left in ((edge.left, True), (edge.right, False)):
                own = self.conditions.of(node)
                if not (node.bound or own.labels):
                    own.labels += map(s.Name, certain_labels(self.context, edge.syntax, at_left=at_left))

    def _selectivity(self, node: PatternNode) -> Selectivity:
        entity, own = self.nodes.placed.get(node), self.conditions.of(node).selectivity
        if entity is None:
            return own
        is_given = (
            node.bound and node.binding.name in self.pipeline.outer and not self._one_walk_serves_all_rows
        )
        return (
            Selectivity.KNOWN
            if is_given or entity.cardinality is Cardinality.FEW
            else max(own, Selectivity.LABEL)
        )

    @cached_property
    def _one_walk_serves_all_rows(self) -> bool:
        """In `EXISTS { (n)-[*]-({k: 1}) }`, a walk from the sought end is made once and joined to every n."""
        if not self.lookahead.as_set or self.lookahead.clauses or len(self.graph.edges) != 1:
            return False
        (edge,) = self.graph.edges
        ends = [self.conditions.of(node) for node in (edge.left, edge.right) if not node.bound]
        return (
            edge.syntax.length is not None
            and not (edge.path.syntax.shortest or edge.step_conditions)
            and any(end.selectivity >= Selectivity.EQUALITY for end in ends)
            and all(are_known(each.needs, self.conditions.declared) for each in self.conditions.remaining)
        )

    def _scan(self, node: PatternNode, cardinality: Cardinality) -> None:
        entity = self.nodes.scan(node, cardinality, self.scope)
        self.ties.append(OrderKey(lambda: entity.id, has_few_values=entity.cardinality is Cardinality.FEW))

    def _placed_ends(self, edge: PatternStep) -> list[PatternNode]:
        return [node for node in (edge.left, edge.right) if node in self.nodes.placed]

    # Relationships

    def _place_edges(self, pending: list[PatternStep]) -> None:
        while pending:
            edge = self._next_edge(pending)
            pending.remove(edge)
            forward = max(self._placed_ends(edge), key=self._selectivity, default=edge.left) is edge.left
            if isinstance(edge, PatternGroup):
                self._place_group(edge, forward)
            elif edge.syntax.length is None:
                self._place_fixed(edge, forward)
            else:
                self._place_variable(edge, forward)

    def _next_edge(self, pending: Sequence[PatternStep]) -> PatternStep:
        """One with a placed end, scanning for one if there is none or if another node is more selective."""
        nodes = [node for edge in pending for node in (edge.left, edge.right)]
        placed = [node for node in nodes if node in self.nodes.placed]
        best = max([*placed, *nodes], key=self._selectivity)
        selectivity = self.conditions.of(best).selectivity
        walks = any(edge.syntax.length for edge in pending)
        if best not in self.nodes.placed and (not placed or (walks and selectivity >= Selectivity.EQUALITY)):
            first = next(edge for edge in pending if best in (edge.left, edge.right))
            if first.syntax.length is None and self._tells_nothing(best, first):
                return first  # The relationship's own table gives both ends.
            self._scan(best, Cardinality.JOINED)

        def merit(edge: PatternStep) -> tuple[int, bool]:
            return max(
                map(self._selectivity, self._placed_ends(edge)), default=-1
            ), edge.syntax.length is None

        return max(pending, key=merit)

    def _tells_nothing(self, node: PatternNode, edge: PatternStep) -> bool:
        """Whether the node asks for no more than this edge proves."""
        own = self.conditions.of(node)
        proven = [
            s.Name(name) for name in certain_labels(self.context, edge.syntax, at_left=node is edge.left)
        ]
        return own.selectivity <= Selectivity.LABEL and all(label in proven for label in own.labels)

    def _place_fixed(self, edge: PatternEdge, forward: bool) -> None:
        near, far = _ends(edge, forward)
        is_blind = near in self.without_statistics and far not in self.nodes.placed
        origin = self.nodes.placed[near].id if is_blind else None
        hop = add_hop(self.scope, self.query, edge.syntax, forward=forward, origin=origin)
        is_lone_hop = len(self.graph.edges) == 1 and near.bound and self._tells_nothing(far, edge)
        if self.pipeline.runs_for_each_row and is_lone_hop:
            # Beside a hub the planner expects any node to have most of the table, and would scan that for
            # each row. It takes a range to be narrow.
            self.query.conditions.append(raw("{0} BETWEEN {1} AND {1}", hop.near, self.nodes.placed[near].id))
        if edge.syntax.direction == "both":
            self.without_statistics.add(far)
        if edge.bound:
            term = self.terms[edge.binding.name]
            earlier = as_entity(self.context, term, Type.RELATIONSHIP, "a relationship pattern")
            self.query.conditions.append(raw("{} = {}", hop.relationship.id, earlier.id))
        if origin is None:
            cardinality = Cardinality.FEW if edge.bound else Cardinality.JOINED
            self.nodes.arrive(
                near, hop.near, cardinality, certain_labels(self.context, edge.syntax, at_left=forward)
            )
        labels = certain_labels(self.context, edge.syntax, at_left=not forward)
        self.nodes.arrive(far, hop.far, self._cardinality_beyond(near), labels)
        self.routes[edge] = self.terms[edge.binding.name] = hop.relationship
        self.ties.append(OrderKey.of(hop.relationship.id))

    def _cardinality_beyond(self, near: PatternNode) -> Cardinality:
        return Cardinality.FEW if self._selectivity(near) is Selectivity.KNOWN else Cardinality.JOINED

    def _traversal(self, edge: PatternEdge, forward: bool) -> Traversal:
        start = self.nodes.placed[_ends(edge, forward)[0]].id
        return Traversal(
            self.scope, edge.syntax, start, forward, self.conditions.take_hop_filters(edge, self.terms)
        )

    def _place_variable(self, edge: PatternEdge, forward: bool) -> None:
        (near, far), traversal = _ends(edge, forward), self._traversal(edge, forward)
        if self._only_ends_are_seen(edge):
            end = add_reach(traversal, self.query, start_excluded=self.conditions.keeps_apart(near, far))
            self.ties.append(OrderKey.of(end))
        else:
            given = self._ids_in(self.terms[edge.binding.name]) if edge.bound else None
            short = None if given else add_short_trails(traversal, self.query)
            end, path = short or add_trails(traversal, self.query, only=given)
            if given is not None:
                self.query.conditions.append(raw("{} = {}", path.relationships.ids(), given))
            self.routes[edge], self.terms[edge.binding.name] = path, path.relationships
            self.ties.append(OrderKey(path.relationships.ids))
        self.without_statistics.add(far)
        labels = certain_labels(self.context, edge.syntax, at_left=not forward)
        self.nodes.arrive(far, end, self._cardinality_beyond(near), labels)

    def _place_group(self, group: PatternGroup, forward: bool) -> None:
        (near, far), segment = _ends(group, forward), Segment.of(group)
        self.conditions.remaining += segment.take_unready(self.terms)
        pattern = replace(segment.edges[0].syntax, length=segment.length, span=group.syntax.span)
        traversal = RepeatedHop(self.scope, pattern, self.nodes.placed[near].id, forward, (), segment)
        if len(segment.edges) == 1 and self._only_ends_are_seen(group):
            end = add_reach(traversal, self.query, start_excluded=self.conditions.keeps_apart(near, far))
            self.ties.append(OrderKey.of(end))
        else:
            end, path = add_repeats(traversal, segment, self.query)
            self.routes[group] = replace(
                path, relationships=replace(path.relationships, names=segment.type_names)
            )
            self.terms |= segment.variables(self.context, path)
            self.ties.append(OrderKey(path.relationships.ids))
        self.without_statistics.add(far)
        self.nodes.arrive(far, end, self._cardinality_beyond(near))

    def _only_ends_are_seen(self, edge: PatternStep) -> bool:
        length, route = edge.syntax.length, route_bindings(edge)
        others = [other for other in self.steps if other is not edge]
        return (
            length is not None
            and length.minimum <= 1
            and length.maximum != 0
            and not (isinstance(edge, PatternEdge) and edge.bound)
            and not any(self._may_share(edge, other) for other in others)
            and not any(
                route & each.needs or self.context.is_volatile(each.expression)
                for each in self.conditions.remaining
            )
            and not any(route & each.needs for other in self.steps for each in Segment.of(other).conditions)
            and not self.lookahead.sees_any([binding.name for binding in route if not binding.anonymous])
            and self.lookahead.ignores_duplicates()
        )

    def _ids_in(self, relationships: Term) -> Sql:
        """Of a list that was bound before and now stands in a variable-length pattern."""
        if isinstance(relationships, EntityList):
            return relationships.ids()
        value = as_value(self.context, relationships)
        each = containers.elements(value, self.context.alias("each"))
        integer = entities.entity_id(each.value, Type.RELATIONSHIP, "a variable-length pattern")
        id_sql = self.context.ids.from_integer(integer)
        ids = raw("ARRAY(SELECT {} FROM {} ORDER BY {})", id_sql, each.source, each.position)
        return raw("(CASE WHEN {} IS NOT NULL THEN {} END)", value.sql, ids)

    def _may_share(self, one: PatternStep, other: PatternStep) -> bool:
        """Whether one relationship could match both."""
        mine, theirs = (self.context.with_subtypes(*Segment.of(each).type_names) for each in (one, other))
        return not (mine and theirs) or not set(mine).isdisjoint(theirs)

    def _keep_relationships_unique(self) -> None:
        for one, other in combinations((step for step in self.steps if step in self.routes), 2):
            if self._may_share(one, other):
                self.query.conditions.append(_disjoint(self.routes[one], self.routes[other]))

    # Paths

    def _name_paths(self) -> None:
        for path in self.graph.paths:
            for binding, first, last in path.named_parts:
                steps = path.steps[first:last]
                if binding.name not in self.terms and all(step in self.routes for step in steps):
                    parts: list[Entity | PathTerm] = [self.nodes.placed[path.nodes[first]]]
                    for step in steps:
                        parts += (self.routes[step], self.nodes.placed[step.right])
                    self.terms[binding.name] = path_through(self.context, parts)

    def _place_selected(self, path: PatternPath) -> None:
        source, goal = sorted((path.nodes[0], path.nodes[-1]), key=self._selectivity, reverse=True)
        for node in (source, goal):
            if node not in self.nodes.placed:
                self._scan(node, Cardinality.SCANNED)
        selection, placed = Selection(self.scope, self.graph), self.nodes.placed
        on_ends = [each for each in self.conditions.remaining if are_known(each.needs, self.terms)]
        self.conditions.remaining = [*on_ends, *selection.afterwards]
        variables, ids = selection.add(
            self.query, placed[source], placed[goal], forward=source is path.nodes[0]
        )
        self.terms |= variables
        self.ties.append(OrderKey.of(ids))

    def _place_shortest(self, steps: Sequence[PatternStep], pattern: s.PathPattern) -> None:
        if len(steps) != 1 or not isinstance(edge := steps[0], PatternEdge):
            raise Unsupported("A shortest path needs a pattern of exactly one relationship.", pattern.span)
        if edge.syntax.length and edge.syntax.length.minimum > 1:
            raise Unsupported("A shortest path's lower bound must be 0 or 1.", edge.syntax.span)
        forward = self._selectivity(edge.left) >= self._selectivity(edge.right)
        traversal, far = self._traversal(edge, forward), self.nodes.placed[_ends(edge, forward)[1]]
        route, every = route_bindings(edge), pattern.shortest == "all"
        names = {binding.name for binding in route}
        demands = [
            each
            for each in self.conditions.remaining
            if route & each.needs
            and are_known(each.needs - route, self.terms)
            and not favours_shorter(each.expression, names)
        ]

        def terms_of(path: PathTerm) -> dict[str, Term]:
            way: Term = path.relationships
            if edge.syntax.length is None:
                way = looked_up(self.context, Type.RELATIONSHIP, raw("({})[1]", path.relationships.ids()))
            return {**dict.fromkeys(names, path), edge.binding.name: way}

        def accepts(path: PathTerm) -> Sql:
            scope = Scope.of(self.pipeline, {**self.terms, **terms_of(path)})
            return all_of(scope.condition(each.expression) for each in demands)

        if demands:
            path = add_shortest_satisfying(traversal, self.query, far.id, every=every, accepts=accepts)
            self.conditions.remaining = [each for each in self.conditions.remaining if each not in demands]
        else:
            many_goals = far.cardinality is Cardinality.SCANNED
            path = add_shortest(traversal, self.query, far.id, every=every, many_goals=many_goals)
        self.terms.update(terms_of(path))
        self.ties.append(OrderKey(path.relationships.ids))


def _ends(edge: PatternStep, forward: bool) -> tuple[PatternNode, PatternNode]:
    """The near one and the far one."""
    return (edge.left, edge.right) if forward else (edge.right, edge.left)


def _disjoint(one: Entity | PathTerm, other: Entity | PathTerm) -> Sql:
    if isinstance(one, Entity):
        return raw(
            "{} <> {}",
            one.id,
            other.id if isinstance(other, Entity) else raw("ALL({})", other.relationships.ids()),
        )
    if isinstance(other, Entity):
        return _disjoint(other, one)
    return raw("NOT {} && {}", one.relationships.ids(), other.relationships.ids())
