"""Vim's keys for the editor: normal, insert and visual mode, with counts, operators and `.`."""

import re
from collections.abc import Callable
from typing import Literal

from textual import events

from ontoshell.model.findings import Span
from ontoshell.tui.editor.text_view import INDENT, CypherTextArea
from ontoshell.tui.editor.vim_motions import (
    Target,
    first_word,
    line_end,
    line_start,
    lines_away,
    motion,
    text_object,
)

Mode = Literal["normal", "insert", "visual", "visual line"]

_COMMAND = re.compile(r"([1-9]\d{0,5})?(?:([dcy<>])([1-9]\d{0,5})?)?(.*)", re.DOTALL)
_SHORTHANDS = {"x": "dl", "X": "dh", "D": "d$", "C": "c$", "s": "cl", "S": "cc", "Y": "yy"}
_ARROWS = {"left": "h", "right": "l", "up": "k", "down": "j", "enter": "j", "backspace": "h", "delete": "x"}
_ACTIONS = {"u": "undo", "U": "redo", "/": "find", "n": "find_next"}


class Vim:
    def __init__(self, area: CypherTextArea, mode_changed: Callable[[], object]) -> None:
        self.mode: Mode = "insert"  # so that a statement can be typed at once
        self._area, self._mode_changed = area, mode_changed
        self._typed = ""
        self._register, self._register_has_lines = "", False
        self._anchor = self._head = 0  # the ends of a visual selection
        self._column: int | None = None  # that a run of j and k keeps to
        self._last_find = ""
        self._change = self._inserted = ""  # what `.` repeats
        self._insert_began: tuple[int, int] | None = None  # at this offset, in a text of this length

    def take_key(self, event: events.Key) -> bool:
        if event.key == "escape":
            self._escape()
        elif self.mode == "insert":
            return False
        elif key := event.character if event.is_printable else _ARROWS.get(event.key):
            self._typed += key
            if self._obey(self._typed):
                self._typed = ""
        else:
            return False
        return True

    @property
    def _visual(self) -> bool:
        return self.mode.startswith("visual")

    @property
    def _at(self) -> int:
        return self._head if self._visual else self._area.snapshot().start

    def _enter(self, mode: Mode, at: int) -> None:
        text = self._area.text
        if mode == "insert":
            self._insert_began = at, len(text)
        elif at >= line_end(text, at) > line_start(text, at):
            at = line_end(text, at) - 1
        changed, self.mode, self._head = mode != self.mode, mode, at
        if self._visual:
            self._area.select(*self._selected()[0])
        else:
            self._area.go_to(at)
        if changed:
            self._area.history.checkpoint()
            self._mode_changed()

    def _escape(self) -> None:
        text, at, self._typed = self._area.text, self._at, ""
        if self.mode == "insert":
            if self._insert_began:
                start, length = self._insert_began
                self._inserted = text[start : start + max(0, len(text) - length)]
            at = max(at - 1, line_start(text, at))
        self._enter("normal", at)

    def _obey(self, typed: str) -> bool:
        """False while the command needs more keys."""
        parts = _COMMAND.fullmatch(typed)
        assert parts
        first_count, operator, second_count, keys = parts.groups("")
        count = int(first_count or 1) * int(second_count or 1) if first_count or second_count else None
        if self._visual and (operator or keys in ("x", "s")):
            self._operate(operator or _SHORTHANDS[keys][0], *self._selected())
            return True
        takes_object = bool(operator) or self._visual
        if keys in ("", *"gfFtTr") or (takes_object and keys in ("i", "a")):
            return False
        if not operator and keys in _SHORTHANDS:
            operator, keys = _SHORTHANDS[keys][0], _SHORTHANDS[keys][1]
        before = self._area.text
        if operator:
            if reached := self._reach(operator, keys, count):
                self._operate(operator, *reached)
        elif self._visual and keys[0] in "ia":
            if span := text_object(before, self._at, keys):
                self._anchor = span.start
                self._enter("visual", span.end - 1)
        elif target := self._target(keys, count):
            self._enter(self.mode, target.offset)
        else:
            self._command(keys, count or 1)
        if keys not in "uU." and (self._area.text != before or self.mode == "insert"):
            self._change, self._inserted = typed, ""
        return True

    def _target(self, keys: str, count: int | None) -> Target | None:
        area, text, at = self._area, self._area.text, self._at
        if keys == "%":
            sign = re.compile(r"[()\[\]{}]").search(text, at, line_end(text, at))
            other = sign and area.find_matching_bracket(sign[0], area.location_of(sign.start()))
            return Target(area.offset_of(other), "inclusive") if other else None
        if keys[0] in "fFtT":
            self._last_find = keys
        elif keys in (";", ",") and self._last_find:
            keys = (self._last_find[0].swapcase() if keys == "," else self._last_find[0]) + self._last_find[1]
        column = at - line_start(text, at) if self._column is None else self._column
        self._column = column if keys in ("j", "k") else None
        return motion(text, at, keys, count, column)

    def _reach(self, operator: str, keys: str, count: int | None) -> tuple[Span, bool] | None:
        """What an operator works on, and whether that is whole lines."""
        text, at = self._area.text, self._at
        if keys == operator:
            return _lines(text, at, lines_away(text, at, (count or 1) - 1, 0)), True
        if len(keys) == 2 and keys[0] in "ia":
            span = text_object(text, at, keys)
            return span and (span, False)
        if (target := self._target(keys, count)) is None:
            return None
        start, end = sorted((at, target.offset))
        if target.reach == "lines":
            return _lines(text, start, end), True
        if keys in ("w", "W"):  # It stops with the last word of a line, and c leaves the space after any.
            taken = text[start:end]
            if taken.strip() and (operator == "c" or "\n" in taken[len(taken.rstrip()) :]):
                end = start + len(taken.rstrip())
        return Span(start, min(len(text), end + (target.reach == "inclusive"))), False

    def _selected(self) -> tuple[Span, bool]:
        text, (start, end) = self._area.text, sorted((self._anchor, self._head))
        if self.mode == "visual line":
            return _lines(text, start, end), True
        return Span(start, min(len(text), end + 1)), False

    def _operate(self, operator: str, span: Span, lines: bool) -> None:
        area, text, at = self._area, self._area.text, span.start
        if operator in "<>":
            span = _lines(text, *span)
            old, new = ("^(?=.)", INDENT) if operator == ">" else (f"^ {{1,{len(INDENT)}}}", "")
            area.rewrite(span, re.sub(old, new, text[span.start : span.end], flags=re.MULTILINE))
            self._enter("normal", first_word(area.text, span.start))
            return
        self._register, self._register_has_lines = text[span.start : span.end], lines
        if operator == "y":
            self._enter("normal", self._at if lines and not self._visual else at)
            return
        if lines and operator == "c":
            span = Span(at := first_word(text, at), span.end)
        elif lines:
            span = Span(at, span.end + 1) if span.end < len(text) else Span(at := max(0, at - 1), span.end)
        area.rewrite(span, "")
        self._enter("insert" if operator == "c" else "normal", first_word(area.text, at) if lines else at)

    def _command(self, keys: str, times: int) -> None:
        area, text, at = self._area, self._area.text, self._at
        start, end, indented = line_start(text, at), line_end(text, at), first_word(text, at)
        if keys in ("v", "V"):
            wanted: Mode = "visual" if keys == "v" else "visual line"
            self._anchor = self._anchor if self._visual else at
            self._enter("normal" if self.mode == wanted else wanted, at)
        elif self._visual:
            if keys == "o":
                self._anchor, at = at, self._anchor
                self._enter(self.mode, at)
        elif keys in ("i", "a", "I", "A"):
            self._enter("insert", {"i": at, "a": min(at + 1, end), "I": indented, "A": end}[keys])
        elif keys in ("o", "O"):
            place = end if keys == "o" else indented
            area.rewrite(Span(place, place), "\n" + text[start:indented])
            self._enter("insert", self._at if keys == "o" else indented)
        elif keys in ("p", "P"):
            self._put(times, after=keys == "p")
        elif keys == "J" and end < len(text):
            self._change_at(Span(end, first_word(text, end + 1)), " ", end)
        elif keys == "~":
            stop = min(at + times, end)
            self._change_at(Span(at, stop), text[at:stop].swapcase(), stop)
        elif keys[0] == "r" and at + times <= end:
            self._change_at(Span(at, at + times), keys[1] * times, at + times - 1)
        elif keys == "." and self._change:
            inserted = self._inserted
            self._obey(self._change)
            if self.mode == "insert":
                area.insert(inserted)
                self._escape()
        elif keys in _ACTIONS:
            getattr(area, f"action_{_ACTIONS[keys]}")()

    def _put(self, times: int, *, after: bool) -> None:
        text, at = self._area.text, self._at
        if self._register_has_lines:
            place = line_end(text, at) if after else line_start(text, at)
            put = (f"\n{self._register}" if after else f"{self._register}\n") * times
            self._change_at(Span(place, place), put, place + after)
        elif put := self._register * times:
            place = min(at + after, line_end(text, at))
            self._change_at(Span(place, place), put, place + len(put) - 1)

    def _change_at(self, span: Span, text: str, then: int) -> None:
        self._area.rewrite(span, text)
        self._enter("normal", then)


def _lines(text: str, start: int, end: int) -> Span:
    return Span(line_start(text, start), line_end(text, end))
