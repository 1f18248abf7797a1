"""Keeping a backend's private copy of the graph true. Variable-length hops read that, and not the tables.

AGE keeps a copy that a cancel left half made, that holds changes which were rolled back, or that missed a
commit which was pending. Making it takes long, so it is discarded only if it may be wrong.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from ontoshell.engines.age.catalogue import Catalogue
from ontoshell.postgres.connecting import Connection

_DISCARD = "SELECT ag_catalog.age_delete_global_graphs(NULL)"
# While this stays the same, nothing has been committed. It is null in a transaction that has written.
_SNAPSHOT = "SELECT CASE WHEN pg_current_xact_id_if_assigned() IS NULL THEN pg_current_snapshot()::text END"
_ROW_VERSIONS = "SELECT count(*), sum(hashtid(ctid)), sum(xmin::text::int8) FROM {}"


class PathCopy:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._made_from: dict[str, tuple[str | None, object]] = {}

    @contextmanager
    def current(self, catalogue: Catalogue, *, write: bool) -> Iterator[None]:
        """For one statement that walks paths."""
        if self._connection.pooled:
            with self._borrowed():
                yield
            return
        known, self._made_from = self._made_from, {}
        [(snapshot,)] = self._connection.execute(_SNAPSHOT).fetchall()
        checked_at, versions = known.get(catalogue.graph, (None, None))
        if snapshot is None or snapshot != checked_at:
            query = " UNION ALL ".join(_ROW_VERSIONS.format(table) for table in catalogue.parents)
            earlier, versions = versions, self._connection.execute(query).fetchall()
            if earlier != versions:
                self._connection.execute(_DISCARD)
                known = {}
        yield
        # A write may make the copy after its first changes.
        self._made_from = {} if write else known | {catalogue.graph: (snapshot, versions)}

    @contextmanager
    def _borrowed(self) -> Iterator[None]:
        """Other clients use this backend before and after us."""
        connection = self._connection
        with connection.transaction():
            connection.execute(_DISCARD)
            try:
                with connection.transaction():
                    yield
            finally:
                with suppress(psycopg.Error):
                    connection.execute(_DISCARD)
