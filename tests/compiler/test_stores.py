"""The compiler gives the same answers through any store, and makes use of what a store is certain of."""

import pytest

from ontoshell.compiler.statements import compile_read
from ontoshell.compiler.values.fragments import bound_arguments
from ontoshell.compiler.values.install import helper_sql
from ontoshell.cypher.semantics import analyze_text
from ontoshell.postgres.streaming import stream_rows
from tests.compiler.split_store import SplitStore
from tests.engines.ontological.graphs import CUSTOMERS, FLEET

GRAPH = "default"


def compiled(store, query, **parameters):
    return compile_read(store, analyze_text(query)[1], parameters)


def answer(engine, store, query, **parameters):
    read = compiled(store, query, **parameters)
    batches = stream_rows(engine.connection, read.sql.text, bound_arguments(read.sql, parameters))
    return [tuple(row) for batch in batches for row in read.output.decode(batch)]


@pytest.fixture(scope="module")
def split(friends):
    return SplitStore(friends, GRAPH)


@pytest.mark.parametrize(
    "query",
    [
        "MATCH (n) RETURN n, id(n), elementId(n), labels(n), n.age ORDER BY n.name",
        "MATCH (n:Admin|City|Person) RETURN n.name ORDER BY n.name",
        "MATCH (n:Person) RETURN n.age, count(*), avg(n.age), sum(n.age * 2) ORDER BY n.age",
        "MATCH (n:Person) OPTIONAL MATCH (n)-[r:LIVES_IN]->(c) WITH n, r, c, count(*) AS k "
        "RETURN n.name, type(r), labels(c), properties(c), r, c:City ORDER BY n.name",
        "MATCH (a)-[r]-(b) RETURN r, startNode(r), endNode([r, 1][0]).name ORDER BY id(r), id(a)",
        "MATCH p = ({name: 'Ann'})-[*]->(b) RETURN p, nodes(p)[length(p)].name "
        "ORDER BY [r IN relationships(p) | id(r)]",
        "MATCH p = shortestPath((:City)-[*]-({name: 'Di'})) RETURN length(p)",
        "MATCH (n) WITH n ORDER BY n.name WITH collect(n) AS ns UNWIND ns AS m RETURN m.name, m IN ns[..2]",
        "MATCH (n) WITH id(n) AS i, elementId(n) AS e MATCH (a), (b) WHERE id(a) = i AND elementId(b) = e "
        "RETURN a.name, a = b ORDER BY i",
        "MATCH (n:Person) WHERE n.age <> 30 AND 60 / (n.age - 30) > 0 RETURN n.name",
        "MATCH (n:Admin) RETURN CASE WHEN n.age IS :: STRING THEN toUpper(n.age) ELSE 'no text' END",
        "MATCH (n) RETURN n.name ORDER BY COUNT { (n)-->() }, n.name",
        "CALL db.labels()",
        "CALL db.propertyKeys()",
    ],
)
def test_another_store_gives_the_same_answer(friends, ask, split, query):
    expected = ask(query)
    assert expected
    assert repr(answer(friends, split, query)) == repr(expected)


def test_a_graph_without_tables_matches_nothing(builtin):
    query = "OPTIONAL MATCH p = (a:A)-[r*]-(b {k: 1}) RETURN p, a.k"
    assert answer(builtin, SplitStore(builtin, GRAPH), query) == [(None, None)]


def test_typed_properties_need_no_helper_functions(friends, split):
    query = "MATCH (n:Person) WHERE n.age > $age RETURN max(n.age * 2)"
    assert answer(friends, split, query, age=25) == [(80,)]
    assert not compiled(split, query, age=25).sql.helpers
    assert "arithmetic" in compiled(friends.store(GRAPH), query, age=25).sql.helpers


def test_no_node_is_read_to_prove_a_label_that_is_certain(friends, split):
    query = "MATCH (a)-[:KNOWS]->(:Person) RETURN count(*)"
    (nodes,) = friends.store(GRAPH).node_tables()
    assert answer(friends, split, query) == [(5,)]
    assert nodes.relation not in compiled(split, query).sql.text


def test_it_reads_the_tables_of_ontological(ontological):
    ontological.connection.execute(f"{FLEET} {CUSTOMERS} CREATE SCHEMA ontoshell; {helper_sql()}")
    store = ontological.store(GRAPH)
    expected = {
        "MATCH (v:Vehicle) RETURN v.plate, v.seats, v.load, v:Car ORDER BY v.plate": [
            ("c", 4, None, True),
            ("t", 10, None, True),
            ("v", None, 2.0, False),
        ],
        "MATCH (v:Car|Taxi) RETURN count(*), sum(v.seats)": [(2, 14)],
        "MATCH (v:Vehicle {seats: 10}) RETURN properties(v)": [({"plate": "t", "seats": 10},)],
        "MATCH (:Driver {name: 'Ann'})-[r:USES|OWNS]->(v) RETURN type(r), r:USES, r.since ORDER BY v.plate": [
            ("OWNS", True, 2020),
            ("USES", True, None),
        ],
        # One relationship is of both types, and still can't be matched twice.
        "MATCH (v)<-[:OWNS]-()-[:USES]->(w) RETURN v.plate, w.plate": [("c", "v")],
        "MATCH p = shortestPath(({plate: 'c'})-[*]-(:Taxi)) "
        "RETURN [n IN nodes(p) | coalesce(n.name, n.plate)]": [(["c", "Ann", "v", "Bo", "t"],)],
        "MATCH (d:Driver) OPTIONAL MATCH (d)-[:OWNS]->(v) RETURN d.tags, v.plate ORDER BY d.name": [
            (["a", 2.0], "c"),
            (None, None),
        ],
        "MATCH (c:Customer) WHERE c.name STARTS WITH 'c15' RETURN count(*)": [(12,)],
    }
    assert {query: answer(ontological, store, query) for query in expected} == expected
