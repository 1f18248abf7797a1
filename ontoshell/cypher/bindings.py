"""Variables: what each declaration says, and which of them a part of a statement can see."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from ontoshell.cypher import syntax as s
from ontoshell.cypher.types import Type


@dataclass(slots=True, eq=False)
class Binding:
    """One declared variable, equal only to itself. `WITH n` passes it on, and `WITH n AS m` makes another."""

    name: str
    type: Type
    # A node, relationship or path pattern, ReturnItem, Unwind, Foreach, LoadCsv, YieldItem or iteration;
    # for a UNION's column, the Query.
    declared_by: s.Node = field(repr=False)
    nullable: bool = True
    # As its own clause declares them: labels that a node has all of, or types that a relationship has one of.
    labels: tuple[str, ...] = ()
    # What it is another view of: the `n` of `n AS m`, a UNION's column in each branch, or a repeated element.
    sources: tuple[Binding, ...] = field(default=(), repr=False)
    anonymous: bool = False  # an element without a variable, whose `name` no other in the statement has

    @property
    def origin(self) -> Binding:
        """The variable that it is a plain alias of, through any number of `AS`; else itself."""
        found = self
        while isinstance(found.declared_by, s.ReturnItem) and found.sources:
            found = found.sources[0]
        return found


class Scope:
    """Variables are only ever added, so a count is a snapshot, and ten thousand clauses cost no copies."""

    def __init__(self, outer: Scope | None = None, own: Mapping[str, Binding] | None = None) -> None:
        self.outer = outer
        self.own = dict(own or {})
        self._outer_count = len(outer.own) if outer else 0

    def find(self, name: str) -> Binding | None:
        found = self.own.get(name)
        return self.outer.find(name) if found is None and self.outer else found

    def visible(self, count: int | None = None) -> dict[str, Binding]:
        """All variables, or those that there were when it had `count` of its own."""
        inherited = self.outer.visible(self._outer_count) if self.outer else {}
        return inherited | dict(islice(self.own.items(), count))

    def snapshot(self) -> Snapshot:
        return Snapshot(self, len(self.own))


class Snapshot(NamedTuple):
    scope: Scope
    size: int

    def visible(self) -> dict[str, Binding]:
        return self.scope.visible(self.size)


class Mention(NamedTuple):
    """One place where a variable is written."""

    variable: s.Variable
    binding: Binding | None  # None if it is not defined
    labels: tuple[str, ...]  # those that are certain at this place
    seen_from: Snapshot
