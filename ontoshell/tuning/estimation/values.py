"""Values in a sample, and Cypher's operators on them. What can't be told, or would fail, is UNKNOWN."""

import math
import operator
import re
from collections.abc import Callable, Hashable, Iterable
from datetime import date, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from ontoshell.cypher.syntax import ValueType
from ontoshell.engines.sampling.reader import Element
from ontoshell.model.values import Point, Temporal

LONGEST = 10_000  # of a string or a list that is computed
USUAL_LENGTH = 10

_LONGEST_MATCHED = 300
_KINDS = {type(None): "null", bool: "boolean", int: "integer", float: "float", str: "string"}


class _Unknown:
    def __repr__(self) -> str:
        return "UNKNOWN"


UNKNOWN: Any = _Unknown()


class SampledList(list[Any]):
    """Some of a list's items, each of which stands for `scale`."""

    def __init__(self, items: Iterable[Any], scale: float) -> None:
        super().__init__(items)
        self.scale = scale


class SampledPath(NamedTuple):
    nodes: tuple[Element, ...]
    relationships: tuple[Element, ...]


LISTS = (list, range)


def list_of(items: list[Any], length: float) -> list[Any]:
    return items if not items or round(length) == len(items) else SampledList(items, length / len(items))


def scale_of(items: object) -> float:
    return items.scale if isinstance(items, SampledList) else 1.0


def is_number(value: object) -> bool:
    return type(value) is int or type(value) is float


def has_type(value: Any, wanted: ValueType) -> Any:
    if value is not None and value is not UNKNOWN and "any" in wanted.kinds:
        return True
    if isinstance(value, LISTS):
        return any_true(
            [all_true([has_type(item, each) for item in value[:LONGEST]]) for each in wanted.lists]
        )
    kind = _KINDS.get(type(value))
    return UNKNOWN if kind is None else kind in wanted.kinds


def instant(value: Temporal) -> date | None:
    if value.kind == "date":
        return date.fromisoformat(value.text)
    return datetime.fromisoformat(value.text.partition("[")[0]) if "datetime" in value.kind else None


def identity(value: Any) -> Hashable:
    """The same for values that DISTINCT takes for the same."""
    if isinstance(value, LISTS):
        return ("list", *map(identity, value[:LONGEST]))
    if isinstance(value, dict):
        return ("map", *sorted((key, identity(item)) for key, item in value.items()))
    return ("boolean", value) if isinstance(value, bool) else value


def sort_key(value: Any) -> tuple[Any, ...]:
    if isinstance(value, str | bool):
        return (4 + isinstance(value, bool), value)
    if is_number(value):
        return (6, value) if value == value else (7,)
    if isinstance(value, Element):
        return (1, value.id)
    if isinstance(value, Point):
        return (3, "", value.srid, value.coordinates)
    if isinstance(value, LISTS):
        return (2, *map(sort_key, value[:LONGEST]))
    return (3, value.kind, value.text) if isinstance(value, Temporal) else (8,) if value is None else (0,)


def equals(left: Any, right: Any) -> Any:
    if left is None or right is None:
        return None
    if left is UNKNOWN or right is UNKNOWN or SampledList in (type(left), type(right)):
        return UNKNOWN
    if isinstance(left, LISTS) and isinstance(right, LISTS):
        return len(left) == len(right) and all_true(map(equals, left[:LONGEST], right))
    return left == right and isinstance(left, bool) == isinstance(right, bool)


def all_true(truths: Iterable[Any]) -> Any:
    found = [*truths]
    if any(each is False for each in found):
        return False
    return UNKNOWN if any(each is UNKNOWN for each in found) else None if None in found else True


def negated(truth: Any) -> Any:
    return not truth if isinstance(truth, bool) else truth


def any_true(truths: Iterable[Any]) -> Any:
    return negated(all_true(map(negated, truths)))


def _ordering(test: Callable[[Any, Any], bool]) -> Callable[[Any, Any], Any]:
    def compare(left: Any, right: Any) -> Any:
        if isinstance(left, Temporal) and isinstance(right, Temporal):
            return test(instant(left), instant(right)) if left.kind == right.kind else None
        is_comparable = type(left) is type(right) or (is_number(left) and is_number(right))
        return test(left, right) if is_comparable else None

    return compare


