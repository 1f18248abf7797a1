"""The colon commands for named queries, and `:describe`."""

import os
from pathlib import Path

from ontoshell.config.files import replacing
from ontoshell.config.queries import named_queries, place_for, query_folders
from ontoshell.config.secrets import names_a_secret, require_unmasked
from ontoshell.cypher import lexer
from ontoshell.cypher.text import literal, parameters_in, quote_name, strip_terminator
from ontoshell.model.errors import StatementError
from ontoshell.model.languages import Language
from ontoshell.model.spelling import nearest
from ontoshell.model.values import Parameters
from ontoshell.session import parameters, replies
from ontoshell.session.invocation import Invocation, WrongArguments, first_word, unquoted
from ontoshell.tuning.tools.describing import describe as describe_data


def run(call: Invocation) -> replies.Reply:
    name, arguments = first_word(call.argument)
    queries = named_queries()
    if (query := queries.get(name.removesuffix(".cypher"))) is None:
        if close := nearest(name, queries):
            raise StatementError(f"There is no query '{name}'. Did you mean {close}?")
        raise StatementError(f"There is no query '{name}' in {' or '.join(map(str, query_folders()))}.")
    given = parameters.assigned_values(arguments, call.session.compute) if arguments else {}
    return replies.RunFile(query.path, given)


def queries(call: Invocation) -> replies.Reply:
    match call.subcommand():
        case ("" | "list", ""):
            rows = [(name, query.about, str(query.path)) for name, query in named_queries().items()]
            return replies.Listing(("query", "about", "file"), rows)
        case ("save", rest):
            name, statement = first_word(rest)
            return _save(call, place_for(name), statement or call.session.last_statement)
    raise WrongArguments


def _save(call: Invocation, path: Path, statement: str) -> replies.Reply:
    """With its parameters' values as defaults, except for passwords."""
    if not statement.strip():
        raise StatementError("Write a statement after the name, or run one first.")
    require_unmasked(statement)
    if os.path.exists(path) and not call.anyway:
        if not call.session.options.interactive:
            raise StatementError(f"{path} exists. Remove it first, or choose another name.")
        raise replies.ConfirmationNeeded(f"Replace {path}?")
    is_cypher = call.session.language is Language.CYPHER
    text = _with_defaults(statement, call.session.parameters) if is_cypher else _as_typeql(statement)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            file.write(text.encode())
    except OSError as error:
        raise StatementError(f"Cannot write {path}: {error.strerror}.") from error
    return replies.Done(f"Saved {path}.")


def _as_typeql(statement: str) -> str:
    return f":language typeql\n{statement.strip()}{Language.TYPEQL.terminator}\n"


def _with_defaults(statement: str, values: Parameters) -> str:
    defaults = "".join(
        f":param {quote_name(name)} => {literal(values[name])}\n"
        for name in parameters_in(statement)
        if name in values and not names_a_secret(name)
    )
    statement = statement.strip()
    start, end = next(lexer.scan(statement))[2], len(strip_terminator(statement))
    about, code, remark = statement[:start].rstrip(), statement[start:end], statement[end:].removeprefix(";")
    return f"{about}\n{defaults}{code};{remark}\n".lstrip()


def describe(call: Invocation) -> replies.Reply:
    """A type that has a label's name is written in brackets."""
    session, written = call.session, call.argument
    bracketed = written.startswith("[") and written.endswith("]")
    name = unquoted((written[1:-1] if bracketed else written).removeprefix(":"))
    schema = session.schema()
    with session.working() as engine:
        nodes = not bracketed and schema.label(name) is not None
        return replies.ShowDescription(describe_data(engine, session.graph, schema, name, nodes=nodes))
