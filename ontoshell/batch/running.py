"""Running scripts with nobody to ask: the runner's events become output, messages and an exit code."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from ontoshell.batch.printing import Printer
from ontoshell.cypher.script_files import Script
from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import Cancelled, OntoshellError
from ontoshell.output import json_messages
from ontoshell.output.console import Console
from ontoshell.output.reports import Source, error_text, place
from ontoshell.output.script_places import hold_lines, source_of
from ontoshell.output.text import visible
from ontoshell.session import events
from ontoshell.session.guard import Held
from ontoshell.session.script_reader import ScriptPiece
from ontoshell.session.script_runner import OutputFailed, ScriptOptions, ScriptRunner
from ontoshell.session.session import Session
from ontoshell.tuning.figures import duration


class BatchOptions(NamedTuple):
    format: str
    dry_run: bool
    fail_at_end: bool
    single_transaction: bool


def run_batch(session: Session, scripts: Sequence[Script], options: BatchOptions) -> int:
    with Console() as console:
        session.on_notice = lambda text: console.say(visible(text))
        batch = _Batch(session, scripts, options, console)
        return batch.dry_run() if options.dry_run else batch.run()


class _Batch:
    def __init__(
        self, session: Session, scripts: Sequence[Script], options: BatchOptions, console: Console
    ) -> None:
        self._console = console
        self._messages = json_messages()
        self._printer = Printer(options.format, console)
        how = ScriptOptions(options.dry_run, options.fail_at_end, options.single_transaction)
        self._runner = ScriptRunner(session, scripts, how, self._csv_progress)

    def run(self) -> int:
        runner = self._runner
        rest: Iterator[events.Event] = iter(())
        try:
            for event in runner:
                with runner.handling():
                    self._show(event)
        except BrokenPipeError:
            rest = runner.abandon()
            self._report_a_write_left_unrun()
        except KeyboardInterrupt:
            rest = runner.abandon(Cancelled.exit_code)
            if self._messages:
                self._messages.error(Cancelled("Interrupted."))
            else:
                self._console.say("Interrupted.")
        for event in rest:
            self._show(event)
        return runner.exit_code

    def dry_run(self) -> int:
        from ontoshell.batch.dry_run import print_assessments

        def assessed() -> Iterator[tuple[Assessment, Source | None]]:
            for event in self._runner:
                if isinstance(event, events.Assessed):
                    yield event.assessment, source_of(event.at)
                else:
                    self._show(event)

        with suppress(BrokenPipeError):
            print_assessments(assessed(), self._printer)
        return self._runner.exit_code

    def _show(self, event: events.Event) -> None:
        """Questions keep their default answer, which is no."""
        match event:
            case events.Started(ScriptPiece(piece, Script() as script)):
                self._console.show_progress(f"{script.name}, line {piece.line:,}", script.share_before(piece))
            case events.Judged() | events.Failed() if self._messages:
                from ontoshell.batch.records import record_remarks

                record_remarks(self._messages, event)
            case events.Judged(at, verdict):
                self._printer.hints(verdict.assessment.hints, at.text, source_of(at))
            case events.Ran():
                self._show_result(event)
            case events.Replied(_, reply):
                from ontoshell.batch.commands import print_reply

                print_reply(reply, self._printer, self._console)
            case events.Failed(ScriptPiece() as at, Held() as held):
                for line in hold_lines(held.verdict, at):
                    self._console.say(line)
                self._console.say(place(at.text, None, source_of(at)) + visible(held.message))
            case events.Failed(at, error):
                self._console.say(error_text(error, at.text if at else "", source_of(at)))
            case events.Notice(text, at):
                self._console.say(place(at.text if at else "", None, source_of(at)) + text)
        is_over = not isinstance(event, events.Started | events.Judged)
        if is_over and not self._runner.reader.is_at_hand:
            self._console.hide_progress()  # the wait may be for someone who is typing

    def _show_result(self, ran: events.Ran) -> None:
        try:
            rows = self._printer.result(ran.result, self._runner.session)
        except OutputFailed as error:
            if ran.verdict.write and not self._runner.session.in_transaction:
                raise OutputFailed(f"{error.message} The write itself was committed.") from error
            raise
        if self._messages:
            from ontoshell.batch.records import record_result

            record_result(self._messages, ran, rows)
            return
        self._printer.summary(ran.result, rows, write=ran.verdict.write)
        if self._printer.timing:
            self._console.say(f"Time: {duration(time.perf_counter() - ran.started)}")

    def _csv_progress(self, done: int, size: int) -> None:
        self._console.show_progress("LOAD CSV", done / size if size else None)

    def _report_a_write_left_unrun(self) -> None:
        """A reader that leaves has all it wants, but a script that is half done must not pass for done."""
        runner = self._runner
        for at in runner.reader if runner.reader.is_at_hand else ():
            with runner.session.speaking(at.language):
                is_write = at.piece.kind == "statement" and runner.session.check(at.text).write
            if is_write:
                error = OntoshellError("The output was closed, so this write was not run.")
                runner.note(error.exit_code)
                self._show(events.Failed(at, error))
                return
