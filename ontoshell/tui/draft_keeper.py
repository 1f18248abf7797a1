"""Which recovered draft goes in which tab, and saving every editor's text soon after it changes."""

import asyncio
from collections.abc import Callable, Sequence

from ontoshell.config.drafts import Draft, Drafts
from ontoshell.tui.background import Lane

_SAVE_WITHIN_SECONDS = 0.3


class DraftKeeper:
    def __init__(self, warn: Callable[[str], None], starter_text: str, graph: str) -> None:
        self._store = Drafts(warn)
        self._starter_text = starter_text
        self._writer = Lane("drafts")
        self._due: asyncio.TimerHandle | None = None
        # Until a draft has a tab, it is saved from here, so a tab that can't connect loses nothing.
        self.waiting = sorted(self._store.recover(), key=lambda draft: draft.graph != graph)
        fits = self.waiting and (self.waiting[0].graph == graph or not starter_text)
        self.first = self.waiting.pop(0) if fits else Draft(starter_text)

    def save_soon(self, drafts: Callable[[], Sequence[Draft]]) -> None:
        """Steady typing doesn't put it off."""

        def save() -> None:
            self._due = None
            kept = self._kept(drafts())
            self._writer.submit(lambda: self._store.save(kept))

        self._due = self._due or asyncio.get_running_loop().call_later(_SAVE_WITHIN_SECONDS, save)

    def close(self, drafts: Sequence[Draft]) -> None:
        if self._due:
            self._due.cancel()
        self._writer.submit(lambda: self._store.save(self._kept(drafts))).result()
        self._writer.close()
        self._store.close()

    def _kept(self, drafts: Sequence[Draft]) -> list[Draft]:
        return [draft for draft in (*drafts, *self.waiting) if draft.text != self._starter_text]
