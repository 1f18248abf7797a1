"""The trails of any path pattern between two nodes, shortest first, by A* search.

A search from the source gives each node's distance at each place in the pattern. It lets relationships repeat
and counts no repeats, so it is polynomial, and a lower bound. Trails are then grown from the goal, always
those whose length and distance together are least.
"""

from collections.abc import Callable, Sequence

from ontoshell.compiler.segments import Segment
from ontoshell.compiler.traversals import Traversal
from ontoshell.cypher import syntax as s
from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import Select, With, union_all
from ontoshell.sql.tree import Column, Part, Sql, all_of, commas, raw

_COLUMNS = ("segment", "repeats", "node", "rels", "nodes", "counts")
_DONE = "-1"  # as a trail's segment


@frozen
class Search:
    """`segments` run from the traversal's start. `admits(i, id)` tests the node before the i-th.

    `accepts` gives the conditions on a whole trail from its arrays: "rels", "nodes" and each segment's
    "counts" of repeats, all from left to right.
    """

    traversal: Traversal
    segments: Sequence[Segment]
    admits: Callable[[int, Sql], list[Sql]]
    accepts: Callable[[Callable[[str], Sql]], list[Sql]]

    @property
    def longest(self) -> int | None:
        most = [each.length.maximum for each in self.segments]
        if None in most:
            return None
        return sum((times or 0) * len(each.edges) for times, each in zip(most, self.segments, strict=True))

    def add_distances(self, select: Select) -> Sql:
        """A jsonb object by "state id". State 2i is before segment i, and 2i + 1 after a repeat of it."""
        traversal, context = self.traversal, self.traversal.scope.context
        name, at = traversal.alias("level", "search"), context.alias("member", "the nodes found last")
        node, moves = Column(at, "node"), []

        def move(states: Sequence[int], state: int, cost: int, select: Select, far: Sql) -> None:
            select.conditions.insert(0, raw("{}.state IN ({})", at, commas(map(str, states))))
            select.columns = {"key": raw("'{} ' || {}::text", state, far), "cost": str(cost)}
            select.fence()
            moves.append(select)

        for number, segment in enumerate(self.segments):
            before, after, length = 2 * number, 2 * number + 1, segment.length
            if length.maximum != 0:
                onward = Select()
                far = segment.add_repeat(traversal.scope, onward, node, forward=traversal.forward).far
                move(
                    [before] if length.maximum == 1 else [before, after],
                    after,
                    len(segment.edges),
                    onward,
                    far,
                )
            if number + 1 < len(self.segments):
                leaving = Select(conditions=self.admits(number + 1, node))
                move([after] if length.minimum else [before, after], after + 1, 0, leaving, node)
        search = raw(
            "SELECT found, found AS map FROM jsonb_build_object('0 ' || {source}::text, 0) found\n"
            "UNION ALL SELECT next.found, map || coalesce(next.found, '{{}}') FROM {name}, LATERAL (\n"
            "SELECT jsonb_object_agg(key, distance) AS found FROM (\n"
            "SELECT move.key, min({at}.distance + move.cost) AS distance\n"
            "FROM (SELECT split_part(key, ' ', 1)::int AS state, {id} AS node, "
            "value::int AS distance\n"
            "FROM jsonb_each({name}.found) OFFSET 0) {at},\n"
            "LATERAL ({moves}) move GROUP BY move.key) reached\n"
            "WHERE distance < coalesce((map -> key)::int, {beyond})) next\n"
            "WHERE {name}.found IS NOT NULL",
            source=traversal.start,
            name=name,
            at=at,
            id=context.ids.from_integer(raw("split_part(key, ' ', 2)::bigint")),
            moves=union_all(moves, correlated=True) if moves else "SELECT '' AS key, 0 AS cost WHERE false",
            beyond=2**31 - 1 if self.longest is None else min(self.longest + 1, 2**31 - 1),
        )
        alias = traversal.alias("distances", "search")
        last = raw("SELECT map FROM {} WHERE found IS NULL", name)
        select.add_query(With({name: search}, last, recursive=True), alias, lateral=True)
        return Column(alias, "map")

    def trails(
        self, distances: Sql, goal: Sql, selector: s.Selector, worthwhile: Sequence[Sql], is_exact: Sql
    ) -> Sql:
        """A query of the arrays of the selected trails.

        Where `is_exact`, the distances are known to be those of trails, so no longer one need be kept.
        """
        traversal, context = self.traversal, self.traversal.scope.context
        name, due = traversal.alias("walk", "best trails"), context.alias("queue")
        in_groups = selector.kind == "shortest groups"
        last = len(self.segments) - 1
        first = Select(conditions=list(worthwhile))
        start: list[Part] = [
            str(last),
            "0",
            goal,
            context.ids.empty_array,
            raw("ARRAY[{}]", goal),
            "'{}'::int[]",
        ]
        first.columns = dict(zip(_COLUMNS, start, strict=True))
        first.columns |= {"bound": self._distance(distances, last, "0", goal), "lengths": "'{}'::int[]"}
        wanted = [raw("next.bound <= {}", 2**31 - 1 if self.longest is None else self.longest)]
        wanted.append(raw("(next.bound <= {}.bound OR NOT {})", due, is_exact))
        if in_groups:
            wanted.append(raw("(next.bound > {}.met[{}]) IS NOT TRUE", due, selector.count))
        # Among equals the longest go first, so that one of many ties is finished without listing the others.
        turn = raw(
            " AND row_number() OVER (ORDER BY bound, cardinality(rels) DESC, segment)"
            " <= {} + count(*) OVER () / 16",
            selector.count,
        )
        search = raw(
            "{first}\nUNION ALL SELECT next.*, {due}.met FROM (\n"
            "SELECT *, bound = min(bound) OVER (){turn} AS is_due, {met} AS met FROM {name}) {due},\n"
            "LATERAL ({moves}) next WHERE {due}.segment <> {done} AND {wanted}",
            first=first,
            due=due,
            turn="" if in_groups else turn,
            met=raw(
                "CASE WHEN min(segment) OVER () = {} AND min(bound) OVER () <> ALL(lengths) "
                "THEN lengths || min(bound) OVER () ELSE lengths END",
                _DONE,
            ),
            name=name,
            moves=union_all(self._moves(due, distances), correlated=True),
            done=_DONE,
            wanted=all_of(wanted),
        )
        limit = "" if in_groups else raw(" LIMIT {}", selector.count)
        selected = raw("SELECT rels, nodes, counts FROM {} WHERE segment = {}{}", name, _DONE, limit)
        return With({name: search}, selected, recursive=True)

    def _moves(self, due: str, distances: Sql) -> list[Select]:
        """A trail waits, takes its segment once more, or passes into the segment before."""
        now: dict[str, Sql] = {column: Column(due, column) for column in (*_COLUMNS, "bound")}
        moves = [Select(conditions=[raw("NOT {}.is_due", due)], columns={**now})]
        forward = not self.traversal.forward

        def add(number: int, select: Select, distance: Part, **changes: Part) -> None:
            select.conditions[:0] = [raw("{}.is_due", due), raw("{} = {}", now["segment"], number)]
            select.columns = {**now, **changes}
            select.columns["bound"] = raw("cardinality({}) + {}", select.columns["rels"], distance)
            select.fence()
            moves.append(select)

        for number, segment in enumerate(self.segments):
            length = segment.length
            if length.maximum != 0:
                onward, repeats = Select(), raw("({} + 1)", now["repeats"])
                repeat = segment.add_repeat(self.traversal.scope, onward, now["node"], forward=forward)
                onward.conditions += repeat.avoiding(now["rels"])
                if length.maximum is not None:
                    onward.conditions.append(raw("{} < {}", now["repeats"], length.maximum))
                arrays = {
                    column: repeat.extend(now[column], column, forward=forward)
                    for column in ("rels", "nodes")
                }
                distance = self._distance(distances, number, repeats, repeat.far)
                add(number, onward, distance, repeats=repeats, node=repeat.far, **arrays)
            counts = raw("({0} || {1})" if forward else "({1} || {0})", now["counts"], now["repeats"])
            leaving = Select(conditions=[raw("{} >= {}", now["repeats"], length.minimum)])
            if number:
                leaving.conditions += self.admits(number, now["node"])
                distance = self._distance(distances, number - 1, "0", now["node"])
                add(number, leaving, distance, segment=str(number - 1), repeats="0", counts=counts)
            else:
                arrived = raw("{} = {}", now["node"], self.traversal.start)
                whole = self.accepts({**now, "counts": counts}.__getitem__)
                tests = [
                    raw("CASE WHEN {} AND {} THEN {} END", *leaving.conditions, arrived, each)
                    for each in whole
                ]
                leaving.conditions += [arrived, *tests]
                add(number, leaving, "0", segment=_DONE, counts=counts)
        return moves

    def _distance(self, distances: Sql, number: int, repeats: Part, node: Sql) -> Sql:
        """The least that is left once this segment has been taken so many times. Null if there is no way."""
        length = self.segments[number].length
        before, after = (
            raw("({} -> ('{} ' || {}::text))::int", distances, state, node)
            for state in (2 * number, 2 * number + 1)
        )
        if length.maximum is not None:
            after = raw("CASE WHEN {} < {} THEN {} END", repeats, length.maximum, after)
        return raw("least(CASE WHEN {} >= {} THEN {} END, {})", repeats, length.minimum, before, after)
