"""Literals that the extension's lexer reads otherwise than Cypher's."""

import re

from ontoshell.cypher import syntax as s
from ontoshell.engines.guarding.rewrites import replacing
from ontoshell.engines.ontological.misreadings.state import Review

_KNOWN_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "0": "\0"}
_SPELLINGS = str.maketrans({"\\": "\\\\", "'": "\\'", "\n": "\\n", "\t": "\\t", "\r": "\\r"})


def string_literal(value: str) -> str:
    """Spelled with only the escapes that the extension knows."""
    return f"'{value.translate(_SPELLINGS)}'"


def check_literal(review: Review, literal: s.Literal) -> None:
    source = review.source(literal)
    if type(literal.value) is int and re.match(r"-?0\d", source) and int(source) != literal.value:
        message = f"Cypher reads {source} as an octal number, and Ontological as a decimal one."
        review.report("misread-number", literal, message, sure=True)
    if not isinstance(literal.value, str) or "\\" not in source:
        return
    body = source.strip("() \t\r\n")[1:-1].replace("\r\n", "\n")
    seen = re.sub(r"\\(.)", lambda escape: _KNOWN_ESCAPES.get(escape[1], escape[1]), body, flags=re.DOTALL)
    if seen != literal.value:
        review.report(
            "misread-escape",
            literal,
            f"Ontological drops the backslash of this escape, and reads {string_literal(seen[:60])}.",
            replacing(literal, string_literal(literal.value), "Write the characters themselves"),
            sure=True,
            probe="escape",
        )
