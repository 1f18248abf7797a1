"""Uniqueness constraints that the extension accepts and then doesn't enforce. Each is one index a table."""

import re
from collections.abc import Mapping

from ontoshell.cypher import syntax as s
from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.engines.ontological.misreadings.evidence import Uniqueness
from ontoshell.engines.ontological.misreadings.state import Review
from ontoshell.engines.ontological.shapes import Shape

_CODE = "misread-schema"
_LONGEST_INDEX_NAME = 63


class UniqueKeys:
    """Writes to a constrained label that has subtypes, or whose constraint never got its index."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self._constraints: dict[str, list[Uniqueness]] = {}

    def check(self, element: Shape, values: Mapping[str, Shape], place: s.Node, *, creates: bool) -> None:
        review = self._review
        for name in element.types if values else ():
            for constraint in self._doubtful(name):
                if values.keys().isdisjoint(constraint.keys):
                    continue
                message = (
                    f"Ontological enforces {constraint.name} within each subtype of :{constraint.label} "
                    "that it was created for, and neither across them nor in a later one."
                    if constraint.indexed
                    else f"Ontological took {constraint.name} for another constraint, and doesn't enforce it."
                )
                if creates and self._repeats(name, constraint, values):
                    review.report(_CODE, place, f"{message} This would store a duplicate.")
                else:
                    review.hint(_CODE, place, message)

    def _doubtful(self, name: str) -> list[Uniqueness]:
        """A plain label with plain keys is spared the look-up."""
        catalogue = self._review.catalogue
        if name not in self._constraints:
            spanning = [label for label in catalogue.lineage(name) if len(catalogue.family(label)) > 1]
            stored = catalogue.with_tables([name])
            index_names = [
                _index_name(each.id, _default_name(name, (key,))) for each in stored for key in each.columns
            ]
            may_collide = len(set(index_names)) < len(index_names)
            labels = {*spanning, *[name] * may_collide}
            found = self._review.evidence.uniqueness(catalogue, labels) if labels else []
            self._constraints[name] = [
                each
                for each in found
                if (each.label in spanning if each.indexed else _namesake(catalogue, each, found))
            ]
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
    new = Uniqueness(command.name or _default_name(label, keys), label, keys, frozenset())
    tables = catalogue.with_tables(catalogue.family(label))
    related = {above for stored in tables for above in catalogue.lineage(stored.name)}
    if related and (other := _namesake(catalogue, new, review.evidence.uniqueness(catalogue, related))):
        message = (
            f"Ontological would take this for {other.name}, and never enforce it. Give it a short name "
            "that differs in an ASCII letter or digit."
        )
        review.report(_CODE, command, message)


def _namesake(catalogue: Catalogue, constraint: Uniqueness, others: list[Uniqueness]) -> Uniqueness | None:
    """The other constraint whose index has the name that this one's would have."""
    for other in others:
        for stored in catalogue.with_tables(other.indexed.intersection(catalogue.family(constraint.label))):
            collides = _index_name(stored.id, constraint.name) == _index_name(stored.id, other.name)
            if collides and other.name != constraint.name and other.keys != constraint.keys:
                return other
    return None


def _default_name(label: str, keys: tuple[str, ...]) -> str:
    return "_".join(["constraint", label, *keys])


def _index_name(type_id: int, name: str) -> str:
    return f"uq_{type_id}_{re.sub('[^a-zA-Z0-9]', '_', name).lower()}"[:_LONGEST_INDEX_NAME]
