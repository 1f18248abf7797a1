"""A connection that carries its settings, and gives up on a server that has gone silent.

A pooler in transaction mode lends a server connection for one transaction at a time. Behind one, nothing
is set or prepared for the session: each transaction begins by making the settings locally, and a statement
outside a transaction gets one of its own. Code that changes settings only through `configure` need not know.
"""

import math
import re
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from enum import Enum, auto
from typing import Any, Self, TypeVar

import psycopg
from psycopg import sql
from psycopg.abc import PQGen
from psycopg.pq import TransactionStatus
from psycopg.pq.abc import PGconn
from psycopg.rows import tuple_row

from ontoshell.postgres.waiting import Silence, pooled_connections

T = TypeVar("T")

_BEGIN = re.compile(r"\s*(?:BEGIN|START TRANSACTION)\b([^;]*);?(.*)", re.IGNORECASE | re.DOTALL)
_OUTSIDE_TRANSACTIONS = re.compile(r"\s*(VACUUM\b|$)", re.IGNORECASE)
_TIMEOUT = "extract(epoch FROM current_setting('statement_timeout')::interval)::float8"
_SET_BY_SQL = "SELECT name, current_setting(name) FROM pg_settings WHERE source = 'session'"


class StoppedBy(Enum):
    """Why a statement was cancelled. One SQLSTATE covers all, and the message may be in any language."""

    TIMEOUT = auto()
    USER = auto()
    SERVER = auto()  # an operator, or a timeout that `configure` didn't set


