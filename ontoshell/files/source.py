"""A file that the user named, as text that can be read more than once."""

import codecs
import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import IO, TypeVar

from ontoshell.files.archives import unpacked
from ontoshell.model.errors import StatementError, UsageError

T = TypeVar("T")

_CHUNK = 1 << 16  # characters
_BATCH_CHARACTERS = 4 << 20


class Unreadable(StatementError):
    """A file could not be opened. Named on the command line, that is a usage error."""

    exit_code = UsageError.exit_code


class Source:
    """Packed or not. One reading must end before the next begins."""

    def __init__(self, name: str, file: IO[bytes], encoding: str | None = None) -> None:
        self.name = name
        self._file = file
        self._encoding = encoding or "UTF-8"
        self._size = file.seek(0, os.SEEK_END)
        self._characters_read = 0

    @property
    def share_read(self) -> float:
        return self._file.tell() / max(self._size, 1)

    def chunks(self) -> Iterator[str]:
        with self._text() as text:
            while chunk := text.read(_CHUNK):
                yield self._checked(chunk)

    def lines(self) -> Iterator[str]:
        with self._text() as text:
            while lines := text.readlines(_CHUNK):
                self._checked("".join(lines))
                yield from lines

    def batches(self, items: Iterable[T], size: int) -> Iterator[list[T]]:
        """Of items that are being read from this file. A batch of long ones is cut short, to bound memory."""
        items = iter(items)
        while batch := list(islice(items, 1)):
            limit = self._characters_read + _BATCH_CHARACTERS
            while len(batch) < size and self._characters_read < limit:
                if not (more := list(islice(items, min(len(batch), 100, size - len(batch))))):
                    break
                batch += more
            yield batch

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        encoding = "utf-8-sig" if codecs.lookup(self._encoding).name == "utf-8" else self._encoding
        # A handle of its own, which closing the text closes. It shares the file's position.
        with open(os.dup(self._file.fileno()), "rb") as raw, unpacked(raw, self.name) as content:
            try:
                yield io.TextIOWrapper(content, encoding, newline="")
            except UnicodeError:
                raise self._not_text() from None

    def _checked(self, text: str) -> str:
        if "\0" in text:
            raise self._not_text("holds the character NUL, so it is not")
        self._characters_read += len(text)
        return text

    def _not_text(self, fault: str = "is not") -> StatementError:
        return StatementError(
            f"{self.name} {fault} {self._encoding} text. Save it as UTF-8, or give import its encoding, "
            "as in --encoding cp1252 or --encoding utf-16."
        )


@contextmanager
def open_source(path: str, encoding: str | None = None) -> Iterator[Source]:
    """`-` is standard input. That, or any other pipe, is first copied to a temporary file."""
    with ExitStack() as stack:
        try:
            "".encode(encoding or "utf-8")
            file: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb", 0))
        except LookupError:
            raise UsageError(f"There is no encoding {encoding}. Try cp1252, latin-1 or utf-16.") from None
        except OSError as error:
            raise Unreadable(f"Cannot read {path}: {error.strerror}.") from None
        if path == "-" or not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.flush()
            file = stack.enter_context(open(copy.fileno(), "rb", 0, closefd=False))
        yield Source("standard input" if path == "-" else os.path.basename(path), file, encoding)
