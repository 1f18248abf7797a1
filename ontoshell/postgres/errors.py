"""Which of our errors a PostgreSQL error is. Engines word their own errors first, and leave the rest here.

The server's messages may be in any language, so they are quoted but never searched. What a SQLSTATE leaves
open is told by the C function that raised the error.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from ontoshell.model.errors import (
    Blocked,
    Cancelled,
    ConnectionLost,
    OntoshellError,
    StatementError,
    TimedOut,
)
from ontoshell.postgres.connection import Connection, StoppedBy
from ontoshell.postgres.waiting import PoolExhausted

_RAISED_BY_OUR_SQL = "22Y00"  # its detail is openCypher's name for the error
_KINDS = {"22003": "IntegerOverflow", "22012": "DivisionByZero"}
_REPLICA = "This server is a read-only replica: to write, connect to its primary."
_READ_ONLY = "This session is read-only: to write, connect as a user who may, and without --read-only."
_REMEDIES = {
    "42501": "Ask the database's owner to grant that right, or connect as another user.",
    "53200": "Ask for less at once, for example with a LIMIT.",
    "54001": "Split the statement into smaller ones.",
}


def translate(error: psycopg.Error, connection: Connection) -> OntoshellError:
    """A `StatementError` has the SQLSTATE as its `kind`, where openCypher has no name for it."""
    state = error.sqlstate or ""
    cause = (error.diag.message_primary or str(error).strip().partition("\n")[0]).rstrip(".")
    if isinstance(error, PoolExhausted):
        return Blocked(str(error))
    if state == "57014":
        if connection.stopped_by is StoppedBy.TIMEOUT:
            return TimedOut("The statement ran past its timeout, and was stopped.")
        if connection.stopped_by is StoppedBy.USER:
            return Cancelled("Cancelled.")
        return TimedOut(f"The server stopped the statement: {cause}.")
    if state == "53100":
        # Where the write-ahead log can't be written, the server goes down.
        full = f"The server's disk is full: {cause}. Free some space there"
        if connection.closed or error.diag.severity_nonlocalized in ("FATAL", "PANIC"):
            return ConnectionLost(f"{full}, as the server has stopped for it.")
        return StatementError(f"{full}, and run the statement again.", kind=state)
    if connection.closed or state.startswith(("08", "57P")):
        return ConnectionLost(f"The connection was lost: {cause}.")
    if state == "55P03":
        return Blocked("Another transaction holds a lock that this needs. Commit it or roll it back.")
    if state == "40P01":
        return Blocked(
            "Deadlock: this transaction and another each waited for a lock that the other held, so the "
            "server stopped this statement. Roll back, let the other finish, and run it again."
        )
    if state == "40001":
        return Blocked("Another transaction changed the same data meanwhile. Roll back, and run it again.")
    if state == "25006":  # the server's words name our SQL, which the user never wrote
        is_replica = connection.info.parameter_status("in_hot_standby") == "on"
        return StatementError(_REPLICA if is_replica else _READ_ONLY, kind=state)
    if state == "42501" and error.diag.source_function == "call_string_check_hook":  # SET ROLE
        message = f"{cause[:1].upper()}{cause[1:]}. This needs membership of that role, so ask for the grant."
        return StatementError(message, kind=state)
    if state == _RAISED_BY_OUR_SQL:
        return StatementError(f"{cause}.", kind=error.diag.message_detail or "")
    message = f"{cause[:1].upper()}{cause[1:]}. {_REMEDIES.get(state, '')}".strip()
    return StatementError(message, kind=_KINDS.get(state, state))


def is_too_long_for_index(error: psycopg.Error) -> bool:
    function = error.diag.source_function or ""
    return error.sqlstate == "54000" and function.startswith(("_bt_check_third_page", "index_form_tuple"))


@contextmanager
def translated_errors(connection: Connection) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise translate(error, connection) from error
