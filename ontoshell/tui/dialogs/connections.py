"""Choosing one of the settings' connections, or typing any DSN."""

from collections.abc import Iterable, Mapping

from rich.text import Text

from ontoshell.config.secrets import without_passwords
from ontoshell.config.settings import ConnectionSettings
from ontoshell.output.text import padded, visible, width
from ontoshell.tui.dialogs.picker import Picker


class ConnectionPicker(Picker):
    """Answers with what `:connect` takes."""

    FOOT = "Enter opens a tab on it · Esc closes"
    PLACEHOLDER = "A connection's name, or any DSN"

    def __init__(self, connections: Mapping[str, ConnectionSettings]) -> None:
        self._named = {f"@{name}": each for name, each in connections.items()}
        empty = "Type a DSN. Those that the settings name under [connections] are listed here."
        super().__init__("Connect", {name: name for name in self._named}, empty)

    def found(self, words: list[str]) -> Iterable[str]:
        return list(super().found(words)) or [self.input.value.strip()] * bool(words)

    def line(self, entry: str) -> Text:
        if (named := self._named.get(entry)) is None:
            return Text(visible(without_passwords(entry)))
        cells = max(width(visible(name)) for name in self._named) + 1
        notes = ["protected"] * named.protected + ["read-only"] * named.read_only
        return Text.assemble(
            (padded(visible(entry[1:]), cells), "warning" if named.protected else "bold"),
            (visible(" · ".join([*notes, without_passwords(named.dsn)])), "muted"),
        )
