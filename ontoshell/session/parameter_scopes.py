"""A named query's parameters are its own: its `:param` lines are defaults, and none outlasts it."""

from typing import NamedTuple

from ontoshell.model.values import Parameters, Value
from ontoshell.session.script_reader import ScriptPiece


class _Scope(NamedTuple):
    opened_by: ScriptPiece
    values: dict[str, Value]  # the session's own dictionary
    before: Parameters
    given: Parameters


class ParameterScopes:
    def __init__(self) -> None:
        self._open: list[_Scope] = []

    def __bool__(self) -> bool:
        return bool(self._open)

    def enter(self, by: ScriptPiece, values: dict[str, Value], arguments: Parameters) -> None:
        self._open.append(_Scope(by, values, dict(values), {**values, **arguments}))
        values.update(arguments)

    def keep_given(self) -> None:
        """After a `:param`: an argument, or a value that the session had, wins over a default."""
        self._open[-1].values.update(self._open[-1].given)

    def move_to(self, at: ScriptPiece | None) -> None:
        """Leave the queries that this piece is not inside."""
        while self._open and not _is_inside(at, self._open[-1].opened_by):
            scope = self._open.pop()
            scope.values.clear()
            scope.values.update(scope.before)


def _is_inside(at: ScriptPiece | None, command: ScriptPiece) -> bool:
    return at is not None and (at.sourced_by is command or _is_inside(at.sourced_by, command))
