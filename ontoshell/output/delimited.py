"""CSV and TSV. Written here because Python's csv module, before 3.12, cannot tell null from ''."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ontoshell.model.values import Row, Temporal, Value
from ontoshell.output.values import float_text, json_text

# What a spreadsheet would run. A signed number is only ever a number.
_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@]|[+-](?!\d+(?:\.\d+)?\Z))")
# Either separator is quoted in both formats, and ";" too, as some spreadsheets split on it.
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]|^ | \Z|^\Z')
# In strings joined by NULs, all that either of those could match.
_MAY_NEED_CARE = re.compile(r'[",;\t\r\n]|\0[\s=@+\0-]| \0')


def delimited_chunks(
    separator: str, columns: Sequence[str], batches: Iterable[Sequence[Row]]
) -> Iterator[str]:
    pending = _lines(separator, [columns])  # held back, so that a statement that fails at once prints nothing
    for batch in batches:
        yield pending + _lines(separator, batch)
        pending = ""
    yield pending


def _lines(separator: str, rows: Sequence[Row]) -> str:
    lines = map(separator.join, zip(*map(_fields, zip(*rows, strict=True)), strict=True))
    # Readers skip an empty line, which would lose the row of a lone null.
    return "".join([f"{line}\n" if line else '""\n' for line in lines])


def _fields(column: Sequence[Any]) -> Iterable[str]:
    """A column of one plain type, the usual case, is written without a Python call for each value."""
    kinds = set(map(type, column))
    if kinds == {int} or (kinds == {float} and math.isfinite(sum(column))):
        return map(repr, column)
    if kinds == {bool}:
        return map(("false", "true").__getitem__, column)
    if kinds == {str} and not _MAY_NEED_CARE.search("\0" + "\0".join(column) + "\0"):
        return column
    return map(_field, column)


def _field(value: Value) -> str:
    if type(value) is str:
        return _quoted("'" + value if _FORMULA.match(value) else value)
    if type(value) is int:
        return str(value)
    if type(value) is float:
        return float_text(value)
    if value is None:
        return ""
    return value.text if isinstance(value, Temporal) else _quoted(json_text(value))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
