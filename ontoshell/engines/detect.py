"""A database's default engine."""

from ontoshell.engines.registry import EngineFactory, find_engine, install_builtin
from ontoshell.postgres.connecting import Connection

__all__ = ["EngineFactory", "detect_engine", "install_builtin"]


def detect_engine(connection: Connection) -> EngineFactory | None:
    kind = find_engine(connection)
    return kind.open if kind else None
