"""Going through scripts a piece at a time, into the files that `:source` names. It needs no database."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ontoshell.cypher.script_files import Script
from ontoshell.cypher.scripts import Piece
from ontoshell.model.errors import StatementError
from ontoshell.model.languages import Language, language_of_file
from ontoshell.typeql.scripts import ScriptSplitter, language_after

_DEEPEST_SOURCE = 100


class TypedText(NamedTuple):
    """What a person entered. `folder` is that of the editor's file, if it has one."""

    pieces: Sequence[Piece]
    folder: Path | None = None


class ScriptPiece(NamedTuple):
    piece: Piece
    script: Script | None  # None for typed text
    folder: Path | None
    number: int  # from 1, within its own script
    sourced_by: "ScriptPiece | None" = None
    language: Language = Language.CYPHER

    @property
    def text(self) -> str:
        return self.piece.text

    @property
    def is_in_file(self) -> bool:
        return bool(self.sourced_by or (self.script and self.script.path))


class ScriptReader:
    def __init__(self, scripts: Sequence[Script | TypedText], language: Language = Language.CYPHER) -> None:
        self._language = language
        self._waiting = list(reversed(scripts))
        self._reading: list[tuple[Script | None, Iterator[ScriptPiece]]] = []

    def __iter__(self) -> Iterator[ScriptPiece]:
        while self._reading or self._waiting:
            if not self._reading:
                self._enter(self._waiting.pop())
            if piece := next(self._reading[-1][1], None):
                yield piece
            else:
                self._reading.pop()

    @property
    def is_at_hand(self) -> bool:
        """The rest can be read without waiting on a pipe or a person."""
        scripts = (*self._waiting, *(script for script, _ in self._reading))
        return all(script.size is not None for script in scripts if isinstance(script, Script))

    def source(self, path: Path, by: ScriptPiece) -> None:
        """The file's pieces come next."""
        files = (script.path for script, _ in self._reading if script and script.path)
        if any(file.resolve() == path.resolve() for file in files):
            raise StatementError(f"{path} is already being run, so :source would never end.")
        if len(self._reading) > _DEEPEST_SOURCE:
            raise StatementError(f":source goes more than {_DEEPEST_SOURCE} files deep.")
        is_typed = any(script is None for script, _ in self._reading)
        # A pipe or a device may never end, and a prompt would wait for it past any cancel.
        if is_typed and (str(path) == "-" or (path.exists() and not path.is_file())):
            raise StatementError(f"Cannot read {path}: it is not a file.")
        self._enter(Script.from_file(str(path)), by)

    def _enter(self, text: Script | TypedText, by: ScriptPiece | None = None) -> None:
        self._reading.append((text if isinstance(text, Script) else None, self._placed(text, by)))

    def _placed(self, text: Script | TypedText, by: ScriptPiece | None) -> Iterator[ScriptPiece]:
        """A file's ending tells its language, and a `:language` in a file lasts to its end."""
        script = text if isinstance(text, Script) else None
        language = language_of_file(script.path if script else None) or (
            by.language if by else self._language
        )
        pieces = text.pieces(ScriptSplitter(language)) if isinstance(text, Script) else text.pieces
        for number, piece in enumerate(pieces, 1):
            yield (at := ScriptPiece(piece, script, text.folder, number, by, language))
            language = language_after(piece, language)
            if not at.is_in_file:
                self._language = language
