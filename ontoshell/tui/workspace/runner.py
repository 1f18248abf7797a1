"""Running statements and colon commands for one tab: one job at a time, each piece past the guard.

A job is a coroutine on the UI loop. It waits for threads and for dialogs, and stops at the first piece that
fails or that the user backs out of.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ontoshell.cypher.scripts import Piece, split
from ontoshell.cypher.text import parameters_in
from ontoshell.model.errors import Cancelled, OntoshellError, StatementError
from ontoshell.model.findings import Fix
from ontoshell.model.frozen import frozen
from ontoshell.session import replies, tuning_loop
from ontoshell.session.commands import run_command
from ontoshell.session.guard import Held, Verdict
from ontoshell.session.session import State
from ontoshell.tui.background import in_thread
from ontoshell.tui.dialogs.dialog import Choice, Option
from ontoshell.tui.dialogs.guard import LIMIT, Decision, GuardDialog
from ontoshell.tui.dialogs.paths import read_text
from ontoshell.tui.parts import key_hint, lines, say, worded
from ontoshell.tui.results.report import Report
from ontoshell.tui.tuning import reports
from ontoshell.tui.tuning.wording import pointed_at
from ontoshell.tui.workspace.activity import Activity
from ontoshell.tui.workspace.fetching import Fetch, changes_text
from ontoshell.tui.workspace.replies import show_reply
from ontoshell.tuning.rewrites import with_limit

if TYPE_CHECKING:
    from textual.worker import Worker

    from ontoshell.tui.workspace.workspace import Workspace

T = TypeVar("T")

# The user who chose a LIMIT has seen these, and no LIMIT would make them go away.
_OUTLAST_A_LIMIT = frozenset({"cartesian-product", "engine-advice"})


class _Stopped(Exception):
    """The job ends here, and the user has been told why."""


@frozen
class Script:
    pieces: Sequence[Piece]
    files: tuple[Path, ...] = ()  # the chain of :source that led here; empty for the editor's own text


class Runner:
    def __init__(self, workspace: Workspace) -> None:
        self.activity: Activity | None = None
        self.failed = False
        self._workspace = workspace
        self._session = workspace.session
        self._totals: Counter[str] = Counter()
        self._latest: Report | None = None  # of the job in hand
        self._ran = 0

    def start(self, choose: Callable[[], Sequence[Piece]], *, remember: bool = False) -> None:
        """`choose` runs in a thread, since it may have a long script to split."""
        self._occupy(partial(self._run_chosen, choose, remember))

    def look_up(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """A job that leaves the results as they are."""

        async def job(_: Activity) -> None:
            try:
                then(await in_thread(work))
            except OntoshellError as error:
                say(self._workspace, error.message, "error")

        self._occupy(job)

    def report(self, report: Report) -> None:
        """Show a report of this job, or the same one again after a change."""
        results = self._workspace.results
        if not results.is_running:  # The tab was closed.
            return
        if report is self._latest:
            results.update(report)
            return
        if self._latest is None:
            results.forget_earlier()
        self._latest = report
        self._workspace.show_report(report)

    def _occupy(self, job: Callable[[Activity], Awaitable[None]]) -> None:
        workspace = self._workspace
        if self.activity:
            say(workspace, f"This tab is still running. {key_hint('cancel', 'cancels.').plain}")
            return
        self.activity = activity = Activity(self._session)
        self.failed, self._totals, self._latest, self._ran = False, Counter(), None, 0
        workspace.state_changed()

        async def run() -> None:
            watching: Worker[object] = workspace.run_worker(partial(activity.watch, workspace.state_changed))
            with suppress(_Stopped):
                await job(activity)
            watching.cancel()
            self.activity = None
            workspace.job_ended()

        workspace.run_worker(run())

    async def _run_chosen(
        self, choose: Callable[[], Sequence[Piece]], remember: bool, activity: Activity
    ) -> None:
        pieces = await in_thread(choose)
        if not pieces:
            say(self._workspace, "There is no statement here.")
        elif remember:
            self._workspace.remember(pieces)
        await self._run_script(Script(pieces), activity)
        if self._ran > 1:
            report = self._latest or Report()
            total = changes_text(self._totals, self._session, f"{self._ran:,} statements ran: ")
            report.text = lines(total, report.text or None)
            self.report(report)

    async def _run_script(self, script: Script, activity: Activity) -> None:
        for number, piece in enumerate(script.pieces, 1):
            total = len(script.pieces)
            try:
                activity.begin_step(f"{number:,} of {total:,}" if total > 1 else "")
                if piece.kind == "command":
                    await self._run_command(piece, script, activity)
                else:
                    await self._run_statement(piece, script, activity)
                    self._ran += 1
            except OntoshellError as error:
                self._fail(error, piece, script, number)
                raise _Stopped from error
            except _Stopped:
                if total > 1 and (number < total or piece.kind == "statement"):
                    say(self._workspace, _stopped_at(number, total), "warning")
                raise

    async def _run_statement(self, piece: Piece, script: Script, activity: Activity) -> None:
        several = len(script.pieces) > 1
        judge = partial(self._session.judge, piece.text, in_script=piece is not script.pieces[-1])
        verdict = await self._with_parameters(piece.text, judge)
        if verdict.prefix == "EXPLAIN":
            self.report(reports.plan_report(verdict.assessment))
            return
        limited = False
        while verdict.holding and not (limited and {f.code for f in verdict.holding} <= _OUTLAST_A_LIMIT):
            activity.begin_step()
            plain_read = not (limited or verdict.prefix or verdict.write or verdict.is_misreading)
            shorter = with_limit(verdict.body, LIMIT) if plain_read else None
            if await self._ask_guard(verdict, piece, script, can_limit=bool(shorter)) is not Decision.LIMIT:
                break
            assert shorter
            verdict, limited = await in_thread(partial(self._session.judge, shorter)), True
        activity.begin_step()
        folder = self._folder(script)
        if verdict.prefix == "PROFILE":
            profile = partial(tuning_loop.profile, self._session, verdict, anyway=True, folder=folder)
            self.report(reports.profile_report(await in_thread(profile)))
            return
        report = await self._fetch(verdict, folder, activity, quiet=several)
        if limited and report.table and len(report.table.fetched) == LIMIT:
            report.table.cut = "the added LIMIT"
            self.report(report)

    async def _with_parameters(self, text: str, work: Callable[[], T]) -> T:
        """A missing parameter is asked for, instead of being an error. It is found before anything runs."""
        try:
            return await in_thread(work)
        except StatementError as error:
            missing = [name for name in parameters_in(text) if name not in self._session.parameters]
            if error.kind != "MissingParameter" or not missing:
                raise
        for name in missing:
            async with self._asking():
                if not await self._workspace.parameters.ask_for(name):
                    raise _Stopped
        return await in_thread(work)

    @asynccontextmanager
    async def _asking(self) -> AsyncIterator[None]:
        assert self.activity
        with self.activity.question():
            self._workspace.state_changed()
            await self._workspace.come_forward()
            yield
        self._workspace.state_changed()

    async def _ask_guard(
        self, verdict: Verdict, piece: Piece, script: Script, *, can_limit: bool
    ) -> Decision:
        """Returns only if the statement is to run."""
        workspace = self._workspace
        text = verdict.assessment.text
        statement = piece._replace(text=text, offset=piece.offset + piece.text.find(text))
        in_editor = not script.files and text in piece.text and workspace.editor.holds(statement)
        async with self._asking():
            dialog = GuardDialog(verdict, self._session.engine_name, can_limit=can_limit, can_fix=in_editor)
            decision = await workspace.app.push_screen_wait(dialog)
        if decision is Decision.SNOOZE:
            self._session.guard.snooze(verdict)
        elif decision is Decision.PREVIEW:
            preview = partial(tuning_loop.preview, self._session, verdict, folder=self._folder(script))
            self.report(reports.preview_report(await in_thread(preview)))
            raise _Stopped
        elif decision is None or isinstance(decision, Fix):
            workspace.back_to(statement if in_editor else None, decision)
            raise _Stopped
        return decision

    async def _fetch(
        self, verdict: Verdict, folder: Path | None, activity: Activity, *, quiet: bool
    ) -> Report:
        """If `quiet`, a statement with only counters to show leaves them to the script's total."""
        fetch = Fetch(self._session, verdict, self.report)
        try:
            result = await fetch.run(folder, activity.note_progress)
        except Cancelled as error:
            if fetch.report.table:  # Its rows stay in sight, and it says why it is cut.
                raise _Stopped from error
            raise
        self._totals.update(result.counters)
        if not fetch.report.table and (not quiet or fetch.remarks or result.notices):
            self.report(fetch.report)
        return fetch.report

    async def _run_command(self, piece: Piece, script: Script, activity: Activity) -> None:
        perform = partial(run_command, self._session, piece.text, folder=self._folder(script))
        try:
            reply = await self._with_parameters(piece.text, perform)
        except Held as held:
            await self._ask_guard(held.verdict, piece, script, can_limit=False)
            reply = await in_thread(partial(perform, anyway=True))
        except replies.ConfirmationNeeded as question:
            async with self._asking():
                text, options = worded(question.message), [Option("y", "Yes", True)]
                if not await self._workspace.app.push_screen_wait(
                    Choice("Are you sure?", text, "Go back", options)
                ):
                    raise _Stopped from question
            reply = await in_thread(partial(perform, anyway=True))
        if isinstance(reply, replies.RunFile):
            await self._source(reply.path, script, activity)
            return
        show_reply(self._workspace, reply)
        if isinstance(reply, replies.SwitchSession | replies.Exit):
            raise _Stopped

    async def _source(self, path: Path, script: Script, activity: Activity) -> None:
        path = path.resolve()
        if path in script.files:
            raise StatementError(f"{path} sources itself.")
        pieces = await in_thread(partial(split, await read_text(path)))
        await self._run_script(Script(pieces, (*script.files, path)), activity)

    def _folder(self, script: Script) -> Path | None:
        file = script.files[-1] if script.files else self._workspace.file.path
        return file and file.parent

    def _fail(self, error: OntoshellError, piece: Piece, script: Script, number: int) -> None:
        editor = self._workspace.editor
        self.failed = not isinstance(error, Cancelled)
        span = error.span if isinstance(error, StatementError) else None
        if span and span.start > len(piece.text):
            span = None
        place = ""
        if script.files:
            place = "{}:{}:{}".format(script.files[-1].name, *piece.locate(span.start if span else 0))
        elif span and editor.holds(piece):
            row, column = editor.location_of(piece.offset + span.start)
            place = f"line {row + 1}, column {column + 1}"
        total = len(script.pieces)
        kept = self._session.state is State.IN_TRANSACTION
        text = lines(
            worded(error.message, "error" if self.failed else "warning"),
            span and pointed_at(piece.text, span, "error"),
            worded(_stopped_at(number, total), "muted") if total > 1 else None,
            worded("The transaction is still open, with its earlier work.", "muted") if kept else None,
        )
        self.report(Report("Error" if self.failed else "Cancelled", place, text))
        if total > 1 and not script.files and editor.holds(piece):
            editor.go_to(piece.offset + (span.start if span else 0))


def _stopped_at(number: int, total: int) -> str:
    return f"Stopped at {number:,} of {total:,}: those before it ran, and those after it did not."
