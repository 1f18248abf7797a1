"""One tab. It composes the panes and passes messages between them; the work is in `Live` and `Runner`."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import TextArea

from ontoshell.config.drafts import Draft
from ontoshell.config.history import History, Run
from ontoshell.config.queries import named_queries, place_for, query_folders
from ontoshell.config.secrets import MASK_SIGN
from ontoshell.cypher.completion import Completions, complete
from ontoshell.cypher.scripts import Piece
from ontoshell.cypher.text import quote_name
from ontoshell.cypher.value_completion import wanted_value
from ontoshell.model.errors import OntoshellError, as_finding
from ontoshell.model.findings import Fix
from ontoshell.model.results import Explained
from ontoshell.model.schema import LabelInfo, Schema
from ontoshell.output.captions import Captions
from ontoshell.output.drawing import drawing_of_schema
from ontoshell.output.values import json_text
from ontoshell.session.commands import command_help
from ontoshell.session.session import Session, State
from ontoshell.tui import keys
from ontoshell.tui.background import Debounced, in_thread
from ontoshell.tui.diagram.views import SchemaDiagram, schema_report
from ontoshell.tui.dialogs.connections import ConnectionPicker
from ontoshell.tui.dialogs.dialog import Choice, Option, Prompt
from ontoshell.tui.dialogs.history import HistoryDialog
from ontoshell.tui.dialogs.labels import LabelPicker
from ontoshell.tui.dialogs.paths import write_where_asked
from ontoshell.tui.dialogs.queries import QueryPicker
from ontoshell.tui.editor.editor import FIRST_READ, FIRST_WRITE, Editor
from ontoshell.tui.editor.statements import Snapshot
from ontoshell.tui.key_order import hold_keys
from ontoshell.tui.parts import Pane, copy, say, worded
from ontoshell.tui.results.graph_tree import NeighboursWanted
from ontoshell.tui.results.pane import ResultsPane
from ontoshell.tui.results.report import Report
from ontoshell.tui.sidebar.parameters import ParameterList
from ontoshell.tui.sidebar.schema import SchemaTree
from ontoshell.tui.tuning.pane import TuningPane
from ontoshell.tui.workspace import outlook_text
from ontoshell.tui.workspace.common_values import CommonValues
from ontoshell.tui.workspace.files import EditorFile, text_to_edit
from ontoshell.tui.workspace.layout import Layout
from ontoshell.tui.workspace.live import Live, Outlook
from ontoshell.tui.workspace.neighbours import neighbourhood
from ontoshell.tui.workspace.runner import Runner
from ontoshell.tuning.tools.psql import psql_script

_SCHEMA_DELAY = 0.1
_SCHEMA_RETRY = 5.0


class Workspace(Widget):
    BINDINGS: ClassVar[list[BindingType]] = [
        *keys.RUNNING.bindings,
        *keys.TUNING_LOOP.bindings,
        *keys.PANES.bindings,
        Binding("escape", "go('editor')", show=False),
    ]

    class Changed(Message):
        """Something that the bars show."""

    class ValuesArrived(Message):
        pass

    @dataclass
    class SessionWanted(Message):
        session: Session

    @dataclass
    class TabWanted(Message):
        path: Path
        text: str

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
        self.schema: Schema | None = None
        self.editor = Editor(draft.text, self._complete, vim=session.database.settings.editing_mode == "vi")
        self.file = EditorFile(self.editor, Path(draft.path) if draft.path else None)
        self.tuning, self.results = TuningPane(), ResultsPane(Captions(session.database.settings.captions))
        self.browser, self.parameters = SchemaTree(), ParameterList(session)
        self.runner = Runner(self)
        self.history = history
        self._gist = Content()
        self._values = CommonValues(session, lambda: self.post_message(self.ValuesArrived()))
        self._graphs: Sequence[str] = ()
        self._query_names: Sequence[str] = ()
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
        self.results.update(self.results.report)  # Its transaction may have ended.
        self._show_pinned()
        self.state_changed()
        self._live.session_changed()
        self._schema_reading.restart()

    def _show_pinned(self) -> None:
        self.tuning.show_pinned(self.session.pinned.text if self.session.pinned else None)

    def show_report(self, report: Report) -> None:
        self.results.add(report)
        self.panes.show_results(roomy=report.roomy)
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

    def _run(self, snapshot: Snapshot) -> None:
        if self._may_run(snapshot):
            self.runner.start(snapshot.chosen, remember=True)

    def _may_run(self, snapshot: Snapshot) -> bool:
        self.editor.completer.stop()
        pieces = snapshot.chosen() if MASK_SIGN in snapshot.text else []
        return not any(self.editor.points_out_mask(piece.span, "Nothing was run.") for piece in pieces)

    def action_cancel(self) -> None:
        if self.runner.activity:
            self.runner.activity.cancel()

    def action_command(self, text: str) -> None:
        self.runner.start(lambda: [Piece("command", text, 0, 1, 1)])

    def action_rollback(self) -> None:
        def answered(agreed: bool | None) -> None:
            if agreed:
                self.action_command(":rollback")

        if (
            self.state is State.IN_TRANSACTION
            and self.session.transaction
            and self.session.transaction.has_writes
        ):
            text, agreeing = (
                worded("This transaction's writes would be lost."),
                Option("y", "Roll back", True),
            )
            self.app.push_screen(Choice("Roll back?", text, "Keep it open", [agreeing]), answered)
        else:
            answered(True)

    def action_tune(self, command: str) -> None:
        """A colon command on the statement under the cursor, placed so that its spans land in the editor."""
        snapshot, lead = self.editor.snapshot(), f"{command} "

        def choose() -> list[Piece]:
            statements = [piece for piece in snapshot.chosen()[:1] if piece.kind == "statement"]
            return [Piece("command", lead + each.text, each.offset - len(lead), 1, 1) for each in statements]

        if self._may_run(snapshot):
            self.runner.start(choose)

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

    @work
    async def action_copy_sql(self) -> None:
        if explained := await self._explained():
            copy(self, psql_script(explained.compiled), "the SQL, ready for psql")

    @work
    async def action_save_plan(self) -> None:
        if not (explained := await self._explained()):
            return
        plan, about = json_text([explained.plan], True).encode(), "As EXPLAIN gives it, in JSON."
        if path := await write_where_asked(
            self, "Save the plan", about, "plan.json", lambda _, file: file.write(plan)
        ):
            say(self, f"Saved the plan to {path}.")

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
    async def action_describe(self) -> None:
        picker = LabelPicker(self.schema or Schema())
        if chosen := await self.app.push_screen_wait(picker):
            self._describe(picker.owners[chosen].name, nodes=isinstance(picker.owners[chosen], LabelInfo))

    def _describe(self, name: str, *, nodes: bool) -> None:
        self.action_command(f":describe {_backticked(name)}" if nodes else f":describe [{_backticked(name)}]")

    @work
    async def action_connect(self) -> None:
        if dsn := await self.app.push_screen_wait(
            ConnectionPicker(self.session.database.settings.connections)
        ):
            self.action_command(f":connect {dsn}")

    @work
    async def action_queries(self) -> None:
        picker = QueryPicker(queries := named_queries())
        if (name := await self.app.push_screen_wait(picker)) is None:
            return
        if not picker.to_edit:
            self.run_query(name)
            return
        try:
            self._open(queries[name].path, await text_to_edit(queries[name].path))
        except OntoshellError as error:
            say(self, error.message, "error")

    def run_query(self, name: str) -> None:
        self.runner.start(lambda: [Piece("command", f":run {quote_name(name)}", 0, 1, 1)], remember=True)

    @work
    async def action_name_query(self) -> None:
        async def accept(name: str) -> None:
            place_for(name.strip())

        about = f"The statement and its parameters' values are saved in {query_folders()[0]}."
        if name := await self.app.push_screen_wait(Prompt("Name the query", about, accept=accept)):
            self.action_tune(f":queries save {name.strip()}")

    @work
    async def action_history(self, search: str = "") -> None:
        release_keys = hold_keys()
        dialog = HistoryDialog(await in_thread(self._past_runs), search)
        release_keys()
        if entry := await self.app.push_screen_wait(dialog):
            self._append(entry)

    def _past_runs(self) -> list[Run]:
        """Drafts that wait for another connection are found here too, since it may never be opened again."""
        drafts = (
            Run(each.text, connection=each.connection or "", outcome="draft") for each in self._other_drafts()
        )
        return [*drafts, *self.history.runs()]

    @work
    async def action_open(self) -> None:
        if opened := await self.file.ask_to_open():
            self._open(*opened)

    def _open(self, path: Path, text: str) -> None:
        if self.file.modified and self.editor.text.strip():
            self.post_message(self.TabWanted(path, text))
        else:
            self.file.adopt(path, text)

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

    def on_tuning_pane_finding_chosen(self, event: TuningPane.FindingChosen) -> None:
        if self.outlook.piece and event.finding.span:
            self.editor.go_to(self.outlook.piece.offset + event.finding.span.start)
        self.panes.go("editor")

    def on_schema_tree_chosen(self, event: SchemaTree.Chosen) -> None:
        if event.entry.graph:
            self.action_command(f":use {_backticked(event.entry.graph)}")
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

    def _append(self, statement: str) -> None:
        self.editor.append_statement(statement)
        self.panes.go("editor")

    def _complete(self, text: str, offset: int) -> Completions:
        names = tuple(self.session.parameters)
        found = complete(text, offset, self.schema, names, command_help(), self._arguments())
        if self.schema and (wanted := wanted_value(text, offset)):
            values = self._values.matching(wanted, text[wanted.typed.start : offset], self.schema)
            others = found.items if found.span == wanted.typed else ()
            # A word may be the start of a variable, and a variable comes first.
            items = (*others, *values) if wanted.typed.start < offset else (*values, *others)
            return Completions(wanted.typed, items) if values else found
        return found

    def _arguments(self) -> dict[str, Sequence[str]]:
        schema = self.schema or Schema()
        return {
            ":use": self._graphs,
            ":connect": [f"@{name}" for name in self.session.database.settings.connections],
            ":run": self._query_names,
            ":describe": [each.name for each in schema.labels] + [each.name for each in schema.types],
        }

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
        session, self._query_names = self.session, list(await in_thread(named_queries))
        try:
            self._graphs, self.schema = await in_thread(lambda: (session.graphs(), session.schema()))
        except OntoshellError:
            self._schema_pane.entitle("Schema", "out of date")
            self._schema_reading.restart(_SCHEMA_RETRY)
        else:
            self._schema_pane.entitle("Schema")
            self.browser.show(self._graphs, session.graph, self.schema)
            self.results.captions.learn(self.schema.indexes)
            self.results.labels = [label.name for label in self.schema.labels]
            self.editor.placeholder = FIRST_READ if self.schema.labels else FIRST_WRITE

    async def _explained(self) -> Explained | None:
        snapshot = self.editor.snapshot()

        def explain() -> Explained | None:
            piece = snapshot.first()
            return self.session.assess(piece.text).explained if piece and piece.kind == "statement" else None

        try:
            explained = await in_thread(explain)
        except OntoshellError as error:
            say(self, error.message, "error")
            return None
        if explained is None:
            say(self, "There is no plan here: it takes a valid statement that reads.")
        return explained


def _backticked(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
