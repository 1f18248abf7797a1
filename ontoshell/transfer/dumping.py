"""Writing out one graph, from one snapshot."""

from collections.abc import Callable
from contextlib import closing
from typing import Any

from ontoshell.engines.isolation import one_snapshot
from ontoshell.model.schema import Schema
from ontoshell.session.session import Session
from ontoshell.transfer.dump_cypher import write_cypher
from ontoshell.transfer.dump_format import Outline, write_jsonl
from ontoshell.transfer.dump_graphml import write_graphml
from ontoshell.transfer.progress import Progress, counted

# Each gives pieces of the dump with the number of elements in them, and may add notices.
_WRITERS: dict[str, Any] = {"jsonl": write_jsonl, "cypher": write_cypher, "graphml": write_graphml}


def dump(session: Session, format: str, write: Callable[[bytes], object], progress: Progress) -> list[str]:
    """Gives a notice for each thing that the dump leaves out."""
    graph, done = session.graph, 0
    with session.working() as engine, one_snapshot(engine), engine.writing(graph) as store:
        supertypes = _supertypes(engine.schema(graph, only=()))
        outline = Outline(graph, engine.name, store.indexes(), store.declarations(), supertypes)
        notices = store.omissions()
        with closing(_WRITERS[format](outline, store, notices)) as pieces:
            for piece, elements in pieces:
                write(piece)
                done += elements
                progress(f"Dumping: {counted(done, 'element')}", None)
    return notices


def _supertypes(schema: Schema) -> dict[str, list[str]]:
    parents = {label.name: label.parents for label in schema.labels}

    def above(name: str) -> list[str]:
        return [each for parent in parents.get(name, ()) for each in (parent, *above(parent))]

    return {name: list(dict.fromkeys(above(name))) for name in parents if parents[name]}
