"""Putting the sample graph into a database, once."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ontoshell.engines.isolation import one_at_a_time
from ontoshell.engines.protocol import Engine
from ontoshell.session.database import Database, NotInitialised

GRAPH = "demo"

_INDEXED = (("Employee", "name"), ("Team", "name"))
_LOADING_LOCK = "ontoshell demo"


def has_demo(database: Database) -> bool:
    try:
        return GRAPH in database.watcher.call(lambda engine: engine.graphs())
    except NotInitialised:
        return False


def ensure_demo(database: Database) -> None:
    """In one transaction, so an interrupted load leaves nothing, and of two at once only one loads."""
    if has_demo(database):
        return
    database.install_engine()
    with database.watcher.engine() as engine, one_at_a_time(engine, _LOADING_LOCK):
        if GRAPH not in engine.graphs():
            _load(engine)


def _load(engine: Engine) -> None:
    from ontoshell.demo.company import generate

    nodes, relationships = generate()
    with _progress_bar(len(nodes) + len(relationships)) as report:
        engine.create_graph(GRAPH)
        engine.load(GRAPH, nodes, relationships, report)
        for label, key in _INDEXED:
            engine.run(GRAPH, engine.index_definition(GRAPH, label, key).cypher, {}).close()


@contextmanager
def _progress_bar(total: int) -> Iterator[Callable[[int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task = progress.add_task("Loading the sample graph", total=total)
        yield lambda done: progress.update(task, completed=done)
