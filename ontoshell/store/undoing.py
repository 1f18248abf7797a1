"""Taking back a committed change set through a writing store."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from ontoshell.cypher.text import quote_name
from ontoshell.model.changes import ChangeSet, Element, same_element
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node, Relationship, Value
from ontoshell.store.census import Census
from ontoshell.store.writing import WriteStore

_E = TypeVar("_E", Node, Relationship)
_LONGEST_HINT = 60


class _OfOneKind(Generic[_E]):
    """The changes to nodes, or those to relationships."""

    def __init__(self, changes: ChangeSet, kind: type[_E]) -> None:
        self.before: dict[int, _E] = {}
        self.after: dict[int, _E] = {}
        for change in changes.changes:
            for versions, element in ((self.before, change.before), (self.after, change.after)):
                if isinstance(element, kind):
                    versions[element.id] = element
        self.created = [id_ for id_ in self.after if id_ not in self.before]
        self.changed: list[_E] = [old for id_, old in self.before.items() if id_ in self.after]
        self.deleted: list[_E] = [old for id_, old in self.before.items() if id_ not in self.after]


def undo(store: WriteStore, changes: ChangeSet) -> int:
    """Gives the number of elements that came back under another id. `changes` must have no gap."""
    nodes, relationships = _OfOneKind(changes, Node), _OfOneKind(changes, Relationship)
    _require_unchanged(nodes.after, store.nodes(nodes.after, lock=True))
    _require_unchanged(relationships.after, store.relationships(relationships.after, lock=True))
    _require_unconnected(store, nodes, relationships)
    _require_ends(store, nodes, relationships)
    census = Census([*nodes.before.values(), *relationships.before.values()])
    if objections := store.objections(census):
        raise StatementError(f"Nothing was undone. {objections[0]}")

    store.delete_relationships(relationships.created)
    store.delete_nodes(nodes.created)
    store.change_nodes(_without_unique_values(store, nodes))
    store.change_nodes(nodes.changed)
    store.change_relationships(_without_unique_values(store, relationships))
    store.change_relationships(relationships.changed)
    new_ids = store.create_nodes(nodes.deleted, keep_ids=store.keeps_ids)
    moved = {node.id: id_ for node, id_ in zip(nodes.deleted, new_ids, strict=True)}
    store.create_relationships(
        [
            replace(each, start=moved.get(each.start, each.start), end=moved.get(each.end, each.end))
            for each in relationships.deleted
        ],
        keep_ids=store.keeps_ids,
    )
    return 0 if store.keeps_ids else len(nodes.deleted) + len(relationships.deleted)


def _require_unchanged(expected: Mapping[int, Element], found: Mapping[int, Element]) -> None:
    for id_, element in expected.items():
        if not same_element(element, found.get(id_)):
            raise _refusal(element, "has been changed" if id_ in found else "has been deleted")


def _require_unconnected(
    store: WriteStore, nodes: _OfOneKind[Node], relationships: _OfOneKind[Relationship]
) -> None:
    created = set(nodes.created)
    # Read to the end, as closing it early would cancel the query and so abort the transaction.
    strangers = [
        each
        for batch in store.relationships_at(created)
        for each in batch
        if each.id not in relationships.after
    ]
    for each in strangers[:1]:
        node = nodes.after[each.start if each.start in created else each.end]
        raise _refusal(node, f"has been given a :{quote_name(each.type)} relationship")


def _require_ends(
    store: WriteStore, nodes: _OfOneKind[Node], relationships: _OfOneKind[Relationship]
) -> None:
    ends = {end for each in relationships.deleted for end in (each.start, each.end)} - nodes.before.keys()
    missing = ends - store.nodes(ends).keys()
    for each in relationships.deleted:
        for end in missing & {each.start, each.end}:
            raise _refusal(each, f"had the node with id {end} at one end, which has been deleted")


def _without_unique_values(store: WriteStore, changes: _OfOneKind[_E]) -> Sequence[_E]:
    """Uniqueness is checked row by row, so values that only move between elements are taken off first."""
    keys = {key for index in store.indexes() if index.unique for key in index.properties}
    # No others, as the property may be a required one too.
    wanted_back = {(key, _hashable(old.properties.get(key))) for old in changes.changed for key in keys}
    return [
        replace(now, properties={key: value for key, value in now.properties.items() if key not in keys})
        for old in changes.changed
        if (now := changes.after[old.id])
        and any(
            old.properties.get(key) != value and (key, _hashable(value)) in wanted_back
            for key, value in now.properties.items()
        )
    ]


def _hashable(value: Value) -> object:
    """Equal for values that an index takes as equal, such as 1 and 1.0."""
    match value:
        case list():
            return tuple(map(_hashable, value))
        case float() if value.is_integer():
            return repr(int(value))
    return repr(value)


def _refusal(element: Element, fate: str) -> StatementError:
    return StatementError(f"Nothing was undone: {_described(element)} {fate} since.")


def _described(element: Element) -> str:
    is_node = isinstance(element, Node)
    names = element.labels if isinstance(element, Node) else (element.type,)
    words = ["".join(f":{quote_name(name)}" for name in names), "node" if is_node else "relationship"]
    short = sorted(
        (not key.lower().endswith(("name", "title")), key, value)
        for key, value in element.properties.items()
        if isinstance(value, str | int) and len(str(value)) <= _LONGEST_HINT
    )
    hint = "".join(f" ({quote_name(key)}: {value!r})" for _, key, value in short[:1])
    return f"the {' '.join(filter(None, words))} with id {element.id}{hint}"
