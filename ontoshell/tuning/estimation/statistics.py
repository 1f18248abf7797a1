"""What is remembered of a graph between statements, and for how long."""

import time
from dataclasses import dataclass, field

from ontoshell.engines.isolation import usual_planner
from ontoshell.engines.protocol import Engine
from ontoshell.model.schema import Degree, Schema

_FRESH_SECONDS = 5.0  # how soon another session's writes are seen
_STANDING_SECONDS = 60.0
_TOLERATED_SHARE = 0.2
_TOLERATED_CHANGES = 500


@dataclass(slots=True, eq=False)
class Statistics:
    """One reading of a graph. It is fresh while nothing was written, and stands while little was."""

    graph: str
    schema: Schema
    read_at: float = field(default_factory=time.monotonic)
    changes: int = 0
    written: bool = False
    degrees: tuple[Degree, ...] | None = None  # sampled when a hop first needs them
    degrees_at: float = 0.0
    answers: dict[str, float | None] = field(default_factory=dict)  # of the planner, by question
    counts: dict[str, float | None] = field(default_factory=dict)  # these are dropped at every write

    @property
    def size(self) -> int:
        return self.schema.node_count + sum(info.count for info in self.schema.types)

    @property
    def is_fresh(self) -> bool:
        return not self.written and time.monotonic() - self.read_at < _FRESH_SECONDS

    def stands(self, most_changes: float) -> bool:
        tolerated = min(most_changes, _TOLERATED_CHANGES + _TOLERATED_SHARE * self.size)
        return self.changes <= tolerated and time.monotonic() - self.read_at < _STANDING_SECONDS

    def note_write(self, changes: int) -> None:
        self.written, self.changes, self.counts = True, self.changes + changes, {}

    def sampled_degrees(self, engine: Engine) -> tuple[Degree, ...]:
        if self.degrees is None:
            with usual_planner(engine):
                self.degrees, self.degrees_at = tuple(engine.degrees(self.graph)), time.monotonic()
        return self.degrees

    def inherit_degrees(self, earlier: "Statistics") -> None:
        """Degrees cost the most to sample, and stay true while the numbers of relationships do."""
        before = {info.name: info.count for info in earlier.schema.types}
        now = {info.name: info.count for info in self.schema.types}
        if before == now and time.monotonic() - earlier.degrees_at < 10 * _STANDING_SECONDS:
            self.degrees, self.degrees_at = earlier.degrees, earlier.degrees_at
