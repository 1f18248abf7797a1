"""Hops, scans and reach on the built-in engine, in hand-written SQL and, given a DSN, on Ontological.

    python benchmarks/traversal.py                  5,000 and 50,000 nodes of degree 20
    python benchmarks/traversal.py --gate           what CI runs: 5,000 nodes, against the committed baseline
    python benchmarks/traversal.py --nodes 5000 --runs 3 --reason TEXT \\
        --save-baseline benchmarks/traversal-baseline.json

A database that is named keeps the graphs, so that a second run need not load them again. If an
engine answers wrongly, that question is void for all and the exit code is 1; run without it for the others.
"""

import re
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import argument_parser, builtin_database, engine_at, print_table, verdict
from traversal_data import DEGREE, load_graph, load_tables
from traversal_questions import BUILTIN, ONTOLOGICAL, SQL, questions

from ontoshell.bench.command import BenchOptions, run_bench
from ontoshell.bench.results import BenchResult, Status, read_result
from ontoshell.bench.suite import Suite, Target
from ontoshell.cli.arguments import add_bench_options
from ontoshell.config.settings import Settings
from ontoshell.model.errors import OntoshellError

SCALES = (5_000, 50_000)
BASELINE = Path(__file__).with_name("traversal-baseline.json")

# The same for every target, whatever its server's defaults.
_SETTINGS = {"work_mem": "32MB", "random_page_cost": "1.1", "jit": "off"}
# The most that the built-in engine may take: a factor of the hand-written SQL's time, plus milliseconds.
_NEAR_SQL = (2, 0.3)
_TARGETS = {"1 hop": _NEAR_SQL, "2 hops": _NEAR_SQL, "3 hops": _NEAR_SQL, "property scan": _NEAR_SQL}
_TARGETS["reach in 6 hops"] = (1, 0)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--nodes", type=int, action="append", help="a scale; repeatable")
    parser.add_argument("--only", default="", metavar="PATTERN", help="questions whose name matches")
    parser.add_argument("--runs", type=int, default=100, help="rounds; a slow variant stops sooner")
    parser.add_argument("--gate", action="store_true", help="the small scale, gated on answers and pages")
    add_bench_options(parser)
    arguments = parser.parse_args()
    options = BenchOptions.from_arguments(arguments)
    scales = arguments.nodes or SCALES
    if arguments.gate:
        options = replace(options, compare_baseline=BASELINE, no_latency_gate=True)
        scales, arguments.runs = SCALES[:1], 3
    if len(scales) > 1 and (options.compare_baseline or options.save_baseline):
        parser.error("a baseline is for one scale; choose it with --nodes")
    codes = []
    with builtin_database(arguments.dsn) as dsn, TemporaryDirectory() as scratch:
        for nodes in scales:
            suite = _prepared_suite(nodes, dsn, arguments.ontological)
            asked = tuple(
                question for question in suite.questions if re.search(arguments.only, question.name)
            )
            suffix = f"-{nodes}" if len(scales) > 1 else ""
            output = _suffixed(options.output or Path(scratch, "result.json"), suffix)
            files = replace(
                options, output=output, markdown=options.markdown and _suffixed(options.markdown, suffix)
            )
            codes.append(run_bench(replace(suite, questions=asked, runs=arguments.runs), files, Settings()))
            if not arguments.gate:
                _print_summary(read_result(output))
    return max(codes)


def _prepared_suite(nodes: int, dsn: str, ontological: str | None) -> Suite:
    name = f"traversal_{nodes}"
    targets = [Target(BUILTIN, dsn, name, _SETTINGS), Target(SQL, dsn, name, _SETTINGS)]
    with engine_at(dsn) as engine:
        load_tables(engine.connection, name, nodes)
        load_graph(engine, name, nodes)
    if ontological:
        targets.append(Target(ONTOLOGICAL, ontological, name, _SETTINGS))
        with engine_at(ontological) as engine:
            load_graph(engine, name, nodes)
    engines = tuple(target.name for target in targets if target.name != SQL)
    title = f"Traversal: {nodes:,} nodes of degree {DEGREE}"
    return Suite(title, tuple(targets), tuple(questions(name, nodes, engines)), timeout=30)


def _suffixed(path: Path, suffix: str) -> Path:
    return path.with_stem(path.stem + suffix)


def _print_summary(result: BenchResult) -> None:
    """A line a question. An engine is judged by the slower of its ways to ask."""
    rows = []
    for question in result.questions:
        shown: dict[str, list[str]] = {BUILTIN: [], SQL: [], ONTOLOGICAL: []}
        times: dict[str, list[float]] = {BUILTIN: [], SQL: [], ONTOLOGICAL: []}
        right = next(cell.answers for cell in question.cells if cell.target == SQL)
        for cell in question.cells:
            timed = cell.status is Status.OK
            wrong = cell.status is Status.VOID and question.mismatches and cell.answers != right
            untimed = "wrong answer" if wrong else cell.status
            shown[cell.target].append(f"{cell.timing.median:,.2f}" if timed else untimed)
            times[cell.target] += [cell.timing.median] if timed else []
        ratio = target = ""
        if shown[BUILTIN] and len(times[BUILTIN]) == len(shown[BUILTIN]) and times[SQL]:
            ours, by_hand = max(times[BUILTIN]), times[SQL][0]
            ratio = f"{ours / by_hand:.2f}×"
            if limit := _TARGETS.get(question.name):
                ahead = limit != _NEAR_SQL or all(ours < theirs for theirs in times[ONTOLOGICAL])
                target = verdict(ours <= limit[0] * by_hand + limit[1] and ahead)
        rows.append([question.name, *(" / ".join(each) for each in shown.values()), ratio, target])
    print(f"\n{result.suite}. Median ms; two figures are inline / WHERE, or jsonb / typed columns.")
    print_table(["question", BUILTIN, SQL, ONTOLOGICAL, "built-in ÷ SQL", "target"], rows)
    print()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OntoshellError as error:
        sys.exit(error.message)
