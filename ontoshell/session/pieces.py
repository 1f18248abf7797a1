"""Running one statement or command past the guard, as events. `script_runner` strings these together."""

import time
from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from typing import TypeAlias, TypeVar

from ontoshell.cypher.text import parameters_in
from ontoshell.engines.exact import FUNCTIONS_MISSING
from ontoshell.model.errors import PasswordNeeded, StatementError
from ontoshell.model.languages import Language
from ontoshell.session import exact_offers, replies
from ontoshell.session.events import (
    ADDED_LIMIT,
    Confirmation,
    Decision,
    Event,
    ExactOffer,
    HoldQuestion,
    Judged,
    Notice,
    ParameterQuestion,
    PasswordQuestion,
    Ran,
    Replied,
)
from ontoshell.session.guard import Held, Verdict
from ontoshell.session.script_reader import ScriptPiece
from ontoshell.session.session import Session
from ontoshell.tuning.rewrites import with_limit
from ontoshell.typeql.outline import with_limit as typeql_with_limit

T = TypeVar("T")
Events: TypeAlias = Generator[Event, None, T]

# The user who chose a LIMIT has seen these, and no LIMIT would make them go away.
_OUTLAST_A_LIMIT = frozenset({"cartesian-product", "engine-advice"})
_PATIENCE = 2  # seconds, at the low end of its range


class BackedOut(Exception):
    """The user answered a question with a no."""


class _ExactChosen(Exception):
    """The user would have a held statement run in exact mode."""


def statement_events(
    session: Session,
    at: ScriptPiece,
    *,
    in_script: bool,
    on_progress: Callable[[int, int], None] | None,
    exact: bool = False,
) -> Events[None]:
    """`exact` is the user's choice for this one statement."""
    events = partial(_guarded_events, session, at, in_script, on_progress)
    if not (exact and session.has_exact_mode and not session.exact and at.language is Language.CYPHER):
        try:
            return (yield from _with_functions(session, at, events))
        except _ExactChosen:
            pass
        except Held as held:
            if exact_offers.mends_hold(session, held.verdict):
                held.message += f" {exact_offers.ADVICE}"
            raise
        except StatementError as error:
            if not exact_offers.mends_error(session, at.text, error):
                raise
            offer = ExactOffer(at, error, exact_offers.caveat(session))
            if session.options.interactive:
                yield offer
            if not offer.answer:
                error.message += f" {exact_offers.ADVICE}"
                raise
    remark = f"This ran in exact mode. {exact_offers.caveat(session)}"
    with session.mode(exact=True):
        yield from _with_functions(session, at, partial(events, remark))


def _with_functions(session: Session, at: ScriptPiece, events: Callable[[], Events[T]]) -> Events[T]:
    """Exact mode's SQL functions are missed before anything runs, and are added after a yes."""
    try:
        return (yield from events())
    except StatementError as error:
        options = session.options
        if error.kind != FUNCTIONS_MISSING or not options.interactive or options.read_only or options.role:
            raise
        question = (
            f"Exact mode needs ontoshell's SQL functions. Add them to {session.database.title}, in the "
            "schema ontoshell? They hold no data."
        )
        yield (confirmation := Confirmation(at, question))
        if not confirmation.answer:
            raise
    session.database.install_exact_functions()
    return (yield from events())


def _guarded_events(
    session: Session,
    at: ScriptPiece,
    in_script: bool,
    on_progress: Callable[[int, int], None] | None,
    remark: str = "",
) -> Events[None]:
    judge = partial(session.judge, in_script=in_script, folder=at.folder)
    verdict = yield from _with_parameters(session, at, partial(judge, at.text))
    if verdict.prefix == "EXPLAIN":
        yield Replied(at, replies.ShowAssessment(verdict.assessment, "plan"))
        return
    yield Judged(at, verdict)
    limited = False
    while True:
        if verdict.holding:
            can_shorten = verdict.can_snooze and not limited and not verdict.prefix
            shorter = _limited(session, verdict, judge) if can_shorten else None
            decision, verdict = yield from _ask(session, at, verdict, can_limit=bool(shorter))
            if decision is Decision.LIMIT and shorter:
                verdict, limited = shorter, True
        started = time.perf_counter()
        try:
            if verdict.prefix == "PROFILE":
                from ontoshell.session.tuning_loop import profile

                yield Replied(at, replies.ShowProfile(profile(session, verdict, anyway=True)))
                return
            result = session.run(
                verdict, anyway=True, from_file=at.script is not None, on_progress=on_progress
            )
        except Held as held:
            verdict = held.verdict
            continue
        result.notices += [remark] if remark else []
        with result:
            yield Ran(at, verdict, result, started, limited)
        return


