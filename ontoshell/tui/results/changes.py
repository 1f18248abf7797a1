"""A preview, or a transaction's changes, as a report: totals above a grid of the elements."""

from rich.text import Text

from ontoshell.output.captions import Captions
from ontoshell.output.changes import COLUMNS, change_rows, gap_text
from ontoshell.output.reports import counters_text
from ontoshell.session.replies import ShowChanges, ShowPreview
from ontoshell.session.session import Session
from ontoshell.tui.parts import lines, worded
from ontoshell.tui.results.outcomes import WriteOutcomes
from ontoshell.tui.results.report import Report
from ontoshell.tui.results.table import Table
from ontoshell.tui.tuning.wording import finding_line


def preview_report(preview: ShowPreview, captions: Captions) -> Report:
    outcome = worded("This was a preview: it was rolled back, and nothing is changed.", "accent")
    return _report(
        "Preview", preview, captions, _totals(preview), outcome, *map(finding_line, preview.misreadings)
    )


def changes_report(changes: ShowChanges, captions: Captions, session: Session) -> Report:
    if changes.committed:
        return _report("Changes of the last commit", changes, captions, _totals(changes))
    report = _report("Changes", changes, captions)
    report.writes = WriteOutcomes(session)  # It goes on to say how the transaction ended.
    report.writes.add(changes.counters)
    return report


def _totals(reply: ShowPreview | ShowChanges) -> Text:
    return worded(counters_text(reply.counters), "bold")


def _report(title: str, reply: ShowPreview | ShowChanges, captions: Captions, *remarks: Text) -> Report:
    rows = [row.cells for row in change_rows(reply.changes, reply.ends, captions)]
    gap = gap_text(reply.changes)
    text = lines(*remarks, worded(gap, "warning") if gap else None)
    return Report(title, "", text, Table(COLUMNS, rows, loading=False) if rows else None, roomy=len(rows) > 3)
