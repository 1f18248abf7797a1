"""The ways in which a cell's text can be read. The user chooses one by its name."""

import math
import re
from collections.abc import Callable
from datetime import date, time
from functools import partial
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ontoshell.files.json_values import DECODER
from ontoshell.model.values import Temporal, TemporalKind, Value

_SPACERS = "'’ \u00a0\u202f"  # between thousands, whatever the decimal sign
_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {name[:end]: at for at, name in enumerate(_MONTHS.split(), 1) for end in (3, 4, None)}
_TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0"), False
)

_DAY, _MONTH, _YEAR = r"(?P<day>\d\d?)", r"(?P<month>\d\d?|[A-Za-z]{3,9})", r"(?P<year>\d{4})"
_DATES = {
    "": rf"{_YEAR}(?P<sign>[-/.]){_MONTH}(?P=sign){_DAY}",
    "-dmy": rf"{_DAY}(?P<sign>[-/. ]){_MONTH}(?P=sign){_YEAR}",
    "-mdy": rf"{_MONTH}(?P<sign>[-/. ]){_DAY},?(?P=sign){_YEAR}",
}
_SECONDS = r"(?::(?P<second>\d\d)(?:[.,](?P<part>\d{1,9}))?)?"
_CLOCK = rf"(?P<hour>\d\d?):(?P<minute>\d\d){_SECONDS}(?: ?(?P<half>[AaPp])[Mm])?"
_OFFSET = r" ?(?:Z|UTC|(?P<hours>[+-](?:0\d|1[0-7]))(?::?(?P<minutes>[0-5]\d))?)(?:\[(?P<zone>[\w/+-]+)\])?"


class CellType(NamedTuple):
    name: str
    stored_as: str  # as `census.type_name` has it
    read: Callable[[str], Value]  # raises ValueError
    # What inference takes for this type: less than `read` does, which makes an integer of 01067.
    pattern: re.Pattern[str] | None = None


def _ungrouped(text: str, point: str) -> str:
    thousands = ",.".replace(point, "") + _SPACERS
    whole, sign, fraction = text.replace("−", "-").partition(point)
    if grouped := re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(?:([{thousands}])\d{{3}})(?:\1\d{{3}})*", whole):
        whole = whole.replace(grouped[1], "")
    return f"{whole}{sign and '.'}{fraction}" if point == "." or "." not in whole else ""


def _integer(point: str, text: str) -> int:
    if not (text.isdigit() and len(text) < 19):
        text = re.sub(r"\.0*$", "", _ungrouped(text, point))
        if "_" in text or not -(2**63) <= int(text) < 2**63:
            raise ValueError
    return int(text)


def _float(point: str, text: str) -> float:
    number = float(_ungrouped(text, point).replace("_", "?"))
    if math.isinf(number) and "inf" not in text.lower():
        raise ValueError
    return number


def _number_pattern(point: str, *, whole: bool) -> re.Pattern[str]:
    """A plain space between digits is left out: it is likelier a phone number or a postcode."""
    signs = ",.".replace(point, "") + _SPACERS.replace(" ", "")
    grouped = rf"[1-9]\d{{0,2}}(?:[{signs}]\d{{3}}){{1,4}}"
    if whole:
        return re.compile(rf"0|[-−]?(?:[1-9]\d{{0,18}}|{grouped})", re.ASCII)
    digits, fraction = rf"(?:0|[1-9]\d{{0,14}}|{grouped})", rf"[{point}]\d+"  # more would be rounded
    forms = rf"{digits}(?:[eE][+-]\d+)?|(?:{digits}|[1-9]\d+)?{fraction}(?:[eE][+-]?\d+)?|Infinity|inf"
    return re.compile(rf"[-−]?(?:{forms})|NaN", re.ASCII)


def _boolean(text: str) -> bool:
    if (truth := _TRUTHS.get(text.lower())) is None:
        raise ValueError
    return truth


def _temporal(kind: TemporalKind, pattern: re.Pattern[str], text: str) -> Temporal:
    """Spelled as the engines spell it, so that a second import finds nothing changed."""
    if not (found := pattern.fullmatch(text)):
        raise ValueError
    fields, parts = found.groupdict(""), []
    if "year" in fields:
        month = _MONTH_NUMBERS.get(fields["month"].lower()) or int(fields["month"])
        parts.append(date(int(fields["year"]), month, int(fields["day"])).isoformat())
    if "hour" in fields:
        parts.append(_clock(fields))
    return Temporal(kind, "T".join(parts) + (_offset(fields) if "zone" in fields else ""))


def _clock(fields: dict[str, str]) -> str:
    hour, second = int(fields["hour"] or 0), int(fields["second"] or 0)
    if fields["half"]:
        if hour > 12:
            raise ValueError
        hour = hour % 12 + 12 * (fields["half"] in "Pp")
    part = fields["part"].rstrip("0")
    clock = time(hour, int(fields["minute"] or 0), second).isoformat(
        "seconds" if second or part else "minutes"
    )
    return f"{clock}.{part.ljust(math.ceil(len(part) / 3) * 3, '0')}" if part else clock


def _offset(fields: dict[str, str]) -> str:
    offset = f"{fields['hours'] or '+00'}:{fields['minutes'] or '00'}"
    try:
        zone = fields["zone"] and f"[{ZoneInfo(fields['zone']).key}]"
    except (ZoneInfoNotFoundError, OSError):
        raise ValueError from None
    return ("Z" if offset[1:] == "00:00" else offset) + zone


def _temporal_type(kind: TemporalKind, order: str, form: str) -> CellType:
    pattern = re.compile(form, re.ASCII)
    return CellType(kind + order, kind.upper(), partial(_temporal, kind, pattern), pattern)


def _list(text: str) -> Value:
    items: Value = (
        DECODER.decode(text) if text.startswith("[") else [each.strip() for each in text.split(";")]
    )
    return items


STRING = CellType("string", "STRING", str)

# Inference takes the first that fits a whole column.
CELL_TYPES = {
    each.name: each
    for each in (
        CellType("integer", "INTEGER", partial(_integer, "."), _number_pattern(".", whole=True)),
        CellType("float", "FLOAT", partial(_float, "."), _number_pattern(".", whole=False)),
        CellType("integer-comma", "INTEGER", partial(_integer, ","), _number_pattern(",", whole=True)),
        CellType("float-comma", "FLOAT", partial(_float, ","), _number_pattern(",", whole=False)),
        CellType("boolean", "BOOLEAN", _boolean, re.compile("true|false", re.IGNORECASE)),
        *(_temporal_type("date", order, form) for order, form in _DATES.items()),
        *(
            _temporal_type("localdatetime", order, f"{form}(?:(?:T|,? ){_CLOCK})?")
            for order, form in _DATES.items()
        ),
        *(
            _temporal_type("datetime", order, f"{form}[T ]{_CLOCK}{_OFFSET}")
            for order, form in _DATES.items()
        ),
        _temporal_type("localtime", "", _CLOCK)._replace(pattern=None),  # 12:30 may as well be a score
        CellType("list", "LIST", _list),
        STRING,
    )
}
