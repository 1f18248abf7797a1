"""What a tab is doing while it is busy: for how long, how far it is, and whose lock it waits for."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.text import Text

from ontoshell.model.errors import Cancelled, OntoshellError
from ontoshell.session.locks import LockHolder, lock_holders
from ontoshell.session.session import Session, State
from ontoshell.tui.background import in_thread
from ontoshell.tui.parts import key_hint, worded

_TICK_SECONDS = 0.4


class Activity:
    def __init__(self, session: Session) -> None:
        self.cancelled = False
        self.asking = False  # nothing runs until the user answers
        self.step = ""  # "statement 3 of 40"
        self.holders: tuple[LockHolder, ...] = ()
        self._session = session
        self._started = time.monotonic()
        self._share_read: float | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def progress(self) -> str:
        read = None if self._share_read is None else f"{self._share_read:.0%} of the file read"
        seconds = self.seconds
        return ", ".join(filter(None, [f"{seconds:.0f} s" if seconds >= 1 else "", self.step, read]))

    @property
    def notice(self) -> Text | None:
        """For above the last result, which would otherwise pass for this run's."""
        if not self.holders:
            slow = time.monotonic() - self._started >= _TICK_SECONDS and self._session.state is State.RUNNING
            return worded("▶ Running…  ", "hint") + key_hint("cancel") if slow else None
        names = [f"tab {each.session.name}" if each.session else each.name for each in self.holders]
        remedy = "Commit or roll back there" if self.holders[0].session else "Wait for it"
        return worded(f"Waiting for a lock that {' and '.join(names)} holds. {remedy}, or cancel.", "warning")

    def begin_step(self, step: str = "") -> None:
        """A cancel that came between two steps stops the next."""
        if self.cancelled:
            raise Cancelled("Cancelled.")
        self.step, self._share_read = step or self.step, None

    @contextmanager
    def question(self) -> Iterator[None]:
        """The clock stands still meanwhile."""
        self.asking, asked = True, time.monotonic()
        try:
            yield
        finally:
            self.asking = False
            self._started += time.monotonic() - asked

    def note_progress(self, done: int, size: int) -> None:
        """From the statement's thread."""
        self._share_read = done / max(size, 1)

    def cancel(self) -> None:
        self.cancelled = True
        self._session.cancel()

    async def watch(self, changed: Callable[[], None]) -> None:
        """Runs until it is cancelled."""
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            if self.cancelled:
                self._session.cancel()  # The first may have come just before the statement started.
            changed()
            holders: tuple[LockHolder, ...] = ()
            if self._session.state is State.RUNNING:
                with suppress(OntoshellError):
                    holders = await in_thread(lambda: lock_holders(self._session))
            if holders != self.holders:
                self.holders = holders
                changed()
