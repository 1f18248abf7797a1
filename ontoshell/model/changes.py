"""Change sets: the elements that a write creates, changes and deletes, with their values before and after."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import Literal, TypeAlias

from ontoshell.model.frozen import frozen
from ontoshell.model.values import Node, Relationship, Value

Element: TypeAlias = Node | Relationship
Action: TypeAlias = Literal["created", "changed", "deleted"]
ElementKey: TypeAlias = tuple[type[Element], int]  # a node and a relationship may have the same id

MOST_RECORDED = 50_000  # elements in one change set
SAMPLE_SIZE = 1000  # elements that are kept of a larger write
TOO_MANY = f"it touches over {MOST_RECORDED:,} elements"


def key_of(element: Element) -> ElementKey:
    return type(element), element.id


def same_value(one: Value, other: Value) -> bool:
    """Stricter than `==`: 1, 1.0 and true all differ, as do the two zeros. NaN is the same as NaN."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_value, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_value(item, other[key]) for key, item in one.items())
    if isinstance(one, float) and isinstance(other, float):
        return one.hex() == other.hex() or (math.isnan(one) and math.isnan(other))
    return type(one) is type(other) and one == other


def same_element(one: Element | None, other: Element | None) -> bool:
    """Of two versions of one element. None is a version in which it does not exist."""
    if one is None or other is None:
        return one is other
    return _shape(one) == _shape(other) and same_value(one.properties, other.properties)


def _shape(element: Element) -> object:
    return set(element.labels) if isinstance(element, Node) else (element.type, element.start, element.end)


@frozen
class Change:
    """`before` is None for a created element, and `after` for a deleted one."""

    before: Element | None
    after: Element | None

    @property
    def action(self) -> Action:
        return "created" if self.before is None else "deleted" if self.after is None else "changed"

    @property
    def element(self) -> Element:
        """Its latest version."""
        element = self.after or self.before
        assert element is not None
        return element

    def properties(self) -> Mapping[str, tuple[Value, Value]]:
        """The old and the new value of each property that differs, by key. An absent one is None."""
        old, new = (each.properties if each else {} for each in (self.before, self.after))
        pairs = ((key, (old.get(key), new.get(key))) for key in sorted({*old, *new}))
        return {key: pair for key, pair in pairs if not same_value(*pair)}


@frozen
class ChangeSet:
    """Each element has one change at most, and none is the same before and after.

    With a `gap` the changes are only a sample. It says why, in words that can follow "because".
    """

    changes: tuple[Change, ...] = ()
    gap: str = ""

    @staticmethod
    def of(changes: Iterable[Change], gap: str = "") -> ChangeSet:
        """The net effect of changes that were made in this order."""
        net: dict[ElementKey, Change] = {}
        for change in changes:
            key = key_of(change.element)
            if earlier := net.get(key):
                net[key] = Change(earlier.before, change.after)
            elif len(net) < MOST_RECORDED:
                net[key] = change
            else:
                gap = gap or TOO_MANY
        return ChangeSet(tuple(c for c in net.values() if not same_element(c.before, c.after)), gap)

    @staticmethod
    def joined(sets: Iterable[ChangeSet]) -> ChangeSet:
        sets = list(sets)
        gap = next((each.gap for each in sets if each.gap), "")
        return ChangeSet.of((change for each in sets for change in each.changes), gap)
