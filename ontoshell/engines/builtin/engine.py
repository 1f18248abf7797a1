"""The built-in engine: it sends a statement to the compiler or the writer, and all else to storage."""

from __future__ import annotations

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ontoshell.cypher import semantics
from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write
from ontoshell.cypher.parser import parse
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.builtin.errors import cypher_errors
from ontoshell.engines.builtin.recorder import JournalRecorder
from ontoshell.engines.builtin.storage.read_store import BuiltinReadStore
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.builtin.storage.upgrade import FormatUpgrade
from ontoshell.engines.protocol import Capabilities, Engine, EngineOptions, IndexDefinition, RunOptions
from ontoshell.model.errors import Unsupported, UsageError
from ontoshell.model.plans import PlanStep, RawPlan
from ontoshell.model.results import Check, Compiled, Explained, Result
from ontoshell.model.schema import Degree, Schema
from ontoshell.model.values import Parameters, Row
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.explaining import explain_sql
from ontoshell.postgres.streaming import stream_rows

if TYPE_CHECKING:  # the compiler is imported at first use, so that a prompt need not wait for it
    from ontoshell.compiler.procedures import Procedure
    from ontoshell.compiler.statements import Read, ReadCache
    from ontoshell.store.writing import WriteStore

_ROLE_LIMITS = """
    SELECT name, value
    FROM (SELECT option_name AS name, option_value AS value
          FROM pg_db_role_setting, pg_options_to_table(setconfig)
          WHERE setrole = (SELECT oid FROM pg_roles WHERE rolname = $1)
            AND setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
          ORDER BY setdatabase) settings
    WHERE name IN ('statement_timeout', 'lock_timeout', 'work_mem', 'default_transaction_read_only')"""

# The planner can only guess at a recursive query, and a guess that is too high sets off seconds of compiling.
# A value chosen for this user, database or connection stands.
_JIT_IS_UNCHOSEN = (
    "SELECT FROM pg_settings WHERE name = 'jit' AND source IN ('default', 'configuration file')"
)


class _CsvFiles:
    def count_lines(self, url: str, options: RunOptions) -> float | None:
        from ontoshell.engines.builtin.writes.csv_files import count_lines, locate

        return count_lines(locate(url, options.import_folders))


class BuiltinEngine(Engine):
    name = "built-in"
    capabilities = Capabilities(
        exact_expressions=True, several_labels=True, unlabelled_nodes=True, mixed_property_types=True
    )
    csv_files = _CsvFiles()

    def __init__(self, connection: Connection, options: EngineOptions) -> None:
        self.connection = connection
        self._store = Store(connection, options.open_side_connection)
        self.recorder = JournalRecorder(self._store)
        self.upgrade = FormatUpgrade(self._store)
        self._procedures: Mapping[str, Procedure] | None = None
        with cypher_errors(connection):
            settings = {}
            has_jit = connection.execute("SHOW jit").fetchone() == ("on",)
            if has_jit and connection.execute(_JIT_IS_UNCHOSEN).rowcount:
                settings["jit"] = "off"
            if connection.info.server_version >= 180000:
                # The compiled SQL gains nothing by it, and it mishandles some lateral joins: see `union_all`.
                settings["enable_self_join_elimination"] = "off"
            connection.configure(settings)

    def use_procedures(self, procedures: Mapping[str, Procedure] | None) -> None:
        """Let reads call these, by lower-case name, in place of the standard ones."""
        self._procedures = procedures
        self._reads = type(self._reads)()

    def check(self, text: str) -> Check:
        return semantics.check(text)

    def compile(self, graph: str, text: str, parameters: Parameters) -> Compiled:
        read = self._read(graph, text, parameters)
        if read is None:
            raise Unsupported(
                "Only a query that just reads the graph becomes one SQL statement. Writes, LOAD CSV and "
                "schema statements run in several steps."
            )
        return read.bound(parameters)

    def explain(self, graph: str, text: str, parameters: Parameters, *, analyze: bool = False) -> Explained:
        compiled = self.compile(graph, text, parameters)
        with cypher_errors(self.connection):
            return Explained(
                compiled, explain_sql(self.connection, compiled.sql, compiled.arguments, analyze=analyze)
            )

    def run(self, graph: str, text: str, parameters: Parameters, options: RunOptions | None = None) -> Result:
        if read := self._read(graph, text, parameters):
            batches = self._batches(read, read.bound(parameters).arguments)
            next(batches)
            return Result(read.output.columns, batches)
        # Imported here because a session that only reads should not wait for it at start-up.
        from ontoshell.engines.builtin.writes.running import run_write

        with cypher_errors(self.connection):
            return run_write(self._store, graph, *self._analyzed(text), parameters, options or RunOptions())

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

    def degrees(self, graph: str) -> Sequence[Degree]:
        return self._store.degrees(graph)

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

    @cached_property
    def _reads(self) -> ReadCache:
        from ontoshell.compiler.statements import ReadCache

        return ReadCache()

    def _analyzed(self, text: str) -> tuple[s.Statement, Resolved]:
        if self._procedures is None:
            return semantics.analyze_text(text)
        statement = parse(text)
        signatures = {name: procedure.signature for name, procedure in self._procedures.items()}
        return statement, semantics.analyze(statement, signatures)

    def _read(self, graph: str, text: str, parameters: Parameters) -> Read | None:
        """None if the statement is the writer's to run."""
        read = self._reads.get(text)
        if read is None or not read.serves(self.store(graph), parameters):
            statement, analysis = self._analyzed(text)
            if not isinstance(statement, s.Query) or is_write(statement) or _loads_csv(statement):
                return None
            from ontoshell.compiler.statements import compile_read

            read = compile_read(self.store(graph), analysis, parameters, self._procedures)
            self._reads.put(text, read)
        return read

    def _batches(self, read: Read, arguments: Sequence[str | None]) -> Generator[Sequence[Row], None, None]:
        """An empty batch comes first, once the statement has started well. Closing then ends it."""
        output = read.output
        with (
            cypher_errors(self.connection),
            closing(stream_rows(self.connection, read.sql.text, arguments)) as raw,
        ):
            first = next(raw, None)
            yield ()
            if first is not None and output.columns:
                yield output.decode(first)
                yield from map(output.decode, raw)


def _loads_csv(query: s.Query) -> bool:
    parts = s.walk(query, lambda part: not isinstance(part, s.Expression))
    return any(isinstance(part, s.LoadCsv) for part in parts)
