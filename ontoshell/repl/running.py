"""Running what was entered, a piece at a time, up to the first that fails or is held back."""

import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TypeVar

from ontoshell.config.history import History
from ontoshell.cypher.script_files import Script, require_decoded
from ontoshell.cypher.scripts import Piece, split
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.results import Result
from ontoshell.model.values import Row
from ontoshell.output.console import Console, columns_of
from ontoshell.output.formats import format_named, render_rows
from ontoshell.output.replies import reply_text
from ontoshell.output.reports import Source, counters_text, error_text, finding_report
from ontoshell.output.text import visible, visible_lines, wrapped
from ontoshell.repl import screen
from ontoshell.repl.background import Foreground
from ontoshell.repl.questions import LIMIT, Choice, ask_about, first_fix, with_fix
from ontoshell.session import replies, tuning_loop
from ontoshell.session.commands import run_command
from ontoshell.session.guard import Held, Verdict
from ontoshell.session.session import Session, State
from ontoshell.tuning.figures import duration, exactly
from ontoshell.tuning.rewrites import with_limit

T = TypeVar("T")


class _Stopped(Exception):
    """The reason has been told. `edit` is the text that takes the piece's place at the next prompt."""

    def __init__(self, edit: str | None = None) -> None:
        self.edit = edit


