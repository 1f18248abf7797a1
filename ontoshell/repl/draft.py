"""The text at the prompt, kept apart from the workbench's drafts so that it comes back after a crash."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from ontoshell.config.folders import state_folder
from ontoshell.repl.background import Latest

if TYPE_CHECKING:
    from ontoshell.config.drafts import Drafts


class KeptDraft:
    def __init__(self, warn: Callable[[str], None], connection: str) -> None:
        self._connection = connection
        self._warn = warn
        self._folder = state_folder() / "prompt-drafts"
        self._drafts: Drafts | None = None
        self._saves = Latest(0.5)
        self._writing = threading.Lock()

    def recover(self) -> str:
        if not any(self._folder.glob("*.json")):
            return ""
        return "\n\n".join(draft.text for draft in self._opened().recover(self._connection))

    def save(self, text: str) -> None:
        """Emptiness is saved at once: a statement that has run must not come back as if it hadn't."""
        self._saves.submit((lambda: self._write(text)) if text else None)
        if not text and self._drafts:
            self._write("")

    def close(self) -> None:
        if self._drafts:
            self._drafts.close()

    def _write(self, text: str) -> None:
        from ontoshell.config.drafts import Draft

        with self._writing:
            self._opened().save([Draft(text, connection=self._connection)])

    def _opened(self) -> Drafts:
        from ontoshell.config.drafts import Drafts

        self._drafts = self._drafts or Drafts(self._warn, self._folder)
        return self._drafts
