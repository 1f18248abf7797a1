"""Whether a write stays small whatever values it is given: no value is common, and no node a hub."""

from collections.abc import Iterable

from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.tuning.estimation.cardinality import NAMESAKES, Bound
from ontoshell.tuning.estimation.graph_shape import Hop
from ontoshell.tuning.estimation.probes import Planner, arrow, scan
from ontoshell.tuning.estimation.selectivity import Selectivity
from ontoshell.tuning.rewrites import ANY_ROW
from ontoshell.tuning.rules.index_advice import compared_property


class Spread:
    """The places where a statement's rows can multiply."""

    def __init__(self, selectivity: Selectivity) -> None:
        self._selectivity = selectivity
        self._starts: list[tuple[Bound, list[str]]] = []
        self._fans: list[tuple[Bound, Hop]] = []

    def note_start(self, name: str, node: Bound, conditions: Iterable[s.Expression]) -> None:
        keys = []
        for condition in conditions:
            match condition, compared_property(condition, name):
                case s.Binary("=" | "IN"), (key, _):
                    keys.append(key.key)
                case s.Binary("=" | "IN", s.FunctionCall("id" | "elementid")), _:
                    return
        self._starts.append((node, keys))

    def note_fan(self, node: Bound, hop: Hop) -> None:
        self._fans.append((node, hop))

    def stays_within(self, limit: float, planner: Planner) -> bool:
        degree = int((limit / NAMESAKES) ** (1 / max(1, len(self._fans))))
        return all(
            self._selectivity.size(node) <= NAMESAKES or any(self._is_key(node, key, planner) for key in keys)
            for node, keys in self._starts
        ) and all(
            self._selectivity.shape.relationships(hop.types) <= degree
            or _none_over(degree, f"{scan('n', node)}{arrow(hop)}()", "id(n)", planner)
            for node, hop in self._fans
        )

    def _is_key(self, node: Bound, key: str, planner: Planner) -> bool:
        counted = _none_over(NAMESAKES, scan("n", node), f"n.{quote_name(key)}", planner)
        if counted is None:
            return self._selectivity.values(node, key) >= 0.99 * self._selectivity.size(node)
        return counted


def _none_over(most: int, match: str, value: str, planner: Planner) -> bool | None:
    """Whether no value comes more often than this. None if finding out is not cheap."""
    groups = f"WITH {value} AS value, count(*) AS times WHERE times > {most} AND value IS NOT NULL"
    crowded = planner.count(f"{match} {groups}{ANY_ROW}")
    return None if crowded is None else not crowded
