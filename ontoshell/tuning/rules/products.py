"""Cartesian products: which parts of a statement nothing connects, and how many rows each has."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import assert_never

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import conjuncts, contains_aggregate, is_write
from ontoshell.cypher.pattern_graph import PatternGraph
from ontoshell.cypher.resolved import Resolved
from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen

MAX_ROWS_PER_LOOKUP = 10  # a lookup by value may find a few rows, and is still meant to find one
_ABOUT_ONE = 1.5
_NESTED = (s.PatternPredicate, s.PatternComprehension, s.ShortestPathExpression, s.SubqueryExpression)


@dataclass(slots=True, eq=False)
class Part:
    """Variables that are connected."""

    rows: float = 1.0
    names: list[str] = field(default_factory=list)  # empty unless its rows come from the graph
    span: Span | None = None
    is_looked_up: bool = False  # by value
    is_whole_label: bool = False  # one node, which nothing narrows or relates to another
    is_narrowed: bool = False
    joined_to: Part | None = None

    @property
    def root(self) -> Part:
        part = self
        while part.joined_to:
            part = part.joined_to
        return part


@frozen
class Product:
    parts: tuple[Part, ...]

    @property
    def rows(self) -> float:
        return math.prod(part.rows for part in self.parts)

    @property
    def has_whole_labels(self) -> bool:
        return sum(part.is_whole_label for part in self.parts) > 1


def products_in(text: str, resolved: Resolved, factors: Mapping[Span, float] | None) -> list[Product]:
    """`factors` says what each element, condition and clause multiplies the rows by.

    Without them every label is large, and every lookup by value finds one row.
    """
    search = _Search(text, resolved, factors)
    if isinstance(resolved.statement, s.Query):
        search.query(resolved.statement, {})
    return search.products


def is_equality(condition: s.Expression, holds: Callable[[s.Expression], bool] = lambda _: True) -> bool:
    """Whether every row that passes does so by an equality or a pattern, for which `holds` is true."""
    match condition:
        case s.Logical("OR", operands):
            return all(is_equality(operand, holds) for operand in operands)
        case s.Logical("AND", operands):
            return any(is_equality(operand, holds) for operand in operands)
        case s.Quantifier("any" | "single", _, _, where):
            return is_equality(where) and holds(condition)
        case s.Binary("=" | "IN") | s.PatternPredicate() | s.SubqueryExpression():
            return holds(condition)
    return False


class _Parts:
    """Those of one query. A subquery's has the outer variables as one row."""

    def __init__(self, outer: Iterable[Binding]) -> None:
        self.open: dict[Part, None] = {}
        self.of: dict[Binding, Part] = {}
        self.outer = self.add(Part(is_looked_up=True), outer)

    def add(self, part: Part, bindings: Iterable[Binding] = ()) -> Part:
        self.open[part] = None
        self.of |= dict.fromkeys(bindings, part)
        return part

    def having(self, bindings: Iterable[Binding]) -> list[Part]:
        found = {self.of[each].root for each in bindings if each in self.of}
        return sorted(found, key=lambda part: part.span or Span(0, 0))

    def join(self, parts: Iterable[Part]) -> Part:
        first, *others = dict.fromkeys(part.root for part in parts) or [self.add(Part(is_looked_up=True))]
        for other in others:
            first.rows = min(1e300, first.rows * other.rows)
            first.names += other.names
            first.span = first.span or other.span
            first.is_looked_up |= other.is_looked_up
            first.is_narrowed |= other.is_narrowed
            other.joined_to = first
            del self.open[other]
        first.is_whole_label &= not others
        return first


