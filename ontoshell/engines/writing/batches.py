"""CALL { } IN TRANSACTIONS. A batch is a transaction where the statement may commit, and else a savepoint."""

from collections.abc import Sequence
from dataclasses import replace

import psycopg

from ontoshell.compiler.rows import Slot
from ontoshell.compiler.terms import as_value
from ontoshell.compiler.values.codec import encode
from ontoshell.compiler.values.fragments import Fragment, Type
from ontoshell.cypher import syntax as s
from ontoshell.engines.cypher_errors import worded
from ontoshell.engines.writing.driving_table import DrivingTable, Held, Live, also
from ontoshell.engines.writing.portions import CarryOut, Portions, Row
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import WriteStep
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.values import Value
from ontoshell.sql.tree import Raw, raw

_USUAL_ROWS = 1000
MAP_SLOT = Slot("", "value", Fragment(Raw(), Type.MAP))


def call_in_batches(
    run: Run, frame: DrivingTable, call: s.CallSubquery, live: Live, carry_out: CarryOut
) -> DrivingTable:
    """`frame` has nothing pending, and every variable that the call reads."""
    batching = call.batching
    assert batching is not None
    size, portions = batch_size(run, batching, "OF … ROWS"), Portions(run, frame, call.span.start)
    returned = [name for name in run.resolved.columns_of(call.query) if live(name)]
    status = [batching.status.name] if batching.status else []
    commits = id(call) in run.committing
    results: list[tuple[int, Row]] = []
    failures: list[str] = []
    batches = [range(at, min(at + size, frame.size)) for at in range(0, frame.size, size)]
    started = 0
    for numbers in batches:
        found: Sequence[tuple[int, Row]] = [(at, {}) for at in numbers]
        outcome: dict[str, Value] = {"started": False, "committed": False}
        outcome |= {"transactionId": None, "errorMessage": None}
        if not (failures and batching.on_error == "BREAK"):
            started += 1
            outcome |= {"started": True, "transactionId": f"batch-{started}"}
            try:
                with run.batch(commits=commits):
                    found = _one_batch(
                        run, portions, numbers, replace(call, batching=None), returned, carry_out
                    )
                outcome["committed"] = True
            except (psycopg.Error, StatementError) as error:
                fault = fault_of(run, error)
                if fault is None or batching.on_error not in ("CONTINUE", "BREAK"):
                    raise
                failures.append(fault)
                found, outcome["errorMessage"] = [(at, {}) for at in numbers], fault
        report = dict.fromkeys(status, Held(MAP_SLOT, encode(outcome)))
        results += [(at, {**new, **report}) for at, new in found]
    note_outcome(run, call, failures, started, len(batches))
    return portions.joined(results, [*returned, *status], live)


def note_outcome(run: Run, call: s.CallSubquery, failures: Sequence[str], started: int, batches: int) -> None:
    """After the last batch. What follows is in a transaction again."""
    if failures:
        skipped = f", and {batches - started:,} more did not start" if started < batches else ""
        run.notices.append(
            f"{len(failures):,} of {batches:,} batches failed{skipped}. The first error: {failures[0]}"
        )
    if id(call) not in run.committing and run.rows_written:
        what = "apoc.periodic.iterate" if isinstance(call, s.CallBatches) else "IN TRANSACTIONS"
        run.notices.append(f"{what} committed no batch by itself: all of them were in one transaction.")
    run.begin()


def _one_batch(
    run: Run,
    portions: Portions,
    numbers: Sequence[int],
    call: s.CallSubquery,
    returned: Sequence[str],
    carry_out: CarryOut,
) -> Sequence[tuple[int, Row]]:
    """Values come back as jsonb, since batches of different sizes need not agree on their SQL types."""
    needed = also(lambda _: False, [portions.place, *returned])
    result = carry_out(portions.frame(numbers), call, needed)
    if not (result.pending or run.resolved.columns_of(call.query)):
        return [(at, {}) for at in numbers]
    step = WriteStep(run, result)
    rows = step.open()
    for name in returned:
        rows.variables[name] = Fragment(as_value(step.context, rows.visible[name]).boxed)
    return portions.extensions(step.execute(step.capture(rows, needed), needed)[0], returned)


def batch_size(run: Run, batching: s.Batching, what: str) -> int:
    if batching.rows is None:
        return _USUAL_ROWS
    rows = WriteStep(run, DrivingTable()).open()
    ((size,),) = run.execute(rows.select({"size": raw("{}::text", rows.value(batching.rows).boxed)}))
    if not (size and size.isdecimal() and int(size) > 0):
        message = f"{what} needs a positive integer, but got {size or 'null'}."
        raise StatementError(message, batching.rows.span, kind="InvalidArgumentValue")
    return int(size)


def fault_of(run: Run, error: psycopg.Error | StatementError) -> str | None:
    """What is wrong with the batch's own rows. None for a cancel, a timeout, a refusal and their like."""
    if isinstance(error, psycopg.Error):
        if (error.sqlstate or "")[:2] not in ("22", "23", "54"):
            return None
        found = run.applier.violation(error) or worded(error, run.connection)
        return None if isinstance(found, Unsupported) else found.message
    return None if isinstance(error, Unsupported) else error.message
