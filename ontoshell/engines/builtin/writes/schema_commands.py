"""CREATE, DROP and SHOW of indexes and constraints: their names, and when two are the same."""

from itertools import count

from ontoshell.cypher import syntax as s
from ontoshell.cypher.text import quote_name
from ontoshell.engines.builtin.storage.indexes import build_index, drop_index
from ontoshell.engines.builtin.storage.layout import Graph, Index
from ontoshell.engines.builtin.storage.store import Store
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.results import Result
from ontoshell.store.writing import covers


def create(store: Store, graph: Graph, command: s.CreateIndex | s.CreateConstraint) -> Result:
    if isinstance(command, s.CreateIndex) and command.kind not in ("", "RANGE", "BTREE", "TEXT"):
        raise Unsupported(f"{command.kind} indexes are not supported.", command.span)
    wanted = _wanted(command, graph)
    if len(set(wanted.properties)) < len(wanted.properties):
        raise StatementError("A property is named twice.", command.span)
    for present in graph.indexes:
        if present.name == wanted.name:
            reason = f"The {_noun(present)} {quote_name(present.name)} already exists"
        elif covers(present, wanted):
            reason = f"The {_noun(present)} {quote_name(present.name)} already does this"
        else:
            continue
        if command.if_not_exists:
            return Result(notices=[f"{reason}, so nothing was made."])
        raise StatementError(f"{reason}. Add IF NOT EXISTS to let that pass.", command.span)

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
    if _noun(index) != noun:
        name = quote_name(index.name)
        raise StatementError(
            f"{name} is not that kind: use DROP {_noun(index).upper()} {name}.", command.span
        )
    with store.connection.transaction():
        drop_index(store.connection, graph, index)
    return Result(counters={"constraints-removed" if index.is_constraint else "indexes-removed": 1})


def _noun(index: Index) -> str:
    return "constraint" if index.is_constraint else "index"


def _wanted(command: s.CreateIndex | s.CreateConstraint, graph: Graph) -> Index:
    kind = command.kind if isinstance(command, s.CreateConstraint) else "index"
    keys = tuple(key.name for key in command.properties)
    name = command.name
    if name is None:
        stem = "_".join([kind, command.label.name, *keys])[:200]
        taken = {index.name for index in graph.indexes}
        name = next(each for n in count(1) if (each := stem if n == 1 else f"{stem}_{n}") not in taken)
    unique, required = kind in ("unique", "key"), kind in ("key", "exists")
    return Index(0, name, command.label.name, keys, command.on_relationships, unique, required)


def _is_named_by(command: s.DropIndex | s.DropConstraint, index: Index, graph: Graph) -> bool:
    match command:
        case s.DropIndex(None, _, s.Name() as label, properties):
            wanted = _wanted(s.CreateIndex(None, label, properties), graph)
        case s.DropConstraint(None, _, s.CreateConstraint() as definition):
            wanted = _wanted(definition, graph)
        case _:
            return index.name == command.name
    return covers(index, wanted) and covers(wanted, index)
