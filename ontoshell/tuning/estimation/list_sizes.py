"""What can be told of an expression without running it: its value, or its length and what its items are."""

import operator
from collections.abc import Callable
from dataclasses import replace

from ontoshell.cypher import syntax as s
from ontoshell.model.values import Parameters, Value
from ontoshell.tuning.estimation.cardinality import Bound, Flow

USUAL_LENGTH = 10.0
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda left, right: left / (right or 1),
    "^": lambda left, right: float(abs(left)) ** min(abs(right), 15),
}
_SAME_ITEMS = ("reverse", "tail", "coalesce")


def known(expression: s.Expression, flow: Flow, parameters: Parameters) -> Bound:
    def of(part: s.Expression) -> Bound:
        return known(part, flow, parameters)

    match expression:
        case s.Variable(name):
            return flow.variables.get(name, Bound())
        case s.Literal(value):
            return _constant(value)
        case s.Parameter(name):
            return _constant(parameters.get(name))
        case s.Property(subject, key) if isinstance(entries := of(subject).value, dict):
            return _constant(entries.get(key))
        case s.ListLiteral(items):
            return Bound(size=len(items))
        case s.ListComprehension(variable, source, _, projection):
            whole = of(source)
            return Bound(size=whole.size, item=whole.item if projection in (None, variable) else None)
        case s.Slice(subject, start, end):
            whole, first, last = of(subject), start and number(of(start)), end and number(of(end))
            size = min(length(whole), last) if last and last > 0 else length(whole)
            return Bound(size=max(0.0, size - max(0.0, first or 0.0)), item=whole.item)
        case s.Subscript(subject):
            return of(subject).item or Bound()
        case s.Binary(sign, left, right) if sign in _ARITHMETIC:
            return _combined(sign, of(left), of(right))
        case s.FunctionCall(name, arguments) if arguments:
            return _called(name, [of(argument) for argument in arguments])
    return Bound()


def number(bound: Bound) -> float | None:
    value = bound.value
    return float(value) if isinstance(value, int | float) and abs(value) < 1e19 else None


def length(bound: Bound) -> float:
    return USUAL_LENGTH if bound.size is None else bound.size


def _constant(value: Value) -> Bound:
    return Bound(value=value, size=len(value) if isinstance(value, list) else None)


def _combined(sign: str, left: Bound, right: Bound) -> Bound:
    first, second = number(left), number(right)
    if first is not None and second is not None:
        return Bound(value=_ARITHMETIC[sign](first, second))
    if sign == "+" and (left.size is not None or right.size is not None):
        return Bound(size=(left.size or 1) + (right.size or 1), item=left.item or right.item)
    return Bound()


def _called(name: str, arguments: list[Bound]) -> Bound:
    first = arguments[0]
    if name == "range" and len(arguments) > 1:
        start, end, step = [*map(number, arguments), 1.0][:3]
        if start is not None and end is not None and step:
            return Bound(size=max(0.0, (end - start) // step + 1), item=Bound(value=(start + end) / 2))
    elif name == "size":
        return Bound(value=first.size)
    elif name in ("tointeger", "tofloat"):
        return Bound(value=number(first))
    elif name in ("nodes", "relationships"):
        return Bound(size=first.size, item=Bound("node" if name == "nodes" else "relationship"))
    elif name in ("head", "last") and first.item:
        return first.item
    elif name in _SAME_ITEMS:
        return replace(first, value=None)
    return Bound()
