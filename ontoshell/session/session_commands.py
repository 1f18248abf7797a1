"""The colon commands that change or show a session: its transaction, parameters, graph and settings."""

import re
from pathlib import Path

from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.session.guard import Held
from ontoshell.session.invocation import Invocation, WrongArguments, unquoted
from ontoshell.session.parameters import names_a_file
from ontoshell.session.replies import ConfirmationNeeded, Done, Listing, Reply, ShowSchema, SwitchSession
from ontoshell.session.session import Session


class Refused(OntoshellError):
    """A command that a protected connection holds back."""

    exit_code = Held.exit_code


def begin(call: Invocation) -> Reply:
    call.require_no_argument()
    call.session.begin()
    return Done("Transaction opened.")


def commit(call: Invocation) -> Reply:
    call.require_no_argument()
    counters = call.session.writes.counters()
    call.session.commit()
    return Done("Committed.", counters or None)


def rollback(call: Invocation) -> Reply:
    call.require_no_argument()
    call.session.rollback()
    return Done("Rolled back.")


def param(call: Invocation) -> Reply:
    values = call.session.parameters
    word = call.argument.lower()
    if word in ("", "list"):
        return Listing(("parameter", "value"), list(values.items()))
    if word == "clear":
        values.clear()
        return Done("Parameters cleared.")
    if names_a_file(call.argument):
        from ontoshell.files.json_values import read_parameters

        given = read_parameters(str((call.folder or Path()) / Path(unquoted(call.argument)).expanduser()))
        values.update(given)
    else:
        given = call.session.assign(call.argument)
    names = ", ".join(f"${name}" for name in given)
    return Done(f"Set {names or 'nothing'}.")


def use(call: Invocation) -> Reply:
    call.session.use(unquoted(call.argument))
    return Done(f"Using the graph {call.session.graph}.")


def graphs(call: Invocation) -> Reply:
    session = call.session
    match call.subcommand():
        case ("" | "list", ""):
            return Listing(("graph", "in use"), [(name, name == session.graph) for name in session.graphs()])
        case ("create", name):
            return _create_graph(call, unquoted(name))
        case ("drop", name):
            return _drop_graph(call, unquoted(name))
    raise WrongArguments


def _create_graph(call: Invocation, name: str) -> Reply:
    call.session.require_writable()
    if name in call.session.graphs():
        raise StatementError(f"The graph '{name}' already exists. Switch to it with :use.")
    if call.session.guard.protects:
        _confirm(call, f"This connection is protected. Create the graph '{name}'?")
    with call.session.working(write=True) as engine:
        engine.create_graph(name)
    return Done(f"Created the graph {name}. Switch to it with :use.")


def _drop_graph(call: Invocation, name: str) -> Reply:
    session = call.session
    session.require_writable()
    if name not in session.graphs():
        raise StatementError(f"There is no graph '{name}'. :graphs lists them.")
    if user := next((other for other in session.database.sessions if other.graph == name), None):
        raise StatementError(f"Session {user.name} is using the graph '{name}'. Switch it with :use first.")
    _confirm(call, f"Drop the graph '{name}' and everything in it?")
    with session.working(write=True) as engine:
        engine.drop_graph(name)
    session.estimator.forget()
    return Done(f"Dropped the graph {name}.")


def schema(call: Invocation) -> Reply:
    call.require_no_argument()
    call.session.estimator.forget()
    return ShowSchema(call.session.schema())


def sessions(call: Invocation) -> Reply:
    current = call.session
    by_name = {each.name: each for each in current.database.all_sessions if isinstance(each, Session)}
    word, rest = call.subcommand()
    if word in ("", "list") and not rest:
        rows = [(name, each.graph, str(each.state), each is current) for name, each in by_name.items()]
        if not current.database.has_company:
            return Listing(("session", "graph", "state", "in use"), rows)
        places = (each.database.name or each.database.title for each in by_name.values())
        columns = ("session", "graph", "state", "in use", "connection")
        return Listing(columns, [(*row, place) for row, place in zip(rows, places, strict=True)])
    if word != "close":
        name = "" if call.argument.lower() == "new" else unquoted(call.argument)
        return SwitchSession(by_name.get(name) or current.open_sibling(name))
    name = unquoted(rest)
    if name not in by_name:
        raise StatementError(f"There is no session '{name}'. :sessions lists them.")
    if by_name[name] is current:
        raise StatementError("That is the session in use. Switch to another first.")
    if by_name[name].in_transaction:
        raise StatementError(f"Session {name} has a transaction open. Commit or roll it back first.")
    by_name[name].close()
    return Done(f"Closed session {name}.")


def set_setting(call: Invocation) -> Reply:
    if not call.argument:
        return Listing(("setting", "value"), list(call.session.server_settings.items()))
    match = re.fullmatch(r"([\w.]+)(?:\s*=\s*|\s+to\s+|\s+)(.+)", call.argument, re.IGNORECASE)
    if not match:
        raise WrongArguments
    name, value = match[1].lower(), unquoted(match[2])
    call.session.change_setting(name, value)
    return Done(f"{name} is {value}, for statements and estimates.")


def reset_settings(call: Invocation) -> Reply:
    name = call.argument.lower()
    names = list(call.session.server_settings) if name in ("", "all") else [unquoted(name)]
    for each in names:
        call.session.change_setting(each, None)
    return Done(f"Reset {', '.join(names)}." if names else "No setting was changed.")


def analyze(call: Invocation) -> Reply:
    session = call.session
    session.require_writable()
    label = unquoted(call.argument.removeprefix(":")) if call.argument else None
    with session.working() as engine:
        if label is not None and not (
            (known := engine.schema(session.graph)).label(label) or known.type(label)
        ):
            raise StatementError(f"There is no label or type '{label}'. :schema lists them.")
        engine.refresh_statistics(session.graph, label)
    session.estimator.forget()
    return Done("Statistics refreshed.")


def _confirm(call: Invocation, question: str) -> None:
    if call.session.options.interactive and not call.anyway:
        raise ConfirmationNeeded(question)
    if call.session.guard.protects and not call.anyway:
        raise Refused("Held back, as this connection is protected. To run it anyway, pass --force.")
