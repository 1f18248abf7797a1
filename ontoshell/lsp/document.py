"""One version of an editor's text, and the way between its offsets and the protocol's positions."""

from bisect import bisect_right
from itertools import accumulate
from pathlib import Path

from lsprotocol import types
from pygls.workspace import TextDocument

from ontoshell.cypher.scripts import Piece, split
from ontoshell.model.findings import Fix, Span


class Document:
    """`text` has LF line ends. pygls' own offsets are not used, as it also breaks lines at U+2028."""

    def __init__(self, source: TextDocument) -> None:
        self.uri, self.version = source.uri, source.version
        self.path = Path(source.path) if source.uri.startswith("file:") else None
        self.line_end = "\r\n" if "\r\n" in source.source else "\n"
        text = source.source.replace("\r\n", "\n").replace("\r", "\n")
        self.text = f" {text[1:]}" if text.startswith("\ufeff") else text
        self._lines = self.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines[:-1])]
        self._units = source.position_codec.client_num_units

    def offset_of(self, line: int, column: int) -> int:
        """Both count characters from 1."""
        return self._starts[line - 1] + column - 1

    def offset(self, position: types.Position) -> int:
        if position.line >= len(self._lines):
            return len(self.text)
        ends = list(accumulate(map(self._units, self._lines[position.line])))
        return self._starts[position.line] + bisect_right(ends, position.character)

    def position(self, offset: int) -> types.Position:
        line = bisect_right(self._starts, offset) - 1
        return types.Position(line, self._units(self._lines[line][: offset - self._starts[line]]))

    def range(self, span: Span, base: int = 0) -> types.Range:
        return types.Range(self.position(base + span.start), self.position(base + span.end))

    def edit(self, span: Span, text: str, base: int = 0) -> types.TextEdit:
        return types.TextEdit(self.range(span, base), text.replace("\n", self.line_end))

    def change(self, fix: Fix, base: int) -> types.WorkspaceEdit:
        """`base` is where the fix's statement starts. Another statement to run goes in before it."""
        edits = [self.edit(each.span, each.text, base) for each in fix.edits]
        if fix.statement:
            edits.append(self.edit(Span(0, 0), f"{fix.statement.rstrip(';')};\n", base))
        return types.WorkspaceEdit(changes={self.uri: edits})

    def statement_at(self, offset: int) -> Piece | None:
        statements = (piece for piece in split(self.text) if piece.kind == "statement")
        return next((piece for piece in statements if piece.offset <= offset <= piece.span.end), None)
