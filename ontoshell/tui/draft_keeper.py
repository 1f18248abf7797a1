"""Which recovered draft goes in which tab, and saving every editor's text soon after it changes."""

import asyncio
from collections.abc import Callable, Collection, Sequence

from ontoshell.config.drafts import Draft, Drafts
from ontoshell.tui.background import Lane

_SAVE_WITHIN_SECONDS = 0.3


class DraftKeeper:
    def __init__(self, warn: Callable[[str], None], starter_text: str) -> None:
        self.closed = False
        # Until a draft has a tab, it is saved from here, so a tab that can't connect loses nothing.
        self.waiting: list[Draft] = []
        self._store = Drafts(warn)
        self._starter_text = starter_text
        self._writer = Lane("drafts")
        self._due: asyncio.TimerHandle | None = None

    def recover(
        self, connection: str, graphs: Callable[[], Collection[str]], graph: str, *, first: bool = False
    ) -> Draft:
        """The draft for a connection's first tab, which is on `graph`. Its other drafts join `waiting`."""
        found = self._writer.submit(lambda: self._store.recover(connection, graphs)).result()
        found.sort(key=lambda draft: draft.graph != graph)
        starter = self._starter_text if first else ""
        draft = found.pop(0) if found and (found[0].graph == graph or not starter) else Draft(starter)
        self.waiting += found
        return draft

    def elsewhere(self) -> list[Draft]:
        """Those that wait for another connection."""
        return self._writer.submit(self._store.left_over).result()

    def save_soon(self, drafts: Callable[[], Sequence[Draft]]) -> None:
        """Steady typing doesn't put it off."""

        def save() -> None:
            self._due = None
            if not self.closed:
                kept = self._kept(drafts())
                self._writer.submit(lambda: self._store.save(kept))

        self._due = self._due or asyncio.get_running_loop().call_later(_SAVE_WITHIN_SECONDS, save)

    def close(self, drafts: Sequence[Draft]) -> None:
        """From any thread. Only the first call counts."""
        if self.closed:
            return
        self.closed = True
        self._writer.submit(lambda: self._store.save(self._kept(drafts))).result()
        self._writer.close()
        self._store.close()

    def _kept(self, drafts: Sequence[Draft]) -> list[Draft]:
        return [draft for draft in (*drafts, *self.waiting) if draft.text != self._starter_text]
