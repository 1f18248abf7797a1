"""A grid with what one does to it: sort, search, inspect, copy and export. A cut result says so in each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import BinaryIO, ClassVar, Literal

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.message import Message
from textual.widgets import Input

from ontoshell.model.errors import OntoshellError
from ontoshell.model.values import Node, Relationship, Row
from ontoshell.output.captions import Captions
from ontoshell.output.formats import render_rows, write_rows
from ontoshell.output.text import visible_lines
from ontoshell.output.values import literal
from ontoshell.tui import keys
from ontoshell.tui.background import Debounced, in_thread
from ontoshell.tui.diagram.views import ENDINGS
from ontoshell.tui.dialogs.paths import write_where_asked
from ontoshell.tui.key_order import hold_keys
from ontoshell.tui.parts import copy, say
from ontoshell.tui.results.grid import Grid
from ontoshell.tui.results.inspector import Inspector
from ontoshell.tui.results.table import MOST_SPREAD_KEYS, Arrangement, Table
from ontoshell.tuning.figures import exactly

_EXPORTS = {name: name for name in ("csv", "tsv", "json", "jsonl")} | {"md": "markdown"} | ENDINGS
STATEMENT_COLUMN = "statement"
_ARRANGE_DELAY = 0.05
_SEARCHED_AT_ONCE = 5000


class SearchBox(Input):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "drop", show=False)]

    async def action_drop(self) -> None:
        self.clear()
        await self.action_submit()


class TableView(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = keys.GRID.bindings

    class Rearranged(Message):
        pass

    @dataclass
    class ViewWanted(Message):
        kind: Literal["tree", "diagram", "chart"]
        release_keys: Callable[[], None] = field(default_factory=hold_keys)

    @dataclass
    class RecordWanted(Message):
        command: str
        element: int

    @dataclass
    class StatementWanted(Message):
        text: str

    def __init__(self, captions: Captions) -> None:
        super().__init__()
        self.grid = Grid(captions)
        self._captions = captions
        self._search: SearchBox | None = None
        self._wanted = Arrangement()
        self._arranging = Debounced(self, self._arrange, _ARRANGE_DELAY)

    def compose(self) -> ComposeResult:
        yield self.grid

    @property
    def table(self) -> Table:
        return self.grid.table

    def show(self, table: Table) -> None:
        self._arranging.cancel()
        self._wanted = table.arrangement
        self._close_search()
        self.grid.show(table)

    def rows_changed(self) -> None:
        self.grid.rows_changed()
        if self._wanted != Arrangement() and not self.table.loading:
            self._arranging.restart()

    def action_sort(self) -> None:
        self._rearrange(self._wanted.sorted_by(self.grid.cursor.x))

    def on_grid_header_clicked(self, event: Grid.HeaderClicked) -> None:
        self._rearrange(self._wanted.sorted_by(event.column))

    async def action_search(self) -> None:
        if self._search is None:
            self._search = SearchBox(
                self._wanted.search, placeholder="Show the rows that hold…", compact=True
            )
            await self.mount(self._search)
        self.screen.set_focus(self._search)

    def on_input_changed(self, event: Input.Changed) -> None:
        self._rearrange(Arrangement(event.value, self._wanted.sort_column, self._wanted.descending))

    def on_input_submitted(self) -> None:
        self.screen.set_focus(self.grid)
        self._close_search()

    def action_inspect(self) -> None:
        if self.table.rows:
            self.app.push_screen(Inspector(self.table.columns[self.grid.cursor.x], self.grid.value))

    def on_grid_cell_double_clicked(self) -> None:
        self.action_inspect()

    def action_view(self, kind: Literal["tree", "diagram", "chart"]) -> None:
        self.post_message(self.ViewWanted(kind))

    def action_record(self, command: str) -> None:
        """Of the element under the cursor, or else of the row's only one."""
        row = self.table.rows[self.grid.cursor.y] if self.table.rows else ()
        elements = [cell for cell in row if isinstance(cell, Node | Relationship)]
        chosen = elements[0] if len(elements) == 1 else row and self.grid.value
        if isinstance(chosen, Node | Relationship):
            self.post_message(self.RecordWanted(command, chosen.id))
        else:
            say(self, "Put the cursor on a node or a relationship first.")

    def action_open(self) -> None:
        """The cell under the cursor, unless a column is named for statements."""
        columns, cursor = self.table.columns, self.grid.cursor
        column = columns.index(STATEMENT_COLUMN) if STATEMENT_COLUMN in columns else cursor.x
        if self.table.rows and isinstance(text := self.table.rows[cursor.y][column], str):
            self.post_message(self.StatementWanted(text))
        else:
            say(self, "There is no statement here.")

    @work(exclusive=True, group="spread")
    async def action_spread(self) -> None:
        table, column = self.table, self.grid.cursor.x
        if table.loading:
            say(self, "The rows are still coming.")
            return
        other = await in_thread(lambda: table.spread(column)) or table.folded
        if other is None:
            say(
                self,
                f"This takes a column of nodes, relationships or maps, with up to {MOST_SPREAD_KEYS} keys.",
            )
        elif table is self.table:
            self.show(other)
            self.grid.action_move(column if other.folded else 0, 0)
            self.post_message(self.Rearranged())

    def action_copy(self) -> None:
        if not self.table.rows:
            return
        cells = self.grid.selection
        if cells.area == 1:
            value = self.grid.value
            copy(self, visible_lines(value) if isinstance(value, str) else literal(value), "the cell")
            return
        rows = [row[cells.x : cells.right] for row in self.table.rows[cells.y : cells.bottom]]
        text = render_rows("tsv", self.table.columns[cells.x : cells.right], rows)
        copy(self, text, exactly(cells.area, "cell"))

    @work
    async def action_copy_all(self) -> None:
        table, rows, extent = self.table, list(self.table.rows), self.table.extent
        copy(self, await in_thread(lambda: render_rows("tsv", table.columns, rows)), extent)

    @work
    async def action_export(self) -> None:
        table, rows, extent = self.table, list(self.table.rows), self.table.extent
        about = f"This writes {extent}.\nThe name's ending picks the format: .{', .'.join(_EXPORTS)}."

        def write(path: Path, file: BinaryIO) -> None:
            write_rows(_format_of(path), table.columns, [rows], file, captions=self._captions)

        if path := await write_where_asked(self, "Export", about, "results.csv", write, _format_of):
            say(self, f"Exported {extent}, to {path}.", "warning" if table.partial else "information")

    def _close_search(self) -> None:
        if self._search:
            self._search.remove()
            self._search = None

    def _rearrange(self, arrangement: Arrangement) -> None:
        if arrangement != self._wanted:
            self._wanted = arrangement
            self._arranging.restart()

    async def _arrange(self) -> None:
        table, wanted = self.table, self._wanted
        kept: list[Row] = []
        for start in range(0, len(table.fetched), _SEARCHED_AT_ONCE):  # so that the next letter can stop it
            kept += await in_thread(
                partial(wanted.matching, table.fetched[start : start + _SEARCHED_AT_ONCE])
            )
        table.arranged = None if wanted == Arrangement() else await in_thread(lambda: wanted.ordered(kept))
        table.arrangement = wanted
        self.grid.rows_changed()
        self.post_message(self.Rearranged())


def _format_of(path: Path) -> str:
    name = path.suffix.lower().removeprefix(".")
    if name not in _EXPORTS:
        raise OntoshellError(f"End the name with one of .{', .'.join(_EXPORTS)}.")
    return _EXPORTS[name]
