import pytest

from ontoshell.demo.company import generate
from ontoshell.demo.starters import STARTER_PARAMETERS, STARTERS
from ontoshell.model.assessment import Thresholds
from ontoshell.postgres.connecting import connect
from ontoshell.tuning.estimator import Estimator
from ontoshell.tuning.rules.codes import FINDING_CODES
from tests.support.servers import open_engine, skip_if_an_extension_refuses
from tests.tuning.helpers import codes, finding, place, within

FROM_ONE = "MATCH (a:Person {name: 'p1'})"


@pytest.mark.parametrize(
    "text",
    [
        f"{FROM_ONE}-[:KNOWS*1..2]->(b:Person) RETURN b.name",
        f"{FROM_ONE}-[:KNOWS*1..4]->(b:Person) RETURN b.name",
        f"{FROM_ONE}-[:KNOWS*3..3]->(b:Person {{city: 'Oslo'}}) RETURN b.name",
        f"{FROM_ONE}-[:KNOWS*1..2]-(b:Person) RETURN b.name",
        f"{FROM_ONE}-[:KNOWS*1..4]->(b:Person) RETURN DISTINCT b.name",
        f"{FROM_ONE}-[:KNOWS]->(:Person)-[:KNOWS]->(:Person)-[:KNOWS]->(d:Person) RETURN d.name",
        f"{FROM_ONE}-[:MEMBER_OF]->(t)<-[:MEMBER_OF]-(b) RETURN b.name",
        "MATCH (a:Person {city: 'Rome'})-[:REPORTS_TO*1..30]->(b:Person) RETURN b.name",
        "MATCH (a:Person)-[k:KNOWS]->(b:Person) WHERE k.since = 2001 AND a.age < 30 RETURN b.name",
        "MATCH (a {city: 'Oslo'}) RETURN a.name",
        "MATCH (a:Person) WHERE a.code % 2 = 0 RETURN a.name",
        "MATCH (a:Person) WHERE toLower(a.city) = 'oslo' RETURN a.name",
        "MATCH (a:Person) WHERE a.city IN ['Oslo', 'Rome'] RETURN a.name",
        "MATCH (a:Person)-[:MEMBER_OF]->(t:Team) RETURN t.name AS team, count(a) AS people",
        "UNWIND ['p1', 'p2', 'p3'] AS n MATCH (a:Person {name: n})-[:KNOWS]->(b:Person) RETURN b.name",
    ],
)
def test_rows_are_within_three_times_the_truth_and_run_unasked(assess, count, text):
    assessment = assess(text)
    assert within(3, assessment.estimated_rows, count(text))
    assert assessment.would_run


def test_the_planners_figure_is_kept_beside_the_sampled_one(assess):
    assessment = assess(f"{FROM_ONE}-[:KNOWS*1..4]->(b:Person) RETURN b.name")
    assert assessment.planner_rows == assessment.explained.plan["Plan"]["Plan Rows"]
    assert assessment.rows_touched >= assessment.estimated_rows > 10 * assessment.planner_rows
    assert assess("MATCH (a:Person) RETURN a.name").planner_rows is None


@pytest.mark.parametrize("ending", ["RETURN b.name", "RETURN count(*) AS n", "SET b.age = 1"])
def test_an_exploding_path_is_held_back_and_its_fix_is_not(assess, ending):
    text = f"{FROM_ONE}-[:KNOWS*1..9]->(b:Person) {ending}"
    found = finding(assess(text), "exploding-path")
    assert (found.severity, place(text, found)) == ("warning", "-[:KNOWS*1..9]->")
    assert found.fix.apply(text) == text.replace("1..9", "1..5")
    assert "exploding-path" not in codes(assess(found.fix.apply(text)))


def test_the_graphs_size_bounds_distinct_ends_only_where_no_paths_are_listed(assess):
    assessment = assess(f"{FROM_ONE}-[:KNOWS*1..9]->(b:Person) RETURN DISTINCT b")
    assert within(1.2, assessment.estimated_rows, 3000)
    assert assessment.would_run == (not assessment.explained.compiled.lists_paths)


def test_a_limit_lifts_the_hold_only_if_it_can_stop_the_walk(assess, count):
    walk = f"{FROM_ONE}-[:KNOWS*1..9]->(b)"
    assert assess(f"{walk} RETURN id(b) AS b LIMIT 5").would_run
    assert count(f"{walk} RETURN id(b) AS b LIMIT 5") == 5
    assert "exploding-path" in codes(assess(f"{walk} RETURN b.name ORDER BY b.name LIMIT 5"))
    assert "exploding-path" in codes(assess(f"{walk} WHERE b.code < 0 RETURN b.name LIMIT 5"))
    assert "exploding-path" in codes(assess(f"{walk.replace('1..9', '9..9')} RETURN id(b) AS b LIMIT 5"))


