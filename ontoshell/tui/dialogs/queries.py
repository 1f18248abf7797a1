"""Choosing a named query, to run or to edit."""

from collections.abc import Mapping
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType

from ontoshell.config.queries import NamedQuery
from ontoshell.config.secrets import masked
from ontoshell.output.text import padded, visible, width
from ontoshell.tui.dialogs.picker import Picker
from ontoshell.tui.editor.highlighting import cypher_text
from ontoshell.tui.parts import key_hint


class QueryPicker(Picker):
    """Answers with the name."""

    FOOT = "Enter runs it · Ctrl+O opens its file · Esc closes"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+o", "edit", show=False)]

    def __init__(self, queries: Mapping[str, NamedQuery]) -> None:
        self.to_edit = False
        self._queries, self._abouts = queries, {name: query.about for name, query in queries.items()}
        empty = f"There are none yet. {key_hint('name-query', 'keeps the statement under the cursor.').plain}"
        super().__init__(
            "Named queries", {name: f"{name} {text}" for name, text in self._abouts.items()}, empty
        )
        self._name_cells = max(map(width, map(visible, queries)), default=0)

    def line(self, entry: str) -> Text:
        return Text.assemble(
            padded(visible(entry), self._name_cells + 2), (visible(self._abouts[entry]), "muted")
        )

    def preview(self, entry: str) -> Text:
        return cypher_text(masked(self._queries[entry].opening))

    def action_edit(self) -> None:
        self.to_edit = bool(self.highlighted)
        self.choose()
