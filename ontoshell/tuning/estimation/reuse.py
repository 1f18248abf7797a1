"""When a script's statement may take the verdict of an earlier one of the same shape.

Statements of one shape differ only in their values. A value can decide a statement's size, so a verdict is
reused only where values are merely looked up, and only after several of them proved small. Those several say
nothing of the next value, but a write that turns out large is stopped by its true counters.
"""

from collections.abc import Hashable
from dataclasses import dataclass

from ontoshell.cypher import syntax as s
from ontoshell.model.assessment import Assessment
from ontoshell.model.results import Check
from ontoshell.model.values import Parameters, Value
from ontoshell.tuning.estimation.statistics import Statistics

LONGEST_TEXT = 20_000
_PROOFS = 5
_SMALL = 1000  # rows
_MOST_SHAPES = 1000


@dataclass(slots=True)
class _Verdict:
    check: Check
    parameter_names: tuple[str, ...]
    sizes: Hashable
    statistics: Statistics | None  # None if the verdict doesn't rest on any
    proofs: int


class Verdicts:
    def __init__(self) -> None:
        self._verdicts: dict[Hashable, _Verdict] = {}

    def passed(self, key: Hashable, parameters: Parameters, current: Statistics | None) -> Check | None:
        verdict = self._verdicts.get(key)
        if verdict is None or verdict.sizes != _sizes(verdict.parameter_names, parameters):
            return None
        if verdict.statistics is None:
            return verdict.check
        proven = verdict.proofs >= _PROOFS and verdict.statistics is current
        return verdict.check if proven and verdict.statistics.stands else None

    def note(
        self,
        key: Hashable,
        tree: s.Statement,
        assessment: Assessment,
        names: tuple[str, ...],
        parameters: Parameters,
        statistics: Statistics | None,
    ) -> None:
        earlier = self._verdicts.pop(key, None)
        if not assessment.would_run or assessment.missing_parameters:
            return
        if statistics and ((assessment.estimated_rows or 0) > _SMALL or _size_rests_on_values(tree)):
            return
        if len(self._verdicts) >= _MOST_SHAPES:
            self._verdicts.clear()
        proofs = 1 + (earlier.proofs if earlier else 0)
        sizes = _sizes(names, parameters)
        self._verdicts[key] = _Verdict(assessment.check, names, sizes, statistics, proofs)


def _sizes(names: tuple[str, ...], parameters: Parameters) -> Hashable:
    return tuple([_size(parameters[name]) if name in parameters else None for name in names])


def _size(value: Value) -> Hashable:
    if isinstance(value, dict):
        return tuple(map(_size, value.values()))
    return len(value).bit_length() if isinstance(value, list) else type(value).__name__


def _size_rests_on_values(tree: s.Statement) -> bool:
    for node in s.walk(tree):
        match node:
            case s.Binary("<" | "<=" | ">" | ">=" | "<>" | "=~" | "STARTS WITH" | "ENDS WITH" | "CONTAINS"):
                return True
            case s.LoadCsv() | s.CallProcedure() | s.CallBatches():
                return True
            case s.FunctionCall("range", counts):
                if not all(isinstance(count, s.Literal) for count in counts):
                    return True
            case s.Projection(skip=skip, limit=limit):
                if not all(isinstance(count, s.Literal | None) for count in (skip, limit)):
                    return True
    return False
