"""Replies that spare an agent's context: nothing empty, rows and values capped, and each cut stated."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError, StatementError, as_finding
from ontoshell.model.findings import Finding, line_and_column
from ontoshell.model.results import Result
from ontoshell.model.schema import LabelInfo, Schema, TypeInfo
from ontoshell.output.records import Record, assessment_record
from ontoshell.output.values import json_ready, json_text
from ontoshell.tuning.rules.waivers import waived_codes

_LONGEST_STRING = 500
_MOST_ITEMS = 50  # of a list or a map
_ROW_BUDGET = 20_000  # characters, for all the rows of a reply
_LONGEST_REWRITE = 2000
_FIGURES = ("estimated_rows", "rows_range", "certainty", "seconds_range", "effects", "missing_parameters")


def compact(record: Record) -> Record:
    return {key: value for key, value in record.items() if value not in (None, [], {}, "")}


def error_reply(error: OntoshellError, text: str) -> Record:
    if isinstance(error, StatementError):
        return _finding(as_finding(error), text) | {"severity": "error"}
    return {"severity": "error", "message": error.message}


def findings_reply(findings: Iterable[Finding], text: str) -> list[Record]:
    return [_finding(each, text) for each in findings if each.code != "no-undo"]  # An agent has no undo.


def _finding(finding: Finding, text: str) -> Record:
    record: Record = {"severity": finding.severity.value, "code": finding.code, "message": finding.message}
    if finding.span:
        record["line"], record["column"] = line_and_column(text, finding.span.start)
    if (fix := finding.fix) and not waived_codes(rewrite := fix.apply(text)):
        shown = rewrite if fix.edits and len(rewrite) <= _LONGEST_REWRITE else None
        record["fix"] = compact({"title": fix.title, "rewrite": shown, "statement": fix.statement})
    return record


def figures(assessment: Assessment) -> Record:
    record = assessment_record(assessment)
    return compact({key: record[key] for key in _FIGURES})


def rows_reply(result: Result, most: int) -> Record:
    rows: list[Any] = []
    cuts, room = [], _ROW_BUDGET
    for row in islice(result, most + 1):
        whole = [json_ready(value) for value in row]
        shown = [_capped(value) for value in whole]
        room -= len(json_text(shown))
        if len(rows) == most or room < 0:
            cause = (
                f"max_rows is {most}" if len(rows) == most else f"a reply holds {_ROW_BUDGET:,} characters"
            )
            cuts.append(f"There are more rows than these {len(rows)}: {cause}. Aggregate, or return less.")
            break
        if shown != whole and not cuts:
            cuts.append("Long values are cut, each at a … that says by how much.")
        rows.append(shown)
    return {"columns": list(result.columns), "rows": rows} | compact({"cut": " ".join(cuts)})


def _capped(value: Any) -> Any:
    match value:
        case str() if len(value) > _LONGEST_STRING:
            return f"{value[:_LONGEST_STRING]}… {len(value) - _LONGEST_STRING:,} more characters"
        case list():
            more = [f"… {len(value) - _MOST_ITEMS:,} more items"] if len(value) > _MOST_ITEMS else []
            return [*map(_capped, value[:_MOST_ITEMS]), *more]
        case dict():
            rest = {"…": f"{len(value) - _MOST_ITEMS:,} more keys"} if len(value) > _MOST_ITEMS else {}
            return {key: _capped(item) for key, item in islice(value.items(), _MOST_ITEMS)} | rest
    return value


def schema_reply(schema: Schema, matching: str, budget: int) -> str:
    """The largest labels and types first: as many names as fit, and then their details."""
    everything: list[LabelInfo | TypeInfo] = [*schema.labels, *schema.types]
    wanted = [each for each in everything if matching.lower() in each.name.lower()]
    if not wanted:
        return "No label or relationship type has that in its name." if everything else "The graph is empty."
    wanted.sort(key=lambda each: -each.count)
    cut = "Cut: {} of {} names are shown, {} with details. Ask again with `matching` or a larger budget."
    room = budget - len(cut) - 15
    lines: list[str] = []
    for each in wanted:
        name = (
            f"(:{each.name}) {each.count}" if isinstance(each, LabelInfo) else f"[:{each.name}] {each.count}"
        )
        if len(name) >= room:
            break
        lines.append(name)
        room -= len(name) + 1
    detailed = 0
    for position, each in enumerate(wanted[: len(lines)]):
        if len(details := "".join(_details(each, schema))) <= room:
            lines[position] += details
            room, detailed = room - len(details), detailed + 1
    if detailed < len(wanted):
        lines.append(cut.format(len(lines), len(wanted), detailed))
    return "\n".join(lines)


def _details(info: LabelInfo | TypeInfo, schema: Schema) -> Iterator[str]:
    if info.properties:
        pairs = (
            f"{each.name}: {each.sized_type or 'ANY'}{' required' * each.required}"
            for each in info.properties
        )
        yield f" {{{', '.join(pairs)}}}"
    for parent in info.parents:
        yield f" is a {parent}"
    for link in info.ends if isinstance(info, TypeInfo) else ():
        yield f" ({link.source or ''})->({link.target or ''})"
    for index in schema.indexes:
        if index.label == info.name and index.on_relationships == isinstance(info, TypeInfo):
            yield f" {'unique' if index.unique else 'index'}({', '.join(index.properties)})"
