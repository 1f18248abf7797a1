"""Which tables hold a graph, what they are called, and how SQL must spell a property to meet its index."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ontoshell.model.errors import StatementError

SCHEMA = "ontoshell"


@dataclass(frozen=True, slots=True)
class Index:
    """An index or a constraint. `label` is a relationship type if `on_relationships`."""

    id: int
    name: str
    label: str
    properties: tuple[str, ...]
    on_relationships: bool = False
    unique: bool = False
    required: bool = False

    @property
    def is_constraint(self) -> bool:
        return self.unique or self.required


@dataclass(frozen=True, slots=True, eq=False)
class Graph:
    """A graph's tables at one moment, by qualified names that need no quoting.

    A label or type without a table has no elements. One with a table may have none either.
    """

    id: int
    name: str
    labels: Mapping[str, str] = field(default_factory=dict)
    types: Mapping[str, str] = field(default_factory=dict)
    indexes: tuple[Index, ...] = ()

    @property
    def nodes(self) -> str:
        """Every node: id, labels, props. A label's table has a copy of its nodes, in the same columns."""
        return f"{SCHEMA}.g{self.id}_node"

    @property
    def relationships(self) -> str:
        """Every relationship: id, src, dst, type, props. The types' tables are its partitions."""
        return f"{SCHEMA}.g{self.id}_rel"

    @property
    def sequence(self) -> str:
        """Gives ids to nodes and relationships alike."""
        return f"{SCHEMA}.g{self.id}_id"

    def tables(self, on_relationships: bool) -> Mapping[str, str]:
        return self.types if on_relationships else self.labels

    def meaning(self, relation: str) -> str | None:
        """The label or type kept in the table that a plan calls `relation`."""
        qualified = f"{SCHEMA}.{relation}"
        tables = (*self.labels.items(), *self.types.items())
        return next((name for name, table in tables if table == qualified), None)


def slug(name: str) -> str:
    """A hint of `name` for those who read plans. A number beside it makes an identifier unique."""
    return "".join(f"_{word}" for word in re.findall("[a-z0-9]+", name.lower()))[:24]


def unqualified(table: str) -> str:
    return table.removeprefix(f"{SCHEMA}.")


def quote(text: str) -> str:
    """A SQL literal that means the same whatever `standard_conforming_strings` is."""
    if "\0" in text:
        raise StatementError("PostgreSQL cannot store a name that holds the character NUL.")
    literal = "'" + text.replace("'", "''") + "'"
    return "E" + literal.replace("\\", "\\\\") if "\\" in text else literal


def property_sql(key: str, alias: str = "") -> str:
    """The property as jsonb, for equality and for ranges of numbers."""
    return f"({alias}{'.' if alias else ''}props -> {quote(key)})"


def text_sql(key: str, alias: str = "") -> str:
    """The property as text in code point order, for ranges of strings and STARTS WITH."""
    return f'(({alias}{"." if alias else ""}props ->> {quote(key)}) COLLATE "C")'
