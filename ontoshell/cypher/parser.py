"""Text in, syntax tree out. The guard, the engine and the panes all parse the same text, so it is cached."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parsing.statements import StatementParser
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Fix

_LARGE = 20_000


class Recovered(NamedTuple):
    statement: s.Statement | None  # with a bare WITH in place of each clause that can't be read
    errors: list[StatementError]


def _parse(text: str) -> s.Statement:
    try:
        return StatementParser(text).statement()
    except StatementError as error:
        if error.fix:
            error.fix = fix_throughout(error.fix, parse_recovering(text).errors[1:])
        raise


_parse_small = lru_cache(maxsize=64)(_parse)
_parse_large = lru_cache(maxsize=1)(_parse)


def parse(text: str) -> s.Statement:
    """One statement, with or without its `;`. Raises `CypherSyntaxError` or `Unsupported`.

    It reads more than any engine runs: see the statement's `features`.
    """
    return _parse_small(text) if len(text) < _LARGE else _parse_large(text)


def parse_recovering(text: str) -> Recovered:
    """After an error it goes on from the next clause. The first error is the one that `parse` raises."""
    errors: list[StatementError] = []
    try:
        return Recovered(StatementParser(text, errors).statement(), errors)
    except StatementError as error:
        return Recovered(None, [*errors, error])


def fix_throughout(fix: Fix, later: Iterable[StatementError]) -> Fix:
    """With the edits for each repetition of the same mistake, so that one key mends them all."""
    edits = list(fix.edits)
    for other in (error.fix for error in later if error.fix and error.fix.title == fix.title):
        pairs = product((edit.span for edit in edits), (edit.span for edit in other.edits))
        if all(ours.end < theirs.start or theirs.end < ours.start for ours, theirs in pairs):
            edits += other.edits
    return replace(fix, edits=tuple(edits))


def parse_expression(text: str) -> s.Expression:
    return StatementParser(text).lone_expression()
