"""The Open dialog: a folder's files, narrowed as a name or any path is typed."""

import os
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from ontoshell.config.secrets import masked
from ontoshell.model.errors import OntoshellError
from ontoshell.model.languages import language_of_file
from ontoshell.output.text import visible
from ontoshell.tui.dialogs.paths import typed_path
from ontoshell.tui.dialogs.picker import Picker
from ontoshell.tui.editor.highlighting import cypher_text
from ontoshell.tui.parts import worded

_PREVIEWED_CHARACTERS = 1000


class OpenDialog(Picker):
    """It stays open, showing the message, for as long as `accept` raises."""

    FOOT = "Enter opens · Tab completes · Esc closes"
    PLACEHOLDER = "A name, or any path"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "complete", show=False, priority=True)]

    def __init__(self, accept: Callable[[str], Awaitable[object]]) -> None:
        super().__init__("Open", {}, "This folder is empty.", note=str(Path.cwd()))
        self._accept = accept

    def found(self, words: list[str]) -> Iterable[str]:
        """The name itself, then scripts, then folders, then other files."""
        folder, typed = os.path.split(self.input.value.strip())
        names = []
        with suppress(OSError, ValueError), os.scandir(typed_path(folder)) as entries:
            names = [
                entry.name + "/" * os.path.isdir(entry)
                for entry in entries
                if typed.casefold() in entry.name.casefold() and (typed[:1] == "." or entry.name[0] != ".")
            ]
        names.sort(key=lambda name: (name != typed, not _is_script(name), name[-1] != "/", name.casefold()))
        return (os.path.join(folder, name) for name in [*names, *["../"] * "..".startswith(typed)])

    def line(self, entry: str) -> Text:
        name = os.path.basename(entry.rstrip("/")) + "/" * entry.endswith("/")
        return Text.assemble(
            (visible(name), "hint" if name[-1] == "/" else "" if _is_script(name) else "muted")
        )

    def preview(self, entry: str) -> Text | None:
        if (language := language_of_file(Path(entry))) and os.path.isfile(path := typed_path(entry)):
            with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
                return cypher_text(masked(file.read(_PREVIEWED_CHARACTERS)), language)
        return Text(" ")

    def action_complete(self) -> None:
        if self.highlighted:
            self.input.value, self.input.cursor_position = self.highlighted, len(self.highlighted)

    def choose(self) -> None:
        if self.highlighted and self.highlighted.endswith("/"):
            self.action_complete()
        else:
            self.run_worker(self._open(self.highlighted or self.input.value), exclusive=True)

    async def _open(self, name: str) -> None:
        try:
            await self._accept(name)
        except OntoshellError as error:
            self.remark.show(worded(error.message, "error"))
        else:
            self.answer(name)


def _is_script(name: str) -> bool:
    return not name.endswith("/") and language_of_file(Path(name)) is not None
