"""The command palette: the commands of the pane in use, then those that work anywhere, then named things."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from ontoshell.config.queries import named_queries
from ontoshell.config.themes import theme_names
from ontoshell.output.text import visible
from ontoshell.tui.dialogs.picker import Picker
from ontoshell.tui.keymap import KeyNames
from ontoshell.tui.keys import BY_ID, EVERYWHERE, Group

THEME, QUERY, CONNECTION = "Theme: ", "Run query: ", "Connect to: "
_KEY_CELLS = 13


class Palette(Picker):
    """Answers with a binding's id, or with `THEME`, `QUERY` or `CONNECTION` and a name."""

    FOOT = "Enter does it · Esc closes"

    def __init__(self, first: Sequence[Group], names: KeyNames, connections: Iterable[str]) -> None:
        commands = {
            key.id: f"{key.id} {key.description} {key.tooltip}"
            for group in (*first, *EVERYWHERE)
            for key in group.keys
            if key.id and key.id != "palette"
        }
        named = {QUERY: named_queries(), CONNECTION: connections, THEME: theme_names()}
        commands |= {kind + name: kind + name for kind, listed in named.items() for name in listed}
        super().__init__("Commands", commands)
        self._names = names

    def found(self, words: list[str]) -> Iterable[str]:
        """So that "save" is Save, and not Save plan."""
        return sorted(super().found(words), key=lambda entry: entry != "-".join(words))

    def line(self, entry: str) -> Text:
        if entry not in BY_ID:
            return Text(" " * _KEY_CELLS + visible(entry))
        return Text.assemble(
            (next(self._names.all(entry), "").ljust(_KEY_CELLS), "key"), BY_ID[entry].tooltip
        )
