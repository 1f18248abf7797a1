"""The batches of apoc.periodic.iterate, and its report on them."""

import time
from collections import Counter
from collections.abc import Callable

import psycopg

from ontoshell.compiler.values.codec import encode
from ontoshell.cypher import syntax as s
from ontoshell.engines.writing.batches import MAP_SLOT, batch_size, fault_of, note_outcome
from ontoshell.engines.writing.driving_table import DrivingTable, Held
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import each_row, single
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Value

_STATISTICS = {
    "nodesCreated": "nodes-created",
    "nodesDeleted": "nodes-deleted",
    "relationshipsCreated": "relationships-created",
    "relationshipsDeleted": "relationships-deleted",
    "propertiesSet": "properties-set",
    "labelsAdded": "labels-added",
    "labelsRemoved": "labels-removed",
}


def iterate(
    run: Run, frame: DrivingTable, call: s.CallBatches, act: Callable[[DrivingTable], object]
) -> DrivingTable:
    """`frame` has nothing pending. The result is one row, with the report as its status."""
    assert call.batching and call.batching.status
    size, rows = batch_size(run, call.batching, "batchSize"), each_row(run, frame)
    started, before = time.monotonic(), run.counters.copy()
    batches = [rows[at : at + size] for at in range(0, len(rows), size)]
    failures: list[str] = []
    failed_rows = 0
    for batch in batches:
        try:
            with run.batch(commits=id(call) in run.committing):
                if call.one_by_one:
                    for row in batch:
                        act(single(frame, row))
                else:
                    act(frame.with_rows(frame.columns, batch))
        except (psycopg.Error, StatementError) as error:
            if (fault := fault_of(run, error)) is None:
                raise
            failures.append(fault)
            failed_rows += len(batch)
    note_outcome(run, call, failures, len(batches), len(batches))
    errors: dict[str, Value] = {**Counter(failures)}

    def tally(total: int, failed: int) -> Value:
        return {"total": total, "committed": total - failed, "failed": failed, "errors": errors}

    report: dict[str, Value] = {
        "batches": len(batches),
        "total": len(rows),
        "timeTaken": int(time.monotonic() - started),
        "committedOperations": len(rows) - failed_rows,
        "failedOperations": failed_rows,
        "failedBatches": len(failures),
        "retries": 0,
        "errorMessages": errors,
        "batch": tally(len(batches), len(failures)),
        "operations": tally(len(rows), failed_rows),
        "wasTerminated": False,
        "failedParams": {},
        "updateStatistics": {key: run.counters[name] - before[name] for key, name in _STATISTICS.items()},
    }
    status = {call.batching.status.name: Held(MAP_SLOT, encode(report))}
    return DrivingTable(constants={**frame.constants, **status}, imported=frame.imported)
