"""How an outlook is put on the screen: in the tuning pane, on the editor's frame and under its text."""

from collections.abc import Iterator

from rich.text import Text
from textual.content import Content

from ontoshell.model.findings import Span
from ontoshell.output.text import visible
from ontoshell.session.guard import Guard
from ontoshell.tui.parts import key_hint, lines, worded
from ontoshell.tui.tuning.wording import figures
from ontoshell.tui.workspace.live import Outlook

_LATER_ERRORS_SHOWN = 3


def summary(outlook: Outlook, guard: Guard) -> Text:
    if outlook.command:
        return lines(worded(outlook.command.usage, "command"), worded(outlook.command.help))
    if outlook.check and (error := outlook.check.error):
        first, *later = (
            worded("✗ ", "error") + worded(each.message) for each in (error, *outlook.check.later_errors)
        )
        return lines(
            first,
            Text("  ") + key_hint("fix", error.fix.title) if error.fix else None,
            *later[:_LATER_ERRORS_SHOWN],
        )
    if outlook.trouble:
        return worded("▲ No estimate. " if outlook.check else "▲ No check. ", "warning") + worded(
            outlook.trouble
        )
    if outlook.assessment is None:
        return worded("Type a statement to see what it will cost.", "muted")
    assessment = outlook.assessment
    if assessment.would_run:
        verdict = worded("✓ Would run", "success")
    elif guard.holding(assessment):
        verdict = worded("▲ Would be held back", "warning")
    else:
        verdict = worded("▲ Would run, as you allowed it", "warning")
    return lines(verdict, figures(assessment) or None)


def badge(outlook: Outlook) -> Content:
    """Read or write."""
    if outlook.command:
        return Content.assemble((" COMMAND ", "bold $background on $primary"))
    if outlook.check is None:
        return Content()
    if outlook.check.error:
        return Content.assemble((" ERROR ", "bold $background on $error"))
    kind, colour = (" WRITE ", "$warning") if outlook.check.write else (" READ ", "$success")
    return Content.assemble((kind, f"bold $background on {colour}"))


def gist(outlook: Outlook) -> Content:
    """One line of the tuning pane, for when that is out of sight."""
    if outlook.check and outlook.check.error:
        return Content.assemble((visible(outlook.check.error.message), "$error"))
    if (assessment := outlook.assessment) is None:
        return Content.assemble((visible(outlook.trouble), "$warning"))
    codes = ", ".join(dict.fromkeys(finding.code for finding in assessment.warnings or assessment.hints))
    found = (
        (f"▲ {codes} ", "$warning") if assessment.warnings else (f"● {codes} " if codes else "", "$primary")
    )
    return Content.assemble(found, (figures(assessment).plain, "$text-muted"))


def marks(outlook: Outlook) -> Iterator[tuple[Span, str]]:
    if assessment := outlook.assessment:
        findings = (*assessment.hints, *assessment.warnings)
        yield from ((finding.span, finding.severity.value) for finding in findings if finding.span)
    if outlook.check and outlook.check.error:
        errors = (outlook.check.error, *outlook.check.later_errors)
        yield from ((error.span, "error") for error in errors if error.span)
