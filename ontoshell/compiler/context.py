"""What all parts of one SQL statement share: the graph, unique aliases and the bound arguments."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from ontoshell.compiler.procedures import Procedure
from ontoshell.compiler.values.fragments import Fragment, Varies, argument, parameter
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Parameters

_MOST_ON_DEMAND = 500  # Planning them takes quadratic time, and a statement with more is a list of data.


class Context:
    def __init__(
        self, graph: Graph, parameters: Parameters, procedures: Mapping[str, Procedure] | None = None
    ) -> None:
        self.graph = graph
        self.procedures = procedures  # in place of the standard ones
        self.meanings: dict[str, str] = {}  # what an alias stands for, in Cypher
        self.lists_paths = False
        self._parameters = parameters
        self._aliases = self._on_demand = 0
        self._fragments: dict[str, Fragment] = {}
        self._placeholders: dict[str, str | None] = {}  # to a parameter's name, or None if reserved

    def alias(self, hint: str, meaning: str | None = None) -> str:
        """Letters and then a number, so that the `_1` which EXPLAIN adds to an alias can be told apart."""
        self._aliases += 1
        alias = f"{re.sub('[^a-z]', '', hint.lower())[:20] or 'x'}{self._aliases}"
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
            placeholder = self.reserve()
            self._placeholders[placeholder] = name
            self._fragments[name] = parameter(self._parameters[name], placeholder)
        return self._fragments[name]

    def on_demand(self, value: Fragment) -> Fragment:
        """PostgreSQL runs a subquery that mentions no row once, when its value is first needed."""
        self._on_demand += 1
        if self._on_demand > _MOST_ON_DEMAND:
            return value
        return replace(value.at(f"(SELECT {value.sql})"), varies=max(value.varies, Varies.BY_STATEMENT))

    def reserve(self) -> str:
        """A placeholder whose text the caller passes to `arguments`."""
        placeholder = f"${len(self._placeholders) + 1}"
        self._placeholders[placeholder] = None
        return placeholder

    @property
    def parameter_names(self) -> tuple[str, ...]:
        return tuple(self._fragments)

    def declared(self, sql: str) -> str:
        """PostgreSQL refuses an argument that the SQL never mentions, as after `WITH $a AS unused`."""
        mentioned = set(re.findall(r"\$\d+", re.sub("'[^']*'", "", sql))) if self._fragments else set()
        unused = [
            self._fragments[name].sql
            for placeholder, name in self._placeholders.items()
            if name is not None and placeholder not in mentioned
        ]
        if not unused:
            return sql
        declaration = f"WITH unused AS (SELECT {', '.join(unused)})"
        return f"{declaration}, {sql[5:]}" if re.match("WITH (?!RECURSIVE)", sql) else f"{declaration}\n{sql}"

    def arguments(
        self, parameters: Parameters, reserved: Mapping[str, str | None] | None = None
    ) -> list[str | None]:
        """The texts to bind. The SQL serves any parameters of the shapes that it was compiled for."""
        return [
            (reserved or {})[placeholder] if name is None else argument(parameters[name])
            for placeholder, name in self._placeholders.items()
        ]
