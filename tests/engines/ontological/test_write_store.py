"""What the writing store keeps whole on Ontological, and what it refuses."""

import json
import math
import random
import re
from dataclasses import replace

import pytest

from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.values import Node, Relationship, Temporal
from ontoshell.store.census import Census
from ontoshell.store.reading import Index
from tests.engines.ontological.graphs import CUSTOMERS, FLEET, TYPEQL

GRAPH = "default"


def sql(engine, text):
    return engine.connection.execute(text).fetchall()


def rows(engine, text, graph=GRAPH):
    with engine.run(graph, text, {}) as result:
        return [tuple(row) for row in result]


def elements(store):
    nodes = [node for batch in store.all_nodes() for node in batch]
    return nodes, [each for batch in store.all_relationships() for each in batch]


def node(labels, **properties):
    return Node(0, tuple(labels.split()), properties)


@pytest.fixture
def fleet(extension):
    extension.connection.execute(FLEET)
    return extension


def test_adjacency_follows_random_batches_around_a_hub(extension):
    chance, live = random.Random(1), {}
    with extension.writing(GRAPH) as store:
        ids = store.create_nodes([node("N", no=no) for no in range(20)])
    for _ in range(6):
        with extension.writing(GRAPH) as store:
            for _ in range(2):
                ends = [(chance.choice([ids[0], *ids[:2]]), chance.choice(ids)) for _ in range(300)]
                made = store.create_relationships([Relationship(0, "R", *each, {}) for each in ends])
                live |= zip(made, ends, strict=True)
                gone = chance.sample(sorted(live), chance.choice([0, 200]))
                store.delete_relationships(gone)
                live = {id_: ends for id_, ends in live.items() if id_ not in gone}
        [(own,)] = sql(extension, f"SELECT og_create_edge('default', 'R', {ids[0]}, {ids[0]})")
        live[own] = ids[0], ids[0]
    assert sql(extension, "SELECT * FROM og_check_integrity()") == []
    assert sql(extension, "SELECT min(n) > 0, max(n) FROM og_data.og_adj") == [(True, 256)]
    expected = sorted((id_, *ends) for id_, ends in live.items())
    for pattern in ("(a:N)-[r:R]->(b:N)", "(b:N)<-[r:R]-(a:N)"):
        assert sorted(rows(extension, f"MATCH {pattern} RETURN id(r), id(a), id(b)")) == expected


def test_deleted_elements_come_back_as_they_were_and_history_tells_it(fleet):
    sql(fleet, "SELECT og_enable_history('default', 'Van')")
    with fleet.writing(GRAPH) as store:
        nodes, relationships = before = elements(store)
        store.delete_relationships([each.id for each in relationships])
        store.delete_nodes([each.id for each in nodes])
    assert sql(fleet, "SELECT count(*) FROM og_data.og_adj UNION SELECT count(*) FROM og_data.og_node") == [
        (0,)
    ]
    with fleet.writing(GRAPH) as store:
        store.create_nodes(nodes, keep_ids=True)
        store.create_relationships(relationships, keep_ids=True)
        assert repr(elements(store)) == repr(before)
    assert sql(fleet, "SELECT op::text FROM og_data.og_history ORDER BY hist_id") == [("d",), ("i",)]
    assert sql(fleet, "SELECT * FROM og_check_integrity()") == []
    assert rows(fleet, "MATCH (:Driver)-[r:USES]->(:Vehicle) RETURN count(r)") == [(4,)]


