"""How much of its limits a write has used, so that it can be stopped before it does much that is undone."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Literal, TypeAlias

from ontoshell.model.write_limits import WriteLimits, elements_created

Limit: TypeAlias = Literal["changed", "created"]


class Budget:
    """Its figures are lower bounds: every element that the write made is taken to be among those changed."""

    def __init__(self, limits: WriteLimits) -> None:
        self._limits = limits
        self.touched: set[int] = set()  # changed or deleted; empty if there is no limit

    def applies(self, limit: Limit) -> bool:
        return math.isfinite(getattr(self._limits, limit))

    def room(self, limit: Limit, counters: Counter[str]) -> int:
        """One SQL statement that would write more elements than this is certain to pass the limit."""
        created = elements_created(counters)
        return int(self._limits.created - created if limit == "created" else self._limits.changed + created)

    def refuse_if_over(self, limit: Limit, planned: int, counters: Counter[str]) -> None:
        """For the elements that one SQL statement is about to write."""
        created = elements_created(counters)
        changed = max(len(self.touched), planned if limit == "changed" else 0) - created
        self._limits.enforce(
            changed=max(0, changed), created=created + (planned if limit == "created" else 0)
        )

    def spend(self, ids: Iterable[int], counters: Counter[str]) -> None:
        self.touched.update(ids)
        self.refuse_if_over("changed", 0, counters)
