"""CREATE, DROP and SHOW of indexes and constraints: their names, and when two are the same."""

from dataclasses import fields, replace

from ontoshell.cypher import syntax as s
from ontoshell.engines.builtin.storage.indexes import build_index, drop_index
from ontoshell.engines.builtin.storage.layout import Graph, Index
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.writing.indexes import already_there, to_drop, wanted_index
from ontoshell.model.results import Result
from ontoshell.store.writing import covers

_LIMITS = {
    "TEXT": "A TEXT index serves = and STARTS WITH here. CONTAINS and ENDS WITH read the whole label.",
    "POINT": "A POINT index serves = here. A distance or a bounding box reads the whole label.",
}


def create(store: Store, graph: Graph, command: s.CreateIndex | s.CreateConstraint) -> Result:
    wanted = _wanted(command, graph)
    if graph.format < 2 and wanted.kind == "TEXT":  # There it is a range index, unless one is in its way.
        plain = replace(wanted, kind="RANGE")
        wanted = (
            plain
            if command.if_not_exists or not any(covers(each, plain) for each in graph.indexes)
            else wanted
        )
    if result := already_there(command, wanted, graph.indexes):
        return result

    names = [wanted.label]
    graph = store.catalogue.with_tables(graph, *(((), names) if wanted.on_relationships else (names, ())))
    with store.connection.transaction():
        build_index(store.connection, graph, wanted)
    store.statistics.note_index(graph, graph.tables(wanted.on_relationships)[wanted.label])
    counter = "constraints-added" if wanted.is_constraint else "indexes-added"
    return Result(counters={counter: 1}, notices=[_LIMITS[wanted.kind]] if wanted.kind in _LIMITS else [])


def drop(store: Store, graph: Graph, command: s.DropIndex | s.DropConstraint) -> Result:
    index = to_drop(command, graph.indexes)
    if isinstance(index, Result):
        return index
    with store.connection.transaction():
        drop_index(store.connection, graph, index)
    return Result(counters={"constraints-removed" if index.is_constraint else "indexes-removed": 1})


def _wanted(command: s.CreateIndex | s.CreateConstraint, graph: Graph) -> Index:
    index = wanted_index(command, graph.indexes)
    return Index(**{field.name: getattr(index, field.name) for field in fields(index)})
