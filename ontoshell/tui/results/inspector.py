"""One cell in full."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll

from ontoshell.model.values import Value
from ontoshell.output.values import json_text, literal
from ontoshell.tui.dialogs.dialog import Dialog
from ontoshell.tui.parts import Words, copy
from ontoshell.tui.results.value_text import kind_of, spread

_LONGEST_SHOWN = 50_000


class Inspector(Dialog[None]):
    FOOT = "c copies as Cypher · j as JSON · Esc closes"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("c", "copy_cypher", show=False),
        Binding("j", "copy_json", show=False),
        Binding("enter", "leave", show=False),
    ]

    def __init__(self, title: str, value: Value) -> None:
        super().__init__(title, kind_of(value))
        self.value = value

    def body(self) -> ComposeResult:
        text = spread(self.value)
        if len(text) > _LONGEST_SHOWN:
            text = text[:_LONGEST_SHOWN].append("\n… cut here; a copy has all of it", "warning")
        yield VerticalScroll(Words(text), classes="reading")

    def action_copy_cypher(self) -> None:
        copy(self, literal(self.value), "the value as Cypher")

    def action_copy_json(self) -> None:
        copy(self, json_text(self.value, indent=True), "the value as JSON")
