"""The engine's operations as calls of `cypher()`, or as SQL where AGE has no command for them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial
from typing import TYPE_CHECKING

import psycopg

from ontoshell.compiler.values.fragments import quote
from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.engines.age import agtype, counters
from ontoshell.engines.age.altered_tables import crash_on_tables, lost_columns
from ontoshell.engines.age.build import set_up
from ontoshell.engines.age.catalogue import NAME_BYTES, Catalogue, Catalogues, unknown_graph
from ontoshell.engines.age.errors import worded
from ontoshell.engines.age.omissions import keys_of_own_types
from ontoshell.engines.age.path_copy import PathCopy
from ontoshell.engines.age.preparing import Call, Prepared, prepare
from ontoshell.engines.age.read_store import AgeReadStore
from ontoshell.engines.protocol import Capabilities, Engine, EngineOptions, IndexDefinition, RunOptions
from ontoshell.engines.roles import become_role
from ontoshell.engines.version_recorder import VersionRecorder
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.findings import Finding
from ontoshell.model.plans import PlanStep, RawPlan
from ontoshell.model.results import Check, Compiled, Explained, Result
from ontoshell.model.schema import Schema
from ontoshell.model.values import Parameters, Row
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.explaining import explain_sql
from ontoshell.postgres.streaming import stream_rows

if TYPE_CHECKING:
    from ontoshell.store.writing import WriteStore

# 1.5.0 would change and delete rows in a read-only transaction. PostgreSQL refuses this there.
_REQUIRE_WRITABLE = """
DO $$ BEGIN
    IF current_setting('transaction_read_only')::bool THEN RAISE read_only_sql_transaction; END IF;
