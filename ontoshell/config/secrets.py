"""Finding passwords in text that is about to be stored or shown.

A password in a draft or in the history is replaced by `MASK`. That is made of a Unicode noncharacter, which
no keyboard types, so masked text is always told from the user's own and is never run or saved.
"""

import re
from collections.abc import Iterable, Iterator

from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span

MASK_SIGN = "\ufdd0"
STARS = "***"
MASK = MASK_SIGN * len(STARS)

_WORDS = ("password", "passwd", "passphrase", "pwd", "secret", "api_key", "apikey")
_NAME = f"(?:{'|'.join(_WORDS)})"
_STRING = r"""'[^'\\]*+(?:\\.[^'\\]*+)*+'|"[^"\\]*+(?:\\.[^"\\]*+)*+\""""
_TOKEN = re.compile(
    rf"""(?P<prose>//[^\r\n]*|/\*.*?\*/|(?m:^)[ \t]*:connect\b[^\r\n]*)
    | (?P<string>{_STRING}) | (?P<name>\w+|`[^`]*`) | (?P<operator>=>|=|:|<>)
    | (?P<unclosed>['"]) | [^\s\]]""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_SECRET_NAME = re.compile(rf"""`[^`]*{_NAME}`|(['"]?)\w*{_NAME}\1""", re.IGNORECASE)
# Where there are no tokens to go by. In each, the last group is the password.
_IN_PROSE = tuple(
    re.compile(place, re.IGNORECASE)
    for place in (
        r"://[^\s:/@'\"]*:([^\s/]+)(?=@)",
        *(rf"""{_NAME}(?:[`"']?\s*(?:=>|=|:)\s*|\s+){q}((?:[^{q}\\]|\\.)+)(?={q})""" for q in "'\""),
        # libpq's password=x, also in a URI's query; never a property such as n.password=$p
        rf"""(?<![.\w$])\w{{0,3}}{_NAME}\s*=\s*([^\s&;'"$>][^\s&;'"]*)""",
    )
)
_BEING_TYPED = re.compile(rf"""{_NAME}[`"']?\s*(?:=>|=|:)\s*['"]([^'"\r\n]+)$""", re.IGNORECASE)


def masked(cypher: str) -> str:
    """For storing. Only what is inside a string, a comment or a `:connect` is ever touched."""
    return _replaced(cypher, _in_cypher(cypher), MASK) if _may_hold_one(cypher) else cypher


def without_passwords(text: str, *, keep_length: bool = False) -> str:
    """For showing any text, such as a DSN or a message. With `keep_length`, positions in it stay true."""
    if not _may_hold_one(text):
        return starred(text)
    spans = _in_prose(text, 0, len(text), outside_strings=True)
    return starred(_replaced(text, spans, None if keep_length else STARS))


def names_a_secret(key: str) -> bool:
    return key.lower().endswith(_WORDS)


def starred(text: str) -> str:
    return text.replace(MASK_SIGN, "*")


def with_stars_as_masks(text: str) -> str:
    """For text in which an earlier release left `***` for a password, or for what it mistook for one."""
    if STARS not in text:
        return text
    found = (Span(*match.span(1)) for place in _IN_PROSE for match in place.finditer(text))
    return _replaced(text, [span for span in found if text[span.start : span.end] == STARS], MASK)


def is_masked_from(text: str, original: str) -> bool:
    """Whether masking the original, as this release or an earlier one does, gives this text."""
    earlier = original
    for place in _IN_PROSE:
        earlier = _replaced(earlier, [Span(*match.span(1)) for match in place.finditer(earlier)], MASK)
    return text in (masked(original), earlier)


def require_unmasked(text: str) -> None:
    if found := re.search(f"{MASK_SIGN}+", text):
        raise StatementError(
            f"This {STARS} stands for text that was taken for a password, and not stored. Type it again.",
            Span(*found.span()),
        )


def _may_hold_one(text: str) -> bool:
    lowered = text.lower()
    return "://" in text or any(word in lowered for word in _WORDS)


def _in_cypher(text: str) -> Iterator[Span]:
    tokens = list(_TOKEN.finditer(text))
    if _all_closed(tokens):
        yield from _in_tokens(text, tokens)
        return
    # An open quote turns the strings after it inside out, so each line is read by itself.
    for line in re.finditer(r"[^\r\n]+", text):
        tokens = list(_TOKEN.finditer(text, *line.span()))
        if _all_closed(tokens):
            yield from _in_tokens(text, tokens)
        else:
            yield from _in_prose(text, *line.span(), outside_strings=False)
            yield from (Span(*match.span(1)) for match in _BEING_TYPED.finditer(text, *line.span()))


def _all_closed(tokens: Iterable[re.Match[str]]) -> bool:
    return all(token.lastgroup != "unclosed" for token in tokens)


def _in_tokens(text: str, tokens: Iterable[re.Match[str]]) -> Iterator[Span]:
    named = expected = False  # after a secret's name; where its value would stand
    for token in tokens:
        kind, (start, end) = token.lastgroup, token.span()
        if kind == "prose":
            yield from _in_prose(text, start, end, outside_strings=True)
            continue
        if kind == "string" and expected and end - start > len("''"):
            yield Span(start + 1, end - 1)
        elif kind == "string":
            yield from _in_prose(text, start + 1, end - 1, outside_strings=True)
        was_named, named = named, bool(_SECRET_NAME.fullmatch(token[0]))
        expected = (named and kind == "name") or (was_named and kind == "operator")


def _in_prose(text: str, start: int, end: int, *, outside_strings: bool) -> Iterator[Span]:
    """With `outside_strings`, a name that ends a string, as in 'top secret ', doesn't open another."""
    ends: set[int] = set()
    if outside_strings:
        strings = re.compile(rf"(?<!\w)(?:{_STRING})", re.DOTALL).finditer(text, start, end)
        ends = {string.end() for string in strings}
    for place in _IN_PROSE:
        for match in place.finditer(text, start, end):
            if match.start(1) not in ends or not text[match.start(1) - 2].isspace():
                yield Span(*match.span(1))


def _replaced(text: str, spans: Iterable[Span], mask: str | None) -> str:
    """None puts a star for each character."""
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], mask or "*" * (end - start)]
        elif mask is None:
            parts.append("*" * (end - done))
        done = max(done, end)
    return "".join([*parts, text[done:]])
