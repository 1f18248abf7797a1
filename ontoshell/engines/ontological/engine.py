"""The engine's operations as calls of the extension, and which way a statement takes to the server."""

import itertools
import os
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import psycopg

from ontoshell.cypher import features
from ontoshell.cypher.facts import is_write
from ontoshell.cypher.syntax import Delete, Query, walk
from ontoshell.cypher.text import parameters_in, quote_name
from ontoshell.engines.ontological import replies
from ontoshell.engines.ontological.catalogue import (
    STAMP_AFTER_WRITE,
    Catalogue,
    Catalogues,
    quoted,
)
from ontoshell.engines.ontological.decoding import RowDecoder
from ontoshell.engines.ontological.deletions import nodes_deleted_so_far
from ontoshell.engines.ontological.misreadings.evidence import Build, Evidence, ServerEvidence
from ontoshell.engines.ontological.misreadings.review import review_statement, review_unreadable
from ontoshell.engines.ontological.paths import with_elements
from ontoshell.engines.ontological.preparing import Prepared, prepare
from ontoshell.engines.ontological.read_store import OntologicalReadStore, ReadStores, own_table
from ontoshell.engines.ontological.recent import recent_for
from ontoshell.engines.ontological.refusals import refusal
from ontoshell.engines.protocol import (
    Capabilities,
    Engine,
    EngineOptions,
    IndexDefinition,
    RunOptions,
    Statements,
)
from ontoshell.engines.version_recorder import VersionRecorder
from ontoshell.model.errors import CypherSyntaxError, StatementError
from ontoshell.model.findings import Finding, Span
from ontoshell.model.languages import Language
from ontoshell.model.plans import PlanStep, RawPlan
from ontoshell.model.results import Check, Compiled, EngineVerdict, Explained, Result
from ontoshell.model.schema import Schema
from ontoshell.model.values import Parameters, Row
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translate
from ontoshell.postgres.explaining import explain_sql
from ontoshell.postgres.streaming import RawRow, stream_rows

if TYPE_CHECKING:  # a plain read doesn't need it
    from ontoshell.engines.protocol import AgentRoles, AuditLog, ElementHistory, Similarity
    from ontoshell.store.writing import WriteStore

# The extension's lexer takes time that grows with the square of the text, and can't be cancelled.
MOST_CHARACTERS = 500_000

_FIND_ON_SEARCH_PATH = """
SELECT 'search_path', concat_ws(',', nullif(current_setting('search_path'), ''), schemas)
FROM (SELECT string_agg(DISTINCT quote_ident(n.nspname), ', ') FROM pg_extension e
      JOIN pg_namespace n ON n.oid = e.extnamespace
      WHERE e.extname IN ('ontological', 'vector') AND NOT n.nspname = ANY (current_schemas(true))
     ) s (schemas)
WHERE schemas IS NOT NULL
"""
_CAN_AUDIT = """
SELECT NOT current_setting('transaction_read_only')::bool AND has_table_privilege(c.oid, 'INSERT')
FROM pg_class c WHERE c.relname = 'og_audit' AND c.relnamespace = 'og_data'::regnamespace
"""
_AUDIT = (
    "INSERT INTO og_data.og_audit (query, lang, rows_out, duration_ms) VALUES ($1, 'cypher-exact', $2, $3)"
)
_AUDITED_READ = "SELECT row FROM og_cypher($1, $2, $3::jsonb) row"
# The aggregate makes the write finish before its counters are read.
_WRITE = f"""
SELECT rows, og_cypher_stats(), {STAMP_AFTER_WRITE}
FROM (SELECT array_agg(row::text) FROM og_cypher($1, $2, $3::jsonb) row) written (rows)
"""
_REGISTRIES = ("og_data.og_node", "og_data.og_edge", "og_data.og_adj")


