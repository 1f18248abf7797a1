"""The tuning pane: what is known about the statement under the cursor, before it runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from rich.text import Text
from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import VerticalScroll
from textual.message import Message
from textual.widgets import OptionList

from ontoshell.model.assessment import Assessment
from ontoshell.model.findings import Finding
from ontoshell.tui import keys
from ontoshell.tui.background import Debounced
from ontoshell.tui.editor.highlighting import one_line
from ontoshell.tui.parts import Pane, Words, key_hint, lines, worded
from ontoshell.tui.tuning.plan_tree import PlanView
from ontoshell.tui.tuning.sql_text import SqlView, sql_text
from ontoshell.tui.tuning.wording import finding_line

_STALE_SECONDS = 0.4
_DIMMED = 0.45


class FindingList(OptionList):
    def __init__(self) -> None:
        super().__init__()
        self.findings: Sequence[Finding] = ()
        self.display = False

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._list())

    def show(self, findings: Sequence[Finding]) -> None:
        if findings != self.findings:
            self.findings = findings
            self.display = bool(findings)
            self._list()

    @property
    def next_to_fix(self) -> Finding | None:
        """The highlighted one while the list has the focus, and otherwise the first that has a fix."""
        if self.has_focus and self.highlighted is not None:
            return self.findings[self.highlighted]
        return next((finding for finding in self.findings if finding.fix), None)

    def on_focus(self) -> None:
        self.highlighted = self.highlighted or 0

    def on_blur(self) -> None:
        self.highlighted = None

    def _list(self) -> None:
        first = next((finding for finding in self.findings if finding.fix), None)
        self.set_options(lines(finding_line(each), _fix_line(each, each is first)) for each in self.findings)


def _fix_line(finding: Finding, first: bool) -> Text | None:
    if finding.fix is None:
        return None
    return Text("  ") + (key_hint("fix", finding.fix.title) if first else worded(finding.fix.title, "muted"))


class TuningPane(Pane):
    BINDINGS: ClassVar[list[BindingType]] = keys.SQL.bindings

    @dataclass
    class FindingChosen(Message):
        finding: Finding

    def __init__(self) -> None:
        super().__init__()
        self.summary = Words(classes="summary")
        self.findings = FindingList()
        self.plan = PlanView()
        self.sql = SqlView()
        self.pinned = Words(classes="pinned")
        self._sql_box = VerticalScroll(self.sql, classes="sql")
        self._late = Debounced(self, self._say_estimating, _STALE_SECONDS)
        self.entitle("Tuning")

    def compose(self) -> ComposeResult:
        yield from (self.summary, self.findings, self.plan, self._sql_box, self.pinned)

    def show(self, summary: Text, assessment: Assessment | None = None) -> None:
        self._late.cancel()
        self._dim(False)
        self.summary.show(summary)
        self.findings.show((*assessment.warnings, *assessment.hints) if assessment else ())
        self.plan.show(assessment.plan if assessment else None)
        compiled = assessment.explained.compiled if assessment and assessment.explained else None
        self.sql.show(sql_text(compiled) if compiled else None)
        self._sql_box.display = compiled is not None
        self.plan.styles.max_height = self.plan.wanted_height  # The SQL gets what a short plan leaves.
        title = "SQL of the reading part" if assessment and assessment.check.write else "SQL"
        if title != self._sql_box.border_title:
            self._sql_box.border_title = title

    def show_broken(self, summary: Text) -> None:
        """Most keys leave a statement unfinished. Its last plan stays, dimmed, so the pane holds still."""
        self._late.cancel()
        self._dim(True)
        self.findings.show(())
        stale = worded("Below is the plan from when it was last valid.", "muted")
        self.summary.show(lines(summary, stale if self.plan.steps.plan else None))

    def _dim(self, dimmed: bool) -> None:
        for part in (self.plan, self._sql_box):
            part.styles.opacity = _DIMMED if dimmed else 1

    def expect(self) -> None:
        """An estimate is on its way. The last one stays a moment, or the pane would flicker at every key."""
        self._late.restart()

    async def _say_estimating(self) -> None:
        self.show(worded("Estimating…", "muted"))

    def show_pinned(self, text: str | None) -> None:
        self.pinned.show(None if text is None else key_hint("compare", "Compare with ") + one_line(text))

    def enter(self) -> None:
        """Each use goes on to the next of the findings, the plan and the SQL."""
        stops = [self.findings] if self.findings.display else []
        order = [*stops, self.plan.steps, *([self._sql_box] if self._sql_box.display else [])]
        here = next((position for position, stop in enumerate(order) if stop.has_focus), -1)
        order[(here + 1) % len(order)].focus()

    def action_sql(self) -> None:
        if self._sql_box.has_focus:
            self.remove_class("-sql")
            self.plan.steps.focus()
        elif self._sql_box.display:
            self._sql_box.focus()

    @on(events.DescendantFocus)
    @on(events.DescendantBlur)
    def _give_room_to_the_focus(self) -> None:
        self.set_class(self._sql_box.has_focus, "-sql")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        event.stop()
        self.post_message(self.FindingChosen(self.findings.findings[event.option_index]))
