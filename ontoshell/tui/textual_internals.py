"""Every private name of Textual's that the workbench rests on. A new Textual is checked against this file."""

from string import ascii_letters
from types import SimpleNamespace
from typing import TypeVar, cast

from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._context import active_app
from textual.app import App
from textual.document._document import DocumentBase, Location
from textual.document._document_navigator import DocumentNavigator
from textual.document._wrapped_document import WrappedDocument
from textual.keys import _character_to_key as character_to_key
from textual.widgets import TextArea

from ontoshell.tui.editor.wrapping import WrapGuide

__all__ = ["QuietlyCrashingApp", "TokenWrappingTextArea", "active_app", "character_to_key", "name_alt_keys"]

T = TypeVar("T")


def name_alt_keys() -> None:
    """Textual knows Alt+S only by the pause after it. Followed at once by F5 or an arrow, it types "^s"."""
    sequences = cast(dict[str, object], ANSI_SEQUENCES_KEYS)
    for letter in ascii_letters.replace("O", ""):  # which starts the sequences of F1 to F4
        key = SimpleNamespace(value=f"alt+{'shift+' * letter.isupper()}{letter.lower()}")
        sequences.setdefault(f"\x1b{letter}", (key,))


class QuietlyCrashingApp(App[T], inherit_bindings=False):
    """Textual's own crash report prints local variables, which may hold a password. This keeps the error."""

    crash: Exception | None = None

    def _handle_exception(self, error: Exception) -> None:
        self.crash = self.crash or getattr(error, "error", error)  # A worker's error is wrapped.
        super()._handle_exception(error)

    def _print_error_renderables(self) -> None:
        self._exit_renderables.clear()

    def _fatal_error(self) -> None:
        self._close_messages_no_wait()


class _TokenWrappedDocument(WrappedDocument):
    """Textual breaks lines at spaces only, so it is shown lines with a space wherever a token ends."""

    def wrap(self, width: int, tab_width: int | None = None) -> None:
        document = self._show_guide()
        super().wrap(width, tab_width)
        self.document = document

    def wrap_range(self, start: Location, old_end: Location, new_end: Location) -> None:
        document = self._show_guide()
        super().wrap_range(start, old_end, new_end)
        self.document = document

    @property
    def height(self) -> int:
        """Textual's adds up all the lines, at every key."""
        return len(self._offset_to_line_info)

    def _show_guide(self) -> DocumentBase:
        document = self.document
        self.document = WrapGuide(document.lines)  # type: ignore[assignment]
        return document


class TokenWrappingTextArea(TextArea):
    def forget_drawn_lines(self) -> None:
        self._line_cache.clear()

    def _rewrap_and_refresh_virtual_size(self) -> None:
        if not isinstance(self.wrapped_document, _TokenWrappedDocument):  # A new text has been loaded.
            self.wrapped_document = _TokenWrappedDocument(self.document, tab_width=self.indent_width)
            self.navigator = DocumentNavigator(self.wrapped_document)
        super()._rewrap_and_refresh_virtual_size()