def test_every_type_of_value_is_kept(extension):
    declared = {"u": "uuid", "j": "jsonb", "ts": "text[]", "ns": "int[]", "d": "numeric", "small": "int"}
    sql(extension, "SELECT og_create_type('default', 'T', 'entity')")
    for key, type_ in declared.items():
        sql(extension, f"SELECT og_add_property('default', 'T', '{key}', '{type_}')")
    properties = {
        "u": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "j": "text",
        "ts": ['a"{', None, "NULL"],
        "ns": [],
        "d": 2.5,
        "small": -1,
        "it's 이름": "\\'",
        "id": -(2**63),
        "nan": math.nan,
        "zero": -0.0,
        "flag": False,
        "day": Temporal("date", "0987-01-02"),
        "at": Temporal("datetime", "2020-01-02T03:04:05.000006Z"),
        "list": [1, 2.0, [1e300]],
        "map": {"a": None},
    }
    with extension.writing(GRAPH) as store:
        made, changed = store.create_nodes([Node(0, ("T",), properties), node("T", old=[1], flag=True)])
        store.change_nodes([Node(changed, ("T",), properties)])
        for each in store.nodes([made, changed]).values():
            assert repr(sorted(each.properties.items())) == repr(sorted(properties.items()))


def test_a_change_leaves_the_digits_of_other_columns(extension):
    sql(
        extension,
        "SELECT og_create_type('default', 'T', 'entity'), og_add_property('default', 'T', 'd', 'numeric')",
    )
    [(id_,)] = sql(extension, "SELECT og_create_node('default', 'T')")
    (table,) = extension.store(GRAPH).node_tables()
    extension.connection.execute(f"UPDATE {table.relation} SET p_d = 0.12345678901234567890123")
    with extension.writing(GRAPH) as store:
        old = store.nodes([id_])[id_]
        store.change_nodes([replace(old, properties=old.properties | {"k": 1})])
    assert sql(extension, f"SELECT p_d::text, p_k FROM {table.relation}") == [
        ("0.12345678901234567890123", 1)
    ]


@pytest.mark.parametrize(
    ("nodes", "words"),
    [
        ([node(""), node("")], "2 nodes have none"),
        ([node("Driver Car")], "1 node has :Car:Driver"),
        ([node("Vehicle", plate="x")], "abstract"),
        ([node("USES")], "both as a label and as a relationship type"),
        ([node("Customer")], "mapped to a table"),
        ([node("Taxi")], "requires Taxi.plate"),
        ([node("Driver", name=1)], "keeps Driver.name as text, which can't hold INTEGER"),
        ([node("Driver", NAME="x")], "there is Driver.name"),
        ([node("Driver", tags="x")], "values of another type"),
        ([node("Driver", _id=1)], "uses the key _id"),
        ([node("New", v=1), node("New", v=2.5)], "New.v has several: FLOAT and INTEGER"),
        ([node("New", v=1), node("New", v=[1])], "New.v has several"),
        ([node("New", v=Temporal("duration", "P1D"))], "no type for DURATION"),
        ([node("New", v=[math.inf])], "no type for LIST<NON-FINITE>"),
        ([node("Car", plate="x", k=1), node("Taxi", plate="y", k="a")], "keeps Taxi.k as int8"),
    ],
)
def test_what_it_cannot_hold_is_named_before_anything_is_written(fleet, nodes, words):
    fleet.connection.execute(CUSTOMERS)
    with fleet.writing(GRAPH) as store:
        (objection,) = store.objections(Census(nodes))
    assert words in objection
    with pytest.raises(Unsupported, match=re.escape(objection)), fleet.writing(GRAPH) as store:
        store.create_nodes(nodes)


@pytest.mark.parametrize(
    ("new", "words"),
    [
        (node("Car", plate="x", seats=2**40), "32-bit"),
        (node("Van", plate="x", load=2**53 + 1), "lose digits"),
        (node("New", v=Temporal("datetime", "2020-01-02T03:04:05.000000007Z")), "microsecond"),
        (node("New", v={"day": Temporal("date", "2020-01-02")}), "keeps no temporal value"),
        (node("Car", plate="c"), "must be unique"),
    ],
)
def test_a_single_value_that_does_not_fit_is_refused(fleet, new, words):
    with pytest.raises(StatementError, match=words), fleet.writing(GRAPH) as store:
        store.create_nodes([new])
    assert (fleet.schema(GRAPH).node_count, fleet.schema(GRAPH).label("New")) == (5, None)


