"""The text area: colours, underlines and the mark beside the current statement.

Offsets into the text become rows and columns here and nowhere else. A keystroke only edits and repaints:
splitting, checking and completing all happen afterwards, in threads.
"""

import re
from collections.abc import Iterable, Sequence
from typing import ClassVar

from rich.segment import Segment
from rich.text import Span as StyledSpan
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.cache import LRUCache
from textual.geometry import Offset
from textual.strip import Strip
from textual.widgets import TextArea
from textual.widgets.text_area import Edit, EditResult, Location, Selection

from ontoshell.cypher.scripts import Piece, is_complete
from ontoshell.model.findings import Span, line_and_column
from ontoshell.tui import keys
from ontoshell.tui.dialogs.dialog import Prompt
from ontoshell.tui.editor.completer import Completer, Suggest
from ontoshell.tui.editor.highlighting import LineColours
from ontoshell.tui.editor.statements import Snapshot
from ontoshell.tui.parts import say

FIRST_READ = "MATCH (n) RETURN n LIMIT 25"
FIRST_WRITE = "CREATE (:Person {name: 'Ada'})"  # for an empty graph

_COMMENT = "//"
_INDENT = "  "
_KEPT_LINES = 256
# The text area would turn these into line feeds. In a string, the escape means the same as the character.
_FALSE_LINE_ENDS = {ord(sign): f"\\u{ord(sign):04x}" for sign in "\v\f\x1c\x1d\x1e\x85\u2028\u2029"}


