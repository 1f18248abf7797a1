"""Writing a file so that a crash or a full disk leaves its old content whole."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, *, mode: int = 0o666) -> Iterator[BinaryIO]:
    """What is written takes the file's place when the block ends without an error. It raises `OSError`.

    A link is followed, and an existing file keeps its permissions. `mode` is for a new one.
    """
    target = path.resolve()
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is not a file that you may change", str(path))
    unfinished = target.with_name(f".{target.name}.{os.getpid()}.partial")
    try:
        with open(unfinished, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            with suppress(FileNotFoundError):
                unfinished.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)
