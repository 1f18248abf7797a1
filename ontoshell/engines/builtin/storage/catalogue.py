"""Knowing a graph's tables: remembered, but checked against the database before every statement."""

from collections.abc import Callable, Iterable
from typing import Any

import psycopg

from ontoshell.compiler.values.codec import checked_text
from ontoshell.engines.builtin.storage.connections import in_transaction
from ontoshell.engines.builtin.storage.facts import Facts, derive_facts
from ontoshell.engines.builtin.storage.graphs import add_tables, graph_names
from ontoshell.engines.builtin.storage.layout import SCHEMA, Graph, Index
from ontoshell.model.errors import Blocked, ConnectionFailed
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.waiting import PoolExhausted

_CONTENTS = """
    SELECT ontoshell.catalogue_state($1),
        (SELECT json_agg(json_build_array(is_type, name, relation) ORDER BY id)
         FROM ontoshell.label WHERE graph = $2),
        (SELECT json_agg(i ORDER BY id) FROM ontoshell.index i WHERE graph = $2)"""

_FACTS = f""",
        (SELECT json_agg(json_build_array(id, '{SCHEMA}.' || relation, key, type) ORDER BY id)
         FROM ontoshell.typed_property WHERE graph = $2),
        (SELECT json_agg(json_build_array('{SCHEMA}.' || relation, kind, names) ORDER BY id)
         FROM ontoshell.observation WHERE graph = $2)"""

_GRAPHS_NAMED = 5

# The user cannot cancel the side connection, so it must not wait for ever.
_SIDE_LOCK_TIMEOUT = "30s"


class Catalogue:
    def __init__(self, connection: Connection, open_side_connection: Callable[[], Connection]) -> None:
        self._connection = connection
        self._open_side_connection = open_side_connection
        self._side: Connection | None = None
        self._known: dict[str, Graph] = {}

    def graph(self, name: str) -> Graph:
        """The same object for as long as nothing about the graph's tables, indexes and facts has changed."""
        asking = "SELECT ontoshell.catalogue_state($1)"
        ((state,),) = self._connection.execute(asking, [checked_text(name)], prepare=True).fetchall()
        while state is not None and (name not in self._known or self._known[name].state != state):
            state = self._read(name, state)
        if state is None:
            raise _unknown(name, graph_names(self._connection))
        return self._known[name]

    def last_seen(self, name: str) -> Graph | None:
        """Without asking the database, so it may be out of date."""
        return self._known.get(name)

    def forget(self, name: str) -> None:
        self._known.pop(name, None)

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

    def _read(self, name: str, state: str) -> str | None:
        """Gives the state of now. It remembers the graph only if that is still `state`."""
        version, graph_id, _ = map(int, state.split())
        query = _CONTENTS + (_FACTS if version > 1 else "")
        ((now, tables, indexes, *facts),) = self._connection.execute(query, [name, graph_id]).fetchall()
        if now != state:
            return None if now is None else str(now)
        labels: dict[str, str] = {}
        types: dict[str, str] = {}
        for is_type, label, relation in tables or ():
            (types if is_type else labels)[label] = f"{SCHEMA}.{relation}"
        if types and name in self._known and in_transaction(self._connection):
            self._notice_partitions(types[type_] for type_ in types if type_ not in self._known[name].types)
        self._known[name] = Graph(
            graph_id,
            name,
            labels,
            types,
            tuple(map(_index, indexes or ())),
            version,
            derive_facts(labels, *(rows or [] for rows in facts)) if facts else Facts(),
            state,
        )
        return state

    def _notice_partitions(self, tables: Iterable[str]) -> None:
        """Within a transaction, a backend learns of others' new partitions only when it takes a new lock."""
        if table := next(iter(tables), None):
            self._connection.execute(f"SELECT FROM {table} LIMIT 0")

    def _add_aside(self, graph: Graph, labels: list[str], types: list[str]) -> bool:
        """False if the graph itself is not committed yet, or a pooler has no connection to spare."""
        try:
            return add_tables(self.side_connection(), graph, labels, types)
        except (psycopg.errors.UndefinedTable, psycopg.errors.InvalidSchemaName):
            return False
        except (PoolExhausted, Blocked):
            self.close()
            return False

    def side_connection(self) -> Connection:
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


def _index(row: dict[str, Any]) -> Index:
    """Format 1 lacks the columns of the last fields."""
    fields: dict[str, Any] = {
        column.removeprefix("is_"): tuple(value) if isinstance(value, list) else value
        for column, value in row.items()
        if column != "graph"
    }
    return Index(**fields)


def _unknown(name: str, present: list[str]) -> ConnectionFailed:
    others = ", ".join(f'"{other}"' for other in present[:_GRAPHS_NAMED])
    more = " (`:graphs` lists the rest)" if len(present) > _GRAPHS_NAMED else ""
    choose = f"choose one of {others}{more}, or " if others else ""
    return ConnectionFailed(f'There is no graph "{name}": {choose}make it with `:graphs create {name}`.')
