"""One hop along a relationship pattern: which tables it reads, and which end is which."""

from __future__ import annotations

from collections.abc import Sequence

from ontoshell.compiler.context import Context
from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.scans import Scan, tables_of
from ontoshell.compiler.terms import Entity, entity_alias, has_labels, looked_up, scanned
from ontoshell.compiler.values.fragments import Type
from ontoshell.cypher import syntax as s
from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import Select
from ontoshell.sql.tree import FALSE, TRUE, Sql, raw
from ontoshell.store.reading import End

_OUTWARDS: tuple[End, End] = ("src", "dst")
_INWARDS: tuple[End, End] = ("dst", "src")


@frozen
class HopFilter:
    """A condition on each relationship, or each node, of a traversal."""

    type: Type
    variable: str
    condition: s.Expression


@frozen
class Hop:
    relationship: Entity
    near: Sql  # the ids of its ends
    far: Sql


def add_hop(
    scope: Scope,
    select: Select,
    pattern: s.RelationshipPattern,
    *,
    forward: bool = True,
    filters: Sequence[HopFilter] = (),
    origin: Sql | None = None,
) -> Hop:
    """Add the pattern's relationships to `select`. Going `forward`, the near end is its left one.

    Give the near end's id as `origin` where it comes from a column without statistics. An undirected hop has
    none either, so the planner would have to guess at their join. It is looked up from `origin` instead.
    """
    context, names = scope.context, tuple(dict.fromkeys(pattern.type_names))
    alias = entity_alias(context, Type.RELATIONSHIP, pattern.variable.name if pattern.variable else None)
    context.spans[alias] = pattern.span
    tables = tables_of(context.store, Type.RELATIONSHIP, names)
    ways = _ways(pattern, forward)
    scan = Scan(context, [table for table in tables for _ in ways], alias)
    relationship = scanned(scan, Type.RELATIONSHIP, names)
    near, far = (
        scan.expose(name, [table.column(alias, way[side]) for table in tables for way in ways])
        for side, name in enumerate(("near", "far"))
    )
    if names and not any(map(context.store.relationship_tables, names)):
        select.conditions.append(FALSE)
    elif pattern.types and not names:
        select.conditions.append(has_labels(context, relationship, [s.LabelOr(pattern.types)]))

    relation, conditions = scan.relation, [raw("{} = {}", near, origin)] if origin else []
    if pattern.direction == "both":
        # A loop is one match, not two. Inside the UNION this test would keep joins from using the indexes.
        outgoing = scan.expose("outgoing", [TRUE, FALSE] * len(tables))
        conditions.append(raw("({} OR {} <> {})", outgoing, near, far))
        if origin:
            lookup = "LATERAL (SELECT * FROM {} {} WHERE {} AND {} OFFSET 0)"
            relation, conditions, near = raw(lookup, relation, alias, *conditions), [], origin
    select.add(relation, alias)
    select.conditions += conditions
    for each in filters:
        if each.type is Type.RELATIONSHIP:
            select.conditions.append(scope.binding(each.variable, relationship).condition(each.condition))
    select.conditions += node_conditions(scope, far, filters)
    return Hop(relationship, near, far)


def node_conditions(scope: Scope, id_sql: Sql, filters: Sequence[HopFilter]) -> list[Sql]:
    return [
        scope.binding(each.variable, looked_up(scope.context, Type.NODE, id_sql, nullable=False)).condition(
            each.condition
        )
        for each in filters
        if each.type is Type.NODE
    ]


def certain_labels(context: Context, pattern: s.RelationshipPattern, *, at_left: bool) -> tuple[str, ...]:
    """Those that the store promises for one end of every relationship that matches."""
    if pattern.length and pattern.length.minimum == 0:
        return ()
    ends = [near for near, _ in _ways(pattern, at_left)]
    promised = [context.store.end_labels(type_, end) for type_ in pattern.type_names for end in ends]
    return tuple(label for label in (promised or [()])[0] if all(label in each for each in promised))


def _ways(pattern: s.RelationshipPattern, forward: bool) -> list[tuple[End, End]]:
    """The near column and the far one, for each direction that matches."""
    if pattern.direction == "both":
        return [_OUTWARDS, _INWARDS]
    return [_OUTWARDS if forward == (pattern.direction == "right") else _INWARDS]
