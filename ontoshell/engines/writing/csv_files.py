"""Which files LOAD CSV may read, and how long they are."""

import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from urllib.parse import unquote

from ontoshell.model.errors import StatementError, Unsupported

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)


def locate(url: str, folders: Sequence[Path]) -> Path:
    """The file, if it is below one of the folders once links are followed.

    As in Neo4j, `file:///a.csv` names a file in the folder. A full path is taken too.
    """
    if url[:5].lower() == "file:":
        name = unquote(url[5:].removeprefix("//localhost/"))
    elif scheme := _SCHEME.match(url):
        raise Unsupported(
            f"LOAD CSV reads local files only, not {scheme[1]} addresses: download the file first."
        )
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
        if found := next((path for path in allowed if path.is_file()), None):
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
        with path.open("rb") as file:
            for chunk in islice(iter(lambda: file.read(1 << 20), b""), 64):
                lines, last = lines + (chunk.count(b"\n") or chunk.count(b"\r")), chunk[-1:]
            return (lines + (last not in b"\r\n")) * path.stat().st_size / max(1, file.tell())
    except OSError:
        return None
