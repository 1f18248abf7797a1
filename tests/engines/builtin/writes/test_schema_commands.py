import random

import pytest


def test_indexes_and_constraints_are_made_shown_and_dropped(graph):
    assert graph.counters("CREATE INDEX FOR (p:P) ON (p.a, p.b)") == {"indexes-added": 1}
    assert graph.counters("CREATE CONSTRAINT one FOR ()-[r:R]-() REQUIRE r.k IS UNIQUE") == {
        "constraints-added": 1
    }
    graph("CREATE CONSTRAINT named FOR (p:P) REQUIRE p.name IS NOT NULL")
    assert graph("SHOW INDEXES YIELD name, entityType, labelsOrTypes, properties, owningConstraint") == [
        ("index_P_a_b", "NODE", ["P"], ["a", "b"], None),
        ("one", "RELATIONSHIP", ["R"], ["k"], "one"),
    ]
    assert graph("SHOW CONSTRAINTS YIELD name AS n, type WHERE n <> $n RETURN type", n="one") == [
        ("NODE_PROPERTY_EXISTENCE",)
    ]
    assert graph.run("SHOW CONSTRAINTS WHERE name = 'one'").columns[:3] == ("id", "name", "type")
    assert graph.counters("DROP INDEX index_P_a_b") == {"indexes-removed": 1}
    assert graph.counters("DROP CONSTRAINT one") == {"constraints-removed": 1}
    graph("DROP CONSTRAINT named")
    graph("CREATE (p:P)-[:R {k: 1}]->(p), (p)-[:R {k: 1}]->(p)")
    assert graph("SHOW INDEXES") == graph("SHOW CONSTRAINTS") == []


def test_the_old_spellings(graph):
    graph("CREATE INDEX ON :P(a)")
    graph("CREATE CONSTRAINT ON (p:P) ASSERT p.a IS UNIQUE")
    assert graph.counters("DROP INDEX ON :P(a)") == {"indexes-removed": 1}
    assert graph.counters("DROP CONSTRAINT ON (p:P) ASSERT p.a IS UNIQUE") == {"constraints-removed": 1}


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("CREATE INDEX one FOR (p:Q) ON (p.b)", "constraint one already exists"),
        ("CREATE INDEX FOR (p:P) ON (p.a)", "constraint one already does this"),
        ("DROP INDEX one", "DROP CONSTRAINT one"),
        ("DROP INDEX absent", "no index absent"),
        ("SHOW INDEXES YIELD colour", "labelsOrTypes"),
        ("CREATE CONSTRAINT FOR (p:P) REQUIRE p.same IS UNIQUE", 'two :P nodes have the same same, "x"'),
        ("CREATE CONSTRAINT FOR (p:P) REQUIRE p.b IS NOT NULL", "b is missing from 2 of the :P nodes"),
        ("CREATE (:P {a: 1.0})", "The constraint one forbids this: two :P nodes would have the same a, 1.0"),
        ("MATCH (p:P) SET p.a = 5", "constraint one"),
        ("CREATE (n {a: 1}) SET n:P", "constraint one"),
        ("MERGE (:P {a: 1, other: 1})", "constraint one"),
    ],
)
def test_refusals(graph, statement, words):
    graph("CREATE CONSTRAINT one FOR (p:P) REQUIRE p.a IS UNIQUE")
    graph("CREATE (:P {a: 1, same: 'x'}), (:P {a: 2, same: 'x'})")
    assert words in graph.error(statement).message
    assert graph.column("SHOW CONSTRAINTS YIELD name") == ["one"]
    assert graph.column("MATCH (n) RETURN n.a ORDER BY n.a") == [1, 2]


def test_if_exists_and_if_not_exists_change_nothing_and_say_so(graph):
    graph("CREATE INDEX i FOR (p:P) ON (p.a)")
    for statement in ("CREATE INDEX IF NOT EXISTS FOR (p:P) ON (p.a)", "DROP CONSTRAINT absent IF EXISTS"):
        result = graph.run(statement)
        assert result.counters == {} and "so nothing was" in result.notices[0]


@pytest.mark.parametrize("inside", [False, True])
def test_a_required_property_must_be_there_when_the_statement_ends(graph, inside):
    graph("CREATE CONSTRAINT k FOR (p:P) REQUIRE (p.a, p.b) IS NODE KEY")
    if inside:
        graph.sql("BEGIN")
    graph("CREATE (p:P {a: 1}) SET p.b = 2")
    for statement in ("CREATE (:P {a: 2})", "MATCH (p:P) REMOVE p.b"):
        assert (
            graph.error(statement).message == "The constraint k forbids this: all :P nodes must have a and b."
        )
    assert graph("MATCH (p:P) RETURN p.a, p.b") == [(1, 2)]


def test_a_rollback_undoes_a_constraint(graph):
    graph.sql("BEGIN")
    graph("CREATE CONSTRAINT one FOR (p:P) REQUIRE p.a IS UNIQUE")
    graph.end("ROLLBACK")
    assert graph.counters("CREATE (:P {a: 1}), (:P {a: 1})")["nodes-created"] == 2
    assert graph("SHOW CONSTRAINTS") == []


def test_a_value_too_long_for_its_index(graph):
    graph("CREATE INDEX FOR (p:P) ON (p.a)")
    assert (
        "too long"
        in graph.error("CREATE (:P {a: $text})", text=random.Random(0).randbytes(4000).hex()).message
    )


@pytest.mark.parametrize(
    "pattern",
    [
        "(p:P {n: 5})",
        "(p:P) WHERE p.n = 5",
        "(p:P) WHERE p.n > 2990",
        "(p:P) WHERE p.text >= 'v999'",
        "(p:P) WHERE p.text STARTS WITH 'v123'",
    ],
)
def test_filters_use_the_index(graph, pattern):
    graph("UNWIND range(1, 3000) AS i CREATE (:P {n: i, text: 'v' + i})")
    graph("CREATE INDEX FOR (p:P) ON (p.n)")
    graph("CREATE INDEX FOR (p:P) ON (p.text)")
    plan = graph.engine.explain(graph.name, f"MATCH {pattern} RETURN p.n", {}).plan
    assert "Index Cond" in str(plan) and "Seq Scan" not in str(plan)
