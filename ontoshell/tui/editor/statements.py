"""Which statements a key acts on: those in the selection, or else the one under the cursor."""

from bisect import bisect_left

from ontoshell.cypher.scripts import Piece
from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen
from ontoshell.model.languages import Language
from ontoshell.typeql.scripts import ScriptSplitter, piece_at, split

_CHUNK = 1024


class Boundaries:
    """Where a script's pieces start, so that an edit is split again from the piece before it, not the top."""

    def __init__(self, language: Language = Language.CYPHER) -> None:
        self.language = language
        self._known: tuple[str, list[int]] = "", []  # replaced whole, since several threads ask

    def around(self, text: str, offset: int) -> Span:
        """A part of the text that starts between two pieces, and has the pieces on both sides of `offset`."""
        before, starts = self._known

        def changed(start: int) -> bool:
            return start >= offset or not text.startswith(before[: start + 1])

        starts = starts[: max(0, bisect_left(starts, True, key=changed) - 1)]
        first = end = starts.pop() if starts else 0
        splitter = ScriptSplitter(self.language, switches=False)
        while end < len(text) and not (starts and starts[-1] > offset):
            starts += (first + piece.offset for piece in splitter.feed(text[end : end + _CHUNK]))
            end += _CHUNK
        self._known = text, starts
        preceding = bisect_left(starts, offset) - 2
        return Span(starts[preceding] if preceding > 0 else 0, min(end, len(text)))


@frozen
class Snapshot:
    """The editor's text and selection at one moment, so that a thread can split it."""

    text: str
    start: int
    end: int
    boundaries: Boundaries

    def chosen(self) -> list[Piece]:
        """Offsets count from the start of the whole text."""
        language, selected = self.boundaries.language, self.text[self.start : self.end]
        if selected.strip():
            return [self._placed(piece, self.start) for piece in split(selected, language)]
        near = self.nearby()
        piece = piece_at(self.text[near.start : near.end], self.end - near.start, language)
        return [self._placed(piece, near.start)] if piece else []

    def first(self) -> Piece | None:
        return next(iter(self.chosen()), None)

    def whole(self) -> "Snapshot":
        return Snapshot(self.text, 0, len(self.text), self.boundaries)

    def nearby(self) -> Span:
        return self.boundaries.around(self.text, self.end)

    def _placed(self, piece: Piece, start: int) -> Piece:
        offset = start + piece.offset
        line_start = self.text.rfind("\n", 0, offset) + 1
        line = self.text.count("\n", 0, offset) + 1
        lead = self.text[max(line_start, offset - 200) : offset]
        return piece._replace(offset=offset, line=line, column=offset - line_start + 1, lead=lead)
