"""What the SQL asks of PostgreSQL: which tables and indexes it reads, and how far it searches."""

import pytest

from tests.support.servers import new_database, open_engine

SIZE = 2000
CHAIN = 300


@pytest.fixture(scope="module")
def network(server, builtin_template):
    """Each :P knows five others, and all reach all. The :C nodes form a chain whose last ten are a ring."""
    nodes = [("P", {"n": n, "name": f"p{n:04}"}) for n in range(SIZE)] + [
        ("C", {"n": n}) for n in range(CHAIN)
    ]
    links = [(n, "K", (n * factor + 1) % SIZE, {}) for n in range(SIZE) for factor in (1, 3, 7, 11, 13)]
    links += [(SIZE + n, "NEXT", SIZE + (n + 1 if n + 1 < CHAIN else n - 9), {}) for n in range(CHAIN)]
    with new_database(server, builtin_template) as conninfo, open_engine(conninfo) as engine:
        engine.load("default", nodes, links, lambda _: None)
        for key in ("n", "name"):
            engine.run("default", f"CREATE INDEX FOR (p:P) ON (p.{key})", {})
        engine.refresh_statistics("default")
        engine.connection.execute("SET statement_timeout = '60s'")  # Listing these paths would never end.
        yield engine


def titles(engine, query, **parameters):
    explained = engine.explain("default", query, parameters)
    describe, pending = engine.describe_plan("default", explained), [explained.plan["Plan"]]
    for node in pending:
        pending += node.get("Plans", ())
    return {step.title for step in map(describe, pending) if step}


@pytest.mark.parametrize(
    ("query", "key"),
    [
        ("MATCH (p:P {n: 7}) RETURN p", "n"),
        ("MATCH (p) WHERE p:P AND $n = p.n RETURN p", "n"),
        ("MATCH (p:P) WITH p WHERE p.n IN [1, 2] RETURN p", "n"),
        ("MATCH (p:P) WHERE 10 <= p.n < 14 RETURN p", "n"),
        ("MATCH (p:P) WHERE p.name STARTS WITH 'p001' RETURN p", "name"),
        ("MATCH (p:P) WHERE p.name > 'p1995' RETURN p", "name"),
        ("UNWIND [1, 2] AS n MATCH (p:P {n: n}) RETURN p", "n"),
        ("MATCH (p:P|C {n: 7}) RETURN p", "n"),
        ("OPTIONAL MATCH (p:P {n: $n}) RETURN p", "n"),
    ],
)
def test_filters_use_indexes(network, query, key):
    assert f"index on P.{key} (p)" in titles(network, query, n=7)


def test_nodes_that_are_not_looked_at_are_not_joined(network):
    found = titles(network, "MATCH (a:P {n: 7})-[:K]->()<-[r:K]-(c) RETURN count(DISTINCT c)")
    assert found == {"index on P.n (a)", "expand -[:K]->", "expand <-[r:K]-"}


def test_scans_are_named(network):
    assert titles(network, "MATCH (c:C) RETURN c.n") == {"scan :C (c)"}
    assert titles(network, "MATCH (n) RETURN n") == {"scan all nodes (n)"}
    assert titles(network, "MATCH ()-[r:NEXT]->() RETURN r") == {"scan -[r:NEXT]->"}


def test_a_hop_through_a_bitmap_is_still_a_hop(network):
    with network.connection.transaction(force_rollback=True):
        network.connection.execute("SET LOCAL enable_indexscan = off")
        found = titles(network, "MATCH (a:P {n: 7})<-[r:K]-() RETURN r")
    assert found == {"index on P.n (a)", "index on P.n", "expand <-[r:K]-"}


def test_a_traversal_starts_at_its_pinned_end(network):
    assert "trails <-[:K*1..4]-" in titles(network, "MATCH (a:P)-[:K*1..4]->(:P {n: 7}) RETURN a")


def test_undirected_hops_are_estimated_from_the_degree(network):
    query = "MATCH (:P {n: 7})-[:K]-()-[:K]-(c) RETURN id(c)"
    estimated, actual = (
        network.explain("default", query, {}).plan["Plan"]["Plan Rows"],
        network.run("default", query, {}),
    )
    assert 0.5 < estimated / len(list(actual)) < 2


