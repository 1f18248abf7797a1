"""Transactions for the layers above, mostly to look at a statement without leaving a trace."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from psycopg import IsolationLevel
from psycopg.pq import TransactionStatus

from ontoshell.engines.protocol import Engine
from ontoshell.postgres.errors import translated_errors

_RESET_PLANNER = """
SELECT set_config(name, reset_val, true) FROM pg_settings
WHERE source = 'session' AND starts_with(name, 'enable_')
"""


@contextmanager
def rolled_back(engine: Engine) -> Iterator[None]:
    with translated_errors(engine.connection), engine.connection.transaction(force_rollback=True):
        yield


@contextmanager
def undone(engine: Engine) -> Iterator[None]:
    """For trying a write. The engine then mends what no rollback undoes, such as a table's row count."""
    with rolled_back(engine):
        yield
    with translated_errors(engine.connection):
        engine.transaction_ended()


@contextmanager
def one_at_a_time(engine: Engine, lock: str) -> Iterator[None]:
    """A transaction that first waits for any other with the same advisory lock."""
    with translated_errors(engine.connection), engine.connection.transaction():
        engine.connection.execute("SELECT pg_advisory_xact_lock(hashtext($1))", [lock])
        yield
    engine.transaction_ended()


@contextmanager
def one_snapshot(engine: Engine) -> Iterator[None]:
    """A read-only transaction, all of whose statements see the database as the first did."""
    connection = engine.connection
    usual = connection.isolation_level, connection.read_only
    connection.isolation_level, connection.read_only = IsolationLevel.REPEATABLE_READ, True
    try:
        with translated_errors(connection), connection.transaction():
            yield
    finally:
        if connection.info.transaction_status == TransactionStatus.IDLE:
            connection.isolation_level, connection.read_only = usual


def shielded(engine: Engine) -> AbstractContextManager[None]:
    """For reads that may fail: an error would abort an open transaction, and there may be none to protect."""
    idle = engine.connection.info.transaction_status == TransactionStatus.IDLE
    return translated_errors(engine.connection) if idle else rolled_back(engine)


@contextmanager
def usual_planner(engine: Engine) -> Iterator[None]:
    """For sampling a graph by index probes, which take minutes after `:set enable_indexscan off`."""
    with rolled_back(engine):
        engine.connection.execute(_RESET_PLANNER)
        yield


def set_locally(engine: Engine, name: str, value: str | None) -> None:
    """Change a PostgreSQL setting until the rollback. None is its default."""
    engine.connection.execute("SELECT set_config($1, $2, true)", (name, value))
