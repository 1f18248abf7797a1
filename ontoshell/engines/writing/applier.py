"""What the writer needs of the storage that it changes.

Ids here are SQL bigints, and no node has the id of a relationship. A table is named by its `relation`.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

import psycopg

from ontoshell.compiler.values.kinds import Type
from ontoshell.cypher import syntax as s
from ontoshell.engines.writing.clauses import ChangeLabels, Element
from ontoshell.model.errors import StatementError
from ontoshell.model.frozen import frozen
from ontoshell.sql.tree import Sql
from ontoshell.store.reading import ReadStore

if TYPE_CHECKING:
    from ontoshell.engines.writing.run import Run
    from ontoshell.engines.writing.step import WriteStep


@frozen
class Properties:
    """`count` is None unless it is the same for every row."""

    sql: Sql
    count: int | None = None


class Applier(ABC):
    """One for each statement. It adds to a `WriteStep` the SQL that makes a change, or that reports it."""

    keeps_labels = False  # whether a node is sure to keep the labels that it was found by
    spills = True  # whether the rows of a large file may stay in a temporary table
    most_lock_tries = math.inf

    # Reading

    @abstractmethod
    def tables(self) -> ReadStore:
        """As they are after the statement's writes so far."""

    @abstractmethod
    def tables_of(self, type_: Type, names: Sequence[str] = ()) -> list[str]:
        """Where an element with these labels, or one of these types, can be. Other types mean any element."""

    @abstractmethod
    def versions(self, table: str, ids: Sql) -> Sql:
        """A query that can take FOR UPDATE, of the `id` and `version` of the elements that `ids` selects."""

    @abstractmethod
    def properties(self, table: str, ids: Sql) -> Sql:
        """A query of `id` and `props`, with at least those elements."""

    # Changing

    @abstractmethod
    def new_id(self) -> Sql:
        """For one element in each row of a SELECT."""

    @abstractmethod
    def insert(
        self,
        step: WriteStep,
        source: str,
        elements: Sequence[Element],
        ids: Mapping[str, Sql],
        properties: Mapping[str, Properties],
    ) -> None:
        """Make each element once for each row of `source`. `ids` also has the existing nodes."""

    @abstractmethod
    def update(self, step: WriteStep, patches: str, tables: Collection[str]) -> None:
        """The CTE `patches` has one row for each element: `id`, `patch` and the number of values `assigned`.

        Every assignment counts as a property set, and so does each removal of one that was there.
        """

    @abstractmethod
    def change_labels(self, step: WriteStep, clause: ChangeLabels, ids: Sql) -> None: ...

    @abstractmethod
    def delete(self, step: WriteStep, clause: s.Delete, doomed: Mapping[str, Sql]) -> None:
        """For each table, a query of ids."""

    @abstractmethod
    def finish(self, run: Run) -> None:
        """After the last updating clause, so that a later one may delete a deleted node's relationships."""

    @abstractmethod
    def savepoint(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def is_duplicate(self, error: Exception) -> bool:
        """Whether a uniqueness constraint may have raised it."""

    def check_constraints(self) -> None:
        """Now, those that would otherwise wait for the commit."""
        return

    def violation(self, error: psycopg.Error) -> StatementError | None:
        """The error in the graph's words, if one of its constraints caused it."""
        return None

    def make_room(self, labels: Sequence[str], types: Sequence[str]) -> None:
        """Before elements get labels or types that the statement does not spell out."""
        return

    def before_step(self, run: Run) -> None:
        return
