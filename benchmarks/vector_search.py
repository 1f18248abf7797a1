"""Recall and time of a vector index, against the true nearest neighbours.

The vectors are made up, to be like embeddings: they have few independent directions, gather round topics,
and carry some noise. The index is served in the way that the server allows, which the table names.
"""

import math
import random
import statistics
import time
from collections.abc import Iterator
from itertools import islice

from harness import argument_parser, builtin_database, engine_at, print_table, scratch_graph

from ontoshell.model.values import Node, Row, Value

Vector = tuple[float, ...]

NEIGHBOURS = 10
DIRECTIONS, TOPICS, NOISE = 64, 100, 0.6
BATCH = 500

INDEX = "CREATE VECTOR INDEX chunks FOR (n:Chunk) ON n.embedding OPTIONS {indexConfig: $config}"
SEARCH = f"CALL db.index.vector.queryNodes('chunks', {NEIGHBOURS}, $vector) YIELD node RETURN id(node)"


def unit_vectors(size: int) -> Iterator[Vector]:
    """Each number mixes two of the directions, and has nine decimal places."""
    draw = random.Random(0)
    mixes = [(*draw.choices(range(DIRECTIONS), k=2), draw.gauss(), draw.gauss()) for _ in range(size)]
    topics = [[draw.gauss() for _ in range(DIRECTIONS)] for _ in range(TOPICS)]
    noise = [draw.gauss(0, NOISE) for _ in range(1_000_000 + size)]  # Drawing 30 million would take long.
    while True:
        place = [centre + draw.gauss() for centre in draw.choice(topics)]
        start = draw.randrange(len(noise) - size)
        errors = noise[start : start + size]
        vector = [a * place[i] + b * place[j] + e for (i, j, a, b), e in zip(mixes, errors, strict=True)]
        scale = 1e9 / math.hypot(*vector)
        yield tuple([int(number * scale) / 1e9 for number in vector])


def nearest(vectors: list[Vector], query: Vector) -> set[int]:
    """Among unit vectors, the distance gives the same order as the cosine."""
    return set(sorted(range(len(vectors)), key=lambda at: math.dist(vectors[at], query))[:NEIGHBOURS])


def main() -> None:
    parser = argument_parser(__doc__, ontological=False)
    parser.add_argument("--vectors", type=int, default=20_000)
    parser.add_argument("--size", type=int, default=1536, help="numbers in a vector")
    parser.add_argument("--queries", type=int, default=50)
    arguments = parser.parse_args()
    source = unit_vectors(arguments.size)
    vectors, queries = list(islice(source, arguments.vectors)), list(islice(source, arguments.queries))

    with (
        builtin_database(arguments.dsn) as dsn,
        engine_at(dsn) as engine,
        scratch_graph(engine, "vectors") as graph,
    ):

        def timed(text: str, **parameters: Value) -> tuple[float, list[Row]]:
            started = time.perf_counter()
            rows = list(engine.run(graph, text, parameters))
            return time.perf_counter() - started, rows

        ids: list[int] = []
        with engine.writing(graph) as store:
            for at in range(0, len(vectors), BATCH):
                batch = vectors[at : at + BATCH]
                ids += store.create_nodes([Node(0, ("Chunk",), {"embedding": [*each]}) for each in batch])
        truths = [{ids[at] for at in nearest(vectors, query)} for query in queries]
        table: dict[Value, list[str]] = {}
        for config in ({"vector.dimensions": arguments.size}, {}):
            building, _ = timed(INDEX, config=config)
            ((provider,),) = timed("SHOW INDEXES YIELD indexProvider")[1]
            answers = [timed(SEARCH, vector=[*query]) for query in queries]
            recall = statistics.mean(
                len(truth & {id_ for (id_,) in found}) / NEIGHBOURS
                for truth, (_, found) in zip(truths, answers, strict=True)
            )
            median = statistics.median(seconds for seconds, _ in answers)
            table[provider] = [
                str(provider),
                f"{building:.0f} s",
                f"{recall:.3f}",
                f"{1000 * median:,.0f} ms",
            ]
            timed("DROP INDEX chunks")
            if provider == "exact-scan":  # Without pgvector, the dimensions change nothing.
                break
    print(f"{arguments.vectors:,} vectors of {arguments.size:,} numbers")
    print_table(("way", "building", f"recall at {NEIGHBOURS}", "a search, median"), list(table.values()))


if __name__ == "__main__":
    main()
