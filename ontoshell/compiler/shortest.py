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

_OWN_STEPS = "({going}) {name}, LATERAL ({nearer}) nearer"
# Many walks may be at one hub, whose relationships are then read once for all of them.
_SHARED_STEPS = (
    "(WITH going AS MATERIALIZED ({going})\n"
    "SELECT * FROM going JOIN (SELECT node, nearer.*\n"
    "FROM (SELECT DISTINCT depth, node FROM going) {name}, LATERAL ({nearer}) nearer OFFSET 0) steps\n"
    "USING (node)) stepped"
)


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
    alias = traversal.alias("shortest", "shortest")
    if many_goals:
        distances = _add_distances(traversal, around or select)
        depth = _distance(distances, goal)
        ends = raw("ARRAY[{}]", goal)
        query = _walks(traversal, distances, ends, depth, every=every)
        query = raw("SELECT * FROM ({}) walks WHERE {} >= {}", query, depth, traversal.length.minimum)
    else:
        search = _add_search_from_both_ends(traversal, select, goal)
        distances, middle, total = (Column(search, name) for name in ("map", "middle", "total"))
        meeting = raw("{}{}", Column(search, "meeting"), "" if every else "[1:1]")
        halves = [
            _walks(traversal, distances, meeting, middle, every=every),
            _walks(traversal, distances, meeting, middle, every=every, onward_to=total),
        ]
        query = raw(
            "SELECT l.rels || r.rels AS rels, l.nodes || r.nodes AS nodes\n"
            "FROM ({}) l JOIN ({}) r USING (origin) WHERE {} >= {}",
            *(halves if traversal.forward else reversed(halves)),
            total,
            traversal.length.minimum,
        )
    select.add_query(query, alias, lateral=True)
    return traversal.path(lambda column: Column(alias, column))


def _walks(
    traversal: Traversal,
    distances: Sql,
    origins: Sql,
    depth: Sql,
    *,
    every: bool,
    onward_to: Sql | None = None,
) -> Sql:
    """From each of `origins`, which are at `depth`, back to the start, or `onward_to` the goal's depth.

    Each step is to the next distance, so none leads nowhere. Only a walk back has its origin among `nodes`.
    """
    name, step = traversal.alias("back", "trace back"), "+ 1" if onward_to else "- 1"
    nearer = Select(limit=None if every else "1")
    hop = traversal.hop(nearer, Column(name, "node"), backwards=not onward_to)
    nearer.conditions.append(raw("{} = {}.depth {}", _distance(distances, hop.far), name, step))
    nearer.columns = {"next": hop.far, "rel": hop.relationship.id}
    nearer.fence()
    going = raw("SELECT * FROM {} WHERE depth <> {}", name, onward_to or "0")
    steps = raw(_SHARED_STEPS if every else _OWN_STEPS, going=going, name=name, nearer=nearer)
    appends = traversal.forward == bool(onward_to)
    no_ids = traversal.scope.context.ids.empty_array
    walks = raw(
        "SELECT {depth} AS depth, origin, origin AS node, {no_ids} AS rels, {nodes} AS nodes "
        "FROM unnest({origins}) origin\n"
        "UNION ALL SELECT depth {step}, origin, next, {longer} FROM {steps}",
        depth=depth,
        no_ids=no_ids,
        nodes=no_ids if onward_to else "ARRAY[origin]",
        origins=origins,
        step=step,
        longer="rels || rel, nodes || next" if appends else "rel || rels, next || nodes",
        steps=steps,
    )
    complete = raw("SELECT origin, rels, nodes FROM {} WHERE depth = {}", name, onward_to or "0")
    return With({name: walks}, complete, recursive=True)


def add_shortest_satisfying(
    traversal: Traversal, select: Select, goal: Sql, *, every: bool, accepts: Callable[[PathTerm], Sql]
) -> PathTerm:
    """For a condition on the whole path, which only a trail can answer: try them, shortest first."""
    context = traversal.scope.context
    distance = Column(_add_search_from_both_ends(traversal, select, goal), "total")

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


def _add_distances(traversal: Traversal, select: Select) -> Sql:
    """SQL for a jsonb object from the ids of nodes to their distances from the start."""
    name, alias = traversal.alias("level", "search"), traversal.alias("distances", "search")
    search = levels(traversal, traversal.start, traversal.length.maximum, name)
    # Of equal keys, the last one stands.
    distances = raw(
        "SELECT jsonb_object_agg(node, depth ORDER BY depth DESC) AS map\n"
        "FROM {}, unnest(frontier) node WHERE node IS NOT NULL",
        name,
    )
    select.add_query(With({name: search}, distances, recursive=True), alias, lateral=True)
    return Column(alias, "map")


def _add_search_from_both_ends(traversal: Traversal, select: Select, goal: Sql) -> str:
    """Like `_add_distances`, but the smaller of two frontiers, `a` and `b`, grows until they meet.

    A node on the goal's side gets the distance that it has if it lies on a shortest path. If they meet, the
    alias has a row with that `map`, the nodes of the `meeting`, their distance `middle`, and the `total`.
    """
    name, alias = traversal.alias("sides", "search from both ends"), traversal.alias("distances", "search")
    start, maximum = traversal.start, traversal.length.maximum
    first = Select(conditions=traversal.admitting(goal), columns={"a_grew": "true"})
    for side, end in (("a", start), ("b", goal)):
        only_end = raw("ARRAY[{}]", end)
        first.columns |= {f"{side}_depth": "0", side: only_end, f"{side}_seen": only_end}
    first.columns["meeting"] = raw("CASE WHEN {0} = {1} THEN ARRAY[{0}] ELSE '{{}}' END", start, goal)

    def grown(side: str, other: str, when: str) -> tuple[Sql, Sql]:
        depth, seen = f"{side}_depth", f"{side}_seen"
        found = next_frontier(traversal, Column(name, side), Column(name, seen), backwards=side == "b")
        return raw("{} + 1, found, {}", depth, remembered(traversal, side, seen, depth)), raw(
            "ARRAY(SELECT unnest(found) INTERSECT SELECT unnest({}))\n"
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
        "WHERE meeting = '{{}}' AND a <> '{{}}' AND b <> '{{}}'{within}",
        first=first,
        name=name,
        a_grown=a_grown,
        a_source=a_source,
        b_grown=b_grown,
        b_source=b_source,
        within="" if maximum is None else raw(" AND a_depth + b_depth < {}", maximum),
    )
    distances = raw(
        "SELECT total, middle, meeting, coalesce((\n"
        "SELECT jsonb_object_agg(node, CASE WHEN a_grew THEN a_depth ELSE total - b_depth END\n"
        "ORDER BY a_depth + b_depth DESC)\n"
        "FROM {name}, unnest(CASE WHEN a_grew THEN a ELSE b END) node\n"
        # Of the two last frontiers, which are the widest, only the meeting matters.
        "WHERE CASE WHEN a_grew THEN a_depth < middle ELSE b_depth < total - middle END), '{{}}')\n"
        "|| jsonb_build_object({goal}, total) AS map\n"
        "FROM (SELECT a_depth + b_depth AS total, a_depth AS middle, meeting\n"
        "FROM {name} WHERE meeting <> '{{}}') last OFFSET 0",
        name=name,
        goal=goal,
    )
    select.add_query(With({name: search}, distances, recursive=True), alias, lateral=True)
    return alias
