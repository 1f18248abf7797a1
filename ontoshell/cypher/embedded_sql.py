"""Enough of PostgreSQL's lexer to colour `:exec`'s SQL, and to find its end and its first word."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# What is never closed runs to the end of the text.
_TOKEN = r"""
    --[^\r\n]* | /\*
  | [eE]'(?:[^'\\]|\\.?|'')*+'? | '[^']*'? | "[^"]*"?
  | (?P<tag>\$(?:[^\W\d]\w*)?\$) .*? (?:(?P=tag)|\Z)
  | \w[\w$]* | \S"""


class _Token(NamedTuple):
    text: str
    start: int

    @property
    def is_comment(self) -> bool:
        return self.text.startswith(("--", "/*"))


def sql_end(text: str, start: int = 0) -> int | None:
    """Where the `;` is that ends the statement."""
    return next((token.start for token in _tokens(text, start) if token.text == ";"), None)


def first_token(sql: str) -> str:
    """In upper case. Empty if there are only comments."""
    return next((token.text.upper() for token in _tokens(sql, 0) if not token.is_comment), "")


def sql_line(line: str, start: int, opened: str) -> tuple[list[tuple[int, int, str]], str | None]:
    """The styles of a line from `start`, up to any `;`, and the sign that is still open, or None after a `;`.

    `opened` is the sign of the string or comment that the line before left open.
    """
    text, shift = f"{opened} {line[start:]}\n", start - len(opened) - 1
    spans, opened = [], ""
    for token in _tokens(text, 0):
        opening = re.match(r"""/\*|[eE]?'|"|\$\w*\$""", token.text)
        style = "comment" if token.is_comment else "string" if opening else "variable"
        if (end := min(token.start + len(token.text) + shift, len(line))) > start:
            spans.append((max(token.start + shift, start), end, style))
        if token.text == ";":
            return spans, None
        opened = opening[0] if opening and token.text.endswith("\n") else ""
    return spans, opened


def _tokens(text: str, position: int) -> Iterator[_Token]:
    pattern = re.compile(_TOKEN, re.VERBOSE | re.DOTALL)
    while token := pattern.search(text, position):
        position = _comment_end(text, token.start()) if token[0] == "/*" else token.end()
        yield _Token(text[token.start() : position], token.start())


def _comment_end(text: str, start: int) -> int:
    """SQL's block comments nest."""
    depth = 0
    for sign in re.compile(r"/\*|\*/").finditer(text, start):
        depth += 1 if sign[0] == "/*" else -1
        if not depth:
            return sign.end()
    return len(text)
