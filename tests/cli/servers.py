"""Servers that refuse something: one that wants a password, and a replica."""

from contextlib import contextmanager

from psycopg.conninfo import make_conninfo

from ontoshell.engines.registry import install_builtin
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from tests.support.servers import QUICK_SETTINGS, open_engine

PASSWORD = "hunter2"


@contextmanager
def asking_for_a_password(folder):
    """Gives a DSN without it."""
    with EmbeddedServer(folder / "server", QUICK_SETTINGS) as server, connect(server.conninfo) as admin:
        install_builtin(admin)
        admin.execute(f"CREATE ROLE ann LOGIN SUPERUSER PASSWORD '{PASSWORD}'")
        (server.folder / "pgdata/pg_hba.conf").write_text("local all ann scram-sha-256\n")
        admin.execute("SELECT pg_reload_conf()")
        yield make_conninfo(server.conninfo, user="ann")


@contextmanager
def replica(folder, cypher):
    """Gives the DSN of a standby, whose primary ran `cypher`."""
    with EmbeddedServer(folder / "server", QUICK_SETTINGS) as primary:
        with connect(primary.conninfo) as admin:
            install_builtin(admin)
        with open_engine(primary.conninfo) as engine:
            engine.run("default", cypher, {})
    (primary.folder / "pgdata/standby.signal").touch()
    with EmbeddedServer(primary.folder, QUICK_SETTINGS) as standby:
        yield standby.conninfo
