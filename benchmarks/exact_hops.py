"""One to three hops on Ontological or AGE: in exact mode, its own way, and in SQL by hand over its tables.

    python benchmarks/exact_hops.py DSN [--nodes 50000]

DSN is a database that has the extension. It gets exact mode's functions, and keeps the graph.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from harness import engine_at, print_table, verdict
from traversal_data import DEGREE, load_graph

from ontoshell.bench.command import BenchOptions, run_bench
from ontoshell.bench.results import read_result
from ontoshell.bench.suite import Question, Suite, Target, Variant
from ontoshell.config.settings import Settings
from ontoshell.engines.exact.functions import install_functions
from ontoshell.model.values import Parameters

EXACT, OWN, SQL = "exact mode", "own way", "SQL"
_SETTINGS = {"work_mem": "32MB", "random_page_cost": "1.1", "jit": "off"}
_MOST_TIMES_SQL = 2
_AGE_VAL = """agtype_access_operator(VARIADIC ARRAY[{}.properties, '"val"'::agtype])"""


class _Columns(NamedTuple):
    """How SQL by hand reads an extension's tables. `{}` is a node's alias."""

    src: str
    dst: str
    number: str
    is_start: str
    time_undirected: bool = True


_COLUMNS = {
    "Ontological": _Columns("src", "dst", "{}.p_val", "{}.p_val = $start"),
    # AGE's own undirected hop scans every relationship, for seconds.
    "Apache AGE": _Columns(
        "start_id", "end_id", f"{_AGE_VAL}::bigint", f"{_AGE_VAL} = $start::bigint::agtype", False
    ),
}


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
    starts = [{"start": arguments.nodes * fifth // 5} for fifth in range(5)]
    questions = tuple(_questions(_COLUMNS[engine.name], node, edge, starts))
    suite = Suite(f"{arguments.nodes:,} nodes of degree {DEGREE}", targets, questions, runs=100)
    with TemporaryDirectory() as scratch:
        output = Path(scratch, "result.json")
        if code := run_bench(suite, BenchOptions(output=output), Settings()):
            return code
        rows = []
        for question in read_result(output).questions:
            times = {cell.target: cell.timing.median for cell in question.cells}
            ratio = times[EXACT] / times[SQL]
            medians = (f"{times[name]:,.2f}" if name in times else "not run" for name in (EXACT, OWN, SQL))
            rows.append([question.name, *medians, f"{ratio:.2f}×", verdict(ratio <= _MOST_TIMES_SQL)])
    print_table(["median ms", EXACT, OWN, SQL, "exact ÷ SQL", "target"], rows)
    return 0


def _questions(columns: _Columns, node: str, edge: str, starts: Sequence[Parameters]) -> Iterator[Question]:
    src, dst = columns.src, columns.dst
    select = f"SELECT count(*), sum({columns.number.format('b')}) FROM {node} a"
    where = f"WHERE {columns.is_start.format('a')}"

    def question(name: str, pattern: str, sql: str, engines: tuple[str, ...]) -> Question:
        cypher = f"MATCH (a:P){pattern}(b:P) WHERE a.val = $start RETURN count(b) AS n, sum(b.val) AS total"
        variants = (Variant("cypher", "cypher", cypher, engines), Variant("by hand", "sql", sql, (SQL,)))
        return Question(name, variants, tuple(starts), same_plan=True)

    for hops in (1, 2, 3):
        steps = range(1, hops + 1)
        joins = (f"JOIN {edge} e{n} ON e{n}.{src} = {f'e{n - 1}.{dst}' if n > 1 else 'a.id'}" for n in steps)
        different = "".join(f" AND e{one}.id <> e{other}.id" for one, other in combinations(steps, 2))
        sql = f"{select} {' '.join(joins)} JOIN {node} b ON b.id = e{hops}.{dst} {where}{different}"
        yield question(f"{hops} hop{'s' * (hops > 1)}", "()".join(["-[:K]->"] * hops), sql, (EXACT, OWN))
    both_ways = (
        f"SELECT {dst} FROM {edge} WHERE {src} = a.id "
        f"UNION ALL SELECT {src} FROM {edge} WHERE {dst} = a.id AND {src} <> {dst}"
    )
    sql = f"{select}, LATERAL ({both_ways}) e (id) JOIN {node} b ON b.id = e.id {where}"
    yield question("1 hop, undirected", "-[:K]-", sql, (EXACT, OWN) if columns.time_undirected else (EXACT,))


if __name__ == "__main__":
    sys.exit(main())
