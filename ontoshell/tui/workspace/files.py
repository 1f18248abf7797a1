"""The file behind an editor."""

from pathlib import Path

from ontoshell.model.errors import OntoshellError
from ontoshell.tui.dialogs.dialog import Choice, Option, Prompt
from ontoshell.tui.dialogs.paths import (
    COMPLETES,
    PathSuggester,
    ask_where_to_write,
    read_text,
    typed_path,
    write_file,
)
from ontoshell.tui.editor.editor import Editor
from ontoshell.tui.parts import say, worded

_LONGEST_EDITED = 2_000_000  # characters; the text area takes seconds to lay out more


class EditorFile:
    def __init__(self, editor: Editor, path: Path | None) -> None:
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
        self._editor.load_text(text)

    async def ask_to_open(self) -> tuple[Path, str] | None:
        opened: list[tuple[Path, str]] = []

        async def accept(name: str) -> None:
            path = typed_path(name)
            if len(text := await read_text(path)) > _LONGEST_EDITED:
                raise OntoshellError(f"{path} is too large to edit here. Run it with :source instead.")
            opened.append((path, text))

        prompt = Prompt(
            "Open",
            f"A file in or below {Path.cwd()}, or any path. {COMPLETES}",
            accept=accept,
            suggester=PathSuggester(),
        )
        return opened[-1] if await self._editor.app.push_screen_wait(prompt) else None

    async def save(self, *, ask: bool) -> None:
        editor, path = self._editor, self.path
        if ask or path is None:
            path = await ask_where_to_write(editor, "Save", COMPLETES, str(path or "query.cypher"))
        elif not await self._may_replace(path):
            return
        if path is None:
            return
        text = editor.text
        try:
            await write_file(path, lambda file: file.write(text.encode()))
        except OntoshellError as error:
            say(editor, error.message, "error")
        else:
            self.path, self._saved = path, text
            say(editor, f"Saved {path}.")

    async def _may_replace(self, path: Path) -> bool:
        try:
            on_disk = await read_text(path)
        except OntoshellError:
            return True
        if on_disk in (self._saved, self._editor.text):
            return True
        text = worded(f"{path} may have been changed since this tab read it.")
        question = Choice("Save", text, "Keep it", [Option("y", "Replace it", True)])
        return bool(await self._editor.app.push_screen_wait(question))
