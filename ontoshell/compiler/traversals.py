"""Variable-length patterns as recursive queries from one node: every trail, or only the nodes reached."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.select import Select, all_of, union_all
from ontoshell.compiler.steps import Filter, Step, add_step, node_conditions
from ontoshell.compiler.terms import NO_IDS, EntityList, PathTerm
from ontoshell.compiler.values.fragments import Type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.model.frozen import frozen

_JOINED_OUT = 3
_SHALLOW = 16


@frozen
class Traversal:
    """`pattern` walked from the node `start`, which is its left end if `forward`."""

    scope: Scope
    pattern: s.RelationshipPattern
    start: str
    forward: bool
    filters: Sequence[Filter] = ()

    @property
    def length(self) -> s.Length:
        return self.pattern.length or s.Length(1, 1)

    def alias(self, hint: str, verb: str) -> str:
        return self.scope.context.alias(hint, f"{verb} {_arrow(self.pattern, self.forward)}")

    def step(self, select: Select, near: str, *, backwards: bool = False) -> Step:
        forward = self.forward != backwards
        return add_step(self.scope, select, self.pattern, forward=forward, filters=self.filters, origin=near)

    def admitting(self, *others: str) -> str:
        """The WHERE of a recursive query's first row: the filters must admit the start and the `others`."""
        nodes = (self.start, *others)
        conditions = [test for node in nodes for test in node_conditions(self.scope, node, self.filters)]
        return f" WHERE {all_of(conditions)}" if conditions else ""

    def path(self, ids: Callable[[str], str]) -> PathTerm:
        """`ids` gives the array of "nodes" or of "rels"."""
        relationships = EntityList(Type.RELATIONSHIP, lambda: ids("rels"), self.pattern.type_names)
        return PathTerm(EntityList(Type.NODE, lambda: ids("nodes")), relationships)


def add_short_trails(traversal: Traversal, select: Select) -> tuple[str, PathTerm] | None:
    """Like `add_trails`, as plain joins for each length, which the planner can estimate. None if too long."""
    length = traversal.length
    if length.maximum is None or not length.minimum <= length.maximum <= _JOINED_OUT:
        return None
    context = traversal.scope.context
    context.lists_paths = True
    branches, routes = [], []
    for hops in range(length.minimum, length.maximum + 1):
        branch = Select(conditions=node_conditions(traversal.scope, traversal.start, traversal.filters))
        nodes, used = [traversal.start], list[str]()
        for _ in range(hops):
            step = traversal.step(branch, nodes[-1])
            branch.conditions += [f"{step.relationship.id} <> {earlier}" for earlier in used]
            nodes.append(step.far)
            used.append(step.relationship.id)
        branch.columns["node"] = nodes[-1]
        branches.append(branch)
        routes.append({"nodes": nodes, "rels": used})
    alias = context.alias("trail")

    def ids(column: str) -> str:
        for branch, route in zip(branches, routes, strict=True):
            listed = route[column] if traversal.forward else reversed(route[column])
            branch.columns[column] = f"ARRAY[{', '.join(listed)}]::bigint[]"
        return f"{alias}.{column}"

    select.add_query(lambda: union_all(branches, correlated=True), alias, lateral=True)
    return f"{alias}.node", traversal.path(ids)


def add_trails(
    traversal: Traversal, select: Select, *, maximum: str | None = None, only: str | None = None
) -> tuple[str, PathTerm]:
    """Add a row for each trail, shortest first. Gives its last node's id, and its path from left to right.

    `maximum` is SQL for a bound in place of the pattern's, and `only` an array of the relationships allowed.
    """
    traversal.scope.context.lists_paths = True
    walk, alias = traversal.alias("walk", "trails"), traversal.alias("trail", "trails")
    onward = Select()
    onward.add(walk, walk)
    step = traversal.step(onward, f"{walk}.node")
    onward.conditions.append(f"{step.relationship.id} <> ALL({walk}.rels)")
    if (bound := maximum or traversal.length.maximum) is not None:
        onward.conditions.append(f"cardinality({walk}.rels) < {bound}")
    if only is not None:
        onward.conditions.append(f"{step.relationship.id} = ANY({only})")

    def extended(array: str, element: str) -> str:
        return f"{walk}.{array} || {element}" if traversal.forward else f"{element} || {walk}.{array}"

    onward.columns = {"node": step.far, "rels": extended("rels", step.relationship.id)}
    seeds = {"node": traversal.start, "rels": NO_IDS}
    admitted = traversal.admitting()

    def ids(column: str) -> str:
        if column == "nodes":
            seeds[column], onward.columns[column] = f"ARRAY[{traversal.start}]", extended(column, step.far)
        return f"{alias}.{column}"

    def render() -> str:
        first = f"SELECT {', '.join(seeds.values())}{admitted}"
        return (
            f"WITH RECURSIVE {walk}({', '.join(seeds)}) AS ({first}\nUNION ALL {onward.render()})\n"
            f"SELECT * FROM {walk} WHERE cardinality(rels) >= {traversal.length.minimum}"
        )

    select.add_query(render, alias, lateral=True)
    return f"{alias}.node", traversal.path(ids)


