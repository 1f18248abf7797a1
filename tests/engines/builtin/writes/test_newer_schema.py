"""Type constraints, kinds of index, names from parameters, and Memgraph's spellings."""

import pytest


@pytest.mark.parametrize("element", ["(n:T{})", "()-[n:T{}]->()"])
def test_a_type_constraint(graph, element):
    plain = element.format("")
    constraint = f"CREATE CONSTRAINT $name FOR {plain} REQUIRE n.k IS :: LIST<STRING NOT NULL> | INTEGER"
    graph(f"UNWIND [1, ['a'], [], null, 1.0] AS k CREATE {element.format(' {k: k}')}")
    assert "in 1 of the" in graph.error(constraint, name="typed").message
    graph(f"MATCH {plain} WHERE n.k IS :: FLOAT NOT NULL SET n.k = 2")
    assert graph.counters(constraint, name="typed") == {"constraints-added": 1}
    for bad in (f"CREATE {element.format(' {k: [1]}')}", f"MATCH {plain} SET n.k = 'a'"):
        assert "typed forbids this: k must be of the type" in graph.error(bad).message
    other = f"CREATE CONSTRAINT IF NOT EXISTS FOR {plain} REQUIRE n.k IS :: STRING"
    assert "gives that property the type" in graph.error(other).message
    ((type_, statement),) = graph("SHOW PROPERTY TYPE CONSTRAINTS YIELD propertyType, createStatement")
    assert type_ == "INTEGER | LIST<STRING NOT NULL>"
    assert graph("SHOW INDEXES") == graph("SHOW KEY CONSTRAINTS") == []
    graph("DROP CONSTRAINT $name", name="typed")
    assert graph(f"MATCH {plain} SET n.k = 'a' RETURN count(*)") == [(5,)]
    assert "in 5 of the" in graph.error(statement).message


def test_gaining_a_label_meets_its_type_constraint(graph):
    graph("CREATE CONSTRAINT FOR (n:T) REQUIRE n.k IS :: DATE")
    assert "of the type DATE" in graph.error("CREATE (n {k: 1}) SET n:T").message


@pytest.mark.parametrize("type_", ["MAP", "STRING NOT NULL", "LIST<STRING>", "ANY", "LIST<ANY NOT NULL>"])
def test_types_that_no_constraint_can_have(graph, type_):
    assert (
        "can't have the type" in graph.error(f"CREATE CONSTRAINT FOR (n:T) REQUIRE n.k IS :: {type_}").message
    )


def test_kinds_of_index_stand_side_by_side(graph):
    for kind in ("TEXT", "RANGE", "POINT"):
        graph(f"CREATE {kind} INDEX $name FOR (n:T) ON (n.k)", name=kind.lower())
    assert "already does this" in graph.error("CREATE TEXT INDEX FOR (n:T) ON (n.k)").message
    assert graph("SHOW TEXT INDEXES YIELD name, type") == [("text", "TEXT")]
    graph("DROP INDEX ON :T(k)")
    assert graph.column("SHOW INDEXES YIELD name") == ["point", "text"]
    assert "must be a string" in graph.error("DROP INDEX $name", name=1).message


def test_memgraphs_schema_statements(graph):
    for statement in (
        "CREATE INDEX ON :`A`",
        "CREATE EDGE INDEX ON :`T`",
        "CREATE EDGE INDEX ON :`T`(`w`)",
        "CREATE CONSTRAINT ON (u:`A`) ASSERT EXISTS (u.`x`)",
        "CREATE CONSTRAINT ON (u:`A`) ASSERT u.`x`, u.`y` IS UNIQUE",
        "CREATE CONSTRAINT ON (u:`A`) ASSERT u.`x` IS TYPED INTEGER",
        "DROP INDEX ON :`A`",
    ):
        graph(statement)
    assert graph("SHOW INDEXES YIELD entityType, properties") == [
        ("RELATIONSHIP", ["w"]),
        ("NODE", ["x", "y"]),
    ]
    assert len(graph("SHOW CONSTRAINTS")) == 3
