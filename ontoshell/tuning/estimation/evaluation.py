"""An expression's value for each row of a sample. Properties are fetched for all the rows at once."""

from collections.abc import Sequence
from typing import Any

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.facts import is_aggregate, is_written_out, skim, written_value
from ontoshell.engines.sampling.reader import Element
from ontoshell.model.values import Node, Point, Relationship, Temporal
from ontoshell.tuning.estimation.context import Context
from ontoshell.tuning.estimation.functions import FUNCTIONS, component, coordinate, sliced, subscript
from ontoshell.tuning.estimation.rows import Choice, Rows
from ontoshell.tuning.estimation.values import (
    LISTS,
    OPERATORS,
    UNKNOWN,
    USUAL_LENGTH,
    all_true,
    any_true,
    equals,
    has_type,
    list_of,
    memberships,
    negated,
    scale_of,
)

NESTED = (s.PatternPredicate, s.PatternComprehension, s.ShortestPathExpression, s.SubqueryExpression)

_LONGEST_REDUCED = 50
_ITEMS_A_ROW = 8


def has_nested(root: s.Node) -> bool:
    return any(isinstance(node, NESTED) for node in skim(root))


def is_random(root: s.Node) -> bool:
    return any(isinstance(node, s.FunctionCall) and node.name == "rand" for node in skim(root))


def column(context: Context, binding: Binding | None, rows: Rows) -> list[Any]:
    """What a WITH computes is put off until it is needed."""
    if binding not in rows.columns:
        if not (binding and isinstance(binding.declared_by, s.ReturnItem)):
            return [UNKNOWN] * len(rows)
        rows.columns[binding] = values(context, binding.declared_by.expression, rows)
    return rows.columns[binding]


def values(context: Context, expression: s.Expression, rows: Rows) -> list[Any]:
    def of(part: s.Expression) -> list[Any]:
        return values(context, part, rows)

    def each_row(parts: Sequence[s.Expression]) -> list[tuple[Any, ...]]:
        return list(zip(*map(of, parts), strict=True)) if parts else [()] * len(rows)

    if not rows or id(expression) in rows.columns:  # an aggregate or a subquery that has been computed
        return rows.columns.get(id(expression), [])
    if (constant := context.constants.get(id(expression), UNKNOWN)) is not UNKNOWN:
        return [constant] * len(rows)
    context.handled += len(rows) // 8
    match expression:
        case s.Literal(value):
            return [value] * len(rows)
        case s.Parameter(name):
            return [context.parameters.get(name, UNKNOWN)] * len(rows)
        case s.Variable():
            return column(context, context.resolved.binding_of(expression), rows)
        case s.ListLiteral() | s.MapLiteral() if is_written_out(expression):
            return [_written_out(expression)] * len(rows)
        case s.ListLiteral(items):
            return [*map(list, each_row(items))]
        case s.MapLiteral(entries) | s.MapProjection(_, entries, False):
            keys = [entry.key for entry in entries]
            return [dict(zip(keys, row, strict=True)) for row in each_row([each.value for each in entries])]
        case s.Property(subject, key):
            return _properties(context, of(subject), key)
        case s.Subscript(subject, index):
            return [*map(subscript, of(subject), of(index))]
        case s.Slice(subject, start, end):
            return [*map(sliced, of(subject), of(start or s.Literal(0)), of(end or s.Literal(2**62)))]
        case s.HasLabels(subject, terms):
            return has_labels(context, of(subject), s.LabelAnd(terms))
        case s.Unary("NOT", operand):
            return [*map(negated, of(operand))]
        case s.Unary(sign, operand):
            return [OPERATORS["*"](value, -1 if sign == "-" else 1) for value in of(operand)]
        case s.Binary("IN", left, right):
            return memberships(of(left), of(right))
        case s.Binary(operator, left, right) if operator in OPERATORS:
            return [*map(OPERATORS[operator], of(left), of(right))]
        case s.Logical(operator, operands):
            combine = {"AND": all_true, "OR": any_true, "XOR": _odd}[operator]
            return [*map(combine, each_row(operands))]
        case s.IsNull(operand, is_negated):
            return [UNKNOWN if value is UNKNOWN else (value is None) != is_negated for value in of(operand)]
        case s.IsType(operand, wanted):
            return [has_type(value, wanted) for value in of(operand)]
        case s.Case(subject, branches, default):
            tests = [of(branch.condition) for branch in branches]
            if subject:
                subjects = of(subject)
                tests = [[*map(equals, subjects, each)] for each in tests]
            results = each_row([*(branch.result for branch in branches), default or s.Literal(None)])
            return [*map(_chosen, zip(*tests, strict=True), results)]
        case s.FunctionCall(_, arguments) if not is_aggregate(expression):
            return _called(context, expression, each_row(arguments))
        case s.ListComprehension() | s.Quantifier():
            return _iterated(context, expression, rows)
        case s.Reduce():
            return _reduced(context, expression, rows)
        case _ if isinstance(expression, NESTED):
            return context.nested_values(expression, rows)
    return [UNKNOWN] * len(rows)


