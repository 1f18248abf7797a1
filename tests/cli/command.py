"""Running the real command, as a shell would."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from typing import NamedTuple

import pexpect

COMMAND = [sys.executable, "-m", "ontoshell"]
PATIENCE = 120  # only ends a test that would otherwise hang

# Otherwise each of some hundred runs would compile the whole package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


def ontoshell(*words, stdin="", cwd=None):
    done = subprocess.run(
        [*COMMAND, *map(str, words)],
        input=stdin.encode() if isinstance(stdin, str) else stdin,
        capture_output=True,
        timeout=PATIENCE,
        cwd=cwd,
    )
    outcome = Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())
    assert "Traceback" not in outcome.err and "has a fault" not in outcome.err, outcome.err
    return outcome


def script(dsn, text, *options):
    """Given on standard input, with jsonl output unless the options choose another."""
    return ontoshell("connect", dsn, "--batch", "--format", "jsonl", *options, stdin=text)


@contextmanager
def started(dsn, *options):
    """A script whose standard input stays open."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    words = [*COMMAND, "connect", dsn, "--format", "jsonl", *options]
    with subprocess.Popen(words, text=True, bufsize=1, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(process, more=""):
    out, err = process.communicate(more, timeout=PATIENCE)
    return Outcome(process.returncode, out, err)


@contextmanager
def on_terminal(*words):
    program = pexpect.spawn(COMMAND[0], [*COMMAND[1:], *map(str, words)], encoding="utf-8", timeout=PATIENCE)
    try:
        yield program
    finally:
        program.close(force=True)


def ended(program):
    """The exit code, and what the terminal got since the last `expect`."""
    program.expect(pexpect.EOF)
    return program.wait(), program.before
