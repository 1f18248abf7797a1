"""LOAD CSV: the client reads the file, and COPY puts its records in a temporary table."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import TextIO

import orjson

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.engines.builtin.storage.connections import one_row
from ontoshell.engines.builtin.values.codec import checked_key
from ontoshell.engines.builtin.values.fragments import Fragment, Type, expect
from ontoshell.engines.builtin.writes import csv_files
from ontoshell.engines.builtin.writes.clauses import JoinRecords, passes_on
from ontoshell.engines.builtin.writes.frames import Frame, Live, also, array_literal, hidden
from ontoshell.engines.builtin.writes.run import Run
from ontoshell.engines.builtin.writes.step import Step
from ontoshell.model.errors import StatementError

_BATCH_RECORDS = 20_000  # Between two batches come the progress report, and any cancel or timeout.

_URL = hidden("url")
_MAY_MAKE_TABLES = """
    SELECT has_database_privilege(current_database(), 'TEMP')
        AND current_setting('transaction_read_only') = 'off'"""


def load_csv(run: Run, frame: Frame, clause: s.LoadCsv, live: Live, later: Sequence[s.Clause]) -> Frame:
    frame, urls = _urls(run, frame, clause, live)
    files = (_records(run, url, clause, later) for url in urls)
    records = ((file, line, record) for file, each in enumerate(files) for line, record in each)
    arguments: tuple[s.Literal, ...] = ()
    large = False
    if one_row(run.connection, _MAY_MAKE_TABLES)[0]:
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
    frame = frame if file_filter else frame.only(live)
    return frame.then(JoinRecords(relation, arguments, clause.variable, clause.headers, file_filter, large))


def _urls(run: Run, frame: Frame, clause: s.LoadCsv, live: Live) -> tuple[Frame, list[str]]:
    """Each row may name a file of its own."""
    step = Step(run, frame)
    rows = step.open()
    rows.variables[_URL] = Fragment(expect(rows.value(clause.source), Type.STRING, "LOAD CSV"), Type.STRING)
    live = also(live, [_URL])
    captured = step.capture(rows, live)
    frame, (urls,) = step.execute(
        captured, live, f"ARRAY(SELECT DISTINCT {captured.column(_URL)} FROM {captured.name})"
    )
    if None in urls:
        raise StatementError("LOAD CSV needs the name of a file, but got null.", clause.source.span)
    return frame, urls


def _copy(run: Run, table: str, records: Iterator[tuple[int, int, bytes]]) -> int:
    total, last = 0, _BATCH_RECORDS
    while last == _BATCH_RECORDS:
        run.check_timeout()
        with run.connection.cursor() as cursor, cursor.copy(f"COPY {table} FROM STDIN") as copy:
            lines = [b"%d\t%d\t%b\n" % each for each in islice(records, _BATCH_RECORDS)]
            copy.write(b"".join(lines).replace(b"\\", b"\\\\"))  # JSON has no bare tab or line break.
        total += (last := len(lines))
    run.connection.execute(f"ANALYZE {table} (file)")
    return total


def _records(run: Run, url: str, clause: s.LoadCsv, later: Sequence[s.Clause]) -> Iterator[tuple[int, bytes]]:
    """The line number and the JSON of each record."""
    try:
        path = csv_files.locate(url, run.options.import_folders)
        with path.open(encoding="utf-8-sig") as file:
            lines = _lines(run, file, path.name, path.stat().st_size)
            records = csv_files.records(lines, clause.delimiter or ",", path.name)
            if (first := next(records, None)) is None:
                return
            headers = first[1]
            keys, positions = _wanted(clause.variable, later)
            if (keys - set(headers)) if clause.headers else any(positions):
                csv_files.check_separator(headers, clause.delimiter or ",", path.name)
            if not clause.headers:
                yield from ((line, orjson.dumps(record)) for line, record in chain([first], records))
                return
            run.notices += csv_files.check_headers(headers, keys, path.name)
            yield from _as_maps(run, records, [checked_key(header or "") for header in headers], path.name)
    except OSError as error:
        raise StatementError(f"LOAD CSV cannot read {url}: {error.strerror}.", clause.source.span) from None
    except StatementError as error:
        error.span = clause.source.span
        raise


def _lines(run: Run, file: TextIO, name: str, size: int) -> Iterator[str]:
    while lines := file.readlines(1 << 20):
        if "\0" in "".join(lines):
            raise StatementError(
                f'{name} holds the character NUL, so it is not plain text: save it as "CSV UTF-8".'
            )
        yield from lines
        if run.options.on_progress:
            run.options.on_progress(file.buffer.tell(), size)


def _as_maps(
    run: Run, records: Iterator[tuple[int, csv_files.Record]], headers: list[str], name: str
) -> Iterator[tuple[int, bytes]]:
    width, overfull = len(headers), []
    for line, record in records:
        if len(record) != width:
            if any(record[width:]):
                overfull.append(line)
            record = (record + [None] * width)[:width]
        yield line, orjson.dumps(dict(zip(headers, record, strict=True)))
    if overfull:
        run.notices.append(
            f"{name} has more fields than headers in {len(overfull):,} of its lines, first in line "
            f"{overfull[0]}. The extra fields were left out."
        )


def _wanted(variable: s.Variable, later: Sequence[s.Clause]) -> tuple[set[str], set[int]]:
    """The columns that later clauses read by name and by position, while the variable is the record."""
    keys: set[str] = set()
    positions: set[int] = set()
    for clause in later:
        if isinstance(clause, s.LoadCsv) and clause.variable == variable:
            break
        for node in s.walk(clause, lambda node: variable.name in variable_names(node)):
            match node:
                case s.Property(subject, key) | s.Subscript(subject, s.Literal(str(key))) if (
                    subject == variable
                ):
                    keys.add(key)
                case s.Subscript(subject, s.Literal(int(position))) if subject == variable:
                    positions.add(position)
        if isinstance(clause, s.With) and not passes_on(clause.projection, variable.name):
            break
    return keys, positions
