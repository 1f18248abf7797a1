"""Recording and undoing where Ontological differs: its integrity, and writes that reach far."""

import pytest

from ontoshell.store.undoing import undo

GRAPH = "default"


@pytest.fixture
def engine(ontological):
    ontological.run(GRAPH, "CREATE (:P {name: 'a', n: 1})-[:K {w: 1}]->(:P {name: 'b', n: 2})", {}).close()
    return ontological


def recorded(engine, text):
    with engine.connection.transaction():
        return engine.recorder.record(GRAPH, lambda: engine.run(GRAPH, text, {}))[1]


def test_an_undone_deletion_is_whole_to_the_extension(engine):
    changes = recorded(engine, "MATCH (p:P {name: 'a'}) DETACH DELETE p")
    with engine.writing(GRAPH) as store:
        undo(store, changes)
    rows = engine.run(GRAPH, "MATCH (a:P)-[r:K]->(b:P) RETURN a.name, r.w, b.name", {})
    assert [tuple(row) for row in rows] == [("a", 1, "b")]
    assert engine.connection.execute("SELECT * FROM og_check_integrity()").fetchall() == []


def test_a_misread_write_is_recorded_as_it_really_ran(engine):
    changes = recorded(engine, "MATCH (p:P) WITH p LIMIT 1 DETACH DELETE p")
    assert ([change.action for change in changes.changes], changes.gap) == (["deleted"] * 3, "")


@pytest.mark.parametrize(
    ("write", "gap"),
    [
        ("CREATE (:P {n: 2.5})", "stored type"),
        ("MATCH (p:P {name: 'a'}) REMOVE p:P SET p:Q", "renames the whole of P"),
        ("MATCH (n) DETACH DELETE n", "outside this graph"),
    ],
)
def test_a_write_that_reaches_beyond_its_elements_says_so(engine, write, gap):
    engine.create_graph("other")
    engine.run("other", "CREATE (:Bystander {k: 1})", {}).close()
    assert gap in recorded(engine, write).gap
