"""How close estimated rows come to actual rows, on the demo graph.

    python benchmarks/estimates.py [--dsn DSN] [--ontological DSN] [--each]

The built-in engine runs in a temporary embedded server unless --dsn names a database. The graph "demo" is
loaded where it is missing. A query's factor of error is the larger of estimate / actual and its inverse, with
an estimate below 1 counted as 1. Exits 1 if the built-in engine misses a target.
"""

import argparse
import math
import statistics
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from ontoshell.config.settings import Settings
from ontoshell.demo.loading import GRAPH, ensure_demo
from ontoshell.model.assessment import Thresholds
from ontoshell.session.database import Database
from ontoshell.tuning.estimator import Estimator

LEAST_CORRELATION = 0.9
LARGEST_MEDIAN_FACTOR = 2.0


class Outcome(NamedTuple):
    text: str
    actual: int
    estimates: dict[str, float]


class Accuracy(NamedTuple):
    correlation: float | None  # None if every estimate is the same
    median: float
    ninetieth: float
    worst: float


def factor(estimate: float, actual: float) -> float:
    ratio = max(1.0, estimate) / actual
    return max(ratio, 1 / ratio)


def accuracy(outcomes: list[Outcome], source: str) -> Accuracy:
    pairs = [(max(1.0, outcome.estimates[source]), outcome.actual) for outcome in outcomes]
    estimates, actuals = ([math.log(figure) for figure in side] for side in zip(*pairs, strict=True))
    factors = [factor(*pair) for pair in pairs]
    return Accuracy(
        statistics.correlation(estimates, actuals) if len(set(estimates)) > 1 else None,
        statistics.median(factors),
        statistics.quantiles(factors, n=10, method="inclusive")[-1],
        max(factors),
    )


def measure(dsn: str, queries: list[dict[str, Any]]) -> tuple[str, list[Outcome]]:
    outcomes = []
    with Database(dsn, Settings()) as database:
        ensure_demo(database)
        estimator = Estimator(Thresholds())
        with database.watcher.engine() as engine:
            for query in queries:
                text, parameters = query["text"], query.get("parameters", {})
                assessment = estimator.assess(engine, GRAPH, text, parameters, engine_advice=False)
                with engine.run(GRAPH, text, parameters) as result:
                    actual = sum(1 for _ in result)
                if not actual or assessment.explained is None or assessment.estimated_rows is None:
                    sys.exit(f"On {engine.name}, this query has no rows or no estimate: {text}")
                estimates = {
                    "ontoshell": assessment.estimated_rows,
                    "planner alone": assessment.explained.plan["Plan"]["Plan Rows"],
                }
                if verdict := engine.estimate(GRAPH, text):
                    estimates["bare og_estimate"] = verdict.estimated_rows
                outcomes.append(Outcome(text, actual, estimates))
            return engine.name, outcomes


def report(engine: str, outcomes: list[Outcome], each: bool) -> None:
    for source in outcomes[0].estimates:
        correlation, *factors = accuracy(outcomes, source)
        cells = [
            "none" if correlation is None else f"{correlation:.3f}",
            *(f"{each:,.2f}" for each in factors),
        ]
        print(f"| {engine} | {source} | {' | '.join(cells)} |")
    by_error = sorted(outcomes, key=lambda outcome: factor(outcome.estimates["ontoshell"], outcome.actual))
    for outcome in by_error if each else ():
        figures = "".join(f"{figure:>10,.0f}" for figure in (outcome.actual, *outcome.estimates.values()))
        print(f"{figures}  {outcome.text}", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--dsn", help="a database with the built-in engine")
    parser.add_argument("--ontological", metavar="DSN", help="a database with the extension")
    parser.add_argument("--each", action="store_true", help="list each query's actual and estimated rows")
    parser.add_argument("--queries", type=Path, default=Path(__file__).with_suffix(".toml"), metavar="FILE")
    arguments = parser.parse_args()
    queries = tomllib.loads(arguments.queries.read_text(encoding="utf-8"))["queries"]
    print(f"{len(queries)} queries, {sum('parameters' in query for query in queries)} with parameters\n")
    print("| engine | estimate | correlation of logs | median factor | 90th percentile | worst |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # as root, the server may have to run as another user
        engine, outcomes = measure(arguments.dsn or f"embedded:{folder}/server", queries)
    report(engine, outcomes, arguments.each)
    if arguments.ontological:
        report(*measure(arguments.ontological, queries), arguments.each)
    reached = accuracy(outcomes, "ontoshell")
    met = (reached.correlation or 0) >= LEAST_CORRELATION and reached.median <= LARGEST_MEDIAN_FACTOR
    targets = f"correlation {LEAST_CORRELATION} or more, median factor {LARGEST_MEDIAN_FACTOR:g} or less"
    print(f"\nTargets on the {engine} engine ({targets}): {'met' if met else 'MISSED'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
