"""Which filters an index could serve."""

from collections.abc import Iterator

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import conjuncts, variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Edit, Fix, Span
from ontoshell.model.frozen import frozen
from ontoshell.model.schema import Schema
from ontoshell.tuning.rewrites import source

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


def compared_property(condition: s.Expression, variable: str) -> tuple[s.Property, s.Expression] | None:
    """`n.k` and what it is compared with, if an index on `k` could answer the condition."""
    if not isinstance(condition, s.Binary) or condition.operator not in _SYMMETRIC + _PROPERTY_FIRST:
        return None
    sides = [(condition.left, condition.right)]
    if condition.operator in _SYMMETRIC:
        sides.append((condition.right, condition.left))
    for one, other in sides:
        if isinstance(one, s.Property) and one.subject == s.Variable(variable):
            return None if variable in variable_names(other) else (one, other)
    return None


def is_indexed(schema: Schema, label: str, key: str) -> bool:
    """An index on a supertype covers its subtypes."""
    info = schema.label(label)
    return any(
        index.label == label and index.properties[:1] == (key,) and not index.on_relationships
        for index in schema.indexes
    ) or any(is_indexed(schema, parent, key) for parent in (info.parents if info else ()))


def missing_indexes(tree: s.Statement, schema: Schema) -> tuple[IndexAdvice, ...]:
    """Every label and property that the statement filters on and no index covers, whatever it would gain."""
    found: dict[tuple[str, str], IndexAdvice] = {}
    for advice in _filters(tree):
        if schema.label(advice.label) and not is_indexed(schema, advice.label, advice.key):
            found.setdefault((advice.label, advice.key), advice)
    return tuple(found.values())


def moved_into_pattern(text: str, tree: s.Statement, condition: Span) -> Fix | None:
    """`(n:L) WHERE n.k = v` as `(n:L {k: v})`, which some engines need before they use an index."""
    for clause in (each for each in s.walk(tree) if isinstance(each, s.Match)):
        conditions = conjuncts(clause.where)
        others = [part for part in conditions if part.span != condition]
        equalities = (part for part in conditions if isinstance(part, s.Binary) and part.operator == "=")
        equality = next((part for part in equalities if part.span == condition), None)
        for node in (node for pattern in clause.patterns for node in pattern.nodes):
            compared = equality and node.variable and compared_property(equality, node.variable.name)
            if compared and node.labels and not (variable_names(compared[1]) or node.where):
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
    entry = f"{quote_name(key.key)}: {source(text, value)}"
    if node.properties:
        at = node.properties.span.start + 1
        addition = Edit(Span(at, at), entry + (", " if node.properties.entries else ""))
    else:
        at = node.labels[-1].span.end
        addition = Edit(Span(at, at), f" {{{entry}}}")
    tail = Span(clause.patterns[-1].span.end, clause.span.end)
    rest = " WHERE " + " AND ".join(source(text, part) for part in others) if others else ""
    return Fix("Move the value into the pattern", (addition, Edit(tail, rest)))


def _filters(tree: s.Statement) -> Iterator[IndexAdvice]:
    labels: dict[str, str] = {}
    conditions: list[s.Expression] = []
    for node in s.walk(tree, lambda node: not isinstance(node, s.Create)):
        if isinstance(node, s.NodePattern) and node.label_names:
            if node.variable:
                labels[node.variable.name] = node.label_names[0]
            for entry in node.properties.entries if isinstance(node.properties, s.MapLiteral) else ():
                yield IndexAdvice(node.label_names[0], entry.key, entry.span)
        if isinstance(node, s.Match | s.With | s.NodePattern):
            conditions += conjuncts(node.where)
    for condition in conditions:
        for variable in sorted(variable_names(condition) & labels.keys()):
            if compared := compared_property(condition, variable):
                yield IndexAdvice(labels[variable], compared[0].key, condition.span)
