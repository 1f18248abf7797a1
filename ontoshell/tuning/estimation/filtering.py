"""Keeping the rows that pass a condition. Where it can't be computed, its selectivity is guessed."""

import math
from collections.abc import Callable
from typing import Any

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import skim
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.distinct import count_distinct
from ontoshell.tuning.estimation.evaluation import NESTED, has_nested, values
from ontoshell.tuning.estimation.rows import Rows
from ontoshell.tuning.estimation.values import LISTS, UNKNOWN, USUAL_LENGTH, scale_of

_USUAL_SELECTIVITY = {
    "=": 0.1,
    "<>": 0.95,
    "IN": 0.2,
    "STARTS WITH": 0.05,
    "ENDS WITH": 0.05,
    "CONTAINS": 0.05,
}
_WORK_OF_AN_OPERATION = 0.5
_OPERATIONS = 150_000  # for one expression, over all its rows
_FEWEST_ROWS = 50


def thinned_for(context: Context, root: s.Node, rows: Rows) -> Rows:
    """A long expression is computed for fewer rows, as is a subquery, which needs a sample for each."""
    parts = [*skim(root)]
    most = max(_FEWEST_ROWS, _OPERATIONS // len(parts))
    if nested := [node for node in parts if isinstance(node, NESTED)]:
        is_simple = all(
            isinstance(node, s.PatternPredicate) and len(node.pattern.nodes) == 2 for node in nested
        )
        most = min(most, context.frontier * (2 if is_simple else 1))
    return context.thinned(rows, most)


def filtered(context: Context, rows: Rows, condition: s.Expression) -> Rows:
    rows = thinned_for(context, condition, rows)
    total, truths = rows.total, values(context, condition, rows)
    parts = s.walk(condition, lambda node: not isinstance(node, (s.ListLiteral, *NESTED)))
    operations = sum(isinstance(node, s.Binary | s.FunctionCall | s.Property) for node in parts)
    context.notes.work += total * operations * _WORK_OF_AN_OPERATION
    after = kept(context, rows, truths, lambda: guessed_selectivity(context, condition, rows))
    match condition:
        case s.Binary("IN", _, s.Variable() as items) if after:
            # Where only a sample of the list is at hand, so is only a sample of the matches.
            scales = map(scale_of, values(context, items, after))
            after.weights = [weight * scale for weight, scale in zip(after.weights, scales, strict=True)]
            after = after.scaled(min(1.0, total / (after.total or 1)))
    return after


def kept(context: Context, rows: Rows, truths: list[Any], guess: Callable[[], float]) -> Rows:
    passing = [at for at, truth in enumerate(truths) if truth is True or truth is UNKNOWN]
    after = rows.take(passing)
    if any(truths[at] is UNKNOWN for at in passing):
        context.guesses += 1
        share = guess()
        after.weights = [rows.weights[at] * (share if truths[at] is UNKNOWN else 1) for at in passing]
    return context.unless_dry(rows, after, guess)


def guessed_selectivity(context: Context, condition: s.Expression, rows: Rows) -> float:
    def distinct(expression: s.Expression) -> float:
        found = [] if has_nested(expression) else values(context, expression, rows)
        return 0.0 if any(each is UNKNOWN for each in found) else count_distinct(found, rows.weights)

    match condition:
        case s.Logical("AND", operands):
            return math.prod(guessed_selectivity(context, operand, rows) for operand in operands)
        case s.Logical(_, operands):
            return 1 - math.prod(1 - guessed_selectivity(context, operand, rows) for operand in operands)
        case s.Unary("NOT", operand):
            return max(0.01, 1 - guessed_selectivity(context, operand, rows))
        case s.Binary("=", left, right) if (count := max(distinct(left), distinct(right))) > 1:
            return 1 / count
        case s.Binary("IN", left, right) if (count := distinct(left)) > 1 and not has_nested(right):
            items = values(context, right, rows)[0]
            return min(
                1.0, (len(items) * scale_of(items) if isinstance(items, LISTS) else USUAL_LENGTH) / count
            )
        case s.Binary(operator):
            return _USUAL_SELECTIVITY.get(operator, 1 / 3)
        case s.IsNull(_, is_negated):
            return 0.9 if is_negated else 0.1
    return 0.5
