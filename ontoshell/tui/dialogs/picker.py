"""A list that is searched as one types. An entry must hold every word, in any order and letter case."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input, OptionList

from ontoshell.tui.dialogs.dialog import Dialog
from ontoshell.tui.parts import Words, worded

_LISTED = 100


class Picker(Dialog[str]):
    """`entries` has the text that each is found by. Subclasses say how one is shown."""

    AUTO_FOCUS = "Input"
    PLACEHOLDER = "Search"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", show=False, priority=True),  # or the next letter would join the search
        Binding("up", "step(-1)", show=False),
        Binding("down", "step(1)", show=False),
        Binding("pageup", "step(-10)", show=False),
        Binding("pagedown", "step(10)", show=False),
    ]

    def __init__(
        self, title: str, entries: Mapping[str, str], empty: str = "", search: str = "", *, note: str = ""
    ) -> None:
        super().__init__(title, note, classes="tall")
        self.matches: list[str] = []
        self._entries, self._empty = entries, empty
        self._sought: str | None = None
        self.input = Input(search, self.PLACEHOLDER, select_on_focus=False)
        self._list = OptionList()
        self._list.can_focus = False
        self.remark = Words(classes="preview")

    @property
    def highlighted(self) -> str | None:
        self._search()  # A key can come before the news of the last one.
        return None if self._list.highlighted is None else self.matches[self._list.highlighted]

    def choose(self) -> None:
        if self.highlighted is not None:
            self.answer(self.highlighted)

    def line(self, entry: str) -> Text:
        raise NotImplementedError

    def preview(self, entry: str) -> Text | None:
        return None

    def found(self, words: list[str]) -> Iterable[str]:
        return (entry for entry, text in self._entries.items() if all(w in text.casefold() for w in words))

    def body(self) -> ComposeResult:
        yield from (self.input, self._list, self.remark)

    def on_mount(self) -> None:
        self._search()

    def on_input_changed(self) -> None:
        self._search()

    def action_choose(self) -> None:
        self.choose()

    def on_option_list_option_highlighted(self) -> None:
        if self._list.highlighted is not None:
            self.remark.show(self.preview(self.matches[self._list.highlighted]))

    def on_option_list_option_selected(self) -> None:
        self.choose()

    def action_step(self, distance: int) -> None:
        self._list.highlighted = max(0, (self._list.highlighted or 0) + distance)

    def _search(self) -> None:
        if self._sought == self.input.value:
            return
        self._sought = self.input.value
        words = self._sought.casefold().split()
        self.matches = list(islice(self.found(words), _LISTED))
        self._list.set_options(map(self.line, self.matches))
        self._list.highlighted = 0
        if not self.matches:
            self.remark.show(worded("Nothing matches." if words else self._empty, "muted"))
