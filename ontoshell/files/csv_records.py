"""How CSV text becomes records, for LOAD CSV and for imports.

The `csv` module is of no use here: it cannot tell an empty field, which is null, from `""`, which is not.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from ontoshell.model.errors import StatementError

Record: TypeAlias = Sequence[str | None]

_UP_TO_CLOSING_QUOTE = re.compile(r'(?:[^"]++|"")*+')
SEPARATORS = {",": "','", ";": "';'", "\t": r"'\t'", "|": "'|'"}


class Dialect(NamedTuple):
    separator: str
    padded: bool = False  # a space follows each separator, and is no part of the next field
    option: str = "FIELDTERMINATOR"  # how the user names another separator


def declared_separator(first_line: str) -> str | None:
    """From a line such as `sep=;`, which Excel reads and writes."""
    declared = re.fullmatch(r"sep=(.)\n", first_line)
    return declared[1] if declared else None


def is_padded(header_line: str, separator: str) -> bool:
    return 0 < header_line.count(separator) == header_line.count(separator + " ")


def folded(header: str) -> str:
    """What two spellings of one header have in common."""
    return header.strip().casefold()


def records(lines: Iterator[str], dialect: Dialect, name: str) -> Iterator[tuple[int, Record]]:
    """Each record with the number of its first line. Those with nothing but separators are left out."""
    separator = dialect.separator
    numbered, blank = enumerate(lines, 1), " \n" + separator
    for number, line in numbered:
        if not line.strip(blank):
            continue
        if dialect.padded or '"' in line:
            yield number, _split(line, numbered, dialect, f"Line {number} of {name}")
        else:
            fields = line.removesuffix("\n").split(separator)
            yield number, [field or None for field in fields] if "" in fields else fields


def _split(line: str, more: Iterator[tuple[int, str]], dialect: Dialect, place: str) -> Record:
    separator = dialect.separator
    fields: list[str | None] = []
    position = 0
    while True:
        while dialect.padded and line.startswith(" ", position):
            position += 1
        if line.startswith('"', position):
            parts = []
            position += 1
            while (inside := _UP_TO_CLOSING_QUOTE.match(line, position)) and inside.end() == len(line):
                parts.append(inside[0])
                position, (_, line) = 0, next(more, (0, ""))
                if not line:
                    raise StatementError(f"{place} opens a quoted field that is never closed.")
            assert inside is not None  # The pattern matches the empty string.
            fields.append("".join([*parts, inside[0]]).replace('""', '"'))
            end = inside.end() + 1
            if not line.startswith(separator, end):
                if rest := line[end:].strip(" \n"):
                    raise StatementError(
                        f"{place} has text after a closing quote. {_after_quote(rest[0], dialect)}"
                    )
                return fields
        else:
            end = line.find(separator, position)
            fields.append((line[position:].removesuffix("\n") if end < 0 else line[position:end]) or None)
            if end < 0:
                return fields
        position = end + len(separator)


def _after_quote(character: str, dialect: Dialect) -> str:
    if character in SEPARATORS:
        return f"If that is the separator, add {dialect.option} {SEPARATORS[character]}."
    return 'Inside a quoted field, write a quote as "".'
