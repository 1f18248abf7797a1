"""Starting the workbench on an open session, and leaving it: by a key, by a signal or with the terminal."""

import gc
import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import wait

from ontoshell.config.settings import Settings
from ontoshell.session.session import Session
from ontoshell.tui.app import Workbench
from ontoshell.tui.background import start_thread

# Python's default lets a thread that decodes rows keep the UI waiting 5 ms at every turn.
_THREAD_TURN_SECONDS = 0.0005
_PATIENCE_SECONDS = 3  # for each step of leaving after a signal
_SERVER_PATIENCE_SECONDS = 20  # an embedded server writes a checkpoint as it stops


def run_workbench(session: Session, settings: Settings, *, starter_text: str = "") -> int:
    """Gives the exit code. Every session is closed on return."""
    sys.setswitchinterval(_THREAD_TURN_SECONDS)
    app = Workbench(session, settings, starter_text)
    departure = _Departure(app, session)
    gc.freeze()  # so that no collection stalls a keystroke to walk the modules
    try:
        code = app.run()
    finally:
        departure.screen_restored.set()
        _side_by_side([each.close for each in session.database.all_sessions], None)
    if departure.code:
        return departure.code
    if app.crash:
        raise app.crash
    return code or 0


class _Departure:
    """Textual can't end without writing to the terminal, and waits for ever if that has gone.

    So a thread saves the drafts, rolls back and disconnects first, and ends the process if Textual doesn't.
    """

    def __init__(self, app: Workbench, session: Session) -> None:
        self.code = 0
        self.screen_restored = threading.Event()
        self._app, self._database = app, session.database
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, lambda number, _: self._begin(number))
        start_thread(self._await_hangup)

    def _await_hangup(self) -> None:
        """No SIGHUP comes under nohup, or if the shell doesn't pass it on."""
        terminal = select.poll()
        terminal.register(sys.stdin, 0)
        if any(events & select.POLLHUP for _, events in terminal.poll()):
            self._begin(signal.SIGHUP)

    def _begin(self, number: int) -> None:
        if not self.code:
            self.code = 128 + number
            start_thread(self._leave)

    def _leave(self) -> None:
        _side_by_side([self._app.save_last_drafts], _PATIENCE_SECONDS)
        _side_by_side([each.close for each in self._database.all_sessions], _PATIENCE_SECONDS)
        start_thread(lambda: self._app.call_from_thread(self._app.exit))
        if not self.screen_restored.wait(_PATIENCE_SECONDS if sys.stdin.isatty() else 0.3):
            _side_by_side([self._database.close], _SERVER_PATIENCE_SECONDS)
        else:
            threading.Event().wait(_SERVER_PATIENCE_SECONDS)  # The main thread is closing the rest.
        os._exit(self.code)


def _side_by_side(steps: Iterable[Callable[[], object]], seconds: float | None) -> None:
    """Each may have to wait for a server that doesn't answer."""
    wait([start_thread(step) for step in steps], seconds)
