"""How long some work takes: at a usual server's pace at first, and then at this one's."""

import math
from collections import deque

_SECONDS_A_ROW = 0.25e-6  # of a simple join
_OVERHEAD = 0.002  # of sending and planning any statement
_NEAREST_RUNS = 15
_SIMILAR = math.log(100)  # a trivial query's time is all overhead, and says nothing about a large one
_FIRST_SPREAD = math.log(4)
_LEAST_SPREAD = math.log(1.5)
_WEIGHT_OF_THE_USUAL = 2  # in runs


def usual_seconds(work: float) -> float:
    return _OVERHEAD + work * _SECONDS_A_ROW


class Calibration:
    def __init__(self) -> None:
        self._runs: deque[tuple[float, float]] = deque(maxlen=200)  # logarithms: usual time, and real over it

    def record(self, work: float, seconds: float) -> None:
        usual = math.log(usual_seconds(work))
        self._runs.append((usual, math.log(max(seconds, 1e-4)) - usual))

    def seconds(self, work: float) -> tuple[float, float]:
        usual = math.log(usual_seconds(work))
        nearest = sorted((abs(usual - past), error) for past, error in tuple(self._runs))[:_NEAREST_RUNS]
        errors = [error for distance, error in nearest if distance <= _SIMILAR] or [0.0]
        trust = len(errors) / (len(errors) + _WEIGHT_OF_THE_USUAL) if any(errors) else 0.0
        typical = sorted(errors)[len(errors) // 2]
        middle = usual + trust * typical
        spread = (
            trust * (_LEAST_SPREAD + sum(abs(error - typical) for error in errors) / len(errors))
            + (1 - trust) * _FIRST_SPREAD
        )
        return math.exp(middle - spread), math.exp(middle + spread)
