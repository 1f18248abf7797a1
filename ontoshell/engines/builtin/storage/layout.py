"""Which tables hold a graph, and what they are called. docs/storage.md describes the format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from ontoshell.model.frozen import frozen
from ontoshell.store import reading

SCHEMA = "ontoshell"


@frozen
class Index(reading.Index):
    @property
    def relation(self) -> str:
        """What PostgreSQL calls the index on the values, and the trigger that requires them."""
        return f"i{self.id}{slug(self.label)}{slug(' '.join(self.properties))}"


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
    return "".join(f"_{word}" for word in re.findall("[a-z0-9]+", name.lower()))[:22]


def unqualified(table: str) -> str:
    return table.removeprefix(f"{SCHEMA}.")
