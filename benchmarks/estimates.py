"""How close estimated rows come to actual rows, on the demo graph.

    python benchmarks/estimates.py [--dsn DSN] [--ontological DSN] [--each] [--queries FILE]

The built-in engine runs in a temporary embedded server unless --dsn names a database. The graph "demo" is
loaded where it is missing. A query's factor of error is the larger of estimate / actual and its inverse, with
an estimate below 1 counted as 1. Exits 1 if the built-in engine misses a target.
"""

import math
import statistics
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from harness import argument_parser, builtin_database, print_table, verdict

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
                if engine.advisor and (verdict := engine.advisor.verdict(GRAPH, text)):
                    estimates["bare og_estimate"] = verdict.estimated_rows
                outcomes.append(Outcome(text, actual, estimates))
            return engine.name, outcomes


def table_rows(engine: str, outcomes: list[Outcome]) -> Iterator[list[str]]:
    for source in outcomes[0].estimates:
        correlation, *factors = accuracy(outcomes, source)
        shown = "none" if correlation is None else f"{correlation:.3f}"
        yield [engine, source, shown, *(f"{each:,.2f}" for each in factors)]


def list_each(engine: str, outcomes: list[Outcome]) -> None:
    print(f"{engine}: actual rows, then {', '.join(outcomes[0].estimates)}", file=sys.stderr)
    for outcome in sorted(outcomes, key=lambda each: factor(each.estimates["ontoshell"], each.actual)):
        figures = "".join(f"{figure:>10,.0f}" for figure in (outcome.actual, *outcome.estimates.values()))
        print(f"{figures}  {outcome.text}", file=sys.stderr)


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--each", action="store_true", help="list each query's actual and estimated rows")
    parser.add_argument("--queries", type=Path, default=Path(__file__).with_suffix(".toml"), metavar="FILE")
    arguments = parser.parse_args()
    queries = tomllib.loads(arguments.queries.read_text(encoding="utf-8-sig"))["queries"]
    with builtin_database(arguments.dsn) as dsn:
        measured = [measure(each, queries) for each in (dsn, arguments.ontological) if each]
    for engine, outcomes in measured if arguments.each else ():
        list_each(engine, outcomes)
    print(f"{len(queries)} queries, {sum('parameters' in query for query in queries)} with parameters")
    print_table(
        ["engine", "estimate", "correlation of logs", "median factor", "90th percentile", "worst"],
        [row for engine, outcomes in measured for row in table_rows(engine, outcomes)],
    )
    engine, outcomes = measured[0]
    reached = accuracy(outcomes, "ontoshell")
    met = (reached.correlation or 0) >= LEAST_CORRELATION and reached.median <= LARGEST_MEDIAN_FACTOR
    targets = f"correlation {LEAST_CORRELATION} or more, median factor {LARGEST_MEDIAN_FACTOR:g} or less"
    print(f"\nTargets on the {engine} engine ({targets}): {verdict(met)}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
