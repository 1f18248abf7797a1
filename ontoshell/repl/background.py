"""Work off the main thread, which stays free for keys and Ctrl-C even if the server never answers."""

import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TypeVar

from ontoshell.model.errors import OntoshellError
from ontoshell.output.console import Console
from ontoshell.session.locks import lock_holders
from ontoshell.session.session import Session

T = TypeVar("T")

_TICK_SECONDS = 0.05
_LOCK_LOOK_SECONDS = 0.7
_PATIENCE_SECONDS = 2.0
_RUNNING = "Running. Ctrl-C cancels."
_WAITING = "Waiting for a lock that {} holds. Ctrl-C cancels."


class Abandoned(BaseException):
    """The user gave up on work that a cancel did not end. Its session is of no more use."""


class Latest:
    """Runs the last job given, once none has come for `delay` seconds."""

    def __init__(self, delay: float) -> None:
        self._delay = delay
        self._job: Callable[[], None] | None = None
        self._changed = threading.Condition()
        threading.Thread(target=self._serve, daemon=True).start()

    def submit(self, job: Callable[[], None] | None) -> None:
        with self._changed:
            self._job = job
            self._changed.notify()

    def _serve(self) -> None:
        while True:
            with self._changed:
                while self._changed.wait(self._delay if self._job else None):
                    pass
                job, self._job = self._job, None
            # Nothing rests on these jobs, and running the statement reports the same fault properly.
            with suppress(Exception):
                if job:
                    job()


class Foreground:
    """Waits for a session's work. Ctrl-C cancels it, and if that doesn't end it, another one abandons it."""

    def __init__(self) -> None:
        self.progress = Console()
        self._interrupts: list[float] = []

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """Inside, Ctrl-C is noted instead of raised, so that a finished write is always reported."""
        self.forget_interrupts()
        previous = signal.signal(signal.SIGINT, lambda *_: self._interrupts.append(time.monotonic()))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)

    @property
    def interrupted(self) -> bool:
        return bool(self._interrupts)

    def forget_interrupts(self) -> None:
        self._interrupts.clear()

    def wait_for(self, session: Session, work: Callable[[], T]) -> T:
        interrupts = self._interrupts
        outcome: Future[T] = Future()
        done = threading.Event()

        def perform() -> None:
            try:
                outcome.set_result(work())
            except BaseException as error:
                outcome.set_exception(error)
            done.set()

        # A console of its own, as its progress line counts the seconds from here.
        with Console() as self.progress:
            self.progress.show_progress(_RUNNING)
            threading.Thread(target=perform, daemon=True).start()
            threading.Thread(target=self._watch_locks, args=(session, done), daemon=True).start()
            while not done.wait(_TICK_SECONDS):
                if not interrupts:
                    continue
                session.cancel()  # Again and again, as each step of the work starts uncancelled.
                if interrupts[-1] - interrupts[0] > _PATIENCE_SECONDS:
                    raise Abandoned
                if time.monotonic() - interrupts[0] > _PATIENCE_SECONDS:
                    self.progress.show_progress("The server doesn't answer. Ctrl-C again leaves ontoshell.")
        return outcome.result()

    def _watch_locks(self, session: Session, done: threading.Event) -> None:
        was_waiting = False
        while not done.wait(_LOCK_LOOK_SECONDS) and not self._interrupts:
            with suppress(OntoshellError):
                holders = lock_holders(session)
                if (holders or was_waiting) and not done.is_set():
                    self.progress.show_progress(_WAITING.format(holders[0].name) if holders else _RUNNING)
                was_waiting = bool(holders)
