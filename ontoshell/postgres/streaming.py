"""Reading a result as it arrives, in bounded memory."""

from collections.abc import Generator, Mapping, Sequence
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
    connection: Connection,
    sql: str,
    arguments: Sequence[str | None] = (),
    settings: Mapping[str, str] | None = None,
) -> Generator[list[RawRow], None, None]:
    """Batches of undecoded text cells. It raises psycopg's errors, for the engine to word.

    Closing it early cancels the statement, which aborts an open transaction up to its last savepoint.
    It works below `Cursor.stream`, which would cost a Python call for every row.
    `settings` go in the same round trip, and last until the statement's transaction ends.
    """
    pgconn = connection.pgconn
    rows = Transformer(connection)
    with connection.statement(sql), connection.lock:
        encoded = sql.encode(), [None if text is None else text.encode() for text in arguments]
        has_ended = False
        try:
            if settings:
                _send_after_settings(connection, settings, *encoded)
            else:
                pgconn.send_query_params(*encoded)
            pgconn.set_chunked_rows_mode(_BATCH_ROWS)
            result = connection.wait(_first_chunk(pgconn))
            while result:
                rows.set_pgresult(result, set_loaders=False)
                # The binary loader for bytea hands over any cell as it is.
                rows.set_loader_types([_BYTEA] * result.nfields, pq.Format.BINARY)
                yield rows.load_rows(0, result.ntuples, tuple)
                result = connection.wait(_next_chunk(pgconn))
            has_ended = True
        except psycopg.Error as error:
            has_ended = error.pgresult is not None
            raise
        finally:
            if not has_ended and pgconn.transaction_status == pq.TransactionStatus.ACTIVE:
                cancel(connection)
            _drain(connection)


def cancel(connection: Connection) -> None:
    """Ask the server to stop what the connection is running. Any thread may call it."""
    with suppress(psycopg.Error):
        connection.cancel_safe(timeout=2)


def _send_after_settings(
    connection: Connection, settings: Mapping[str, str], sql: bytes, arguments: Sequence[bytes | None]
) -> None:
    """The statements of a pipeline share a transaction. Only the last one's results are left to read."""
    pgconn = connection.pgconn
    calls = ", ".join(f"set_config(${at}, ${at + 1}, true)" for at in range(1, 2 * len(settings), 2))
    pgconn.enter_pipeline_mode()
    pgconn.send_query_params(
        f"SELECT {calls}".encode(), [s.encode() for pair in settings.items() for s in pair]
    )
    pgconn.send_query_params(sql, arguments)
    pgconn.pipeline_sync()
    connection.wait(generators.send(pgconn))
    while result := connection.wait(generators.fetch(pgconn)):
        if result.status == pq.ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result)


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
    pgconn = connection.pgconn
    with suppress(psycopg.OperationalError):
        while pgconn.transaction_status == pq.TransactionStatus.ACTIVE:
            connection.wait(generators.fetch(pgconn))
        if pgconn.pipeline_status:
            pgconn.exit_pipeline_mode()
