"""The REPL's life: greet, read and run until the user leaves, and never leave work behind unasked."""

import sys

from ontoshell import __version__
from ontoshell.config.drafts import Drafts
from ontoshell.config.folders import state_folder
from ontoshell.config.history import History
from ontoshell.config.secrets import without_passwords
from ontoshell.config.settings import Settings
from ontoshell.model.errors import Cancelled, UsageError
from ontoshell.output.console import Console
from ontoshell.output.text import visible
from ontoshell.repl.background import Abandoned
from ontoshell.repl.prompt import Prompt
from ontoshell.repl.running import Leave, Runner
from ontoshell.repl.screen import ask
from ontoshell.session.session import Session, State


def run_repl(session: Session, settings: Settings, *, format: str = "table") -> int:
    if not sys.stdin.isatty():
        raise UsageError("--repl needs a terminal. To run piped text, use --batch.")
    with Console() as console:
        # Notices come from any thread, and wait for a moment when they can't spoil the prompt.
        notices: list[str] = []
        session.on_notice = notices.append
        history = History(notices.append)
        drafts = Drafts(notices.append, state_folder() / "prompt-drafts")
        runner = Runner(session, console, history, format, settings.row_cap)
        prompt = Prompt(lambda: runner.session, settings, history, drafts)

        console.say(
            visible(f"ontoshell {__version__}, {session.engine_name} engine, {session.database.title}")
        )
        text = "\n".join(draft.text for draft in drafts.recover())
        if text:
            notices.append("This text was left at a prompt that ended abruptly. Ctrl-C drops it.")
        while True:
            while notices:
                console.say(visible(notices.pop(0)))
            try:
                text = _turn(prompt, runner, console, text)
            except Leave as leave:
                if _may_leave(runner.session, console):
                    prompt.close()
                    return leave.code
                text = ""
            except Abandoned:
                console.say(
                    "error: The server did not answer. If a write was running, its outcome is unknown."
                )
                return Cancelled.exit_code


def _turn(prompt: Prompt, runner: Runner, console: Console, text: str) -> str:
    try:
        entered = prompt.read(text)
    except KeyboardInterrupt:
        return ""
    except EOFError:
        raise Leave(0) from None
    try:
        return runner.run(entered)
    except OSError:
        raise  # The terminal is gone, or the reader of the results.
    except Exception as error:
        # Ending the process over a fault of ours would cost the user's open transactions.
        cause = without_passwords(f"{type(error).__name__}: {error}")
        console.say(visible(f"error: ontoshell has a fault ({cause})."))
        return ""


def _may_leave(session: Session, console: Console) -> bool:
    sessions = session.database.sessions
    names = [each.name for each in sessions if each.state is State.IN_TRANSACTION]
    if not names:
        return True
    where = f" in session {', '.join(names)}" if len(sessions) > 1 else ""
    if ask(visible(f"A transaction is open{where}. Leave and roll it back? [y/N]")) not in ("y", "yes", None):
        return False
    console.say("Rolled back.")
    return True
