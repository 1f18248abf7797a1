import random

import pytest

from ontoshell.cypher.text import quote_name
from ontoshell.model.errors import ConnectionFailed, StatementError
from ontoshell.model.schema import IndexInfo, Link, PropertyInfo
from ontoshell.model.values import Temporal
from tests.support.sessions import kill_backend

LONG = random.Random(0).randbytes(1000).hex()


@pytest.mark.parametrize(
    "name",
    ["직원", "a'b\"c`d\\", "100%s $1 $$", "{} [bold]\x1b\n", "NULL", LONG[:500]],
    ids=lambda name: name[:9],
)
def test_any_text_can_be_a_name(graph, name):
    graph.engine.create_graph(name)
    graph.name, n = name, quote_name(name)
    graph(f"CREATE CONSTRAINT {n} FOR (x:{n}) REQUIRE x.{n} IS NODE KEY")
    graph(f"UNWIND range(1, 30) AS i MERGE (x:{n} {{{n}: 'v' + i}}) CREATE (x)-[:{n} {{{n}: i}}]->(:Plain)")
    graph(f"MATCH (x:{n} {{{n}: 'v1'}})-[r:{n}]->(y) SET r.{n} = r.{n} + 1, y.{n} = 0, y:{n} REMOVE x:{n}")
    assert graph(f"MATCH (x)-[r:{n}]->(y:{n}) RETURN labels(y), type(r), properties(r)") == [
        (["Plain", name], name, {name: 2})
    ]
    assert graph.engine.schema(name).label(name).count == 30
    assert graph.sql(
        "SELECT count(*) FROM pg_statistic_ext WHERE stxrelid = $1::regclass", graph.tables.labels[name]
    ) == [(2,)]
    graph.assert_whole()


def test_names_that_differ_little_are_different_labels(graph):
    labels = ["a", "A", "a ", "가", "나", "x" * 100, "x" * 101, LONG * 10]
    graph("CREATE " + ", ".join(f"(:{quote_name(label)} {{at: {at}}})" for at, label in enumerate(labels)))
    assert [graph.column(f"MATCH (n:{quote_name(label)}) RETURN n.at") for label in labels] == [
        [at] for at in range(8)
    ]


def test_a_type_name_has_a_limit(graph):
    assert graph.column(f"CREATE ()-[r:`{LONG}`]->() RETURN type(r)") == [LONG]
    assert "2,000 bytes" in graph.error(f"CREATE ()-[:`{LONG}x`]->()").message


def test_graphs_are_apart_and_dropping_one_leaves_nothing(graph):
    count = "SELECT count(*) FROM pg_class WHERE relnamespace = 'ontoshell'::regnamespace"
    graph("CREATE (:P)")
    before = graph.sql(count)
    graph.engine.create_graph("apart")
    graph.engine.run("apart", "CREATE INDEX FOR (p:P) ON (p.k)", {})
    graph.engine.run("apart", "CREATE (:P)-[:K]->(:P)", {})
    assert graph.column("MATCH (n:P) RETURN count(n)") == [1]
    with pytest.raises(StatementError, match="already exists"):
        graph.engine.create_graph("apart")
    graph.engine.drop_graph("apart")
    assert graph.sql(count) == before
    with pytest.raises(ConnectionFailed, match=r'no graph "apart": choose one of ".*:graphs create apart'):
        graph.engine.run("apart", "CREATE ()", {})


def test_a_session_follows_what_another_does_to_the_graph(graph, new_session):
    other, count = new_session(), "MATCH (n:P) RETURN count(n)"
    assert graph.column(count) == [0]
    other("CREATE (:P)")
    assert graph.column(count) == [1]
    other.engine.drop_graph(graph.name)
    other.engine.create_graph(graph.name)
    assert graph.column(count) == [0]
    graph("CREATE (:P), (:P)")
    assert other.column(count) == [2]


def test_a_graph_made_in_a_transaction_goes_with_its_rollback(graph):
    graph.sql("BEGIN")
    graph.engine.create_graph("passing")
    assert graph.engine.run("passing", "CREATE (:P)-[:K]->()", {}).counters["nodes-created"] == 2
    graph.end("ROLLBACK")
    assert "passing" not in graph.engine.graphs()


