"""Small things that all of storage does with a connection."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from psycopg.pq import TransactionStatus

from ontoshell.postgres.connecting import Connection


def in_transaction(connection: Connection) -> bool:
    return connection.pgconn.transaction_status != TransactionStatus.IDLE


def one_row(connection: Connection, sql: str, arguments: Sequence[object] = ()) -> tuple[Any, ...]:
    """For a query that always gives exactly one."""
    (row,) = connection.execute(sql, arguments).fetchall()
    return row


@contextmanager
def acting_as_owner(connection: Connection) -> Iterator[None]:
    """Inside a transaction, make objects as the role that installed the schema.

    Whoever first uses a label, its table then has the same owner and default privileges as all the others.
    """
    owner, user, role = one_row(
        connection,
        "SELECT pg_get_userbyid(relowner), current_user, current_setting('role') "
        "FROM pg_class WHERE oid = 'ontoshell.format'::regclass",
    )
    if owner == user:
        yield
        return
    connection.execute("SELECT set_config('role', $1, true)", [owner])
    yield  # On a failure, the rollback restores the role.
    connection.execute("SELECT set_config('role', $1, true)", [role])
