"""WITH and RETURN. Where the rows stay as they are, the names change and the SELECT goes on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ontoshell.compiler import shortcuts
from ontoshell.compiler.error_deferral import at_risk, is_constant
from ontoshell.compiler.expressions import Scope
from ontoshell.compiler.filtering import in_turn, row_condition
from ontoshell.compiler.grouping import group
from ontoshell.compiler.lookahead import SUBQUERIES, aggregate_calls, may_become_a_join
from ontoshell.compiler.pipeline import Pipeline
from ontoshell.compiler.row_order import OrderKey
from ontoshell.compiler.terms import Entity, Term, as_value, lifted
from ontoshell.compiler.values.fragments import Fragment, Type, expect, quote
from ontoshell.compiler.values.ordering import sort_keys
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import (
    conjuncts,
    contains_aggregate,
    is_aggregate,
    skim,
    starred,
    ungrouped_variables,
    variable_names,
)
from ontoshell.model.errors import CypherSyntaxError
from ontoshell.sql.generator import is_short
from ontoshell.sql.queries import SHORT_SQL
from ontoshell.sql.tree import Sql, helper, raw

_RANK = "\0rank"
_MOST_TIE_BREAKERS = 8  # Rows that ORDER BY finds equal keep their earlier order, by this many of its keys.


def project(
    pipeline: Pipeline, projection: s.Projection, where: s.Expression | None = None, *, last: bool
) -> None:
    """Leave the items as the pipeline's variables. After the `last` clause nothing is joined or filtered."""
    items = _items(pipeline, projection, last)
    scope = Scope.of(pipeline)
    calls = aggregate_calls([*items.values(), *projection.order])
    if calls or projection.distinct:
        scope = _grouped(scope, list(items.values()), calls)
    terms = {name: scope.term(item) if last else _passed_on(scope, item) for name, item in items.items()}
    scope = _with_aliases(scope, items, terms)
    if any(_needs_a_column(scope, items[name], term, projection, last) for name, term in terms.items()):
        pipeline.query.fence()  # or PostgreSQL would copy the expression into each of its uses
        scope = _wrapped(scope)
    if projection.order:
        scope = _with_subqueries_computed(scope, projection.order)
        keys = [key for item in projection.order for key in _sort_keys(scope, item)]
        pipeline.order = replace(
            pipeline.order, keys=(*keys, *pipeline.order.keys[:_MOST_TIE_BREAKERS]), presorted=False
        )
    if projection.skip or projection.limit:
        scope = _cut(scope, projection, last)
    if where is not None:
        scope = _filtered(scope, conjuncts(where))
    pipeline.variables = {name: scope.variables[name] for name in items}


def _items(pipeline: Pipeline, projection: s.Projection, last: bool) -> dict[str, s.Expression]:
    names = starred(projection, pipeline.variables, last=last)
    items: dict[str, s.Expression] = {name: s.Variable(name) for name in names if name not in pipeline.kept}
    items |= {item.name: item.expression for item in projection.items}
    return items | {name: s.Variable(name) for name in pipeline.kept}


def _passed_on(scope: Scope, item: s.Expression) -> Term:
    """A constant goes on in both forms: one for conditions, and one for where no row may come."""
    if isinstance(item, s.Literal | s.Parameter) or not is_constant(item, scope.variables):
        return scope.term(item)
    if isinstance(item, s.Variable):
        return scope.planned().term(item)
    return replace(scope.planned().value(item), deferred=scope.deferring().value(item).sql)


def _grouped(scope: Scope, items: Sequence[s.Expression], calls: Sequence[s.Expression]) -> Scope:
    pipeline = scope.pipeline
    keys = [item for item in items if not contains_aggregate(item)]
    for item in items:
        # Variables beside an aggregate, as in `n {.name, friends: collect(f)}`, group as well.
        keys += [each for each in ungrouped_variables(item, keys) if each.name in pipeline.variables]
    known = group(scope, list(dict.fromkeys(keys)), calls)
    variables = {key.name: term for key, term in known.items() if isinstance(key, s.Variable)}
    return replace(scope, variables={**pipeline.outer, **variables}, known=known)


def _with_aliases(scope: Scope, items: Mapping[str, s.Expression], terms: Mapping[str, Term]) -> Scope:
    """ORDER BY and WHERE see the new names, and the old ones that these leave free."""
    renamed = {name for name, expression in items.items() if expression != s.Variable(name)}
    known = {
        expression: term
        for expression, term in scope.known.items()
        if is_aggregate(expression) or renamed.isdisjoint(variable_names(expression))
    }
    return replace(scope, variables={**scope.variables, **terms}, known=known)


