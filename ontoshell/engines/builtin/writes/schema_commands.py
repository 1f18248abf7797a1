"""CREATE, DROP and SHOW of indexes and constraints: their names, and when two are the same."""

from dataclasses import fields

from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.engines.builtin.storage.indexes import build_index, drop_index
from ontoshell.engines.builtin.storage.layout import Graph, Index
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.engines.writing.indexes import already_there, noun_of, wanted_index
from ontoshell.model.errors import StatementError
from ontoshell.model.results import Result
from ontoshell.store.writing import covers


def create(store: Store, graph: Graph, command: s.CreateIndex | s.CreateConstraint) -> Result:
    wanted = _wanted(command, graph)
    if result := already_there(command, wanted, graph.indexes):
        return result

    names = [wanted.label]
    graph = store.catalogue.with_tables(graph, *(((), names) if wanted.on_relationships else (names, ())))
    with store.connection.transaction():
        build_index(store.connection, graph, wanted)
    store.statistics.note_index(graph, graph.tables(wanted.on_relationships)[wanted.label])
    return Result(counters={"constraints-added" if wanted.is_constraint else "indexes-added": 1})


def drop(store: Store, graph: Graph, command: s.DropIndex | s.DropConstraint) -> Result:
    noun = "index" if isinstance(command, s.DropIndex) else "constraint"
    index = next((each for each in graph.indexes if _is_named_by(command, each, graph)), None)
    if index is None:
        missing = (
            f"There is no {noun} {quote_name(command.name)}" if command.name else f"There is no such {noun}"
        )
        if command.if_exists:
            return Result(notices=[f"{missing}, so nothing was dropped."])
        listing = "SHOW INDEXES" if noun == "index" else "SHOW CONSTRAINTS"
        raise StatementError(f"{missing}. {listing} lists those there are.", command.span)
    if noun_of(index) != noun:
        name = quote_name(index.name)
        raise StatementError(
            f"{name} is not that kind: use DROP {noun_of(index).upper()} {name}.", command.span
        )
    with store.connection.transaction():
        drop_index(store.connection, graph, index)
    return Result(counters={"constraints-removed" if index.is_constraint else "indexes-removed": 1})


def _wanted(command: s.CreateIndex | s.CreateConstraint, graph: Graph) -> Index:
    index = wanted_index(command, graph.indexes)
    return Index(**{field.name: getattr(index, field.name) for field in fields(index)})


def _is_named_by(command: s.DropIndex | s.DropConstraint, index: Index, graph: Graph) -> bool:
    match command:
        case s.DropIndex(None, _, s.Name() as label, properties):
            wanted = _wanted(s.CreateIndex(None, label, properties), graph)
        case s.DropConstraint(None, _, s.CreateConstraint() as definition):
            wanted = _wanted(definition, graph)
        case _:
            return index.name == command.name
    return covers(index, wanted) and covers(wanted, index)
