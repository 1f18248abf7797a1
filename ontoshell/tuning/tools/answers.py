"""When two answers are the same.

Rows are a multiset, in order only where a query orders them. Columns match by position, the engines' internal
ids are left out, and 2 equals 2.0, as Ontological can't tell them apart.
"""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

from ontoshell.model.frozen import frozen
from ontoshell.model.values import Node, Path, Relationship, Row, Temporal, Value
from ontoshell.tuning.figures import exactly
from ontoshell.tuning.rewrites import order_of

__all__ = ["FLOAT_TOLERANCE", "Answer", "Difference", "compare_answers", "digest", "order_of"]

FLOAT_TOLERANCE = 1e-9  # relative
_DIGEST_DIGITS = 8
_ROWS_SHOWN = 10

# A value as nested tuples, which can be hashed. Numbers stay numbers, and all else is tagged.
_Form: TypeAlias = Any


@frozen
class Answer:
    """`order` holds the columns that the rows are sorted on, or is None if they come in any order.

    It is empty if they are sorted on something that isn't returned: then no tie can be seen, and none counts.
    """

    columns: Sequence[str]
    rows: Sequence[Row]
    order: tuple[int, ...] | None = None


@frozen
class Difference:
    reason: str
    only_left: tuple[Row, ...] = ()
    only_right: tuple[Row, ...] = ()


def compare_answers(left: Answer, right: Answer, tolerance: float = FLOAT_TOLERANCE) -> Difference | None:
    if len(left.columns) != len(right.columns):
        return Difference(
            f"The first has {exactly(len(left.columns), 'column')} and the second has {len(right.columns)}.",
            tuple(left.rows[:1]),
            tuple(right.rows[:1]),
        )
    left_forms, right_forms = _forms(left), _forms(right)
    only_left, only_right = _unmatched(left_forms, right_forms, tolerance)
    keys = _shared_order(left, right)
    misplaced = None if keys is None else _first_misplaced(left_forms, right_forms, keys, tolerance)
    if only_left or only_right:
        reason = (
            f"The first has {exactly(len(left.rows), 'row')}, {len(only_left):,} of them not in the second; "
            f"the second has {len(right.rows):,}, {len(only_right):,} of them not in the first."
        )
        if keys and misplaced is None and len(left.rows) == len(right.rows):
            last = _keys(left_forms[-1], keys)
            if all(_keys(left_forms[index], keys) == last for index in only_left):
                reason += " These rows tie with the last one, so a LIMIT may keep either: add a sort key."
        return Difference(reason, _shown(left, only_left), _shown(right, only_right))
    if misplaced is not None:
        return Difference(
            f"The rows are the same, but their order differs from row {misplaced + 1:,} on.",
            (left.rows[misplaced],),
            (right.rows[misplaced],),
        )
    return None


def digest(answer: Answer) -> str:
    """The same for equal answers, unless a float's rounding error straddles its eighth digit."""
    forms = [_rounded(form) for form in _forms(answer)]
    order = [] if answer.order is None else [_keys(form, answer.order) for form in forms]
    return hashlib.sha256(ascii((len(answer.columns), sorted(map(ascii, forms)), order)).encode()).hexdigest()


def _forms(answer: Answer) -> list[_Form]:
    return [tuple(map(_form, row)) for row in answer.rows]


def _form(value: Value) -> _Form:
    match value:
        case bool():
            return ("boolean", str(value))
        case float() if not math.isfinite(value):
            return ("float", str(value))
        case list():
            return ("list", *map(_form, value))
        case dict():
            return ("map", *((key, _form(value[key])) for key in sorted(value)))
        case Node():
            return ("node", tuple(sorted(value.labels)), _form(value.properties))
        case Relationship():
            return ("relationship", value.type, _form(value.properties))
        case Path():
            return ("path", *map(_form, value.nodes), *map(_form, value.relationships))
        case Temporal():
            return value.text
    return value


def _rounded(form: _Form) -> _Form:
    if isinstance(form, tuple):
        return tuple(map(_rounded, form))
    if isinstance(form, float):
        number = form if form.is_integer() else float(f"{form:.{_DIGEST_DIGITS}g}")
        return int(number) if number.is_integer() else number
    return form


def _unmatched(left: list[_Form], right: list[_Form], tolerance: float) -> tuple[list[int], list[int]]:
    """The positions of each side's rows that have no partner on the other."""
    groups: defaultdict[_Form, tuple[list[tuple[list[float], int]], ...]] = defaultdict(lambda: ([], []))
    for side, (own, other) in enumerate([(left, right), (right, left)]):
        partners = Counter(other)
        for index, form in enumerate(own):
            if partners[form]:
                partners[form] -= 1
            else:
                numbers: list[float] = []
                groups[_without_numbers(form, numbers)][side].append((numbers, index))
    only_left, only_right = [], []
    # What is left may differ by rounding alone: rows that are alike but for their numbers pair off in order.
    for lefts, rights in groups.values():
        for rows in (lefts, rights):
            rows.sort(key=lambda row: (_rounded(tuple(row[0])), row[0]))
        while lefts and rights:
            if _close(tuple(lefts[-1][0]), tuple(rights[-1][0]), tolerance):
                del lefts[-1], rights[-1]
            elif lefts[-1][0] > rights[-1][0]:
                only_left.append(lefts.pop()[1])
            else:
                only_right.append(rights.pop()[1])
        only_left += [index for _, index in lefts]
        only_right += [index for _, index in rights]
    return sorted(only_left), sorted(only_right)


def _without_numbers(form: _Form, numbers: list[float]) -> _Form:
    if isinstance(form, tuple):
        return tuple(_without_numbers(part, numbers) for part in form)
    if isinstance(form, int | float):
        numbers.append(form)
        return 0
    return form


def _close(left: _Form, right: _Form, tolerance: float) -> bool:
    if isinstance(left, tuple) and isinstance(right, tuple):
        return len(left) == len(right) and all(
            _close(*pair, tolerance) for pair in zip(left, right, strict=True)
        )
    if {type(left), type(right)} in ({float}, {int, float}):
        return math.isclose(left, right, rel_tol=tolerance)
    return bool(left == right)


def _shared_order(left: Answer, right: Answer) -> tuple[int, ...] | None:
    """The columns on which both must run alike. A further sort key only settles the other's ties."""
    if left.order is None or right.order is None:
        return right.order if left.order is None else left.order
    if not left.order or not right.order:
        return left.order or right.order
    shorter, longer = sorted((left.order, right.order), key=len)
    return shorter if longer[: len(shorter)] == shorter else shorter + longer


def _keys(form: _Form, columns: tuple[int, ...]) -> _Form:
    return tuple(form[column] for column in columns) if columns else form


def _first_misplaced(
    left: list[_Form], right: list[_Form], columns: tuple[int, ...], tolerance: float
) -> int | None:
    for index, (one, other) in enumerate(zip(left, right, strict=False)):
        if not _close(_keys(one, columns), _keys(other, columns), tolerance):
            return index
    return None


def _shown(answer: Answer, positions: list[int]) -> tuple[Row, ...]:
    return tuple(answer.rows[position] for position in positions[:_ROWS_SHOWN])
