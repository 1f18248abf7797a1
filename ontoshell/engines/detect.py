"""Which engine a database has. Each engine is imported only when it is asked for, to keep start-up short."""

from collections.abc import Callable
from typing import TypeAlias

from ontoshell.engines.protocol import Engine, EngineOptions
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors

EngineFactory: TypeAlias = Callable[[Connection, EngineOptions], Engine]


def detect_engine(connection: Connection) -> EngineFactory | None:
    """None if the database has neither the extension nor the built-in engine's schema."""
    with translated_errors(connection):
        if connection.execute("SELECT 1 FROM pg_extension WHERE extname = 'ontological'").fetchall():
            from ontoshell.engines.ontological.engine import OntologicalEngine

            return OntologicalEngine
        from ontoshell.engines.builtin.engine import BuiltinEngine
        from ontoshell.engines.builtin.storage.install import is_installed

        return BuiltinEngine if is_installed(connection) else None


def install_builtin(connection: Connection) -> None:
    from ontoshell.engines.builtin.storage.install import install

    with translated_errors(connection):
        install(connection)
