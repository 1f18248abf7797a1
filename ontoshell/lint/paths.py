"""The scripts that a command line's files and folders stand for."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ontoshell.model.errors import UsageError

_SUFFIXES = (".cypher", ".cql", ".cyp")


def script_names(paths: Sequence[str]) -> Iterator[str]:
    for name in paths:
        if not Path(name).is_dir():
            yield name
            continue
        files = [
            path for path in Path(name).rglob("*") if path.suffix.lower() in _SUFFIXES and path.is_file()
        ]
        if not files:
            raise UsageError(f"The folder {name} holds no file that ends in {', '.join(_SUFFIXES)}.")
        yield from map(str, sorted(files))