def _written_out(expression: s.Expression) -> Any:
    if isinstance(expression, s.ListLiteral):
        return [*map(_written_out, expression.items)]
    if isinstance(expression, s.MapLiteral):
        return {entry.key: _written_out(entry.value) for entry in expression.entries}
    return expression.value if isinstance(expression, s.Literal) else UNKNOWN


def _odd(truths: Sequence[Any]) -> Any:
    return next(
        (each for each in truths if not isinstance(each, bool)), sum(each is True for each in truths) % 2 == 1
    )


def _chosen(tests: Sequence[Any], results: Sequence[Any]) -> Any:
    for test, result in zip(tests, results, strict=False):
        if test is True or test is UNKNOWN:
            return result if test is True else UNKNOWN
    return results[-1]


def _properties(context: Context, subjects: list[Any], key: str) -> list[Any]:
    context.reader.load(each for each in subjects if type(each) is Element)

    def of(subject: Any) -> Any:
        if type(subject) is Element:
            return UNKNOWN if subject.properties is None else subject.properties.get(key, UNKNOWN)
        if isinstance(subject, Point):
            return coordinate(subject, key)
        if isinstance(subject, dict | Node | Relationship):
            return (subject if isinstance(subject, dict) else subject.properties).get(key)
        return (
            component(subject, key) if isinstance(subject, Temporal) else None if subject is None else UNKNOWN
        )

    return [*map(of, subjects)]


def has_labels(context: Context, subjects: list[Any], term: s.LabelTerm) -> list[Any]:
    reader, elements = context.reader, [each for each in subjects if type(each) is Element and each.id >= 0]
    match term:
        case s.LabelAnd(operands) | s.LabelOr(operands):
            truths = zip(*(has_labels(context, subjects, operand) for operand in operands), strict=True)
            return [*map(all_true if isinstance(term, s.LabelAnd) else any_true, truths)]
        case s.LabelNot(operand):
            return [*map(negated, has_labels(context, subjects, operand))]
        case s.Name(name) if elements and elements[0].ends is None:
            unloaded = sum(each.properties is None for each in elements)
            members = reader.members(name) if unloaded > context.frontier else None
            is_known = members is not None or reader.load(elements, reader.node_tables([name]))
            found = {
                each: name in each.labels if members is None else each.id in members for each in elements
            }
        case s.Name() | s.AnyLabel():
            is_known = reader.load(elements)
            found = {
                each: term.name in each.labels if isinstance(term, s.Name) else bool(each.labels)
                for each in elements
            }
        case s.DynamicLabel(expression, any_) if names := _given_names(context, expression):
            return has_labels(context, subjects, (s.LabelOr if any_ else s.LabelAnd)(names))
        case s.DynamicLabel():
            is_known, found = False, {}
    return [
        None if each is None else found.get(each, UNKNOWN) if is_known and type(each) is Element else UNKNOWN
        for each in subjects
    ]


def _given_names(context: Context, expression: s.Expression) -> tuple[s.Name, ...]:
    """Those of a dynamic label, if they are the same for every row."""
    value = written_value(expression) if is_written_out(expression) else None
    if isinstance(expression, s.Parameter):
        value = context.parameters.get(expression.name)
    return tuple(
        s.Name(each) for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)
    )


