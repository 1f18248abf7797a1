"""Reading a statement's rows in a thread, and filling its report as they come, up to the cap."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextvars import copy_context

from rich.text import Text

from ontoshell.model.errors import Cancelled, OntoshellError
from ontoshell.model.findings import Severity
from ontoshell.model.results import Result
from ontoshell.model.values import Row
from ontoshell.session.events import Ran
from ontoshell.session.session import Session
from ontoshell.tui.background import in_thread
from ontoshell.tui.parts import key_hint, lines, worded
from ontoshell.tui.results.outcomes import WriteOutcomes
from ontoshell.tui.results.report import Report
from ontoshell.tui.results.table import Table
from ontoshell.tui.tuning.wording import finding_line
from ontoshell.tuning.figures import duration

_HAND_OVER_SECONDS = 0.15  # each hand-over costs the UI a repaint


class Fetch:
    """`show` is called with the report whenever its table has changed."""

    def __init__(self, session: Session, ran: Ran, show: Callable[[Report], None]) -> None:
        self.report = Report(graph=ran.verdict.graph)
        self._ran = ran
        self._session, self._verdict, self._show = session, ran.verdict, show
        self._loop, self._context = asyncio.get_running_loop(), copy_context()

    async def run(self) -> Result:
        """The statement has ended on return, so nothing stays open. The result keeps its counters."""
        try:
            result, capped, seconds = await in_thread(self._read)
        except OntoshellError as error:
            self._end_table("a cancel" if isinstance(error, Cancelled) else "an error")
            raise
        if result.columns and self.report.table is None:
            self.report.table = Table(result.columns)
        self.report.note, self.report.text = duration(seconds), self._notes(result)
        self._end_table("the row_cap setting" if capped else "")
        return result

    @property
    def remarks(self) -> list[Text]:
        findings = self._verdict.assessment.findings
        return [
            finding_line(each) for each in findings if each.severity is Severity.HINT or each.is_misreading
        ]

    def _read(self) -> tuple[Result, bool, float]:
        """In the thread."""
        started, handed_over = self._ran.started, float("-inf")
        waiting: list[Row] = []
        room = self._session.database.settings.row_cap
        with self._ran.result as result:
            try:
                for batch in result.batches:
                    waiting += batch[:room]
                    if (room := room - len(batch)) < 0:
                        break
                    if waiting and time.perf_counter() - handed_over > _HAND_OVER_SECONDS:
                        self._hand_over(result.columns, waiting)
                        waiting, handed_over = [], time.perf_counter()
            finally:
                self._hand_over(result.columns, waiting)
            return result, room < 0, time.perf_counter() - started

    def _hand_over(self, columns: tuple[str, ...], rows: Sequence[Row]) -> None:
        if columns and rows:
            self._loop.call_soon_threadsafe(self._take, columns, rows, context=self._context)

    def _take(self, columns: tuple[str, ...], rows: Sequence[Row]) -> None:
        self.report.table = self.report.table or Table(columns)
        self.report.table.fetched += rows
        self._show(self.report)

    def _end_table(self, cut: str) -> None:
        if table := self.report.table:
            table.loading, table.cut = False, cut
            self._show(self.report)

    def _notes(self, result: Result) -> Text:
        table, outcome = self.report.table, None
        if self._verdict.write:
            self.report.writes = WriteOutcomes(self._session)
            self.report.writes.add(result.counters)
        elif table is None:
            outcome = worded("✓ Done.", "success")
        elif not table.fetched:
            outcome = worded("No rows.  ") + key_hint("why-empty", "shows where they ran out")
        return lines(outcome, *(worded(notice, "muted") for notice in result.notices), *self.remarks)