def test_a_label_whose_nodes_were_rolled_back_is_not_listed(graph):
    graph.sql("BEGIN")
    graph("CREATE (:P)-[:K]->()")
    graph.end("ROLLBACK")
    schema = graph.engine.schema(graph.name)
    assert (schema.labels, schema.types, graph("CALL db.labels()")) == ((), (), [])


def test_a_side_connection_that_was_lost_is_opened_again(graph):
    others = "SELECT pid FROM pg_stat_activity WHERE datname = current_database()"
    before = set(graph.sql(others))
    graph.sql("BEGIN")
    graph("CREATE (:P)")
    ((side,),) = set(graph.sql(others)) - before
    kill_backend(graph.conninfo, side)
    assert graph.counters("CREATE (:Q)")["nodes-created"] == 1


def test_the_schema_of_a_small_graph_is_exact(graph):
    graph(
        "CREATE (a:P:Q {name: 'a', mixed: 1, born: date('2000-01-01')}), "
        "(b:P {mixed: 'x', tags: [1], w: 1.0}), "
        "(a)-[:K {since: 1}]->(b), (b)-[:K]->(b), (b)-[:K]->()"
    )
    graph("CREATE CONSTRAINT one FOR (p:P) REQUIRE p.name IS UNIQUE")
    schema = graph.engine.schema(graph.name)
    assert (schema.node_count, schema.sampled) == (3, False)
    assert [(label.name, label.count) for label in schema.labels] == [("P", 2), ("Q", 1)]
    assert [(each.name, each.type) for each in schema.label("P").properties] == [
        ("born", "DATE"),
        ("mixed", ""),
        ("name", "STRING"),
        ("tags", "LIST"),
        ("w", "FLOAT"),
    ]
    assert schema.type("K").properties == (PropertyInfo("since", "INTEGER"),)
    assert set(schema.type("K").links) == {Link("P", "P", 2), Link("Q", "P", 1), Link("P", None, 1)}
    assert schema.indexes == (IndexInfo("one", "P", ("name",), unique=True),)


def test_the_schema_of_a_large_graph_is_near(graph, monkeypatch):
    monkeypatch.setattr("ontoshell.engines.table_sizes._COUNTED_PAGES", 50)
    graph("UNWIND range(1, 8000) AS i CREATE (:P {i: i})-[:K]->(:Q)")
    schema = graph.engine.schema(graph.name)
    assert schema.sampled
    assert schema.label("P").count == pytest.approx(8000, rel=0.3)
    assert schema.type("K").links == (Link("P", "Q", schema.type("K").count),)
    graph.sql("BEGIN")
    graph("MATCH (p:P) DETACH DELETE p")
    assert [label.name for label in graph.engine.schema(graph.name).labels] == ["Q"]


def test_loading(graph):
    day, progress = Temporal("date", "2020-01-02"), []
    nodes = [("P", {"k": 1, "gone": None}), ("Q", {"day": day, "text": "a\tb\\\n"}), ("P", {"w": [2.0]})]
    graph.engine.load(graph.name, nodes, [(2, "K", 1, {"w": 1})], progress.append)
    assert graph.column("MATCH (n) RETURN properties(n) ORDER BY id(n)") == [
        {"k": 1},
        nodes[1][1],
        nodes[2][1],
    ]
    assert graph("MATCH (a:P)-[r:K]->(:Q) RETURN a.w, r.w") == [([2.0], 1)]
    assert progress == sorted(progress) and progress[-1] == 4
    with pytest.raises(StatementError, match="cannot be stored"):
        graph.engine.load(graph.name, [("P", {}), ("P", {"map": {}})], [], progress.append)
    assert graph.engine.schema(graph.name).node_count == 3


def test_an_index_definition_gives_cypher_and_sql_to_the_same_effect(graph):
    graph("CREATE (:`a b`)")
    definitions = """
        SELECT split_part(regexp_replace(pg_get_indexdef(indexrelid), '.* ON ', ''), ' WHERE ', 1)
        FROM pg_index WHERE indrelid = $1::regclass ORDER BY 1"""
    definition, made = graph.engine.index_definition(graph.name, "a b", "k'"), []
    for statements, run in ((definition.sql, graph.sql), ([definition.cypher], graph)):
        graph.sql("BEGIN")
        for statement in statements:
            run(statement)
        made.append(graph.sql(definitions, graph.tables.labels["a b"]))
        graph.end("ROLLBACK")
    assert made[0] == made[1] and len(made[0]) == 3
