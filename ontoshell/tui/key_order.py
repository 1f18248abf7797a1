"""Keys take effect in the order in which they were pressed.

Textual gives a typed letter to the focused widget's queue, and acts on a binding in the app's. So when keys
come in a burst, as over SSH, Backspace overtakes letters, and Run gets a statement without its last ones.
And a key that opens a tab or a dialog holds the next keys back until that is there to take them.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from typing import TypeVar

from textual import events
from textual.message import Message
from textual.widget import Widget

from ontoshell.tui.textual_internals import QuietlyCrashingApp, active_app, name_alt_keys

T = TypeVar("T")

_LOOK_SECONDS = 0.05
_MOST_LOOKS = 60
_LONGEST_HOLD_SECONDS = 5  # a server that doesn't answer must not block quitting


class KeyDone(Message):
    """Follows a key from the focused widget up to the app, through the same queues."""


class HoldEnded(Message):
    pass


class OrderedKeysApp(QuietlyCrashingApp[T], inherit_bindings=False):
    def __init__(self) -> None:
        super().__init__()
        name_alt_keys()
        self._waiting_keys: deque[events.Event] = deque()
        self._awaited: tuple[KeyDone, asyncio.Task[None]] | None = None
        self._holds: set[object] = set()

    @property
    def keys_pending(self) -> bool:
        return bool(self._awaited or self._waiting_keys)

    def hold_keys(self) -> Callable[[], None]:
        def release() -> None:
            self._holds.discard(release)
            limit.cancel()
            self.post_message(HoldEnded())

        self._holds.add(release)
        limit = asyncio.get_running_loop().call_later(_LONGEST_HOLD_SECONDS, release)
        return release

    def drop_waiting_keys(self) -> None:
        self._waiting_keys.clear()

    async def on_hold_ended(self) -> None:
        await self._next_key()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            self._waiting_keys.append(event)
            await self._next_key()
        else:
            await super().on_event(event)

    async def on_key_done(self, done: KeyDone) -> None:
        if self._awaited and self._awaited[0] is done:
            self._awaited[1].cancel()
            self._awaited = None
            await self._next_key()

    async def _next_key(self) -> None:
        if self._awaited or self._holds or not self._waiting_keys or not self.screen_stack:
            return
        done, target = KeyDone(), self.focused or self.screen
        self._awaited = done, asyncio.create_task(self._stand_in(done, target))
        await super().on_event(self._waiting_keys.popleft())
        target.post_message(done)

    async def _stand_in(self, done: KeyDone, target: Widget) -> None:
        """A removed widget takes the message with it, and a stuck one must not block quitting."""
        for _ in range(_MOST_LOOKS):
            await asyncio.sleep(_LOOK_SECONDS)
            if not target.is_attached:
                break
        self.post_message(done)


def hold_keys() -> Callable[[], None]:
    """Later keys wait until the function that this gives is called."""
    return _app().hold_keys()


def drop_waiting_keys() -> None:
    """What they were meant for has not come."""
    _app().drop_waiting_keys()


def _app() -> OrderedKeysApp[object]:
    app = active_app.get()
    assert isinstance(app, OrderedKeysApp)
    return app
