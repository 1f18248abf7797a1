"""How long a read may take, judged only by runs of a similar size on this connection."""

import math
from collections import deque

ENOUGH_RUNS = 5
# In the planner's units, for what its cost leaves out: rows that it can't foresee, and sending the result.
COST_OF_A_ROW = 0.05
_NEAREST_RUNS = 15
_SIMILAR = math.log(100)  # a trivial query's time is all overhead, and says nothing about a large one
_MARGIN = 1.5
_OVERHEAD = 100.0  # what sending and planning any statement is worth, in the planner's units


class Calibration:
    def __init__(self) -> None:
        self._runs: deque[tuple[float, float]] = deque(maxlen=200)

    def record(self, work: float, seconds: float) -> None:
        self._runs.append((work + _OVERHEAD, seconds))

    def seconds(self, work: float) -> tuple[float, float] | None:
        work += _OVERHEAD
        scaled = sorted(
            (abs(math.log(work / past)), seconds * work / past) for past, seconds in tuple(self._runs)
        )
        times = sorted(seconds for distance, seconds in scaled[:_NEAREST_RUNS] if distance <= _SIMILAR)
        if len(times) < ENOUGH_RUNS:
            return None
        outliers = len(times) // 8
        return times[outliers] / _MARGIN, times[-1 - outliers] * _MARGIN
