"""Searching the history. Every word typed must be in an entry, in any order and letter case."""

from collections.abc import Sequence
from itertools import islice
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList

from ontoshell.tui.dialogs.dialog import Dialog
from ontoshell.tui.editor.highlighting import cypher_text, one_line
from ontoshell.tui.parts import Words, worded

_LISTED = 100
_LONGEST_PREVIEW = 1000


class HistoryDialog(Dialog[str]):
    AUTO_FOCUS = "Input"
    FOOT = "Enter puts it in the editor · Esc closes"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "step(-1)", show=False),
        Binding("down", "step(1)", show=False),
        Binding("pageup", "step(-10)", show=False),
        Binding("pagedown", "step(10)", show=False),
    ]

    def __init__(self, oldest_first: Sequence[str]) -> None:
        super().__init__("History", classes="tall")
        self.matches: list[str] = []
        self._entries = list(dict.fromkeys(reversed(oldest_first)))
        self._list = OptionList()
        self._list.can_focus = False
        self._preview = Words(classes="preview")

    def body(self) -> ComposeResult:
        yield from (Input(placeholder="Search"), self._list, self._preview)

    def on_mount(self) -> None:
        self._search("")

    def on_input_changed(self, event: Input.Changed) -> None:
        self._search(event.value)

    def on_input_submitted(self) -> None:
        self._list.action_select()

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted is not None:
            self._preview.show(cypher_text(self.matches[self._list.highlighted][:_LONGEST_PREVIEW]))

    def on_option_list_option_selected(self) -> None:
        if self._list.highlighted is not None:
            self.answer(self.matches[self._list.highlighted])

    def action_step(self, distance: int) -> None:
        self._list.highlighted = max(0, (self._list.highlighted or 0) + distance)

    def _search(self, text: str) -> None:
        words = text.casefold().split()
        found = (entry for entry in self._entries if all(word in entry.casefold() for word in words))
        self.matches = list(islice(found, _LISTED))
        self._list.set_options(map(one_line, self.matches))
        self._list.highlighted = 0
        if not self.matches:
            self._preview.show(worded("No entry matches." if words else "Nothing has been run yet.", "muted"))
