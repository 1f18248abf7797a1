"""The SQL functions that compiled statements call, in the order in which they must be created."""

from importlib.resources import files

_SCRIPTS = ("core",)


def helper_sql() -> str:
    """A script for a database that has the schema `ontoshell`. It may be run again."""
    folder = files(__package__) / "sql"
    return "\n".join((folder / f"{name}.sql").read_text(encoding="utf-8") for name in _SCRIPTS)
