"""Storage as the engine sees it: the graphs of one connection. Its methods raise only OntoshellErrors."""

from collections.abc import Callable, Sequence

from ontoshell.cypher.text import quote_name
from ontoshell.engines.builtin.storage import graphs, survey
from ontoshell.engines.builtin.storage.catalogue import Catalogue
from ontoshell.engines.builtin.storage.indexes import index_sql
from ontoshell.engines.builtin.storage.install import upgrade_helpers
from ontoshell.engines.builtin.storage.layout import Graph
from ontoshell.engines.builtin.storage.loading import NewNodes, NewRelationships, copy_elements
from ontoshell.engines.builtin.storage.statistics import Statistics, stored_tables
from ontoshell.engines.protocol import IndexDefinition
from ontoshell.model.errors import StatementError
from ontoshell.model.schema import Degree, Schema
from ontoshell.postgres.connecting import Connection
from ontoshell.postgres.errors import translated_errors


class Store:
    def __init__(self, connection: Connection, open_side_connection: Callable[[], Connection]) -> None:
        self.connection = connection
        self.catalogue = Catalogue(connection, open_side_connection)
        self.statistics = Statistics(connection)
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
            graphs.drop_graph(self.connection, self.graph(name))

    def schema(self, graph: str) -> Schema:
        with translated_errors(self.connection):
            return survey.survey(self.connection, self.graph(graph))

    def degrees(self, graph: str) -> Sequence[Degree]:
        with translated_errors(self.connection):
            return survey.degrees(self.connection, self.graph(graph))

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

    def index_definition(self, graph: str, label: str, key: str) -> IndexDefinition:
        current = self.graph(graph)
        table = current.labels.get(label) or current.types.get(label)
        element = f"n:{quote_name(label)}"
        pattern = f"()-[{element}]-()" if table in current.types.values() else f"({element})"
        return IndexDefinition(
            f"CREATE INDEX FOR {pattern} ON (n.{quote_name(key)})",
            tuple(index_sql(table, (key,))) if table else (),
        )

    def load(
        self,
        graph: str,
        nodes: NewNodes,
        relationships: NewRelationships,
        on_progress: Callable[[int], None],
    ) -> None:
        with translated_errors(self.connection):
            current = self.catalogue.with_tables(
                self.graph(graph), (label for label, _ in nodes), (each[1] for each in relationships)
            )
            with self.connection.transaction():
                copy_elements(self.connection, current, nodes, relationships, on_progress)
        self.statistics.note(current, len(nodes) + len(relationships))

    def transaction_ended(self) -> None:
        """Also after the rollback of a savepoint that held a write."""
        self.statistics.note_end()

    def close(self) -> None:
        self.catalogue.close()
