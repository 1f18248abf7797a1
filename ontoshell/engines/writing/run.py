"""What one writing statement has done so far, and the limits that it runs under."""

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

from psycopg import Cursor

from ontoshell.compiler.values.fragments import bound_arguments
from ontoshell.compiler.values.temporal_functions import STATEMENT_CLOCK
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.protocol import RunOptions
from ontoshell.engines.writing.applier import Applier
from ontoshell.engines.writing.budget import Budget
from ontoshell.engines.writing.csv_blame import Trial
from ontoshell.engines.writing.locking import LockMode
from ontoshell.engines.writing.replay import Tally
from ontoshell.model.errors import TimedOut
from ontoshell.model.values import Parameters
from ontoshell.postgres.connecting import Connection
from ontoshell.sql.generator import Generated, generate
from ontoshell.sql.tree import Sql

_UNWATCHED_SECONDS = 0.05  # A statement that ends sooner is spared the round trip to learn its timeout.
_LONGEST_PREPARED = 8000  # A plan that was cached for a few rows must never be used for many.


class Run:
    def __init__(
        self,
        connection: Connection,
        applier: Applier,
        resolved: Resolved,
        parameters: Parameters,
        options: RunOptions,
        *,
        typed_properties: bool = True,
    ) -> None:
        self.connection, self.applier = connection, applier
        self.resolved, self.parameters, self.options = resolved, parameters, options
        self.typed_properties = typed_properties  # as in the compiler's `Context`
        self.counters: Counter[str] = Counter()
        self.budget = Budget(options.limits)
        self.notices: list[str] = []
        self.rows_written = 0
        self.snapshots_stale = False
        self.lock_modes: Mapping[str, LockMode] = {}  # by variable
        self.committing: Collection[int] = ()  # the ids of the calls whose batches are transactions
        self.batches_committed = 0
        self.trial: Trial | None = None
        self.statements_sent = 0
        self.is_stale: Sql | None = None  # a test for the first statement, which then acts as if overtaken
        self.last_sql: Generated | None = None
        self.trace: list[tuple[Generated, Tally, Sequence[Any]]] | None = None  # while it is being recorded
        self.transaction = ExitStack()
        self._begun = False
        self._clock_stopped = False
        self._temporary: list[str] = []
        self._started = time.monotonic()

    @property
    def is_begun(self) -> bool:
        return self._begun

    def begin(self) -> None:
        """Make what follows atomic, until `transaction` is left. A single SQL statement needs none."""
        if not self._begun:
            self.transaction.enter_context(self.connection.transaction())
            self._begun = True

    def roll_back(self, error: BaseException) -> None:
        self.transaction.__exit__(type(error), error, error.__traceback__)
        self._forget_transaction()

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """An error undoes what was done inside, and leaves the rest."""
        self.trace = None  # What follows an error is not in a recording.
        before = self.counters.copy(), self.rows_written, self._clock_stopped
        touched, self.budget.touched = self.budget.touched, self.budget.touched.copy()
        try:
            with self.applier.savepoint():
                yield
        except BaseException:
            self.counters, self.rows_written, self._clock_stopped = before
            self.budget.touched = touched
            raise

    @contextmanager
    def batch(self, *, commits: bool) -> Iterator[None]:
        """An attempt that must leave the graph valid. One that `commits` first ends the open transaction."""
        if commits:
            self.tidy()
            self.transaction.close()
            self._forget_transaction()
            self._begun = True  # The attempt is the transaction.
        try:
            with self.attempt():
                yield
                self.applier.finish(self)
                self.applier.check_constraints()
                if commits:
                    self.tidy()
            self.batches_committed += commits
        finally:
            if commits:
                self._forget_transaction()

    def _forget_transaction(self) -> None:
        self._begun = self._clock_stopped = False
        self._temporary = []

    def execute(self, sql: Sql) -> list[tuple[Any, ...]]:
        self.check_timeout()
        self.statements_sent += 1
        return self.send(self.connection.cursor(), *self.generated(sql))

    def send(
        self, cursor: Cursor[tuple[Any, ...]], text: str, arguments: Sequence[str | None]
    ) -> list[tuple[Any, ...]]:
        small = not self._temporary and sum(len(each) for each in arguments if each) <= _LONGEST_PREPARED
        return cursor.execute(text, arguments, prepare=None if small else False).fetchall()

    def generated(self, sql: Sql) -> tuple[str, list[str | None]]:
        """The text and the arguments of a SQL statement that is about to run."""
        generated = self.last_sql = generate(sql)
        if STATEMENT_CLOCK in generated.helpers:
            self._stop_clock()
        return generated.text, [each and str(each) for each in bound_arguments(generated, self.parameters)]

    def check_timeout(self) -> None:
        """PostgreSQL times each SQL statement apart, and a write may be any number of them."""
        elapsed = time.monotonic() - self._started
        if elapsed > _UNWATCHED_SECONDS and 0 < self._timeout_seconds < elapsed:
            raise TimedOut("The statement ran past its timeout, and was stopped.")

    @cached_property
    def _timeout_seconds(self) -> float:
        setting = "SELECT extract(epoch FROM current_setting('statement_timeout')::interval)"
        return float(self.connection.execute(setting).fetchall()[0][0])

    def temporary_table(self, columns: str) -> str:
        name = f"pg_temp.ontoshell_rows_{len(self._temporary)}"
        self.connection.execute(f"CREATE TABLE {name} ({columns})")
        self._temporary.append(name)
        return name

    def _stop_clock(self) -> None:
        """`timestamp()` and its kin give one time in all the clauses of a statement."""
        if self._begun and not self._clock_stopped:
            self.trace = None
            self._set_clock("extract(epoch FROM statement_timestamp())::text")
            self._clock_stopped = True

    def _set_clock(self, sql: str) -> None:
        self.connection.execute(f"SELECT set_config('ontoshell.statement_start', {sql}, true)")

    def tidy(self) -> None:
        """Leave nothing behind in a transaction that goes on."""
        if self._clock_stopped:
            self._set_clock("''")
        if self._temporary:
            self.connection.execute(f"DROP TABLE IF EXISTS {', '.join(self._temporary)}")
