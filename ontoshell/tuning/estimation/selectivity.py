"""What share of nodes or relationships a filter keeps.

The planner has the statistics, so it is asked about each filter alone, in a query too simple to mislead it.
"""

import math
from collections.abc import Sequence

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.text import quote_name
from ontoshell.tuning.estimation.cardinality import Bound
from ontoshell.tuning.estimation.graph_shape import GraphShape
from ontoshell.tuning.estimation.probes import Condition, Planner, all_of, scan
from ontoshell.tuning.rewrites import ANY_ROW
from ontoshell.tuning.rules.index_advice import compared_property

_OUTGROWN = 3
_PLANNER_GUESS = 0.005  # PostgreSQL's share for both `=` and IS NULL where it has no statistics
_OTHER_GUESSES = (1 / 3, 1 / 2, 2 / 3, 1 - _PLANNER_GUESS)  # for `<`, a function, and their opposites


class Selectivity:
    def __init__(self, shape: GraphShape, planner: Planner | None) -> None:
        self.shape = shape
        self._planner = planner
        self.inflated = False
        self.overruled = False  # whether a figure of the planner's was set aside

    def size(self, element: Bound) -> float:
        if element.kind == "node":
            return self.shape.nodes(element.population)
        return self.shape.relationships(element.types)

    def measured(self, name: str, element: Bound, conditions: Sequence[Condition]) -> float | None:
        """The share kept by conditions on this element alone, unless the planner would only be guessing."""
        if conditions[1:] and any(self.measured(name, element, [each]) is None for each in conditions):
            return None
        if any(_computes_with(name, each.expression) for each in conditions):
            self.overruled = True
            return None
        share = self._share(name, element, all_of(conditions))
        if share is None or conditions[1:]:
            return share
        condition = conditions[0].expression
        compared = compared_property(condition, name)
        # An engine that tests IN by containment gets twice the usual guess, statistics or none.
        is_list = isinstance(condition, s.Binary) and condition.operator == "IN"
        if not (is_list and self._is_guess(element, share / 2)):
            if not self._is_guess(element, share):
                return share
            if compared and self._has_statistics(element, compared[0].key):
                return share
        self.overruled = True
        return self._label_by_label(name, element, conditions, compared[0].key) if compared else None

    def _label_by_label(
        self, name: str, element: Bound, conditions: Sequence[Condition], key: str
    ) -> float | None:
        """Statistics may be kept for each label only, so ask of those that have the property."""
        if element.kind != "node" or len(element.population or ()) == 1:
            return None
        kept = 0.0
        for label in self.shape.schema.labels:
            has_key = any(each.name == key and not each.inherited_from for each in label.properties)
            if has_key and (element.population is None or label.name in element.population):
                share = self.measured(name, Bound("node", population=frozenset([label.name])), conditions)
                kept += 0.0 if share is None else max(0.0, share * label.count - 1)
        return min(1.0, (kept + 1) / max(1.0, self.size(element)))

    def values(self, element: Bound, key: str) -> float:
        """How many different values a property has. One with no statistics is taken for a key."""
        size = max(1.0, self.size(element))
        query = f"{scan('n', element)} RETURN DISTINCT n.{quote_name(key)} AS value"
        values = self._planned_rows(query) if self._total(element) else None
        if values is None or (values == 1 / _PLANNER_GUESS and not self._has_statistics(element, key)):
            return size
        return max(1.0, min(size, values))

    def review(self, node: Bound) -> None:
        """Note whether the planner is wrong about a label's very size, as it is before the first ANALYZE."""
        if (self._total(node) or 0.0) > _OUTGROWN * max(1.0, self.size(node)):
            self.overruled = self.inflated = True

    def _planned_rows(self, read: str) -> float | None:
        return self._planner.rows(read) if self._planner else None

    def _has_statistics(self, element: Bound, key: str) -> bool:
        """Tells a true share of one in 200 from the planner's guess."""
        without = self._share("n", element, f"n.{quote_name(key)} IS NULL")
        return without is not None and not self._is_guess(element, without)

    def _total(self, element: Bound) -> float | None:
        """None if the planner still believes in a table of a few rows, of which nothing can be learnt."""
        total = self._planned_rows(scan("n", element) + ANY_ROW)
        if total is not None and element.kind == "node" and total * _OUTGROWN < self.size(element):
            self.overruled = True
            return None
        return total

    def _share(self, name: str, element: Bound, condition: str) -> float | None:
        kept = self._planned_rows(f"{scan(name, element)} WHERE {condition}{ANY_ROW}")
        total = self._total(element) if kept is not None else None
        return min(1.0, kept / total) if kept is not None and total else None

    def _is_guess(self, element: Bound, share: float) -> bool:
        total = self._total(element) or 0.0
        guesses = (_PLANNER_GUESS, *_OTHER_GUESSES)
        return any(math.isclose(share * total, max(1.0, total * guess), abs_tol=0.51) for guess in guesses)


def _computes_with(name: str, condition: s.Expression) -> bool:
    """Statistics are of properties as they are stored. Under OR or IN, a guess can't be told by its size."""
    for node in s.walk(condition):
        match node:
            case s.FunctionCall("id" | "elementid"):
                pass
            case s.FunctionCall() | s.Binary("+" | "-" | "*" | "/" | "%" | "^") if name in variable_names(
                node
            ):
                return True
    return False