def add_reach(traversal: Traversal, select: Select, *, start_excluded: bool) -> str:
    """Add at least one row for each node that a trail ends at, and give its id. The lower bound is 0 or 1.

    A shortest walk to another node repeats no relationship, so walks and trails end at the same other nodes.
    So does a shortest directed walk back to the start. An undirected walk could return the way it came,
    so there the start counts only if one of its relationships has another way back.
    """
    length = traversal.length
    undirected_return = length.minimum == 1 and traversal.pattern.direction == "both"
    query = _reach(traversal, traversal.start, length.maximum, with_start=length.minimum == 0)
    if undirected_return:
        query = f"SELECT node FROM ({query}) reached WHERE node <> {traversal.start}"
        if not start_excluded:
            query += f"\nUNION ALL SELECT {traversal.start} WHERE {_on_cycle(traversal)}"
    alias = traversal.alias("reach", "reach")
    select.conditions += node_conditions(traversal.scope, traversal.start, traversal.filters)
    select.add_query(lambda: query, alias, lateral=True)
    return f"{alias}.node"


def _on_cycle(traversal: Traversal) -> str:
    first = Select()
    step = traversal.step(first, traversal.start)
    maximum = traversal.length.maximum
    back = _reach(
        traversal, step.far, maximum and maximum - 1, with_start=True, avoiding=step.relationship.id
    )
    first.conditions.append(f"(EXISTS (SELECT FROM ({back}) back WHERE node = {traversal.start} OFFSET 0))")
    return f"EXISTS ({first.render()})"


def _reach(
    traversal: Traversal, start: str, maximum: int | None, *, with_start: bool, avoiding: str | None = None
) -> str:
    if maximum is not None:
        name = traversal.alias("level", "reach")
        definition = levels(traversal, name, start, maximum, revisit_start=not with_start, avoiding=avoiding)
        beyond_start = "" if with_start else " WHERE depth > 0"
        return f"WITH RECURSIVE {definition}\nSELECT unnest(frontier) AS node FROM {name}{beyond_start}"
    name = traversal.alias("seen", "reach")
    first, onward = Select(), Select()
    first.columns["node"] = start if with_start else traversal.step(first, start).far
    onward.add(name, name)
    step = traversal.step(onward, f"{name}.node")
    onward.columns["node"] = step.far
    if avoiding is not None:
        onward.conditions.append(f"{step.relationship.id} <> {avoiding}")
    return f"WITH RECURSIVE {name} AS ({first.render()}\nUNION {onward.render()})\nSELECT node FROM {name}"


def levels(
    traversal: Traversal,
    name: str,
    start: str,
    maximum: int | None,
    *,
    revisit_start: bool = False,
    avoiding: str | None = None,
    until: str | None = None,
) -> str:
    """A breadth-first search as a recursive query `name(depth, frontier, seen)`, with a row for each depth.

    A node is first met at its distance from `start`.
    """
    going = ["frontier <> '{}'"]
    if maximum is not None:
        going.append(f"depth < {maximum}")
    if until is not None:
        going.append(f"{until} <> ALL(frontier)")
    seed = (
        f"SELECT 0, ARRAY[{start}], {NO_IDS if revisit_start else f'ARRAY[{start}]'}{traversal.admitting()}"
    )
    found = next_frontier(traversal, f"{name}.frontier", f"{name}.seen", avoiding=avoiding)
    return (
        f"{name}(depth, frontier, seen) AS ({seed}\n"
        f"UNION ALL SELECT depth + 1, found, {remembered(traversal, 'frontier', 'seen', 'depth')}\n"
        f"FROM {name}, "
        f"LATERAL (SELECT {found} AS found OFFSET 0) next\nWHERE {' AND '.join(going)})"
    )


def next_frontier(
    traversal: Traversal, frontier: str, seen: str, *, backwards: bool = False, avoiding: str | None = None
) -> str:
    member = traversal.scope.context.alias("member", "the nodes found last")
    expansion = Select()
    expansion.add(f"unnest({frontier})", member)
    step = traversal.step(expansion, member, backwards=backwards)
    expansion.columns["node"] = step.far
    if avoiding is not None:
        expansion.conditions.append(f"{step.relationship.id} <> {avoiding}")
    return f"ARRAY({expansion.render()}\nEXCEPT SELECT unnest({seen}))"


def remembered(traversal: Traversal, frontier: str, seen: str, depth: str) -> str:
    """`seen` once the nodes in `found` have been met.

    Subtracting `seen` costs its length at every depth, which is quadratic along a chain. An undirected search
    can only fall back one level, so it keeps two. A directed one remembers a deep and thin frontier only now
    and then: a node may thus be met again, but the search still ends.
    """
    if traversal.pattern.direction == "both":
        return f"{frontier} || found"
    maximum = traversal.length.maximum
    if maximum is not None and maximum <= _SHALLOW:
        return f"{seen} || found"
    thin = f"{depth} > {_SHALLOW} AND {depth} % 64 <> 0 AND cardinality(found) <= 4"
    return f"CASE WHEN {thin} THEN {seen} ELSE {seen} || found END"


def _arrow(pattern: s.RelationshipPattern, forward: bool) -> str:
    types = "|".join(map(quote_name, pattern.type_names))
    length = pattern.length or s.Length(1, 1)
    bounds = f"{length.minimum}..{'' if length.maximum is None else length.maximum}"
    line = f"-[{':' if types else ''}{types}*{'' if bounds == '1..' else bounds}]-"
    if pattern.direction == "both":
        return line
    return f"{line}>" if forward == (pattern.direction == "right") else f"<{line}"
