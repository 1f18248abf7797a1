"""A whole statement that is more than one SELECT: its clauses, its rows and its counters."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

import psycopg
from psycopg.pq import TransactionStatus

from ontoshell.cypher import routine_listing
from ontoshell.cypher import syntax as s
from ontoshell.cypher.batching import committing_calls, handles_errors
from ontoshell.engines.cypher_errors import worded
from ontoshell.engines.writing.clauses import nested_clauses
from ontoshell.engines.writing.csv_blame import Trial, failing_line, is_about_a_value
from ontoshell.engines.writing.driving_table import DrivingTable
from ontoshell.engines.writing.locking import lock_modes
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.sequencing import is_single_change, nothing, run_clauses
from ontoshell.engines.writing.step import WriteStep
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.results import Result
from ontoshell.model.values import Value
from ontoshell.model.write_limits import OverLimit, WriteLimits
from ontoshell.postgres.streaming import stream_rows
from ontoshell.store.index_listing import described
from ontoshell.store.reading import Index

_COUNTERS = (
    "nodes-created",
    "nodes-deleted",
    "relationships-created",
    "relationships-deleted",
    "properties-set",
    "labels-added",
    "labels-removed",
)
_LISTED = "\0listed"  # No statement can spell this name.

_COLUMNS = {
    "indexes": (
        "id",
        "name",
        "state",
        "type",
        "entityType",
        "labelsOrTypes",
        "properties",
        "owningConstraint",
    ),
    "constraints": ("id", "name", "type", "entityType", "labelsOrTypes", "properties", "ownedIndex"),
    **routine_listing.COLUMNS,
}
_ON_REQUEST = {
    "indexes": ("populationPercent", "indexProvider", "options", "failureMessage", "createStatement"),
    "constraints": ("propertyType", "createStatement"),
    **routine_listing.ON_REQUEST,
}


def run_query(run: Run, query: s.Query) -> Result:
    """Call it inside `run.transaction`."""
    if run.connection.info.transaction_status is TransactionStatus.IDLE:
        run.committing = {*map(id, committing_calls(query, always=run.options.loading.commit_batches))}
    try:
        return _run(run, query)
    except (psycopg.Error, OntoshellError) as error:
        if isinstance(error, OverLimit):
            error.batches_committed = run.batches_committed
            raise
        notes = [*_blame(run, query, error), *_what_stays(run)]
        if not notes:
            raise
        found = (
            error
            if isinstance(error, OntoshellError)
            else run.applier.violation(error) or worded(error, run.connection)
        )
        found.message = " ".join([found.message, *notes])
        found.args = (found.message,)
        raise found from error.__cause__ or None


def _what_stays(run: Run) -> Iterator[str]:
    if count := run.batches_committed:
        yield (
            f"The {count:,} batches before that stay committed."
            if count > 1
            else "The first batch stays committed."
        )


def _blame(run: Run, query: s.Query, error: Exception) -> Iterator[str]:
    """Undoes the statement, to look for the line of its one CSV file that it failed on."""
    clauses = [clause for part in query.parts for clause in part.clauses]
    loads = [each for each in nested_clauses(clauses) if isinstance(each, s.LoadCsv)]
    if not (
        isinstance(error, psycopg.Error)
        and is_about_a_value(error)
        and len(loads) == 1
        and loads[0] in clauses
    ):
        return
    run.roll_back(error)
    options = replace(run.options, limits=WriteLimits())

    def attempt(trial: Trial) -> None:
        again = Run(
            run.connection,
            run.applier,
            run.resolved,
            run.parameters,
            options,
            typed_properties=run.typed_properties,
        )
        again.trial = trial
        with run.connection.transaction(force_rollback=True), again.transaction:
            _run(again, query)

    if place := failing_line(error, attempt):
        yield f"The cause is in {place}."


def _run(run: Run, query: s.Query) -> Result:
    clauses, columns = query.parts[0].clauses, run.resolved.columns
    returns = isinstance(clauses[-1], s.Return)
    if len(query.parts) > 1:
        items = tuple(s.ReturnItem(s.Variable(name), None, name) for name in columns)
        clauses = (s.CallSubquery(query, ()), *([s.Return(s.Projection(items))] if returns else ()))
    run.lock_modes = lock_modes(clauses)
    if not is_single_change(clauses):
        run.begin()
    frame = run_clauses(run, DrivingTable(), clauses, nothing)
    run.applier.finish(run)
    result = _returned(run, frame, columns) if returns else Result()
    run.tidy()
    result.counters = counters_of(run)
    calls = (each for each in nested_clauses(clauses) if isinstance(each, s.CallSubquery))
    if any(each.batching and not (handles_errors(each) or id(each) in run.committing) for each in calls):
        run.notices.append("IN TRANSACTIONS made no batches: the whole statement ran in one transaction.")
    result.notices = list(dict.fromkeys(run.notices))
    return result


def counters_of(run: Run) -> dict[str, int]:
    return {name: run.counters[name] for name in _COUNTERS if run.counters[name]}


def run_show(run: Run, command: s.Show) -> Result:
    query, listed = _listing(run.applier.tables().indexes, command)
    run.parameters = {**run.parameters, **listed}
    return _returned(run, DrivingTable(pending=query.parts[0].clauses), ())


def _returned(run: Run, frame: DrivingTable, columns: tuple[str, ...]) -> Result:
    """The rows are all fetched, since the statement must be over when its result is handed on."""
    step = WriteStep(run, frame)
    rows = step.open()
    if columns:
        rows.variables = {name: rows.variables[name] for name in columns}
    output = rows.output()
    with closing(stream_rows(run.connection, *run.generated(step.statement(output.sql)))) as batches:
        return Result(output.columns, map(output.decode, list(batches)))


def _listing(indexes: Sequence[Index], command: s.Show) -> tuple[s.Query, dict[str, Value]]:
    """SHOW as a query, with the one parameter that holds its rows."""
    row = s.Variable(_LISTED)
    columns = _COLUMNS[command.what]
    known, yields = (*columns, *_ON_REQUEST[command.what]), command.yields
    for variable in s.walk(s.Projection(yields.items if yields else ())):
        if isinstance(variable, s.ReturnItem) and getattr(variable.expression, "name", None) not in known:
            raise StatementError(f"The columns to YIELD are {', '.join(known)}.", variable.span)
    every = s.Projection(tuple(s.ReturnItem(s.Property(row, key), s.Variable(key), key) for key in known))
    names = columns if not yields else known if yields.star else [item.name for item in yields.items]
    returned = s.Projection(tuple(s.ReturnItem(s.Variable(name), None, name) for name in names))
    clauses = (
        s.Unwind(s.Parameter(_LISTED), row),
        s.With(every),
        s.With(yields or returned, command.where),
        s.Return(command.returns or returned),
    )
    if command.what in routine_listing.COLUMNS:
        listed = routine_listing.routines(command.what, command.kind)
    else:
        listed = described(indexes, command.what, command.kind)
    return s.Query((s.SingleQuery(clauses),)), {_LISTED: listed}
