"""Running a small write again with other values, without compiling it again.

A script of small writes repeats a few shapes. A shape's first run leaves a recording: its SQL statements,
each with the outcome that led to the next. Later runs follow that while their outcomes are the same.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import psycopg

from ontoshell.compiler.values.fragments import bound_arguments
from ontoshell.engines.writing.budget import Limit
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.sql.generator import Generated
from ontoshell.sql.tree import Argument

if TYPE_CHECKING:
    from ontoshell.engines.writing.run import Run


class Cell(str):
    """A variable's value that remembers which statement of the write gave it, and where in the answer."""

    source: tuple[int, int]


@frozen
class Tally:
    """How to read the one row that a statement answers with."""

    limit: Limit
    variables: int
    counts: Sequence[tuple[Mapping[str, int], int]]  # what one of each adds to the counters and rows written
    reports: int

    def apply(self, run: Run, row: Sequence[Any]) -> None:
        _, planned, ids, _, *answers = row
        run.budget.refuse_if_over(self.limit, planned, run.counters)
        for (counters, written), answer in zip(self.counts, answers[2 * self.variables :], strict=False):
            times = int(answer or 0)
            for counter, each in counters.items():
                run.counters[counter] += times * each
            run.rows_written += times * written
        run.budget.spend(ids or (), run.counters)

    def outcome(self, row: Sequence[Any]) -> Hashable:
        """All in the answer that the writer's next move can depend on."""
        size, *answers = row[3:]
        cells, rest = answers[: 2 * self.variables], answers[2 * self.variables :]
        figures = rest[len(self.counts) + self.reports :]
        return size, *(cell is None for cell in cells[::2]), *map(bool, cells[1::2]), *figures


@dataclass(slots=True)
class Recording:
    """A statement, and what follows each of its outcomes: None is the end of the write."""

    sql: Generated
    tally: Tally
    in_transaction: bool
    after: dict[Hashable, Recording | None] = field(default_factory=dict)
    cursor: psycopg.Cursor[tuple[Any, ...]] | None = None  # It keeps its adapters while its SQL is the same.


class _Diverged(Exception):
    pass


def recorded(run: Run, earlier: Recording | None) -> Recording | None:
    """`earlier` with the way that this run took, if that can be followed again."""
    trace = run.trace
    if not trace or len(trace) != run.statements_sent or run.notices:
        return earlier
    if run.is_begun and any(row[3] != 1 for _, _, row in trace):
        return earlier  # Other numbers of rows are written into the SQL, or handled one by one.
    statements = [Recording(sql, tally, run.is_begun) for sql, tally, _ in trace]
    first = current = earlier or statements[0]
    for following, (_, tally, row) in zip([*statements[1:], None], trace, strict=True):
        current = current.after.setdefault(tally.outcome(row), following) or current
    return first


def replayed(run: Run, recording: Recording) -> bool:
    """If false, nothing was written, and the statement is to run in the ordinary way."""
    if not recording.in_transaction:  # One statement is the whole write, whatever its outcome.
        row = _send(run, recording, [])
        if not row[0]:
            recording.tally.apply(run, row)
        return not row[0]
    # The ordinary way has its own answers to errors, such as matching what another session has just merged.
    with suppress(_Diverged, psycopg.IntegrityError, StatementError), run.connection.transaction():
        current: Recording | None = recording
        rows: list[Sequence[Any]] = []
        while current:
            rows.append(row := _send(run, current, rows))
            outcome = current.tally.outcome(row)
            if row[0] or outcome not in current.after:
                raise _Diverged
            current.tally.apply(run, row)
            current = current.after[outcome]
        return True
    return False


def _send(run: Run, recording: Recording, earlier: Sequence[Sequence[Any]]) -> Sequence[Any]:
    sql = recording.sql
    arguments = bound_arguments(sql, run.parameters)
    for at, placeholder in enumerate(sql.placeholders):
        if isinstance(placeholder, Argument) and isinstance(placeholder.text, Cell):
            statement, column = placeholder.text.source
            arguments[at] = earlier[statement][column]
    recording.cursor = recording.cursor or run.connection.cursor()
    return run.send(recording.cursor, sql.text, arguments)[0]
