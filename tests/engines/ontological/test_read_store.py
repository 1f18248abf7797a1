"""The reading store, without our SQL functions."""

import math

import pytest

from ontoshell.compiler.values.codec import decode, encode
from ontoshell.model.values import Temporal
from ontoshell.sql.generator import generate
from ontoshell.sql.tree import raw
from tests.engines.ontological.graphs import FLEET

GRAPH = "default"


def select(engine, table, sql):
    generated = generate(raw("SELECT ({})::text FROM {} t ORDER BY t.id", sql, table.relation))
    assert not generated.helpers
    return [text for (text,) in engine.connection.execute(generated.text)]


@pytest.mark.parametrize(
    ("declared", "stored", "value"),
    [
        ("int", "-7", -7),
        ("long", "9007199254740993", 9007199254740993),
        ("float", "2", 2.0),
        ("float", "-0", -0.0),
        ("float", "1e18", 1e18),
        ("float", "1.5e300", 1.5e300),
        ("float", "NaN", math.nan),
        ("float", "-Infinity", -math.inf),
        ("numeric", "2.50", 2.5),
        ("bool", "f", False),
        ("string", "it's \\", "it's \\"),
        ("uuid", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
        ("date", "1969-12-31", Temporal("date", "1969-12-31")),
        ("date", "infinity", "infinity"),
        ("datetime", "2020-01-02 03:00+01", Temporal("datetime", "2020-01-02T02:00Z")),
        ("datetime", "2020-01-02 03:04:50+00", Temporal("datetime", "2020-01-02T03:04:50Z")),
        ("datetime", "2020-01-02 03:04:00.12+00", Temporal("datetime", "2020-01-02T03:04:00.120Z")),
        ("datetime", "1950-01-02 03:04:05.000007+00", Temporal("datetime", "1950-01-02T03:04:05.000007Z")),
        ("text[]", "{a,NULL}", ["a", None]),
        ("int[]", "{}", []),
        ("jsonb", '{"a": null}', {"a": None}),
        ("vector(2)", "[1,0.1]", [1.0, 0.1]),
    ],
)
def test_a_column_reads_as_the_cypher_value(extension, declared, stored, value):
    execute = extension.connection.execute
    execute("SET LOCAL TimeZone = 'Asia/Seoul'; SELECT og_create_type('default', 'T', 'entity')")
    execute("SELECT og_add_property('default', 'T', $1, $2)", ["Odd 'key'", declared])
    execute("SELECT og_create_node('default', 'T') FROM generate_series(1, 2)")
    (table,) = extension.store(GRAPH).node_tables("T")
    execute(f"UPDATE {table.relation} SET p_odd__key_ = $1 WHERE id % 2 = 1", [stored])
    present, absent = select(extension, table, table.column("t", "props"))
    assert (repr(decode(present)), absent) == (repr({"Odd 'key'": value}), "{}")
    assert execute("SELECT $1::jsonb = $2::jsonb", [present, encode({"Odd 'key'": value})]).fetchone()[0]
    assert select(extension, table, table.stored_property("t", "Odd 'key'").sql)[1] is None


def test_a_type_may_have_more_properties_than_a_function_has_arguments(extension):
    properties = {f"k{number}": number for number in range(120)}
    extension.connection.execute("SELECT og_create_type('default', 'T', 'entity')")
    extension.connection.execute("SELECT og_create_node('default', 'T', $1::jsonb)", [encode(properties)])
    (table,) = extension.store(GRAPH).node_tables()
    assert list(map(decode, select(extension, table, table.column("t", "props")))) == [properties]


def test_the_store_changes_with_the_schema_and_only_then(extension):
    extension.connection.execute(FLEET)
    store = extension.store(GRAPH)
    extension.run(GRAPH, "MATCH (d:Driver) SET d.name = 'x'", {})
    assert (extension.store(GRAPH) == store, store.has_helpers) == (True, False)
    assert [table.name for table in store.node_tables("Car")] == ["Car", "Taxi"]
    assert (store.node_tables("USES"), store.relationship_tables("Nothing")) == ([], [])
    extension.run(GRAPH, "CREATE INDEX FOR (d:Driver) ON (d.name)", {})
    assert ("Driver", ("name",)) in [(each.label, each.properties) for each in extension.store(GRAPH).indexes]
