import pytest

from ontoshell.engines.exact.functions import install_functions
from tests.support.random_statements import GRAPH_SETUP
from tests.support.servers import ONTOLOGICAL_DSN, new_database, open_engine


@pytest.fixture(scope="package")
def shared_host(ontological_template):
    with new_database(ONTOLOGICAL_DSN, ontological_template) as conninfo, open_engine(conninfo) as engine:
        install_functions(engine.connection)
        yield engine


@pytest.fixture
def host(shared_host):
    """Ontological with our functions, in a transaction that is rolled back once its integrity is checked."""
    with shared_host.connection.transaction(force_rollback=True):
        yield shared_host
        assert shared_host.connection.execute("SELECT * FROM og_check_integrity()").fetchall() == []
    shared_host.transaction_ended()


@pytest.fixture
def exact(host):
    return host.exact


@pytest.fixture(scope="package")
def standard(server, builtin_template):
    """The built-in engine, with an empty graph "default", and "random" for the random statements."""
    with new_database(server, builtin_template) as conninfo, open_engine(conninfo) as engine:
        engine.create_graph("random")
        engine.run("random", GRAPH_SETUP, {}).close()
        yield engine
