"""The engines that ontoshell drives, and which one a database is opened with.

An engine's code is imported only when it is needed, to keep start-up short.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from ontoshell.engines.protocol import Engine, EngineOptions
from ontoshell.model.errors import ConnectionFailed
from ontoshell.model.frozen import frozen
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors

EngineFactory: TypeAlias = Callable[[Connection, EngineOptions], Engine]


@frozen
class EngineKind:
    key: str  # as in `--engine` and a connection's `engine`
    title: str
    needs: str  # what a database must have
    is_present: Callable[[Connection], bool]
    open: EngineFactory


def _has_extension(name: str) -> Callable[[Connection], bool]:
    query = "SELECT FROM pg_extension WHERE extname = $1"
    return lambda connection: bool(connection.execute(query, [name]).fetchall())


def _has_builtin(connection: Connection) -> bool:
    if not connection.execute("SELECT FROM pg_namespace WHERE nspname = 'ontoshell'").rowcount:
        return False
    from ontoshell.engines.builtin.storage.install import is_installed

    return is_installed(connection)


def _open_builtin(connection: Connection, options: EngineOptions) -> Engine:
    from ontoshell.engines.builtin.engine import BuiltinEngine

    return BuiltinEngine(connection, options)


def _open_ontological(connection: Connection, options: EngineOptions) -> Engine:
    from ontoshell.engines.ontological.engine import OntologicalEngine

    return OntologicalEngine(connection, options)


def _open_age(connection: Connection, options: EngineOptions) -> Engine:
    from ontoshell.engines.age.engine import AgeEngine

    return AgeEngine(connection, options)


# Where a database has several, the first wins. Add a new engine last, so that no database changes engine.
ENGINES = (
    EngineKind(
        "ontological",
        "Ontological",
        "the Ontological extension",
        _has_extension("ontological"),
        _open_ontological,
    ),
    EngineKind("builtin", "the built-in engine", "the built-in engine's schema", _has_builtin, _open_builtin),
    EngineKind("age", "Apache AGE", "the Apache AGE extension", _has_extension("age"), _open_age),
)


def find_engine(connection: Connection, key: str | None = None) -> EngineKind | None:
    """The engine with that key, or else the database's first. None if the database lacks it."""
    candidates = ENGINES if key is None else (engine_kind(key),)
    with translated_errors(connection):
        return next((kind for kind in candidates if kind.is_present(connection)), None)


def engine_kind(key: str) -> EngineKind:
    for kind in ENGINES:
        if kind.key == key:
            return kind
    known = ", ".join(kind.key for kind in ENGINES)
    raise ConnectionFailed(f"This version of ontoshell has no engine '{key}'. It has: {known}.")


def usable_engines(connection: Connection, after: EngineKind | None = None) -> Iterator[EngineKind]:
    """Leaves out an engine that this user or this version can't open."""
    for kind in ENGINES[ENGINES.index(after) + 1 if after else 0 :]:
        try:
            with translated_errors(connection):
                present = kind.is_present(connection)
        except ConnectionFailed:
            continue
        if present:
            yield kind


def install_builtin(connection: Connection) -> None:
    from ontoshell.engines.builtin.storage.install import install

    with translated_errors(connection):
        install(connection)
