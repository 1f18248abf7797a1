"""Our SQL functions in a database whose engine is an extension.

They go into the schema `ontoshell` without the table `format`, by which every release knows the built-in
engine. So they change no choice of engine. One more function tells which release wrote them.
"""

import re
import zlib
from contextlib import suppress
from functools import cache

import psycopg

import ontoshell
from ontoshell.compiler.values.install import helper_sql
from ontoshell.engines.exact import FUNCTIONS_MISSING
from ontoshell.model.errors import ConnectionFailed, Unsupported
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors

_OLDEST_SERVER = 15
_STATE = """
SELECT has_schema_privilege(n.oid, 'USAGE'),
       (SELECT prosrc FROM pg_proc WHERE pronamespace = n.oid AND proname = 'exact_version'),
       EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'format')
FROM pg_namespace n WHERE nspname = 'ontoshell'
"""
_MARK = """
CREATE OR REPLACE FUNCTION ontoshell.exact_version() RETURNS text LANGUAGE sql IMMUTABLE AS $$SELECT '{}'$$
"""
_VERSION = re.compile(r"'([\d.]+) \w+'")


def require_functions(connection: Connection) -> None:
    """Those of an earlier release are replaced, where this session may do that."""
    usable, mark, _ = connection.execute(_STATE).fetchone() or (True, None, False)
    if not usable:
        raise Unsupported(
            "Exact mode needs the SQL functions in the schema ontoshell, which this user may not use. Ask "
            "its owner to grant USAGE on it."
        )
    if _is_current(mark):
        return None
    if mark:
        with suppress(ConnectionFailed):
            return install_functions(connection)
    state = "has those of an earlier release" if mark else "lacks them"
    raise Unsupported(
        f"In exact mode this statement needs ontoshell's SQL functions, and this database {state}. "
        "`ontoshell init DSN --exact` puts them in the schema ontoshell.",
        kind=FUNCTIONS_MISSING,
    )


def install_functions(connection: Connection) -> None:
    _require_suitable_server(connection)
    with translated_errors(connection):
        try:
            with connection.transaction():
                _install(connection)
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction) as error:
            raise ConnectionFailed(
                f"This session can't add exact mode's SQL functions: {error.diag.message_primary}. Have the "
                "database's owner run `ontoshell init DSN --exact` on the primary server."
            ) from None


def _install(connection: Connection) -> None:
    connection.execute("SELECT pg_advisory_xact_lock(hashtext('ontoshell'), 0)")
    found = connection.execute(_STATE).fetchone()
    _, mark, has_builtin = found or (True, None, False)
    if _is_current(mark):
        return
    if found is None:
        # The functions hold no data, and run with their caller's rights.
        connection.execute("CREATE SCHEMA ontoshell; GRANT USAGE ON SCHEMA ontoshell TO PUBLIC")
    later = "SELECT FROM ontoshell.format WHERE helpers_release[:3] > $1::integer[]"
    if not (has_builtin and connection.execute(later, [_release(ontoshell.__version__)]).rowcount):
        connection.execute(helper_sql())
    connection.execute(_MARK.format(_version()))


def _is_current(mark: str | None) -> bool:
    """A later release keeps each function callable."""
    found = _VERSION.search(mark or "")
    return found is not None and (
        _version() in found[0] or _release(found[1]) > _release(ontoshell.__version__)
    )


@cache
def _version() -> str:
    release = ".".join(map(str, _release(ontoshell.__version__)))
    return f"{release} {zlib.crc32(helper_sql().encode()):08x}"


def _release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _require_suitable_server(connection: Connection) -> None:
    major, encoding = (
        connection.info.server_version // 10_000,
        connection.info.parameter_status("server_encoding"),
    )
    if major < _OLDEST_SERVER or encoding != "UTF8":
        raise ConnectionFailed(
            f"Exact mode needs a UTF8 database on PostgreSQL {_OLDEST_SERVER} or later, and this one is "
            f"{encoding} on {major}."
        )
