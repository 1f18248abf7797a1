"""Shortest paths: distances by breadth-first search, then a walk back from the goal."""

from collections.abc import Callable

from ontoshell.compiler.terms import PathTerm, lifted
from ontoshell.compiler.traversals import (
    Traversal,
    add_trails,
    levels,
    next_frontier,
    remembered,
)
from ontoshell.sql.queries import Select, With
from ontoshell.sql.tree import Column, Sql, raw


def add_shortest(
    traversal: Traversal,
    select: Select,
    goal: Sql,
    *,
    every: bool,
    many_goals: bool,
    around: Select | None = None,
) -> PathTerm:
    """Add a row for one shortest path to `goal`, or for `every` one.

    With `many_goals` one whole search from the start serves them all. Otherwise it stops at the goal.
    That search goes in `around`, if `select` is a subquery of it that runs for each goal.
    """
    meets = not (every or many_goals)
    if meets:
        distances = _add_distances_from_both_ends(traversal, select, goal)
    else:
        distances = _add_distances(traversal, around or select, None if many_goals else goal)
    distance = _distance(distances, goal)
    back, alias = traversal.alias("back", "trace back"), traversal.alias("shortest", "shortest")
    nearer = Select(limit=None if every or meets else "1")
    hop = traversal.hop(nearer, Column(back, "node"), backwards=True)
    nearer.conditions.append(raw("{} = {}.depth - 1", _distance(distances, hop.far), back))
    nearer.columns = {"node": hop.far, "rel": hop.relationship.id}
    nearer.fence()
    onward = "nearer.rel || rels, nearer.node || nodes"
    if not traversal.forward:
        onward = "rels || nearer.rel, nodes || nearer.node"
    ways_back = raw(
        "SELECT {distance} AS depth, {goal} AS node, {no_ids} AS rels, ARRAY[{goal}] AS nodes "
        "WHERE {distance} >= {minimum}\n"
        "UNION ALL SELECT {quantity}depth - 1, nearer.node, {onward}\n"
        "FROM {back}, LATERAL ({nearer}) nearer WHERE depth > 0",
        distance=distance,
        goal=goal,
        no_ids=traversal.scope.context.ids.empty_array,
        minimum=traversal.length.minimum,
        # On the goal's side of a meeting some ways lead nowhere, so one way to each node is kept.
        quantity="DISTINCT ON (nearer.node) " if meets else "",
        onward=onward,
        back=back,
        nearer=nearer,
    )
    complete = raw("SELECT rels, nodes FROM {} WHERE depth = 0", back)
    select.add_query(With({back: ways_back}, complete, recursive=True), alias, lateral=True)
    return traversal.path(lambda column: Column(alias, column))


def add_shortest_satisfying(
    traversal: Traversal, select: Select, goal: Sql, *, every: bool, accepts: Callable[[PathTerm], Sql]
) -> PathTerm:
    """For a condition on the whole path, which only a trail can answer: try them, shortest first."""
    context = traversal.scope.context
    distance = _distance(_add_distances_from_both_ends(traversal, select, goal), goal)

    def add_candidates(maximum: Sql | None) -> PathTerm:
        candidates = Select(limit=None if maximum else "1")
        end, path = add_trails(traversal, candidates, maximum=maximum)
        # IS TRUE keeps the condition a filter. As a join it could change the order of the trails.
        candidates.conditions += [
            raw("{} >= {}", distance, traversal.length.minimum),
            raw("{} = {}", end, goal),
            raw("({}) IS TRUE", accepts(path)),
        ]
        found = lifted(path, select.nest(candidates, context.alias("shortest"), lateral=True))
        assert isinstance(found, PathTerm)
        return found

    first = add_candidates(None)
    return add_candidates(raw("cardinality({})", first.relationships.ids())) if every else first


def _distance(distances: Sql, node: Sql) -> Sql:
    return raw("({} -> {}::text)::int", distances, node)


