"""Dynamic labels, types and keys; MERGE that reads its own pattern; and SET in the order of its rows."""

import pytest

GRAPH = "CREATE (:A:B {k: 1})-[:T]->(:A {k: 2})-[:U]->({k: 3})"
ALL = "MATCH (n) RETURN n.k, labels(n) ORDER BY n.k"


@pytest.mark.parametrize(
    ("pattern", "keys"),
    [
        ("(n:$('A'))", [1, 2]),
        ("(n:$(['A', 'B']))", [1]),
        ("(n:$any(['B', 'C']))", [1]),
        ("(n:!$($name))", [1, 2, 3]),
        ("(n:A&!$('B'))", [2]),
        ("(n:$([]))", [1, 2, 3]),
        ("(n:$any([]))", []),
        ("()-[:$($name)]->(n)", [2]),
        ("()-[:!$($name)]->(n)", [3]),
        ("({k: 1})-[:$any(['T', 'U'])*]->(n)", [2, 3]),
        ("({k: 1}) (()-[:$($name)]->(:$('A')))+ (n)", [2]),
        ("(m)-->(n:$(labels(m)[0]))", [2]),
        ("(n) WHERE [n][0]:$('B')", [1]),
    ],
)
def test_matching(graph, pattern, keys):
    graph(GRAPH)
    assert graph(f"MATCH {pattern} RETURN n.k ORDER BY n.k", name="T") == [(key,) for key in keys]


def test_each_row_creates_with_its_own_names_and_keeps_its_place(graph):
    assert graph(
        "UNWIND [[1, 'X', 'T'], [2, ['Y', 'Z'], 'U'], [3, 'X', 'T'], [4, [], 'V']] AS row "
        "CREATE (n:P:$(row[1]) {k: row[0]})-[r:$(row[2]) {w: row[0]}]->(n) "
        "RETURN n.k, labels(n), type(r), r.w"
    ) == [(1, ["P", "X"], "T", 1), (2, ["P", "Y", "Z"], "U", 2), (3, ["P", "X"], "T", 3), (4, ["P"], "V", 4)]
    assert graph("MATCH (n:X)-[:T]->() RETURN count(*)") == [(2,)]


def test_merge_finds_what_an_earlier_row_made(graph):
    graph("UNWIND [['A', 'B'], 'C', 'A', 'C'] AS l MERGE (n:$(l)) ON CREATE SET n.k = size(l), n:$('New')")
    assert graph(ALL) == [(1, ["C", "New"]), (2, ["A", "B", "New"])]


def test_set_and_remove(graph):
    graph(GRAPH)
    graph("MATCH (n) SET n:$('L' + n.k):$([]), n['p' + n.k] = n.k REMOVE n:$(['A']), n['p' + 2]")
    graph("MATCH (n {k: 3}) FOREACH (key IN ['x', 'y', 'x'] | SET n[key] = coalesce(n[key], 0) + 1)")
    assert graph("MATCH (n) RETURN labels(n), properties(n) ORDER BY n.k") == [
        (["B", "L1"], {"k": 1, "p1": 1}),
        (["L2"], {"k": 2}),
        (["L3"], {"k": 3, "p3": 3, "x": 2, "y": 1}),
    ]
    assert graph("MATCH (n:Absent) SET n:$(n.x) CREATE (m:$(n.x)) RETURN n, m") == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("UNWIND ['A', null] AS l CREATE (:$(l))", "cannot be null"),
        ("CREATE (:$(''))", "cannot be empty"),
        ("UNWIND ['A', 1] AS l CREATE (:$(l))", "needs a string"),
        ("CREATE ()-[:$(['A', 'B'])]->()", "exactly one type"),
        ("CREATE (n) SET n[null] = 1", "cannot be null"),
        ("CREATE (n {l: 'A'}), (:$(n.l))", "its own clause"),
        ("MERGE (a:Q {x: 1})-[:T]->(:Q {x: a.y})", "spells out"),
    ],
)
def test_faults_leave_nothing(graph, text, words):
    assert words in graph.error(text).message
    assert graph(ALL) == []


def test_merge_reads_its_own_pattern(graph):
    pattern = "(a:Q {x: i})-[r:T {w: a.x * 10}]->(b:Q {x: a.x + 1})"
    merge = f"UNWIND [1, 2, 1] AS i MERGE {pattern} RETURN a.x, r.w, b.x"
    assert graph(merge) == graph(merge) == [(1, 10, 2), (2, 20, 3), (1, 10, 2)]
    assert graph("MATCH (n) RETURN count(*)") == [(4,)]


@pytest.mark.parametrize("element", ["(t:T{})", "()-[t:T{}]->()"])
def test_a_row_may_take_the_unique_value_that_an_earlier_one_gave_up(graph, element):
    graph(f"CREATE CONSTRAINT FOR {element.format('')} REQUIRE t.pos IS UNIQUE")
    graph(f"UNWIND range(1, 9) AS i CREATE {element.format(' {pos: i}')}")
    every = f"MATCH {element.format('')} WITH t ORDER BY t.pos"
    assert graph.run(f"{every} DESC SET t.pos = t.pos + 1").counters == {"properties-set": 9}
    assert "the same pos" in graph.error(f"{every} SET t.pos = t.pos / 2").message
    assert graph(f"{every} RETURN collect(t.pos)") == [([*range(2, 11)],)]
