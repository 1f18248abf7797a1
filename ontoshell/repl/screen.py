"""The terminal between prompts: long output through a pager, and questions."""

import os
import shutil
import signal
import subprocess
import sys
import termios

from prompt_toolkit import prompt
from prompt_toolkit.application import get_app_session
from prompt_toolkit.input.typeahead import clear_typeahead

from ontoshell.model.errors import OntoshellError
from ontoshell.output.highlighting import Language, highlighted
from ontoshell.output.text import is_prose, width

_NOT_STARTED = (126, 127)  # a shell's exit codes for a command that it could not run
_LINES_FOR_THE_PROMPT = 4


class Leave(BaseException):
    def __init__(self, code: int) -> None:
        self.code = code


def show(text: str, *, paged: bool = True, language: Language | None = None) -> None:
    """`text` must be safe already."""
    paged = paged and sys.stdout.isatty() and _overflows(text)
    # A pager of the user's own, or their options for less, may show colours as escapes.
    if sys.stdout.isatty() and not (paged and {"PAGER", "LESS"} & os.environ.keys()):
        text = highlighted(text, language)
    content = (text.removesuffix("\n") + "\n").encode(errors="replace")
    if paged and _page(content):
        return
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
    except OSError as error:  # ending the process over it would cost the user's open transactions
        raise OntoshellError(
            f"The statement ran, but its result was not written: {error.strerror}."
        ) from error


def ask(question: str) -> str | None:
    """The answer in lower case, or None for Ctrl-D. What was typed or pasted earlier is never an answer."""
    termios.tcflush(sys.stdin, termios.TCIFLUSH)
    clear_typeahead(get_app_session().input)
    try:
        return prompt([("bold", f"{question} ")]).strip().lower()
    except KeyboardInterrupt:
        return ""
    except EOFError:
        return None


def ask_password() -> str | None:
    try:
        return prompt("Password: ", is_password=True)
    except (KeyboardInterrupt, EOFError):
        return None


def confirmed(question: str) -> bool:
    return ask(f"{question} [y/N]") in ("y", "yes")


def _overflows(text: str) -> bool:
    size = shutil.get_terminal_size()
    if text.count("\n") > size.lines - _LINES_FOR_THE_PROMPT:
        return True
    # A long sentence may wrap, but wrapped columns can't be read.
    return any(width(line) > size.columns for line in text.split("\n") if not is_prose(line.strip()))


def _page(content: bytes) -> bool:
    command = os.environ.get("PAGER", "less" if shutil.which("less") else "")
    if not command.strip():
        return False
    previous = signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is the pager's while it is open.
    try:
        pager = subprocess.run(
            command, shell=True, input=content, env={"LESS": "-FRSX", **os.environ}, check=False
        )
    finally:
        signal.signal(signal.SIGINT, previous)
    return pager.returncode not in _NOT_STARTED
