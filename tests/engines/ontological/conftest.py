import pytest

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
