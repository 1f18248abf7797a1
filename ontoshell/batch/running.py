"""Running a script: what a failure does to its transaction, and what is skipped after one."""

import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ontoshell.batch.printing import OutputFailed, Printer
from ontoshell.batch.stage import Stage
from ontoshell.batch.walking import Step, Walk
from ontoshell.cypher.script_files import Script, require_decoded
from ontoshell.model.errors import Cancelled, OntoshellError, StatementError
from ontoshell.output.console import Console
from ontoshell.output.reports import error_text, place
from ontoshell.output.text import visible
from ontoshell.session.session import Session
from ontoshell.tuning.figures import duration, exactly

_ENDINGS = (":commit", ":rollback")
# These change no data, and the statements after the skipped ones may rely on them.
_NEVER_SKIPPED = (":param", ":use", ":source", ":sessions", ":format", ":timing", ":exit")


class BatchOptions(NamedTuple):
    format: str
    dry_run: bool
    fail_at_end: bool
    single_transaction: bool


def run_batch(session: Session, scripts: Sequence[Script], options: BatchOptions) -> int:
    with Console() as console:
        session.on_notice = lambda text: console.say(visible(text))
        # In a single transaction, the first failure has undone everything: there is nothing to go on with.
        walk = Walk(scripts, console, fail_at_end=options.fail_at_end and not options.single_transaction)
        stage = Stage(session, walk, Printer(options.format, console), console)
        if options.dry_run:
            from ontoshell.batch.dry_run import dry_run

            with suppress(BrokenPipeError):
                dry_run(stage)
        else:
            _Run(stage, options.single_transaction).to_the_end()
        return walk.exit_code


class _Run:
    def __init__(self, stage: Stage, single_transaction: bool) -> None:
        self._stage = stage
        self._walk = stage.walk
        self._say = stage.console.say
        self._single_transaction = single_transaction
        self._skipped: Counter[Session] = Counter()  # has the sessions whose transaction failed
        self._astray: set[Session] = set()  # their last :use failed, so they are on the wrong graph

    def to_the_end(self) -> None:
        try:
            if self._single_transaction:
                self._stage.session.begin()
            for step in self._walk:
                self._take(step)
            if self._single_transaction and self._walk.exit_code == 0:
                self._stage.session.commit()
        except BrokenPipeError:
            self._report_a_write_left_unrun()
        except KeyboardInterrupt:
            self._walk.note(Cancelled.exit_code)
            self._say("Interrupted.")
        self._leave_nothing_open()

    def _take(self, step: Step) -> None:
        command = ""
        try:
            require_decoded(step.text)
            command = step.command_name
            if self._skips(command, step):
                return
            if command:
                self._command(command, step)
            else:
                self._statement(step)
        except KeyboardInterrupt:
            self._fail(Cancelled("Interrupted."), command, step)
        except OntoshellError as error:
            self._fail(error, command, step)

    def _skips(self, command: str, step: Step) -> bool:
        session = self._stage.session
        if command in _NEVER_SKIPPED:
            return False
        if session not in self._skipped:
            return session in self._astray
        if command in _ENDINGS:
            skipped = exactly(self._skipped.pop(session), "statement")
            where = place(step.text, None, step.source)
            self._say(f"{where}Skipped {skipped} of the failed transaction. Nothing of it was committed.")
        else:
            self._skipped[session] += 1
        return True

    def _fail(self, error: OntoshellError, command: str, step: Step) -> None:
        session = self._stage.session
        self._walk.fail(error, step)
        # After a :begin that failed, its statements must not run one by one in autocommit.
        meant_as_one = (session.in_transaction or command == ":begin") and command not in _ENDINGS
        if session.in_transaction:
            session.rollback()
            self._say("The transaction was rolled back, and none of it was committed.")
        if self._walk.stopped:
            return
        if meant_as_one:
            self._skipped[session] += 0
            self._say("The statements up to its :commit or :rollback are skipped.")
        if command == ":use":
            self._astray.add(session)
            self._say("The statements up to the next :use are skipped, as they are not for this graph.")

    def _statement(self, step: Step) -> None:
        stage = self._stage
        verdict = stage.session.judge(step.text, folder=step.script.folder)
        if verdict.prefix != "EXPLAIN" and (hints := verdict.assessment.hints):
            stage.printer.hints(hints, step.text, step.source)
        if verdict.prefix:
            from ontoshell.batch.commands import explain_or_profile

            explain_or_profile(stage, step, verdict)
            return
        started = time.perf_counter()
        with stage.session.run(verdict, folder=step.script.folder, on_progress=self._csv_progress) as result:
            try:
                stage.printer.result(result, write=verdict.write)
            except OutputFailed as error:
                if verdict.write and not stage.session.in_transaction:
                    raise OutputFailed(f"{error.message} The write itself was committed.") from error
                raise
        if stage.timing:
            self._say(f"Time: {duration(time.perf_counter() - started)}")

    def _csv_progress(self, done: int, size: int) -> None:
        self._stage.console.show_progress("LOAD CSV", done / size if size else None)

    def _command(self, name: str, step: Step) -> None:
        from ontoshell.batch.commands import obey

        if self._single_transaction and name in (":begin", ":commit"):
            return  # the script's own transactions become parts of the one
        if self._single_transaction and name in (":rollback", ":sessions"):
            raise StatementError(f"{name} cannot be used with --single-transaction.")
        obey(self._stage, step)
        if name == ":use":
            self._astray.discard(self._stage.session)

    def _report_a_write_left_unrun(self) -> None:
        """A reader that leaves has all it wants, but a script that is half done must not pass for done."""
        for step in self._walk if self._walk.is_at_hand else ():
            if step.piece.kind == "statement" and self._stage.session.check(step.text).write:
                self._walk.report(OntoshellError("The output was closed, so this write was not run."), step)
                return

    def _leave_nothing_open(self) -> None:
        for count in self._skipped.values():
            self._say(f"Skipped {exactly(count, 'statement')}: the failed transaction never ended.")
        for session in self._stage.session.database.sessions:
            if session.in_transaction:
                session.rollback()
                left_open = OntoshellError("A transaction was left open, so it was rolled back.")
                self._walk.note(left_open.exit_code)
                self._say(error_text(left_open))
