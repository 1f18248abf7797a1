"""A DSN reaches the server that psql reaches, and an embedded folder reaches its own server."""

import os
import shutil
import socket
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict

from ontoshell.config.settings import Settings
from ontoshell.model.errors import ConnectionFailed, PasswordNeeded
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from ontoshell.postgres.launching import program
from ontoshell.session.database import Database
from tests.cli.command import ontoshell, script
from tests.support.networking import LOOPBACK, free_port, tcp_server
from tests.support.servers import QUICK_SETTINGS

WHERE = "SELECT current_setting('cluster_name') || '/' || current_database()"
NAMES = ("my.db", "2024_graph", "two words", "it's", "그래프")


@pytest.fixture(scope="module")
def ports(shared_server_folder):
    kinds = {
        "primary": {},
        "reader": {"settings": ["default_transaction_read_only=on"]},
        "locked": {"rules": "host all all all scram-sha-256\n"},
    }
    with ExitStack() as stack:
        silent = stack.enter_context(socket.create_server((LOOPBACK, 0)))
        found = {"down": free_port(), "silent": silent.getsockname()[1]}
        for name, options in kinds.items():
            options["settings"] = [*options.get("settings", ()), f"cluster_name={name}"]
            dsn = stack.enter_context(tcp_server(shared_server_folder / name, **options))
            found[name] = conninfo_to_dict(dsn)["port"]
        with connect(f"host={LOOPBACK} port={found['primary']} user=ann dbname=postgres") as admin:
            for name in NAMES:
                admin.execute(f'CREATE DATABASE "{name}"')
        yield found


@pytest.fixture
def defaults(ports, monkeypatch, tmp_path):
    """PG* variables for the primary, and services for others."""
    services = tmp_path / "services"
    services.write_text(
        f"[reader]\nhost=localhost\nport={ports['reader']}\n"
        f"[both]\nhost={LOOPBACK},{LOOPBACK}\nport={ports['silent']},{ports['reader']}\nconnect_timeout=1\n"
    )
    variables = {"HOST": LOOPBACK, "PORT": ports["primary"], "USER": "ann", "DATABASE": "postgres"}
    for name, value in (variables | {"SERVICEFILE": services}).items():
        monkeypatch.setenv(f"PG{name}", str(value))


def reached_by_psql(dsn):
    done = subprocess.run([program("psql"), "-XwAtc", WHERE, dsn], capture_output=True, text=True)
    return done.stdout.strip() or ("password" if "no password supplied" in done.stderr else "nothing")


def reached(dsn):
    try:
        with Database(dsn, Settings()) as database, database.connect() as connection:
            return connection.execute(WHERE).fetchone()[0]
    except ConnectionFailed as error:
        return "password" if isinstance(error, PasswordNeeded) else "nothing"


@pytest.mark.parametrize(
    ("dsn", "expected"),
    [
        ("service=reader", "reader/postgres"),
        ("postgresql://?service=reader", "reader/postgres"),
        ("service=reader port={primary}", "primary/postgres"),
        ("service=both", "reader/postgres"),
        ("service=unknown", "nothing"),
        ("{two} port={down},{reader}", "reader/postgres"),
        ("{two} port={reader},{primary}", "reader/postgres"),
        ("{two} port={reader},{primary} target_session_attrs=read-write", "primary/postgres"),
        ("{two} port={primary},{reader} target_session_attrs=read-only", "reader/postgres"),
        ("{two} port={primary},{reader} target_session_attrs=prefer-standby", "primary/postgres"),
        ("{two} port={primary},{reader} target_session_attrs=standby", "nothing"),
        ("{two} port={locked},{primary}", "password"),
        ("{two} port={locked},{primary} password=wrong", "nothing"),
        ("{two} port={reader},{primary} dbname=my.db", "nothing"),
        ("port={silent} connect_timeout=1", "nothing"),
        ("connect_timeout=soon", "nothing"),
        *((name, f"primary/{name}") for name in NAMES),
    ],
)
def test_a_dsn_means_what_it_means_to_psql(ports, defaults, dsn, expected):
    dsn = dsn.format(two=f"host={LOOPBACK},{LOOPBACK}", **ports)
    assert (reached(dsn), reached_by_psql(dsn)) == (expected, expected)


def test_pgservice_comes_before_pghost(defaults, monkeypatch):
    monkeypatch.setenv("PGSERVICE", "reader")
    assert (reached(None), reached_by_psql("postgres")) == ("reader/postgres",) * 2


def test_variables_for_other_servers_leave_an_embedded_one_alone(server_folder, monkeypatch):
    variables = {
        "PGSERVICE": "unknown",
        "PGOPTIONS": "-c default_transaction_read_only=on",
        "PGTARGETSESSIONATTRS": "standby",
        "PGREQUIREAUTH": "scram-sha-256",
        "PGREQUIREPEER": "someone",
        "PGSSLMODE": "misspelt",
        "PGTZ": "Asia/Seoul",
    }
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with Database(f"embedded:{server_folder / 'own'}", Settings()) as database, database.connect() as own:
        found = own.execute("SELECT current_setting('timezone'), current_setting('transaction_read_only')")
        assert found.fetchall() == [("UTC", "off")]
        assert {name: os.environ[name] for name in variables} == variables


def test_a_notice_says_when_the_embedded_server_may_be_a_surprise(server_folder, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(server_folder))
    assert "embedded" not in ontoshell("connect", "-c", "RETURN 1").err
    monkeypatch.setenv("PGHOSTADDR", LOOPBACK)
    monkeypatch.setenv("PGPORT", str(free_port()))
    outcome = ontoshell("connect", "-c", "RETURN 1")
    assert outcome.code == 0
    assert "Using the embedded server" in outcome.err and "PGHOSTADDR is set" in outcome.err
    settings = Path(os.environ["XDG_CONFIG_HOME"], "ontoshell/settings.toml")
    settings.parent.mkdir(parents=True, exist_ok=True)
    settings.write_text('default_connection = ""\n')
    assert "default_connection is empty" in ontoshell("connect", "-c", "RETURN 1").err


def test_a_copy_of_a_running_servers_folder_gets_its_own_server(server_folder):
    names = "MATCH (n:N) RETURN n.name AS name ORDER BY name"
    with EmbeddedServer(server_folder / "original", QUICK_SETTINGS) as original:
        assert script(f"embedded:{original.folder}", "CREATE (:N {name: 'both'})").code == 0
        with connect(original.conninfo) as admin:
            admin.execute("CHECKPOINT")
        subprocess.run(["cp", "-a", original.folder, server_folder / "copy"], check=True)
        in_copy = script(f"embedded:{server_folder / 'copy'}", f"CREATE (:N {{name: 'copy'}}); {names}")
        assert in_copy.rows == [{"name": "both"}, {"name": "copy"}]
        assert script(original.conninfo, names).rows == [{"name": "both"}]


def test_a_copy_put_in_the_place_of_a_moved_folder_is_not_taken_for_it(server_folder):
    folder, moved = server_folder / "here", server_folder / "moved"
    with EmbeddedServer(folder, QUICK_SETTINGS) as original:
        folder.rename(moved)
        try:
            subprocess.run(["cp", "-a", moved, folder], check=True)
            with EmbeddedServer(folder, QUICK_SETTINGS) as copy:
                assert copy.conninfo != original.conninfo
        finally:
            shutil.rmtree(folder)
            moved.rename(folder)
        connect(original.conninfo).close()
