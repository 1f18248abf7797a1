import uuid

import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.engines.registry import install_builtin
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import is_embedded
from tests.engines.builtin.storage.graphs import Client, graph, new_session, shared_database  # noqa: F401
from tests.support.servers import new_database, open_engine, temporary_role

IS_SUPERUSER = "current_setting('is_superuser')::boolean"


@pytest.fixture(scope="module")
def plain_database(server):
    """Its user owns the schema, and may add no extension."""
    with new_database(server) as conninfo, connect(conninfo) as admin, temporary_role(admin) as role:
        admin.execute(f"CREATE SCHEMA ontoshell AUTHORIZATION {role}")
        as_role = make_conninfo(conninfo, options=f"-c role={role}")
        with connect(as_role) as connection:
            install_builtin(connection)
        yield as_role


@pytest.fixture
def plain_graph(plain_database):
    with open_engine(plain_database) as engine:
        engine.create_graph(name := uuid.uuid4().hex)
        yield Client(engine, name, plain_database)


@pytest.fixture
def graph_with(graph):  # noqa: F811
    def given(extension):
        with connect(graph.conninfo) as connection:
            usable = "SELECT FROM pg_available_extensions WHERE name = $1 AND " + IS_SUPERUSER
            if is_embedded(connection) or not connection.execute(usable, [extension]).rowcount:
                pytest.skip(f"the extension {extension} can't be had")
        return graph

    return given
