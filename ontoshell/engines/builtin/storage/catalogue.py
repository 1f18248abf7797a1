"""Knowing a graph's tables: remembered, but checked against the database before every statement."""

from collections.abc import Callable, Iterable

import psycopg

from ontoshell.compiler.values.codec import checked_text
from ontoshell.engines.builtin.storage.connections import in_transaction
from ontoshell.engines.builtin.storage.graphs import add_tables, graph_names
from ontoshell.engines.builtin.storage.layout import SCHEMA, Graph, Index
from ontoshell.model.errors import Blocked, ConnectionFailed
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.waiting import PoolExhausted

_FINGERPRINT = """
    SELECT id, ARRAY(SELECT id FROM ontoshell.label WHERE graph = g.id
                     UNION ALL SELECT id FROM ontoshell.index WHERE graph = g.id)::text
    FROM ontoshell.graph g WHERE name = $1"""

_CONTENTS = """
    SELECT
        (SELECT json_agg(json_build_array(is_type, name, relation) ORDER BY id)
         FROM ontoshell.label WHERE graph = $1 AND id = ANY ($2::integer[])),
        (SELECT json_agg(
             json_build_array(id, name, label, properties, on_relationships, is_unique, is_required)
             ORDER BY id)
         FROM ontoshell.index WHERE graph = $1 AND id = ANY ($2::integer[]))"""

_GRAPHS_NAMED = 5

# The user cannot cancel the side connection, so it must not wait for ever.
_SIDE_LOCK_TIMEOUT = "30s"


class Catalogue:
    def __init__(self, connection: Connection, open_side_connection: Callable[[], Connection]) -> None:
        self._connection = connection
        self._open_side_connection = open_side_connection
        self._side: Connection | None = None
        self._known: dict[str, tuple[tuple[int, str], Graph]] = {}

    def graph(self, name: str) -> Graph:
        """The same object for as long as nothing about the graph's tables and indexes has changed."""
        fingerprint = self._connection.execute(_FINGERPRINT, [checked_text(name)], prepare=True).fetchone()
        if fingerprint is None:
            raise _unknown(name, graph_names(self._connection))
        before, graph = self._known.get(name, (None, None))
        if graph is None or before != fingerprint:
            graph = self._read(name, *fingerprint)
            self._known[name] = fingerprint, graph
        return graph

    def with_tables(self, graph: Graph, labels: Iterable[str] = (), types: Iterable[str] = ()) -> Graph:
        """The graph once these labels and types have tables.

        New tables are committed at once, apart from any open transaction, so that no one waits for it.
        """
        labels = [label for label in dict.fromkeys(labels) if label not in graph.labels]
        types = [type_ for type_ in dict.fromkeys(types) if type_ not in graph.types]
        if not labels and not types:
            return graph
        # Tables are made as the schema's owner, so this session's own right to write is tested first.
        self._connection.execute(f"INSERT INTO {graph.nodes} SELECT * FROM {graph.nodes} WHERE false")
        if not (in_transaction(self._connection) and self._add_aside(graph, labels, types)):
            add_tables(self._connection, graph, labels, types)
        return self.graph(graph.name)

    def close(self) -> None:
        if self._side is not None:
            self._side.close()
            self._side = None

    def _read(self, name: str, graph_id: int, ids: str) -> Graph:
        ((tables, indexes),) = self._connection.execute(_CONTENTS, [graph_id, ids]).fetchall()
        labels: dict[str, str] = {}
        types: dict[str, str] = {}
        for is_type, label, relation in tables or ():
            (types if is_type else labels)[label] = f"{SCHEMA}.{relation}"
        if types and name in self._known and in_transaction(self._connection):
            self._notice_partitions(
                types[type_] for type_ in types if type_ not in self._known[name][1].types
            )
        return Graph(
            graph_id,
            name,
            labels,
            types,
            tuple(
                Index(id_, title, on, tuple(keys), *flags) for id_, title, on, keys, *flags in indexes or ()
            ),
        )

    def _notice_partitions(self, tables: Iterable[str]) -> None:
        """Within a transaction, a backend learns of others' new partitions only when it takes a new lock."""
        if table := next(iter(tables), None):
            self._connection.execute(f"SELECT FROM {table} LIMIT 0")

    def _add_aside(self, graph: Graph, labels: list[str], types: list[str]) -> bool:
        """False if the graph itself is not committed yet, or a pooler has no connection to spare."""
        try:
            return add_tables(self._side_connection(), graph, labels, types)
        except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
            return False
        except (PoolExhausted, Blocked):
            self.close()
            return False

    def _side_connection(self) -> Connection:
        settings = {"lock_timeout": _SIDE_LOCK_TIMEOUT}
        if self._side is not None:
            try:
                self._side.configure(settings)
                return self._side
            except psycopg.OperationalError:
                self.close()  # The server ended it while it was idle.
        self._side = self._open_side_connection()
        self._side.configure(settings)
        return self._side


def _unknown(name: str, present: list[str]) -> ConnectionFailed:
    others = ", ".join(f'"{other}"' for other in present[:_GRAPHS_NAMED])
    more = " (`:graphs` lists the rest)" if len(present) > _GRAPHS_NAMED else ""
    choose = f"choose one of {others}{more}, or " if others else ""
    return ConnectionFailed(f'There is no graph "{name}": {choose}make it with `:graphs create {name}`.')
