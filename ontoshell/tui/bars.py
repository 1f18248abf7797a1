"""The three one-line bars around the panes: tabs, status and keys. Each draws itself from the tabs' state."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rich.text import Text
from textual import events
from textual.message import Message
from textual.timer import Timer
from textual.widget import Widget

from ontoshell.output.text import clipped, visible
from ontoshell.session.exact_offers import suits
from ontoshell.session.session import Session, State
from ontoshell.tui.keys import groups_around
from ontoshell.tui.parts import clickable, dotted, key_hint, worded
from ontoshell.tui.workspace.workspace import Workspace

_STATES = {
    State.IDLE: ("○", "muted"),
    State.IN_TRANSACTION: ("◆", "warning"),
    State.RUNNING: ("▶", "hint"),
    State.FAILED: ("✗", "error"),
}
_LONGEST_TAB_NAME = 24
_FLASH_SECONDS = 4
_ONLY_IN_HELP = ("results.versions", "results.as-of", "results.similar", "results.open")


@dataclass
class KeyClicked(Message):
    name: str  # a binding's id


class Bar(Widget):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.tabs: Sequence[Workspace] = ()
        self.front: Workspace | None = None
        self.text = Text()

    def follow(self, tabs: Sequence[Workspace], front: Workspace) -> None:
        self.tabs, self.front = tabs, front
        self.redraw()

    def redraw(self) -> None:
        if self.front and (text := self.line(self.front, self.app.size.width)) != self.text:
            self.text = text
            self.refresh()

    def line(self, front: Workspace, room: int) -> Text:
        raise NotImplementedError

    def render(self) -> Text:
        return self.text

    def on_resize(self) -> None:
        self.redraw()

    def on_click(self, event: events.Click) -> None:
        if name := event.style.meta.get("key"):
            self.post_message(KeyClicked(name))


class TabBar(Bar):
    @dataclass
    class Clicked(Message):
        tab: Workspace

    def line(self, front: Workspace, room: int) -> Text:
        labels = [self._label(tab, brief=False) for tab in self.tabs]
        if sum(label.cell_len for label in labels) > room:
            labels = [self._label(tab, brief=tab is not front) for tab in self.tabs]
        tabs = Text().join([*labels, clickable(worded(" + ", "muted"), key="new-tab")])
        return _spread(tabs, _hints("palette", "quit"), room)

    def on_click(self, event: events.Click) -> None:
        if (position := event.style.meta.get("tab")) is not None:
            self.post_message(self.Clicked(self.tabs[position]))

    def _label(self, tab: Workspace, *, brief: bool) -> Text:
        sign, state, role = _state_of(tab)
        database, subject = tab.session.database, tab.file.title or tab.session.graph
        where = f"@{database.name}" if database.name else database.short_name * database.has_company
        label = Text(f" {clipped(visible(tab.session.name), _LONGEST_TAB_NAME)} ")
        if where and (database.protected_name or not brief):
            label.append(
                f"{clipped(visible(where), _LONGEST_TAB_NAME)} ",
                "warning" if database.protected_name else "bold",
            )
        if not brief:
            label.append(f"{clipped(visible(subject), _LONGEST_TAB_NAME)} ")
        label.append(f"{sign} ", role)
        if not brief:
            label.append(f"{state} ", role)
        label.stylize_before("selection" if tab is self.front else "muted")
        return clickable(label, tab=self.tabs.index(tab))


class StatusLine(Bar):
    def line(self, front: Workspace, room: int) -> Text:
        session, activity = front.session, front.runner.activity
        sign, state, role = _state_of(front)
        if front.state is State.FAILED and session.in_transaction:
            state += ": roll back to go on"
        elif activity and not activity.asking:
            state += f" {activity.progress}"
        shown = worded(f"{sign} {state}".rstrip(), role)
        facts = self._facts(session, f"graph {visible(session.graph)}", shown)
        if activity and facts.cell_len > room:  # The tab names the graph too.
            facts = self._facts(session, shown)
        return _spread(facts, worded(f"{session.database.title} ", "muted"), room)

    def _facts(self, session: Session, *last: Text | str) -> Text:
        facts = dotted(
            worded(f" {session.engine_title}", "header"),
            "unaudited" if session.unaudited else None,
            "read-only" if session.options.read_only else None,
            f"role {visible(session.options.role)}" if session.options.role else None,
            *last,
        )
        if protected := session.database.protected_name:
            facts = worded(f" @{protected} protected ·", "warning") + facts
        elif session.database.name:
            facts = worded(f" @{session.database.name} ·", "bold") + facts
        return facts


class KeyBar(Bar):
    """The keys that matter now, as many as fit. A short message takes their place for a moment."""

    def __init__(self) -> None:
        super().__init__()
        self._flash: tuple[str, Timer] | None = None

    def flash(self, words: str) -> None:
        self._unflash()
        self._flash = words, self.set_timer(_FLASH_SECONDS, self._unflash)
        self.redraw()

    def _unflash(self) -> None:
        if self._flash:
            self._flash[1].stop()
            self._flash = None
            self.redraw()

    def line(self, front: Workspace, room: int) -> Text:
        always = _hints("help")
        if self._flash:
            return _spread(worded(f" {self._flash[0]}", "accent"), always, room)
        line = Text(" ")
        for hint in map(_hints, dict.fromkeys(self._useful(front))):
            if line.cell_len + hint.cell_len + always.cell_len + 1 <= room:
                line += hint + " "
        return _spread(line, always, room)

    def _useful(self, front: Workspace) -> Iterator[str]:
        session, outlook = front.session, front.outlook
        if front.state is State.RUNNING:
            yield "cancel"
        if front.panes.current != "editor":
            groups = groups_around(self.screen.focused)
            yield from (
                key.id for group in groups for key in group.keys if key.id and self._applies(key.id, front)
            )
        if front.panes.current not in ("editor", "tuning"):
            yield from ("focus-editor", "zoom")
        yield "run"
        if session.in_transaction:
            yield from ["rollback"] if session.state is State.FAILED else ["commit", "rollback"]
        codes = {finding.code for finding in outlook.assessment.findings} if outlook.assessment else set()
        if front.tuning.findings.next_to_fix:
            yield "fix"
        is_refused = outlook.check is not None and outlook.check.error is not None
        is_misread = any(code.startswith("misread-") for code in codes)
        if (is_refused or is_misread) and outlook.piece and suits(session, outlook.piece.text):
            yield from ("run-exact", "verify") if is_misread else ("run-exact",)
        if "no-index" in codes:
            yield "what-if"
        if "missing-parameter" in codes:
            yield "focus-parameters"
        if front.panes.current == "tuning":
            yield from ("zoom", "focus-editor")
        if front.panes.current != "results" and front.results.has_report:
            yield "focus-results"
        if not front.tuning.display:
            yield "focus-tuning"
        yield "preview" if outlook.check and outlook.check.write else "profile"
        yield "compare" if session.pinned else "pin"
        yield from ("focus-schema", "history", "focus-tuning", "new-tab")
        if not session.in_transaction:
            yield "begin"

    @staticmethod
    def _applies(name: str, front: Workspace) -> bool:
        if name in _ONLY_IN_HELP:
            return False
        return front.results.has_several or name not in ("results.earlier", "results.later")


def _state_of(tab: Workspace) -> tuple[str, str, str]:
    """Its sign, its name and its theme role."""
    activity = tab.runner.activity
    if activity and activity.asking:
        return "?", "asking", "warning"
    sign, role = _STATES[tab.state]
    return sign, "cancelling" if activity and activity.cancelled else tab.state, role


def _hints(*names: str) -> Text:
    return Text(" ").join(clickable(key_hint(name), key=name) + " " for name in names)


def _spread(left: Text, right: Text, room: int) -> Text:
    """The right part is dropped if both don't fit."""
    gap = room - left.cell_len - right.cell_len
    return Text.assemble(left, " " * gap, right) if gap >= 0 else left
