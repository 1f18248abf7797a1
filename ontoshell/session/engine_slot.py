"""One connection with its engine: opened on first use, used by one thread at a time, reopened when lost."""

import os
import select
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import psycopg

from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import Cancelled, ConnectionFailed, ConnectionLost, OntoshellError
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors
from ontoshell.postgres.streaming import cancel
from ontoshell.postgres.waiting import Stalled

T = TypeVar("T")

_RECONNECT_SECONDS = 10  # long enough for a restart
_CANCEL_AGAIN_SECONDS = 0.1


class EngineSlot:
    def __init__(self, open_engine: Callable[[], Engine]) -> None:
        self.current: Engine | None = None
        self._open_engine = open_engine
        self._turn = threading.Lock()
        self._closed = False
        self._cancelled = threading.Event()
        # Held while a cancel is on its way, so that none can land on the statement after.
        self._cancelling = threading.Lock()
        self._work: object | None = None

    @property
    def backend_pid(self) -> int:
        return self.current.connection.backend_pid if self.current else 0

    @property
    def pooled(self) -> bool:
        return self.current is not None and self.current.connection.pooled

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._turn:
            self._cancelled.clear()
            yield

    @contextmanager
    def engine(self) -> Iterator[Engine]:
        """Take the turn and a live engine, for work that owns no transaction."""
        with self.turn():
            engine = self.live_engine()
            with self.cancellable(), translated_errors(engine.connection):
                yield engine

    def call(self, work: Callable[[Engine], T]) -> T:
        """For work that changes nothing, and so may be repeated on a new connection."""
        try:
            with self.engine() as engine:
                return work(engine)
        except ConnectionLost as error:
            if isinstance(error.__cause__, Stalled):  # its time is spent
                raise
            with self.engine() as engine:
                return work(engine)

    def is_alive(self) -> bool:
        """Without a round trip, unless the server has spoken while idle, as it does before hanging up."""
        if self.current is None or self.current.connection.closed:
            return False
        connection = self.current.connection
        poller = select.poll()
        poller.register(connection, select.POLLIN)
        if poller.poll(0):
            with suppress(psycopg.Error):
                connection.execute("")
        return not connection.closed

    def live_engine(self) -> Engine:
        """Call it during a turn."""
        if self.current and self.is_alive():
            return self.current
        deadline = time.monotonic() + (_RECONNECT_SECONDS if self.current else 0)
        self._hang_up()
        while True:
            self.raise_if_cancelled()
            try:
                self.current = self._open_engine()
            except ConnectionFailed:
                if time.monotonic() >= deadline:
                    raise
                self._cancelled.wait(0.2)
            else:
                return self.current

    @contextmanager
    def cancellable(self) -> Iterator[None]:
        self._work = object()
        try:
            self.raise_if_cancelled()
            yield
        finally:
            with self._cancelling:
                self._work = None

    def raise_if_cancelled(self) -> None:
        if self._closed or self._cancelled.is_set():
            raise Cancelled("Cancelled.")

    def cancel(self) -> None:
        """From any thread, without waiting."""
        self._cancelled.set()
        if (work := self._work) and self.current:
            threading.Thread(target=self._cancel, args=(work, self.current.connection), daemon=True).start()

    def reset(self) -> None:
        """Have the next turn open a new connection."""
        with self.turn():
            self._hang_up()
            self.current = None

    def close(self) -> None:
        """From any thread. Work in hand is cancelled, and cut off if the server doesn't answer."""
        self._closed = True
        self.cancel()
        if self._turn.acquire(timeout=1):
            self._hang_up()
            self._turn.release()
        elif self.current:
            # Freeing the connection under the thread that is using it could crash libpq.
            with (
                suppress(OSError, psycopg.Error),
                socket.socket(fileno=os.dup(self.current.connection.fileno())) as line,
            ):
                line.shutdown(socket.SHUT_RDWR)

    def _cancel(self, work: object, connection: Connection) -> None:
        # The server ignores a cancel that arrives between two of the work's SQL statements.
        while True:
            with self._cancelling:
                if self._work is not work or connection.closed:
                    return
                cancel(connection)
            time.sleep(_CANCEL_AGAIN_SECONDS)

    def _hang_up(self) -> None:
        if self.current:
            with suppress(OntoshellError):
                self.current.close()
            self.current.connection.close()
