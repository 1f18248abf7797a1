"""Standard error for commands with no screen of their own: messages, and a progress line on a terminal."""

import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Self, TextIO

from ontoshell.output.reports import with_excerpts_fitted
from ontoshell.output.text import bar, clipped, visible, wrapped

_PATIENCE_SECONDS = 1.0  # quicker work shows no progress
_TICK_SECONDS = 0.2
_ERASE_LINE = "\r\x1b[K"
# The terminal's own palette, which suits its background whatever the theme.
_COLORS = {"error": "1;31", "warning": "1;33", "hint": "36"}
_SEVERITY = re.compile(r"^(.*?:\d+:\d+: )?(error|warning|hint):")


def columns_of(stream: TextIO) -> int | None:
    """None unless it is a terminal."""
    return (os.get_terminal_size(stream.fileno()).columns or 80) if stream.isatty() else None


class Console:
    """Progress is drawn only inside its `with` block."""

    def __init__(self, *, wrap: bool = False) -> None:
        self._wrap = wrap
        self._terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._color = self._terminal and not os.environ.get("NO_COLOR")
        self._progress: tuple[str, float | None] | None = None
        self._drawn = False
        self._screen = threading.RLock()
        self._finished = threading.Event()

    def __enter__(self) -> Self:
        if self._terminal:
            threading.Thread(target=self._tick, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self.undisturbed():
            self._finished.set()

    def say(self, text: str) -> None:
        """`text` must be safe already."""
        if columns := columns_of(sys.stderr):
            text = with_excerpts_fitted(wrapped(text, columns) if self._wrap else text, columns)
        if self._color:
            text = _SEVERITY.sub(lambda m: f"{m[1] or ''}\x1b[{_COLORS[m[2]]}m{m[2]}:\x1b[0m", text)
        with self._screen:
            self._erase()
            self._write(text + "\n")

    def show_progress(self, text: str, share: float | None = None) -> None:
        self._progress = text, share

    def hide_progress(self) -> None:
        with self.undisturbed():
            self._progress = None

    @contextmanager
    def undisturbed(self) -> Iterator[None]:
        """For writing something else to the same terminal."""
        with self._screen:
            self._erase()
            yield

    def _tick(self) -> None:
        started = time.monotonic()
        self._finished.wait(_PATIENCE_SECONDS)
        while not self._finished.wait(_TICK_SECONDS):
            with self._screen, suppress(OSError):
                if self._progress and not self._finished.is_set():
                    text, share = self._progress
                    gauge = "" if share is None else f"{share:4.0%} ▕{bar(share, 20)}▏ "
                    line = f"{gauge}{time.monotonic() - started:.0f} s  {visible(text)}"
                    self._write(_ERASE_LINE + clipped(line, (columns_of(sys.stderr) or 80) - 1))
                    self._drawn = True

    def _erase(self) -> None:
        if self._drawn:
            self._drawn = False
            self._write(_ERASE_LINE)

    @staticmethod
    def _write(text: str) -> None:
        with suppress(OSError):  # nobody reading the messages is no reason to stop the work
            sys.stderr.write(text)
            sys.stderr.flush()
