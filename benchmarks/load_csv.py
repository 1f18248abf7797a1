"""Loading relationships by LOAD CSV, beside hand-written SQL and a plain COPY.

Each contender starts from the same nodes, indexed on `val`, and an empty table of relationships that is
indexed in both directions. The hand-written SQL copies the file into a staging table and joins both ends by
their property, as integers. The plain COPY takes the file's numbers as ids. LOAD CSV's time includes the
statistics and the VACUUM that it leaves behind; the others make none.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from harness import argument_parser, builtin_database, engine_at, medians, print_table, scratch_graph, verdict
from traversal_data import DEGREE, acquaintances, people

from ontoshell.engines.protocol import Engine, RunOptions
from ontoshell.postgres.connecting import Connection

TARGET = 3
LINEAR_TARGET = 1.5  # the time for a relationship, at full size over that at a quarter

LOAD = """
LOAD CSV WITH HEADERS FROM 'file:///knows.csv' AS row
MATCH (a:P {val: toInteger(row.src)}), (b:P {val: toInteger(row.dst)})
CREATE (a)-[:K]->(b)"""

JOIN = """
INSERT INTO load_edge (src, dst)
SELECT a.id, b.id FROM staging s
JOIN load_node a ON (a.props -> 'val')::bigint = s.src
JOIN load_node b ON (b.props -> 'val')::bigint = s.dst"""


def load_csv(engine: Engine, file: Path, nodes: int) -> float:
    with scratch_graph(engine, "load_csv") as graph:
        engine.load(graph, [("P", person) for person in people(nodes)], [], lambda _: None)
        engine.run(graph, "CREATE INDEX FOR (p:P) ON (p.val)", {})
        started = time.perf_counter()
        result = engine.run(graph, LOAD, {}, RunOptions(import_folders=(file.parent,)))
        seconds = time.perf_counter() - started
    assert result.counters == {"relationships-created": nodes * DEGREE}, result.counters
    return seconds


def by_hand(connection: Connection, file: Path, nodes: int) -> float:
    with tables(connection, nodes):
        started = time.perf_counter()
        with connection.transaction():
            connection.execute("CREATE TEMP TABLE staging (src bigint, dst bigint) ON COMMIT DROP")
            copy_file(connection, file, "staging")
            connection.execute("ANALYZE staging")
            made = connection.execute(JOIN).rowcount
        assert made == nodes * DEGREE, made
        return time.perf_counter() - started


def plain_copy(connection: Connection, file: Path, nodes: int) -> float:
    with tables(connection, nodes):
        started = time.perf_counter()
        copy_file(connection, file, "load_edge")
        return time.perf_counter() - started


@contextmanager
def tables(connection: Connection, nodes: int) -> Iterator[None]:
    connection.execute("""
        CREATE TABLE load_node (id bigint PRIMARY KEY, props jsonb NOT NULL);
        CREATE INDEX ON load_node (((props -> 'val')::bigint));
        CREATE TABLE load_edge (src bigint NOT NULL, dst bigint NOT NULL);
        CREATE INDEX ON load_edge (src, dst);
        CREATE INDEX ON load_edge (dst, src)""")
    try:
        with connection.cursor().copy("COPY load_node FROM STDIN") as copy:
            for row in enumerate(map(json.dumps, people(nodes))):
                copy.write_row(row)
        connection.execute("VACUUM ANALYZE load_node")
        yield
    finally:
        connection.execute("DROP TABLE load_node, load_edge")


def copy_file(connection: Connection, file: Path, table: str) -> None:
    with connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv, HEADER)") as copy:
        copy.write(file.read_bytes())


def main() -> None:
    parser = argument_parser(__doc__, ontological=False)
    parser.add_argument("--nodes", type=int, default=50_000, help=f"each has {DEGREE} relationships")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    sizes = (arguments.nodes // 4, arguments.nodes)
    seconds = {}
    with (
        builtin_database(arguments.dsn) as dsn,
        engine_at(dsn) as engine,
        tempfile.TemporaryDirectory() as folder,
    ):
        file = Path(folder) / "knows.csv"
        for nodes in sizes:
            file.write_text("src,dst\n" + "".join(f"{a},{b}\n" for a, b in acquaintances(nodes)))
            contenders = {
                "LOAD CSV": partial(load_csv, engine, file, nodes),
                "hand-written SQL": partial(by_hand, engine.connection, file, nodes),
                "plain COPY": partial(plain_copy, engine.connection, file, nodes),
            }
            seconds[nodes] = medians(contenders, arguments.rounds)

    rows = []
    for nodes, times in seconds.items():
        ratio = times["LOAD CSV"] / times["hand-written SQL"]
        cells = [f"{each:.2f} s" for each in times.values()]
        rows.append([f"{nodes * DEGREE:,}", *cells, f"{ratio:.2f}×", verdict(ratio <= TARGET)])
    print_table(["relationships", *contenders, "LOAD CSV over SQL", f"at most {TARGET}×"], rows)
    small, large = (seconds[nodes]["LOAD CSV"] / nodes for nodes in sizes)
    print(
        f"\nAt four times the size, a relationship takes {large / small:.2f}× as long; "
        f"at most {LINEAR_TARGET}×: {verdict(large / small <= LINEAR_TARGET)}."
    )


if __name__ == "__main__":
    main()
