import pytest

from tests.support.random_statements import GRAPH_SETUP
from tests.support.servers import ONTOLOGICAL_DSN, new_database, open_engine


@pytest.fixture(scope="package")
def shared_engine(ontological_template):
    with new_database(ONTOLOGICAL_DSN, ontological_template) as conninfo, open_engine(conninfo) as engine:
        yield engine


@pytest.fixture
def extension(shared_engine):
    """The engine inside a transaction that is rolled back, which is far quicker than a new database."""
    with shared_engine.connection.transaction(force_rollback=True):
        yield shared_engine


@pytest.fixture(scope="package")
def both(ontological_template, server, builtin_template):
    """Ontological and the built-in engine, each holding the same small graph."""
    with (
        new_database(ONTOLOGICAL_DSN, ontological_template) as theirs,
        new_database(server, builtin_template) as ours,
        open_engine(theirs) as extension,
        open_engine(ours) as builtin,
    ):
        for engine in (extension, builtin):
            engine.connection.execute("SET jit = off")
            engine.run("default", GRAPH_SETUP, {}).close()
        yield extension, builtin
