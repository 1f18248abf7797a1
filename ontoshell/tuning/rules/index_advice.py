"""Which filters an index could serve."""

from collections.abc import Iterator
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import conjuncts
from ontoshell.cypher.printer import replacing
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Fix, Span
from ontoshell.model.frozen import frozen
from ontoshell.model.schema import Schema

_SYMMETRIC = ("=", "<", "<=", ">", ">=")
_PROPERTY_FIRST = ("IN", "STARTS WITH")


@frozen
class IndexAdvice:
    label: str
    key: str
    span: Span

    @property
    def target(self) -> str:
        return f"{quote_name(self.label)}.{quote_name(self.key)}"


def compared_property(
    resolved: Resolved, condition: s.Expression, element: Binding
) -> tuple[s.Property, s.Expression] | None:
    """`n.k` and what it is compared with, if an index on `k` could answer the condition."""
    if not isinstance(condition, s.Binary) or condition.operator not in _SYMMETRIC + _PROPERTY_FIRST:
        return None
    sides = [(condition.left, condition.right)]
    if condition.operator in _SYMMETRIC:
        sides.append((condition.right, condition.left))
    for one, other in sides:
        if isinstance(one, s.Property) and resolved.binding_of(one.subject) is element:
            return None if element in resolved.free_bindings(other) else (one, other)
    return None


def is_indexed(schema: Schema, label: str, key: str) -> bool:
    """An index on a supertype covers its subtypes."""
    info = schema.label(label)
    return any(
        index.label == label and index.properties[:1] == (key,) and not index.on_relationships
        for index in schema.indexes
    ) or any(is_indexed(schema, parent, key) for parent in (info.parents if info else ()))


def missing_indexes(resolved: Resolved, schema: Schema) -> tuple[IndexAdvice, ...]:
    """Every label and property that the statement filters on and no index covers, whatever it would gain."""
    found: dict[tuple[str, str], IndexAdvice] = {}
    for advice in _filters(resolved):
        if schema.label(advice.label) and not is_indexed(schema, advice.label, advice.key):
            found.setdefault((advice.label, advice.key), advice)
    return tuple(found.values())


def moved_into_pattern(text: str, resolved: Resolved, condition: Span) -> Fix | None:
    """`(n:L) WHERE n.k = v` as `(n:L {k: v})`, which some engines need before they use an index."""
    for clause in (each for each in s.walk(resolved.statement) if isinstance(each, s.Match)):
        conditions = conjuncts(clause.where)
        others = [part for part in conditions if part.span != condition]
        equalities = (part for part in conditions if isinstance(part, s.Binary) and part.operator == "=")
        equality = next((part for part in equalities if part.span == condition), None)
        for node in (node for pattern in clause.patterns for node in pattern.nodes):
            binding = resolved.binding_of(node.variable)
            compared = equality and binding and compared_property(resolved, equality, binding)
            if compared and node.labels and not (resolved.free_bindings(compared[1]) or node.where):
                return _moved(text, clause, node, *compared, others)
    return None


def _moved(
    text: str,
    clause: s.Match,
    node: s.NodePattern,
    key: s.Property,
    value: s.Expression,
    others: list[s.Expression],
) -> Fix | None:
    if isinstance(node.properties, s.Parameter):
        return None
    if node.properties and any(entry.key == key.key for entry in node.properties.entries):
        return None
    entries = (s.MapEntry(key.key, value), *(node.properties.entries if node.properties else ()))
    filtered = replace(node, properties=s.MapLiteral(entries))
    where = s.Logical("AND", tuple(others)) if len(others) > 1 else next(iter(others), None)
    moved = s.transform(replace(clause, where=where), lambda part: filtered if part is node else None)
    return Fix("Move the value into the pattern", (replacing(text, clause, moved),))


def _filters(resolved: Resolved) -> Iterator[IndexAdvice]:
    graphs = (graph for graph in resolved.graphs() if not isinstance(graph.owner, s.Create))
    conditions = [condition.expression for graph in graphs for condition in graph.conditions]
    conditions += [
        each
        for node in s.walk(resolved.statement)
        if isinstance(node, s.With)
        for each in conjuncts(node.where)
    ]
    for condition in conditions:
        for binding in sorted(resolved.free_bindings(condition), key=lambda each: each.name):
            compared = compared_property(resolved, condition, binding) if binding.type == types.NODE else None
            if compared and (labels := resolved.labels_of(compared[0].subject)):
                yield IndexAdvice(labels[0], compared[0].key, condition.span)
