import signal

import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.config.folders import settings_file
from ontoshell.postgres.connecting import connect
from tests.cli.command import ended, finished, on_terminal, ontoshell, script, started
from tests.cli.servers import PASSWORD, asking_for_a_password


def has_schema(conninfo):
    with connect(conninfo) as connection:
        return bool(connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = 'ontoshell'").fetchall())


def test_only_init_adds_a_schema_for_a_script(database):
    code, _, err = script(database, "y\n")
    assert code == 3
    assert "ontoshell init" in err
    assert not has_schema(database)
    assert [ontoshell("init", database)[:2] for _ in range(2)] == [(0, ""), (0, "")]
    assert script(database, "RETURN 1 AS n").rows == [{"n": 1}]


@pytest.mark.parametrize(("answer", "code"), [("", 3), ("Yes", 0)])
def test_a_terminal_is_asked_before_a_schema_is_added(database, answer, code):
    with on_terminal("connect", database, "-c", "RETURN 1") as program:
        program.expect_exact("[y/N]")
        program.sendline(answer)
        assert ended(program)[0] == code
    assert has_schema(database) == (code == 0)


def test_the_demo_goes_into_a_database_only_after_a_yes(database):
    words = ("demo", database, "--format=jsonl", "-c", "MATCH (e:Employee) RETURN count(e) > 1000 AS many")
    assert ontoshell(*words).code == 3
    assert not has_schema(database)
    assert ontoshell(*words, stdin="y\n").rows == [{"many": True}]
    assert ontoshell(*words) == (0, '{"many":true}\n', "")


def test_a_missing_password_is_asked_for_on_a_terminal_only(server_folder):
    with asking_for_a_password(server_folder) as dsn:
        code, _, err = script(dsn, "RETURN 1")
        assert code == 3
        assert "PGPASSWORD" in err
        for password, expected_code, expected in ((PASSWORD, 0, "42"), ("hunter3", 3, "Check the user")):
            with on_terminal("connect", dsn, "-c", "RETURN 6 * 7") as program:
                program.expect_exact("Password:")
                program.sendline(password)
                code, shown = ended(program)
            assert code == expected_code
            assert expected in shown
            assert password not in shown


def test_a_wrong_host_database_or_graph_exits_3(builtin_database, tmp_path):
    for words, remedy in (
        ([f"host={tmp_path}"], "Check the host"),
        ([make_conninfo(builtin_database, dbname="absent")], "Check the database's name"),
        ([builtin_database, "--graph", "absent"], "Choose one of default"),
    ):
        code, out, err = ontoshell("connect", *words, "-c", "RETURN 1")
        assert (code, out, err.count("\n")) == (3, "", 1)
        assert remedy in err


def test_the_settings_name_a_default_connection_with_its_limits(builtin_database):
    settings_file().parent.mkdir(parents=True)
    settings_file().write_text(
        f'default_connection = "work"\n[connections.work]\ndsn = "{builtin_database}"\nread_only = true'
    )
    code, out, err = ontoshell("connect", "--format=csv", stdin="RETURN 1 AS n; CREATE (:P)")
    assert (code, out) == (1, "n\n1\n")
    assert "read-only" in err


def test_sigterm_rolls_back_and_stops_the_embedded_server(server_folder):
    folder = server_folder / "내 그래프 2"
    with started(f"embedded:{folder}") as process:
        process.stdin.write("CREATE (:P {n: 1});\n:begin\nCREATE (p:P {n: 2}) RETURN p.n AS n;")
        process.stdin.flush()
        assert process.stdout.readline() == '{"n":2}\n'
        process.send_signal(signal.SIGTERM)
        process.wait()
        assert finished(process).code == 143
    assert not (folder / "pgdata/postmaster.pid").exists()
    assert script(f"embedded:{folder}", "MATCH (p:P) RETURN p.n AS n").rows == [{"n": 1}]
