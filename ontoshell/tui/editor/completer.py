"""When completions are offered, and which keys belong to them while they are."""

from collections.abc import Callable
from typing import TypeAlias

from textual import events

from ontoshell.cypher.completion import Completions
from ontoshell.model.findings import Span
from ontoshell.tui.background import Debounced, in_thread
from ontoshell.tui.editor.completion_menu import CompletionMenu
from ontoshell.tui.editor.statements import Snapshot
from ontoshell.tui.editor.text_view import CypherTextArea

Suggest: TypeAlias = Callable[[str, int], Completions]

_DELAY = 0.04
_WORD_SIGNS = ":.$_"
_BEFORE_A_VALUE = " ='\""


class Completer:
    def __init__(self, editor: CypherTextArea, suggest: Suggest) -> None:
        self.menu = CompletionMenu(self._accept)
        self._editor = editor
        self._suggest = suggest
        self._lookup = Debounced(editor, self._offer, _DELAY)
        self._active = False  # a word is being typed, or completions were asked for
        self._asked = self._values_only = False
        self._offered: tuple[Snapshot, Completions] | None = None

    def start(self, *, asked: bool = False, values_only: bool = False) -> None:
        self._active, self._asked, self._values_only = True, asked, values_only
        self._lookup.restart()

    def look_again(self) -> None:
        if self._active and not (self.menu.items and self.menu.moved):
            self._lookup.restart()

    def stop(self) -> None:
        self._active = False
        self._lookup.cancel()
        self.menu.close()

    def take_key(self, event: events.Key) -> bool:
        """Whether the key was for the menu, and so is not for the text."""
        key, menu = event.key, self.menu
        if menu.items and key in ("up", "down"):
            menu.step(-1 if key == "up" else 1)
            return True
        if self._active and (
            (key == "tab" and (menu.items or not self._values_only))
            or (key == "enter" and menu.items and menu.moved)
        ):
            return self._accept()
        typed = event.character if event.is_printable and event.character else "\n"
        if typed.isalnum() or typed in _WORD_SIGNS or (key == "backspace" and menu.items):
            self.start()
            return False
        if typed in _BEFORE_A_VALUE:
            self.menu.close()
            self.start(values_only=True)
            return False
        dismissed = key == "escape" and bool(menu.items)
        self.stop()
        return dismissed

    def _find(self, snapshot: Snapshot) -> Completions:
        start, end = snapshot.nearby()
        found = self._suggest(snapshot.text[start:end], snapshot.end - start)
        items = tuple(item for item in found.items if item.kind == "value" or not self._values_only)
        return Completions(Span(found.span.start + start, found.span.end + start), items)

    async def _offer(self) -> None:
        snapshot = self._editor.snapshot()
        found = await in_thread(lambda: self._find(snapshot))
        if snapshot != self._editor.snapshot():
            self.stop()
            return
        self._offered = snapshot, found
        typed = snapshot.text[found.span.start : snapshot.end]
        # A whole variable needs no menu, which would cover the results and take the arrow keys.
        whole = any(
            item.text == typed and (item.kind == "variable" or len(found.items) == 1) for item in found.items
        )
        if found.items and (self._asked or not whole):
            self.menu.open(found.items, self._editor.screen_offset_of(found.span.start))
        else:
            self.menu.close()

    def _accept(self) -> bool:
        snapshot = self._editor.snapshot()
        if self.menu.items and self._offered and self._offered[0] == snapshot:
            span, chosen = self._offered[1].span, [self.menu.current]
        else:  # Tab came faster than the menu.
            found = self._find(snapshot)
            span, chosen = found.span, list(found.items[:1])
        self.stop()
        if chosen:
            self._editor.rewrite(span, chosen[0].text)
        return bool(chosen)
