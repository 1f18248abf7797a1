"""The installed command in a real pseudo-terminal, read through a terminal emulator."""

import base64
import os
import signal
import sys
from contextlib import contextmanager, suppress

import pexpect
import pyte

from ontoshell.config.folders import state_folder
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from tests.support.servers import QUICK_SETTINGS, wait_until
from tests.tui.driver import CARTESIAN, stored

F3, F5, CTRL_A, CTRL_N, CTRL_Q, CTRL_T = "\x1bOR", "\x1b[15~", "\x01", "\x0e", "\x11", "\x14"
BEGIN, COMMIT = "\x1bs", "\x1bc"


class Terminal:
    def __init__(self, process):
        self.process = process
        self.output = b""
        self._screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self._screen)

    def read(self):
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            while True:
                self.output += (chunk := self.process.read_nonblocking(65536, timeout=0))
                self._stream.feed(chunk)
        rows = self._screen.buffer
        return "\n".join("".join(rows[y][x].data for x in range(80)) for y in range(24))

    def sees(self, *texts):
        try:
            wait_until(lambda: all(text in self.read() for text in texts), 12)
        except AssertionError:
            raise AssertionError(f"{texts} never showed:\n{self.read()}") from None

    def write(self, text):
        self.process.send(f"{CTRL_A}\x7f{text}")
        self.sees(text)

    def exit_code(self):
        wait_until(lambda: self.read() and not self.process.isalive())
        return self.process.exitstatus


@contextmanager
def terminal(dsn):
    environment = os.environ | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    process = pexpect.spawn(
        sys.executable, ["-m", "ontoshell", "connect", dsn], dimensions=(24, 80), env=environment
    )
    try:
        opened = Terminal(process)
        opened.sees("F5 Run", "idle")
        yield opened
    finally:
        process.close(force=True)


def test_the_guard_the_grid_and_transactions_in_tabs(either_company):
    with terminal(either_company) as term:
        term.write(CARTESIAN)
        term.sees("Would be held back", "about 1,600 rows", "cartesian-product", "◆")
        term.process.send(F5)
        term.sees("Run anyway")
        term.process.send("r\r")
        term.sees("Results 1,600 rows ·")

        term.process.send(BEGIN)
        term.sees("in transaction")
        term.write("CREATE (t:Team {title: '한글'}) RETURN t.title")
        term.process.send(F5)
        term.sees("1 node created", "in transaction")
        term.process.send(F3)
        term.sees("c Copy")
        term.process.send("c")
        term.sees("Copied")
        assert b"\x1b]52;c;" + base64.b64encode("한글".encode()) in term.output

        term.process.send(CTRL_N)
        term.sees("2 default", "Type a statement")
        term.write("MATCH (t:Team) RETURN count(t) + 7000 AS teams")
        term.process.send(F5)
        term.sees("7001")
        term.process.send(CTRL_T + CTRL_Q)
        term.sees("Tab 1 has an open transaction")
        term.process.send("\r")
        wait_until(lambda: "Go back" not in term.read())
        term.process.send(COMMIT)
        term.sees("Committed")
        term.process.send(CTRL_Q)
        assert term.exit_code() == 0
    assert stored(either_company, "MATCH (t:Team) RETURN count(t)") == [[2]]


def test_the_editors_text_comes_back_after_kill_9(builtin_database):
    with terminal(builtin_database) as term:
        term.write("RETURN '잃지 않는다' AS kept")
        wait_until(lambda: any("kept" in file.read_text() for file in state_folder().glob("drafts/*.json")))
        term.process.kill(signal.SIGKILL)
    with terminal(builtin_database) as term:
        term.sees("RETURN '잃지 않는다' AS kept")


def test_quitting_works_while_the_server_does_not_answer(server_folder):
    folder = server_folder / "server"
    with EmbeddedServer(folder, QUICK_SETTINGS) as server, terminal(f"embedded:{folder}") as term:
        term.write("RETURN 1")
        term.sees("Would run")
        with connect(server.conninfo) as connection:
            clients = "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> $1"
            frozen = [pid for (pid,) in connection.execute(clients, [connection.info.backend_pid])]
        for pid in frozen:
            os.kill(pid, signal.SIGSTOP)
        try:
            term.process.send(F5)
            term.sees("running")
            term.process.send(CTRL_Q)
            term.sees("is still running")
            term.process.send("y\r")
            assert term.exit_code() == 0
        finally:
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)
