"""The built-in tables under the writer. Each change is made by the SQL statement that works it out."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial

import psycopg

from ontoshell.compiler.values.kinds import Type
from ontoshell.cypher import syntax as s
from ontoshell.engines.builtin.storage.indexes import check_required_properties, violation
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.builtin.storage.read_store import BuiltinReadStore
from ontoshell.engines.builtin.storage.statistics import BULK_ROWS
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.builtin.writes import deleting, inserting, updating
from ontoshell.engines.builtin.writes.journalling import open_journal
from ontoshell.engines.writing.applier import Applier, Properties
from ontoshell.engines.writing.clauses import ChangeLabels, Element, NodeElement, RelationshipElement
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import WriteStep
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node, Relationship
from ontoshell.sql.tree import Sql, commas, raw


class TableApplier(Applier):
    def __init__(self, store: Store, graph: Graph) -> None:
        self._store, self._graph = store, graph
        self._undetached: list[str] = []  # arrays of the ids of nodes deleted without DETACH
        self._rows_analysed = 0

    def tables(self) -> BuiltinReadStore:
        return BuiltinReadStore(self._graph)

    def tables_of(self, type_: Type, names: Sequence[str] = ()) -> list[str]:
        graph = self._graph
        if type_ is Type.NODE:
            return [graph.nodes]
        if len(names) == 1 and names[0] in graph.types:
            return [graph.types[names[0]]]
        return [graph.relationships] if type_ is Type.RELATIONSHIP else [graph.nodes, graph.relationships]

    def versions(self, table: str, ids: Sql) -> Sql:
        return raw("SELECT id, ctid AS version FROM {} WHERE id IN ({})", table, ids)

    def properties(self, table: str, ids: Sql) -> Sql:
        return raw("SELECT id, props FROM {}", table)

    def new_id(self) -> Sql:
        return raw("nextval('{}')", self._graph.sequence)

    def insert(
        self,
        step: WriteStep,
        source: str,
        elements: Sequence[Element],
        ids: Mapping[str, Sql],
        properties: Mapping[str, Properties],
    ) -> None:
        inserting.insert(self._graph, step, source, elements, ids, properties)
        if (journal := open_journal(self._store)) is None:
            return
        for kind, made in ((Node, NodeElement), (Relationship, RelationshipElement)):
            if new := [ids[each.variable.name] for each in elements if type(each) is made]:
                step.report(
                    *journal.created(kind, raw("SELECT unnest(ARRAY[{}]) FROM {}", commas(new), source))
                )

    def update(self, step: WriteStep, patches: str, tables: Collection[str]) -> None:
        updating.update(self._store, self._graph, step, patches, tables)

    def change_labels(self, step: WriteStep, clause: ChangeLabels, ids: Sql) -> None:
        updating.change_labels(self._store, self._graph, step, clause, ids)

    def delete(self, step: WriteStep, clause: s.Delete, doomed: Mapping[str, Sql]) -> None:
        detach = partial(deleting.detach, self._store, self._graph, step.run)
        deleting.delete(
            self._store, self._graph, step, doomed, detach if clause.detach else self._undetached.append
        )

    def finish(self, run: Run) -> None:
        if self._undetached:
            deleting.refuse_connected_deletions(self._store, self._graph, run, self._undetached)
            self._undetached.clear()

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        journal = self._store.journal
        recorded, undetached = len(journal or ()), self._undetached[:]
        try:
            with self._store.connection.transaction():
                yield
        except BaseException:
            self._undetached[:] = undetached
            if journal:
                journal.roll_back_to(recorded)
            raise

    def is_duplicate(self, error: Exception) -> bool:
        return isinstance(error, psycopg.errors.UniqueViolation)

    def check_constraints(self) -> None:
        if any(index.required for index in self._graph.indexes):
            check_required_properties(self._store.connection, self._graph)

    def violation(self, error: psycopg.Error) -> StatementError | None:
        return violation(self._graph, error)

    def make_room(self, labels: Sequence[str], types: Sequence[str]) -> None:
        self._graph = self._store.catalogue.with_tables(self._graph, labels, types)

    def before_step(self, run: Run) -> None:
        """Statistics are refreshed each time that the rows written have doubled."""
        if run.rows_written >= max(BULK_ROWS, 2 * self._rows_analysed):
            self._store.statistics.note_midway(self._graph)
            self._rows_analysed = run.rows_written