class Editor(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = keys.EDITOR.bindings

    def __init__(self, text: str, suggest: Suggest) -> None:
        self._colours = LineColours()
        self._marks: dict[int, list[StyledSpan]] = {}
        self._statement_rows = range(0)
        self.completer = Completer(self, suggest)
        self._drawn: LRUCache[object, Strip] = LRUCache(_KEPT_LINES)
        self._sought = ""
        super().__init__(text, show_line_numbers=True, placeholder=FIRST_READ, compact=True)
        self.cursor_blink = False
        self.highlight_cursor_line = False  # It would paint over the line's colours.
        self.indent_width = len(_INDENT)

    def snapshot(self) -> Snapshot:
        start, end = sorted(map(self._offset_of, self.selection))
        return Snapshot(self.text, start, end)

    def holds(self, piece: Piece) -> bool:
        """Whether the piece is still where it was taken from."""
        return self.text.startswith(piece.text, piece.offset)

    def mark(self, piece: Piece | None, marks: Iterable[tuple[Span, str]] = ()) -> None:
        """Underline spans of the current statement, each in a theme role. Later ones are drawn on top."""
        rows: dict[int, list[StyledSpan]] = {}
        statement_rows = range(0)
        if piece:
            first, last = (self.location_of(piece.offset + at)[0] for at in (0, len(piece.text)))
            statement_rows = range(first, last + 1)
            for span, role in marks:
                start = piece.offset + min(span.start, len(piece.text))
                end = max(start + 1, piece.offset + span.end)
                (top, left), (bottom, right) = self.location_of(start), self.location_of(end - 1)
                for row in range(top, bottom + 1):
                    stop = right + 1 if row == bottom else len(self.document[row])
                    rows.setdefault(row, []).append(
                        StyledSpan(left if row == top else 0, stop, f"mark.{role}")
                    )
        if (rows, statement_rows) != (self._marks, self._statement_rows):
            self._marks, self._statement_rows = rows, statement_rows
            self._line_cache.clear()
            self.refresh()

    def go_to(self, offset: int) -> None:
        self.move_cursor(self.location_of(offset))

    def rewrite(self, span: Span, text: str) -> None:
        """As one step of undo, leaving the cursor after the text."""
        self.history.checkpoint()
        start, end = map(self.location_of, span)
        self.replace(text, start, end, maintain_selection_offset=False)
        self.history.checkpoint()

    def append_statement(self, statement: str) -> None:
        kept = self.text.rstrip()
        closing = next((end for end in ("", ";", "\n;") if is_complete(kept + end)), "")
        gap = f"{closing}\n\n" if kept else ""
        ending = "" if statement.startswith(":") or statement.endswith(";") else ";"
        self.rewrite(Span(len(kept), len(self.text)), gap + statement + ending)

    def screen_offset_of(self, offset: int) -> Offset:
        inside = self.wrapped_document.location_to_offset(self.location_of(offset)) - self.scroll_offset
        return self.content_region.offset + inside + Offset(self.gutter_width, 0)

    def location_of(self, offset: int) -> Location:
        line, column = line_and_column(text := self.text, min(offset, len(text)))
        return line - 1, column - 1

    def _offset_of(self, location: Location) -> int:
        row, column = location
        return sum(map(len, self.document.lines[:row])) + row * len(self.document.newline) + column

    def get_line(self, line_index: int) -> Text:
        line = self._colours.line(self.document.lines, line_index)
        line.spans += self._marks.get(line_index, ())  # One past the end lands on the cursor's cell.
        return line

    def render_line(self, y: int) -> Strip:
        """The text area draws every line again at each key. Those away from the cursor are kept instead."""
        line = y + self.scroll_offset.y
        if line >= self.virtual_size.height:
            return Strip.blank(self.size.width, self.rich_style)
        row, column = self.wrapped_document.offset_to_location(Offset(0, line))
        (top, _), (bottom, _) = sorted(self.selection)
        bracket = self.matching_bracket_location
        if top <= row <= bottom or (bracket and bracket[0] == row):
            return self._draw(y, row)
        text = self.get_line(row)
        looks = (text.plain, *text.spans, row in self._statement_rows)
        # After a resize, a line is drawn at the new width before it is wrapped anew.
        breaks = tuple(self.wrapped_document.get_offsets(row))
        key = (row, column, looks, breaks, self.wrap_width, self.gutter_width)
        if (strip := self._drawn.get(key)) is None:
            strip = self._drawn[key] = self._draw(y, row)
        return strip

    def _draw(self, y: int, row: int) -> Strip:
        strip = super().render_line(y)
        if row not in self._statement_rows or not self.text:
            return strip
        gutter, *rest = strip
        style = gutter.style and gutter.style + self.app.console.get_style("bar")
        return Strip([Segment(gutter.text[:-1], gutter.style), Segment("▏", style), *rest], strip.cell_length)

    def notify_style_update(self) -> None:
        self._drawn.clear()
        super().notify_style_update()

    def edit(self, edit: Edit) -> EditResult:
        self._changed_from(edit.top[0])
        edit.text = edit.text.translate(_FALSE_LINE_ENDS)
        return super().edit(edit)

    def undo(self) -> None:
        self._changed_from(0)
        super().undo()

    def redo(self) -> None:
        self._changed_from(0)
        super().redo()

    def load_text(self, text: str) -> None:
        self._changed_from(0)
        super().load_text(text.translate(_FALSE_LINE_ENDS))

    def _changed_from(self, row: int) -> None:
        self._colours.forget_from(row)
        self._marks = {}

    def on_key(self, event: events.Key) -> None:
        """Runs before the text area's own handler, which `prevent_default` turns off."""
        if self.completer.take_key(event) or self._take_key(event.key):
            event.stop()
            event.prevent_default()

    def _take_key(self, key: str) -> bool:
        row, column = self.cursor_location
        before = self.document[row][:column]
        indent = before[: len(before) - len(before.lstrip())]
        if key == "enter":
            self.replace(f"\n{indent}", *self.selection, maintain_selection_offset=False)
        elif key == "tab" and before == indent and row > 0 and self.selection.is_empty:
            self.insert(_INDENT)
        else:
            return key.startswith("alt+") and len(key) == len("alt+x")  # or its letter would be typed
        return True

    def on_resize(self) -> None:
        self.completer.stop()
        self.call_after_refresh(self.scroll_cursor_visible)

    def on_blur(self) -> None:
        self.completer.stop()

    def on_mouse_down(self) -> None:
        self.completer.stop()

    def action_complete(self) -> None:
        self.completer.start(asked=True)

    def action_comment(self) -> None:
        (top, _), (bottom, column) = sorted(self.selection)
        bottom -= bottom > top and column == 0
        rows = self.document.lines[top : bottom + 1]
        selection = self.selection
        self.replace("\n".join(_toggled(rows)), (top, 0), (bottom, len(rows[-1])))
        if not selection.is_empty:
            self.selection = Selection((top, 0), (bottom, len(self.document[bottom])))

    def action_find(self) -> None:
        def find(text: str | None) -> None:
            if text:
                self._sought = text
                self.action_find_next()

        self.app.push_screen(Prompt("Find", "Letter case is ignored.", self._sought), find)

    def action_find_next(self) -> None:
        if not self._sought:
            self.action_find()
            return
        pattern = re.compile(re.escape(self._sought), re.IGNORECASE)
        if found := pattern.search(self.text, self.snapshot().end) or pattern.search(self.text):
            self.selection = Selection(*map(self.location_of, found.span()))
        else:
            say(self, f"The editor has no '{self._sought}'.")


def _toggled(rows: Sequence[str]) -> list[str]:
    if all(row.lstrip().startswith(_COMMENT) for row in rows if row.strip()):
        return [re.sub(f"{_COMMENT} ?", "", row, count=1) for row in rows]
    return [f"{_COMMENT} {row}" if row.strip() else row for row in rows]
