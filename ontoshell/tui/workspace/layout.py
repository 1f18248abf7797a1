"""Where a tab's panes are, and which of them show. The style sheet does the rest, by these classes."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.message import Message
from textual.widget import Widget

from ontoshell.tui.parts import Pane

_ROOM_FOR_TUNING = 100  # columns; below this, the tuning pane and the results take turns under the editor
_ROOM_FOR_SIDEBAR = 120  # below this, the sidebar shows only while it has the focus
_ROOM_FOR_SQL = 150  # and below this the SQL does
_RESULTS_SHARE = 9 / 16  # of the height, as the style sheet has it
_ROOM_FOR_DIAGRAM = 30  # rows


class Layout(Horizontal):
    class Rearranged(Message):
        pass

    def __init__(self, *, editor: Pane, tuning: Pane, results: Pane, schema: Pane, parameters: Pane) -> None:
        super().__init__()
        self._panes = {
            "editor": editor,
            "tuning": tuning,
            "results": results,
            "schema": schema,
            "parameters": parameters,
        }
        for name, pane in self._panes.items():
            pane.add_class(name)
        self._sidebar = Vertical(schema, parameters, classes="sidebar")
        self._top = Horizontal(editor, tuning, classes="top")
        self._main = Vertical(self._top, results, classes="main")
        self.current = "editor"
        self.in_front = True
        self._zoomed = self._lent_room = False
        self._plan_below = True
        self._width = 0

    def compose(self) -> ComposeResult:
        yield from (self._sidebar, self._main)

    @property
    def narrow(self) -> bool:
        return self._width < _ROOM_FOR_TUNING

    def go(self, name: str) -> None:
        self._move_to(name)
        if self.in_front:  # or it would take the keys from the tab that is
            self._panes[name].enter()

    def show_results(self, *, roomy: bool) -> None:
        self._plan_below = False
        zoom = (roomy and self.narrow) or self._zoomed
        if zoom or (self.narrow and self.current == "tuning"):
            self.go("results")
            self._zoomed = zoom
        self._arrange()

    def results_can_hold(self, lines: int | None) -> bool:
        """Whether so many lines fit with the editor still in view."""
        return lines is not None and lines <= self.size.height * _RESULTS_SHARE - 2  # for its frame

    def give_results_room(self) -> None:
        self.go("results")
        self._lent_room = not self._zoomed and self._panes["results"].size.height < _ROOM_FOR_DIAGRAM
        self._zoomed |= self._lent_room
        self._arrange()

    def take_room_back(self) -> None:
        self._zoomed &= not self._lent_room
        self._lent_room = False
        self._arrange()

    def toggle_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._arrange()

    def on_mount(self) -> None:
        self._width = self.app.size.width
        self._panes[self.current].add_class("-current")
        self._arrange()

    def on_resize(self, event: events.Resize) -> None:
        self._width = event.size.width
        self._arrange()

    def on_descendant_focus(self) -> None:
        around = self.screen.focused.ancestors if self.screen.focused else []
        self._move_to(next((name for name, pane in self._panes.items() if pane in around), self.current))

    def _move_to(self, name: str) -> None:
        if name != self.current:
            self._panes[before := self.current].remove_class("-current")
            self._panes[name].add_class("-current")
            self.current, self._zoomed = name, False
            if self._panes[before].has_focus_within:  # If it is now hidden, Textual would pick its neighbour.
                self.screen.set_focus(None)
        if name in ("tuning", "results"):
            self._plan_below = name == "tuning"
        self._arrange()

    def _arrange(self) -> None:
        shown = set(self._panes)
        if self._width < _ROOM_FOR_SIDEBAR and self.current not in ("schema", "parameters"):
            shown -= {"schema", "parameters"}
        if self.narrow:
            plan_below = self._plan_below or self.current == "tuning"
            shown.remove("results" if plan_below else "tuning")
        if self._zoomed:
            shown = {self.current}
        boxes: dict[Widget, set[str]] = {pane: {name} for name, pane in self._panes.items()}
        boxes[self._sidebar] = {"schema", "parameters"}
        boxes[self._top] = {"editor", "tuning"}
        boxes[self._main] = {"editor", "tuning", "results"}
        for box, names in boxes.items():
            box.display = bool(names & shown)
        self._top.set_class(self.narrow, "-stacked")
        self._top.set_class("results" not in shown, "-tall")
        self._top.set_class(self.narrow and self.current == "tuning", "-reading")
        self.set_class(not self.narrow and self._width < _ROOM_FOR_SQL, "-compact")
        self.set_class(self._zoomed, "-zoomed")
        self.post_message(self.Rearranged())
