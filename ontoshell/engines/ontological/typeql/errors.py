"""The extension's TypeQL errors as sentences, at their place in the text."""

import re

from ontoshell.engines.ontological.catalogue import unknown_graph
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span
from ontoshell.typeql.lexer import code_tokens, scan

_MESSAGE = re.compile(r"(?:typeql (?:\w+ )?error: )?(?:line (\d+):(\d+): )?(.*)", re.DOTALL)
_NO_GRAPH = re.compile(r"graph '(.*)' does not exist", re.DOTALL)
_NAMED = re.compile(r"'([^']+)'")


def typeql_error(message: str, text: str) -> StatementError:
    if found := _NO_GRAPH.fullmatch(message):
        return unknown_graph(found[1])
    parts = _MESSAGE.fullmatch(message)
    assert parts
    line, column, cause = parts.groups()
    cause = re.sub(r"(^|\. )([a-z])", lambda start: start[0].upper(), cause.rstrip("."))
    cause += "?" if "Did you mean" in cause else "."
    if line:
        start = sum(len(each) + 1 for each in text.split("\n")[: int(line) - 1]) + int(column) - 1
        token = next(scan(text, start), None)
        span = Span(token.start, token.end) if token else Span(len(text), len(text))
        return StatementError(cause, span, kind="UnexpectedSyntax")
    # It may fault a stage before the write too, and would then still say "after".
    cause = cause.replace("after a write stage is not supported yet", "can't stand in a write on Ontological")
    if cause.startswith("Plays") and "declares no role" in cause:
        cause += " If this query declares it, define the relation in an earlier one: Ontological may miss it."
    named = _NAMED.search(cause)
    token = next((each for each in code_tokens(text) if named and each.text == named[1]), None)
    return StatementError(cause, Span(token.start, token.end) if token else None)