def command_events(session: Session, at: ScriptPiece) -> Events[replies.Reply]:
    # Imported here, as a script of plain statements starts sooner without the commands.
    from ontoshell.session.commands import run_command

    perform = partial(run_command, session, at.text, folder=at.folder)
    while True:
        try:
            return (yield from _with_functions(session, at, partial(_with_parameters, session, at, perform)))
        except Held as held:
            yield from _ask(session, at, held.verdict, can_limit=False)
            perform = partial(perform, anyway=True, agreed=held.verdict)
        except replies.ConfirmationNeeded as needed:
            yield (confirmation := Confirmation(at, needed.message))
            if not confirmation.answer:
                raise BackedOut from None
            perform = partial(perform, anyway=True)
        except PasswordNeeded:
            yield (question := PasswordQuestion(at))
            if not question.answer or "password" in perform.keywords:
                raise
            perform = partial(perform, password=question.answer)


def _limited(session: Session, whole: Verdict, judge: Callable[[str], Verdict]) -> Verdict | None:
    """The statement with a LIMIT, if that is a remedy. Only a person is offered one."""
    limited = typeql_with_limit if whole.language is Language.TYPEQL else with_limit
    text = limited(whole.body, ADDED_LIMIT) if session.options.interactive else None
    if text is None or whole.is_false_alarm:
        return None
    verdict = judge(text)
    session.last_statement = whole.body
    soonest = verdict.assessment.seconds[0] if verdict.assessment.seconds else 0
    is_light = soonest <= _PATIENCE and {finding.code for finding in verdict.holding} <= _OUTLAST_A_LIMIT
    return verdict if is_light or not verdict.holding else None


def _ask(
    session: Session, at: ScriptPiece, verdict: Verdict, *, can_limit: bool
) -> Events[tuple[Decision, Verdict]]:
    """Returns only if the statement is to run. After a preview, the verdict has its true figures."""
    while True:
        question = HoldQuestion(at, verdict, can_limit)
        if at.piece.kind == "statement" and exact_offers.mends_hold(session, verdict):
            question.exact_caveat = exact_offers.caveat(session)
        yield question
        match question.answer:
            case Decision.REFUSE:
                raise Held(verdict)
            case Decision.STOP:
                raise BackedOut
            case Decision.EXACT:
                raise _ExactChosen
            case Decision.PREVIEW | Decision.PREVIEW_AND_STOP:
                from ontoshell.session.change_commands import previewed

                yield Replied(at, previewed(session, verdict))
                if question.answer is Decision.PREVIEW_AND_STOP:
                    raise BackedOut
                verdict = _after_preview(session, verdict)
                continue
            case Decision.SNOOZE:
                session.guard.snooze(verdict)
            case Decision.DISMISS:
                from ontoshell.config.false_alarms import dismiss

                try:
                    dismiss(session.database.identity)
                except OSError as error:
                    yield Notice(f"That could not be remembered: {error.strerror}.")
        return question.answer, verdict


def _after_preview(session: Session, verdict: Verdict) -> Verdict:
    assessment = session.estimator.as_previewed(
        verdict.graph, verdict.body, verdict.parameters, verdict.assessment
    )
    true = {finding.code: finding for finding in assessment.warnings}
    holding = tuple(true.get(finding.code, finding) for finding in verdict.holding)
    return replace(verdict, assessment=assessment, holding=holding)


def _with_parameters(session: Session, at: ScriptPiece, work: Callable[[], T]) -> Events[T]:
    """A missing parameter is found before anything runs, so the work can be repeated once it is given."""
    try:
        return work()
    except StatementError as error:
        missing = [name for name in parameters_in(at.text) if name not in session.parameters]
        if error.kind != "MissingParameter" or not missing:
            raise
        for name in missing:
            yield (question := ParameterQuestion(at, name))
            if question.answer is None:
                raise
            if not question.answer:
                raise BackedOut from None
    return work()