def test_a_walk_is_judged_from_the_end_where_the_plan_starts_it(net, assess):
    assessment = assess("MATCH (a:Person)-[:KNOWS*1..4]->(b:Person {name: 'p1'}) RETURN a.name")
    assert within(2, assessment.estimated_rows, 22_000)
    if net.name == "built-in":
        assert assessment.would_run
    else:
        assert "write the filtered node first" in finding(assessment, "exploding-path").message


def test_a_named_hub_is_not_taken_for_an_average_node(engine):
    nodes = [("Person", {"name": f"p{i}"}) for i in range(500)]
    ring = [(i, "KNOWS", i % 499 + 1, {}) for i in range(1, 500)]
    engine.load("default", nodes, ring + [(0, "KNOWS", i, {}) for i in range(1, 301)], lambda _: None)

    def assess(text, name):
        estimator = Estimator(Thresholds(changed=100))
        return estimator.assess(engine, "default", text, {"name": name}, engine_advice=False)

    walk = "MATCH (a:Person {name: $name})-[:KNOWS*1..2]->(b:Person) RETURN b.name"
    assert within(1.1, assess(walk, "p0").estimated_rows, 600)
    assert assess(walk, "p7").estimated_rows == 2
    for text in (
        "MATCH (a:Person) WHERE a.name = $name DETACH DELETE a",
        "MATCH (a:Person {name: $name})-[k:KNOWS]->(:Person) DELETE k",
    ):
        assert (
            "about 300 relationships deleted" in finding(assess(text, "p0"), "large-change").message.lower()
        )
        assert codes(assess(text, "p7")) == []


def test_a_write_that_reads_nothing_is_never_held(assess):
    assert codes(assess("CREATE (:Desk), (:Desk)", Thresholds(created=1))) == []


def test_an_unbounded_walk_up_a_hierarchy_is_only_a_hint(assess):
    assessment = assess("MATCH (a:Person {name: 'p2999'})-[:REPORTS_TO*]->(b:Person) RETURN b.name")
    assert codes(assessment) == ["unbounded-path"]
    assert within(2, assessment.estimated_rows, 7)


def test_parameters_are_estimated_with_their_values(assess):
    text = "MATCH (a:Person) WHERE a.age < $age RETURN a.name"
    assert within(1.2, assess(text, age=22).estimated_rows, 128)
    assert within(1.2, assess(text, age=99).estimated_rows, 3000)


def test_a_missing_parameter_is_named_and_still_gets_a_guess(assess):
    text = "MATCH (a:Person {name: $who})-[:KNOWS]->(b:Person) RETURN b.name LIMIT $most"
    assessment = assess(text)
    assert assessment.missing_parameters == ("who", "most")
    assert [place(text, found) for found in assessment.findings if found.code == "missing-parameter"] == [
        "$who",
        "$most",
    ]
    assert within(2, assessment.estimated_rows, 12)


def test_a_product_has_figures_a_plan_and_advice(assess):
    assessment = assess("MATCH (a:Person), (b:Person) RETURN a.name, b.name")
    assert {"cartesian-product", "too-many-rows"} <= set(codes(assessment))
    assert (assessment.estimated_rows, assessment.would_run) == (9_000_000, False)
    assert assessment.estimated_cost > 0
    scans = [node.step for node in assessment.plan.walk() if node.title.startswith("scan ")]
    assert sorted((*step.variables, *step.labels) for step in scans) == [("a", "Person"), ("b", "Person")]


@pytest.mark.parametrize(
    ("text", "held"),
    [
        ("MATCH (a:Person {name: 'p1'}), (b:Person {name: 'p2'}) CREATE (a)-[:KNOWS]->(b)", False),
        ("MATCH (a:Person), (b:Person) WHERE a.code = 1 AND b.code = 2 CREATE (a)-[:KNOWS]->(b)", False),
        ("MATCH (a:Person), (b:Team) WHERE toLower(a.name) = 'p1' CREATE (a)-[:MEMBER_OF]->(b)", False),
        ("MATCH (a {name: 'p1'}), (b {name: 't1'}) CREATE (a)-[:MEMBER_OF]->(b)", False),
        ("MATCH (c:Config), (t:Team) RETURN c.version, t.name", False),
        ("MATCH (a:Person {city: 'Oslo'}), (b:Person {city: 'Rome'}) CREATE (a)-[:KNOWS]->(b)", True),
        ("MATCH (a:Team), (b:Team) RETURN a.name, b.name", True),
    ],
)
def test_statistics_say_which_parts_are_pinned(assess, text, held):
    assert ("cartesian-product" in codes(assess(text))) == held


