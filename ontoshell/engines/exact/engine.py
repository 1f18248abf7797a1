"""An extension's engine in exact mode. All but running Cypher is left to that engine, the host."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from psycopg.pq import TransactionStatus

from ontoshell.cypher import syntax as s
from ontoshell.cypher.facts import is_write
from ontoshell.engines.compiling import CompilingEngine, planner_settings
from ontoshell.engines.cypher_errors import cypher_errors
from ontoshell.engines.exact.functions import require_functions
from ontoshell.engines.protocol import Engine, IndexDefinition, RunOptions, Statements
from ontoshell.model.languages import Language
from ontoshell.model.plans import PlanStep, RawPlan
from ontoshell.model.results import Compiled, Explained, Result
from ontoshell.model.schema import Schema
from ontoshell.model.values import Parameters, Row
from ontoshell.store.reading import ReadStore

if TYPE_CHECKING:
    from ontoshell.compiler.statements import Read
    from ontoshell.engines.protocol import AgentRoles, AuditLog, ElementHistory, Similarity
    from ontoshell.store.writing import WriteStore

_TEXT = "text"  # among the aliases, which all end in a digit
_SWAP_SETTINGS = """
SELECT name, was, set_config(name, value, true)
FROM (SELECT name, value, current_setting(name) FROM unnest($1::text[], $2::text[]) s (name, value) OFFSET 0)
     s (name, value, was)
"""


class ExactEngine(CompilingEngine):
    def __init__(self, host: Engine) -> None:
        self._host = host
        self.name, self.connection, self.recorder = host.name, host.connection, host.recorder
        self.wrapper = host.wrapper
        self.capabilities = replace(host.capabilities, exact_expressions=True)
        self._has_functions = False
        self._settings: dict[str, str] | None = None

    @property
    def unaudited(self) -> bool:
        return self._host.keeps_audit

    @property
    def history(self) -> ElementHistory | None:
        return self._host.history

    @property
    def similarity(self) -> Similarity | None:
        return self._host.similarity

    @property
    def audit_log(self) -> AuditLog | None:
        return self._host.audit_log

    @property
    def agent_roles(self) -> AgentRoles | None:
        return self._host.agent_roles

    def speaking(self, language: Language) -> Statements:
        return self if language is Language.CYPHER else self._host.speaking(language)

    def compile(self, graph: str, text: str, parameters: Parameters) -> Compiled:
        compiled = super().compile(graph, text, parameters)
        return replace(compiled, aliases={**compiled.aliases, _TEXT: text})

    def explain(self, graph: str, text: str, parameters: Parameters, *, analyze: bool = False) -> Explained:
        with self._planning():
            return super().explain(graph, text, parameters, analyze=analyze)

    def describe_plan(self, graph: str, explained: Explained) -> Callable[[RawPlan], PlanStep | None]:
        from ontoshell.engines.exact.plan_steps import PlanSteps

        aliases = explained.compiled.aliases
        parts = s.walk(self._analyzed(aliases[_TEXT])[0])
        keys = dict.fromkeys(part.key for part in parts if isinstance(part, s.Property | s.MapEntry))
        return PlanSteps(self.store(graph), aliases, tuple(keys)).describe

    def _read(self, store: Callable[[], ReadStore], text: str, parameters: Parameters) -> Read | None:
        read = super()._read(store, text, parameters)
        if read and read.sql.helpers:
            self._require_functions()
        return read

    def _batches(
        self, read: Read, sql: str, arguments: Sequence[str | None], settings: Mapping[str, str] | None = None
    ) -> Generator[Sequence[Row], None, None]:
        if self.connection.info.transaction_status == TransactionStatus.IDLE:
            yield from super()._batches(read, sql, arguments, self._wanted_settings())
            return
        with self._planning():
            yield from super()._batches(read, sql, arguments)

    def _write(self, graph: str, text: str, parameters: Parameters, options: RunOptions) -> Result:
        from ontoshell.engines.exact import writes
        from ontoshell.engines.writing.indexes import needless, with_name

        statement, resolved = self._analyzed(text)
        statement, started = with_name(statement, parameters), time.monotonic()
        if result := needless(statement):
            return writes.index_ids(self._host, graph, statement) or result
        if isinstance(statement, s.Query | s.Show):
            self._require_functions()
        with self._planning(atomic=True):
            if isinstance(statement, s.Query | s.Show):
                result = writes.run_steps(self._host, graph, statement, resolved, parameters, options)
            elif isinstance(statement, s.DropIndex | s.DropConstraint):
                result = writes.drop_index(self._host, graph, statement)
            else:
                result = writes.create_index(self._host, graph, statement)
            batches = list(result.batches)
            if is_write(statement):
                self._host.audit(graph, text, sum(map(len, batches)), time.monotonic() - started)
        return Result(result.columns, batches, result.counters, result.notices)

    def _require_functions(self) -> None:
        if not self._has_functions:
            with cypher_errors(self.connection):
                require_functions(self.connection)
            # A rollback may still take them away.
            self._has_functions = self.connection.info.transaction_status == TransactionStatus.IDLE

    @contextmanager
    def _planning(self, *, atomic: bool = False) -> Iterator[None]:
        """The compiler's settings, for a transaction: the extension's own way must keep the server's."""
        connection, wanted = self.connection, self._wanted_settings()
        with cypher_errors(connection):
            is_nested = connection.info.transaction_status != TransactionStatus.IDLE
            with connection.transaction() if wanted or atomic else nullcontext():
                found = self._set_locally(wanted)
                yield
                self._set_locally(found if is_nested else {})

    def _wanted_settings(self) -> dict[str, str]:
        if self._settings is None:
            with cypher_errors(self.connection):
                self._settings = planner_settings(self.connection)
        return {name: value for name, value in self._settings.items() if name not in self.connection.settings}

    def _set_locally(self, settings: dict[str, str]) -> dict[str, str]:
        """Gives the values that they had."""
        if not settings:
            return {}
        changed = self.connection.execute(_SWAP_SETTINGS, [list(settings), list(settings.values())])
        return {name: was for name, was, _ in changed}

    # The host's

    def graphs(self) -> Sequence[str]:
        return self._host.graphs()

    def create_graph(self, name: str) -> None:
        self._host.create_graph(name)

    def drop_graph(self, name: str) -> None:
        self._host.drop_graph(name)

    def schema(self, graph: str, only: Collection[str] | None = None) -> Schema:
        return self._host.schema(graph, only)

    def store(self, graph: str) -> ReadStore:
        return self._host.store(graph)

    def refresh_statistics(self, graph: str, label: str | None = None) -> None:
        self._host.refresh_statistics(graph, label)

    def index_definition(self, graph: str, label: str, key: str) -> IndexDefinition:
        return self._host.index_definition(graph, label, key)

    def writing(self, graph: str) -> AbstractContextManager[WriteStore]:
        return self._host.writing(graph)

    def apply_role(self, name: str) -> None:
        self._host.apply_role(name)

    def transaction_ended(self) -> None:
        self._host.transaction_ended()

    def close(self) -> None:
        self._host.close()
