"""Small writes that share a shape run from a recording, and mean what they would mean compiled."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ontoshell.engines.builtin.writes import running
from ontoshell.engines.protocol import RunOptions
from ontoshell.model.write_limits import OverLimit, WriteLimits
from tests.support.servers import wait_until

SHAPES = (
    "CREATE (:P {{k: {n}, name: 'p\\'{n}', w: {n}.5}})",
    "MERGE (c:C {{k: {few}}}) ON CREATE SET c.first = {n} ON MATCH SET c.last = {n}",
    "MATCH (p:P {{k: {few}}}) SET p.seen = {n}",
    "MATCH (p:P) WHERE p.seen = {half} SET p.count = coalesce(p.count, 0) + 1",
    "MATCH (p:P {{k: {n}}}), (c:C {{k: {half}}}) CREATE (p)-[:IN {{at: {n}}}]->(c)",
    "MATCH (p:P {{k: {few}}}), (q:P {{k: {half}}}) MERGE (p)-[r:R]->(q) SET r.n = {n}",
    "MATCH (c:C) MERGE (c)-[:OF]->(:D {{k: {few}}})",
)
EVERYTHING = """
    MATCH (n) OPTIONAL MATCH (n)-[r]->(m)
    WITH [labels(n), properties(n), type(r), properties(r), properties(m)] AS row RETURN row ORDER BY row"""


@pytest.fixture
def replays(monkeypatch):
    outcomes, replayed = [], running.replayed
    monkeypatch.setattr(running, "replayed", lambda *given: outcomes.append(replayed(*given)) or outcomes[-1])
    return outcomes


def test_a_script_leaves_the_same_graph_and_counters(graph, replays):
    script = [shape.format(n=n, few=n % 4, half=n // 2) for n in range(12) for shape in SHAPES]
    counters, stored = [graph.counters(line) for line in script], graph(EVERYTHING)
    assert replays.count(True) > len(script) // 2 and False in replays
    graph("MATCH (n) DETACH DELETE n")
    replays.clear()
    assert [graph.counters(f"WITH 1 AS one {line}") for line in script] == counters
    assert (graph(EVERYTHING), replays) == (stored, [])


def test_values_keep_their_types(graph):
    for text in ("1", "2", "2.0", "-0.0", "-3", "1e308", "'2'", "9223372036854775807", "null"):
        graph(f"CREATE (:P {{v: {text}}})")
    values = graph.column("MATCH (p:P) RETURN p.v ORDER BY id(p)")
    assert repr(values) == repr([1, 2, 2.0, -0.0, -3, 1e308, "2", 2**63 - 1, None])


def test_lines_that_share_an_outline_keep_their_own_values(graph):
    line = "CREATE (:P {{a: -{0}, b: - {0}, c: ({0}), d: [{0}], e: 10-{0}, f: '{0}'}}) // {0}"
    for n in (0, 7, "0x10"):
        graph(line.format(n))
    assert graph("MATCH (p:P) RETURN p.a, p.b, p.c, p.d, p.e, p.f ORDER BY id(p)") == [
        (0, 0, 0, [0], 10, "0"),
        (-7, -7, 7, [7], 3, "7"),
        (-16, -16, 16, [16], -6, "0x10"),
    ]
    graph("CREATE (:Q {v: 1})")
    assert graph.error("CREATE (:Q {v: 9223372036854775808})").kind == "IntegerOverflow"


def test_numbered_names_share_a_shape_unless_they_are_mentioned_again(graph, replays):
    for n in range(8, 14):
        graph(f"CREATE (p{n}:P {{k1: {n}}})-[r{n}:R]->(q{n}:Q{n % 2})")
    assert True in replays
    assert graph("MATCH (p:P)-[:R]->(:Q1) RETURN p.k1 ORDER BY p.k1") == [(9,), (11,), (13,)]
    for first, second in (("a1", "a2"), ("a1", "a1"), ("a1", "`a1`"), ("a3", "a4")):
        graph(f"CREATE ({first}:Loop) CREATE ({second})-[:L]->(:End)")
    assert graph.column("MATCH (n)-[:L]->(e) RETURN n:Loop ORDER BY id(e)") == [False, True, True, False]
    assert graph.error("CREATE (p1:P {k: p2})").kind == "UndefinedVariable"


def test_an_error_points_into_the_text_as_written(graph):
    text = "CREATE (p100:P {name: 'a rather long name', k: 1, v: $missing})"
    span = graph.error(text).span
    assert text[span.start : span.end] == "$missing"


def test_constraints_and_limits_hold(graph, replays):
    graph("CREATE CONSTRAINT k FOR (p:P) REQUIRE p.k IS UNIQUE")
    graph.options = RunOptions(limits=WriteLimits(changed=2))
    for k in range(4):
        graph(f"CREATE (:P {{k: {k}, g: {min(k, 1)}}})")
    assert "constraint k" in graph.error("CREATE (:P {k: 2, g: 0})").message
    graph("MATCH (p:P {g: 0}) SET p.x = 1")
    assert isinstance(graph.error("MATCH (p:P {g: 1}) SET p.x = 1"), OverLimit)
    assert graph("MATCH (p:P) RETURN count(p), count(p.x)") == [(4, 1)] and True in replays


@pytest.mark.parametrize(
    ("write", "expected"),
    [("MERGE (:P {{k: {}}})", (3, 0)), ("MATCH (p:P {{k: {}}}) SET p.x = 1", (3, 2))],
)
def test_a_replay_that_waits_for_another_session_looks_again(new_session, write, expected):
    first, second = new_session(), new_session()
    first("CREATE CONSTRAINT FOR (p:P) REQUIRE p.k IS UNIQUE")
    if "SET" in write:
        first("UNWIND [1, 2, 3] AS k CREATE (:P {k: k})")
    second(write.format(1))
    second(write.format(2))
    first.sql("BEGIN")
    first("MATCH (p:P {k: 3}) SET p.k = 4" if "SET" in write else "CREATE (:P {k: 3})")
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(second.counters, write.format(3))
        blockers = "SELECT pg_blocking_pids($1)"
        wait_until(lambda: first.sql(blockers, second.engine.connection.backend_pid)[0][0])
        first.end("COMMIT")
        assert waiting.result() == {}
    assert first("MATCH (p:P) RETURN count(p), count(p.x)") == [expected]


def test_a_replay_notices_a_label_that_another_session_has_made(new_session, monkeypatch, replays):
    monkeypatch.setattr(running, "_PAUSE_SECONDS", 600)
    first, second = new_session(), new_session()
    for k in range(3):
        assert first.counters(f"MATCH (n:Later) SET n.k = {k}") == {}
    second("CREATE (:Later)")
    assert first.counters("MATCH (n:Later) SET n.k = 3") == {"properties-set": 1}
    assert replays == [True, True, False]
