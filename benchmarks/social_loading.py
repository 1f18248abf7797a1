"""The social graph in each contender, with the same indexes. One that has it already keeps it."""

import csv
import json
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from social_data import INDEXED, LABELS, TYPES, Row, SocialGraph

from ontoshell.engines.protocol import Engine
from ontoshell.postgres.connecting import Connection

_LADYBUG_TYPES = {
    "bigint": "INT64",
    "text": "STRING",
    "float8": "DOUBLE",
    "boolean": "BOOLEAN",
    "float8[]": "DOUBLE[]",
}
_KEYS = [*((label, "id") for label in LABELS), *INDEXED]


def load_builtin(engine: Engine, graph: SocialGraph) -> None:
    """As a user would: nothing is run afterwards but the statements that make the indexes."""
    if graph.name in engine.graphs():
        return
    _announce(graph, "the built-in engine")
    nodes: list[Any] = []
    first = {}
    for label, rows in graph.nodes.items():
        first[label] = len(nodes)
        nodes += [(label, dict(zip(LABELS[label], row, strict=True))) for row in rows]
    relationships = [
        (first[start] + row[0], type_, first[end] + row[1], dict(zip(keys, row[2:], strict=True)))
        for type_, (start, end, keys) in TYPES.items()
        for row in graph.relationships[type_]
    ]
    with engine.connection.transaction():
        engine.create_graph(graph.name)
        engine.load(graph.name, nodes, relationships, lambda _: None)
    engine.transaction_ended()
    for label in LABELS:
        engine.run(graph.name, f"CREATE CONSTRAINT FOR (n:{label}) REQUIRE n.id IS UNIQUE", {})
    for label, key in INDEXED:
        engine.run(graph.name, f"CREATE INDEX FOR (n:{label}) ON (n.{key})", {})


def load_tables(connection: Connection, graph: SocialGraph) -> None:
    """A table with typed columns for each label and type. Relationships refer to their ends' own keys."""
    if connection.execute("SELECT FROM pg_namespace WHERE nspname = $1", [graph.name]).rowcount:
        return
    _announce(graph, "typed tables")
    with connection.transaction():
        connection.execute(f"CREATE SCHEMA {graph.name}")
        for label, columns in LABELS.items():
            table = _filled(connection, f"{graph.name}.{label}", columns, graph.nodes[label])
            connection.execute(f"ALTER TABLE {table} ADD PRIMARY KEY (id)")
        for type_, (_, _, columns) in TYPES.items():
            columns = {"src": "bigint", "dst": "bigint", **columns}
            table = _filled(connection, f"{graph.name}.{type_}", columns, graph.relationships[type_])
            connection.execute(f"CREATE INDEX ON {table} (src, dst); CREATE INDEX ON {table} (dst, src)")
        for label, key in INDEXED:
            connection.execute(f"CREATE INDEX ON {graph.name}.{label} ({key})")
    connection.execute(f"VACUUM ANALYZE {', '.join(f'{graph.name}.{name}' for name in (*LABELS, *TYPES))}")


def load_age(connection: Connection, graph: SocialGraph) -> None:
    """`ag_catalog` is on the search path. A vertex's id is its label's id, then 48 bits of its own."""
    if connection.execute("SELECT FROM ag_graph WHERE name = $1", [graph.name]).rowcount:
        return
    _announce(graph, "AGE")
    tables = {name: f'{graph.name}."{name}"' for name in (*LABELS, *TYPES)}
    first = {}
    with connection.transaction():
        connection.execute("SELECT create_graph($1)", [graph.name])
        for name, table in tables.items():
            connection.execute(
                f"SELECT create_{'v' if name in LABELS else 'e'}label('{graph.name}', '{name}')"
            )
            asking = "SELECT id::integer FROM ag_label WHERE relation = $1::regclass"
            first[name] = (connection.execute(asking, [table]).fetchall()[0][0] << 48) + 1
        for label, keys in LABELS.items():
            rows = ((first[label] + row[0], _json(keys, row)) for row in graph.nodes[label])
            _copy(connection, tables[label], rows)
        for type_, (start, end, keys) in TYPES.items():
            edges = (
                (id_, first[start] + row[0], first[end] + row[1], _json(keys, row[2:]))
                for id_, row in enumerate(graph.relationships[type_], first[type_])
            )
            _copy(connection, tables[type_], edges)
        for label, key in _KEYS:
            value = f"agtype_access_operator(VARIADIC ARRAY[properties, '\"{key}\"'::agtype])"
            connection.execute(f"CREATE INDEX ON {tables[label]} ({value})")
    connection.execute(f"VACUUM ANALYZE {', '.join(tables.values())}")


def load_ladybug(connection: Any, graph: SocialGraph) -> None:
    """It indexes only primary keys."""
    _announce(graph, "Ladybug")
    with TemporaryDirectory() as folder:
        for name, rows in (graph.nodes | graph.relationships).items():
            keys = LABELS[name] if name in LABELS else TYPES[name][2]
            columns = [f"{key} {_LADYBUG_TYPES[type_]}" for key, type_ in keys.items()]
            if name in LABELS:
                connection.execute(f"CREATE NODE TABLE {name} ({', '.join(columns)}, PRIMARY KEY (id))")
            else:
                ends = f"FROM {TYPES[name][0]} TO {TYPES[name][1]}"
                connection.execute(f"CREATE REL TABLE {name} ({', '.join([ends, *columns])})")
            path = Path(folder, f"{name}.csv")
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(rows)
            connection.execute(f"COPY {name} FROM '{path}' (header = false)")
    connection.execute("CHECKPOINT")


def _announce(graph: SocialGraph, where: str) -> None:
    print(f"Loading {graph.name} into {where}", file=sys.stderr)


def _json(keys: Iterable[str], row: Row) -> str:
    return json.dumps(dict(zip(keys, row, strict=True)))


def _filled(connection: Connection, table: str, columns: dict[str, str], rows: Iterable[Row]) -> str:
    connection.execute(f"CREATE TABLE {table} ({', '.join(map(' '.join, columns.items()))})")
    _copy(connection, table, rows)
    return table


def _copy(connection: Connection, table: str, rows: Iterable[Row]) -> None:
    with connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
