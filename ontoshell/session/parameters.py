"""What `:param` and `--param` mean. The built-in engine computes every value, whichever engine uses it."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

from ontoshell.config.folders import cache_folder
from ontoshell.config.settings import Settings
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Parameters, Value
from ontoshell.session.database import DEFAULT_GRAPH, Database

# Gives the one value of a RETURN statement.
Compute: TypeAlias = Callable[[str], Value]

_ASSIGNMENT = re.compile(r"\s*\$?(?:`((?:[^`]|``)+)`|(\w+))\s*(?:=>|:|=)(.*)", re.DOTALL)
_JSON_FILE = re.compile(r"[^{\[].*\.(json|jsonl|ndjson)(\.gz)?['\"`]?", re.IGNORECASE)


def assigned_values(text: str, compute: Compute) -> dict[str, Value]:
    if match := _ASSIGNMENT.fullmatch(text):
        quoted, plain, expression = match.groups()
        return {plain or quoted.replace("``", "`"): value_of(expression, compute)}
    values = value_of(text, compute) if text.lstrip().startswith(("{", "[")) else None
    if isinstance(values, list):
        return {"rows": values}
    if not isinstance(values, dict):
        raise StatementError(
            "To set a parameter, write name => value, name: value, {name: value, …} or FILE.json."
        )
    return values


def names_a_file(text: str) -> bool:
    return not _ASSIGNMENT.fullmatch(text) and bool(_JSON_FILE.fullmatch(text.strip()))


def value_of(text: str, compute: Compute) -> Value:
    """Literals, the usual case, need no server."""
    from ontoshell.cypher import facts, syntax  # A prompt need not wait for the parser.
    from ontoshell.cypher.parser import parse_expression

    try:
        expression = parse_expression(text)
        if any(isinstance(node, syntax.NodePattern) for node in syntax.walk(expression)):
            raise StatementError("A parameter's value can't read the graph. Use WITH in the statement.")
        if facts.is_written_out(expression):
            return facts.written_value(expression)
        return compute(f"RETURN {text}\nAS value")
    except StatementError as error:
        from ontoshell.files.json_values import DECODER

        with suppress(ValueError, RecursionError):  # JSON has quoted keys and escapes that Cypher lacks.
            value: Value = DECODER.decode(text)
            return value
        error.span = None  # it counts from a text that the user never saw
        raise


def single_value(engine: Engine, graph: str, statement: str, parameters: Parameters) -> Value:
    with engine.run(graph, statement, parameters) as result:
        [[value]] = result
    return value


def compute_elsewhere(statement: str, parameters: Parameters) -> Value:
    """On a built-in engine in the cache folder, for a session whose own engine computes differently."""
    with Database(f"embedded:{cache_folder() / 'calculator'}", Settings()) as database:
        return database.watcher.call(
            lambda engine: single_value(engine, DEFAULT_GRAPH, statement, parameters)
        )
