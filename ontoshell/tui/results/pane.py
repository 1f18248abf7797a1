"""The results pane: the reports of the last run, one at a time."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.message import Message
from textual.widget import Widget

from ontoshell.model.values import Row
from ontoshell.output.captions import Captions
from ontoshell.output.drawing import drawing_of_rows
from ontoshell.tui import keys
from ontoshell.tui.diagram.views import MOST_EDGES, MOST_VERTICES, ResultDiagram, fits
from ontoshell.tui.parts import Pane, Words, dotted, key_hint, lines, say, worded
from ontoshell.tui.results.chart import chart_of
from ontoshell.tui.results.graph_tree import DRAWN_ROWS, GraphTree, GridWanted, paths_in
from ontoshell.tui.results.report import Report
from ontoshell.tui.results.table import Table
from ontoshell.tui.results.table_view import TableView

_KEPT_REPORTS = 10


class ResultsPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = keys.REPORTS.bindings

    class RoomWanted(Message):
        pass

    def __init__(self, captions: Captions) -> None:
        super().__init__()
        self.captions = captions
        self.labels: Sequence[str] = ()  # the graph's
        self.report = Report()
        self._release_keys: Callable[[], None] = lambda: None
        self.activity = Words(classes="activity")
        self.notes = Words()
        self.table_view = TableView(captions)
        self.view: Widget | None = None
        self._notes_box = VerticalScroll(self.notes, classes="notes")
        self._reports: deque[Report] = deque(maxlen=_KEPT_REPORTS)

    def compose(self) -> ComposeResult:
        yield from (self.activity, self._notes_box, self.table_view)

    def on_mount(self) -> None:
        hints = dotted(
            key_hint("run", "runs the statement under the cursor"), key_hint("help", "lists the keys")
        )
        self._show(Report(text=hints))

    @property
    def has_report(self) -> bool:
        return bool(self._reports)

    @property
    def has_several(self) -> bool:
        return len(self._reports) > 1

    def forget_earlier(self) -> None:
        """What is shown stays until the next report takes its place."""
        self._reports.clear()

    def add(self, report: Report) -> None:
        self._reports.append(report)
        self._show(report)

    def update(self, report: Report) -> None:
        """The report's rows or words have changed."""
        if report is self.report:
            self.table_view.rows_changed()
            self._describe()

    def action_step(self, distance: int) -> None:
        if self._reports:
            self._show(self._reports[(self._position + distance) % len(self._reports)])

    def enter(self) -> None:
        body = self.view or (self.table_view if self.report.table else self._notes_box)
        parts = body.walk_children(Widget, with_self=True)
        if part := next((part for part in parts if part.can_focus), None):
            self.screen.set_focus(part)
        else:  # The view is still being mounted.
            self.call_after_refresh(self._enter_unless_left)

    def _enter_unless_left(self) -> None:
        if self.has_class("-current") and self.region:  # The user may have moved on, also to another tab.
            self.enter()

    def on_table_view_rearranged(self) -> None:
        self._describe()

    def on_table_view_view_wanted(self, event: TableView.ViewWanted) -> None:
        makers: dict[str, Callable[[], Widget | None]] = {
            "tree": self._tree,
            "diagram": self._diagram,
            "chart": self._chart,
        }
        if view := makers[event.kind]():
            self._switch_to(view, event.release_keys)
            if not isinstance(view, GraphTree):
                self.post_message(self.RoomWanted())
        else:
            event.release_keys()

    @property
    def _drawn_rows(self) -> Sequence[Row]:
        table = self.table_view.table
        return (table.folded or table).rows

    def _tree(self) -> GraphTree | None:
        if not (paths := paths_in(self._drawn_rows)):
            say(self, "There is nothing to draw. Return nodes, relationships or paths.")
            return None
        if len(self._drawn_rows) > DRAWN_ROWS:
            say(self, f"The tree has the first {DRAWN_ROWS} rows.")
        return GraphTree(paths, self.captions)

    def _diagram(self) -> Widget | None:
        drawing = drawing_of_rows(self._drawn_rows, self.captions, MOST_VERTICES)
        if drawing.vertices and fits(drawing):
            return ResultDiagram(drawing, self.labels, self.captions)
        if tree := self._tree():
            most = f"{MOST_VERTICES} nodes and {MOST_EDGES} relationships"
            say(self, f"A diagram holds {most}, so this is a tree. An export to .html holds all.", "warning")
        return tree

    def _chart(self) -> Widget | None:
        chart = chart_of(self.table_view.table, self.table_view.grid.cursor.x, self.captions)
        if chart is None:
            say(self, "There is no column of numbers to chart.")
        return chart

    def on_grid_wanted(self, event: GridWanted) -> None:
        self._switch_to(None, event.release_keys)

    def on_descendant_focus(self) -> None:
        if self.has_focus_within:  # The news may be of a view that has gone since.
            self._release_keys()

    def _switch_to(self, view: Widget | None, release_keys: Callable[[], None]) -> None:
        if self.has_focus_within:
            self._release_keys = release_keys
        else:
            release_keys()
        self._swap_view(view)

    @property
    def _position(self) -> int:
        return next((n for n, report in enumerate(self._reports) if report is self.report), 0)

    def _show(self, report: Report) -> None:
        self.report = report
        self.table_view.show(report.table or Table(()))
        self._swap_view(report.view and report.view())
        self._describe()

    def _swap_view(self, view: Widget | None) -> None:
        focused = self.has_focus_within
        if focused and (self.view or view or self.report.table is None):
            self.screen.set_focus(
                None
            )  # Its widget may be going, and Textual would pick one in another pane.
        if self.view:
            self.view.remove()
        self.view = view
        if view:
            self.mount(view)
        self.table_view.display = view is None and self.report.table is not None
        alone = view is None and self.report.table is None
        self._notes_box.set_class(alone, "-alone")
        if focused:
            self.call_after_refresh(self._enter_unless_left)

    def _describe(self) -> None:
        report, table = self.report, self.report.table and self.table_view.table
        extent = (
            [table.count + (" so far" if table.loading else " (cut)" if table.cut else "")] if table else []
        )
        if table and table.arrangement.search:
            extent[0] += f" with '{table.arrangement.search}'"
        position = f"{self._position + 1} of {len(self._reports)}" if self.has_several else ""
        self.entitle(report.title, " · ".join(filter(None, [*extent, report.note])), position)
        cut = worded(table.cut_notice, "warning") if table and table.cut else None
        self.notes.show(lines(cut, report.writes.text if report.writes else None, report.text or None))
        self._notes_box.display = bool(self.notes.text) or self._notes_box.has_class("-alone")
