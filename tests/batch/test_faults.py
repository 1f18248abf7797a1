import os
import signal
from contextlib import suppress

import pytest

from ontoshell.postgres.connecting import connect
from tests.cli.command import ended, finished, on_terminal, script, started
from tests.support.servers import open_engine, wait_until

ENDLESS = f"MATCH {', '.join(f'({name}:Many)' for name in 'abcdefg')} RETURN count(*) AS n;\n"
NUMBERS = "MATCH (p:P) RETURN p.n AS n ORDER BY n;\n"
OTHERS = "FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
BUSY = f"{OTHERS} AND leader_pid IS NULL AND state = 'active' AND query_start < now() - interval '1s'"


@pytest.fixture
def admin(dsn):
    with open_engine(dsn) as engine:
        engine.load("default", [("Many", {"n": n}) for n in range(100)], [], lambda _: None)
    with connect(dsn) as connection:
        yield connection


def wait_for(admin, backends):
    wait_until(lambda: admin.execute(f"SELECT 1 {backends}").fetchall())


def kill(admin, backends=OTHERS):
    admin.execute(f"SELECT pg_terminate_backend(pid, 30000) {backends} AND backend_type = 'client backend'")


def send_and_wait(process, text):
    process.stdin.write(f"{text}RETURN 0 AS done;\n")
    assert process.stdout.readline() == '{"done":0}\n'


def test_a_backend_killed_while_idle_is_replaced_with_the_same_graph_and_limits(dsn, admin):
    script(dsn, ":graphs create other\n:use other\nCREATE (:P {n: 1})")
    with started(dsn, "--timeout=2s", "--force") as process:
        send_and_wait(process, ":use other\n")
        kill(admin)
        outcome = finished(process, f"{NUMBERS}:use default\n{ENDLESS}")
    assert outcome.rows == [{"n": 1}]
    assert "Reconnected" in outcome.err
    assert "timeout" in outcome.err


def test_a_lost_transaction_never_goes_on_in_autocommit(dsn, admin):
    with started(dsn, "--fail-at-end") as process:
        send_and_wait(process, ":begin\nCREATE (:P {n: 1});\n")
        kill(admin)
        outcome = finished(
            process, f"CREATE (:P {{n: 2}}); CREATE (:P {{n: 3}});\n:commit\nCREATE (:P {{n: 4}});{NUMBERS}"
        )
    assert (outcome.code, outcome.rows) == (3, [{"n": 4}])
    assert "transaction was lost" in outcome.err


def test_a_backend_killed_mid_query_exits_3(dsn, admin):
    with started(dsn, "--force") as process:
        process.stdin.write(ENDLESS)
        wait_for(admin, BUSY)
        kill(admin, BUSY)
        code, out, err = finished(process, "RETURN 1")
    assert (code, out) == (3, "")
    assert "connection was lost" in err


def test_a_backend_killed_mid_commit_has_an_unknown_outcome(builtin_database):
    script(builtin_database, "CREATE (:P {n: 1})")
    with connect(builtin_database) as admin, started(builtin_database) as process:
        admin.execute(
            "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(100); END';"
            "CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON ontoshell.g1_node INITIALLY DEFERRED "
            "FOR EACH ROW EXECUTE FUNCTION stall()"
        )
        process.stdin.write(":begin\nCREATE (:P {n: 2});\n:commit\n")
        wait_for(admin, f"{OTHERS} AND wait_event = 'PgSleep'")
        kill(admin)
        code, _, err = finished(process)
    assert code == 3
    assert "outcome of the commit is unknown" in err


def test_an_interrupt_frees_the_server_and_exits_130(dsn, admin):
    with started(dsn, "--force", "--fail-at-end") as process:
        process.stdin.write(f":begin\nCREATE (:P {{n: 1}});\n{ENDLESS}:commit\nCREATE (:P {{n: 2}});\n")
        wait_for(admin, BUSY)
        process.send_signal(signal.SIGINT)
        code, _, err = finished(process)
    assert code == 130
    assert "<stdin>:3:1: error: Interrupted" in err
    wait_until(lambda: not admin.execute(f"SELECT 1 {BUSY}").fetchall())
    assert script(dsn, NUMBERS).rows == []


def test_an_interrupt_while_waiting_for_input_exits_130(builtin_database):
    with started(builtin_database) as process:
        send_and_wait(process, "")
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130


def test_a_long_script_shows_progress_on_a_terminal(dsn, admin, tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    (tmp_path / "long.cypher").write_text("RETURN 1;\n" + ENDLESS)
    monkeypatch.chdir(tmp_path)
    with on_terminal("connect", dsn, "--force", "-f", "long.cypher") as program:
        program.expect(r"\d+% .* long.cypher, line 2")
        program.sendintr()
        assert ended(program)[0] == 130


def test_a_killed_embedded_server_is_started_again_and_loses_only_the_open_transaction(server_folder):
    folder = server_folder / "server"
    with started(f"embedded:{folder}", "--fail-at-end") as process:
        send_and_wait(process, "CREATE (:P {n: 1});\n:begin\nCREATE (:P {n: 2});\n")
        pid, _, _, _, sockets, *_ = (folder / "pgdata/postmaster.pid").read_text().splitlines()
        with connect(f"host={sockets} user=ontoshell dbname=postgres") as witness:
            backends = [backend for [backend] in witness.execute(f"SELECT pid {OTHERS}")]
        for each in (int(pid), *backends):
            with suppress(ProcessLookupError):
                os.kill(each, signal.SIGKILL)
        outcome = finished(process, f"CREATE (:P {{n: 3}});\n:commit\n{NUMBERS}")
    assert (outcome.code, outcome.rows) == (3, [{"n": 1}])
    assert "transaction was lost" in outcome.err
    assert not (folder / "pgdata/postmaster.pid").exists()


def test_a_deadlock_is_explained(builtin_database):
    script(builtin_database, "CREATE (:P {n: 1}), (:P {n: 2})")
    touch = "MATCH (p:P {{n: {}}}) SET p.seen = true;\n"
    with started(builtin_database) as one, started(builtin_database) as other:
        send_and_wait(one, ":begin\n" + touch.format(1))
        send_and_wait(other, ":begin\n" + touch.format(2))
        one.stdin.write(touch.format(2) + ":commit\n")
        winner, loser = sorted([finished(other, touch.format(1) + ":commit\n"), finished(one)])
    assert (winner.code, loser.code) == (0, 1)
    assert "Deadlock: this transaction and another" in loser.err
    assert "rolled back" in loser.err


def test_a_script_never_waits_for_ever_on_its_own_other_session(builtin_database):
    touch = "MATCH (p:P) SET p.n = 2;\n"
    code, _, err = script(builtin_database, f"CREATE (:P {{n: 1}});\n:begin\n{touch}:sessions two\n{touch}")
    assert code == 1
    assert "<stdin>:5:1: error:" in err
    assert "ession 1" in err


def test_text_past_the_limits_is_refused_in_a_sentence(builtin_database):
    code, _, err = script(builtin_database, f"RETURN {'[' * 100_000}{']' * 100_000}")
    assert (code, len(err.splitlines())) == (1, 3), err
    assert "nest" in err
