"""One open connection to a target, on which variants are timed and profiled. Nothing is committed."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from ontoshell.bench.results import TargetResult
from ontoshell.bench.sql_variants import cypher_value, parse_sql
from ontoshell.bench.suite import Target, Variant
from ontoshell.config.settings import Settings
from ontoshell.cypher.text import quote_name
from ontoshell.engines.isolation import rolled_back
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import ConnectionFailed, OntoshellError, StatementError
from ontoshell.model.plans import RawPlan
from ontoshell.model.values import Parameters, Row
from ontoshell.postgres.errors import translated_errors
from ontoshell.postgres.explaining import explain_sql
from ontoshell.session.database import Database
from ontoshell.session.options import SessionOptions
from ontoshell.session.session import choose_graph
from ontoshell.tuning.plans.tree import pages_touched, plan_fingerprint
from ontoshell.tuning.tools.profiling import profile, writes

AskPassword = Callable[[str], str | None]  # None: there is nobody to ask

_RECOVERY_SECONDS = 120
_FLOOR_RUNS = 50
_TRIVIAL = (Variant("", "cypher", "RETURN 1 AS n", ()), Variant("", "sql", "SELECT 1", ()))
_RECORDED_SETTINGS = (
    *("shared_buffers", "work_mem", "effective_cache_size", "random_page_cost", "jit"),
    *("max_parallel_workers_per_gather", "default_statistics_target"),
)


class Run(NamedTuple):
    milliseconds: float
    columns: Sequence[str]
    rows: Sequence[Row]
    counters: Mapping[str, int] | None = None  # of a Cypher write


class OpenTarget:
    def __init__(
        self,
        target: Target,
        settings: Settings,
        timeout: float,
        ask_password: AskPassword,
        cleanup: ExitStack,
    ) -> None:
        self._target = target
        self._database = cleanup.enter_context(Database(target.dsn, settings))
        self._options = SessionOptions(
            target.graph, stream_reads=settings.stream_reads, timeout=timeout, exact=target.exact
        )
        self._options = self._options.with_defaults(self._database.named)
        self._writes: dict[str, bool] = {}
        question = f"Password for {target.name}: "
        self._engine = self._database.with_password(self._connect, lambda: ask_password(question))
        cleanup.callback(self._hang_up)
        self._graph = choose_graph(self._options.graph, self._engine.graphs())
        self.record = TargetResult(target.name, graph=self._graph)
        self._describe()
        self._apply_limits()  # only now, as counting the data may take longer than a question is allowed

    def recover(self) -> None:
        """A crash restarts the whole server, so wait for it to take connections again."""
        self._hang_up()
        deadline = time.monotonic() + _RECOVERY_SECONDS
        while True:
            try:
                self._engine = self._connect()
                self._apply_limits()
                return
            except ConnectionFailed:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    def run(self, variant: Variant, parameters: Parameters) -> Run:
        """The time runs from sending the text to holding every row as values. The guard plays no part."""
        if variant.language == "sql":
            return self._run_sql(variant.text, parameters)
        if not self._is_write(variant.text):
            return self._run_cypher(variant.text, parameters)._replace(counters=None)
        with self._rolled_back():
            return self._run_cypher(variant.text, parameters)

    def observe(self, variant: Variant, parameters: Parameters) -> tuple[int, str] | None:
        """The pages touched and the plan's fingerprint, or None for a statement that has no plan."""
        plan: RawPlan | None = None
        with suppress(StatementError), self._rolled_back():  # it has just run, so only EXPLAIN can object
            if variant.language == "sql":
                sql = parse_sql(variant.text)
                plan = explain_sql(self._engine.connection, sql.text, sql.arguments(parameters), analyze=True)
            elif explained := profile(self._engine, self._graph, variant.text, parameters).explained:
                plan = explained.plan
        return (pages_touched(plan), plan_fingerprint(plan)) if plan else None

    def _run_cypher(self, text: str, parameters: Parameters) -> Run:
        started = time.perf_counter()
        with self._engine.run(self._graph, text, parameters) as result:
            rows = list(result)
        return Run((time.perf_counter() - started) * 1000, result.columns, rows, result.counters)

    def _run_sql(self, text: str, parameters: Parameters) -> Run:
        sql = parse_sql(text)
        arguments = sql.arguments(parameters)
        with self._rolled_back():  # nothing tells a SQL read from a write
            started = time.perf_counter()
            cursor = self._engine.connection.execute(sql.text, arguments, prepare=False)
            cells = cursor.fetchall() if cursor.rownumber is not None else []
            milliseconds = (time.perf_counter() - started) * 1000
        columns = [column.name for column in cursor.description or ()]
        return Run(milliseconds, columns, [list(map(cypher_value, row)) for row in cells])

    def _is_write(self, text: str) -> bool:
        if text not in self._writes:
            self._writes[text] = writes(self._engine, text)
        return self._writes[text]

    @contextmanager
    def _rolled_back(self) -> Iterator[None]:
        with rolled_back(self._engine):
            yield
        self._engine.transaction_ended()

    def _connect(self) -> Engine:
        engine = self._database.open_engine(stream_reads=self._options.stream_reads)
        self._is_exact = self._options.exact and engine.exact is not engine
        return engine.exact if self._is_exact else engine

    def _apply_limits(self) -> None:
        with translated_errors(self._engine.connection):
            self._engine.connection.configure(self._target.settings)
            self._options.apply_limits(self._engine)

    def _hang_up(self) -> None:
        with suppress(OntoshellError):
            self._engine.close()
        self._engine.connection.close()

    def _describe(self) -> None:
        engine, record = self._engine, self.record
        record.engine = (
            engine.name + ", exact mode" * self._is_exact + (", unaudited" if engine.unaudited else "")
        )
        record.postgres = engine.connection.info.parameter_status("server_version") or ""
        with translated_errors(engine.connection):
            shown = "SELECT name, current_setting(name) FROM unnest($1::text[]) AS name"
            record.settings = dict(engine.connection.execute(shown, [list(_RECORDED_SETTINGS)]).fetchall())
        record.settings.update(self._target.settings)
        record.data = self._count_data()
        for trivial in _TRIVIAL:
            samples = [self.run(trivial, {}).milliseconds for _ in range(_FLOOR_RUNS)]
            record.floors_ms[trivial.language] = round(statistics.median(samples), 4)

    def _count_data(self) -> dict[str, int]:
        """Exactly: the schema's own counts may be estimates, which would move between runs."""
        schema = self._engine.schema(self._graph)
        patterns = {f"(:{label.name})": f"(x:{quote_name(label.name)})" for label in schema.labels}
        patterns |= {f"[:{info.name}]": f"()-[x:{quote_name(info.name)}]->()" for info in schema.types}
        counts = {
            name: self._run_cypher(f"MATCH {pattern} RETURN count(x) AS n", {}).rows[0][0]
            for name, pattern in {"nodes": "(x)", **patterns}.items()
        }
        return {name: count for name, count in counts.items() if isinstance(count, int) and count}
