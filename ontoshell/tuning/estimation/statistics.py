"""What is remembered of a graph's schema between statements, and for how long."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from ontoshell.engines.isolation import usual_planner
from ontoshell.engines.protocol import Engine
from ontoshell.model.schema import Schema

_FRESH_SECONDS = 5.0  # how soon another session's writes are seen
_STANDING_SECONDS = 60.0
_TOLERATED_SHARE = 0.2
_TOLERATED_CHANGES = 500
_MOST_SCHEMAS = 100


@dataclass(slots=True, eq=False)
class Statistics:
    """They are fresh while nothing was written, and stand while little was."""

    graph: str
    read_at: float = field(default_factory=time.monotonic)
    changes: int = 0
    written: bool = False
    size: int = 0
    _schemas: dict[frozenset[str] | None, Schema] = field(default_factory=dict)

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
        """With `only`, other labels and types may have just a name and a count."""
        wanted = None if only is None else frozenset(only)
        for names, schema in tuple(self._schemas.items()):
            if names is None or (wanted is not None and wanted <= names):
                return schema
        with usual_planner(engine):
            schema = engine.schema(self.graph, wanted)
        if len(self._schemas) >= _MOST_SCHEMAS:
            self._schemas.clear()
        self._schemas[wanted] = schema
        self.size = schema.node_count + sum(info.count for info in schema.types)
        return schema
