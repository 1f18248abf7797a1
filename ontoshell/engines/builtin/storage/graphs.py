"""Making and dropping the tables of graphs, labels and relationship types."""

from collections.abc import Sequence
from contextlib import ExitStack

from ontoshell.compiler.values.codec import checked_text
from ontoshell.compiler.values.fragments import quote
from ontoshell.engines.builtin.storage.connections import acting_as_owner, one_row
from ontoshell.engines.builtin.storage.layout import SCHEMA, Graph, slug
from ontoshell.model.errors import StatementError
from ontoshell.postgres.connecting import Connection

# A graph's or an index's name is a key in a B-tree, and a type's is a partition bound: neither is toasted.
NAME_BYTES = 2000
# Making or dropping a table takes a dozen locks or more, and a server has room for some thousands in all.
TABLES_A_TRANSACTION = 40

_NODE_COLUMNS = "id bigint PRIMARY KEY, labels text[] NOT NULL, props jsonb NOT NULL"
_RELATIONSHIP_COLUMNS = (
    "id bigint NOT NULL, src bigint NOT NULL, dst bigint NOT NULL, type text NOT NULL, props jsonb NOT NULL"
)


def checked_name(name: str, what: str) -> str:
    if not 0 < len(checked_text(name).encode()) <= NAME_BYTES:
        raise StatementError(f"The name of {what} must be from 1 to {NAME_BYTES:,} bytes long.")
    return name


def graph_names(connection: Connection) -> list[str]:
    return sorted(name for (name,) in connection.execute("SELECT name FROM ontoshell.graph"))


def create_graph(connection: Connection, name: str) -> None:
    with connection.transaction(), ExitStack() as stack:
        made = connection.execute(  # as the session's own role, which may lack the right
            "INSERT INTO ontoshell.graph (name) VALUES ($1) ON CONFLICT DO NOTHING RETURNING id",
            [checked_name(name, "a graph")],
        ).fetchone()
        if made is None:
            raise StatementError(f'A graph named "{name}" already exists.')
        graph = Graph(made[0], name)
        stack.enter_context(acting_as_owner(connection))
        connection.execute(f"""
            CREATE TABLE {graph.nodes} ({_NODE_COLUMNS});
            CREATE SEQUENCE {graph.sequence} MINVALUE 0 OWNED BY {graph.nodes}.id;
            CREATE TABLE {graph.relationships} ({_RELATIONSHIP_COLUMNS}) PARTITION BY LIST (type);
            CREATE TRIGGER copy_updates AFTER UPDATE ON {graph.nodes}
                REFERENCING OLD TABLE AS old_nodes NEW TABLE AS new_nodes
                EXECUTE FUNCTION ontoshell.copy_updates({graph.id});
            CREATE TRIGGER copy_deletes AFTER DELETE ON {graph.nodes}
                REFERENCING OLD TABLE AS old_nodes
                EXECUTE FUNCTION ontoshell.copy_deletes({graph.id});
            {_first_statistics(graph.nodes)}""")


def add_tables(connection: Connection, graph: Graph, labels: Sequence[str], types: Sequence[str]) -> bool:
    """Give these labels and types a table, if they have none. False if the connection can't see the graph."""
    step = TABLES_A_TRANSACTION // 2
    return all(
        _add_tables(connection, graph, labels[at : at + step], types[at : at + step])
        for at in range(0, max(len(labels), len(types)), step)
    )


def _add_tables(connection: Connection, graph: Graph, labels: Sequence[str], types: Sequence[str]) -> bool:
    with connection.transaction(), acting_as_owner(connection):
        if not lock_graph(connection, graph):
            return False
        present = set(
            connection.execute("SELECT is_type, name FROM ontoshell.label WHERE graph = $1", [graph.id])
        )
        for label in labels:
            if (False, label) not in present:
                table = _register(connection, graph, False, checked_text(label))
                connection.execute(f"CREATE TABLE {table} ({_NODE_COLUMNS}); {_first_statistics(table)}")
        for type_ in types:
            if (True, type_) not in present:
                table = _register(connection, graph, True, checked_name(type_, "a relationship type"))
                # CREATE TABLE … PARTITION OF would wait for every reader and writer; ATTACH waits for none.
                connection.execute(f"""
                    CREATE TABLE {table} ({_RELATIONSHIP_COLUMNS}, PRIMARY KEY (id));
                    CREATE INDEX ON {table} (src, dst) INCLUDE (id);
                    CREATE INDEX ON {table} (dst, src) INCLUDE (id);
                    ALTER TABLE {graph.relationships} ATTACH PARTITION {table} FOR VALUES IN ({quote(type_)});
                    {_first_statistics(table)}""")
                if graph.format > 1:
                    connection.execute(end_trigger(graph, table))
    return True


def end_trigger(graph: Graph, table: str) -> str:
    return (
        f"CREATE OR REPLACE TRIGGER observe_ends AFTER INSERT ON {table} "
        f"REFERENCING NEW TABLE AS new_relationships EXECUTE FUNCTION ontoshell.observe_ends({graph.id})"
    )


def lock_graph(connection: Connection, graph: Graph) -> bool:
    locking = "SELECT FROM ontoshell.graph WHERE id = $1 FOR NO KEY UPDATE"
    return connection.execute(locking, [graph.id]).rowcount == 1


def _register(connection: Connection, graph: Graph, is_type: bool, name: str) -> str:
    (number,) = one_row(connection, "SELECT nextval('ontoshell.catalogue_id')")
    relation = f"g{graph.id}_{'t' if is_type else 'l'}{number}{slug(name)}"
    connection.execute(
        "INSERT INTO ontoshell.label VALUES ($1, $2, $3, $4, $5)", [number, graph.id, is_type, name, relation]
    )
    return f"{SCHEMA}.{relation}"


def _first_statistics(table: str) -> str:
    """PostgreSQL takes a table that was never analysed to have ten pages. Whole maps need few statistics."""
    return f"ALTER TABLE {table} ALTER props SET STATISTICS 10; ANALYZE {table}"
