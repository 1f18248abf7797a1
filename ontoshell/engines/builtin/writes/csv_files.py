"""Which files LOAD CSV may read, and how their text becomes records.

The `csv` module is of no use here: it cannot tell an empty field, which is null, from `""`, which is not.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeAlias
from urllib.parse import unquote

from ontoshell.model.errors import StatementError, Unsupported

Record: TypeAlias = Sequence[str | None]

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_UP_TO_CLOSING_QUOTE = re.compile(r'(?:[^"]++|"")*+')
SEPARATORS = {",": "','", ";": "';'", "\t": r"'\t'", "|": "'|'"}


class Dialect(NamedTuple):
    separator: str
    padded: bool = False  # a space follows each separator, and is no part of the next field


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


def records(lines: Iterator[str], dialect: Dialect, name: str) -> Iterator[tuple[int, Record]]:
    """Each record with the number of its first line. Those with nothing but separators are left out."""
    separator = dialect.separator
    numbered, blank = enumerate(lines, 1), " \n" + separator
    for number, line in numbered:
        if not line.strip(blank):
            continue
        if dialect.padded or '"' in line:
            yield number, _split(line, numbered, dialect, f"Line {number} of {name}")
        else:
            fields = line.removesuffix("\n").split(separator)
            yield number, [field or None for field in fields] if "" in fields else fields


def _split(line: str, more: Iterator[tuple[int, str]], dialect: Dialect, place: str) -> Record:
    separator = dialect.separator
    fields: list[str | None] = []
    position = 0
    while True:
        while dialect.padded and line.startswith(" ", position):
            position += 1
        if line.startswith('"', position):
            parts = []
            position += 1
            while (inside := _UP_TO_CLOSING_QUOTE.match(line, position)) and inside.end() == len(line):
                parts.append(inside[0])
                position, (_, line) = 0, next(more, (0, ""))
                if not line:
                    raise StatementError(f"{place} opens a quoted field that is never closed.")
            assert inside is not None  # The pattern matches the empty string.
            fields.append("".join([*parts, inside[0]]).replace('""', '"'))
            end = inside.end() + 1
            if not line.startswith(separator, end):
                if rest := line[end:].strip(" \n"):
                    raise StatementError(f"{place} has text after a closing quote. {_after_quote(rest[0])}")
                return fields
        else:
            end = line.find(separator, position)
            fields.append((line[position:].removesuffix("\n") if end < 0 else line[position:end]) or None)
            if end < 0:
                return fields
        position = end + len(separator)


def _after_quote(character: str) -> str:
    if character in SEPARATORS:
        return f"If that is the separator, add FIELDTERMINATOR {SEPARATORS[character]}."
    return 'Inside a quoted field, write a quote as "".'
