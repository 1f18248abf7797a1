"""Profile, preview, compare, what-if and why-empty."""

from dataclasses import replace

import pytest

from ontoshell.engines.planner import has_hypopg
from ontoshell.model.assessment import Thresholds
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.tuning.estimator import Estimator
from ontoshell.tuning.tools.comparison import Query, compare, differ_measurably
from ontoshell.tuning.tools.profiling import preview_write, profile
from ontoshell.tuning.tools.psql import psql_script
from ontoshell.tuning.tools.what_if import BuildNeeded, own_index, what_if
from ontoshell.tuning.tools.why_empty import why_empty
from tests.tuning.helpers import within

RENAME = "MATCH (t:Team) SET t.name = 'gone'"
RENAMED = "MATCH (t:Team {name: 'gone'}) RETURN t.name"
BY_CODE = "MATCH (a:Person {code: $code}) RETURN a.name"


def test_a_profile_has_actual_rows_and_speaks_cypher(net):
    text = "MATCH (a:Person {name: $name})-[:KNOWS]->(b:Person) RETURN b.name"
    profiled = profile(net, "default", text, {"name": "p1"})
    titles = " | ".join(node.title for node in profiled.plan.walk())
    assert (profiled.rows, profiled.note) == (12, "")
    assert "index on Person.name" in titles
    assert "-[:KNOWS]-" in titles
    assert profiled.pages == profiled.plan.actuals.pages > 0


def test_a_profiled_write_is_rolled_back_and_says_so(net, count):
    profiled = profile(net, "default", RENAME, {})
    assert (profiled.rows, profiled.counters) == (20, {"properties-set": 20})
    assert profiled.note == "The write was rolled back. The plan is that of its reading part."
    assert count(RENAMED) == 0


def test_a_preview_keeps_the_earlier_work_of_a_transaction(net, count):
    with net.connection.transaction(force_rollback=True):
        net.run("default", "MATCH (t:Team {name: 't0'}) SET t.name = 'gone'", {}).close()
        assert preview_write(net, "default", RENAME, {}) == {"properties-set": 20}
        assert count(RENAMED) == 1


def test_a_previewed_bulk_delete_leaves_the_planners_figures_as_they_were(engine):
    engine.load("default", [("Desk", {"k": i}) for i in range(200)], [], lambda _: None)
    assert preview_write(engine, "default", "MATCH (d:Desk) DELETE d", {}) == {"nodes-deleted": 200}
    assert engine.explain("default", "MATCH (d:Desk) RETURN d.k", {}).plan["Plan"]["Plan Rows"] == 200


def test_the_sql_for_psql_runs_with_no_arguments(net):
    compiled = net.compile(
        "default", "MATCH (t:Team) WHERE t.name IN $names RETURN t.name", {"names": ["t1", "'\\$1"]}
    )
    assert len(net.connection.execute(psql_script(compiled)).fetchall()) == 1


def test_equal_answers_show_a_speed_up(net):
    scan = Query("default", BY_CODE, {"code": 7})
    comparison = compare(net, scan, Query("default", "MATCH (a:Person {name: 'p7'}) RETURN a.name AS n"))
    assert (comparison.difference, comparison.same_plan) == (None, False)
    assert comparison.speedup == comparison.pinned.seconds / comparison.current.seconds
    assert comparison.pinned.pages > comparison.current.pages
    assert comparison.pinned.cost > comparison.current.cost
    assert comparison.summary.startswith("The answers are equal.")


def test_different_answers_show_how_and_no_speed_up(net):
    comparison = compare(net, Query("default", BY_CODE, {"code": 7}), Query("default", BY_CODE, {"code": 8}))
    rows = comparison.difference.only_left + comparison.difference.only_right
    assert [list(row) for row in rows] == [["p7"], ["p8"]]
    assert (comparison.speedup, comparison.same_plan) == (None, True)
    assert "×" not in comparison.summary


def test_each_side_keeps_its_own_settings(net):
    text = "MATCH (a:Person {name: 'p7'}) RETURN a.age"
    settings = {"enable_indexscan": "off", "enable_bitmapscan": "off"}
    for name, value in settings.items():
        net.connection.execute("SELECT set_config($1, $2, false)", (name, value))
    comparison = compare(net, Query("default", text), Query("default", text, {}, settings))
    assert comparison.pinned.pages < comparison.current.pages
    assert net.connection.execute("SHOW enable_indexscan").fetchall() == [("off",)]


def test_compared_writes_are_rolled_back_and_their_counters_count(net, count):
    comparison = compare(
        net, Query("default", RENAME), Query("default", RENAME.replace("Team", "Team {name: 't1'}"))
    )
    assert comparison.difference.reason == "They change different things: properties set, 20 against 1."
    assert "rolled back" in comparison.summary
    assert count(RENAMED) == 0


