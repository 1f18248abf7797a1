"""The colon commands that estimate, profile and compare."""

import json
from dataclasses import replace
from pathlib import Path

from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import StatementError
from ontoshell.model.results import Explained
from ontoshell.session import replies, tuning_loop
from ontoshell.session.change_commands import previewed
from ontoshell.session.invocation import Invocation, unquoted
from ontoshell.session.replies import Reply
from ontoshell.tuning.tools.psql import psql_script
from ontoshell.tuning.tools.what_if import BuildNeeded, own_index


def estimate(call: Invocation) -> Reply:
    return replies.ShowAssessment(_assessment(call), "estimate")


def plan(call: Invocation) -> Reply:
    return replies.ShowAssessment(_assessment(call), "plan")


def sql(call: Invocation) -> Reply:
    return replies.Text(psql_script(_explained(call).compiled), is_sql=True)


def save_plan(call: Invocation) -> Reply:
    path = (call.folder or Path()) / Path(unquoted(call.argument)).expanduser()
    raw = _explained(replace(call, argument="")).plan
    if path.exists() and call.session.options.interactive and not call.anyway:
        raise replies.ConfirmationNeeded(f"Overwrite {path}?")
    try:
        # In a list, as EXPLAIN gives it and as plan viewers expect it.
        path.write_text(json.dumps([raw], indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
    except OSError as error:
        raise StatementError(f"Cannot write {path}: {error.strerror}.") from error
    return replies.Done(f"Saved the plan to {path}.")


def profile(call: Invocation) -> Reply:
    return replies.ShowProfile(tuning_loop.profile(call.session, call.verdict(), anyway=call.anyway))


def preview(call: Invocation) -> Reply:
    return previewed(call.session, call.verdict())


def pin(call: Invocation) -> Reply:
    tuning_loop.pin(call.session, call.verdict(), anyway=call.anyway)
    return replies.Done("Pinned. Change the query or the settings, then :compare.")


def compare(call: Invocation) -> Reply:
    return replies.ShowComparison(tuning_loop.compare(call.session, call.verdict(), anyway=call.anyway))


def why(call: Invocation) -> Reply:
    return replies.ShowDiagnosis(tuning_loop.why_empty(call.session, call.verdict(), anyway=call.anyway))


def what_if(call: Invocation) -> Reply:
    word, rest = call.subcommand()
    build = call.anyway or word == "build"
    argument = rest if word == "build" else call.argument
    own = own_index(argument)
    verdict = replace(call, argument=own[1] if own else argument).verdict()
    advice = (own[0],) if own else tuning_loop.index_advice(call.session, verdict)
    if not advice:
        return replies.Text("No filter of this statement lacks an index.")
    try:
        trials = [tuning_loop.what_if(call.session, verdict, each, build=build) for each in advice]
    except BuildNeeded as error:
        if call.session.options.interactive:
            raise replies.ConfirmationNeeded(f"{error.message} Build it?") from error
        raise StatementError(f"{error.message} Use `:whatif build` to go ahead.") from error
    return replies.ShowWhatIf(tuple(trials))


def _assessment(call: Invocation) -> Assessment:
    text = call.statement()
    assessment = call.session.assess(text, folder=call.folder)
    if assessment.check.error:
        raise assessment.check.error
    call.session.last_statement = text
    return assessment


def _explained(call: Invocation) -> Explained:
    assessment = _assessment(call)
    if assessment.explained is None:
        raise StatementError(
            " ".join(("This statement has no reading part that was planned.", *assessment.advice))
        )
    return assessment.explained
