"""Variable-length patterns as recursive queries from one node: every trail, or only the nodes reached."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.hops import Hop, HopFilter, add_hop, node_conditions
from ontoshell.compiler.terms import EntityList, PathTerm
from ontoshell.compiler.values.fragments import Type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import Select, With, union_all
from ontoshell.sql.tree import Column, Raw, Sql, all_of, commas, raw

_MOST_JOINED_HOPS = 3  # Up to this length, trails are plain joins.
_SHALLOW = 16  # Up to this depth, a search remembers every node that it has met.


@frozen
class Traversal:
    """`pattern` walked from the node `start`, which is its left end if `forward`."""

    scope: Scope
    pattern: s.RelationshipPattern
    start: Sql
    forward: bool
    filters: Sequence[HopFilter] = ()

    @property
    def length(self) -> s.Length:
        return self.pattern.length or s.Length(1, 1)

    def alias(self, hint: str, verb: str) -> str:
        alias = self.scope.context.alias(hint, f"{verb} {_arrow(self.pattern, self.forward)}")
        self.scope.context.spans[alias] = self.pattern.span
        return alias

    def hop(self, select: Select, near: Sql, *, backwards: bool = False) -> Hop:
        forward = self.forward != backwards
        return add_hop(self.scope, select, self.pattern, forward=forward, filters=self.filters, origin=near)

    def admitting(self, *others: Sql) -> list[Sql]:
        """The conditions on a recursive query's first row: the filters must admit the start and `others`."""
        nodes = (self.start, *others)
        return [test for node in nodes for test in node_conditions(self.scope, node, self.filters)]

    def path(self, ids: Callable[[str], Sql]) -> PathTerm:
        """`ids` gives the array of "nodes" or of "rels"."""
        relationships = EntityList(Type.RELATIONSHIP, lambda: ids("rels"), self.pattern.type_names)
        return PathTerm(EntityList(Type.NODE, lambda: ids("nodes")), relationships)


def add_short_trails(traversal: Traversal, select: Select) -> tuple[Sql, PathTerm] | None:
    """Like `add_trails`, as plain joins for each length, which the planner can estimate. None if too long."""
    length = traversal.length
    if length.maximum is None or not length.minimum <= length.maximum <= _MOST_JOINED_HOPS:
        return None
    context = traversal.scope.context
    context.lists_paths = True
    branches, routes = [], []
    for hops in range(length.minimum, length.maximum + 1):
        branch = Select(conditions=traversal.admitting())
        nodes, used = [traversal.start], list[Sql]()
        for _ in range(hops):
            hop = traversal.hop(branch, nodes[-1])
            branch.conditions += [raw("{} <> {}", hop.relationship.id, earlier) for earlier in used]
            nodes.append(hop.far)
            used.append(hop.relationship.id)
        branch.columns["node"] = nodes[-1]
        branches.append(branch)
        routes.append({"nodes": nodes, "rels": used})
    alias = context.alias("trail")

    def ids(column: str) -> Sql:
        for branch, route in zip(branches, routes, strict=True):
            listed = route[column] if traversal.forward else reversed(route[column])
            branch.columns[column] = raw("ARRAY[{}]::{}[]", commas(listed), context.ids.name)
        return Column(alias, column)

    select.add_query(union_all(branches, correlated=True), alias, lateral=True)
    return Column(alias, "node"), traversal.path(ids)


def add_trails(
    traversal: Traversal, select: Select, *, maximum: Sql | None = None, only: Sql | None = None
) -> tuple[Sql, PathTerm]:
    """Add a row for each trail, shortest first. Gives its last node's id, and its path from left to right.

    `maximum` is SQL for a bound in place of the pattern's, and `only` an array of the relationships allowed.
    """
    traversal.scope.context.lists_paths = True
    walk, alias = traversal.alias("walk", "trails"), traversal.alias("trail", "trails")
    onward = Select()
    onward.add(walk, walk)
    hop, used = traversal.hop(onward, Column(walk, "node")), Column(walk, "rels")
    onward.conditions.append(raw("{} <> ALL({})", hop.relationship.id, used))
    if (bound := maximum or traversal.length.maximum) is not None:
        onward.conditions.append(raw("cardinality({}) < {}", used, bound))
    if only is not None:
        onward.conditions.append(raw("{} = ANY({})", hop.relationship.id, only))

    def extended(array: str, element: Sql) -> Sql:
        return raw("{0} || {1}" if traversal.forward else "{1} || {0}", Column(walk, array), element)

    onward.columns = {"node": hop.far, "rels": extended("rels", hop.relationship.id)}
    first = Select(conditions=traversal.admitting())
    first.columns = {"node": traversal.start, "rels": traversal.scope.context.ids.empty_array}

    def ids(column: str) -> Sql:
        if column == "nodes":
            first.columns[column] = raw("ARRAY[{}]", traversal.start)
            onward.columns[column] = extended(column, hop.far)
        return Column(alias, column)

    long_enough = raw("SELECT * FROM {} WHERE cardinality(rels) >= {}", walk, traversal.length.minimum)
    select.add_query(
        With({walk: union_all([first, onward])}, long_enough, recursive=True), alias, lateral=True
    )
    return Column(alias, "node"), traversal.path(ids)


