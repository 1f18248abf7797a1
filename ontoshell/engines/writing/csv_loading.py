"""LOAD CSV: the client reads the file, and COPY puts its records in a temporary table."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from ontoshell.compiler.values.fragments import Fragment, Type, expect
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import contains_aggregate, variable_names
from ontoshell.engines.writing.clauses import JoinRecords, passes_on
from ontoshell.engines.writing.csv_files import opened, path_of, short_name
from ontoshell.engines.writing.csv_reading import Column, CsvReader
from ontoshell.engines.writing.driving_table import DrivingTable, Live, also, array_literal, hidden
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import WriteStep
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span
from ontoshell.sql.tree import raw

_BATCH_RECORDS = 20_000  # A cancel or a timeout takes effect between two batches.

_URL = hidden("url")
_MAY_MAKE_TABLES = """
    SELECT has_database_privilege(current_database(), 'TEMP')
        AND current_setting('transaction_read_only') = 'off'"""


def load_csv(
    run: Run, frame: DrivingTable, clause: s.LoadCsv, live: Live, later: Sequence[s.Clause]
) -> DrivingTable:
    frame, urls = file_names(run, frame, clause.source, "LOAD CSV", live)
    columns, numeric = _wanted(clause.variable, later)
    reader = CsvReader(
        clause.headers,
        clause.delimiter,
        columns,
        numeric,
        run.notices,
        run.options.on_progress,
        run.options.loading.backslash_quotes,
    )
    files = (islice(_records(run, url, reader, clause.source.span), _most_needed(later)) for url in urls)
    records: Iterator[tuple[int, int, bytes]]
    records = ((file, line, record) for file, each in enumerate(files) for line, record in each)
    if trial := run.trial:
        if trial.records is None:
            trial.records, trial.names = list(records), [*map(short_name, urls)]
        records = iter(trial.records[trial.window])
    join = replace(sent(run, urls, records, clause.variable), headers=clause.headers)
    return (frame if join.file_filter else frame.only(live)).then(join)


def sent(
    run: Run, urls: Sequence[str], records: Iterator[tuple[int, int, bytes]], variable: s.Variable
) -> JoinRecords:
    """Each record is its file's number, its place there, and a map as jsonb."""
    arguments: tuple[s.Literal, ...] = ()
    large = False
    if run.connection.execute(_MAY_MAKE_TABLES).fetchall()[0][0]:
        relation = run.temporary_table("file integer, line bigint, record jsonb")
        large = _copy(run, relation, records) > _BATCH_RECORDS
    else:
        # A read-only session can still look at a file, which then goes as arguments.
        listed = [(str(file), str(line), record.decode()) for file, line, record in records]
        arguments = tuple(s.Literal(array_literal(row[at] for row in listed)) for at in range(3))
        relation = (
            "(SELECT * FROM unnest({}::integer[], {}::bigint[], {}::jsonb[]) AS csv(file, line, record))"
        )

    numbers = s.MapLiteral(tuple(s.MapEntry(url, s.Literal(at)) for at, url in enumerate(urls)))
    file_filter = s.Subscript(numbers, s.Variable(_URL)) if len(urls) > 1 else None
    paths = s.Literal(array_literal(map(path_of, urls)))
    return JoinRecords(relation, arguments, variable, True, file_filter, large, paths)


def file_names(
    run: Run, frame: DrivingTable, source: s.Expression, what: str, live: Live
) -> tuple[DrivingTable, list[str]]:
    """Each row may name a file of its own."""
    step = WriteStep(run, frame)
    rows = step.open()
    rows.variables[_URL] = Fragment(expect(rows.value(source), Type.STRING, what), Type.STRING)
    live = also(live, [_URL])
    captured = step.capture(rows, live)
    frame, (urls,) = step.execute(
        captured, live, raw("ARRAY(SELECT DISTINCT {} FROM {})", captured.column(_URL), captured.name)
    )
    if None in urls:
        raise StatementError(f"{what} needs the name of a file, but got null.", source.span)
    return frame, urls


def _most_needed(later: Sequence[s.Clause]) -> int | None:
    """A look at the first rows need not read the whole file."""
    match later:
        case [s.With(projection) | s.Return(projection), *_] if not (
            projection.distinct or projection.order or contains_aggregate(projection)
        ):
            match projection.skip or s.Literal(0), projection.limit:
                case s.Literal(int(skip)), s.Literal(int(limit)):
                    return min(skip + limit, sys.maxsize)
    return None


def _copy(run: Run, table: str, records: Iterator[tuple[int, int, bytes]]) -> int:
    total = 0
    while first := next(records, None):
        run.check_timeout()
        batch = chain([first], islice(records, _BATCH_RECORDS - 1))
        with run.connection.cursor() as cursor, cursor.copy(f"COPY {table} FROM STDIN") as copy:
            # In small pieces, so that the server works on one while the next is being made.
            while lines := [b"%d\t%d\t%b\n" % each for each in islice(batch, 500)]:
                copy.write(b"".join(lines).replace(b"\\", b"\\\\"))  # JSON has no bare tab or line break.
                total += len(lines)
    run.connection.execute(f"ANALYZE {table} (file)")
    return total


def _records(run: Run, url: str, reader: CsvReader, span: Span) -> Iterator[tuple[int, bytes]]:
    try:
        with opened(url, run.options, run.notices, run.check_timeout) as file:
            yield from reader.read(file, short_name(url))
    except OSError as error:
        raise StatementError(f"LOAD CSV cannot read {url}: {error.strerror}.", span) from None
    except StatementError as error:
        error.span = span
        raise


def _wanted(variable: s.Variable, later: Sequence[s.Clause]) -> tuple[set[Column], set[Column]]:
    """The columns that later clauses read while the variable is the record, and those read as numbers."""

    def column(node: s.Node) -> list[Column]:
        match node:
            case s.Property(subject, key) | s.Subscript(subject, s.Literal(str(key) | int(key))):
                return [key] if subject == variable else []
        return []

    columns: set[Column] = set()
    numeric: set[Column] = set()
    for clause in later:
        if isinstance(clause, s.LoadCsv) and clause.variable == variable:
            break
        for node in s.walk(clause, lambda node: variable.name in variable_names(node)):
            columns.update(column(node))
            if isinstance(node, s.FunctionCall) and node.name in ("tointeger", "tofloat"):
                numeric.update(column(node.arguments[0]))
        if isinstance(clause, s.With) and not passes_on(clause.projection, variable.name):
            break
    return columns, numeric
