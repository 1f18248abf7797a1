"""Turns the ISO 8601 text of a temporal value that came from the server back into its stored fields.

Only the one form that the server writes is read here. What users type is parsed in sql/temporal_parsing.sql.
"""

import re
from datetime import date
from typing import Any

from ontoshell.model.errors import StatementError
from ontoshell.model.values import Temporal

_SECOND = 10**9
_DAY = 86_400 * _SECOND
_AVERAGE_MONTH = 2_629_746 * _SECOND
_DAYS_IN_400_YEARS = 146_097

_DATE = r"(?P<year>[+-]?\d{4,9})-(?P<month>\d\d)-(?P<day>\d\d)"
_CLOCK = r"(?P<clock>\d\d:\d\d(?::\d\d(?:\.\d{1,9})?)?)"
_OFFSET = r"(?P<offset>Z|[+-]\d\d:\d\d(?::\d\d)?)"
_FORMS = {
    "date": _DATE,
    "localtime": _CLOCK,
    "time": _CLOCK + _OFFSET,
    "localdatetime": f"{_DATE}T{_CLOCK}",
    "datetime": rf"{_DATE}T{_CLOCK}{_OFFSET}(?:\[(?P<zone>.+)\])?",
    "duration": r"P(?:(-?\d+)Y)?(?:(-?\d+)M)?(?:(-?\d+)D)?(?:T(?:(-?\d+)H)?(?:(-?\d+)M)?(?:(-?[\d.]+)S)?)?",
}


def temporal_fields(value: Temporal) -> dict[str, Any]:
    try:
        if found := re.fullmatch(_FORMS[value.kind], value.text):
            fields = _duration(found) if value.kind == "duration" else _instant(found.groupdict())
            return {**fields, "text": value.text}
    except ValueError:
        pass
    raise StatementError(f"{value.text!r} is not a valid {value.kind}.", kind="InvalidArgumentValue")


def _nanoseconds(text: str) -> int:
    """Of seconds with an optional sign and fraction."""
    whole, _, fraction = text.partition(".")
    return int(whole + fraction.ljust(9, "0"))


def _clock_nanoseconds(text: str) -> int:
    hours, minutes, seconds = [*text.split(":"), "0"][:3]
    return (int(hours) * 3600 + int(minutes) * 60) * _SECOND + _nanoseconds(seconds)


def _instant(parts: dict[str, str]) -> dict[str, Any]:
    at = _clock_nanoseconds(parts["clock"]) if "clock" in parts else 0
    if "year" in parts:
        cycles, year = divmod(int(parts["year"]) - 2000, 400)  # Python's own years end at 9999.
        day = date(2000 + year, int(parts["month"]), int(parts["day"])) - date(1970, 1, 1)
        at += (day.days + cycles * _DAYS_IN_400_YEARS) * _DAY
    if "offset" not in parts:
        return {"at": at}
    text = parts["offset"]
    offset = 0 if text == "Z" else int(f"{text[0]}1") * _clock_nanoseconds(text[1:])
    return {"at": at - offset, "off": offset // _SECOND, "zone": parts.get("zone") or ""}


def _duration(found: re.Match[str]) -> dict[str, Any]:
    *whole, seconds = found.groups("0")
    years, months, days, hours, minutes = map(int, whole)
    months += 12 * years
    nanoseconds = (hours * 3600 + minutes * 60) * _SECOND + _nanoseconds(seconds)
    return {"at": months * _AVERAGE_MONTH + days * _DAY + nanoseconds, "months": months, "days": days}
