"""Running what was entered: the script runner's events become output and questions at the terminal."""

import re
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from ontoshell.config.history import History
from ontoshell.config.secrets import starred
from ontoshell.model.errors import Cancelled
from ontoshell.model.findings import Fix
from ontoshell.model.values import Row
from ontoshell.output import DRAWING_FORMATS
from ontoshell.output.console import Console, columns_of
from ontoshell.output.drawing_formats import schema_drawn
from ontoshell.output.formats import captions_for, format_named, render_rows
from ontoshell.output.highlighting import Language, language_of
from ontoshell.output.history import history_listing
from ontoshell.output.replies import done_text, reply_text
from ontoshell.output.reports import counters_text, error_text, finding_report
from ontoshell.output.script_places import source_of
from ontoshell.output.text import visible, visible_lines, wrapped
from ontoshell.repl import screen
from ontoshell.repl.background import Foreground
from ontoshell.repl.questions import ask_about, wants_exact_mode, with_fix
from ontoshell.session import events, replies
from ontoshell.session.exact_offers import suits
from ontoshell.session.script_reader import TypedText
from ontoshell.session.script_runner import ScriptOptions, ScriptRunner
from ontoshell.session.session import Session, State
from ontoshell.tuning.figures import duration, exactly
from ontoshell.typeql.scripts import split

T = TypeVar("T")

_EXPANDED = re.compile(r":x(?:\s+(on|off))?[\s;]*", re.IGNORECASE)
_CUT = "warning: The result was cut at the setting row_cap. --batch gives all of it."


