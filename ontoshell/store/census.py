"""What kinds of elements a load holds, gathered in one pass and in memory that does not grow with it."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from ontoshell.model.changes import Element
from ontoshell.model.values import Node, Temporal, Value

_TYPE_NAMES = {bool: "BOOLEAN", int: "INTEGER", str: "STRING", dict: "MAP", type(None): "NULL"}


def type_name(value: Value) -> str:
    """Such as STRING, LOCALDATETIME, LIST<> or LIST<FLOAT | INTEGER>. NaN and infinities are NON-FINITE."""
    if name := _TYPE_NAMES.get(type(value)):
        return name
    if isinstance(value, float):
        return "FLOAT" if math.isfinite(value) else "NON-FINITE"
    if isinstance(value, list):
        return f"LIST<{' | '.join(sorted(set(map(type_name, value))))}>"
    return (value.kind if isinstance(value, Temporal) else type(value).__name__).upper()


@dataclass(slots=True)
class Group:
    """The nodes with one set of labels, or the relationships of one type."""

    count: int = 0
    # For each key, how many of its values have each `type_name`.
    properties: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))


class Census:
    def __init__(self, elements: Iterable[Element] = ()) -> None:
        self.nodes: dict[tuple[str, ...], Group] = defaultdict(Group)  # by sorted labels
        self.relationships: dict[str, Group] = defaultdict(Group)
        self.add(elements)

    def add(self, elements: Iterable[Element]) -> None:
        for element in elements:
            if isinstance(element, Node):
                group = self.nodes[tuple(sorted(element.labels))]
            else:
                group = self.relationships[element.type]
            group.count += 1
            for key, value in element.properties.items():
                if value is not None:
                    group.properties[key][type_name(value)] += 1
