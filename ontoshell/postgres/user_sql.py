"""Running one statement of SQL that the user wrote, so that it leaves the connection as it found it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from decimal import Decimal
from itertools import chain, count, islice
from typing import Any

import psycopg
from psycopg import generators, pq
from psycopg.adapt import Transformer
from psycopg.pq.abc import PGresult

from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span
from ontoshell.model.values import Row, Value
from ontoshell.postgres.connection import Connection
from ontoshell.postgres.errors import translate
from ontoshell.postgres.streaming import RawRow, stream_rows

# Cypher has values like these. Any other stays PostgreSQL's own text, which loses nothing.
_DECODED = ("bool", "int2", "int4", "int8", "float4", "float8", "numeric", "json", "jsonb", "text", "varchar")
_DECODED_OIDS = {
    oid for kind in map(psycopg.postgres.types.__getitem__, _DECODED) for oid in (kind.oid, kind.array_oid)
}
_SETTINGS = """
SELECT name, pg_catalog.current_setting(name, true)
FROM (SELECT name FROM pg_catalog.pg_settings WHERE source = 'session'
      UNION SELECT pg_catalog.unnest($1::text[])) s
"""


class UserSql:
    """Making one has the server parse the text, which refuses several statements and runs none."""

    def __init__(self, connection: Connection, sql: str) -> None:
        self._connection, self._sql = connection, sql
        self.notices: list[str] = []
        with self._running(), connection.transaction(force_rollback=True):
            connection.pgconn.send_prepare(b"", sql.encode())
            self._answer()
            connection.pgconn.send_describe_prepared(b"")
            shape = self._answer()
        if shape.nparams:
            raise StatementError("SQL takes no parameters here. Write the value in place of $1.")
        fields = range(shape.nfields)
        self.columns = _distinct([(shape.fname(field) or b"").decode() for field in fields])
        self._decoders = [_decoder(connection, shape.ftype(field)) for field in fields]

    def read(self, most: int | None) -> list[Row]:
        """It is rolled back, with any setting that it changed. A write fails with the kind 25006."""
        connection = self._connection
        with self._running(), connection.transaction(force_rollback=True):
            connection.execute("SET LOCAL transaction_read_only = on")
            with closing(stream_rows(connection, self._sql)) as batches:
                return list(map(self._decoded, islice(chain.from_iterable(batches), most)))

    def write(self, most: int | None) -> tuple[list[Row], str]:
        """Its rows, and the server's command tag, such as UPDATE 3."""
        with self._running(), self._connection.transaction():
            before = self._settings()
            cursor = self._connection.execute(self._sql, prepare=False)
            if changed := sorted(name for name, _ in before ^ self._settings()):
                raise StatementError(
                    f"This SQL changes the setting {changed[0]}, so it was undone. Use :set for that."
                )
            result = cursor.pgresult
            assert result
            cells = (
                tuple(result.get_value(row, field) for field in range(result.nfields))
                for row in range(result.ntuples)
            )
            return list(map(self._decoded, islice(cells, most))), cursor.statusmessage or "Done"

    def _settings(self) -> set[tuple[Any, ...]]:
        names = ["role", "session_authorization", *self._connection.settings]
        return set(self._connection.execute(_SETTINGS, [names]))

    def _decoded(self, cells: RawRow) -> Row:
        pairs = zip(self._decoders, cells, strict=True)
        return [None if cell is None else decode(cell) for decode, cell in pairs]

    def _answer(self) -> PGresult:
        result: PGresult = self._connection.wait(generators.execute(self._connection.pgconn))[-1]
        if result.status == pq.ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(result)
        return result

    @contextmanager
    def _running(self) -> Iterator[None]:
        def note(notice: psycopg.errors.Diagnostic) -> None:
            self.notices.append(f"{notice.severity}: {notice.message_primary}")

        self.notices.clear()
        self._connection.add_notice_handler(note)
        try:
            yield
        except psycopg.Error as error:
            ours, diag = translate(error, self._connection), error.diag
            if isinstance(ours, StatementError):
                ours.message = " ".join(filter(None, [ours.message, diag.message_detail, diag.message_hint]))
                if place := int(diag.statement_position or 0):
                    ours.span = Span(place - 1, place)
            raise ours from error
        finally:
            self._connection.remove_notice_handler(note)


def _decoder(connection: Connection, oid: int) -> Callable[[bytes], Value]:
    if oid not in _DECODED_OIDS:
        return bytes.decode
    load = Transformer(connection).get_loader(oid, pq.Format.TEXT).load
    return lambda cell: _value(load(cell))


def _value(loaded: Any) -> Value:
    """A numeric that is no integer, and that a float would change, stays text."""
    if isinstance(loaded, list):
        return list(map(_value, loaded))
    if not isinstance(loaded, Decimal):
        value: Value = loaded
        return value
    if loaded.as_tuple().exponent == 0 and abs(loaded) < 2**63:
        return int(loaded)
    return float(loaded) if Decimal(repr(float(loaded))) == loaded else f"{loaded:f}"


def _distinct(names: Sequence[str]) -> tuple[str, ...]:
    """In JSON, a column would overwrite another of its name."""
    given: dict[str, None] = {}
    for name in names:
        numbered = (each for number in count(2) if (each := f"{name}_{number}") not in names)
        given[next(each for each in chain([name], numbered) if each not in given)] = None
    return tuple(given)
