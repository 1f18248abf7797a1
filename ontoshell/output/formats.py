"""The output formats by name. All but drawings stream: rows are written as their batches arrive."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, BinaryIO

from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.values import Row
from ontoshell.output import FORMATS as FORMATS
from ontoshell.output.delimited import delimited_chunks
from ontoshell.output.json_rows import json_chunks, jsonl_chunks
from ontoshell.output.markdown import markdown_chunks
from ontoshell.output.plain import plain_chunks
from ontoshell.output.table import table_chunks
from ontoshell.output.text import visible_lines
from ontoshell.output.vertical import vertical_chunks

if TYPE_CHECKING:
    from ontoshell.output.captions import Captions
    from ontoshell.session.session import Session

_WRITERS: dict[str, Callable[[Sequence[str], Iterable[Sequence[Row]]], Iterator[str | bytes]]] = {
    "table": table_chunks,
    "csv": partial(delimited_chunks, ","),
    "tsv": partial(delimited_chunks, "\t"),
    "json": json_chunks,
    "jsonl": jsonl_chunks,
    "plain": plain_chunks,
    "markdown": markdown_chunks,
    "vertical": vertical_chunks,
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
    color: bool = False,
    captions: "Captions | None" = None,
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
    chunks = (
        _WRITERS[format](columns, counted()) if format in _WRITERS else _drawn(format, counted(), captions)
    )
    for chunk in chunks:
        if terminal:
            chunk = visible_lines(chunk if isinstance(chunk, str) else chunk.decode())
            if color:
                from ontoshell.output.highlighting import highlighted, language_of

                chunk = highlighted(chunk, language_of(format))
        out.write(chunk.encode() if isinstance(chunk, str) else chunk)
        out.flush()
    return count


def render_rows(
    format: str,
    columns: Sequence[str],
    rows: Sequence[Row],
    *,
    terminal: bool = True,
    captions: "Captions | None" = None,
) -> str:
    out = io.BytesIO()
    write_rows(format, columns, [rows], out, terminal=terminal, captions=captions)
    return out.getvalue().decode()


def _drawn(format: str, batches: Iterable[Sequence[Row]], captions: "Captions | None") -> Iterator[str]:
    from ontoshell.output.captions import Captions
    from ontoshell.output.drawing import drawing_of_rows
    from ontoshell.output.drawing_formats import WRITERS

    yield WRITERS[format](drawing_of_rows(chain.from_iterable(batches), captions or Captions()))


def captions_for(format: str, session: "Session") -> "Captions | None":
    """Only a drawing needs them, and so the schema's unique keys."""
    if format in _WRITERS:
        return None
    from ontoshell.output.captions import Captions

    captions = Captions(session.database.settings.captions)
    with suppress(OntoshellError):
        captions.learn(session.schema().indexes)
    return captions
