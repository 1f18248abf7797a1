"""Small writes and loading, beside an earlier release's `ontoshell` program.

Each run has a new database on one throwaway server, and is timed from the program's start to its exit.
"""

import argparse
import csv
import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import ONTOSHELL, builtin_database, medians, print_table, run_program, verdict
from psycopg.conninfo import make_conninfo
from social_data import LABELS, SocialGraph

from ontoshell.postgres.connecting import connect

_INDEXES = "CREATE INDEX FOR (p:Person) ON (p.no); CREATE INDEX FOR (c:City) ON (c.name);\n"
_SHAPES = (
    "CREATE (:Person {{no: {no}, name: 'person {no}'}});",
    "MERGE (c:City {{name: 'city {no}'}});",
    "MATCH (p:Person {{no: {no}}}) SET p.name = 'renamed {no}';",
    "MATCH (p:Person {{no: {no}}}), (c:City {{name: 'city {no}'}}) CREATE (p)-[:LIVES_IN]->(c);",
)
_LOAD = """
CREATE CONSTRAINT FOR (p:Person) REQUIRE p.id IS UNIQUE;
LOAD CSV WITH HEADERS FROM 'people.csv' AS row
CREATE (:Person {id: toInteger(row.id), name: row.name, email: row.email, age: toInteger(row.age),
                 country: row.country, score: toFloat(row.score), active: toBoolean(row.active)});
LOAD CSV WITH HEADERS FROM 'knows.csv' AS row
MATCH (a:Person {id: toInteger(row.src)}), (b:Person {id: toInteger(row.dst)})
CREATE (a)-[:KNOWS {since: toInteger(row.since)}]->(b);
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="the command that runs the earlier release")
    parser.add_argument("--writes", type=int, default=10_000)
    parser.add_argument("--people", type=int, default=50_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    graph, programs = (
        SocialGraph(arguments.people),
        {"now": [ONTOSHELL], "then": shlex.split(arguments.release)},
    )
    lines = (shape.format(no=no) for no in range(arguments.writes // len(_SHAPES)) for shape in _SHAPES)
    scripts = {
        f"{arguments.writes:,} small writes": (_INDEXES + "\n".join(lines), 0.5),
        f"LOAD CSV of {graph.people:,} people and their friendships": (_LOAD, 1),
    }
    files = {
        "people": [tuple(LABELS["Person"]), *graph.nodes["Person"]],
        "knows": [("src", "dst", "since"), *graph.relationships["KNOWS"]],
    }
    rows = []
    with builtin_database() as dsn, TemporaryDirectory() as folder:
        for name, records in files.items():
            with Path(folder, f"{name}.csv").open("w", newline="") as file:
                csv.writer(file).writerows(records)
        for name, (text, target) in scripts.items():
            script = Path(folder, "script.cypher")
            script.write_text(text)
            runs = {when: partial(_seconds, program, dsn, script) for when, program in programs.items()}
            now, then = medians(runs, arguments.rounds).values()
            ratio = f"{now / then:.2f}×"
            rows.append(
                [name, f"{now:.1f} s", f"{then:.1f} s", ratio, f"{target}×: {verdict(now <= target * then)}"]
            )
    print_table(["script", "this version", "the release", "ratio", "target"], rows)


def _seconds(program: Sequence[str], server: str, script: Path) -> float:
    dsn = make_conninfo(server, dbname="timed")
    with connect(server) as admin:
        admin.execute("DROP DATABASE IF EXISTS timed WITH (FORCE)")
        admin.execute("CREATE DATABASE timed")
    run_program([*program, "init", dsn])
    return run_program([*program, "connect", dsn, "--allow", "large-create", "-f", str(script)]).seconds


if __name__ == "__main__":
    main()
