"""Colouring one line at a time, so that an editor need only redo the lines that changed.

The state carried from line to line is short text: empty between statements, else `.` in a statement or `:` in
a command, then the open brackets, then the sign of an unclosed string, name or comment. In `:exec` it is
`SQL`, then the sign that is open.
"""

import re
from functools import cache

from ontoshell.cypher import lexer
from ontoshell.cypher.embedded_sql import sql_line
from ontoshell.cypher.vocabulary import vocabulary

Styled = tuple[int, int, str]

_REST = {
    "'": re.compile(r"[^'\\]*(?:\\.[^'\\]*)*'", re.DOTALL),
    '"': re.compile(r'[^"\\]*(?:\\.[^"\\]*)*"', re.DOTALL),
    "`": re.compile("[^`]*`"),
    "/": re.compile(r".*?\*/", re.DOTALL),
}
_ENCLOSED_STYLES = {"'": "string", '"': "string", "`": "variable", "/": "comment"}
_STYLES = {"string": "string", "integer": "number", "float": "number", "parameter": "parameter"}
_COMMENT = re.compile(lexer.COMMENT)
_CALL = re.compile(rf"(?:\.{lexer.NAME}){{0,5}}\s*\(")
_CONSTANTS = frozenset({"TRUE", "FALSE", "NULL"})
_PUNCTUATION = frozenset("()[]{},;:.")
_BRACKETS_KEPT = 40
_IN_SQL = "SQL"


@cache
def keywords() -> frozenset[str]:
    return frozenset(word for phrase in vocabulary().keywords for word in phrase.split()) - _CONSTANTS


def highlight_line(line: str, state: str = "") -> tuple[list[Styled], str]:
    """The start, end and style of each token, and the state for the next line."""
    spans: list[Styled] = []
    position = 0
    while True:  # A line may hold SQL and Cypher in turn.
        if state.startswith(_IN_SQL):
            more, opened = sql_line(line, position, state.removeprefix(_IN_SQL))
            spans += more
            if opened is not None:
                return spans, _IN_SQL + opened
            position, state = spans[-1][1], ""
        more, state = _cypher(line, position, state)
        spans += more
        if state != _IN_SQL:
            return spans, state
        position = spans[-1][1]


def _cypher(line: str, position: int, state: str) -> tuple[list[Styled], str]:
    """It stops after `:exec`."""
    spans: list[Styled] = []
    if (opened := state[-1:]) in _REST:
        rest = _REST[opened].match(line)
        position = rest.end() if rest else len(line)
        if position:
            spans.append((0, position, _ENCLOSED_STYLES[opened]))
        if not rest:
            return spans, state
        state = state[:-1]

    previous, previous_style, in_labels = "", "", False
    for kind, word, start, end in lexer.scan(line, position):
        if start - position > 1:
            spans += [(*comment.span(), "comment") for comment in _COMMENT.finditer(line, position, start)]
        position = end
        if kind == "end":
            break
        if kind == "unclosed":
            opened = word.lstrip("$")[0]
            spans.append((start, end, _ENCLOSED_STYLES[opened]))
            return spans, (state or ("" if opened == "/" else ".")) + opened

        if (kind == ":" and not state) or (previous_style == "command" and previous == ":"):
            style, state = "command", ":"
        elif kind in lexer.NAMES:
            after = line[end : end + 100]
            is_key = state.endswith("{") and previous in ("", "{", ",") and after.lstrip().startswith(":")
            if is_key or (previous == "." and previous_style != "function"):
                style = "property"
            elif in_labels and previous in (":", "|", "&", "!"):
                style = "label"
            else:
                style = _name_style(word, after, previous)
        elif kind == "." and previous_style == "function":
            style = "function"
        else:
            style = _STYLES.get(kind) or ("punctuation" if kind in _PUNCTUATION else "operator")
        spans.append((start, end, style))
        if style == "command" and word.lower() == "exec":
            return spans, _IN_SQL

        if kind == ":":
            in_labels = previous_style != "property" and style != "command"
        elif style != "label" and kind not in ("|", "&", "!"):
            in_labels = False
        previous, previous_style = word.upper(), style
        state = _after(kind, state)
    return spans, "" if state == ":" else state


def _name_style(word: str, after: str, previous: str) -> str:
    key = word.upper()
    if key in _CONSTANTS:
        return "constant"
    if _CALL.match(after) and (key not in keywords() or word.lower() in vocabulary().functions):
        return "function"
    return (
        "keyword"
        if key in keywords() and previous != "AS" and not after.startswith((".", ":"))
        else "variable"
    )


def _after(kind: str, state: str) -> str:
    if kind == ";":
        return ""
    state = state or "."
    if kind in lexer.CLOSERS and len(state) < _BRACKETS_KEPT:
        return state + kind
    return state[:-1] if kind in (")", "]", "}") and len(state) > 1 else state
