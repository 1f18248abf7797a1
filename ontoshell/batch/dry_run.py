"""`--dry-run`: printing what is known of each statement, none of which is run."""

from collections.abc import Iterator

from ontoshell.batch.printing import Printer
from ontoshell.model.assessment import Assessment
from ontoshell.model.results import Check
from ontoshell.output.records import assessment_record
from ontoshell.output.reports import Source, assessment_text


def print_assessments(assessed: Iterator[tuple[Assessment, Source | None]], printer: Printer) -> None:
    """In a format for programs, it is one result with a row for each statement."""
    if printer.format in ("table", "plain"):
        reports = (
            assessment_text(each, source, columns=printer.columns)
            for each, source in assessed
            if each.check.ok
        )
        for position, report in enumerate(reports):
            printer.line(f"\n{report}" if position else report)
    else:
        columns = list(assessment_record(Assessment("", Check())))
        printer.rows(columns, ([list(assessment_record(*each).values())] for each in assessed))
