"""Where a script's text comes from. It is read as it arrives, so a pipe may stay open between statements."""

from __future__ import annotations

import codecs
import io
import os
import re
import select
import stat
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ontoshell.cypher.scripts import Piece, Splitter
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span

STANDARD_INPUT = "-"

_CHUNK_BYTES = 65_536
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(slots=True)
class Script:
    name: str
    stream: io.BufferedIOBase
    size: int | None = None  # unknown for a pipe
    path: Path | None = None
    _characters_per_byte: float = 1.0

    @classmethod
    def from_text(cls, text: str) -> Script:
        content = os.fsencode(text)
        return cls("<command>", io.BytesIO(content), len(content))

    @classmethod
    def from_file(cls, name: str) -> Script:
        piped = name == STANDARD_INPUT
        try:
            stream = open(sys.stdin.fileno() if piped else name, "rb", closefd=not piped)  # noqa: SIM115
        except OSError as error:
            raise StatementError(f"Cannot read {name}: {error.strerror}.") from error
        status = os.fstat(stream.fileno())
        size = status.st_size if stat.S_ISREG(status.st_mode) else None
        # Something like /dev/stdin has no folder of its own for :source and LOAD CSV.
        path = None if piped or size is None or name.startswith("/dev/") else Path(name)
        return cls("<stdin>" if piped else name, stream, size, path)

    @property
    def folder(self) -> Path | None:
        return self.path.parent if self.path else None

    def share_before(self, piece: Piece) -> float | None:
        return min(piece.offset / self._characters_per_byte / self.size, 1) if self.size else None

    def pieces(self, splitter: Splitter | None = None) -> Iterator[Piece]:
        """Bytes that are not UTF-8 stay in the text, for `require_decoded` to point at."""
        decoder = io.IncrementalNewlineDecoder(
            codecs.getincrementaldecoder("utf-8-sig")("surrogateescape"), True
        )
        splitter = splitter or Splitter()
        byte_count = character_count = 0
        with self.stream:
            while chunk := self._next_chunk():
                text = decoder.decode(chunk)
                byte_count, character_count = byte_count + len(chunk), character_count + len(text)
                self._characters_per_byte = max(character_count, 1) / byte_count
                yield from splitter.feed(text)
        yield from splitter.feed(decoder.decode(b"", final=True))
        yield from splitter.finish()

    def _next_chunk(self) -> bytes:
        """Python acts on a signal that comes just before a read only once that returns, so wake to look."""
        while self.size is None and not select.select([self.stream], [], [], 1)[0]:
            continue
        return self.stream.read1(_CHUNK_BYTES)


def require_decoded(text: str) -> None:
    if not text.isascii() and (found := _UNDECODED.search(text)):
        raise StatementError("This is not UTF-8 text. Save the script as UTF-8.", Span(*found.span()))
