"""The keys of a tab that ask something in a dialog, or that stand for a colon command."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from textual import work
from textual.message import Message
from textual.widget import Widget

from ontoshell.config.drafts import Draft
from ontoshell.config.history import History, Run
from ontoshell.config.queries import named_queries, place_for, query_folders
from ontoshell.config.secrets import MASK_SIGN
from ontoshell.cypher.scripts import Piece
from ontoshell.cypher.text import quote_name
from ontoshell.model.errors import OntoshellError
from ontoshell.model.results import Explained
from ontoshell.model.schema import LabelInfo
from ontoshell.output.values import json_text
from ontoshell.session.session import Session, State
from ontoshell.tui.background import in_thread
from ontoshell.tui.dialogs.connections import ConnectionPicker
from ontoshell.tui.dialogs.dialog import Choice, Option, Prompt
from ontoshell.tui.dialogs.history import HistoryDialog
from ontoshell.tui.dialogs.labels import LabelPicker
from ontoshell.tui.dialogs.paths import write_where_asked
from ontoshell.tui.dialogs.queries import QueryPicker
from ontoshell.tui.editor.editor import Editor
from ontoshell.tui.editor.statements import Snapshot
from ontoshell.tui.key_order import hold_keys
from ontoshell.tui.parts import copy, say, worded
from ontoshell.tui.workspace.files import EditorFile, text_to_edit
from ontoshell.tui.workspace.layout import Layout
from ontoshell.tui.workspace.names import KnownNames
from ontoshell.tui.workspace.runner import Runner
from ontoshell.tuning.tools.psql import psql_script


class TabCommands(Widget):
    """The base of `Workspace`, which sets these."""

    session: Session
    editor: Editor
    file: EditorFile
    runner: Runner
    panes: Layout
    history: History
    names: KnownNames
    _other_drafts: Callable[[], Sequence[Draft]]

    @dataclass
    class TabWanted(Message):
        path: Path
        text: str

    def _may_run(self, snapshot: Snapshot) -> bool:
        self.editor.completer.stop()
        pieces = snapshot.chosen() if MASK_SIGN in snapshot.text else []
        return not any(self.editor.points_out_mask(piece.span, "Nothing was run.") for piece in pieces)

    def action_command(self, text: str) -> None:
        self.runner.start(lambda: [Piece("command", text, 0, 1, 1)])

    def action_rollback(self) -> None:
        def answered(agreed: bool | None) -> None:
            if agreed:
                self.action_command(":rollback")

        if (
            self.session.state is State.IN_TRANSACTION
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

    @work
    async def action_copy_sql(self) -> None:
        if explained := await self._explained():
            copy(self, psql_script(explained.compiled), "the SQL, ready for psql")

    @work
    async def action_copy_wrapper(self) -> None:
        from ontoshell.session.wrapping import wrapped

        piece = self.editor.snapshot().first()
        if piece is None or piece.kind != "statement":
            say(self, "There is no statement here to wrap.")
            return
        try:
            sql = await in_thread(lambda: wrapped(self.session, piece.text))
        except OntoshellError as error:
            say(self, error.message, "error")
        else:
            copy(self, sql, "the statement as SELECT * FROM cypher(…)")

    @work
    async def action_save_plan(self) -> None:
        if not (explained := await self._explained()):
            return
        plan, about = json_text([explained.plan], True).encode(), "As EXPLAIN gives it, in JSON."
        if path := await write_where_asked(
            self, "Save the plan", about, "plan.json", lambda _, file: file.write(plan)
        ):
            say(self, f"Saved the plan to {path}.")

    @work
    async def action_import(self) -> None:
        from ontoshell.tui.workspace.importing import ImportFlow

        await ImportFlow(self.session, self.editor, self.runner).run()

    @work
    async def action_describe(self) -> None:
        release_keys = hold_keys()
        try:
            picker = LabelPicker(self.names.schema or await in_thread(self.names.read))
        except OntoshellError as error:
            say(self, error.message, "error")
            return
        finally:
            release_keys()
        if chosen := await self.app.push_screen_wait(picker):
            self._describe(picker.owners[chosen].name, nodes=isinstance(picker.owners[chosen], LabelInfo))

    def _describe(self, name: str, *, nodes: bool) -> None:
        self.action_command(f":describe {backticked(name)}" if nodes else f":describe [{backticked(name)}]")

    @work
    async def action_connect(self) -> None:
        if dsn := await self.app.push_screen_wait(
            ConnectionPicker(self.session.database.settings.connections)
        ):
            self.runner.connect(dsn)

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

    def _append(self, statement: str) -> None:
        self.editor.append_statement(statement)
        self.panes.go("editor")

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


def backticked(name: str) -> str:
    return f"`{name.replace('`', '``')}`"
