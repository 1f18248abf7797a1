"""A map to integers that may outgrow memory, such as from a dump's ids to the new ones."""

import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager

import orjson

from ontoshell.model.errors import OntoshellError


class ScratchMap:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.execute("CREATE TABLE map (key TEXT PRIMARY KEY, value INTEGER) WITHOUT ROWID")

    def add(self, pairs: Iterable[tuple[str, int]]) -> None:
        """A key that is there already keeps its value."""
        self._database.executemany("INSERT OR IGNORE INTO map VALUES (?, ?)", pairs)

    def find(self, keys: Collection[str]) -> dict[str, int]:
        query = "SELECT key, value FROM map WHERE key IN (SELECT value FROM json_each(?))"
        return dict(self._database.execute(query, [orjson.dumps(list(keys)).decode()]))


@contextmanager
def scratch_map() -> Iterator[ScratchMap]:
    try:
        with closing(sqlite3.connect("")) as database:  # a temporary file, behind a small cache
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000")
            yield ScratchMap(database)
    except sqlite3.OperationalError as error:
        raise OntoshellError(
            f"A temporary file failed: {error}. Set TMPDIR to a folder with room."
        ) from error
