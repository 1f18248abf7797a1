"""Procedures through our compiler and writer, on every engine's tables, and under the guard."""

import pytest

from ontoshell.config.settings import ConnectionSettings, Settings
from ontoshell.cypher.vocabulary import vocabulary
from ontoshell.engines.exact.functions import install_functions
from ontoshell.model.assessment import Thresholds
from ontoshell.model.errors import OntoshellError, Unsupported
from ontoshell.output.replies import reply_text
from ontoshell.session.commands import run_command
from ontoshell.session.guard import Held
from tests.support.sessions import open_session, rows

GRAPH = """CREATE (a:P {k: 1, tags: ['x']})-[:KNOWS {since: 1}]->(b:P {k: 2})-[:KNOWS]->(c:P {k: 3}),
    (a)-[:KNOWS]->(c), (c)-[:OWNS]->(d:Car {k: 4}), (e:P {k: 5})-[:OWNS]->(d)"""


@pytest.fixture
def ask(engine):
    if engine.exact is not engine:
        install_functions(engine.connection)

    def answer(text, **parameters):
        return [tuple(row) for row in engine.exact.run("default", text, parameters)]

    return answer


def test_every_reading_procedure_runs_on_an_empty_graph(ask):
    for signature in vocabulary().procedures.values():
        if signature.name.startswith(("db.schema", "apoc.meta", "apoc.schema.nodes")):
            found = ask(f"CALL {signature.name}()")
            assert not any(found[0][:5]) if found else found == [], signature.name


def test_the_schema(ask):
    ask(GRAPH)
    assert ask("CALL db.schema.nodeTypeProperties()") == [
        (":`Car`", ["Car"], "k", ["Long"], True),
        (":`P`", ["P"], "k", ["Long"], True),
        (":`P`", ["P"], "tags", ["StringArray"], False),
    ]
    assert ask("CALL db.schema.relTypeProperties()") == [
        (":`KNOWS`", "since", ["Long"], False),
        (":`OWNS`", None, None, False),
    ]
    ((nodes, links),) = ask("CALL db.schema.visualization()")
    names = {each.id: each.properties["name"] for each in nodes}
    assert [(names[r.start], r.type, names[r.end]) for r in links] == [
        ("P", "KNOWS", "P"),
        ("P", "OWNS", "Car"),
    ]
    assert ask(
        "CALL apoc.meta.graph({sample: 9, excludeRels: $no}) YIELD nodes, relationships "
        "RETURN [n IN nodes | n.count], [r IN relationships | apoc.any.property(r, 'count')]",
        no=["OWNS"],
    ) == [([1, 4], [3])]
    assert ask(
        "CALL apoc.meta.data() YIELD label, property, type, count, left, right, other, elementType"
    ) == [
        ("Car", "k", "INTEGER", 0, 0, 0, [], "node"),
        ("P", "KNOWS", "RELATIONSHIP", 2, 1, 0, ["P"], "node"),
        ("P", "OWNS", "RELATIONSHIP", 2, 1, 0, ["Car"], "node"),
        ("P", "k", "INTEGER", 0, 0, 0, [], "node"),
        ("P", "tags", "LIST", 0, 0, 0, [], "node"),
        ("KNOWS", "P", "RELATIONSHIP", 2, 1, 0, ["P"], "relationship"),
        ("KNOWS", "since", "INTEGER", 0, 0, 0, [], "relationship"),
        ("OWNS", "P", "RELATIONSHIP", 2, 1, 0, ["Car"], "relationship"),
    ]
    ((*counts, patterns, types, _),) = ask("CALL apoc.meta.stats()")
    assert (counts, types) == ([2, 2, 3, 5, 5, {"P": 4, "Car": 1}], {"KNOWS": 3, "OWNS": 2})
    assert (patterns["()-[:OWNS]->(:Car)"], len(patterns)) == (2, 6)
    assert ask("CALL apoc.schema.properties.distinct('P', $key)", key="k") == [([1, 2, 3, 5],)]


def test_indexes_and_constraints(builtin):
    for text in (
        GRAPH,
        "CREATE CONSTRAINT FOR (c:Car) REQUIRE c.k IS UNIQUE",
        "CREATE INDEX FOR (p:P) ON (p.j)",
    ):
        builtin.run("default", text, {})
    builtin.run("default", "MATCH (p:P) SET p.j = p.k % 2", {})
    text = "CALL apoc.schema.nodes() YIELD name, type, size, valuesSelectivity"
    assert [tuple(row) for row in builtin.run("default", text, {})] == [
        (":Car(k)", "UNIQUENESS", 0, 0.0),
        (":Car(k)", "RANGE", 1, 1.0),
        (":P(j)", "RANGE", 4, 0.5),
    ]
    text = "CALL apoc.meta.data() YIELD label, property, unique, index WHERE index"
    assert [row[:3] for row in builtin.run("default", text, {})] == [("Car", "k", True), ("P", "j", False)]


