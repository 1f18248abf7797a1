"""`:connect`, which opens a session on another database beside the ones that are open."""

import re

from ontoshell.config import ENGINE_KEYS
from ontoshell.config.secrets import without_passwords
from ontoshell.model.errors import Cancelled, ConnectionFailed, OntoshellError, PasswordNeeded
from ontoshell.session.invocation import Invocation, unquoted
from ontoshell.session.replies import Listing, Reply, SwitchSession
from ontoshell.session.session import Session

_OPTION = re.compile(r"\s+--(graph|engine)(?:[\s=]+|$)")


def connect(call: Invocation) -> Reply:
    here = call.session
    if not call.argument:
        named = here.database.settings.connections.items()
        rows = [
            (f"@{name}", without_passwords(each.dsn), each is here.database.named) for name, each in named
        ]
        return Listing(("connection", "dsn", "in use"), rows)
    dsn, *rest = map(unquoted, _OPTION.split(call.argument))
    options = dict(zip(rest[::2], rest[1::2], strict=True))
    engine = options.get("engine", "").lower() or None
    try:
        return SwitchSession(_session_on(dsn, options.get("graph"), engine, call))
    except (ConnectionFailed, Cancelled):
        raise
    except OntoshellError as error:
        # Only a failed connection stops every script, whose next statements are not for this database.
        raise ConnectionFailed(error.message) from error


def _session_on(dsn: str, graph: str | None, engine: str | None, call: Invocation) -> Session:
    """One that is open there already is used again."""
    here = call.session
    if engine not in (None, *ENGINE_KEYS):
        raise ConnectionFailed(f"There is no engine '{engine}'. Choose from {', '.join(ENGINE_KEYS)}.")
    database = here.database.beside(dsn, call.folder, engine)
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