def test_thresholds_are_settings(assess):
    text = "MATCH (a:Person) RETURN a.name"
    assert codes(assess(text)) == []
    assert codes(assess(text, Thresholds(rows=2000))) == ["too-many-rows"]
    assert codes(assess(text, Thresholds(cost=1))) == ["too-costly"]
    hinted = assess(text, Thresholds(rows_without_limit=2000))
    assert hinted.would_run
    assert finding(hinted, "no-limit").fix.apply(text) == f"{text} LIMIT 1000"


@pytest.mark.parametrize(
    ("text", "effects", "held"),
    [
        ("MATCH (a:Person {city: 'Oslo'}) SET a.age = 1, a.code = 2", ["about 600 nodes changed"], []),
        ("MATCH (a:Person)-[:KNOWS]->(:Person) SET a.age = 1", ["about 3,000 nodes changed"], []),
        (
            "MATCH (:Person)-[k:KNOWS]->(:Person) DELETE k",
            ["about 36,000 relationships deleted"],
            ["large-change"],
        ),
        (
            "MATCH (:Person)-[k:KNOWS]->(:Person) WITH k LIMIT 50 DELETE k",
            ["about 50 relationships deleted"],
            [],
        ),
        (
            "MATCH (t:Team) CREATE (t)-[:HAS]->(:Desk)",
            ["about 20 nodes created", "about 20 relationships created"],
            [],
        ),
        ("UNWIND $many AS i CREATE (n:Desk) SET n.k = i", ["about 20,000 nodes created"], []),
        ("UNWIND $many AS i MERGE (n:Desk {k: i}) SET n.seen = true", ["up to 20,000 nodes created"], []),
        (
            "UNWIND $many AS i UNWIND $many AS j CREATE (:Desk)",
            ["about 400,000,000 nodes created"],
            ["large-create"],
        ),
        ("MATCH (:Team)<-[:MEMBER_OF]-(a:Person) SET a.age = 1", ["about 3,000 nodes changed"], []),
        (
            "MATCH (a:Person) MERGE (c:City {name: a.city}) MERGE (a)-[:IN]->(c)",
            ["up to 5 nodes created", "up to 3,000 relationships created"],
            [],
        ),
        ("CREATE (:Desk)", ["about 1 node created"], []),
    ],
)
def test_writes_are_estimated_and_large_ones_held(assess, text, effects, held):
    assessment = assess(text, many=list(range(20_000)))
    misread = any(found.is_misreading for found in assessment.warnings)
    assert list(assessment.effects) == ([] if misread else effects)
    assert [code for code in codes(assessment) if code.startswith("large-")] == held


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("UNWIND range(1, 2000000) AS i CREATE (:Desk)", "large-create"),
        ("WITH 1000 * 2000 AS n FOREACH (i IN range(1, n) | CREATE (:Desk))", "large-create"),
        ("CREATE (:Desk) WITH 1 AS one MATCH (n) DETACH DELETE n", "large-change"),
        ("MATCH ()-[k:KNOWS]->() WITH collect(k) AS ks FOREACH (k IN ks | DELETE k)", "large-change"),
        ("MATCH (a:Person) CALL { WITH a MATCH (a)-[k:KNOWS]->() SET k.since = 1 }", "large-change"),
        ("MATCH p = (:Person)-[:KNOWS]->() DETACH DELETE p", "large-change"),
        ("LOAD CSV FROM 'f.csv' AS row MATCH (a:Person), (b:Team) CREATE (a)-[:X]->(b)", "cartesian-product"),
        (f"{FROM_ONE} RETURN size([(a)-[:KNOWS*1..9]->(b) | b.name]) AS n", "exploding-path"),
    ],
)
def test_size_is_seen_wherever_it_hides(net, assess, text, code):
    skip_if_an_extension_refuses(net, text)
    assert code in codes(assess(text))


