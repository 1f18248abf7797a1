"""Exporting rows of four scalars as jsonl, beside psql running the same compiled SQL.

Targets: at most 3× psql's time, under 80 MiB, and no more memory at ten times the rows. Both programs are
timed from start to exit, writing to a file. On Ontological the read is streamed, by --read-only.
"""

import random
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from harness import (
    ONTOSHELL,
    argument_parser,
    builtin_database,
    engine_at,
    medians,
    print_table,
    run_program,
    scratch_graph,
    verdict,
)

from ontoshell.postgres.launching import program
from ontoshell.tuning.tools.psql import psql_script

# Each :Item is returned once for each node of the second label, so that ten times the rows need no more data.
_QUERY = "MATCH (i:Item), (:{}) RETURN i.no AS no, i.name AS name, i.price AS price, i.sold AS sold"
_COPIES = {"Ten": 10, "Hundred": 100}
_MEMORY_NOISE = 1.05


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with builtin_database(arguments.dsn) as dsn:
        rows = [
            _measure(each, arguments.rows, arguments.rounds) for each in (dsn, arguments.ontological) if each
        ]
    print_table(
        ["engine", "rows", "ontoshell", "psql", "ratio", "memory", "at 10× the rows", "targets"], rows
    )
    return 0


def _measure(dsn: str, rows: int, rounds: int) -> list[str]:
    query = _QUERY.format("Ten")
    with engine_at(dsn) as engine, scratch_graph(engine, "export") as graph, TemporaryDirectory() as folder:
        engine.load(graph, _nodes(rows // _COPIES["Ten"]), [], lambda _: None)
        script, output = Path(folder, "export.sql"), Path(folder, "rows")
        script.write_text(psql_script(engine.compile(graph, query, {})), encoding="utf-8")
        ours = [ONTOSHELL, "connect", dsn, "--graph", graph, "--read-only", "--force", "--format=jsonl", "-c"]
        psql = [str(program("psql")), "-XAtq", "-v", "ON_ERROR_STOP=1", "-f", str(script), "-d", dsn]

        def export(command: list[str]) -> float:
            seconds = run_program(command, output).seconds
            with output.open("rb") as lines:
                if (written := sum(1 for _ in lines)) != rows:
                    raise SystemExit(f"{command[0]} wrote {written:,} rows, and not {rows:,}.")
            return seconds

        seconds = medians({"ours": lambda: export([*ours, query]), "psql": lambda: export(psql)}, rounds)
        memory, tenfold = (run_program([*ours, _QUERY.format(label)]).peak_mib for label in _COPIES)
    ratio = seconds["ours"] / seconds["psql"]
    met = ratio <= 3 and memory < 80 and tenfold <= memory * _MEMORY_NOISE
    times = [f"{value:.2f} s" for value in seconds.values()]
    return [
        engine.name,
        f"{rows:,}",
        *times,
        f"{ratio:.2f}×",
        f"{memory:.0f} MiB",
        f"{tenfold:.0f} MiB",
        verdict(met),
    ]


def _nodes(items: int) -> list[tuple[str, dict[str, Any]]]:
    chance = random.Random(4)
    nodes: list[tuple[str, dict[str, Any]]] = [
        ("Item", {"no": n, "name": f"item {n}", "price": chance.randrange(10_000) / 100, "sold": n % 3 == 0})
        for n in range(items)
    ]
    return nodes + [(label, {"no": n}) for label, copies in _COPIES.items() for n in range(copies)]


if __name__ == "__main__":
    sys.exit(main())
