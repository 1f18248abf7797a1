"""What is remembered of a graph's schema between statements, and for how long."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ontoshell.engines.isolation import usual_planner
from ontoshell.engines.protocol import Engine
from ontoshell.model.schema import LabelInfo, Schema, TypeInfo

_FRESH_SECONDS = 5.0  # how soon another session's writes are seen
_STANDING_SECONDS = 60.0
_TOLERATED_SHARE = 0.2
_TOLERATED_CHANGES = 500

_Info = TypeVar("_Info", LabelInfo, TypeInfo)


@dataclass(slots=True, eq=False)
class Statistics:
    """They are fresh while nothing was written, and stand while little was."""

    graph: str
    read_at: float = field(default_factory=time.monotonic)
    changes: int = 0
    written: bool = False
    size: int = 0
    # With the names that have been surveyed, where None is all. It is one value, as threads share it.
    _known: tuple[Schema | None, frozenset[str] | None] = (None, frozenset())

    @property
    def is_fresh(self) -> bool:
        return not self.written and time.monotonic() - self.read_at < _FRESH_SECONDS

    @property
    def stands(self) -> bool:
        is_recent = time.monotonic() - self.read_at < _STANDING_SECONDS
        return is_recent and self.changes <= _TOLERATED_CHANGES + _TOLERATED_SHARE * self.size

    def note_write(self, changes: int) -> None:
        self.written, self.changes = True, self.changes + changes

    def schema(self, engine: Engine, only: Collection[str] | None = None) -> Schema:
        """With `only`, other labels and types may have just a name and a count. Each is surveyed once."""
        earlier, read = self._known
        missing = None if only is None or read is None else frozenset(only) - read
        if earlier is not None and (read is None or missing == frozenset()):
            return earlier
        with usual_planner(engine):
            schema = engine.schema(self.graph, missing)
        if earlier is not None and read and missing:
            schema = replace(
                schema,
                labels=_merged(earlier.labels, schema.labels, read),
                types=_merged(earlier.types, schema.types, read),
                sampled=earlier.sampled or schema.sampled,
            )
        self._known = schema, None if missing is None or read is None else read | missing
        self.size = schema.node_count + sum(info.count for info in schema.types)
        return schema


def _merged(earlier: Sequence[_Info], later: Sequence[_Info], read: Collection[str]) -> tuple[_Info, ...]:
    infos = {info.name: info for info in later} | {info.name: info for info in earlier if info.name in read}
    return tuple(infos[name] for name in sorted(infos))
