"""Which tables hold a graph, and what they are called. docs/storage.md describes the format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import lru_cache

from ontoshell.engines.builtin.storage.facts import Facts, TypedProperty
from ontoshell.model.errors import Unsupported
from ontoshell.model.frozen import frozen
from ontoshell.store import reading

SCHEMA = "ontoshell"
FORMAT_VERSION = 2


@frozen
class Index(reading.Index):
    @staticmethod
    def like(index: reading.Index) -> "Index":
        return Index(**{each.name: getattr(index, each.name) for each in fields(index)})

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
    format: int = FORMAT_VERSION
    facts: Facts = field(default_factory=Facts)
    state: str = ""  # what `ontoshell.catalogue_state` gave at that moment

    def require_format_2(self, feature: str) -> None:
        """For whatever the release that wrote format 1 could not read back. `feature` starts a sentence."""
        if self.format < 2:
            raise Unsupported(
                f"{feature} needs storage format 2, and this database is in format 1. `ontoshell init DSN` "
                "upgrades it, after which earlier releases cannot open it."
            )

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

    @property
    def search_keys(self) -> set[str]:
        """What a pattern with no label can look up: the keys that some label has an index on."""
        indexes = (each for each in self.indexes if each.is_indexed and not each.on_relationships)
        return {each.properties[0] for each in indexes} if self.format > 1 else set()

    def search_table(self, index: Index) -> str:
        """What a vector or full-text index searches. Our SQL functions spell this name too."""
        return f"{SCHEMA}.g{self.id}_s{index.id}"

    def tables(self, on_relationships: bool) -> Mapping[str, str]:
        return self.types if on_relationships else self.labels

    def meaning(self, relation: str) -> str | None:
        """The label or type kept in the table that a plan calls `relation`."""
        qualified = f"{SCHEMA}.{relation}"
        tables = (*self.labels.items(), *self.types.items())
        return next((name for name, table in tables if table == qualified), None)


def indexed_forms(key: str) -> tuple[str, str]:
    """Of a property in `props`: its value, and its text if it is a string."""
    from ontoshell.compiler.values.filters import (
        index_expressions,  # A prompt need not wait for the compiler.
    )

    return index_expressions("props", key)


@lru_cache(maxsize=4096)
def slug(name: str) -> str:
    """A hint of `name` for those who read plans. A number beside it makes an identifier unique."""
    return "".join(f"_{word}" for word in re.findall("[a-z0-9]+", name.lower()))[:22]


def column_name(typed: TypedProperty) -> str:
    """Also the name of the trigger that looks out for values of other types."""
    return f"p{typed.id}{slug(typed.key)}"


def unqualified(table: str) -> str:
    return table.removeprefix(f"{SCHEMA}.")
