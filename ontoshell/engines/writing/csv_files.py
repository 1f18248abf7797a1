"""Which files LOAD CSV may read, and how long they are."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from urllib.parse import unquote

from ontoshell.engines.protocol import RunOptions
from ontoshell.files.archives import unpacked
from ontoshell.model.errors import StatementError, Unsupported

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_BEFORE_PATH = re.compile(r"^(?:file:(?://localhost|//(?=/))?|[^:]+://[^/?#]*)", re.IGNORECASE)


def path_of(url: str) -> str:
    """As the statement names it, without a scheme, a host or a query."""
    if _is_remote(url):
        return unquote(_BEFORE_PATH.sub("", url).partition("?")[0].partition("#")[0])
    return unquote(_BEFORE_PATH.sub("", url)) if url[:5].lower() == "file:" else url


def short_name(url: str) -> str:
    return path_of(url).rstrip("/").rpartition("/")[2]


def _is_remote(url: str) -> bool:
    return bool(_SCHEME.match(url)) and url[:5].lower() != "file:"


@contextmanager
def opened(
    url: str, options: RunOptions, notices: list[str], check_timeout: Callable[[], None]
) -> Iterator[IO[bytes]]:
    if _is_remote(url):
        from ontoshell.files.web import download  # Few statements need its imports.

        def report(done: int, size: int) -> None:
            check_timeout()
            if options.on_progress:
                options.on_progress(done, size)

        with TemporaryFile() as copy:
            download(url, options.loading.hosts, copy, report)
            yield copy
        return
    path, *others = _files_named(url, options.import_folders)
    if others:
        notices.append(f"LOAD CSV read {path}, and not {' or '.join(map(str, others))}.")
    with path.open("rb") as file:
        yield file


def locate(url: str, folders: Sequence[Path]) -> Path:
    return _files_named(url, folders)[0]


def _files_named(url: str, folders: Sequence[Path]) -> list[Path]:
    """Those that are below one of the folders once links are followed. There is at least one.

    As in Neo4j, `file:///a.csv` names a file in the folder. A full path is taken too.
    """
    if url[:5].lower() == "file:":
        name = unquote(url[5:].removeprefix("//localhost/"))
    elif _is_remote(url):
        raise Unsupported("A web address is no local file.")
    else:
        name = url
    if not folders:
        raise StatementError("LOAD CSV has no folder that it may read: name one with --import-folder.")
    try:
        roots = [folder.resolve() for folder in folders]
        candidates = [(root / name.lstrip("/")).resolve() for root in roots]
        if name.startswith("/"):
            candidates.append(Path("/", name.lstrip("/")).resolve())
        allowed = [path for path in candidates if any(path.is_relative_to(root) for root in roots)]
        if found := [path for path in dict.fromkeys(allowed) if path.is_file()]:
            return found
    except (OSError, RuntimeError, ValueError) as error:
        raise StatementError(f"LOAD CSV cannot open {url}: {error}.") from None
    places = " or ".join(map(str, roots))
    fault = f"There is no file {url} below {places}" if allowed else f"{url} leads outside {places}"
    raise StatementError(
        f"{fault}. LOAD CSV reads nowhere else, unless you name the folder with --import-folder."
    )


def count_lines(path: Path) -> float | None:
    """Exact up to 64 MiB, and scaled from those beyond. None if the file can't be read."""
    lines, last = 0, b"\n"
    try:
        with path.open("rb") as packed, unpacked(packed, path.name) as file:
            for chunk in islice(iter(lambda: file.read(1 << 20), b""), 64):
                lines, last = lines + (chunk.count(b"\n") or chunk.count(b"\r")), chunk[-1:]
            scale = path.stat().st_size / max(1, packed.tell()) if file.read(1) else 1
            return (lines + (last not in b"\r\n")) * scale
    except (OSError, StatementError):
        return None
