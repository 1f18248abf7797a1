"""Telling the journal what a write's SQL statements change, while the write is being recorded."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.writing.step import WriteStep

if TYPE_CHECKING:
    from ontoshell.engines.builtin.storage.journal import Journal


def open_journal(store: Store) -> Journal | None:
    """None unless the write is being recorded, and there is room for more."""
    return None if store.journal is None or store.journal.is_full else store.journal


def count_changed(
    store: Store,
    graph: Graph,
    step: WriteStep,
    cte: str,
    table: str,
    counters: Mapping[str, int] | None = None,
) -> None:
    step.count_changed(cte, counters)
    if (journal := open_journal(store)) is not None:
        step.report(*journal.changed(graph, table, f"SELECT id FROM {cte}"))
