"""Everyday queries on a social graph with hubs: the built-in engine beside typed SQL, Ladybug and AGE.

    pip install -e '.[benchmarks]'
    python benchmarks/social.py                         10,000 and 100,000 people
    python benchmarks/social.py --people 10000 --only IC --age DSN

Loaded graphs are kept for the next run: in the cache folder, or in the databases that are named.
"""

import re
import sys
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from harness import argument_parser, engine_at
from social_data import SocialGraph
from social_loading import load_builtin, load_tables
from social_peers import Age, Ladybug
from social_report import BUILTIN, SQL, print_report

from ontoshell.bench.results import result_json
from ontoshell.bench.running import Contender, run_suite
from ontoshell.bench.suite import Question, Suite, Target, Variant
from ontoshell.config.folders import cache_folder
from ontoshell.config.settings import Settings
from ontoshell.model.values import Parameters
from ontoshell.postgres.embedded import EmbeddedServer
from ontoshell.session.database import Database

SIZES = (10_000, 100_000)

# The embedded server's own, for every PostgreSQL.
_SETTINGS = {"work_mem": "32MB", "random_page_cost": "1.1", "jit": "off"}
_TIMEOUT = 60


def main() -> int:
    parser = argument_parser(__doc__, ontological=False)
    parser.add_argument("--age", metavar="DSN", help="also measure this database, which can have Apache AGE")
    parser.add_argument("--age-timeout", type=float, default=5, metavar="SECONDS")
    parser.add_argument("--no-ladybug", action="store_true")
    parser.add_argument("--people", type=int, action="append", help="a size; repeatable")
    parser.add_argument("--only", default="", metavar="PATTERN", help="questions whose name matches")
    parser.add_argument("--runs", type=int, default=7, help="rounds; a slow variant stops sooner")
    parser.add_argument("--cache", type=Path, default=cache_folder() / "benchmarks", metavar="DIR")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    results = {}
    with _database(arguments.dsn, arguments.cache) as dsn:
        for graph in map(SocialGraph, sorted(arguments.people or SIZES)):
            with engine_at(dsn) as engine:
                load_builtin(engine, graph)
                load_tables(engine.connection, graph)
            peers: list[Contender] = (
                [] if arguments.no_ladybug else [Ladybug(arguments.cache, graph, _TIMEOUT)]
            )
            if arguments.age:
                peers.append(Age(arguments.age, graph, arguments.age_timeout, _SETTINGS))
            targets = (
                Target(BUILTIN, dsn, graph.name, _SETTINGS),
                Target(SQL, dsn, graph.name, {**_SETTINGS, "search_path": graph.name}),
            )
            asked = _questions(graph, [peer.record.name for peer in peers], arguments.only)
            suite = Suite(f"{graph.people:,} people", targets, tuple(asked), arguments.runs, timeout=_TIMEOUT)
            result = run_suite(suite, Settings(), lambda _: None, lambda _: None, peers)
            (arguments.cache / f"{graph.name}.json").write_text(result_json(result))
            results[graph.people] = result
    print_report(results)
    return 0 if all(question.verified for each in results.values() for question in each.questions) else 1


@contextmanager
def _database(dsn: str | None, cache: Path) -> Iterator[str]:
    if dsn:
        yield dsn
        return
    with EmbeddedServer(cache / "server") as server:
        with Database(server.conninfo, Settings()) as database:
            database.initialise()
        yield server.conninfo


def _questions(graph: SocialGraph, peers: Sequence[str], only: str) -> Iterator[Question]:
    people = [graph.people * percent // 100 for percent in (1, 10, 40, 90)]
    params: dict[str, tuple[Parameters, ...]] = {
        "people": tuple({"id": n} for n in people),
        "emails": tuple({"email": f"user{n}@example.org"} for n in people),
        "hubs": ({"id": 0}, {"id": 5}),
        "pairs": ({"a": 0, "b": people[3]}, {"a": 5, "b": people[2]}),
    }
    listed = tomllib.loads(Path(__file__).with_name("social_questions.toml").read_text(encoding="utf-8"))
    for name, each in listed.items():
        if re.search(only, name):
            texts = {
                BUILTIN: each["cypher"],
                **{peer: each.get(peer.lower(), each["cypher"]) for peer in peers},
            }
            variants = [Variant(target, "cypher", text, (target,)) for target, text in texts.items() if text]
            variants.append(Variant(SQL, "sql", each["sql"], (SQL,)))
            yield Question(name, tuple(variants), params.get(each.get("params"), ({},)))


if __name__ == "__main__":
    sys.exit(main())
