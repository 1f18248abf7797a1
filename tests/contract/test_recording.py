"""What a recorder reports is the difference between two readings of the whole graph, and undo removes it."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from ontoshell.engines import version_recorder
from ontoshell.engines.builtin.storage import journal
from ontoshell.engines.builtin.storage.read_store import BuiltinReadStore
from ontoshell.model.changes import key_of, same_element
from ontoshell.model.errors import Blocked, StatementError
from ontoshell.model.values import Node
from ontoshell.store.undoing import undo
from tests.support.random_statements import GRAPH_SETUP, PARAMETERS, Statements
from tests.support.servers import open_engine, wait_until

GRAPH = "default"
COUNT = int(os.environ.get("ONTOSHELL_TEST_RANDOM_STATEMENTS", "80"))

# What the random writes lack, as they keep to what Ontological parses.
BEYOND_EXTENSIONS = [
    "MATCH (p:P) SET p:Q:R REMOVE p:P, p.name",
    "MATCH (p:P) SET p = {nan: 0.0 / 0.0, zero: -0.0, age: toFloat(p.age), day: date('2020-01-02')}",
    "MATCH path = (:P)-[:M]->(:T) DETACH DELETE path",
    "MATCH (p:P) SET p.age = p.age + 1 SET p.age = p.age - 1",
    "MATCH (p:P) CREATE (p)-[r:NEW]->(n) SET n.k = 1, p.k = 2 WITH p, n WHERE p.age > 9 DETACH DELETE n, p",
    "UNWIND [9, 30, 9] AS age MERGE (p:P {age: age}) ON MATCH SET p.age = 30 ON CREATE SET p.new = true",
    "MATCH (p:P) FOREACH (i IN [1, 2] | CREATE (p)-[:K {n: COUNT { (p)-->() }}]->(p))",
    "MATCH ()-[r]->() WITH collect(r) AS all FOREACH (r IN all | SET r += {since: null, x: 1})",
]


class LeafTables(BuiltinReadStore):
    def relationship_tables(self, type_=None):
        return [table for name in self.types for table in BuiltinReadStore.relationship_tables(self, name)]


@pytest.fixture(params=["journal", "row versions", "ontological", "age"])
def recording(request):
    """An engine with a small graph, and its DSN. The built-in tables also stand in for an extension's."""
    kind = "builtin" if request.param in ("journal", "row versions") else request.param
    dsn = request.getfixturevalue(f"{kind}_database")
    with open_engine(dsn) as engine:
        if request.param == "row versions":
            engine.recorder = version_recorder.VersionRecorder(
                engine.connection, lambda graph: LeafTables(engine.store(graph).graph)
            )
        engine.run(GRAPH, GRAPH_SETUP, {}).close()
        yield engine, dsn


def recorded(engine, text):
    with engine.connection.transaction():
        return engine.recorder.record(GRAPH, lambda: engine.run(GRAPH, text, PARAMETERS))[1]


def everything(engine):
    with engine.writing(GRAPH) as store:
        found = [*store.all_nodes(), *store.all_relationships()]
    return {key_of(each): each for batch in found for each in batch}


def difference(before, after):
    keys = {*before, *after}
    return {key for key in keys if not same_element(before.get(key), after.get(key))}


def without_ids(elements):
    def shown(each):
        if isinstance(each, Node):
            return repr((each.labels, sorted(each.properties.items())))
        ends = [shown(elements[Node, end]) for end in (each.start, each.end)]
        return repr((each.type, sorted(each.properties.items()), ends))

    return sorted(map(shown, elements.values()))


def test_a_random_write_and_its_undo_leave_the_graph_as_it_was(recording):
    engine, _ = recording
    undone = 0
    for text in [*BEYOND_EXTENSIONS, *(Statements(seed).write() for seed in range(COUNT))]:
        with engine.connection.transaction(force_rollback=True):
            before = everything(engine)
            try:
                changes = recorded(engine, text)
            except StatementError:
                continue
            if changes.gap:
                # The built-in MERGE may roll back a first try, whose inserts PostgreSQL still counts.
                excuses = ("stored type", "renames") if engine.name == "Ontological" else ("same time",)
                assert isinstance(engine.recorder, version_recorder.VersionRecorder), text
                assert any(each in changes.gap for each in excuses), text
                assert engine.name == "Ontological" or "MERGE" in text
                continue
            after = everything(engine)
            assert {key_of(each.element) for each in changes.changes} == difference(before, after), text
            for change in changes.changes:
                key = key_of(change.element)
                assert same_element(change.before, before.get(key)), text
                assert same_element(change.after, after.get(key)), text
            with engine.writing(GRAPH) as store:
                renumbered = undo(store, changes)
            assert without_ids(everything(engine)) == without_ids(before), text
            assert renumbered or not difference(before, everything(engine)), text
            undone += bool(changes.changes)
    assert undone > COUNT / 4


