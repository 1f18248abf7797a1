"""MATCH as joins. It decides which tables are read, and from which end a variable-length pattern is walked.

The order of fixed-length joins is the planner's to choose. A recursive query can only run from the end that
it was written for, so the pattern is laid out from its best-narrowed node.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.filtering import match_conditions
from ontoshell.compiler.frame import Frame, Key
from ontoshell.compiler.layout import Layout, Link, Narrowing, NodeSpot, is_hidden
from ontoshell.compiler.lookahead import Lookahead, has_volatile_call
from ontoshell.compiler.shortest import add_shortest, add_shortest_satisfying
from ontoshell.compiler.steps import Filter, add_step
from ontoshell.compiler.terms import (
    Entity,
    EntityList,
    PathTerm,
    Spread,
    Term,
    as_entity,
    as_value,
    entity_alias,
    has_labels,
    joined,
    looked_up,
    path_through,
)
from ontoshell.compiler.traversals import Traversal, add_reach, add_short_trails, add_trails
from ontoshell.compiler.values import containers, entities
from ontoshell.compiler.values.fragments import Type, quote
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.model.errors import Unsupported


def match(
    frame: Frame, patterns: Sequence[s.PathPattern], where: s.Expression | None, lookahead: Lookahead
) -> None:
    _Matcher(frame, Layout(patterns, where, frame.visible), lookahead).run()


class _Matcher:
    def __init__(self, frame: Frame, layout: Layout, lookahead: Lookahead) -> None:
        self.frame, self.context, self.query = frame, frame.context, frame.query
        self.layout, self.lookahead = layout, lookahead
        self.before = dict(frame.visible)
        self.nodes: dict[str, Entity] = {}
        self.steps: dict[str, Entity | PathTerm] = {}
        self.terms = dict(self.before)
        self.ties: list[Key] = []
        self.without_statistics: set[str] = set()  # nodes whose ids come from a UNION or a recursive query

    @property
    def scope(self) -> Scope:
        return replace(Scope.of(self.frame), variables=self.terms)

    def run(self) -> None:
        layout = self.layout
        for spot in layout.nodes.values():
            if spot.name in self.before:
                self._place_bound(spot)
        self._place_links([link for link in layout.links if not link.path.shortest])
        for spot in layout.nodes.values():
            if spot.name not in self.nodes:
                self._scan(spot, Spread.SCANNED)
        self._name_paths()
        for link in layout.links:
            if link.path.shortest:
                self._place_shortest(link)
                self._name_paths()
        self._keep_relationships_unique()
        self.query.conditions += match_conditions(self.scope, layout.conditions, self._reached)
        for name, term in self.terms.items():
            if name in self.frame.variables or not (name in self.before or is_hidden(name)):
                self.frame.variables[name] = term
        self.frame.order = self.frame.order.then_unordered(self.ties)

    def _reached(self, name: str) -> str | None:
        spots = self.layout.nodes
        if name in spots and spots[name].narrowing >= Narrowing.EQUALITY:
            return None
        others = (spot for spot in spots.values() if spot.name != name)
        if name not in self.before and not any(
            self._narrowing(spot) >= Narrowing.EQUALITY for spot in others
        ):
            return None
        ids = dict.fromkeys(term.id for term in self.terms.values() if isinstance(term, Entity))
        return f"cardinality(ARRAY[{', '.join(ids)}]) > 0"

    # Nodes

    def _narrowing(self, spot: NodeSpot) -> Narrowing:
        node = self.nodes.get(spot.name)
        is_given = spot.name in self.frame.outer and not self._one_walk_serves_all_rows
        if node and (node.spread is Spread.PINNED or is_given):
            return Narrowing.KNOWN
        return max(spot.narrowing, Narrowing.LABEL) if node else spot.narrowing

    @cached_property
    def _one_walk_serves_all_rows(self) -> bool:
        """In `EXISTS { (n)-[*]-({k: 1}) }`, a walk from the pinned end is made once and joined to every n."""
        if not self.lookahead.as_set or self.lookahead.clauses or len(self.layout.links) != 1:
            return False
        (link,) = self.layout.links
        ends = [spot for spot in (link.left, link.right) if spot.name not in self.before]
        return (
            link.pattern.length is not None
            and not (link.path.shortest or link.filters)
            and any(spot.narrowing >= Narrowing.EQUALITY for spot in ends)
            and all(variable_names(each).isdisjoint(self.before) for each in self.layout.conditions)
        )

    def _place_bound(self, spot: NodeSpot) -> None:
        node = as_entity(self.context, self.before[spot.name], Type.NODE, "a node pattern")
        if node.nullable:
            self.query.conditions.append(f"{node.id} IS NOT NULL")
        node = replace(node, nullable=False)
        if not isinstance(self.before[spot.name], Entity):
            node = joined(self.context, self.query, node, spot.variable)
        if spot.narrowing >= Narrowing.EQUALITY:
            node = replace(node, spread=Spread.PINNED)
        self._place(spot, node)

    def _scan(self, spot: NodeSpot, spread: Spread) -> None:
        self._read_table(spot, Spread.PINNED if spot.narrowing >= Narrowing.EQUALITY else spread, ())
        node = self.nodes[spot.name]
        self.ties.append(Key(lambda: node.id, few=node.spread is Spread.PINNED))

    def _arrive(self, spot: NodeSpot, id_sql: str, spread: Spread) -> None:
        if spot.name in self.nodes:
            self.query.conditions.append(f"{id_sql} = {self.nodes[spot.name].id}")
            return
        node = replace(looked_up(self.context, Type.NODE, id_sql, nullable=False), spread=spread)
        self._place(spot, joined(self.context, self.query, node, spot.variable))

    def _place(self, spot: NodeSpot, node: Entity) -> None:
        """A node whose id is known. Its label's table is joined only to prove a label."""
        if any(isinstance(label, s.Name) and label.name not in node.names for label in spot.labels):
            self._read_table(spot, node.spread, node.names)
            self.query.conditions.append(f"{self.nodes[spot.name].id} = {node.id}")
            return
        if others := [label for label in spot.labels if not isinstance(label, s.Name)]:
            self.query.conditions.append(has_labels(node, others))
        self.nodes[spot.name] = self.terms[spot.name] = node

    def _read_table(self, spot: NodeSpot, spread: Spread, known: tuple[str, ...]) -> None:
        graph = self.context.graph
        names = [label.name for label in spot.labels if isinstance(label, s.Name) and label.name not in known]
        indexed = {
            index.label
            for index in graph.indexes
            if not index.on_relationships and index.properties[0] in spot.keys
        }
        names.sort(key=lambda name: name not in indexed)
        alias = entity_alias(self.context, Type.NODE, spot.variable)
        if names:
            self.query.add(graph.labels.get(names[0], graph.nodes), alias)
        else:
            self._read_alternatives(spot, alias)
        node = Entity(
            Type.NODE, f"{alias}.id", lambda name: f"{alias}.{name}", (*names, *known), False, spread
        )
        proven = [s.Name(name) for name in (*names[:1], *known)]
        if any(name not in graph.labels for name in names):
            self.query.conditions.append("false")
        elif others := [label for label in spot.labels if label not in proven]:
            self.query.conditions.append(has_labels(node, others))
        self.nodes[spot.name] = self.terms[spot.name] = node

    def _read_alternatives(self, spot: NodeSpot, alias: str) -> None:
        """`:A|B` reads those labels' tables, and a node that is in several only from the first."""
        graph = self.context.graph
        names = [name for name in spot.alternatives if name in graph.labels]
        branches = [
            f"SELECT id, labels, props, ARRAY[{', '.join(map(quote, names[:at]))}]::text[] AS earlier "
            f"FROM {graph.labels[name]} {alias}"
            for at, name in enumerate(names)
        ]
        self.query.add(f"({' UNION ALL '.join(branches)})" if branches else graph.nodes, alias)
        if branches:
            self.query.conditions.append(f"NOT {alias}.labels && {alias}.earlier")

    # Relationships

    def _place_links(self, pending: list[Link]) -> None:
        while pending:
            link = self._next_link(pending)
            pending.remove(link)
            ends = [spot for spot in (link.left, link.right) if spot.name in self.nodes]
            forward = not ends or max(ends, key=self._narrowing) is link.left
            if link.pattern.length is None:
                self._place_fixed(link, forward)
            else:
                self._place_variable(link, forward)

    def _next_link(self, pending: Sequence[Link]) -> Link:
        """A link with a placed end, scanning for one if there is none or if another node is much narrower."""
        spots = [spot for link in pending for spot in (link.left, link.right)]
        placed = [spot for spot in spots if spot.name in self.nodes]
        best = max([*placed, *spots], key=self._narrowing)
        walks = any(link.pattern.length for link in pending)
        if best.name not in self.nodes and (not placed or (walks and best.narrowing >= Narrowing.EQUALITY)):
            first = next(link for link in pending if best in (link.left, link.right))
            if first.pattern.length is None and best.narrowing is Narrowing.NONE:
                return first  # The relationship's own table gives both ends.
            self._scan(best, Spread.JOINED)

        def merit(link: Link) -> tuple[int, bool]:
            ends = [self._narrowing(spot) for spot in (link.left, link.right) if spot.name in self.nodes]
            return max(ends, default=-1), link.pattern.length is None

        return max(pending, key=merit)

    def _place_fixed(self, link: Link, forward: bool) -> None:
        near, far = (link.left, link.right) if forward else (link.right, link.left)
        is_blind = near.name in self.without_statistics and far.name not in self.nodes
        origin = self.nodes[near.name].id if is_blind else None
        step = add_step(self.scope, self.query, link.pattern, forward=forward, origin=origin)
        if link.pattern.direction == "both":
            self.without_statistics.add(far.name)
        spread = Spread.JOINED
        if link.name in self.before:
            earlier = as_entity(
                self.context, self.before[link.name], Type.RELATIONSHIP, "a relationship pattern"
            )
            self.query.conditions.append(f"{step.relationship.id} = {earlier.id}")
            spread = Spread.PINNED
        if origin is None:
            self._arrive(near, step.near, spread)
        self._arrive(far, step.far, self._onward_spread(near))
        self.steps[link.name] = self.terms[link.name] = step.relationship
        self.ties.append(Key.of(step.relationship.id))

    def _onward_spread(self, near: NodeSpot) -> Spread:
        return Spread.PINNED if self._narrowing(near) is Narrowing.KNOWN else Spread.JOINED

    def _place_variable(self, link: Link, forward: bool) -> None:
        near, far = (link.left, link.right) if forward else (link.right, link.left)
        filters = self._step_filters(link)
        traversal = Traversal(self.scope, link.pattern, self.nodes[near.name].id, forward, filters)
        if self._only_ends_are_seen(link):
            end = add_reach(traversal, self.query, start_excluded=self.layout.keeps_apart(near, far))
            self.ties.append(Key.of(end))
        else:
            given = self._given_relationships(link)
            short = None if given else add_short_trails(traversal, self.query)
            end, path = short or add_trails(traversal, self.query, only=given)
            if given is not None:
                self.query.conditions.append(f"{path.relationships.ids()} = {given}")
            self.steps[link.name], self.terms[link.name] = path, path.relationships
            self.ties.append(Key(path.relationships.ids))
        self.without_statistics.add(far.name)
        self._arrive(far, end, self._onward_spread(near))

    def _step_filters(self, link: Link) -> list[Filter]:
        """What can be tested during the walk. The pattern's other filters wait for the whole path."""
        filters = []
        for each in link.filters:
            if variable_names(each.condition) <= {each.variable, *self.terms}:
                filters.append(each)
            else:
                whole = s.Variable(link.name)
                self.layout.conditions.append(
                    s.Quantifier("all", s.Variable(each.variable), whole, each.condition)
                )
        for condition, each in list(self.layout.filters_on(link, self.terms)):
            filters.append(each)
            if len(link.path.relationships) == 1:
                self.layout.conditions.remove(condition)
        return filters

    def _only_ends_are_seen(self, link: Link) -> bool:
        length, names = link.pattern.length, {link.name, *link.names}
        return (
            length is not None
            and length.minimum <= 1
            and length.maximum != 0
            and link.name not in self.before
            and not any(other is not link and link.may_share_with(other) for other in self.layout.links)
            and not any(
                names & variable_names(each) or has_volatile_call(each) for each in self.layout.conditions
            )
            and not any(
                names & (variable_names(each.condition) - {each.variable})
                for other in self.layout.links
                for each in other.filters
            )
            and not self.lookahead.sees_any(link.names)
            and self.lookahead.ignores_duplicates()
        )

    def _given_relationships(self, link: Link) -> str | None:
        """The ids of a list that was bound before and now stands in a variable-length pattern."""
        given = self.before.get(link.name)
        if given is None or isinstance(given, EntityList):
            return given.ids() if given else None
        value = as_value(self.context, given)
        each = containers.elements(value, self.context.alias("each"))
        id_sql = entities.entity_id(each.value, Type.RELATIONSHIP, "a variable-length pattern")
        ids = f"ARRAY(SELECT {id_sql} FROM {each.source} ORDER BY {each.position})"
        return f"(CASE WHEN {value.sql} IS NOT NULL THEN {ids} END)"

    def _keep_relationships_unique(self) -> None:
        links = [link for link in self.layout.links if link.name in self.steps and not link.path.shortest]
        for one, other in combinations(links, 2):
            if one.may_share_with(other):
                self.query.conditions.append(_disjoint(self.steps[one.name], self.steps[other.name]))

    # Paths

    def _name_paths(self) -> None:
        parts = {**self.nodes, **self.steps}
        for name, members in self.layout.paths.items():
            if name not in self.terms and all(member in parts for member in members):
                self.terms[name] = path_through([parts[member] for member in members])

    def _place_shortest(self, link: Link) -> None:
        if link.pattern.length and link.pattern.length.minimum > 1:
            raise Unsupported("A shortest path's lower bound must be 0 or 1.", link.pattern.span)
        forward = self._narrowing(link.left) >= self._narrowing(link.right)
        near, far = (
            self.nodes[spot.name]
            for spot in ((link.left, link.right) if forward else (link.right, link.left))
        )
        traversal = Traversal(self.scope, link.pattern, near.id, forward, self._step_filters(link))
        names, every = {link.name, *link.names}, link.path.shortest == "all"
        demands = [
            condition
            for condition in self.layout.conditions
            if names & (mentioned := variable_names(condition))
            and mentioned - names <= self.terms.keys()
            and not _favours_shorter(condition, names)
        ]

        def bindings(path: PathTerm) -> dict[str, Term]:
            way: Term = path.relationships
            if link.pattern.length is None:
                way = looked_up(self.context, Type.RELATIONSHIP, f"({path.relationships.ids()})[1]")
            return {**dict.fromkeys(names, path), link.name: way}

        def accepts(path: PathTerm) -> str:
            scope = replace(self.scope, variables={**self.terms, **bindings(path)})
            return " AND ".join(map(scope.condition, demands))

        if demands:
            path = add_shortest_satisfying(traversal, self.query, far.id, every=every, accepts=accepts)
            self.layout.conditions = [each for each in self.layout.conditions if each not in demands]
        else:
            path = add_shortest(
                traversal, self.query, far.id, every=every, many_goals=far.spread is Spread.SCANNED
            )
        self.terms.update(bindings(path))
        self.ties.append(Key(path.relationships.ids))


def _favours_shorter(condition: s.Expression, names: set[str]) -> bool:
    """Whether a condition that fails for the shortest path would fail for every longer one too."""
    match condition:
        case s.Binary("<" | "<=", s.FunctionCall("length" | "size", (s.Variable(),)), bound):
            return not names & variable_names(bound)
        case s.Binary(">" | ">=", bound, s.FunctionCall("length" | "size", (s.Variable(),))):
            return not names & variable_names(bound)
    return isinstance(condition, s.IsNull) and isinstance(condition.operand, s.Variable)


def _disjoint(one: Entity | PathTerm, other: Entity | PathTerm) -> str:
    if isinstance(one, Entity):
        return f"{one.id} <> {other.id if isinstance(other, Entity) else f'ALL({other.relationships.ids()})'}"
    if isinstance(other, Entity):
        return _disjoint(other, one)
    return f"NOT {one.relationships.ids()} && {other.relationships.ids()}"
