"""The terminal workbench for Cypher on PostgreSQL.

The command line, its formats, `__version__` and the names in `__all__` are public. Every submodule is
private.

    with ontoshell.connect(dsn, graph="people") as session:
        for row in session.run("MATCH (p:Person) WHERE p.age > $age RETURN p.name AS name", {"age": 40}):
            print(row["name"])
"""

__version__ = "0.1.0"

__all__ = [
    "Change",
    "ConnectionFailed",
    "Estimate",
    "Finding",
    "Held",
    "Interference",
    "Node",
    "OntoshellError",
    "Path",
    "Point",
    "Preview",
    "Relationship",
    "Result",
    "Session",
    "StatementError",
    "Temporal",
    "TimedOut",
    "Unsupported",
    "UsageError",
    "connect",
]

TYPE_CHECKING = False  # Every command imports this module, so it loads nothing, not even `typing`.
if TYPE_CHECKING:
    from ontoshell.api.reports import Estimate, Held, Preview
    from ontoshell.api.result import Result
    from ontoshell.api.session import Session, connect
    from ontoshell.model.changes import Change
    from ontoshell.model.errors import (
        ConnectionFailed,
        Interference,
        OntoshellError,
        StatementError,
        TimedOut,
        Unsupported,
        UsageError,
    )
    from ontoshell.model.findings import Finding
    from ontoshell.model.values import Node, Path, Point, Relationship, Temporal
else:
    # Those that need no database driver come first.
    _HOMES = ("model.errors", "model.values", "model.findings", "model.changes", "api.reports", "api.session")

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'ontoshell' has no attribute {name!r}")
        from importlib import import_module

        modules = (import_module(f"ontoshell.{home}") for home in _HOMES)
        return next(getattr(module, name) for module in modules if hasattr(module, name))

    def __dir__() -> list[str]:
        return sorted({*__all__, *globals()})
