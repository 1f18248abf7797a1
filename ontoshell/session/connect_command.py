"""`:connect`, which opens a session on another database beside the ones that are open."""

import re

from ontoshell.config.secrets import without_passwords
from ontoshell.model.errors import Cancelled, ConnectionFailed, OntoshellError, PasswordNeeded
from ontoshell.session.invocation import Invocation, unquoted
from ontoshell.session.replies import Listing, Reply, SwitchSession
from ontoshell.session.session import Session

_ARGUMENTS = re.compile(r"(.*?)(?:\s+--graph[\s=]+(.+))?", re.DOTALL)


def connect(call: Invocation) -> Reply:
    here = call.session
    if not call.argument:
        named = here.database.settings.connections.items()
        rows = [
            (f"@{name}", without_passwords(each.dsn), each is here.database.named) for name, each in named
        ]
        return Listing(("connection", "dsn", "in use"), rows)
    arguments = _ARGUMENTS.fullmatch(call.argument)
    assert arguments
    dsn, graph = unquoted(arguments[1]), arguments[2] and unquoted(arguments[2])
    try:
        return SwitchSession(_session_on(dsn, graph, call))
    except (ConnectionFailed, Cancelled):
        raise
    except OntoshellError as error:
        # Only a failed connection stops every script, whose next statements are not for this database.
        raise ConnectionFailed(error.message) from error


def _session_on(dsn: str, graph: str | None, call: Invocation) -> Session:
    """One that is open there already is used again."""
    here = call.session
    database = here.database.beside(dsn, call.folder)
    for session in database.sessions:
        if isinstance(session, Session) and graph in (None, session.graph):
            return session
    try:
        return database.with_password(lambda: here.open_elsewhere(database, graph), lambda: call.password)
    except OntoshellError as error:
        if not database.sessions:
            database.close()  # which forgets a wrong password
        if isinstance(error, PasswordNeeded) and call.password:
            raise ConnectionFailed(error.message) from error
        raise
