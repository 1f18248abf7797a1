"""Rows as a ruled table, aligned by terminal cells, in bounded memory."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ontoshell.model.values import Row
from ontoshell.output.text import padded, visible, width
from ontoshell.output.values import cell_text

_ROWS_MEASURED_AT_ONCE = 10_000
_WIDEST_PADDING = 500  # one huge value overhangs its column, instead of padding every other row to match


def table_chunks(columns: Sequence[str], batches: Iterable[Sequence[Row]]) -> Iterator[str]:
    """If a later block of rows needs wider columns, the table is closed and starts again with its header."""
    header = [visible(column) for column in columns]
    rows = chain.from_iterable(batches)
    widths: list[int] = []
    while (block := list(islice(rows, _ROWS_MEASURED_AT_ONCE))) or not widths:
        cells = [list(map(cell_text, row)) for row in block]
        needed = [
            min(max(map(width, column)), _WIDEST_PADDING) for column in zip(header, *cells, strict=True)
        ]
        wider = list(map(max, needed, widths)) if widths else needed
        lines = []
        if wider != widths:
            lines += [_rule("└┴┘", widths)] if widths else []
            widths = wider
            lines += [_rule("┌┬┐", widths), _line(header, header, widths), _rule("├┼┤", widths)]
        lines += [_line(texts, row, widths) for texts, row in zip(cells, block, strict=True)]
        yield "".join(lines)
    yield _rule("└┴┘", widths)


def _rule(corners: str, widths: Sequence[int]) -> str:
    return corners[0] + corners[1].join("─" * (cells + 2) for cells in widths) + corners[2] + "\n"


def _line(texts: Sequence[str], row: Row, widths: Sequence[int]) -> str:
    cells = (
        padded(text, cells, right=type(value) in (int, float))
        for text, value, cells in zip(texts, row, widths, strict=True)
    )
    return f"│ {' │ '.join(cells)} │\n"