def _bounded(value: Any) -> Any:
    is_huge = (
        abs(value) >= 2**63 if isinstance(value, int) else isinstance(value, str) and len(value) > LONGEST
    )
    return UNKNOWN if is_huge else value


def _add(left: Any, right: Any) -> Any:
    if isinstance(left, LISTS) or isinstance(right, LISTS):
        lists = [each if isinstance(each, LISTS) else [each] for each in (left, right)]
        length = sum(len(each) * scale_of(each) for each in lists)
        return list_of([item for each in lists for item in each[:: 1 + 2 * len(each) // LONGEST]], length)
    if isinstance(left, str) != isinstance(right, str) and (is_number(left) or is_number(right)):
        return _bounded(f"{left}{right}")
    return _bounded(left + right)


def _arithmetic(compute: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: (
        _bounded(compute(left, right)) if is_number(left) and is_number(right) else UNKNOWN
    )


def _divide(left: float, right: float) -> float:
    if isinstance(left, int) and isinstance(right, int):
        return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)
    return left / right


def _remainder(left: float, right: float) -> float:
    are_whole = isinstance(left, int) and isinstance(right, int)
    return left - right * _divide(left, right) if are_whole else math.fmod(left, right)


def _text_test(test: Callable[[str, str], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: test(left, right) if isinstance(left, str) and isinstance(right, str) else None


@lru_cache(maxsize=32)
def _pattern(text: str) -> re.Pattern[str] | None:
    """None for one that could backtrack for long, which nothing can interrupt in Python."""
    if (
        re.search(r"\)[*+{?]|\\[1-9]|\[\[|&&|--|\|\||~~", text)
        or len(re.findall(r"[*+{]|(?<!\()\?", text)) > 2
    ):
        return None
    return re.compile(text) if text.count("|") < 10 else None


def _matches(text: str, pattern: str) -> Any:
    compiled = _pattern(pattern)
    return bool(compiled.fullmatch(text)) if compiled and len(text) <= _LONGEST_MATCHED else UNKNOWN


def strict(compute: Callable[..., Any]) -> Callable[..., Any]:
    """It gives null for null."""

    def guarded(*values: Any) -> Any:
        for value in values:
            if value is None or value is UNKNOWN:
                return None if any(each is None for each in values) else UNKNOWN
        try:
            return compute(*values)
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError, re.error):
            return UNKNOWN

    return guarded


OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": equals,
    "<>": lambda left, right: negated(equals(left, right)),
    "<": strict(_ordering(operator.lt)),
    "<=": strict(_ordering(operator.le)),
    ">": strict(_ordering(operator.gt)),
    ">=": strict(_ordering(operator.ge)),
    "+": strict(_add),
    "||": strict(_add),
    "-": strict(_arithmetic(operator.sub)),
    "*": strict(_arithmetic(operator.mul)),
    "/": strict(_arithmetic(_divide)),
    "%": strict(_arithmetic(_remainder)),
    "^": strict(_arithmetic(math.pow)),
    "STARTS WITH": strict(_text_test(str.startswith)),
    "ENDS WITH": strict(_text_test(str.endswith)),
    "CONTAINS": strict(_text_test(operator.contains)),
    "=~": strict(_text_test(_matches)),
}


def memberships(values: list[Any], lists: list[Any]) -> list[Any]:
    """`value IN list`, row by row. Many rows share one list, which is hashed once."""
    hashed: dict[int, set[Hashable]] = {}

    def is_member(value: Any, items: Any) -> Any:
        if not isinstance(items, LISTS):
            return None if items is None else UNKNOWN
        if not items or value is None or value is UNKNOWN:
            return value if items else False
        if isinstance(items, range):
            return is_number(value) and value % 1 == 0 and int(value) in items
        members = hashed.get(id(items)) or hashed.setdefault(id(items), {*map(identity, items)})
        return identity(value) in members or (
            UNKNOWN if UNKNOWN in members else None if None in members else False
        )

    return list(map(is_member, values, lists))
