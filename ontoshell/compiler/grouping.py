"""Aggregation and DISTINCT as one GROUP BY. Graph elements are grouped by id, and joined again afterwards."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ontoshell.compiler import shortcuts
from ontoshell.compiler.context import Context
from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.pipeline import Pipeline
from ontoshell.compiler.row_order import OrderKey, RowOrder
from ontoshell.compiler.terms import (
    Cardinality,
    Entity,
    EntityList,
    PathTerm,
    Term,
    as_value,
    joined,
    lifted,
)
from ontoshell.compiler.values.aggregates import aggregate, integer_part
from ontoshell.compiler.values.fragments import Fragment, Type
from ontoshell.cypher import syntax as s
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.sql.queries import Carry, carried
from ontoshell.sql.tree import Column, Sql, commas, raw


@frozen
class _Call:
    expression: s.Expression
    name: str
    distinct: bool
    arguments: Sequence[Term]
    integer: Sql | None = None

    def lifted(self, carry: Carry) -> _Call:
        arguments = [lifted(term, carry) for term in self.arguments]
        return replace(self, arguments=arguments, integer=self.integer and carry(self.integer))

    def integer_part(self) -> Sql | None:
        first = self.arguments[0] if self.arguments else None
        return integer_part(self.name, first) if isinstance(first, Fragment) else None


@dataclass(slots=True)
class _Input:
    """What is read from each row."""

    keys: list[Term]
    calls: list[_Call]
    order: RowOrder

    def make_columns(self, pipeline: Pipeline, *, once: bool) -> None:
        """With `once`, PostgreSQL may not put the expressions back in place of the columns."""
        if once:
            pipeline.query.fence()
        carry = pipeline.enclose()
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
    """Leave the scope's pipeline with a row for each group, in the order in which the groups first came."""
    pipeline = scope.pipeline
    given = _Input([scope.term(key) for key in keys], [_call(scope, call) for call in calls], pipeline.order)
    needs_rank = bool(keys) and (
        len(given.order.keys) > 1 or any(not key.is_position for key in given.order.keys)
    )
    if needs_rank:
        given.order = RowOrder((OrderKey.position(given.order.rank()),))
    if given.gains_by_columns():
        given.make_columns(pipeline, once=True)
        given.calls = [replace(call, integer=call.integer_part()) for call in given.calls]
        given.make_columns(pipeline, once=True)
    elif needs_rank or pipeline.anchors is not None:
        # In a subquery, an aggregate of outer columns alone would count as the outer query's.
        given.make_columns(pipeline, once=False)
    grouped = pipeline.query
    carry = pipeline.enclose()
    (alias,) = pipeline.query.aliases()
    ties: list[OrderKey] = []

    def carry_key(sql: Sql) -> Sql:
        name = grouped.export(sql)
        grouped.group_by.append(name)
        column = Column(alias, name)
        ties.append(OrderKey.of(column))
        return column

    known = {
        key: _after_grouping(pipeline, term, carry_key, key)
        for key, term in zip(keys, given.keys, strict=True)
    }
    for call in given.calls:
        try:
            known[call.expression] = _aggregate(pipeline.context, call, given.order, carry)
        except StatementError as error:
            error.span = error.span or call.expression.span
            raise
    if keys and given.order.keys:
        position = given.order.keys[0].sql
        pipeline.order = RowOrder(
            (OrderKey(lambda: raw("min({})", position()), is_position=True).lifted(carry),)
        )
    else:
        pipeline.order = RowOrder(ties=tuple(ties))
    return known


def _after_grouping(pipeline: Pipeline, term: Term, carry: Carry, key: s.Expression) -> Term:
    match term:
        case Entity():
            cardinality = Cardinality.JOINED if term.cardinality is Cardinality.SCANNED else term.cardinality
            bare = replace(term, id=carry(term.id), cardinality=cardinality)
            return joined(
                pipeline.context, pipeline.query, bare, key.name if isinstance(key, s.Variable) else None
            )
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


def _aggregate(context: Context, call: _Call, order: RowOrder, carry: Carry) -> Term:
    order_by = order.items() if call.name == "collect" else []
    if call.arguments and isinstance(entity := call.arguments[0], Entity):
        return _collect_entities(context, entity, call.distinct, order_by, carry)
    values = [as_value(context, term) for term in call.arguments]
    result = aggregate(call.name, values, call.distinct, order_by, call.integer)
    result = result.at(carry(result.sql))
    if call.name == "collect" and values[0].type in (Type.INTEGER, Type.STRING):
        keys = raw("jsonb_object_agg({0}, true) FILTER (WHERE {0} IS NOT NULL)", values[0].sql)
        if not context.is_volatile(call.expression):
            return replace(result, key_set=carried(lambda: keys, carry))
    return result


def _collect_entities(
    context: Context, entity: Entity, distinct: bool, order_by: Sequence[Sql], carry: Carry
) -> EntityList:
    if order_by:
        call = raw("array_agg({} ORDER BY {})", entity.id, commas(order_by))
    else:
        call = raw("array_agg({}{})", "DISTINCT " if distinct else "", entity.id)
    ids = raw("coalesce({} FILTER (WHERE {} IS NOT NULL), {})", call, entity.id, context.ids.empty_array)
    if distinct and order_by:
        numbered = raw("unnest({}) WITH ORDINALITY {}(id, n)", carry(ids), context.alias("each"))
        ids = raw("ARRAY(SELECT id FROM {} GROUP BY id ORDER BY min(n))", numbered)
    else:
        ids = carry(ids)
    return EntityList(entity.type, lambda: ids, entity.names)
