"""A CSV file as the values of LOAD CSV's variable.

The columns that the statement reads tell how the file was meant: another separator or another spelling of
a header is followed, with a notice, where they leave no doubt. Where they do, the file is refused.
"""

import os
import re
from collections.abc import Callable, Iterator
from io import TextIOWrapper
from itertools import chain, islice
from typing import IO, TextIO, TypeAlias

import orjson

from ontoshell.compiler.values.codec import checked_key
from ontoshell.files.archives import unpacked
from ontoshell.files.csv_records import (
    SEPARATORS,
    Dialect,
    Record,
    declared_separator,
    folded,
    is_padded,
    records,
)
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen

Column: TypeAlias = str | int  # a header, or a position
_HEAD_LINES = 20
_NUMBER = re.compile(r"\s*+(?:[+-]?(?:(?:\d++\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|Infinity)|NaN)?\s*", re.ASCII)
_RESAVE = 'save it as "CSV UTF-8"'


@frozen
class CsvReader:
    """`columns` are those that the statement reads, and `numeric` those that it converts to numbers."""

    headers: bool
    separator: str | None
    columns: set[Column]
    numeric: set[Column]
    notices: list[str]
    on_progress: Callable[[int, int], None] | None
    backslash_quotes: bool = False

    @property
    def keys(self) -> set[str]:
        return {column for column in self.columns if isinstance(column, str)}

    def read(self, packed: IO[bytes], name: str) -> Iterator[tuple[int, bytes]]:
        """The line number and the JSON of each record."""
        size = packed.seek(0, os.SEEK_END)
        with unpacked(packed, name) as file:
            lines = self._lines(
                TextIOWrapper(file, "utf-8-sig", newline=""), name, lambda: (packed.tell(), size)
            )
            head = list(islice(lines, _HEAD_LINES))
            separator = self.separator
            if head and (declared := declared_separator(head[0])):
                separator, head[0] = separator or declared, "\n"
            dialect = self._dialect(head, separator, name)._replace(backslash_quotes=self.backslash_quotes)
            found = records(chain(head, lines), dialect, name)
            if not self.headers:
                positions = {
                    at: f"at position {at}" for at in self.numeric if isinstance(at, int) and at >= 0
                }
                found = self._noting_lost_numbers(found, positions, name)
                yield from ((line, orjson.dumps(record)) for line, record in found)
            elif first := next(found, None):
                keys = self._keys(first[1], name)
                positions = {at: f'"{key}"' for at, key in enumerate(keys) if key in self.numeric}
                yield from self._as_maps(self._noting_lost_numbers(found, positions, name), keys, name)

    def _noting_lost_numbers(
        self, found: Iterator[tuple[int, Record]], titles: dict[int, str], name: str
    ) -> Iterator[tuple[int, Record]]:
        """Cypher makes a null of `1,000` or `12 kg` without a word, and an import would lose the value."""
        positions = sorted(titles)
        for numbered in found:
            line, record = numbered
            for at in positions:
                field = record[at] if at < len(record) else None
                if field and not ((field.isdigit() and field.isascii()) or _NUMBER.fullmatch(field)):
                    self.notices.append(
                        f"The column {titles[at]} of {name} has text that toInteger() and toFloat() turn "
                        f'into null, first "{field[:40]}" in line {line}.'
                    )
                    positions = [other for other in positions if other != at]
            yield numbered

    def _lines(self, file: TextIO, name: str, progress: Callable[[], tuple[int, int]]) -> Iterator[str]:
        try:
            while lines := file.readlines(1 << 20):
                if "\0" in "".join(lines):
                    raise StatementError(f"{name} holds the character NUL, so it is not text: {_RESAVE}.")
                if self.on_progress:
                    self.on_progress(*progress())
                yield from lines
        except UnicodeDecodeError:
            raise StatementError(f"{name} is not UTF-8 text: {_RESAVE}.") from None

    def _dialect(self, head: list[str], named: str | None, name: str) -> Dialect:
        filled = [(number, line) for number, line in enumerate(head, 1) if line.strip(" \r\n,;\t")]
        if not filled:
            return Dialect(named or ",")
        first, separator = filled[0][1], named or ","
        others = [other for other in SEPARATORS if other != separator and other in first]
        if self.headers and self.keys:
            if not self._has_wanted(first, separator):
                separator = self._find_header(filled, others, named, name)
        elif others and separator not in first and not named and (self.headers or self.columns - {0}):
            raise StatementError(
                f"The first line of {name} has no comma. If its separator is {SEPARATORS[others[0]]}, add "
                f"FIELDTERMINATOR {SEPARATORS[others[0]]}; if it is one field, add FIELDTERMINATOR ','."
            )
        padded = self.headers and is_padded(first, separator)
        return Dialect(separator, padded)

    def _find_header(
        self, filled: list[tuple[int, str]], others: list[str], named: str | None, name: str
    ) -> str:
        """The separator, when the expected one gives none of the wanted columns."""
        fitting = [other for other in others if self._has_wanted(filled[0][1], other)]
        if len(fitting) == 1 and not named:
            self.notices.append(f"{name} was read with FIELDTERMINATOR {SEPARATORS[fitting[0]]}.")
            return fitting[0]
        if fitting:
            raise StatementError(f"{name} seems to need FIELDTERMINATOR {SEPARATORS[fitting[0]]}.")
        for number, line in filled[1:]:
            if any(self._has_wanted(line, each) for each in (named or ",", *SEPARATORS)):
                raise StatementError(
                    f"The headers of {name} seem to be in line {number}: remove the lines above it."
                )
        return named or ","

    def _has_wanted(self, line: str, separator: str) -> bool:
        return not {*map(folded, self.keys)}.isdisjoint(map(folded, line.replace('"', "").split(separator)))

    def _keys(self, headers: Record, name: str) -> list[str]:
        keys = [checked_key(header or "") for header in headers]
        for key in sorted(self.keys - set(keys)):
            near = [each for each in keys if folded(each) == folded(key) and each not in self.keys]
            if len(near) > 1:
                raise StatementError(
                    f'{name} has no column "{key}", but has both "{near[0]}" and "{near[1]}".'
                )
            if near:
                keys[keys.index(near[0])] = key
                self.notices.append(f'The column "{near[0]}" of {name} was read as "{key}".')
            else:
                self.notices.append(f'{name} has no column "{key}", so it was null in every row.')
        if twice := next((key for key in sorted(self.keys) if keys.count(key) > 1), None):
            raise StatementError(f'{name} has two columns called "{twice}". Rename one of them.')
        return keys

    def _as_maps(
        self, found: Iterator[tuple[int, Record]], keys: list[str], name: str
    ) -> Iterator[tuple[int, bytes]]:
        width, overfull, nameless = len(keys), [], "" in keys
        for line, record in found:
            if len(record) != width:
                if any(record[width:]):
                    overfull.append(line)
                record = [*record, *[None] * width][:width]
            fields = dict(zip(keys, record, strict=True))
            if nameless and fields[""] is None:  # A separator at the end of each line adds no column.
                del fields[""]
            yield line, orjson.dumps(fields)
        if overfull:
            self.notices.append(
                f"{name} has more fields than headers in {len(overfull):,} of its lines, first in line "
                f"{overfull[0]}. The extra fields were left out."
            )
