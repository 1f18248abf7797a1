"""Random patterns on small random graphs agree with the naive matcher."""

import os
from collections import Counter
from functools import partial
from random import Random

import pytest

from ontoshell.engines.compiling import CompilingEngine
from tests.compiler.naive_matcher import (
    MIXED,
    Pattern,
    matches,
    random_edge,
    random_graph,
    random_node,
    random_pattern,
)
from tests.compiler.split_store import SplitStore

SEEDS = range(int(os.environ.get("ONTOSHELL_TEST_SEEDS", "4")))
QUERIES = 40
PATH = "[n IN nodes({0}) | n.key], [r IN relationships({0}) | r.key]"
ALWAYS = ("true", lambda nodes, edges: True)
PATH_CONDITIONS = {
    "length(p) > 1": lambda nodes, edges: len(edges) > 1,
    "length(p) <= 2": lambda nodes, edges: len(edges) <= 2,
    "none(n IN nodes(p) WHERE n.key = 1)": lambda nodes, edges: 1 not in nodes,
    "all(r IN relationships(p) WHERE r.key > 0)": lambda nodes, edges: 0 not in edges,
    "any(n IN nodes(p) WHERE n.key = 2)": lambda nodes, edges: 2 in nodes,
}


WORLDS = [(seed, ("plain", "typed", "retyped", "typed")[seed % 4]) for seed in SEEDS] + [
    (seed, "split") for seed in SEEDS[::4]
]


@pytest.fixture(params=WORLDS, ids=str)
def world(request, builtin):
    """A source of randomness, a graph, and a function that counts each row of a query on that graph."""
    seed, layout = request.param
    random = Random(f"{request.node.originalname} {seed}")
    graph = random_graph(random)
    builtin.run("default", graph.cypher(), {})
    if layout == "retyped":  # `mixed` gets a column, and then values that don't fit it
        builtin.run("default", "MATCH (n) SET n.mixed = 1", {})
    if layout in ("typed", "retyped"):
        builtin.refresh_statistics("default")
        assert builtin.store("default").graph.facts.typed
    if layout == "retyped":
        builtin.run("default", "MATCH (n) SET n.mixed = $values[n.key]", {"values": list(MIXED)})
    if layout == "split":
        store = SplitStore(builtin, "default")
        builtin._store_for_reads = lambda _: store
        builtin._run_read = partial(CompilingEngine._run_read, builtin)

    def ask(query):
        rows = builtin.run("default", query, {})
        return Counter(tuple(tuple(cell) if isinstance(cell, list) else cell for cell in row) for row in rows)

    return random, graph, ask


def names_in(*patterns):
    return sorted({node.name for pattern in patterns for node in pattern.nodes})


def keys_of(names):
    return ", ".join(f"{name}.key" for name in names)


def test_matches_and_their_paths(world):
    random, graph, ask = world
    for _ in range(QUERIES):
        patterns = [random_pattern(random, "abcd", longest) for longest in random.choice([[2], [3], [1, 1]])]
        text = ", ".join(f"p{at} = {pattern.cypher()}" for at, pattern in enumerate(patterns))
        query = f"MATCH {text} RETURN {', '.join(PATH.format(f'p{at}') for at in range(len(patterns)))}"
        expected = Counter(sum(paths, ()) for _, paths in matches(graph, patterns, {}))
        assert ask(query) == expected, query


def test_distinct_ends(world):
    random, graph, ask = world
    hops = [(0, 2), (0, None), (1, 1), (1, 2), (1, 3), (1, 20), (1, None), (2, 3), (2, None)]
    for _ in range(QUERIES):
        ends = (random_node(random, "a"), random_node(random, random.choice("abbb")))
        patterns = [Pattern(ends, (random_edge(random, hops),))]
        if random.random() < 0.3:
            patterns.append(random_pattern(random, "abc", 1))
        names, apart = names_in(*patterns), ends[1].name == "b" and random.random() < 0.3
        text = ", ".join(pattern.cypher() for pattern in patterns)
        condition, holds = random.choice(list(PATH_CONDITIONS.items())) if random.random() < 0.5 else ALWAYS
        query = f"MATCH p = {text} WHERE {'a <> b AND ' * apart}{condition} RETURN DISTINCT {keys_of(names)}"
        rows = [
            row
            for row, paths in matches(graph, patterns, {})
            if holds(*paths[0]) and not (apart and row["a"] == row["b"])
        ]
        assert ask(query) == Counter({tuple(row[name] for name in names) for row in rows}), query


def test_a_second_pattern_for_each_match(world):
    random, graph, ask = world
    for _ in range(QUERIES):
        first, second = random_pattern(random, "ab", 1), random_pattern(random, "abc")
        old, both = names_in(first), names_in(first, second)
        found = [
            (row, [more for more, _ in matches(graph, [second], row)])
            for row, _ in matches(graph, [first], {})
        ]
        barrier = random.choice(["", "WITH *", "WITH * LIMIT 10000", "WITH *, rand() AS unused"])
        start, text = f"MATCH {first.cypher()} {barrier}", second.cypher()
        match random.choice(["MATCH", "OPTIONAL MATCH", "COUNT", "EXISTS"]):
            case "COUNT":
                query = f"{start} RETURN {keys_of(old)}, COUNT {{ {text} }}"
                expected = [(*(row[name] for name in old), len(more)) for row, more in found]
            case "EXISTS":
                query = f"{start} WHERE NOT EXISTS {{ {text} }} RETURN {keys_of(old)}"
                expected = [tuple(row[name] for name in old) for row, more in found if not more]
            case clause:
                query = f"{start} {clause} {text} RETURN {keys_of(both)}"
                rows = [each for row, more in found for each in more or [row] * (clause != "MATCH")]
                expected = [tuple(map(row.get, both)) for row in rows]
        assert ask(query) == Counter(expected), query


def test_shortest_paths(world):
    random, graph, ask = world
    for _ in range(QUERIES // 2):
        edge = random_edge(random, [(0, None), (1, 2), (1, None), (1, None)])
        pattern = Pattern((random_node(random, "a"), random_node(random, "b")), (edge,))
        condition, holds = random.choice([ALWAYS, *PATH_CONDITIONS.items()])
        by_ends = {}
        for row, (path,) in matches(graph, [pattern], {}):
            if holds(*path) and (row["a"] != row["b"] or edge.hops[0] == 0):
                by_ends.setdefault((row["a"], row["b"]), []).append(path)
        shortest = Counter(
            path
            for paths in by_ends.values()
            for path in paths
            if len(path[1]) == min(len(edges) for _, edges in paths)
        )
        rest = f"({pattern.cypher()}) WHERE {condition} RETURN {PATH.format('p')}"
        assert ask(f"MATCH p = allShortestPaths{rest}") == shortest, rest
        single = ask(f"MATCH p = shortestPath{rest}")
        assert single <= shortest, rest
        assert sorted((nodes[0], nodes[-1]) for nodes, _ in single.elements()) == sorted(by_ends), rest
