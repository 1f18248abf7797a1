"""Choosing a label or a relationship type."""

from rich.text import Text

from ontoshell.model.schema import LabelInfo, Schema, TypeInfo
from ontoshell.output.text import visible
from ontoshell.tui.dialogs.picker import Picker


class LabelPicker(Picker):
    """Answers with a key of `owners`."""

    FOOT = "Enter describes its data · Esc closes"

    def __init__(self, schema: Schema) -> None:
        self.owners: dict[str, LabelInfo | TypeInfo] = {f"(:{each.name})": each for each in schema.labels}
        self.owners |= {f"[:{each.name}]": each for each in schema.types}
        super().__init__("Describe", {entry: entry for entry in self.owners}, "The graph has no labels yet.")

    def line(self, entry: str) -> Text:
        owner = self.owners[entry]
        role = "label" if isinstance(owner, LabelInfo) else "type"
        return Text.assemble((f"{owner.count:>12,}  ", "muted"), (visible(entry), role))
