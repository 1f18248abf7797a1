"""The editors' text, kept so that it comes back after a crash or a quit.

Each process has its own file, and holds a lock beside it for as long as it lives. A file whose lock is free
is an orphan, and the next process to open a connection takes that connection's drafts over.
"""

import fcntl
import json
import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import BinaryIO

from ontoshell.config.folders import state_folder
from ontoshell.config.private_files import Complaints, open_private, replace_private, require_version
from ontoshell.config.secrets import masked, with_stars_as_masks
from ontoshell.model.frozen import frozen

_VERSION = 2


@frozen
class Draft:
    text: str
    title: str = ""
    graph: str | None = None
    path: str | None = None  # the file that the text was opened from or saved to
    connection: str | None = None  # the database's identity; version 1 had none

    def belongs_to(self, connection: str, graphs: Callable[[], Collection[str]]) -> bool:
        """A draft of version 1 goes to the first connection that has its graph."""
        if self.connection is None:
            return self.graph is None or self.graph in graphs()
        return self.connection == connection


class Drafts:
    def __init__(self, warn: Callable[[str], None], folder: Path | None = None) -> None:
        self._folder = folder or state_folder() / "drafts"
        self._file = self._folder / f"{time.time_ns()}-{os.getpid()}.json"
        self._lock: BinaryIO | None = None
        self._saved: Sequence[Draft] = ()
        self._complaints = Complaints(warn)

    def recover(self, connection: str, graphs: Callable[[], Collection[str]] = tuple) -> list[Draft]:
        """Take over this connection's drafts from processes that are gone, oldest first."""
        drafts: list[Draft] = []
        with self._complaints.about("drafts", self._folder), ExitStack() as locks:
            others: dict[Path, list[Draft]] = {}
            for file, found in self._orphans(locks):
                if mine := [draft for draft in found if draft.belongs_to(connection, graphs)]:
                    drafts += [replace(draft, connection=connection) for draft in mine]
                    others[file] = [draft for draft in found if draft not in mine]
            drafts = list(dict.fromkeys(drafts))
            self._write([*self._saved, *drafts])  # before the orphans go, so that a failure loses nothing
            for file, left in others.items():
                _store(file, left)
        return drafts

    def left_over(self) -> list[Draft]:
        """The drafts that no process has taken over. They stay where they are."""
        with ExitStack() as locks:
            return [draft for _, found in self._orphans(locks) for draft in found]

    def save(self, drafts: Sequence[Draft]) -> None:
        """Replace all of this process's drafts."""
        with self._complaints.about("drafts", self._folder):
            self._write(drafts)

    def close(self) -> None:
        """What was last saved is left for the next start."""
        if self._lock:
            with self._lock, suppress(OSError):
                self._file.with_suffix(".lock").unlink()
            self._lock = None

    def _orphans(self, locks: ExitStack) -> Iterator[tuple[Path, list[Draft]]]:
        for file in sorted(self._folder.glob("*.json")):
            with self._complaints.about("drafts", file), suppress(BlockingIOError, FileNotFoundError):
                locks.enter_context(_locked(file))
                locks.callback(file.with_suffix(".lock").unlink, missing_ok=True)
                yield file, _read(file)

    def _write(self, drafts: Sequence[Draft]) -> None:
        self._saved = [replace(draft, text=masked(draft.text)) for draft in drafts if draft.text.strip()]
        if self._saved:
            self._lock = self._lock or _locked(self._file)
        _store(self._file, self._saved)


def _store(file: Path, drafts: Sequence[Draft]) -> None:
    if drafts:
        replace_private(file, json.dumps({"version": _VERSION, "drafts": list(map(asdict, drafts))}).encode())
    else:
        file.unlink(missing_ok=True)


def _locked(file: Path) -> BinaryIO:
    """The kernel frees the lock when this is closed, or its process dies. It never waits."""
    lock = open_private(file.with_suffix(".lock"), os.O_APPEND)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        lock.close()
        raise
    return lock


def _read(file: Path) -> list[Draft]:
    record = json.loads(file.read_bytes())
    require_version(record, _VERSION)
    drafts = [Draft(**fields) for fields in record["drafts"]]
    if record["version"] == 1:
        return [replace(draft, text=with_stars_as_masks(draft.text)) for draft in drafts]
    return drafts
