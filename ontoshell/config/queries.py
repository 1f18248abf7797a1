"""Named queries: plain `.cypher` files, in the project's folder or the user's."""

import os
import re
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from ontoshell.config.folders import settings_file
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen

_SUFFIX = ".cypher"
_PROJECT_FOLDER = Path(".ontoshell", "queries")
_NAME = re.compile(r"\w[\w.-]*(?:/\w[\w.-]*)*")
_OPENING_CHARACTERS = 4_000


@frozen
class NamedQuery:
    name: str  # its path below the folder, without the ending
    path: Path

    @property
    def opening(self) -> str:
        """The start of its text, to recognise it by."""
        with suppress(OSError), self.path.open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(_OPENING_CHARACTERS)
        return ""

    @property
    def about(self) -> str:
        """The comment that it starts with."""
        comments = takewhile(lambda line: line.startswith("//"), self.opening.lstrip().splitlines())
        return " ".join(line.lstrip("/").strip() for line in comments)


def query_folders() -> list[Path]:
    """The nearest project's, if there is one, and then the user's."""
    here = Path.cwd()
    projects = (folder / _PROJECT_FOLDER for folder in (here, *here.parents))
    return [*[folder for folder in projects if os.path.isdir(folder)][:1], settings_file().parent / "queries"]


def named_queries() -> dict[str, NamedQuery]:
    """By name, in order. A project's query hides the user's of the same name."""
    found = {
        path.relative_to(folder).with_suffix("").as_posix(): path
        for folder in reversed(query_folders())
        for path in folder.rglob("*")
        if path.suffix.lower() == _SUFFIX and not path.name.startswith(".") and os.path.isfile(path)
    }
    return {name: NamedQuery(name, found[name]) for name in sorted(found)}


def place_for(name: str) -> Path:
    """Where a query of this name is, or would be saved."""
    name = name.removesuffix(_SUFFIX)
    if not _NAME.fullmatch(name):
        raise StatementError("A query's name is made of letters, digits, - and _, with / for a folder.")
    known = named_queries().get(name)
    return known.path if known else query_folders()[0] / f"{name}{_SUFFIX}"
