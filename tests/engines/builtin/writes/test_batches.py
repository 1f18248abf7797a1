"""CALL { } IN TRANSACTIONS."""

import pytest

from ontoshell.engines.protocol import RunOptions
from ontoshell.model.loading import LoadOptions

CALL = "UNWIND [1, 2, 0, 4, 5] AS i CALL (i) { CREATE (n:N {k: 20 / i}) RETURN n } IN TRANSACTIONS OF 2 ROWS"
STORED = "MATCH (n:N) WITH n ORDER BY n.k RETURN collect(n.k)"


def transactions(graph):
    table = graph.engine.store(graph.name).node_tables()[0].relation
    return graph.engine.connection.execute(f"SELECT count(DISTINCT xmin::text) FROM {table}").fetchone()[0]


def test_by_default_it_is_all_or_nothing(graph):
    assert "Division by zero" in graph.error(f"{CALL} RETURN n").message
    assert graph(STORED) == [([],)]


@pytest.mark.parametrize(
    ("on_error", "last"), [("CONTINUE", (5, 4, True, True, None)), ("BREAK", (5, None, False, False, None))]
)
def test_a_failed_batch_is_undone_and_reported(graph, on_error, last):
    result = graph.run(
        f"{CALL} ON ERROR {on_error} REPORT STATUS AS s RETURN i, n.k, s.started, s.committed, s.errorMessage"
    )
    failed = (None, True, False, "Division by zero.")
    good = [(1, 20, True, True, None), (2, 10, True, True, None)]
    assert [tuple(row) for row in result] == [*good, (0, *failed), (4, *failed), last]
    assert result.counters["nodes-created"] == 2 + last[2]
    assert "1 of 3 batches failed" in result.notices[0]
    assert transactions(graph) == 1 + last[2]


def test_the_option_commits_the_batches_before_an_error_and_says_so(graph):
    graph.options = RunOptions(loading=LoadOptions(commit_batches=True))
    assert graph.error(f"{CALL} RETURN n").message == "Division by zero. The first batch stays committed."
    assert graph(STORED) == [([10, 20],)]


def test_in_an_open_transaction_a_rollback_takes_every_batch(graph):
    graph.sql("BEGIN")
    assert "committed no batch by itself" in graph.run(f"{CALL} ON ERROR CONTINUE FINISH").notices[-1]
    assert graph(STORED) == [([4, 10, 20],)]
    graph.end("ROLLBACK")
    assert graph(STORED) == [([],)]


def test_a_write_before_the_call_is_not_committed_apart(graph):
    graph.error(f"CREATE (:N {{k: 0}}) WITH 1 AS one {CALL} ON ERROR CONTINUE RETURN 1 / (i - 5)")
    assert graph(STORED) == [([],)]


@pytest.mark.parametrize("begin", [False, True])
def test_constraints_and_connected_nodes_fail_their_own_batch(graph, begin):
    graph("CREATE CONSTRAINT FOR (n:N) REQUIRE n.k IS NODE KEY")
    graph("CREATE (:N {k: 1})-[:T]->(), (:N {k: 2})")
    if begin:
        graph.sql("BEGIN")
    each = "IN TRANSACTIONS OF 1 ROW ON ERROR CONTINUE REPORT STATUS AS s RETURN collect(s.committed)"
    assert graph(f"UNWIND [1, null, 3] AS i CALL (i) {{ CREATE (:N {{k: i}}) }} {each}") == [
        ([False, False, True],)
    ]
    assert graph(f"MATCH (n:N) WITH n ORDER BY n.k LIMIT 2 CALL (n) {{ DELETE n }} {each}") == [
        ([False, True],)
    ]
    assert graph(STORED) == [([1, 3],)]


def test_a_call_that_only_reads_may_fail_too(graph):
    assert graph(
        "UNWIND [1, 0, 2] AS i CALL (i) { UNWIND [i, i] AS j RETURN toString(2 / j) AS q } "
        "IN TRANSACTIONS OF $n ROWS ON ERROR CONTINUE RETURN collect([i, q])",
        n=1,
    ) == [([[1, "2"], [1, "2"], [0, None], [2, "1"], [2, "1"]],)]
