"""What the guard adds to a script of small writes in a few repeated shapes. Target: at most 30%.

Two sessions run such a script on a graph each, taking turns by the hundred. One asks the guard as batch mode
does; the other is handed a passing verdict. The second line takes the disk out of every commit, which leaves
the guard less to hide behind.
"""

import sys
import time
from collections.abc import Callable

from harness import argument_parser, builtin_database, engine_at, print_table, scratch_graph, verdict

from ontoshell.config.settings import Settings
from ontoshell.model.assessment import Assessment
from ontoshell.model.results import Check
from ontoshell.session.database import Database
from ontoshell.session.guard import Verdict
from ontoshell.session.options import SessionOptions
from ontoshell.session.session import Session

_SHAPES = (
    "CREATE (:Person {{no: {no}, name: 'person {no}'}})",
    "MERGE (c:City {{name: 'city {no}'}})",
    "MATCH (p:Person {{no: {no}}}) SET p.name = 'renamed {no}'",
    "MATCH (p:Person {{no: {no}}}), (c:City {{name: 'city {no}'}}) CREATE (p)-[:LIVES_IN]->(c)",
)
_INDEXES = ("CREATE INDEX FOR (p:Person) ON (p.no)", "CREATE INDEX FOR (c:City) ON (c.name)")
_TURN = 100


def main() -> int:
    parser = argument_parser(__doc__)
    parser.add_argument("--writes", type=int, default=10_000)
    arguments = parser.parse_args()
    with builtin_database(arguments.dsn) as builtin:
        rows = [
            _measure(dsn, arguments.writes, synchronous_commit)
            for dsn in filter(None, (builtin, arguments.ontological))
            for synchronous_commit in ("on", "off")
        ]
    print_table(["engine", "writes", "synchronous_commit", "guarded", "unguarded", "added", "target"], rows)
    return 0


def _measure(dsn: str, writes: int, synchronous_commit: str) -> list[str]:
    with (
        engine_at(dsn) as engine,
        scratch_graph(engine, "guarded") as first,
        scratch_graph(engine, "unguarded") as second,
        Database(dsn, Settings()) as database,
    ):
        guarded, unguarded = (_prepared(database, graph, synchronous_commit) for graph in (first, second))
        with_guard = without = 0.0
        for start in range(0, writes, _TURN):
            # The two scripts differ in their numbers, or one would find its texts parsed by the other.
            with_guard += _run(guarded, guarded.judge, start, 100_000)
            without += _run(unguarded, lambda text: _passed(unguarded, text), start, 200_000)
    added = with_guard / without - 1
    times = [f"{with_guard:.1f} s", f"{without:.1f} s"]
    return [engine.name, f"{writes:,}", synchronous_commit, *times, f"{added:.0%}", verdict(added <= 0.3)]


def _prepared(database: Database, graph: str, synchronous_commit: str) -> Session:
    session = Session(database, SessionOptions(graph))
    session.change_setting("synchronous_commit", synchronous_commit)
    for text in (*(shape.format(no=0) for shape in _SHAPES), *_INDEXES):
        session.run(_passed(session, text)).close()
    return session


def _passed(session: Session, text: str) -> Verdict:
    return Verdict(Assessment(text, Check(write=True)), (), None, text, session.graph, {})


def _run(session: Session, judge: Callable[[str], Verdict], start: int, first_number: int) -> float:
    texts = [
        _SHAPES[n % len(_SHAPES)].format(no=first_number + n // len(_SHAPES))
        for n in range(start, start + _TURN)
    ]
    started = time.perf_counter()
    for text in texts:
        with session.run(judge(text)) as result:
            if not result.counters:
                raise SystemExit(f"This changed nothing: {text}")
    return time.perf_counter() - started


if __name__ == "__main__":
    sys.exit(main())
