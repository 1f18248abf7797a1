"""Filling a graph with elements that the client already holds, as the demo and the benchmarks do."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from ontoshell.model.errors import Unsupported
from ontoshell.model.values import Node, Relationship, Value
from ontoshell.store.census import Census
from ontoshell.store.writing import BATCH_SIZE, WriteStore

NewNodes: TypeAlias = Sequence[tuple[str, dict[str, Value]]]  # label, properties
# start, type, end, properties; the ends are positions among the nodes
NewRelationships: TypeAlias = Sequence[tuple[int, str, int, dict[str, Value]]]


def load(
    store: WriteStore,
    new_nodes: NewNodes,
    new_relationships: NewRelationships,
    on_progress: Callable[[int], None],
) -> None:
    """`on_progress` gets the number of elements done so far."""
    nodes = [Node(0, (label,), properties) for label, properties in new_nodes]
    census = Census(nodes)
    census.add(Relationship(0, type_, 0, 0, properties) for _, type_, _, properties in new_relationships)
    if objections := store.objections(census):
        raise Unsupported(" ".join(objections))
    store.prepare(census)
    ids: list[int] = []
    for at in range(0, len(nodes), BATCH_SIZE):
        ids += store.create_nodes(nodes[at : at + BATCH_SIZE])
        on_progress(len(ids))
    for at in range(0, len(new_relationships), BATCH_SIZE):
        batch = new_relationships[at : at + BATCH_SIZE]
        store.create_relationships(
            [Relationship(0, type_, ids[start], ids[end], values) for start, type_, end, values in batch]
        )
        on_progress(len(ids) + at + len(batch))
