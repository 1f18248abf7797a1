"""Where a long line of Cypher may break: after a space, a comma, a closing bracket or an arrow."""

import re
from collections.abc import Iterator, Sequence

from ontoshell.cypher import lexer

_LAST_BEFORE_A_BREAK = re.compile(
    rf"{lexer.STRING}|{lexer.QUOTED}|(,(?=\S)|\)(?=[-<])|[->](?=\()|[|+=](?=[^\s=~>]))"
)


class WrapGuide:
    """A document's lines with a space in place of the last character before each possible break."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = self
        self.line_count = len(lines)
        self._lines = lines

    def __iter__(self) -> Iterator[str]:
        return map(_guide, self._lines)

    def __getitem__(self, rows: slice) -> list[str]:
        return list(map(_guide, self._lines[rows]))


def _guide(line: str) -> str:
    return _LAST_BEFORE_A_BREAK.sub(lambda match: " " if match[1] else match[0], line)
