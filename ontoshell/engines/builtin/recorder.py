"""The built-in engine's recorder, whose work grows with the write and not with the graph."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.cypher_errors import cypher_errors
from ontoshell.model.results import Result

if TYPE_CHECKING:  # Only an interactive write needs these, so they are imported at first use.
    from ontoshell.model.changes import ChangeSet


class JournalRecorder:
    def __init__(self, store: Store) -> None:
        self._store = store

    def obstacle(self) -> str:
        return ""

    def record(self, graph: str, write: Callable[[], Result]) -> tuple[Result, ChangeSet]:
        from ontoshell.engines.builtin.storage.journal import Journal
        from ontoshell.engines.builtin.storage.write_store import BuiltinWriteStore

        journal = self._store.journal = Journal()
        try:
            result = write()
        finally:
            self._store.journal = None
        with cypher_errors(self._store.connection):
            return result, journal.changes(BuiltinWriteStore(self._store, graph))
