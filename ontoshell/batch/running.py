"""Running a script: what a failure does to its transaction, and what is skipped after one."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from ontoshell.batch.dry_run import assess_all
from ontoshell.batch.printing import Printer
from ontoshell.batch.walking import Step, Walk
from ontoshell.config.history import History
from ontoshell.cypher.script_files import Script, require_decoded
from ontoshell.model.errors import Cancelled, OntoshellError, StatementError
from ontoshell.output.console import Console
from ontoshell.output.formats import format_named
from ontoshell.output.reports import error_text, place
from ontoshell.output.text import visible
from ontoshell.session import replies
from ontoshell.session.commands import find_command, run_command
from ontoshell.session.session import Session
from ontoshell.tuning.figures import duration, exactly

_ENDINGS = (":commit", ":rollback")
# These change no data, and the statements after the skipped ones may rely on them.
_NEVER_SKIPPED = (":param", ":use", ":source", ":sessions", ":format", ":timing", ":exit")


@dataclass(frozen=True, slots=True)
class BatchOptions:
    format: str = "table"
    dry_run: bool = False
    fail_at_end: bool = False
    single_transaction: bool = False


def run_batch(session: Session, scripts: Sequence[Script], options: BatchOptions) -> int:
    with Console() as console:
        session.on_notice = lambda text: console.say(visible(text))
        printer = Printer(options.format, console)
        # In a single transaction, the first failure has undone everything: there is nothing to go on with.
        walk = Walk(scripts, console, fail_at_end=options.fail_at_end and not options.single_transaction)
        if options.dry_run:
            with suppress(BrokenPipeError):
                printer.assessments(assess_all(session, walk))
        else:
            _Run(session, walk, printer, console, options.single_transaction).to_the_end()
        return walk.exit_code


class _Run:
    def __init__(
        self, session: Session, walk: Walk, printer: Printer, console: Console, single: bool
    ) -> None:
        self._session = session
        self._walk = walk
        self._printer = printer
        self._console = console
        self._single_transaction = single
        self._timing = False
        self._skipped: Counter[Session] = Counter()  # has the sessions whose transaction failed
        self._astray: set[Session] = set()  # their last :use failed, so they are on the wrong graph

    def to_the_end(self) -> None:
        try:
            if self._single_transaction:
                self._session.begin()
            for step in self._walk:
                self._take(step)
            if self._single_transaction and self._walk.exit_code == 0:
                self._session.commit()
        except BrokenPipeError:
            pass  # the reader has all it wants
        except KeyboardInterrupt:
            self._walk.note(Cancelled.exit_code)
            self._console.say("Interrupted.")
        self._leave_nothing_open()

    def _take(self, step: Step) -> None:
        command = ""
        try:
            require_decoded(step.text)
            command = find_command(step.text).name if step.piece.kind == "command" else ""
            if self._skips(command, step):
                return
            if command:
                self._command(command, step)
            else:
                self._statement(step)
        except KeyboardInterrupt:
            self._fail(Cancelled("Interrupted, and the statement was cancelled."), command, step)
        except OntoshellError as error:
            self._fail(error, command, step)

    def _skips(self, command: str, step: Step) -> bool:
        session = self._session
        if command in _NEVER_SKIPPED:
            return False
        if session not in self._skipped:
            return session in self._astray
        if command in _ENDINGS:
            skipped = exactly(self._skipped.pop(session), "statement")
            self._say_at(step, f"Skipped {skipped} of the failed transaction. Nothing of it was committed.")
        else:
            self._skipped[session] += 1
        return True

    def _fail(self, error: OntoshellError, command: str, step: Step) -> None:
        session = self._session
        self._walk.fail(error, step)
        # After a :begin that failed, its statements must not run one by one in autocommit.
        meant_as_one = (session.in_transaction or command == ":begin") and command not in _ENDINGS
        if session.in_transaction:
            session.rollback()
            self._console.say("The transaction was rolled back, and none of it was committed.")
        if self._walk.stopped:
            return
        if meant_as_one:
            self._skipped[session] += 0
            self._console.say("The statements up to its :commit or :rollback are skipped.")
        if command == ":use":
            self._astray.add(session)
            self._console.say(
                "The statements up to the next :use are skipped, as they are not for this graph."
            )

    def _statement(self, step: Step) -> None:
        session, folder = self._session, step.script.folder
        verdict = session.judge(step.text)
        if verdict.prefix == "EXPLAIN":
            self._printer.report(replies.ShowAssessment(verdict.assessment, "plan"))
            return
        if hints := verdict.assessment.hints:
            self._printer.hints(hints, step.text, step.source)
        if verdict.prefix == "PROFILE":
            from ontoshell.session.tuning_loop import profile

            self._printer.report(replies.ShowProfile(profile(session, verdict, folder=folder)))
            return
        started = time.perf_counter()
        with session.run(verdict, folder=folder, on_progress=self._show_csv_progress) as result:
            self._printer.result(result, write=verdict.write)
        if self._timing:
            self._console.say(f"Time: {duration(time.perf_counter() - started)}")

    def _show_csv_progress(self, done: int, size: int) -> None:
        self._console.show_progress("LOAD CSV", done / size if size else None)

    def _command(self, name: str, step: Step) -> None:
        if self._single_transaction and name in (":begin", ":commit"):
            return  # the script's own transactions become parts of the one
        if self._single_transaction and name in (":rollback", ":sessions"):
            raise StatementError(f"{name} cannot be used with --single-transaction.")
        reply = run_command(self._session, step.text, folder=step.script.folder)
        if name == ":use":
            self._astray.discard(self._session)
        self._act_on(reply)

    def _act_on(self, reply: replies.Reply) -> None:
        match reply:
            case replies.Done():
                pass
            case replies.Listing(columns, rows):
                self._printer.rows(columns, [rows])
            case replies.ShowHistory():
                entries = History(lambda text: self._console.say(visible(text))).entries()
                self._printer.rows(["statement"], [[[entry] for entry in entries]])
            case replies.RunFile(path):
                self._walk.source(path)
            case replies.SwitchSession(session):
                self._session = session
            case replies.SetFormat(None):
                self._console.say(f"The format is {self._printer.format}.")
            case replies.SetFormat(name):
                self._printer.format = format_named(name or "")
            case replies.SetTiming(on):
                self._timing = not self._timing if on is None else on
            case replies.Exit(code):
                self._walk.exit(code)
            case _:
                self._printer.report(reply)

    def _leave_nothing_open(self) -> None:
        for count in self._skipped.values():
            self._console.say(f"Skipped {exactly(count, 'statement')}: the failed transaction never ended.")
        for session in self._session.database.sessions:
            if session.in_transaction:
                session.rollback()
                left_open = OntoshellError("A transaction was left open, so it was rolled back.")
                self._walk.note(left_open.exit_code)
                self._console.say(error_text(left_open))

    def _say_at(self, step: Step, text: str) -> None:
        self._console.say(place(step.text, None, step.source) + text)
