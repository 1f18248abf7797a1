"""The guard's question: why a statement is held back, and the ways to go on. The default is to go back."""

from ontoshell.model.findings import Fix
from ontoshell.output.console import Console
from ontoshell.output.script_places import hold_lines
from ontoshell.output.text import visible
from ontoshell.repl.screen import ask
from ontoshell.session.events import ADDED_LIMIT, Decision, ExactOffer, HoldQuestion
from ontoshell.session.guard import Verdict

_EXACT = "run it as written, in exact mode"


def first_fix(verdict: Verdict) -> Fix | None:
    return next((finding.fix for finding in verdict.holding if finding.fix), None)


def with_fix(text: str, fix: Fix) -> str:
    """A fix that is a statement of its own goes before the text, for the user to run."""
    return f"{fix.statement};\n{text}" if fix.statement else fix.apply(text)


def ask_about(question: HoldQuestion, console: Console) -> Decision | Fix:
    verdict, in_file = question.verdict, question.at.script is not None
    is_statement = question.at.piece.kind == "statement"
    for line in hold_lines(verdict, question.at):
        console.say(line)

    offers: dict[str, tuple[Decision | Fix, str]]
    if verdict.is_misreading:
        heading = "Held back: this engine would run it as something else."
        offers = {"run": (Decision.RUN, "run it as the engine reads it")}
    else:
        heading = "Held back, and undone." if verdict.undone else "Held back."
        offers = {"r": (Decision.RUN, "run anyway")}
    if question.exact_caveat:
        offers = {"x": (Decision.EXACT, _EXACT), **offers}
    if question.can_limit:
        offers["l"] = Decision.LIMIT, f"run with LIMIT {ADDED_LIMIT}, which can change the answer"
    if verdict.is_false_alarm:
        offers["d"] = Decision.DISMISS, "run, and stop asking about false alarms on this connection"
    elif verdict.can_snooze:
        offers["d"] = Decision.SNOOZE, "run, and don't ask about this until the estimate grows tenfold"
    if is_statement and verdict.write:
        offers["p"] = Decision.PREVIEW, "preview its changes in a transaction that is rolled back"
    if is_statement and not in_file and (fix := first_fix(verdict)):
        offers["f"] = fix, f"go back with the fix: {visible(fix.title)}"
    lines = [f"  {key:5}  {meaning}" for key, (_, meaning) in offers.items()]
    console.say("\n".join([heading, f"  Enter  {'stop the script' if in_file else 'go back'}", *lines]))

    while answer := ask("Your choice:"):
        if answer in offers:
            return offers[answer][0]
        if answer in ("n", "no", "q"):
            break
        console.say(f"Type {', '.join(offers)} or nothing, and press Enter.")
    return Decision.STOP


def wants_exact_mode(offer: ExactOffer, console: Console) -> bool:
    console.say(f"{visible(offer.error.message)}\n  Enter  leave it\n  x      {_EXACT}")
    return ask("Your choice:") == "x"
