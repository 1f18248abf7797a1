"""Running statements and colon commands for one tab: one job at a time, each piece past the guard.

A job is a coroutine on the UI loop. It takes the script runner's events in threads, and answers them with
reports and dialogs.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

from textual.worker import Worker

from ontoshell.cypher.scripts import Piece
from ontoshell.model.errors import Cancelled, OntoshellError, StatementError
from ontoshell.model.findings import Fix
from ontoshell.session import events, replies
from ontoshell.session.script_reader import ScriptPiece, TypedText
from ontoshell.session.script_runner import ScriptOptions, ScriptRunner
from ontoshell.session.session import State
from ontoshell.tui.background import in_thread, start_thread
from ontoshell.tui.dialogs.dialog import Choice, Option, Prompt
from ontoshell.tui.dialogs.guard import ExactOfferDialog, GuardDialog
from ontoshell.tui.key_order import drop_waiting_keys, hold_keys
from ontoshell.tui.parts import key_hint, lines, say, worded
from ontoshell.tui.results.outcomes import WriteOutcomes
from ontoshell.tui.results.report import Report
from ontoshell.tui.tuning.wording import pointed_at
from ontoshell.tui.workspace.activity import Activity
from ontoshell.tui.workspace.fetching import Fetch
from ontoshell.tui.workspace.host import Host
from ontoshell.tui.workspace.replies import show_reply
from ontoshell.typeql.scripts import joined

T = TypeVar("T")


class Runner:
    def __init__(self, workspace: Host) -> None:
        self.activity: Activity | None = None
        self.failed = False
        self._workspace = workspace
        self._session = workspace.session
        self._totals = WriteOutcomes(self._session)
        self._latest: Report | None = None  # of the job in hand
        self._keeps_results = False  # those of the job before, to go back to
        self._ran = 0
        self._typed = 0  # how many pieces the job was given
        self._exit: replies.Exit | None = None
        self._told = False  # why it stopped
        self._release_keys: Callable[[], None] = lambda: None

    def start(
        self,
        choose: Callable[[], Sequence[Piece]],
        *,
        remember: bool = False,
        exact: bool = False,
        keep_results: bool = False,
    ) -> None:
        """`choose` runs in a thread, since it may have a long script to split."""
        self._occupy(partial(self._run_chosen, choose, remember, exact), keep_results=keep_results)

    def connect(self, dsn: str) -> None:
        """Keys typed meanwhile are meant for that database, and must not act on this one."""

        async def job(activity: Activity) -> None:
            await self._run_chosen(
                lambda: [Piece("command", f":connect {dsn}", 0, 1, 1)], False, False, activity
            )
            if self.failed:
                drop_waiting_keys()
            self._release_keys()

        if not self.activity:
            self._release_keys = hold_keys()
        self._occupy(job)

    def look_up(
        self,
        work: Callable[[], T],
        then: Callable[[T], None],
        failed: Callable[[OntoshellError], None] | None = None,
    ) -> None:
        """A job that leaves the results as they are."""

        async def job(_: Activity) -> None:
            try:
                then(await in_thread(work))
            except OntoshellError as error:
                if failed:
                    failed(error)
                else:
                    say(self._workspace.editor, error.message, "error")

        self._occupy(job)

    def report(self, report: Report) -> None:
        """Show a report of this job, or the same one again after a change."""
        results = self._workspace.results
        if not results.is_running:  # The tab was closed.
            return
        if report is self._latest:
            results.update(report)
            return
        if self._latest is None and not self._keeps_results:
            results.forget_earlier()
        self._latest = report
        self._workspace.show_report(report)

    def _occupy(self, job: Callable[[Activity], Awaitable[None]], *, keep_results: bool = False) -> None:
        workspace = self._workspace
        if self.activity:
            say(workspace.editor, f"This tab is still running. {key_hint('cancel', 'cancels.').plain}")
            return
        self.activity = activity = Activity(self._session)
        self._keeps_results = keep_results
        self.failed, self._totals, self._latest, self._ran = False, WriteOutcomes(self._session), None, 0
        workspace.state_changed()

        async def run() -> None:
            watching: Worker[object] = workspace.editor.run_worker(
                partial(activity.watch, workspace.state_changed)
            )
            await job(activity)
            watching.cancel()
            self.activity = None
            workspace.job_ended()
            if leaving := self._exit:  # Only now, or quitting would ask about this very job.
                self._exit = None
                show_reply(workspace, leaving, self.report)

        workspace.editor.run_worker(run())

    async def _run_chosen(
        self, choose: Callable[[], Sequence[Piece]], remember: bool, exact: bool, activity: Activity
    ) -> None:
        pieces = await in_thread(choose)
        if not pieces:
            say(self._workspace.editor, "There is no statement here.")
        history, database = self._workspace.history, self._session.database
        text = joined(pieces, self._session.language) if remember else ""
        run = await in_thread(partial(history.add, text, database.name or database.title))
        file = self._workspace.file.path
        typed, options = (
            TypedText(pieces, file and file.parent),
            ScriptOptions(keep_transactions=True, exact=exact),
        )
        runner = ScriptRunner(self._session, [typed], options, activity.note_progress)
        self._typed, self._told = len(pieces), False
        notices: list[str] = []
        failure: events.Failed | None = None
        while event := await in_thread(partial(next, iter(runner), None)):
            if isinstance(event, events.Failed):
                failure, activity.cancelled = event, False  # a file's transaction is yet to be rolled back
            elif isinstance(event, events.Notice):
                notices.append(event.text)
            else:
                with runner.handling():
                    await self._answer(event, activity)
            if runner.session is not self._session:  # What follows is not for this tab.
                runner.stop()
        if run:
            start_thread(partial(history.finish, run, activity.seconds, runner.outcome))
        if failure and failure.at and not self._told:
            self._fail(failure.error, failure.at, notices)
        elif runner.stopped_at:
            if remarks := [*filter(None, [self._stopped_at(runner.stopped_at)]), *notices]:
                say(self._workspace.editor, " ".join(remarks), "warning")
        elif (
            runner.session is not self._session and (last := runner.last_typed) and last.number < len(pieces)
        ):
            say(self._workspace.editor, self._stopped_at(last), "warning")
        elif self._ran > 1 or (self._ran and self._latest is None):
            report = self._latest or Report()
            report.writes, self._totals.lead = (
                self._totals,
                f"{self._ran:,} statements ran: " * (self._ran > 1),
            )
            self.report(report)

    async def _answer(self, event: events.Event, activity: Activity) -> None:
        workspace = self._workspace
        match event:
            case events.Started(at) if at.script:
                activity.begin_step(f"line {at.piece.line:,} of the file")
            case events.Started(at):
                activity.begin_step(f"{at.number:,} of {self._typed:,}" if self._typed > 1 else "")
            case events.Judged():
                activity.begin_step()
            case events.Ran():
                await self._fetch(event)
                self._ran += 1
            case events.Replied(_, replies.Exit() as leaving):
                self._exit = leaving
            case events.Replied(at, reply):
                if isinstance(reply, replies.Undid):
                    self._totals.take_back(reply.counters or {})
                show_reply(workspace, reply, self.report)
                self._ran += at.piece.kind == "statement" and not isinstance(reply, replies.ShowPreview)
            case events.HoldQuestion():
                activity.begin_step()
                event.answer = await self._ask_guard(event)
            case events.Confirmation(_, question):
                dialog = Choice("Are you sure?", worded(question), "Go back", [Option("y", "Yes", True)])
                async with self._asking():
                    event.answer = bool(await workspace.editor.app.push_screen_wait(dialog))
            case events.ExactOffer():
                async with self._asking():
                    offer = ExactOfferDialog(event, self._session.engine_name)
                    event.answer = bool(await workspace.editor.app.push_screen_wait(offer))
            case events.PasswordQuestion():
                async with self._asking():
                    asking = Prompt("Password", "The server wants one.", password=True)
                    event.answer = await workspace.editor.app.push_screen_wait(asking)
            case events.ParameterQuestion(_, name):
                async with self._asking():
                    event.answer = bool(await workspace.parameters.ask_for(name))

    @asynccontextmanager
    async def _asking(self) -> AsyncIterator[None]:
        assert self.activity
        self._release_keys()
        with self.activity.question():
            self._workspace.state_changed()
            await self._workspace.come_forward()
            yield
        self._workspace.state_changed()

    async def _ask_guard(self, question: events.HoldQuestion) -> events.Decision:
        workspace, verdict, piece = self._workspace, question.verdict, question.at.piece
        text = verdict.assessment.text
        statement = piece._replace(text=text, offset=piece.offset + piece.text.find(text))
        in_editor = not question.at.script and text in piece.text and workspace.editor.holds(statement)
        dialog = GuardDialog(
            verdict,
            self._session.engine_name,
            can_limit=question.can_limit,
            can_fix=in_editor,
            exact_caveat=question.exact_caveat,
        )
        async with self._asking():
            decision = await workspace.editor.app.push_screen_wait(dialog)
        if decision is None or isinstance(decision, Fix):
            workspace.back_to(statement if in_editor else None, decision)
            return events.Decision.STOP
        return decision

    async def _fetch(self, ran: events.Ran) -> None:
        """In a script, a statement with only counters to show leaves them to the total."""
        fetch = Fetch(self._session, ran, self.report)
        try:
            result = await fetch.run()
        except Cancelled:
            self._told = bool(fetch.report.table)  # Its rows stay in sight, and it says why it is cut.
            raise
        self._totals.add(result.counters)
        table, quiet = fetch.report.table, self._typed > 1 or ran.at.number > 1
        if table and ran.limited and len(table.fetched) == events.ADDED_LIMIT:
            table.cut = "the added LIMIT"
            self.report(fetch.report)
        elif not table and (not quiet or fetch.remarks or result.notices):
            self.report(fetch.report)

    def _fail(self, error: OntoshellError, at: ScriptPiece, notices: Sequence[str]) -> None:
        editor, piece = self._workspace.editor, at.piece
        self.failed = not isinstance(error, Cancelled)
        span = error.span if isinstance(error, StatementError) else None
        if span and span.start > len(piece.text):
            span = None
        place = ""
        if at.script:
            name = at.script.path.name if at.script.path else at.script.name
            place = "{}:{}:{}".format(name, *piece.locate(span.start if span else 0))
        elif span and editor.holds(piece):
            row, column = editor.location_of(piece.offset + span.start)
            place = f"line {row + 1}, column {column + 1}"
        kept = self._session.state is State.IN_TRANSACTION
        remarks = [
            self._stopped_at(at),
            *notices,
            "The transaction is still open, with its earlier work." * kept,
        ]
        text = lines(
            worded(error.message, "error" if self.failed else "warning"),
            span and pointed_at(piece.text, span, "error"),
            *(worded(remark, "muted") for remark in remarks if remark),
        )
        self.report(Report("Error" if self.failed else "Cancelled", place, text))
        if self._typed > 1 and not at.script and editor.holds(piece):
            editor.go_to(piece.offset + (span.start if span else 0))

    def _stopped_at(self, at: ScriptPiece) -> str:
        """Empty for a statement that stood alone."""
        if not at.script and self._typed == 1:
            return ""
        where = f"line {at.piece.line:,} of the file" if at.script else f"{at.number:,} of {self._typed:,}"
        return f"Stopped at {where}: those before it ran, and those after it did not."
