"""A write that passes its limits is stopped before it has done much, and one within them never is."""

import pytest

from ontoshell.engines.protocol import RunOptions
from ontoshell.model.write_limits import OverLimit, WriteLimits

_ROWS_WRITTEN = """
    SELECT coalesce(sum(n_tup_ins + n_tup_upd + n_tup_del), 0) FROM pg_stat_xact_user_tables
    WHERE schemaname = 'ontoshell' AND relname ~ '^g[0-9]+_(node|t)'"""
_EVERYTHING = "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN n, r ORDER BY id(n)"


@pytest.fixture
def star(graph):
    graph("CREATE (h:Hub) WITH h UNWIND range(1, 20) AS i CREATE (:P {k: i})-[:K]->(h)")
    return graph


@pytest.mark.parametrize(
    ("write", "changed", "created", "most_written"),
    [
        ("UNWIND range(1, 30) AS i CREATE (:N)-[:K]->(:N)", 0, 90, 0),
        ("UNWIND range(1, 30) AS i MERGE (:P {k: i})", 0, 10, 0),
        ("MATCH (p:P), (q:P) SET p.a = 1, p.b = 2", 20, 0, 0),
        ("MATCH (p:P) SET p.k = p.k + 1", 20, 0, 0),
        ("MATCH (p:P) SET p:Q", 20, 0, 0),
        ("MATCH (p:P) SET p.a = 1 SET p.b = 1 REMOVE p.k", 20, 0, 0),
        ("MATCH ()-[r:K]-() DELETE r", 20, 0, 0),
        ("MATCH path = ()-[r:K]->() DELETE path, r", 41, 0, 0),
        ("MATCH (h:Hub) DETACH DELETE h", 21, 0, 1),
        ("MATCH (p:P)-[r]->() SET r.a = 1 DETACH DELETE p", 40, 0, 40),
        ("UNWIND range(1, 20) AS i CALL (i) { MATCH (p:P {k: i}) SET p.k = -i }", 20, 0, 20),
    ],
)
def test_the_limit_is_exact(star, write, changed, created, most_written):
    before = star(_EVERYTHING)
    star.sql("BEGIN")
    star.options = RunOptions(limits=WriteLimits(max(0, changed - 1), max(0, created - 1)))
    ((start,),) = star.sql(_ROWS_WRITTEN)
    error = star.error(write)
    assert isinstance(error, OverLimit)
    assert (error.changed, error.created) == (changed, created)
    assert star.sql(_ROWS_WRITTEN)[0][0] - start <= most_written
    assert star(_EVERYTHING) == before
    star.options = RunOptions(limits=WriteLimits(changed, created))
    assert star.counters(write)
    star.end("COMMIT")


@pytest.mark.parametrize(
    "write", ["MATCH (p:P) REMOVE p.absent, p:Absent", "UNWIND range(1, 9) AS i CREATE (n:N) SET n.a = i"]
)
def test_what_leaves_existing_elements_alone_is_no_change(star, write):
    star.options = RunOptions(limits=WriteLimits(changed=0))
    assert "nodes-deleted" not in star.counters(write)
