"""Recording a write: its SQL statements report each element as it was when they first touched it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from itertools import islice
from typing import TYPE_CHECKING

from ontoshell.engines.builtin.storage.read_store import BuiltinReadStore
from ontoshell.engines.table_store import (
    decode_nodes,
    decode_relationships,
    node_json,
    relationship_json,
)
from ontoshell.model.changes import (
    MOST_RECORDED,
    SAMPLE_SIZE,
    TOO_MANY,
    Change,
    ChangeSet,
    Element,
    ElementKey,
    key_of,
)
from ontoshell.model.values import Node, Relationship
from ontoshell.sql.tree import Part, Sql, raw

if TYPE_CHECKING:
    from ontoshell.engines.builtin.storage.layout import Graph
    from ontoshell.store.writing import WriteStore

# SQL for one value, and what to do with that value once the statement has run.
Report = tuple[Sql, Callable[[str], None]]


class Journal:
    def __init__(self) -> None:
        self._before: dict[ElementKey, Element | None] = {}

    def __len__(self) -> int:
        return len(self._before)

    @property
    def is_full(self) -> bool:
        return len(self) > MOST_RECORDED

    def created(self, kind: type[Element], ids: Part) -> Report:
        """`ids` is a query of new elements' ids."""

        def note(text: str) -> None:
            self._note(((kind, int(id_)), None) for id_ in text.split())

        return raw("array_to_string(ARRAY({} LIMIT {}), ' ')", ids, MOST_RECORDED + 1), note

    def changed(self, graph: Graph, table: str, ids: Part) -> Report:
        """For the statement that changes or deletes them, which still sees them as they were."""
        store, of_nodes = BuiltinReadStore(graph), table == graph.nodes
        if of_nodes:
            row = node_json(store, store.node_tables()[0])
        else:
            row = relationship_json(store, store.relationship_tables()[0])

        def note(text: str) -> None:
            elements = decode_nodes(text) if of_nodes else decode_relationships(text)
            self._note((key_of(each), each) for each in elements)

        rows = raw("SELECT {} FROM {} t WHERE id IN ({} LIMIT {})", row, table, ids, MOST_RECORDED + 1)
        return raw("to_jsonb(ARRAY({}))::text", rows), note

    def roll_back_to(self, length: int) -> None:
        self._before = dict(islice(self._before.items(), length))

    def changes(self, store: WriteStore) -> ChangeSet:
        """In the write's transaction, whose locks keep others from the elements."""
        before = dict(islice(self._before.items(), SAMPLE_SIZE)) if self.is_full else self._before
        nodes = store.nodes([id_ for kind, id_ in before if kind is Node])
        relationships = store.relationships([id_ for kind, id_ in before if kind is Relationship])
        after = {key_of(each): each for found in (nodes, relationships) for each in found.values()}
        changes = (Change(old, after.get(key)) for key, old in before.items() if old or key in after)
        return ChangeSet.of(changes, TOO_MANY if self.is_full else "")

    def _note(self, entries: Iterable[tuple[ElementKey, Element | None]]) -> None:
        for key, element in entries:
            self._before.setdefault(key, element)