def test_a_relationship_between_two_deleted_nodes_counts_once(assess):
    assessment = assess("MATCH (a:Person) DETACH DELETE a")
    assert assessment.effects[0] == "about 3,000 nodes deleted"
    assert within(1.05, assessment.changed, 3000 + 41_999)
    assert codes(assessment) == ["large-change"]


def test_write_limits_are_settings_and_can_be_waived(assess):
    text = "MATCH (t:Team) SET t.name = 'x'"
    assert codes(assess(text, Thresholds(changed=19))) == ["large-change"]
    assert codes(assess(text, Thresholds(changed=20))) == []
    assert codes(assess(f"// ontoshell: allow large-change\n{text}", Thresholds(changed=19))) == []


@pytest.mark.parametrize(
    ("text", "code", "fixed"),
    [
        ("MATCH (a:Persn) RETURN a.name", "unknown-label", "MATCH (a:Person) RETURN a.name"),
        ("MATCH (a:team) RETURN a.name", "unknown-label", "MATCH (a:Team) RETURN a.name"),
        ("MATCH (a:Zebra) RETURN a.name", "unknown-label", None),
        (
            "MATCH (:Team)<-[:MEMBR_OF]-(a) RETURN 1",
            "unknown-type",
            "MATCH (:Team)<-[:MEMBER_OF]-(a) RETURN 1",
        ),
        ("MATCH (t:Team) RETURN t.nmae", "unknown-property", "MATCH (t:Team) RETURN t.name"),
        ("MATCH (t:Team {nam: 't1'}) RETURN 1", "unknown-property", "MATCH (t:Team {name: 't1'}) RETURN 1"),
        (
            "MATCH (t:Team) RETURN t.nme ORDER BY t.nme",
            "unknown-property",
            "MATCH (t:Team) RETURN t.name ORDER BY t.name",
        ),
        ("MATCH (t:Team) RETURN t.city", "unknown-property", None),
        (
            "MATCH (t:Team)-[:MEMBER_OF]->(a) RETURN 1",
            "wrong-direction",
            "MATCH (t:Team)<-[:MEMBER_OF]-(a) RETURN 1",
        ),
        (
            "MATCH (a:Person) MATCH (a)<-[m:MEMBER_OF]-(:Team) RETURN 1",
            "wrong-direction",
            "MATCH (a:Person) MATCH (a)-[m:MEMBER_OF]->(:Team) RETURN 1",
        ),
    ],
)
def test_hints_and_their_fixes(assess, text, code, fixed):
    assessment = assess(text)
    assert (codes(assessment), assessment.would_run) == ([code], True)
    fix = finding(assessment, code).fix
    assert (fix and fix.apply(text)) == fixed
    assert code in FINDING_CODES


@pytest.mark.parametrize(
    "text",
    [
        "CREATE (:Desk {size: 1})-[:NEAR]->(:Window)",
        "MERGE (d:Desk {size: 1}) RETURN d.size",
        "MATCH (t:Team) SET t.budget = 1 RETURN t.budget",
        "MATCH (t:Team) WHERE t.closed IS NULL RETURN coalesce(t.motto, '') AS motto",
        "MATCH (t:Team) WITH {city: t.name} AS t RETURN t.city",
        "MATCH (a:Person {name: 'p1'})<-[:KNOWS]-(b:Person) WHERE b.code = 7 RETURN b.name",
        "MATCH (a:Person {city: 'Oslo'}) RETURN a.name",
        "MATCH (t:Team {name: 't1'})-[:MEMBER_OF]-(a) RETURN a.age",
    ],
)
def test_no_false_hints(assess, text):
    assert codes(assess(text)) == []


def test_index_advice_names_label_and_property_and_its_statement_ends_it(net):
    text = "MATCH (a:Person {code: 7}) RETURN a.name"
    estimator = Estimator(Thresholds())
    found = finding(estimator.assess(net, "default", text, {}, engine_advice=True), "no-index")
    assert "Person.code" in found.message
    assert place(text, found) == "code: 7"
    with net.connection.transaction(force_rollback=True):
        with net.run("default", found.fix.statement, {}) as result:
            estimator.note_write(result.counters)
        assert codes(estimator.assess(net, "default", text, {}, engine_advice=False)) == []


def test_an_index_that_where_cannot_use_gets_a_rewrite(net, assess):
    text = "MATCH (a:Person) WHERE a.age > 1 AND a.name = 'p7' RETURN a.age"
    assessment = assess(text)
    if any("Index" in node.postgres for node in assessment.plan.walk()):
        assert codes(assessment) == []
    else:
        fixed = finding(assessment, "no-index").fix.apply(text)
        assert fixed == "MATCH (a:Person {name: 'p7'}) WHERE a.age > 1 RETURN a.age"
        assert codes(assess(fixed)) == []


