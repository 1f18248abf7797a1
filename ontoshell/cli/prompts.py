"""The questions asked before a front end starts. They go to the terminal, never into a script's pipes."""

import sys
from collections.abc import Callable
from typing import TypeVar

from ontoshell.output.text import visible
from ontoshell.session.database import Database

T = TypeVar("T")


def with_password(database: Database, connect: Callable[[], T]) -> T:
    return database.with_password(connect, lambda: ask_password("Password: "))


def ask_password(question: str) -> str | None:
    """None if there is nobody to ask, or no answer."""
    if not _has_terminal():
        return None
    from getpass import getpass

    try:
        return getpass(visible(question))
    except EOFError:
        return None


def confirmed(question: str) -> bool:
    """Anything but a yes on standard input is a no."""
    print(f"{visible(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.buffer.readline()
    if not (sys.stdin.isatty() and answer.endswith(b"\n")):
        print(file=sys.stderr)
    return answer.strip().lower() in (b"y", b"yes")


def _has_terminal() -> bool:
    """With a script piped in, getpass needs /dev/tty, or it would take the script for the password."""
    if sys.stdin.isatty():
        return True
    try:
        with open("/dev/tty", "rb"):
            return sys.stderr.isatty()
    except OSError:
        return False
