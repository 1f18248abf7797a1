"""Which filters an index could serve."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import conjuncts
from ontoshell.cypher.pattern_graph import PatternEdge, PatternNode
from ontoshell.cypher.printer import replacing
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import quote_name
from ontoshell.model.findings import Fix, Span
from ontoshell.model.frozen import frozen
from ontoshell.model.schema import Schema

_SYMMETRIC = ("=", "<", "<=", ">", ">=")
_PROPERTY_FIRST = ("IN", "STARTS WITH")
_SUBSTRING_TESTS = ("CONTAINS", "ENDS WITH")
_TRIGRAM = 3  # characters
_ELEMENTS = (types.NODE, types.RELATIONSHIP)


@frozen
class IndexAdvice:
    label: str
    keys: tuple[str, ...]
    span: Span
    on_relationships: bool = False
    is_text: bool = False

    @property
    def is_plain(self) -> bool:
        """A range index on one key."""
        return not (self.is_text or self.keys[1:])

    @property
    def target(self) -> str:
        keys = ", ".join(map(quote_name, self.keys))
        return f"{quote_name(self.label)}.{f'({keys})' if self.keys[1:] else keys}"

    @property
    def statement(self) -> str:
        label, keys = quote_name(self.label), map(quote_name, self.keys)
        variable, pattern = ("r", f"()-[r:{label}]-()") if self.on_relationships else ("n", f"(n:{label})")
        kind = "TEXT " if self.is_text else ""
        return f"CREATE {kind}INDEX FOR {pattern} ON ({', '.join(f'{variable}.{key}' for key in keys)})"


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


def searched_property(resolved: Resolved, condition: s.Expression, element: Binding) -> s.Property | None:
    """`n.k`, if only a TEXT index on `k` could answer the condition."""
    match condition:
        case s.Binary(_, _, s.Literal(str(wanted))) if len(wanted) < _TRIGRAM:
            return None
        case s.Binary(operator, s.Property() as own, other) if operator in _SUBSTRING_TESTS:
            is_own = resolved.binding_of(own.subject) is element
            return own if is_own and element not in resolved.free_bindings(other) else None
    return None


def has_text_index(schema: Schema, advice: IndexAdvice) -> bool:
    wanted = "TEXT", advice.label, advice.keys, advice.on_relationships
    return any(
        (each.kind, each.label, each.properties, each.on_relationships) == wanted for each in schema.indexes
    )


def composite_keys(
    resolved: Resolved, conditions: Sequence[s.Expression], element: Binding
) -> tuple[str, ...]:
    """Those with equalities, and then one with a range: a B-tree narrows no further after that."""
    equal, ranged = dict[str, None](), dict[str, None]()
    for test in conditions:
        if isinstance(test, s.Binary) and (compared := compared_property(resolved, test, element)):
            (equal if test.operator in ("=", "IN") else ranged)[compared[0].key] = None
    return (*equal, *[key for key in ranged if key not in equal][:1])


def is_indexed(schema: Schema, label: str, *keys: str, on_relationships: bool = False) -> bool:
    """Whether an index begins with these keys, in any order. One on a supertype covers its subtypes."""
    info = schema.type(label) if on_relationships else schema.label(label)
    return any(
        (index.label, index.on_relationships) == (label, on_relationships)
        and {*index.properties[: len(keys)]} == {*keys}
        for index in schema.indexes
        if index.serves_patterns
    ) or any(
        is_indexed(schema, parent, *keys, on_relationships=on_relationships)
        for parent in (info.parents if info else ())
    )


def missing_indexes(resolved: Resolved, schema: Schema) -> tuple[IndexAdvice, ...]:
    """Every index that the statement's filters could use and the graph lacks, whatever it would gain."""
    found: dict[str, IndexAdvice] = {}
    for each in _filters(resolved):
        exists = schema.type(each.label) if each.on_relationships else schema.label(each.label)
        is_served = (
            has_text_index(schema, each)
            if each.is_text
            else is_indexed(schema, each.label, *each.keys, on_relationships=each.on_relationships)
        )
        if exists and not is_served:
            found.setdefault(each.statement, each)
    return tuple(found.values())


def end_labels(schema: Schema, edge: PatternEdge, node: PatternNode) -> set[str | None] | None:
    """The labels found at that end of the edge's types, with None for no label. None if they are unknown."""
    hop = edge.syntax
    infos = [info for info in schema.types if info.name in hop.type_names]
    if not infos or not all(info.links for info in infos):
        return None
    sides = (0, 1) if hop.direction == "both" else (int((node is edge.right) == (hop.direction == "right")),)
    return {(link.source, link.target)[side] for info in infos for link in info.links for side in sides}


def unwrapped(test: s.Expression, own: s.Property, stored: str) -> s.Expression | None:
    """The same test on the bare property, whose values are of the type `stored`. None if there is none."""
    if not isinstance(test, s.Binary):
        return None
    side, operator, other = test.left, test.operator, test.right
    if operator == "=" and not any(each is own for each in s.walk(side)):
        side, other = other, side
    value = other.value if isinstance(other, s.Literal) else None
    match side, stored:
        case (
            (s.FunctionCall("tostring", (subject,)), "STRING")
            | (s.FunctionCall("tointeger", (subject,)), "INTEGER")
            | (s.FunctionCall("tofloat", (subject,)), "FLOAT")
        ) if subject is own:
            return s.Binary(operator, own, other)
        case s.FunctionCall("tostring", (subject,)), "INTEGER" if subject is own and operator == "=":
            if isinstance(value, str) and re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value):
                return s.Binary("=", own, s.Literal(int(value)))
        case (
            s.FunctionCall("left", (subject, s.Literal(length)))
            | s.FunctionCall("substring", (subject, s.Literal(0), s.Literal(length))),
            "STRING",
        ) if subject is own and operator == "=" and isinstance(value, str) and len(value) == length:
            return s.Binary("STARTS WITH", own, other)
        case s.FunctionCall("coalesce", (subject, s.Literal(default))), _ if (
            subject is own and operator == "="
        ):
            return s.Binary("=", own, other) if value is not None and value != default else None
        case s.Binary("+" | "-" as sign, subject, s.Literal(int(step))), "INTEGER" if subject is own:
            if operator in _SYMMETRIC and type(value) is int and max(abs(value), abs(step)) < 2**62:
                return s.Binary(operator, own, s.Literal(value - step if sign == "+" else value + step))
    return None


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
    by_element: dict[tuple[Binding, str], list[s.Expression]] = {}
    for condition in conditions:
        for binding in sorted(resolved.free_bindings(condition), key=lambda each: each.name):
            compared = compared_property(resolved, condition, binding) if binding.type in _ELEMENTS else None
            if compared and (labels := resolved.labels_of(compared[0].subject)):
                by_element.setdefault((binding, labels[0]), []).append(condition)
                yield IndexAdvice(labels[0], (compared[0].key,), condition.span, binding.type != types.NODE)
            own = searched_property(resolved, condition, binding) if binding.type in _ELEMENTS else None
            if own and (labels := resolved.labels_of(own.subject)):
                yield IndexAdvice(labels[0], (own.key,), condition.span, binding.type != types.NODE, True)
    for (binding, label), tests in by_element.items():
        if len(keys := composite_keys(resolved, tests, binding)) > 1:
            yield IndexAdvice(label, keys, tests[0].span, binding.type != types.NODE)
