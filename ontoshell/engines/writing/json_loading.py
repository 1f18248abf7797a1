"""apoc.load.json, which reads where LOAD CSV may, and sends its maps the same way."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from ontoshell.compiler.context import Context
from ontoshell.compiler.values.codec import encode
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.procedures.arguments import arguments_of, option, options_of
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.engines.writing.csv_files import opened, short_name
from ontoshell.engines.writing.csv_loading import file_names, sent
from ontoshell.engines.writing.driving_table import DrivingTable, Live, also, hidden
from ontoshell.engines.writing.run import Run
from ontoshell.files.json_values import json_documents, json_items
from ontoshell.files.source import Source
from ontoshell.model.errors import StatementError, Unsupported

_AT_PATH = """(
    SELECT file, row_number() OVER (ORDER BY line, n) AS line,
        ontoshell.as_type(item, 'map', 'each row of apoc.load.json') AS record
    FROM %s documents, jsonb_array_elements(ontoshell.json_rows(ontoshell.at_json_path(record, {})))
        WITH ORDINALITY AS items(item, n))"""


def load_json(run: Run, frame: DrivingTable, call: s.CallProcedure, live: Live) -> DrivingTable:
    signature = vocabulary().procedures[call.name.lower()]
    if call.optional:
        raise Unsupported(f"OPTIONAL CALL of {signature.name} is not supported.", call.span)
    arguments = arguments_of(call, signature)
    parameter = Context(run.applier.tables(), run.resolved, run.parameters).parameter_value
    options_of(arguments["config"], signature.name, (), parameter)
    path = option(arguments, "path", str, "", parameter)
    live = also(live, variable_names(call))
    frame, urls = file_names(run, frame, arguments["url"], signature.name, live)
    records = (
        (file, number, encode(value).encode())
        for file, url in enumerate(urls)
        for number, value in enumerate(_values(run, url, whole=bool(path)))
    )
    first, *others = [each.variable for each in call.yields or ()] or [s.Variable(hidden("value"))]
    join = replace(sent(run, urls, records, first), of_csv=False)
    if path:
        join = replace(join, records=_AT_PATH % join.records, arguments=(*join.arguments, s.Literal(path)))
    frame = (frame if join.file_filter else frame.only(live)).then(join)
    if others or call.where:
        aliases = tuple(s.ReturnItem(first, each, each.name) for each in others)
        frame = frame.then(s.With(s.Projection(aliases, star=True), call.where))
    return frame


def _values(run: Run, url: str, *, whole: bool) -> Iterator[Any]:
    try:
        with opened(url, run.options, run.notices, run.check_timeout) as file:
            source = Source(short_name(url), file)
            yield from json_documents(source) if whole else _maps(source)
    except OSError as error:
        raise StatementError(f"apoc.load.json cannot read {url}: {error.strerror}.") from None
    except StatementError as error:
        if "LOAD CSV" in error.message:
            error.message += " apoc.load.json follows the same rules."
            error.args = (error.message,)
        raise


def _maps(source: Source) -> Iterator[Any]:
    """A list of other values than maps is one row, as its `result`."""
    items = json_items(source)
    for first in items:
        if not isinstance(first[1], dict):
            yield {"result": [value for _, value in chain([first], items)]}
            return
        for line, value in chain([first], items):
            if not isinstance(value, dict):
                raise StatementError(f"Line {line} of {source.name} has a value that is no map among maps.")
            yield value
