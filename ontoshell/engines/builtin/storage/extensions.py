"""The optional extensions that make an index faster: pgvector and pg_trgm."""

from contextlib import suppress
from typing import NamedTuple

import psycopg

from ontoshell.postgres.connecting import Connection

_INSTALLED = """
    SELECT extnamespace::regnamespace::text, extversion FROM pg_extension
    WHERE extname = $1 AND has_schema_privilege(extnamespace, 'USAGE')"""

_UNSAFE_PGVECTOR = (
    "The embedded server's extension vector is not used, as it crashes on x86 processors without AVX-512."
)


class Extension(NamedTuple):
    schema: str = ""  # quoted; empty if the extension can't be had
    version: tuple[int, ...] = ()
    remark: str = ""  # a sentence, if it was installed just now or can't be had


def installed(connection: Connection, name: str) -> Extension | None:
    found = connection.execute(_INSTALLED, [name]).fetchone()
    return Extension(found[0], tuple(map(int, found[1].split(".")[:2]))) if found else None


def obtain(connection: Connection, name: str) -> Extension:
    """Install it if need be, and if this user may."""
    from ontoshell.postgres.embedded import is_embedded  # Opening a database should not wait for it.

    if present := installed(connection, name):
        return present
    if name == "vector" and is_embedded(connection):
        # Its x86-64 build has AVX-512 instructions throughout, and a folder may move to any machine.
        return Extension(remark=_UNSAFE_PGVECTOR)
    if not connection.execute("SELECT FROM pg_available_extensions WHERE name = $1", [name]).rowcount:
        return Extension(remark=f"This server lacks the extension {name}.")
    refusals = (
        psycopg.errors.InsufficientPrivilege,
        psycopg.errors.InvalidSchemaName,
        psycopg.errors.FeatureNotSupported,  # by a hosted server's list of allowed extensions
        psycopg.errors.UniqueViolation,  # another session has just installed it
    )
    with suppress(*refusals), connection.transaction():
        connection.execute(f"CREATE EXTENSION IF NOT EXISTS {name}")
    if present := installed(connection, name):
        return present._replace(remark=f"The extension {name} was added to the database.")
    return Extension(
        remark=f"This user may not add or use the extension {name}: have an administrator run "
        f"CREATE EXTENSION {name}, then make the index again."
    )
