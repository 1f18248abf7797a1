import pytest

from ontoshell.engines.exact.functions import install_functions
from tests.engines.exact.hosts import integrity_faults
from tests.support.random_statements import GRAPH_SETUP
from tests.support.servers import AGE_DSN, ONTOLOGICAL_DSN, new_database, open_engine


@pytest.fixture(scope="package", params=["ontological", "age"])
def shared_host(request):
    template = request.getfixturevalue(f"{request.param}_template")
    server = AGE_DSN if request.param == "age" else ONTOLOGICAL_DSN
    with new_database(server, template) as conninfo, open_engine(conninfo) as engine:
        install_functions(engine.connection)
        yield engine


@pytest.fixture
def host(shared_host):
    """An extension with our functions, in a transaction that is rolled back after an integrity check."""
    with shared_host.connection.transaction(force_rollback=True):
        yield shared_host
        assert integrity_faults(shared_host) == []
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
