"""The file behind an editor."""

import codecs
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from ontoshell.config.secrets import MASK_SIGN, is_masked_from
from ontoshell.model.errors import OntoshellError
from ontoshell.model.findings import Span
from ontoshell.tui.dialogs.opening import OpenDialog
from ontoshell.tui.dialogs.paths import (
    COMPLETES,
    may_replace,
    read_text,
    typed_path,
    write_file,
    write_where_asked,
)
from ontoshell.tui.editor.editor import Editor
from ontoshell.tui.parts import key_hint, say

_LONGEST_EDITED = 2_000_000  # characters; the text area takes seconds to lay out more


class EditorFile:
    def __init__(self, editor: Editor, path: Path | None, on_named: Callable[[], None]) -> None:
        self._on_named = on_named
        self.path = path
        self._editor = editor
        self._saved: str | None = None  # the file's text when last read or written; unknown for a draft

    @property
    def modified(self) -> bool:
        return self._editor.text != self._saved

    @property
    def title(self) -> str:
        return f"{self.path.name}{'*' * self.modified}" if self.path else ""

    def adopt(self, path: Path, text: str) -> None:
        self.path, self._saved = path, text
        self._on_named()
        self._editor.load_text(text)

    async def compare_with_disk(self) -> None:
        """A recovered draft is unmodified if its file says the same, and then gets its passwords back."""
        text = self._editor.text
        with suppress(OntoshellError):
            if self.path and (stored := await read_text(self.path)) == text:
                self._saved = text
            elif self.path and text == self._editor.text and is_masked_from(text, stored):
                self.adopt(self.path, stored)
        if MASK_SIGN in self._editor.text:
            say(self._editor, "Passwords are not kept in drafts. Type them again in place of ***.", "warning")

    async def ask_to_open(self) -> tuple[Path, str] | None:
        opened: list[tuple[Path, str]] = []

        async def accept(name: str) -> None:
            opened.append((typed_path(name), await text_to_edit(typed_path(name))))

        return opened[-1] if await self._editor.app.push_screen_wait(OpenDialog(accept)) else None

    async def save(self, *, ask: bool) -> None:
        editor, path, text = self._editor, self.path, self._editor.text
        if editor.points_out_mask(Span(0, len(text)), "Nothing was saved."):
            return

        def write(_: Path, file: BinaryIO) -> None:
            file.write(_encoded_like(self.path, text))

        if ask or path is None:
            name = str(path or f"query{editor.query_language.suffixes[0]}")
            path = await write_where_asked(editor, "Save", COMPLETES, name, write)
        elif await self._may_replace(path):
            try:
                await write_file(path, partial(write, path))
            except OntoshellError as error:
                say(editor, f"{error.message} {key_hint('save-as', 'saves it elsewhere.').plain}", "error")
                return
        else:
            return
        if path:
            self.path, self._saved = path, text
            say(editor, f"Saved {path}.")

    async def _may_replace(self, path: Path) -> bool:
        with suppress(OntoshellError):
            if not os.path.exists(path) or await read_text(path) in (self._saved, self._editor.text):
                return True
        return await may_replace(
            self._editor, "Save", f"{path} may have been changed since this tab read it."
        )


async def text_to_edit(path: Path) -> str:
    if len(text := await read_text(path)) > _LONGEST_EDITED:
        raise OntoshellError(f"{path} is too large to edit here. Run it with :source instead.")
    return text


def _encoded_like(original: Path | None, text: str) -> bytes:
    """With the original's byte order mark and line ends, so that saving changes only what was edited."""
    first_line = b""
    if original and original.is_file():
        with suppress(OSError), original.open("rb") as file:
            first_line = file.readline()
    if first_line.endswith(b"\r\n"):
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8-sig" if first_line.startswith(codecs.BOM_UTF8) else "utf-8")
