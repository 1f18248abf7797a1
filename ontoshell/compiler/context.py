"""What all parts of one SQL statement share: the store, unique aliases and the parameters."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from ontoshell.compiler.procedures import Procedure
from ontoshell.compiler.values.fragments import Fragment, Varies, parameter
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Parameters
from ontoshell.sql.tree import Parameter, raw
from ontoshell.store.reading import ReadStore

_MOST_ON_DEMAND = 500  # Planning them takes quadratic time, and a statement with more is a list of data.
_NO_LETTER = re.compile("[^a-z]")


class Context:
    def __init__(
        self,
        store: ReadStore,
        parameters: Parameters,
        procedures: Mapping[str, Procedure] | None = None,
        *,
        typed_properties: bool = True,
    ) -> None:
        self.store, self.ids = store, store.ids
        self.procedures = procedures  # in place of the standard ones
        self.typed_properties = typed_properties  # whether to use the types that the store is certain of
        self.meanings: dict[str, str] = {}  # what an alias stands for, in Cypher
        self.lists_paths = False
        self._parameters = parameters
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

    def with_subtypes(self, *types: str) -> list[str]:
        """The relationship types that match any of these."""
        tables = (table for type_ in types for table in self.store.relationship_tables(type_))
        return list(dict.fromkeys([*types, *(table.name for table in tables if table.name is not None)]))
