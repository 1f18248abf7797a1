"""Parameters that a program gives, as Cypher values."""

import math
import re
from collections.abc import Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node, Path, Point, Relationship, Temporal, TemporalKind, Value

_INTEGERS = range(-(2**63), 2**63)
_TRAILING_ZEROS = re.compile(r"(\.(?:\d{3})*?)(?:000)+(?!\d)")  # a fraction has groups of three digits
_ZERO_SECONDS = re.compile(r"((?:^|T)\d\d:\d\d:(?!00)\d\d|(?:^|T)\d\d:\d\d)(?::00)?\.?(?![.:\d])")


def cypher_parameters(parameters: Mapping[str, object] | None) -> dict[str, Value]:
    if not isinstance(parameters, Mapping | None):
        raise StatementError("Parameters are a mapping from names to values.", kind="InvalidArgumentType")
    values = {}
    for name, value in (parameters or {}).items():
        try:
            values[name] = _cypher_value(value)
        except (ValueError, RecursionError) as error:
            cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
            raise StatementError(
                f"${name} has no Cypher value: {cause}.", kind="InvalidArgumentType"
            ) from None
    return values


def _cypher_value(value: Any) -> Value:
    match value:
        case None | bool() | Node() | Relationship() | Path() | Temporal() | Point():
            return value
        case str():
            value.encode()  # A lone surrogate raises a ValueError.
            return str.__str__(value)
        case int():
            if int(value) not in _INTEGERS:
                raise ValueError("an integer has at most 64 bits")
            return int(value)
        case float():
            return float(value)
        case Decimal():
            return _decimal(value)
        case date() | time() | timedelta():
            return None if value != value else _temporal(value)  # pandas' NaT is a datetime
        case UUID():
            return str(value)
        case Mapping():
            if not all(isinstance(key, str) for key in value):
                raise ValueError("a map's keys must be strings")
            return {str.__str__(key): _cypher_value(item) for key, item in value.items()}
        case list() | tuple() | range() | set() | frozenset():
            return [_cypher_value(item) for item in value]
    if type(value).__name__ == "NAType":  # pandas' missing value
        return None
    if hasattr(value, "dtype"):
        return _numpy_value(value)
    raise ValueError(f"Cypher has nothing like {type(value).__name__}")


def _decimal(number: Decimal) -> Value:
    """It is an integer if it is written without a fraction, as a literal would be."""
    if not number.is_finite():
        return float(number)
    if math.isinf(float(number)):
        raise ValueError("the number is too large for a float")
    return _cypher_value(int(number)) if number.as_tuple().exponent == 0 else float(number)


def _temporal(value: date | time | timedelta) -> Temporal:
    match value:
        case timedelta():
            return _duration(value // timedelta(microseconds=1) * 1000)
        case datetime() if value.utcoffset() is None:
            return _with_clock("localdatetime", value.isoformat())
        case datetime():
            key = value.tzinfo.key if isinstance(value.tzinfo, ZoneInfo) else None
            return _with_clock("datetime", value.isoformat() + (f"[{key}]" if key else ""))
        case time():
            return _with_clock("localtime" if value.utcoffset() is None else "time", value.isoformat())
    return Temporal("date", value.isoformat())


def _with_clock(kind: TemporalKind, iso: str) -> Temporal:
    """In Cypher's own spelling, since temporal values are equal only if their texts are."""
    shortest = _TRAILING_ZEROS.sub(r"\1", iso)
    return Temporal(kind, _ZERO_SECONDS.sub(r"\1", shortest).replace("+00:00", "Z"))


def _duration(nanoseconds: int) -> Temporal:
    sign = "-" * (nanoseconds < 0)
    minutes, rest = divmod(abs(nanoseconds), 60 * 10**9)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    seconds = Decimal(rest).scaleb(-9).normalize()
    clock = "".join(f"{sign}{size}{unit}" for size, unit in ((hours, "H"), (minutes, "M")) if size)
    clock += f"{sign}{seconds:f}S" if rest or not nanoseconds else ""
    return Temporal("duration", "P" + (f"{sign}{days}D" if days else "") + (f"T{clock}" if clock else ""))


def _numpy_value(value: Any) -> Value:
    """A scalar, an array or a pandas column. numpy is not imported, as it may not be installed."""
    if value.ndim:
        return [_cypher_value(item) for item in value]
    kind, plain = value.dtype.kind, value.item()
    # With nanoseconds, `item` gives a bare integer.
    if kind == "M" and isinstance(plain, int):
        return _with_clock("localdatetime", str(value))
    if kind == "m" and isinstance(plain, int):
        if value.dtype.name != "timedelta64[ns]":
            raise ValueError(f"{value.dtype.name} has no fixed length")
        return _duration(plain)
    if kind not in "biufUMmO":
        raise ValueError(f"Cypher has nothing like {value.dtype.name}")
    return float(value) if kind == "f" else _cypher_value(plain)
