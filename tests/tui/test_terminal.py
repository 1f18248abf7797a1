"""The installed command in a real pseudo-terminal, read through a terminal emulator."""

import base64
import os
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager, suppress

import pexpect
import pyte
import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.config.folders import state_folder
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from tests.cli.servers import PASSWORD, asking_for_a_password
from tests.support.servers import QUICK_SETTINGS, wait_until
from tests.tui.driver import CARTESIAN, stored

F3, F5, CTRL_A, CTRL_N, CTRL_Q, CTRL_T = "\x1bOR", "\x1b[15~", "\x01", "\x0e", "\x11", "\x14"
BEGIN, COMMIT, LEFT = "\x1bs", "\x1bc", "\x1b[D"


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
            wait_until(lambda: all(text in self.read() for text in texts))
        except AssertionError:
            raise AssertionError(f"{texts} never showed:\n{self.read()}") from None

    def write(self, text):
        self.process.send(f"{CTRL_A}\x7f{text}")
        self.sees(text)

    def exit_code(self):
        wait_until(lambda: self.read() and not self.process.isalive())
        self.read()
        return self.process.exitstatus


@contextmanager
def terminal(dsn, *options, ready=("F5 Run", "idle"), program=("-m", "ontoshell")):
    environment = os.environ | {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
    process = pexpect.spawn(
        sys.executable, [*program, "connect", dsn, *options], dimensions=(24, 80), env=environment
    )
    try:
        opened = Terminal(process)
        opened.sees(*ready)
        yield opened
    finally:
        process.close(force=True)


def terminal_of(pid):
    return subprocess.check_output(["ps", "-o", "tty=", "-p", str(pid)], text=True).strip()


def drafts():
    return state_folder().glob("drafts/*.json")


def postmaster(folder):
    return next(folder.rglob("postmaster.pid")).read_text().split()[0]


def test_the_guard_the_grid_and_transactions_in_tabs(either_company):
    with terminal(either_company) as term:
        term.write(CARTESIAN)
        term.sees("Would be held back", "exactly 1,600 rows", "cartesian-product", "◆")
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


def test_an_alt_key_is_known_without_a_pause_after_it(builtin_database):
    with terminal(builtin_database) as term:
        term.write("RETURN 7000 + 1")
        term.process.send(f"{BEGIN}{LEFT}2")
        term.sees("RETURN 7000 + 21 ", "in transaction")


def test_after_kill_9_the_text_and_the_data_are_back_and_the_server_is_reused_then_stopped(server_folder):
    folder = server_folder / "내 그래프"
    with terminal(f"embedded:{folder}") as term:
        term.write("CREATE (:Kept)")
        term.process.send(F5)
        term.sees("1 node created")
        term.write("MATCH (k:Kept) RETURN count(k) + 7000 AS 잃지")
        wait_until(lambda: any("7000 AS \\uc783\\uc9c0" in file.read_text() for file in drafts()))
        server = postmaster(folder)
        term.process.kill(signal.SIGKILL)
    with terminal(f"embedded:{folder}") as term:
        term.sees("+ 7000 AS 잃지")
        term.process.send(F5)
        term.sees("7001")
        assert postmaster(folder) == server
        term.process.send(CTRL_Q)
        assert term.exit_code() == 0
    wait_until(lambda: not list(folder.rglob("postmaster.pid")))


def test_two_first_starts_at_once_share_one_server(server_folder):
    dsn = f"embedded:{server_folder / 'new'}"
    with terminal(dsn, ready=()) as one, terminal(dsn) as other:
        one.sees("F5 Run", "idle")
        one.write("CREATE (:Shared)")
        one.process.send(F5)
        one.sees("1 node created")
        one.process.send(CTRL_Q)
        assert one.exit_code() == 0
        other.write("MATCH (s:Shared) RETURN count(s) + 7000")
        other.process.send(F5)
        other.sees("7001")
        assert "Reconnected" not in other.read()
        other.process.send(CTRL_Q)
        assert other.exit_code() == 0


@pytest.mark.parametrize("ending", ["SIGHUP", "SIGTERM", "closed", "stalled"])
def test_an_ended_terminal_keeps_the_text_drops_the_transaction_and_disconnects(builtin_database, ending):
    with terminal(builtin_database) as term:
        term.process.send(BEGIN)
        term.sees("Transaction opened")
        term.write("CREATE (:Lost)")
        term.process.send(F5)
        term.sees("not committed yet")
        if ending == "stalled":  # Nobody reads what it paints, so its queue of output fills up.
            termios.tcflow(
                stalled := os.open(f"/dev/{terminal_of(term.process.pid)}", os.O_RDWR | os.O_NOCTTY),
                termios.TCOOFF,
            )
            os.close(stalled)
            term.process.send("\x1b[21~" * 200)
        if ending == "closed":
            term.process.send("\x1b[21~" * 200)
            term.process.ptyproc.fileobj.close()
        else:
            term.process.kill(signal.SIGTERM if ending == "SIGTERM" else signal.SIGHUP)
        wait_until(
            lambda: not term.process.isalive() if ending in ("closed", "stalled") else term.exit_code()
        )
        assert term.process.exitstatus == (143 if ending == "SIGTERM" else 129)
        if ending == "SIGTERM":
            assert b"\x1b[?1049l" in term.output
    with connect(builtin_database) as admin:
        others = (
            "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        wait_until(lambda: not admin.execute(others).fetchall())
    assert stored(builtin_database, "MATCH (n) RETURN count(n)") == [[0]]
    with terminal(builtin_database) as term:
        term.sees("CREATE (:Lost)")


@pytest.mark.parametrize("where", ["action_zoom = crash", "action_zoom = work(crash)"])
def test_a_crash_report_shows_no_password(builtin_database, where):
    program = f"""
from textual import work
from ontoshell.cli.main import main
from ontoshell.tui.workspace.workspace import Workspace
async def crash(self):
    held = "hunter" + str(2)
    raise ValueError("postgresql://me:" + held + "@db/x")
Workspace.{where}
main()
"""
    with terminal(builtin_database, program=["-c", program]) as term:
        term.process.send("\x1b[21~")
        assert term.exit_code() == 1
    assert b"ValueError: postgresql://me:***@db/x" in term.output
    assert b"hunter2" not in term.output


def test_the_text_goes_through_the_users_editor(builtin_database, monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i.bak s/1/7000+1/")
    with terminal(builtin_database) as term:
        term.write("RETURN 1")
        term.process.send("\x1bx")
        term.sees("RETURN 7000+1")
        term.process.send(F5)
        term.sees("7001")


@pytest.mark.parametrize(
    ("fault", "remedy"),
    [
        ("host", "Check the host"),
        ("database", "Check the database's name"),
        ("graph", "Choose one of default"),
        ("format", "upgrade ontoshell"),
    ],
)
def test_a_failed_start_is_one_sentence_and_takes_no_screen(builtin_database, tmp_path, fault, remedy):
    if fault == "format":
        with connect(builtin_database) as admin:
            admin.execute("UPDATE ontoshell.format SET version = 99")
    words = {
        "host": [f"host={tmp_path}"],
        "database": [make_conninfo(builtin_database, dbname="absent")],
        "graph": [builtin_database, "--graph", "absent"],
        "format": [builtin_database],
    }
    with terminal(*words[fault], ready=()) as term:
        assert term.exit_code() == 3
    [line] = term.output.decode().splitlines()
    assert remedy in line


def test_a_password_is_asked_for_once_and_never_shown(server_folder):
    with asking_for_a_password(server_folder) as dsn:
        with terminal(dsn, ready=["Password:"]) as term:
            term.process.sendline("hunter3")
            assert term.exit_code() == 3
            assert b"Check the user" in term.output
        with terminal(dsn, ready=["Password:"]) as term:
            term.process.sendline(PASSWORD)
            term.sees("F5 Run", "idle")
            term.process.send(f"{CTRL_N}RETURN 7000 + 1{F5}")
            term.sees("2 default", "7001")
            assert PASSWORD.encode() not in term.output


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
