"""Rows as a table in GitHub's Markdown, in which a value is only ever text."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ontoshell.model.values import Row
from ontoshell.output.text import visible
from ontoshell.output.values import cell_text

# An underscore inside a word, as in a type's name, marks nothing.
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|_(?![^\W_])|(?<![^\W_])_")


def markdown_chunks(columns: Sequence[str], batches: Iterable[Sequence[Row]]) -> Iterator[str]:
    """A column whose first value is a number is aligned to the right."""
    started = False
    for batch in filter(None, batches):
        lines = "".join(_line(map(cell_text, row)) for row in batch)
        yield lines if started else _header(columns, batch[0]) + lines
        started = True
    yield "\n" if started else _header(columns, columns) + "\n"


def _header(columns: Sequence[str], first: Row) -> str:
    rules = ("---:" if type(value) in (int, float) else "---" for value in first)
    return _line(map(visible, columns)) + f"|{'|'.join(rules)}|\n"


def _line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(_MARKUP.sub(r"\\\g<0>", cell) for cell in cells) + " |\n"
