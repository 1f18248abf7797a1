"""What WITH and RETURN do to a sample: grouping, DISTINCT, and the rows that survive ORDER BY and LIMIT."""

import math

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import contains_aggregate, is_aggregate
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.evaluation import NESTED, has_nested, values
from ontoshell.tuning.estimation.filtering import thinned_for
from ontoshell.tuning.estimation.grouping import Key, Rematch, aggregated, groups_of, whole_groups
from ontoshell.tuning.estimation.rows import UNSAMPLED, Rows
from ontoshell.tuning.estimation.values import UNKNOWN, USUAL_LENGTH, is_number, sort_key

_WORK_OF_GROUPING = 2
_WORK_OF_SORTING = 2


def reshapes(projection: s.Projection) -> bool:
    """Whether its rows are other than those that it is given."""
    return bool(projection.distinct or projection.skip or projection.limit or contains_aggregate(projection))


def is_blocking(projection: s.Projection) -> bool:
    """Whether it needs all its rows before it gives any."""
    return bool(projection.distinct or projection.order or contains_aggregate(projection))


def bounds_of(context: Context, projection: s.Projection) -> tuple[float, float]:
    """SKIP and LIMIT."""
    skip, limit = (
        values(context, each, Rows.of([1.0]))[0] if each else None
        for each in (projection.skip, projection.limit)
    )
    context.guesses += skip is UNKNOWN or limit is UNKNOWN
    most = math.inf if projection.limit is None else limit if is_number(limit) else USUAL_LENGTH
    return max(0, skip if is_number(skip) else 0), max(0, most)  # type: ignore[type-var, return-value]


def regrouped(
    context: Context,
    clause: s.With | s.Return,
    rows: Rows,
    seeds: Rows,
    rematch: Rematch | None,
    *,
    is_last: bool,
) -> Rows:
    """The rows before ORDER BY. Of the last clause, only their number matters."""
    projection = clause.projection
    aggregating = [item for item in projection.items if contains_aggregate(item)]
    if aggregating or projection.distinct:
        named = {item.name for item in projection.items}
        keys: list[Key] = [
            each for name, each in context.resolved.columns_of(clause).items() if name not in named
        ]
        keys += [item.expression for item in projection.items if not contains_aggregate(item)]
        keys += [
            each.expression.subject for each in aggregating if isinstance(each.expression, s.MapProjection)
        ]
        context.notes.work += rows.total * (_WORK_OF_GROUPING * len(keys) + len(aggregating) / 2)
        if any(isinstance(node, s.FunctionCall) and node.distinct for node in s.walk(projection)):
            context.notes.work += rows.total * _WORK_OF_SORTING
        rows = _with_nested(context, rows, [each for each in keys if isinstance(each, s.Expression)])
        groups = (
            groups_of(
                context, rows, keys, rematch, sum(bounds_of(context, projection)) if is_last else math.inf
            )
            if keys
            else whole_groups(context, rows, seeds)
        )
        parts = s.walk(projection, lambda node: not (is_aggregate(node) or isinstance(node, NESTED)))
        for call in parts:
            if isinstance(call, s.Expression) and is_aggregate(call) and (not is_last or has_nested(call)):
                groups.rows.columns[id(call)] = aggregated(context, call, groups)
        rows = groups.rows
    computed = [item.expression for item in projection.items] + [key.expression for key in projection.order]
    return _with_nested(context, rows, computed)


def _with_nested(context: Context, rows: Rows, expressions: list[s.Expression]) -> Rows:
    """Subqueries are run at once, as they are work whether or not a later clause reads them."""
    for expression in filter(has_nested, expressions):
        rows = thinned_for(context, expression, rows).scaled(1)
        rows.columns[id(expression)] = values(context, expression, rows)
    return rows


def cut(context: Context, projection: s.Projection, rows: Rows, *, is_last: bool) -> Rows:
    """After ORDER BY, SKIP and LIMIT."""
    skip, limit = bounds_of(context, projection)
    context.notes.work += rows.total * _WORK_OF_SORTING * bool(projection.order)
    order = None if is_last else _order(context, projection, rows)
    if order is not None:
        rows = rows.take(order)
    if not skip and limit == math.inf:
        return rows
    chosen, weights = [], []
    for members in rows.by_origin():
        total, passed = sum(rows.weights[at] for at in members), 0.0
        share = min(limit, max(0.0, total - skip)) / (total or 1)
        context.is_partial |= order is None and share < 1  # any of them may be the ones
        for at in members:
            start, passed = passed, passed + rows.weights[at]
            weight = (
                rows.weights[at] * share if order is None else min(passed, skip + limit) - max(start, skip)
            )
            if weight > 0:
                chosen.append(at)
                weights.append(weight)
    if order is not None and any(weight > 1 for weight in rows.weights):
        context.observe()
        context.doubt *= 1.5
    after = rows.take(chosen, weights)
    if after.total >= limit:
        after.batches = [UNSAMPLED] * len(after)
    return after


def _order(context: Context, projection: s.Projection, rows: Rows) -> list[int] | None:
    """None if there is none, or it can't be told."""
    if not (projection.order and (projection.limit or projection.skip)):
        return None
    order = [*range(len(rows))]
    items = {item.expression: item.expression for item in projection.items}
    for position, sort in reversed([*enumerate(projection.order)]):
        found = values(context, items.get(sort.expression, sort.expression), rows)
        if position == 0 and any(value is UNKNOWN for value in found):
            return None
        order.sort(key=[*map(sort_key, found)].__getitem__, reverse=sort.descending)
    return order