class Connection(psycopg.Connection[tuple[Any, ...]]):
    """In autocommit. Its placeholders are `$1`, `$2`, …, so `%` in SQL is plain text."""

    def __init__(self, pgconn: PGconn) -> None:
        super().__init__(pgconn, tuple_row)
        self.autocommit = True
        self.cursor_factory = _Cursor
        self.pooled = False
        self.settings: dict[str, str] = {}
        self.time_limit: float | None = None  # seconds to wait for any answer
        self.stopped_by = StoppedBy.SERVER  # of the latest cancelled statement
        self._server_timeout = 0.0
        self._backend_pid = pgconn.backend_pid
        self._started = 0.0
        self._cancelled_at = -math.inf
        self._in_pool_queue = False

    def start(self, settings: Mapping[str, str]) -> None:
        """Find out whether this is a pooler, which makes up the process id that it gives at login."""
        is_pooled = f"pg_backend_pid() <> {self._backend_pid}"
        with self._queueing():
            self.pooled, self._server_timeout, *_ = self._send(
                f"SELECT {', '.join([is_pooled, _TIMEOUT, *self._set_calls(settings, is_pooled)])}"
            ).fetchall()[0]
        self.settings.update(settings)
        if self.pooled:
            self.prepare_threshold = None
            pooled_connections.add(self)

    def configure(self, settings: Mapping[str, str]) -> None:
        """What SET does, in this order. Call it outside a transaction, or commit that."""
        if settings:
            calls = self._set_calls(settings, str(self.pooled))
            *_, self._server_timeout = self.execute(
                f"SELECT {', '.join([*calls, _TIMEOUT])}", prepare=False
            ).fetchall()[0]
            self.settings.update(settings)

    @contextmanager
    def adopting_settings(self) -> Iterator[None]:
        """For a server function that runs SET. It is rolled back, and its settings are kept."""
        with self.transaction(force_rollback=True):
            before = set(self.execute(_SET_BY_SQL))
            yield
            changed = [setting for setting in self.execute(_SET_BY_SQL) if setting not in before]
        self.configure(dict(changed))

    @property
    def backend_pid(self) -> int:
        """Behind a pooler it changes with each transaction, and is 0 between two."""
        has_none = self.pooled and (self._in_pool_queue or self._is_idle)
        return 0 if has_none else self._backend_pid

    @property
    def timeout(self) -> float:
        """The seconds that a statement may take, or infinity."""
        return min(self.time_limit or math.inf, self._server_timeout or math.inf)

    @property
    def cancel_requested(self) -> bool:
        """By this process, during the latest statement."""
        return self._cancelled_at >= self._started

    def statement(self, text: str) -> AbstractContextManager[object]:
        """To be put around whatever sends SQL. Cursors do so themselves."""
        self._started = time.monotonic()
        if self.pooled and self._is_idle and not _OUTSIDE_TRANSACTIONS.match(text):
            return self._own_transaction()
        return nullcontext()

    @contextmanager
    def transaction(
        self, savepoint_name: str | None = None, force_rollback: bool = False
    ) -> Iterator[psycopg.Transaction]:
        self._started = time.monotonic()
        borrows = self.pooled and self._is_idle
        with ExitStack() as stack:
            with self._queueing() if borrows else nullcontext():
                transaction = stack.enter_context(super().transaction(savepoint_name, force_rollback))
                if borrows:
                    level = "" if self.isolation_level else self._isolation
                    self._set_locally(f"SET TRANSACTION {level}" if level else "")
            yield transaction

    def cancel_safe(self, *, timeout: float = 30.0) -> None:
        self._cancelled_at = math.inf
        try:
            super().cancel_safe(timeout=timeout)
        finally:
            self._cancelled_at = time.monotonic()

    def wait(self, gen: PQGen[T], *args: Any, **kwargs: Any) -> T:
        try:
            return super().wait(self._watched(gen), *args, **kwargs)
        except psycopg.errors.QueryCanceled:
            if time.monotonic() - self._started >= self.timeout:
                self.stopped_by = StoppedBy.TIMEOUT
            else:
                self.stopped_by = StoppedBy.USER if self.cancel_requested else StoppedBy.SERVER
            raise

    def _watched(self, exchange: PQGen[T]) -> Generator[Any, Any, T]:
        """psycopg resumes an exchange ten times a second, with nothing ready if the server is silent."""
        silence = None
        try:
            wanted = next(exchange)
            while True:
                if ready := (yield wanted):
                    silence = None
                else:
                    silence = silence or Silence(self, in_pool_queue=self._in_pool_queue)
                    silence.check()
                wanted = exchange.send(ready)
        except StopIteration as end:
            result: T = end.value
            return result

    @property
    def _is_idle(self) -> bool:
        return self.pgconn.transaction_status == TransactionStatus.IDLE

    @property
    def _isolation(self) -> str:
        level = self.settings.get("default_transaction_isolation")
        return f"ISOLATION LEVEL {level}" if level else ""

    @contextmanager
    def _queueing(self) -> Iterator[None]:
        self._in_pool_queue = True
        try:
            yield
        finally:
            self._in_pool_queue = False

    @contextmanager
    def _own_transaction(self) -> Iterator[None]:
        self._begin()
        try:
            yield
        except BaseException:
            with suppress(psycopg.Error):
                self._end()
            raise
        self._end()

    def _begin(self, modes: str = "") -> None:
        self._started = time.monotonic()
        try:
            with self._queueing():
                self._set_locally(f"BEGIN {self._isolation} {modes}")
        except BaseException:
            self._abandon()
            raise

    def _end(self) -> None:
        """As in autocommit, a statement that succeeded stands. After one that failed, COMMIT rolls back."""
        try:
            self._send("COMMIT")
        finally:
            self._abandon()  # a cancel may have hit the COMMIT

    def _abandon(self) -> None:
        if not self._is_idle:
            with suppress(psycopg.Error):
                self._send("ROLLBACK")

    def _set_locally(self, opening: str) -> None:
        settings = dict(self.settings)
        if read_only := settings.get("default_transaction_read_only"):
            settings["transaction_read_only"] = read_only  # the default was read at BEGIN
        calls = ["pg_backend_pid()", *self._set_calls(settings, "true")]
        cursor = self._send(f"{opening}; SELECT {', '.join(calls)}")
        while cursor.nextset():
            pass
        self._backend_pid = cursor.fetchall()[0][0]

    def _set_calls(self, settings: Mapping[str, str], is_local: str) -> list[str]:
        return [
            f"set_config({sql.quote(name, self)}, {sql.quote(value, self)}, {is_local})"
            for name, value in settings.items()
        ]

    def _send(self, text: str) -> psycopg.RawCursor[tuple[Any, ...]]:
        return psycopg.RawCursor(self).execute(text, prepare=False)


class _Cursor(psycopg.RawCursor[tuple[Any, ...]]):
    _conn: Connection

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        connection, text = self._conn, self._text(query)
        if connection.pooled and connection._is_idle and (begin := _BEGIN.match(text)):
            connection._begin(modes=begin[1])
            query = text = begin[2]
            if not text.strip():
                return self
        with connection.statement(text):
            return super().execute(query, params, **options)

    def executemany(self, query: Any, params_seq: Any, **options: Any) -> None:
        with self._conn.statement(self._text(query)):
            super().executemany(query, params_seq, **options)

    def stream(self, query: Any, params: Any = None, **options: Any) -> Iterator[tuple[Any, ...]]:
        with self._conn.statement(self._text(query)):
            yield from super().stream(query, params, **options)

    @contextmanager
    def copy(self, statement: Any, params: Any = None, **options: Any) -> Iterator[psycopg.Copy]:
        with self._conn.statement(self._text(statement)), super().copy(statement, params, **options) as copy:
            yield copy

    def _text(self, query: str | bytes | sql.Composable) -> str:
        if isinstance(query, sql.Composable):
            return query.as_string(self)
        return query if isinstance(query, str) else query.decode()
