"""How history and drafts are kept: for their owner's eyes only, and never at the cost of a crash."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from ontoshell.config.files import replacing


class NewerFormat(ValueError):
    """The file is left as it is."""


def require_version(record: Any, known: int) -> None:
    if record["version"] > known:
        raise NewerFormat(f"it has format version {record['version']}, so upgrade ontoshell")


def open_private(path: Path, flags: int) -> BinaryIO:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | flags, 0o600)
    return os.fdopen(descriptor, "wb")


def replace_private(path: Path, content: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with replacing(path, mode=0o600) as file:
        file.write(content)


class Complaints:
    """Turns a failure to keep a file into a message, given once and not at every keystroke."""

    def __init__(self, warn: Callable[[str], None]) -> None:
        self._warn = warn
        self._given: set[str] = set()

    @contextmanager
    def about(self, what: str, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._give(f"Cannot keep {what} in {path}: {error.strerror or error}.")
        except NewerFormat as error:
            self._give(f"Cannot keep {what} in {path}: {error}.")
        except (ValueError, LookupError, TypeError):
            self._give(f"Cannot keep {what} in {path}: the file is damaged, so move it away.")

    def _give(self, message: str) -> None:
        if message not in self._given:
            self._given.add(message)
            self._warn(message)
