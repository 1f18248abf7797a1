"""Saying whose lock a session is waiting for."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from ontoshell.model.errors import Blocked, Cancelled, OntoshellError
from ontoshell.model.frozen import frozen
from ontoshell.session.database import Database
from ontoshell.session.open_session import OpenSession

_LOOK_EVERY_SECONDS = 0.3


class Waiter(OpenSession, Protocol):
    database: Database


@frozen
class LockHolder:
    backend_pid: int
    session: OpenSession | None  # None for another program's connection

    @property
    def name(self) -> str:
        return (
            f"session {self.session.name}" if self.session else f"another client (process {self.backend_pid})"
        )


def lock_holders(waiter: Waiter) -> tuple[LockHolder, ...]:
    """Empty when it waits for nobody. Call it from another thread than the one that runs the statement."""
    [(pids,)] = waiter.database.watcher.call(
        lambda engine: engine.connection.execute(
            "SELECT pg_blocking_pids($1)", [waiter.backend_pid]
        ).fetchall()
    )
    ours = {session.backend_pid: session for session in waiter.database.sessions}
    return tuple(LockHolder(pid, ours.get(pid)) for pid in dict.fromkeys(pids))


@contextmanager
def never_waiting_for_siblings(waiter: Waiter) -> Iterator[None]:
    """Where sessions take turns in one thread, a sibling could never get to release its lock."""
    done = threading.Event()
    siblings: list[LockHolder] = []

    def watch() -> None:
        while not siblings and not done.wait(_LOOK_EVERY_SECONDS):
            with suppress(OntoshellError):
                siblings.extend(holder for holder in lock_holders(waiter) if holder.session)
        if siblings:
            waiter.cancel()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except Cancelled as error:
        if siblings:
            raise Blocked(
                f"This needs a lock that {siblings[0].name} holds. Commit or roll back there first."
            ) from error
        raise
    finally:
        done.set()
        watcher.join()
