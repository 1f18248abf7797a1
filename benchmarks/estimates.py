"""How close estimates come to the truth on three graphs, and whether the guard holds the right queries.

    python benchmarks/estimates.py [--ldbc FOLDER] [--northwind FOLDER] [--dsn DSN] [--ontological DSN]

The generated graph needs no folder. A graph is loaded where the database lacks it, so with --dsn and --truths
a second run is quick. A factor of error is the larger of estimate / actual and its inverse, with both counted
as at least 1. A query is cheap if it takes under a second, and slow if it takes over 20. Exits 1 if a target
is missed.
"""

import gc
import json
import math
import re
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import estimate_graphs
from harness import argument_parser, builtin_database, engine_at, print_table, verdict

from ontoshell.cli.main import _ALLOCATIONS_PER_COLLECTION
from ontoshell.engines.protocol import Engine
from ontoshell.model.assessment import Assessment, Thresholds
from ontoshell.model.errors import StatementError, TimedOut
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimator import Estimator

CHEAP_SECONDS, SLOW_SECONDS = 1, 20
LEAST_CORRELATION, LARGEST_NINETIETH, LARGEST_SHARE_HELD = 0.95, 3, 0.02


class Query(NamedTuple):
    text: str
    parameters: Parameters
    held_out: bool


class Truth(NamedTuple):
    rows: int | None  # None if it was stopped
    seconds: float


class Outcome(NamedTuple):
    query: Query
    truth: Truth
    assessment: Assessment
    seconds_to_estimate: float

    @property
    def is_held(self) -> bool:
        return not self.assessment.would_run


def queries_of(graph: str, ldbc: Path | None) -> list[Query]:
    lines = (Path(__file__).parent / "estimate_queries" / f"{graph}.cypher").read_text().splitlines()
    texts = [line for line in lines if not line.startswith("//")]
    cases: list[tuple[str, Parameters]] = [(text, {}) for text in texts]
    if graph == "ldbc" and ldbc:
        cases += ldbc_reads(ldbc.parent / "queries")
    return [Query(text, parameters, index % 3 == 2) for index, (text, parameters) in enumerate(cases)]


def ldbc_reads(folder: Path) -> Iterator[tuple[str, Parameters]]:
    """LDBC's own 21 reads, with the example values from the comment that heads each."""
    for path in sorted(folder.glob("interactive-[cs]*.cypher")):
        comment, text = path.read_text().split("*/", 1)
        pairs = [(name, value) for value, name in re.findall(r'(\d+|"[^"]*") AS (\w+)', comment)]
        pairs += re.findall(r":param (\w+): (\d+)", comment)
        yield text.strip(), {name: json.loads(value) for name, value in pairs}


def truth_of(engine: Engine, graph: str, query: Query) -> Truth:
    started = time.perf_counter()
    try:
        with engine.connection.transaction(force_rollback=True):
            engine.connection.execute(f"SET LOCAL statement_timeout = '{SLOW_SECONDS + 1}s'")
            with engine.run(graph, query.text, query.parameters) as result:
                return Truth(sum(map(len, result.batches)), time.perf_counter() - started)
    except TimedOut:
        return Truth(None, time.perf_counter() - started)


def measure(engine: Engine, graph: str, queries: list[Query], known: dict[str, Truth]) -> Iterator[Outcome]:
    """Leaves out what the engine refuses, or misreads so that it is held or gives another number of rows."""
    estimator = Estimator(Thresholds())
    estimator.assess(engine, graph, "MATCH (n)-->() RETURN n LIMIT 1", {}, engine_advice=False)  # imports
    for query in queries:
        started = time.perf_counter()
        assessment = estimator.assess(engine, graph, query.text, query.parameters, engine_advice=False)
        seconds = time.perf_counter() - started
        if not assessment.check.ok or any(finding.is_misreading for finding in assessment.warnings):
            continue
        key = f"{engine.name} {graph} {query.text}"
        try:
            known[key] = known.get(key) or truth_of(engine, graph, query)
        except StatementError:
            continue
        truth, right = Truth(*known[key]), Truth(*known.get(f"built-in {graph} {query.text}", known[key]))
        if None in (truth.rows, right.rows) or truth.rows == right.rows:
            yield Outcome(query, truth, assessment, seconds)


def factor(estimate: float, actual: float) -> float:
    ratio = max(1.0, estimate) / max(1.0, actual)
    return max(ratio, 1 / ratio)


def accuracy(pairs: list[tuple[float, float]]) -> tuple[float, float, float, float]:
    """The correlation of logarithms, then the median, 90th-percentile and worst factors."""
    estimates, actuals = ([math.log(max(1.0, each)) for each in side] for side in zip(*pairs, strict=True))
    factors = [factor(*pair) for pair in pairs]
    ninetieth = statistics.quantiles(factors, n=10, method="inclusive")[-1]
    return statistics.correlation(estimates, actuals), statistics.median(factors), ninetieth, max(factors)


