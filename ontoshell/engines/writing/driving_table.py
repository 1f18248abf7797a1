"""The driving table: the rows that a statement carries from one writing clause to the next, or its frame.

They pass through the client as PostgreSQL's own text, an array for each variable, never parsed here.
That needs no temporary table, so a script of small writes leaves the system catalogues alone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import field, replace
from typing import TypeAlias

from ontoshell.compiler.rows import Slot
from ontoshell.compiler.values.fragments import NULL
from ontoshell.cypher import syntax as s
from ontoshell.model.frozen import frozen

Live: TypeAlias = Callable[[str], bool]  # whether a later clause needs this variable

_HIDDEN = "\0"


def hidden(name: object) -> str:
    """A variable's name that no statement can spell."""
    return f"{_HIDDEN}{name}"


def is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN)


def also(live: Live, names: Iterable[str]) -> Live:
    extra = set(names)
    return lambda name: name in extra or live(name)


def array_literal(cells: Iterable[str | None]) -> str:
    quoted = (
        "NULL" if cell is None else '"' + cell.replace("\\", "\\\\").replace('"', '\\"') + '"'
        for cell in cells
    )
    return f"{{{','.join(quoted)}}}"


@frozen
class Held:
    """A variable's value if it is a constant, else the array of its values unless a table has them."""

    slot: Slot
    text: str | None
    has_snapshots: bool = False  # nodes or relationships inside jsonb, which a later change leaves stale

    @property
    def is_plain(self) -> bool:
        return self.slot.kind == "value" and not self.has_snapshots


NOTHING = Held(Slot("", "value", NULL), None)


@frozen
class DrivingTable:
    """`size` rows, to which the reading clauses in `pending` are still to be applied.

    A single row has only `constants`. WITH hides neither the `kept` columns nor the `imported` constants.
    """

    size: int = 1
    columns: Mapping[str, Held] = field(default_factory=dict)
    constants: Mapping[str, Held] = field(default_factory=dict)
    table: str | None = None
    pending: tuple[s.Clause, ...] = ()
    kept: tuple[str, ...] = ()
    imported: frozenset[str] = frozenset()

    @property
    def variables(self) -> dict[str, Held]:
        return {**self.constants, **self.columns}

    @property
    def plain(self) -> set[str]:
        """The variables that hold no node or relationship."""
        return {name for name, held in self.variables.items() if held.is_plain}

    def then(self, *clauses: s.Clause) -> DrivingTable:
        return replace(self, pending=(*self.pending, *clauses))

    def only(self, live: Live) -> DrivingTable:
        """For a frame with nothing pending."""
        return replace(
            self,
            columns={name: held for name, held in self.columns.items() if live(name)},
            constants={name: held for name, held in self.constants.items() if live(name)},
            kept=tuple(filter(live, self.kept)),
        )

    def renamed(self, sources: Mapping[str, str]) -> DrivingTable:
        """With only the variables that `sources` has as keys, each taken from the one that it names."""
        return DrivingTable(
            self.size,
            {name: self.columns[source] for name, source in sources.items() if source in self.columns},
            {name: self.constants[source] for name, source in sources.items() if source in self.constants},
            self.table,
        )

    def with_rows(self, names: Iterable[str], rows: Sequence[Mapping[str, Held]]) -> DrivingTable:
        """These rows of constants in place of the frame's own. A variable that a row lacks is null there."""
        columns = {}
        for name in names:
            present = [row[name] for row in rows if name in row]
            cells = [row.get(name, NOTHING).text for row in rows]
            columns[name] = Held(
                (present[0] if present else NOTHING).slot,
                cells[0] if len(rows) == 1 else array_literal(cells),
                any(held.has_snapshots for held in present),
            )
        if len(rows) == 1:
            return replace(self, size=1, columns={}, constants={**self.constants, **columns}, table=None)
        return replace(self, size=len(rows), columns=columns, table=None)
