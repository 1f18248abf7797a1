"""Queries as coloured text. A line's colours depend only on its text and on what the one above left open."""

import re
from collections.abc import Sequence
from functools import lru_cache

from rich.text import Span, Text

from ontoshell.config.secrets import MASK_SIGN
from ontoshell.cypher.text import comments
from ontoshell.model.languages import Language
from ontoshell.output.text import visible_lines
from ontoshell.typeql.highlighting import highlighter

_LONGEST_COLOURED_LINE = 10_000
_LONGEST_SUMMARY = 600
# One sign for one character, so that positions hold and a terminal escape in a file is shown, not obeyed.
_SIGNS = (
    {code: 0x2400 + code for code in range(0x20) if chr(code) != "\t"}
    | dict.fromkeys([*range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], 0xFFFD)
    | dict.fromkeys(range(0xD800, 0xE000), 0xFFFD)
    | {ord(MASK_SIGN): ord("*")}
)


@lru_cache(maxsize=8192)
def _highlighted(line: str, state: str, language: Language) -> tuple[tuple[Span, ...], str]:
    if len(line) > _LONGEST_COLOURED_LINE:
        return (), state
    spans, after = highlighter(language)(line, state)
    masks = [Span(*mask.span(), "reverse") for mask in re.finditer(f"{MASK_SIGN}+", line)]
    return (*masks, *(Span(*span) for span in spans)), after


class LineColours:
    """Remembers the state in which each line starts, down to the last line that was asked for."""

    def __init__(self, language: Language = Language.CYPHER) -> None:
        self._language = language
        self._states = [""]

    def forget_from(self, row: int) -> None:
        del self._states[row + 1 :]

    def line(self, lines: Sequence[str], row: int) -> Text:
        states = self._states
        while len(states) <= row:
            states.append(_highlighted(lines[len(states) - 1], states[-1], self._language)[1])
        spans, _ = _highlighted(lines[row], states[row], self._language)
        return Text(lines[row].translate(_SIGNS), spans=list(spans), end="")

    def is_code(self, lines: Sequence[str], row: int, column: int) -> bool:
        self.line(lines, row)
        spans, _ = _highlighted(lines[row][:column] + "(", self._states[row], self._language)
        return bool(spans) and spans[-1].style == "punctuation"


def cypher_text(source: str, language: Language = Language.CYPHER) -> Text:
    rows, colours = visible_lines(source).split("\n"), LineColours(language)
    return Text("\n").join(colours.line(rows, row) for row in range(len(rows)))


def one_line(source: str) -> Text:
    """The start of a statement, without its comments, to recognise it by."""
    source = code = source[:_LONGEST_SUMMARY]
    for span, _ in reversed(comments(source)):
        code = code[: span.start] + code[span.end :]
    return cypher_text(" ".join((code.strip() or source).split()))
