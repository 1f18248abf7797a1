"""The text area as it is drawn: colours, underlines and the mark beside the current statement.

Offsets into the text become rows and columns here and nowhere else. A keystroke only edits and repaints:
splitting, checking and completing all happen afterwards, in threads.
"""

from collections.abc import Iterable, Iterator

from rich.segment import Segment
from rich.text import Span as StyledSpan
from rich.text import Text
from textual.cache import LRUCache
from textual.geometry import Offset
from textual.strip import Strip
from textual.widgets.text_area import Edit, EditResult, Location, Selection

from ontoshell.cypher.lexer import CLOSERS
from ontoshell.cypher.scripts import Piece
from ontoshell.model.findings import Span, line_and_column
from ontoshell.model.languages import Language
from ontoshell.tui.editor.highlighting import LineColours
from ontoshell.tui.editor.statements import Boundaries, Snapshot
from ontoshell.tui.textual_internals import TokenWrappingTextArea

INDENT = "  "

_KEPT_LINES = 256
_FARTHEST_BRACKET = 200  # rows
_BRACKETS = "()[]{}"
# The text area would turn these into line feeds. In a string, the escape means the same as the character.
_FALSE_LINE_ENDS = {ord(sign): f"\\u{ord(sign):04x}" for sign in "\v\f\x1c\x1d\x1e\x85\u2028\u2029"}


class CypherTextArea(TokenWrappingTextArea):
    def __init__(self, text: str, placeholder: str) -> None:
        self._colours = LineColours()
        self._marks: dict[int, list[StyledSpan]] = {}
        self._statement_rows = range(0)
        self._drawn: LRUCache[object, Strip] = LRUCache(_KEPT_LINES)
        self._boundaries = Boundaries()
        self._joined: str | None = None
        self._anchor: tuple[int, int] = 0, 0  # a row above every edit since, and the offset of its start
        super().__init__(text, show_line_numbers=True, placeholder=placeholder, compact=True)
        self.cursor_blink = False
        self.highlight_cursor_line = False  # It would paint over the line's colours.
        self.indent_width = len(INDENT)

    @property
    def text(self) -> str:
        """The text area would join the lines again for each line that it draws."""
        if (text := self._joined) is None:
            text = self._joined = self.document.text
        return text

    @text.setter
    def text(self, value: str) -> None:
        self.load_text(value)

    @property
    def query_language(self) -> Language:
        return self._boundaries.language

    @query_language.setter
    def query_language(self, language: Language) -> None:
        if language is not self.query_language:
            self._colours, self._boundaries = LineColours(language), Boundaries(language)
            self.forget_drawn_lines()
            self.refresh()

    def snapshot(self) -> Snapshot:
        start, end = sorted(map(self.offset_of, self.selection))
        return Snapshot(self.text, start, end, self._boundaries)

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
            self.forget_drawn_lines()
            self.refresh()

    def go_to(self, offset: int) -> None:
        self.move_cursor(self.location_of(offset))

    def select(self, start: int, end: int) -> None:
        self.selection = Selection(self.location_of(start), self.location_of(end))

    def rewrite(self, span: Span, text: str) -> None:
        """As one step of undo, leaving the cursor after the text."""
        self.history.checkpoint()
        start, end = map(self.location_of, span)
        self.replace(text, start, end, maintain_selection_offset=False)
        self.history.checkpoint()

    def screen_offset_of(self, offset: int) -> Offset:
        inside = self.wrapped_document.location_to_offset(self.location_of(offset)) - self.scroll_offset
        return self.content_region.offset + inside + Offset(self.gutter_width, 0)

    def location_of(self, offset: int) -> Location:
        row, start = self._anchor if offset >= self._anchor[1] else (0, 0)
        between = self.text[start:offset]
        line, column = line_and_column(between, len(between))
        return row + line - 1, column - 1

    def offset_of(self, location: Location) -> int:
        row, column = location
        (known, start), lines = self._anchor, self.document.lines
        passed = sum(map(len, lines[known:row])) - sum(map(len, lines[row:known]))
        start += passed + (row - known) * len(self.document.newline)
        self._anchor = row, start
        return start + column

    def is_code(self, location: Location) -> bool:
        """Whether a bracket typed here would be one, and not a part of a string, a name or a comment."""
        return self._colours.is_code(self.document.lines, *location)

    def find_matching_bracket(self, bracket: str, search_from: Location) -> Location | None:
        if not bracket or bracket not in _BRACKETS:
            return None
        depth = 0
        for place, sign in self._brackets_from(search_from, forward=bracket in CLOSERS):
            if not depth and place != search_from:
                return None
            depth += 1 if (sign in CLOSERS) == (bracket in CLOSERS) else -1
            if not depth:
                return place if sign == _BRACKETS[_BRACKETS.index(bracket) ^ 1] else None
        return None

    def _brackets_from(self, start: Location, *, forward: bool) -> Iterator[tuple[Location, str]]:
        lines, step = self.document.lines, 1 if forward else -1
        for row in range(start[0], start[0] + step * _FARTHEST_BRACKET, step):
            if not 0 <= row < len(lines):
                return
            for column, _, role in self._colours.line(lines, row).spans[::step]:
                ahead = row != start[0] or (column - start[1]) * step >= 0
                if ahead and role == "punctuation" and lines[row][column] in _BRACKETS:
                    yield (row, column), lines[row][column]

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
        edit.text = edit.text.translate(_FALSE_LINE_ENDS)
        self.offset_of(edit.top)
        self._changing_from(edit.top[0])
        result = super().edit(edit)
        self._joined = None
        return result

    def undo(self) -> None:
        self._changing_from(0)
        super().undo()
        self._changing_from(0)

    def redo(self) -> None:
        self._changing_from(0)
        super().redo()
        self._changing_from(0)

    def load_text(self, text: str) -> None:
        self._changing_from(0)
        super().load_text(text.translate(_FALSE_LINE_ENDS))
        self._changing_from(0)

    def _changing_from(self, row: int) -> None:
        self._colours.forget_from(row)
        self._marks, self._joined = {}, None
        if row == 0:
            self._anchor = 0, 0
