"""The results grid. It draws the visible cells only, so a result's size costs it nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Offset, Region, Size, Spacing, clamp
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ontoshell.model.values import Row, Value
from ontoshell.output.captions import Captions
from ontoshell.output.text import visible
from ontoshell.tui.results.table import Table
from ontoshell.tui.results.value_text import brief, coloured_cell

_SAMPLED_ROWS = 100
_NARROWEST_CUT = 28  # a long column is cut to its share of the pane, but never below this
_LONGEST_CELL = 400
_PADDING = 2
_FAR = 10**9

_MOVES = {
    "up": (0, -1),
    "down": (0, 1),
    "left": (-1, 0),
    "right": (1, 0),
    "home": (-_FAR, 0),
    "end": (_FAR, 0),
    "ctrl+home": (0, -_FAR),
    "ctrl+up": (0, -_FAR),
    "ctrl+end": (0, _FAR),
    "ctrl+down": (0, _FAR),
}


def _shifted(key: str) -> str:
    *modifiers, last = key.split("+")
    return "+".join([*modifiers, "shift", last])


class Grid(ScrollView, can_focus=True):
    ALLOW_SELECT = False  # A drag selects cells, not text.
    COMPONENT_CLASSES: ClassVar[set[str]] = {"grid--header", "grid--cursor", "grid--selected", "grid--row"}
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"move({x}, {y})", show=False) for key, (x, y) in _MOVES.items()),
        *(Binding(_shifted(key), f"move({x}, {y}, True)", show=False) for key, (x, y) in _MOVES.items()),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
    ]

    @dataclass
    class HeaderClicked(Message):
        column: int

    class CellDoubleClicked(Message):
        pass

    def __init__(self, captions: Captions) -> None:
        super().__init__()
        self._captions = captions
        self.table = Table(())
        self.cursor = self._anchor = Offset(0, 0)
        self._wanted: list[int] = []
        self._widths: list[int] = []
        self._dragging = False

    def show(self, table: Table) -> None:
        self.table = table
        self.cursor = self._anchor = Offset(0, 0)
        self._wanted = [cell_len(visible(name)) + len(" ▲") for name in table.columns]
        self.scroll_to(0, 0, animate=False, immediate=True)
        self.rows_changed()

    def rows_changed(self) -> None:
        self._widen_for(self.table.rows[:_SAMPLED_ROWS] + self.table.rows[-1:])
        self.cursor, self._anchor = self._inside(self.cursor), self._inside(self._anchor)

    @property
    def value(self) -> Value:
        return self.table.rows[self.cursor.y][self.cursor.x]

    @property
    def selection(self) -> Region:
        return Region.from_union([Region(*corner, 1, 1) for corner in (self.cursor, self._anchor)])

    def action_move(self, columns: int, rows: int, select: bool = False) -> None:
        self._go(self.cursor + Offset(columns, rows), select)

    def action_page(self, direction: int) -> None:
        self.action_move(0, direction * max(1, self.scrollable_content_region.height - 1))

    def on_resize(self) -> None:
        self._lay_out()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        top = round(new_value)
        self._widen_for(self.table.rows[top : top + self.size.height])

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (offset := event.get_content_offset(self)) is None:
            return
        if offset.y == 0:
            self.post_message(self.HeaderClicked(self._cell_at(offset).x))
        else:
            self._dragging = True
            self._go(self._cell_at(offset), event.shift)

    def on_mouse_move(self, event: events.MouseMove) -> None:
        self._dragging &= bool(event.button)
        if self._dragging and (offset := event.get_content_offset(self)):
            self._go(self._cell_at(offset), select=True)

    def on_click(self, event: events.Click) -> None:
        if event.chain == 2 and event.y > 0:
            self.post_message(self.CellDoubleClicked())

    def _cell_at(self, offset: Offset) -> Offset:
        x = offset.x + self.scroll_offset.x - self._gutter
        return Offset(sum(x >= edge for edge in self._edges[1:-1]), offset.y - 1 + self.scroll_offset.y)

    def render_line(self, y: int) -> Strip:
        base = self.rich_style
        index = y - 1 + self.scroll_offset.y
        if y == 0:
            base = self.get_component_rich_style("grid--header")
        elif index >= len(self.table.rows):
            return Strip.blank(self.size.width, base)
        elif index == self.cursor.y:
            base = self.get_component_rich_style("grid--row")
        number = f"{index + 1:,} " if y else ""
        gutter = Strip([Segment(number.rjust(self._gutter), base + self.app.console.get_style("muted"))])

        left, room = self.scroll_offset.x, self.size.width - self._gutter
        edges = self._edges
        columns = [c for c in range(len(self._widths)) if edges[c + 1] > left and edges[c] < left + room]
        cells = [self._cell(index, c, base) if y else self._heading(c, base) for c in columns]
        start = left - edges[columns[0]] if columns else 0
        return Strip.join([gutter, Strip.join(cells).crop_extend(start, start + room, base)])

    def _heading(self, column: int, style: Style) -> Strip:
        arrangement = self.table.arrangement
        arrow = "" if arrangement.sort_column != column else " ▼" if arrangement.descending else " ▲"
        name = Text(visible(self.table.columns[column]))
        name.truncate(self._widths[column] - len(arrow), overflow="ellipsis")
        first = self.table.fetched[0][column] if self.table.fetched else None
        return self._fitted(name.append(arrow), column, style, right=_is_number(first))

    def _cell(self, index: int, column: int, style: Style) -> Strip:
        value = self.table.rows[index][column]
        text = coloured_cell(value, _LONGEST_CELL, self._captions)
        if search := self.table.arrangement.search:
            text.highlight_words([search], "reverse", case_sensitive=False)
        if self.has_focus and Offset(column, index) == self.cursor:
            text, style = Text(text.plain), self.get_component_rich_style("grid--cursor")
        elif self.cursor != self._anchor and self.selection.contains(column, index):
            style = self.get_component_rich_style("grid--selected")
        return self._fitted(text, column, style, right=_is_number(value))

    def _fitted(self, text: Text, column: int, style: Style, *, right: bool) -> Strip:
        width = self._widths[column]
        text.truncate(width, overflow="ellipsis")
        gap = " " * (width - text.cell_len)
        padded = Text.assemble(" ", gap, text, " ") if right else Text.assemble(" ", text, gap, " ")
        return Strip(padded.render(self.app.console), width + _PADDING).apply_style(style)

    @property
    def _gutter(self) -> int:
        return len(f" {len(self.table.fetched):,} ")

    @property
    def _edges(self) -> list[int]:
        return [0, *accumulate(width + _PADDING for width in self._widths)]

    def _widen_for(self, rows: Sequence[Row]) -> None:
        for row in rows:
            for column, value in enumerate(row):
                cells = cell_len(brief(value, _LONGEST_CELL, self._captions))
                self._wanted[column] = max(self._wanted[column], cells)
        self._lay_out()

    def _lay_out(self) -> None:
        """Short columns get what they need, and the long ones share the rest."""
        room = self.size.width - self._gutter - self.styles.scrollbar_size_vertical
        self._widths = list(self._wanted)
        by_need = sorted(range(len(self._wanted)), key=self._wanted.__getitem__)
        for placed, column in enumerate(by_need):
            share = room // (len(by_need) - placed) - _PADDING
            self._widths[column] = min(self._wanted[column], max(share, _NARROWEST_CUT))
            room -= self._widths[column] + _PADDING
        self.virtual_size = Size(self._gutter + self._edges[-1], len(self.table.rows) + 1)
        self.refresh()

    def _inside(self, cell: Offset) -> Offset:
        last_column, last_row = max(0, len(self.table.columns) - 1), max(0, len(self.table.rows) - 1)
        return Offset(clamp(cell.x, 0, last_column), clamp(cell.y, 0, last_row))

    def _go(self, cell: Offset, select: bool) -> None:
        if not self.table.columns:
            return
        self.cursor = x, y = self._inside(cell)
        if not select:
            self._anchor = self.cursor
        place = Region(self._gutter + self._edges[x], y + 1, self._widths[x] + _PADDING, 1)
        fixed = Spacing(top=1, left=self._gutter)
        self.scroll_to_region(place, spacing=fixed, animate=False, force=True, immediate=True)
        self.refresh()


def _is_number(value: Value) -> bool:
    return type(value) in (int, float)
