"""Filling an empty or missing graph from a dump, atomically."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy

from ontoshell.engines.isolation import one_at_a_time
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import OntoshellError, StatementError, Unsupported
from ontoshell.model.values import Node, Relationship
from ontoshell.store.writing import WriteStore
from ontoshell.transfer.dump_reading import Dump
from ontoshell.transfer.progress import Progress
from ontoshell.transfer.scratch import ScratchMap, scratch_map

# More labels and types than this may take more locks, as their tables are made, than one transaction has.
_TABLES_IN_ONE_TRANSACTION = 100


def require_empty(engine: Engine, graph: str) -> None:
    if graph in engine.graphs():
        with engine.writing(graph) as store:
            if not store.is_empty():
                raise StatementError(
                    f"The graph '{graph}' has data, and a restore never adds to any. Name a new graph with "
                    "--graph, or first drop this one with :graphs drop."
                )


def restore(
    engine: Engine,
    graph: str,
    dump: Dump,
    progress: Progress,
    notify: Callable[[str], None],
    *,
    indexes: bool = True,
) -> None:
    """`notify` hears, before any element is written, of what will not arrive as it was."""
    outline, wanted = dump.outline, dump.outline.indexes if indexes else ()
    # An engine with no subtypes keeps them as further labels.
    flattens = bool(outline.supertypes) and engine.capabilities.several_labels
    census = copy(dump.census)
    if flattens:
        census.nodes = {outline.all_labels(labels): group for labels, group in census.nodes.items()}
    tables = len({label for labels in census.nodes for label in labels}) + len(census.relationships)
    with _transaction(engine, graph, tables), engine.writing(graph) as store, scratch_map() as ids:
        store.declare(outline.declarations)
        left_out = [each for each in wanted if each.is_search and not engine.capabilities.search_indexes]
        wanted = [each for each in wanted if each not in left_out]
        if objections := store.objections(census, wanted):
            remedy = " --no-indexes leaves out indexes and constraints."
            if store.objections(census):
                remedy = " To change a property's values, add --convert KEY=string, KEY=float or KEY=skip."
            raise Unsupported("\n".join([*objections, f"Nothing was restored.{remedy}"]))
        if any(each.get("engine") != engine.name for each in outline.declarations):
            kept = " Nodes get their supertypes as labels." * flattens
            notify(
                f"The {engine.name} engine can't hold {outline.engine}'s type definitions and roles.{kept}"
            )
        for index in left_out:
            notify(f"The {index.kind} index {index.name} is left out: only the built-in engine gets those.")
        for notice in store.alterations(census):
            notify(notice)
        store.prepare(census)
        _create_nodes(store, dump, ids, progress, flattens)
        _create_relationships(store, dump, ids, progress)
        for index in wanted:
            progress(f"Indexing {index.label}", None)
            store.create_index(index)
        progress("Finishing", None)


@contextmanager
def _transaction(engine: Engine, graph: str, tables: int) -> Iterator[None]:
    """One in which the graph exists and is empty. If it fails, a graph that was missing is missing again."""
    made_before = tables > _TABLES_IN_ONE_TRANSACTION and graph not in engine.graphs()
    if made_before:
        engine.create_graph(graph)
    try:
        with one_at_a_time(engine, f"ontoshell transfer {graph}"):
            require_empty(engine, graph)
            if graph not in engine.graphs():
                engine.create_graph(graph)
            yield
    except BaseException:
        if made_before:
            with suppress(OntoshellError):
                require_empty(engine, graph)
                engine.drop_graph(graph)
        raise


def _create_nodes(store: WriteStore, dump: Dump, ids: ScratchMap, progress: Progress, flattens: bool) -> None:
    for batch in dump.nodes():
        progress("Restoring nodes", dump.source.share_read)
        taken = set(ids.find([each.id for each in batch]))
        for each in batch:
            if each.id in taken:
                raise StatementError(f"Line {each.line} of {dump.source.name} repeats the node id {each.id}.")
            taken.add(each.id)
        nodes = [each.node for each in batch]
        if flattens:
            nodes = [Node(0, dump.outline.all_labels(node.labels), node.properties) for node in nodes]
        ids.add(zip((each.id for each in batch), store.create_nodes(nodes), strict=True))


def _create_relationships(store: WriteStore, dump: Dump, ids: ScratchMap, progress: Progress) -> None:
    for batch in dump.relationships():
        progress("Restoring relationships", dump.source.share_read)
        new = ids.find({end for each in batch for end in (each.start, each.end)})
        relationships = []
        for line, start, end, each in batch:
            if start not in new or end not in new:
                raise StatementError(
                    f"Line {line} of {dump.source.name} has a relationship to the node "
                    f"{end if start in new else start}, which is not in the file. Nothing was restored."
                )
            relationships.append(Relationship(0, each.type, new[start], new[end], each.properties))
        store.create_relationships(relationships)
