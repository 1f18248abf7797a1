import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from tests.cli.servers import PASSWORD, asking_for_a_password
from tests.support.servers import open_engine, wait_until

F2, F4, F5, UP, CTRL_C, CTRL_D = "\x1bOQ", "\x1bOS", "\x1b[15~", "\x1b[A", "\x03", "\x04"
PRODUCT = "MATCH (a:Person), (b:Person) RETURN a.name, b.name"
SLOW = "UNWIND range(1, 30000) AS a UNWIND range(1, 30000) AS b WITH a + b AS c RETURN max(c);"


def add_people(dsn, count=200):
    with open_engine(dsn) as engine:
        rows = [{"name": f"p{number}"} for number in range(count)]
        engine.run("default", "UNWIND $rows AS r CREATE (:Person {name: r.name})", {"rows": rows})
        engine.run("default", "CREATE (:Person {name: 'Ann'})-[:LEADS]->(:Team {title: 'Ops'})", {})
        engine.refresh_statistics("default")


def jars(dsn):
    with open_engine(dsn) as engine:
        return [n for (n,) in engine.run("default", "MATCH (j:Jar) RETURN j.n AS n ORDER BY n", {})]


def on_others(dsn, what, condition="true"):
    with connect(dsn) as connection:
        return connection.execute(
            f"SELECT {what} FROM pg_stat_activity "
            f"WHERE datname = current_database() AND pid <> pg_backend_pid() AND {condition}"
        ).fetchall()


def wait_for_a_slow_statement(dsn):
    wait_until(lambda: on_others(dsn, "pid", "state = 'active' AND now() - query_start > '0.3 s'"))


def write_settings(home, text):
    (home / "config/ontoshell").mkdir(parents=True)
    (home / "config/ontoshell/settings.toml").write_text(text)


def test_completing_checking_and_running(start, dsn):
    add_people(dsn)
    repl = start(dsn)
    repl.type("MATCH (p:", "Person", "Team")
    repl.type("Per\t)-[:", "LEADS")
    repl.type("\t]->(t:Team)\rRETURN t.", "title")
    repl.type("\t AS team", " read ", "would run", "cost")
    repl.type(";\r", "│ Ops  │", "1 row in")
    repl.at_prompt()
    repl.type(CTRL_D)
    assert repl.exit_code() == 0


def test_an_error_is_underlined_after_korean_text_and_shown_with_a_caret(repl):
    repl.type("RETURN '한글' + nope", "✗ invalid", "nope is not defined")
    assert repl.underlined() == "nope"
    repl.type(F5, "error: The variable nope", "\n" + " " * 18 + "^^^^\n")


def test_the_guard_asks_and_goes_back_by_default(start, dsn):
    add_people(dsn)
    repl = start(dsn)
    repl.type(PRODUCT + ";", "would be held back", "cartesian-product")
    repl.type("\rr\r", "Your choice:")  # The early "r" is no answer.
    repl.type("\r")
    assert repl.at_prompt() == f"default> {PRODUCT};"
    assert "rows in" not in repl.text
    repl.enter("", "Your choice:")
    repl.type("l\r", "1,000 rows in")
    count = "MATCH (a:Person), (b:Person) RETURN count(*) AS n;"
    repl.enter(count, "Your choice:")
    repl.type("d\r", "40401")
    repl.enter(count, "40401")


def test_a_held_write_can_be_previewed_without_effect(start, builtin_database, private_home):
    write_settings(private_home, "[thresholds]\nchanged = 50\n")
    add_people(builtin_database)
    repl = start(builtin_database)
    repl.enter("MATCH (p:Person) DETACH DELETE p;", "large-change", "Your choice:")
    repl.type("p\r", "rolled back: 201 nodes deleted")
    repl.until(lambda: repl.text.count("Your choice:") == 2)
    repl.type("r\r", "\n201 nodes deleted")


def test_a_misreading_runs_only_when_that_is_spelled_out(start, ontological_database):
    add_people(ontological_database, 3)
    repl = start(ontological_database, "--force")
    repl.enter("MATCH (p:Person) WITH p LIMIT 1 DETACH DELETE p;", "misread-", "Your choice:")
    repl.type("r\r", "Type x, run, p or nothing")
    repl.type("run\r", "4 nodes deleted")


