import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.model.errors import ConnectionFailed, PasswordNeeded, TimedOut, UsageError
from ontoshell.postgres.connecting import connect, describe_failure
from ontoshell.postgres.embedded import EmbeddedServer
from ontoshell.postgres.errors import translated_errors
from ontoshell.postgres.streaming import stream_rows


def test_a_wrong_database_or_host_gets_its_remedy(server, tmp_path):
    with pytest.raises(ConnectionFailed, match=r'database "nope" does not exist\. Check the database'):
        connect(make_conninfo(server, dbname="nope"))
    with pytest.raises(ConnectionFailed, match="Check the host and port"):
        connect(make_conninfo(host=str(tmp_path)))


def test_a_password_is_asked_for_checked_and_never_repeated(server_folder):
    with (
        EmbeddedServer(server_folder / "data", {"fsync": "off"}) as server,
        connect(server.conninfo) as admin,
    ):
        admin.execute("CREATE ROLE guest LOGIN PASSWORD 'sesame'")
        rules = server.folder / "pgdata" / "pg_hba.conf"
        rules.write_text("local all guest scram-sha-256\nlocal all all trust\n")
    with EmbeddedServer(server.folder) as server:
        guest = make_conninfo(server.conninfo, user="guest")
        with pytest.raises(PasswordNeeded):
            connect(guest)
        with pytest.raises(ConnectionFailed, match="Check the user and the password") as wrong:
            connect(guest, "hunter2")
        assert "hunter2" not in wrong.value.message
        with connect(guest, "sesame") as connection:
            assert connection.execute("SELECT current_user").fetchall() == [("guest",)]


@pytest.mark.parametrize(
    "dsn", ["postgresql://me:hunter2%@[", "password=hunter 2hunter", "pg://me:hunter2@x"]
)
def test_a_malformed_dsn_is_not_quoted(dsn):
    with pytest.raises(UsageError, match="not valid") as error:
        connect(dsn)
    assert "hunter" not in error.value.message


@pytest.mark.parametrize("dsn", ["neo4j://localhost:7687", "BOLT+s://me:hunter2@db"])
def test_a_neo4j_address_is_named(dsn):
    with pytest.raises(UsageError, match=r"^That is a Neo4j address") as error:
        connect(dsn)
    assert "hunter" not in error.value.message


def test_a_passwords_tail_in_the_host_is_hidden():
    error = describe_failure('could not translate host name "ter2@db" to address: Name not known')
    assert error.message == (
        'Cannot connect: could not translate host name "…@db" to address: Name not known. '
        "Check the host's name."
    )


def test_rows_stream_as_raw_cells(connection):
    batches = list(
        stream_rows(connection, "SELECT n, '%', NULL FROM generate_series(1, $1::int) n", ["1200"])
    )
    assert len(batches) > 1
    assert [row for batch in batches for row in batch] == [(b"%d" % n, b"%", None) for n in range(1, 1201)]


def test_closing_a_stream_frees_the_connection(connection):
    stream = stream_rows(connection, "SELECT generate_series(1, 100000000000)")
    assert next(stream)[0] == (b"1",)
    stream.close()
    assert connection.execute("SELECT 2").fetchall() == [(2,)]


def test_a_timeout_is_told_from_a_cancel(connection):
    connection.configure({"statement_timeout": "20"})
    with pytest.raises(TimedOut), translated_errors(connection):
        list(stream_rows(connection, "SELECT pg_sleep(60)"))
