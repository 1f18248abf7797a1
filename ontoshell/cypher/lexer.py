"""Where tokens begin and end, and what their text stands for.

Scanning never fails, so that unfinished text can be read too: what is no token has the kind "bad_number",
"unclosed" or "stray", which `fault` explains.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias

from ontoshell.model.errors import CypherSyntaxError
from ontoshell.model.findings import Edit, Fix, Span

# kind, text, start, end. The kind of a symbol is the symbol itself.
Token: TypeAlias = tuple[str, str, int, int]

# `\w` leaves out combining marks, without which Hindi, Thai or a decomposed "é" can't be written.
NAME_CHARACTER = r"[\w\u0300-\u0eff\u3099\u309a]"
NAME = rf"[^\W\d]{NAME_CHARACTER}*"
QUOTED = r"(?:`[^`]*`)+"
STRING = r"""'[^'\\]*+(?:\\.[^'\\]*+)*+'|"[^"\\]*+(?:\\.[^"\\]*+)*+\""""
COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_EXPONENT = r"[eE][+-]?[0-9]+"

TOKEN = re.compile(
    rf"""[\s\ufeff]*(?:(?:{COMMENT})[\s\ufeff]*)*(?:
      (?P<name>{NAME})
    | (?P<symbol>[(){{}}\[\],:;*%^&?-]|<[>=]?|>=?|=~?|\+=?|!=?|\|\|?|\.\.|\.(?![0-9])|/(?!\*))
    | (?P<string>{STRING})
    | (?P<float>(?:(?:{_DIGITS})?\.{_DIGITS}(?:{_EXPONENT})?|{_DIGITS}{_EXPONENT})(?!\w))
    | (?P<integer>(?:0[xX][0-9a-fA-F]+|0o[0-7]+|{_DIGITS})(?!\w))
    | (?P<quoted>{QUOTED})
    | (?P<parameter>\$(?:{NAME_CHARACTER}+|{QUOTED}))
    | (?P<end>\Z)
    | (?P<bad_number>\.?[0-9]\w*)
    | (?P<unclosed>(?:['"`]|/\*|\$`).*)
    | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
NAMES = frozenset({"name", "quoted"})
CLOSERS = {"(": ")", "[": "]", "{": "}"}

_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)|\r\n", re.DOTALL)
_ESCAPED = {
    "\\t": "\t",
    "\\b": "\b",
    "\\n": "\n",
    "\\r": "\r",
    "\\f": "\f",
    "\\'": "'",
    '\\"': '"',
    "\\`": "`",
    "\\\\": "\\",
    "\r\n": "\n",
}
_LOOKALIKES = dict.fromkeys("‘’", "'") | dict.fromkeys("“”", '"') | dict.fromkeys("‐‑–—−", "-")


def scan(text: str, position: int = 0) -> Iterator[Token]:
    """The tokens from `position`, without comments. The last one is of the kind "end"."""
    for match in TOKEN.finditer(text, position):
        kind = match.lastgroup or ""
        start, end = match.span(kind)
        word = text[start:end]
        yield word if kind == "symbol" else kind, word, start, end
        if kind == "end":
            return


def fault(token: Token, text: str) -> CypherSyntaxError:
    kind, word, start, end = token
    span = Span(start, end)
    if kind == "bad_number":
        return CypherSyntaxError(f"{word[:40]} is not a number.", span, kind="InvalidNumberLiteral")
    if kind == "unclosed":
        what = {"/": "comment", "'": "string", '"': "string"}.get(word[0], "name in backticks")
        return CypherSyntaxError(f"This {what} is never closed.", span, kind="UnexpectedSyntax")
    shown = f"'{word}'" if word.isprintable() else f"U+{ord(word):04X}"
    remedy = f" Type the plain {_LOOKALIKES[word]} instead." if word in _LOOKALIKES else ""
    if word == "#":
        remedy = " A comment starts with //."
    return CypherSyntaxError(
        f"The character {shown} has no meaning here.{remedy}",
        span,
        kind="UnexpectedSyntax" if word.isascii() else "InvalidUnicodeCharacter",
        fix=_plain_characters(text, span),
    )


def _plain_characters(text: str, stray: Span) -> Fix | None:
    """For what a word processor did to a dash or a pair of quotes, and for a shell's comment sign."""
    sign = text[stray.start]
    if sign == "#" and text[stray.end : stray.end + 1].isspace():
        return Fix("Write //", (Edit(stray, "//"),))
    if (plain := _LOOKALIKES.get(sign)) == "-":
        return Fix("Write -", (Edit(stray, plain),))
    closing = re.compile(r"[^\n]*?(" + ("[‘’'](?!\\w)" if plain == "'" else '[“”"]') + ")").match(
        text, stray.end
    )
    if plain and closing:
        return Fix("Use plain quotes", (Edit(stray, plain), Edit(Span(*closing.span(1)), plain)))
    return None


def unquote(word: str) -> str:
    """The name that a "name" or "quoted" token stands for."""
    return word[1:-1].replace("``", "`") if word.startswith("`") else word


def decode_string(word: str, span: Span) -> str:
    r"""An escape that means nothing, such as the `\d` of a regular expression, stays as it is."""
    body = word[1:-1]
    if "\\" not in body and "\r" not in body:
        return body

    def decode(match: re.Match[str]) -> str:
        escape = match[0]
        if len(escape) > 2:
            return chr(int(escape[2:], 16))
        if escape == "\\u":
            raise ValueError
        return _ESCAPED.get(escape, escape)

    try:
        # The round trip joins surrogate pairs and refuses half of one.
        return _ESCAPE.sub(decode, body).encode("utf-16", "surrogatepass").decode("utf-16")
    except (ValueError, OverflowError):
        message = r"\u needs the four hexadecimal digits of a character. For a backslash, write \\."
        raise CypherSyntaxError(message, span, kind="InvalidUnicodeLiteral") from None


def decode_number(kind: str, word: str, span: Span, *, negative: bool = False) -> int | float:
    if kind == "float":
        real = float(word)
        if real == float("inf"):
            raise CypherSyntaxError(
                "This number is too large for a float.", span, kind="FloatingPointOverflow"
            )
        return -real if negative else real
    digits = word.lstrip("0_")
    if len(digits) > 64:
        whole = 2**64
    elif word[0] != "0" or word[1:2].isalpha():
        whole = int(word, 0)
    elif len(digits) > 1:
        message = (
            f"A leading zero is ambiguous. Write {digits} for a decimal number, or 0o{digits} for octal."
        )
        raise CypherSyntaxError(message, span, kind="InvalidNumberLiteral")
    else:
        whole = int(digits or "0")
    if whole >= 2**63 + negative:
        message = "Integer overflow: this number is too large for 64 bits."
        raise CypherSyntaxError(message, span, kind="IntegerOverflow")
    return -whole if negative else whole
