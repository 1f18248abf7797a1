"""What the code that runs statements needs of a tab."""

from collections.abc import Callable
from typing import Protocol

from textual.message import Message

from ontoshell.config.history import History
from ontoshell.cypher.scripts import Piece
from ontoshell.model.findings import Fix
from ontoshell.session.session import Session
from ontoshell.tui.editor.editor import Editor
from ontoshell.tui.results.pane import ResultsPane
from ontoshell.tui.results.report import Report
from ontoshell.tui.sidebar.parameters import ParameterList
from ontoshell.tui.workspace.files import EditorFile


class Host(Protocol):
    session: Session
    editor: Editor
    file: EditorFile
    results: ResultsPane
    parameters: ParameterList

    @property
    def SessionWanted(self) -> Callable[[Session], Message]: ...

    @property
    def ExitWanted(self) -> Callable[[int], Message]: ...

    def post_message(self, message: Message) -> bool: ...

    async def come_forward(self) -> None: ...

    def state_changed(self) -> None: ...

    def job_ended(self) -> None: ...

    def show_report(self, report: Report) -> None: ...

    @property
    def history(self) -> History: ...

    def back_to(self, statement: Piece | None, fix: Fix | None) -> None: ...

    @property
    def action_history(self) -> Callable[[str], object]: ...
