"""The editors' text, kept so that it comes back after a crash or a quit.

Each process has its own file, and holds a lock beside it for as long as it lives. A file whose lock is free
is an orphan, and the next process to start takes its drafts over.
"""

import fcntl
import json
import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import BinaryIO

from ontoshell.config.folders import state_folder
from ontoshell.config.private_files import Complaints, open_private, replace_private, require_version
from ontoshell.config.secrets import without_passwords
from ontoshell.model.frozen import frozen

_VERSION = 1


@frozen
class Draft:
    text: str
    title: str = ""
    graph: str | None = None
    path: str | None = None  # the file that the text was opened from or saved to


class Drafts:
    def __init__(self, warn: Callable[[str], None], folder: Path | None = None) -> None:
        self._folder = folder or state_folder() / "drafts"
        self._file = self._folder / f"{time.time_ns()}-{os.getpid()}.json"
        self._lock: BinaryIO | None = None
        self._complaints = Complaints(warn)

    def recover(self) -> list[Draft]:
        """Take over the drafts of processes that are gone, oldest first."""
        drafts: list[Draft] = []
        orphans: list[Path] = []
        with self._complaints.about("drafts", self._folder), ExitStack() as locks:
            for file in sorted(self._folder.glob("*.json")):
                with self._complaints.about("drafts", file), suppress(BlockingIOError, FileNotFoundError):
                    locks.enter_context(_locked(file))
                    drafts += _read(file)
                    orphans.append(file)
            drafts = list(dict.fromkeys(drafts))
            self._write(drafts)  # before the orphans go, so that a failure here loses nothing
            for file in orphans:
                file.unlink()
                file.with_suffix(".lock").unlink(missing_ok=True)
        return drafts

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

    def _write(self, drafts: Sequence[Draft]) -> None:
        kept = [replace(draft, text=without_passwords(draft.text)) for draft in drafts if draft.text.strip()]
        if not kept:
            self._file.unlink(missing_ok=True)
            return
        self._lock = self._lock or _locked(self._file)
        record = {"version": _VERSION, "drafts": [asdict(draft) for draft in kept]}
        replace_private(self._file, json.dumps(record).encode())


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
    return [Draft(**fields) for fields in record["drafts"]]
