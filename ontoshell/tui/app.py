"""The application: themes, the keymap, help, the command palette and quitting."""

from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType

from ontoshell.config.history import History
from ontoshell.config.settings import Settings
from ontoshell.config.themes import theme_names
from ontoshell.output.text import visible_lines
from ontoshell.session.session import Session
from ontoshell.tui import keys
from ontoshell.tui.dialogs.help import Help
from ontoshell.tui.dialogs.palette import CONNECTION, QUERY, THEME, Palette
from ontoshell.tui.draft_keeper import DraftKeeper
from ontoshell.tui.key_order import OrderedKeysApp
from ontoshell.tui.keymap import KeyNames
from ontoshell.tui.parts import Said
from ontoshell.tui.screen import MainScreen
from ontoshell.tui.theming import text_roles, textual_theme
from ontoshell.tui.workspace.workspace import Workspace

_TOAST_SECONDS = 8


class Workbench(OrderedKeysApp[int]):
    TITLE = "ontoshell"
    CSS_PATH = "workbench.tcss"
    ENABLE_COMMAND_PALETTE = False  # ours is smaller, and lists a command on one line
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.APPLICATION.bindings,
        Binding("ctrl+c", "name_quit_key", show=False),
    ]

    main: MainScreen

    def __init__(self, session: Session, settings: Settings, starter_text: str = "") -> None:
        self.key_names = KeyNames(settings.keys)
        super().__init__()
        self.animation_level = "none"
        self._session, self._starter_text = session, starter_text
        self._leaving = False
        for name in theme_names():
            self.register_theme(textual_theme(name))
        # Assigning `theme` would have the whole style sheet parsed twice at the start.
        self.set_reactive(Workbench.theme, settings.theme)
        self.stylesheet.set_variables(self.get_css_variables())
        self.console.push_theme(text_roles(settings.theme))

    def get_default_screen(self) -> MainScreen:
        self._session.on_notice = self._warn
        drafts = DraftKeeper(self._warn, self._starter_text)
        self.main = MainScreen(self._session, History(self._warn), drafts)
        return self.main

    def save_last_drafts(self) -> None:
        """From any thread, when the process is about to end."""
        self.main.save_last_drafts()

    def on_mount(self) -> None:
        self.set_keymap(self.key_names.keymap)
        if notice := self._session.database.notice:  # What was printed before is now behind the screen.
            self._warn(notice)

    @work
    async def action_palette(self) -> None:
        if self.screen is not self.main:
            return
        connections = self._session.database.settings.connections
        palette = Palette(keys.groups_around(self.main.focused), self.key_names, connections)
        chosen = await self.push_screen_wait(palette) or ""
        if chosen in keys.BY_ID:
            await self.main.perform(chosen)
        elif chosen.startswith(QUERY):
            self.main.front.run_query(chosen.removeprefix(QUERY))
        elif chosen.startswith(CONNECTION):
            self.main.front.runner.connect(f"@{chosen.removeprefix(CONNECTION)}")
        elif chosen:
            self._wear(chosen.removeprefix(THEME))

    def action_help(self) -> None:
        if isinstance(self.screen, Help):
            self.screen.action_leave()
        else:
            self.push_screen(Help(keys.groups_around(self.main.focused), self.key_names))

    def action_name_quit_key(self) -> None:
        self.main.key_bar.flash(f"Nothing to cancel or copy. {self.key_names.first('quit')} quits.")

    async def action_quit(self) -> None:
        self._leave(0)

    def on_workspace_exit_wanted(self, event: Workspace.ExitWanted) -> None:
        self._leave(event.code)

    def on_said(self, event: Said) -> None:
        fits = len(event.words) < self.size.width and "\n" not in event.words
        if event.severity == "information" and fits and self.screen_stack == [self.main]:
            self.main.key_bar.flash(event.words)
        else:
            self.notify(event.words, severity=event.severity, timeout=_TOAST_SECONDS, markup=False)

    def _warn(self, words: str) -> None:
        """From any thread."""
        self.post_message(Said(visible_lines(words), "warning"))

    @work
    async def _leave(self, code: int) -> None:
        if self._leaving:
            return
        self._leaving = True
        if await self.main.confirm_leaving("Quit", self.main.tabs):
            self.exit(code)
        self._leaving = False

    def _wear(self, name: str) -> None:
        self.console.pop_theme()
        self.console.push_theme(text_roles(name))
        self.theme = name
        self.main.key_bar.flash(f'To keep this theme, put theme = "{name}" in the settings.')
