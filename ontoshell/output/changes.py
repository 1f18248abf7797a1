"""A change set for people and programs: as rows for a grid, and as text, both grouped by label and key."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from ontoshell.cypher.text import quote_name
from ontoshell.model.changes import Action, Change, ChangeSet
from ontoshell.model.values import Node, Value
from ontoshell.output.captions import Captions
from ontoshell.output.text import aligned, clipped, visible
from ontoshell.output.values import literal
from ontoshell.tuning.figures import exactly

# One column has both values so that they fit a small screen. The last two keep their types, for an export.
COLUMNS = ("change", "label", "key", "element", "old → new", "id", "old", "new")

_ORDER: Sequence[Action] = ("deleted", "changed", "created")  # what is lost comes first
_LABELS = "(labels)"
_ROWS_A_GROUP = 10
_USUAL_WIDTH = 100


class ChangeRow(NamedTuple):
    """One changed property, or with no `key` one whole element."""

    action: Action
    label: str
    key: str
    element: str
    old: Value
    new: Value
    id: int
    noun: str

    @property
    def group(self) -> tuple[int, str, str, str]:
        return _ORDER.index(self.action), self.noun, self.label, self.key

    @property
    def cells(self) -> Sequence[Value]:
        label, key = self.label or "(none)", self.key or "(all)"
        both = (
            f"{literal(self.old)} → {literal(self.new)}" if self.action == "changed" else self.old or self.new
        )
        return self.action, label, key, self.element, both or {}, self.id, self.old, self.new


def change_rows(
    changes: ChangeSet, ends: Mapping[int, Node], captions: Captions | None = None
) -> list[ChangeRow]:
    """`ends` are unchanged nodes at the ends of its relationships, to name them by."""
    # A changed node goes by the name that the user knew it by.
    elements = (change.before or change.after for change in changes.changes)
    nodes = {**ends, **{each.id: each for each in elements if isinstance(each, Node)}}
    captions = captions or Captions()
    names = {id_: captions.of(node) for id_, node in nodes.items()}
    rows = (row for change in changes.changes for row in _rows(change, names))
    return sorted(rows, key=lambda row: (row.group, row.id))


def changes_text(rows: Sequence[ChangeRow], columns: int | None = None) -> str:
    """Each group's title, over its first few rows."""
    columns = columns or _USUAL_WIDTH
    lines = []
    for group in _groups(rows):
        cells = [_line(row, columns) for row in group[:_ROWS_A_GROUP]]
        lines += [_title(group), *(clipped(line, columns) for line in aligned(cells).split("\n"))]
        if left := len(group[_ROWS_A_GROUP:]):
            lines.append(f"  and {left:,} more")
    return "\n".join(lines)


def gap_text(changes: ChangeSet) -> str:
    if not changes.gap:
        return ""
    if not changes.changes:
        return visible(f"The elements can't be shown, because {changes.gap}.")
    return visible(f"This is a sample of {exactly(len(changes.changes), 'element')}, because {changes.gap}.")


def _rows(change: Change, captions: Mapping[int, str]) -> Iterator[ChangeRow]:
    before, after = change.before, change.after
    element = before or change.element
    if isinstance(element, Node):
        noun, names, caption = "node", element.labels, captions[element.id]
    else:
        start, end = (captions.get(id_, f"#{id_}") for id_ in (element.start, element.end))
        noun, names, caption = "relationship", (element.type,), f"{start} → {end}"
    label = "".join(f":{quote_name(name)}" for name in sorted(names))

    def row(key: str, old: Value, new: Value) -> ChangeRow:
        return ChangeRow(change.action, label, key, caption, old, new, element.id, noun)

    if before is None or after is None:
        yield row("", before.properties if before else None, after.properties if after else None)
        return
    if isinstance(before, Node) and isinstance(after, Node) and set(before.labels) != set(after.labels):
        yield row(_LABELS, [*before.labels], [*after.labels])
    yield from (row(key, old, new) for key, (old, new) in change.properties().items())


def _groups(rows: Sequence[ChangeRow]) -> Iterator[list[ChangeRow]]:
    return (list(group) for _, group in groupby(rows, lambda row: row.group))


def _title(group: Sequence[ChangeRow]) -> str:
    first = group[0]
    elements = exactly(len(group), f"{first.label} {first.noun}".strip())
    what = "the labels of " if first.key == _LABELS else f"{quote_name(first.key)} on " if first.key else ""
    return visible(f"{first.action.capitalize()} {what}{elements}")


def _line(row: ChangeRow, columns: int) -> list[str]:
    caption = f"  {clipped(visible(row.element), columns // 2)}"
    if row.action != "changed":
        return [caption, clipped(literal(row.old or row.new), columns) if row.old or row.new else ""]
    old, new = (clipped(literal(value), columns // 3) for value in (row.old, row.new))
    return [caption, f"{old} → {new}"]