def test_roles_labels_and_required_properties_are_enforced(fleet):
    [(ann, car)] = rows(fleet, "MATCH (d:Driver)-[:OWNS]->(c:Car) RETURN id(d), id(c)")
    for fault, words in [
        (
            lambda store: store.create_relationships([Relationship(0, "OWNS", car, car, {})]),
            "start at a :Driver",
        ),
        (
            lambda store: store.create_relationships([Relationship(0, "USES", ann, ann, {})]),
            "end at a :Vehicle",
        ),
        (
            lambda store: store.change_nodes([Node(car, ("Van",), {"plate": "c"})]),
            "can't change a node's labels",
        ),
        (
            lambda store: store.change_nodes([Node(car, ("Vehicle", "Car"), {})]),
            "must have the property plate",
        ),
        (
            lambda store: store.create_nodes([Node(car + 9, ("Car",), {"plate": "z"})], keep_ids=True),
            "ids can't",
        ),
    ]:
        with pytest.raises(StatementError, match=words), fleet.writing(GRAPH) as store:
            fault(store)


def test_constraints_are_made_and_hold(extension):
    wanted = [Index(0, "one", "T", ("a", "b"), unique=True, required=True), Index(0, "", "T", ("b", "c"))]
    with extension.writing(GRAPH) as store:
        assert "holds no scalar" in store.objections(Census(), wanted[1:])[0]
        store.create_nodes([node("T", a=1, b=1, c=1)])
        for index in wanted * 2:
            store.create_index(index)
        listed = {(each.properties, each.unique, each.required) for each in store.indexes()}
    assert listed == {(("a", "b"), True, False), (("a",), False, True), (("b",), False, True)} | {
        ((key,), False, False) for key in "bc"
    }
    for new, words in [(node("T", a=1, b=1), "unique"), (node("T", a=2), r"requires T\.b")]:
        with pytest.raises(StatementError, match=words), extension.writing(GRAPH) as store:
            store.create_nodes([new])


def copy_graph(engine, source, target):
    """As dump and restore do."""
    with engine.writing(source) as store:
        declared, indexes = json.loads(json.dumps(store.declarations())), store.indexes()
        nodes, relationships = elements(store)
    engine.create_graph(target)
    with engine.writing(target) as store:
        store.declare(declared)
        assert store.objections(Census([*nodes, *relationships]), indexes) == []
        ids = dict(zip((each.id for each in nodes), store.create_nodes(nodes), strict=True))
        store.create_relationships([replace(r, start=ids[r.start], end=ids[r.end]) for r in relationships])
        for index in indexes:
            store.create_index(index)
        store.declare(declared)
        assert sorted(map(repr, store.declarations())) == sorted(map(repr, declared))
    assert sql(engine, "SELECT * FROM og_check_integrity()") == []


def test_a_graph_is_copied_with_its_types_and_roles(fleet):
    sql(fleet, "SELECT og_add_rule('default', 'USES', 'transitive')")
    copy_graph(fleet, GRAPH, "copy")
    original, copied = (fleet.schema(graph) for graph in (GRAPH, "copy"))
    assert copied.labels == original.labels
    assert [replace(t, links=set(t.links)) for t in copied.types] == [
        replace(t, links=set(t.links)) for t in original.types
    ]


def test_a_typeql_graph_is_copied_with_its_role_players(extension):
    extension.connection.execute(TYPEQL)
    copy_graph(extension, GRAPH, "copy")
    query = (
        "match (employer: $c, employee: $p) isa employment; $c has name $a; $p has name $b; select $a, $b;"
    )
    [(found,)] = sql(extension, f"SELECT og_typeql('copy', '{query}')::text")
    assert ("Ann" in found, "Acme" in found) == (True, True)
    assert sql(extension, "SELECT og_typeql_schema('copy') = og_typeql_schema('default')") == [(True,)]


def test_what_a_dump_leaves_out_is_named(fleet):
    with fleet.writing(GRAPH) as store:
        assert store.omissions() == []
    fleet.connection.execute(CUSTOMERS + "SELECT og_enable_history('default', 'Car');")
    with fleet.writing(GRAPH) as store:
        assert [each.split(", a dump")[0] for each in store.omissions()] == ["Of Customer", "Of Car, Taxi"]
