"""The tuning steps that really run a statement: under the guard, on the session's own connection.

Each takes a verdict and raises `Held` unless it passed or `anyway` is set. Writes are rolled back.
"""

from contextlib import nullcontext

from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import StatementError
from ontoshell.model.languages import Language
from ontoshell.session.enforcement import GuardedWrite
from ontoshell.session.guard import Verdict
from ontoshell.session.session import Session
from ontoshell.tuning import typeql
from ontoshell.tuning.rules.index_advice import IndexAdvice
from ontoshell.tuning.tools import comparison, profiling
from ontoshell.tuning.tools import what_if as index_trials
from ontoshell.tuning.tools import why_empty as diagnosis


def profile(session: Session, verdict: Verdict, *, anyway: bool = False) -> profiling.Profile:
    verdict, options = session.require_passed(verdict, anyway=anyway), session.run_options(verdict)
    with session.working() as engine:

        def try_write() -> dict[str, int]:
            return GuardedWrite(engine, session.guard, verdict, keep=False).run(options).counters

        if verdict.language is Language.TYPEQL:
            return typeql.profile(engine, verdict.graph, verdict.body, try_write if verdict.write else None)
        return profiling.profile(engine, verdict.graph, verdict.body, verdict.parameters, options, try_write)


def pin(session: Session, verdict: Verdict, *, anyway: bool = False) -> None:
    """The guard asks now, since every comparison will run the pinned query."""
    session.require_passed(verdict, anyway=anyway)
    query = _query(session, verdict)
    for each in session.database.all_sessions:  # Sessions on other databases compare with it too.
        if isinstance(each, Session) and (each is session or each.database is not session.database):
            each.pinned, each.pinned_in = query, session


def compare(session: Session, verdict: Verdict, *, anyway: bool = False) -> comparison.Comparison:
    if session.pinned is None:
        raise StatementError("Nothing is pinned. Pin a query, change it, and then compare.")
    session.require_passed(verdict, anyway=anyway)
    elsewhere = nullcontext() if session.pinned_in is session else session.borrowing(session.pinned_in)
    with session.working() as engine, elsewhere as pinned_engine:
        return comparison.compare(
            engine, session.pinned, _query(session, verdict), session.run_options(verdict), pinned_engine
        )


def why_empty(session: Session, verdict: Verdict, *, anyway: bool = False) -> diagnosis.Diagnosis:
    session.require_passed(verdict, anyway=anyway)
    with session.working() as engine:
        return diagnosis.why_empty(engine, verdict.graph, verdict.body, verdict.parameters)


def index_advice(session: Session, verdict: Verdict) -> tuple[IndexAdvice, ...]:
    def missing(engine: Engine) -> tuple[IndexAdvice, ...]:
        found = session.estimator.index_advice(engine, verdict.graph, verdict.body)
        can = engine.capabilities
        return tuple(
            each
            for each in found
            if each.is_plain or (can.search_indexes if each.is_text else can.composite_indexes)
        )

    return session.look(lambda engine, _: missing(engine))


def what_if(
    session: Session, verdict: Verdict, advice: IndexAdvice, *, build: bool = False
) -> index_trials.WhatIf:
    """It only plans. Without HypoPG it raises `BuildNeeded` until the user agrees to `build`."""
    if build:
        session.require_writable()
    with session.working() as engine:
        return index_trials.what_if(
            engine, verdict.graph, verdict.body, verdict.parameters, advice, build=build
        )


def _query(session: Session, verdict: Verdict) -> comparison.Query:
    settings, place = dict(session.server_settings), session.database.name or session.database.title
    return comparison.Query(verdict.graph, verdict.body, verdict.parameters, settings, place)
