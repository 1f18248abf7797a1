"""The writing half of a store: whole elements, in batches and by id, with the engine's own integrity kept.

`with engine.writing(graph) as store` gives one. The block is atomic, and turns PostgreSQL's errors into ours.
It writes nothing by itself, so it serves a read-only dump too. A store holds one batch in memory at most.

A node's `labels` here are its own, without supertypes: an element that was fetched can be created again.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TypeAlias

from ontoshell.model.errors import Unsupported
from ontoshell.model.values import Node, Relationship, Value
from ontoshell.store.census import Census
from ontoshell.store.reading import Index

BATCH_SIZE = 10_000  # elements in one call: enough to be fast

# What only one engine knows of a graph, such as a type with its parents and roles. It is plain JSON, and
# its entry "engine" has that engine's name.
Declaration: TypeAlias = Mapping[str, Value]


def covers(present: Index, wanted: Index) -> bool:
    """Whether the one already does all that the other would."""
    return (
        ({*present.labels}, present.properties) == ({*wanted.labels}, wanted.properties)
        and present.on_relationships == wanted.on_relationships
        and present.is_indexed >= wanted.is_indexed
        and (present.kind, present.value_type) == (wanted.kind, wanted.value_type)
        and present.unique >= wanted.unique
        and present.required >= wanted.required
    )


class WriteStore(ABC):
    keeps_ids: bool  # whether a deleted element can be brought back under its id
    misread_keys: Mapping[str, str] = {}  # those that the engine's own Cypher reads otherwise, and as what

    # Fetching

    @abstractmethod
    def nodes(self, ids: Collection[int], *, lock: bool = False) -> dict[int, Node]:
        """Those that exist. With `lock`, no one else can change or delete them until the transaction ends."""

    @abstractmethod
    def relationships(self, ids: Collection[int], *, lock: bool = False) -> dict[int, Relationship]: ...

    @abstractmethod
    def relationships_at(self, node_ids: Collection[int]) -> Iterator[Sequence[Relationship]]:
        """Those that start or end at these nodes, each once."""

    @abstractmethod
    def find_nodes(self, label: str, key: str, values: Sequence[Value]) -> list[list[int]]:
        """For each value, the ids of the nodes whose property equals it. An index on the key is used."""

    @abstractmethod
    def all_nodes(self) -> Iterator[Sequence[Node]]:
        """Streamed: finish or close one such iterator before calling any other method.

        For one snapshot of the whole graph, call it in a REPEATABLE READ transaction.
        """

    @abstractmethod
    def all_relationships(self) -> Iterator[Sequence[Relationship]]: ...

    @abstractmethod
    def is_empty(self) -> bool: ...

    # Before a load

    @abstractmethod
    def objections(self, census: Census, indexes: Sequence[Index] = ()) -> list[str]:
        """A sentence for each thing that the graph can't hold as it is. Nothing is written."""

    def alterations(self, census: Census) -> list[str]:
        """A sentence for each thing that the graph can hold, but would give back in another form."""
        return []

    def as_stored(self, properties: dict[str, Value]) -> dict[str, Value]:
        """After those alterations, for comparing with what was fetched."""
        return properties

    @abstractmethod
    def prepare(self, census: Census) -> None:
        """Make room for all that is to come. Else each batch does so for itself, and may guess worse."""

    # Elements

    @abstractmethod
    def create_nodes(self, nodes: Sequence[Node], *, keep_ids: bool = False) -> Sequence[int]:
        """Their new ids, in order. `keep_ids` is for elements deleted from this graph, where `keeps_ids`."""

    @abstractmethod
    def create_relationships(
        self, relationships: Sequence[Relationship], *, keep_ids: bool = False
    ) -> Sequence[int]:
        """Their ends are ids in this graph. It fails if one is missing."""

    @abstractmethod
    def change_nodes(self, nodes: Sequence[Node]) -> None:
        """Give the node with each id exactly these labels and properties. No id comes twice."""

    @abstractmethod
    def change_relationships(self, relationships: Sequence[Relationship]) -> None:
        """Only their properties can change."""

    @abstractmethod
    def delete_nodes(self, ids: Collection[int]) -> None:
        """It fails if one still has a relationship."""

    @abstractmethod
    def delete_relationships(self, ids: Collection[int]) -> None: ...

    # Schema

    @abstractmethod
    def indexes(self) -> Sequence[Index]:
        """Constraints too."""

    @abstractmethod
    def create_index(self, index: Index) -> None:
        """Its `id` is ignored, and an empty `name` is made up. One that is there already is left alone."""

    def index_ids(self, *, relationships: bool) -> int:
        """Make any missing index on nodes' ids, or also on relationships' ends. Gives their number."""
        return 0

    def drop_index(self, index: Index) -> None:
        """One of `indexes`. Only exact mode asks for it."""
        raise Unsupported("Exact mode can't drop an index or a constraint on this engine.")

    def declarations(self) -> Sequence[Declaration]:
        """In an order in which `declare` can make them again."""
        return ()

    def declare(self, declarations: Sequence[Declaration]) -> None:
        """Before any element is created. Those of another engine are passed over."""
        return

    def omissions(self) -> list[str]:
        """A sentence for each thing in the graph that its elements, indexes and declarations leave out."""
        return []
