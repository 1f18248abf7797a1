"""F1: the keys of the pane in use first, and then all the others."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from ontoshell.tui.dialogs.dialog import Dialog
from ontoshell.tui.keymap import KeyNames
from ontoshell.tui.keys import GROUPS, Group
from ontoshell.tui.parts import Words, lines, worded

_SHOWN_KEYS = 2
_KEY_CELLS = 20


class Help(Dialog[None]):
    FOOT = "↑ ↓ scroll · Esc closes"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("f1,q", "leave", show=False)]

    def __init__(self, first: Sequence[Group], names: KeyNames) -> None:
        super().__init__("Help", classes="tall")
        groups = [*first, *(group for group in GROUPS if group not in first)]
        self.text = Text("\n\n").join(_section(group, names) for group in groups)

    def body(self) -> ComposeResult:
        yield VerticalScroll(Words(self.text), classes="reading")


def _section(group: Group, names: KeyNames) -> Text:
    rows = [
        Text.assemble(
            (", ".join(list(names.all(binding.id))[:_SHOWN_KEYS]).ljust(_KEY_CELLS), "key"), binding.tooltip
        )
        for binding in group.keys
        if binding.id
    ]
    return lines(worded(group.title, "header"), worded(group.about, "muted"), *rows)
