"""What an import is asked to do."""

import re
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import field
from typing import NamedTuple

from ontoshell.model.errors import UsageError
from ontoshell.model.frozen import frozen
from ontoshell.model.spelling import nearest_or_all
from ontoshell.transfer.cell_types import CELL_TYPES
from ontoshell.transfer.tables import Layout

SKIP = "skip"
TYPE_NAMES = (*CELL_TYPES, SKIP)


class End(NamedTuple):
    """A relationship's end is the node of `label` whose property `key` equals the cell of `column`."""

    label: str
    key: str
    column: str

    @staticmethod
    def parse(text: str) -> "End":
        if not (found := re.fullmatch(r"\s*:?(?:`([^`]+)`|([^.=]+))\.([^=]+?)\s*(?:=\s*(.+?)\s*)?", text)):
            raise UsageError(f'"{text}" does not name an end. Write LABEL.KEY=COLUMN, as in Person.id=from.')
        return End(found[1] or found[2], found[3], found[4] or found[3])


@frozen
class ImportRequest:
    """Nodes of `labels`, or relationships of `type` between two `ends`."""

    labels: tuple[str, ...] = ()
    type: str = ""
    ends: tuple[End, ...] = ()
    key: str | None = None
    merge: bool = False  # keep one relationship between two nodes
    types: Mapping[str, str] = field(default_factory=dict)  # chosen by the user, by column
    renames: Mapping[str, str] = field(default_factory=dict)
    nulls: tuple[str, ...] = ()
    layout: Layout = field(default_factory=Layout)


def read_request(arguments: Namespace) -> ImportRequest:
    ends = [each for each in (arguments.start, arguments.end) if each]
    labels = tuple(dict.fromkeys(label.removeprefix(":") for label in arguments.label))
    type_ = (arguments.type or "").removeprefix(":")
    is_nodes = labels and all(labels) and not (type_ or ends)
    if not (is_nodes or (type_ and len(ends) == 2 and not labels)):
        raise UsageError("Give --label for nodes, or else --type, --from and --to for relationships.")
    if arguments.merge and labels and not arguments.key:
        raise UsageError("Nodes are merged on a column: name it with --key.")
    types = {name: type_name.lower() for name, type_name in arguments.column}
    for name in types.values():
        if name not in TYPE_NAMES:
            raise UsageError(f"There is no column type '{name}'; {nearest_or_all(name, TYPE_NAMES)}")
    header = tuple(name.strip() for name in arguments.header.split(",")) if arguments.header else ()
    return ImportRequest(
        labels,
        type_,
        tuple(map(End.parse, ends)),
        arguments.key,
        arguments.merge,
        types,
        dict(arguments.rename),
        tuple(arguments.null),
        Layout(
            arguments.separator,
            arguments.skip,
            arguments.footer,
            header,
            arguments.overflow,
            arguments.backslash_quotes,
        ),
    )
