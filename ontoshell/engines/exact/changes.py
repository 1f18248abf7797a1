"""One clause's changes as calls of a writing store, with their counters and limits."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, TypeVar

from ontoshell.compiler.values.codec import TAG
from ontoshell.engines.writing.clauses import ChangeLabels, Element, NodeElement
from ontoshell.engines.writing.deleting import still_connected
from ontoshell.engines.writing.run import Run
from ontoshell.model.values import Node, Relationship, Value
from ontoshell.store.census import Census
from ontoshell.store.reading import ReadStore
from ontoshell.store.writing import BATCH_SIZE, WriteStore

T = TypeVar("T")
Stored = TypeVar("Stored", Node, Relationship)


def create(run: Run, store: WriteStore, elements: Sequence[Element], rows: Sequence[Any]) -> dict[int, int]:
    """A row has a place in `elements`, properties, an id and any ends. It gives the real id for each id."""
    nodes, relationships = [], []
    for place, properties, id_, *ends in rows:
        element = elements[place]
        if isinstance(element, NodeElement):
            nodes.append(Node(id_, tuple(label.name for label in element.labels), properties))
        else:
            relationships.append(Relationship(id_, element.type, ends[0], ends[1], properties))
    census = Census([*nodes, *relationships])
    run.notices += store.alterations(census)
    if len(rows) > BATCH_SIZE:
        store.prepare(census)
    real: dict[int, int] = {}
    for batch in _batches(nodes):
        run.check_timeout()
        real.update(zip((node.id for node in batch), store.create_nodes(batch), strict=True))
    for links in _batches(relationships):
        run.check_timeout()
        placed = [
            replace(each, start=real.get(each.start, each.start), end=real.get(each.end, each.end))
            for each in links
        ]
        real.update(zip((each.id for each in links), store.create_relationships(placed), strict=True))
    return real


def update(run: Run, store: WriteStore, rows: Sequence[Any]) -> None:
    """A row has an id, a patch as `ontoshell.patched` takes it, and the number of values assigned."""
    for batch in _batches(rows):
        patches = {id_: (patch, int(assigned)) for id_, patch, assigned in batch}
        found = store.nodes(patches)
        nodes = _patched(run, found.values(), patches)
        relationships = _patched(run, _relationships_among(store, patches.keys() - found.keys()), patches)
        _spend(run, [each.id for each in nodes] + [each.id for each in relationships])
        assigned = Census(replace(each, properties=patches[each.id][0]) for each in nodes)
        assigned.add(replace(each, properties=patches[each.id][0]) for each in relationships)
        run.notices += store.alterations(assigned)
        if nodes:
            store.change_nodes(nodes)
        if relationships:
            store.change_relationships(relationships)


def change_labels(
    run: Run, tables: ReadStore, clause: ChangeLabels, store: WriteStore, ids: Sequence[int]
) -> None:
    names = dict.fromkeys(label.name for label in clause.labels)
    # A store gives a node's own labels, and it also has their supertypes.
    implying = {name: {name, *(table.name for table in tables.node_tables(name))} for name in names}
    for batch in _batches(ids):
        changed = []
        for node in store.nodes(batch).values():
            held = [name for name in names if not implying[name].isdisjoint(node.labels)]
            if clause.add:
                labels = (*node.labels, *(name for name in names if name not in held))
            else:
                labels = tuple(own for own in node.labels if not any(own in implying[name] for name in held))
            if labels != node.labels:
                run.counters["labels-added" if clause.add else "labels-removed"] += abs(
                    len(labels) - len(node.labels)
                )
                changed.append(replace(node, labels=labels))
        _spend(run, [node.id for node in changed])
        if changed:
            store.change_nodes(changed)


def delete(run: Run, store: WriteStore, ids: Collection[int], *, detach: bool) -> set[int]:
    """Gives the nodes that are counted, but left in place because they still have relationships."""
    nodes: set[int] = set()
    for batch in _batches(sorted(ids)):
        found = store.nodes(batch).keys()
        nodes.update(found)
        _spend(run, found)
        _delete_relationships(
            run, store, [each.id for each in _relationships_among(store, set(batch) - found)]
        )
    run.counters["nodes-deleted"] += len(nodes)
    if detach:
        delete_relationships_at(run, store, nodes)
    connected = set() if detach else set(_connected(store, nodes))
    for batch in _batches(sorted(nodes - connected)):
        store.delete_nodes(batch)
    return connected


def delete_relationships_at(run: Run, store: WriteStore, nodes: Collection[int]) -> None:
    for batch in _batches(sorted(nodes)):
        attached = [each.id for each in _relationships_at(store, batch)]
        _delete_relationships(run, store, attached)


def delete_unconnected(store: WriteStore, nodes: Collection[int]) -> None:
    if connected := set(_connected(store, nodes)):
        raise still_connected(min(connected))
    for batch in _batches(sorted(nodes)):
        store.delete_nodes(batch)


def _delete_relationships(run: Run, store: WriteStore, ids: Sequence[int]) -> None:
    _spend(run, ids)
    run.counters["relationships-deleted"] += len(ids)
    for batch in _batches(ids):
        store.delete_relationships(batch)


def _connected(store: WriteStore, nodes: Collection[int]) -> Iterator[int]:
    for batch in _batches(nodes):
        for each in _relationships_at(store, batch):
            yield from (end for end in (each.start, each.end) if end in nodes)


def _relationships_at(store: WriteStore, nodes: Collection[int]) -> Iterator[Relationship]:
    for batch in store.relationships_at(nodes):
        yield from batch


def _relationships_among(store: WriteStore, ids: Collection[int]) -> Iterable[Relationship]:
    return store.relationships(ids).values() if ids else ()


def _patched(
    run: Run, elements: Iterable[Stored], patches: Mapping[int, tuple[dict[str, Value], int]]
) -> list[Stored]:
    """Those that count as changed, as they are to be."""
    changed = []
    for element in elements:
        patch, assigned = patches[element.id]
        merged = patch if TAG in patch else {**element.properties, **patch}
        properties: dict[str, Value] = {key: value for key, value in merged.items() if value is not None}
        if settings := assigned + len(element.properties.keys() - properties.keys()):
            run.counters["properties-set"] += settings
            changed.append(replace(element, properties=properties))
    return changed


def _spend(run: Run, ids: Collection[int]) -> None:
    run.check_timeout()
    if run.budget.applies("changed"):
        run.budget.spend(ids, run.counters)


def _batches(items: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, BATCH_SIZE)):
        yield batch
