"""`:exact` and `:verify`."""

from dataclasses import replace

from ontoshell.engines.isolation import undone
from ontoshell.model.errors import StatementError
from ontoshell.model.results import Result
from ontoshell.session import replies
from ontoshell.session.exact_offers import caveat
from ontoshell.session.guard import Held, Verdict, yields_to_force
from ontoshell.session.invocation import Invocation, WrongArguments
from ontoshell.session.recording import recorded
from ontoshell.session.session import Session
from ontoshell.tuning.tools.verifying import Outcome, agreement, differences, tally


def exact(call: Invocation) -> replies.Reply:
    session, word = call.session, call.argument.lower()
    if word not in ("on", "off", ""):
        raise WrongArguments
    if not session.has_exact_mode:
        message = f"The {session.engine_name} engine is always exact: ontoshell compiles all its Cypher."
        return replies.Done(message) if word else replies.Text(message)
    if word:
        session.exact = word == "on"
    if session.exact:
        message = f"Exact mode is on: ontoshell runs the Cypher over {session.engine_name}'s tables."
        message += f" {caveat(session).replace('this text', 'the same text')}"
    else:
        message = f"Exact mode is off: {session.engine_name} runs the Cypher."
    return replies.Done(message) if word else replies.Text(message)


def verify(call: Invocation) -> replies.Reply:
    session = call.session
    if not session.has_exact_mode:
        raise StatementError(
            f":verify compares an extension with exact mode. The {session.engine_name} engine has one way."
        )
    with session.mode(exact=True):
        verdict = call.verdict()
        # Like a preview, a write is rolled back, and so is not held.
        if not verdict.write and not call.anyway:
            _require_affordable(verdict)
        standard = _outcome(session, verdict)
    with session.mode(exact=False):
        try:
            if not verdict.write and not call.anyway:
                _require_affordable(session.judge(verdict.body, folder=call.folder))
            theirs = _outcome(session, verdict)
        except StatementError as error:
            theirs = Outcome(error=error.message)
    if found := differences(theirs, standard, verdict.body):
        return replies.Listing(("differs", session.engine_name, "exact mode"), found)
    return replies.Text(agreement(standard, write=verdict.write))


def _require_affordable(verdict: Verdict) -> None:
    """A misreading is what is being looked for."""
    if holding := tuple(filter(yields_to_force, verdict.holding)):
        raise Held(replace(verdict, holding=holding))


def _outcome(session: Session, verdict: Verdict) -> Outcome:
    graph, options = verdict.graph, session.run_options(verdict)
    outcome = Outcome()
    with session.working() as engine, undone(engine):

        def run() -> Result:
            with engine.run(graph, verdict.body, verdict.parameters, options) as result:
                outcome.columns, outcome.rows = result.columns, tally(result)
                return result

        if verdict.write:
            _, write = recorded(engine, graph, verdict.body, run)
            outcome.counters = write.counters
            outcome.changes = replace(write.changes.get(graph, outcome.changes), gap=write.gap)
        else:
            run()
    return outcome
