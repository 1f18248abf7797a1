import math
import random

import pytest

from ontoshell.model.assessment import Thresholds
from ontoshell.tuning.estimator import Estimator

INDEX = (
    "CREATE VECTOR INDEX v FOR (n:Doc) ON n.e "
    "OPTIONS {indexConfig: {`vector.dimensions`: toInteger($size), `vector.similarity_function`: $measure}}"
)
NEAREST = "CALL db.index.vector.queryNodes('v', $k, $q) YIELD node, score RETURN node.k, score"


@pytest.fixture(params=["pgvector-hnsw", "exact-scan"])
def way(request):
    return request.param


@pytest.fixture
def docs(way, request):
    return (
        request.getfixturevalue("plain_graph")
        if way == "exact-scan"
        else request.getfixturevalue("graph_with")("vector")
    )


def found(graph, query, k=10):
    return [key for key, _ in graph(NEAREST, k=k, q=query)]


def test_similarity(graph):
    both = "RETURN vector.similarity.cosine($a, $b), vector.similarity.euclidean($a, $b)"
    assert graph(both, a=[1, 0], b=[0.0, 1.0]) == [(0.5, pytest.approx(1 / 3))]
    assert graph(both, a=[0.1, 0.7, -3], b=[0.1, 0.7, -3]) == [(1.0, 1.0)]
    assert graph(both, a=[1, 1e-200], b=[-2, -0.0]) == [(0.0, pytest.approx(0.1))]
    assert graph(both, a=None, b=[1]) == [(None, None)]
    assert graph("RETURN vector.similarity.cosine([1e300, 0], [1e-300, 0])") == [(1.0,)]
    for bad in ([], [0, 0], [1, "2"], [1, None], [1, True], [1, [2]], [1, math.nan], [1, math.inf]):
        assert "needs a vector" in graph.error(both, a=[1, 2], b=bad).message
    assert "of 2 and 3 numbers" in graph.error(both, a=[1, 2], b=[1, 2, 3]).message


@pytest.mark.parametrize("measure", ["cosine", "EUCLIDEAN"])
def test_a_search_agrees_with_the_function(docs, way, measure):
    draw = random.Random(1)
    query, *vectors = ([draw.gauss(0, 1) for _ in range(6)] for _ in range(301))
    docs("UNWIND range(0, 149) AS k CREATE (:Doc {k: k, e: $all[k]})", all=vectors)
    (notice,) = docs.run(INDEX, size=6.0, measure=measure).notices
    assert ("HNSW" if way == "pgvector-hnsw" else "extension vector") in notice
    assert docs("SHOW VECTOR INDEXES YIELD indexProvider") == [(way,)]
    docs("UNWIND range(150, 299) AS k CREATE (:Doc {k: k, e: $all[k]})", all=vectors)
    exact = f"MATCH (n:Doc) RETURN n.k, vector.similarity.{measure}(n.e, $q) AS s ORDER BY s DESC LIMIT $k"
    for k in (5, 1500):
        assert docs(NEAREST, k=k, q=query) == docs(exact, k=k, q=query)
    docs("MATCH (n:Doc) WHERE n.k >= 8 DELETE n")
    assert docs(NEAREST, k=8, q=query) == docs(exact, k=8, q=query)


def test_the_index_follows_every_write(docs):
    docs(INDEX, size=2, measure="cosine")
    docs("CREATE (:Doc {k: 1, e: [1, 0]}), (:Other {k: 2, e: [1, 1]}), (:Doc {k: 3})")
    docs("UNWIND [[1, 2, 3], [0, 0], 'text', ['a', 'b']] AS e CREATE (:Doc {k: 0, e: e})")
    assert found(docs, [1, 0]) == [1]
    docs("MATCH (n:Other) SET n:Doc")
    docs("MATCH (n {k: 3}) CALL db.create.setNodeVectorProperty(n, $key, [0, 1])", key="e")
    assert repr(docs.column("MATCH (n {k: 3}) RETURN n.e")) == "[[0.0, 1.0]]"
    assert found(docs, [0, 1]) == [3, 2, 1]
    docs("MATCH (a {k: 2}), (b {k: 3}) REMOVE a:Doc, b.e")
    assert found(docs, [0, 1]) == [1]
    at_once = "CREATE (:Doc {k: 4, e: [0, 1]}) WITH 1 AS one " + NEAREST
    assert docs(at_once, k=1, q=[0, 1]) == [(4, 1.0)]
    docs("DROP INDEX v")
    docs("CREATE (:Doc {e: [1, 1]})")
    assert "no VECTOR index on nodes named v" in docs.error(NEAREST, k=1, q=[0, 1]).message


def test_relationships_without_dimensions(docs):
    docs("CREATE VECTOR INDEX links FOR ()-[r:R]-() ON (r.e)")
    docs(
        "UNWIND [[1, 0], [1, 1], [1, 0, 0]] AS e CREATE ()-[r:R]->() "
        "WITH r, e CALL db.create.setRelationshipVectorProperty(r, 'e', e)"
    )
    search = "CALL db.index.vector.queryRelationships('links', 5, $q) YIELD relationship AS r RETURN r.e"
    assert docs.column(search, q=[0, 1]) == [[1, 1], [1, 0]]
    docs("MATCH ()-[r]->() WHERE r.e = [1, 1] DELETE r")
    assert docs.column(search, q=[0, 1]) == [[1, 0]]
    assert docs.column(search, q=[0, 1, 0]) == [[1, 0, 0]]


