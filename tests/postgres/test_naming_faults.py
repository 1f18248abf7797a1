"""A fault is named for what it is, whatever the server's language, and silence ends with the timeout."""

import subprocess
import threading
from pathlib import Path

import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.model.errors import Cancelled, ConnectionFailed, ConnectionLost, StatementError, TimedOut
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from ontoshell.postgres.errors import translated_errors
from ontoshell.postgres.streaming import cancel
from tests.cli.command import ontoshell, script
from tests.support.networking import Relay, tcp_server
from tests.support.servers import QUICK_SETTINGS
from tests.support.sessions import open_session, rows

ENDLESS = "UNWIND range(1, 99999) AS a UNWIND range(1, 99999) AS b RETURN sum(a % b)"


@pytest.fixture(scope="module", params=["fr_FR", "ko_KR"])
def translated(request, shared_server_folder):
    """The DSN of a server with the built-in engine, which speaks that language. The embedded one can't."""
    builds = sorted(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    catalogues = list(Path("/usr/share/locale", request.param[:2]).glob("LC_MESSAGES/postgres-*.mo"))
    if not (builds and catalogues and Path("/usr/share/i18n/locales", request.param).exists()):
        pytest.skip("Debian's postgresql and locales are not installed")
    locale = f"{request.param}.UTF-8"
    subprocess.run(
        ["localedef", "-i", request.param, "-f", "UTF-8", shared_server_folder / locale], check=True
    )
    with tcp_server(
        shared_server_folder / request.param,
        programs=builds[-1].parent,
        environment=[f"LOCPATH={shared_server_folder}"],
        settings=[f"lc_messages={locale}"],
    ) as dsn:
        assert ontoshell("init", dsn).code == 0
        with (
            connect(dsn) as connection,
            pytest.raises(StatementError) as error,
            translated_errors(connection),
        ):
            connection.execute("TABLE missing")
        assert "does not exist" not in error.value.message
        yield dsn


def test_a_timeout_is_not_taken_for_ctrl_c(translated):
    outcome = script(translated, ENDLESS, "--timeout", "0.5", "--force")
    assert (outcome.code, "ran past its timeout" in outcome.err) == (1, True), outcome.err


def test_a_cancel_is_ours_or_the_servers(translated):
    with connect(translated) as connection:
        timer = threading.Timer(0.2, cancel, [connection])
        timer.start()
        with pytest.raises(Cancelled), translated_errors(connection):
            connection.execute("SELECT pg_sleep(60)")
        timer.join()
        with pytest.raises(TimedOut, match="The server stopped"), translated_errors(connection):
            connection.execute("SELECT pg_cancel_backend(pg_backend_pid()), pg_sleep(60)")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("UNWIND [9223372036854775807] AS n RETURN n + 1", "IntegerOverflow"),
        ("UNWIND [9223372036854775807, 1] AS n RETURN sum(n)", "IntegerOverflow"),
        ("UNWIND [1e308, 1e308] AS n RETURN sum(n)", "FloatingPointOverflow"),
    ],
)
def test_errors_keep_their_kind(translated, text, kind):
    with open_session(translated) as session, pytest.raises(StatementError) as error:
        rows(session, text)
    assert error.value.kind == kind


def test_a_value_too_long_for_its_index_is_named(translated):
    noise = "reduce(s = '', i IN range(1, 900) | s + toString(rand()))"
    outcome = script(translated, f"CREATE INDEX FOR (n:N) ON (n.s); CREATE (:N {{s: {noise}}})")
    assert "too long for the index on its property" in outcome.err


def test_a_refused_login_gets_its_remedy(translated):
    with pytest.raises(ConnectionFailed, match=r"nope.*\. Check the database's name"):
        connect(make_conninfo(translated, dbname="nope"))


@pytest.mark.parametrize("stall_at", [b"pg_backend_pid", b"EXPLAIN", b"COMMIT"])
def test_a_stalled_connection_obeys_the_timeout(builtin_database, stall_at):
    with Relay(builtin_database) as relay:
        relay.stall_at = stall_at
        text = "CREATE (:N);\nMATCH (n:N) RETURN count(n);\n:begin\nCREATE (:N);\n:commit"
        outcome = script(relay.dsn, text, "--timeout", "1")
    assert outcome.code in (1, 3)
    assert "timeout of 1 s" in outcome.err


def test_a_full_disk_is_named_though_the_server_goes_down(server_folder):
    with (
        EmbeddedServer(server_folder / "server", {**QUICK_SETTINGS, "synchronous_commit": "on"}) as server,
        open_session(f"embedded:{server.folder}") as session,
        connect(server.conninfo) as admin,
    ):
        rows(session, "CREATE (:N)")
        [(name,)] = admin.execute("SELECT pg_walfile_name(pg_current_wal_lsn() + 16777216)")
        segment = server.folder / "pgdata/pg_wal" / name
        segment.unlink(missing_ok=True)
        segment.symlink_to("/dev/full")
        admin.execute("SELECT pg_switch_wal()")
        with pytest.raises(ConnectionLost, match="disk is full"):
            rows(session, "CREATE (:N)")
        segment.unlink()
