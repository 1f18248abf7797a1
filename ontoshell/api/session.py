"""`ontoshell.connect` and its session: the guard of a script, with exceptions in place of exit codes."""

import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

from ontoshell.api.reports import Estimate, Held, Preview
from ontoshell.api.result import Result, RowStream
from ontoshell.config import ENGINE_KEYS
from ontoshell.config.settings import load_settings
from ontoshell.cypher.text import blank_prefix, parameters_in
from ontoshell.model.errors import StatementError, UsageError
from ontoshell.model.spelling import nearest_or_all
from ontoshell.session import guard, session
from ontoshell.session.change_commands import previewed
from ontoshell.session.database import Database
from ontoshell.session.options import SessionOptions
from ontoshell.session.python_values import cypher_parameters
from ontoshell.tuning.rules.codes import FINDING_CODES, MISREADING_CODES


def connect(
    dsn: str | None = None,
    *,
    graph: str | None = None,
    engine: str | None = None,
    exact: bool = False,
    read_only: bool = False,
    timeout: float | None = None,
    role: str | None = None,
    force: bool = False,
    allow: Iterable[str] = (),
) -> "Session":
    """The arguments mean what `ontoshell connect`'s do. `timeout` is in seconds."""
    if engine not in (None, *ENGINE_KEYS):
        raise UsageError(f"There is no engine '{engine}'. Choose from {', '.join(ENGINE_KEYS)}.")
    if timeout is not None and not timeout > 0:
        raise UsageError("timeout is a number of seconds above 0, or None.")
    options = SessionOptions(
        graph=graph,
        read_only=read_only,
        timeout=timeout,
        role=role,
        force=force,
        allow=_known_codes(allow),
        exact=exact,
    )
    database = Database(dsn, load_settings(), engine)
    try:
        return Session(session.Session(database, options))
    except BaseException:
        database.close()
        raise


class Session:
    """One connection to one graph, for one thread at a time. `connect` makes it."""

    def __init__(self, opened: session.Session) -> None:
        self._session = opened
        self._stream: RowStream | None = None
        self._close_database = weakref.finalize(self, opened.database.close)

    @property
    def graph(self) -> str:
        return self._session.graph

    def estimate(self, text: str, parameters: Mapping[str, object] | None = None) -> Estimate:
        """Checks and estimates a statement without running it. An invalid one raises `StatementError`."""
        self._prepare(text, parameters)
        inner = self._session
        assessment = inner.assess(text, count=True)
        if assessment.check.error:
            raise assessment.check.error
        write = assessment.check.write
        is_barred = write and (inner.options.read_only or inner.guard.protects)
        return Estimate(
            would_run=not (is_barred or inner.guard.holding(assessment) or assessment.missing_parameters),
            write=write,
            findings=assessment.findings,
            rows=assessment.estimated_rows,
            cost=assessment.estimated_cost,
            seconds=assessment.seconds,
            changed=assessment.changed,
            created=assessment.created,
            missing_parameters=assessment.missing_parameters,
            sql=assessment.explained.compiled.sql if assessment.explained else None,
        )

    def run(
        self, text: str, parameters: Mapping[str, object] | None = None, *, allow: Iterable[str] = ()
    ) -> Result:
        """Judges one statement and starts it. Outside a transaction, a write has committed on return.

        Raises `Held` where the guard would ask, unless `allow` has the codes of the findings.
        """
        inner, usual = self._session, self._session.guard
        if codes := _known_codes(allow):
            inner.guard = usual.allowing(codes)
        try:
            verdict = self._judge(text, parameters)
            source = inner.run(verdict)
        except guard.Held as held:
            raise _held(held.verdict) from None
        finally:
            inner.guard = usual
        self._stream = RowStream(source, in_transaction=inner.in_transaction)
        return Result(self, source, self._stream, verdict.assessment.findings)

    def preview(self, text: str, parameters: Mapping[str, object] | None = None) -> Preview:
        """Runs a write, even one that would be held back, and rolls it back."""
        verdict = self._judge(text, parameters)
        shown = previewed(self._session, verdict)
        return Preview(
            counters=dict(shown.counters),
            changes=shown.changes.changes,
            complete=not shown.changes.gap,
            findings=verdict.assessment.findings,
        )

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Commits at the end of the block, or rolls back if an exception leaves it."""
        self._free_connection()
        if self._session.in_transaction:
            raise UsageError("A transaction is already open, and transactions do not nest.")
        self._session.begin()
        try:
            yield self
            self._free_connection()
        except BaseException:
            self._cut_off("The transaction was rolled back before all the rows were read.")
            if self._close_database.alive:
                self._session.rollback()
            raise
        self._session.commit()

    def close(self) -> None:
        """Rolls back an open transaction. Closing twice is harmless."""
        self._cut_off("The session was closed before all the rows were read.")
        self._close_database()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _free_connection(self) -> None:
        if not self._close_database.alive:
            raise UsageError("The session is closed.")
        if self._stream:
            self._stream.buffer()
            self._stream = None

    def _cut_off(self, reason: str) -> None:
        if self._stream:
            self._stream.cut_off(reason)
            self._stream = None

    def _prepare(self, text: str, parameters: Mapping[str, object] | None) -> None:
        self._free_connection()
        if self._session.state is session.State.FAILED:
            raise StatementError("The transaction has failed and was rolled back. Leave its `with` block.")
        if prefix := blank_prefix(text)[0]:
            raise StatementError(f"Leave out {prefix}: use estimate() or preview().")
        self._session.parameters = cypher_parameters(parameters)

    def _judge(self, text: str, parameters: Mapping[str, object] | None) -> guard.Verdict:
        self._prepare(text, parameters)
        if missing := [f"${name}" for name in parameters_in(text) if name not in self._session.parameters]:
            raise StatementError(f"No value for {', '.join(missing)}.", kind="MissingParameter")
        if self._session.options.read_only and self._session.check(text).write:
            raise StatementError("This is a write, and the session is read-only.")
        return self._session.judge(text)


def _known_codes(codes: Iterable[str]) -> tuple[str, ...]:
    given = (codes,) if isinstance(codes, str) else tuple(codes)
    known = [*FINDING_CODES, *MISREADING_CODES]
    for code in given:
        if code not in known:
            raise UsageError(
                f"Cannot allow '{code}', as no finding has that code; {nearest_or_all(code, known)}"
            )
    return given


def _held(verdict: guard.Verdict) -> Held:
    codes = list(dict.fromkeys(finding.code for finding in verdict.holding))
    reasons = " ".join(finding.message for finding in verdict.holding)
    remedy = "connect with force=True" if guard.PROTECTED in codes else f"pass allow={codes}"
    fate = "undone" if verdict.undone else "not run"
    return Held(f"Held back, and {fate}. {reasons} To run it anyway, {remedy}.", verdict.holding)
