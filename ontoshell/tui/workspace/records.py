"""The grid's keys that lead from a cell to what the engine keeps about it, or to the editor."""

from textual import work

from ontoshell.config.secrets import with_stars_as_masks
from ontoshell.cypher.scripts import Piece
from ontoshell.output.text import visible_lines
from ontoshell.tui.dialogs.dialog import Prompt
from ontoshell.tui.results.table_view import TableView
from ontoshell.tui.workspace.commands import TabCommands, backticked


class RecordCommands(TabCommands):
    @work
    async def on_table_view_record_wanted(self, event: TableView.RecordWanted) -> None:
        text = f"{event.command} {event.element}"
        if event.command == ":asof":
            about = "Such as 2025-06-30 14:00, yesterday, or 2 hours ago."
            if not (time := await self.app.push_screen_wait(Prompt("As it was at what time?", about))):
                return
            text += f" {backticked(time)}"
        self.runner.start(lambda: [Piece("command", text, 0, 1, 1)], keep_results=True)

    def on_table_view_statement_wanted(self, event: TableView.StatementWanted) -> None:
        self.panes.go("tuning")  # so that a small screen shows the plan below it
        self._append(with_stars_as_masks(visible_lines(event.text)))
