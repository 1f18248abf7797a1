"""Scrolling text that is made anew for the width that it has."""

from collections.abc import Callable
from functools import lru_cache

from rich.text import Text
from textual.containers import VerticalScroll
from textual.geometry import Size
from textual.widget import Widget


class FittedText(VerticalScroll):
    def __init__(self, text_for: Callable[[int], Text]) -> None:
        super().__init__(_Lines(text_for))


class _Lines(Widget):
    def __init__(self, text_for: Callable[[int], Text]) -> None:
        super().__init__()
        self._text_for = lru_cache(maxsize=4)(text_for)

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._text_for(width).plain.count("\n") + 1

    def render(self) -> Text:
        return self._text_for(self.size.width)
