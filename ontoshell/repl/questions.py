"""The guard's question: why a statement is held back, and the ways to go on. The default is to go back."""

from enum import Enum, auto

from ontoshell.model.findings import Fix
from ontoshell.output.console import Console
from ontoshell.output.reports import Source, estimate_text, finding_report
from ontoshell.output.text import visible
from ontoshell.repl.screen import ask
from ontoshell.session.guard import Verdict
from ontoshell.tuning.rewrites import with_limit

LIMIT = 1000


class Choice(Enum):
    BACK = auto()
    RUN = auto()
    LIMIT = auto()
    SNOOZE = auto()
    FIX = auto()
    PREVIEW = auto()


def first_fix(verdict: Verdict) -> Fix | None:
    return next((finding.fix for finding in verdict.holding if finding.fix), None)


def with_fix(text: str, fix: Fix) -> str:
    """A fix that is a statement of its own goes before the text, for the user to run."""
    return f"{fix.statement};\n{text}" if fix.statement else fix.apply(text)


def ask_about(verdict: Verdict, console: Console, source: Source | None, *, rewritable: bool) -> Choice:
    for finding in verdict.holding:
        console.say(finding_report(finding, verdict.assessment.text, source))
    if estimate := estimate_text(verdict.assessment):
        console.say(f"  estimate: {estimate}")

    if verdict.is_misreading:
        heading = "Held back: this engine would run it as something else."
        offers = {"run": (Choice.RUN, "run it as the engine reads it")}
    else:
        heading = "Held back."
        offers = {"r": (Choice.RUN, "run anyway")}
    if rewritable and verdict.can_snooze and with_limit(verdict.body, LIMIT):
        offers["l"] = Choice.LIMIT, f"run with LIMIT {LIMIT}"
    if verdict.can_snooze:
        offers["d"] = Choice.SNOOZE, "run, and don't ask about this until the estimate grows tenfold"
    if rewritable and verdict.write:
        offers["p"] = Choice.PREVIEW, "preview its changes in a transaction that is rolled back"
    if rewritable and source is None and (fix := first_fix(verdict)):
        offers["f"] = Choice.FIX, f"go back with the fix: {visible(fix.title)}"
    lines = [f"  {key:5}  {meaning}" for key, (_, meaning) in offers.items()]
    console.say("\n".join([heading, f"  Enter  {'stop the script' if source else 'go back'}", *lines]))

    while answer := ask("Your choice:"):
        if answer in offers:
            return offers[answer][0]
        if answer in ("n", "no", "q"):
            break
        console.say(f"Type {', '.join(offers)} or nothing, and press Enter.")
    return Choice.BACK
