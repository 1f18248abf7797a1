"""The built-in engine: it sends a statement to the compiler or the writer, and all else to storage."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import TYPE_CHECKING

import psycopg

from ontoshell.engines.builtin.recorder import JournalRecorder
from ontoshell.engines.builtin.storage.connections import in_transaction
from ontoshell.engines.builtin.storage.read_store import BuiltinReadStore
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.builtin.storage.upgrade import FormatUpgrade
from ontoshell.engines.compiling import CompilingEngine, planner_settings
from ontoshell.engines.cypher_errors import cypher_errors
from ontoshell.engines.protocol import Capabilities, EngineOptions, IndexDefinition, RunOptions
from ontoshell.model.errors import OntoshellError, UsageError
from ontoshell.model.plans import PlanStep, RawPlan
from ontoshell.model.results import Explained, Result
from ontoshell.model.schema import Schema
from ontoshell.model.values import Parameters
from ontoshell.postgres.connecting import Connection

if TYPE_CHECKING:
    from ontoshell.engines.builtin.writes.running import SmallWrites
    from ontoshell.engines.protocol import Similarity
    from ontoshell.engines.writing.shapes import Shape
    from ontoshell.store.writing import WriteStore

_MAY_WRITE = re.compile(r"\b(?:CREATE|MERGE|SET)\b", re.IGNORECASE)  # A read need not import the writer.

_ROLE_LIMITS = """
    SELECT name, value
    FROM (SELECT option_name AS name, option_value AS value
          FROM pg_db_role_setting, pg_options_to_table(setconfig)
          WHERE setrole = (SELECT oid FROM pg_roles WHERE rolname = $1)
            AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
          ORDER BY setdatabase) settings
    WHERE name IN ('statement_timeout', 'lock_timeout', 'work_mem', 'default_transaction_read_only')"""


def _small_write(text: str) -> Shape | None:
    if not _MAY_WRITE.search(text):
        return None
    from ontoshell.engines.writing.shapes import shape_of

    return shape_of(text)


class BuiltinEngine(CompilingEngine):
    name = "built-in"
    commits_batches = True
    capabilities = Capabilities(
        exact_expressions=True,
        several_labels=True,
        unlabelled_nodes=True,
        mixed_property_types=True,
        search_indexes=True,
    )

    def __init__(self, connection: Connection, options: EngineOptions) -> None:
        self.connection = connection
        self._store = Store(connection, options.open_side_connection)
        self.recorder = JournalRecorder(self._store)
        self.upgrade = FormatUpgrade(self._store)
        with cypher_errors(connection):
            connection.configure(planner_settings(connection))

    @property
    def similarity(self) -> Similarity:
        from ontoshell.engines.builtin.similarity import IndexSearch

        return IndexSearch(self)

    def run(self, graph: str, text: str, parameters: Parameters, options: RunOptions | None = None) -> Result:
        if shape := _small_write(text):
            with cypher_errors(self.connection):
                return self._small_writes.run(graph, shape, parameters, options or RunOptions())
        return super().run(graph, text, parameters, options)

    def enforces_limits(self, text: str) -> bool:
        """The writer's count of changes is only a lower bound where it also creates."""
        shape = _small_write(text)
        return shape is not None and not shape.creates_and_changes

    @cached_property
    def _small_writes(self) -> SmallWrites:
        from ontoshell.engines.builtin.writes.running import SmallWrites

        return SmallWrites(self._store)

    def _store_for_reads(self, graph: str) -> BuiltinReadStore:
        return BuiltinReadStore(self._store.graph(graph), uses_facts=True)

    def _run_read(self, graph: str, text: str, parameters: Parameters) -> Result | None:
        """The SQL gives no row unless its snapshot has the catalogue that it was compiled for.

        So the catalogue need be asked only after an empty answer or a missing table. In a transaction it is
        asked first too, as an error would abort that.
        """
        trusts = not in_transaction(self.connection)

        def store() -> BuiltinReadStore:
            seen = self._store.catalogue.last_seen(graph) if trusts else None
            return BuiltinReadStore(seen or self._store.graph(graph), uses_facts=True)

        while read := self._read(store, text, parameters):
            used = read.context.store
            assert isinstance(used, BuiltinReadStore)
            try:
                result, has_rows = self._started(read, used.if_current(read.sql.text), parameters)
            except OntoshellError as error:
                may_be_stale = trusts and isinstance(error.__cause__, psycopg.ProgrammingError)
                if not may_be_stale or self._store.graph(graph) is used.graph:
                    raise
                continue
            if has_rows:
                return result
            result.close()
            if self._store.graph(graph).state == used.graph.state:
                return Result(read.output.columns)
        return None

    def _write(self, graph: str, text: str, parameters: Parameters, options: RunOptions) -> Result:
        # Imported here because a session that only reads should not wait for it at start-up.
        from ontoshell.engines.builtin.writes.running import run_write

        return run_write(self._store, graph, *self._analyzed(text), parameters, options)

    def describe_plan(self, graph: str, explained: Explained) -> Callable[[RawPlan], PlanStep | None]:
        from ontoshell.engines.builtin.plan_steps import describe

        return partial(describe, self._store.graph(graph), explained.compiled.aliases)

    def graphs(self) -> Sequence[str]:
        return self._store.graphs()

    def create_graph(self, name: str) -> None:
        self._store.create_graph(name)

    def drop_graph(self, name: str) -> None:
        self._store.drop_graph(name)

    def schema(self, graph: str, only: Collection[str] | None = None) -> Schema:
        return self._store.schema(graph, only)

    def store(self, graph: str) -> BuiltinReadStore:
        return BuiltinReadStore(self._store.graph(graph))

    def refresh_statistics(self, graph: str, label: str | None = None) -> None:
        self._store.refresh_statistics(graph, label)

    def index_definition(self, graph: str, label: str, key: str) -> IndexDefinition:
        return self._store.index_definition(graph, label, key)

    def apply_role(self, name: str) -> None:
        """Become that PostgreSQL role, with the limits that it would have had on logging in."""
        with cypher_errors(self.connection):
            if not self.connection.execute("SELECT FROM pg_roles WHERE rolname = $1", [name]).rowcount:
                raise UsageError(
                    f'There is no role "{name}". On the built-in engine, name a PostgreSQL role.'
                )
            limits = dict(self.connection.execute(_ROLE_LIMITS, [name]).fetchall())
            self.connection.configure(limits | {"role": name})

    def writing(self, graph: str) -> AbstractContextManager[WriteStore]:
        from ontoshell.engines.builtin.storage.write_store import writing

        return writing(self._store, graph)

    def transaction_ended(self) -> None:
        self._store.transaction_ended()

    def close(self) -> None:
        self._store.close()
