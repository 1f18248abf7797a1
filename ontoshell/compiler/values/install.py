"""The SQL functions that compiled statements call."""

from importlib.resources import files


def helper_sql() -> str:
    """A script for a database that has the schema `ontoshell`. It may be run again."""
    scripts = sorted((files(__package__) / "sql").iterdir(), key=lambda script: script.name)
    return "\n".join(script.read_text(encoding="utf-8") for script in scripts if script.name.endswith(".sql"))
