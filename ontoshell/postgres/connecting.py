"""Opening connections, and saying in one sentence why one could not be opened."""

import os
import re
from typing import Any, TypeAlias

import psycopg
from psycopg.conninfo import conninfo_to_dict

from ontoshell.model.errors import ConnectionFailed, PasswordNeeded, UsageError

Connection: TypeAlias = psycopg.Connection[tuple[Any, ...]]

_CONNECT_TIMEOUT_SECONDS = 10

# libpq gives no SQLSTATE for a failed connection, so its words are all there is to go by.
_REMEDIES = (
    ("password authentication failed", "Check the user and the password."),
    ("database .* does not exist", "Check the database's name, or create it with createdb."),
    ("role .* does not exist", "Name an existing user in the DSN or in PGUSER."),
    ("permission denied for database", "Ask its owner for the CONNECT right."),
    ("pg_hba.conf", "Ask the server's operator to admit this user and host."),
    ("resolve host|translate host name", "Check the host's name."),
    ("refused|No such file|timeout|unreachable", "Check the host and port, and that the server is running."),
    ("starting up|shutting down|recovery mode|not yet accepting|too many", "Try again in a moment."),
)


def parse_conninfo(conninfo: str) -> dict[str, str]:
    if re.match(r"(neo4j|bolt)(\+\w+)?://", conninfo, re.IGNORECASE):
        raise UsageError(
            "That is a Neo4j address, and ontoshell connects to PostgreSQL. "
            "Give a URI such as postgresql://user@host/database, or embedded:DIR."
        )
    try:
        return {key: str(value) for key, value in conninfo_to_dict(conninfo).items()}
    except (psycopg.ProgrammingError, UnicodeError):
        # libpq's message quotes the text, which may hold a password.
        raise UsageError(
            "The DSN is not valid. Give a URI such as postgresql://user@host/database, key=value pairs, "
            "@NAME or embedded:DIR."
        ) from None


def connect(conninfo: str, password: str | None = None) -> Connection:
    """A connection in autocommit. Its placeholders are `$1`, `$2`, …, so `%` in SQL is plain text."""
    options = {"fallback_application_name": "ontoshell", **parse_conninfo(conninfo)}
    options["client_encoding"] = "UTF8"
    if "PGCONNECT_TIMEOUT" not in os.environ:
        options.setdefault("connect_timeout", str(_CONNECT_TIMEOUT_SECONDS))
    if password is not None:
        options["password"] = password
    try:
        return psycopg.connect(
            psycopg.conninfo.make_conninfo(**options), autocommit=True, cursor_factory=psycopg.RawCursor
        )
    except psycopg.Error as error:
        raise describe_failure(str(error)) from None


def describe_failure(libpq_message: str) -> ConnectionFailed:
    cause = libpq_message.strip().splitlines()[0]
    cause = re.sub(r"^connection (failed|is bad): |FATAL: +", "", cause).rstrip(".")
    # A password with a bare "@" in a URI leaves its tail in the host's name.
    cause = re.sub(r"""(?<=['"])[^'"]*@""", "…@", cause)
    if "no password supplied" in cause:
        return PasswordNeeded("The server asks for a password. Give it in PGPASSWORD or in ~/.pgpass.")
    remedy = next((text for pattern, text in _REMEDIES if re.search(pattern, cause)), "Check the DSN.")
    return ConnectionFailed(f"Cannot connect: {cause}. {remedy}")
