"""Hand-written SQL as a variant: its `$names` become placeholders, and its cells become Cypher values."""

import datetime
import re
from decimal import Decimal
from functools import cache
from typing import Any, NamedTuple

from psycopg.types.json import Jsonb

from ontoshell.model.values import Parameters, Temporal, Value

_TOKEN = re.compile(
    r"""(?P<comment> --[^\n]* | /\*.*?\*/ )
      | [eE]'(?:[^'\\]|\\.|'')*' | '[^']*' | "[^"]*"
      | (?P<tag> \$(?:[^\W\d]\w*)?\$ ) .*? (?P=tag)
      | \$ (?P<name> \w+ )
      | \w[\w$]* | \S""",
    re.VERBOSE | re.DOTALL,
)


class Sql(NamedTuple):
    text: str
    names: tuple[str, ...]  # of `$1`, `$2`, …

    def arguments(self, parameters: Parameters) -> list[Any]:
        return [_argument(parameters[name]) for name in self.names]


@cache
def parse_sql(written: str) -> Sql:
    """One statement only: a second could commit what the benchmark means to roll back."""
    names: dict[str, int] = {}
    ended = False

    def rewrite(token: re.Match[str]) -> str:
        nonlocal ended
        if token[0] == ";":
            ended = True
            return ""
        if ended and not token["comment"]:
            raise ValueError("must be one statement.")
        return f"${names.setdefault(token['name'], len(names) + 1)}" if token["name"] else token[0]

    return Sql(_TOKEN.sub(rewrite, written), tuple(names))


def cypher_value(cell: Any) -> Value:
    match cell:
        case None | bool() | int() | float() | str():
            return cell
        case Decimal():
            return int(cell) if cell.is_finite() and cell == int(cell) else float(cell)
        case list() | tuple():
            return [cypher_value(item) for item in cell]
        case dict():
            return {key: cypher_value(item) for key, item in cell.items()}
        case datetime.date() | datetime.time():
            return temporal(cell)
    return str(cell)


def temporal(moment: datetime.date | datetime.time) -> Temporal:
    """Spelled as Cypher spells it, which leaves out zero seconds and calls UTC "Z"."""
    if not isinstance(moment, datetime.datetime | datetime.time):
        return Temporal("date", moment.isoformat())
    precision = (
        "microseconds" if moment.microsecond % 1000 else "milliseconds" if moment.microsecond else "auto"
    )
    text = moment.isoformat(timespec=precision if moment.second or moment.microsecond else "minutes")
    text = text.replace("+00:00", "Z")
    if isinstance(moment, datetime.time):
        return Temporal("time" if moment.tzinfo else "localtime", text)
    return Temporal("datetime" if moment.tzinfo else "localdatetime", text)


def _argument(value: Value) -> Any:
    if isinstance(value, Temporal):
        return value.text
    if isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict) for item in value)):
        return Jsonb(value)
    return value
