"""A frame's rows on the client, so that a clause can take them a portion at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeAlias

from ontoshell.compiler.rows import Slot
from ontoshell.compiler.values.fragments import Fragment, Type
from ontoshell.cypher import syntax as s
from ontoshell.engines.writing.driving_table import DrivingTable, Held, Live, hidden
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import each_row
from ontoshell.sql.tree import Raw

Row: TypeAlias = dict[str, Held]
CarryOut: TypeAlias = Callable[[DrivingTable, s.Clause, Live], DrivingTable]

_PLACE = Slot("", "value", Fragment(Raw(), Type.INTEGER))


class Portions:
    """For a frame with nothing pending. In a portion, the variable `place` holds each row's number."""

    def __init__(self, run: Run, frame: DrivingTable, span_start: int) -> None:
        self._run, self._frame = run, frame
        self.place = hidden(f"place {span_start}")  # Such clauses may nest.
        self.rows = each_row(run, frame)

    def frame(self, numbers: Sequence[int]) -> DrivingTable:
        rows = [{**self.rows[at], self.place: Held(_PLACE, str(at))} for at in numbers]
        return self._frame.with_rows([*self._frame.columns, self.place], rows)

    def extensions(self, result: DrivingTable, names: Sequence[str]) -> list[tuple[int, Row]]:
        """For each row that a portion became: the number of the one it came from, and its new variables."""
        found = []
        for row in each_row(self._run, result):
            row = {**result.constants, **row}
            # Another portion's elements may have other labels or types.
            new = {name: replace(row[name], slot=replace(row[name].slot, names=())) for name in names}
            found.append((int(row[self.place].text or 0), new))
        return found

    def joined(self, extensions: Sequence[tuple[int, Row]], names: Sequence[str], live: Live) -> DrivingTable:
        """In the order of the original rows."""
        rows = [{**self.rows[at], **new} for at, new in sorted(extensions, key=lambda each: each[0])]
        return self._frame.with_rows(filter(live, [*self._frame.columns, *names]), rows).only(live)
