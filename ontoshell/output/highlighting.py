"""SQL and JSON in colour, by Pygments' lexers, which are loaded at the first use."""

import os
from collections.abc import Iterator
from typing import Literal

Language = Literal["json", "postgresql"]

_LONGEST = 200_000  # characters; an export to the screen must not wait for its colours
_ROLES = {  # a theme's name for each kind of token
    "Token.Comment": "comment",
    "Token.Keyword": "keyword",
    "Token.Name.Tag": "property",
    "Token.Name.Variable": "parameter",
    "Token.Literal.Number": "number",
    "Token.Literal.String": "string",
    "Token.Literal.String.Name": "",  # a quoted identifier
}
# The terminal's own palette, which suits its background whatever the theme.
_COLORS = {"comment": 2, "keyword": 35, "property": 36, "parameter": 36, "number": 33, "string": 32}


def language_of(format: str) -> Language | None:
    return "json" if format in ("json", "jsonl") else None


def roles(text: str, language: Language) -> Iterator[tuple[str, str]]:
    """The text in pieces, each with its role in a theme, or with "" if it is plain."""
    from pygments.lexers import get_lexer_by_name

    for _, kind, piece in get_lexer_by_name(language).get_tokens_unprocessed(text):
        # The SQL lexer takes the dot of a qualified name for a number.
        names = () if piece == "." else map(str, reversed(kind.split()))
        yield piece, next((_ROLES[name] for name in names if name in _ROLES), "")


def highlighted(text: str, language: Language | None) -> str:
    """`text` must be safe already, and is meant for a terminal."""
    if not language or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or len(text) > _LONGEST:
        return text
    return "".join(
        f"\x1b[{_COLORS[role]}m{piece}\x1b[0m" if role else piece for piece, role in roles(text, language)
    )
