"""Closing brackets as they are opened. Typing a whole statement key by key still gives exactly that text."""

from textual import events
from textual.widgets.text_area import Location

from ontoshell.cypher.lexer import CLOSERS
from ontoshell.tui.editor.text_view import CypherTextArea

_MAY_FOLLOW = ("", " ", "\t", ")", "]", "}", ",", ";")


class BracketCloser:
    def __init__(self, area: CypherTextArea) -> None:
        self._area = area
        # The closers that were added here, by their distance from the end, which typing before them keeps.
        self._added: set[tuple[int, int]] = set()

    def take_key(self, event: events.Key) -> bool:
        area, typed = self._area, event.character if event.is_printable else None
        if not area.selection.is_empty:
            return False
        here = row, column = area.cursor_location
        before, after = area.document[row][column - 1 : column], area.document[row][column : column + 1]
        ours = after in CLOSERS.values() and self._from_end(here) in self._added
        if typed in CLOSERS and after in _MAY_FOLLOW and area.is_code(here):
            area.insert(typed + CLOSERS[typed])
            area.move_cursor((row, column + 1))
            self._added.add(self._from_end((row, column + 1)))
        elif ours and typed == after and area.is_code(here):
            self._added.remove(self._from_end(here))
            area.move_cursor((row, column + 1))
        elif ours and event.key == "backspace" and CLOSERS.get(before) == after:
            self._added.remove(self._from_end(here))
            area.delete((row, column - 1), (row, column + 1), maintain_selection_offset=False)
        else:
            if not typed and event.key not in ("backspace", "enter", "tab", "left", "right"):
                self._added.clear()
            return False
        return True

    def _from_end(self, location: Location) -> tuple[int, int]:
        row, column = location
        return self._area.document.line_count - row, len(self._area.document[row]) - column
