"""The functions that a sample computes for itself. None of them reaches the server, or has an effect."""

import math
from collections.abc import Callable
from datetime import UTC, date, datetime
from typing import Any

from ontoshell.model.values import Point, Temporal
from ontoshell.tuning.estimation.values import (
    LISTS,
    LONGEST,
    UNKNOWN,
    SampledPath,
    identity,
    instant,
    is_number,
    list_of,
    scale_of,
    strict,
)

_AXES = {"longitude": "x", "latitude": "y", "height": "z"}
_EARTH_RADIUS = 6_378_140
_DATE_PARTS = ("year", "month", "day", "hour", "minute", "second")


def _size(value: Any) -> Any:
    if isinstance(value, SampledPath):
        return len(value.relationships)
    return round(len(value) * scale_of(value)) if scale_of(value) != 1 else len(value)


def _to_float(value: Any) -> float | None:
    try:
        return float(value)
    except ValueError:
        return None


def _to_integer(value: Any) -> int | None:
    if isinstance(value, int) or (isinstance(value, str) and value.isdecimal()):
        return int(value)
    number = _to_float(value)
    return None if number is None else int(number)


def _to_string(value: Any) -> Any:
    if isinstance(value, bool | Temporal):
        return value.text if isinstance(value, Temporal) else str(value).lower()
    return str(value) if isinstance(value, str) or is_number(value) else UNKNOWN


def _range(first: int, last: int, step: int = 1) -> range:
    numbers = range(first, last + (1 if step > 0 else -1), step)
    len(numbers)  # raises if it is too long to count
    return numbers


def _replace(text: str, old: str, new: str) -> Any:
    return text.replace(old, new) if text.count(old) * len(new) < LONGEST else UNKNOWN


def _date(value: Any) -> Temporal:
    moment = date.fromisoformat(value) if isinstance(value, str) else instant(value)
    return Temporal("date", date.isoformat(moment or UNKNOWN))


def _datetime(value: Any) -> Temporal:
    if isinstance(value, dict):
        ((unit, count),) = value.items()
        moment = datetime.fromtimestamp(count / {"epochMillis": 1000, "epochSeconds": 1}[unit], UTC)
    else:
        moment = datetime.fromisoformat(value)
    return Temporal(
        "datetime", moment.replace(tzinfo=moment.tzinfo or UTC).isoformat().replace("+00:00", "Z")
    )


@strict
def component(value: Temporal, key: str) -> Any:
    return getattr(instant(value), key) if key in _DATE_PARTS else UNKNOWN


@strict
def subscript(items: Any, index: Any) -> Any:
    if isinstance(items, dict):
        return items.get(index)
    at = int(index / scale_of(items))
    return (items[at] if -len(items) <= at < len(items) else None) if isinstance(items, LISTS) else UNKNOWN


@strict
def sliced(items: Any, start: int, end: int) -> Any:
    if (scale := scale_of(items)) == 1:
        return items[start:end] if isinstance(items, LISTS) else UNKNOWN
    kept = range(_size(items))[start:end]
    return list_of(items[int(kept.start / scale) : math.ceil(kept.stop / scale)], len(kept)) if kept else []


def _flattened(items: Any) -> Any:
    lists = [each if isinstance(each, LISTS) else [each] for each in items[:LONGEST]]
    if len(items) > LONGEST or any(len(each) > LONGEST for each in lists):
        return lists[0] if len(items) == 1 else UNKNOWN
    return list_of([item for each in lists for item in each], sum(map(_size, lists)) * scale_of(items))


def _distinct(items: Any) -> Any:
    """Of a list that is only sampled, repeats can't be told."""
    is_whole = type(items) is list and all(each is not UNKNOWN for each in items)
    return [*{identity(each): each for each in items}.values()] if is_whole else items


def _point(given: Any) -> Any:
    fields = {_AXES.get(key, key): value for key, value in given.items() if key != "crs"}
    is_geographic = "longitude" in given or str(given.get("crs")).lower().startswith("wgs")
    srid = ((7203, 9157), (4326, 4979))[is_geographic]["z" in fields]
    return None if None in given.values() else Point.from_fields({"srid": srid} | fields)


def _distance(a: Point, b: Point) -> float | None:
    if a.srid != b.srid or not a.is_geographic:
        return math.dist(a.coordinates, b.coordinates) if a.srid == b.srid else None
    (x1, y1), (x2, y2) = (map(math.radians, each.coordinates[:2]) for each in (a, b))
    haversine = math.sin((y2 - y1) / 2) ** 2 + math.cos(y1) * math.cos(y2) * math.sin((x2 - x1) / 2) ** 2
    return 2 * _EARTH_RADIUS * math.asin(math.sqrt(min(1, haversine)))


def _within_box(point: Point, low: Point, high: Point) -> bool:
    axes = enumerate(zip(low.coordinates, point.coordinates, high.coordinates, strict=True))
    return all(
        not last < here < first
        if axis == 0 and point.is_geographic and first > last
        else first <= here <= last
        for axis, (first, here, last) in axes
    )


def coordinate(point: Point, key: str) -> Any:
    return point.fields.get(_AXES.get(key, key), UNKNOWN)


_STRICT: dict[str, Callable[..., Any]] = {
    "id": lambda element: element.id if element.id >= 0 else UNKNOWN,
    "elementid": lambda element: str(element.id) if element.id >= 0 else UNKNOWN,
    "nodes": lambda path: [*path.nodes],
    "relationships": lambda path: [*path.relationships],
    **dict.fromkeys(("size", "length", "char_length", "character_length"), _size),
    "isempty": lambda items: not len(items),
    "head": lambda items: subscript(items, 0),
    "last": lambda items: items[-1] if len(items) else None,
    "tail": lambda items: sliced(items, 1, 2**62),
    "reverse": lambda items: items[::-1] if scale_of(items) == 1 else list_of(items[::-1], _size(items)),
    "range": _range,
    **dict.fromkeys(("tolower", "lower"), str.lower),
    **dict.fromkeys(("toupper", "upper"), str.upper),
    **dict.fromkeys(("trim", "btrim"), str.strip),
    "ltrim": str.lstrip,
    "rtrim": str.rstrip,
    "left": lambda text, count: text[:count],
    "right": lambda text, count: text[max(0, len(text) - count) :],
    "substring": lambda text, start, count=2**62: text[start : start + count],
    "split": lambda text, separator: text.split(separator) if separator else [*text],
    "replace": _replace,
    **dict.fromkeys(("tointeger", "tointegerornull"), _to_integer),
    **dict.fromkeys(("tofloat", "tofloatornull"), _to_float),
    **dict.fromkeys(("tostring", "tostringornull"), _to_string),
    "toboolean": lambda value: {"true": True, "false": False}.get(_to_string(value).lower()),
    "abs": abs,
    "sign": lambda number: (number > 0) - (number < 0),
    "ceil": lambda number: float(math.ceil(number)),
    "floor": lambda number: float(math.floor(number)),
    "round": lambda number, digits=0: math.floor(number * 10.0**digits + 0.5) / 10.0**digits,
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "radians")},
    "point": _point,
    **dict.fromkeys(("point.distance", "distance"), _distance),
    "point.withinbbox": _within_box,
    "date": _date,
    "datetime": _datetime,
    "apoc.coll.flatten": _flattened,
    "apoc.coll.toset": _distinct,
}

FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: strict(compute) for name, compute in _STRICT.items()},
    "coalesce": lambda *values: next((value for value in values if value is not None), None),
    "apoc.util.validatepredicate": lambda *_: True,
    "exists": lambda value, *_: UNKNOWN if value is UNKNOWN else value is not None,
}
