"""Importing a million relationships from CSV, against hand-written SQL, and then a dump and a restore."""

import random
import tempfile
import time
from pathlib import Path

from harness import (
    ONTOSHELL,
    argument_parser,
    builtin_database,
    engine_at,
    print_table,
    run_program,
    scratch_graph,
    verdict,
)

from ontoshell.engines.protocol import Engine

ENDS = ("--type", "KNOWS", "--from", "Person.id=source", "--to", "Person.id=target")

# Plain typed tables, with the three indexes that a relationship type has.
TABLES = """
    CREATE TABLE bench_person (id bigint PRIMARY KEY, key bigint UNIQUE);
    CREATE TABLE bench_knows (id bigserial PRIMARY KEY, src bigint, dst bigint, props jsonb);
    CREATE INDEX ON bench_knows (src, dst) INCLUDE (id);
    CREATE INDEX ON bench_knows (dst, src) INCLUDE (id);
    INSERT INTO bench_person SELECT n, n FROM generate_series(0, {last}) n;
    ANALYZE bench_person;
    CREATE TEMPORARY TABLE bench_rows (source bigint, target bigint, since bigint)"""
LOAD = """
    ANALYZE bench_rows;
    INSERT INTO bench_knows (src, dst, props)
    SELECT a.id, b.id, jsonb_build_object('since', since)
    FROM bench_rows JOIN bench_person a ON a.key = source JOIN bench_person b ON b.key = target;
    ANALYZE bench_knows"""


def hand_written(engine: Engine, file: Path, people: int) -> float:
    connection = engine.connection
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        connection.execute(TABLES.format(last=people - 1))
        started = time.perf_counter()
        with cursor.copy("COPY bench_rows FROM STDIN (FORMAT csv, HEADER)") as copy:
            copy.write(file.read_bytes())
        connection.execute(LOAD)
        return time.perf_counter() - started


def measure(dsn: str, folder: Path, people: int, relationships: int) -> list[list[str]]:
    with (
        engine_at(dsn) as engine,
        scratch_graph(engine, "imported") as graph,
        scratch_graph(engine, "restored") as copy,
    ):
        importing = [ONTOSHELL, "import", dsn, "--graph", graph]
        run_program([*importing, str(folder / "people.csv"), "--label", "Person", "--key", "id"])
        runs = {"import": run_program([*importing, str(folder / "knows.csv"), *ENDS])}
        seconds = runs["import"].seconds
        if engine.name == "built-in":
            by_hand = hand_written(engine, folder / "knows.csv", people)
            target = f"{seconds / by_hand:.1f}× SQL's {by_hand:.1f} s; 3×: {verdict(seconds <= 3 * by_hand)}"
        else:
            target = f"120 s: {verdict(seconds < 120)}"
        runs["dump"] = run_program([ONTOSHELL, "dump", dsn, "--graph", graph], folder / "dump")
        runs["restore"] = run_program([ONTOSHELL, "restore", dsn, str(folder / "dump"), "--graph", copy])
        for each in (graph, copy):
            with engine.run(each, "MATCH ()-[r:KNOWS]->() RETURN count(r)", {}) as result:
                assert [tuple(row) for row in result] == [(relationships,)]
        if engine.name == "Ontological":
            faults = engine.connection.execute("SELECT * FROM og_check_integrity()").rowcount
            target += f"; {faults} integrity faults"
        return [
            [
                engine.name,
                name,
                f"{usage.seconds:.1f}",
                f"{usage.peak_mib:.0f}",
                target if name == "import" else "",
            ]
            for name, usage in runs.items()
        ]


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--age", metavar="DSN", help="also measure this database with Apache AGE")
    parser.add_argument("--relationships", type=int, default=1_000_000)
    arguments = parser.parse_args()
    people, draw = arguments.relationships // 10, random.Random(1).randrange
    with tempfile.TemporaryDirectory() as name, builtin_database(arguments.dsn) as builtin:
        folder = Path(name)
        (folder / "people.csv").write_text("id,name\n" + "".join(f"{n},Person {n}\n" for n in range(people)))
        rows = (f"{draw(people)},{draw(people)},{draw(1990, 2025)}\n" for _ in range(arguments.relationships))
        (folder / "knows.csv").write_text("source,target,since\n" + "".join(rows))
        for dsn in filter(None, [builtin, arguments.ontological, arguments.age]):
            figures = measure(dsn, folder, people, arguments.relationships)
            print_table(["engine", "command", "seconds", "peak MiB", "target"], figures)


if __name__ == "__main__":
    main()