def _needs_a_column(
    scope: Scope, expression: s.Expression, term: Term, projection: s.Projection, last: bool
) -> bool:
    """Whether the item must be computed once, instead of again at each use."""
    match expression:
        case s.Variable() | s.Literal() | s.Parameter() | s.Property(s.Variable()):
            return False
    if scope.context.is_volatile(expression):
        return not last or bool(projection.order)
    if last:
        return bool(projection.order) and _has_subquery(expression)
    if is_aggregate(expression):
        return (
            isinstance(expression, s.FunctionCall) and expression.distinct and not isinstance(term, Fragment)
        )
    stands_alone = not any(isinstance(part, (s.Variable, *SUBQUERIES)) for part in s.walk(expression))
    return not (stands_alone and isinstance(term, Fragment) and is_short(term.sql, SHORT_SQL))


def _wrapped(scope: Scope) -> Scope:
    pipeline = scope.pipeline
    pipeline.variables = {
        name: term for name, term in scope.variables.items() if term is not pipeline.outer.get(name)
    }
    carry = pipeline.wrap()
    known = {expression: lifted(term, carry) for expression, term in scope.known.items()}
    return replace(scope, variables=pipeline.visible, known=known)


def _filtered(scope: Scope, conditions: Sequence[s.Expression]) -> Scope:
    """The planner may move a condition down to a table's scan, so one that can fail waits behind a fence."""
    pipeline, risky = scope.pipeline, [each for each in conditions if at_risk(each)]
    pipeline.query.conditions += [row_condition(scope, each) for each in conditions if each not in risky]
    if len(pipeline.query.aliases()) > 1 or any(map(may_become_a_join, conditions)):
        pipeline.order = replace(pipeline.order, presorted=False)
    if risky:
        pipeline.query.fence()
        scope = _wrapped(scope)
        pipeline.query.conditions.append(in_turn([scope.condition(each) for each in risky]))
    return scope


def _with_subqueries_computed(scope: Scope, order: Sequence[s.SortItem]) -> Scope:
    """A value of unknown type has two sort keys, and each would run its subqueries again."""
    nested = [item.expression for item in order if _has_subquery(item.expression)]
    if not nested:
        return scope
    computed = {expression: scope.term(expression) for expression in nested}
    scope.pipeline.query.fence()
    return _wrapped(replace(scope, known={**scope.known, **computed}))


def _has_subquery(expression: s.Expression) -> bool:
    return any(isinstance(part, SUBQUERIES) for part in skim(expression))


def _sort_keys(scope: Scope, item: s.SortItem) -> Iterator[OrderKey]:
    term = scope.term(item.expression)
    value = shortcuts.witness(term) if isinstance(term, Entity) else as_value(scope.context, term)
    indexed = scope.pipeline.index_orders.get(value.sql) if value.stored or value.in_props else None
    return (OrderKey.of(sql, item.descending) for sql in ([indexed] if indexed else sort_keys(value)))


def _cut(scope: Scope, projection: s.Projection, last: bool) -> Scope:
    pipeline = scope.pipeline
    skip = _row_count(scope, projection.skip, "SKIP") if projection.skip else None
    limit = _row_count(scope, projection.limit, "LIMIT") if projection.limit else None
    if pipeline.kept:
        runs = [as_value(scope.context, scope.variables[name]).sql for name in pipeline.kept]
        rank = Fragment(pipeline.order.rank(runs), Type.INTEGER)
        scope = _wrapped(replace(scope, variables={**scope.variables, _RANK: rank}))
        position = raw("{} - {}", as_value(scope.context, scope.variables[_RANK]).sql, skip or 0)
        pipeline.query.conditions.append(
            raw("{} BETWEEN 1 AND {}", position, limit) if limit else raw("{} > 0", position)
        )
        return scope
    pipeline.query.offset, pipeline.query.limit = skip, limit
    pipeline.query.order_by = pipeline.order.output_items()
    return scope if last else _wrapped(scope)


def _row_count(scope: Scope, expression: s.Expression, what: str) -> Sql:
    count = Scope(scope.pipeline, {}).value(expression)
    if count.type not in (Type.INTEGER, Type.ANY):
        found = "null" if count.type is Type.NULL else count.type.phrase
        raise CypherSyntaxError(
            f"{what} needs an integer, but got {found}.",
            expression.span,
            kind="InvalidArgumentType",
        )
    sql = expect(count, Type.INTEGER, what)
    if isinstance(count.constant, int) and count.constant >= 0:
        return sql
    refusal = helper(
        "fail", "'NegativeIntegerArgument'", quote(f"{what} needs an integer that is 0 or more.")
    )
    return raw("CASE WHEN {0} >= 0 THEN {0} ELSE {1}::bigint END", sql, refusal)
