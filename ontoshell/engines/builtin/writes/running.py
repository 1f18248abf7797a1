"""A writing statement from start to end: its tables, its transaction, its result and its statistics."""

from itertools import chain

import psycopg

from ontoshell.cypher import syntax as s
from ontoshell.cypher.resolved import Resolved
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
from ontoshell.engines.writing.run import Run
from ontoshell.engines.writing.statements import run_query, run_show
from ontoshell.model.errors import OntoshellError
from ontoshell.model.results import Result
from ontoshell.model.values import Parameters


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
                return schema_commands.create(store, graph, statement)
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


def _run_query(store: Store, graph: Graph, run: Run, query: s.Query) -> Result:
    # Outside a transaction, the commit is soon enough to check required properties.
    checks = in_transaction(run.connection) and any(index.required for index in graph.indexes)
    try:
        with run.transaction:
            if checks:
                run.begin()
            result = run_query(run, query)
            if checks:
                check_required_properties(run.connection, graph)
    except (psycopg.Error, OntoshellError):
        store.statistics.note_failure(graph)
        raise
    store.statistics.note(graph, run.rows_written)
    return result
