"""`--dry-run`: every statement is checked and estimated, and none is run."""

from collections.abc import Iterator

from ontoshell.batch.walking import Step, Walk
from ontoshell.cypher.script_files import require_decoded
from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError
from ontoshell.output.reports import Source
from ontoshell.session import replies
from ontoshell.session.commands import find_command, run_command
from ontoshell.session.session import Session


def assess_all(session: Session, walk: Walk) -> Iterator[tuple[Assessment, Source]]:
    """An invalid statement doesn't stop it, as nothing after that one could depend on its having run."""
    for step in walk:
        try:
            require_decoded(step.text)
            if step.piece.kind == "command":
                _obey(session, walk, step)
                continue
            assessment = session.assess(step.text)
        except OntoshellError as error:
            walk.fail(error, step)
            continue
        if assessment.check.error:
            walk.report(assessment.check.error, step)
        yield assessment, step.source


def _obey(session: Session, walk: Walk, step: Step) -> None:
    if find_command(step.text).in_dry_run:
        match run_command(session, step.text, folder=step.script.folder):
            case replies.RunFile(path):
                walk.source(path)
            case replies.Exit():
                walk.exit(0)
