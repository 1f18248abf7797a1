"""Aggregation and DISTINCT as one GROUP BY. Graph elements are grouped by id, and joined again afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.engines.builtin.compiler import shortcuts
from ontoshell.engines.builtin.compiler.context import Context
from ontoshell.engines.builtin.compiler.expressions import Scope
from ontoshell.engines.builtin.compiler.frame import Frame, Key, Order
from ontoshell.engines.builtin.compiler.select import Carry
from ontoshell.engines.builtin.compiler.terms import (
    NO_IDS,
    Entity,
    EntityList,
    PathTerm,
    Spread,
    Term,
    as_value,
    joined,
    lifted,
)
from ontoshell.engines.builtin.values.aggregates import aggregate
from ontoshell.model.errors import StatementError


def group(
    scope: Scope, keys: Sequence[s.Expression], calls: Sequence[s.Expression]
) -> dict[s.Expression, Term]:
    """Leave the scope's frame with a row for each group, in the order in which the groups first came."""
    frame = scope.frame
    key_terms = [scope.term(key) for key in keys]
    arguments = [_arguments(scope, call) for call in calls]
    order = frame.order
    needs_rank = bool(keys) and (len(order.keys) > 1 or any(not key.counts for key in order.keys))
    if needs_rank:
        order = Order((Key.position(order.rank()),))
    # In a subquery, an aggregate of outer columns alone would count as the outer query's.
    if needs_rank or frame.anchors is not None:
        carry = frame.enclose()
        key_terms = [lifted(term, carry) for term in key_terms]
        arguments = [[lifted(term, carry) for term in terms] for terms in arguments]
        order = order.lifted(carry)
    grouped = frame.query
    carry = frame.enclose()
    ties: list[Key] = []

    def carry_key(sql: str) -> str:
        column = carry(sql)
        grouped.group_by.append(str(list(grouped.columns).index(column.partition(".")[2]) + 1))
        ties.append(Key.of(column))
        return column

    known = {
        key: _after_grouping(frame, term, carry_key, key) for key, term in zip(keys, key_terms, strict=True)
    }
    for call, terms in zip(calls, arguments, strict=True):
        try:
            known[call] = _aggregate(frame.context, call, terms, order, carry)
        except StatementError as error:
            error.span = error.span or call.span
            raise
    if keys and order.keys:
        frame.order = Order((Key(lambda: f"min({order.keys[0].sql()})", counts=True).lifted(carry),))
    else:
        frame.order = Order(ties=tuple(ties))
    return known


def _after_grouping(frame: Frame, term: Term, carry: Carry, key: s.Expression) -> Term:
    match term:
        case Entity():
            spread = Spread.JOINED if term.spread is Spread.SCANNED else term.spread
            bare = replace(term, id=carry(term.id), spread=spread)
            return joined(frame.context, frame.query, bare, key.name if isinstance(key, s.Variable) else None)
        case EntityList():
            return _fixed_list(term, carry)
        case PathTerm():
            return PathTerm(_fixed_list(term.nodes, carry), _fixed_list(term.relationships, carry))
    return term.at(carry(term.sql))


def _fixed_list(term: EntityList, carry: Carry) -> EntityList:
    ids = carry(term.ids())
    return replace(term, ids=lambda: ids)


def _arguments(scope: Scope, call: s.Expression) -> list[Term]:
    if not isinstance(call, s.FunctionCall):
        return []
    terms = [scope.term(argument) for argument in call.arguments]
    match call.name, terms:
        case "count", [Entity(nullable=False)] if not call.distinct:
            return []
        case "count", [term] if isinstance(term, Entity) or not call.distinct:
            return [shortcuts.witness(term)]
        case "collect", [Entity()]:
            return terms
    return [as_value(scope.context, term) for term in terms]


def _aggregate(
    context: Context, call: s.Expression, terms: Sequence[Term], order: Order, carry: Carry
) -> Term:
    name, distinct = (call.name, call.distinct) if isinstance(call, s.FunctionCall) else ("count", False)
    order_by = order.items() if name == "collect" else []
    if terms and isinstance(terms[0], Entity):
        return _collect_entities(context, terms[0], distinct, order_by, carry)
    result = aggregate(name, [as_value(context, term) for term in terms], distinct, order_by)
    return result.at(carry(result.sql))


def _collect_entities(
    context: Context, entity: Entity, distinct: bool, order_by: Sequence[str], carry: Carry
) -> EntityList:
    if order_by:
        call = f"array_agg({entity.id} ORDER BY {', '.join(order_by)})"
    else:
        call = f"array_agg({'DISTINCT ' if distinct else ''}{entity.id})"
    ids = f"coalesce({call} FILTER (WHERE {entity.id} IS NOT NULL), {NO_IDS})"
    if distinct and order_by:
        numbered = f"unnest({carry(ids)}) WITH ORDINALITY {context.alias('each')}(id, n)"
        ids = f"ARRAY(SELECT id FROM {numbered} GROUP BY id ORDER BY min(n))"
    else:
        ids = carry(ids)
    return EntityList(entity.type, lambda: ids, entity.names)
