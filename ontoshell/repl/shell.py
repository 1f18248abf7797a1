"""The REPL's life: greet, read and run until the user leaves, and never leave work behind unasked."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from prompt_toolkit.application import create_app_session
from prompt_toolkit.output import create_output

from ontoshell import __version__
from ontoshell.config.history import History
from ontoshell.config.secrets import require_unmasked, without_passwords
from ontoshell.config.settings import Settings
from ontoshell.model.errors import Cancelled, StatementError, UsageError
from ontoshell.output.console import Console
from ontoshell.output.text import visible
from ontoshell.repl.background import Abandoned
from ontoshell.repl.draft import KeptDraft
from ontoshell.repl.prompt import Prompt
from ontoshell.repl.screen import Leave, ask
from ontoshell.session.session import Session, State

if TYPE_CHECKING:
    from ontoshell.repl.running import Runner


def run_repl(session: Session, settings: Settings, *, format: str = "table") -> int:
    if not sys.stdin.isatty():
        raise UsageError("--repl needs a terminal. To run piped text, use --batch.")
    console = Console(wrap=True)
    engine = f"{session.engine_name} engine{' in exact mode' * session.exact}"
    console.say(visible(f"ontoshell {__version__}, {engine}, {session.database.title}"))
    # With the results sent to a file, the prompt still belongs on the terminal.
    with create_app_session(output=create_output(always_prefer_tty=True)):
        return _Shell(session, settings, console, format).loop()


class _Shell:
    def __init__(self, session: Session, settings: Settings, console: Console, format: str) -> None:
        self._first_session = session
        self._console = console
        self._format = format
        # Notices come from any thread, and wait for a moment when they can't spoil the prompt.
        self._notices: list[str] = []
        session.on_notice = self._notices.append
        self._history = History(self._notices.append)
        self._draft = KeptDraft(self._notices.append, session.database.identity)
        self._prompt = Prompt(self._session, settings, self._history, self._draft.save)
        self._runner: Runner | None = None

    def loop(self) -> int:
        if text := self._draft.recover():
            self._notices.append("This text was left at a prompt that ended abruptly. Ctrl-C drops it.")
        while True:
            while self._notices:
                self._console.say(visible(self._notices.pop(0)))
            try:
                text = self._run(self._prompt.read(text))
            except KeyboardInterrupt:
                text = ""
            except Leave as leave:
                text = ""
                if self._may_leave():
                    self._draft.close()
                    return leave.code
            except Abandoned:
                self._console.say("error: The server did not answer. A running write's outcome is unknown.")
                return Cancelled.exit_code

    def _session(self) -> Session:
        return self._runner.session if self._runner else self._first_session

    def _run(self, text: str) -> str:
        try:
            require_unmasked(text)
        except StatementError as error:
            from ontoshell.output.reports import error_text

            self._console.say(f"{error_text(error, text)}\nNothing was run.")
            return text
        if self._runner is None:
            from ontoshell.repl.running import Runner

            self._runner = Runner(self._first_session, self._console, self._history, self._format)
        try:
            return self._runner.run(text)
        except OSError:
            raise  # The terminal is gone.
        except Exception as error:
            # Ending the process over a fault of ours would cost the user's open transactions.
            cause = without_passwords(f"{type(error).__name__}: {error}")
            self._console.say(visible(f"error: ontoshell has a fault ({cause})."))
            return ""

    def _may_leave(self) -> bool:
        sessions = self._session().database.all_sessions
        names = [each.name for each in sessions if each.state is State.IN_TRANSACTION]
        if not names:
            return True
        where = f" in session {', '.join(names)}" if len(sessions) > 1 else ""
        answer = ask(visible(f"A transaction is open{where}. Leave and roll it back? [y/N]"))
        return answer in ("y", "yes", None)
