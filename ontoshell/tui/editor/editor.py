"""The editor: its keys and commands. `CypherTextArea` draws it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual import events, work
from textual.app import SuspendNotSupported
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets.text_area import Selection

from ontoshell.config.secrets import require_unmasked
from ontoshell.cypher.formatter import format_script
from ontoshell.cypher.renaming import occurrences, rename_variable
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.findings import Span
from ontoshell.model.languages import Language
from ontoshell.tui import keys
from ontoshell.tui.dialogs.dialog import Prompt
from ontoshell.tui.editor.brackets import BracketCloser
from ontoshell.tui.editor.completer import Completer, Suggest
from ontoshell.tui.editor.external import edited_outside
from ontoshell.tui.editor.replace_dialog import ReplaceDialog
from ontoshell.tui.editor.text_view import INDENT, CypherTextArea
from ontoshell.tui.editor.vim import Vim
from ontoshell.tui.parts import say
from ontoshell.tuning.figures import exactly
from ontoshell.typeql.scripts import is_complete

FIRST_READ = "MATCH (n) RETURN n LIMIT 25"
FIRST_WRITE = "CREATE (:Person {name: 'Ada'})"  # for an empty graph
FIRST_TYPEQL = "match $x isa TYPE; limit 25;"


class Editor(CypherTextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.EDITOR.bindings,
        Binding("ctrl+shift+home", "top(True)", show=False),
        Binding("ctrl+shift+end", "bottom(True)", show=False),
    ]

    class ModeChanged(Message):
        pass

    def __init__(self, text: str, suggest: Suggest, *, vim: bool = False) -> None:
        self.completer = Completer(self, suggest)
        self.vim = Vim(self, lambda: self.post_message(self.ModeChanged())) if vim else None
        self._closer = BracketCloser(self)
        self._sought = ""
        super().__init__(text, FIRST_READ)

    def append_statement(self, statement: str) -> None:
        kept, language = self.text.rstrip(), self.query_language
        endings = ("", language.terminator, "\n;")
        closing = next((end for end in endings if is_complete(kept + end, language)), "")
        gap = f"{closing}\n\n" if kept else ""
        ending = "" if statement.rpartition("\n")[2].startswith(":") or statement.endswith(";") else ";"
        self.rewrite(Span(len(kept), len(self.text)), gap + statement + ending)

    def points_out_mask(self, span: Span, consequence: str) -> bool:
        """Whether a masked password is in this part of the text. The first is selected, to be typed over."""
        try:
            require_unmasked(self.text[span.start : span.end])
        except StatementError as error:
            assert error.span
            self.select(*(span.start + end for end in error.span))
            say(self, f"{consequence} {error.message}", "warning")
            return True
        return False

    def on_key(self, event: events.Key) -> None:
        """Runs before the text area's own handler, which `prevent_default` turns off."""
        if self.vim and self.vim.take_key(event):
            self.completer.stop()
        elif not (
            self.completer.take_key(event) or self._closer.take_key(event) or self._take_key(event.key)
        ):
            return
        event.stop()
        event.prevent_default()

    def _take_key(self, key: str) -> bool:
        row, column = self.cursor_location
        before = self.document[row][:column]
        indent = before[: len(before) - len(before.lstrip())]
        if key == "enter":
            self.replace(f"\n{indent}", *self.selection, maintain_selection_offset=False)
        elif key == "tab" and before == indent and row > 0 and self.selection.is_empty:
            self.insert(INDENT)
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

    def action_top(self, select: bool = False) -> None:
        self.move_cursor(self.document.start, select)

    def action_bottom(self, select: bool = False) -> None:
        self.move_cursor(self.document.end, select)

    def action_other_bracket(self) -> None:
        row, column = self.cursor_location
        for at in (column, max(0, column - 1)):
            if other := self.find_matching_bracket(self.document[row][at : at + 1], (row, at)):
                self.move_cursor(other)
                return

    def action_comment(self) -> None:
        (top, _), (bottom, column) = sorted(self.selection)
        bottom -= bottom > top and column == 0
        rows = self.document.lines[top : bottom + 1]
        selection = self.selection
        self.replace(
            "\n".join(_toggled(rows, self.query_language.comment_sign)), (top, 0), (bottom, len(rows[-1]))
        )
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
            self.select(*found.span())
        else:
            say(self, f"The editor has no '{self._sought}'.")

    def action_find_replace(self) -> None:
        """A selection within a line is what to find, and one of several lines is where."""
        snapshot, selected = self.snapshot(), self.selected_text
        within = "\n" in selected
        scope = Span(snapshot.start, snapshot.end) if within else Span(0, len(snapshot.text))
        text = snapshot.text[scope.start : scope.end]

        def replace_all(answer: tuple[str, str] | None) -> None:
            if answer:
                self._sought, replacement = answer
                self._rewrite_in_place(scope, text.replace(self._sought, replacement))
                say(self, f"Replaced it in {exactly(text.count(self._sought), 'place')}.")

        sought = self._sought if within else selected or self._sought
        self.app.push_screen(ReplaceDialog(text, "in the selection" if within else "", sought), replace_all)

    def action_format(self) -> None:
        if not self._is_cypher("Formatting"):
            return
        self.completer.stop()
        snapshot = self.snapshot()
        if not (statements := [piece for piece in snapshot.chosen() if piece.kind == "statement"]):
            say(self, "There is no statement here.")
            return
        span = Span(statements[0].offset, statements[-1].span.end)
        span = Span(span.start, span.end + snapshot.text.startswith(";", span.end))
        formatted = format_script(snapshot.text[span.start : span.end])
        if formatted.skipped:
            say(self, f"Nothing was formatted. {formatted.skipped[0][1].message}", "warning")
        elif (text := formatted.text.rstrip("\n")) != snapshot.text[span.start : span.end]:
            self.rewrite(span, text)

    def action_rename(self) -> None:
        if not self._is_cypher("Renaming"):
            return
        snapshot = self.snapshot()
        cursor = snapshot.start
        if (piece := replace(snapshot, end=cursor).first()) is None:
            return
        at = cursor - piece.offset

        async def rename(name: str) -> None:
            self._rewrite_in_place(
                piece.span, rename_variable(piece.text, at, name.strip()).apply(piece.text)
            )

        try:
            places = occurrences(piece.text, at)
        except StatementError as error:
            say(self, f"Only a valid statement's variables can be renamed. {error.message}", "warning")
            return
        if not places:
            say(self, "There is no variable here to rename.")
            return
        name, about = piece.text[places[0].start : places[0].end], f"In {exactly(len(places), 'place')}."
        self.app.push_screen(Prompt("Rename", about, name, accept=rename))

    @work
    async def action_external(self) -> None:
        try:
            with self.app.suspend():
                try:
                    self._rewrite_in_place(
                        Span(0, len(self.text)), edited_outside(self.text, self.query_language)
                    )
                except OntoshellError as error:  # Inside, since an error would leave the app suspended.
                    say(self, error.message, "error")
        except SuspendNotSupported:
            say(self, "Another editor needs a terminal.", "error")

    def _is_cypher(self, tool: str) -> bool:
        if self.query_language is not Language.CYPHER:
            say(self, f"{tool} works only on Cypher.")
        return self.query_language is Language.CYPHER

    def _rewrite_in_place(self, span: Span, text: str) -> None:
        """The cursor stays about where it was."""
        if text != self.text[span.start : span.end]:
            cursor = self.cursor_location
            self.rewrite(span, text)
            self.move_cursor(self.clamp_visitable(cursor))


def _toggled(rows: Sequence[str], sign: str) -> list[str]:
    if all(row.lstrip().startswith(sign) for row in rows if row.strip()):
        return [re.sub(f"{sign} ?", "", row, count=1) for row in rows]
    return [f"{sign} {row}" if row.strip() else row for row in rows]
