"""Asking for a file's name, and reading or writing it without losing anything."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from textual.suggester import Suggester
from textual.widget import Widget

from ontoshell.config.files import replacing
from ontoshell.model.errors import OntoshellError
from ontoshell.tui.background import in_thread
from ontoshell.tui.dialogs.dialog import Choice, Option, Prompt
from ontoshell.tui.parts import worded

COMPLETES = "Tab completes the name."


class PathSuggester(Suggester):
    def __init__(self) -> None:
        super().__init__(use_cache=False, case_sensitive=True)

    async def get_suggestion(self, value: str) -> str | None:
        folder, start = os.path.split(value)
        with suppress(OSError, ValueError), os.scandir(typed_path(folder)) as entries:
            names = [
                entry.name + "/" * entry.is_dir()
                for entry in entries
                if entry.name.startswith(start)
                and entry.name.isprintable()
                and (start or entry.name[0] != ".")
            ]
            return os.path.join(folder, min(names))
        return None


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text.strip())).absolute()


async def write_where_asked(
    asker: Widget,
    title: str,
    about: str,
    name: str,
    write: Callable[[Path, BinaryIO], object],
    check: Callable[[Path], object] | None = None,
) -> Path | None:
    """Asks until a file is written, or the user backs out. An existing one is replaced only after a yes."""

    async def accept(name: str) -> None:
        path = typed_path(name)
        if not os.path.isdir(path.parent):
            raise OntoshellError(f"There is no folder {path.parent}.")
        if os.path.isdir(path):
            raise OntoshellError(f"{path} is a folder.")
        if check:
            check(path)

    problem = ""
    while answer := await asker.app.push_screen_wait(
        Prompt(title, about, name, accept=accept, suggester=PathSuggester(), problem=problem)
    ):
        name, path, problem = answer, typed_path(answer), ""
        if os.path.exists(path) and not await may_replace(asker, title, f"{path} exists."):
            continue
        try:
            await write_file(path, partial(write, path))
        except OntoshellError as error:
            problem = error.message
        else:
            return path
    return None


async def may_replace(asker: Widget, title: str, reason: str) -> bool:
    question = Choice(title, worded(reason), "Keep it", [Option("y", "Replace it", True)])
    return bool(await asker.app.push_screen_wait(question))


async def read_text(path: Path) -> str:
    def read() -> str:
        with _reported("read", path):
            if path.exists() and not path.is_file():  # A pipe or a device may never end.
                raise OntoshellError(f"Cannot read {path}: it is not a file.")
            return path.read_text(encoding="utf-8-sig")

    return await in_thread(read)


async def write_file(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """A full disk leaves the old file whole."""

    def replace() -> None:
        with _reported("write", path), replacing(path) as file:
            write(file)

    await in_thread(replace)


@contextmanager
def _reported(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OntoshellError(f"Cannot {verb} {path}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise OntoshellError(f"Cannot {verb} {path}: it is not UTF-8 text.") from error
