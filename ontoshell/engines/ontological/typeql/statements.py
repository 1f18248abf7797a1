"""TypeQL statements as calls of the extension."""

import itertools
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING

import orjson
import psycopg

from ontoshell.engines.ontological.catalogue import Catalogue
from ontoshell.engines.ontological.typeql import writes
from ontoshell.engines.ontological.typeql.errors import typeql_error
from ontoshell.engines.ontological.typeql.misreadings import misreadings
from ontoshell.engines.ontological.typeql.plan_steps import plan_step
from ontoshell.engines.protocol import RunOptions
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Finding, Severity, Span
from ontoshell.model.plans import PlanStep, RawPlan
from ontoshell.model.results import Check, Compiled, Explained, Result
from ontoshell.model.values import Parameters, Row
from ontoshell.postgres.errors import translate
from ontoshell.postgres.explaining import explain_sql
from ontoshell.postgres.streaming import stream_rows
from ontoshell.typeql.lexer import code_tokens
from ontoshell.typeql.outline import WRITING, column_order, span_of, stages_of, with_depths

if TYPE_CHECKING:
    from ontoshell.engines.ontological.engine import OntologicalEngine

_DEEPEST = 100  # brackets; the extension's parser has no limit, and would overflow its stack


class TypeQLStatements:
    """TypeQL has no parameters, so those that are passed are not used."""

    def __init__(self, host: "OntologicalEngine", catalogue_of: Callable[[str], Catalogue]) -> None:
        self._host, self._connection, self._catalogue_of = host, host.connection, catalogue_of

    def check(self, text: str) -> Check:
        if error := _unsendable(text):
            return Check(error=error)
        with self._errors(text):
            [(reply,)] = self._connection.execute("SELECT og_typeql_check($1)", [text]).fetchall()
        if not reply["ok"]:
            return Check(error=typeql_error(reply["error"], text))
        stages = stages_of(text)
        if reply["queries"] != 1 or not stages:
            return Check(
                error=StatementError("Give one TypeQL query here, and start each `end;` on a new line.")
            )
        return Check(tuple(stage.name for stage in stages), bool(reply["write"]))

    def explain(self, graph: str, text: str, parameters: Parameters, *, analyze: bool = False) -> Explained:
        with self._errors(text):
            compiled = Compiled(self._sql(graph, text), (), tuple(column_order(stages_of(text))))
            return Explained(compiled, explain_sql(self._connection, compiled.sql, analyze=analyze))

    def describe_plan(self, graph: str, explained: Explained) -> Callable[[RawPlan], PlanStep | None]:
        return partial(plan_step, self._catalogue_of(graph))

    def findings(self, graph: str, text: str, parameters: Parameters) -> Sequence[Finding]:
        found = misreadings(text)
        with self._errors(text):
            if _writes(text) and not writes.can_count(self._connection):
                message = "The server has track_counts off, so no limit on this write's size can be kept."
                found.append(Finding("no-estimate", Severity.WARNING, message, span_of(stages_of(text))))
        return found

    def run(self, graph: str, text: str, parameters: Parameters, options: RunOptions | None = None) -> Result:
        if error := _unsendable(text):
            raise error
        if _writes(text):
            with self._errors(text):
                counters = writes.write(self._connection, graph, text)
            self._host.transaction_ended()  # What it knew of the catalogue and the data is out of date.
            return Result(counters=counters)
        result = Result()
        result.batches = self._read(graph, text, result)
        next(result.batches)
        return result

    def _read(self, graph: str, text: str, header: Result) -> Generator[Sequence[Row], None, None]:
        """Fills in the columns of `header`, and then gives an empty batch first."""
        with self._errors(text):
            audited = self._host.audits_next_read()
            sql = "SELECT og_typeql($1, $2)" if audited else self._sql(graph, text)
            with closing(stream_rows(self._connection, sql, [graph, text] if audited else [])) as stream:
                batches = ([orjson.loads(cell or b"{}") for (cell,) in batch] for batch in stream)
                first = next(batches, [])
                columns = header.columns = _columns(text, list(first[0]) if first else None)
                try:
                    yield ()
                    for batch in itertools.chain([first], batches) if first else ():
                        yield [[row.get(name) for name in columns] for row in batch]
                except GeneratorExit:
                    # The server has made every row by now, and cancelling would take back the audit's entry.
                    for _ in stream if audited else ():
                        pass

    def _sql(self, graph: str, text: str) -> str:
        return str(self._connection.execute("SELECT og_typeql_sql($1, $2)", [graph, text]).fetchall()[0][0])

    @contextmanager
    def _errors(self, text: str) -> Iterator[None]:
        try:
            yield
        except psycopg.errors.InternalError_ as error:
            raise typeql_error(error.diag.message_primary or "", text) from error
        except psycopg.Error as error:
            raise translate(error, self._connection) from error


def _writes(text: str) -> bool:
    return any(stage.name in WRITING for stage in stages_of(text))


def _columns(text: str, keys: list[str] | None) -> tuple[str, ...]:
    """jsonb keeps no order. The variables that the extension makes up are left out, if there are others."""
    written = column_order(stages_of(text))
    if keys is None:
        return tuple(written)
    others = [key for key in keys if key not in written and not key.startswith("_")]
    return (*(name for name in written if name in keys), *others) or tuple(keys)


def _unsendable(text: str) -> StatementError | None:
    if (nul := text.find("\0")) >= 0:
        return StatementError("PostgreSQL can't take a NUL character.", Span(nul, nul + 1))
    for token, depth in with_depths(code_tokens(text)):
        if depth > _DEEPEST:
            return StatementError(f"This is nested over {_DEEPEST} deep.", Span(token.start, token.end))
    return None
