"""The paths of a variable-length pattern from one node: from degrees, or counted where those can mislead."""

from ontoshell.cypher import syntax as s
from ontoshell.tuning.estimation.cardinality import Bound, Lookup
from ontoshell.tuning.estimation.context import Surroundings
from ontoshell.tuning.estimation.graph_shape import Hop, distinct_among
from ontoshell.tuning.estimation.probes import MOST_WALKED, Count, scan

_SUSPECT = 10 * MOST_WALKED


class Walking:
    def __init__(
        self,
        around: Surroundings,
        start: Bound,
        hop: Hop,
        bounds: s.Length,
        first: float,
        passing: float,
        shortest: bool,
        starts: float,
    ) -> None:
        """`first` is the start's degree; `passing` the share of relationships that the pattern accepts."""
        self._around, self._hop, self._bounds = around, hop, bounds
        self._first, self._passing = first, passing
        self._lists_paths = around.lists_paths and not shortest
        self._counted: Count | None = None
        _, kept = self._from_degrees(bounds.maximum)
        lookup = self._worth_counting(start, starts) if passing == 1 else None
        self._counted = around.probes.paths(lookup, hop, 1, bounds.maximum)
        if self._counted and (
            long_enough := around.probes.paths(lookup, hop, bounds.minimum, bounds.maximum)
        ):
            kept = long_enough.or_more(kept)
        self.kept = self._as_done(kept)

    def walked(self, maximum: int | None) -> float:
        """With this upper bound, or that of the pattern."""
        walked, _ = self._from_degrees(maximum)
        if self._counted and maximum == self._bounds.maximum:
            walked = self._counted.or_more(walked)
        elif self._counted and self._counted.is_whole:
            walked = min(walked, self._counted.figure)
        return self._as_done(walked)

    def _worth_counting(self, start: Bound, starts: float) -> Lookup | None:
        """Degrees can't tell a root from a leaf or a chain's head from its tail, nor see layers run dry."""
        if self.walked(self._bounds.maximum) * starts > _SUSPECT:
            return start.lookup or Lookup(scan("n", start), ("n",))
        if self._around.writes or self._around.shape.is_forest(self._hop):
            return start.lookup
        return None

    def _from_degrees(self, maximum: int | None) -> tuple[float, float]:
        return self._around.shape.paths(self._hop, self._first, self._bounds.minimum, maximum, self._passing)

    def _as_done(self, paths: float) -> float:
        """An engine that lists no paths meets each node once."""
        shape = self._around.shape
        reachable = shape.nodes(shape.starts(self._hop.reversed()))
        if self._lists_paths:
            return paths
        return min(paths, reachable) if shape.is_forest(self._hop) else distinct_among(paths, reachable)
