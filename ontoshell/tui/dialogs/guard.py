"""The question before a held statement. A misreading has a dialog, and a key, of its own."""

from rich.text import Text

from ontoshell.model.findings import Fix
from ontoshell.output.reports import counters_text
from ontoshell.session.events import ADDED_LIMIT, Decision, ExactOffer
from ontoshell.session.guard import Verdict
from ontoshell.tui.dialogs.dialog import Choice, Option
from ontoshell.tui.parts import lines, worded
from ontoshell.tui.tuning.wording import figures, finding_line, pointed_at

_EXACT = "Run it as written, in exact mode"


class GuardDialog(Choice[Decision | Fix]):
    def __init__(
        self, verdict: Verdict, engine: str, *, can_limit: bool, can_fix: bool, exact_caveat: str = ""
    ) -> None:
        fix = next((each.fix for each in verdict.holding if each.fix and each.fix.edits and can_fix), None)
        options: list[Option[Decision | Fix]] = []
        if fix:
            options.append(Option("f", f"Fix it in the editor: {fix.title}", fix))
        if exact_caveat:
            options.append(Option("x", _EXACT, Decision.EXACT))
        if can_limit:
            options.append(
                Option("l", f"Run with LIMIT {ADDED_LIMIT}, which can change the answer", Decision.LIMIT)
            )
        if verdict.write:
            options.append(
                Option("p", "Preview what it changes, and roll that back", Decision.PREVIEW_AND_STOP)
            )
        if verdict.is_misreading:
            options.append(Option("m", "Run it, and let it be misread", Decision.RUN))
        else:
            options.append(Option("r", "Run anyway", Decision.RUN))
        if verdict.is_false_alarm:
            label = "Run, and stop asking about false alarms on this connection"
            options.append(Option("s", label, Decision.DISMISS))
        elif verdict.can_snooze:
            label = "Run, and don't ask again in this tab until the estimate grows tenfold"
            options.append(Option("s", label, Decision.SNOOZE))
        title = f"{engine} would misread this" if verdict.is_misreading else "Held back"
        tone = "danger" if verdict.is_misreading else "warning"
        advice = _with_caveat(_advice(verdict), exact_caveat)
        super().__init__(title, advice, "Back to the editor", options, classes=tone)


class ExactOfferDialog(Choice[bool]):
    def __init__(self, offer: ExactOffer, engine: str) -> None:
        error, text = offer.error, offer.at.text
        place = error.span and error.span.start <= len(text) and pointed_at(text, error.span, "error")
        advice = _with_caveat(lines(worded(error.message), place or None), offer.caveat)
        options = [Option("x", _EXACT, True)]
        super().__init__(f"{engine} can't run this", advice, "Back to the editor", options, classes="warning")


def _with_caveat(advice: Text, caveat: str) -> Text:
    if not caveat:
        return advice
    return Text("\n\n").join([advice, worded(f"Exact mode can run it. {caveat}", "muted")])


def _advice(verdict: Verdict) -> Text:
    assessment = verdict.assessment
    # The figures are those of the statement as written, which is not what a misreading would run.
    paragraphs = [] if verdict.is_misreading else [figures(assessment)]
    if verdict.undone:
        did = "" if verdict.counters is None else f": {counters_text(verdict.counters)}"
        paragraphs = [worded(f"Tried and undone{did}.")]
    for finding in verdict.holding:
        place = finding.span and pointed_at(assessment.text, finding.span, "warning")
        paragraphs.append(lines(finding_line(finding), place))
    return Text("\n\n").join(filter(None, paragraphs))
