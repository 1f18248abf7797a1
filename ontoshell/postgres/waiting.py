"""How long to wait for a server, or a pooler, that sends nothing."""

from __future__ import annotations

import time
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn
from weakref import WeakSet

import psycopg
from psycopg.pq import TransactionStatus

if TYPE_CHECKING:
    from ontoshell.postgres.connection import Connection

_GRACE_SECONDS = 1.0  # for the server's own timeout to be reported
_CANCEL_SECONDS = 2.0
_SELF_DEADLOCK_SECONDS = 2.0

pooled_connections: WeakSet[Connection] = WeakSet()


class Stalled(psycopg.OperationalError):
    """The server answered neither the statement nor a cancel. The connection is closed."""


class PoolExhausted(psycopg.OperationalError):
    """The pooler lent no server connection, so nothing ran. The connection is closed."""


class Silence:
    """One stretch in which nothing arrives."""

    def __init__(self, connection: Connection, *, in_pool_queue: bool) -> None:
        self._connection = connection
        self._in_pool_queue = in_pool_queue
        self._since = self._held_since = time.monotonic()
        self._cancelled_at: float | None = None

    def check(self) -> None:
        connection, now = self._connection, time.monotonic()
        if self._in_pool_queue:
            self._check_queue(now)
        if now - self._since < connection.timeout + _GRACE_SECONDS:
            return
        if self._cancelled_at is None:
            self._cancelled_at = now
            with suppress(psycopg.Error):
                connection.cancel_safe(timeout=_CANCEL_SECONDS)
        elif now - self._cancelled_at >= _CANCEL_SECONDS:
            self._give_up(Stalled(f"the server went silent past the timeout of {connection.timeout:g} s"))

    def _check_queue(self, now: float) -> None:
        """A pooler ignores a cancel from a client in its queue, so the only way out is to hang up."""
        connection = self._connection
        if connection.cancel_requested:
            self._give_up(psycopg.errors.QueryCanceled())
        if not any(_holds_a_server(other, connection) for other in list(pooled_connections)):
            self._held_since = now
        elif now - self._held_since >= _SELF_DEADLOCK_SECONDS:
            self._give_up(
                PoolExhausted(
                    "The pooler has no server connection free, and an open transaction of yours holds one. "
                    "Commit it or roll it back."
                )
            )
        if now - self._since >= connection.timeout + _GRACE_SECONDS:
            self._give_up(
                PoolExhausted(
                    f"No answer came within the timeout of {connection.timeout:g} s, and nothing was run. "
                    "The server has stalled, or its pooler has no connection free."
                )
            )

    def _give_up(self, error: psycopg.Error) -> NoReturn:
        self._connection.pgconn.finish()
        raise error


def _holds_a_server(other: Connection, waiter: Connection) -> bool:
    """Idle in a transaction, in the same pool."""
    with suppress(psycopg.OperationalError):  # another thread has just closed it
        return other.pgconn.transaction_status in (
            TransactionStatus.INTRANS,
            TransactionStatus.INERROR,
        ) and _pool(other) == _pool(waiter)
    return False


def _pool(connection: Connection) -> tuple[bytes, ...]:
    pgconn = connection.pgconn
    return pgconn.host, pgconn.port, pgconn.db, pgconn.user
