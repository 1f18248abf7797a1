"""Typed properties and end labels make reads plain SQL, and never change an answer or refuse a write."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from ontoshell.engines.builtin.storage.giving_way import Upkeep
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node
from ontoshell.postgres.connecting import connect
from ontoshell.tuning.plans.tree import pages_touched
from tests.support.servers import wait_until

PEOPLE = """
    UNWIND range(1, 600) AS i
    CREATE (:P {i: i, s: 'p' + i, f: i / 4.0, b: i % 2 = 0})-[:R {i: i}]->(:Q)"""
TOTAL = "MATCH (p:P) RETURN sum(p.i)"
ENDS = "MATCH (:P)-[:R]->(:Q) RETURN count(*)"


def sql_of(graph, query):
    return graph.engine.compile(graph.name, query, {}).sql


def analyze(graph):
    graph.engine.refresh_statistics(graph.name)


@pytest.fixture
def people(graph):
    graph(PEOPLE)
    assert graph(TOTAL) == [(180300,)] and graph(ENDS) == [(600,)]
    assert "props" not in sql_of(graph, TOTAL) and "_l" not in sql_of(graph, ENDS)
    return graph


@pytest.mark.parametrize(
    "write",
    [
        "CREATE (:P {i: 0.5})",
        "MATCH (p:P {i: 1}) SET p.i = 1.5",
        "MATCH (p:P {i: 1}) SET p += {i: 1.5}",
        "CREATE (q:Q {i: 0.5}) WITH q SET q:P",
    ],
)
def test_a_value_of_another_type_from_another_session(people, new_session, write):
    other = new_session()
    other.sql("BEGIN")
    other(write)
    assert (other(TOTAL), people(TOTAL)) == ([(180300.5,)], [(180300,)])
    other.end("COMMIT")
    assert people(TOTAL) == [(180300.5,)]


def test_a_commit_between_compiling_and_running_in_a_transaction(people, new_session, monkeypatch):
    other, started = new_session(), people.engine._started
    writes = ["CREATE (:P {i: 0.5})"]

    def overtaken(*arguments):
        while writes:
            other(writes.pop())
        return started(*arguments)

    monkeypatch.setattr(people.engine, "_started", overtaken)
    people.sql("BEGIN")
    assert people(TOTAL) == [(180300.5,)]
    people.end("COMMIT")


def test_the_writing_store_and_relationships(people):
    with people.engine.writing(people.name) as store:
        store.create_nodes([Node(0, ("P",), {"i": 0.5})])
    people("MATCH ()-[r:R {i: 1}]->() SET r.i = 'one'")
    assert people(TOTAL) == [(180300.5,)]
    assert people("MATCH ()-[r:R]->() RETURN min(r.i), max(r.i)") == [("one", 600)]


@pytest.mark.parametrize(("usual", "odd"), [("1", "1.0"), ("1.5", "1"), ("'1'", "1"), ("true", "'true'")])
def test_each_type_of_a_relationships_property_notices_another(graph, usual, odd):
    graph(f"CREATE ()-[:R {{v: {usual}}}]->(), ()-[:R]->()")
    analyze(graph)
    graph("CREATE ()-[:R]->()")
    assert graph.tables.facts.typed_property(graph.tables.types["R"], "v")
    graph(f"CREATE ()-[:R {{v: {odd}}}]->()")
    stored = graph.column("MATCH ()-[r:R]->() RETURN r.v ORDER BY id(r)")
    assert repr(stored) == repr(graph.column(f"UNWIND [{usual}, null, null, {odd}] AS v RETURN v"))


def test_a_fact_returns_with_a_rollback_or_once_the_data_is_mended(people):
    people.sql("BEGIN")
    people("CREATE (:P {i: 'x'})-[:R]->(:Other)")
    assert "props" in sql_of(people, TOTAL)
    people.end("ROLLBACK")
    assert "props" not in sql_of(people, TOTAL)
    people("CREATE (:P {i: 'x', odd: true})-[:R]->(:Other)")
    people("MATCH (p:P {odd: true}) REMOVE p:P")
    people("MATCH (p {odd: true}) DETACH DELETE p")
    analyze(people)
    assert "props" not in sql_of(people, TOTAL) and "_l" not in sql_of(people, ENDS)
    assert people(ENDS) == [(600,)]


def test_ends_that_lack_or_lose_a_label(people, new_session):
    first, second = new_session(), new_session()
    first.sql("BEGIN")
    second.sql("BEGIN")
    first("MATCH (p:P {i: 1}) CREATE (p)-[:R]->(:Other), (p)-[:NEW]->(:Q), (:P {i: 'x'})")
    second("MATCH (p:P {i: 1}) REMOVE p:P CREATE (:Q)-[:R]->(:Other), (:P {i: 'y'})")  # Neither waits.
    first.end("COMMIT")
    second.end("COMMIT")
    for _ in range(2):
        assert people(ENDS) == [(599,)]
        assert people("MATCH (:P)-[:NEW]->() RETURN count(*)") == [(0,)]
        assert people("MATCH (a {i: 1})-[:R]->() RETURN count(*)") == [(2,)]
        analyze(people)


def test_overflow_is_an_error_and_odd_floats_are_kept(people):
    assert people.error("MATCH (p:P) RETURN max(p.i * 9223372036854775807)").kind == "IntegerOverflow"
    assert people("MATCH (p:P {i: 600}) RETURN p.f * 1e308, p.f / 0") == [(float("inf"),) * 2]
    people("CREATE (:P {i: 0, f: -0.0}), (:P {i: -1, f: 0.0 / 0.0})")
    assert repr(people.column("MATCH (p:P) WHERE p.i < 1 RETURN p.f ORDER BY p.i")) == "[nan, -0.0]"
    assert people("MATCH (p:P) WHERE p.f > 149.9 RETURN p.i") == [(600,)]


def test_float_arithmetic_on_columns_at_the_limits(graph):
    floats = [0.0, 5e-324, 1e-200, -1.5, 1e150, -1e200, 1.7976931348623157e308]
    maps = [{"f": f, "i": i} for f in floats for i in (0, -3, 2**63 - 1)]
    graph("UNWIND $maps AS map CREATE (n:P) SET n = map", maps=maps)
    pairs = [("a.f", "b.f"), ("a.f", "b.i"), ("a.i", "b.f"), ("a.f", "0"), ("a.f", "1e308"), ("0.0", "b.i")]
    items = ", ".join(f"{left} {op} {right}" for left, right in pairs for op in "+-*/")
    query = f"MATCH (a:P), (b:P) RETURN {items} ORDER BY id(a), id(b)"
    plain = repr(graph(query))
    analyze(graph)
    assert "props" not in sql_of(graph, query) and repr(graph(query)) == plain


def test_large_values_are_not_read_by_a_filter_beside_them(graph):
    graph("UNWIND range(1, 200) AS i CREATE (:D {year: i, embedding: [x IN range(1, 500) | rand()]})")
    query = "MATCH (d:D) WHERE d.year > 190 RETURN count(*)"
    plan = graph.engine.explain(graph.name, query, {}, analyze=True).plan
    assert graph(query) == [(10,)] and pages_touched(plan) < 20


def test_a_graph_that_was_dropped_and_made_again(people, new_session):
    other = new_session()
    other.engine.drop_graph(other.name)
    other.engine.create_graph(other.name)
    other("CREATE (:P {i: 7})")
    assert people(TOTAL) == [(7,)]


def test_indexes_serve_sorting_and_patterns_with_no_label(people):
    people("CREATE CONSTRAINT FOR (p:P) REQUIRE p.i IS UNIQUE")
    people("CREATE (:Q {i: 5.0}), (:Q {i: $long})", long=Random(0).randbytes(9000).hex())
    unlabelled = "MATCH (n {i: 5}) RETURN labels(n)[0] AS label ORDER BY label"
    assert people.column(unlabelled) == ["P", "Q"]
    for query in ("MATCH (p:P) RETURN p.s ORDER BY p.i DESC LIMIT 2", unlabelled):
        assert "Seq Scan" not in str(people.engine.explain(people.name, query, {}).plan)


def test_upkeep_neither_waits_nor_makes_others_wait(people, new_session):
    other, table, connection = new_session(), people.tables.labels["P"], people.engine.connection
    with connect(people.conninfo) as watcher, ThreadPoolExecutor(1) as pool:
        upkeep = Upkeep(connection, lambda: watcher)
        sleeping = pool.submit(
            upkeep.alone, table, "ACCESS EXCLUSIVE", lambda: connection.execute("SELECT pg_sleep(600)")
        )
        is_asleep = "SELECT FROM pg_stat_activity WHERE pid = $1 AND wait_event = 'PgSleep'"
        wait_until(lambda: other.sql(f"SELECT EXISTS ({is_asleep})", connection.backend_pid)[0][0])
        other.sql("BEGIN")
        other("CREATE (:P)")
        assert sleeping.result() is False
        assert upkeep.alone(table, "ACCESS EXCLUSIVE", pytest.fail) is False
        other.end("COMMIT")


VALUES = {
    "i": [-2, 0, 1, 3, 2**53 + 1],
    "f": [-1.5, 0.0, 1.0, 2.5, 1e300],
    "s": ["", "a", "ab", "B", "É"],
    "b": [True, False],
    "mixed": [1, 1.0, 2.5, "a", True, [1]],
}
OPERANDS = ["1", "1.0", "2.5", "'a'", "true", "null", "[1, 'a', 2.5]", "0.0 / 0.0", "$i", "$f", "$s"]
FORMS = [
    *(f"{{}} {op} {{}}" for op in ("=", "<>", "<", ">=", "+", "*", "/", "IN", "STARTS WITH", "CONTAINS")),
    *("toLower({}) = {}", "coalesce({}, {})", "{} * 2.0 > {}", "{} IN [{}, 1]", "toString({}) + {}"),
]
USES = [
    "WHERE {} RETURN a.k, b.k ORDER BY a.k, b.k",
    "RETURN {} AS v ORDER BY v, a.k, b.k",
    "WITH * ORDER BY a.k, b.k RETURN count({0}), collect({0})",
]


@pytest.mark.parametrize("seed", range(2))
def test_random_expressions_agree_with_plain_jsonb(graph, seed):
    random = Random(seed)
    maps = [
        {"k": k} | {key: random.choice(each) for key, each in VALUES.items() if random.random() < 0.85}
        for k in range(10)
    ]
    graph("UNWIND $maps AS map CREATE (n:P) SET n = map", maps=maps)
    graph("MATCH (a:P), (b:P {k: a.k * 3 % 10}) CREATE (a)-[r:R]->(b) SET r = properties(b)")
    graph("CREATE INDEX FOR (p:P) ON (p.s)")
    properties = [f"{name}.{key}" for name in "abr" for key in VALUES]

    def random_query():
        operands = random.sample([random.choice(properties), random.choice(properties + OPERANDS)], 2)
        expression = random.choice(FORMS).format(*operands)
        return f"MATCH (a:P)-[r:R]->(b:P) {random.choice(USES).format(expression)}"

    def answer(query):
        try:
            return repr(graph(query, i=1, f=2.5, s="a"))
        except StatementError as error:
            return error.kind

    queries = [random_query() for _ in range(250)]
    assert not graph.tables.facts.typed
    plain = [answer(query) for query in queries]
    analyze(graph)
    assert {each.key for each in graph.tables.facts.typed[graph.tables.labels["P"]]} == set("kifsb")
    assert [query for query, rows in zip(queries, plain, strict=True) if answer(query) != rows] == []


def test_a_test_beside_a_node_that_a_unique_key_names(people):
    people("CREATE CONSTRAINT FOR (p:P) REQUIRE p.i IS UNIQUE")
    people(
        "UNWIND [[1, 2], [1, 3], [2, 3], [4, 2]] AS e "
        "MATCH (a:P {i: e[0]}), (b:P {i: e[1]}) CREATE (a)-[:K]->(b)"
    )
    strangers = "MATCH (p:P {i: $i})-[:K]-()-[:K]-(f) WHERE NOT (p)-[:K]-(f) RETURN f.i ORDER BY f.i"
    assert [people.column(strangers, i=i) for i in (1, 4.0, 0, "x")] == [[4], [1, 3], [], []]


def test_nested_chains_of_comparisons_do_not_double_the_sql(people):
    nested = "p.i"
    for _ in range(7):
        nested = f"CASE WHEN 0 < {nested} < 3 THEN 1 ELSE 5 END"
    query = f"MATCH (p:P) WHERE p.i < 5 RETURN {nested} ORDER BY p.i"
    assert len(sql_of(people, query)) < 12_000 and people.column(query) == [1, 1, 5, 5]


def test_a_collected_list_is_searched_as_a_set(people):
    people("MATCH (a:P {i: 1}), (b:P) WHERE b.i < 9 CREATE (a)-[:K]->(b)")
    query = """
        MATCH (p:P) WHERE p.i % 3 = $rest WITH collect(p.{0}) AS listed
        MATCH (:P {{i: 1}})-[:K]->(b:P) WHERE b.{0} IN listed RETURN b.i ORDER BY b.i"""
    for key in "is":
        assert [people.column(query.format(key), rest=rest) for rest in (0, 7)] == [[3, 6], []]
        assert (
            "jsonb_array_elements"
            not in people.engine.compile(people.name, query.format(key), {"rest": 0}).sql
        )


def test_degrees_beside_a_hub_come_from_indexes(graph):
    graph("CREATE (hub:Hub) WITH hub UNWIND range(1, 3000) AS i CREATE (:Spoke {i: i})-[:T]->(hub)")
    query = "MATCH (n:Spoke) WHERE n.i < 100 RETURN sum(COUNT { (n)--() })"
    plan = graph.engine.explain(graph.name, query, {}).plan
    assert graph(query) == [(99,)] and str(plan).count("Seq Scan") == 1
