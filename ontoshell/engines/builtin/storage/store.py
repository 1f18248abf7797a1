"""Storage as the engine sees it: the graphs of one connection. Its methods raise only OntoshellErrors."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import psycopg

from ontoshell.cypher.text import quote_name
from ontoshell.engines.builtin.storage import dropping, graphs, survey
from ontoshell.engines.builtin.storage.catalogue import Catalogue
from ontoshell.engines.builtin.storage.connections import in_transaction
from ontoshell.engines.builtin.storage.indexes import index_sql
from ontoshell.engines.builtin.storage.install import upgrade_helpers
from ontoshell.engines.builtin.storage.layout import Graph, column_name
from ontoshell.engines.builtin.storage.statistics import Statistics, stored_tables
from ontoshell.engines.protocol import IndexDefinition
from ontoshell.model.errors import StatementError
from ontoshell.model.schema import Schema
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors
from ontoshell.postgres.waiting import PoolExhausted

if TYPE_CHECKING:
    from ontoshell.engines.builtin.storage.journal import Journal


class Store:
    def __init__(self, connection: Connection, open_side_connection: Callable[[], Connection]) -> None:
        self.connection = connection
        self.catalogue = Catalogue(connection, open_side_connection)
        self.statistics = Statistics(connection, self.catalogue)
        self.journal: Journal | None = None  # while a write is being recorded
        self._has_orphans = False
        with translated_errors(connection):
            upgrade_helpers(connection)

    def graph(self, name: str) -> Graph:
        """Up to date, for one round trip. It is the same object for as long as nothing has changed."""
        with translated_errors(self.connection):
            return self.catalogue.graph(name)

    def graphs(self) -> Sequence[str]:
        with translated_errors(self.connection):
            return graphs.graph_names(self.connection)

    def create_graph(self, name: str) -> None:
        with translated_errors(self.connection):
            graphs.create_graph(self.connection, name)

    def drop_graph(self, name: str) -> None:
        with translated_errors(self.connection):
            self._has_orphans = dropping.drop_graph(self.connection, self.graph(name))
            self.catalogue.forget(name)
            self._drop_orphans()

    def schema(self, graph: str, only: Collection[str] | None = None) -> Schema:
        with translated_errors(self.connection):
            return survey.survey(self.connection, self.graph(graph), only)

    def refresh_statistics(self, graph: str, label: str | None = None) -> None:
        """`label` may be a relationship type, too."""
        current = self.graph(graph)
        if label is None:
            tables = stored_tables(current)
        elif not (tables := [each[label] for each in (current.labels, current.types) if label in each]):
            raise StatementError(
                f'The graph "{graph}" has no label or relationship type {quote_name(label)}.'
            )
        with translated_errors(self.connection):
            self.statistics.refresh(current, tables)
            if current.format > 1 and not in_transaction(self.connection):
                for table in tables:
                    with suppress(PoolExhausted):
                        self.statistics.optimise(current, table)

    def index_definition(self, graph: str, label: str, key: str) -> IndexDefinition:
        current = self.graph(graph)
        table = current.labels.get(label) or current.types.get(label)
        element = f"n:{quote_name(label)}"
        pattern = f"()-[{element}]-()" if table in current.types.values() else f"({element})"
        sql = index_sql(table, (key,)) if table else []
        if typed := current.facts.typed_property(current.labels.get(label, ""), key):
            sql.append(f"CREATE INDEX ON {table} ({column_name(typed)})")
        return IndexDefinition(
            f"CREATE INDEX FOR {pattern} ON (n.{quote_name(key)})",
            tuple(sql),
        )

    def transaction_ended(self) -> None:
        """Also after the rollback of a savepoint that held a write."""
        self.statistics.note_end()
        with suppress(psycopg.Error):  # The next drop tries again.
            self._drop_orphans()

    def _drop_orphans(self) -> None:
        if self._has_orphans and not in_transaction(self.connection):
            self._has_orphans = False
            dropping.drop_orphans(self.connection)

    def close(self) -> None:
        self.catalogue.close()
