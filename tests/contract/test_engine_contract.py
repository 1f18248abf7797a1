"""What all engines must do alike. The extensions need ONTOSHELL_TEST_ONTOLOGICAL_DSN and …_AGE_DSN."""

import pathlib
from unittest.mock import ANY

import pytest

import ontoshell
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.plans import PlanStep, StepKind
from ontoshell.model.schema import Link
from ontoshell.model.values import Node, Path, Relationship
from ontoshell.tuning.plans.tree import build_plan

GRAPH = "default"
PEOPLE = [("Person", {"name": name, "age": age}) for name, age in (("Ann", 30), ("민준", 41), ("Cy", 9))]
NODES = [*PEOPLE, ("City", {"name": "Oslo"})]
RELATIONSHIPS = [(0, "KNOWS", 1, {"since": 2020}), (1, "KNOWS", 2, {"since": 2021}), (0, "LIVES_IN", 3, {})]


@pytest.fixture
def loaded(engine):
    engine.load(GRAPH, NODES, RELATIONSHIPS, lambda done: None)
    return engine


def rows(engine, text, graph=GRAPH, **parameters):
    with engine.run(graph, text, parameters) as result:
        return [tuple(row) for row in result]


def counters(engine, text):
    with engine.run(GRAPH, text, {}) as result:
        return result.counters


def test_check_tells_reads_from_writes_by_syntax(engine):
    read = engine.check("MATCH (n:Person) WHERE n.name = 'CREATE' RETURN n.name AS `set n`; // DELETE")
    assert (read.ok, read.write, read.clauses[0], read.clauses[-1]) == (True, False, "MATCH", "RETURN")
    assert engine.check("match (n:Person) set n.age = 1").write


def test_a_syntax_error_is_placed_in_characters(engine):
    text = "MATCH (n:Person {name: '민준'}) RETURN n ] n"
    assert engine.check(text).error.span.start == text.index("]")


def test_a_read_compiles_to_sql_that_runs_with_bound_parameters(loaded):
    compiled = loaded.compile(GRAPH, "MATCH (p:Person {name: $name}) RETURN p.age AS age", {"name": "Ann"})
    assert compiled.columns == ("age",)
    assert "Ann" not in compiled.sql
    assert len(loaded.connection.execute(compiled.sql, compiled.arguments).fetchall()) == 1


def test_a_write_does_not_compile(loaded):
    with pytest.raises(StatementError):
        loaded.compile(GRAPH, "CREATE (:Person {name: 'Dee'})", {})
    assert rows(loaded, "MATCH (p:Person) RETURN count(p) AS n") == [(3,)]


def test_explain_gives_real_figures_and_cypher_words(loaded):
    explained = loaded.explain(GRAPH, "MATCH (p:Person) RETURN p.name AS name", {})
    node = explained.plan["Plan"]
    assert (node["Plan Rows"], node["Total Cost"] > 0) == (3, True)
    while "Plans" in node:
        node = node["Plans"][0]
    assert loaded.describe_plan(GRAPH, explained)(node).title == "scan :Person (p)"


def steps(engine, text):
    explained = engine.explain(GRAPH, text, {})
    plan = build_plan(explained.plan, engine.describe_plan(GRAPH, explained))
    return [node.step for node in plan.walk() if node.step]


def test_plan_steps_say_what_they_read_and_test(loaded):
    text = "MATCH (p:Person {age: 30}) RETURN p.name AS name"
    assert steps(loaded, text) == [PlanStep(StepKind.SCAN, ANY, ("p",), ("Person",), filter=("age",))]
    rows(loaded, loaded.index_definition(GRAPH, "Person", "age").cypher)
    loaded.connection.execute("SET enable_seqscan = off")
    if loaded.name != "Apache AGE":  # where a map needs GIN, which only a bitmap scan reads
        loaded.connection.execute("SET enable_bitmapscan = off")
    assert steps(loaded, text) == [PlanStep(StepKind.INDEX, ANY, ("p",), ("Person",), (), ("age",), ANY)]
    hops = steps(loaded, "MATCH (p:Person {age: 30})-[:LIVES_IN]->(c:City) RETURN c.name AS name")
    assert ("LIVES_IN",) in [step.types for step in hops]


@pytest.mark.parametrize(
    ("capability", "write", "read", "expected"),
    [
        ("several_labels", "CREATE (:A:B {k: 1}), (:B {k: 2})", "MATCH (n:A) RETURN count(n)", [(1,)]),
        ("unlabelled_nodes", "CREATE ({k: 1})", "MATCH (n) RETURN labels(n) IN [[], ['']]", [(True,)]),
        (
            "mixed_property_types",
            "CREATE (:A {k: 'x'}), (:A {k: 1})",
            "MATCH (n:A) RETURN n.k",
            [("x",), (1,)],
        ),
        (
            "exact_expressions",
            "RETURN 1",
            "RETURN null <> 1, 'a' + 'b', toString(2.0)",
            [(None, "ab", "2.0")],
        ),
    ],
)
def test_capabilities_are_true(engine, capability, write, read, expected):
    try:
        rows(engine, write)
        works = rows(engine, read) == expected
    except StatementError:
        works = False
    assert works == getattr(engine.capabilities, capability)


