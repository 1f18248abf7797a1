"""Searching the history: by words of the text, and by time, connection, duration and outcome."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime

from ontoshell.config.durations import parse_duration
from ontoshell.config.history import Run

FILTERS = "since:2h  before:2030-01-31  on:staging  is:failed  >500ms  <1s"

_AGE = re.compile(r"(\d+)([mhdw])")
_SECONDS = {"m": 60, "h": 3_600, "d": 86_400, "w": 604_800}


def matching_runs(runs: Iterable[Run], search: str) -> Iterator[Run]:
    """A run must pass every word. A word that is no well-formed filter is looked for in the text."""
    tests = [_test(word) for word in search.casefold().split()]
    return (run for run in runs if all(test(run) for test in tests))


def _test(word: str) -> Callable[[Run], bool]:
    name, _, value = word.partition(":")
    try:
        if name in ("since", "before") and value:
            moment = _moment(value)
            return lambda run: run.time is not None and (run.time >= moment) == (name == "since")
        if word[0] in "<>":
            limit, sign = parse_duration(word[1:]), 1 if word[0] == ">" else -1
            return lambda run: run.seconds is not None and sign * (run.seconds - limit) > 0
    except (ValueError, OverflowError):
        pass
    if name == "on" and value:
        return lambda run: value in run.connection.casefold()
    if name == "is" and value:
        return lambda run: run.outcome.startswith(value)
    return lambda run: word in run.text.casefold()


def _moment(written: str) -> float:
    if age := _AGE.fullmatch(written):
        return time.time() - int(age[1]) * _SECONDS[age[2]]
    if written == "today":
        return datetime.now().replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
    return datetime.fromisoformat(written.upper()).timestamp()
