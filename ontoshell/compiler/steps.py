"""One step along a relationship pattern: which tables it reads, and which end is which."""

from __future__ import annotations

from collections.abc import Sequence

from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.select import Select
from ontoshell.compiler.terms import Entity, entity_alias, has_labels, looked_up, table_of
from ontoshell.compiler.values.fragments import Type
from ontoshell.cypher import syntax as s
from ontoshell.model.errors import CypherSyntaxError
from ontoshell.model.frozen import frozen

ELEMENT = "\0element"  # No query can spell this name.


@frozen
class Filter:
    """A condition on each relationship, or each node, of a traversal."""

    type: Type
    variable: str
    condition: s.Expression


@frozen
class Step:
    relationship: Entity
    near: str
    far: str


def property_conditions(variable: str, properties: s.MapLiteral | s.Parameter | None) -> list[s.Expression]:
    """`{k: v}` as `variable.k = v`."""
    if isinstance(properties, s.Parameter):
        raise CypherSyntaxError(
            "A parameter cannot stand for the properties of a pattern to match. Write {key: $map.key}.",
            properties.span,
            kind="InvalidParameterUse",
        )
    return [
        s.Binary("=", s.Property(s.Variable(variable), entry.key), entry.value, span=entry.span)
        for entry in (properties.entries if properties else ())
    ]


def add_step(
    scope: Scope,
    select: Select,
    pattern: s.RelationshipPattern,
    *,
    forward: bool = True,
    filters: Sequence[Filter] = (),
    origin: str | None = None,
) -> Step:
    """Add the pattern's relationships to `select`. Going `forward`, the near end is its left one.

    Give the near end's id as `origin` where it comes from a column without statistics. An undirected step has
    none either, so the planner would have to guess at their join. It is looked up from `origin` instead.
    """
    context, names = scope.context, tuple(dict.fromkeys(pattern.type_names))
    alias = entity_alias(context, Type.RELATIONSHIP, pattern.variable.name if pattern.variable else None)
    relationship = Entity(
        Type.RELATIONSHIP, f"{alias}.id", lambda name: f"{alias}.{name}", names, nullable=False
    )
    tables = [context.graph.types[name] for name in names if name in context.graph.types]
    if names and not tables:
        select.conditions.append("false")
    elif pattern.types and not names:
        select.conditions.append(has_labels(relationship, [s.LabelOr(pattern.types)]))
    if pattern.direction == "both":
        relation = _both_ways(tables or [context.graph.relationships], alias)
        # A loop is one match, not two. Inside the UNION this test would keep joins from using the indexes.
        once = f"({alias}.outgoing OR {alias}.src <> {alias}.dst)"
        if origin is None:
            select.conditions.append(once)
        else:
            relation = f"LATERAL (SELECT * FROM {relation} {alias} WHERE near = {origin} AND {once} OFFSET 0)"
        step = Step(relationship, origin or f"{alias}.near", f"{alias}.far")
    else:
        relation = table_of(context.graph, Type.RELATIONSHIP, names)
        near, far = ("src", "dst") if forward == (pattern.direction == "right") else ("dst", "src")
        step = Step(relationship, f"{alias}.{near}", f"{alias}.{far}")
        if origin is not None:
            select.conditions.append(f"{step.near} = {origin}")
    select.add(relation, alias)
    for each in filters:
        if each.type is Type.RELATIONSHIP:
            select.conditions.append(scope.binding(each.variable, relationship).condition(each.condition))
    select.conditions += node_conditions(scope, step.far, filters)
    return step


def node_conditions(scope: Scope, id_sql: str, filters: Sequence[Filter]) -> list[str]:
    node = looked_up(scope.context, Type.NODE, id_sql, nullable=False)
    return [
        scope.binding(each.variable, node).condition(each.condition)
        for each in filters
        if each.type is Type.NODE
    ]


def _both_ways(tables: Sequence[str], alias: str) -> str:
    branches = [
        f"SELECT id, src, dst, type, props, {ends} FROM {table} {alias}"
        for table in tables
        for ends in ("src AS near, dst AS far, true AS outgoing", "dst, src, false")
    ]
    return f"({' UNION ALL '.join(branches)})"
