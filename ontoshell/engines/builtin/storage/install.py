"""Making the schema `ontoshell`, and deciding whether this release can use the one that it finds.

Tables and functions are versioned apart. The tables have a format version, and a newer one is refused.
The functions hold no data, so the newest release to connect replaces them, and an older one uses them as is.
"""

import re
import zlib
from functools import cache
from importlib.resources import files

import psycopg

import ontoshell
from ontoshell.compiler.values.install import helper_sql
from ontoshell.engines.builtin.storage.connections import acting_as_owner, one_row
from ontoshell.engines.builtin.storage.graphs import create_graph
from ontoshell.engines.builtin.storage.layout import FORMAT_VERSION
from ontoshell.model.errors import ConnectionFailed
from ontoshell.postgres.connecting import Connection

_OLDEST_SERVER = 15
TAKE_TURNS = "SELECT pg_advisory_xact_lock(hashtext('ontoshell'), 0)"


def is_installed(connection: Connection) -> bool:
    """Raises ConnectionFailed for a schema that this user or this release cannot use."""
    found = connection.execute(
        "SELECT has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') "
        "FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
        "WHERE n.nspname = 'ontoshell' AND c.relname = 'format'"
    ).fetchone()
    if found is None:
        return False
    if not found[0]:
        raise ConnectionFailed(
            "This user may not read the schema ontoshell: ask its owner to grant USAGE on it and SELECT on "
            "its tables, or to make this user a member of the owning role."
        )
    (version,) = one_row(connection, "SELECT version FROM ontoshell.format")
    if version > FORMAT_VERSION:
        raise ConnectionFailed(
            f"This database's graphs are in storage format {version}, and this ontoshell knows only "
            f"{FORMAT_VERSION}: upgrade ontoshell."
        )
    return True


def install(connection: Connection) -> None:
    """Make the schema and the graph `default`, or bring an existing schema's functions up to date."""
    _require_suitable_server(connection)
    with connection.transaction():
        connection.execute(TAKE_TURNS)
        if is_installed(connection):
            upgrade_helpers(connection)
            return
        # An operator may have made the schema for a user who has no right to.
        if not connection.execute("SELECT FROM pg_namespace WHERE nspname = 'ontoshell'").rowcount:
            connection.execute("CREATE SCHEMA ontoshell")
        connection.execute(_script("format_1"))
        connection.execute("INSERT INTO ontoshell.format (version) VALUES (1)")
        add_format_2(connection)
        upgrade_helpers(connection)
        create_graph(connection, "default")


def add_format_2(connection: Connection) -> None:
    connection.execute(_script("format_2"))
    connection.execute("UPDATE ontoshell.format SET version = 2")


def upgrade_helpers(connection: Connection) -> None:
    """Replace the functions, unless they are this release's or a later one's."""
    script = _functions()
    release = [int(number) for number in re.findall(r"\d+", ontoshell.__version__)[:3]]
    arguments = [[*release, FORMAT_VERSION], f"{zlib.crc32(script.encode()):08x}"]
    outdated = "helpers_release <= $1::integer[] AND helpers_digest <> $2"
    if not connection.execute(f"SELECT FROM ontoshell.format WHERE {outdated}", arguments).rowcount:
        return
    try:
        with connection.transaction(), acting_as_owner(connection):
            # The row's lock makes racing sessions take turns, and the second then finds nothing to do.
            claim = f"UPDATE ontoshell.format SET helpers_release = $1, helpers_digest = $2 WHERE {outdated}"
            if connection.execute(claim, arguments).rowcount:
                connection.execute(script)
    except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction):
        raise ConnectionFailed(
            "This database's ontoshell functions are from an earlier release, and this session cannot "
            "replace them: have the schema's owner connect once to the primary server, or run "
            "`ontoshell init` there."
        ) from None


def _require_suitable_server(connection: Connection) -> None:
    major = connection.info.server_version // 10_000
    if major < _OLDEST_SERVER:
        raise ConnectionFailed(
            f"The built-in engine needs PostgreSQL {_OLDEST_SERVER} or later, and this server is {major}."
        )
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        raise ConnectionFailed(
            f"The built-in engine needs a UTF8 database, and this one is {encoding}: "
            "make one with `createdb --encoding UTF8 --template template0`."
        )


@cache
def _functions() -> str:
    return "\n".join([helper_sql(), *map(_script, ("helpers", "facts", "search", "fulltext"))])


def _script(name: str) -> str:
    return (files(__package__) / "sql" / f"{name}.sql").read_text(encoding="utf-8")
