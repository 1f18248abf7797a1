"""Hiding PG* variables from libpq, which has no option to ignore PGSERVICE, PGTZ or PGDATESTYLE."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_turn = threading.Condition()
_readers = 0  # logins under way that need the variables


@contextmanager
def libpq_environment(*, visible: bool) -> Iterator[None]:
    """Put it around every login, since the environment is shared by all threads."""
    with _reading() if visible else _hidden():
        yield


@contextmanager
def _reading() -> Iterator[None]:
    global _readers
    with _turn:
        _readers += 1
    try:
        yield
    finally:
        with _turn:
            _readers -= 1
            _turn.notify_all()


@contextmanager
def _hidden() -> Iterator[None]:
    with _turn:
        if _variables():
            _turn.wait_for(lambda: _readers == 0)
        if hidden := {name: os.environ.pop(name) for name in _variables()}:
            try:
                yield
            finally:
                os.environ.update(hidden)
            return
    yield


def _variables() -> list[str]:
    return [name for name in os.environ if name.startswith("PG")]