def _called(context: Context, call: s.FunctionCall, arguments: list[tuple[Any, ...]]) -> list[Any]:
    name, reader = call.name, context.reader
    if name in ("rand", "randomuuid"):
        context.is_partial = True
        return [context.random.random() if name == "rand" else UNKNOWN for _ in arguments]
    if name in ("labels", "type", "startnode", "endnode") and len(call.arguments) == 1:
        if name in ("labels", "type"):
            reader.load(each for (each,) in arguments if type(each) is Element)

        def part(element: Any) -> Any:
            if type(element) is not Element:
                return None if element is None else UNKNOWN
            if name.endswith("node"):
                return reader.node(element.ends[name == "endnode"]) if element.ends else UNKNOWN
            return (
                UNKNOWN
                if element.properties is None
                else element.labels[0]
                if element.ends
                else [*element.labels]
            )

        return [part(element) for (element,) in arguments]
    compute = FUNCTIONS.get(name) if call.arguments else None
    return [compute(*row) if compute else UNKNOWN for row in arguments]


def unwound(
    context: Context, rows: Rows, lists: list[Any], binding: Binding | None, size: int | None = None
) -> Rows:
    """A row for each item, or for a sample of them."""
    choices = []
    for row, items in enumerate(lists):
        if isinstance(items, LISTS):
            choices.append(Choice(row, len(items), scale_of(items)))
        elif items is not None:
            context.guesses += items is UNKNOWN
            choices.append(Choice(row, 1, USUAL_LENGTH if items is UNKNOWN else 1))
    picks = context.pick(rows, choices, size)
    picked = (lists[choices[at].row] for at in picks.choices)
    picks.rows.columns[binding] = [
        items[at] if isinstance(items, LISTS) else items
        for items, at in zip(picked, picks.items, strict=True)
    ]
    context.notes.work += picks.rows.total
    return picks.rows


def as_origins(rows: Rows) -> Rows:
    """Each row as the origin of a subquery."""
    count = len(rows)
    return Rows([1.0] * count, [*range(count)], rows.batches, rows.absolute_weights(), dict(rows.columns))


def _iterated(context: Context, loop: s.ListComprehension | s.Quantifier, rows: Rows) -> list[Any]:
    lists = values(context, loop.source, rows)
    known = [each if isinstance(each, LISTS) else None for each in lists]
    items = unwound(
        context,
        as_origins(rows),
        known,
        context.resolved.binding_of(loop.variable),
        context.size * _ITEMS_A_ROW,
    )
    truths = values(context, loop.where or s.Literal(True), items)
    if isinstance(loop, s.Quantifier):
        # Nothing is known of the items that the sample left out.
        rest = [[UNKNOWN] * any(items.weights[at] > 1 for at in each) for each in items.by_origin()]
        found = [
            _quantified(loop.kind, [*(truths[at] for at in each), *more])
            for each, more in zip(items.by_origin(), rest, strict=True)
        ]
    else:
        context.guesses += any(truth is UNKNOWN for truth in truths)
        items = items.take([at for at, truth in enumerate(truths) if truth is True or truth is UNKNOWN])
        found = gathered(items, values(context, loop.projection or loop.variable, items))
    return [
        value if isinstance(each, LISTS) else None if each is None else UNKNOWN
        for value, each in zip(found, lists, strict=True)
    ]


def gathered(rows: Rows, items: list[Any]) -> list[Any]:
    """A list for each origin."""
    return [
        list_of([items[at] for at in each], sum(rows.weights[at] for at in each)) for each in rows.by_origin()
    ]


def _quantified(kind: str, truths: list[Any]) -> Any:
    if kind == "single":
        return UNKNOWN if any(each is UNKNOWN for each in truths) else truths.count(True) == 1
    return (
        all_true(truths)
        if kind == "all"
        else any_true(truths)
        if kind == "any"
        else negated(any_true(truths))
    )


def _reduced(context: Context, loop: s.Reduce, rows: Rows) -> list[Any]:
    lists, totals = values(context, loop.source, rows), [*values(context, loop.initial, rows)]
    going = []
    for row, items in enumerate(lists):
        if (
            isinstance(items, LISTS)
            and scale_of(items) == 1
            and len(items) * len(rows) <= _LONGEST_REDUCED * context.frontier
            and len(items) <= _LONGEST_REDUCED
        ):
            going.append(row)
        else:
            totals[row] = None if items is None else UNKNOWN
    for position in range(_LONGEST_REDUCED):
        if not (going := [row for row in going if position < len(lists[row])]):
            break
        step = rows.take(going)
        step.columns[context.resolved.binding_of(loop.accumulator)] = [totals[row] for row in going]
        step.columns[context.resolved.binding_of(loop.variable)] = [lists[row][position] for row in going]
        for row, total in zip(going, values(context, loop.step, step), strict=True):
            totals[row] = total
    return totals
