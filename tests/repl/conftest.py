"""The REPL in a real pseudo-terminal, with the screen as a person would see it."""

import os

import pexpect
import pyte
import pytest

from tests.cli.command import COMMAND
from tests.support.servers import wait_until


class Repl:
    def __init__(self, *arguments, first="default>", results_to=None, **environment):
        self._screen = pyte.Screen(120, 40)
        self._stream = pyte.ByteStream(self._screen)
        self.raw = b""
        words = [*COMMAND, "connect", "--repl", *arguments]
        if results_to:
            words = ["sh", "-c", 'exec "$@" > "$0"', str(results_to), *words]
        self.child = pexpect.spawn(
            words[0],
            words[1:],
            dimensions=(40, 120),
            env={**os.environ, "TERM": "xterm-256color", "PAGER": "", **environment},
        )
        self.child.delaybeforesend = None
        self._screen.write_process_input = self.child.send  # answers requests for the cursor's position
        self.see(first)

    @property
    def text(self):
        try:
            while True:
                chunk = self.child.read_nonblocking(65536, timeout=0)
                self.raw += chunk
                self._stream.feed(chunk)
        except (pexpect.TIMEOUT, pexpect.EOF):
            return "\n".join(line.rstrip() for line in self._screen.display)

    def until(self, condition):
        try:
            return wait_until(condition, 30)
        except AssertionError:
            pytest.fail(f"It never happened. The screen:\n{self.text}")

    def see(self, *texts):
        self.until(lambda: all(text in self.text for text in texts))

    def type(self, keys, *expected):
        self.child.send(keys.encode())
        self.see(*expected)

    def at_prompt(self):
        """The line that the cursor is on, once a prompt is ready."""

        def line():
            shown = self.text.split("\n")
            return (
                shown[-2].endswith(("built-in", "Ontological", "Apache AGE")) and shown[self._screen.cursor.y]
            )

        return self.until(line)

    def enter(self, line, *expected):
        """On a cleared screen, so that nothing earlier can be taken for the reply."""
        self.at_prompt()
        self.type("\x0c")
        self.until(lambda: "ontoshell 0" not in self.text and len(self.text.split("\n")[1]) == 0)
        self.type(line + "\r", *expected)

    def underlined(self):
        _ = self.text
        return "".join(
            cell.data
            for row in self._screen.buffer.values()
            for _, cell in sorted(row.items())
            if cell.underscore
        )

    def exit_code(self):
        self.until(lambda: self.text and not self.child.isalive())
        return self.child.exitstatus


@pytest.fixture
def start():
    started = []

    def start(*arguments, **environment):
        started.append(Repl(*arguments, **environment))
        return started[-1]

    yield start
    for each in started:
        each.child.close(force=True)


@pytest.fixture
def repl(start, builtin_database):
    return start(builtin_database)
