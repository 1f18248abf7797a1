"""Reading a result as it arrives, in bounded memory."""

from collections.abc import Generator, Sequence
from contextlib import suppress
from typing import TypeAlias

import psycopg
from psycopg import generators, pq
from psycopg.abc import PQGen
from psycopg.adapt import Transformer
from psycopg.pq.abc import PGconn, PGresult

from ontoshell.postgres.connecting import Connection

RawRow: TypeAlias = tuple[bytes | None, ...]

_BATCH_ROWS = 500
_BYTEA = psycopg.postgres.types["bytea"].oid


def stream_rows(
    connection: Connection, sql: str, arguments: Sequence[str | None] = ()
) -> Generator[list[RawRow], None, None]:
    """Batches of undecoded text cells. It raises psycopg's errors, for the engine to word.

    Closing it early cancels the statement, which aborts an open transaction up to its last savepoint.
    It works below `Cursor.stream`, which would cost a Python call for every row.
    """
    pgconn = connection.pgconn
    rows = Transformer(connection)
    with connection.statement(sql), connection.lock:
        pgconn.send_query_params(
            sql.encode(), [None if text is None else text.encode() for text in arguments]
        )
        try:
            pgconn.set_chunked_rows_mode(_BATCH_ROWS)
            result = connection.wait(_first_chunk(pgconn))
            while result:
                rows.set_pgresult(result, set_loaders=False)
                # The binary loader for bytea hands over any cell as it is.
                rows.set_loader_types([_BYTEA] * result.nfields, pq.Format.BINARY)
                yield rows.load_rows(0, result.ntuples, tuple)
                result = connection.wait(_next_chunk(pgconn))
        finally:
            if pgconn.transaction_status == pq.TransactionStatus.ACTIVE:
                cancel(connection)
                _drain(connection)


def cancel(connection: Connection) -> None:
    """Ask the server to stop what the connection is running. Any thread may call it."""
    with suppress(psycopg.Error):
        connection.cancel_safe(timeout=2)


def _first_chunk(pgconn: PGconn) -> PQGen[PGresult | None]:
    yield from generators.send(pgconn)
    return (yield from _next_chunk(pgconn))


def _next_chunk(pgconn: PGconn) -> PQGen[PGresult | None]:
    """None once the statement has ended. A chunk always has rows."""
    result: PGresult | None
    while (result := (yield from generators.fetch(pgconn))) and not result.ntuples:
        if result.status == pq.ExecStatus.FATAL_ERROR:
            with suppress(psycopg.OperationalError):
                yield from generators.fetch_many(pgconn)
            raise psycopg.errors.error_from_result(result)
    return result


def _drain(connection: Connection) -> None:
    with suppress(psycopg.OperationalError):
        while connection.wait(generators.fetch(connection.pgconn)):
            pass
