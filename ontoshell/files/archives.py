"""The bytes inside a file that may be gzipped, or a zip archive of one table."""

import gzip
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, cast

from ontoshell.model.errors import StatementError

_GZIP_MARK, _ZIP_MARKS = b"\x1f\x8b", (b"PK\x03\x04", b"PK\x05\x06")
_TABLES = (".csv", ".tsv")


@contextmanager
def unpacked(file: IO[bytes], name: str) -> Iterator[IO[bytes]]:
    """The content tells how it is packed, whatever the name ends in."""
    file.seek(0)
    mark = file.read(4)
    file.seek(0)
    try:
        if mark in _ZIP_MARKS:
            with zipfile.ZipFile(file) as archive, _open_table(archive, name) as member:
                yield member
        else:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=file)) if mark.startswith(_GZIP_MARK) else file
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile):
        kind = "zip" if mark in _ZIP_MARKS else "gzip"
        raise StatementError(f"{name} is a {kind} file that is cut off or damaged.") from None


def _open_table(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """Folders, and the hidden files that macOS adds, don't count."""
    if "[Content_Types].xml" in archive.namelist():
        raise StatementError(f'{name} is an Office document: save it as "CSV UTF-8".')
    files = [each for each in archive.namelist() if each[-1] != "/" and PurePosixPath(each).name[0] != "."]
    tables = [each for each in files if each.lower().endswith(_TABLES)] or files
    if len(tables) != 1:
        held = f"{len(tables):,} files, such as {tables[0]} and {tables[1]}" if tables else "no file"
        raise StatementError(f"{name} holds {held}. Unpack it, and name the one to read.")
    try:
        return archive.open(tables[0])
    except (RuntimeError, NotImplementedError):
        raise StatementError(f"{name} is encrypted, or packed in an unusual way. Unpack it first.") from None
