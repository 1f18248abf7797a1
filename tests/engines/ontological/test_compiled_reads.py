"""Our compiler over the extension's tables."""

import pytest

from ontoshell.compiler.statements import compile_read
from ontoshell.compiler.values.install import helper_sql
from ontoshell.cypher.semantics import analyze_text
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Temporal
from ontoshell.postgres.explaining import explain_sql
from ontoshell.postgres.streaming import stream_rows
from tests.engines.ontological.graphs import CUSTOMERS, FLEET, TYPEQL
from tests.support.comparing import plain
from tests.support.random_statements import GRAPH_SETUP, PARAMETERS, Statements
from tests.support.servers import ONTOLOGICAL_DSN, new_database, open_engine, temporary_role

GRAPH = "default"


@pytest.fixture(scope="module")
def with_helpers(ontological_template):
    with new_database(ONTOLOGICAL_DSN, ontological_template) as conninfo, open_engine(conninfo) as engine:
        engine.connection.execute(f"SET jit = off; CREATE SCHEMA ontoshell; {helper_sql()}")
        yield engine


@pytest.fixture
def engine(with_helpers):
    with with_helpers.connection.transaction(force_rollback=True):
        yield with_helpers


def comparable(found):
    return sorted(repr(plain(row)) for row in found)


def compiled(engine, text, parameters, graph=GRAPH):
    _, resolved = analyze_text(text)
    read = compile_read(engine.store(graph), resolved, parameters)
    return read, read.bound(parameters)


def rows(engine, text, graph=GRAPH, parameters=PARAMETERS):
    read, bound = compiled(engine, text, parameters, graph)
    batches = stream_rows(engine.connection, bound.sql, bound.arguments)
    return [tuple(row) for batch in batches for row in read.output.decode(batch)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MATCH (v:Vehicle) RETURN v.plate ORDER BY v.seats", [("c",), ("t",), ("v",)]),
        ("MATCH (v:Car) RETURN sum(v.seats) / 4", [(3,)]),
        ("MATCH (v:Taxi:Vehicle) RETURN labels(v)", [(["Taxi", "Car", "Vehicle"],)]),
        ("MATCH (v:Vehicle) WHERE NOT v:Car RETURN v.plate", [("v",)]),
        ("MATCH (v:Car:Van) RETURN v", []),
        ("MATCH (v:Taxi|Car|Driver) RETURN count(*)", [(4,)]),
        ("MATCH (v:Vehicle) WHERE v.load <> 3 RETURN v.load", [(2.0,)]),
        ("MATCH (v:Van) RETURN properties(v)", [({"load": 2.0, "plate": "v", "shape": [1.0, 0.1]},)]),
        ("MATCH (v:Van) RETURN v.shape[1], size(v.shape)", [(0.1, 2)]),
        ("MATCH (d:Driver) WHERE 'a' IN d.tags RETURN d.tags, d.gone IS NULL", [(["a", 2.0], True)]),
        ("MATCH (d {name: 'Ann'}) RETURN size(keys(d))", [(2,)]),
        ("MATCH (v:Vehicle {seats: 'four'}) RETURN v", []),
        ("MATCH (v:Vehicle {seats: 4.0}) RETURN v.plate", [("c",)]),
        ("MATCH (v:Car {seats: 99999999999}) RETURN v", []),
        (
            "MATCH (:Driver {name: 'Ann'})-[r:USES]->(v) RETURN type(r), r.since, v.plate ORDER BY v.plate",
            [("OWNS", 2020, "c"), ("USES", None, "v")],
        ),
        ("MATCH ()-[r:USES|OWNS]->() RETURN count(r)", [(4,)]),
        ("MATCH ()-[r]->() WHERE r:USES RETURN count(r)", [(4,)]),
        ("MATCH ()-[r:OWNS]->() WITH r MATCH (d)-[r:USES]->() RETURN d.name", [("Ann",)]),
        ("MATCH p = shortestPath((:Car {plate: 'c'})-[*]-(:Taxi)) RETURN length(p)", [(4,)]),
        (
            "MATCH p = (:Taxi)-[:USES*2]-() RETURN [n IN nodes(p) | coalesce(n.name, n.plate)]",
            [(["t", "Bo", "v"],)],
        ),
        (
            "MATCH (d:Driver) OPTIONAL MATCH (d)-[:OWNS]->(v) RETURN v.plate ORDER BY d.name",
            [("c",), (None,)],
        ),
        ("MATCH (v:Vehicle) WITH collect(v) AS vs UNWIND vs AS v RETURN max(v.seats)", [(10,)]),
        ("MATCH (n:USES) RETURN n", []),
        ("MATCH ()-[r:Car]->() RETURN r", []),
    ],
)
def test_hierarchies_and_all_kinds_of_property(engine, text, expected):
    engine.connection.execute(FLEET)
    assert repr(rows(engine, text)) == repr(expected)


