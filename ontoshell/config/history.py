"""The statements that were run: a version line, then one JSON string a line.

Entries are appended in one write each, so several processes can share the file.
"""

import json
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ontoshell.config.folders import state_folder
from ontoshell.config.private_files import Complaints, open_private, replace_private, require_version
from ontoshell.config.secrets import without_passwords

_VERSION = 1
_HEADER = json.dumps({"version": _VERSION}).encode()
KEPT_ENTRIES = 5_000
LONGEST_ENTRY = 100_000  # characters; anything longer is pasted data, which nobody recalls


class History:
    def __init__(self, warn: Callable[[str], None], path: Path | None = None) -> None:
        self._path = path or state_folder() / "history.jsonl"
        self._complaints = Complaints(warn)
        self._unsaved: list[str] = []
        self._last = ""

    def entries(self) -> list[str]:
        """Oldest first, with what other processes have added."""
        stored: list[str] = []
        with self._complaints.about("the history", self._path):
            stored = self._read()
            if len(stored) > 2 * KEPT_ENTRIES:
                replace_private(self._path, _HEADER + _lines(stored[-KEPT_ENTRIES:]))
        return (stored + self._unsaved)[-KEPT_ENTRIES:]

    def add(self, text: str) -> None:
        if len(text) > LONGEST_ENTRY:
            return
        text = without_passwords(text.strip())
        if not text or text == self._last:
            return
        self._last = text
        self._unsaved.append(text)
        with self._complaints.about("the history", self._path):
            header = b"" if self._has_header() else _HEADER
            with open_private(self._path, os.O_APPEND) as file:
                file.write(header + _lines(self._unsaved))
            self._unsaved.clear()

    def _has_header(self) -> bool:
        with suppress(FileNotFoundError), self._path.open("rb") as file:
            if first := file.readline():
                require_version(json.loads(first), _VERSION)
                return True
        return False

    def _read(self) -> list[str]:
        if not self._has_header():
            return []
        entries = []
        for line in self._path.read_bytes().splitlines():
            with suppress(ValueError):  # a line that a crash or a full disk cut short
                if isinstance(entry := json.loads(line), str):
                    entries.append(entry)
        return entries


def _lines(entries: Iterable[str]) -> bytes:
    """Each entry starts its own line, so that one cut short never spoils the next."""
    return "".join(f"\n{json.dumps(entry, ensure_ascii=False)}" for entry in entries).encode(errors="replace")
