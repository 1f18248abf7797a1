"""Searching the history, newest first."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from rich.text import Text

from ontoshell.config.history import Run
from ontoshell.config.history_filter import FILTERS, matching_runs
from ontoshell.output.text import clipped, padded, visible, width
from ontoshell.tui.dialogs.picker import Picker
from ontoshell.tui.editor.highlighting import cypher_text, one_line
from ontoshell.tui.parts import dotted, lines, worded
from ontoshell.tuning.figures import duration

_LONGEST_PREVIEW = 1000
_WIDEST_CONNECTION = 14
_SIGNS = {
    "ok": ("✓", "success"),
    "failed": ("✗", "error"),
    "cancelled": ("■", "muted"),
    "held": ("▲", "warning"),
    "draft": ("…", "muted"),
}


class HistoryDialog(Picker):
    """Answers with the text. Of the runs of one text that match, the newest is listed."""

    FOOT = "Enter puts it in the editor · Esc closes"
    PLACEHOLDER = f"Search, or  {FILTERS}"

    def __init__(self, oldest_first: Sequence[Run], search: str = "") -> None:
        super().__init__("History", {}, "Nothing has been run yet.", search)
        self._runs = oldest_first[::-1]
        self._shown: dict[str, Run] = {}
        names = {_short(run.connection) for run in self._runs}
        self._connection_cells = max(map(width, names), default=0)

    def found(self, words: list[str]) -> Iterable[str]:
        self._shown = {}
        for run in matching_runs(self._runs, " ".join(words)):
            if self._shown.setdefault(run.text, run) is run:
                yield run.text

    def line(self, entry: str) -> Text:
        run = self._shown[entry]
        took = "" if run.seconds is None else duration(run.seconds)
        facts = f" {_when(run.time):>6} {padded(_short(run.connection), self._connection_cells)} {took:>7}  "
        return Text.assemble(_SIGNS.get(run.outcome, " "), (facts, "muted"), one_line(entry))

    def preview(self, entry: str) -> Text:
        run = self._shown[entry]
        when = run.time and f"{datetime.fromtimestamp(run.time):%Y-%m-%d %H:%M:%S}"
        facts = dotted(*(worded(fact, "muted") for fact in (when, run.connection, run.outcome) if fact))
        return lines(facts or None, cypher_text(entry[:_LONGEST_PREVIEW]))


def _short(connection: str) -> str:
    """An unnamed connection's title ends in its database."""
    return clipped(visible(connection.rpartition("/")[2].removeprefix("embedded:")), _WIDEST_CONNECTION)


def _when(time: float | None) -> str:
    if time is None:
        return ""
    moment = datetime.fromtimestamp(time)
    return f"{moment:%H:%M}" if moment.date() == datetime.now().date() else f"{moment:%b %d}"