def test_one_key_applies_a_fix(start, builtin_database):
    add_people(builtin_database, 1)
    repl = start(builtin_database)
    repl.type("MATCH (p:Persn) RETURN count(p) AS n", "F2 ", "unknown-label")
    repl.type(F2 + F5, "MATCH (p:Person)", "│ 2 │")


def test_an_error_or_cancel_in_a_transaction_costs_one_statement(start, builtin_database):
    repl = start(builtin_database, "--force")
    repl.enter(":begin", "default [tx]>")
    repl.enter(
        "CREATE (:Jar {n: 1}); RETURN 1 / 0; CREATE (:Jar {n: 2});", "still open", "Not run: 1 statement"
    )
    repl.enter(SLOW)
    wait_for_a_slow_statement(builtin_database)
    repl.type(CTRL_C, "Cancelled", "still open")
    repl.enter(":exit", "Leave and roll it back?")
    repl.type("\r")
    assert jars(builtin_database) == []
    repl.enter(":COMMIT", "Committed.")
    assert jars(builtin_database) == [1]
    repl.enter(":exit 7")
    assert repl.exit_code() == 7


def test_a_killed_backend(start, builtin_database):
    repl = start(builtin_database, "--force")
    repl.enter("CREATE (:Jar {n: 1});", "1 node created")
    on_others(builtin_database, "pg_terminate_backend(pid, 5000)")
    repl.enter("RETURN 40 + 2 AS n;", "42", "Reconnected")

    repl.enter(":begin\rCREATE (:Jar {n: 2});", "1 node created")
    repl.enter(SLOW)
    wait_for_a_slow_statement(builtin_database)
    on_others(builtin_database, "pg_terminate_backend(pid, 5000)")
    repl.see("transaction was lost", "default [failed]>")
    repl.enter("CREATE (:Jar {n: 3});", "error: The transaction was lost")
    repl.enter(":rollback", "Rolled back.")
    repl.enter("CREATE (:Jar {n: 4});", "1 node created")
    assert jars(builtin_database) == [1, 4]


def test_a_commit_that_is_cut_off(repl, builtin_database):
    with connect(builtin_database) as admin:
        admin.execute(
            "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); END'"
        )
        for (table,) in admin.execute(
            "SELECT oid::regclass::text FROM pg_class "
            "WHERE relnamespace = 'ontoshell'::regnamespace AND relkind = 'r'"
        ).fetchall():
            admin.execute(
                f"CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON {table} "
                "INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION stall()"
            )
    repl.enter(":begin\rCREATE ();", "1 node created")
    repl.enter(":commit")
    wait_until(
        lambda: on_others(builtin_database, "pg_terminate_backend(pid, 5000)", "wait_event = 'PgSleep'")
    )
    repl.see("The outcome of the commit is")
    repl.enter("MATCH (n) RETURN count(n) AS n;", "│ 0 │")


def test_a_killed_embedded_server_comes_back_and_a_frozen_one_can_be_left(start, server_folder):
    folder = server_folder / "내 그래프"
    repl = start(f"embedded:{folder}")
    repl.enter("CREATE (:Jar {n: 42});", "1 node created")
    killed = int((folder / "pgdata/postmaster.pid").read_text().split()[0])
    os.kill(killed, signal.SIGKILL)
    with EmbeddedServer(folder) as server:
        repl.enter("MATCH (j:Jar) RETURN j.n;", "│  42 │")
        with connect(server.conninfo) as admin:
            backends = admin.execute("SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'")
            frozen = {pid for (pid,) in backends} - {admin.info.backend_pid}
        try:
            for pid in frozen:
                os.kill(pid, signal.SIGSTOP)
            repl.enter("RETURN 1;", "Running")
            repl.type(CTRL_C, "doesn't answer")
            repl.type(CTRL_C)
            assert repl.exit_code() == 130
        finally:
            for pid in frozen:
                os.kill(pid, signal.SIGCONT)