def advice_for(engine):
    (advice,) = Estimator(Thresholds()).index_advice(engine, "default", BY_CODE)
    assert advice.target == "Person.code"
    return advice


def test_what_if_builds_only_on_request_and_leaves_no_index(net):
    advice = advice_for(net)
    with pytest.raises(BuildNeeded, match="SHARE lock on the tables of :Person"):
        what_if(net, "default", BY_CODE, {"code": 7}, advice)
    trial = what_if(net, "default", BY_CODE, {"code": 7}, advice, build=True)
    assert (trial.used, trial.hypothetical) == (True, False)
    assert trial.cost_after < trial.cost_before / 5
    assert advice_for(net) == advice


def test_what_if_imagines_the_index_where_hypopg_is_installed(net):
    if not net.connection.execute("SELECT FROM pg_available_extensions WHERE name = 'hypopg'").fetchall():
        pytest.skip("this server has no HypoPG")
    with net.connection.transaction(force_rollback=True):
        net.connection.execute("CREATE EXTENSION hypopg")
        assert has_hypopg(net)
        trial = what_if(net, "default", BY_CODE, {"code": 7}, advice_for(net))
        assert net.connection.execute("SELECT FROM hypopg()").fetchall() == []
    assert (trial.used, trial.hypothetical) == (True, True)
    assert trial.cost_after < trial.cost_before / 5
    assert any("index on Person.code" in node.title for node in trial.plan_after.walk())


@pytest.mark.parametrize(
    ("text", "culprit", "rows_before"),
    [
        ("MATCH (a:Persn) RETURN a", "(a:Persn)", None),
        ("MATCH (a:Person {city: 'Oslo', name: $who}) RETURN a", "name: $who", 600),
        ("MATCH (t:Team)-[:MEMBER_OF]->(a:Person) RETURN a", "-[:MEMBER_OF]->(a:Person)", 20),
        ("MATCH (a:Person {name: 'p1'})-[:KNOWS]->(b:Person) WHERE b.age > 99 RETURN b", "b.age > 99", 12),
        ("MATCH (a:Person)-[:KNOWS]->(b:Person) WHERE a.code < 5 AND a.code > 9 RETURN b", "a.code > 9", 5),
        ("MATCH (t:Team) MATCH (c:Config {version: 2}) RETURN t", "version: 2", 20),
        (
            "MATCH (a:Person)-[:MEMBER_OF]->(t:Team) WITH t.name AS t, count(a) AS n WHERE n > 150 RETURN t",
            "n > 150",
            20,
        ),
        ("MATCH (t:Team) RETURN t.name SKIP 20", "RETURN t.name SKIP 20", 20),
        ("MATCH (t:Team) WHERE t.name = 'x' SET t.name = 'gone' RETURN t", "t.name = 'x'", 20),
    ],
)
def test_why_empty_points_at_the_step(net, text, culprit, rows_before):
    diagnosis = why_empty(net, "default", text, {"who": "p1"})
    assert text[slice(*diagnosis.culprit.span)] == culprit
    assert [step.rows for step in diagnosis.steps[-2:-1]] == ([rows_before] if rows_before else [])
    assert culprit in diagnosis.summary


def test_why_empty_blames_nothing_where_there_are_rows(net):
    diagnosis = why_empty(net, "default", "MATCH p = (a:Person)-[:MEMBER_OF]->(t:Team) RETURN a.name", {})
    assert diagnosis.culprit is None
    assert {step.count for step in diagnosis.steps} == {"1,000 rows or more"}


def test_why_empty_reports_a_missing_parameter(net):
    with pytest.raises(StatementError, match="code"):
        why_empty(net, "default", BY_CODE, {})


@pytest.mark.parametrize("end", ["(t:Team {name: 'none'})", "(t:Team) WHERE t.name = 'none'"])
def test_why_empty_makes_no_walk_towards_a_node_that_is_not_there(net, end):
    diagnosis = why_empty(net, "default", f"MATCH (a:Person)-[:KNOWS*1..8]->{end} RETURN a.name", {})
    assert [step.rows for step in diagnosis.steps] == [1000, 0]
    assert "'none'" in diagnosis.culprit.description


def test_what_if_finds_the_way_of_writing_that_uses_the_index(net):
    text = "MATCH (a:Person) WHERE a.code = 7 RETURN a.name"
    (advice,) = Estimator(Thresholds()).index_advice(net, "default", text)
    trial = what_if(net, "default", text, {}, advice, build=True)
    assert trial.cost_after < trial.cost_before / 5
    assert ("moved from WHERE into the pattern" in trial.summary) == (net.name == "Ontological")


