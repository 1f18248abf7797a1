"""The traversal suite's seeded data, as a graph and as the tables that one would make by hand."""

import json
import random
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from ontoshell.engines.protocol import Engine
from ontoshell.postgres.connecting import Connection

DEGREE = 20
CHAIN = 1_000
CITIES = 20

_SEED = 20


def people(nodes: int) -> list[dict[str, Any]]:
    """`val` is unique, and is the node's position."""
    chance = random.Random(_SEED)
    return [
        {
            "val": n,
            "name": f"person {n}",
            "age": chance.randrange(18, 90),
            "city": f"city {chance.randrange(CITIES)}",
        }
        for n in range(nodes)
    ]


def acquaintances(nodes: int) -> list[tuple[int, int]]:
    """No loops and no repeats, so a pair of ends names one relationship."""
    chance = random.Random(_SEED + 1)
    return [(n, (n + step) % nodes) for n in range(nodes) for step in chance.sample(range(1, nodes), DEGREE)]


def load_graph(engine: Engine, graph: str, nodes: int) -> None:
    """(:P)-[:K]->(:P), and a chain (:C)-[:NEXT]->(:C). A graph that is there already is kept."""
    if graph in engine.graphs():
        return
    print(f"Loading {graph} into the {engine.name} engine", file=sys.stderr)
    elements = [("P", person) for person in people(nodes)] + [("C", {"val": n}) for n in range(CHAIN)]
    relationships: list[Any] = [(start, "K", end, {}) for start, end in acquaintances(nodes)]
    relationships += [(nodes + n, "NEXT", nodes + n + 1, {}) for n in range(CHAIN - 1)]
    with engine.connection.transaction():
        engine.create_graph(graph)
        engine.load(graph, elements, relationships, lambda _: None)
        for label in "PC":
            engine.run(graph, engine.index_definition(graph, label, "val").cypher, {}).close()
    engine.transaction_ended()
    _settle(engine.connection)


def load_tables(connection: Connection, schema: str, nodes: int) -> None:
    if connection.execute("SELECT 1 FROM pg_namespace WHERE nspname = $1", [schema]).fetchall():
        return
    persons = people(nodes)
    links = [(n, n + 1) for n in range(CHAIN - 1)]
    with connection.transaction():
        connection.execute(f"CREATE SCHEMA {schema}")
        _fill_pair(connection, f"{schema}.node", persons, f"{schema}.edge", acquaintances(nodes))
        _fill_pair(
            connection,
            f"{schema}.chain_node",
            [{"val": n} for n in range(CHAIN)],
            f"{schema}.chain_edge",
            links,
        )
        connection.execute(
            f"CREATE TABLE {schema}.typed (val bigint PRIMARY KEY, name text, age int, city text)"
        )
        _copy(connection, f"{schema}.typed", (list(person.values()) for person in persons))
    _settle(connection)


def _fill_pair(
    connection: Connection,
    node: str,
    properties: list[dict[str, Any]],
    edge: str,
    pairs: list[tuple[int, int]],
) -> None:
    connection.execute(f"CREATE TABLE {node} (id bigint PRIMARY KEY, props jsonb NOT NULL)")
    connection.execute(f"CREATE TABLE {edge} (src bigint NOT NULL, dst bigint NOT NULL)")
    _copy(connection, node, enumerate(map(json.dumps, properties)))
    _copy(connection, edge, pairs)
    connection.execute(f"CREATE UNIQUE INDEX ON {node} (((props -> 'val')::bigint))")
    connection.execute(f"CREATE INDEX ON {edge} (src, dst)")
    connection.execute(f"CREATE INDEX ON {edge} (dst, src)")


def _copy(connection: Connection, table: str, rows: Iterable[Sequence[Any]]) -> None:
    with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)


def _settle(connection: Connection) -> None:
    """As autovacuum would in time. The sample covers the whole small scale, so its plans never vary."""
    connection.execute("SET default_statistics_target = 400")
    connection.execute("VACUUM (FREEZE, ANALYZE)")
    connection.execute("RESET default_statistics_target")
