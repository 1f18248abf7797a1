"""Searching the history, newest first."""

from collections.abc import Sequence

from rich.text import Text

from ontoshell.tui.dialogs.picker import Picker
from ontoshell.tui.editor.highlighting import cypher_text, one_line

_LONGEST_PREVIEW = 1000


class HistoryDialog(Picker):
    FOOT = "Enter puts it in the editor · Esc closes"

    def __init__(self, oldest_first: Sequence[str]) -> None:
        entries = {entry: entry for entry in reversed(oldest_first)}
        super().__init__("History", entries, "Nothing has been run yet.")

    def line(self, entry: str) -> Text:
        return one_line(entry)

    def preview(self, entry: str) -> Text:
        return cypher_text(entry[:_LONGEST_PREVIEW])
