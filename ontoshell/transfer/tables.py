"""A CSV or JSON file as named columns, a batch of rows at a time."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple, Protocol

from ontoshell.files.csv_records import (
    SEPARATORS,
    Dialect,
    Record,
    declared_separator,
    folded,
    is_padded,
    records,
)
from ontoshell.files.json_values import json_items
from ontoshell.files.source import Source
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.store.writing import BATCH_SIZE

_HEAD_LINES = 50
_NUMBER_OR_DATE = re.compile(r"[-+]?\d[\d.,:/ T-]*")
_TOTAL = re.compile(r"\s*(grand |sub)?(totals?|sum|summe|gesamt)\s*:?\s*", re.IGNORECASE)
_OPTION = "--separator"


@frozen
class Layout:
    """What the user says of a CSV file."""

    separator: str | None = None
    skip: int = 0  # lines at the top
    footer: int | None = None  # rows at the bottom
    header: tuple[str, ...] = ()  # for a file that has none
    overflow: str | None = None  # the column whose values have separators but no quotes
    backslash_quotes: bool = False


class Batch(NamedTuple):
    lines: Sequence[int]
    columns: dict[str, Sequence[Any]]  # None where a row has no value


class Table(Protocol):
    source: Source
    separator: str | None  # None for JSON, whose values have types
    names: list[str]  # those of a JSON file are known once it has been read
    notices: dict[str, str]  # by topic

    def batches(self) -> Iterator[Batch]: ...


def open_table(source: Source, layout: Layout) -> Table:
    name = source.name.lower().removesuffix(".gz")
    if name.endswith((".json", ".jsonl", ".ndjson")):
        return JsonTable(source)
    looks_like_json = re.match(r'\s*(\[\s*[{\]]|\{\s*["}])', next(source.chunks(), ""))
    return JsonTable(source) if looks_like_json else CsvTable(source, layout)


class JsonTable:
    separator: str | None = None

    def __init__(self, source: Source) -> None:
        if not any(chunk.strip() for chunk in source.chunks()):
            raise StatementError(f"{source.name} is empty.")
        self.source = source
        self.names: list[str] = []
        self.notices: dict[str, str] = {}

    def batches(self) -> Iterator[Batch]:
        for batch in self.source.batches(json_items(self.source), BATCH_SIZE):
            for line, row in batch:
                if not isinstance(row, dict):
                    raise StatementError(
                        f"Line {line} of {self.source.name} is not a JSON object. An import takes an array "
                        "of objects, or one object on each line."
                    )
            lines, rows = zip(*batch, strict=True)
            names = dict.fromkeys(chain.from_iterable(rows))
            self.names = list(dict.fromkeys([*self.names, *names]))
            yield Batch(lines, {name: [row.get(name) for row in rows] for name in names})


class CsvTable:
    def __init__(self, source: Source, layout: Layout) -> None:
        self.source = source
        self.notices: dict[str, str] = {}
        self._skip, self._has_header = layout.skip, not layout.header
        self._footer = layout.footer
        head = list(islice(source.lines(), layout.skip, layout.skip + _HEAD_LINES))
        if declared := head and declared_separator(head[0]):
            self._skip, head = self._skip + 1, head[1:]
        separator = layout.separator or declared or self._detect_separator(head)
        self.separator: str | None = separator
        first = next((line for line in head if line.strip(" \r\n" + separator)), "")
        self._dialect = Dialect(separator, is_padded(first, separator), _OPTION, layout.backslash_quotes)
        top = list(islice(self._records(), _HEAD_LINES))
        if not top:
            raise StatementError(f"{source.name} is empty.")
        self._header = top[0][1] if self._has_header else None
        self.names = list(layout.header) or self._read_header(top)
        if twice := next((name for name in self.names if self.names.count(name) > 1), None):
            raise StatementError(
                f'{source.name} has two columns called "{twice}". Rename one, or replace the header with '
                f"--skip {top[0][0]} --header NAME,NAME,…"
            )
        self._overflow = self.names.index(column_named(self, layout.overflow)) if layout.overflow else None

    def batches(self) -> Iterator[Batch]:
        width = len(self.names)
        for batch in self.source.batches(self._rows(), BATCH_SIZE):
            lines, rows = zip(*batch, strict=True)
            if self._header in rows and width > 1:
                line = lines[rows.index(self._header)]
                raise StatementError(f"Line {line} of {self.source.name} repeats the header. Remove it.")
            if set(map(len, rows)) != {width}:
                rows = tuple(self._fitted(line, row) for line, row in batch)
            yield Batch(lines, dict(zip(self.names, zip(*rows, strict=True), strict=True)))

    def _rows(self) -> Iterator[tuple[int, Record]]:
        found = islice(self._records(), self._has_header, None)
        held = deque(islice(found, 1 if self._footer is None else self._footer))
        for each in found:
            held.append(each)
            yield held.popleft()
        for line, row in held if self._footer is None else ():
            if _TOTAL.fullmatch(first := next(filter(None, row), "")):
                raise StatementError(
                    f'Line {line} of {self.source.name}, the last, begins with "{first}". Add --footer 1 to '
                    "leave it out, or --footer 0 to keep it."
                )
            yield line, row

    def _records(self) -> Iterator[tuple[int, Record]]:
        lines = chain(["\n"] * self._skip, islice(self.source.lines(), self._skip, None))
        return records(lines, self._dialect, self.source.name)

    def _fitted(self, line: int, row: Record) -> Record:
        width, place = len(self.names), f"Line {line} of {self.source.name}"
        if (at := self._overflow) is not None and (extra := len(row) - len(self._header or self.names)) > 0:
            joined = self._dialect.separator.join(field or "" for field in row[at : at + extra + 1])
            row = [*row[:at], joined, *row[at + extra + 1 :]]
        if any(field and field.strip() for field in row[width:]):
            raise StatementError(
                f"{place} has {len(row)} fields, and the header has {width}. A value that holds the "
                "separator must be in double quotes. If all are in one column, name it with --overflow."
            )
        if len(row) == 1 < width:
            raise StatementError(
                f'{place} has only the one field "{(row[0] or "")[:40]}", and the header has {width}. Remove '
                "it, or at the file's end use --footer, if it is no row. Else add its separators."
            )
        if len(row) < width:
            self.notices.setdefault("short", f"{place} has fewer fields than the header; the rest are empty.")
        return [*row, *[None] * width][:width]

    def _detect_separator(self, head: list[str]) -> str:
        """The one that splits the most lines, and of those the one that splits them most evenly."""

        def fit(separator: str) -> tuple[bool, int]:
            widths: list[int] = []
            with suppress(StatementError):  # the wrong separator, or the head ends inside quotes
                widths.extend(len(record) for _, record in records(iter(head), Dialect(separator), ""))
            usual = max(widths, key=widths.count, default=1)
            splits_header = bool(widths) and widths[0] > 1
            return splits_header, widths.count(widths[0] if splits_header else usual) * (
                splits_header or usual > 1
            )

        fits = {separator: fit(separator) for separator in SEPARATORS}
        best = [separator for separator in fits if fits[separator] == max(fits.values())]
        if not fits[best[0]][0] and fits[best[0]][1] * 2 < len(head):
            return ","
        if len(best) > 1 and fits[best[0]][0]:
            choices = " or ".join(f"{_OPTION} {SEPARATORS[each]}" for each in best)
            raise StatementError(f"The separator of {self.source.name} is unclear. Give {choices}.")
        return best[0]

    def _read_header(self, top: list[tuple[int, Record]]) -> list[str]:
        name, (line, fields) = self.source.name, top[0]
        names = [(field or "").strip() for field in fields]
        filled = [(number, sum(map(bool, record))) for number, record in top]
        fullest = max(count for _, count in filled)
        if sum(map(bool, names)) == 1 < fullest and (len(names) == 1 or names[0]):
            header = next(number for number, count in filled if count == fullest)
            raise StatementError(
                f"Line {line} of {name} has one field, and line {header} has {fullest}. If that is the "
                f"header, add --skip {header - 1}. If the file has one column, put its values in quotes."
            )
        if _NUMBER_OR_DATE.fullmatch(names[0]):
            raise StatementError(
                f'Line {line} of {name} begins with "{names[0]}", so it seems to be no header. Name the '
                "columns with --header NAME,NAME,…, and add --skip 1 if it is one."
            )
        while len(names) > 1 and not names[-1]:  # A separator at the end of each line adds no column.
            names.pop()
        for at, each in enumerate(names):
            if not each:
                names[at] = f"column{at + 1}"
                self.notices[names[at]] = (
                    f"Column {at + 1} of {name} has no name, so it is called {names[at]}."
                )
        return names


def column_named(table: Table, wanted: str) -> str:
    """Letter case does not count, where that leaves no doubt."""
    near = [wanted] if wanted in table.names else [n for n in table.names if folded(n) == folded(wanted)]
    if len(near) != 1:
        raise StatementError(
            f'{table.source.name} has no column "{wanted}". It has {", ".join(table.names)}.'
        )
    return near[0]
