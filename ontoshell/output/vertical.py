"""Rows as records, a column to a line, like psql's \\x."""

from collections.abc import Iterable, Iterator, Sequence

from ontoshell.model.values import Row
from ontoshell.output.text import padded, visible, width
from ontoshell.output.values import cell_text

_RULE_CELLS = 40


def vertical_chunks(columns: Sequence[str], batches: Iterable[Sequence[Row]]) -> Iterator[str]:
    widest = max(width(visible(column)) for column in columns)
    names = [padded(visible(column), widest) for column in columns]
    number = 0
    for batch in batches:
        lines = []
        for row in batch:
            number += 1
            lines.append(f"─[ row {number} ]".ljust(_RULE_CELLS, "─"))
            lines += [f"{name} │ {cell_text(value)}" for name, value in zip(names, row, strict=True)]
        yield "".join(f"{line}\n" for line in lines)