def test_columns_keep_their_order_and_cypher_names(loaded):
    text = "MATCH (p:Person {name: 'Ann'}) RETURN p.name AS z, p.age + 1, p.age + 2, p.age"
    with loaded.run(GRAPH, text, {}) as result:
        assert result.columns == ("z", "p.age + 1", "p.age + 2", "p.age")
        assert [tuple(row) for row in result] == [("Ann", 31, 32, 30)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MATCH (p:Person) WHERE p.age > 10 RETURN p.name AS n ORDER BY n", [("Ann",), ("민준",)]),
        ("MATCH (p:Person) RETURN p.age AS a ORDER BY a DESC SKIP 1 LIMIT 1", [(30,)]),
        ("MATCH (p:Person) RETURN count(p), sum(p.age), max(p.age)", [(3, 80, 41)]),
        (
            "MATCH (:Person {name: 'Ann'})-[:KNOWS*1..2]->(b:Person) RETURN b.age AS a ORDER BY a",
            [(9,), (41,)],
        ),
        ("MATCH (:Person)<-[k:KNOWS]-(:Person {name: 'Ann'}) RETURN k.since", [(2020,)]),
        ("MATCH (p:Person {name: 'Cy'}) OPTIONAL MATCH (p)-[:LIVES_IN]->(c:City) RETURN c", [(None,)]),
        ("UNWIND [1, 2] AS n RETURN n", [(1,), (2,)]),
        ("MATCH (p:Nobody) RETURN p", []),
    ],
)
def test_reads(loaded, text, expected):
    assert rows(loaded, text) == expected


def test_elements_and_paths_are_decoded(loaded):
    text = "MATCH p = (a:Person {name: 'Ann'})-[r:LIVES_IN]->(c:City) RETURN a, r, c, p"
    [(ann, lives, oslo, path)] = rows(loaded, text)
    assert ann == Node(ann.id, ("Person",), {"name": "Ann", "age": 30})
    assert lives == Relationship(lives.id, "LIVES_IN", ann.id, oslo.id, {})
    assert path == Path((ann, oslo), (lives,))


def test_parameters_stay_text(loaded):
    awkward = "'); DROP TABLE x; -- 100% $$ \\ \" $1"
    rows(loaded, "CREATE (:Person {name: $name})", name=awkward)
    assert rows(loaded, "MATCH (p:Person {name: $name}) RETURN p.name", name=awkward) == [(awkward,)]


def test_writes_count_their_changes(loaded):
    assert counters(loaded, "CREATE (:Person {name: 'Dee'})")["nodes-created"] == 1
    assert counters(loaded, "MERGE (p:Person {name: 'Dee'})") == {}
    assert counters(loaded, "MATCH (p:Person {name: 'Dee'}) SET p.age = 5") == {"properties-set": 1}
    assert counters(loaded, "MATCH (p:Person {name: 'Cy'}) DETACH DELETE p")["nodes-deleted"] == 1
    assert rows(loaded, "MATCH (p:Person) RETURN p.age AS a ORDER BY a") == [(5,), (30,), (41,)]


def test_the_same_text_sees_a_label_that_came_later(engine):
    text = "MATCH (p:Late) RETURN p.n"
    assert rows(engine, text) == []
    rows(engine, "CREATE (:Late {n: 1})")
    assert rows(engine, text) == [(1,)]


def test_graphs_are_kept_apart(loaded):
    loaded.create_graph("other")
    assert sorted(loaded.graphs()) == ["default", "other"]
    assert rows(loaded, "MATCH (p:Person) RETURN p", graph="other") == []
    loaded.drop_graph("other")
    with pytest.raises(OntoshellError, match="other"):
        rows(loaded, "MATCH (p:Person) RETURN p", graph="other")


def test_schema_degrees_and_indexes(loaded):
    rows(loaded, loaded.index_definition(GRAPH, "Person", "name").cypher)
    schema = loaded.schema(GRAPH)
    assert {label.name: label.count for label in schema.labels} == {"Person": 3, "City": 1}
    assert {each.name for each in schema.label("Person").properties} == {"name", "age"}
    assert schema.type("LIVES_IN").links == (Link("Person", "City", 1),)
    assert [(index.label, index.properties) for index in schema.indexes] == [("Person", ("name",))]


def test_only_those_who_open_a_connection_reach_for_it():
    package = pathlib.Path(ontoshell.__file__).parent
    users = (path for path in package.rglob("*.py") if "engine.connection" in path.read_text("utf-8"))
    assert {path.relative_to(package).parts[0] for path in users} == {"engines", "session", "bench"}
