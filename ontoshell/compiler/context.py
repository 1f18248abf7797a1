"""What all parts of one SQL statement share: the store, the resolved query, unique aliases and parameters."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

from ontoshell.compiler.lookahead import has_volatile_call
from ontoshell.compiler.values.fragments import Fragment, Varies, parameter
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import variable_names
from ontoshell.cypher.pattern_graph import PatternGraph
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.semantics import resolve
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span
from ontoshell.model.values import Parameters, Value
from ontoshell.sql.tree import Parameter, raw
from ontoshell.store.reading import ReadStore

if TYPE_CHECKING:
    from ontoshell.compiler.procedures import Procedure

_MOST_ON_DEMAND = 500  # Planning them takes quadratic time, and a statement with more is a list of data.
_NO_LETTER = re.compile("[^a-z]")

Matched: TypeAlias = s.Match | s.PatternPredicate | s.PatternComprehension


class Context:
    def __init__(
        self,
        store: ReadStore,
        resolved: Resolved,
        parameters: Parameters,
        procedures: Mapping[str, Procedure] | None = None,
        *,
        typed_properties: bool = True,
    ) -> None:
        self.store, self.ids = store, store.ids
        self.resolved = resolved
        self.procedures = procedures  # in place of the standard ones
        self.typed_properties = typed_properties  # whether to use the types that the store is certain of
        self.meanings: dict[str, str] = {}  # what an alias stands for, in Cypher
        self.spans: dict[str, Span] = {}  # of the node or relationship pattern that an alias reads
        self.lists_paths = False
        self.inlined_parameters: dict[str, Value] = {}  # the SQL serves only these values of them
        self._parameters = parameters
        self._draws = _draws(resolved)
        self._aliases = self._on_demand = 0
        self._fragments: dict[str, Fragment] = {}

    def alias(self, hint: str, meaning: str | None = None) -> str:
        """Letters and then a number, so that the `_1` which EXPLAIN adds to an alias can be told apart."""
        self._aliases += 1
        alias = f"{_NO_LETTER.sub('', hint.lower())[:20] or 'x'}{self._aliases}"
        if meaning is not None:
            self.meanings[alias] = meaning
        return alias

    def parameter(self, name: str) -> Fragment:
        if name not in self._fragments:
            if name not in self._parameters:
                raise StatementError(
                    f"The parameter ${name} has no value. Set it, for example with :param {name} => 1.",
                    kind="MissingParameter",
                )
            self._fragments[name] = parameter(self._parameters[name], Parameter(name))
        return self._fragments[name]

    def parameter_value(self, name: str) -> Value:
        """For a parameter that decides which SQL is written, such as the name of an index."""
        self.parameter(name)
        return self.inlined_parameters.setdefault(name, self._parameters[name])

    @property
    def parameter_names(self) -> tuple[str, ...]:
        """Those whose shapes the SQL depends on. It need not mention them all."""
        return tuple(self._fragments)

    def on_demand(self, value: Fragment) -> Fragment:
        """PostgreSQL runs a subquery that mentions no row once, when its value is first needed."""
        self._on_demand += 1
        if self._on_demand > _MOST_ON_DEMAND:
            return value
        return replace(value.at(raw("(SELECT {})", value.sql)), varies=max(value.varies, Varies.BY_STATEMENT))

    def is_volatile(self, root: s.Node) -> bool:
        """Whether it calls a function such as rand(), which most statements do nowhere."""
        return self._draws and has_volatile_call(root)

    def graph_of(self, owner: Matched, visible: Collection[str]) -> PatternGraph:
        """A pattern that is a rewrite of the statement's is resolved anew, among the `visible` variables."""
        if id(owner) in self.resolved.scopes:
            return self.resolved.graph_of(owner)
        if not isinstance(owner, s.Match):
            owner = s.Match(
                (owner.pattern,), owner.where if isinstance(owner, s.PatternComprehension) else None
            )
        names = (name for name in variable_names(owner) if name in visible)
        given = s.Projection(tuple(s.ReturnItem(s.Parameter(name), s.Variable(name), name) for name in names))
        clauses = (s.With(given), owner, s.Finish())
        return resolve(s.Query((s.SingleQuery(clauses),)), foreign=True).graph_of(owner)

    def with_subtypes(self, *types: str) -> list[str]:
        """The relationship types that match any of these."""
        tables = (table for type_ in types for table in self.store.relationship_tables(type_))
        return list(dict.fromkeys([*types, *(table.name for table in tables if table.name is not None)]))


@lru_cache(maxsize=1)  # A write has a context for each of its SQL statements.
def _draws(resolved: Resolved) -> bool:
    return has_volatile_call(resolved.statement)