def add_reach(traversal: Traversal, select: Select, *, start_excluded: bool) -> Sql:
    """Add at least one row for each node that a trail ends at, and give its id. The lower bound is 0 or 1.

    A shortest walk to another node repeats no relationship, so walks and trails end at the same other nodes.
    So does a shortest directed walk back to the start. An undirected walk could return the way it came,
    so there the start counts only if one of its relationships has another way back.
    """
    length = traversal.length
    undirected_return = length.minimum == 1 and traversal.pattern.direction == "both"
    query = _reach(traversal, traversal.start, length.maximum, with_start=length.minimum == 0)
    if undirected_return:
        query = raw("SELECT node FROM ({}) reached WHERE node <> {}", query, traversal.start)
        if not start_excluded:
            query = raw("{}\nUNION ALL SELECT {} WHERE {}", query, traversal.start, on_cycle(traversal))
    alias = traversal.alias("reach", "reach")
    select.conditions += traversal.admitting()
    select.add_query(query, alias, lateral=True)
    return Column(alias, "node")


def on_cycle(traversal: Traversal) -> Sql:
    """Whether a trail leads from the start back to it."""
    first = Select()
    hop = traversal.hop(first, traversal.start)
    maximum = traversal.length.maximum
    back = _reach(traversal, hop.far, maximum and maximum - 1, with_start=True, avoiding=hop.relationship.id)
    first.conditions.append(
        raw("(EXISTS (SELECT FROM ({}) back WHERE node = {} OFFSET 0))", back, traversal.start)
    )
    return raw("EXISTS ({})", first)


def _reach(
    traversal: Traversal, start: Sql, maximum: int | None, *, with_start: bool, avoiding: Sql | None = None
) -> Sql:
    if maximum is not None:
        name = traversal.alias("level", "reach")
        search = levels(traversal, start, maximum, name, revisit_start=not with_start, avoiding=avoiding)
        nodes = raw(
            "SELECT unnest(frontier) AS node FROM {}{}", name, "" if with_start else " WHERE depth > 0"
        )
        return With({name: search}, nodes, recursive=True)
    name = traversal.alias("seen", "reach")
    first, onward = Select(), Select()
    first.columns["node"] = start if with_start else traversal.hop(first, start).far
    onward.add(name, name)
    hop = traversal.hop(onward, Column(name, "node"))
    onward.columns["node"] = hop.far
    if avoiding is not None:
        onward.conditions.append(raw("{} <> {}", hop.relationship.id, avoiding))
    return With({name: raw("{}\nUNION {}", first, onward)}, raw("SELECT node FROM {}", name), recursive=True)


def levels(
    traversal: Traversal,
    start: Sql,
    maximum: int | None,
    name: str,
    *,
    revisit_start: bool = False,
    avoiding: Sql | None = None,
) -> Sql:
    """A breadth-first search as the recursive query `name`, with a row of depth, frontier and seen per level.

    A node is first met at its distance from `start`.
    """
    going = [raw("frontier <> '{{}}'")]
    if maximum is not None:
        going.append(raw("depth < {}", maximum))
    only_start = raw("ARRAY[{}]", start)
    seen = traversal.scope.context.ids.empty_array if revisit_start else only_start
    first = Select(
        conditions=traversal.admitting(), columns={"depth": "0", "frontier": only_start, "seen": seen}
    )
    return raw(
        "{first}\nUNION ALL SELECT depth + 1, found, {seen}\n"
        "FROM {name}, LATERAL (SELECT {found} AS found OFFSET 0) next\nWHERE {going}",
        first=first,
        seen=remembered(traversal, "frontier", "seen", "depth"),
        name=name,
        found=next_frontier(traversal, Column(name, "frontier"), Column(name, "seen"), avoiding=avoiding),
        going=all_of(going),
    )


def next_frontier(
    traversal: Traversal, frontier: Sql, seen: Sql, *, backwards: bool = False, avoiding: Sql | None = None
) -> Sql:
    member = traversal.scope.context.alias("member", "the nodes found last")
    expansion = Select()
    expansion.add(raw("unnest({})", frontier), member)
    hop = traversal.hop(expansion, Raw(member), backwards=backwards)
    expansion.columns["node"] = hop.far
    if avoiding is not None:
        expansion.conditions.append(raw("{} <> {}", hop.relationship.id, avoiding))
    return raw("ARRAY({}\nEXCEPT SELECT unnest({}))", expansion, seen)


def remembered(traversal: Traversal, frontier: str, seen: str, depth: str) -> Sql:
    """`seen` once the nodes in `found` have been met.

    Subtracting `seen` costs its length at every depth, which is quadratic along a chain. An undirected search
    can only fall back one level, so it keeps two. A directed one remembers a deep and thin frontier only now
    and then: a node may thus be met again, but the search still ends.
    """
    if traversal.pattern.direction == "both":
        return raw("{} || found", frontier)
    maximum = traversal.length.maximum
    if maximum is not None and maximum <= _SHALLOW:
        return raw("{} || found", seen)
    thin = raw("{0} > {1} AND {0} % 64 <> 0 AND cardinality(found) <= 4", depth, _SHALLOW)
    return raw("CASE WHEN {0} THEN {1} ELSE {1} || found END", thin, seen)


def _arrow(pattern: s.RelationshipPattern, forward: bool) -> str:
    types = "|".join(map(quote_name, pattern.type_names))
    length = pattern.length or s.Length(1, 1)
    bounds = f"{length.minimum}..{'' if length.maximum is None else length.maximum}"
    line = f"-[{':' if types else ''}{types}*{'' if bounds == '1..' else bounds}]-"
    if pattern.direction == "both":
        return line
    return f"{line}>" if forward == (pattern.direction == "right") else f"<{line}"