END $$"""
_NOT_OWNED = """
SELECT name FROM unnest($1::text[]) name JOIN pg_class c ON c.oid = name::regclass
JOIN pg_database ON datname = current_database()
WHERE NOT (pg_has_role(relowner, 'USAGE') OR pg_has_role(datdba, 'USAGE')) LIMIT 1"""


class AgeEngine(Engine):
    name = "Apache AGE"
    capabilities = Capabilities(
        exact_expressions=False,
        several_labels=False,
        unlabelled_nodes=True,
        mixed_property_types=True,
        seeks_prefixes_and_lists=False,
        seeks_equal_relationships=True,
    )

    def __init__(self, connection: Connection, options: EngineOptions) -> None:
        self.connection = connection
        self.recorder = VersionRecorder(connection, self.store, lossy_keys=keys_of_own_types)
        self.wrapper = self
        self._catalogues = Catalogues(connection)
        self._path_copy = PathCopy(connection)
        with self._errors():
            self.build = set_up(connection)

    def check(self, text: str) -> Check:
        try:
            prepared = prepare(text, self.build)
        except StatementError as error:
            return Check(error=error)
        if prepared.errors:
            return Check(error=prepared.errors[0], later_errors=prepared.errors[1:])
        return Check(facts.clause_names(prepared.statement), prepared.write)

    def compile(self, graph: str, text: str, parameters: Parameters) -> Compiled:
        return self._compiled(graph, self._read_only(text), parameters)[0]

    def explain(self, graph: str, text: str, parameters: Parameters, *, analyze: bool = False) -> Explained:
        prepared = self._read_only(text)
        compiled, call = self._compiled(graph, prepared, parameters)
        call = call if analyze else prepared.call(graph, only_to_plan=True)
        with self._errors(text, call), self._true_paths(graph, prepared) if analyze else nullcontext():
            plan = explain_sql(self.connection, call.sql, compiled.arguments, analyze=analyze)
        return Explained(compiled, plan)

    def describe_plan(self, graph: str, explained: Explained) -> Callable[[RawPlan], PlanStep | None]:
        from ontoshell.engines.age.plan_steps import PlanSteps

        statement = prepare(explained.compiled.aliases["text"], self.build).statement
        return PlanSteps(self._catalogue(graph), statement).describe

    def run(self, graph: str, text: str, parameters: Parameters, options: RunOptions | None = None) -> Result:
        prepared = self._sendable(text)
        if not isinstance(prepared.statement, s.Query):
            return self._schema_command(graph, prepared.statement)
        if prepared.write:
            return self._write(graph, prepared, parameters)
        batches = self._read(graph, prepared, parameters)
        next(batches)
        return Result(prepared.columns, batches)

    def findings(self, graph: str, text: str, parameters: Parameters) -> Sequence[Finding]:
        from ontoshell.engines.age.advice import Advice
        from ontoshell.engines.age.misreadings.evidence import ServerEvidence
        from ontoshell.engines.age.misreadings.review import review_statement
        from ontoshell.engines.age.survey import planned_rows

        if not self.check(text).ok:
            return ()
        resolved, catalogue = prepare(text, self.build).resolved, self._catalogue(graph)
        if danger := crash_on_tables(resolved, catalogue, self.build):
            raise danger
        with self._errors():
            evidence = ServerEvidence(self.connection, catalogue)
            rows = partial(planned_rows, self.connection, catalogue.labels.values())
            misread = review_statement(text, resolved, self.build, parameters, evidence)
            misread += lost_columns(resolved, catalogue)
            return [*misread, *Advice(text, resolved, self.build, catalogue, rows).findings()]

    def wrapped(self, graph: str, text: str, parameters: Parameters) -> str:
        from ontoshell.engines.age.wrapper import wrapped

        prepared = self._sendable(text)
        if not isinstance(prepared.statement, s.Query):
            raise Unsupported("AGE has no such command, so it can't be wrapped. ontoshell runs it as SQL.")
        findings = self.findings(graph, text, parameters)
        with self._errors():
            return wrapped(self.connection, graph, prepared, findings)

    def unwrapping(self, graph: str, text: str) -> StatementError | None:
        from ontoshell.engines.age.wrapper import pasted_sql

        return pasted_sql(graph, text)

    def graphs(self) -> Sequence[str]:
        with self._errors():
            return [
                name for (name,) in self.connection.execute("SELECT name FROM ag_catalog.ag_graph ORDER BY 1")
            ]

    def create_graph(self, name: str) -> None:
        if name in self.graphs():
            raise StatementError(f"The graph {name!r} exists already.", kind="GraphExists")
        bare = name.replace("-", "_").replace(".", "_")
        if not (3 <= len(name.encode()) <= NAME_BYTES and bare.isidentifier()) or {name[0], name[-1]} & {
            "-",
            ".",
        }:
            raise StatementError(
                f"On AGE, a graph's name has 3 to {NAME_BYTES} letters, digits, _, - and dots."
            )
        with self._errors():
            self.connection.execute(f"SELECT ag_catalog.create_graph({quote(name)})", prepare=False)

    def drop_graph(self, name: str) -> None:
        self._catalogue(name)
        with self._errors(), self.connection.transaction():
            self.connection.execute(_REQUIRE_WRITABLE)
            self.connection.execute(f"SELECT ag_catalog.drop_graph({quote(name)}, true)", prepare=False)

    def schema(self, graph: str, only: Collection[str] | None = None) -> Schema:
        from ontoshell.engines.age.survey import survey

        with self._errors():
            return survey(self.connection, self._catalogue(graph), only)

    def store(self, graph: str) -> AgeReadStore:
        return AgeReadStore(self._catalogue(graph))

    def refresh_statistics(self, graph: str, label: str | None = None) -> None:
        tables = [each.table for each in self._catalogue(graph).labels.values() if label in (None, each.name)]
        with self._errors():
            for (table,) in self.connection.execute(_NOT_OWNED, [tables]):  # PostgreSQL would only warn
                raise StatementError(
                    f"The statistics were not refreshed: only its owner may analyse {table}."
                )
            for table in tables:
                self.connection.execute(f"ANALYZE {table}")

    def index_definition(self, graph: str, label: str, key: str) -> IndexDefinition:
        from ontoshell.engines.age.indexes import btree_sql

        found = self._catalogue(graph).labels.get(label)
        pattern = (
            f"()-[n:{quote_name(label)}]-()"
            if found and found.is_relationship
            else f"(n:{quote_name(label)})"
        )
        # HypoPG can't imagine GIN, so what-if has to build the index.
        sql = (btree_sql(found.table, [key]),) if found and found.map_indexes else ()
        return IndexDefinition(f"CREATE INDEX FOR {pattern} ON (n.{quote_name(key)})", sql)

    def apply_role(self, name: str) -> None:
        with self._errors():
            become_role(self.connection, name, "AGE")

    @contextmanager
    def writing(self, graph: str) -> Iterator[WriteStore]:
        from ontoshell.engines.age.write_store import AgeWriteStore

        self._catalogue(graph)
        with self._errors(), self.connection.transaction():
            store = AgeWriteStore(self.connection, self._catalogues, graph)
            yield store
            store.finish()

    @contextmanager
    def _errors(self, text: str = "", call: Call | None = None) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            raise worded(error, self.connection, text, call) from error

    def _catalogue(self, graph: str) -> Catalogue:
        with self._errors():
            return self._catalogues.current(graph)

    def _sendable(self, text: str) -> Prepared:
        prepared = prepare(text, self.build)
        if prepared.errors:
            raise prepared.errors[0].with_traceback(None)
        return prepared

    def _read_only(self, text: str) -> Prepared:
        """Even to plan a write would create its labels."""
        prepared = self._sendable(text)
        if prepared.write or not isinstance(prepared.statement, s.Query):
            raise Unsupported("Only a query that just reads the graph can be planned without running it.")
        return prepared

    def _compiled(self, graph: str, prepared: Prepared, parameters: Parameters) -> tuple[Compiled, Call]:
        if "\0" in graph:
            raise unknown_graph(graph)
        call, names = prepared.call(graph), prepared.parameters
        arguments = (agtype.encode_parameters(names, parameters),) if names else ()
        return Compiled(call.sql, arguments, prepared.columns, {"text": prepared.text}, must_bind=True), call

    def _true_paths(self, graph: str, prepared: Prepared) -> AbstractContextManager[None]:
        if not prepared.walks_paths:
            return nullcontext()
        return self._path_copy.current(self._catalogue(graph), write=prepared.write)

    def _read(
        self, graph: str, prepared: Prepared, parameters: Parameters
    ) -> Generator[Sequence[Row], None, None]:
        """Gives an empty batch first, once the statement has started without an error."""
        compiled, call = self._compiled(graph, prepared, parameters)
        with (
            self._errors(prepared.text, call),
            self._true_paths(graph, prepared),
            closing(stream_rows(self.connection, call.sql, compiled.arguments)) as batches,
        ):
            first = next(batches, None)
            yield ()
            if first:
                yield agtype.decode_rows(first)
                yield from map(agtype.decode_rows, batches)

    def _write(self, graph: str, prepared: Prepared, parameters: Parameters) -> Result:
        connection = self.connection
        if danger := crash_on_tables(prepared.resolved, self._catalogue(graph), self.build):
            raise danger
        compiled, call = self._compiled(graph, prepared, parameters)
        with self._errors(prepared.text, call), connection.transaction():
            if self.build.has_old_faults:
                connection.execute(_REQUIRE_WRITABLE)
            before = counters.activity(connection, graph)
            with self._true_paths(graph, prepared):
                batches = list(stream_rows(connection, call.sql, compiled.arguments))
            done = counters.activity(connection, graph, since=before)
            counters.require_rights(done)
        rows = map(agtype.decode_rows, batches if prepared.columns else ())
        return Result(prepared.columns, rows, counters.counters(done, prepared.resolved, parameters))

    def _schema_command(self, graph: str, command: s.SchemaCommand) -> Result:
        from ontoshell.engines.age import indexes

        if isinstance(command, s.Show):
            return indexes.show(self._catalogue(graph), command)
        with self._errors(), self.connection.transaction():
            return indexes.run_command(self.connection, self._catalogues, graph, command)
