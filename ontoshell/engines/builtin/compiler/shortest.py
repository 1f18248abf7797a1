"""Shortest paths: distances by breadth-first search, then a walk back from the goal."""

from collections.abc import Callable

from ontoshell.engines.builtin.compiler.select import Select
from ontoshell.engines.builtin.compiler.terms import NO_IDS, EntityList, PathTerm, lifted
from ontoshell.engines.builtin.compiler.traversals import Traversal, add_trails, levels
from ontoshell.engines.builtin.values.fragments import Type


def add_shortest(
    traversal: Traversal, select: Select, goal: str, *, every: bool, many_goals: bool
) -> PathTerm:
    """Add a row for one shortest path to `goal`, or for `every` one.

    With `many_goals` one whole search from the start serves them all. Otherwise it stops at the goal.
    """
    distances, distance = _add_distances(traversal, select, goal, many_goals)
    back, alias = traversal.alias("back", "trace back"), traversal.alias("shortest", "shortest")
    nearer = Select(limit=None if every else "1")
    step = traversal.step(nearer, f"{back}.node", backwards=True)
    nearer.conditions.append(f"({distances} -> {step.far}::text)::int = {back}.depth - 1")
    nearer.columns = {"node": step.far, "rel": step.relationship.id}
    onward = "nearer.rel || rels, nearer.node || nodes"
    if not traversal.forward:
        onward = "rels || nearer.rel, nodes || nearer.node"
    query = (
        f"WITH RECURSIVE {back}(depth, node, rels, nodes) AS (\n"
        f"SELECT {distance}, {goal}, {NO_IDS}, ARRAY[{goal}] WHERE {distance} >= {traversal.length.minimum}\n"
        f"UNION ALL SELECT depth - 1, nearer.node, {onward}\n"
        f"FROM {back}, LATERAL ({nearer.render()} OFFSET 0) nearer WHERE depth > 0)\n"
        f"SELECT rels, nodes FROM {back} WHERE depth = 0"
    )
    select.add_query(lambda: query, alias, lateral=True)
    return traversal.path(EntityList(Type.NODE, lambda: f"{alias}.nodes"), f"{alias}.rels")


def add_shortest_satisfying(
    traversal: Traversal, select: Select, goal: str, *, every: bool, accepts: Callable[[PathTerm], str]
) -> PathTerm:
    """For a condition on the whole path, which only a trail can answer: try them, shortest first."""
    context = traversal.scope.context
    _, distance = _add_distances(traversal, select, goal, many_goals=False)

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


def _add_distances(traversal: Traversal, select: Select, goal: str, many_goals: bool) -> tuple[str, str]:
    """SQL for a jsonb object from node ids to their distances, and for the goal's distance."""
    name, alias = traversal.alias("level", "search"), traversal.alias("distances", "search")
    search = levels(
        traversal, name, traversal.start, traversal.length.maximum, until=None if many_goals else goal
    )
    # The last frontier is the widest, and only the goal matters in it. Of equal keys, the last one stands.
    frontier = (
        "frontier" if many_goals else f"CASE WHEN {goal} = ANY(frontier) THEN ARRAY[{goal}] ELSE frontier END"
    )
    query = (
        f"WITH RECURSIVE {search}\n"
        f"SELECT jsonb_object_agg(node, depth ORDER BY depth DESC) AS of FROM {name}, unnest({frontier}) node"
    )
    select.add_query(lambda: query, alias, lateral=True)
    return f"{alias}.of", f"({alias}.of -> {goal}::text)::int"
