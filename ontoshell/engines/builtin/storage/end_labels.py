"""Finding anew which labels the ends of a type's relationships have. Writes only narrow them down."""

from functools import partial

from ontoshell.engines.builtin.storage.connections import acting_as_owner, one_row
from ontoshell.engines.builtin.storage.giving_way import Upkeep
from ontoshell.engines.builtin.storage.graphs import end_trigger
from ontoshell.engines.builtin.storage.layout import Graph, unqualified
from ontoshell.postgres.connecting import Connection

# The losses of labels become part of each type's own observations, which can then be replaced one by one.
_FOLD_IN_LOSSES = """
    WITH lost AS (
        DELETE FROM ontoshell.observation WHERE graph = $1 AND kind = 'unlabelled' RETURNING relation),
    labels AS (SELECT name FROM ontoshell.label WHERE graph = $1 AND relation IN (TABLE lost)),
    ends AS (
        DELETE FROM ontoshell.observation
        WHERE graph = $1 AND kind IN ('src', 'dst') AND names && ARRAY(TABLE labels) RETURNING *)
    INSERT INTO ontoshell.observation (graph, relation, kind, names)
    SELECT graph, relation, kind, ARRAY(SELECT unnest(names) EXCEPT TABLE labels) FROM ends"""


def learn_end_labels(upkeep: Upkeep, graph: Graph, table: str) -> bool:
    """Outside a transaction. False if another session was in the way."""
    # Whoever makes a relationship locks its ends, so this lock keeps out those writers too.
    return upkeep.alone(graph.nodes, "EXCLUSIVE", partial(_observe_all, upkeep.connection, graph, table))


def _observe_all(connection: Connection, graph: Graph, table: str) -> None:
    relation = unqualified(table)
    connection.execute(f"LOCK {table} IN SHARE ROW EXCLUSIVE MODE NOWAIT")
    with acting_as_owner(connection):
        connection.execute(end_trigger(graph, table))
    connection.execute(_FOLD_IN_LOSSES, [graph.id])
    connection.execute(
        "DELETE FROM ontoshell.observation WHERE graph = $1 AND relation = $2 AND kind IN ('src', 'dst')",
        [graph.id, relation],
    )
    (observer,) = one_row(
        connection, "SELECT ontoshell.end_observer($1, $2, $3)", [graph.id, relation, table]
    )
    connection.execute(observer)
