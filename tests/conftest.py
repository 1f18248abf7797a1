"""Fixtures: a real server, new databases on it, and each engine."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from psycopg.conninfo import conninfo_to_dict

from ontoshell.engines.registry import install_builtin
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from tests.support.servers import (
    AGE_DSN,
    ONTOLOGICAL_DSN,
    POSTGRES_DSN,
    QUICK_SETTINGS,
    new_database,
    open_engine,
)

# A shell's `&` and nohup start the run with these ignored, which the programs under test would inherit.
# A handler is not inherited.
signal.signal(signal.SIGINT, signal.default_int_handler)
if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test sees the user's settings, history or libpq defaults."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    for kind in ("CONFIG", "DATA", "STATE", "CACHE"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
    for name in [name for name in os.environ if name.startswith("PG") or name == "NO_COLOR"]:
        monkeypatch.delenv(name)
    return home


def _server_folder():
    # Not below pytest's own folder, which is closed to the user that a root's server may have to run as.
    folder = Path(tempfile.mkdtemp(prefix="ontoshell_test_"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


server_folder = pytest.fixture(_server_folder, name="server_folder")
shared_server_folder = pytest.fixture(_server_folder, name="shared_server_folder", scope="session")


@pytest.fixture(scope="session")
def server(shared_server_folder):
    """The conninfo of the embedded server, or of the one that ONTOSHELL_TEST_POSTGRES_DSN names."""
    if POSTGRES_DSN:
        yield POSTGRES_DSN
        return
    with EmbeddedServer(shared_server_folder / "server", QUICK_SETTINGS) as embedded:
        yield embedded.conninfo


@pytest.fixture
def database(server):
    """The conninfo of a new, empty database."""
    with new_database(server) as conninfo:
        yield conninfo


@pytest.fixture
def connection(database):
    opened = connect(database)
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def builtin_template(server):
    with new_database(server) as conninfo:
        with connect(conninfo) as connection:
            install_builtin(connection)
        yield conninfo_to_dict(conninfo)["dbname"]


@pytest.fixture
def builtin_database(server, builtin_template):
    """The conninfo of a new database with the built-in engine and the empty graph "default"."""
    with new_database(server, builtin_template) as conninfo:
        yield conninfo


@pytest.fixture(scope="session")
def ontological_template():
    if not ONTOLOGICAL_DSN:
        pytest.skip("ONTOSHELL_TEST_ONTOLOGICAL_DSN is not set")
    with new_database(ONTOLOGICAL_DSN) as conninfo:
        with connect(conninfo) as connection:
            connection.execute("CREATE EXTENSION ontological CASCADE")
        with open_engine(conninfo) as engine:
            engine.create_graph("default")
        yield conninfo_to_dict(conninfo)["dbname"]


@pytest.fixture
def ontological_database(ontological_template):
    """The conninfo of a new database with the extension and the empty graph "default"."""
    with new_database(ONTOLOGICAL_DSN, ontological_template) as conninfo:
        yield conninfo


@pytest.fixture(scope="session")
def age_template():
    if not AGE_DSN:
        pytest.skip("ONTOSHELL_TEST_AGE_DSN is not set")
    with new_database(AGE_DSN) as conninfo:
        with connect(conninfo) as connection:
            connection.execute("CREATE EXTENSION age")
        with open_engine(conninfo) as engine:
            engine.create_graph("default")
        yield conninfo_to_dict(conninfo)["dbname"]


@pytest.fixture
def age_database(age_template):
    """The conninfo of a new database with Apache AGE and the empty graph "default"."""
    with new_database(AGE_DSN, age_template) as conninfo:
        yield conninfo


@pytest.fixture
def age(age_database):
    with open_engine(age_database) as engine:
        yield engine


@pytest.fixture(params=["builtin", "ontological", "age"])
def dsn(request):
    """Runs the test once for each engine."""
    return request.getfixturevalue(f"{request.param}_database")


@pytest.fixture
def builtin(builtin_database):
    with open_engine(builtin_database) as engine:
        yield engine


@pytest.fixture
def ontological(ontological_database):
    with open_engine(ontological_database) as engine:
        yield engine


@pytest.fixture
def engine(dsn):
    with open_engine(dsn) as opened:
        yield opened


@pytest.fixture
def session(dsn):
    """An interactive session, once on each engine."""
    from tests.support.sessions import open_session

    with open_session(dsn, interactive=True, concurrent=True) as opened:
        yield opened
