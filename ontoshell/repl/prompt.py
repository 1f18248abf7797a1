"""The prompt: what it shows, and what its keys do."""

import errno
import re
import sys
from collections.abc import Callable

from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.buffer import Buffer, CompletionState
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.enums import DEFAULT_BUFFER, EditingMode
from prompt_toolkit.filters import emacs_mode, has_focus, has_selection, vi_navigation_mode
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.key_binding.vi_state import InputMode

from ontoshell.config.history import History
from ontoshell.config.settings import Settings
from ontoshell.config.themes import load_theme
from ontoshell.model.languages import Language
from ontoshell.output.text import clipped, visible
from ontoshell.repl.editing import CypherCompleter, FaultUnderliner, Highlighter, SharedHistory, style_of
from ontoshell.repl.live import Live
from ontoshell.repl.screen import Leave
from ontoshell.repl.toolbar import toolbar
from ontoshell.session.session import Session, State
from ontoshell.typeql.scripts import is_complete

_KEYS = """\
Enter          Run, if the text ends with ; or is a command; else a new line
               In TypeQL, run after end; or on an empty line
F5, Alt-Enter  Run, also without a ;
Ctrl-O         A new line, also after a ;
Tab            Complete
F2             Apply the fix that the toolbar names
F4             Switch between emacs and vi keys
Up, Down       Move through the text, then through the history
Ctrl-R         Search the history
Ctrl-X Ctrl-E  Edit in $VISUAL or $EDITOR; v in vi's normal mode
Ctrl-C         Cancel the running statement, or drop the text
Ctrl-D         Leave"""
# What people type first in any shell.
_BARE_COMMANDS = {"exit": ":exit", "quit": ":exit", "help": ":help"}
# After psql's backslash. Any other name is tried as ours, so that it never waits for a semicolon.
_PSQL_COMMANDS = {"q": "exit", "?": "help", "h": "help", "d": "schema", "dt": "schema", "l": "graphs"}
_PSQL_COMMANDS |= {"c": "use", "i": "source", "s": "history", "set": "param"}
_MARKS = {State.IN_TRANSACTION: ("class:warning", " [tx]"), State.FAILED: ("class:error", " [failed]")}


