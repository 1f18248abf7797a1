"""`:wrap`: a statement as the SQL that an application sends to an extension."""

from ontoshell.cypher.text import blank_prefix
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import StatementError
from ontoshell.session import replies
from ontoshell.session.invocation import Invocation
from ontoshell.session.session import Session


def wrap(call: Invocation) -> replies.Reply:
    return replies.Text(wrapped(call.session, call.statement()))


def wrapped(session: Session, text: str) -> str:
    def ask(engine: Engine, _: bool) -> str:
        if engine.wrapper is None:
            raise StatementError(
                "Only Apache AGE takes Cypher inside SQL. :sql shows what a read becomes here."
            )
        return engine.wrapper.wrapped(session.graph, blank_prefix(text)[1], session.parameters)

    return session.look(ask)
