"""Where a script's statements and colon commands begin and end. All front ends split by this.

A statement ends at a `;` outside strings, backticks and comments. Between statements a colon starts a
command, which ends at a `;` or with its line, unless a bracket or string is open. `:exec` ends only at a `;`,
as its first line alone may be a DELETE without its WHERE. Text may arrive in any pieces, and each character
but those of `:exec` is scanned once.
"""

import re
from typing import Literal, NamedTuple

from ontoshell.cypher.embedded_sql import sql_end
from ontoshell.model.findings import Span

_START = re.compile(r"[^\s\ufeff]")
# Neo4j Browser wants `:auto` before a statement with IN TRANSACTIONS. It means nothing here.
_SKIPPED = re.compile(r";|:auto(?=\s)")
_EXEC = re.compile(r":exec\b", re.IGNORECASE)
_IN_STATEMENT = re.compile(r"""[;'"`/]""")
_IN_COMMAND = re.compile(r"""[;'"`/\n()\[\]{}]""")
_ENDS = {
    "'": re.compile(r"\\.?|'", re.DOTALL),
    '"': re.compile(r'\\.?|"', re.DOTALL),
    "`": re.compile("`"),
    "//": re.compile(r"(?=[\r\n])"),
    "/*": re.compile(r"\*/|\*\Z"),
}
_COMMAND_NAME = re.compile(r":\s*(\w*)")
_LONGEST_LEAD = 200


class Piece(NamedTuple):
    """A statement from its leading comments, or a command with its comments blanked; no final `;`.

    `line` and `column` count from 1. `lead` is what stands before it on its first line, cut to the last
    200 characters.
    """

    kind: Literal["statement", "command"]
    text: str
    offset: int
    line: int
    column: int
    lead: str = ""

    @property
    def span(self) -> Span:
        return Span(self.offset, self.offset + len(self.text))

    def locate(self, position: int) -> tuple[int, int]:
        """The script's line and column of a position in `text`."""
        lines = self.text.count("\n", 0, position)
        if lines:
            return self.line + lines, position - self.text.rfind("\n", 0, position)
        return self.line, self.column + position