def test_subgraphs(ask):
    ask(GRAPH)
    expected = {
        "{}": [1, 2, 3, 4, 5],
        "{maxLevel: 2, minLevel: 1}": [2, 3, 4],
        "{relationshipFilter: 'KNOWS>|OWNS>|NONE'}": [1, 2, 3, 4],
        "{relationshipFilter: '<'}": [1],
        "{labelFilter: '-Car'}": [1, 2, 3],
        "{labelFilter: '/Car'}": [4],
        "{labelFilter: '>P'}": [2, 3, 5],
        "{labelFilter: '+Car', filterStartNode: true}": [],
        "{denylistNodes: [c], limit: 5}": [1, 2],
        "{terminatorNodes: [c]}": [3],
        "$config": [1, 2, 3],
    }
    text = "MATCH (a:P {{k: 1}}), (c:P {{k: 3}}) CALL apoc.path.subgraphNodes(a, {}) YIELD node RETURN node.k"
    found = {each: [k for (k,) in ask(text.format(each), config={"maxLevel": 1})] for each in expected}
    assert found == expected
    assert ask(
        """MATCH (p:P) WHERE p.k < 3 CALL apoc.path.subgraphAll(p, {maxLevel: p.k - 1})
        YIELD nodes, relationships RETURN p.k, [n IN nodes | n.k], size(relationships) ORDER BY p.k"""
    ) == [(1, [1], 0), (2, [2, 1, 3], 3)]
    assert ask("MATCH (p:P {k: 1}) CALL apoc.neighbors.athop(p, '>', 2) YIELD node RETURN node.k") == [(4,)]
    assert ask(
        "MATCH (p:P) OPTIONAL CALL apoc.neighbors.tohop(p, 'KNOWS>', 2) YIELD node "
        "RETURN p.k, collect(node.k) ORDER BY p.k"
    ) == [(1, [2, 3]), (2, [3]), (3, []), (5, [])]
    with pytest.raises(Unsupported, match="option sequence"):
        ask("CALL apoc.path.subgraphAll(0, {sequence: 'A,T>,B'})")


def test_writing(ask):
    ask(GRAPH)
    assert ask(
        """CALL apoc.periodic.iterate('MATCH (p:P) RETURN p',
            'CALL apoc.merge.node(["Odd" + p.k % 2], {k: p.k % 2}) YIELD node
            CALL apoc.merge.relationship(p, "IS", {}, {k: p.k}, node) YIELD rel FINISH', {batchSize: 3})
        YIELD batches, failedBatches"""
    ) == [(2, 0)]
    ask("""MATCH (a:P {k: 1}), (b:P {k: 3})
        CALL apoc.refactor.mergeNodes([a, b], {mergeRels: true, properties: 'overwrite'}) FINISH""")
    assert ask("MATCH (p)-[r:IS]->(:Odd1) RETURN p.k, r.k ORDER BY p.k") == [(3, 3), (5, 5)]


def test_listing(ask):
    assert ask(
        "SHOW PROCEDURES YIELD name, mode, signature WHERE name = 'apoc.create.node' RETURN mode, signature"
    ) == [("WRITE", "apoc.create.node(labels :: LIST<STRING>, props :: MAP) :: (node :: NODE)")]
    assert [name for name, *_ in ask("SHOW PROCEDURES")] == sorted(
        p.name for p in vocabulary().procedures.values()
    )
    assert ask(
        "SHOW BUILT IN FUNCTIONS YIELD name, category WHERE name STARTS WITH 'av' OR name CONTAINS 'coll.'"
    ) == [("avg", "Aggregating")]
    assert ask("SHOW USER DEFINED FUNCTIONS YIELD name LIMIT 1") == [("apoc.any.properties",)]


WRITES = [
    "MATCH (p:P) CALL apoc.create.setProperty(p, 'a', 1) YIELD node RETURN count(*)",
    "MATCH (p:P) WITH collect(p) AS all CALL apoc.refactor.mergeNodes(all) YIELD node RETURN 1",
    "CALL apoc.periodic.iterate('MATCH (p:P) RETURN p', 'DETACH DELETE p', {batchSize: 7})",
    "CALL apoc.periodic.iterate('MATCH (p:P) RETURN p', 'SET p.a = 1', {})",
    "CALL apoc.periodic.iterate('UNWIND range(1, 50) AS i RETURN i', 'CREATE (:P)', {})",
    "CALL apoc.path.subgraphNodes(range(0, 99), {}) YIELD node SET node.a = 1",
]
STATE = "MATCH (p:P) RETURN count(*), count(p.a), sum(p.k)"
AT_FIRST = [(40, 0, 820)]


@pytest.fixture
def filled(builtin_database):
    with open_session(builtin_database) as session:
        rows(session, "UNWIND range(1, 40) AS k CREATE (:P {k: k})")
    return builtin_database


@pytest.mark.parametrize("text", WRITES)
def test_a_writing_procedure_is_a_write_everywhere(filled, text):
    limits = Settings(thresholds=Thresholds(changed=30, created=30))
    protected = Settings(connections={"live": ConnectionSettings(filled, protected=True)})
    for dsn, settings, options, error in (
        (filled, limits, {}, Held),
        ("@live", protected, {}, Held),
        (filled, None, {"read_only": True}, OntoshellError),
    ):
        with open_session(dsn, settings, **options) as session:
            with pytest.raises(error):
                rows(session, text)
            assert rows(session, STATE) == AT_FIRST
    with open_session(filled, interactive=True, force=True) as session:
        assert ":P node" in reply_text(run_command(session, f":preview {text}"))
        assert rows(session, STATE) == AT_FIRST
        rows(session, text)
        assert rows(session, STATE) != AT_FIRST
        run_command(session, ":undo")
        assert rows(session, STATE) == AT_FIRST


def test_the_estimate_looks_inside_iterate(filled):
    with open_session(filled) as session:
        assert session.judge(WRITES[2]).assessment.changed == 40
        assert session.judge(WRITES[4]).assessment.created == 50
