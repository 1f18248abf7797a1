"""Where AGE reads a whole table although an index could serve, or seems to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from ontoshell.cypher import facts, printer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.pattern_graph import Condition, PatternEdge, PatternGraph, PatternNode
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.engines.age.build import Build
from ontoshell.engines.age.catalogue import Catalogue, Label
from ontoshell.engines.age.indexes import LOOKUP_INDEX
from ontoshell.engines.guarding.rewrites import enclosed
from ontoshell.model.findings import Finding, Fix, Severity

_LARGE_TABLE = 1000
_SLOW_SCAN = 10_000  # relationships, from which a hop with no direction takes about half a second
_SLOW_PAIRING = 1_000_000  # pairs of nodes, which take several seconds
_SLOW_COPY = 200_000  # elements, which take about a second


class Advice:
    """`rows` gives each label's size, and is called only if that matters."""

    def __init__(
        self,
        text: str,
        resolved: Resolved,
        build: Build,
        catalogue: Catalogue,
        rows: Callable[[], Mapping[str, int]],
    ) -> None:
        self._text, self._resolved, self._catalogue, self._read_rows = text, resolved, catalogue, rows
        self._build = build

    @cached_property
    def _rows(self) -> Mapping[str, int]:
        return self._read_rows()

    def findings(self) -> Iterator[Finding]:
        graphs = [graph for graph in self._resolved.graphs() if not isinstance(graph.owner, s.Create)]
        for graph in graphs:
            is_anchored = any(self._is_narrowed(graph, node) for node in graph.nodes.values())
            for edge in (edge for edge in graph.edges if not edge.syntax.length):
                if edge.syntax.direction == "both":
                    yield from self._scanned(edge) if is_anchored else self._paired(edge)
                if is_anchored:
                    yield from self._unindexed_ends(edge)
            for node in graph.nodes.values():
                yield from self._filters(graph, node)
        if hop := next((edge.syntax for graph in graphs for edge in graph.edges if edge.syntax.length), None):
            yield from self._graph_copy(hop)

    def _is_narrowed(self, graph: PatternGraph, node: PatternNode) -> bool:
        return node.bound or any(node.binding in condition.needs for condition in graph.conditions)

    def _count(self, names: Sequence[str], *, relationships: bool) -> int:
        tables = self._catalogue.of_kind(relationships=relationships, names=names)
        return sum(self._rows[each.name] for each in tables)

    def _scanned(self, edge: PatternEdge) -> Iterator[Finding]:
        total = self._count(edge.syntax.type_names, relationships=True)
        what = f"ignores its indexes and reads all {total:,} relationships"
        yield from _undirected(edge, what, total / _SLOW_SCAN)

    def _paired(self, edge: PatternEdge) -> Iterator[Finding]:
        left, right = (self._count(end.labels, relationships=False) for end in (edge.left, edge.right))
        nodes = facts.skim(self._resolved.statement)
        may_stop = any(isinstance(node, s.Projection) and _stops_early(node) for node in nodes)
        slowness = left * right / _SLOW_PAIRING
        what = f"may try all {left * right:,} pairs of nodes"
        yield from _undirected(edge, what, min(slowness, 0.5) if may_stop else slowness)

    def _graph_copy(self, hop: s.RelationshipPattern) -> Iterator[Finding]:
        if (total := sum(self._rows.values())) >= _SLOW_COPY:
            message = (
                f"For a variable-length hop, AGE first copies all {total:,} elements into this "
                "connection's memory, and again after a write. Fixed hops and exact mode need no copy."
            )
            if self._build.has_old_faults:
                message += " This release also tests each path against every possible end node."
            yield Finding("graph-copy", Severity.HINT, message, hop.span)

    def _unindexed_ends(self, edge: PatternEdge) -> Iterator[Finding]:
        hop = edge.syntax
        types = self._catalogue.of_kind(relationships=True, names=hop.type_names)
        unindexed = [each for each in types if each.unindexed_columns]
        if sum(self._rows[each.name] for each in unindexed) >= _LARGE_TABLE:
            message = (
                f"The ends of :{quote_name(unindexed[0].name)} have no index, so this hop reads them all. "
                f"To index all ends and node ids: {LOOKUP_INDEX}"
            )
            fix = Fix("Index the relationships' ends", statement=LOOKUP_INDEX)
            yield Finding("no-index", Severity.HINT, message, hop.span, fix)

    def _filters(self, graph: PatternGraph, node: PatternNode) -> Iterator[Finding]:
        label = self._catalogue.labels.get(node.labels[0]) if node.labels and not node.bound else None
        for condition in graph.conditions if label else ():
            match condition.expression:
                case s.Binary(operator, s.Property(subject, key), value) if (
                    label and self._resolved.binding_of(subject) is node.binding and label.has_index_on(key)
                ):
                    yield from self._unserved(graph, label, key, condition, operator, value)

    def _unserved(
        self,
        graph: PatternGraph,
        label: Label,
        key: str,
        condition: Condition,
        operator: str,
        value: s.Expression,
    ) -> Iterator[Finding]:
        fix = None
        if operator == "STARTS WITH":
            spelling, remedy = "STARTS WITH", "Compare with >= and <."
        elif isinstance(condition.element, s.NodePattern) and not label.map_indexes:
            spelling, remedy = (
                "a pattern's map",
                "Compare in WHERE, or add a GIN index on the table's properties.",
            )
            fix = self._into_where(graph, condition.element, key)
        elif operator == "IN" and not isinstance(value, s.ListLiteral):
            spelling, remedy = (
                "IN with a list that is not written out",
                "UNWIND the list, and compare with =.",
            )
        else:
            return
        if self._rows[label.name] >= _LARGE_TABLE:
            message = (
                f"The index on {quote_name(label.name)}.{quote_name(key)} does not serve {spelling}. {remedy}"
            )
            yield Finding("no-index", Severity.HINT, message, condition.expression.span, fix)

    def _into_where(self, graph: PatternGraph, node: s.NodePattern, key: str) -> Fix | None:
        clause = graph.owner
        if not (isinstance(clause, s.Match) and node.variable and isinstance(node.properties, s.MapLiteral)):
            return None
        entries = node.properties.entries
        tests = [
            s.Binary("=", s.Property(s.Variable(node.variable.name), key), e.value)
            for e in entries
            if e.key == key
        ]
        others = tuple(entry for entry in entries if entry.key != key)
        bare = replace(node, properties=s.MapLiteral(others) if others else None)
        rest = [
            enclosed(each) if isinstance(each, s.Logical) else each for each in facts.conjuncts(clause.where)
        ]
        where = s.Logical("AND", (*tests, *rest)) if rest else tests[0]
        moved = replace(s.transform(clause, lambda part: bare if part is node else None), where=where)
        return Fix("Move the value into WHERE", (printer.replacing(self._text, clause, moved),))


def _undirected(edge: PatternEdge, what: str, slowness: float) -> Iterator[Finding]:
    """`slowness` is 1 where the wait begins to hurt."""
    if slowness >= 0.1:
        message = (
            f"With no direction, AGE {what} for this hop. Give it a direction, write a UNION ALL of both, "
            "or use exact mode."
        )
        severity = Severity.WARNING if slowness >= 1 else Severity.HINT
        yield Finding("undirected-hop", severity, message, edge.syntax.span)


def _stops_early(projection: s.Projection) -> bool:
    return bool(projection.limit) and not (projection.order or facts.contains_aggregate(projection))
