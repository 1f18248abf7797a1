"""The statements that were run, one JSON value a line, after a line with the version.

An entry is a string, followed by an object that says when and where it ran. A later object with the same
`time` adds how it ended. The first release wrote the strings alone, and passes over the objects. Lines are
appended in one write each, so several processes can share the file.
"""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, Literal, TypeAlias

from ontoshell.config.folders import state_folder
from ontoshell.config.private_files import Complaints, open_private, replace_private, require_version
from ontoshell.config.secrets import MASK_SIGN, masked, starred, with_stars_as_masks
from ontoshell.model.frozen import frozen

_VERSION = 1
_HEADER = json.dumps({"version": _VERSION}).encode()
KEPT_ENTRIES = 5_000
LONGEST_ENTRY = 100_000  # characters; anything longer is pasted data, which nobody recalls

Outcome: TypeAlias = Literal["ok", "failed", "cancelled", "held", "draft", ""]


@frozen
class Run:
    text: str
    time: float | None = None  # seconds since 1970
    connection: str = ""
    seconds: float | None = None
    outcome: Outcome = ""


class History:
    def __init__(self, warn: Callable[[str], None], path: Path | None = None) -> None:
        self._path = path or state_folder() / "history.jsonl"
        self._complaints = Complaints(warn)
        self._unsaved: list[object] = []
        self._appending = threading.Lock()

    def runs(self) -> list[Run]:
        """Oldest first, with what other processes have added."""
        stored: list[object] = []
        with self._complaints.about("the history", self._path):
            stored = self._read()
            if sum(isinstance(record, str) for record in stored) > 2 * KEPT_ENTRIES:
                kept = [record for entry in _runs(stored)[-KEPT_ENTRIES:] for record in _records(entry)]
                replace_private(self._path, _HEADER + _lines(kept))
        return _runs([*stored, *self._unsaved])[-KEPT_ENTRIES:]

    def entries(self) -> list[str]:
        """Oldest first. A text that was run several times in a row is there once."""
        return [text for text, _ in groupby(entry.text for entry in self.runs())]

    def add(self, text: str, connection: str = "", outcome: Outcome = "") -> Run | None:
        """Before the text runs, so that a crash doesn't lose it."""
        if len(text) > LONGEST_ENTRY or not text.strip():
            return None
        entry = Run(masked(text.strip()), time.time(), connection, outcome=outcome)
        self._append(_records(entry))
        return entry

    def finish(self, entry: Run, seconds: float, outcome: Outcome) -> None:
        self._append([{"time": entry.time, "seconds": round(seconds, 4), "outcome": outcome}])

    def _append(self, records: Iterable[object]) -> None:
        with self._appending, self._complaints.about("the history", self._path):
            self._unsaved += records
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

    def _read(self) -> list[object]:
        if not self._has_header():
            return []
        records = []
        for line in self._path.read_bytes().splitlines():
            with suppress(ValueError):  # a line that a crash or a full disk cut short
                records.append(json.loads(line))
        return records


def _records(entry: Run) -> list[object]:
    if entry.time is None:
        return [starred(entry.text)]
    details: dict[str, object] = {"time": entry.time, "connection": entry.connection}
    if MASK_SIGN in entry.text:
        details["masked"] = [at for at, sign in enumerate(entry.text) if sign == MASK_SIGN]
    if entry.outcome:
        details |= {"seconds": entry.seconds, "outcome": entry.outcome}
    return [starred(entry.text), details]


def _runs(records: Iterable[Any]) -> list[Run]:
    entries: list[Run] = []
    positions: dict[float, int] = {}
    text = None  # of the line before, if that was a string
    for record in records:
        if isinstance(record, str):
            entries.append(Run(with_stars_as_masks(record)))
        elif isinstance(record, dict) and isinstance(when := record.get("time"), float):
            if text is not None and "connection" in record:
                positions[when] = len(entries) - 1
                entries[-1] = Run(_masked_at(text, record.get("masked")), when, str(record["connection"]))
            if when in positions and "outcome" in record:
                ended = entries[positions[when]]
                seconds = record.get("seconds")
                entries[positions[when]] = replace(ended, seconds=seconds, outcome=record["outcome"])
        text = record if isinstance(record, str) else None
    return entries


def _masked_at(text: str, places: list[int] | None) -> str:
    return "".join(MASK_SIGN if at in places else sign for at, sign in enumerate(text)) if places else text


def _lines(records: Iterable[object]) -> bytes:
    """Each record starts its own line, so that one cut short never spoils the next."""
    return "".join(f"\n{json.dumps(each, ensure_ascii=False)}" for each in records).encode(errors="replace")