@pytest.mark.parametrize(
    ("condition", "column"),
    [("v.plate = $plate", "p_plate"), ("v.seats = 4", "p_seats"), ("v.seats = $seats", "p_seats")],
)
def test_an_equality_uses_the_extensions_index_in_every_subtype(engine, condition, column):
    engine.connection.execute(FLEET + "SELECT og_create_index('default', 'Vehicle', 'seats');")
    engine.connection.execute("SET LOCAL enable_seqscan = off")
    _, bound = compiled(engine, f"MATCH (v:Vehicle) WHERE {condition} RETURN v", {"plate": "c", "seats": 4})
    steps = [explain_sql(engine.connection, bound.sql, bound.arguments)["Plan"]]
    for step in steps:
        steps += step.get("Plans", ())
    assert sum(column in step.get("Index Cond", "") for step in steps) == 3


def test_a_mapped_table_is_a_label_and_a_row_that_it_loses_takes_its_relationships_along(engine):
    engine.connection.execute(FLEET + CUSTOMERS)
    engine.run(
        GRAPH,
        "MATCH (d:Driver {name: 'Bo'}), (c:Customer) WHERE c.name < 'c100' CREATE (d)-[:DROVE]->(c)",
        {},
    )
    assert rows(engine, "MATCH (n) RETURN count(n), count(n.unmapped)") == [(1505, 0)]
    assert rows(engine, "MATCH ()-[:DROVE]->(c) RETURN c.name ORDER BY c.name") == [("c1",), ("c10",)]
    engine.connection.execute("DELETE FROM customers WHERE no = 10")
    assert rows(engine, "MATCH ()-[r:DROVE]->() RETURN count(r)") == [(1,)]


def test_a_typeql_graph(engine):
    engine.connection.execute(TYPEQL)
    text = "MATCH (c:contract)-[r:`$has`]->(s:since) RETURN labels(c), properties(r), s.val, s.val.year"
    since = Temporal("localdatetime", "2020-01-02T03:04")
    assert rows(engine, text) == [(["employment", "contract"], {}, since, 2020)]


def test_one_graph_is_kept_apart(engine):
    engine.connection.execute(FLEET)
    engine.create_graph("other")
    engine.run("other", "CREATE (:Driver {name: 'Cy'})-[:USES]->(:Car)", {})
    text = "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN count(DISTINCT n), count(r)"
    assert (rows(engine, text), rows(engine, text, "other")) == ([(5, 4)], [(2, 1)])


def test_row_level_security_hides_a_node_and_every_way_through_it(with_helpers):
    engine, execute = with_helpers, with_helpers.connection.execute
    with temporary_role(engine.connection) as role, engine.connection.transaction(force_rollback=True):
        execute(FLEET + "SELECT og_enable_rls('default', 'Vehicle', $$p_plate <> 'v'$$);")
        execute(f"GRANT USAGE ON SCHEMA og_data, og_catalog, ontoshell TO {role}")
        execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA og_data, og_catalog TO {role}")
        texts = [
            "MATCH (v:Vehicle) RETURN count(v)",
            "MATCH ()-[r:USES]->() RETURN count(r)",
            "MATCH (:Driver {name: 'Ann'})-[*]-(other:Driver) RETURN count(DISTINCT other)",
        ]
        assert [rows(engine, text) for text in texts] == [[(3,)], [(4,)], [(1,)]]
        execute(f"SET LOCAL ROLE {role}; SET LOCAL transaction_read_only = on")
        assert [rows(engine, text) for text in texts] == [[(2,)], [(2,)], [(0,)]]


def test_random_reads_give_the_built_in_engines_answers(engine, both):
    engine.run(GRAPH, GRAPH_SETUP, {})
    compared = 0
    for text in (Statements(seed).read() for seed in range(150)):
        try:
            with both[1].run(GRAPH, text, PARAMETERS) as result:
                expected = [tuple(row) for row in result]
        except StatementError:
            continue
        assert comparable(rows(engine, text)) == comparable(expected), text
        compared += 1
    assert compared > 100
