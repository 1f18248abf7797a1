"""The runner's events as the records of `--messages json`."""

import time

from ontoshell.model.findings import Span
from ontoshell.output.message_records import JsonMessages
from ontoshell.output.records import Record, finding_record, position_record
from ontoshell.output.script_places import source_of
from ontoshell.session import events
from ontoshell.session.guard import Held
from ontoshell.session.script_reader import ScriptPiece


def record_remarks(messages: JsonMessages, event: events.Judged | events.Failed) -> None:
    match event:
        case events.Judged(at, verdict):
            for hint in verdict.assessment.hints:
                messages.record("hint", **finding_record(hint, at.text, source_of(at)))
        case events.Failed(ScriptPiece() as at, Held(verdict=verdict) as held):
            # A command's statement is a part of its line, or an earlier statement.
            source = source_of(at) if at.piece.kind == "statement" else None
            messages.record(
                "held",
                message=held.message,
                position=_position(at),
                findings=[finding_record(each, verdict.assessment.text, source) for each in verdict.holding],
                undone=verdict.undone,
                counters=None if verdict.counters is None else dict(verdict.counters),
                exit_code=held.exit_code,
            )
        case events.Failed(at, error):
            messages.error(error, at.text if at else "", source_of(at))


def record_result(messages: JsonMessages, ran: events.Ran, rows: int) -> None:
    messages.record(
        "result",
        position=_position(ran.at),
        write=ran.verdict.write,
        rows=rows,
        counters=ran.result.counters,
        seconds=round(time.perf_counter() - ran.started, 6),
    )


def _position(at: ScriptPiece) -> Record:
    return position_record(Span(0, len(at.text)), at.text, source_of(at))
