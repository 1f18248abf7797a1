"""Which variables a part of a statement can see, and the record that an analysis leaves."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import islice

from ontoshell.cypher import syntax as s
from ontoshell.cypher import types
from ontoshell.cypher.types import Type


class Scope:
    """Variables are only ever added, so a count is a snapshot, and ten thousand clauses cost no copies."""

    def __init__(self, outer: Scope | None = None, own: Mapping[str, Type] | None = None) -> None:
        self.outer = outer
        self.own = dict(own or {})
        self._outer_count = len(outer.own) if outer else 0

    def find(self, name: str) -> Type | None:
        found = self.own.get(name)
        return self.outer.find(name) if found is None and self.outer else found

    def visible(self, count: int | None = None) -> dict[str, Type]:
        """All variables, or those that there were when it had `count` of its own."""
        inherited = self.outer.visible(self._outer_count) if self.outer else {}
        return inherited | dict(islice(self.own.items(), count))


class Analysis:
    """Nodes are looked up by identity, so they must come from `statement` itself."""

    def __init__(self, statement: s.Statement) -> None:
        self.statement = statement
        self.columns: tuple[str, ...] = ()
        self.types: dict[int, Type] = {}
        self.scopes: dict[int, tuple[Scope, int]] = {}

    def scope_before(self, clause: s.Clause) -> Mapping[str, Type]:
        scope, count = self.scopes[id(clause)]
        return scope.visible(count)

    def type_of(self, expression: s.Expression) -> Type:
        if isinstance(expression, s.Literal):
            return types.OF_LITERAL[type(expression.value)]
        return self.types.get(id(expression), types.ANY)
