"""Upkeep that needs a table to itself. It waits for no one, and stops as soon as anyone waits for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psycopg

from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.streaming import cancel

_POLL_SECONDS = 0.01

_WAITERS = """
    SELECT FROM pg_locks
    WHERE NOT granted AND $1 = ANY (pg_blocking_pids(pid))"""

_HELD_BY_AUTOVACUUM = """
    SELECT FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE relation = $1::regclass AND mode = 'ShareUpdateExclusiveLock' AND granted AND usesysid IS NULL"""


def lock_for_upkeep(connection: Connection, table: str) -> bool:
    """The lock of ANALYZE, in a transaction. It waits only for autovacuum, which soon gives way."""
    lock = f"LOCK {table} IN SHARE UPDATE EXCLUSIVE MODE"
    try:
        with connection.transaction():
            connection.execute(f"{lock} NOWAIT")
    except psycopg.errors.LockNotAvailable:
        if not connection.execute(_HELD_BY_AUTOVACUUM, [table]).rowcount:
            return False
        connection.execute(lock)
    return True


class Upkeep:
    """`watcher` gives a second connection, which looks out for sessions that wait."""

    def __init__(self, connection: Connection, watcher: Callable[[], Connection]) -> None:
        self.connection = connection
        self._watcher = watcher

    def alone(self, table: str, mode: str, work: Callable[[], object]) -> bool:
        """Do it in a transaction of its own, under that lock. False if it gave way, and so did nothing."""
        connection, watcher = self.connection, self._watcher()
        wanted = threading.Event()
        try:
            with connection.transaction():
                if not lock_for_upkeep(connection, table):
                    return False
                connection.execute(f"LOCK {table} IN {mode} MODE NOWAIT")
                with self._watched(watcher, wanted):
                    work()
        except psycopg.errors.LockNotAvailable:
            return False
        except psycopg.errors.QueryCanceled:
            if not wanted.is_set():
                raise
            return False
        return True

    @contextmanager
    def _watched(self, watcher: Connection, wanted: threading.Event) -> Iterator[None]:
        done, pid = threading.Event(), self.connection.backend_pid

        def is_wanted() -> bool:
            try:
                return bool(watcher.execute(_WAITERS, [pid]).rowcount)
            except psycopg.Error:
                return True

        def watch() -> None:
            while not done.wait(_POLL_SECONDS):
                if is_wanted():
                    wanted.set()
                    cancel(self.connection)

        thread = threading.Thread(target=watch, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
