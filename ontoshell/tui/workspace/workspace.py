"""One tab. It composes the panes and passes messages between them; the work is in `Live` and `Runner`."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import TextArea

from ontoshell.config.drafts import Draft
from ontoshell.config.history import History
from ontoshell.cypher.scripts import Piece
from ontoshell.model.errors import OntoshellError, as_finding
from ontoshell.model.findings import Fix, Span
from ontoshell.model.languages import Language, language_of_file
from ontoshell.model.schema import LabelInfo, Schema
from ontoshell.output.captions import Captions
from ontoshell.output.drawing import drawing_of_schema
from ontoshell.session.session import Session, State
from ontoshell.tui import keys
from ontoshell.tui.background import Debounced, in_thread
from ontoshell.tui.diagram.views import SchemaDiagram, schema_report
from ontoshell.tui.editor.editor import FIRST_READ, FIRST_TYPEQL, FIRST_WRITE, Editor
from ontoshell.tui.editor.statements import Snapshot
from ontoshell.tui.key_order import hold_keys
from ontoshell.tui.parts import Pane, say
from ontoshell.tui.results.graph_tree import NeighboursWanted
from ontoshell.tui.results.pane import ResultsPane
from ontoshell.tui.results.report import Report
from ontoshell.tui.sidebar.parameters import ParameterList
from ontoshell.tui.sidebar.schema import SchemaTree
from ontoshell.tui.tuning.pane import TuningPane
from ontoshell.tui.tuning.plan_tree import PlanView
from ontoshell.tui.workspace import outlook_text
from ontoshell.tui.workspace.commands import backticked
from ontoshell.tui.workspace.files import EditorFile
from ontoshell.tui.workspace.layout import Layout
from ontoshell.tui.workspace.live import Live, Outlook
from ontoshell.tui.workspace.names import KnownNames
from ontoshell.tui.workspace.neighbours import neighbourhood
from ontoshell.tui.workspace.records import RecordCommands
from ontoshell.tui.workspace.runner import Runner

_SCHEMA_DELAY = 0.1
_SCHEMA_RETRY = 5.0


class Workspace(RecordCommands):
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.RUNNING.bindings,
        *keys.TUNING_LOOP.bindings,
        *keys.PANES.bindings,
        *keys.OVERSIGHT.bindings,
        Binding("escape", "go('editor')", show=False),
    ]

    class Changed(Message):
        """Something that the bars show."""

    class ValuesArrived(Message):
        pass

    @dataclass
    class SessionWanted(Message):
        session: Session
        release_keys: Callable[[], None] = field(default_factory=hold_keys)  # once its tab is in front

    @dataclass
    class ExitWanted(Message):
        code: int

    def __init__(
        self, session: Session, history: History, draft: Draft, other_drafts: Callable[[], Sequence[Draft]]
    ) -> None:
        super().__init__()
        self._other_drafts = other_drafts
        self.session = session
        self.outlook = Outlook()
        self.names = KnownNames(session, lambda: self.post_message(self.ValuesArrived()))
        self.editor = Editor(
            draft.text, self.names.complete, vim=session.database.settings.editing_mode == "vi"
        )
        self.file = EditorFile(self.editor, Path(draft.path) if draft.path else None, self._speak_as_file)
        self.tuning, self.results = TuningPane(), ResultsPane(Captions(session.database.settings.captions))
        self.browser, self.parameters = SchemaTree(), ParameterList(session)
        self.runner = Runner(self)
        self.history = history
        self._gist = Content()
        self._live = Live(self.editor, session, self._show_outlook)
        self._schema_reading = Debounced(self, self._read_schema, _SCHEMA_DELAY)
        self._in_front = asyncio.Event()
        self._editor_pane, self._schema_pane = Pane(self.editor), Pane(self.browser)
        parameters_pane = Pane(self.parameters)
        parameters_pane.entitle("Parameters")
        self._schema_pane.entitle("Schema")
        self.panes = Layout(
            editor=self._editor_pane,
            tuning=self.tuning,
            results=self.results,
            schema=self._schema_pane,
            parameters=parameters_pane,
        )

    def compose(self) -> ComposeResult:
        yield from (self.panes, self.editor.completer.menu)

    def on_mount(self) -> None:
        self._speak_as_file()
        self._show_outlook(self.outlook)
        self.run_worker(self.file.compare_with_disk())

    def on_unmount(self) -> None:
        self._live.close()

    # For the screen

    @property
    def state(self) -> State:
        if self.runner.activity and not self.runner.activity.asking:
            return State.RUNNING
        return State.FAILED if self.runner.failed and not self.session.in_transaction else self.session.state

    @property
    def schema(self) -> Schema | None:
        return self.names.schema

    @property
    def draft(self) -> Draft:
        return Draft(
            self.editor.text, graph=self.session.graph, path=str(self.file.path) if self.file.path else None
        )

    def set_in_front(self, in_front: bool) -> None:
        self.display = self.panes.in_front = in_front
        if not in_front:
            self._in_front.clear()
            return
        self._in_front.set()
        self._show_pinned()
        self.panes.go(self.panes.current)
        self.on_schema_tree_reload_wanted()  # Another tab may have changed the graph.

    # For the runner

    async def come_forward(self) -> None:
        """A question waits until its tab is in front, so that no key meant for another tab answers it."""
        if not self._in_front.is_set():
            say(self, f"Tab {self.session.name} has a question for you.")
        await self._in_front.wait()

    def state_changed(self) -> None:
        activity = self.runner.activity
        self.results.activity.show(activity.notice if activity else None)
        if activity and activity.holders:
            self.panes.show_results(roomy=False)
        self.post_message(self.Changed())

    def job_ended(self) -> None:
        self.editor.query_language = self.session.language
        self.results.update(self.results.report)  # Its transaction may have ended.
        self._show_pinned()
        self.state_changed()
        self._live.session_changed()
        self._schema_reading.restart()

    def _speak_as_file(self) -> None:
        self.session.language = language_of_file(self.file.path) or self.session.language
        self.editor.query_language = self.session.language
        self._live.session_changed()

    def _show_pinned(self) -> None:
        self.tuning.show_pinned(self.session.pinned.text if self.session.pinned else None)

    def show_report(self, report: Report) -> None:
        self.results.add(report)
        self.panes.show_results(roomy=report.roomy and not self.panes.results_can_hold(report.height))
        if report.large:
            self.panes.give_results_room()

    def back_to(self, statement: Piece | None, fix: Fix | None) -> None:
        self.panes.go("editor")
        if statement and fix:
            self.editor.rewrite(statement.span, fix.apply(statement.text))
        elif statement and not self.editor.selection.is_empty:
            self.editor.go_to(statement.offset)

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "cancel" or self.runner.activity is not None  # Otherwise Ctrl+C copies.

    def action_run(self) -> None:
        self._run(self.editor.snapshot())

    def action_run_all(self) -> None:
        self._run(self.editor.snapshot().whole())

    def action_run_exact(self) -> None:
        self._run(self.editor.snapshot(), exact=True)

    def _run(self, snapshot: Snapshot, *, exact: bool = False) -> None:
        if self._may_run(snapshot):
            self.runner.start(snapshot.chosen, remember=True, exact=exact)

    def action_cancel(self) -> None:
        if self.runner.activity:
            self.runner.activity.cancel()

    def action_fix(self) -> None:
        finding, piece = self.tuning.findings.next_to_fix, self.outlook.piece
        error = self.outlook.check.error if self.outlook.check else None
        finding = as_finding(error) if error else finding
        current = piece and (error or self.outlook.assessment) and piece == self.editor.snapshot().first()
        if not (finding and finding.fix and piece and current):
            say(self, "There is no fix to apply here.")
        elif statement := finding.fix.statement:
            self.runner.start(lambda: [Piece("statement", statement, 0, 1, 1)], remember=True)
        else:
            self.back_to(piece, finding.fix)

    def action_go(self, pane: str) -> None:
        self.panes.go(pane)

    def action_zoom(self) -> None:
        self.panes.toggle_zoom()

    @on(SchemaTree.DiagramWanted)
    def action_draw_schema(self) -> None:
        def show(schema: Schema) -> None:
            if (drawing := drawing_of_schema(schema)).vertices:
                self.show_report(schema_report(drawing, self.session.graph, self.results.labels))
            else:
                say(self, "The graph has no labels yet.")

        self.runner.look_up(self.session.schema, show)

    @work
    async def action_save(self, ask: bool = False) -> None:
        await self.file.save(ask=ask)
        self._show_frame()
        self.post_message(self.Changed())

    # Messages from the panes

    @on(TextArea.Changed)
    @on(TextArea.SelectionChanged)
    def _text_changed(self) -> None:
        self._live.text_changed()

    def on_parameter_list_changed(self) -> None:
        self._live.session_changed()

    def on_plan_view_step_chosen(self, event: PlanView.StepChosen) -> None:
        """A plan of another statement, or of an older text, marks nothing."""
        piece, marks = self.outlook.piece, [*outlook_text.marks(self.outlook)]
        body = event.statement.lstrip()  # EXPLAIN or PROFILE is blanked out in it
        if piece and body and (at := piece.text.find(body)) >= 0:
            shift = at - (len(event.statement) - len(body))
            marks += [(Span(start + shift, end + shift), "step") for start, end in event.spans]
        self.editor.mark(piece, marks)

    def on_tuning_pane_finding_chosen(self, event: TuningPane.FindingChosen) -> None:
        if self.outlook.piece and event.finding.span:
            self.editor.go_to(self.outlook.piece.offset + event.finding.span.start)
        self.panes.go("editor")

    def on_schema_tree_chosen(self, event: SchemaTree.Chosen) -> None:
        if event.entry.graph:
            self.action_command(f":use {backticked(event.entry.graph)}")
        else:
            self.editor.insert(event.entry.insert)
            self.panes.go("editor")

    def on_schema_tree_sample_wanted(self, event: SchemaTree.SampleWanted) -> None:
        self._append(event.statement)

    def on_schema_tree_reload_wanted(self) -> None:
        self.session.estimator.forget()
        self._live.session_changed()
        self._schema_reading.restart()

    def on_schema_tree_description_wanted(self, event: SchemaTree.DescriptionWanted) -> None:
        self._describe(event.owner.name, nodes=isinstance(event.owner, LabelInfo))

    def on_schema_diagram_label_chosen(self, event: SchemaDiagram.LabelChosen) -> None:
        self._describe(event.label, nodes=True)

    def on_neighbours_wanted(self, event: NeighboursWanted) -> None:
        graph = self.results.report.graph or self.session.graph
        self.runner.look_up(lambda: neighbourhood(self.session, graph, event.node), event.then)

    def on_results_pane_room_wanted(self) -> None:
        self.panes.give_results_room()

    def on_grid_wanted(self) -> None:
        self.panes.take_room_back()

    def on_workspace_values_arrived(self) -> None:
        self.editor.completer.look_again()

    def _show_outlook(self, outlook: Outlook) -> None:
        before, self.outlook = self.outlook.piece, outlook
        self.editor.mark(outlook.piece, outlook_text.marks(outlook))
        self.parameters.show(outlook.parameters)
        if outlook.pending:
            self.tuning.expect()
        else:
            summary = outlook_text.summary(outlook, self.session.guard)
            same_statement = before and outlook.piece and before.offset == outlook.piece.offset
            if same_statement and outlook.check and outlook.check.error:
                self.tuning.show_broken(summary)
            else:
                self.tuning.show(summary, outlook.assessment)
            self._gist = outlook_text.gist(outlook)
        self._show_frame()
        self.post_message(self.Changed())

    @on(Layout.Rearranged)
    @on(Editor.ModeChanged)
    def _show_frame(self) -> None:
        foot = self.outlook.signature or ("" if self.tuning.display else self._gist)
        mode = f" · {self.editor.vim.mode}" if self.editor.vim else ""
        self._editor_pane.entitle(
            (self.file.title or "Editor") + mode, outlook_text.badge(self.outlook), foot
        )

    async def _read_schema(self) -> None:
        try:
            schema = await in_thread(self.names.read)
        except OntoshellError:
            self._schema_pane.entitle("Schema", "out of date")
            self._schema_reading.restart(_SCHEMA_RETRY)
        else:
            self.names.schema = schema
            self._schema_pane.entitle("Schema")
            self.browser.show(self.names.graphs, self.session.graph, schema)
            self.results.captions.learn(schema.indexes)
            self.results.labels = [label.name for label in schema.labels]
            first = FIRST_READ if schema.labels else FIRST_WRITE
            self.editor.placeholder = first if self.session.language is Language.CYPHER else FIRST_TYPEQL