@pytest.mark.parametrize("size", [3072, 4096])
def test_long_vectors(docs, way, size):
    graph, provider = docs, way.replace("hnsw", "scan") if size > 4000 else way
    graph("CALL db.index.vector.createNodeIndex('v', 'Doc', 'e', toInteger($size), 'cosine')", size=size)
    graph("UNWIND [1, 2] AS k CREATE (:Doc {k: k, e: [i IN range(1, $size) | i ^ k]})", size=size)
    assert graph(NEAREST, k=1, q=[i**2 for i in range(1, size + 1)]) == [(2, 1.0)]
    assert graph.column("SHOW INDEXES YIELD indexProvider") == [provider]


def test_hybrid_retrieval_as_libraries_ask_for_it(docs):
    docs(INDEX, size=2, measure="cosine")
    docs("CREATE FULLTEXT INDEX $name IF NOT EXISTS FOR (n:Doc) ON EACH [n.text]", name="words")
    rows = [{"k": 1, "e": [1, 0], "text": "moss"}, {"k": 2, "e": [-1, 0], "text": "ferns"}]
    load = (
        "UNWIND $rows AS row CALL (row) { MERGE (d:Doc {k: row.k}) WITH d, row "
        "CALL db.create.setVectorProperty(d, 'e', row.e) YIELD node SET node.text = row.text "
        "} IN TRANSACTIONS"
    )
    docs(load, rows=[*rows, {"k": 3, "e": [0, 1], "text": "lichen"}])
    scaled = (
        "YIELD node, score WITH collect({node: node, score: score}) AS hits, max(score) AS top "
        "UNWIND hits AS hit RETURN hit.node AS node, hit.score / top AS score"
    )
    hybrid = (
        f"CALL () {{ CALL db.index.vector.queryNodes($a, $k * 2, $q) {scaled} "
        f"UNION CALL db.index.fulltext.queryNodes($b, $text, {{limit: $k}}) {scaled} }} "
        "WITH node, max(score) AS score "
        "RETURN node {.*, e: null, text: null}.k AS k, score ORDER BY score DESC, k"
    )
    assert docs(hybrid, a="v", b="words", k=1, q=[1, 0], text="ferns") == [(1, 1.0), (2, 1.0), (3, 0.5)]
    each = (
        "MATCH (d:Doc) CALL db.index.vector.queryNodes('v', 2, d.e) YIELD node, score WHERE score < 1 "
        "AND d.k < 3 RETURN d.k, node.k ORDER BY d.k"
    )
    assert docs(each) == [(1, 3), (2, 3)]
    size = "SHOW INDEXES YIELD name, options WHERE name = 'v' RETURN options.indexConfig.`vector.dimensions`"
    assert docs.column(size) == [2]


def test_a_row_that_is_filtered_out_cannot_fail_a_write(graph):
    load = (
        "UNWIND $rows AS row CREATE (n) WITH n, row CALL (n, row) { WITH n, row WHERE row.d <> 0 "
        "CALL db.create.setNodeVectorProperty(n, 'e', row.e) RETURN count(*) AS vectors } "
        "CALL (n, row) { WITH n, row WHERE row.d <> 0 SET n.share = 4 / row.d RETURN count(*) AS shares } "
        "RETURN n.e, n.share"
    )
    assert graph(load, rows=[{"d": 2, "e": [1]}, {"d": 0}]) == [([1.0], 2), (None, None)]


def test_refusals(graph):
    graph(INDEX, size=2, measure="cosine")
    other = "CREATE VECTOR INDEX FOR (n:A) ON n.e OPTIONS "
    for statement, words in {
        "CALL db.index.vector.queryNodes('v', 1, [1, 2, 3])": "vectors of 2 numbers, and this one has 3",
        "CALL db.index.vector.queryNodes('v', 0, [1, 2])": "at least 1",
        "CALL db.index.vector.queryNodes('v', 1, null)": "but got null",
        "CALL db.index.vector.queryNodes('w', 1, [1, 2])": "named w. Those there are: v.",
        "CALL db.index.vector.queryRelationships('v', 1, [1, 2])": "on relationships named v",
        "CREATE (n) WITH n CALL db.create.setNodeVectorProperty(n, 'e', null)": "list of finite numbers",
        "WITH 1 AS x CALL db.index.vector.createNodeIndex('w', 'A', 'e', x, 'cosine')": "of its own",
        "CREATE VECTOR INDEX FOR (n:Doc) ON n.e": "v already does this",
        "CREATE VECTOR INDEX FOR (n:A) ON (n.a, n.b)": "on one property",
        other + "{indexConfig: {`vector.dimensions`: 5000}}": "from 1 to 4,096",
        other + "{indexConfig: {`vector.dimension`: 5}}": "vector.dimensions",
        other + "{indexConfig: {`vector.similarity_function`: 'dot'}}": "cosine or euclidean",
        other + "{`vector.dimensions`: 5}": "indexConfig",
    }.items():
        assert words in graph.error(statement).message
    assert graph("MATCH (n) RETURN count(n)") == [(0,)]


def test_the_estimate_follows_the_hits(graph):
    graph(INDEX, size=2, measure="cosine")
    graph(
        "UNWIND range(1, 50) AS k CREATE (d:Doc {e: [k, 1]}) WITH d UNWIND [1, 2, 3] AS i CREATE (d)-[:R]->()"
    )
    text = "CALL db.index.vector.queryNodes($name, 7, [1, 1]) YIELD node MATCH (node)-[:R]->(m) RETURN m"
    assessment = Estimator(Thresholds()).assess(
        graph.engine, graph.name, text, {"name": "v"}, engine_advice=False
    )
    assert assessment.estimated_rows == pytest.approx(21)


def test_dropping_the_graph_leaves_no_table(graph):
    graph(INDEX, size=2, measure="cosine")
    pattern = f"g{graph.tables.id}\\_%"
    graph.engine.drop_graph(graph.name)
    assert graph.sql("SELECT relname FROM pg_class WHERE relname LIKE $1", pattern) == []
