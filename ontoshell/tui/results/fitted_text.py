"""Scrolling text that is made anew for the width that it has."""

from collections.abc import Callable

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import VerticalScroll

from ontoshell.tui.parts import Words


class FittedText(VerticalScroll):
    def __init__(self, text_for: Callable[[int], Text]) -> None:
        super().__init__()
        self.words = Words()
        self._text_for = text_for

    def compose(self) -> ComposeResult:
        yield self.words

    def on_resize(self) -> None:
        self.words.show(self._text_for(self.size.width - self.styles.scrollbar_size_vertical))
