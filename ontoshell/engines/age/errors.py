"""The server's errors in Cypher's terms, and at their place in the user's text.

AGE's own messages are in English on any server. PostgreSQL's are told apart by SQLSTATE and C function.
"""

import re

import psycopg

from ontoshell.cypher import lexer
from ontoshell.engines.age.catalogue import unknown_graph
from ontoshell.engines.age.preparing import Call
from ontoshell.model.errors import Blocked, CypherSyntaxError, OntoshellError, StatementError, Unsupported
from ontoshell.model.findings import Span
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import is_too_long_for_index, translate

NAME_RULE = "has letters, digits and _, and does not start with a digit"

_LABEL_CATALOGUES = ("pg_class_", "pg_type_", "ag_label_")
_OVERTAKEN = re.compile(
    r"Entity failed to be (updated|deleted)|entity failed to be locked|tuple concurrently"
)
_DANGLING = re.compile(
    r"no vertex found|graphid \d+ does not exist|could not find entry|dangling|insert_vertex_edge"
)
_RAW_ID = re.compile(r"^not a common type|unsupported argument type \d{5}|does not exist: .*graphid")
_NO_RECORD = re.compile(r"type with OID \d{10} does not exist")
_SQL_NAMES = re.compile(r"\bag_catalog\.(?:age_)?(?=\w)")


def worded(
    error: psycopg.Error, connection: Connection, text: str = "", call: Call | None = None
) -> OntoshellError:
    """`call` is how `text` was sent."""
    state, message = error.sqlstate or "", error.diag.message_primary or ""
    constraint = error.diag.constraint_name or ""
    if call and (state == "42P07" or (state == "23505" and constraint.startswith(_LABEL_CATALOGUES))):
        return Blocked("Another transaction created the same label meanwhile. Run it again.")
    if _OVERTAKEN.search(message):
        return Blocked("Another transaction changed the same element meanwhile. Run it again.")
    if state == "3F000" and (graph := re.fullmatch(r'graph "(.*)" does not exist', message)):
        return unknown_graph(graph[1])
    if state == "23505":
        return _duplicate(error)
    if is_too_long_for_index(error):
        return StatementError("A value is too long for the index on its property. Shorten it.")
    if _DANGLING.search(message):
        return StatementError(
            "The graph has a relationship whose node is gone, as AGE lets one transaction delete a node "
            f"while another links to it. Delete that row from the type's table in SQL. AGE says: {message}."
        )
    if message.startswith("Cannot delete a vertex that has edge"):
        return StatementError(
            "A node that still has relationships can't be deleted. Use DETACH DELETE.",
            kind="DeleteConnectedNode",
        )
    if _NO_RECORD.match(message):
        return Unsupported("AGE fails on a MERGE after a WITH that groups nodes or makes them distinct.")
    if _RAW_ID.search(message):
        return Unsupported("AGE can't compute with an id here. Pass it through a list, as in [id(n)][0].")
    if message == "label name is invalid":
        return Unsupported(f"On AGE, a label or type {NAME_RULE}.")
    general = translate(error, connection)
    if not isinstance(general, StatementError):
        return general
    span, message = _span(error, text, call), _SQL_NAMES.sub("", general.message)
    if state == "42501" and re.search(r"\bag_(catalog|graph|label)\b", message):
        message = (
            "Permission denied: this user may not read AGE's catalogue. Ask the database's owner to grant "
            "USAGE on the schema ag_catalog, and SELECT on its tables."
        )
    if state == "42601":
        remedy = " Put the pattern in exists()." if message.startswith("Syntax is ambiguous") else ""
        return CypherSyntaxError(f"AGE can't read this. {message}{remedy}", span)
    if state == "0A000":
        return Unsupported(f"AGE refuses this: {message}", span)
    if state == "42883":  # its position is not to be trusted
        return StatementError(message, kind="UnknownFunction")
    if name := re.match(r"could not find rte for (.*)", error.diag.message_primary or ""):
        return StatementError(f"AGE can't see the variable {name[1]} here.", span, kind="UndefinedVariable")
    return StatementError(message, span, kind=general.kind)


def _span(error: psycopg.Error, text: str, call: Call | None) -> Span | None:
    position = error.diag.statement_position
    if not (call and position) or int(position) <= call.offset:
        return None
    at = min(call.position(int(position) - 1), len(text.rstrip()) - 1)
    return next((Span(start, end) for _, _, start, end in lexer.scan(text) if end > at), None)


def _duplicate(error: psycopg.Error) -> StatementError:
    """PostgreSQL's detail is `Key (…)=(values) …`, in any language. Some users may not see it."""
    values = (error.diag.message_detail or "").partition(")=(")[2].rpartition(")")[0]
    return StatementError(
        f"The constraint {error.diag.constraint_name} forbids this: two :{error.diag.table_name} elements "
        f"would have the same value{f', {values}' if values else ''}.",
        kind="ConstraintValidationFailed",
    )
