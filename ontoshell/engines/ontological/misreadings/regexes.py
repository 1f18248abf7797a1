"""`=~`, which the extension hands to PostgreSQL: it matches anywhere, and in another dialect than Java's."""

import re

from ontoshell.cypher import syntax as s
from ontoshell.engines.guarding.nulls import Use
from ontoshell.engines.guarding.rewrites import replacing
from ontoshell.engines.ontological.misreadings import suspects
from ontoshell.engines.ontological.misreadings.evidence import Suspect
from ontoshell.engines.ontological.misreadings.literals import string_literal
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import Shape

_CODE = "misread-regex"
_FLAGS = re.compile(r"(\(\?[is]+\))?")
_WHOLE_MATCH = re.compile(r"(\(\?[is]+\))?(\^\(\?:.*\)\$|(\^|\.\*)[^|]*(?<!\\)(\$|\.\*))", re.DOTALL)
_JAVA_ONLY = re.compile(r"\\[bBpPQzhR]")
_PART = re.compile(r"\[\^?(?:\\.|[^]\\])*]|\\.|\.", re.DOTALL)
_ASCII_CLASSES = {"w": "a-zA-Z0-9_", "d": "0-9", "s": r" \t\n\r\f\v"}
_MOST_PATTERNS = 5  # each is a look at the data


def check_regex(review: Review, node: s.Binary, subject: Shape, pattern: Shape, use: Use) -> None:
    texts = None if pattern.values is None else [each for each in pattern.values if isinstance(each, str)]
    fix = None
    if isinstance(node.right, s.Literal) and texts:
        fix = replacing(node.right, string_literal(as_java_reads(texts[0])), "Spell out what Cypher means")
    if any(_JAVA_ONLY.search(text) for text in texts or ()):
        message = r"Ontological uses PostgreSQL's regular expressions, where \b and \p mean something else."
        review.report(_CODE, node.right, message)
    is_whole = texts is not None and all(_WHOLE_MATCH.fullmatch(text) for text in texts)
    if not is_whole and review.evidence.has_fault("regex"):
        message = "Ontological's =~ is true if any part of the string matches, and Cypher's only if all does."
        review.report(_CODE, node, message, fix)
        return
    for text in list(dict.fromkeys(texts or ()))[:_MOST_PATTERNS]:
        if _spelled_out(text) != text:
            message = (
                r"In Ontological's =~ a dot matches a line end too, and \w, \d and \s match outside ASCII. "
                "In Cypher they don't."
            )
            differs = Suspect(text if is_whole else _anchored(text), as_java_reads(text))
            suspects.check(review, _CODE, node, message, (node.left, subject), differs, fix, use=use)
        if "i" in _flags(text) and any(not letter.isascii() and letter.isalpha() for letter in text):
            review.hint(
                _CODE, node.right, "Ontological's (?i) ignores case outside ASCII too. Cypher's doesn't."
            )


def as_java_reads(pattern: str) -> str:
    """A pattern that means the same in both dialects."""
    return _anchored(_spelled_out(pattern))


def _flags(pattern: str) -> str:
    found = _FLAGS.match(pattern)
    return found[0] if found else ""


def _anchored(pattern: str) -> str:
    flags = _flags(pattern)
    return f"{flags}^(?:{pattern.removeprefix(flags)})$"


def _spelled_out(pattern: str) -> str:
    def spelled(found: re.Match[str]) -> str:
        part = found[0]
        if part == ".":
            return part if "s" in _flags(pattern) else r"[^\n\r]"
        if part.startswith("["):
            return re.sub(r"\\(.)", lambda escape: _ASCII_CLASSES.get(escape[1], escape[0]), part)
        members = _ASCII_CLASSES.get(part[1].lower())
        return f"[{'^' * part[1].isupper()}{members}]" if members else part

    return _PART.sub(spelled, pattern)