class Runner:
    def __init__(self, session: Session, console: Console, history: History, format: str) -> None:
        self.session = session
        self._console = console
        self._history = history
        self._format = format
        self._horizontal_format = "table" if format == "vertical" else format  # which \x goes back to
        self._row_cap = session.database.settings.row_cap
        self._timing = True
        self._foreground = Foreground()
        self._in_file = False
        self._waited = 0.0  # seconds, without those spent on a question or in the pager
        self._edit: str | None = None  # takes the place of a held piece at the next prompt

    def run(self, text: str) -> str:
        """Gives the text to start the next prompt with."""
        if expanded := _EXPANDED.fullmatch(text):
            text = self._expanded_format(expanded[1])
        pieces, self._edit = split(text, self.session.language), None
        options = ScriptOptions(keep_transactions=True)
        runner = ScriptRunner(self.session, [TypedText(pieces)], options, self._csv_progress)
        database, self._waited = self.session.database, 0.0
        run = self._history.add(text, database.name or database.title)
        with self._foreground.catching_interrupts():
            while event := self._wait_for(partial(next, iter(runner), None)):
                with runner.handling():
                    self._answer(event)
        if run:
            self._history.finish(run, self._waited, runner.outcome)
        stop, typed = runner.stopped_at, runner.last_typed
        if stop is None or typed is None:
            return ""
        if stop.script is None and self._edit is not None:
            return self._edit + text[stop.piece.span.end :]
        while stop and stop.script:
            self._console.say(visible(f"Stopped {stop.script.name} at line {stop.piece.line}."))
            stop = stop.sourced_by
        if self.session.state is State.IN_TRANSACTION:
            self._console.say("The transaction is still open, with its earlier work.")
        if left := len(pieces) - typed.number:
            self._console.say(f"Not run: {exactly(left, 'statement')} after it.")
        return ""

    def _expanded_format(self, switch: str | None) -> str:
        """The command that psql's `\\x` stands for now."""
        if self._format != "vertical":
            self._horizontal_format = self._format
        on = switch.lower() == "on" if switch else self._format != "vertical"
        return f":format {'vertical' if on else self._horizontal_format}"

    def _wait_for(self, work: Callable[[], T]) -> T:
        started = time.perf_counter()
        try:
            return self._foreground.wait_for(self.session, work)
        finally:
            self._waited += time.perf_counter() - started

    def _answer(self, event: events.Event) -> None:
        match event:
            case events.Started(at) | events.Judged(at):
                self._in_file = at.script is not None
                if self._foreground.interrupted:
                    raise Cancelled("Cancelled.")
            case events.Ran():
                self._show_result(event)
            case events.Replied(_, reply):
                self._reply(reply)
            case events.HoldQuestion():
                self._ask(event)
            case events.Confirmation(_, question):
                event.answer = screen.confirmed(wrapped(visible_lines(question), columns_of(sys.stdin) or 80))
            case events.ExactOffer():
                event.answer = wants_exact_mode(event, self._console)
            case events.PasswordQuestion():
                event.answer = screen.ask_password()
            case events.Failed(at, error):
                self._console.say(error_text(error, at.text if at else "", source_of(at)))
                self._foreground.forget_interrupts()  # so that a file's transaction can be rolled back
            case events.Notice(text):
                self._console.say(text)

    def _ask(self, question: events.HoldQuestion) -> None:
        choice, text = ask_about(question, self._console), question.at.text
        question.answer = events.Decision.STOP if isinstance(choice, Fix) else choice
        if question.answer is events.Decision.STOP:
            self._edit = (
                with_fix(question.verdict.assessment.text, choice) if isinstance(choice, Fix) else text
            )

    def _csv_progress(self, done: int, size: int) -> None:
        self._foreground.progress.show_progress("LOAD CSV. Ctrl-C cancels.", done / size if size else None)

    def _show_result(self, ran: events.Ran) -> None:
        result, verdict = ran.result, ran.verdict

        def fetch() -> list[Row]:
            # The statement is ended before anything is shown, so that nothing stays open under the pager.
            with result:
                return list(islice(result, self._row_cap + 1))

        rows = self._wait_for(fetch)
        seconds = time.perf_counter() - ran.started
        shown = rows[: self._row_cap]
        self._show_rows(result.columns, shown)
        for notice in result.notices:
            self._console.say(f"notice: {visible(notice)}")
        summary = [exactly(len(shown), "row")] if result.columns else []
        summary += [counters_text(result.counters)] if verdict.write else []
        timing = f" in {duration(seconds)}" if self._timing else ""
        self._console.say((", ".join(summary) or "Done") + timing)
        if len(rows) > len(shown):
            self._console.say(_CUT)
        elif (
            result.columns and not rows and not verdict.write and "MATCH" in verdict.assessment.check.clauses
        ):
            self._console.say("hint: :why shows where the rows ran out.")
        for hint in verdict.assessment.hints:
            self._console.say(finding_report(hint, verdict.assessment.text, source_of(ran.at)))
        if any(hint.is_misreading for hint in verdict.assessment.hints) and suits(self.session, verdict.body):
            self._console.say(
                "hint: :verify compares this with exact mode, and :exact on runs it as written."
            )

    def _reply(self, reply: replies.Reply) -> None:
        match reply:
            case replies.Done():
                self._console.say(done_text(reply))
            case replies.Listing(columns, rows, _, remark, cut):
                self._show_rows(columns, rows)
                for line in filter(None, [visible_lines(remark), _CUT * cut]):
                    self._console.say(line)
            case replies.ShowSchema(schema) if self._format in DRAWING_FORMATS:
                self._show(schema_drawn(self._format, schema))
            case replies.ShowHistory(search) if search:
                self._reply(history_listing(self._history.runs(), search))
            case replies.ShowHistory():
                entries = [
                    visible_lines(starred(entry)).replace("\n", "\n      ")
                    for entry in self._history.entries()
                ]
                self._show("\n".join(f"{number:4}  {entry}" for number, entry in enumerate(entries, 1)))
            case replies.RunFile():
                pass
            case replies.SwitchSession(session):
                self.session = session
                where = f" of {session.database.title}" * session.database.has_company
                self._console.say(visible(f"Session {session.name}, on the graph {session.graph}{where}."))
            case replies.SetFormat(name):
                self._format = format_named(name or self._format)
                self._console.say(f"The format is {self._format}.")
            case replies.SetTiming(on):
                self._timing = not self._timing if on is None else on
                self._console.say(f"Timing is {'on' if self._timing else 'off'}.")
            case replies.Exit(code):
                raise screen.Leave(code)
            case replies.Text(_, is_sql):  # not wrapped, as a line break could change SQL
                self._show(reply_text(reply), "postgresql" if is_sql else None)
            case _:
                cells = columns_of(sys.stdout)
                text = reply_text(reply, cells)
                self._show(wrapped(text, cells) if cells else text)

    def _show_rows(self, columns: Sequence[str], rows: Sequence[Row]) -> None:
        if columns:
            captions, terminal = captions_for(self._format, self.session), sys.stdout.isatty()
            text = render_rows(self._format, columns, rows, terminal=terminal, captions=captions)
            self._show(text, language_of(self._format))

    def _show(self, text: str, language: Language | None = None) -> None:
        if text:
            screen.show(text, paged=not self._in_file, language=language)
