"""Work on Cypher as text, valid or not, without parsing it."""

import math
import re
from itertools import pairwise
from typing import Literal

from ontoshell.cypher import lexer
from ontoshell.model.findings import Span
from ontoshell.model.values import Node, Path, Point, Relationship, Temporal, Value

_PREFIXES: tuple[Literal["EXPLAIN", "PROFILE"], ...] = ("EXPLAIN", "PROFILE")
_PLAIN_NAME = re.compile(lexer.NAME)
_NOT_NAMES = frozenset({"TRUE", "FALSE", "NULL", "NOT", "DISTINCT", "WHERE"})
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), *range(127, 160))} | str.maketrans(
    {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
)
_COMMENT = re.compile(rf"{lexer.STRING}|{lexer.QUOTED}|({lexer.COMMENT})|(?:['\"`]|/\*).*", re.DOTALL)
# Hop bounds, and all numbers after a word that sizes the work, are part of a statement's shape.
_SHAPE = re.compile(
    rf"""(?=['"`/*.\dlorsLORS])(?:
      (?P<string>{lexer.STRING})
    | (?<![\w$])(?:(?P<float>\d+\.\d+(?:[eE][+-]?\d{{1,2}})?)|(?P<integer>0|[1-9]\d{{0,17}}))(?![\w.])
    | {lexer.QUOTED} | {lexer.COMMENT} | \*[\s\d.]*
    | (?P<sizing>\b(?i:limit|skip|offset|range)\b(?!\s*:)) | (?:['"`]|/\*).*
    )""",
    re.VERBOSE | re.DOTALL,
)
_BLANKS: dict[str | None, str] = {"string": "''", "float": "0.0", "integer": "0"}


def quote_name(name: str) -> str:
    """A label, type, property or variable name, in backticks if it needs them."""
    if name.endswith("\0"):  # An inlined procedure's variable is shown without the number of its call.
        name = name.rpartition(" ")[0]
    if _PLAIN_NAME.fullmatch(name) and name.upper() not in _NOT_NAMES:
        return name
    return "`" + name.replace("`", "``") + "`"


def literal(value: Value) -> str:
    """An expression that gives this value. Graph elements have none, and are written as their properties."""
    match value:
        case None:
            return "null"
        case bool():
            return "true" if value else "false"
        case float() if not math.isfinite(value):
            return "(0.0 / 0.0)" if math.isnan(value) else "(1.0 / 0.0)" if value > 0 else "(-1.0 / 0.0)"
        case int() | float():
            return repr(value).replace("e+", "e")
        case str():
            return f"'{value.translate(_ESCAPES)}'"
        case Temporal():
            return f"{value.kind}({literal(value.text)})"
        case Point():
            return f"point({literal(value.fields)})"
        case Node() | Relationship():
            return literal(value.properties)
        case Path():
            steps = zip(value.relationships, value.nodes[1:], strict=True)
            return literal([value.nodes[0], *(element for step in steps for element in step)])
        case dict():
            return "{" + ", ".join(f"{quote_name(key)}: {literal(item)}" for key, item in value.items()) + "}"
    return "[" + ", ".join(map(literal, value)) + "]"


def blank_prefix(text: str) -> tuple[Literal["EXPLAIN", "PROFILE"] | None, str]:
    """The prefix, and the text with spaces in its place, so that spans and comments stay where they are."""
    _, word, start, end = next(lexer.scan(text))
    for prefix in _PREFIXES:
        if word.upper() == prefix:
            return prefix, text[:start] + " " * len(word) + text[end:]
    return None, text


def shape_key(text: str) -> str:
    """The text with its strings and numbers blanked, which statements that differ only in values share."""
    keeps_numbers = False

    def blank(match: re.Match[str]) -> str:
        nonlocal keeps_numbers
        keeps_numbers |= match.lastgroup == "sizing"
        return (
            match[0]
            if keeps_numbers and match.lastgroup != "string"
            else _BLANKS.get(match.lastgroup, match[0])
        )

    return _SHAPE.sub(blank, text)


def parameters_in(text: str) -> tuple[str, ...]:
    if "$" not in text:
        return ()
    names = (
        lexer.unquote(word[1:])
        for (kind, word, _, _), (following, _, _, _) in pairwise(lexer.scan(text))
        if kind == "parameter" and not (following == "(" and word.lower() in ("$any", "$all"))  # labels
    )
    return tuple(dict.fromkeys(names))


def comments(text: str) -> list[tuple[Span, str]]:
    if "//" not in text and "/*" not in text:
        return []
    return [(Span(*match.span()), match[0]) for match in _COMMENT.finditer(text) if match[1]]


def strip_terminator(text: str) -> str:
    """Without the final `;` and the comments after the last token."""
    return text[: max((end for kind, _, _, end in lexer.scan(text) if kind not in (";", "end")), default=0)]
