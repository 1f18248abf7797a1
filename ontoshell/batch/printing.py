"""What a script puts on standard output, in the format in force, and what it says beside that."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from ontoshell.model.findings import Finding
from ontoshell.model.results import Result
from ontoshell.model.values import Row
from ontoshell.output.console import Console, columns_of
from ontoshell.output.formats import captions_for, write_rows
from ontoshell.output.reports import Source, counters_text, finding_report
from ontoshell.output.text import visible
from ontoshell.session.script_runner import OutputFailed
from ontoshell.session.session import Session
from ontoshell.tuning.figures import exactly

if TYPE_CHECKING:
    from ontoshell.output.highlighting import Language

_REMEMBERED_HINTS = 1000


class Printer:
    def __init__(self, format: str, console: Console) -> None:
        self.format = format
        self.timing = False
        self._console = console
        self.columns = columns_of(sys.stdout)
        self._terminal = self.columns is not None
        self._hints_given: set[tuple[str, str]] = set()

    def result(self, result: Result, session: Session) -> int:
        """Gives the number of rows."""
        with self._screen():
            count = write_rows(
                self.format,
                result.columns,
                result.batches,
                sys.stdout.buffer,
                terminal=self._terminal,
                color=self._terminal,
                captions=captions_for(self.format, session),
            )
        for notice in result.notices:
            self._console.say(f"notice: {visible(notice)}")
        return count

    def summary(self, result: Result, count: int, *, write: bool) -> None:
        summary = [exactly(count, "row")] if result.columns and self.format in ("table", "vertical") else []
        summary += [counters_text(result.counters)] if write else []
        if summary:
            self._console.say(", ".join(summary))

    def rows(self, columns: Sequence[str], batches: Iterable[Sequence[Row]]) -> int:
        with self._screen():
            out, terminal = sys.stdout.buffer, self._terminal
            return write_rows(self.format, columns, batches, out, terminal=terminal, color=terminal)

    def hints(self, findings: Iterable[Finding], text: str, source: Source | None) -> None:
        """Each once, as a long script may repeat a shape thousands of times; a misreading every time."""
        for finding in findings:
            if (finding.code, finding.message) not in self._hints_given:
                self._console.say(finding_report(finding, text, source))
                if not finding.is_misreading and len(self._hints_given) < _REMEMBERED_HINTS:
                    self._hints_given.add((finding.code, finding.message))

    def line(self, text: str, language: "Language | None" = None) -> None:
        if language and self._terminal:
            from ontoshell.output.highlighting import highlighted

            text = highlighted(text, language)
        with self._screen():
            sys.stdout.buffer.write(text.encode() + b"\n")
            sys.stdout.buffer.flush()

    @contextmanager
    def _screen(self) -> Iterator[None]:
        try:
            with self._console.undisturbed() if self._terminal else nullcontext():
                yield
        except BrokenPipeError:
            raise
        except OSError as error:
            raise OutputFailed(f"Cannot write the results: {error.strerror}.") from error
