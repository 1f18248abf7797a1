"""What the built-in writing store does beyond the contract."""

import math
from dataclasses import replace

import pytest

from ontoshell.compiler.values.codec import encode
from ontoshell.compiler.values.stored_properties import encode_properties
from ontoshell.model.changes import same_element
from ontoshell.model.errors import StatementError
from ontoshell.model.values import Node, Temporal
from ontoshell.store.census import Census
from ontoshell.store.reading import Index


def test_any_labels_and_values_come_back_under_their_ids(graph):
    values = {"nan": math.nan, "zero": -0.0, "big": 1e300, "day": Temporal("date", "2020-01-02"), "\t": []}
    with graph.engine.writing(graph.name) as store:
        given = [Node(0, ("A", "it's"), values), Node(0, (), {})]
        nodes = [replace(each, id=id_) for each, id_ in zip(given, store.create_nodes(given), strict=True)]
        store.delete_nodes([each.id for each in nodes])
        store.create_nodes(nodes, keep_ids=True)
        store.change_nodes([replace(nodes[1], labels=("New",))])
    assert same_element(graph.column("MATCH (n:`it's`) RETURN n")[0], nodes[0])
    assert graph.column("MATCH (n:New) RETURN id(n)") == [nodes[1].id]


@pytest.mark.parametrize("value", [0.0001, 0.1 + 0.2, -2.0, 999999999999999.9, -(2**63), True, "é\x02\n"])
def test_the_quick_encoding_is_the_usual_one(value):
    assert encode_properties({"k": value}) == encode({"k": value})


@pytest.mark.parametrize(
    "properties", [{"k": "\0"}, {"\x01": 1}, {"k": 2**63}, {"k": -(2**64)}, {"k": "\ud800"}]
)
def test_the_quick_encoding_refuses_as_much(properties):
    with pytest.raises(StatementError):
        encode_properties(properties)


def test_objections_name_what_cannot_be_stored(graph):
    census = Census([Node(0, ("A",), {"map": {}, "holes": [1, None], "deep": [[1]], "fine": [1, "a"]})])
    with graph.engine.writing(graph.name) as store:
        assert [each.split()[2] for each in store.objections(census)] == ["map", "holes", "deep"]


@pytest.mark.parametrize(("properties", "fault"), [({"k": 1}, "the same k"), ({}, "must have k")])
def test_constraints_hold(graph, properties, fault):
    graph.sql("BEGIN")
    with pytest.raises(StatementError, match=fault), graph.engine.writing(graph.name) as store:
        store.create_index(Index(0, "key", "A", ("k",), unique=True, required=True))
        store.create_nodes([Node(0, ("A",), {"k": 1}), Node(0, ("A",), properties)])
    graph.end("ROLLBACK")
