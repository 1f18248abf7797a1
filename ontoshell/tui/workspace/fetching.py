"""Running one statement in a thread, and handing its rows over as they come, up to the cap."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ontoshell.model.results import Result
from ontoshell.model.values import Row
from ontoshell.session.guard import Verdict
from ontoshell.session.session import Session

_HAND_OVER_SECONDS = 0.15  # each hand-over costs the UI a repaint


@dataclass(frozen=True, slots=True)
class Fetched:
    result: Result  # closed; it still has its columns, counters and notices
    capped: bool
    seconds: float


def fetch(
    session: Session,
    verdict: Verdict,
    cap: int,
    folder: Path | None,
    on_rows: Callable[[tuple[str, ...], Sequence[Row]], object],
    on_progress: Callable[[int, int], None],
) -> Fetched:
    """The caller has been past the guard. The statement has ended on return, so nothing stays open."""
    started, handed_over = time.perf_counter(), float("-inf")
    waiting: list[Row] = []
    room = cap
    with session.run(verdict, anyway=True, folder=folder, on_progress=on_progress) as result:
        try:
            for batch in result.batches:
                waiting += batch[:room]
                if (room := room - len(batch)) < 0:
                    break
                if waiting and time.perf_counter() - handed_over > _HAND_OVER_SECONDS:
                    on_rows(result.columns, waiting)
                    waiting, handed_over = [], time.perf_counter()
        finally:
            on_rows(result.columns, waiting)
        seconds = time.perf_counter() - started
    return Fetched(result, room < 0, seconds)