@pytest.mark.parametrize(
    ("query", "lists_paths"),
    [
        ("MATCH (a)-[:K*1..6]->(b) RETURN count(DISTINCT b)", False),
        ("MATCH (a)-[:K*]-(b) WITH b RETURN max(b.n)", False),
        ("MATCH (a) WHERE (a)-[:K*]->(:C) RETURN a", False),
        ("MATCH p = shortestPath((a)-[*]-(b)) RETURN p", False),
        ("MATCH (a)-[:K*2..6]->(b) RETURN count(DISTINCT b)", True),
        ("MATCH (a)-[:K*1..6]->(b) RETURN count(DISTINCT b), count(*)", True),
        ("MATCH (a)-[:K*1..6]->(b) WITH b LIMIT 5 RETURN DISTINCT b", True),
        ("MATCH (a)-[r:K*1..6]->(b) RETURN DISTINCT *", True),
        ("MATCH (a)-[:K*1..6]->()-[:K]->(b) RETURN DISTINCT b", True),
    ],
)
def test_paths_are_listed_only_where_they_show(network, query, lists_paths):
    assert network.compile("default", query, {}).lists_paths is lists_paths


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("MATCH (:P {n: 0})-[:K*]->(b) RETURN count(DISTINCT b)", SIZE),
        ("MATCH (:P {n: 0})-[:K*..40]-(b) RETURN count(DISTINCT b)", SIZE),
        ("MATCH (:C {n: 0})-[:NEXT*..1000000000]->(b) RETURN count(DISTINCT b)", CHAIN - 1),
        ("MATCH (:C {n: 0})-[:NEXT*..100]-(b) RETURN count(DISTINCT b)", 100),
        ("MATCH p = shortestPath((:C {n: 0})-[*]->(:C {n: 299})) RETURN length(p)", 299),
        ("MATCH p = shortestPath((:C {n: 299})-[*]-(:C {n: 0})) RETURN length(p)", 291),
        ("MATCH p = allShortestPaths((:C {n: 0})-[*]-(:C {n: 295})) RETURN count(p)", 2),
        ("MATCH p = shortestPath((:C {n: 0})-[*]->(:C)) RETURN sum(length(p))", sum(range(CHAIN))),
        ("MATCH p = shortestPath((:P {n: 0})-[*]-(:C {n: 0})) WHERE length(p) > 1 RETURN count(p)", 0),
    ],
)
def test_searches_end_on_graphs_with_too_many_paths_to_list(network, query, answer):
    assert list(network.run("default", query, {})) == [(answer,)]


def test_a_constant_in_a_condition_is_estimated_by_its_value(network):
    query = "MATCH (c:C {n: 1}) WITH c, $n * 10 AS bound MATCH (p:P) WHERE p.n < bound RETURN p"
    few, many = (network.explain("default", query, {"n": n}).plan["Plan"]["Plan Rows"] for n in (10, 190))
    assert many > 10 * few


def test_a_path_to_a_pinned_node_is_walked_once_for_all_rows(network):
    query = "MATCH (c:C) WHERE (c)-[:NEXT*]->(:C {n: 100}) RETURN count(c)"
    nodes = [network.explain("default", query, {}, analyze=True).plan["Plan"]]
    for node in nodes:
        nodes += node.get("Plans", ())
    assert [node["Actual Loops"] for node in nodes if node["Node Type"] == "Recursive Union"] == [1]
    assert list(network.run("default", query, {})) == [(100,)]


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("WHERE p.n > $last RETURN p.n ORDER BY p.n", [9, 10]),
        ("WHERE 1000.5 > p.n WITH p.n AS n RETURN n ORDER BY n DESC", [1000, 999]),
        ("WHERE p.name STARTS WITH 'p' RETURN p.n ORDER BY p.name DESC", [1999, 1998]),
    ],
)
def test_a_page_of_a_range_is_read_from_the_index_in_order(network, rest, expected):
    query = f"MATCH (p:P) {rest} LIMIT 2"
    assert [n for (n,) in network.run("default", query, {"last": 8})] == expected
    (scan,) = network.explain("default", query, {"last": 8}, analyze=True).plan["Plan"]["Plans"]
    assert (scan["Node Type"].replace(" Only", ""), scan["Actual Rows"]) == ("Index Scan", 2)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("MATCH (p:P) WHERE p.n IN range(1, 1000) RETURN count(*)", 1000),
        ("MATCH (p:P) WHERE NOT p.n IN range(1, 1000) RETURN count(*)", SIZE - 1000),
        ("MATCH (p:P) WHERE p.n IN [x IN range(1, 500) | x * 2] RETURN count(*)", 500),
        ("MATCH (p:P) WITH collect(p) AS all UNWIND range(1, 500) AS i RETURN count(all[i].n)", 500),
        ("MATCH (:P {n: 0})-[r:K WHERE r.n IS NULL]->+(p) RETURN count(DISTINCT p)", SIZE),
    ],
)
def test_work_does_not_grow_with_rows_times_elements(network, query, rows):
    assert [tuple(row) for row in network.run("default", query, {})] == [(rows,)]
    if network.connection.info.server_version >= 170000:
        nodes = [network.explain("default", query, {}, analyze=True).plan["Plan"]]
        for node in nodes:
            nodes += node.get("Plans", ())
        handled = (
            (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * node["Actual Loops"]
            for node in nodes
        )
        assert max(handled) < 50 * SIZE
