"""Small widgets that every feature builds on.

All text is Rich `Text` styled by theme role ("warning", "label", …), never markup, so data stays text.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeVar, runtime_checkable

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.widget import Widget
from textual.widgets import Tree

from ontoshell.output.text import visible, visible_lines
from ontoshell.tui.keymap import KeyNames
from ontoshell.tui.keys import BY_ID
from ontoshell.tui.textual_internals import active_app

T = TypeVar("T")

_DOT = " · "


class Words(Widget):
    """Some text, hidden while there is none."""

    def __init__(self, text: Text | None = None, *, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.text = text or Text()
        self.display = bool(self.text)

    def show(self, text: Text | None) -> None:
        text = text or Text()
        if (text, text.style) != (self.text, self.text.style):
            self.text = text
            self.display = bool(text)
            self.refresh(layout=not self._still_fits())

    def _still_fits(self) -> bool:
        """Laying the screen out again takes long enough to delay a keystroke."""
        width, height = self.size
        return bool(width) and self.get_content_height(self.size, self.size, width) == height

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        plain = _broken_at_dots(self.text, width).plain
        return Content(plain).get_height(self.styles.get_rules(), width) if width else 0

    def render(self) -> Text:
        return _broken_at_dots(self.text, self.size.width)


def _broken_at_dots(text: Text, width: int) -> Text:
    """A line of figures wraps between two of them, and so never between a number and its unit."""
    if _DOT not in text.plain:
        return text
    rows = []
    for line in text.plain.split("\n"):
        row, *parts = line.split(_DOT)
        for part in parts:
            if cell_len(row + _DOT + part + _DOT.rstrip()) > width:
                rows.append(row + _DOT.rstrip())
                row = part
            else:
                row += _DOT + part
        rows.append(row)
    return Text("\n".join(rows), text.style, spans=list(text.spans))


class Pane(Vertical):
    """A titled box. Its frame is lit while the focus is inside it."""

    _framed: tuple[object, ...] = ()

    def entitle(self, title: str, note: str | Content = "", foot: str | Content = "") -> None:
        """Only a change is passed on, since it repaints the whole pane."""
        if isinstance(note, str):
            note = Content.assemble((visible(note), "not bold $text-muted"))
        top = Content(" ").join(filter(None, [Content(visible(title)), note]))
        bottom = Content(visible(foot)) if isinstance(foot, str) else foot
        if (framed := (top.markup, bottom.markup)) != self._framed:
            self._framed, self.border_title, self.border_subtitle = framed, top, bottom or None

    def enter(self) -> None:
        """Take the focus."""
        next((child for child in self.query("*") if child.can_focus and child.display), self).focus()


class FoldingTree(Tree[T]):
    """A tree without a root line, folded with Left and Right."""

    ICON_NODE = "▸ "
    ICON_NODE_EXPANDED = "▾ "
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "fold", show=False),
        Binding("right", "unfold", show=False),
    ]

    def __init__(self) -> None:
        super().__init__("")
        self.show_root = False
        self.guide_depth = 2

    def on_focus(self) -> None:
        if self.cursor_line < 0:
            self.cursor_line = 0

    def action_fold(self) -> None:
        if (node := self.cursor_node) is None:
            return
        if node.is_expanded and node.children:
            node.collapse()
        elif node.parent is not self.root:
            self.move_cursor(node.parent)

    def action_unfold(self) -> None:
        if (node := self.cursor_node) is None:
            return
        if node.allow_expand and not node.is_expanded:
            node.expand()
        elif node.children:
            self.move_cursor(node.children[0])


def lines(*parts: Text | None) -> Text:
    return Text("\n").join(part for part in parts if part is not None)


def dotted(*parts: Text | str | None) -> Text:
    """The parts that are there, with a dot between them."""
    texts = [Text(part) if isinstance(part, str) else part for part in parts if part]
    return Text.assemble((_DOT, "muted")).join(texts)


@runtime_checkable
class NamesKeys(Protocol):
    key_names: KeyNames


def key_hint(name: str, label: str = "") -> Text:
    """A command's key, as remapped, and what it does."""
    app = active_app.get()
    assert isinstance(app, NamesKeys)
    return Text.assemble((app.key_names.first(name), "key"), " ", visible(label) or BY_ID[name].description)


def clickable(text: Text, **meta: object) -> Text:
    """A click on this text carries `meta` in its event's style."""
    text.stylize(Style(meta=meta))
    return text


@dataclass
class Said(Message):
    words: str
    severity: SeverityLevel


def say(widget: Widget, words: str, severity: SeverityLevel = "information") -> None:
    widget.app.post_message(Said(visible_lines(words), severity))


def worded(text: str, role: str = "") -> Text:
    """A message, which may quote the user's data."""
    return Text.assemble((visible_lines(text), role))


def copy(widget: Widget, text: str, what: str) -> None:
    """Copies through the terminal (OSC 52), which is what makes it work over SSH."""
    widget.app.copy_to_clipboard(text)
    say(widget, f"Copied {what}.")
