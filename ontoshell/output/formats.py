"""The output formats by name. Each streams: rows are written as their batches arrive, as UTF-8."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import BinaryIO

from ontoshell.model.errors import StatementError
from ontoshell.model.values import Row
from ontoshell.output import FORMATS as FORMATS
from ontoshell.output.delimited import delimited_chunks
from ontoshell.output.json_rows import json_chunks, jsonl_chunks
from ontoshell.output.plain import plain_chunks
from ontoshell.output.table import table_chunks
from ontoshell.output.text import visible_lines

_WRITERS: dict[str, Callable[[Sequence[str], Iterable[Sequence[Row]]], Iterator[str | bytes]]] = {
    "table": table_chunks,
    "csv": partial(delimited_chunks, ","),
    "tsv": partial(delimited_chunks, "\t"),
    "json": json_chunks,
    "jsonl": jsonl_chunks,
    "plain": plain_chunks,
}


def format_named(name: str) -> str:
    """For `:format`."""
    if name not in FORMATS:
        raise StatementError(f"There is no format '{name}'. Choose from {', '.join(FORMATS)}.")
    return name


def write_rows(
    format: str,
    columns: Sequence[str],
    batches: Iterable[Sequence[Row]],
    out: BinaryIO,
    *,
    terminal: bool = False,
) -> int:
    """Gives the number of rows. Data formats keep every character exactly, except on a `terminal`."""
    count = 0

    def counted() -> Iterator[Sequence[Row]]:
        nonlocal count
        for batch in batches:
            count += len(batch)
            yield batch

    if not columns:
        return sum(map(len, batches))
    for chunk in _WRITERS[format](columns, counted()):
        if terminal:
            chunk = visible_lines(chunk if isinstance(chunk, str) else chunk.decode())
        out.write(chunk.encode() if isinstance(chunk, str) else chunk)
        out.flush()
    return count


def render_rows(format: str, columns: Sequence[str], rows: Sequence[Row], *, terminal: bool = True) -> str:
    out = io.BytesIO()
    write_rows(format, columns, [rows], out, terminal=terminal)
    return out.getvalue().decode()