def test_a_wait_for_a_lock_is_named(repl, builtin_database):
    repl.enter("CREATE (:Jar {n: 1});", "1 node created")
    change = "MATCH (j:Jar) SET j.n = j.n + 1"
    with open_engine(builtin_database) as other, other.connection.transaction():
        other.run("default", change, {})
        repl.enter(change + ";", "Waiting for a lock", str(other.connection.info.backend_pid))
    repl.see("1 property set")

    repl.enter(f":begin\r{change};", "1 property set")
    repl.enter(":sessions two", "two:default>")
    repl.enter(change + ";", "a lock that session 1 holds")


def test_text_typed_during_a_statement_waits_at_the_next_prompt(repl, builtin_database):
    repl.enter("CREATE (:Jar {n: 1});", "1 node created")
    change = "MATCH (j:Jar) SET j.n = j.n + 1"
    with open_engine(builtin_database) as other, other.connection.transaction():
        other.run("default", change, {})
        repl.enter(change + ";", "Waiting for a lock")
        repl.type("RETURN 42")
    repl.see("1 property set", "\ndefault> RETURN 42\n")


def test_a_deadlock_is_explained_and_costs_one_statement(repl, builtin_database):
    mark = "MATCH (j:Jar {{n: {}}}) SET j.n = j.n * 10"
    repl.enter("CREATE (:Jar {n: 1}), (:Jar {n: 2});", "2 nodes created")
    repl.enter(f":begin\r{mark.format(1)};", "1 property set")
    with open_engine(builtin_database) as other, ThreadPoolExecutor() as background:
        other.connection.execute("BEGIN")
        other.run("default", mark.format(2), {})
        waiting = background.submit(other.run, "default", mark.format(1), {})
        try:
            # Each side looks for a deadlock once, a second into its wait. After that it is the REPL's turn.
            blocked = "wait_event_type = 'Lock' AND now() - query_start > '1.5 s'"
            wait_until(lambda: on_others(builtin_database, "pid", blocked))
            repl.enter(f"{mark.format(2)};", "Deadlock: this transaction and another", "still open")
            repl.enter(":commit", "Committed.")
            waiting.result()
        finally:
            other.connection.cancel()
    assert jars(builtin_database) == [2, 10]


def test_a_password_is_asked_for_and_kept_for_reconnecting(start, server_folder):
    with asking_for_a_password(server_folder) as dsn:
        wrong = start(dsn, first="Password:")
        wrong.type("hunter3\r")
        assert wrong.exit_code() == 3
        assert b"Check the user and the password, and the database's name." in wrong.raw
        repl = start(dsn, first="Password:")
        repl.type(PASSWORD + "\r", "default>")
        on_others(f"{dsn} password={PASSWORD}", "pg_terminate_backend(pid, 5000)", "usename = 'ann'")
        repl.enter("RETURN 40 + 2 AS n;", "42", "Reconnected")
    assert b"hunter" not in wrong.raw + repl.raw


def test_with_results_sent_to_a_file_the_prompt_stays_on_the_terminal(start, builtin_database, tmp_path):
    repl = start(builtin_database, "--format=csv", results_to=tmp_path / "out")
    repl.enter("RETURN 42 AS n;", "1 row")
    assert (tmp_path / "out").read_text() == "n\n42\n"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_does_not_cost_the_transaction(start, builtin_database):
    repl = start(builtin_database, results_to="/dev/full")
    repl.enter(":begin\rCREATE (j:Jar {n: 1}) RETURN j;", "No space left on device", "still open")
    repl.enter(":commit", "Committed.")
    assert jars(builtin_database) == [1]


def test_psqls_commands_are_understood_or_named(repl):
    repl.enter("\\l", "│ default │")
    repl.enter("\\timing off", "Timing is off.")
    repl.enter("\\z", "There is no command :z.")
    repl.enter(":format csv", "The format is csv.")
    repl.enter("\\x", "The format is vertical.")
    repl.enter("\\x", "The format is csv.")
    repl.enter(":format table", "The format is table.")
    repl.enter("\\x off", "The format is table.")
    repl.enter("\\?", ":exit [CODE]")
    assert max(len(line) for line in repl.text.splitlines() if "│" in line) <= 80
    repl.enter("\\q")
    assert repl.exit_code() == 0