def test_the_engines_own_verdict_stands_and_says_whose_it_is(net, assess):
    text = "MATCH (a:Person {name: 'p1'}), (b:Person {name: 'p2'}) RETURN a.age, b.age"
    assessment = assess(text, engine_advice=True)
    said = [each.startswith("Ontological's own estimate says: ") for each in assessment.advice]
    assert said == ([True] if net.advisor else [])
    assert codes(assessment) == (["cartesian-product"] if net.advisor else [])
    assert assessment.would_run == (net.name == "built-in")


def test_a_lock_gives_no_estimate_and_leaves_a_transaction_whole(net, network_dsn):
    text = "MATCH (t:Team) RETURN t.name"
    tables = (
        "SELECT string_agg(oid::regclass::text, ', ') FROM pg_class WHERE relkind = 'r' AND reltuples = 20"
    )
    with connect(network_dsn) as other, other.transaction(), net.connection.transaction():
        other.execute(f"LOCK {other.execute(tables).fetchone()[0]}")
        net.connection.execute("SET LOCAL lock_timeout = '50ms'")
        assessment = Estimator(Thresholds()).assess(net, "default", text, {}, engine_advice=False)
        assert net.connection.execute("SHOW lock_timeout").fetchall() == [("50ms",)]
    assert (codes(assessment), assessment.check.ok, assessment.would_run) == (["no-estimate"], True, False)


def test_an_error_while_planning_is_the_statements_own(net):
    with net.connection.transaction():
        text = "MATCH (t:Team) RETURN nosuchfunction(t.name) AS x"
        assessment = Estimator(Thresholds()).assess(net, "default", text, {}, engine_advice=False)
        assert net.connection.execute("SELECT 1").fetchall() == [(1,)]
    assert "nosuchfunction" in assessment.check.error.message


def test_a_time_range_comes_with_the_first_query_and_learns_from_runs(net):
    estimator = Estimator(Thresholds())
    text = "MATCH (a:Person) RETURN a.name"
    assessment = estimator.assess(net, "default", text, {}, engine_advice=False)
    assert 0 < assessment.seconds[0] < assessment.seconds[1] < 0.1
    for _ in range(15):
        estimator.record_run(assessment, 0.3)
    low, high = estimator.assess(net, "default", text, {}, engine_advice=False).seconds
    assert 0.1 < low < 0.3 < high < 0.6


def test_the_demos_ordinary_starters_raise_nothing(new_engine_database):
    with new_engine_database() as dsn, open_engine(dsn) as engine:
        engine.load("default", *generate(), lambda _: None)
        engine.run("default", engine.index_definition("default", "Employee", "name").cypher, {}).close()
        estimator = Estimator(Thresholds())
        for starter in STARTERS:
            assessment = estimator.assess(
                engine, "default", starter.text, STARTER_PARAMETERS, engine_advice=True
            )
            assert assessment.check.ok
            assert (assessment.findings == ()) == starter.ordinary, assessment.findings


def test_fixed_hops_that_multiply_are_held_even_under_a_count(assess):
    def hops(count):
        return f"{FROM_ONE}{'-[:KNOWS]->(:Person)' * count} RETURN count(*) AS paths"

    assert codes(assess(hops(4))) == []
    found = finding(assess(hops(8), Thresholds(cost=10**12)), "too-slow")
    assert found.severity == "warning"
    assert "through about 470,000,000 rows" in found.message


def test_the_planners_figure_is_not_repeated(assess):
    assessment = assess(f"{FROM_ONE}-[:KNOWS*1..2]->(b:Person) RETURN count(*) AS paths")
    assert (assessment.estimated_rows, assessment.planner_rows) == (1, None)


@pytest.mark.parametrize(
    ("text", "severity", "cause"),
    [
        ("MATCH (t:Team) SET t.budget = 1e999", "warning", "1e999"),
        ("MATCH (t:Team) RETURN t.name /* never closed", "hint", "/*"),
    ],
)
def test_text_that_only_the_server_accepts_is_said_to_be_unread(net, assess, text, severity, cause):
    if net.name == "built-in":  # its parser is ours
        assert place(text, net.check(text).error).startswith(cause)
        return
    found = finding(assess(text), "unreadable")
    assert found.severity == severity
    assert place(text, found).startswith(cause)
