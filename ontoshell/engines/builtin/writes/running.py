"""A writing statement from start to end: its tables, its transaction, its result and its statistics."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain

import psycopg

from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.builtin.storage.connections import in_transaction
from ontoshell.engines.builtin.storage.indexes import check_required_properties, violation
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.builtin.writes import schema_commands
from ontoshell.engines.builtin.writes.clauses import nested_clauses
from ontoshell.engines.builtin.writes.deleting import refuse_connected_deletions
from ontoshell.engines.builtin.writes.frames import Frame
from ontoshell.engines.builtin.writes.locking import lock_modes
from ontoshell.engines.builtin.writes.run import Run
from ontoshell.engines.builtin.writes.sequencing import is_single_change, nothing, run_clauses
from ontoshell.engines.builtin.writes.step import Step
from ontoshell.engines.protocol import RunOptions
from ontoshell.model.errors import OntoshellError
from ontoshell.model.results import Result
from ontoshell.model.values import Parameters
from ontoshell.postgres.streaming import stream_rows

_COUNTERS = (
    "nodes-created",
    "nodes-deleted",
    "relationships-created",
    "relationships-deleted",
    "properties-set",
    "labels-added",
    "labels-removed",
)


def run_write(
    store: Store,
    graph_name: str,
    statement: s.Statement,
    resolved: Resolved,
    parameters: Parameters,
    options: RunOptions,
) -> Result:
    """Also for LOAD CSV and schema statements. Errors that need no knowledge of the graph stay psycopg's."""
    graph = store.catalogue.graph(graph_name)
    try:
        match statement:
            case s.CreateIndex() | s.CreateConstraint():
                return schema_commands.create(store, graph, statement)
            case s.DropIndex() | s.DropConstraint():
                return schema_commands.drop(store, graph, statement)
            case s.Show():
                query, listed = schema_commands.listing(graph, statement)
                run = Run(store, graph, resolved, {**parameters, **listed}, options)
                return _returned(run, Frame(pending=query.parts[0].clauses), ())
        graph = store.catalogue.with_tables(graph, *_names_written(statement))
        return _run_query(Run(store, graph, resolved, parameters, options), statement)
    except psycopg.Error as error:
        if worded := violation(graph, error):
            raise worded from error
        raise


def _run_query(run: Run, query: s.Query) -> Result:
    clauses, columns = query.parts[0].clauses, run.resolved.columns
    returns = isinstance(clauses[-1], s.Return)
    if len(query.parts) > 1:
        items = tuple(s.ReturnItem(s.Variable(name), None, name) for name in columns)
        clauses = (s.CallSubquery(query, ()), *([s.Return(s.Projection(items))] if returns else ()))
    run.lock_modes = lock_modes(clauses)
    # Outside a transaction, the commit is soon enough to check required properties.
    checks = in_transaction(run.connection) and any(index.required for index in run.graph.indexes)
    try:
        with run.transaction:
            if checks or not is_single_change(clauses):
                run.begin()
            frame = run_clauses(run, Frame(), clauses, nothing)
            refuse_connected_deletions(run)
            if checks:
                check_required_properties(run.connection, run.graph)
            result = _returned(run, frame, columns) if returns else Result()
            run.tidy()
    except (psycopg.Error, OntoshellError):
        run.store.statistics.note_failure(run.graph)
        raise
    run.store.statistics.note(run.graph, run.rows_written)
    result.counters = {name: run.counters[name] for name in _COUNTERS if run.counters[name]}
    if any(isinstance(each, s.CallSubquery) and each.in_transactions for each in nested_clauses(clauses)):
        run.notices.append("IN TRANSACTIONS made no batches: the whole statement ran in one transaction.")
    result.notices = list(dict.fromkeys(run.notices))
    return result


def _returned(run: Run, frame: Frame, columns: tuple[str, ...]) -> Result:
    """The rows are all fetched, since the statement must be over when its result is handed on."""
    step = Step(run, frame)
    rows = step.open()
    if columns:
        rows.variables = {name: rows.variables[name] for name in columns}
    output = rows.output()
    with closing(stream_rows(run.connection, *run.generated(step.statement(output.sql)))) as batches:
        return Result(output.columns, map(output.decode, list(batches)))


def _names_written(query: s.Query) -> tuple[list[str], list[str]]:
    """The labels and the types that need a table."""
    patterns: list[s.PathPattern] = []
    items: list[s.SetItem] = []
    for clause in nested_clauses(chain.from_iterable(part.clauses for part in query.parts)):
        match clause:
            case s.Create():
                patterns += clause.patterns
            case s.Merge():
                patterns.append(clause.pattern)
                items += (*clause.on_create, *clause.on_match)
            case s.Set():
                items += clause.items
    added: Iterable[s.Name] = (
        label for item in items if isinstance(item, s.SetLabels) for label in item.labels
    )
    labels = [name for pattern in patterns for node in pattern.nodes for name in node.label_names]
    types = [name for pattern in patterns for each in pattern.relationships for name in each.type_names]
    return [*labels, *(label.name for label in added)], types
