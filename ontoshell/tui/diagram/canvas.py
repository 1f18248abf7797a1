"""A picture that can be panned, with one vertex selected and its lines lit."""

from collections.abc import Mapping
from typing import ClassVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Offset, Region, Size, Spacing
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ontoshell.output.drawing import Drawing
from ontoshell.output.text import padded, width
from ontoshell.tui.diagram.picture import Box, Picture

_STEPS = {"left": (-1, 0), "right": (1, 0), "up": (0, -1), "down": (0, 1)}
_PAN = Offset(8, 3)
_MARGIN = 1
_LINE_SIGNS = frozenset("│─╯╮┤╰╭├┴┬┼")


class Canvas(ScrollView, can_focus=True):
    ALLOW_SELECT = False  # A drag pans.
    COMPONENT_CLASSES: ClassVar[set[str]] = {"canvas--box", "canvas--line"}
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(key, f"step({x}, {y})", show=False) for key, (x, y) in _STEPS.items()),
        *(Binding(f"shift+{key}", f"pan({x}, {y})", show=False) for key, (x, y) in _STEPS.items()),
    ]

    class Selected(Message):
        pass

    class DoubleClicked(Message):
        pass

    def __init__(self, drawing: Drawing, roles: Mapping[str, str]) -> None:
        """`roles` has the theme role of each group."""
        super().__init__()
        self.drawing, self.roles = drawing, roles
        self.picture = Picture(Drawing(), Size(0, 0))
        self.selected = _busiest(drawing)
        self._grabbed: Offset | None = None
        self._origin = Offset(0, 0)

    def on_resize(self) -> None:
        self.lay_out()

    def lay_out(self) -> None:
        """The selected vertex keeps its place on the screen, where it can."""
        before = self._region_of(self.selected)
        room = Size(max(0, self.outer_size.width - 2 * _MARGIN - 1), max(0, self.outer_size.height - 1))
        picture = self.picture = Picture(self.drawing, room)
        spare = room - picture.size
        self._origin = Offset(_MARGIN + spare.width // 2, spare.height // 2)
        self.virtual_size = Size(picture.size.width + 2 * _MARGIN, picture.size.height)
        if self.selected not in picture.boxes:
            self.selected = _busiest(self.drawing)
        if before and (now := self._region_of(self.selected)):
            self.scroll_to(*(self.scroll_offset + now.offset - before.offset), animate=False)
        self.call_after_refresh(lambda: self.select(self.selected))
        self.refresh()

    def select(self, vertex: int | None) -> None:
        self.selected = vertex
        if region := self._region_of(vertex):
            around = Spacing(*[self.size.height // 4, min(self.size.width // 4, 30)] * 2)
            self.scroll_to_region(region.grow(around), animate=False, force=True, immediate=True)
        self.refresh()
        self.post_message(self.Selected())

    def action_step(self, x: int, y: int) -> None:
        """To the nearest vertex that way. Sideways, one that is joined to the selected one comes first."""
        if self.selected is None:
            return
        if not self.picture.boxes:  # The key came before the first size.
            self.lay_out()
        here = self.picture.boxes[self.selected].region
        edges = [edge for edge in self.drawing.edges.values() if self.selected in (edge.start, edge.end)]
        joined = {end for edge in edges for end in (edge.start, edge.end)}
        ahead = {}
        for vertex, box in self.picture.boxes.items():
            across, down = box.region.x - here.x, box.region.center[1] - here.center[1]
            if x * across > 0:
                ahead[vertex] = (vertex not in joined, abs(across) + 8 * abs(down))
            elif y * down > 0:
                ahead[vertex] = (False, abs(across) + abs(down))
        self.select(min(ahead, key=ahead.__getitem__, default=self.selected))

    def action_pan(self, x: int, y: int) -> None:
        self.scroll_relative(x * _PAN.x, y * _PAN.y, animate=False)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        self._grabbed = event.screen_offset + self.scroll_offset

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if not event.button:
            self._grabbed = None
        elif self._grabbed is not None:
            self.scroll_to(*(self._grabbed - event.screen_offset), animate=False)

    def on_click(self, event: events.Click) -> None:
        point = event.offset + self.scroll_offset - self._origin
        for vertex, box in self.picture.boxes.items():
            if box.region.contains_point(point):
                self.selected = vertex
                self.refresh()
                self.post_message(self.DoubleClicked() if event.chain == 2 else self.Selected())

    def render_line(self, y: int) -> Strip:
        row, base, role = (
            y + self.scroll_offset.y - self._origin.y,
            self.rich_style,
            self.app.console.get_style,
        )
        line, word, lit = (
            self.get_component_rich_style("canvas--line"),
            base + role("muted"),
            base + Style(bold=True),
        )
        pieces = [
            (x, sign, lit if self.selected in ends else line if sign in _LINE_SIGNS else word)
            for x, sign, ends in self.picture.signs(row)
            if sign
        ]
        for vertex, box in self.picture.boxes.items():
            if box.region.y <= row < box.region.bottom and vertex in self.drawing.vertices:
                colour = role(self.roles[self.drawing.vertices[vertex].group])
                style = self.get_component_rich_style("canvas--box") + colour
                if vertex == self.selected:
                    style = Style(color=base.bgcolor, bgcolor=colour.color, bold=True)
                pieces.append((box.region.x, _box_line(box, row - box.region.y), style))
        segments, reached = [], -self._origin.x
        for x, text, style in sorted(pieces, key=lambda piece: piece[0]):
            segments += [Segment(" " * (x - reached), base), Segment(text, style)]
            reached = x + width(text)
        left = self.scroll_offset.x
        return Strip(segments).simplify().crop_extend(left, left + self.size.width, base)

    def _region_of(self, vertex: int | None) -> Region | None:
        box = None if vertex is None else self.picture.boxes.get(vertex)
        return box.region.translate(self._origin) if box else None


def _busiest(drawing: Drawing) -> int | None:
    ends = [end for edge in drawing.edges.values() for end in (edge.start, edge.end)]
    return max(drawing.vertices, key=ends.count, default=None)


def _box_line(box: Box, row: int) -> str:
    height = box.region.height
    sides = "()" if height == 1 else "╭╮" if row == 0 else "╰╯" if row == height - 1 else "││"
    line = row - (height - len(box.lines)) // 2
    words = box.lines[line] if 0 <= line < len(box.lines) else ""
    return f"{sides[0]} {padded(words, box.region.width - 4)} {sides[1]}"