class OntologicalEngine(Engine):
    name = "Ontological"
    capabilities = Capabilities(
        exact_expressions=False,
        several_labels=False,
        unlabelled_nodes=False,
        mixed_property_types=False,
        composite_indexes=False,
        dialect="ontological",
    )
    keeps_audit = True

    def __init__(self, connection: Connection, options: EngineOptions) -> None:
        self.connection = connection
        self.advisor = self
        self.recorder = VersionRecorder(connection, self.store, own_table)
        self._stream_reads = options.stream_reads
        self._catalogues = Catalogues(connection)
        self._stores = ReadStores(connection, self._catalogues)
        self._build = Build(connection)
        self._recent = recent_for(connection)
        self._notices: list[str] = []
        # Random, because behind a pooler another client may have filled the backend's cache.
        self._cache_breakers = map(f"\n// ontoshell {os.urandom(4).hex()}-{{}}".format, itertools.count(1))
        connection.add_notice_handler(self._note)
        with self._errors():
            connection.configure(dict(connection.execute(_FIND_ON_SEARCH_PATH).fetchall()))
            self._can_audit: bool = self._ask(_CAN_AUDIT)

    @property
    def unaudited(self) -> bool:
        connection = self.connection
        is_read_only = connection.settings.get("default_transaction_read_only") == "on"
        if self._stream_reads or not self._can_audit or is_read_only:
            return True
        return (
            not connection.closed
            and connection.info.parameter_status("default_transaction_read_only") == "on"
        )

    @property
    def history(self) -> "ElementHistory":
        from ontoshell.engines.ontological.history import TriggerHistory

        return TriggerHistory(self.connection, self.store)

    @property
    def similarity(self) -> "Similarity":
        from ontoshell.engines.ontological.similarity import EmbeddingSearch

        return EmbeddingSearch(self.connection, self.store)

    @property
    def audit_log(self) -> "AuditLog":
        from ontoshell.engines.ontological.oversight import Oversight

        return Oversight(self.connection)

    @property
    def agent_roles(self) -> "AgentRoles":
        from ontoshell.engines.ontological.oversight import Oversight

        return Oversight(self.connection)

    def audits_next_read(self) -> bool:
        """Asked each time, as the transaction may be read-only. It raises psycopg's errors."""
        self._can_audit = not self._stream_reads and self._ask(_CAN_AUDIT)
        return self._can_audit

    def speaking(self, language: Language) -> Statements:
        if language is Language.CYPHER:
            return self
        from ontoshell.engines.ontological.typeql.statements import TypeQLStatements

        return TypeQLStatements(self, self._catalogue)

    def check(self, text: str) -> Check:
        try:
            prepared = _sendable(text)
        except StatementError as error:
            return Check(error=error)
        with self._errors(prepared):
            return replies.decode_check(self._ask("SELECT og_cypher_check($1)", prepared.text), prepared)

    def compile(self, graph: str, text: str, parameters: Parameters) -> Compiled:
        prepared = _sendable(text)
        encoded = replies.encode_parameters(parameters_in(text), parameters)
        with self._errors(prepared):
            sql, arguments = self._compiled(graph, prepared, encoded)
            lists_paths = "og_reach(" not in sql or "og_vlp(" in sql
            return Compiled(sql, arguments, self._columns(graph, prepared), {"text": text}, lists_paths)

    def explain(self, graph: str, text: str, parameters: Parameters, *, analyze: bool = False) -> Explained:
        compiled = self.compile(graph, text, parameters)
        with self._errors(prepare(text)):
            return Explained(
                compiled, explain_sql(self.connection, compiled.sql, compiled.arguments, analyze=analyze)
            )

    def verdict(self, graph: str, text: str) -> EngineVerdict | None:
        prepared = _sendable(text)
        with self._errors(prepared):
            return replies.decode_estimate(
                self._ask("SELECT og_estimate($1, $2)", graph, self._uncached(prepared))
            )

    def run(self, graph: str, text: str, parameters: Parameters, options: RunOptions | None = None) -> Result:
        prepared = _sendable(text)
        encoded = replies.encode_parameters(parameters_in(text), parameters)
        write = is_write(prepared.statement) if prepared.statement else self.check(text).write
        with self._errors(prepared):
            decoder = self._decoder(graph, prepared, parameters)
            self._notices.clear()
            if write and _may_delete(prepared):
                return self._deleting(graph, prepared, encoded, decoder)
            if write:
                return self._write(graph, prepared, encoded, decoder)
            batches = self._read(graph, prepared, encoded, decoder)
            next(batches)
            return Result(decoder.columns, batches, notices=self._notices)

    def audit(self, graph: str, text: str, rows: int, seconds: float) -> None:
        with self._errors():
            self.connection.execute(_AUDIT, [f"[{graph}] {text.strip()}", rows, seconds * 1000])

    def findings(self, graph: str, text: str, parameters: Parameters) -> Sequence[Finding]:
        resolved = prepare(text).resolved
        if resolved is None:
            return review_unreadable(text)
        evidence = ServerEvidence(self.connection, self._build, self._recent, graph)
        with self._errors():
            catalogue = self._catalogues.current(graph, self._recent)
            return review_statement(resolved, text, catalogue, parameters, evidence).findings

    def describe_plan(self, graph: str, explained: Explained) -> Callable[[RawPlan], PlanStep | None]:
        from ontoshell.engines.ontological.plan_steps import PlanSteps

        statement = prepare(explained.compiled.aliases.get("text", "")).statement
        return PlanSteps(self._catalogue(graph), statement, explained.compiled.sql).describe

    def graphs(self) -> Sequence[str]:
        with self._errors():
            return [
                name for (name,) in self.connection.execute("SELECT name FROM og_catalog.graph ORDER BY name")
            ]

    def create_graph(self, name: str) -> None:
        if name in self.graphs():
            raise StatementError(f"The graph {name!r} exists already.", kind="GraphExists")
        with self._errors():
            self._ask("SELECT og_create_graph($1)", name)

    def drop_graph(self, name: str) -> None:
        """The extension leaves a dropped graph's elements in its registries, where `MATCH (n)` finds them."""
        ids = [stored.id for stored in self._catalogue(name).types.values()]
        with self._errors(), self.connection.transaction():
            for table, column in zip(_REGISTRIES, ("type_id", "type_id", "etype"), strict=True):
                self.connection.execute(f"DELETE FROM {table} WHERE {column} = ANY ($1::int4[])", [ids])
            self.connection.execute("DELETE FROM og_catalog.role WHERE rel_type_id = ANY ($1::int4[])", [ids])
            self._ask("SELECT og_drop_graph($1)", name)

    def schema(self, graph: str, only: Collection[str] | None = None) -> Schema:
        from ontoshell.engines.ontological.statistics import read_schema

        with self._errors():
            return read_schema(self.connection, graph, self._catalogue(graph), only)

    def store(self, graph: str) -> OntologicalReadStore:
        with self._errors():
            return self._stores.current(graph)

    def refresh_statistics(self, graph: str, label: str | None = None) -> None:
        catalogue = self._catalogue(graph)
        members = catalogue.with_tables(catalogue.types if label is None else catalogue.family(label))
        stored = [each for each in members if not each.mapped_from]  # a user's own table is theirs to analyse
        self._notices.clear()
        with self._errors():
            if self.connection.info.server_version >= 150000:
                # Changes that are reported only after ANALYZE would count against it.
                self.connection.execute("SELECT pg_stat_force_next_flush()")
            self.connection.execute(
                f"ANALYZE {', '.join([*(each.table or '' for each in stored), *_REGISTRIES])}"
            )
        if self._notices:  # PostgreSQL only warns of the tables that it passes over.
            raise StatementError(
                f"The statistics were not refreshed: {self._notices[0]}. Ask the tables' owner."
            )

    def index_definition(self, graph: str, label: str, key: str) -> IndexDefinition:
        catalogue = self._catalogue(graph)
        is_relationship = label in catalogue.names(relationships=True)
        pattern = f"()-[n:{quote_name(label)}]-()" if is_relationship else f"(n:{quote_name(label)})"
        tables = catalogue.with_tables(catalogue.family(label))
        sql = tuple(
            f"CREATE INDEX ON {stored.table} ({quoted(stored.column_of(key))})"
            for stored in tables
            if not stored.mapped_from
        )
        return IndexDefinition(f"CREATE INDEX FOR {pattern} ON (n.{quote_name(key)})", sql)

    def apply_role(self, name: str) -> None:
        with self._errors(), self.connection.adopting_settings():
            self._ask("SELECT og_apply_role($1)", name)

    @contextmanager
    def writing(self, graph: str) -> Iterator["WriteStore"]:
        from ontoshell.engines.ontological.writing.store import writing

        with self._errors(), writing(self.connection, graph, lambda: self.store(graph)) as store:
            yield store
        self.transaction_ended()

    def transaction_ended(self) -> None:
        self._recent.note_stamp(None)
        self._recent.forget_full()

    @contextmanager
    def _errors(self, prepared: Prepared | None = None) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            message, function = error.diag.message_primary or "", error.diag.source_function or ""
            own = refusal(error.sqlstate or "", message, prepared, function)
            raise own or translate(error, self.connection) from error

    def _note(self, notice: psycopg.errors.Diagnostic) -> None:
        text = notice.message_primary or ""
        if not replies.is_noise(notice) and text not in self._notices:
            self._notices[:] = [*self._notices[-19:], text]

    def _ask(self, sql: str, *arguments: str) -> Any:
        return self.connection.execute(sql, arguments).fetchall()[0][0]

    def _catalogue(self, graph: str) -> Catalogue:
        with self._errors():
            return self._catalogues.current(graph)

    def _uncached(self, prepared: Prepared) -> str:
        """A connection keeps a read's SQL by its exact text for good, whatever becomes of the schema."""
        return prepared.text + next(self._cache_breakers)

    def _compiled(self, graph: str, prepared: Prepared, parameters: str) -> tuple[str, tuple[str, ...]]:
        return replies.bound(
            self._ask("SELECT og_cypher_sql($1, $2)", graph, self._uncached(prepared)), parameters
        )

    def _columns(self, graph: str, prepared: Prepared) -> tuple[str, ...]:
        if prepared.columns is not None:
            return prepared.columns
        columns = self._ask("SELECT og_cypher_columns($1)", prepared.text)
        if not columns and isinstance(prepared.statement, Query) and not is_write(prepared.statement):
            explained = self._ask("SELECT og_cypher_explain($1, $2)", graph, self._uncached(prepared))
            columns = sorted(explained["columns"])
        return tuple(columns)

    def _decoder(self, graph: str, prepared: Prepared, parameters: Parameters) -> RowDecoder:
        if prepared.columns == ():
            return RowDecoder((), {}, Catalogue())
        columns, catalogue = self._columns(graph, prepared), self._catalogue(graph)
        if prepared.resolved is None:
            return RowDecoder(columns, {}, catalogue)
        reviewed = review_statement(prepared.resolved, prepared.original, catalogue, parameters, Evidence())
        return RowDecoder(columns, reviewed.columns, reviewed.catalogue, packed=prepared.packed)

    def _read(
        self, graph: str, prepared: Prepared, parameters: str, decoder: RowDecoder
    ) -> Generator[Sequence[Row], None, None]:
        """Gives an empty batch first, once the statement has started without an error."""
        with self._errors(prepared):
            arguments: tuple[str, ...]
            if self.audits_next_read():
                sql, arguments = _AUDITED_READ, (graph, self._uncached(prepared), parameters)
            else:
                sql, arguments = self._compiled(graph, prepared, parameters)
            stream = stream_rows(
                self.connection, with_elements(sql) if prepared.has_paths else sql, arguments
            )
            try:
                first = next(stream, [])
                decoder.learn_columns(first)
                yield ()
                yield from map(decoder.decode, itertools.chain([first], stream) if first else ())
            except GeneratorExit:
                # The server has made every row by now, and cancelling would take back the audit's entry.
                for _ in stream if self._can_audit else ():
                    pass
            finally:
                stream.close()

    def _deleting(self, graph: str, prepared: Prepared, parameters: str, decoder: RowDecoder) -> Result:
        catalogue = self._catalogues.current(graph, self._recent)
        with self.connection.transaction():
            before = nodes_deleted_so_far(self.connection, catalogue)
            result = self._write(graph, prepared, parameters, decoder)
            if before is not None and "nodes-deleted" in result.counters:
                deleted = (nodes_deleted_so_far(self.connection, catalogue) or 0) - before
                result.counters = replies.decode_counters(result.counters | {"nodes-deleted": deleted})
        return result

    def _write(
        self,
        graph: str,
        prepared: Prepared,
        parameters: str,
        decoder: RowDecoder,
    ) -> Result:
        texts, counters, stamp = self.connection.execute(
            _WRITE, [graph, prepared.text, parameters]
        ).fetchall()[0]
        self._recent.note_stamp(stamp)
        rows: list[RawRow] = [(text.encode(),) for text in texts or ()]
        if rows and prepared.has_paths:
            # A statement of its own, as the one that wrote can't see its changes.
            sql = with_elements("SELECT jsonb_array_elements($1::jsonb)")
            rows = [
                row for batch in stream_rows(self.connection, sql, [f"[{','.join(texts)}]"]) for row in batch
            ]
        decoder.learn_columns(rows)
        batches = [decoder.decode(rows)] if rows else []
        return Result(decoder.columns, batches, replies.decode_counters(counters), self._notices)


def _may_delete(prepared: Prepared) -> bool:
    return prepared.statement is None or any(isinstance(node, Delete) for node in walk(prepared.statement))


def _sendable(text: str) -> Prepared:
    if len(text) > MOST_CHARACTERS:
        message = (
            f"On Ontological a statement may have at most {MOST_CHARACTERS:,} characters. Split it up, or "
            "pass its data as a parameter."
        )
        raise CypherSyntaxError(message, Span(0, 1), kind="StatementTooLarge")
    if (nul := text.find("\0")) >= 0:
        raise CypherSyntaxError("PostgreSQL can't take a NUL character.", Span(nul, nul + 1))
    prepared = prepare(text)
    if prepared.unreadable and prepared.unreadable.kind == "NestingTooDeep":
        raise prepared.unreadable  # The extension's parser has no limit, and would overflow its stack.
    if prepared.statement and prepared.statement.features:
        raise features.refusals(prepared.statement.features, supported=(), engine="Ontological")[0]
    return prepared
