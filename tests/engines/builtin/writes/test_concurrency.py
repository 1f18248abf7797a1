"""Two sessions at once. A test goes on only when the server says that one is waiting, so none is a race."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ontoshell.engines.writing import merging
from ontoshell.model.errors import StatementError
from tests.support.servers import wait_until


@pytest.fixture
def sessions(new_session):
    """Two of them, the first in a transaction."""
    first, second = new_session(), new_session()
    first("CREATE (:P {k: 1, n: 0})-[:K {n: 0}]->(:P {k: 2}), (:P {k: 3})")
    first.sql("BEGIN")
    return first, second


def behind(first, second, query, end="COMMIT"):
    """The result of a query of the second session that has had to wait for the end of the first."""
    pid = second.engine.connection.info.backend_pid
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(second.run, query)
        try:
            wait_until(lambda: future.done() or first.sql("SELECT pg_blocking_pids($1)", pid) != [([],)])
            assert not future.done()
        finally:
            first.end(end)
        return future.result()


@pytest.mark.parametrize("second_inside", [False, True])
def test_unrelated_writers_never_wait(sessions, second_inside):
    first, second = sessions
    second.sql("SET lock_timeout = '1ms'")  # Any wait is now an error.
    if second_inside:
        second.sql("BEGIN")
    work = (
        "UNWIND range(1, 1200) AS i CREATE (n:P:Shared:{0} {{{0}: i}})-[:K]->(:{0})-[:SHARED]->(n), "
        "(n)-[:{0} {{{0}: i}}]->(n)"
    )
    first(work.format("One"))
    first("MATCH (p:P {k: 1}) SET p.fresh = 1, p:Marked")
    first.engine.refresh_statistics(first.name)
    second(work.format("Two"))
    second("MATCH (p:P {k: 3}) SET p.other = 1, p:Marked MERGE (p)-[:OTHER]->(:Other) DETACH DELETE p")
    first.end("ROLLBACK")
    if second_inside:
        second.end("COMMIT")
    schema = first.engine.schema(first.name)
    assert {label.name: label.count for label in schema.labels} == {
        "Other": 1,
        "P": 1202,
        "Shared": 1200,
        "Two": 2400,
    }


def test_relationships_to_the_same_node_do_not_wait(sessions):
    first, second = sessions
    second.sql("SET lock_timeout = '1ms'")
    first("MATCH (p:P {k: 1}) SET p.n = 1 CREATE (p)-[:K]->()")
    assert second.counters("MATCH (p:P {k: 1}) CREATE (p)-[:K]->(p)") == {"relationships-created": 1}


@pytest.mark.parametrize(
    ("end", "made_by", "matched"), [("COMMIT", "first", True), ("ROLLBACK", "second", None)]
)
def test_merges_under_a_constraint_make_one_node(new_session, end, made_by, matched):
    first, second = new_session(), new_session()
    first("CREATE CONSTRAINT FOR (u:U) REQUIRE u.k IS UNIQUE")
    first.sql("BEGIN")
    first("MERGE (u:U {k: 2}) ON CREATE SET u.by = 'first'")
    merge = (
        "UNWIND [3, 2, 1] AS k MERGE (u:U {k: k}) ON CREATE SET u.by = 'second' ON MATCH SET u.matched = true"
    )
    assert behind(first, second, merge, end).counters["nodes-created"] == (2 if matched else 3)
    assert first("MATCH (u:U {k: 2}) RETURN u.by, u.matched") == [(made_by, matched)]


def test_a_merge_whose_rival_is_deleted_at_once_makes_the_node(new_session, monkeypatch):
    merger, rival = new_session(), new_session()
    rival("CREATE CONSTRAINT FOR (u:U) REQUIRE u.k IS UNIQUE")
    match = merging._Merge._match
    around = [("RETURN 1", "CREATE (:U {k: 1})"), ("MATCH (u:U) DELETE u", "RETURN 1")]

    def interrupted(*arguments, **options):
        before, after = around.pop(0)
        rival(before)
        found = match(*arguments, **options)
        rival(after)
        return found

    monkeypatch.setattr(merging._Merge, "_match", interrupted)
    merger("MERGE (u:U {k: 1}) ON CREATE SET u.by = 'merger'")
    assert around == []
    assert rival("MATCH (u:U) RETURN u.k, u.by") == [(1, "merger")]


def test_merges_of_a_relationship_make_one(sessions):
    first, second = sessions
    first("MATCH (a:P {k: 1}), (b:P {k: 3}) MERGE (a)-[:L]->(b)")
    assert behind(first, second, "MATCH (a:P {k: 1}), (b:P {k: 3}) MERGE (b)<-[:L]-(a)").counters == {}
    assert first.column("MATCH ()-[r:L]->() RETURN count(r)") == [1]


def test_a_create_behind_a_delete_fails(sessions):
    first, second = sessions
    first("MATCH (p:P {k: 3}) DELETE p")
    with pytest.raises(StatementError, match="has been deleted"):
        behind(first, second, "MATCH (a:P {k: 1}), (b:P {k: 3}) CREATE (a)-[:K]->(b)")


@pytest.mark.parametrize(
    "change",
    [
        "SET p.n = p.n + 1",
        "SET p.n = 5",
        "SET p:Q",
        "SET r.n = r.n + 1",
        "UNWIND [1, 2] AS i SET p.n = p.n + i",
    ],
)
def test_a_change_behind_a_delete_changes_nothing(sessions, change):
    first, second = sessions
    first("MATCH (p:P {k: 1}) DETACH DELETE p")
    query = f"MATCH path = (p:P {{k: 1}})-[r]->() {change} RETURN p, r, p.n, [p], path"
    result = behind(first, second, query)
    assert result.counters == {}
    assert list(result) == []


@pytest.mark.parametrize("rival", ["DELETE m", "SET m.id = 7"])
@pytest.mark.parametrize(
    "merge",
    [
        "MERGE (m:M {id: 1}) SET m.v = 2",
        "MERGE (m:M {id: 1}) ON CREATE SET m.v = 2 ON MATCH SET m.v = 2",
        "UNWIND [1, 1] AS id MERGE (m:M {id: id}) SET m += {v: 2}",
        "FOREACH (id IN [1] | MERGE (m:M {id: id}) SET m.v = 2)",
    ],
)
def test_a_merge_looks_again_after_a_wait(new_session, rival, merge):
    first, second = new_session(), new_session()
    first("CREATE (:M {id: 1, v: 0})")
    first.sql("BEGIN")
    first(f"MATCH (m:M) {rival}")
    assert behind(first, second, merge).counters["nodes-created"] == 1
    assert first("MATCH (m:M) RETURN m.id, m.v ORDER BY m.id") == [(1, 2), (7, 0)][: 1 + ("SET" in rival)]


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(
    "write",
    [
        "MATCH (a:A) WHERE a.bal >= 100 SET a.bal = a.bal - 100",
        "MATCH (a:A) WHERE a.bal >= 100 SET a.bal = -100",
        "MATCH (a:A) WHERE a.bal >= 100 SET a:Rich",
        "MATCH (a:A) WHERE a.bal >= 100 REMOVE a.bal",
        "MATCH (a:A) WHERE a.bal >= 100 DETACH DELETE a",
        "MATCH (a:A) WHERE a.bal >= 100 CREATE (:Receipt) SET a.bal = a.bal - 100",
        "MATCH (a:A) WHERE a.bal >= 100 WITH a AS b SET b.bal = -100",
        "MATCH (a:A) WHERE a.bal >= 100 CALL (a) { SET a.bal = -100 }",
        "MATCH (a:A) WHERE a.bal >= 100 FOREACH (i IN [1] | SET a.bal = -100)",
        "MATCH (a:A) WHERE a.bal >= 100 WITH collect(a) AS all UNWIND all AS b SET b.bal = -100",
        "MATCH p = (a:A)-->() WHERE a.bal >= 100 DELETE p",
        "MATCH ()-[r:OWES]->() WHERE r.bal >= 100 SET r.bal = r.bal - 100",
        "MATCH ()-[r]->() WHERE r.bal >= 100 DELETE r",
    ],
)
def test_conditions_are_tested_again_after_a_wait(new_session, write, inside):
    first, second = new_session(), new_session()
    first("CREATE (:A {bal: 100})-[:OWES {bal: 100}]->()")
    first.sql("BEGIN")
    first("MATCH (a:A)-[r]->() SET a.bal = 0, r.bal = 0")
    if inside:
        second.sql("BEGIN")
    assert behind(first, second, write).counters == {}
    assert second("MATCH (a:A)-[r]->() RETURN a.bal, r.bal") == [(0, 0)]


def test_values_are_computed_from_what_the_wait_ended_with(sessions):
    first, second = sessions
    first("MATCH (p:P {k: 1}) SET p.n = 5")
    assert list(behind(first, second, "MATCH (p:P {k: 1}) SET p.twice = 2 * p.n RETURN p.twice")) == [(10,)]


def test_a_queue_gives_each_taker_another_item(sessions):
    first, second = sessions
    take = "MATCH (p:P) WHERE p.taken IS NULL WITH p ORDER BY p.k LIMIT 1 SET p.taken = true RETURN p.k"
    assert first(take) == [(1,)]
    assert list(behind(first, second, take)) == [(2,)]


def test_a_condition_on_an_element_that_is_only_read_is_not_protected(sessions):
    """Write skew, which docs/storage.md lists."""
    first, second = sessions
    first("MATCH (a:P {k: 1}), (b:P {k: 2}) WHERE b.off IS NULL SET a.off = true")
    second("MATCH (a:P {k: 1}), (b:P {k: 2}) WHERE a.off IS NULL SET b.off = true")
    first.end("COMMIT")
    assert first.column("MATCH (p:P {off: true}) RETURN count(p)") == [2]


def test_a_delete_behind_a_create_fails(sessions):
    first, second = sessions
    first("MATCH (a:P {k: 1}), (b:P {k: 3}) CREATE (a)-[:K]->(b)")
    with pytest.raises(StatementError, match="still has relationships"):
        behind(first, second, "MATCH (p:P {k: 3}) DELETE p")


def test_a_detach_behind_a_create_takes_its_relationships_even_of_a_type_made_meanwhile(sessions):
    first, second = sessions
    first("MATCH (a:P {k: 1}), (b:P {k: 3}) CREATE (a)-[:K]->(b)")
    pid = second.engine.connection.info.backend_pid
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(second.counters, "MATCH (p:P {k: 3}) OPTIONAL MATCH (p)-[r]-() DETACH DELETE p")
        wait_until(lambda: first.sql("SELECT pg_blocking_pids($1)", pid) != [([],)])
        first("MATCH (p:P {k: 3}) CREATE (p)-[:BRAND_NEW]->(p)")
        first.end("COMMIT")
        assert future.result() == {"nodes-deleted": 1, "relationships-deleted": 2}


@pytest.mark.parametrize("pattern", ["(x:P {k: 1})", "()-[x:K]->()"])
def test_no_increment_is_lost(sessions, pattern):
    first, second = sessions
    first(f"MATCH {pattern} SET x.n = x.n + 1")
    behind(first, second, f"MATCH {pattern} SET x.n = x.n + 10")
    assert first.column(f"MATCH {pattern} RETURN x.n") == [11]


def test_changes_to_different_properties_and_labels_of_one_node_both_last(sessions):
    first, second = sessions
    first("MATCH (p:P {k: 1}) SET p.a = 1, p:Added")
    behind(first, second, "MATCH (p:P {k: 1}) SET p.b = 2")
    assert first("MATCH (p:Added) RETURN p.a, p.b") == [(1, 2)]


def test_an_open_transaction_sees_a_type_that_another_session_has_made(sessions):
    first, second = sessions
    assert first.column("MATCH ()-[r]->() RETURN count(r)") == [1]
    second("CREATE ()-[:LATER]->()")
    assert first.column("MATCH ()-[r]->() RETURN count(r)") == [2]


def test_only_building_an_index_waits(sessions):
    first, second = sessions
    first("CREATE (:P {k: 4})")
    assert behind(first, second, "CREATE INDEX FOR (p:P) ON (p.k)").counters == {"indexes-added": 1}


def test_a_condition_before_a_foreach_over_a_list_is_not_tested_again(sessions):
    """An anomaly that docs/storage.md lists. The decrement itself is not lost."""
    first, second = sessions
    take = "MATCH (p:P {n: 0}) WITH collect(p) AS all FOREACH (x IN all | SET x.n = x.n - 1)"
    first(take)
    behind(first, second, take)
    assert first.column("MATCH (p:P {k: 1}) RETURN p.n") == [-2]
