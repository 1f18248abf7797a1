"""Going through scripts a piece at a time: into `:source` files, with progress, up to the first failure.

A real run and a dry run share this, and differ in what they do with a piece.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ontoshell.batch.printing import OutputFailed
from ontoshell.cypher.script_files import Script
from ontoshell.cypher.scripts import Piece
from ontoshell.model.errors import Cancelled, ConnectionFailed, ConnectionLost, OntoshellError, StatementError
from ontoshell.output.console import Console
from ontoshell.output.reports import Source, error_text, estimate_text, finding_report, place
from ontoshell.output.text import visible
from ontoshell.session.guard import Held

_DEEPEST_SOURCE = 100
# The gravest thing that happened decides the exit code.
_BY_GRAVITY = (0, Held.exit_code, OntoshellError.exit_code, ConnectionFailed.exit_code, Cancelled.exit_code)


class Step(NamedTuple):
    piece: Piece
    script: Script

    @property
    def text(self) -> str:
        return self.piece.text

    @property
    def command_name(self) -> str:
        """Empty for a statement."""
        if self.piece.kind == "statement":
            return ""
        from ontoshell.session.commands import find_command

        return find_command(self.text).name

    @property
    def source(self) -> Source:
        return Source(self.script.name, self.piece.line, self.piece.column, self.piece.lead)


class Walk:
    def __init__(self, scripts: Sequence[Script], console: Console, *, fail_at_end: bool) -> None:
        self.exit_code = 0
        self.stopped = False
        self._console = console
        self._fail_at_end = fail_at_end
        self._waiting = list(reversed(scripts))
        self._reading: list[tuple[Script, Iterator[Piece]]] = []

    def __iter__(self) -> Iterator[Step]:
        while not self.stopped and (self._reading or self._waiting):
            if not self._reading:
                self._enter(self._waiting.pop())
            script, pieces = self._reading[-1]
            if script.size is None:
                self._console.hide_progress()  # the wait may be for someone who is typing
            if piece := next(pieces, None):
                self._console.show_progress(f"{script.name}, line {piece.line:,}", script.share_before(piece))
                yield Step(piece, script)
            else:
                self._reading.pop()

    @property
    def is_at_hand(self) -> bool:
        """The rest can be read without waiting on a pipe or a person."""
        scripts = (*self._waiting, *(script for script, _ in self._reading))
        return all(script.size is not None for script in scripts)

    def source(self, path: Path) -> None:
        """The file's pieces come next."""
        if any(script.path and script.path.resolve() == path.resolve() for script, _ in self._reading):
            raise StatementError(f"{path} is already being run, so :source would never end.")
        if len(self._reading) > _DEEPEST_SOURCE:
            raise StatementError(f":source goes more than {_DEEPEST_SOURCE} files deep.")
        self._enter(Script.from_file(str(path)))

    def exit(self, code: int) -> None:
        """Exiting with 0 hides no earlier failure."""
        self.stopped = True
        self.exit_code = code or self.exit_code

    def note(self, code: int) -> None:
        if self.exit_code in _BY_GRAVITY:  # otherwise it is the script's own choice
            self.exit_code = max(self.exit_code, code if code in _BY_GRAVITY else 1, key=_BY_GRAVITY.index)

    def report(self, error: OntoshellError, step: Step) -> None:
        self.note(error.exit_code)
        if not isinstance(error, Held):
            self._console.say(error_text(error, step.text, step.source))
            return
        assessment = error.verdict.assessment
        # A command's statement is a part of its line, or an earlier statement.
        source = step.source if step.piece.kind == "statement" else None
        for finding in error.verdict.holding:
            self._console.say(finding_report(finding, assessment.text, source))
        if estimate := estimate_text(assessment):
            self._console.say(f"  estimate: {estimate}")
        self._console.say(place(step.text, None, step.source) + visible(error.message))

    def fail(self, error: OntoshellError, step: Step) -> None:
        self.report(error, step)
        unreachable = isinstance(error, ConnectionFailed) and not isinstance(error, ConnectionLost)
        self.stopped |= not self._fail_at_end or unreachable or isinstance(error, Cancelled | OutputFailed)

    def _enter(self, script: Script) -> None:
        self._reading.append((script, script.pieces()))
