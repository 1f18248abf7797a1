"""Returning paths. The extension gives bare relationship ids, which say neither where a path starts nor
what lies on it. So each returned path is wrapped in a marked map with its first node's id, and the server
looks its elements up beside each row.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.resolved import Resolved
from ontoshell.model.findings import Edit, Span

MARK = "_ontoshell"

_ELEMENTS = f"""(
    SELECT jsonb_agg(element)
    FROM jsonb_path_query(row, 'strict $.** ? (exists(@.{MARK}))') mark, LATERAL (
        SELECT og_node_json((mark ->> 'first')::int8)
        UNION ALL
        SELECT unnest(ARRAY[hop, og_node_json((hop ->> '_src')::int8), og_node_json((hop ->> '_dst')::int8)])
        FROM jsonb_path_query(mark, 'lax $.ids[*][*] ? (@.type() == "number")') id, og_edge_json(id::int8) hop
    ) found (element))"""


def with_elements(rows_sql: str) -> str:
    """Adds a column that lists the nodes and relationships on each row's paths."""
    return f"SELECT row, {_ELEMENTS} FROM ({rows_sql}\n) rows (row)"


class Shown(NamedTuple):
    """A returned path, its nodes or its relationships."""

    expression: s.Expression
    view: str  # "path", "nodes" or "relationships"
    variable: Binding


class Paths:
    """The paths that one query returns, and the edits that carry their first nodes as far as RETURN."""

    def __init__(self, resolved: Resolved, query: s.SingleQuery) -> None:
        self.shown: list[Shown] = []
        self.edits: list[Edit] = []
        self._resolved = resolved
        self._firsts: dict[Binding, str | None] = {}  # None for the variable of a variable-length hop
        for clause in query.clauses:
            match clause:
                case s.Match(patterns):
                    for pattern in patterns:
                        self._bind(pattern)
                case s.With():
                    self._carry(clause)
                case s.Return(projection):
                    for item in projection.items:
                        self.shown += self._find(item.expression)

    def marked(self, path: Binding, view: str = "path") -> str:
        """An expression for the variable that the decoder can rebuild."""
        first = self._firsts[path]
        if first is None:
            return f"{{{MARK}: 'relationships', ids: {path.name}}}"
        return f"{{{MARK}: '{view}', ids: {path.name}, first: {first}}}"

    def __contains__(self, binding: Binding | None) -> bool:
        return binding in self._firsts

    def _bind(self, pattern: s.PathPattern) -> None:
        for hop in pattern.relationships:
            if hop.length and (hops := self._resolved.binding_of(hop.variable)):
                self._firsts[hops] = None
        if path := self._resolved.binding_of(pattern.variable):
            node = pattern.nodes[0]
            name = node.variable.name if node.variable else self._insert(node.span.start + 1, "{}")
            self._firsts[path] = f"id({name})"

    def _carry(self, clause: s.With) -> None:
        columns = self._resolved.columns_of(clause)
        before = dict(self._firsts)
        for item in clause.projection.items:
            if (path := self._resolved.binding_of(item.expression)) and path in before:
                first = before[path]
                self._firsts[columns[item.name]] = first and self._insert(
                    item.span.end, ", {1} AS {0}", first
                )

    def _insert(self, offset: int, template: str, *parts: str) -> str:
        name = f"{MARK}{len(self.edits)}"
        self.edits.append(Edit(Span(offset, offset), template.format(name, *parts)))
        return name

    def _find(self, expression: s.Expression) -> Iterator[Shown]:
        match expression:
            case s.Variable() if (path := self._resolved.binding_of(expression)) and path in self:
                yield Shown(expression, "path", path)
            case s.FunctionCall("nodes" | "relationships" as view, (argument,)):
                if (path := self._resolved.binding_of(argument)) and path in self:
                    yield Shown(expression, view, path)
            case s.FunctionCall("collect", parts) | s.ListLiteral(parts):
                for part in parts:
                    yield from self._find(part)
            case s.MapLiteral(entries):
                for entry in entries:
                    yield from self._find(entry.value)
