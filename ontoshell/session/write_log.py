"""What a session's writes did: each of the open transaction's, and the last that was committed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from ontoshell.model.changes import MOST_RECORDED, TOO_MANY, ChangeSet


@dataclass(slots=True)
class Write:
    """One statement, or several taken together. A script's have no change sets."""

    counters: Counter[str] = field(default_factory=Counter)
    changes: dict[str, ChangeSet] = field(default_factory=dict)  # by graph
    gap: str = ""  # why the change sets are not all that it did

    @staticmethod
    def joined(writes: Iterable[Write]) -> Write:
        whole = Write()
        sets: dict[str, list[ChangeSet]] = {}
        for write in writes:
            whole.counters.update(write.counters)
            whole.gap = whole.gap or write.gap
            for graph, changes in write.changes.items():
                sets.setdefault(graph, []).append(changes)
        whole.changes = {graph: ChangeSet.joined(each) for graph, each in sets.items()}
        return whole

    @property
    def size(self) -> int:
        return sum(len(each.changes) for each in self.changes.values())


class WriteLog:
    def __init__(self) -> None:
        self.committed: Write | None = None
        self.undoable: list[Write] = []  # each has a savepoint before it
        self._settled: list[Write] = []  # the earlier ones of the transaction, as one
        self._size = 0

    @property
    def has_settled(self) -> bool:
        return bool(self._settled)

    def counters(self) -> Counter[str]:
        """Of the open transaction."""
        return sum((write.counters for write in (*self._settled, *self.undoable)), Counter())

    def in_transaction(self) -> Write:
        return Write.joined([*self._settled, *self.undoable])

    def add(self, write: Write) -> None:
        if self._size + write.size > MOST_RECORDED:
            write.changes, write.gap = {}, write.gap or TOO_MANY
        self._size += write.size
        self.undoable.append(write)

    def pop(self) -> Write:
        self._size -= self.undoable[-1].size
        return self.undoable.pop()

    def settle(self) -> None:
        """The savepoints have been released."""
        self._settled, self.undoable = [self.in_transaction()], []
        self._size = self._settled[0].size

    def commit(self) -> None:
        if self._settled or self.undoable:
            self.committed = self.in_transaction()
        self.discard()

    def discard(self) -> None:
        self._settled, self.undoable, self._size = [], [], 0
