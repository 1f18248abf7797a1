"""What the server or the system won't allow gets one sentence, with the remedy."""

import os
import subprocess

import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.postgres.connecting import connect
from tests.cli.command import COMMAND, script
from tests.cli.servers import replica
from tests.support.servers import temporary_role

NUMBERS = "MATCH (p:P) RETURN p.n AS n ORDER BY n;\n"
WRITES = "CREATE (:P {n: 2});\nCREATE (:New);\n:graphs create other\n"


@pytest.fixture
def newcomer(dsn):
    """A role with no rights, and its DSN."""
    with connect(dsn) as admin, temporary_role(admin) as role:
        yield role, make_conninfo(dsn, options=f"-c role={role}")


def test_a_replica_answers_reads_and_sends_writes_to_its_primary(server_folder):
    with replica(server_folder, "CREATE (:P {n: 1})") as dsn:
        outcome = script(dsn, WRITES + NUMBERS, "--fail-at-end")
    assert (outcome.code, outcome.rows) == (1, [{"n": 1}])
    assert outcome.err.splitlines() == [
        f"<stdin>:{line}:1: error: This server is a read-only replica: to write, connect to its primary."
        for line in (1, 2, 3)
    ]


def test_a_user_without_any_rights_cannot_connect(newcomer):
    code, out, err = script(newcomer[1], "RETURN 1")
    assert (code, out, err.count("\n")) == (3, "", 1)
    assert "owner to grant" in err


@pytest.mark.parametrize("dsn", ["builtin"], indirect=True)
def test_a_reader_is_told_which_right_a_write_needs(dsn, newcomer):
    role, as_reader = newcomer
    script(dsn, "CREATE (:P {n: 1})")
    with connect(dsn) as admin:
        admin.execute(f"GRANT USAGE ON SCHEMA ontoshell TO {role}")
        admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA ontoshell TO {role}")
    outcome = script(as_reader, "CREATE (:P {n: 2});\n" + NUMBERS, "--fail-at-end")
    assert (outcome.code, outcome.rows) == (1, [{"n": 1}])
    [line] = outcome.err.splitlines()
    assert line.startswith("<stdin>:1:1: error: Permission denied")
    assert "owner to grant that right" in line


def test_an_unknown_role_is_a_usage_mistake(dsn):
    code, out, err = script(dsn, "RETURN 1", "--role", "absent")
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert "absent" in err


def test_a_newer_storage_format_is_refused(builtin_database):
    with connect(builtin_database) as admin:
        admin.execute("UPDATE ontoshell.format SET version = 99")
    code, out, err = script(builtin_database, "CREATE (:P)")
    assert (code, out, err.count("\n")) == (3, "", 1)
    assert "storage format 99" in err
    assert "upgrade ontoshell" in err


def written_to(out, dsn, text, *options):
    words = [*COMMAND, "connect", dsn, *options, "-c", text]
    done = subprocess.run(words, stdout=out, stderr=subprocess.PIPE, text=True)
    return done.returncode, done.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("options", "fate", "kept"),
    [
        ("--fail-at-end", " The write itself was committed.", [{"n": 1}]),
        ("--single-transaction", "\nThe transaction was rolled back, and none of it was committed.", []),
    ],
)
def test_a_full_disk_stops_the_script_and_says_what_became_of_the_write(
    builtin_database, options, fate, kept
):
    with open("/dev/full", "wb") as full:
        outcome = written_to(
            full, builtin_database, "CREATE (p:P {n: 1}) RETURN p; CREATE (:P {n: 2})", options
        )
    assert outcome == (1, f"<command>:1:1: error: Cannot write the results: No space left on device.{fate}\n")
    assert script(builtin_database, NUMBERS).rows == kept


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("RETURN 2", (0, "")),
        ("CREATE (:P)", (1, "<command>:2:1: error: The output was closed, so this write was not run.\n")),
    ],
)
def test_a_closed_pipe_is_quiet_unless_it_costs_a_write(builtin_database, rest, expected):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as closed:
        assert written_to(closed, builtin_database, f"RETURN 1;\n{rest}") == expected


@pytest.mark.parametrize("dsn", ["builtin"], indirect=True)
def test_a_readers_role_makes_no_graph_and_no_table(dsn, newcomer):
    role, _ = newcomer
    tables = "SELECT array_agg(tablename ORDER BY tablename) FROM pg_tables WHERE schemaname = 'ontoshell'"
    with connect(dsn) as admin:
        admin.execute(f"GRANT USAGE ON SCHEMA ontoshell TO {role}")
        admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA ontoshell TO {role}")
        before = admin.execute(tables).fetchall()
        text = f"{WRITES}UNWIND [1] AS n CREATE (:A)-[:B]->(:C);\n:begin\nCREATE (:Inside);\n:commit\n"
        outcome = script(dsn, text, "--fail-at-end", "--role", role)
        assert admin.execute(tables).fetchall() == before
    lines = [line.split(":")[1] for line in outcome.err.splitlines() if "error: Permission denied" in line]
    assert (outcome.code, lines) == (1, ["1", "2", "3", "4", "6"])
