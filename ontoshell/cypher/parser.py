"""Text in, syntax tree out. The guard, the engine and the panes all parse the same text, so it is cached."""

import sys
from functools import lru_cache

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parsing.cursor import MAX_NESTING
from ontoshell.cypher.parsing.statements import StatementParser

_LARGE = 20_000

# The limit on nesting bounds the depth of trees. This leaves every pass over them room to recurse.
sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_NESTING * 50))


def _parse(text: str) -> s.Statement:
    return StatementParser(text).statement()


_parse_small = lru_cache(maxsize=64)(_parse)
_parse_large = lru_cache(maxsize=1)(_parse)


def parse(text: str) -> s.Statement:
    """One statement, with or without its `;`. Raises `CypherSyntaxError` or `Unsupported`."""
    return _parse_small(text) if len(text) < _LARGE else _parse_large(text)


def parse_expression(text: str) -> s.Expression:
    return StatementParser(text).lone_expression()
