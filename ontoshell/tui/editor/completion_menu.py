"""The list of completions that floats at the cursor. It never takes the focus: the editor drives it."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from rich.text import Text
from textual import events
from textual.geometry import Offset
from textual.strip import Strip
from textual.widget import Widget

from ontoshell.cypher.completion import Suggestion
from ontoshell.output.text import visible, width

_ROWS = 8
_WIDEST_NAME = 32
_WIDEST_DETAIL = 44
_ROLES = {"procedure": "function", "argument": "variable", "value": "string"}


class CompletionMenu(Widget):
    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {"completion-menu--cursor"}

    def __init__(self, accept: Callable[[], object]) -> None:
        super().__init__()
        self._accept = accept
        self.items: Sequence[Suggestion] = ()
        self.moved = False  # the user went to an item, so Enter means it and not a new line
        self._index = self._top = self._name_width = 0
        self.display = False

    @property
    def current(self) -> Suggestion:
        return self.items[self._index]

    def open(self, items: Sequence[Suggestion], word_start: Offset) -> None:
        self.items, self.moved = items, False
        self._index = self._top = 0
        self._name_width = min(_WIDEST_NAME, max(width(visible(item.text)) for item in items))
        detail = min(_WIDEST_DETAIL, max(width(visible(_detail(item))) for item in items))
        screen = self.screen.size
        columns, rows = min(self._name_width + detail + 4, screen.width), min(len(items), _ROWS)
        below = word_start.y + 1 + rows <= screen.height
        x = max(0, min(word_start.x - 1, screen.width - columns))
        place = Offset(x, word_start.y + 1 if below else word_start.y - rows)
        moved, self.absolute_offset = place != self.absolute_offset, place
        self.styles.width, self.styles.height = columns, rows
        self.display = True
        self.refresh(layout=moved)

    def close(self) -> None:
        if self.items:
            self.items = ()
            self.display = False

    def step(self, distance: int) -> None:
        self.moved = True
        self._index = (self._index + distance) % len(self.items)
        self._top = min(max(self._top, self._index - _ROWS + 1), self._index)
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        if self._top + event.y < len(self.items):
            self._index = self._top + event.y
            self._accept()

    def render_line(self, y: int) -> Strip:
        index, style = self._top + y, self.rich_style
        if index >= len(self.items):
            return Strip.blank(self.size.width, style)
        item = self.items[index]
        name = Text.assemble((visible(item.text), _ROLES.get(item.kind, item.kind)))
        name.truncate(self._name_width, overflow="ellipsis", pad=True)
        line = Text.assemble(" ", name, "  ", (visible(_detail(item)), "muted"))
        line.truncate(self.size.width - 1, overflow="ellipsis", pad=True)
        more = y == _ROWS - 1 and index < len(self.items) - 1
        line.append("↓" if more else " ", "muted")
        if index == self._index:
            line, style = Text(line.plain), self.get_component_rich_style("completion-menu--cursor")
        return Strip(line.render(self.app.console)).apply_style(style)


def _detail(item: Suggestion) -> str:
    return item.detail or item.kind
