"""Which files LOAD CSV may read, and how their text becomes records.

The `csv` module is of no use here: it cannot tell an empty field, which is null, from `""`, which is not.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote

from ontoshell.model.errors import StatementError, Unsupported

Record: TypeAlias = list[str | None]

_SCHEME = re.compile(r"([a-z][a-z0-9+.-]+)://", re.IGNORECASE)
_UP_TO_CLOSING_QUOTE = re.compile(r'(?:[^"]++|"")*+')
_SEPARATORS = {",": "','", ";": "';'", "\t": r"'\t'", "|": "'|'"}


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


def records(lines: Iterator[str], separator: str, name: str) -> Iterator[tuple[int, Record]]:
    """Each record with the number of its first line. Those with nothing but separators are left out."""
    numbered = enumerate(lines, 1)
    try:
        for number, line in numbered:
            if '"' in line:
                record = _split_quoted(line, numbered, separator, f"Line {number} of {name}")
            elif line.strip(" \n" + separator):
                record = [field or None for field in line.removesuffix("\n").split(separator)]
            else:
                continue
            yield number, record
    except UnicodeDecodeError:
        raise StatementError(f'{name} is not UTF-8 text: save it as "CSV UTF-8".') from None


def _split_quoted(line: str, more: Iterator[tuple[int, str]], separator: str, place: str) -> Record:
    fields: Record = []
    position = 0
    while True:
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
    if character in _SEPARATORS:
        return f"If that is the separator, add FIELDTERMINATOR {_SEPARATORS[character]}."
    return 'Inside a quoted field, write a quote as "".'


def check_separator(first: Record, separator: str, name: str) -> None:
    """For a statement that wants more from each record than its first field."""
    others = [other for other in _SEPARATORS if other != separator and other in (first[0] or "")]
    if len(first) == 1 and others:
        raise StatementError(
            f"The first line of {name} is a single field, which holds {_SEPARATORS[others[0]]}. "
            f"If that is the separator, add FIELDTERMINATOR {_SEPARATORS[others[0]]}."
        )


def check_headers(headers: Record, wanted: Collection[str], name: str) -> list[str]:
    """Notices for wanted columns that the file lacks. One that is only spelled otherwise is an error."""
    spellings = {header.strip().casefold(): header for header in headers if header and header not in wanted}
    notices = []
    for key in sorted(set(wanted) - set(headers)):
        if near := spellings.get(key.strip().casefold()):
            raise StatementError(
                f'{name} has no column "{key}", but has "{near}": letter case and spaces count in a header.'
            )
        notices.append(f'{name} has no column "{key}", so it was null in every row.')
    return notices
