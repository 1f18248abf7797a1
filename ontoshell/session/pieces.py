"""Running one statement or command past the guard, as events. `script_runner` strings these together."""

import time
from collections.abc import Callable, Generator
from functools import partial
from typing import TypeAlias, TypeVar

from ontoshell.cypher.text import parameters_in
from ontoshell.model.errors import PasswordNeeded, StatementError
from ontoshell.session import replies
from ontoshell.session.events import (
    ADDED_LIMIT,
    Confirmation,
    Decision,
    Event,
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

T = TypeVar("T")
Events: TypeAlias = Generator[Event, None, T]

# The user who chose a LIMIT has seen these, and no LIMIT would make them go away.
_OUTLAST_A_LIMIT = frozenset({"cartesian-product", "engine-advice"})


class BackedOut(Exception):
    """The user answered a question with a no."""


def statement_events(
    session: Session, at: ScriptPiece, *, in_script: bool, on_progress: Callable[[int, int], None] | None
) -> Events[None]:
    judge = partial(session.judge, in_script=in_script, folder=at.folder)
    verdict = yield from _with_parameters(session, at, partial(judge, at.text))
    if verdict.prefix == "EXPLAIN":
        yield Replied(at, replies.ShowAssessment(verdict.assessment, "plan"))
        return
    yield Judged(at, verdict)
    limited = settled = False
    while True:
        if verdict.holding and not settled:
            can_shorten = verdict.can_snooze and not limited and not verdict.prefix
            shorter = with_limit(verdict.body, ADDED_LIMIT) if can_shorten else None
            if (yield from _ask(session, at, verdict, can_limit=bool(shorter))) is Decision.LIMIT and shorter:
                whole, verdict, limited = verdict, judge(shorter), True
                is_light = _cost(verdict) <= max(_cost(whole) / 2, session.database.settings.thresholds.cost)
                settled = is_light and {finding.code for finding in verdict.holding} <= _OUTLAST_A_LIMIT
                if verdict.holding and not is_light:
                    yield Notice("A LIMIT saves little here.")
                continue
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
            verdict, settled = held.verdict, False
            continue
        with result:
            yield Ran(at, verdict, result, started, limited)
        return


def command_events(session: Session, at: ScriptPiece) -> Events[replies.Reply]:
    # Imported here, as a script of plain statements starts sooner without the commands.
    from ontoshell.session.commands import run_command

    perform = partial(run_command, session, at.text, folder=at.folder)
    while True:
        try:
            return (yield from _with_parameters(session, at, perform))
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


def _cost(verdict: Verdict) -> float:
    return verdict.assessment.estimated_cost or 0


def _ask(session: Session, at: ScriptPiece, verdict: Verdict, *, can_limit: bool) -> Events[Decision]:
    """Returns only if the statement is to run."""
    while True:
        yield (question := HoldQuestion(at, verdict, can_limit))
        match question.answer:
            case Decision.REFUSE:
                raise Held(verdict)
            case Decision.STOP:
                raise BackedOut
            case Decision.PREVIEW | Decision.PREVIEW_AND_STOP:
                from ontoshell.session.change_commands import previewed

                yield Replied(at, previewed(session, verdict))
                if question.answer is Decision.PREVIEW_AND_STOP:
                    raise BackedOut
                continue
            case Decision.SNOOZE:
                session.guard.snooze(verdict)
        return question.answer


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
