"""Inferring a column's type from all of its cells, and reading them as that type."""

import json
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ontoshell.model.errors import StatementError
from ontoshell.model.values import Value
from ontoshell.store.census import type_name
from ontoshell.transfer.cell_types import CELL_TYPES, STRING, CellType

_PLAIN_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,14}")
_SHORT_YEAR = re.compile(r"\d\d?/\d\d?/\d\d|\d\d([.-])(\d\d|[A-Za-z]{3})\1\d\d")
_WITH_UNIT = re.compile(r"-?[$€£¥] ?[\d.,]+|-?[\d.,]+ ?([$€£¥%]|[a-z]{1,3})")
_NULL_WORDS = frozenset({"null", "none", "nil", "na", "n/a", "#n/a", r"\n", "-"})
_NUMBERS = ("INTEGER", "FLOAT")


class Cell(NamedTuple):
    line: int
    text: str

    def __str__(self) -> str:
        return f'"{self.text[:40]}" in line {self.line}'


class Column:
    """`separator` is that of its CSV file, or None in JSON, where only dates and times hide in strings."""

    def __init__(self, name: str, file: str, separator: str | None, nulls: Collection[str]) -> None:
        self.name = name
        self.type: CellType | None = None  # None keeps JSON's values as they are
        self.note = ""
        self.example: Any = None
        self.value_types = Counter[str]()  # of the cells that are not empty, before they are converted
        self._file, self._separator = file, separator
        self._nulls = {*nulls, ""} if separator else set(nulls)  # JSON has null for that
        inferred = (each for each in CELL_TYPES.values() if each.pattern)
        self._fitting = [each for each in inferred if separator or "date" in each.name]
        self._misfit: tuple[Cell, CellType] | None = None  # what ended the last type that fitted
        self._null_word: Cell | None = None
        self._disputed: Cell | None = None  # two types that fit read it differently
        self._has_values = self._has_huge_integer = False

    @property
    def filled(self) -> int:
        return self.value_types.total()

    @property
    def stored_types(self) -> Counter[str]:
        if self.type is None:
            return self.value_types
        return Counter({"LIST<STRING>" if self.type.name == "list" else self.type.stored_as: self.filled})

    def observe(self, lines: Sequence[int], cells: Sequence[Any]) -> None:
        if self._separator is None:
            values = [cell for cell in cells if cell is not None]
            self._has_huge_integer |= any(type(each) is int and abs(each) > 2**53 for each in values)
            self.value_types.update(type_name(each) for each in values if type(each) is not str)
            self.example = values[0] if values and self.example is None else self.example
            cells = [cell if type(cell) is str else None for cell in cells]
            self._refuse_nul(lines, cells)
        counts = Counter(cells)
        texts = {
            cell: text for cell in counts if cell is not None and (text := cell.strip()) not in self._nulls
        }
        if texts:
            self.value_types["STRING"] += sum(map(counts.__getitem__, texts))
            self.example = next(iter(texts)) if self.example is None else self.example
            if self._fitting:
                self._narrow(texts, lines, cells)

    def infer(self, present: str = "") -> None:
        """`present` is the type that the property has in the graph, which wins if every cell fits it."""
        if present == "STRING" and self._separator and self._has_values and self._fitting:
            self.type, self.note = STRING, "as it is in the graph"
        elif set(self.value_types) - {"STRING"}:
            kinds = {"FLOAT" if each == "NON-FINITE" else each for each in self.value_types}
            floats = kinds == set(_NUMBERS) or (kinds, present) == ({"INTEGER"}, "FLOAT")
            self.type = CELL_TYPES["float"] if floats and not self._has_huge_integer else None
        elif present == "STRING" or self._null_word or not (self._fitting and self._has_values):
            self.type, self.note = STRING, self._why_text()
        else:
            self.type = next((each for each in self._fitting if each.stored_as == present), self._fitting[0])

    def doubt(self) -> tuple[Cell, list[CellType]] | None:
        """After `infer`: a cell whose meaning only the user can tell, and the types that it may have."""
        cell, chosen = self._disputed, self.type
        if chosen is None or chosen is STRING:
            return None
        # Where the comma is the decimal sign, files are saved with semicolons.
        semicolons = self._separator == ";"
        if chosen.name.endswith("-comma") and not semicolons:
            return (cell, [chosen, STRING]) if cell else None
        if cell is None or (chosen.name == "float" and "," not in cell.text and not semicolons):
            return None
        rivals = [each for each in self._fitting if _convention(each) != _convention(chosen)]
        rivals = [each for each in rivals[:1] if each.read(cell.text) != chosen.read(cell.text)]
        return (cell, [chosen, *rivals, STRING]) if rivals else None

    def read(self, lines: Sequence[int], cells: Sequence[Any]) -> list[Value]:
        if self.type is None:
            return [None if type(cell) is str and cell.strip() in self._nulls else cell for cell in cells]
        if self._separator is None:
            cells = [
                each if each is None or type(each) is str else json.dumps(each, ensure_ascii=False)
                for each in cells
            ]
        read, nulls, as_text = self.type.read, self._nulls, self.type is STRING
        values: dict[str | None, Value] = dict.fromkeys(cells)
        try:
            for cell in values:
                if cell is not None and (text := cell.strip()) not in nulls:
                    values[cell] = cell if as_text else read(text)
        except ValueError:
            why = f", {self.note}" if self.note else ""
            raise StatementError(
                f'Line {lines[cells.index(cell)]} of {self._file} has "{text[:40]}" in the column '
                f"{self.name}, which is read as {self.type.name}{why}."
            ) from None
        return list(map(values.__getitem__, cells))

    def _refuse_nul(self, lines: Sequence[int], cells: Sequence[str | None]) -> None:
        if "\0" in "".join(filter(None, cells)):
            line = next(line for line, cell in zip(lines, cells, strict=True) if cell and "\0" in cell)
            raise StatementError(
                f"Line {line} of {self._file} has a NUL in {self.name}, which PostgreSQL can't hold."
            )

    def _narrow(self, texts: dict[str, str], lines: Sequence[int], cells: Sequence[Any]) -> None:
        numbers = [each for each in self._fitting if each.stored_as in _NUMBERS]
        if numbers and all(map(_PLAIN_INTEGER.fullmatch, texts.values())):  # common, and alike in all of them
            self._fitting, self._has_values = numbers, True
            return
        for cell, text in texts.items():
            if text.lower() in _NULL_WORDS:
                self._null_word = self._null_word or Cell(lines[cells.index(cell)], text)
                continue
            readings = _readings(self._fitting, text)
            if not readings:
                if usual := self._fitting[0] if self._has_values else _usual_type(self._fitting, texts):
                    self._misfit = Cell(lines[cells.index(cell)], text), usual
                self._fitting = []
                return
            if len(readings) < len(self._fitting):
                self._fitting = [each for each, _ in readings]
            if self._disputed is None and _is_disputed(readings):
                self._disputed = Cell(lines[cells.index(cell)], text)
            self._has_values = True

    def _why_text(self) -> str:
        if self._misfit and re.fullmatch(r"0\d+", self._misfit[0].text):
            return f"{self._misfit[0]} has a leading zero"
        if self._misfit:
            return f"{self._misfit[0]} is no {self._misfit[1].stored_as.lower()}"
        if self._null_word and self._fitting and self._has_values:
            kind = self._fitting[0].stored_as.lower()
            return f"{kind} but for {self._null_word}: see --null"
        if self._null_word:
            return f"has {self._null_word}: see --null"
        if _WITH_UNIT.fullmatch(str(self.example)):
            return "a number with a unit stays text"
        return "a date needs a year of four digits" if _SHORT_YEAR.fullmatch(str(self.example)) else ""


def _convention(type_: CellType) -> str:
    return type_.name.partition("-")[2]


def _readings(types: Sequence[CellType], text: str) -> list[tuple[CellType, Value]]:
    readings = []
    for each in types:
        if each.pattern and each.pattern.fullmatch(text):
            try:
                readings.append((each, each.read(text)))
            except ValueError:
                continue
    return readings


def _usual_type(types: Sequence[CellType], texts: dict[str, str]) -> CellType | None:
    """The one that half or more of the first cells have."""
    sample = list(islice(texts.values(), 20))
    found = [readings[0][0] for text in sample if (readings := _readings(types, text))]
    return found[0] if len(found) * 2 >= len(sample) else None


def _is_disputed(readings: Sequence[tuple[CellType, Value]]) -> bool:
    """The first reading needs a decimal comma, or that of another convention gives another value."""
    first, value = readings[0]
    if first.name.endswith("-comma"):
        return True
    rival = next((other for each, other in readings if _convention(each) != _convention(first)), value)
    return rival != value and value == value  # NaN equals nothing
