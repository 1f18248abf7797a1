"""Counting a compiled read's rows by running it for a moment, where no sampler can follow its text."""

from typing import NamedTuple

from ontoshell.engines.isolation import rolled_back
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import TimedOut
from ontoshell.model.results import Compiled

_FIRST_CAP = 10_001  # so that a read which is too slow to count whole still gets a lower bound


class RowCount(NamedTuple):
    rows: int
    is_whole: bool  # otherwise there are at least so many


def count_rows(engine: Engine, compiled: Compiled, cap: int, seconds: float) -> RowCount:
    """It runs the read at most twice, for `seconds` each."""
    connection, rows = engine.connection, 0
    milliseconds = max(1, round(1000 * min(seconds, connection.timeout)))
    try:
        with rolled_back(engine):
            connection.execute(f"SET LOCAL statement_timeout = {milliseconds}; SET LOCAL jit = off")
            for limit in sorted({min(_FIRST_CAP, cap), cap}):
                sql = f"SELECT count(*) FROM (SELECT FROM ({compiled.sql}) answer LIMIT {limit}) capped"
                [(rows,)] = connection.execute(sql, compiled.arguments, prepare=False).fetchall()
                if rows < limit:
                    return RowCount(rows, True)
    except TimedOut:
        pass
    return RowCount(rows, False)
