"""The extension takes each matched row through all the writing clauses in turn, with the values that the row
had when it was matched. Cypher finishes one clause for all rows first, and reads current values. These rules
find where that shows.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.engines.ontological.misreadings.state import Review, RowSource
from ontoshell.engines.ontological.shapes import Shape


class Access(NamedTuple):
    """A property, or with no key the whole element, as a clause reads, sets, creates or deletes it."""

    variable: str | None
    key: str | None
    element: Shape
    place: s.Node
    clause: s.Clause


@dataclass
class Accesses:
    read: list[Access] = field(default_factory=list)
    assigned: list[Access] = field(default_factory=list)
    created: list[Access] = field(default_factory=list)
    merged: list[Access] = field(default_factory=list)  # each element of a MERGE, and each key that it seeks
    deleted: list[Access] = field(default_factory=list)
    linked: list[Access] = field(default_factory=list)  # bound nodes that get a new relationship


class RowOrder:
    def __init__(self, review: Review, accesses: Accesses) -> None:
        self._review = review
        self._accesses = accesses
        self._fresh = {access.variable for access in accesses.created if access.variable}
        self._sources = {source.name: source for source in review.sources if source.name}

    def check(self) -> None:
        accesses = self._accesses
        by_key: dict[str | None, list[Access]] = {}
        for change in accesses.assigned:
            if change.variable not in self._fresh:
                by_key.setdefault(change.key, []).append(change)
        for read in accesses.read:
            changes = (
                by_key.get(read.key, []) if read.key else [c for group in by_key.values() for c in group]
            )
            if any(self._misses(read, change) for change in changes):
                self._stale(read)
        if self._review.sources:
            self._between_rows(by_key)
            self._unwound_out_of_order()
        for link in accesses.linked:
            for gone in accesses.deleted:
                earlier = gone.clause.span.start < link.clause.span.start
                if self._may_be_same(link, gone) and (earlier or self._in_other_rows(link, gone)):
                    self._report(
                        link, "Ontological could attach this relationship to a node that it has deleted."
                    )

    def _between_rows(self, by_key: dict[str | None, list[Access]]) -> None:
        accesses = self._accesses
        for changes in by_key.values():
            first = changes[0]
            for change in changes:
                differs = change.clause is not first.clause and change.variable != first.variable
                if differs and self._may_be_same(first, change) and self._multiplies(None):
                    self._report(
                        change,
                        "Two clauses can set this on one element, and Ontological may let the first win.",
                    )
        for sought in accesses.merged:
            others = accesses.assigned if sought.key else accesses.created + accesses.deleted
            clashes = (other for other in others if other.key == sought.key and _overlap(sought, other))
            if any(other.clause is not sought.clause for other in clashes) and self._multiplies(None):
                self._report(
                    sought, "On Ontological this MERGE sees what other clauses did for the earlier rows only."
                )

    def _unwound_out_of_order(self) -> None:
        """Of several items that set one property the last should win, but a SQL join keeps no order."""
        review = self._review
        matches = [clause for clause in review.clauses if isinstance(clause, s.Match)]
        for rows in (source for source in review.sources if source.unwinds):
            count = rows.rows
            is_key = any(rows.unwinds in variable_names(clause) for clause in matches)
            for change in self._accesses.assigned if count != 1 else ():
                target = self._sources.get(change.variable or "")
                if target and rows.unwinds in variable_names(change.place):
                    keys = [v.values for v in target.equal_to.values() if v.values and len(v.values) == count]
                    if not is_key or (keys and len(set(map(str, zip(*keys, strict=True)))) != count):
                        self._report(
                            change, "Several items set this on one element, and on Ontological any may win."
                        )

    def _misses(self, read: Access, change: Access) -> bool:
        if not self._may_be_same(read, change):
            return False
        if read.variable == change.variable:
            return not isinstance(read.clause, s.Return) and self._in_other_rows(read, change)
        return change.place.span.start < read.place.span.start or self._multiplies(None)

    def _stale(self, read: Access) -> None:
        message = (
            f"Ontological reads {self._review.quote(read.place)} as it was when matched, and misses what "
            "this statement sets on the same element in another row or under another name."
        )
        self._report(read, message)

    def _report(self, access: Access, message: str) -> None:
        self._review.report("misread-write-order", access.place, message)

    def _in_other_rows(self, one: Access, other: Access) -> bool:
        if one.variable != other.variable:
            return self._multiplies(None)
        if any(source.unwinds == one.variable for source in self._review.sources if source.unwinds):
            return True  # a list can hold an element twice
        return one.variable in self._sources and self._multiplies(one.variable)

    def _may_be_same(self, one: Access, other: Access) -> bool:
        if one.variable == other.variable:
            return True
        if not _overlap(one, other) or one.variable in self._fresh or other.variable in self._fresh:
            return False
        first, second = (self._sources.get(access.variable or "") for access in (one, other))
        return not (first and second and _told_apart(first, second))

    def _multiplies(self, variable: str | None) -> bool:
        """Whether one value of the variable can come in several rows; with None, whether any can."""
        own = self._sources.get(variable or "")
        others = [
            source
            for source in self._review.sources
            if source is not own and not (variable and source.follows == variable)
        ]
        if own and len(others) == 1 and _picks_another_each_time(own, others[0]):
            return False
        return not all(map(self._review.is_single, others))


def _overlap(one: Access, other: Access) -> bool:
    return not set(one.element.types).isdisjoint(other.element.types)


def _told_apart(first: RowSource, second: RowSource) -> bool:
    for key in first.equal_to.keys() & second.equal_to.keys():
        ours, theirs = first.equal_to[key].values, second.equal_to[key].values
        if ours and theirs and not set(map(str, ours)) & set(map(str, theirs)):
            return True
    return False


def _picks_another_each_time(node: RowSource, rows: RowSource) -> bool:
    """`UNWIND $rows AS r MATCH (n {key: r.key})`, where no two rows have the same key."""
    return any(len(set(map(str, value.values or ()))) == rows.rows for value in node.equal_to.values())