def _add_distances(traversal: Traversal, select: Select, goal: Sql | None) -> Sql:
    """SQL for a jsonb object from the ids of nodes to their distances from the start."""
    name, alias = traversal.alias("level", "search"), traversal.alias("distances", "search")
    search = levels(traversal, traversal.start, traversal.length.maximum, name, until=goal)
    # The last frontier is the widest, and only the goal matters in it. Of equal keys, the last one stands.
    frontier = (
        raw("CASE WHEN {0} = ANY(frontier) THEN ARRAY[{0}] ELSE frontier END", goal) if goal else "frontier"
    )
    distances = raw(
        "SELECT jsonb_object_agg(node, depth ORDER BY depth DESC) AS map\n"
        "FROM {}, unnest({}) node WHERE node IS NOT NULL",
        name,
        frontier,
    )
    select.add_query(With({name: search}, distances, recursive=True), alias, lateral=True)
    return Column(alias, "map")


def _add_distances_from_both_ends(traversal: Traversal, select: Select, goal: Sql) -> Sql:
    """Like `_add_distances`, but the smaller of two frontiers, `a` and `b`, grows until they meet.

    A node on the goal's side gets the distance that it has if it lies on a shortest path.
    """
    name, alias = traversal.alias("sides", "search from both ends"), traversal.alias("distances", "search")
    start, maximum = traversal.start, traversal.length.maximum
    first = Select(conditions=traversal.admitting(goal), columns={"a_grew": "true"})
    for side, end in (("a", start), ("b", goal)):
        only_end = raw("ARRAY[{}]", end)
        first.columns |= {f"{side}_depth": "0", side: only_end, f"{side}_seen": only_end}
    first.columns["met"] = raw("{} = {}", start, goal)

    def grown(side: str, other: str, when: str) -> tuple[Sql, Sql]:
        depth, seen = f"{side}_depth", f"{side}_seen"
        found = next_frontier(traversal, Column(name, side), Column(name, seen), backwards=side == "b")
        return raw("{} + 1, found, {}", depth, remembered(traversal, side, seen, depth)), raw(
            "EXISTS (SELECT unnest(found) INTERSECT SELECT unnest({}))\n"
            "FROM (SELECT {} AS found\nWHERE cardinality(a) {} cardinality(b) OFFSET 0) next",
            other,
            found,
            when,
        )

    (a_grown, a_source), (b_grown, b_source) = grown("a", "b", "<="), grown("b", "a", ">")
    search = raw(
        "{first}\nUNION ALL SELECT grown.* FROM {name}, LATERAL (\n"
        "SELECT true, {a_grown}, b_depth, b, b_seen, {a_source}\n"
        "UNION ALL SELECT false, a_depth, a, a_seen, {b_grown}, {b_source} OFFSET 0)\n"
        "grown(c1, c2, c3, c4, c5, c6, c7, c8)\n"
        "WHERE NOT met AND a <> '{{}}' AND b <> '{{}}'{within}",
        first=first,
        name=name,
        a_grown=a_grown,
        a_source=a_source,
        b_grown=b_grown,
        b_source=b_source,
        within="" if maximum is None else raw(" AND a_depth + b_depth < {}", maximum),
    )
    distances = raw(
        "SELECT (SELECT jsonb_object_agg(node, CASE WHEN a_grew THEN a_depth ELSE total - b_depth END\n"
        "ORDER BY a_depth + b_depth DESC)\n"
        "FROM {name}, unnest(CASE WHEN a_grew THEN a ELSE b END) node)\n"
        "|| jsonb_build_object({goal}, total) AS map\n"
        "FROM (SELECT a_depth + b_depth AS total FROM {name} WHERE met) meeting OFFSET 0",
        name=name,
        goal=goal,
    )
    select.add_query(With({name: search}, distances, recursive=True), alias, lateral=True)
    return Column(alias, "map")
