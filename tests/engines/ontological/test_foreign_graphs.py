"""Graphs that were not made through Cypher: mapped tables and TypeQL."""

import pytest

from ontoshell.model.assessment import Thresholds
from ontoshell.model.errors import Unsupported
from ontoshell.model.schema import Link
from ontoshell.tuning.estimator import Estimator
from tests.engines.ontological.graphs import CUSTOMERS, FLEET, TYPEQL

GRAPH = "default"


def rows(engine, text):
    with engine.run(GRAPH, text, {}) as result:
        return [tuple(row) for row in result]


def assess(engine, text):
    return Estimator(Thresholds(changed=1000)).assess(engine, GRAPH, text, {}, engine_advice=False)


def test_a_mapped_type_counts_its_tables_rows_and_a_large_delete_is_held(extension):
    extension.connection.execute(CUSTOMERS)
    label = extension.schema(GRAPH).label("Customer")
    assert (label.count, [each.name for each in label.properties]) == (1500, ["name"])
    held = assess(extension, "MATCH (c:Customer) DETACH DELETE c")
    assert ("large-change" in [each.code for each in held.findings], held.would_run) == (True, False)
    extension.refresh_statistics(GRAPH)


def test_a_large_mapped_table_is_estimated(extension):
    extension.connection.execute(CUSTOMERS)
    extension.connection.execute(
        "INSERT INTO customers SELECT generate_series(1501, 40000); ANALYZE customers"
    )
    assert extension.schema(GRAPH).label("Customer").count == 40_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MATCH (c:Customer), (d:Driver) WHERE c.name < 'c100' DETACH DELETE c", {"nodes-deleted": 2}),
        (
            "MATCH (v:Van)<-[:USES]-(:Driver) DETACH DELETE v",
            {"nodes-deleted": 1, "relationships-deleted": 2},
        ),
    ],
)
def test_a_node_that_several_rows_delete_counts_once(extension, text, expected):
    extension.connection.execute(FLEET + CUSTOMERS)
    assert extension.run(GRAPH, text, {}).counters == expected


@pytest.mark.parametrize("text", ["MATCH (c:Customer) SET c.name = 'x'", "CREATE (:Customer {name: 'x'})"])
def test_changing_a_mapped_node_is_refused_by_name(extension, text):
    extension.connection.execute(CUSTOMERS)
    with pytest.raises(Unsupported, match="mapped to a table"):
        rows(extension, text)


def test_a_typeql_graph_has_a_schema_and_can_be_matched(extension):
    extension.connection.execute(TYPEQL)
    schema = extension.schema(GRAPH)
    counts = {"company": 1, "contract": 1, "employment": 1, "name": 2, "person": 1, "since": 1}
    assert {label.name: label.count for label in schema.labels} == counts
    assert [(each.name, each.count) for each in schema.types] == [("$has", 3)]
    assert Link("person", "name", 1) in schema.type("$has").links
    for text, expected in [
        ("MATCH (p:person)-[:`$has`]->(n:name) RETURN n.val", [("Ann",)]),
        ("MATCH (p:company)-[r]->(n:name) RETURN type(r), n.val", [("$has", "Acme")]),
        ("MATCH (e:contract) RETURN count(e)", [(1,)]),
    ]:
        assert assess(extension, text).would_run
        assert rows(extension, text) == expected
    with pytest.raises(Unsupported, match="with a variable"):
        rows(extension, "MATCH (p:person)-[r:`$has`]->(n:name) RETURN r")


def test_only_the_named_types_are_surveyed(extension):
    extension.connection.execute(FLEET)
    schema = extension.schema(GRAPH, only=["Vehicle", "OWNS"])
    assert (schema.label("Vehicle").count, schema.label("Driver").count) == (3, 2)
    assert [each.name for each in schema.label("Driver").properties] == ["name"]  # `tags` takes a sample
    assert (Link("Driver", "Car", 1) in schema.type("OWNS").links, schema.type("USES").count) == (True, 4)
    assert Link("Driver", "Van", 2) not in schema.type("USES").links
