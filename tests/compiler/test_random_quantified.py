"""Random quantified patterns and selectors agree with the naive matcher."""

from collections import Counter

from tests.compiler.naive_matcher import Pattern, matches, random_edge, random_group, random_node
from tests.compiler.test_random_patterns import ALWAYS, PATH, PATH_CONDITIONS, QUERIES, keys_of, names_in
from tests.compiler.test_random_patterns import world as world

HOPS = [None, None, (0, 1), (0, None), (1, 2), (1, None), (1, None), (2, None)]


def random_path(random, names, prefix="g"):
    steps = [
        random_group(random, f"{prefix}{at}") if random.random() < 0.6 else random_edge(random, HOPS)
        for at in range(random.choice([1, 1, 1, 2, 2, 3]))
    ]
    return Pattern(
        tuple(random_node(random, random.choice(names)) for _ in range(len(steps) + 1)), tuple(steps)
    )


def test_paths_through_groups(world):
    random, graph, ask = world
    for _ in range(QUERIES):
        patterns = [random_path(random, "abcdef", prefix) for prefix in random.choice(["g", "g", "gh"])]
        text = ", ".join(f"p{at} = {pattern.cypher()}" for at, pattern in enumerate(patterns))
        query = f"MATCH {text} RETURN {', '.join(PATH.format(f'p{at}') for at in range(len(patterns)))}"
        assert ask(query) == Counter(sum(paths, ()) for _, paths in matches(graph, patterns, {})), query


def test_a_groups_variables_are_lists(world):
    random, graph, ask = world
    for _ in range(QUERIES // 2):
        group = random_group(random, "g")
        pattern = Pattern((random_node(random, "a"), random_node(random, "b")), (group,))
        width, second = len(group.inner.edges), group.inner.nodes[1].name
        # An end of the whole pattern is not yet known while the group is walked towards it.
        text = pattern.cypher().replace(" WHERE ", f" WHERE {second}.key <= b.key AND ", 1)
        selector = random.choice(["", "ANY 1000"])
        expected = Counter(
            (nodes[0:-1:width], nodes[1::width])
            for _, ((nodes, _),) in matches(graph, [pattern], {})
            if all(key <= nodes[-1] for key in nodes[1::width])
        )
        query = f"MATCH {selector} {text} RETURN [n IN gx | n.key], [n IN {second} | n.key]"
        assert ask(query) == expected, query


def test_distinct_ends_of_groups(world):
    random, graph, ask = world
    for _ in range(QUERIES):
        pattern = random_path(random, "abc")
        names = names_in(pattern)
        query = f"MATCH {pattern.cypher()} RETURN DISTINCT {keys_of(names)}"
        found = {tuple(row[name] for name in names) for row, _ in matches(graph, [pattern], {})}
        assert ask(query) == Counter(found), query


def test_selectors(world):
    random, graph, ask = world
    for _ in range(QUERIES):
        pattern, count = random_path(random, "abcdefgh"), random.choice([1, 1, 2, 3])
        condition, holds = random.choice([ALWAYS] * 5 + list(PATH_CONDITIONS.items()))
        by_ends = {}
        for _, (path,) in matches(graph, [pattern], {}):
            if holds(*path):
                by_ends.setdefault((path[0][0], path[0][-1]), []).append(path)
        rest = f"(p = {pattern.cypher()} WHERE {condition})" if condition != "true" else pattern.cypher()
        rest = f"{rest} RETURN {PATH.format('q')}"
        in_groups = Counter(
            path
            for paths in by_ends.values()
            for path in paths
            if len(path[1]) in sorted({len(edges) for _, edges in paths})[:count]
        )
        assert ask(f"MATCH q = SHORTEST {count} GROUPS {rest}") == in_groups, (count, rest)
        shortest = ask(f"MATCH q = SHORTEST {count} {rest}")
        assert shortest <= in_groups, (count, rest)
        lengths = [
            (*ends, n) for ends, paths in by_ends.items() for n in sorted(len(e) for _, e in paths)[:count]
        ]
        assert sorted((n[0], n[-1], len(e)) for n, e in shortest.elements()) == sorted(lengths), (count, rest)
