"""How CSV text becomes records, for LOAD CSV and for imports.

The `csv` module is of no use here: it cannot tell an empty field, which is null, from `""`, which is not.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple, TypeAlias

from ontoshell.model.errors import StatementError

Record: TypeAlias = Sequence[str | None]

_UP_TO_CLOSING_QUOTE = re.compile(r'(?:[^"]++|"")*+')
_UP_TO_UNESCAPED_QUOTE = re.compile(r'(?:[^"\\]++|""|\\["\\]?)*+')
_ESCAPE = re.compile(r'"(")|\\(["\\])')
_LINE_END = "\r\n"
_LINES_AHEAD = 50  # how long a field is taken to be, when testing whether \" is an escape
_BACKSLASH_HINT = 'If the file writes a quote as \\", add --backslash-quotes.'
SEPARATORS = {",": "','", ";": "';'", "\t": r"'\t'", "|": "'|'"}


class Dialect(NamedTuple):
    separator: str
    padded: bool = False  # a space follows each separator, and is no part of the next field
    option: str = "FIELDTERMINATOR"  # how the user names another separator
    backslash_quotes: bool = False


def declared_separator(first_line: str) -> str | None:
    """From a line such as `sep=;`, which Excel reads and writes."""
    declared = re.fullmatch(r"sep=(.)(?:\r\n?|\n)", first_line)
    return declared[1] if declared else None


def is_padded(header_line: str, separator: str) -> bool:
    return 0 < header_line.count(separator) == header_line.count(separator + " ")


def folded(header: str) -> str:
    """What two spellings of one header have in common."""
    return header.strip().casefold()


def records(lines: Iterator[str], dialect: Dialect, name: str) -> Iterator[tuple[int, Record]]:
    """Each record with the number of its first line. `lines` keep their ends, as a quoted field does.

    Empty rows are left out. Spaces count as a value only in a row that has as many fields as the first.
    """
    separator, width = dialect.separator, 0
    numbered: Iterator[tuple[int, str]] = enumerate(lines, 1)
    source, blank = numbered, " " + _LINE_END + separator
    while each := next(numbered, None):
        number, line = each
        if not line.strip(blank) and (
            dialect.padded or line.count(separator) + 1 != width or not line.strip(_LINE_END + separator)
        ):
            continue
        record: Record
        if '"' in line and ('\\"' in line or line.count('"') % 2) and not dialect.backslash_quotes:
            ahead = list(islice(numbered, _LINES_AHEAD))
            _refuse_escaped_quotes(line, ahead, dialect, width, f"Line {number} of {name}")
            numbered = chain(ahead, source)
        if dialect.padded or '"' in line:
            record = _split(line, numbered, dialect, f"Line {number} of {name}")[0]
        else:
            fields = line.rstrip(_LINE_END).split(separator)
            record = [field or None for field in fields] if "" in fields else fields
        width = width or len(record)
        yield number, record


def _refuse_escaped_quotes(
    line: str, ahead: Sequence[tuple[int, str]], dialect: Dialect, width: int, place: str
) -> None:
    """`"C:\\",4` has a backslash before a closing quote. It is an escape if only that reading fits."""

    def misfit(escapes: bool) -> tuple[bool, bool, bool]:
        try:
            fields, has_stray_quote = _split(
                line, iter(ahead), dialect._replace(backslash_quotes=escapes), place
            )
        except StatementError:
            return True, True, True
        return False, bool(width) and len(fields) != width, has_stray_quote

    # Where the row's width tells nothing, as in a ragged file, the quote that is left over does.
    plain = misfit(False)
    if any(plain) and (escaped := misfit(True)) < plain and not escaped[2]:
        raise StatementError(f'{place} has \\" inside a quoted field. {_BACKSLASH_HINT}')


def _split(line: str, more: Iterator[tuple[int, str]], dialect: Dialect, place: str) -> tuple[Record, bool]:
    """The fields, and whether one that is not quoted holds a quote."""
    separator = dialect.separator
    quoted = _UP_TO_UNESCAPED_QUOTE if dialect.backslash_quotes else _UP_TO_CLOSING_QUOTE
    fields: list[str | None] = []
    position, has_stray_quote = 0, False
    while True:
        while dialect.padded and line.startswith(" ", position):
            position += 1
        if line.startswith('"', position):
            parts = []
            position += 1
            while (inside := quoted.match(line, position)) and inside.end() == len(line):
                parts.append(inside[0])
                position, (_, line) = 0, next(more, (0, ""))
                if not line:
                    raise StatementError(f"{place} opens a quoted field that is never closed.")
            assert inside is not None  # The pattern matches the empty string.
            text = "".join([*parts, inside[0]])
            fields.append(_ESCAPE.sub(r"\1\2", text) if dialect.backslash_quotes else text.replace('""', '"'))
            end = inside.end() + 1
            if not line.startswith(separator, end):
                if rest := line[end:].strip(" " + _LINE_END):
                    advice = _BACKSLASH_HINT if text.endswith("\\") else _after_quote(rest[0], dialect)
                    raise StatementError(f"{place} has text after a closing quote. {advice}")
                return fields, has_stray_quote
        else:
            end = line.find(separator, position)
            field = line[position:].rstrip(_LINE_END) if end < 0 else line[position:end]
            fields.append(field or None)
            has_stray_quote = has_stray_quote or '"' in field
            if end < 0:
                return fields, has_stray_quote
        position = end + len(separator)


def _after_quote(character: str, dialect: Dialect) -> str:
    if character in SEPARATORS:
        return f"If that is the separator, add {dialect.option} {SEPARATORS[character]}."
    return 'Inside a quoted field, write a quote as "".'