def test_earlier_and_undone_writes_of_the_transaction_are_not_its_changes(recording):
    engine, _ = recording
    with engine.connection.transaction():
        recorded(engine, "MATCH (p:P {name: 'Bob'}) SET p.age = 10")
        with engine.connection.transaction(force_rollback=True):
            recorded(engine, "MATCH (p:P) DETACH DELETE p")
        (change,) = recorded(engine, "MATCH (p:P {name: 'Bob'}) SET p.age = 11").changes
        assert change.properties() == {"age": (10, 11)}
        (change,) = recorded(engine, "MATCH (t:T {name: 'lone'}) DELETE t").changes
        assert (change.action, change.before.properties) == ("deleted", {"name": "lone"})


def test_recording_leaves_nothing_behind(recording):
    engine, _ = recording
    leftovers = """
        SELECT (SELECT count(*) FROM pg_trigger), (SELECT count(*) FROM pg_proc), count(*)
        FROM pg_cursors WHERE name = 'ontoshell_before'"""
    before = engine.connection.execute(leftovers).fetchall()
    with engine.connection.transaction():
        assert len(recorded(engine, "MATCH (p:P) SET p.fresh = 1").changes) == 4
        assert engine.connection.execute(leftovers).fetchall() == before


def test_past_the_cap_there_is_a_sample(recording, monkeypatch):
    engine, _ = recording
    for module in (journal, version_recorder):
        monkeypatch.setattr(module, "MOST_RECORDED", 3)
        monkeypatch.setattr(module, "SAMPLE_SIZE", 2)
    assert not recorded(engine, "MATCH (t:T) SET t.size = 0").gap
    changes = recorded(engine, "MATCH (p:P) SET p.age = 0")
    assert "over" in changes.gap
    assert [change.properties()["age"][1] for change in changes.changes] == [0, 0]


def test_what_others_commit_meanwhile_is_not_its_change(recording):
    engine, dsn = recording
    with open_engine(dsn) as other, engine.connection.transaction():

        def write():
            other.run(GRAPH, "MATCH (t:T {name: 'lone'}) DELETE t", {}).close()
            other.run(GRAPH, "CREATE (:T {name: 'new'})", {}).close()
            other.run(GRAPH, "MATCH (t:T {name: '10'}) SET t.size = 5", {}).close()
            return engine.run(GRAPH, "MATCH (t:T {name: 'red'}) DETACH DELETE t", {})

        changes = engine.recorder.record(GRAPH, write)[1]
    assert not changes.gap
    assert [c.before.properties["name"] for c in changes.changes if isinstance(c.element, Node)] == ["red"]


def test_an_old_value_is_never_one_that_a_rival_replaced(recording):
    engine, dsn = recording
    list(engine.run(GRAPH, "MATCH (p:P) RETURN p", {}))  # Else both would make Ontological's view of P.
    blockers = f"SELECT pg_blocking_pids({engine.connection.backend_pid})"
    with open_engine(dsn) as rival, ThreadPoolExecutor(1) as pool:
        with rival.connection.transaction():
            rival.run(GRAPH, "MATCH (p:P {name: 'Bob'}) SET p.age = 10", {}).close()
            waiting = pool.submit(recorded, engine, "MATCH (p:P {name: 'Bob'}) SET p.age = 11")
            wait_until(lambda: rival.connection.execute(blockers).fetchall() != [([],)])
        if engine.name == "Apache AGE":  # It fails the second writer.
            assert isinstance(waiting.exception(), Blocked)
            return
        changes = waiting.result()
    if isinstance(engine.recorder, version_recorder.VersionRecorder):
        assert "another transaction" in changes.gap
    else:
        assert [each.properties() for each in changes.changes] == [{"age": (10, 11)}]
