"""Real servers and throwaway databases for the tests."""

import os
import time
import uuid
from contextlib import contextmanager

import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.engines.protocol import EngineOptions
from ontoshell.engines.registry import find_engine
from ontoshell.postgres.connecting import connect

AGE_DSN = os.environ.get("ONTOSHELL_TEST_AGE_DSN")
ONTOLOGICAL_DSN = os.environ.get("ONTOSHELL_TEST_ONTOLOGICAL_DSN")
POSTGRES_DSN = os.environ.get("ONTOSHELL_TEST_POSTGRES_DSN")

QUICK_SETTINGS = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


@contextmanager
def new_database(server, template="template0"):
    """`server` is the conninfo of any database on the server."""
    name = f"ontoshell_test_{uuid.uuid4().hex[:12]}"
    with connect(server) as admin:
        admin.execute(f'CREATE DATABASE {name} TEMPLATE "{template}"')
    try:
        yield make_conninfo(server, dbname=name)
    finally:
        with connect(server) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def temporary_role(admin, options=""):
    """The name of a role with no rights, which the user of the connection `admin` may act as."""
    name = f"ontoshell_test_{uuid.uuid4().hex[:12]}"
    admin.execute(f"CREATE ROLE {name} {options}; GRANT {name} TO CURRENT_USER")
    try:
        yield name
    finally:
        admin.execute(f"DROP OWNED BY {name} CASCADE; DROP ROLE {name}")


@contextmanager
def open_engine(conninfo, **options):
    with connect(conninfo) as connection:
        engine = find_engine(connection).open(connection, EngineOptions(lambda: connect(conninfo), **options))
        try:
            yield engine
        finally:
            engine.close()
            connection.close()  # leaving the block would commit an open transaction


def skip_if_an_extension_refuses(engine, text):
    """The built-in engine must take all valid Cypher, so its refusal fails the test."""
    if error := engine.check(text).error:
        if engine.name == "built-in":
            raise error
        pytest.skip(f"{engine.name} refuses the statement")


def wait_until(condition, seconds=60):
    """The condition's first true value. The limit only ends a test that would otherwise hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
