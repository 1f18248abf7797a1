"""Blocking work, kept off the UI thread.

The threads here never touch a widget: they hand a value back to the event loop, where state is changed. They
are daemons, unlike Textual's thread workers, so a call that hangs on a dead server can't stop the app from
quitting.
"""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from textual.dom import DOMNode
from textual.worker import Worker

from ontoshell.model.errors import OntoshellError

T = TypeVar("T")


class Lane:
    """Runs calls one at a time, in order, which is what a connection needs."""

    def __init__(self, name: str) -> None:
        self._jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = SimpleQueue()
        threading.Thread(target=self._serve, name=name, daemon=True).start()

    async def call(self, work: Callable[[], T]) -> T:
        """If the caller is cancelled before the work has started, the work is dropped."""
        return await asyncio.wrap_future(self.submit(work))

    def submit(self, work: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._jobs.put((work, future))
        return future

    def close(self) -> None:
        """The thread ends after the work that is already queued."""
        self._jobs.put(None)

    def _serve(self) -> None:
        while job := self._jobs.get():
            _settle(*job)
            del job  # or a large result would stay in memory until the next call


class Debounced:
    """Runs `work` once its trigger has been quiet for a moment.

    A restart cancels the run in hand, which is how a stale reply is dropped: nobody waits for it any more.
    """

    def __init__(self, owner: DOMNode, work: Callable[[], Coroutine[Any, Any, None]], delay: float) -> None:
        self._owner = owner
        self._work = work
        self._delay = delay
        self._pending: asyncio.TimerHandle | Worker[None] | None = None

    def restart(self, delay: float | None = None) -> None:
        self.cancel()
        self._pending = asyncio.get_running_loop().call_later(delay or self._delay, self._start)

    def cancel(self) -> None:
        if self._pending:
            self._pending.cancel()
        self._pending = None

    def _start(self) -> None:
        self._pending = self._owner.run_worker(self._work) if self._owner.is_running else None


def start_thread(work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()
    threading.Thread(target=_settle, args=(work, future), daemon=True).start()
    return future


async def in_thread(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(start_thread(work))


def _settle(work: Callable[[], T], future: Future[T]) -> None:
    if not future.set_running_or_notify_cancel():
        return
    try:
        future.set_result(work())
    except OntoshellError as error:
        future.set_exception(error)
    except Exception as error:  # A fault of ours must not take the open transactions down with it.
        fault = OntoshellError(f"ontoshell itself failed here: {type(error).__name__}: {error}")
        fault.__cause__ = error
        future.set_exception(fault)