def test_a_planner_setting_holds_for_the_estimate_and_not_for_sampling_the_graph(net):
    scans = "SELECT sum(seq_scan) FROM pg_stat_xact_user_tables"
    text = "MATCH (a:Person {name: 'p1'})-[:KNOWS]->(b:Person) RETURN b.name"
    with net.connection.transaction(force_rollback=True):
        net.connection.execute("SET enable_indexscan = off; SET enable_bitmapscan = off")
        (before,) = net.connection.execute(scans).fetchone()
        assessment = Estimator(Thresholds()).assess(net, "default", text, {}, engine_advice=False)
        assert net.connection.execute(scans).fetchone()[0] - before < 200
    titles = [node.title for node in assessment.plan.walk()]
    assert "scan :Person (a)" in titles
    assert within(1.5, assessment.estimated_rows, 12)


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ([1.0, 1.1, 1.6, 1.0, 1.4, 1.2, 0.9], [1.5, 1.0, 1.4, 1.7, 1.1, 1.5, 1.6], False),
        ([1.0] * 14 + [9.0], [1.3] * 15, True),
        ([1.0] * 7, [1.05] * 7, False),
        ([10.0], [14.0], False),
        ([10.0], [30.0], True),
    ],
)
def test_only_a_difference_beyond_the_noise_is_measurable(one, other, differ):
    assert differ_measurably(one, other) == differ_measurably(other, one) == differ


def test_a_comparison_within_the_noise_gives_no_factor(net):
    query = Query("default", BY_CODE, {"code": 7})
    real = compare(net, query, query)
    noisy = replace(
        real,
        pinned=replace(real.pinned, seconds=0.001, runs=(0.001, 0.001, 0.002, 0.001)),
        current=replace(real.current, seconds=0.0013, runs=(0.0009, 0.0013, 0.0013, 0.002)),
    )
    assert "no measurable difference" in noisy.summary
    assert "×" not in noisy.summary


def test_what_if_tries_the_users_own_index(net):
    text = "MATCH (a:Person) WHERE a.code = 7 RETURN a.name"
    advice, rest = own_index(f"create index mine for (p:Person) on (p.code) {text}")
    assert (advice.target, rest) == ("Person.code", text)
    assert what_if(net, "default", text, {}, advice, build=True).used
    useless, rest = own_index("CREATE INDEX FOR (p:Person) ON (p.city);")
    assert (what_if(net, "default", text, {}, useless, build=True).used, rest) == (False, "")
    assert own_index("CREATE (index:Page)") is None


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ("CREATE INDEX FOR (p:Persn) ON (p.code)", "Did you mean Person"),
        ("CREATE INDEX FOR (p:Person) ON (p.name)", "already"),
        ("CREATE FULLTEXT INDEX f FOR (p:Person) ON EACH [p.name]", "can't be tried"),
        ("CREATE INDEX FOR (p:Person) ON", "xpected"),
    ],
)
def test_what_if_refuses_an_index_that_it_cannot_try(net, index, message):
    with pytest.raises(OntoshellError, match=message):
        what_if(net, "default", BY_CODE, {"code": 7}, own_index(index)[0], build=True)


def test_a_text_index_is_tried_as_one(net):
    has_trigrams = net.connection.execute(
        "SELECT FROM pg_available_extensions WHERE name = 'pg_trgm'"
    ).rowcount
    if not (has_trigrams and net.capabilities.search_indexes):
        pytest.skip("nothing here serves CONTAINS")
    advice, text = own_index(
        "CREATE TEXT INDEX FOR (a:Person) ON (a.name) MATCH (a:Person) WHERE a.name CONTAINS '1234' RETURN a"
    )
    trial = what_if(net, "default", text, {}, advice, build=True)
    assert (trial.used, trial.statement) == (True, "CREATE TEXT INDEX FOR (n:Person) ON (n.name)")


def test_hypopg_sees_an_index_for_a_prefix(net):
    if not net.connection.execute("SELECT FROM pg_available_extensions WHERE name = 'hypopg'").fetchall():
        pytest.skip("this server has no HypoPG")
    text = "MATCH (a:Person) WHERE a.city STARTS WITH 'Zu' RETURN a.name"
    (advice,) = Estimator(Thresholds()).index_advice(net, "default", text)
    with net.connection.transaction(force_rollback=True):
        net.connection.execute("CREATE EXTENSION hypopg")
        trial = what_if(net, "default", text, {}, advice)
    assert (trial.used, trial.hypothetical) == (True, True)
