"""One to three hops on Ontological: in exact mode, its own way, and in hand-written SQL over its tables.

    python benchmarks/exact_hops.py DSN [--nodes 50000]

DSN is a database that has the extension. It gets exact mode's functions, and keeps the graph.
"""

import argparse
import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import engine_at, print_table, verdict
from traversal_data import DEGREE, load_graph

from ontoshell.bench.command import BenchOptions, run_bench
from ontoshell.bench.results import read_result
from ontoshell.bench.suite import Question, Suite, Target, Variant
from ontoshell.config.settings import Settings
from ontoshell.engines.exact.functions import install_functions

EXACT, OWN, SQL = "exact mode", "own way", "SQL"
_SETTINGS = {"work_mem": "32MB", "random_page_cost": "1.1", "jit": "off"}
_MOST_TIMES_SQL = 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dsn", metavar="DSN")
    parser.add_argument("--nodes", type=int, default=50_000)
    arguments = parser.parse_args()
    graph = f"traversal_{arguments.nodes}"
    with engine_at(arguments.dsn) as engine:
        install_functions(engine.connection)
        load_graph(engine, graph, arguments.nodes)
        store = engine.store(graph)
        node, edge = store.node_tables("P")[0].relation, store.relationship_tables("K")[0].relation
    targets = tuple(
        Target(name, arguments.dsn, graph, _SETTINGS, name == EXACT) for name in (EXACT, OWN, SQL)
    )
    questions = tuple(_questions(node, edge, arguments.nodes))
    suite = Suite(f"{arguments.nodes:,} nodes of degree {DEGREE}", targets, questions, runs=100)
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "result.json")
        if code := run_bench(suite, BenchOptions(output=output), Settings()):
            return code
        rows = []
        for question in read_result(output).questions:
            times = {cell.target: cell.timing.median for cell in question.cells}
            ratio = times[EXACT] / times[SQL]
            medians = (f"{times[name]:,.2f}" for name in (EXACT, OWN, SQL))
            rows.append([question.name, *medians, f"{ratio:.2f}×", verdict(ratio <= _MOST_TIMES_SQL)])
    print_table(["median ms", EXACT, OWN, SQL, "exact ÷ SQL", "target"], rows)
    return 0


def _questions(node: str, edge: str, nodes: int) -> Iterator[Question]:
    starts = tuple({"start": nodes * fifth // 5} for fifth in range(5))
    for hops in (1, 2, 3):
        pattern = "()".join(["-[:K]->"] * hops)
        cypher = f"MATCH (a:P {{val: $start}}){pattern}(b:P) RETURN count(b) AS n, sum(b.val) AS total"
        steps = range(1, hops + 1)
        joins = (f"JOIN {edge} e{n} ON e{n}.src = {f'e{n - 1}.dst' if n > 1 else 'a.id'}" for n in steps)
        different = "".join(f" AND e{one}.id <> e{other}.id" for one, other in combinations(steps, 2))
        sql = (
            f"SELECT count(*), sum(b.p_val) FROM {node} a {' '.join(joins)} "
            f"JOIN {node} b ON b.id = e{hops}.dst WHERE a.p_val = $start{different}"
        )
        variants = (Variant("cypher", "cypher", cypher, (EXACT, OWN)), Variant("by hand", "sql", sql, (SQL,)))
        yield Question(f"{hops} hop{'s' * (hops > 1)}", variants, starts, same_plan=True)


if __name__ == "__main__":
    sys.exit(main())
