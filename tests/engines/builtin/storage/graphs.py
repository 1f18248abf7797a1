"""A graph of a test's own, with short ways to talk to it."""

import uuid
from contextlib import ExitStack

import pytest

from ontoshell.engines.builtin.storage.catalogue import Catalogue
from ontoshell.engines.protocol import RunOptions
from ontoshell.model.errors import OntoshellError
from tests.support.servers import new_database, open_engine


class Client:
    """One session on one graph."""

    def __init__(self, engine, name, conninfo):
        self.engine, self.name, self.conninfo = engine, name, conninfo
        self.options = RunOptions()

    def run(self, query, **parameters):
        return self.engine.run(self.name, query, parameters, self.options)

    def __call__(self, query, **parameters):
        return [tuple(row) for row in self.run(query, **parameters)]

    def column(self, query, **parameters):
        return [value for (value,) in self(query, **parameters)]

    def counters(self, query, **parameters):
        return self.run(query, **parameters).counters

    def error(self, query, **parameters):
        with pytest.raises(OntoshellError) as raised:
            self(query, **parameters)
        return raised.value

    def sql(self, statement, *arguments):
        cursor = self.engine.connection.execute(statement, arguments or None)
        return cursor.fetchall() if cursor.description else None

    def end(self, how):
        self.sql(how)
        self.engine.transaction_ended()

    @property
    def tables(self):
        return Catalogue(self.engine.connection, None).graph(self.name)

    def assert_whole(self):
        """Each label's table is a true copy, and every relationship has both of its ends."""
        tables = self.tables
        for label, table in tables.labels.items():
            master = f"SELECT id, labels, props::text FROM {tables.nodes} WHERE $1 = ANY (labels) ORDER BY id"
            assert self.sql(f"SELECT id, labels, props::text FROM {table} ORDER BY id") == self.sql(
                master, label
            )
        ends = f"SELECT unnest(ARRAY[src, dst]) FROM {tables.relationships}"
        assert self.sql(f"{ends} EXCEPT SELECT id FROM {tables.nodes}") == []


@pytest.fixture(scope="module")
def shared_database(server, builtin_template):
    with new_database(server, builtin_template) as conninfo:
        yield conninfo


@pytest.fixture
def new_session(shared_database):
    """Opens one more session on the test's graph, which must be whole at the end."""
    name = uuid.uuid4().hex
    with open_engine(shared_database) as engine:
        engine.create_graph(name)
        with ExitStack() as stack:
            yield lambda: Client(stack.enter_context(open_engine(shared_database)), name, shared_database)
        if name in engine.graphs():
            Client(engine, name, shared_database).assert_whole()


@pytest.fixture
def graph(new_session):
    return new_session()
