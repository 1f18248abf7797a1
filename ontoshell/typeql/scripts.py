"""Splitting a script that may hold TypeQL.

A `;` ends only a part of a TypeQL query. The query ends at `end;`, before a line that starts with a colon
command, or with the text. A command then takes its whole line, since it may carry a query; only
`:exec` ends at a `;`, as ever.
"""

import re
from collections.abc import Sequence

from ontoshell.cypher import scripts
from ontoshell.cypher.scripts import Piece, Splitter
from ontoshell.model.languages import Language, language_named

_START = re.compile(r"[^\s\ufeff]")
_SKIPPED = re.compile(r"(?:end[ \t]*)?;")
_IN_QUERY = re.compile(r"""['"#]|(?:^|(?<=[;}]))[ \t]*end[ \t]*;|^[ \t]*:[^\W\d]""", re.MULTILINE)
_EXEC = re.compile(r":exec\b", re.IGNORECASE)
_SWITCH = re.compile(r":language\s+(\w+)\s*;?", re.IGNORECASE)


def language_after(piece: Piece, before: Language) -> Language:
    found = _SWITCH.fullmatch(piece.text) if piece.kind == "command" else None
    return (found and language_named(found[1])) or before


class ScriptSplitter(Splitter):
    """With `switches`, a `:language` command decides how the text after it is split."""

    def __init__(self, language: Language, *, switches: bool = True) -> None:
        super().__init__()
        self._language, self._switches = language, switches

    def finish(self) -> list[Piece]:
        last = self.feed("\n") if self._language is Language.TYPEQL else []
        return last + super().finish()

    def _read_gap(self, text: str, position: int) -> int:
        if self._language is Language.CYPHER:
            return super()._read_gap(text, position)
        found = _START.search(text, position)
        start = found.start() if found else len(text)
        self._parts.append(text[position:start])
        if not self._comments_only:
            self._drop()
        if (line_end := self._line_end(text, start)) is None:
            return len(text)
        if skipped := _SKIPPED.match(text, start):
            self._parts.append(skipped[0])
            self._drop()
            self._line_of_last = self._line
            return skipped.end()
        if text[start] == "#":
            self._parts.append(text[start:line_end])
            self._comments_only = self._line != self._line_of_last  # or it is a remark on the last piece
            return line_end
        if text[start] == ":":
            self._drop()
        if _EXEC.match(text, start):
            return self._read_sql(text, start)
        self._kind = "command" if text[start] == ":" else "statement"
        return start

    def _read_code(self, text: str, position: int, pieces: list[Piece]) -> int:
        is_after_sql = self._kind == "command" and text[position] == ";"
        if self._language is Language.CYPHER or is_after_sql:
            return super()._read_code(text, position, pieces)
        if (line_end := self._line_end(text, position)) is None:
            return len(text)
        found = _IN_QUERY.search(text, position, line_end) if self._kind == "statement" else None
        if self._kind == "command" or (found and found[0] not in ("'", '"', "#")):
            end = found.start() if found else line_end
            self._parts.append(text[position:end])
            pieces.append(self._take())
            self._line_of_last = 0 if found else self._line
            return end
        self._open = found[0] if found and found[0] != "#" else ""
        end = found.end() if found and self._open else line_end + 1
        self._parts.append(text[position:end])
        return end

    def _line_end(self, text: str, position: int) -> int | None:
        """A line is read only once it is whole. None leaves it for the next chunk."""
        if (end := text.find("\n", position)) < 0:
            self._undecided = text[position:]
            return None
        return end

    def _take(self) -> Piece:
        piece = super()._take()
        if self._switches:
            self._language = language_after(piece, self._language)
        return piece


def split(text: str, language: Language, *, switches: bool = True) -> list[Piece]:
    splitter = ScriptSplitter(language, switches=switches)
    return splitter.feed(text) + splitter.finish()


def is_complete(text: str, language: Language) -> bool:
    """Whether Enter after this text would leave nothing open."""
    splitter = ScriptSplitter(language)
    splitter.feed(text + "\n")
    return not splitter.unfinished


def piece_at(text: str, offset: int, language: Language) -> Piece | None:
    """In the language that is in force. A `:language` above the cursor counts once it has been run."""
    return scripts.piece_among(split(text, language, switches=False), text, offset)


def joined(pieces: Sequence[Piece], language: Language) -> str:
    """A text that splits into these pieces again."""
    parts = []
    for piece in pieces:
        ending = language.terminator if piece.kind == "statement" else ";" * (not piece.text.endswith(";"))
        parts += [piece.text, f"{ending}\n"]
        language = language_after(piece, language)
    return "".join(parts[:-1])