class Runner:
    def __init__(self, session: Session, console: Console, history: History, format: str) -> None:
        self.session = session
        self._console = console
        self._history = history
        self._format = format
        self._row_cap = session.database.settings.row_cap
        self._timing = True
        self._foreground = Foreground()
        self._scripts: list[Script] = []

    def run(self, text: str) -> str:
        """Gives the text to start the next prompt with."""
        pieces = split(text)
        with self._foreground.catching_interrupts():
            for done, piece in enumerate(pieces, 1):
                try:
                    self._piece(piece, None, in_script=done < len(pieces))
                except _Stopped as stop:
                    if stop.edit is not None:
                        return stop.edit + text[piece.span.end :]
                    if self.session.state is State.IN_TRANSACTION:
                        self._console.say("The transaction is still open, with its earlier work.")
                    if done < len(pieces):
                        self._console.say(f"Not run: {exactly(len(pieces) - done, 'statement')} after it.")
                    break
        return ""

    def _piece(self, piece: Piece, source: Source | None, *, in_script: bool) -> None:
        try:
            require_decoded(piece.text)
            if piece.kind == "command":
                self._command(piece.text)
            else:
                self._statement(piece.text, source, in_script=in_script)
        except OntoshellError as error:
            self._console.say(error_text(error, piece.text, source))
            raise _Stopped from error

    def _wait_for(self, work: Callable[[], T]) -> T:
        return self._foreground.wait_for(self.session, work)

    @property
    def _folder(self) -> Path | None:
        return self._scripts[-1].folder if self._scripts else None

    def _statement(self, text: str, source: Source | None, *, in_script: bool) -> None:
        session = self.session
        verdict = self._wait_for(lambda: session.judge(text, in_script=in_script, folder=self._folder))
        if verdict.prefix == "EXPLAIN":
            self._reply(replies.ShowAssessment(verdict.assessment, "plan"))
            return
        if verdict.holding:
            verdict = self._passed(verdict, source)
        if verdict.prefix == "PROFILE":
            profile = self._wait_for(
                lambda: tuning_loop.profile(session, verdict, anyway=True, folder=self._folder)
            )
            self._reply(replies.ShowProfile(profile))
        else:
            self._execute(verdict)
        for hint in verdict.assessment.hints:
            self._console.say(finding_report(hint, verdict.assessment.text, source))

    def _passed(self, verdict: Verdict, source: Source | None) -> Verdict:
        """The verdict that the user chose to run."""
        text = verdict.assessment.text
        while (choice := ask_about(verdict, self._console, source, rewritable=True)) is Choice.PREVIEW:
            counters = self._wait_for(lambda: tuning_loop.preview(self.session, verdict, folder=self._folder))
            self._reply(replies.ShowPreview(counters))
        if choice is Choice.LIMIT:
            limited = f"{verdict.prefix or ''} {with_limit(verdict.body, LIMIT)}".lstrip()
            lighter = self._wait_for(lambda: self.session.judge(limited))
            if not lighter.holding or _cost(lighter) < _cost(verdict) / 2:
                return lighter
            self._console.say("A LIMIT saves little here.")
            return self._passed(lighter, source)
        if choice is Choice.FIX and (fix := first_fix(verdict)):
            raise _Stopped(with_fix(text, fix))
        self._go_on(choice, verdict, text)
        return verdict

    def _go_on(self, choice: Choice, verdict: Verdict, text: str) -> None:
        if choice is Choice.BACK:
            raise _Stopped(text)
        if choice is Choice.SNOOZE:
            self.session.guard.snooze(verdict)

    def _execute(self, verdict: Verdict) -> None:
        def fetch() -> tuple[Result, list[Row], float]:
            started = time.perf_counter()
            # The statement is ended before anything is shown, so that nothing stays open under the pager.
            with self.session.run(verdict, anyway=True, folder=self._folder, on_progress=progress) as result:
                rows = list(islice(result, self._row_cap + 1))
            return result, rows, time.perf_counter() - started

        def progress(done: int, size: int) -> None:
            self._foreground.progress.show_progress(
                "LOAD CSV. Ctrl-C cancels.", done / size if size else None
            )

        result, rows, seconds = self._wait_for(fetch)
        shown = rows[: self._row_cap]
        if result.columns:
            self._reply(replies.Listing(result.columns, shown))
        for notice in result.notices:
            self._console.say(f"notice: {visible(notice)}")
        summary = [exactly(len(shown), "row")] if result.columns else []
        summary += [counters_text(result.counters)] if verdict.write else []
        timing = f" in {duration(seconds)}" if self._timing else ""
        self._console.say((", ".join(summary) or "Done") + timing)
        if len(rows) > len(shown):
            self._console.say("warning: The result was cut at the setting row_cap. --batch gives all of it.")
        elif (
            result.columns and not rows and not verdict.write and "MATCH" in verdict.assessment.check.clauses
        ):
            self._console.say("hint: :why shows where the rows ran out.")

    def _command(self, text: str) -> None:
        def perform(*, anyway: bool) -> replies.Reply:
            return self._wait_for(lambda: run_command(self.session, text, anyway=anyway, folder=self._folder))

        try:
            reply = perform(anyway=False)
        except Held as held:
            self._go_on(ask_about(held.verdict, self._console, None, rewritable=False), held.verdict, text)
            reply = perform(anyway=True)
        except replies.ConfirmationNeeded as question:
            if not screen.confirmed(wrapped(visible_lines(question.message), columns_of(sys.stdin) or 80)):
                raise _Stopped from None
            reply = perform(anyway=True)
        self._reply(reply)

    def _reply(self, reply: replies.Reply) -> None:
        match reply:
            case replies.Done(message):
                self._console.say(visible(message))
            case replies.Listing(columns, rows):
                self._show(render_rows(self._format, columns, rows, terminal=sys.stdout.isatty()))
            case replies.ShowHistory():
                entries = [
                    visible_lines(entry).replace("\n", "\n      ") for entry in self._history.entries()
                ]
                self._show("\n".join(f"{number:4}  {entry}" for number, entry in enumerate(entries, 1)))
            case replies.RunFile(path):
                self._source(path)
            case replies.SwitchSession(session):
                self.session = session
                self._console.say(visible(f"Session {session.name}, on the graph {session.graph}."))
            case replies.SetFormat(name):
                self._format = format_named(name or self._format)
                self._console.say(f"The format is {self._format}.")
            case replies.SetTiming(on):
                self._timing = not self._timing if on is None else on
                self._console.say(f"Timing is {'on' if self._timing else 'off'}.")
            case replies.Exit(code):
                raise screen.Leave(code)
            case _:
                cells = columns_of(sys.stdout)
                text = reply_text(reply, cells)
                # A plain text may be SQL, which a line break could change.
                self._show(text if isinstance(reply, replies.Text) or not cells else wrapped(text, cells))

    def _show(self, text: str) -> None:
        if text:
            screen.show(text, paged=not self._scripts)

    def _source(self, path: Path) -> None:
        if any(script.path and script.path.resolve() == path.resolve() for script in self._scripts):
            raise StatementError(f"{path} is already being run, so :source would never end.")
        script = Script.from_file(str(path))
        self._scripts.append(script)
        users_own = [each for each in self.session.database.sessions if each.in_transaction]
        try:
            for piece in script.pieces():
                try:
                    source = Source(script.name, piece.line, piece.column, piece.lead)
                    self._piece(piece, source, in_script=True)
                except _Stopped:
                    self._console.say(visible(f"Stopped {script.name} at line {piece.line}."))
                    if self.session.in_transaction and self.session not in users_own:
                        self._foreground.forget_interrupts()
                        self._reply(self._wait_for(lambda: run_command(self.session, ":rollback")))
                    raise _Stopped from None
        finally:
            self._scripts.pop()


def _cost(verdict: Verdict) -> float:
    return verdict.assessment.estimated_cost or 0