class Splitter:
    def __init__(self) -> None:
        self._kind: Literal["statement", "command"] | None = None
        self._open = ""  # the sign that opened the string, name or comment being read
        self._brackets = 0
        self._undecided = ""  # last characters whose meaning depends on the next one
        self._parts: list[str] = []  # what has been read since `offset`
        self._comments_only = False  # `_parts` holds comments that wait for their statement
        self._line_of_last = 0  # where the last piece ended
        self.offset = 0  # where the piece being read starts
        self._line = self._column = 1
        self._lead = ""

    @property
    def unfinished(self) -> bool:
        """Whether a statement, a command or a block comment still waits for its end."""
        return self._kind is not None or self._open == "/*" or bool(self._undecided)

    def feed(self, chunk: str) -> list[Piece]:
        text, self._undecided = self._undecided + chunk, ""
        pieces: list[Piece] = []
        position = 0
        while position < len(text):
            if self._open:
                position = self._read_enclosed(text, position)
            elif self._kind is None:
                position = self._read_gap(text, position)
            else:
                position = self._read_code(text, position, pieces)
        return pieces

    def finish(self) -> list[Piece]:
        """The last piece needs no terminator. An unclosed comment is given too, to be reported."""
        if self._kind is None and self.unfinished:
            self._kind = "command" if self._undecided.startswith(":") else "statement"
        self._parts.append(self._undecided)
        self._undecided = self._open = ""
        return [self._take()] if self._kind else []

    def _read_gap(self, text: str, position: int) -> int:
        found = _START.search(text, position)
        start = found.start() if found else len(text)
        self._parts.append(text[position:start])
        sign = text[start : start + 1]
        # A comment that ends a statement's line is a remark on that one, and not on the next.
        is_remark = self._line == self._line_of_last and "\n" in self._parts[-1]
        if not self._comments_only or is_remark or sign in (":", ";"):
            self._drop()
        if not sign:
            return start
        if skipped := _SKIPPED.match(text, start):
            self._parts.append(skipped[0])
            self._drop()
            return skipped.end()
        if (
            (rest := text[start : start + 6]) == "/"
            or ":auto".startswith(rest)
            or ":exec".startswith(rest.lower())
        ):
            self._undecided = rest
            return len(text)
        if _EXEC.match(text, start):
            return self._read_sql(text, start)
        if text.startswith(("//", "/*"), start):
            self._open = text[start : start + 2]
            self._parts.append(self._open)
            self._comments_only = True
            return start + 2
        self._kind = "command" if sign == ":" else "statement"
        return start

    def _read_sql(self, text: str, start: int) -> int:
        if (end := sql_end(text, start)) is None:
            self._undecided = text[start:]
            return len(text)
        self._kind = "command"
        self._parts.append(text[start:end])
        return end

    def _read_code(self, text: str, position: int, pieces: list[Piece]) -> int:
        found = (_IN_COMMAND if self._kind == "command" else _IN_STATEMENT).search(text, position)
        start = found.start() if found else len(text)
        if start > position:
            self._parts.append(text[position:start])
        if not found:
            return start
        sign = found[0]
        if sign == ";" or (sign == "\n" and self._brackets <= 0):
            pieces.append(self._take())
            return start
        if sign == "/" and self._may_open():
            if start + 1 == len(text):
                self._undecided = sign
                return start + 1
            if text[start + 1] in "/*":
                sign = self._open = text[start : start + 2]
        elif sign in "'\"`" and self._may_open():
            self._open = sign
        elif sign in "([{":
            self._brackets += 1
        elif sign in ")]}":
            self._brackets -= 1
        self._keep(sign)
        return start + len(sign)

    def _may_open(self) -> bool:
        """Inside a word of a command, such as a file's name or a URL, a quote or `//` is plain text."""
        if self._kind == "statement" or self._brackets > 0 or self._parts[-1][-1] in " \t=,":
            return True
        name = _COMMAND_NAME.match("".join(self._parts[:_LONGEST_LEAD]))
        return name is not None and (name[1].lower().startswith("param") or name[0] == "".join(self._parts))

    def _read_enclosed(self, text: str, position: int) -> int:
        for found in _ENDS[self._open].finditer(text, position):
            if found[0] in ("\\", "*"):
                self._keep(text[position:-1])
                self._undecided = found[0]
                return len(text)
            if not found[0].startswith("\\"):
                self._keep(text[position : found.end()])
                self._open = ""
                return found.end()
        self._keep(text[position:])
        return len(text)

    def _keep(self, text: str) -> None:
        if self._kind == "command" and self._open.startswith("/"):
            text = re.sub(".", " ", text)
        if text:
            self._parts.append(text)

    def _take(self) -> Piece:
        assert self._kind is not None
        self._parts = ["".join(self._parts)]
        piece = Piece(self._kind, self._parts[0].rstrip(), self.offset, self._line, self._column, self._lead)
        self._drop()
        self._kind, self._brackets, self._line_of_last = None, 0, self._line
        return piece

    def _drop(self) -> None:
        """Move the place of the next piece past what has been read."""
        text = "".join(self._parts)
        self._parts.clear()
        self._comments_only = False
        self.offset += len(text)
        if lines := text.count("\n"):
            self._line, self._column, self._lead = self._line + lines, 1, ""
        last_line = text[text.rfind("\n") + 1 :].replace("\ufeff", "")
        self._column += len(last_line)
        self._lead = (self._lead + last_line[-_LONGEST_LEAD:])[-_LONGEST_LEAD:]


def split(text: str) -> list[Piece]:
    splitter = Splitter()
    return splitter.feed(text) + splitter.finish()


def is_complete(text: str) -> bool:
    """Whether Enter after this text would leave nothing open."""
    splitter = Splitter()
    splitter.feed(text + "\n")
    return not splitter.unfinished


def piece_at(text: str, offset: int) -> Piece | None:
    return piece_among(split(text), text, offset)


def piece_among(pieces: list[Piece], text: str, offset: int) -> Piece | None:
    """The piece under a cursor. Between two, it is the next if that starts on this line, else the last."""
    chosen = None
    for piece in pieces:
        if piece.offset > offset and chosen is not None:
            gap = text[chosen.span.end : offset]
            on_its_line = "\n" in gap and "\n" not in text[offset : piece.offset]
            return piece if on_its_line else chosen
        chosen = piece
    return chosen
