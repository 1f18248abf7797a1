"""Which statements a key acts on: those in the selection, or else the one under the cursor."""

from ontoshell.cypher.scripts import Piece, piece_at, split
from ontoshell.model.frozen import frozen


@frozen
class Snapshot:
    """The editor's text and selection at one moment, so that a thread can split it."""

    text: str
    start: int
    end: int

    def chosen(self) -> list[Piece]:
        """Offsets count from the start of the whole text."""
        if self.text[self.start : self.end].strip():
            pieces = split(self.text[self.start : self.end])
            return [piece._replace(offset=piece.offset + self.start) for piece in pieces]
        piece = piece_at(self.text, self.end)
        return [piece] if piece else []

    def first(self) -> Piece | None:
        return next(iter(self.chosen()), None)

    def whole(self) -> "Snapshot":
        return Snapshot(self.text, 0, len(self.text))
