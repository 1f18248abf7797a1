"""Starting the workbench on an open session, and cleaning up after it."""

import sys

from ontoshell.config.settings import Settings
from ontoshell.session.session import Session
from ontoshell.tui.app import Workbench
from ontoshell.tui.background import start_thread

# Python's default lets a thread that decodes rows keep the UI waiting 5 ms at every turn.
_THREAD_TURN_SECONDS = 0.0005


def run_workbench(session: Session, settings: Settings, *, starter_text: str = "") -> int:
    """Gives the exit code. Every session is closed on return."""
    sys.setswitchinterval(_THREAD_TURN_SECONDS)
    app = Workbench(session, settings, starter_text)
    try:
        code = app.run()
    finally:
        # Side by side, since each may have to wait for a server that doesn't answer.
        for closing in [start_thread(each.close) for each in list(session.database.sessions)]:
            closing.result()
    if app.crash:
        raise app.crash
    return code or 0