class Prompt:
    def __init__(
        self,
        session: Callable[[], Session],
        settings: Settings,
        history: History,
        keep: Callable[[str], None],
    ) -> None:
        self._session = session
        self._keep = keep
        self._live = Live(lambda: self._prompt.app.invalidate())
        self._prompt: PromptSession[str] = PromptSession(
            self._message,
            multiline=True,
            prompt_continuation=lambda cells, _, wrapped: [
                ("class:muted", ("" if wrapped else "… ").rjust(cells))
            ],
            lexer=Highlighter(session),
            input_processors=[FaultUnderliner(self._live)],
            completer=CypherCompleter(self._live, session),
            bottom_toolbar=self._toolbar,
            history=SharedHistory(history),
            search_ignore_case=True,
            key_bindings=self._bindings(),
            vi_mode=settings.editing_mode == "vi",
            style=style_of(load_theme(settings.theme)),
            include_default_pygments_style=False,
            tempfile_suffix=lambda: session().language.suffixes[0],
            enable_suspend=True,
            reserve_space_for_menu=7,
        )
        self._prompt.app.ttimeoutlen = 0.05  # Escape must feel immediate in vi mode.
        self._prompt.app.after_render += lambda _: self._live.painted()
        self._prompt.default_buffer.on_text_changed += self._changed
        self._prompt.default_buffer.on_cursor_position_changed += self._follow

    def read(self, text: str = "") -> str:
        """Ctrl-C drops the text. Whatever else ends the process here leaves it to be recovered."""
        try:
            entered = self._prompt.prompt(default=text, pre_run=self._started)
        except KeyboardInterrupt:
            entered = ""
        except EOFError:
            if self._prompt.default_buffer.text:  # not Ctrl-D, then, but a terminal that has gone
                raise OSError(errno.EIO, "The terminal was closed") from None
            raise Leave(0) from None
        finally:
            self._live.pause()
        self._keep("")
        return _as_command(entered) or entered

    def _started(self) -> None:
        # The terminal has echoed what was typed ahead, which would push the prompt along its line.
        self._prompt.output.write_raw("\r")
        self._prompt.output.erase_end_of_line()
        buffer, loop = self._prompt.default_buffer, self._prompt.app.loop

        def complete_again() -> None:
            if self._prompt.app.is_running and buffer.text.endswith((":", "."), 0, buffer.cursor_position):
                buffer.start_completion()

        def names_changed() -> None:
            if loop:
                loop.call_soon_threadsafe(complete_again, context=self._prompt.app.context)

        self._live.refresh_names(self._session(), names_changed)
        self._changed(buffer)

    def _changed(self, buffer: Buffer) -> None:
        self._keep(buffer.text)
        self._follow(buffer)

    def _follow(self, buffer: Buffer) -> None:
        self._live.follow(self._session(), buffer.text, buffer.cursor_position)

    def _message(self) -> StyleAndTextTuples:
        session = self._session()
        name = f"{session.name}:" if len(session.database.all_sessions) > 1 else ""
        if session.database.has_company and not session.database.protected_name:
            name = f"{session.database.short_name} {name}"
        graph = clipped(visible(name + session.graph), 24)
        protected = clipped(visible(session.database.protected_name), 24)
        return [
            ("class:warning", protected and f"@{protected} "),
            ("class:header", graph),
            _MARKS.get(session.state, ("", "")),
            ("class:header", "> "),
        ]

    def _toolbar(self) -> StyleAndTextTuples:
        app = self._prompt.app
        mode = ""
        if app.editing_mode is EditingMode.VI:
            mode = "vi normal" if app.vi_state.input_mode is InputMode.NAVIGATION else "vi insert"
        document = self._prompt.default_buffer.document
        return toolbar(self._session(), self._live.status, document, mode, app.output.get_size().columns)

    def _bindings(self) -> KeyBindings:
        keys = KeyBindings()
        editing = has_focus(DEFAULT_BUFFER)

        @keys.add("enter", filter=editing & ~vi_navigation_mode)
        def enter(event: KeyPressEvent) -> None:
            buffer = event.current_buffer
            if buffer.complete_state and buffer.complete_state.current_completion:
                buffer.complete_state = None
            elif _is_ready(buffer.text, self._session().language) or _as_command(buffer.text):
                run(event)
            else:
                new_line(event)

        @keys.add("f5", filter=editing)
        @keys.add("escape", "enter", filter=editing & emacs_mode)
        def run(event: KeyPressEvent) -> None:
            self._live.pause()  # so that no underline stays on the screen
            event.current_buffer.validate_and_handle()

        @keys.add("tab", filter=editing & ~has_selection)
        def complete(event: KeyPressEvent) -> None:
            """At once, as the stock binding works in the background and loses to the next key."""
            buffer = event.current_buffer
            if buffer.text and not buffer.document.current_line_before_cursor.strip():
                buffer.insert_text("  ")
                return
            if buffer.complete_state is None:
                asked = CompleteEvent(completion_requested=True)
                if found := list(buffer.completer.get_completions(buffer.document, asked)):
                    buffer.complete_state = CompletionState(buffer.document, found)
            buffer.complete_next()
            if buffer.complete_state and len(buffer.complete_state.completions) == 1:
                buffer.complete_state = None

        @keys.add("c-o", filter=editing)
        def new_line(event: KeyPressEvent) -> None:
            event.current_buffer.newline(copy_margin=False)

        @keys.add("c-x", "c-e", filter=editing)
        @keys.add("v", filter=editing & vi_navigation_mode & ~has_selection)
        def edit(event: KeyPressEvent) -> None:
            event.current_buffer.open_in_editor()

        @keys.add("f1")
        def show_keys(_: KeyPressEvent) -> None:
            run_in_terminal(lambda: print(_KEYS, file=sys.stderr))

        @keys.add("f2", filter=editing)
        def apply_fix(event: KeyPressEvent) -> None:
            from ontoshell.repl.questions import with_fix

            status, buffer = self._live.status, event.current_buffer
            if status.piece and status.fixable and status.fixable.fix:
                start, end = status.piece.span
                fixed = with_fix(status.piece.text, status.fixable.fix)
                buffer.document = Document(
                    buffer.text[:start] + fixed + buffer.text[end:], start + len(fixed)
                )

        @keys.add("f4")
        def switch_keys(event: KeyPressEvent) -> None:
            is_vi = event.app.editing_mode is EditingMode.VI
            event.app.editing_mode = EditingMode.EMACS if is_vi else EditingMode.VI

        return keys


def _is_ready(text: str, language: Language) -> bool:
    """As in TypeDB's own console, Enter on an empty last line ends a TypeQL query."""
    is_left_empty = language is Language.TYPEQL and text.rstrip(" ").endswith("\n")
    return is_complete(text + language.terminator * is_left_empty, language)


def _as_command(text: str) -> str | None:
    if psql := re.fullmatch(r"\s*\\(\w+|\?)(.*)\s*", text):
        return f":{_PSQL_COMMANDS.get(psql[1], psql[1])}{psql[2]}"
    return _BARE_COMMANDS.get(text.strip().removesuffix(";").lower()) if len(text) < 20 else None
