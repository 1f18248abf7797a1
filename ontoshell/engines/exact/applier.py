"""A writing store under the writer.

Each SQL statement only works out a clause's changes and reports them. They then go to the store in batches,
so the next statement sees them. Until then a new element has a negative number for its id.
"""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any

from ontoshell.compiler.scans import tables_of
from ontoshell.compiler.values.codec import decode
from ontoshell.compiler.values.kinds import Type
from ontoshell.cypher import syntax as s
from ontoshell.engines.exact import DATA_MODEL, changes
from ontoshell.engines.protocol import Engine
from ontoshell.engines.table_store import id_column
from ontoshell.engines.writing.applier import Applier, Properties
from ontoshell.engines.writing.clauses import ChangeLabels, Element, RelationshipElement
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.step import WriteStep
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.sql.tree import Part, Sql, commas, raw, separated
from ontoshell.store.reading import ReadStore, Table
from ontoshell.store.writing import WriteStore

_IDS_A_ROW = 10_000  # more than the columns that a SELECT can have


class StoreApplier(Applier):
    spills = False  # Placeholders are replaced on the client.
    most_lock_tries = 20  # A row that row-level security won't let it lock looks overtaken for ever.

    def __init__(self, engine: Engine, graph: str, statement: s.Statement) -> None:
        self._engine, self._graph, self._statement = engine, graph, statement
        self.keeps_labels = not engine.capabilities.several_labels
        self._tables: ReadStore | None = None
        self._id_columns = count()
        self._connected: set[int] = set()  # deleted nodes that stay until their relationships have gone

    def tables(self) -> ReadStore:
        if self._tables is None:
            self._tables = self._engine.store(self._graph)
        return self._tables

    def tables_of(self, type_: Type, names: Sequence[str] = ()) -> list[str]:
        return [table.relation for table in self._candidates(type_, names)]

    def versions(self, table: str, ids: Sql) -> Sql:
        found = self._table(table)
        # A view has no ctid.
        return self._select(
            found, raw("{} AS version", "t.ctid" if found.can_sample else found.column("t", "props")), ids
        )

    def properties(self, table: str, ids: Sql) -> Sql:
        found = self._table(table)
        return self._select(found, raw("{} AS props", found.column("t", "props")), ids)

    def new_id(self) -> Sql:
        return raw("(-row_number() OVER () * {} - {})", _IDS_A_ROW, next(self._id_columns) % _IDS_A_ROW)

    def insert(
        self,
        step: WriteStep,
        source: str,
        elements: Sequence[Element],
        ids: Mapping[str, Sql],
        properties: Mapping[str, Properties],
    ) -> None:
        def fields(at: int, element: Element) -> Sql:
            ends = (element.start, element.end) if isinstance(element, RelationshipElement) else ()
            listed = [ids[each.name] for each in (element.variable, *ends)]
            return raw(
                "({0}, jsonb_build_array({0}, {1}, {2}))",
                at,
                properties[element.variable.name].sql,
                commas(listed),
            )

        def apply(store: WriteStore, rows: Any) -> None:
            step.real_ids = changes.create(step.run, store, elements, rows)

        values = commas(fields(at, element) for at, element in enumerate(elements))
        query = "SELECT json_agg(fields ORDER BY ord, place) FROM {}, LATERAL (VALUES {}) new(place, fields)"
        self._then(step, raw(query, source, values), apply)

    def update(self, step: WriteStep, patches: str, tables: Collection[str]) -> None:
        query = raw("SELECT json_agg(jsonb_build_array(id, patch, assigned) ORDER BY id) FROM {}", patches)
        self._then(step, query, partial(changes.update, step.run))

    def change_labels(self, step: WriteStep, clause: ChangeLabels, ids: Sql) -> None:
        self._then(step, _distinct(ids), partial(changes.change_labels, step.run, self.tables(), clause))

    def delete(self, step: WriteStep, clause: s.Delete, doomed: Mapping[str, Sql]) -> None:
        # A node that waits for a later clause would still be there for a pattern to find.
        may_wait = not any(
            isinstance(part, s.NodePattern) and part.span.start > clause.span.start
            for part in s.walk(self._statement)
        )

        def apply(store: WriteStore, ids: Any) -> None:
            self._connected |= changes.delete(
                step.run, store, set(ids) - self._connected, detach=clause.detach
            )
            if clause.detach and (waiting := self._connected.intersection(ids)):
                changes.delete_relationships_at(step.run, store, waiting)
            if not may_wait:
                self._delete_waiting(store)

        self._then(step, _distinct(separated(" UNION ALL ", doomed.values())), apply)

    def finish(self, run: Run) -> None:
        if self._connected:
            with self._writing() as store:
                self._delete_waiting(store)

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        connected = self._connected.copy()
        try:
            with self._engine.connection.transaction():
                yield
        except BaseException:
            self._connected = connected
            raise
        finally:
            self._tables = None

    def is_duplicate(self, error: Exception) -> bool:
        return isinstance(error, StatementError) and error.kind == "ConstraintValidationFailed"

    def _delete_waiting(self, store: WriteStore) -> None:
        changes.delete_unconnected(store, self._connected)
        self._connected = set()

    def _then(self, step: WriteStep, query: Sql, apply: Callable[[WriteStore, Any], None]) -> None:
        """`query` gives one JSON array, or null if there is nothing to do."""

        def receive(text: str) -> None:
            with self._writing() as store:
                apply(store, decode(text))

        step.report(raw("({})::text", query), receive)

    @contextmanager
    def _writing(self) -> Iterator[WriteStore]:
        """A block for each change, so that a store never holds back work across a savepoint."""
        self._tables = None
        try:
            with self._engine.writing(self._graph) as store:
                yield store
        except Unsupported as error:
            error.kind = DATA_MODEL
            raise

    def _candidates(self, type_: Type, names: Sequence[str] = ()) -> Sequence[Table]:
        if type_ in (Type.NODE, Type.RELATIONSHIP):
            return tables_of(
                self.tables(), type_, names if self.keeps_labels or type_ is not Type.NODE else ()
            )
        return [*self._candidates(Type.NODE), *self._candidates(Type.RELATIONSHIP)]

    def _table(self, relation: str) -> Table:
        return next(table for table in self._candidates(Type.ANY) if table.relation == relation)

    def _select(self, table: Table, column: Part, ids: Sql) -> Sql:
        store = self.tables()
        return raw(
            "SELECT {} AS id, {} FROM {} t WHERE {} IN (SELECT {} FROM ({}) AS wanted(id))",
            id_column(store, table),
            column,
            table.relation,
            table.column("t", "id"),
            store.ids.from_integer(raw("wanted.id")),
            ids,
        )


def _distinct(ids: Sql) -> Sql:
    return raw("SELECT json_agg(DISTINCT id) FROM ({}) AS wanted(id) WHERE id IS NOT NULL", ids)
