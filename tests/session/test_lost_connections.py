import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from ontoshell.model.errors import Cancelled, ConnectionLost, StatementError
from ontoshell.postgres.connecting import connect
from ontoshell.session.commands import run_command
from ontoshell.session.locks import lock_holders
from ontoshell.session.session import State
from tests.support.servers import wait_until
from tests.support.sessions import kill_backend, open_session, rows

COUNT = "MATCH (p:P) RETURN count(p) AS n"


def create_and_read(session):
    """On Ontological a label's first reader would otherwise lock out the other session's estimate."""
    rows(session, "CREATE (:P {n: 1})")
    assert rows(session, COUNT) == [(1,)]


def test_an_idle_session_reconnects_with_its_graph_and_limits(dsn):
    with open_session(dsn, timeout=40) as session:
        notices = []
        session.on_notice = notices.append
        for command in (":graphs create other", ":use other", ":set work_mem 7MB"):
            run_command(session, command)
        kill_backend(dsn, session.backend_pid)
        rows(session, "CREATE (:P {n: 1})")
        assert notices == ["Reconnected, with the same graph, role and limits."]
        assert (session.graph, rows(session, COUNT)) == ("other", [(1,)])
        with session.working() as engine:
            limits = "SELECT current_setting('statement_timeout'), current_setting('work_mem')"
            assert engine.connection.execute(limits).fetchall() == [("40s", "7MB")]


def test_a_lost_transaction_is_said_and_not_carried_on(session, dsn):
    session.begin()
    rows(session, "CREATE (:P {n: 1})")
    kill_backend(dsn, session.backend_pid)
    with pytest.raises(ConnectionLost, match="transaction was lost"):
        rows(session, "CREATE (:P {n: 2})")
    assert session.state is State.FAILED
    with pytest.raises(StatementError, match=r"transaction was lost.*:rollback"):
        rows(session, "CREATE (:P {n: 3})")
    session.rollback()
    assert rows(session, COUNT) == [(0,)]


def test_a_commit_on_a_dead_connection_is_known_to_have_failed(session, dsn):
    session.begin()
    rows(session, "CREATE (:P {n: 1})")
    kill_backend(dsn, session.backend_pid)
    with pytest.raises(ConnectionLost, match="nothing was committed"):
        session.commit()
    assert rows(session, COUNT) == [(0,)]


def test_a_write_that_is_cut_off_is_not_repeated(session, dsn):
    create_and_read(session)
    holder = session.open_sibling()
    holder.begin()
    rows(holder, "MATCH (p:P) SET p.n = 2")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(rows, session, "MATCH (p:P) SET p.n = 3")
        wait_until(lambda: lock_holders(session))
        kill_backend(dsn, session.backend_pid)
        with pytest.raises(ConnectionLost, match="outcome of the write is unknown"):
            writing.result()
    holder.rollback()
    assert rows(session, "MATCH (p:P) RETURN p.n AS n") == [(1,)]


def test_a_commit_that_is_cut_off_has_an_unknown_outcome(session, dsn):
    with connect(dsn) as admin, ThreadPoolExecutor() as pool:
        # A deferred check waits at COMMIT for the other transaction's equal row.
        admin.execute("CREATE TABLE gate (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
        admin.execute("BEGIN; INSERT INTO gate VALUES (1)")
        session.begin()
        with session.working() as engine:
            engine.connection.execute("INSERT INTO gate VALUES (1)")
        committing = pool.submit(session.commit)
        wait_until(lambda: lock_holders(session))
        kill_backend(dsn, session.backend_pid)
        with pytest.raises(ConnectionLost, match="outcome of the commit is unknown"):
            committing.result()
    assert session.state is State.IDLE


def test_closing_works_while_a_statement_waits(session):
    create_and_read(session)
    waiter = session.open_sibling()
    session.begin()
    rows(session, "MATCH (p:P) SET p.n = 2")
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(rows, waiter, "MATCH (p:P) SET p.n = 3")
        wait_until(lambda: lock_holders(waiter))
        waiter.close()
        with pytest.raises((Cancelled, ConnectionLost)):
            writing.result()
    assert session.database.sessions == [session]


def test_a_killed_embedded_server_is_started_again(server_folder):
    folder = server_folder / "내 그래프"
    with open_session(f"embedded:{folder}", interactive=True) as session:
        rows(session, "CREATE (:P {n: 1})")
        os.kill(int((folder / "pgdata" / "postmaster.pid").read_text().split()[0]), signal.SIGKILL)

        def count():
            try:
                return rows(session, COUNT)
            except ConnectionLost:
                return None

        before = session.backend_pid
        assert wait_until(lambda: count() == [(1,)] and session.backend_pid != before)