def test_history_is_recalled_and_searched_in_the_next_process(start, builtin_database):
    first = start(builtin_database)
    first.enter("RETURN 6 * 7\rAS answer;", "42")
    first.enter("exit")
    assert first.exit_code() == 0
    second = start(builtin_database)
    second.type("\x12ANSW", "RETURN 6 * 7")
    second.type("\r\r", "42")
    second.enter(":history", "1  RETURN 6 * 7\n      AS answer;")


def test_typed_text_comes_back_after_a_kill(start, builtin_database, private_home):
    first = start(builtin_database)
    first.type("MATCH (half")
    wait_until(lambda: any("(half" in file.read_text() for file in private_home.rglob("*.json")))
    first.child.kill(signal.SIGKILL)
    first.exit_code()
    start(builtin_database).see("default> MATCH (half")


def test_an_unwritable_history_is_a_message(start, builtin_database, private_home):
    (private_home / "state/ontoshell/history.jsonl").mkdir(parents=True)
    repl = start(builtin_database)
    repl.type("RETURN 6 * 7 AS n;\r", "42", "history.jsonl")


def test_vi_keys_and_the_editor(start, builtin_database, private_home):
    write_settings(private_home, 'editing_mode = "vi"\n')
    repl = start(builtin_database, VISUAL="sed -i.old s/7/70/")
    repl.type("RETURN 6 * 79\x1b", "vi normal")
    repl.type("xv", "RETURN 6 * 70")
    repl.type("\r", "420")
    repl.type(F4)
    repl.until(lambda: "vi " not in repl.text)


def test_long_results_are_paged_and_cut_at_the_cap(start, builtin_database, private_home):
    write_settings(private_home, "row_cap = 60\n")
    paged = private_home / "paged"
    repl = start(builtin_database, "--format", "csv", PAGER=f"cat > '{paged}'")
    repl.enter("RETURN 42 AS n;", "n\n42\n")
    repl.enter("UNWIND range(1, 500) AS n RETURN n;", "60 rows", "cut")
    assert paged.read_text().split() == ["n", *map(str, range(1, 61))]


def test_a_script_stops_at_its_first_error(repl, builtin_database, tmp_path):
    (tmp_path / "inner.cypher").write_bytes(
        b"\xef\xbb\xbfCREATE (:Jar {n: $n});\r\nRETURN x;\r\nCREATE (:Jar);"
    )
    (tmp_path / "outer.cypher").write_text(":param n => 2 + 3\n:source inner.cypher\nCREATE (:Jar {n: 9});")
    repl.enter(f":source {tmp_path}/outer.cypher", "inner.cypher:2:8: error", "outer.cypher at line 2")
    assert jars(builtin_database) == [5]

    (tmp_path / "whole.cypher").write_text(":begin\n:source inner.cypher\n:commit")
    repl.enter(f":source {tmp_path}/whole.cypher", "was rolled back")
    repl.enter(":commit", "No transaction is open")
    assert jars(builtin_database) == [5]


def test_the_tuning_loop(start, dsn):
    add_people(dsn)
    repl = start(dsn)
    query = "MATCH (p:Person) WHERE p.name = 'Ann' RETURN p.name"
    repl.enter(f"EXPLAIN {query};", "scan :Person", "share")
    repl.enter(f"PROFILE {query};", "scan :Person", "own time")
    repl.enter(":pin", "Pinned")
    repl.enter(":compare MATCH (p:Person {name: 'p1'}) RETURN p.name", "differ")
    repl.enter("MATCH (p:Person {name: 'nobody'}) RETURN p;", "0 rows", ":why")
    repl.enter(":why", "201")


@pytest.mark.parametrize("environment", [{}, {"NO_COLOR": "1"}])
def test_colour_is_optional_and_data_never_drives_the_terminal(start, builtin_database, environment):
    repl = start(builtin_database, **environment)
    repl.enter(r"RETURN '\u001b]0;' + 'title[red]' AS x;", "]0;title[red]", "1 row")
    assert b"\x1b]0;title" not in repl.raw
    assert (b"38;5;" in repl.raw) is not bool(environment)
