"""What every engine's writing store does, seen through the store and through Cypher."""

from dataclasses import replace

import pytest

from ontoshell.model.errors import OntoshellError
from ontoshell.model.values import Node, Relationship
from ontoshell.store.reading import Index

GRAPH = "default"


def rows(engine, query):
    with engine.run(GRAPH, query, {}) as result:
        return [tuple(row) for row in result]


@pytest.fixture
def made(engine):
    """Two people and a town, then the relationships between them, as they were given to the store."""
    nodes = [
        Node(0, ("Person",), {"name": "Ann \"'\\", "born": 2**62, "tags": ["a", "b"]}),
        Node(0, ("Town",), {"area": 2.0}),
        Node(0, ("Person",), {"name": "Bob"}),
    ]
    with engine.writing(GRAPH) as store:
        ann, town, bob = ids = store.create_nodes(nodes)
        links = [Relationship(0, "KNOWS", ann, bob, {"since": 2001}), Relationship(0, "IN", bob, town, {})]
        ids = [*ids, *store.create_relationships(links)]
    return [replace(each, id=id_) for each, id_ in zip([*nodes, *links], ids, strict=True)]


def test_created_elements_can_be_fetched_streamed_and_matched(engine, made):
    ann, town, bob, knows, lives = made
    with engine.writing(GRAPH) as store:
        assert not store.is_empty()
        assert store.nodes([ann.id, town.id, 987654]) == {ann.id: ann, town.id: town}
        assert type(store.nodes([town.id], lock=True)[town.id].properties["area"]) is float
        assert store.relationships([lives.id], lock=True) == {lives.id: lives}
        assert {each.id: each for batch in store.all_nodes() for each in batch} == {n.id: n for n in made[:3]}
        for batches in (store.all_relationships(), store.relationships_at([ann.id, bob.id])):
            assert sorted((each for batch in batches for each in batch), key=lambda r: r.type) == [
                lives,
                knows,
            ]
        assert store.find_nodes("Person", "name", ["Bob", "Eve", 1, "Bob"]) == [[bob.id], [], [], [bob.id]]
        assert store.find_nodes("Absent", "name", ["Bob"]) == [[]]
    assert rows(engine, "MATCH (:Person)-[r:KNOWS]->(b:Person)-[:IN]->(:Town) RETURN r.since, b.name") == [
        (2001, "Bob")
    ]


def test_a_change_replaces_all_properties(engine, made):
    ann, _, _, knows, _ = made
    ann, knows = replace(ann, properties={"name": "Anne", "age": 3}), replace(knows, properties={})
    with engine.writing(GRAPH) as store:
        store.change_nodes([ann])
        store.change_relationships([knows])
        assert (store.nodes([ann.id]), store.relationships([knows.id])) == ({ann.id: ann}, {knows.id: knows})
    assert rows(engine, "MATCH (p:Person {name: 'Anne'}) RETURN p.age, p.born") == [(3, None)]


def test_deleting(engine, made):
    with engine.writing(GRAPH) as store:
        store.delete_relationships([each.id for each in made[3:]])
        store.delete_nodes([each.id for each in made[:3]])
        assert store.is_empty()
    assert rows(engine, "MATCH (p:Person) RETURN count(p)") == [(0,)]


def test_no_relationship_is_left_without_an_end_and_a_failed_block_leaves_nothing(engine, made):
    ann = made[0]
    for fault in (
        lambda store: store.delete_nodes([ann.id]),
        lambda store: store.create_relationships([Relationship(0, "KNOWS", ann.id, ann.id + 1000, {})]),
    ):
        with pytest.raises(OntoshellError, match="relationship"), engine.writing(GRAPH) as store:
            store.create_nodes([Node(0, ("Person",), {"name": "Eve"})])
            fault(store)
        assert rows(engine, "MATCH (p:Person) RETURN count(p)") == [(2,)]


def test_an_index_is_made_once(engine, made):
    with engine.writing(GRAPH) as store:
        store.create_index(Index(0, "", "Person", ("name",)))
        store.create_index(Index(0, "", "Person", ("name",)))
        assert [(each.label, each.properties) for each in store.indexes()] == [("Person", ("name",))]
        assert store.find_nodes("Person", "name", ["Bob"]) == [[made[2].id]]
