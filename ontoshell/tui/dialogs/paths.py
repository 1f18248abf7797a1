"""Asking for a file's name, and reading or writing it without losing anything."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from textual.suggester import Suggester
from textual.widget import Widget

from ontoshell.model.errors import OntoshellError
from ontoshell.tui.background import in_thread
from ontoshell.tui.dialogs.dialog import Choice, Option, Prompt
from ontoshell.tui.parts import worded

COMPLETES = "→ accepts the suggested name."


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


async def ask_where_to_write(
    asker: Widget, title: str, about: str, default: str, check: Callable[[Path], object] | None = None
) -> Path | None:
    """None if the user backs out. An existing file is replaced only after a yes."""

    async def accept(name: str) -> None:
        path = typed_path(name)
        if not os.path.isdir(path.parent):
            raise OntoshellError(f"There is no folder {path.parent}.")
        if os.path.isdir(path):
            raise OntoshellError(f"{path} is a folder.")
        if check:
            check(path)

    prompt = Prompt(title, about, default, accept=accept, suggester=PathSuggester())
    if (name := await asker.app.push_screen_wait(prompt)) is None:
        return None
    path = typed_path(name)
    if os.path.exists(path):
        question = Choice(title, worded(f"{path} exists."), "Keep it", [Option("y", "Replace it", True)])
        return path if await asker.app.push_screen_wait(question) else None
    return path


async def read_text(path: Path) -> str:
    def read() -> str:
        with _reported("read", path):
            return path.read_text(encoding="utf-8-sig")

    return await in_thread(read)


async def write_file(path: Path, write: Callable[[BinaryIO], object]) -> None:
    """A full disk leaves the old file whole."""

    def replace() -> None:
        with _reported("write", path):
            target = path.resolve()
            if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
                raise OntoshellError(f"Cannot write {path}: it is not a file that you may change.")
            partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
            try:
                with partial.open("wb") as file:
                    if target.exists():
                        shutil.copymode(target, partial)
                    write(file)
                partial.replace(target)
            finally:
                partial.unlink(missing_ok=True)

    await in_thread(replace)


@contextmanager
def _reported(verb: str, path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OntoshellError(f"Cannot {verb} {path}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise OntoshellError(f"Cannot {verb} {path}: it is not UTF-8 text.") from error
