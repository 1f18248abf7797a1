"""A numeric column as a chart: a bar for each row if they are few and have names, and else a histogram."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

from rich.text import Text
from textual.binding import BindingType

from ontoshell.model.values import Node
from ontoshell.output.captions import Captions
from ontoshell.output.charts import Bin, histogram
from ontoshell.output.text import bar, clipped, padded, visible, width
from ontoshell.output.values import cell_text
from ontoshell.tui import keys
from ontoshell.tui.parts import lines, worded
from ontoshell.tui.results.fitted_text import FittedText
from ontoshell.tui.results.graph_tree import GridWanted
from ontoshell.tui.results.table import Table
from ontoshell.tuning.figures import exactly

_MOST_BARS = 100
_BINS = 24
_LONGEST_BAR = 80


class Chart(FittedText):
    BINDINGS: ClassVar[list[BindingType]] = keys.CHART.bindings

    def __init__(self, heading: str, bars: Sequence[tuple[str, float]]) -> None:
        super().__init__(partial(_chart_text, heading, bars))

    def action_grid(self) -> None:
        self.post_message(GridWanted())


def chart_of(table: Table, cursor: int, captions: Captions) -> Chart | None:
    """Of the column under the cursor or, if that has no numbers, of the last one that has."""
    every = range(len(table.columns))
    column = next(
        (at for at in (cursor, *every[::-1]) if any(_is_finite(row[at]) for row in table.rows)), None
    )
    if column is None:
        return None
    rows: list[Any] = [row for row in table.rows if _is_finite(row[column])]
    skipped = len(table.rows) - len(rows)
    note = f", without {exactly(skipped, 'row')} with no number" if skipped else ""
    others = sorted((at for at in every if at != column), key=lambda at: _is_finite(rows[0][at]))
    name = visible(table.columns[column])
    if others and len(rows) <= _MOST_BARS:
        names = (row[others[0]] for row in rows)
        titles = [captions.of(each) if isinstance(each, Node) else cell_text(each) for each in names]
        bars = [(title, row[column]) for title, row in zip(titles, rows, strict=True)]
        return Chart(f"{name} by {visible(table.columns[others[0]])}{note}", bars)
    numbers = [row[column] for row in rows]
    whole = all(type(number) is int for number in numbers)
    return Chart(
        f"Rows by {name}{note}", [(_range(each, whole), each.size) for each in histogram(numbers, _BINS)]
    )


def _is_finite(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _range(bin_: Bin, whole: bool) -> str:
    if not whole:
        return f"{_figure(bin_.low)} to under {_figure(bin_.high)}"
    return _figure(bin_.low) + (f" to {_figure(bin_.high - 1)}" if bin_.high - bin_.low > 1 else "")


def _figure(number: float) -> str:
    return f"{number:,}" if type(number) is int else f"{number:,.10g}"


def _chart_text(heading: str, bars: Sequence[tuple[str, float]], columns: int) -> Text:
    """A negative number's bar is as long as its size, in the colour of errors."""
    titles = [clipped(title, max(8, columns // 3)) for title, _ in bars]
    title_cells, figure_cells = max(map(width, titles)), max(len(_figure(number)) for _, number in bars)
    cells = max(1, min(_LONGEST_BAR, columns - title_cells - figure_cells - 3))
    largest = max(abs(number) for _, number in bars) or 1
    rows = (
        Text.assemble(
            padded(title, title_cells),
            (f"  {_figure(number):>{figure_cells}} ", "number"),
            (
                bar(max(abs(number) / largest, bool(number) / 8 / cells), cells),
                "error" if number < 0 else "bar",
            ),
        )
        for title, (_, number) in zip(titles, bars, strict=True)
    )
    return lines(worded(heading, "header"), *rows)
