"""What the built-in engine and exact mode share: a read goes to our compiler, and all else to the writer."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial
from typing import TYPE_CHECKING

from ontoshell.engines.cypher_errors import cypher_errors
from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.model.errors import Unsupported
from ontoshell.model.results import Check, Compiled, Explained, Result
from ontoshell.model.values import Parameters, Row
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.explaining import explain_sql
from ontoshell.postgres.streaming import stream_rows
from ontoshell.store.reading import ReadStore

if TYPE_CHECKING:  # the parser and the compiler are imported at first use, so a prompt need not wait
    from ontoshell.compiler.procedures import Procedure
    from ontoshell.compiler.statements import Read, ReadCache
    from ontoshell.cypher import syntax as s
    from ontoshell.cypher.resolved import Resolved

# The planner can only guess at a recursive query, and a guess that is too high sets off seconds of compiling.
# A value chosen for this user, database or connection stands.
_JIT_IS_UNCHOSEN = (
    "SELECT FROM pg_settings WHERE name = 'jit' AND source IN ('default', 'configuration file')"
)

_STARTED_WITH_ROWS: Sequence[Row] = []


def planner_settings(connection: Connection) -> dict[str, str]:
    """What compiled SQL is to run under."""
    settings = {}
    has_jit = connection.execute("SHOW jit").fetchone() == ("on",)
    if has_jit and connection.execute(_JIT_IS_UNCHOSEN).rowcount:
        settings["jit"] = "off"
    if connection.info.server_version >= 180000:
        # The compiled SQL gains nothing by it, and it mishandles some lateral joins: see `union_all`.
        settings["enable_self_join_elimination"] = "off"
    return settings


class _CsvFiles:
    def count_lines(self, url: str, options: RunOptions) -> float | None:
        from ontoshell.engines.writing.csv_files import count_lines, locate

        return count_lines(locate(url, options.import_folders))


class CompilingEngine(Engine):
    csv_files = _CsvFiles()
    _procedures: Mapping[str, Procedure] | None = None

    @property
    def exact(self) -> Engine:
        return self

    def use_procedures(self, procedures: Mapping[str, Procedure] | None) -> None:
        """Let reads call these, by lower-case name, in place of the standard ones."""
        self._procedures = procedures
        self._reads = type(self._reads)()

    def check(self, text: str) -> Check:
        from ontoshell.cypher import semantics

        return semantics.check(text)

    def compile(self, graph: str, text: str, parameters: Parameters) -> Compiled:
        read = self._read(partial(self._store_for_reads, graph), text, parameters)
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
        if (result := self._run_read(graph, text, parameters)) is not None:
            return result
        with cypher_errors(self.connection):
            return self._write(graph, text, parameters, options or RunOptions())

    def _store_for_reads(self, graph: str) -> ReadStore:
        return self.store(graph)

    def _run_read(self, graph: str, text: str, parameters: Parameters) -> Result | None:
        """None if the statement is the writer's to run."""
        read = self._read(partial(self._store_for_reads, graph), text, parameters)
        return None if read is None else self._started(read, read.sql.text, parameters)[0]

    def _started(self, read: Read, sql: str, parameters: Parameters) -> tuple[Result, bool]:
        """The result, and whether it has any row."""
        batches = self._batches(read, sql, read.bound(parameters).arguments)
        return Result(read.output.columns, batches), next(batches) is _STARTED_WITH_ROWS

    @abstractmethod
    def _write(self, graph: str, text: str, parameters: Parameters, options: RunOptions) -> Result:
        """Also for LOAD CSV and schema statements. It may raise psycopg's errors."""

    @cached_property
    def _reads(self) -> ReadCache:
        from ontoshell.compiler.statements import ReadCache

        return ReadCache()

    def _analyzed(self, text: str) -> tuple[s.Statement, Resolved]:
        from ontoshell.cypher import parser, semantics

        if self._procedures is None:
            return semantics.analyze_text(text)
        signatures = {name: procedure.signature for name, procedure in self._procedures.items()}
        resolved = semantics.analyze(parser.parse(text), signatures)
        return resolved.statement, resolved

    def _read(self, store: Callable[[], ReadStore], text: str, parameters: Parameters) -> Read | None:
        """None if the statement is the writer's to run."""
        read = self._reads.get(text)
        if read is None or not read.serves(store(), parameters):
            from ontoshell.compiler.statements import compile_read
            from ontoshell.cypher.batching import takes_steps

            statement, analysis = self._analyzed(text)
            if takes_steps(statement):
                return None
            read = compile_read(store(), analysis, parameters, self._procedures)
            self._reads.put(text, read)
        return read

    def _batches(
        self, read: Read, sql: str, arguments: Sequence[str | None], settings: Mapping[str, str] | None = None
    ) -> Generator[Sequence[Row], None, None]:
        """An empty batch comes first, once the statement has started well. Closing then ends it."""
        output = read.output
        with (
            cypher_errors(self.connection),
            closing(stream_rows(self.connection, sql, arguments, settings)) as raw,
        ):
            first = next(raw, None)
            yield () if first is None else _STARTED_WITH_ROWS
            if first is not None and output.columns:
                yield output.decode(first)
                yield from map(output.decode, raw)
