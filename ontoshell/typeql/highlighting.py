"""Colouring TypeQL a line at a time. The state that a line hands on is the quote of an unclosed string."""

from collections.abc import Callable

from ontoshell.cypher import highlighting as cypher
from ontoshell.cypher.highlighting import Styled
from ontoshell.model.languages import Language
from ontoshell.typeql import lexer

_STYLES = {"unclosed": "string", "annotation": "function"}
_PUNCTUATION = frozenset("()[]{},;:.")


def highlighter(language: Language) -> Callable[[str, str], tuple[list[Styled], str]]:
    return highlight_line if language is Language.TYPEQL else cypher.highlight_line


def highlight_line(line: str, state: str = "") -> tuple[list[Styled], str]:
    """The start, end and style of each token, and the state for the next line."""
    tokens, shift = list(lexer.scan(state + line)), len(state)
    is_command = [token.kind for token in tokens[:2]] == ["sign", "name"] and tokens[0].text == ":"
    spans = [
        (max(0, token.start - shift), token.end - shift, "command" if is_command and n < 2 else _style(token))
        for n, token in enumerate(tokens)
        if token.end > shift
    ]
    is_open = bool(tokens) and tokens[-1].kind == "unclosed" and not is_command
    return spans, tokens[-1].text[0] if is_open else ""


def _style(token: lexer.Token) -> str:
    kind, word = token.kind, token.text
    if kind == "sign":
        return "punctuation" if word in _PUNCTUATION else "operator"
    if kind != "name":
        return _STYLES.get(kind, kind)
    if word in lexer.KEYWORDS or word in lexer.VALUE_TYPES:
        return "keyword"
    if word in ("true", "false"):
        return "constant"
    return "function" if word in lexer.FUNCTIONS else "label"
