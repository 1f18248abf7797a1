"""The planner's figures are right after a write, with no help from autovacuum."""

import pytest

from ontoshell.model.errors import Blocked, StatementError

PEOPLE = (
    "UNWIND range(1, $n) AS i "
    "CREATE (:P {city: CASE WHEN i % 10 = 0 THEN 'Rome' ELSE 'Oslo' END, age: i % 100})"
    "-[:K {w: i % 4}]->(:Q)"
)


def estimate(graph, pattern):
    return graph.engine.explain(graph.name, f"MATCH {pattern} RETURN 1", {}).plan["Plan"]["Plan Rows"]


def assert_fresh(graph, n, tolerance=0.1):
    shares = {
        "(p:P)": 1,
        "(p:P {city: 'Oslo'})": 0.9,
        "(p {city: 'Rome'})": 0.1,
        "(p:P) WHERE p.age >= 80": 0.2,
        "(p:P) WHERE p.city STARTS WITH 'Ro'": 0.1,
        "()-[:K {w: 1}]->()": 0.25,
    }
    assert {pattern: estimate(graph, pattern) / n for pattern in shares} == pytest.approx(
        shares, rel=tolerance
    )


def test_after_a_bulk_write(graph):
    graph(PEOPLE, n=2000)
    assert_fresh(graph, 2000)
    assert not any(each.stale_statistics for each in graph.engine.schema(graph.name).labels)
    assert graph.sql("SELECT pg_stat_get_vacuum_count($1::regclass)", graph.tables.types["K"]) == [(1,)]


def test_after_a_bulk_change_and_a_bulk_delete(graph):
    graph(PEOPLE, n=2000)
    graph("MATCH (p:P) SET p.new = p.age < 50")
    assert estimate(graph, "(p:P {new: true})") == pytest.approx(1000, rel=0.1)
    graph("MATCH (p:P {city: 'Oslo'}) DETACH DELETE p")
    assert (estimate(graph, "(p:P)"), estimate(graph, "()-[:K]->()")) == (200, 200)


def test_after_loading(graph):
    graph.engine.load(graph.name, [("P", {"k": i % 2}) for i in range(500)], [], lambda _: None)
    assert estimate(graph, "(p:P {k: 1})") == 250


@pytest.mark.parametrize("in_transactions", [False, True])
def test_after_many_small_writes(graph, in_transactions):
    for i in range(300):
        if in_transactions:
            graph.sql("BEGIN")
        graph("CREATE (:P {k: $k})", k=i % 2)
        if in_transactions:
            graph.end("COMMIT")
    assert estimate(graph, "(p:P {k: 1})") == pytest.approx(150, rel=0.35)


def test_inside_a_transaction_and_after_its_commit(graph):
    graph.sql("BEGIN")
    graph(PEOPLE, n=2000)
    assert_fresh(graph, 2000)
    graph.end("COMMIT")
    assert_fresh(graph, 2000)
    assert not any(each.stale_statistics for each in graph.engine.schema(graph.name).labels)


@pytest.mark.parametrize("rollback", ["ROLLBACK", "ROLLBACK TO preview"])
def test_after_a_rollback(graph, rollback):
    graph(PEOPLE, n=100)
    graph.sql("BEGIN; SAVEPOINT preview")
    graph(PEOPLE, n=2000)
    graph.end(rollback)
    assert_fresh(graph, 100)


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize("more", ["", "MERGE (:Z)"])
def test_after_a_bulk_write_that_failed_halfway(graph, inside, more):
    graph(PEOPLE, n=100)
    if inside:
        graph.sql("BEGIN")
    graph.error(f"{PEOPLE} {more} RETURN 1 / (i - i)", n=2000)
    assert_fresh(graph, 100)


def test_changes_behind_its_back_are_reported_until_a_refresh(graph):
    graph(PEOPLE, n=100)
    for table in (graph.tables.nodes, graph.tables.labels["P"]):
        graph.sql(f"ALTER TABLE {table} SET (autovacuum_enabled = off)")
        graph.sql(f"INSERT INTO {table} SELECT -i, '{{P}}', '{{}}' FROM generate_series(1, 5000) AS i")
    graph.sql("SELECT pg_stat_force_next_flush()")

    def stale():
        return [each.name for each in graph.engine.schema(graph.name).labels if each.stale_statistics]

    assert stale() == ["P"]
    graph.engine.refresh_statistics(graph.name, "P")
    assert (stale(), estimate(graph, "(p:P)")) == ([], 5100)
    with pytest.raises(StatementError, match="no label or relationship type Absent"):
        graph.engine.refresh_statistics(graph.name, "Absent")


def test_a_refresh_says_when_another_transaction_is_in_its_way(graph, new_session):
    other = new_session()
    other.sql("BEGIN")
    other(PEOPLE, n=200)
    with pytest.raises(Blocked):
        graph.engine.refresh_statistics(graph.name, "P")
