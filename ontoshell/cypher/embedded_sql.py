"""As much of PostgreSQL's lexer as it takes to find the end and the first word of `:exec`'s SQL."""

import re
from collections.abc import Iterator

# What is never closed runs to the end of the text.
_TOKEN = r"""
    --[^\r\n]* | /\*
  | [eE]'(?:[^'\\]|\\.?|'')*+'? | '[^']*'? | "[^"]*"?
  | (?P<tag>\$(?:[^\W\d]\w*)?\$) .*? (?:(?P=tag)|\Z)
  | \w[\w$]* | \S"""


def sql_end(text: str, start: int = 0) -> int | None:
    """Where the `;` is that ends the statement."""
    return next((token.start() for token in _tokens(text, start) if token[0] == ";"), None)


def first_token(sql: str) -> str:
    """In upper case. Empty if there are only comments."""
    return next((token[0].upper() for token in _tokens(sql, 0)), "")


def _tokens(text: str, position: int) -> Iterator[re.Match[str]]:
    pattern = re.compile(_TOKEN, re.VERBOSE | re.DOTALL)
    while token := pattern.search(text, position):
        position = _comment_end(text, token.start()) if token[0] == "/*" else token.end()
        if not token[0].startswith(("--", "/*")):
            yield token


def _comment_end(text: str, start: int) -> int:
    """SQL's block comments nest."""
    depth = 0
    for sign in re.compile(r"/\*|\*/").finditer(text, start):
        depth += 1 if sign[0] == "/*" else -1
        if not depth:
            return sign.end()
    return len(text)
