"""CREATE, DROP and SHOW of indexes and constraints: their names, and when two are the same."""

from dataclasses import replace

from ontoshell.compiler.statements import compile_read
from ontoshell.cypher import syntax as s
from ontoshell.cypher.semantics import analyze
from ontoshell.engines.builtin.storage.indexes import build_index, drop_index
from ontoshell.engines.builtin.storage.layout import Graph, Index
from ontoshell.engines.builtin.storage.read_store import BuiltinReadStore
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.writing.indexes import already_there, to_drop, wanted_index
from ontoshell.model.errors import StatementError
from ontoshell.model.results import Result
from ontoshell.model.values import Parameters, Value
from ontoshell.postgres.streaming import stream_rows
from ontoshell.store.index_config import config_from
from ontoshell.store.writing import covers

_TEXT_AS_RANGE = (
    "In storage format 1 this is a range index, which does not serve CONTAINS or ENDS WITH. "
    "`ontoshell init DSN` upgrades the database."
)


def create(
    store: Store, graph: Graph, command: s.CreateIndex | s.CreateConstraint, parameters: Parameters
) -> Result:
    wanted, notices = Index.like(wanted_index(command, graph.indexes, holds_search=True)), []
    if wanted.is_search:
        wanted = replace(wanted, config=_config(store, graph, wanted.kind, command.options, parameters))
    if graph.format < 2 and wanted.kind == "TEXT":  # There it is a range index, unless one is in its way.
        plain = replace(wanted, kind="RANGE")
        if command.if_not_exists or not any(covers(each, plain) for each in graph.indexes):
            wanted, notices = plain, [_TEXT_AS_RANGE]
    if result := already_there(command, wanted, graph.indexes):
        return result

    names = wanted.labels
    graph = store.catalogue.with_tables(graph, *(((), names) if wanted.on_relationships else (names, ())))
    with store.connection.transaction():
        notices += build_index(store.connection, graph, wanted)
    store.statistics.note_index(graph, graph.tables(wanted.on_relationships)[wanted.label])
    counter = "constraints-added" if wanted.is_constraint else "indexes-added"
    return Result(counters={counter: 1}, notices=notices)


def drop(store: Store, graph: Graph, command: s.DropIndex | s.DropConstraint) -> Result:
    index = to_drop(command, graph.indexes)
    if isinstance(index, Result):
        return index
    with store.connection.transaction():
        drop_index(store.connection, graph, index)
    return Result(counters={"constraints-removed" if index.is_constraint else "indexes-removed": 1})


def _config(
    store: Store, graph: Graph, kind: str, options: s.Expression | None, parameters: Parameters
) -> dict[str, Value]:
    if options is None:
        return config_from(kind, {})
    try:
        return config_from(kind, _value_of(store, graph, options, parameters))
    except StatementError as error:
        error.span = error.span or options.span
        raise


def _value_of(store: Store, graph: Graph, expression: s.Expression, parameters: Parameters) -> Value:
    returned = s.Return(s.Projection((s.ReturnItem(expression, None, "value"),)))
    read = compile_read(BuiltinReadStore(graph), analyze(s.Query((s.SingleQuery((returned,)),))), parameters)
    (batch,) = stream_rows(store.connection, read.sql.text, read.bound(parameters).arguments)
    return read.output.decode(batch)[0][0]
