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
from ontoshell.compiler.hops import HopFilter, add_hop
from ontoshell.compiler.layout import Layout, Link, Narrowing, NodeSpot, is_hidden
from ontoshell.compiler.lookahead import Lookahead, has_volatile_call
from ontoshell.compiler.pipeline import Pipeline
from ontoshell.compiler.row_order import OrderKey
from ontoshell.compiler.scans import Scan, tables_of
from ontoshell.compiler.shortest import add_shortest, add_shortest_satisfying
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
    scanned,
)
from ontoshell.compiler.traversals import Traversal, add_reach, add_short_trails, add_trails
from ontoshell.compiler.values import containers, entities
from ontoshell.compiler.values.fragments import Type, quote
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.model.errors import Unsupported
from ontoshell.sql.tree import FALSE, Sql, commas, raw, separated
from ontoshell.store.reading import Table


def match(
    pipeline: Pipeline, patterns: Sequence[s.PathPattern], where: s.Expression | None, lookahead: Lookahead
) -> None:
    _Matcher(pipeline, Layout(patterns, where, pipeline.visible), lookahead).run()


class _Matcher:
    def __init__(self, pipeline: Pipeline, layout: Layout, lookahead: Lookahead) -> None:
        self.pipeline, self.context, self.query = pipeline, pipeline.context, pipeline.query
        self.layout, self.lookahead = layout, lookahead
        self.before = dict(pipeline.visible)
        self.nodes: dict[str, Entity] = {}
        self.hops: dict[str, Entity | PathTerm] = {}
        self.terms = dict(self.before)
        self.ties: list[OrderKey] = []
        self.without_statistics: set[str] = set()  # nodes whose ids come from a UNION or a recursive query

    @property
    def scope(self) -> Scope:
        return replace(Scope.of(self.pipeline), variables=self.terms)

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
            if name in self.pipeline.variables or not (name in self.before or is_hidden(name)):
                self.pipeline.variables[name] = term
        self.pipeline.order = self.pipeline.order.then_unordered(self.ties)

    def _reached(self, name: str) -> Sql | None:
        spots = self.layout.nodes
        if name in spots and spots[name].narrowing >= Narrowing.EQUALITY:
            return None
        others = (spot for spot in spots.values() if spot.name != name)
        if name not in self.before and not any(
            self._narrowing(spot) >= Narrowing.EQUALITY for spot in others
        ):
            return None
        ids = dict.fromkeys(term.id for term in self.terms.values() if isinstance(term, Entity))
        return raw("cardinality(ARRAY[{}]) > 0", commas(ids))

    # Nodes

    def _narrowing(self, spot: NodeSpot) -> Narrowing:
        node = self.nodes.get(spot.name)
        is_given = spot.name in self.pipeline.outer and not self._one_walk_serves_all_rows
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
            self.query.conditions.append(raw("{} IS NOT NULL", node.id))
        node = replace(node, nullable=False)
        if not isinstance(self.before[spot.name], Entity):
            node = joined(self.context, self.query, node, spot.variable)
        if spot.narrowing >= Narrowing.EQUALITY:
            node = replace(node, spread=Spread.PINNED)
        self._place(spot, node)

    def _scan(self, spot: NodeSpot, spread: Spread) -> None:
        self._read_table(spot, Spread.PINNED if spot.narrowing >= Narrowing.EQUALITY else spread, ())
        node = self.nodes[spot.name]
        self.ties.append(OrderKey(lambda: node.id, has_few_values=node.spread is Spread.PINNED))

    def _arrive(self, spot: NodeSpot, id_sql: Sql, spread: Spread, labels: tuple[str, ...] = ()) -> None:
        if spot.name in self.nodes:
            self.query.conditions.append(raw("{} = {}", id_sql, self.nodes[spot.name].id))
            return
        node = replace(looked_up(self.context, Type.NODE, id_sql, labels, nullable=False), spread=spread)
        self._place(spot, joined(self.context, self.query, node, spot.variable))

    def _place(self, spot: NodeSpot, node: Entity) -> None:
        """A node whose id is known. Its label's table is joined only to prove a label."""
        if any(isinstance(label, s.Name) and label.name not in node.names for label in spot.labels):
            self._read_table(spot, node.spread, node.names)
            self.query.conditions.append(raw("{} = {}", self.nodes[spot.name].id, node.id))
            return
        if others := [label for label in spot.labels if not isinstance(label, s.Name)]:
            self.query.conditions.append(has_labels(self.context, node, others))
        self.nodes[spot.name] = self.terms[spot.name] = node

    def _read_table(self, spot: NodeSpot, spread: Spread, known: tuple[str, ...]) -> None:
        store = self.context.store
        names = [label.name for label in spot.labels if isinstance(label, s.Name) and label.name not in known]
        indexed = {
            index.label
            for index in store.indexes
            if not index.on_relationships and index.properties[0] in spot.keys
        }
        names.sort(key=lambda name: name not in indexed)
        alias = entity_alias(self.context, Type.NODE, spot.variable)
        scan = None if names else self._scan_alternatives(spot, alias)
        scan = scan or Scan(self.context, tables_of(store, Type.NODE, names[:1]), alias)
        self.query.add(scan.relation, alias)
        node = replace(scanned(scan, Type.NODE, (*names, *known)), spread=spread)
        proven = [s.Name(name) for name in (*names[:1], *known)]
        if not all(map(store.node_tables, names)):
            self.query.conditions.append(FALSE)
        elif others := [label for label in spot.labels if label not in proven]:
            self.query.conditions.append(has_labels(self.context, node, others))
        self.nodes[spot.name] = self.terms[spot.name] = node

    def _scan_alternatives(self, spot: NodeSpot, alias: str) -> Scan | None:
        """`:A|B` reads those labels' tables, and a node that is in several only from the first."""
        tables: list[Table] = []
        earlier: list[Sql] = []
        for at, name in enumerate(names := spot.alternatives):
            own = self.context.store.node_tables(name)
            tables += own
            earlier += [raw("ARRAY[{}]::text[]", commas(map(quote, names[:at])))] * len(own)
        if not tables:
            return None
        scan = Scan(self.context, tables, alias)
        self.query.conditions.append(
            raw("NOT {} && {}", scan.column("labels"), scan.expose("earlier", earlier))
        )
        return scan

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
        hop = add_hop(self.scope, self.query, link.pattern, forward=forward, origin=origin)
        if link.pattern.direction == "both":
            self.without_statistics.add(far.name)
        spread = Spread.JOINED
        if link.name in self.before:
            earlier = as_entity(
                self.context, self.before[link.name], Type.RELATIONSHIP, "a relationship pattern"
            )
            self.query.conditions.append(raw("{} = {}", hop.relationship.id, earlier.id))
            spread = Spread.PINNED
        if origin is None:
            self._arrive(near, hop.near, spread, hop.near_labels)
        self._arrive(far, hop.far, self._onward_spread(near), hop.far_labels)
        self.hops[link.name] = self.terms[link.name] = hop.relationship
        self.ties.append(OrderKey.of(hop.relationship.id))

    def _onward_spread(self, near: NodeSpot) -> Spread:
        return Spread.PINNED if self._narrowing(near) is Narrowing.KNOWN else Spread.JOINED

    def _place_variable(self, link: Link, forward: bool) -> None:
        near, far = (link.left, link.right) if forward else (link.right, link.left)
        filters = self._hop_filters(link)
        traversal = Traversal(self.scope, link.pattern, self.nodes[near.name].id, forward, filters)
        if self._only_ends_are_seen(link):
            end = add_reach(traversal, self.query, start_excluded=self.layout.keeps_apart(near, far))
            self.ties.append(OrderKey.of(end))
        else:
            given = self._given_relationships(link)
            short = None if given else add_short_trails(traversal, self.query)
            end, path = short or add_trails(traversal, self.query, only=given)
            if given is not None:
                self.query.conditions.append(raw("{} = {}", path.relationships.ids(), given))
            self.hops[link.name], self.terms[link.name] = path, path.relationships
            self.ties.append(OrderKey(path.relationships.ids))
        self.without_statistics.add(far.name)
        self._arrive(far, end, self._onward_spread(near))

    def _hop_filters(self, link: Link) -> list[HopFilter]:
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
            and not any(other is not link and self._may_share(link, other) for other in self.layout.links)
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

    def _given_relationships(self, link: Link) -> Sql | None:
        """The ids of a list that was bound before and now stands in a variable-length pattern."""
        given = self.before.get(link.name)
        if given is None or isinstance(given, EntityList):
            return given.ids() if given else None
        value = as_value(self.context, given)
        each = containers.elements(value, self.context.alias("each"))
        integer = entities.entity_id(each.value, Type.RELATIONSHIP, "a variable-length pattern")
        id_sql = self.context.ids.from_integer(integer)
        ids = raw("ARRAY(SELECT {} FROM {} ORDER BY {})", id_sql, each.source, each.position)
        return raw("(CASE WHEN {} IS NOT NULL THEN {} END)", value.sql, ids)

    def _may_share(self, one: Link, other: Link) -> bool:
        """Whether one relationship could match both."""
        mine, theirs = (self.context.with_subtypes(*each.pattern.type_names) for each in (one, other))
        return not (mine and theirs) or not set(mine).isdisjoint(theirs)

    def _keep_relationships_unique(self) -> None:
        links = [link for link in self.layout.links if link.name in self.hops and not link.path.shortest]
        for one, other in combinations(links, 2):
            if self._may_share(one, other):
                self.query.conditions.append(_disjoint(self.hops[one.name], self.hops[other.name]))

    # Paths

    def _name_paths(self) -> None:
        parts = {**self.nodes, **self.hops}
        for name, members in self.layout.paths.items():
            if name not in self.terms and all(member in parts for member in members):
                self.terms[name] = path_through(self.context, [parts[member] for member in members])

    def _place_shortest(self, link: Link) -> None:
        if link.pattern.length and link.pattern.length.minimum > 1:
            raise Unsupported("A shortest path's lower bound must be 0 or 1.", link.pattern.span)
        forward = self._narrowing(link.left) >= self._narrowing(link.right)
        near, far = (
            self.nodes[spot.name]
            for spot in ((link.left, link.right) if forward else (link.right, link.left))
        )
        traversal = Traversal(self.scope, link.pattern, near.id, forward, self._hop_filters(link))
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
                way = looked_up(self.context, Type.RELATIONSHIP, raw("({})[1]", path.relationships.ids()))
            return {**dict.fromkeys(names, path), link.name: way}

        def accepts(path: PathTerm) -> Sql:
            scope = replace(self.scope, variables={**self.terms, **bindings(path)})
            return separated(" AND ", map(scope.condition, demands))

        if demands:
            path = add_shortest_satisfying(traversal, self.query, far.id, every=every, accepts=accepts)
            self.layout.conditions = [each for each in self.layout.conditions if each not in demands]
        else:
            path = add_shortest(
                traversal, self.query, far.id, every=every, many_goals=far.spread is Spread.SCANNED
            )
        self.terms.update(bindings(path))
        self.ties.append(OrderKey(path.relationships.ids))


def _favours_shorter(condition: s.Expression, names: set[str]) -> bool:
    """Whether a condition that fails for the shortest path would fail for every longer one too."""
    match condition:
        case s.Binary("<" | "<=", s.FunctionCall("length" | "size", (s.Variable(),)), bound):
            return not names & variable_names(bound)
        case s.Binary(">" | ">=", bound, s.FunctionCall("length" | "size", (s.Variable(),))):
            return not names & variable_names(bound)
    return isinstance(condition, s.IsNull) and isinstance(condition.operand, s.Variable)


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
