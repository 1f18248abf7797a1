"""`--dry-run`: every statement is checked and estimated, and none is run."""

from collections.abc import Iterator

from ontoshell.batch.stage import Stage
from ontoshell.cypher.script_files import require_decoded
from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError
from ontoshell.model.results import Check
from ontoshell.output.records import assessment_record
from ontoshell.output.reports import Source, assessment_text
from ontoshell.session import replies
from ontoshell.session.commands import find_command, run_command


def dry_run(stage: Stage) -> None:
    """In a format for programs, it is one result with a row for each statement."""
    printer, assessed = stage.printer, _assess_all(stage)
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


def _assess_all(stage: Stage) -> Iterator[tuple[Assessment, Source]]:
    """An invalid statement doesn't stop it, as nothing after that one could depend on its having run."""
    walk = stage.walk
    for step in walk:
        try:
            require_decoded(step.text)
            if step.piece.kind == "statement":
                assessment = stage.session.assess(step.text, folder=step.script.folder)
                if assessment.check.error:
                    walk.report(assessment.check.error, step)
                yield assessment, step.source
            elif find_command(step.text).in_dry_run:
                match run_command(stage.session, step.text, folder=step.script.folder):
                    case replies.RunFile(path):
                        walk.source(path)
                    case replies.Exit():
                        walk.exit(0)
        except OntoshellError as error:
            walk.fail(error, step)
