"""PostgreSQL's errors in Cypher's words, with openCypher's name for each as its kind."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg

from ontoshell.model.errors import OntoshellError, StatementError, Unsupported
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import is_too_long_for_index, translate

_RAISED_BY_HELPERS = "22Y00"
_TOO_LARGE = "The statement is too large for PostgreSQL to plan. Split it, or pass its data as a parameter."

# SQLSTATE, a pattern for the C function that raised it, openCypher's kind, and our message with `{}` for
# PostgreSQL's, which may be in any language.
_WORDINGS = (
    ("22012", "", "DivisionByZero", "Division by zero."),
    (
        "22003",
        "int[24]?8|int64|toi8",
        "IntegerOverflow",
        "Integer overflow: the result does not fit in 64 bits.",
    ),
    (
        "22003",
        "float_overflow",
        "FloatingPointOverflow",
        "A float in the calculation became too large to hold.",
    ),
    ("22003", "", "NumberOutOfRange", "A number is out of range: {}."),
    ("2201B", "", "InvalidArgumentValue", "The pattern after =~ is refused: {}."),
    ("22P02", "json", "InvalidArgumentValue", "The text is not valid JSON."),
    ("22008", "", "InvalidArgumentValue", "A date or time is out of range: {}."),
    ("54011", "", "TooLarge", _TOO_LARGE),
    ("54000", "", "TooLarge", "A value is larger than PostgreSQL can hold: {}."),
)


def worded(error: psycopg.Error, connection: Connection) -> OntoshellError:
    cause = (error.diag.message_primary or "").rstrip(".")
    if error.sqlstate == _RAISED_BY_HELPERS:
        kind = error.diag.message_detail or ""
        return (Unsupported if kind == "Unsupported" else StatementError)(
            error.diag.message_primary or "", kind=kind
        )
    if is_too_long_for_index(error):
        return StatementError(
            "A value is too long for its index, which holds about 2,700 bytes.", kind="TooLarge"
        )
    if error.sqlstate == "XX000" and "alloc request" in cause:  # internal errors are never translated
        return StatementError("A value is larger than PostgreSQL can hold, which is 1 GB.", kind="TooLarge")
    for state, function, kind, message in _WORDINGS:
        if error.sqlstate == state and re.search(function, error.diag.source_function or ""):
            return StatementError(message.format(cause), kind=kind)
    return translate(error, connection)


@contextmanager
def cypher_errors(connection: Connection) -> Iterator[None]:
    try:
        yield
    except psycopg.Error as error:
        raise worded(error, connection) from error
