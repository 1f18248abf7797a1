"""A step of a path as a run of hops that is repeated. A plain relationship is one hop, taken once."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from ontoshell.compiler.context import Context
from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.hops import Hop, HopFilter, add_hop
from ontoshell.compiler.pattern_conditions import are_known
from ontoshell.compiler.terms import EntityList, PathTerm, Term, looked_up
from ontoshell.compiler.values.fragments import Type
from ontoshell.cypher import syntax as s
from ontoshell.cypher.pattern_graph import Condition, PatternEdge, PatternGroup, PatternNode, PatternStep
from ontoshell.model.errors import Unsupported
from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import Select
from ontoshell.sql.tree import Sql, commas, raw

_REPEAT = s.Variable("\0repeat")


@frozen
class Repeat:
    """One time through a segment, with its hops in the order walked."""

    hops: Sequence[Hop]

    @property
    def far(self) -> Sql:
        return self.hops[-1].far

    def extend(self, array: Sql, column: str, *, forward: bool) -> Sql:
        """A path's array of "nodes" or "rels", which runs from left to right, with this repeat added."""
        ids = [hop.far if column == "nodes" else hop.relationship.id for hop in self.hops]
        if forward:
            return raw("{} || ARRAY[{}]", array, commas(ids))
        return raw("ARRAY[{}] || {}", commas(reversed(ids)), array)

    def avoiding(self, used: Sql) -> list[Sql]:
        return [raw("{} <> ALL({})", hop.relationship.id, used) for hop in self.hops]


@dataclass(slots=True)
class Segment:
    """`places[i]` are the node patterns that stand before `edges[i]`, and the last are those at the end."""

    step: PatternStep
    places: list[list[PatternNode]]
    edges: list[PatternEdge]
    conditions: list[Condition]
    filters: list[HopFilter] = field(default_factory=list)

    @staticmethod
    def of(step: PatternStep) -> Segment:
        if isinstance(step, PatternEdge):
            return Segment(step, [[], []], [step], list(step.step_conditions))
        (path,) = step.inner.paths
        if path.binding or path.subpaths:
            raise Unsupported(
                "A path variable inside a quantified pattern is not supported.", path.syntax.span
            )
        segment = Segment(step, [[path.nodes[0]]], [], list(step.inner.conditions))
        for inner in path.steps:
            assert isinstance(inner, PatternEdge)
            if inner.syntax.length is None:  # Any other joins two node patterns that stand side by side.
                segment.edges.append(inner)
                segment.places.append([])
            segment.places[-1].append(inner.right)
        return segment

    @property
    def length(self) -> s.Length:
        return self.step.syntax.length or s.Length(1, 1)

    @property
    def type_names(self) -> tuple[str, ...]:
        """Empty if a relationship may have any type."""
        each = [edge.syntax.type_names for edge in self.edges]
        return tuple(dict.fromkeys(name for names in each for name in names)) if all(each) else ()

    def take_unready(self, known: Collection[str]) -> list[Condition]:
        """The conditions that need more than the `known` variables, each as one on the whole segment."""
        own = {_hop_variable(edge): edge.binding for edge in self.edges}
        own |= {node.binding.name: node.binding for place in self.places for node in place}
        unready = [each for each in self.conditions if not are_known(each.needs, {*known, *own})]
        self.conditions = [each for each in self.conditions if each not in unready]
        lists = self.step.lists if isinstance(self.step, PatternGroup) else {}
        found = []
        for expression, needs, _ in unready:
            for name in sorted(own.keys() & {binding.name for binding in needs}):
                one = s.ListLiteral((s.Subscript(s.Variable(self._list_name(name)), _REPEAT),))
                expression = s.Quantifier("all", s.Variable(name), one, expression)
            size = s.FunctionCall("size", (s.Variable(self.edges[0].binding.name),))
            repeats = s.FunctionCall("range", (s.Literal(0), s.Binary("-", size, s.Literal(1))))
            outside = {each for each in needs if each.name not in own} | {
                self.edges[0].binding,
                *lists.values(),
            }
            found.append(
                Condition(
                    s.Quantifier("all", _REPEAT, repeats, expression), frozenset(outside), self.step.syntax
                )
            )
        return found

    def _list_name(self, name: str) -> str:
        return self.step.binding.name if isinstance(self.step, PatternEdge) else name

    def add_repeat(self, scope: Scope, select: Select, origin: Sql, *, forward: bool) -> Repeat:
        """Add one time through the segment to `select`. Going `forward`, `origin` is its left end."""
        way, hops, own = 1 if forward else -1, list[Hop](), dict[str, Term]()
        ids: dict[str, Sql] = {}

        def arrive(place: Sequence[PatternNode], id_sql: Sql) -> None:
            for node in place:
                name = node.binding.name
                if name in ids:
                    select.conditions.append(raw("{} = {}", id_sql, ids[name]))
                    continue
                ids[name], own[name] = id_sql, looked_up(scope.context, Type.NODE, id_sql, nullable=False)
                if node.label_terms:
                    select.conditions.append(scope.has_labels(own[name], node.label_terms).sql)

        first, *places = self.places[::way]
        arrive(first, origin)
        for edge, place in zip(self.edges[::way], places, strict=True):
            near = hops[-1].far if hops else origin
            hop = add_hop(scope, select, edge.syntax, forward=forward, filters=self.filters, origin=near)
            select.conditions += [raw("{} <> {}", hop.relationship.id, each.relationship.id) for each in hops]
            hops.append(hop)
            own[_hop_variable(edge)] = hop.relationship
            arrive(place, hop.far)
        inner = replace(scope, variables={**scope.variables, **own}).per_row(*select.aliases())
        select.conditions += [inner.condition(each.expression) for each in self.conditions]
        return Repeat(hops)

    def variables(self, context: Context, path: PathTerm) -> dict[str, Term]:
        """What its variables are outside it, given the path that all its repeats make."""
        relationships = replace(path.relationships, names=self.type_names)
        if isinstance(self.step, PatternEdge):
            only = raw("({})[1]", relationships.ids())
            one = looked_up(context, Type.RELATIONSHIP, only, self.type_names, nullable=False)
            return {self.step.binding.name: relationships if self.step.syntax.length else one}

        def strided(elements: EntityList, at: int) -> Callable[[], Sql]:
            if len(self.edges) == 1:
                return lambda: raw(
                    "({})[{}:cardinality({}) + {}]", elements.ids(), at + 1, relationships.ids(), at
                )
            template = "ARRAY(SELECT ({})[place + {}] FROM generate_series(0, cardinality({}) - 1, {}) place)"
            return lambda: raw(template, elements.ids(), at + 1, relationships.ids(), len(self.edges))

        found: dict[str, Term] = {}
        for at, place in enumerate(self.places):
            found |= {node.binding.name: EntityList(Type.NODE, strided(path.nodes, at)) for node in place}
        for at, edge in enumerate(self.edges):
            found[edge.binding.name] = replace(relationships, ids=strided(relationships, at))
        return found


def _hop_variable(edge: PatternEdge) -> str:
    return (edge.each or edge.binding).name
