"""Whether the time of a CREATE script grows in step with its size, as many statements and as a single one.

Each script is run by `ontoshell connect -f`, so its time includes start-up, parsing and the guard.
"""

import tempfile
from collections.abc import Callable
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

LINEAR_TARGET = 1.5  # the time for a megabyte, at full size over that at a quarter

NOTE = "a remark of the length that exports of real graphs tend to have, " * 2


def person(n: int) -> str:
    return f"CREATE (p{n}:Person {{id: {n}, name: 'person {n}', note: '{NOTE}'}})"


def many_statements(people: int) -> str:
    return "".join(f"{person(n)}-[:OWNS {{since: {n}}}]->(:Thing);\n" for n in range(people))


def one_statement(people: int) -> str:
    links = (f"CREATE (p{n})-[:KNOWS {{since: {n}}}]->(p{n * 7 % people})" for n in range(people))
    return "\n".join([*map(person, range(people)), *links])


def measure(dsn: str, script: Callable[[int], str], megabytes: float) -> tuple[float, float]:
    """Seconds, and the client's peak memory in MiB."""
    people = round(megabytes * 1e6 / len(script(1000)) * 1000)
    with (
        engine_at(dsn) as engine,
        scratch_graph(engine, "writes") as graph,
        tempfile.TemporaryDirectory() as folder,
    ):
        file = Path(folder) / "script.cypher"
        file.write_text(script(people))
        usage = run_program([ONTOSHELL, "connect", dsn, "--graph", graph, "-f", str(file)])
        made = list(engine.run(graph, "MATCH (:Person)-[r]->() RETURN count(r)", {}))
    assert made == [(people,)], made
    return usage


def main() -> None:
    parser = argument_parser(__doc__, ontological=False)
    parser.add_argument("--megabytes", type=float, default=10)
    arguments = parser.parse_args()

    sizes = (arguments.megabytes / 4, arguments.megabytes)
    rows = []
    with builtin_database(arguments.dsn) as dsn:
        for name, script in (("a statement a line", many_statements), ("one statement", one_statement)):
            (small, _), (large, peak) = (measure(dsn, script, size) for size in sizes)
            growth = large / small / 4
            cells = [f"{small:.1f} s", f"{large:.1f} s", f"{peak:.0f} MiB", f"{growth:.2f}×"]
            rows.append([name, *cells, verdict(growth <= LINEAR_TARGET)])
    header = ["script", *(f"{size:g} MB" for size in sizes), "peak memory", "time for a MB"]
    print_table([*header, f"at most {LINEAR_TARGET}×"], rows)


if __name__ == "__main__":
    main()
