"""The line of a CSV file that made a statement fail, found by trying halves of the file and undoing each."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import psycopg

from ontoshell.model.errors import StatementError


@dataclass(slots=True)
class Trial:
    """LOAD CSV reads its files into `records` once, and then gives only those in the `window`."""

    records: list[tuple[int, int, bytes]] | None = None  # each with the number of its file and its line
    names: list[str] = field(default_factory=list)
    window: slice = field(default_factory=lambda: slice(0))


def is_about_a_value(error: Exception) -> bool:
    """SQLSTATE class 22 is a data exception, and our own functions raise one of that class."""
    return isinstance(error, psycopg.Error) and (error.sqlstate or "").startswith("22")


def failing_line(error: psycopg.Error, attempt: Callable[[Trial], None]) -> str | None:
    """`attempt` runs the statement and undoes it. None unless one record alone gives the very same error."""
    trial = Trial()

    def fails(start: int, stop: int) -> bool:
        trial.window = slice(start, stop)
        try:
            attempt(trial)
        except psycopg.Error as again:
            if not (is_about_a_value(again) or isinstance(again, psycopg.IntegrityError)):
                raise
            return again.diag.message_primary == error.diag.message_primary
        return False

    with suppress(psycopg.Error, StatementError):
        if fails(0, 0) or not trial.records:
            return None
        start, stop = 0, len(trial.records)
        while stop - start > 1:
            middle = (start + stop) // 2
            start, stop = (start, middle) if fails(start, middle) else (middle, stop)
        file, line, _ = trial.records[start]
        return f"line {line} of {trial.names[file]}" if fails(start, stop) else None
    return None
