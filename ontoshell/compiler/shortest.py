"""Shortest paths: distances by breadth-first search, then a walk back from the goal."""

from collections.abc import Callable

from ontoshell.compiler.select import Select
from ontoshell.compiler.terms import NO_IDS, PathTerm, lifted
from ontoshell.compiler.traversals import (
    Traversal,
    add_trails,
    levels,
    next_frontier,
    remembered,
)


def add_shortest(
    traversal: Traversal, select: Select, goal: str, *, every: bool, many_goals: bool
) -> PathTerm:
    """Add a row for one shortest path to `goal`, or for `every` one.

    With `many_goals` one whole search from the start serves them all. Otherwise it stops at the goal.
    """
    meets = not (every or many_goals)
    if meets:
        distances = _add_distances_from_both_ends(traversal, select, goal)
    else:
        distances = _add_distances(traversal, select, None if many_goals else goal)
    distance = _distance(distances, goal)
    back, alias = traversal.alias("back", "trace back"), traversal.alias("shortest", "shortest")
    nearer = Select(limit=None if every or meets else "1")
    step = traversal.step(nearer, f"{back}.node", backwards=True)
    nearer.conditions.append(f"{_distance(distances, step.far)} = {back}.depth - 1")
    nearer.columns = {"node": step.far, "rel": step.relationship.id}
    # On the goal's side of a meeting some ways lead nowhere, so one way to each node is kept.
    quantity = "DISTINCT ON (nearer.node) " if meets else ""
    onward = "nearer.rel || rels, nearer.node || nodes"
    if not traversal.forward:
        onward = "rels || nearer.rel, nodes || nearer.node"
    query = (
        f"WITH RECURSIVE {back}(depth, node, rels, nodes) AS (\n"
        f"SELECT {distance}, {goal}, {NO_IDS}, ARRAY[{goal}] WHERE {distance} >= {traversal.length.minimum}\n"
        f"UNION ALL SELECT {quantity}depth - 1, nearer.node, {onward}\n"
        f"FROM {back}, LATERAL ({nearer.render()} OFFSET 0) nearer WHERE depth > 0)\n"
        f"SELECT rels, nodes FROM {back} WHERE depth = 0"
    )
    select.add_query(lambda: query, alias, lateral=True)
    return traversal.path(lambda column: f"{alias}.{column}")


def add_shortest_satisfying(
    traversal: Traversal, select: Select, goal: str, *, every: bool, accepts: Callable[[PathTerm], str]
) -> PathTerm:
    """For a condition on the whole path, which only a trail can answer: try them, shortest first."""
    context = traversal.scope.context
    distance = _distance(_add_distances_from_both_ends(traversal, select, goal), goal)

    def add_candidates(maximum: str | None) -> PathTerm:
        candidates = Select(limit=None if maximum else "1")
        end, path = add_trails(traversal, candidates, maximum=maximum)
        # IS TRUE keeps the condition a filter. As a join it could change the order of the trails.
        candidates.conditions += [
            f"{distance} >= {traversal.length.minimum}",
            f"{end} = {goal}",
            f"({accepts(path)}) IS TRUE",
        ]
        found = lifted(path, select.nest(candidates, context.alias("shortest"), lateral=True))
        assert isinstance(found, PathTerm)
        return found

    first = add_candidates(None)
    return add_candidates(f"cardinality({first.relationships.ids()})") if every else first


def _distance(distances: str, node: str) -> str:
    return f"({distances} -> {node}::text)::int"


def _add_distances(traversal: Traversal, select: Select, goal: str | None) -> str:
    """SQL for a jsonb object from the ids of nodes to their distances from the start."""
    name, alias = traversal.alias("level", "search"), traversal.alias("distances", "search")
    search = levels(traversal, name, traversal.start, traversal.length.maximum, until=goal)
    # The last frontier is the widest, and only the goal matters in it. Of equal keys, the last one stands.
    frontier = (
        f"CASE WHEN {goal} = ANY(frontier) THEN ARRAY[{goal}] ELSE frontier END" if goal else "frontier"
    )
    query = (
        f"WITH RECURSIVE {search}\n"
        "SELECT jsonb_object_agg(node, depth ORDER BY depth DESC) AS map\n"
        f"FROM {name}, unnest({frontier}) node WHERE node IS NOT NULL"
    )
    select.add_query(lambda: query, alias, lateral=True)
    return f"{alias}.map"


def _add_distances_from_both_ends(traversal: Traversal, select: Select, goal: str) -> str:
    """Like `_add_distances`, but the smaller of two frontiers grows until they meet.

    A node on the goal's side gets the distance that it has if it lies on a shortest path.
    """
    name, alias = traversal.alias("sides", "search from both ends"), traversal.alias("distances", "search")
    start, maximum = traversal.start, traversal.length.maximum
    sides = ", ".join(f"0, ARRAY[{end}], ARRAY[{end}]" for end in (start, goal))
    seed = f"SELECT true, {sides}, {start} = {goal}{traversal.admitting(goal)}"

    def grown(side: str, other: str, when: str) -> tuple[str, str]:
        found = next_frontier(traversal, f"{name}.{side}", f"{name}.{side}_seen", backwards=side == "b")
        return (
            f"{side}_depth + 1, found, {remembered(traversal, side, f'{side}_seen', f'{side}_depth')}",
            f"EXISTS (SELECT unnest(found) INTERSECT SELECT unnest({other}))\n"
            f"FROM (SELECT {found} AS found\n"
            f"WHERE cardinality(a) {when} cardinality(b) OFFSET 0) next",
        )

    (a_grown, a_source), (b_grown, b_source) = grown("a", "b", "<="), grown("b", "a", ">")
    within = "" if maximum is None else f" AND a_depth + b_depth < {maximum}"
    query = (
        f"WITH RECURSIVE {name}(a_grew, a_depth, a, a_seen, b_depth, b, b_seen, met) AS ({seed}\n"
        f"UNION ALL SELECT grown.* FROM {name}, LATERAL (\n"
        f"SELECT true, {a_grown}, b_depth, b, b_seen, {a_source}\n"
        f"UNION ALL SELECT false, a_depth, a, a_seen, {b_grown}, {b_source} OFFSET 0)\n"
        "grown(c1, c2, c3, c4, c5, c6, c7, c8)\n"
        f"WHERE NOT met AND a <> '{{}}' AND b <> '{{}}'{within})\n"
        "SELECT (SELECT jsonb_object_agg(node, CASE WHEN a_grew THEN a_depth ELSE total - b_depth END\n"
        "ORDER BY a_depth + b_depth DESC)\n"
        f"FROM {name}, unnest(CASE WHEN a_grew THEN a ELSE b END) node)\n"
        f"|| jsonb_build_object({goal}, total) AS map\n"
        f"FROM (SELECT a_depth + b_depth AS total FROM {name} WHERE met) meeting OFFSET 0"
    )
    select.add_query(lambda: query, alias, lateral=True)
    return f"{alias}.map"
