"""Running a subquery for all the rows of a sample at once, and joining its rows back."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.distinct import grouped
from ontoshell.tuning.estimation.evaluation import column, gathered, values
from ontoshell.tuning.estimation.rows import NOTABLE, UNSAMPLED, Choice, Rows
from ontoshell.tuning.estimation.values import UNKNOWN, identity


class Inner(NamedTuple):
    rows: Rows
    origin_of: list[int]  # for each outer row


def run_inner(
    context: Context, outer: Rows, imports: Collection[Binding], run: Callable[[Rows], Rows]
) -> Inner:
    """Outer rows that import the same values share one origin."""
    columns = [map(identity, column(context, binding, outer)) for binding in imports]
    same = grouped(zip(*columns, strict=True) if columns else [()] * len(outer))
    seeds, weights = outer.take([each[0] for each in same], [1.0] * len(same)), outer.absolute_weights()
    seeds.origins, seeds.batches = [*range(len(same))], [UNSAMPLED] * len(same)
    seeds.repeats = [sum(weights[at] for at in each) for each in same]
    origin_of = [0] * len(outer)
    for origin, each in enumerate(same):
        for at in each:
            origin_of[at] = origin
    if imports:
        context.observe()
    with context.nested():
        return Inner(run(seeds), origin_of)


def joined(
    context: Context, outer: Rows, inner: Inner, exports: Collection[Binding], *, optional: bool
) -> Rows:
    members = inner.rows.by_origin()
    totals = [sum(inner.rows.weights[at] for at in each) for each in members]
    choices, is_match = [], []
    for row, origin in enumerate(inner.origin_of):
        if count := len(members[origin]):
            choices.append(Choice(row, count, totals[origin] / count))
            is_match.append(True)
        if optional and totals[origin] < 1 - 1e-9:  # a guess may match only some of the time
            choices.append(Choice(row, 1, 1 - totals[origin]))
            is_match.append(False)
    picks = context.pick(outer, choices)
    after, chosen = picks.rows, []
    for position, (at, item) in enumerate(zip(picks.choices, picks.items, strict=True)):
        row, _, mean, _ = choices[at]
        chosen.append(members[inner.origin_of[row]][item] if is_match[at] else None)
        if (match := chosen[-1]) is not None:
            after.weights[position] *= inner.rows.weights[match] / (mean or 1)
            if after.batches[position] < 0:
                is_single = choices[at].ways == 1 and after.batches[position] == NOTABLE
                after.batches[position] = NOTABLE if is_single else inner.rows.batches[match]
    for binding in exports:
        found = column(context, binding, inner.rows)
        after.columns[binding] = [None if at is None else found[at] for at in chosen]
    context.notes.work += after.total
    return after if optional else context.unless_dry(outer, after)


def nested_values(
    context: Context, expression: s.Expression, outer: Rows, run: Callable[[Rows], Rows]
) -> list[Any]:
    """Of a pattern or a subquery in an expression."""
    work = context.notes.work
    rows, origin_of = run_inner(context, outer, context.resolved.free_bindings(expression), run)
    totals = [sum(rows.weights[at] for at in each) for each in rows.by_origin()]
    results: list[Any]
    match expression:
        case s.PatternPredicate() | s.SubqueryExpression("EXISTS"):
            # Where there is a match, the search stops at the first.
            matched = sum(repeats for repeats, total in zip(rows.repeats, totals, strict=True) if total)
            spared = matched / (sum(rows.repeats) or 1) * (1 - matched / max(1.0, matched, rows.total))
            context.notes.work -= (context.notes.work - work) * spared
            results = [UNKNOWN if 0 < total < 1 - 1e-9 else total > 0 for total in totals]
        case s.SubqueryExpression("COUNT"):
            results = [*map(round, totals)]
        case s.SubqueryExpression(_, query):
            item = next(iter(context.resolved.columns_of(query).values()), None)
            results = gathered(rows, column(context, item, rows))
        case s.PatternComprehension(projection=projection):
            results = gathered(rows, values(context, projection, rows))
        case _:
            results = [UNKNOWN] * len(totals)
    return [results[origin] for origin in origin_of]
