"""Find and replace, in the selection or the whole text."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import Input

from ontoshell.tui.dialogs.dialog import Dialog
from ontoshell.tui.parts import Words, worded
from ontoshell.tuning.figures import exactly


class ReplaceDialog(Dialog[tuple[str, str]]):
    AUTO_FOCUS = "Input"
    FOOT = "Enter goes on, then replaces all · Esc goes back"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,down", "app.focus_next", show=False),
        Binding("enter", "go_on", show=False, priority=True),
    ]

    def __init__(self, text: str, where: str, sought: str) -> None:
        super().__init__("Replace", where, classes="low")
        self._text = text
        self._sought, self._replacement = Input(sought, "Find"), Input(placeholder="Replace with")
        self._count = Words(worded("Letter case counts.", "muted"))

    def body(self) -> ComposeResult:
        yield from (self._sought, self._replacement, self._count)

    def on_input_changed(self) -> None:
        if sought := self._sought.value:
            count = self._text.count(sought)
            self._count.show(worded(f"{exactly(count, 'place')}. Letter case counts.", "muted"))

    def action_go_on(self) -> None:
        if self.focused is self._sought:
            self.set_focus(self._replacement)
        elif self._sought.value:
            self.answer((self._sought.value, self._replacement.value))
