"""A session: one connection with its transaction, graph and parameters, behind the guard.

Every method blocks, raises only `OntoshellError`s, and may be called from any thread. `check`, `assess`,
`schema` and `graphs` answer while a statement runs.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from ontoshell.cypher.text import blank_prefix
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import ConnectionFailed, ConnectionLost, OntoshellError, StatementError
from ontoshell.model.languages import Language
from ontoshell.model.results import Check, Result
from ontoshell.model.schema import Schema
from ontoshell.model.values import Row, Value
from ontoshell.postgres.errors import translated_errors
from ontoshell.session import parameters
from ontoshell.session.database import DEFAULT_GRAPH, Database
from ontoshell.session.engine_slot import EngineSlot
from ontoshell.session.guard import Guard, Held, Verdict
from ontoshell.session.locks import never_waiting_for_siblings
from ontoshell.session.options import SessionOptions
from ontoshell.session.transactions import Transaction, Transactions
from ontoshell.session.write_log import Write, WriteLog

if TYPE_CHECKING:
    from ontoshell.tuning.estimator import Estimator
    from ontoshell.tuning.tools.comparison import Query

T = TypeVar("T")


class State(StrEnum):
    IDLE = "idle"
    IN_TRANSACTION = "in transaction"
    RUNNING = "running"
    FAILED = "failed"


@dataclass(eq=False, slots=True)
class TransactionFate:
    """What a front end keeps of a transaction, to say later what became of its work."""

    has_writes: bool = False
    outcome: Literal["", "committed", "rolled back", "unknown"] = ""


class Session:
    def __init__(self, database: Database, options: SessionOptions | None = None, name: str = "") -> None:
        self.database = database
        self._given_options = options or SessionOptions()
        self.options = self._given_options.with_defaults(database.named)
        taken = {session.name for session in database.all_sessions}
        self.name: str = name or next(str(number) for number in count(1) if str(number) not in taken)
        self.parameters: dict[str, Value] = {}
        self.server_settings: dict[str, str] = {}
        self._settings_as_found: dict[str, str | None] = {}
        self.guard = Guard(
            force=self.options.force,
            allow=self.options.allow,
            thresholds=database.settings.thresholds,
            interactive=self.options.interactive,
            protected=database.named.protected,
        )
        self.on_notice: Callable[[str], None] = lambda _: None  # such as "Reconnected"; from any thread
        self.language = Language.CYPHER
        self.last_statement = ""
        self.pinned: Query | None = None
        self.pinned_in: Session = self  # which is on another database, to compare the two
        self.transaction: TransactionFate | None = None  # of the one that is open
        self._borrowed: Session | None = None
        self._running = False
        self._settings_changed_in_transaction = False  # a rollback would undo them behind our back
        self._own = EngineSlot(self._open_own_engine)
        self._helper = EngineSlot(self._open_helper_engine)
        self._transactions = Transactions(
            self._own, lambda text: self.on_notice(text), keep_earlier_work=self.options.interactive
        )
        try:
            with self._own.engine() as engine:
                self.engine_name = engine.name
                self.capabilities, self._wrapper = engine.capabilities, engine.wrapper
                self._exact = self.options.exact and self.has_exact_mode
                self._own_way_unaudited, self._keeps_audit = engine.unaudited, engine.keeps_audit
                self.graph = choose_graph(self.options.graph, engine.graphs())
        except BaseException as error:
            self._own.close()
            if isinstance(error, StatementError):  # such as missing rights: no statement is at fault yet
                raise ConnectionFailed(error.message) from error
            raise
        database.sessions.append(self)

    def open_sibling(self, name: str = "") -> Session:
        """On the same graph, with its own connection, transaction and parameters."""
        graph = None if self.graph not in self._helper.call(lambda engine: engine.graphs()) else self.graph
        sibling = Session(self.database, replace(self._given_options, graph=graph), name)
        sibling.on_notice, sibling.exact = self.on_notice, self.exact
        return sibling

    def open_elsewhere(self, database: Database, graph: str | None) -> Session:
        """The command line's limits hold there too. A person's --force and --allow were for this database."""
        options = replace(self._given_options, graph=graph)
        session = Session(
            database, replace(options, force=False, allow=()) if options.interactive else options
        )
        session.on_notice, session.parameters = self.on_notice, dict(self.parameters)
        session.pinned, session.pinned_in = self.pinned, self.pinned_in if self.pinned else session
        return session

    @contextmanager
    def borrowing(self, other: Session) -> Iterator[Engine]:
        """Another session's engine, for a step that a cancel of this session also ends."""
        if other not in other.database.sessions or other.state is State.RUNNING:
            raise StatementError(f"Session {other.name} is busy or closed, and this needs it.")
        self._borrowed = other
        try:
            with other.working() as engine:
                yield engine
        finally:
            self._borrowed = None

    @cached_property
    def estimator(self) -> Estimator:
        from ontoshell.tuning.estimator import Estimator  # A prompt need not wait for the parser.

        return Estimator(
            self.database.settings.thresholds,
            in_script=not self.options.interactive,
            reads_data=self.database.named.sample,
            timeout=self.options.timeout,
        )

    @property
    def state(self) -> State:
        if self._running:
            return State.RUNNING
        if self._transactions.state is Transaction.FAILED:
            return State.FAILED
        return State.IN_TRANSACTION if self.in_transaction else State.IDLE

    @property
    def in_transaction(self) -> bool:
        """A failed one too, until the user ends it."""
        return self._transactions.state is not Transaction.NONE

    @property
    def backend_pid(self) -> int:
        return self._own.backend_pid

    # Exact mode

    @property
    def has_exact_mode(self) -> bool:
        """Whether an extension runs the Cypher unless exact mode is on."""
        return not self.capabilities.exact_expressions

    @property
    def exact(self) -> bool:
        return self._exact

    @exact.setter
    def exact(self, on: bool) -> None:
        self._exact = on and self.has_exact_mode
        self.estimator.preview = None  # the other way may change other elements

    @contextmanager
    def mode(self, *, exact: bool) -> Iterator[None]:
        """For one statement."""
        usual, self.exact = self.exact, exact
        try:
            yield
        finally:
            self.exact = usual

    @property
    def engine_title(self) -> str:
        if self.language is not Language.CYPHER:
            return f"{self.engine_name}, {self.language.display_name}"
        return f"{self.engine_name}, exact mode" if self.exact else self.engine_name

    @property
    def unaudited(self) -> bool:
        """Whether reads now bypass the engine's audit."""
        return (
            self._keeps_audit if self.exact and self.language is Language.CYPHER else self._own_way_unaudited
        )

    @property
    def dialect(self) -> str:
        """Whose functions and procedures help and completion add. Exact mode doesn't run an extension's."""
        return "" if self.exact else self.capabilities.dialect

    def _in_mode(self, engine: Engine) -> Engine:
        return engine.exact if self.exact else engine

    # The language

    def choose_language(self, language: Language) -> None:
        self.look(lambda engine, _: engine.speaking(language))  # which refuses one that it lacks
        if language is not self.language:
            self.language, self.last_statement = language, ""

    @contextmanager
    def speaking(self, language: Language) -> Iterator[None]:
        """For one piece of a script."""
        usual, last, self.language = self.language, self.last_statement, language
        try:
            yield
        finally:
            self.language = usual
            if language is not usual:
                self.last_statement = last

    # Before a statement runs. Texts may have an EXPLAIN or PROFILE prefix, and spans count from their start.

    def check(self, text: str) -> Check:
        _, body = blank_prefix(text)
        language = self.language
        if self.in_transaction and self._own.pooled:  # the transaction may hold the pool's last connection
            check = self.look(lambda engine, _: engine.speaking(language).check(body))
        else:
            check = self.database.watcher.call(
                lambda engine: self._in_mode(engine).speaking(language).check(body)
            )
        return self._offering_to_unwrap(check, body)

    def _offering_to_unwrap(self, check: Check, body: str) -> Check:
        offer = check.error and self._wrapper and self._wrapper.unwrapping(self.graph, body)
        return Check(error=offer) if offer else check

    def assess(self, text: str, *, folder: Path | None = None, count: bool = False) -> Assessment:
        """For the live pane and dry runs. The statement's own error is in `check.error`.

        With `count`, a write that is estimated to be over a limit is counted, as it is before it runs.
        """
        verdict = self._verdict(text, folder, quick=False, try_fixes=not self.options.interactive)
        assessment = (self._counted(verdict, will_run=False) if count else verdict).assessment
        if self.options.interactive and verdict.write and assessment.check.ok:
            from ontoshell.session.recording import undo_hint

            hint = self.look(
                lambda engine, _: undo_hint(engine, verdict.graph, verdict.body, assessment, verdict.language)
            )
            questions = self.guard.questions_to_come(replace(verdict, assessment=assessment))
            return replace(assessment, findings=(*questions, *assessment.findings, *hint))
        return assessment

    def judge(self, text: str, *, in_script: bool = False, folder: Path | None = None) -> Verdict:
        """What `run` needs. It raises the statement's own error; `holding` says whether to ask first.

        `in_script` does without some hints, which would have the schema read again after every write.
        """
        self._transactions.require_usable()
        verdict = self._verdict(text, folder, quick=in_script or not self.options.interactive)
        assessment = verdict.assessment
        self.last_statement = verdict.body
        if assessment.check.error:
            raise assessment.check.error
        if verdict.prefix != "EXPLAIN":
            if verdict.write:
                self.require_writable()
            if missing := assessment.missing_parameters:
                raise StatementError(
                    f"No value for {', '.join(f'${name}' for name in missing)}. "
                    f"Give one with :param {missing[0]} => value.",
                    kind="MissingParameter",
                )
        return self._counted(verdict, will_run=True)

    def schema(self) -> Schema:
        return self.look(lambda engine, _: self.estimator.schema(engine, self.graph))

    def graphs(self) -> Sequence[str]:
        return self.look(lambda engine, _: engine.graphs())

    def look(self, work: Callable[[Engine, bool], T]) -> T:
        """Read without touching the user's transaction. `work` is told whether it is on the helper."""
        if self._transactions.state is Transaction.OPEN and not self._running:
            limits = self.options.estimate_limits.items()
            with self._transactions.glance(
                "; ".join(f"SET LOCAL {name} = '{value}'" for name, value in limits)
            ) as engine:
                return work(self._in_mode(engine), False)
        return self._helper.call(lambda engine: work(self._in_mode(engine), True))

    # Running

    def run(
        self,
        verdict: Verdict,
        *,
        anyway: bool = False,
        from_file: bool = False,
        on_progress: Callable[[int, int], None] | None = None,
    ) -> Result:
        """Run a verdict with no prefix. It returns with the first rows; a write is then complete.

        The session is busy until the result is read to its end or closed. `anyway` agrees to the verdict's
        findings and their figures. A write that does more is undone, and raises `Held` with a new verdict.
        """
        verdict = self.require_passed(verdict, anyway=anyway)
        options = self.run_options(verdict, on_progress)
        if verdict.write:
            from ontoshell.session.enforcement import GuardedWrite

            with self.working(write=True) as engine:
                record = self.options.interactive and not from_file
                guarded = GuardedWrite(engine, self.guard, verdict, record=record)
                result = guarded.run(options)
                self._transactions.write_in_hand = guarded.write
            self.estimator.note_write(result.counters)
            return result
        result = Result()
        result.batches = self._stream(verdict, options, result)
        next(result.batches)
        return result

    def require_passed(self, verdict: Verdict, *, anyway: bool) -> Verdict:
        if verdict.holding and not anyway:
            raise Held(verdict)
        return verdict.with_agreement() if verdict.holding else verdict

    def require_writable(self) -> None:
        if self.options.read_only:
            raise StatementError(
                "This is a write, and the session is read-only. Connect without --read-only."
            )

    def run_options(
        self, verdict: Verdict, on_progress: Callable[[int, int], None] | None = None
    ) -> RunOptions:
        def report(done: int, size: int) -> None:
            self._own.raise_if_cancelled()
            if on_progress:
                on_progress(done, size)

        return RunOptions(verdict.import_folders, report, loading=self.options.loading)

    @contextmanager
    def working(self, *, write: bool = False) -> Iterator[Engine]:
        """The session's own engine for one cancellable step, inside its transaction if one is open."""
        could_wait_for_ever = not self.options.concurrent and any(
            other.in_transaction for other in self.database.sessions if other is not self
        )
        self._running, held = True, None
        try:
            with (
                never_waiting_for_siblings(self) if could_wait_for_ever else nullcontext(),
                self._transactions.statement(write=write) as engine,
            ):
                try:
                    yield self._in_mode(engine)
                except Held as error:  # It has undone itself, so an open transaction goes on.
                    held = error
                self._own_way_unaudited = engine.unaudited
            if write and self.transaction:
                self.transaction.has_writes = True
        finally:
            self._running = False
        if held:
            raise held

    def cancel(self) -> None:
        """Returns at once. What was running raises `Cancelled`."""
        self._own.cancel()
        self._helper.cancel()
        if borrowed := self._borrowed:
            borrowed.cancel()

    # The transaction

    def begin(self) -> None:
        self._transactions.begin()
        self.transaction = TransactionFate()

    def commit(self) -> None:
        fate = self.transaction or TransactionFate()
        with self._ending_transaction():
            try:
                self._transactions.commit()
                fate.outcome = "committed"
            except ConnectionLost:
                fate.outcome = "unknown"
                raise

    def rollback(self) -> None:
        with self._ending_transaction():
            self._transactions.rollback()

    @property
    def writes(self) -> WriteLog:
        return self._transactions.writes

    def note_write(self, write: Write) -> None:
        """For `:changes` and `:undo`. Call it inside `working(write=True)`."""
        self._transactions.write_in_hand = write

    def undo_in_transaction(self) -> Write:
        self._running = True
        try:
            return self._transactions.undo_last_write()
        finally:
            self._running = False
            self.estimator.forget()

    # Graph, parameters and settings

    def use(self, graph: str) -> None:
        self.graph = choose_graph(graph, self.graphs(), StatementError)

    def evaluate(self, expression: str) -> Value:
        return parameters.value_of(expression, self.compute)

    def assign(self, text: str) -> dict[str, Value]:
        """Set parameters from what follows `:param` or `--param`, and give the ones that were set."""
        values = parameters.assigned_values(text, self.compute)
        self.parameters.update(values)
        return values

    def change_setting(self, name: str, value: str | None) -> None:
        """A PostgreSQL setting, for statements and estimates alike. None undoes the change."""
        self.options.require_settable(name)
        with self.working() as engine:
            # The engine or a role may have chosen it, so the server's default is not the one to go back to.
            ((now,),) = engine.connection.execute("SELECT current_setting($1, true)", [name])
            found = self._settings_as_found.setdefault(name, now)
            engine.connection.configure({name: (found or "") if value is None else value})
        if value is None:
            self.server_settings.pop(name, None)
        else:
            self.server_settings[name] = value
        self._settings_changed_in_transaction |= self.in_transaction
        self._helper.reset()
        self.estimator.forget()

    def close(self) -> None:
        """Cancels what runs, and drops an open transaction. Closing twice is harmless."""
        self._own.close()
        self._helper.close()
        if self in self.database.sessions:
            self.database.sessions.remove(self)

    def _verdict(self, text: str, folder: Path | None, *, quick: bool, try_fixes: bool = True) -> Verdict:
        prefix, body = blank_prefix(text)
        graph, values, language = self.graph, dict(self.parameters), self.language
        folders = (folder or Path.cwd(), *self.options.import_folders)
        quick, options = quick and prefix is None, RunOptions(folders)

        def assess(engine: Engine, on_helper: bool) -> Assessment:
            if language is Language.TYPEQL:
                from ontoshell.tuning.typeql import TypeQLAssessing

                thresholds, reads_data = self.estimator.thresholds, self.estimator.reads_data
                return TypeQLAssessing(engine, graph, body, thresholds, reads_data=reads_data).assessment()
            return self.estimator.assess(
                engine,
                graph,
                body,
                values,
                engine_advice=on_helper,
                quick=quick,
                options=options,
                try_fixes=try_fixes,
            )

        assessment = self.look(assess)
        if prefix or assessment.check.error:
            assessment = replace(
                assessment, text=text, check=self._offering_to_unwrap(assessment.check, body)
            )
        holding = () if prefix == "EXPLAIN" else self.guard.holding(assessment)
        if self.options.interactive and any(finding.is_false_alarm for finding in holding):
            from ontoshell.config.false_alarms import are_dismissed

            holding = tuple(
                each
                for each in holding
                if not (each.is_false_alarm and are_dismissed(self.database.identity))
            )
        return Verdict(assessment, holding, prefix, body, graph, values, folders, language=language)

    def _counted(self, verdict: Verdict, *, will_run: bool) -> Verdict:
        if not (verdict.write and verdict.holding):
            return verdict
        from ontoshell.cypher.batching import committing_calls
        from ontoshell.session.counting import counted, needs_counting
        from ontoshell.tuning.rewrites import tree_of

        if not needs_counting(verdict):
            return verdict
        if (tree := tree_of(verdict.body)) and committing_calls(
            tree, always=self.options.loading.commit_batches
        ):
            will_run = False  # Running it can't stand in for a count, as its batches would stay.
        return self.look(lambda engine, _: counted(engine, self.guard, verdict, will_run=will_run))

    def _stream(self, verdict: Verdict, options: RunOptions, header: Result) -> Iterator[Sequence[Row]]:
        """Fills in `header` and yields an empty batch, after which closing it ends the statement."""
        started = time.perf_counter()
        with (
            self.working() as engine,
            engine.speaking(verdict.language).run(
                verdict.graph, verdict.body, verdict.parameters, options
            ) as result,
        ):
            # The first batch is fetched early so that most errors come before any output.
            batch = next(result.batches, None)
            seconds = time.perf_counter() - started
            header.columns, header.counters, header.notices = result.columns, result.counters, result.notices
            yield ()
            while batch is not None:
                yield batch
                self._own.raise_if_cancelled()
                started = time.perf_counter()
                batch = next(result.batches, None)
                seconds += time.perf_counter() - started
        self.estimator.record_run(verdict.assessment, seconds)

    @contextmanager
    def _ending_transaction(self) -> Iterator[None]:
        self._running = True
        try:
            yield
        finally:
            self._running = False
            self.estimator.forget()
            if self.transaction and not self.in_transaction:
                self.transaction.outcome = self.transaction.outcome or "rolled back"
                self.transaction = None
            if self._settings_changed_in_transaction:
                self._settings_changed_in_transaction = False
                self._own.reset()

    def compute(self, statement: str) -> Value:
        if not self.capabilities.exact_expressions:
            return parameters.compute_elsewhere(statement, self.parameters)
        return self.look(
            lambda engine, _: parameters.single_value(engine, self.graph, statement, self.parameters)
        )

    def _open_own_engine(self) -> Engine:
        options = self.options
        stream_reads = options.read_only or options.stream_reads or self.database.settings.stream_reads
        engine = self.database.open_engine(stream_reads=stream_reads, time_limit=options.timeout)
        with _closed_on_failure(engine):
            options.apply_limits(engine)
            engine.connection.configure(self.server_settings)
        return engine

    def _open_helper_engine(self) -> Engine:
        with _closed_on_failure(self.database.open_engine(time_limit=self.options.timeout)) as engine:
            engine.connection.configure(self.server_settings | self.options.estimate_limits)
        return engine


@contextmanager
def _closed_on_failure(engine: Engine) -> Iterator[Engine]:
    try:
        with translated_errors(engine.connection):
            yield engine
    except BaseException:
        engine.connection.close()
        raise


def choose_graph(
    wanted: str | None, graphs: Sequence[str], error: type[OntoshellError] = ConnectionFailed
) -> str:
    if wanted is None and len(graphs) == 1:
        return graphs[0]
    name = DEFAULT_GRAPH if wanted is None else wanted
    if name in graphs:
        return name
    if not graphs:
        raise error("This database has no graph yet. Run `ontoshell init DSN` to make the graph 'default'.")
    how = " with --graph" * (wanted is None)
    raise error(
        f"There is no graph '{name}'. Choose one of {', '.join(graphs)}{how}, or make it with :graphs create."
    )
