"""A write takes the same few SQL statements for any number of rows, and ends as if rows had taken turns."""

import random
from collections import Counter

import pytest

from ontoshell.engines.writing import dependence, merging
from ontoshell.engines.writing.run import Run

SET_BASED = [
    "MERGE (n:P {k: row.a})",
    "MERGE (n:P {k: row.a}) ON CREATE SET n.c = row.b, n:New ON MATCH SET n.m = coalesce(n.m, '') + row.b",
    "MERGE (n:P {k: row.a}) ON CREATE SET n += row",
    "MERGE (n {k: row.a}) ON CREATE SET n.k = row.a, n:P",
    "MATCH (m:P {k: row.b}) MERGE (n:Q {k: row.a}) ON CREATE SET n.c = m.k ON MATCH SET n.c = m.k",
    "MERGE (a:P {k: row.a}) MERGE (b:P {k: row.b}) MERGE (a)-[r:K {c: row.c}]->(b) ON MATCH SET r.n = row.a",
    "MERGE (a:P {k: row.a}) MERGE (b:P {k: row.b}) MERGE (a)-[:K]-(b)",
    "MERGE (a:P {k: row.a}) MERGE (a)-[:K]->(:Q {k: row.b})-[:L]->(:Q {k: row.c})",
    "MERGE (:P {k: row.a})-[:K]->(:P {k: row.b})",
    "FOREACH (k IN [row.a, row.b] | MERGE (n:P {k: k}) SET n.sum = coalesce(n.sum, 0) + row.c)",
    "FOREACH (k IN [row.a] | MERGE (a:P {k: k}) MERGE (b:P {k: row.b}) MERGE (a)-[:K]->(b))",
    "CALL (row) { MERGE (n:P {k: row.a}) SET n += row }",
    "CALL (row) { MATCH (a:P {k: row.a}) CREATE (a)-[:K]->(b:Q) SET b.k = row.b }",
    "CALL (row) { MATCH (a:P {k: row.a}) SET a.last = row.b RETURN a } SET a:Seen",
    "CALL (row) { MATCH (a:P) WHERE a.k < row.a WITH count(a) AS n CREATE (:Q {n: n, of: row.a}) }",
    "MATCH (a:P) CALL (*) { MATCH (b:P) WITH b ORDER BY (b.k + row.a) % 3 LIMIT 1 MERGE (a)-[:L]->(b) }",
    "CALL { WITH row MATCH (a:P) WITH row, max(a.k) AS k MATCH (a:P) SET a.x = k + row.a RETURN a } SET a:S",
]
IN_TURN = [
    "MERGE (:P {k: row.a})-[:K]-(:P {k: row.b})",
    "MATCH (a:P {k: row.a}), (b:P {k: row.b}) MERGE (a)-[:K]->(:Q)<-[:K]-(b)",
    "MATCH (a:P {k: row.a}), (b:P {k: row.b}), (c:P {k: row.c}) MERGE (a)-[:K]->(b)-[:L]->(c)",
    "MERGE (n:P {k: row.a}) ON MATCH SET n.k = row.b",
    "MERGE (n:P {k: row.a}) ON MATCH SET n += {k: row.b}",
    "WITH row, {k: row.b} AS map MERGE (n:P {k: row.a}) ON CREATE SET n += map",
    "MATCH (a:P {k: 0}) MERGE (a)-[:K]->(:Q {k: row.a}) ON CREATE SET a.x = row.b ON MATCH SET a.x = row.c",
    "CALL (row) { MATCH (a:P {k: row.a}), (b:P {k: row.b}) SET b.x = coalesce(a.x, 0) + 1 }",
    "CALL (row) { MERGE (a:P {k: row.a}) WITH a WHERE row.c = 0 DETACH DELETE a }",
    "MATCH (a:P {k: row.a}), (b:P {k: row.b}) FOREACH (_ IN [1] | REMOVE a:Head SET b:Head)",
    "MATCH (m:P {k: 0}) MERGE (n:Q {k: row.a}) ON CREATE SET m.x = row.b ON MATCH SET n.x = m.x",
    "CALL { MATCH (row:P {k: 0}), (b:P {k: 0}) SET b.x = coalesce(row.x, 0) + 1 }",
    "FOREACH (map IN [{k: row.b}] | MERGE (n:P {k: row.a}) SET n += map)",
    "FOREACH (k IN [row.a] | MERGE (:P {k: k}) MERGE (:P {k: row.b, c: row.c}))",
    "FOREACH (k IN [row.a] | CREATE (:Q {k: k, before: COUNT { (:Q) }}))",
]


def random_rows(seed, count):
    chance = random.Random(seed)
    return [
        {"a": chance.randrange(5), "b": chance.randrange(5), "c": chance.randrange(2)} for _ in range(count)
    ]


def outcome(graph, query, rows):
    """The counters, and the graph without its ids."""
    graph.sql("BEGIN")
    graph("CREATE (:P {k: 0})-[:K]->(:P {k: 1}), (:P {k: 2})")
    counters = graph.counters(f"UNWIND $rows AS row {query}", rows=rows)
    elements = graph(
        "MATCH (a) OPTIONAL MATCH (a)-[r]->(b) "
        "RETURN labels(a), properties(a), type(r), properties(r), labels(b), properties(b)"
    )
    graph.sql("ROLLBACK")
    return counters, Counter(map(repr, elements))


@pytest.mark.parametrize("query", SET_BASED + IN_TURN)
def test_the_result_is_that_of_one_row_at_a_time(graph, monkeypatch, query):
    samples = [random_rows(seed, 12) for seed in range(2)]
    together = [outcome(graph, query, rows) for rows in samples]
    for module, test in (
        (dependence, "_interact"),
        (dependence, "merges_interact"),
        (merging, "_may_interact"),
    ):
        monkeypatch.setattr(module, test, lambda *_: True)
    assert together == [outcome(graph, query, rows) for rows in samples]
    assert all(counters for counters, _ in together)


@pytest.mark.parametrize("query", SET_BASED)
def test_more_rows_take_no_more_statements(graph, monkeypatch, query):
    sent = []
    execute = Run.execute
    monkeypatch.setattr(Run, "execute", lambda run, *arguments: sent.append(1) or execute(run, *arguments))
    outcome(graph, query, random_rows(0, 200))
    assert len(sent) < 15