class _Search:
    def __init__(self, text: str, resolved: Resolved, factors: Mapping[Span, float] | None) -> None:
        self._text, self._resolved, self._factors = text, resolved, factors
        self.products: list[Product] = []

    def query(self, query: s.Query, outer: Iterable[Binding]) -> Part:
        for branch in query.parts:
            parts = _Parts(outer)
            self._clauses(branch.clauses, parts)
            whole = self._settle(parts)
        return whole

    def _factor(self, node: s.Node) -> float:
        return self._factors.get(node.span, 1.0) if self._factors else 1.0

    def _is_one_row(self, part: Part) -> bool:
        if self._factors is None:
            return part.is_looked_up
        return part.rows <= (MAX_ROWS_PER_LOOKUP if part.is_looked_up else _ABOUT_ONE)

    def _settle(self, parts: _Parts) -> Part:
        """Every combination is made, after which no later join can undo it."""
        loose = [part for part in parts.open if part.names and not self._is_one_row(part)]
        loose.sort(key=lambda part: part.span or Span(0, 0))
        if loose[1:]:
            self.products.append(Product(tuple(replace(part, names=part.names[:]) for part in loose)))
        is_looked_up = all(part.is_looked_up or not part.names for part in parts.open)
        whole = parts.join(sorted(parts.open, key=lambda part: not part.names))
        whole.is_looked_up, whole.is_whole_label = is_looked_up, False
        return whole

    def _clauses(self, clauses: Sequence[s.Clause], parts: _Parts) -> None:
        resolved = self._resolved
        for clause in map(s.exhaustive, clauses):
            if is_write(clause):
                self._settle(parts)
            match clause:
                case s.Match(optional=False):
                    self._match(resolved.graph_of(clause), parts)
                case s.Match():
                    inner = _Parts(resolved.free_bindings(clause))
                    self._match(resolved.graph_of(clause), inner)
                    self._adopt(clause, self._settle(inner), resolved.free_bindings(clause), parts)
                case s.CallSubquery(query):
                    imports = {
                        each
                        for part in query.parts
                        for each in resolved.scope_before(part.clauses[0]).values()
                    }
                    whole = self.query(query, imports)
                    if resolved.columns_of(query):
                        self._adopt(clause, whole, imports, parts)
                case s.Unwind(source, variable) | s.LoadCsv(source, variable):
                    part = parts.join(parts.having(resolved.free_bindings(source)) or [parts.add(Part())])
                    part.rows *= self._factor(clause)
                    part.is_looked_up &= not part.names
                    parts.add(part, filter(None, [resolved.binding_of(variable)]))
                case s.CallProcedure():
                    # One that takes no variable is asked for by value, as a search is.
                    self._adopt(clause, Part(), resolved.free_bindings(clause), parts)
                case s.With() | s.Return():
                    self._project(clause, parts)
                case s.Create() | s.Merge():
                    parts.add(self._settle(parts), resolved.graph_of(clause).nodes)
                case s.Set() | s.Remove() | s.Delete() | s.Foreach() | s.Finish():
                    pass
                case _:
                    assert_never(clause)
            if not isinstance(clause, s.CallSubquery | s.Create):
                self._look_into(clause)

    def _look_into(self, clause: s.Clause) -> None:
        for node in s.walk(clause, lambda node: not isinstance(node, (*_NESTED, s.ListLiteral))):
            if isinstance(node, s.SubqueryExpression):
                self.query(node.query, self._resolved.free_bindings(node))

    def _match(self, graph: PatternGraph, parts: _Parts) -> None:
        for binding, node in graph.nodes.items():
            written = node.mentions[0]
            if binding not in parts.of:
                name = (
                    self._text[written.span.start : written.span.end] if binding.anonymous else binding.name
                )
                parts.add(Part(1.0, [name], written.span, is_whole_label=True), [binding])
            parts.of[binding].root.rows *= self._factor(written)
        for path in graph.paths:
            named = [edge.binding for edge in graph.edges if edge.path is path]
            part = parts.join(parts.having([*(node.binding for node in path.nodes), *named]))
            part.rows *= math.prod(self._factor(step.syntax) for step in path.steps)
            part.is_whole_label &= not path.steps
            parts.add(part, [*named, *([path.binding] if path.binding else ())])
        for condition in graph.conditions:
            self._filter(condition.expression, parts)

    def _filter(self, condition: s.Expression, parts: _Parts) -> None:
        def touched(expression: s.Expression) -> list[Part]:
            return parts.having(self._resolved.free_bindings(expression))

        found = touched(condition)
        for part in found:
            part.is_whole_label, part.is_narrowed = False, True
        if len(found) == 1 or is_equality(condition, lambda each: len(touched(each)) > 1):
            # A value from an UNWIND looks a node up as a constant does.
            is_lookup = is_equality(condition) and sum(bool(part.names) for part in found) == 1
            part = parts.join(found)
            part.rows *= self._factor(condition)
            part.is_looked_up |= (
                is_lookup and not isinstance(condition, _NESTED) and not _is_computed(condition)
            )

    def _adopt(self, clause: s.Clause, inner: Part, imports: Iterable[Binding], parts: _Parts) -> None:
        """Take over a subquery's variables. One that uses no outer variable is a part of its own."""
        before = {*self._resolved.scope_before(clause).values()}
        added = [each for each in self._resolved.scope_after(clause).values() if each not in before]
        if used := parts.having(imports):
            used[0].rows *= self._factor(clause)
            used[0].is_whole_label = False
            parts.add(used[0], added)
        else:
            names = [each.name for each in added] if inner.names else []
            parts.add(Part(self._factor(clause), names, clause.span, inner.is_looked_up), added)

    def _project(self, clause: s.With | s.Return, parts: _Parts) -> None:
        projection, resolved = clause.projection, self._resolved
        columns = resolved.columns_of(clause)
        if projection.distinct or projection.skip or projection.limit or contains_aggregate(projection):
            whole = parts.add(self._settle(parts), columns.values())
            whole.rows *= self._factor(clause)
            is_single = not projection.star and all(map(contains_aggregate, projection.items))
            is_few = projection.limit and (
                self._factors is not None
                or projection.limit in (s.Literal(1), s.Literal(0))
                or not isinstance(projection.limit, s.Literal)
            )
            whole.is_looked_up |= is_single or bool(
                is_few and (self._factors is None or whole.rows <= _ABOUT_ONE)
            )
            whole.rows = 1.0 if is_single else whole.rows
        else:
            for item in projection.items:
                if used := parts.having(resolved.free_bindings(item.expression)):
                    parts.add(used[0], [columns[item.name]])
        for condition in conjuncts(clause.where) if isinstance(clause, s.With) else ():
            self._filter(condition, parts)


def _is_computed(condition: s.Expression) -> bool:
    """Whether it compares something that many nodes share by its nature, such as a remainder or a size."""
    sides: Iterator[s.Node] = iter(
        (condition.left, condition.right) if isinstance(condition, s.Binary) else ()
    )
    return any(
        (isinstance(side, s.Binary) and side.operator == "%")
        or (isinstance(side, s.FunctionCall) and side.name == "size")
        for side in sides
    )
