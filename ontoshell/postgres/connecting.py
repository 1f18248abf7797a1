"""Opening connections, and saying in one sentence why one could not be opened."""

import re
from collections.abc import Mapping

import psycopg
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ontoshell.model.errors import ConnectionFailed, PasswordNeeded, UsageError
from ontoshell.postgres.connection import Connection
from ontoshell.postgres.environment import libpq_environment
from ontoshell.postgres.errors import translated_errors
from ontoshell.postgres.login import LoginFailed, log_in

__all__ = ["Connection", "as_conninfo", "connect", "describe_failure", "parse_conninfo"]

# These are libpq's own words, which the bundled libpq never translates. The server's may be in any language.
_REMEDIES = (
    ("translate host name", "Check the host's name."),
    (
        "Connection refused|No such file|timeout expired|unreachable|No route",
        "Check the host and port, and that the server is running.",
    ),
    (
        "session is (not )?read-only|server is (not )?in hot standby",
        "No host in the DSN suits its target_session_attrs.",
    ),
    ("definition of service|service file", "Check the service's name, in the DSN or in PGSERVICE."),
)


def as_conninfo(dsn: str) -> str:
    """As in psql, what is neither a URI nor has an "=" is a database's name.

    A mistyped URI is not, though: an error would quote it, password and all.
    """
    return make_conninfo(dbname=dsn) if re.fullmatch(r"[^=:@\ud800-\udfff]+", dsn) else dsn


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


def connect(
    conninfo: str,
    password: str | None = None,
    *,
    settings: Mapping[str, str] | None = None,
    time_limit: float | None = None,
    use_environment: bool = True,
) -> Connection:
    """`time_limit` is the seconds to wait for any answer. `use_environment` is for PG* variables."""
    options = {"fallback_application_name": "ontoshell", **parse_conninfo(conninfo)}
    options["client_encoding"] = "UTF8"
    if password is not None:
        options["password"] = password
    with libpq_environment(visible=use_environment):
        try:
            connection = Connection(log_in(options))
        except LoginFailed as failure:
            raise _explained(failure, options) from None
    connection.time_limit = time_limit
    try:
        with translated_errors(connection):
            connection.start(settings or {})
    except BaseException:
        connection.close()
        raise
    return connection


def describe_failure(libpq_message: str, otherwise: str = "Check the DSN.") -> ConnectionFailed:
    # Each host that was tried has a line, and hints are indented.
    lines = [line for line in libpq_message.strip().splitlines() if not line[:1].isspace()]
    causes = [re.sub(r"(?<=: )[^:]+: {2}", "", line).rstrip(".") for line in lines]  # without the severity
    # A password with a bare "@" in a URI leaves its tail in the host's name.
    cause = re.sub(r"""(?<=['"])[^'"]*@""", "…@", "; ".join(dict.fromkeys(causes)))
    remedy = next((text for pattern, text in _REMEDIES if re.search(pattern, causes[-1])), otherwise)
    return ConnectionFailed(f"Cannot connect: {cause}. {remedy}")


def _explained(failure: LoginFailed, options: Mapping[str, str]) -> ConnectionFailed:
    if failure.needs_password:
        return PasswordNeeded("The server asks for a password. Give it in PGPASSWORD or in ~/.pgpass.")
    if not failure.refused_by_server:
        return describe_failure(failure.message)
    if failure.used_password:
        remedy = "Check the user and the password, and the database's name."
    elif pq.PGconn.ping(make_conninfo(**{**options, "connect_timeout": "2"}).encode()) == pq.Ping.REJECT:
        remedy = "Try again in a moment."
    else:
        remedy = "Check the database's name and the user, and that the server admits them."
    return describe_failure(failure.message, remedy)
