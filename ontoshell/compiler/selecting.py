"""SHORTEST and ANY: the paths that a selector keeps for each pair of end nodes.

What is written inside the pattern is tested before the selection, and the clause's WHERE after it.
ANY takes the shortest too, since those are the quickest to find.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ontoshell.compiler.best_first import Search
from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.hops import HopFilter
from ontoshell.compiler.pattern_conditions import are_known, favours_shorter
from ontoshell.compiler.quantified import RepeatedHop
from ontoshell.compiler.segments import Segment
from ontoshell.compiler.shortest import add_shortest
from ontoshell.compiler.terms import Cardinality, Entity, EntityList, PathTerm, Term, looked_up
from ontoshell.compiler.traversals import Traversal, on_cycle
from ontoshell.compiler.values.fragments import Type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.pattern_graph import Condition, PatternEdge, PatternGraph
from ontoshell.sql.queries import Select, union_all
from ontoshell.sql.tree import FALSE, Column, Sql, raw

_ARRAYS = ("rels", "nodes", "counts")


class Selection:
    """For a graph of one path, whose two ends are among the scope's variables."""

    def __init__(self, scope: Scope, graph: PatternGraph) -> None:
        (self._path,) = graph.paths
        self._scope, self._context = scope, scope.context
        self._known = dict(scope.variables)
        self._segments = [Segment.of(step) for step in self._path.steps]
        self._on_nodes: list[list[Condition]] = [[] for _ in self._path.nodes]
        self._on_whole: list[Condition] = []
        self.afterwards: list[Condition] = []  # on the variables inside, for the selected paths
        for condition in graph.conditions:
            if not are_known(condition.needs, self._known):
                self._sort(condition)
        for segment in self._segments:
            self._on_whole += segment.take_unready(self._known)
        for condition in self._on_whole:
            self._prune_by(condition.expression)

    def add(
        self, select: Select, source: Entity, goal: Entity, *, forward: bool
    ) -> tuple[dict[str, Term], Sql]:
        """Gives its variables and its relationships' ids. Going `forward`, the source is the left end."""
        selector, alias = self._path.syntax.selector, self._context.alias("selected")
        assert selector is not None
        self._context.lists_paths |= selector.kind == "shortest groups"
        segments = self._segments if forward else self._segments[::-1]
        traversal = Traversal(self._scope, segments[0].edges[0].syntax, source.id, forward)

        def admits(number: int, id_sql: Sql) -> list[Sql]:
            return self._admitting(number if forward else len(segments) - number, id_sql)

        search = Search(traversal, segments, admits, self._accepting)
        is_round = raw("({} = {})", source.id, goal.id)
        is_exact: Sql = FALSE
        worthwhile: list[Sql] = []
        one_hop = self._as_one_hop(source.id, forward)
        if one_hop and one_hop.length.minimum == 1 and one_hop.pattern.direction == "both":
            # A walk can come straight back. Without a cycle, every trail would be tried for another way.
            worthwhile = [raw("CASE WHEN {} THEN {} ELSE true END", is_round, on_cycle(one_hop))]
        if one_hop and selector.count == 1 and not self._on_whole:
            is_exact = raw("(NOT {})", is_round)
        edge = self._path.steps[0]
        if is_exact is FALSE or not isinstance(edge, PatternEdge):
            trails = search.trails(search.add_distances(select), goal.id, selector, worthwhile, is_exact)
        else:  # Two different nodes need no more than shortestPath does.
            direct, around = Select(conditions=[is_exact]), Select(conditions=[is_round])
            assert one_hop is not None
            many_goals = goal.cardinality is not Cardinality.FEW
            path = add_shortest(
                one_hop,
                direct,
                goal.id,
                every=selector.kind == "shortest groups",
                many_goals=many_goals,
                around=select if many_goals else None,
            )
            ids = path.relationships.ids()
            direct.columns = {
                "rels": ids,
                "nodes": path.nodes.ids(),
                "counts": raw("ARRAY[cardinality({})]", ids),
            }
            cycles, found = (
                search.trails(search.add_distances(around), goal.id, selector, worthwhile, FALSE),
                f"{alias}_round",
            )
            around.add_query(cycles, found, lateral=True)
            around.columns = {column: Column(found, column) for column in _ARRAYS}
            direct.fence()
            around.fence()
            trails = union_all([direct, around], correlated=True)
        select.add_query(trails, alias, lateral=True)
        return self._variables(lambda column: Column(alias, column))[0], Column(alias, "rels")

    def _as_one_hop(self, start: Sql, forward: bool) -> Traversal | None:
        """Where a shortest walk between two different nodes is a trail of the pattern."""
        segment, *others = self._segments
        if others or len(segment.edges) > 1 or segment.length.minimum > 1 or segment.length.maximum == 0:
            return None
        pattern = replace(segment.edges[0].syntax, length=segment.length)
        return RepeatedHop(self._scope, pattern, start, forward, (), segment)

    def _sort(self, condition: Condition) -> None:
        whole = {
            each.binding.name for each in self._path.subpaths if each.last - each.first == len(self._segments)
        }
        unknown = {each.name for each in condition.needs if each.name not in self._known}
        if condition.element is None or (unknown <= whole and favours_shorter(condition.expression, unknown)):
            self.afterwards.append(condition)
            return
        for at, node in enumerate(self._path.nodes):
            if unknown == {node.binding.name}:
                self._on_nodes[at].append(condition)
                return
        for segment in self._segments:
            step = segment.step
            if isinstance(step, PatternEdge) and not step.syntax.length and unknown == {step.binding.name}:
                segment.conditions.append(condition)
                return
        self._on_whole.append(condition)

    def _prune_by(self, condition: s.Expression) -> None:
        """`all(x IN nodes(p) WHERE …)` and its kin are also tested at each hop, to end hopeless trails."""
        if not (isinstance(condition, s.Quantifier) and condition.kind in ("all", "none")):
            return
        name = condition.variable.name
        if self._context.is_volatile(condition) or not variable_names(condition.where) <= {
            name,
            *self._known,
        }:
            return
        test = condition.where if condition.kind == "all" else s.Unary("NOT", condition.where)
        for binding, first, last in self._path.subpaths:
            for function, type_ in (("nodes", Type.NODE), ("relationships", Type.RELATIONSHIP)):
                if condition.source == s.FunctionCall(function, (s.Variable(binding.name),)):
                    for segment in self._segments[first:last]:
                        segment.filters.append(HopFilter(type_, name, test))
        for segment in self._segments:
            if len(segment.edges) == 1 and condition.source == s.Variable(segment.edges[0].binding.name):
                segment.filters.append(HopFilter(Type.RELATIONSHIP, name, test))

    def _admitting(self, at: int, id_sql: Sql) -> list[Sql]:
        node, scope = self._path.nodes[at], self._scope
        entity = looked_up(self._context, Type.NODE, id_sql, nullable=False)
        if (given := self._known.get(node.binding.name)) is not None:
            return [scope.comparison("=", entity, given)]
        tests = [scope.has_labels(entity, node.label_terms).sql] if node.label_terms else []
        scope = scope.binding(node.binding.name, entity)
        return tests + [scope.condition(each.expression) for each in self._on_nodes[at]]

    def _accepting(self, array: Callable[[str], Sql]) -> list[Sql]:
        variables, repeated = self._variables(array)
        scope = replace(self._scope, variables={**self._known, **variables})
        same = [scope.comparison("=", term, scope.variables[name]) for name, term in repeated]
        return same + [scope.condition(each.expression) for each in self._on_whole]

    def _variables(self, array: Callable[[str], Sql]) -> tuple[dict[str, Term], Sequence[tuple[str, Term]]]:
        """The new variables of a trail, and the further mentions of any, which must be the same element."""
        offsets: list[Sql] = [raw("0")]
        for at, segment in enumerate(self._segments, 1):
            offsets.append(raw("{} + {}[{}] * {}", offsets[-1], array("counts"), at, len(segment.edges)))

        def between(first: int, last: int) -> PathTerm:
            if last - first == len(self._segments):
                nodes, rels = array("nodes"), array("rels")
            else:
                nodes = raw("({}[{} + 1:{} + 1])", array("nodes"), offsets[first], offsets[last])
                rels = raw("({}[{} + 1:{}])", array("rels"), offsets[first], offsets[last])
            return PathTerm(EntityList(Type.NODE, lambda: nodes), EntityList(Type.RELATIONSHIP, lambda: rels))

        mentions: list[tuple[str, Term]] = []
        for at, node in enumerate(self._path.nodes[1:-1], 1):
            id_sql = raw("({}[{} + 1])", array("nodes"), offsets[at])
            mentions.append((node.binding.name, looked_up(self._context, Type.NODE, id_sql, nullable=False)))
        for at, segment in enumerate(self._segments):
            mentions += segment.variables(self._context, between(at, at + 1)).items()
        mentions += [(binding.name, between(first, last)) for binding, first, last in self._path.named_parts]
        variables: dict[str, Term] = {}
        repeated = []
        for name, term in mentions:
            if name in variables or name in self._known:
                repeated.append((name, term))
            else:
                variables[name] = term
        return variables, repeated