def summary(outcomes: list[Outcome]) -> tuple[list[str], bool]:
    counted = [(each.assessment, each.truth.rows) for each in outcomes if each.truth.rows is not None]
    correlation, median, ninetieth, worst = accuracy([(a.estimated_rows or 0, rows) for a, rows in counted])
    planned = accuracy([(a.explained.plan["Plan"]["Plan Rows"], rows) for a, rows in counted if a.explained])
    slow = [each for each in outcomes if each.truth.seconds > SLOW_SECONDS]
    cheap = [each for each in outcomes if each.truth.seconds < CHEAP_SECONDS]
    unasked, held = sum(not each.is_held for each in slow), sum(each.is_held for each in cheap)
    cells = [str(len(outcomes)), f"{correlation:.3f}", f"{median:.2f}", f"{ninetieth:.2f}", f"{worst:,.1f}"]
    cells += [f"{planned[0]:.2f}, {planned[2]:,.0f}", f"{unasked} of {len(slow)}", f"{held} of {len(cheap)}"]
    is_accurate = correlation >= LEAST_CORRELATION and ninetieth <= LARGEST_NINETIETH
    return cells, is_accurate and not unasked and held < LARGEST_SHARE_HELD * len(cheap)


def latency(times: list[float]) -> str:
    figures = (statistics.median(times), statistics.quantiles(times, n=10)[-1], max(times))
    return ", ".join(f"{seconds * 1000:.0f}" for seconds in figures)


def list_each(outcomes: list[Outcome]) -> None:
    for query, truth, assessment, seconds in outcomes:
        rows = "stopped" if truth.rows is None else f"{truth.rows:,}"
        codes = " ".join(finding.code for finding in assessment.warnings)
        print(
            f"{rows:>11}{assessment.estimated_rows or 0:>13,.0f} rows {truth.seconds:6.2f} s, "
            f"estimated in {seconds * 1000:3.0f} ms {codes} | {' '.join(query.text.split())[:160]}",
            file=sys.stderr,
        )


def ensure_loaded(engine: Engine, graph: str, folder: Path | None, scale: int) -> str:
    name = graph if scale == 1 else f"{graph}_{scale}"
    if name not in engine.graphs():
        read = estimate_graphs.ldbc if graph == "ldbc" else estimate_graphs.northwind
        (read(folder).times(scale) if folder else estimate_graphs.skewed(scale)).load(engine, name)
    return name


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--ldbc", type=Path, metavar="FOLDER", help="LDBC SNB's cypher/test-data")
    parser.add_argument("--northwind", type=Path, metavar="FOLDER", help="Northwind's import")
    parser.add_argument("--truths", type=Path, metavar="FILE", help="keep true rows and times here")
    parser.add_argument("--each", action="store_true", help="list each query that is not held out")
    parser.add_argument("--scale", type=int, default=1, help="only time estimates, on graphs so much larger")
    arguments = parser.parse_args()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)  # as the command does
    folders = {"ldbc": arguments.ldbc, "northwind": arguments.northwind}
    graphs = {graph: folder for graph, folder in folders.items() if folder} | {"skewed": None}
    known = json.loads(arguments.truths.read_text()) if arguments.truths and arguments.truths.exists() else {}
    rows, all_met = [], True
    with builtin_database(arguments.dsn) as builtin:
        for dsn in filter(None, (builtin, arguments.ontological)):
            for graph, folder in graphs.items():
                with engine_at(dsn) as engine:
                    name = ensure_loaded(engine, graph, folder, arguments.scale)
                    queries = queries_of(graph, folder)
                    if arguments.scale > 1:
                        rows.append([engine.name, name, latency(list(times_of(engine, name, queries)))])
                        continue
                    outcomes = list(measure(engine, name, queries, known))
                if arguments.truths:
                    arguments.truths.write_text(json.dumps(known, indent=0))
                if arguments.each:
                    list_each([each for each in outcomes if not each.query.held_out])
                for part in (outcomes, [each for each in outcomes if each.query.held_out]):
                    cells, met = summary(part)
                    times = latency([each.seconds_to_estimate for each in part])
                    rows.append([engine.name, graph if part is outcomes else "held out", *cells, times])
                    all_met &= met or part is not outcomes
    header = ["queries", "correlation", "median factor", "90th percentile", "worst"]
    header += ["planner alone: correlation, 90th", "slow, unasked", "cheap, held"]
    print_table(["engine", "graph", *header * (arguments.scale == 1), "ms: median, 90th, worst"], rows)
    if arguments.scale == 1:
        print(f"\nTargets of accuracy and holding: {verdict(all_met)}")
    return 0 if all_met else 1


def times_of(engine: Engine, graph: str, queries: list[Query]) -> Iterator[float]:
    estimator = Estimator(Thresholds())
    estimator.assess(engine, graph, "MATCH (n)-->() RETURN n LIMIT 1", {}, engine_advice=False)
    for query in queries:
        started = time.perf_counter()
        if estimator.assess(engine, graph, query.text, query.parameters, engine_advice=False).check.ok:
            yield time.perf_counter() - started


if __name__ == "__main__":
    sys.exit(main())
