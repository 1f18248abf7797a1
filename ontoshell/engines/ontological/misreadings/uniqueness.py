"""Uniqueness constraints that the extension accepts and then doesn't enforce. Each is one index a table."""

import re
from collections.abc import Mapping

from ontoshell.cypher import syntax as s
from ontoshell.engines.ontological.misreadings.evidence import Uniqueness
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import Shape

_CODE = "misread-schema"
_LONGEST_INDEX_NAME = 63


class UniqueKeys:
    """Writes to a constrained label that has subtypes."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self._constraints: dict[str, list[Uniqueness]] = {}

    def check(self, element: Shape, values: Mapping[str, Shape], place: s.Node, *, creates: bool) -> None:
        review = self._review
        for name in element.types if values else ():
            for constraint in self._spanning(name):
                if values.keys().isdisjoint(constraint.keys):
                    continue
                message = (
                    f"Ontological enforces {constraint.name} within each subtype of :{constraint.label} "
                    "that it was created for, and neither across them nor in a later one."
                )
                if creates and self._repeats(name, constraint, values):
                    review.report(_CODE, place, f"{message} This would store a duplicate.")
                else:
                    review.hint(_CODE, place, message)

    def _spanning(self, name: str) -> list[Uniqueness]:
        catalogue = self._review.catalogue
        if name not in self._constraints:
            labels = [label for label in catalogue.lineage(name) if len(catalogue.family(label)) > 1]
            self._constraints[name] = self._review.evidence.uniqueness(catalogue, labels) if labels else []
        return self._constraints[name]

    def _repeats(self, name: str, constraint: Uniqueness, values: Mapping[str, Shape]) -> bool:
        review, (key, *others) = self._review, constraint.keys
        if others:
            return False
        new = [value for value in values[key].values or () if isinstance(value, str | int)]
        is_indexed = name in constraint.indexed  # then the extension itself refuses a duplicate in this table
        family = review.catalogue.family(constraint.label)
        unguarded = review.tables(
            Shape(types=tuple(each for each in family if each != name or not is_indexed))
        )
        return (not is_indexed and len(set(new)) < len(new)) or review.evidence.holds_any(unguarded, key, new)


def check_name(review: Review, command: s.CreateConstraint) -> None:
    """A constraint's index is named after it, and is skipped if a table has one of that name."""
    catalogue, label = review.catalogue, command.label.name
    keys = tuple(key.name for key in command.properties)
    name = command.name or "_".join(["constraint", label, *keys])
    tables = catalogue.with_tables(catalogue.family(label))
    related = {above for stored in tables for above in catalogue.lineage(stored.name)}
    for other in review.evidence.uniqueness(catalogue, related) if related else ():
        shared = [stored.id for stored in tables if stored.name in other.indexed]
        collides = any(_index_name(each, name) == _index_name(each, other.name) for each in shared)
        if collides and other.name != name and other.keys != keys:
            message = (
                f"Ontological would take this for {other.name}, and never enforce it. Give it a short name "
                "that differs in an ASCII letter or digit."
            )
            review.report(_CODE, command, message)


def _index_name(type_id: int, name: str) -> str:
    return f"uq_{type_id}_{re.sub('[^a-zA-Z0-9]', '_', name).lower()}"[:_LONGEST_INDEX_NAME]
