"""Past runs as rows, for `:history` with a search."""

from collections.abc import Iterable
from datetime import datetime

from ontoshell.config.history import Run
from ontoshell.config.history_filter import matching_runs
from ontoshell.config.secrets import starred
from ontoshell.model.values import Row
from ontoshell.session.replies import Listing


def history_listing(runs: Iterable[Run], search: str) -> Listing:
    rows: list[Row] = [
        (_time(run), run.connection or None, run.seconds, run.outcome or None, starred(run.text))
        for run in matching_runs(runs, "" if search.lower() == "all" else search)
    ]
    return Listing(("time", "connection", "seconds", "outcome", "statement"), rows)


def _time(run: Run) -> str | None:
    return None if run.time is None else datetime.fromtimestamp(run.time).isoformat(" ", "seconds")
