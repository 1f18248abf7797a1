"""The main screen: the tabs, of which one is in front, between the bars."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import ClassVar

from rich.text import Text
from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import TextArea

from ontoshell.config.drafts import Draft
from ontoshell.config.history import LONGEST_ENTRY, History
from ontoshell.model.errors import OntoshellError
from ontoshell.session.session import Session, State
from ontoshell.tui import keys
from ontoshell.tui.background import in_thread, start_thread
from ontoshell.tui.bars import KeyBar, KeyClicked, StatusLine, TabBar
from ontoshell.tui.dialogs.dialog import Choice, Option
from ontoshell.tui.draft_keeper import DraftKeeper
from ontoshell.tui.key_order import hold_keys
from ontoshell.tui.parts import lines, say, worded
from ontoshell.tui.workspace.workspace import Workspace

_MOST_RESTORED_TABS = 9  # each takes connections; further drafts wait for the next start
_WINDING_UP_SECONDS = 0.3  # a job ends a moment after its result is shown


class MainScreen(Screen[None]):
    AUTO_FOCUS = "Editor"
    BINDINGS: ClassVar[list[BindingType]] = keys.TABS.bindings

    def __init__(self, session: Session, history: History, drafts: DraftKeeper) -> None:
        super().__init__()
        self._history, self._drafts = history, drafts
        self.front = Workspace(session, history, self._recover(session, first=True), drafts.elsewhere)
        self.tabs = [self.front]
        self.tab_bar, self.status_line, self.key_bar = TabBar(), StatusLine(), KeyBar()

    def compose(self) -> ComposeResult:
        yield from (self.tab_bar, self.front, self.status_line, self.key_bar)

    def on_mount(self) -> None:
        self.call_after_refresh(self._bring_forward, self.front)
        self.call_after_refresh(self._restore_tabs, self.front.session)
        self._redraw()

    def on_unmount(self) -> None:
        self.save_last_drafts()

    def save_last_drafts(self) -> None:
        self._drafts.close(self.drafts())

    def drafts(self) -> list[Draft]:
        return [replace(tab.draft, connection=tab.session.database.identity) for tab in self.tabs]

    async def perform(self, name: str) -> None:
        """Do what a binding's key would do here."""
        binding = keys.BY_ID[name]
        around = [*(self.focused or self.front).ancestors_with_self]
        if owner := next((node for node in around if binding in node.BINDINGS), None):
            await self.app.run_action(binding.action, owner)

    async def confirm_leaving(self, title: str, tabs: list[Workspace], *more: Text) -> bool:
        """True at once if nothing would be lost."""
        if any(tab.state is State.RUNNING for tab in tabs):
            release_keys = hold_keys()
            await asyncio.sleep(_WINDING_UP_SECONDS)
            release_keys()
        losses = [*(loss for tab in tabs if (loss := _loss(tab))), *more]
        if not losses:
            return True
        question = Choice(
            title, lines(*losses), "Go back", [Option("y", f"{title}, and lose that work", True)]
        )
        return bool(await self.app.push_screen_wait(question))

    @work
    async def action_new_tab(self) -> None:
        release_keys = hold_keys()  # or a statement typed ahead would run in this tab's transaction
        if tab := await self._open_tab(Draft("")):
            self._bring_forward(tab)
        self.call_after_refresh(release_keys)

    def action_step_tab(self, distance: int) -> None:
        self._bring_forward(self.tabs[(self.tabs.index(self.front) + distance) % len(self.tabs)])

    @work
    async def action_close_tab(self) -> None:
        tab = self.front
        if len(self.tabs) == 1:
            await self.app.run_action("quit")
        elif await self.confirm_leaving("Close the tab", [tab], *_unsaved(tab)):
            self._drop(tab)

    def on_tab_bar_clicked(self, event: TabBar.Clicked) -> None:
        self._bring_forward(event.tab)

    async def on_key_clicked(self, event: KeyClicked) -> None:
        await self.perform(event.name)

    @work
    async def on_tab_commands_tab_wanted(self, event: Workspace.TabWanted) -> None:
        if tab := await self._open_tab(Draft("")):
            tab.file.adopt(event.path, event.text)
            self._bring_forward(tab)

    async def on_workspace_session_wanted(self, event: Workspace.SessionWanted) -> None:
        tab = next((tab for tab in self.tabs if tab.session is event.session), None)
        if tab is None:
            known = any(each.session.database is event.session.database for each in self.tabs)
            tab = await self._add_tab(event.session, Draft("") if known else self._recover(event.session))
            if not known:
                self._restore_tabs(event.session)
        self._bring_forward(tab)
        self.call_after_refresh(event.release_keys)

    def on_workspace_changed(self) -> None:
        if self._drafts.closed:  # The process is ending, and closes every session.
            return
        for tab in list(self.tabs):
            if tab.session not in tab.session.database.sessions:  # closed by :sessions close
                self._drop(tab)
        self._redraw()

    @on(TextArea.Changed)
    def _text_changed(self) -> None:
        self._drafts.save_soon(self.drafts)

    @on(events.DescendantFocus)
    def _redraw(self) -> None:
        for bar in (self.tab_bar, self.status_line, self.key_bar):
            bar.follow(self.tabs, self.front)

    def on_descendant_blur(self) -> None:
        if self.focused is None and self.app.app_focus:  # The focused widget went away, and the keys with it.
            self.front.panes.go(self.front.panes.current)

    @work
    async def _restore_tabs(self, origin: Session) -> None:
        mine = [draft for draft in self._drafts.waiting if draft.connection == origin.database.identity]
        for draft in mine[: max(0, _MOST_RESTORED_TABS - len(self.tabs))]:
            if await self._open_tab(draft, origin) is None:
                return
            self._drafts.waiting.remove(draft)

    def _recover(self, session: Session, *, first: bool = False) -> Draft:
        graphs = partial(_graphs_of, session)
        return self._drafts.recover(session.database.identity, graphs, session.graph, first=first)

    async def _open_tab(self, draft: Draft, beside: Session | None = None) -> Workspace | None:
        origin = beside or self.front.session

        def connect() -> Session:
            session = origin.open_sibling()
            if draft.graph and draft.graph in session.graphs():
                session.use(draft.graph)
            return session

        try:
            return await self._add_tab(await in_thread(connect), draft)
        except OntoshellError as error:
            say(self, f"No tab was opened. {error.message}", "error")
            return None

    async def _add_tab(self, session: Session, draft: Draft) -> Workspace:
        tab = Workspace(session, self._history, draft, self._drafts.elsewhere)
        tab.display = False
        await self.mount(tab, before=self.status_line)
        self.tabs.append(tab)
        self._redraw()
        return tab

    def _bring_forward(self, tab: Workspace) -> None:
        before, self.front = self.front, tab
        tab.set_in_front(True)
        if before is not tab:
            before.set_in_front(False)
        self._redraw()

    def _drop(self, tab: Workspace) -> None:
        """Its text goes to the history, where it can be found again."""
        if tab is self.front:
            self.action_step_tab(-1)
        self.tabs.remove(tab)
        if tab.file.modified:
            self._history.add(
                tab.editor.text, tab.session.database.name or tab.session.database.title, "draft"
            )
        start_thread(tab.session.close)
        tab.remove()
        self._drafts.save_soon(self.drafts)
        self._redraw()


def _loss(tab: Workspace) -> Text | None:
    name = tab.session.name
    if tab.session.in_transaction and tab.state is not State.FAILED:
        return worded(f"Tab {name} has an open transaction, which would be rolled back.")
    if tab.state is State.RUNNING:
        return worded(f"Tab {name} is still running, and would be cancelled.")
    return None


def _unsaved(tab: Workspace) -> Iterator[Text]:
    """Only closing a tab can lose text: quitting keeps it as a draft."""
    if tab.file.modified and tab.file.path:
        yield worded(f"The changes to {tab.file.path.name} are not saved.")
    elif tab.file.modified and len(tab.editor.text) > LONGEST_ENTRY:
        yield worded("The editor's text is not saved, and is too long for the history.")


def _graphs_of(session: Session) -> Sequence[str]:
    try:
        return session.graphs()
    except OntoshellError:
        return [session.graph]
