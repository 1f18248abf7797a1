"""SET on a unique property, where one row takes the value that an earlier row gave up."""

from collections.abc import Sequence

import psycopg

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.engines.writing import dependence
from ontoshell.engines.writing.driving_table import DrivingTable, Live, also
from ontoshell.engines.writing.portions import Portions
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import settled
from ontoshell.engines.writing.updating import set_properties
from ontoshell.model.errors import StatementError


def set_in_row_order(run: Run, frame: DrivingTable, clause: s.Set, live: Live) -> DrivingTable:
    """One SQL statement changes rows in any order. Rows that meet a duplicate are taken in halves."""
    keys = {key for index in run.applier.tables().indexes if index.unique for key in index.properties}
    if (frame.size <= 1 and not frame.pending) or not dependence.may_set(clause, keys):
        return set_properties(run, frame, clause, live)
    run.begin()
    if (result := _attempt(run, frame, clause, live)) is not None:
        return result
    needed = also(live, variable_names(clause))
    frame = settled(run, frame, needed)
    portions = Portions(run, frame, clause.span.start)

    def apply(numbers: Sequence[int]) -> None:
        part = portions.frame(numbers)
        if len(numbers) <= 1:
            set_properties(run, part, clause, lambda _: False)
        elif _attempt(run, part, clause, lambda _: False) is None:
            apply(numbers[: len(numbers) // 2])
            apply(numbers[len(numbers) // 2 :])

    apply(range(frame.size))
    return frame.only(live)


def _attempt(run: Run, frame: DrivingTable, clause: s.Set, live: Live) -> DrivingTable | None:
    try:
        with run.attempt():
            return set_properties(run, frame, clause, live)
    except (psycopg.Error, StatementError) as error:
        if not run.applier.is_duplicate(error):
            raise
    return None
