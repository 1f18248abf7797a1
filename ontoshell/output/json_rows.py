"""Rows as JSON objects, keys in RETURN order. This is the path that exports millions of rows."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import orjson

from ontoshell.model.values import Row
from ontoshell.output.values import json_ready

_SCALARS = {str, int, float, bool, type(None)}


def jsonl_chunks(columns: Sequence[str], batches: Iterable[Sequence[Row]]) -> Iterator[bytes]:
    line = _template(columns) + b"\n"
    for batch in batches:
        yield line * len(batch) % _cells(batch)


def json_chunks(columns: Sequence[str], batches: Iterable[Sequence[Row]]) -> Iterator[bytes]:
    """One array, an object a line."""
    item = b",\n  " + _template(columns)
    started = False
    for batch in filter(None, batches):
        items = item * len(batch) % _cells(batch)
        yield items if started else b"[" + items[1:]
        started = True
    yield b"\n]\n" if started else b"[]\n"


def _template(columns: Sequence[str]) -> bytes:
    return b"{" + b",".join(orjson.dumps(name).replace(b"%", b"%%") + b":%b" for name in columns) + b"}"


def _cells(batch: Sequence[Row]) -> tuple[bytes, ...]:
    values = list(chain.from_iterable(batch))
    return _scalar_cells(values) or tuple([orjson.dumps(json_ready(value)) for value in values])


def _scalar_cells(values: list[Any]) -> tuple[bytes, ...] | None:
    """One call encodes a whole batch: indented, scalars come a line each, and no string holds a line feed."""
    kinds = set(map(type, values))
    if not values or not kinds <= _SCALARS:
        return None
    try:
        lines = orjson.dumps(values, option=orjson.OPT_INDENT_2)
    except orjson.JSONEncodeError:  # an integer past 64 bits
        return None
    may_hide_nan = float in kinds and b"null" in lines
    if may_hide_nan and not math.isfinite(sum([value for value in values if type(value) is float])):
        return None
    return tuple(lines[len(b"[\n  ") : -len(b"\n]")].split(b",\n  "))
