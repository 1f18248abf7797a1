"""Aggregation and DISTINCT as one GROUP BY. Graph elements are grouped by id, and joined again afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ontoshell.compiler import shortcuts
from ontoshell.compiler.context import Context
from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.frame import Frame, Key, Order
from ontoshell.compiler.select import Carry
from ontoshell.compiler.terms import (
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
from ontoshell.compiler.values.aggregates import aggregate, integer_part
from ontoshell.compiler.values.fragments import Fragment
from ontoshell.cypher import syntax as s
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen


@frozen
class _Call:
    expression: s.Expression
    name: str
    distinct: bool
    arguments: Sequence[Term]
    integer: str | None = None

    def lifted(self, carry: Carry) -> _Call:
        arguments = [lifted(term, carry) for term in self.arguments]
        return replace(self, arguments=arguments, integer=self.integer and carry(self.integer))

    def integer_part(self) -> str | None:
        first = self.arguments[0] if self.arguments else None
        return integer_part(self.name, first) if isinstance(first, Fragment) else None


@dataclass(slots=True)
class _Input:
    """What is read from each row."""

    keys: list[Term]
    calls: list[_Call]
    order: Order

    def make_columns(self, frame: Frame, *, once: bool) -> None:
        """With `once`, PostgreSQL may not put the expressions back in place of the columns."""
        frame.query.offset = "0" if once else None
        carry = frame.enclose()
        self.keys = [lifted(term, carry) for term in self.keys]
        self.calls = [call.lifted(carry) for call in self.calls]
        self.order = self.order.lifted(carry)

    def gains_by_columns(self) -> bool:
        """A sum of untyped values reads each several times. But columns hide a key property's statistics."""
        summed = [call.arguments[0] for call in self.calls if call.integer_part()]
        if any(isinstance(term, Fragment) and not term.stored for term in summed):
            return True
        return bool(summed) and not any(isinstance(key, Fragment) and key.stored for key in self.keys)


def group(
    scope: Scope, keys: Sequence[s.Expression], calls: Sequence[s.Expression]
) -> dict[s.Expression, Term]:
    """Leave the scope's frame with a row for each group, in the order in which the groups first came."""
    frame = scope.frame
    given = _Input([scope.term(key) for key in keys], [_call(scope, call) for call in calls], frame.order)
    needs_rank = bool(keys) and (len(given.order.keys) > 1 or any(not key.counts for key in given.order.keys))
    if needs_rank:
        given.order = Order((Key.position(given.order.rank()),))
    if given.gains_by_columns():
        given.make_columns(frame, once=True)
        given.calls = [replace(call, integer=call.integer_part()) for call in given.calls]
        given.make_columns(frame, once=True)
    elif needs_rank or frame.anchors is not None:
        # In a subquery, an aggregate of outer columns alone would count as the outer query's.
        given.make_columns(frame, once=False)
    grouped = frame.query
    carry = frame.enclose()
    ties: list[Key] = []

    def carry_key(sql: str) -> str:
        column = carry(sql)
        grouped.group_by.append(str(list(grouped.columns).index(column.partition(".")[2]) + 1))
        ties.append(Key.of(column))
        return column

    known = {
        key: _after_grouping(frame, term, carry_key, key) for key, term in zip(keys, given.keys, strict=True)
    }
    for call in given.calls:
        try:
            known[call.expression] = _aggregate(frame.context, call, given.order, carry)
        except StatementError as error:
            error.span = error.span or call.expression.span
            raise
    if keys and given.order.keys:
        position = given.order.keys[0].sql
        frame.order = Order((Key(lambda: f"min({position()})", counts=True).lifted(carry),))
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


def _call(scope: Scope, call: s.Expression) -> _Call:
    if not isinstance(call, s.FunctionCall):
        return _Call(call, "count", False, ())
    terms = [scope.term(argument) for argument in call.arguments]
    match call.name, terms:
        case "count", [Entity(nullable=False)] if not call.distinct:
            terms = []
        case "count", [term] if isinstance(term, Entity) or not call.distinct:
            terms = [shortcuts.witness(term)]
        case "collect", [Entity()]:
            pass
        case _:
            terms = [as_value(scope.context, term) for term in terms]
    return _Call(call, call.name, call.distinct, terms)


def _aggregate(context: Context, call: _Call, order: Order, carry: Carry) -> Term:
    order_by = order.items() if call.name == "collect" else []
    if call.arguments and isinstance(entity := call.arguments[0], Entity):
        return _collect_entities(context, entity, call.distinct, order_by, carry)
    values = [as_value(context, term) for term in call.arguments]
    result = aggregate(call.name, values, call.distinct, order_by, call.integer)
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
