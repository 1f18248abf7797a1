import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.engines.registry import install_builtin
from ontoshell.postgres.connecting import connect
from tests.support.servers import new_database, open_engine

# Settings that users' servers really have, and that must change no answer.
AWKWARD_SETTINGS = (
    "-c search_path= -c standard_conforming_strings=off -c TimeZone=Asia/Seoul -c DateStyle=German"
    " -c IntervalStyle=sql_standard"
)


@pytest.fixture(scope="module")
def graph(server):
    """An engine that the tests of one module share."""
    with new_database(server) as conninfo:
        conninfo = make_conninfo(conninfo, options=AWKWARD_SETTINGS)
        with connect(conninfo) as connection:
            install_builtin(connection)
        with open_engine(conninfo) as engine:
            yield engine


@pytest.fixture
def column(graph):
    return lambda query, **parameters: [value for (value,) in graph.run("default", query, parameters)]


@pytest.fixture
def evaluate(column):
    def value(expression, **parameters):
        (result,) = column(f"RETURN {expression}", **parameters)
        return result

    return value
