"""A writing statement from start to end: its tables, its transaction, its result and its statistics."""

import math
import time
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import chain

import psycopg

from ontoshell.compiler.values.fragments import parameter_shape, quote
from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved
from ontoshell.cypher.text import parameters_in
from ontoshell.engines.builtin.storage.connections import in_transaction
from ontoshell.engines.builtin.storage.indexes import check_required_properties, violation
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.builtin.writes import schema_commands
from ontoshell.engines.builtin.writes.applier import TableApplier
from ontoshell.engines.protocol import RunOptions
from ontoshell.engines.writing.clauses import nested_clauses
from ontoshell.engines.writing.dynamic_names import names_written
from ontoshell.engines.writing.indexes import needless, with_name
from ontoshell.engines.writing.replay import Recording, recorded, replayed
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.shapes import Shape
from ontoshell.engines.writing.statements import counters_of, run_query, run_show
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.results import Result
from ontoshell.model.values import Parameters
from ontoshell.sql.tree import Parameter, Sql, raw

_MOST_RECORDINGS = 256
_PAUSE_SECONDS = 0.05
_STATE = "\0state"  # a parameter that no statement can spell
_used = lru_cache(_MOST_RECORDINGS)(parameters_in)


def run_write(
    store: Store,
    graph_name: str,
    statement: s.Statement,
    resolved: Resolved,
    parameters: Parameters,
    options: RunOptions,
) -> Result:
    """Also for LOAD CSV and schema statements. Errors that need no knowledge of the graph stay psycopg's."""
    graph, statement = store.catalogue.graph(graph_name), with_name(statement, parameters)
    if result := needless(statement):
        return result
    try:
        match statement:
            case s.CreateIndex() | s.CreateConstraint():
                return schema_commands.create(store, graph, statement, parameters)
            case s.DropIndex() | s.DropConstraint():
                return schema_commands.drop(store, graph, statement)
            case s.Show():
                return run_show(
                    Run(store.connection, TableApplier(store, graph), resolved, parameters, options),
                    statement,
                )
        clauses = nested_clauses(chain.from_iterable(part.clauses for part in statement.parts))
        graph = store.catalogue.with_tables(graph, *names_written([*clauses]))
        run = Run(store.connection, TableApplier(store, graph), resolved, parameters, options)
        return _run_query(store, graph, run, statement)
    except psycopg.Error as error:
        if worded := violation(graph, error):
            raise worded from error
        raise


class SmallWrites:
    """Runs statements by their shapes, from a recording where there is one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._recordings: dict[Hashable, Recording | None] = {}
        self._last_replayed = -math.inf

    def run(self, graph_name: str, shape: Shape, parameters: Parameters, options: RunOptions) -> Result:
        store, parameters = self._store, {**parameters, **shape.values}
        used = (name for name in _used(shape.text) if name in parameters)
        kind = shape.text, options.limits, *((name, parameter_shape(parameters[name])) for name in used)
        # A recording tests the catalogue itself. But it fails if the graph is gone, so after a pause, ask.
        is_hurried = time.monotonic() - self._last_replayed < _PAUSE_SECONDS
        graph = (is_hurried and store.catalogue.last_seen(graph_name)) or store.catalogue.graph(graph_name)
        self._last_replayed = -math.inf

        def new_run(state: str | None) -> Run:
            values = {**parameters, _STATE: state}
            return Run(store.connection, TableApplier(store, graph), shape.resolved, values, options)

        try:
            if _is_recordable(store, graph) and (recording := self._recordings.get((graph.state, kind))):
                with _noting_writes(store, graph, run := new_run(graph.state)):
                    if replayed(run, recording):
                        self._last_replayed = time.monotonic()
                        return Result(counters=counters_of(run))
                    run.rows_written = 0
            graph = store.catalogue.graph(graph_name) if is_hurried else graph
            graph = store.catalogue.with_tables(graph, *names_written([*shape.query.parts[0].clauses]))
            run = new_run(None)
            if _is_recordable(store, graph):
                run.trace, run.is_stale = [], _is_stale(graph)
            result = _run_query(store, graph, run, shape.query)
        except psycopg.Error as error:
            if worded := violation(graph, error):
                raise worded from error
            raise
        except StatementError as error:
            error.span = error.span and shape.original(error.span)
            raise
        if len(self._recordings) >= _MOST_RECORDINGS:
            self._recordings.clear()
        self._recordings[graph.state, kind] = recorded(run, self._recordings.get((graph.state, kind)))
        return result


def _is_recordable(store: Store, graph: Graph) -> bool:
    return store.journal is None and not _checks_at_once(store, graph)


def _is_stale(graph: Graph) -> Sql:
    """False if no state is given, as in the run that is recorded."""
    test = "({0}::jsonb IS NOT NULL AND to_jsonb(ontoshell.catalogue_state({1})) IS DISTINCT FROM {0}::jsonb)"
    return raw(test, Parameter(_STATE), quote(graph.name))


def _checks_at_once(store: Store, graph: Graph) -> bool:
    """Outside a transaction, the commit is soon enough to check required properties."""
    return in_transaction(store.connection) and any(index.required for index in graph.indexes)


@contextmanager
def _noting_writes(store: Store, graph: Graph, run: Run) -> Iterator[None]:
    try:
        yield
    except (psycopg.Error, OntoshellError):
        store.statistics.note_failure(graph)
        raise
    store.statistics.note(graph, run.rows_written, wait=run.options.ends_transaction)


def _run_query(store: Store, graph: Graph, run: Run, query: s.Query) -> Result:
    checks = _checks_at_once(store, graph)
    with _noting_writes(store, graph, run), run.transaction:
        if checks:
            run.begin()
        result = run_query(run, query)
        if checks:
            check_required_properties(run.connection, graph)
    return result
