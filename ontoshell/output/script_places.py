"""Where a script's piece stands, and why it is held back, as the text front ends say it."""

from collections.abc import Iterator

from ontoshell.output.reports import Source, counters_text, estimate_text, finding_report
from ontoshell.session.guard import Verdict
from ontoshell.session.script_reader import ScriptPiece


def source_of(at: ScriptPiece | None) -> Source | None:
    """None for typed text."""
    return Source(at.script.name, at.piece.line, at.piece.column, at.piece.lead) if at and at.script else None


def hold_lines(verdict: Verdict, at: ScriptPiece) -> Iterator[str]:
    # A command's statement is a part of its line, or an earlier statement.
    source = source_of(at) if at.piece.kind == "statement" else None
    for finding in verdict.holding:
        yield finding_report(finding, verdict.assessment.text, source)
    if verdict.counters is not None:
        yield f"  tried and undone: {counters_text(verdict.counters)}"
    elif not verdict.undone and (estimate := estimate_text(verdict.assessment)):
        yield f"  estimate: {estimate}"
