"""Sampling on a graph whose averages say little: communities, mutual links, a hub and a dense cluster."""

import random

import pytest

from ontoshell.engines.sampling import budget
from ontoshell.engines.sampling.comparisons import Comparison
from ontoshell.model.assessment import Thresholds
from ontoshell.tuning.estimation.sampling import Sampling
from ontoshell.tuning.estimation.statistics import Statistics
from ontoshell.tuning.estimator import Estimator
from tests.support.servers import open_engine, skip_if_an_extension_refuses
from tests.tuning.helpers import codes, finding, within

USERS, GENES = 4000, 120
CYCLES = (
    "MATCH (a:Gene)-[:BINDS]->(b:Gene)-[:BINDS]->(c:Gene)-[:BINDS]->(d:Gene)-[:BINDS]->(e:Gene)"
    "-[:BINDS]->(a) RETURN count(*) AS n"
)


def uneven():
    """Users follow the three on either side, in blocks of 100 that share a town. All follow user 0 too."""
    chance = random.Random(1)
    nodes = [
        ("User", {"no": i, "town": f"t{i // 100}", "age": 20 + i // 100, "fame": 0 if i else 9})
        for i in range(USERS)
    ]
    nodes += [("Gene", {"no": i}) for i in range(GENES)]
    follows = {
        (i, j) for i in range(1, USERS) for j in (0, *range(i - 3, i + 4)) if j != i and 0 <= j < USERS
    }
    relationships = [(i, "FOLLOWS", j, {"since": 2000 + abs(i - j) % 10}) for i, j in sorted(follows)]
    for i in range(GENES):
        relationships += [
            (USERS + i, "BINDS", USERS + j, {}) for j in chance.sample(range(GENES), 60) if j != i
        ]
    return nodes, relationships


@pytest.fixture(scope="session")
def uneven_dsn(new_engine_database):
    with new_engine_database() as dsn:
        with open_engine(dsn) as engine:
            engine.load("default", *uneven(), lambda _: None)
        yield dsn


@pytest.fixture
def graph(uneven_dsn):
    with open_engine(uneven_dsn) as engine:
        yield engine


@pytest.fixture
def estimate(graph):
    def estimate(text, thresholds=None, try_fixes=False, **how):
        skip_if_an_extension_refuses(graph, text)
        estimator = Estimator(thresholds or Thresholds(), **how)
        assessment = estimator.assess(graph, "default", text, {}, engine_advice=False, try_fixes=try_fixes)
        assert assessment.check.ok, assessment.check.error
        return assessment

    return estimate


@pytest.fixture
def statements(monkeypatch):
    """The SQL that samples send."""
    sent, execute = [], budget.Budget._execute
    monkeypatch.setattr(
        budget.Budget, "_execute", lambda self, text, values: sent.append(text) or execute(self, text, values)
    )
    return sent


FOLLOWS = "MATCH (a:User)-[f:FOLLOWS]->(b:User)"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("MATCH (u:User) WHERE u.town = 't3' AND u.age = 23 RETURN u.no", 100),
        (f"{FOLLOWS} WHERE a.town = b.town RETURN a.no", 23_613),
        (f"{FOLLOWS}-[:FOLLOWS]->(a) RETURN a.no", 23_982),
        (f"{FOLLOWS} WHERE NOT (b)-[:FOLLOWS]->(a) RETURN a.no", 3999),
        ("MATCH (a:User) OPTIONAL MATCH (a)<-[:FOLLOWS]-(b) RETURN a.no, b.no", 27_981),
        (
            "MATCH (a:User) WHERE COUNT { (a)<-[:FOLLOWS]-() } > 100 MATCH (a)<-[:FOLLOWS]-(b) RETURN b.no",
            3999,
        ),
        ("MATCH (a:User) CALL (a) { MATCH (a)-[:FOLLOWS]->(b) RETURN b LIMIT 2 } RETURN b.no", 7998),
        (
            "MATCH p = (:User {no: 500})-[:FOLLOWS*1..40]->(b) "
            "WHERE all(f IN relationships(p) WHERE f.since = 2009) RETURN b.no",
            0,
        ),
        (
            "MATCH (a:User {no: 50}), (b:User {town: 't1'}) "
            "MATCH shortestPath((a)-[:FOLLOWS*..20]->(b)) RETURN b.no",
            11,
        ),
        (f"{FOLLOWS} RETURN a.no, count(*) AS n", 3999),
        (f"{FOLLOWS} WITH b, count(*) AS n WHERE n = 6 RETURN b.no", 3993),
        (
            f"{FOLLOWS} WITH b, count(*) AS n ORDER BY n DESC LIMIT 1 MATCH (b)<-[:FOLLOWS]-(c) RETURN c.no",
            3999,
        ),
        ("MATCH (u:User) WITH u ORDER BY u.fame DESC LIMIT 1 MATCH (u)<-[:FOLLOWS]-(c) RETURN c.no", 3999),
        ("MATCH (a:User), (b:User) WITH a, b WHERE a.no = b.no RETURN a.no", 4000),
        ("MATCH (u:User) RETURN u.town AS town UNION MATCH (u:User) RETURN u.town AS town", 40),
        ("MATCH (u:User) WHERE u.age < toInteger('30') RETURN u.no", 1000),
        ("MATCH (u:User) WHERE u.no IS :: INTEGER AND NOT [u.town] IS :: LIST<FLOAT> RETURN u.no", 4000),
    ],
)
def test_rows_that_averages_miss(estimate, text, rows):
    assessment = estimate(text)
    assert within(1.5, assessment.estimated_rows, rows)
    assert assessment.certainty != "guess"


@pytest.mark.parametrize(
    "call",
    [
        "apoc.path.subgraphNodes(u, {maxLevel: 4, relationshipFilter: 'FOLLOWS>'}) YIELD node",
        "apoc.path.subgraphNodes(u, {maxLevel: 2}) YIELD node",
        "apoc.path.subgraphNodes(u, {labelFilter: '-User'}) YIELD node",
        "apoc.path.subgraphNodes(u, {limit: 7, relationshipFilter: '<FOLLOWS'}) YIELD node",
        "apoc.path.subgraphAll(u, {maxLevel: 1, labelFilter: 'User'}) YIELD nodes UNWIND nodes AS node",
        "apoc.neighbors.athop(u, '<FOLLOWS', 2) YIELD node MATCH (node)-[:FOLLOWS]->(:User)",
    ],
)
def test_a_procedure_that_searches_the_graph_is_sampled_and_planned(graph, estimate, call):
    if not graph.capabilities.exact_expressions:
        pytest.skip("the extension has no APOC")
    text = f"MATCH (u:User) WHERE u.no IN [100, 900, 2000] CALL {call} RETURN node.no"
    assessment = estimate(text)
    with graph.run("default", text, {}) as result:
        assert within(1 if assessment.certainty == "exact" else 2, assessment.estimated_rows, len([*result]))
    assert assessment.certainty != "guess"
    assert "cartesian-product" not in codes(assessment)
    assert {step.sampled_rows for step in assessment.plan.walk()} <= {None, assessment.plan.sampled_rows}


def test_a_label_is_surveyed_once_while_a_statement_grows(graph, monkeypatch):
    asked, survey = [], graph.schema
    monkeypatch.setattr(graph, "schema", lambda name, only: asked.append(only) or survey(name, only))
    monkeypatch.setattr(Statistics, "is_fresh", True)
    estimator = Estimator(Thresholds())
    for pattern in ("(a:User)", "(a:User)-[:FOLLOWS]->(:User)", "(a:User)-[:FOLLOWS]->(), (:Gene {no: 1})"):
        text = f"MATCH {pattern} WHERE a.twon = 't1' RETURN a.no"
        found = finding(estimator.assess(graph, "default", text, {}, engine_advice=False), "unknown-property")
        assert "a.town" in found.fix.apply(text)
    assert asked == [{"User"}, {"FOLLOWS"}, {"Gene"}]


def test_a_range_ends_at_the_limit(estimate):
    assessment = estimate(f"{FOLLOWS} WHERE a.no + b.no = 100000 RETURN a.no LIMIT 2")
    assert assessment.rows_range == (0, 2)


def test_the_engine_computes_a_temporal_constant(graph, estimate):
    if not graph.capabilities.exact_expressions:
        pytest.skip("such a condition is guessed on an extension")
    assessment = estimate(
        "MATCH (u:User) WHERE u.age < (date('0040-01-01') - duration('P10Y')).year RETURN u.no"
    )
    assert (assessment.estimated_rows, assessment.certainty) == (1000, "exact")


def test_how_sure_it_is(estimate):
    exact = estimate("MATCH (:User {no: 7})-[:FOLLOWS]->(b:User) RETURN b.no")
    assert (exact.estimated_rows, exact.certainty, exact.rows_range) == (7, "exact", None)
    sampled = estimate(f"{FOLLOWS} WHERE b.no < a.no RETURN a.no")
    assert sampled.certainty == "range"
    assert sampled.rows_range[0] < 15_990 < sampled.rows_range[1] < 2 * sampled.rows_range[0]
    assert estimate("MATCH (u:User) WHERE u.no = $unset RETURN u.no").certainty == "guess"


def test_a_sample_that_runs_dry_gives_a_bound_and_never_zero(estimate):
    assessment = estimate(f"{FOLLOWS} WHERE a.no + b.no = 100000 RETURN a.no")
    assert assessment.rows_range[0] == 0 < assessment.estimated_rows <= assessment.rows_range[1] < 200


def test_the_same_statement_gets_the_same_figure(estimate):
    text = f"{FOLLOWS}-[:FOLLOWS]->(c:User) WHERE a.town = c.town RETURN DISTINCT a.no, c.no"
    assert len({(each.estimated_rows, each.rows_range) for each in map(estimate, [text] * 3)}) == 1


def test_with_sampling_off_no_data_is_read(estimate, statements):
    assessment = estimate("MATCH (:User {no: 7})-[:FOLLOWS*1..12]->(b:User) RETURN b.no", reads_data=False)
    assert (assessment.certainty, "exploding-path" in codes(assessment)) == ("guess", True)
    assert statements
    assert all(text.startswith("EXPLAIN") or "pg_class" in text for text in statements)


def test_out_of_time_it_guesses_and_holds_nothing(estimate):
    assessment = estimate(f"{FOLLOWS} WHERE a.town = b.town RETURN a.no", timeout=1e-9)
    assert (assessment.certainty, assessment.would_run) == ("guess", True)


def test_it_leaves_a_transaction_as_it_found_it(graph, estimate):
    settings = "SELECT current_setting('enable_seqscan'), current_setting('transaction_read_only')"
    with graph.connection.transaction(force_rollback=True):
        estimate(f"{FOLLOWS} DELETE f")
        assert graph.connection.execute(settings).fetchall() == [("on", "off")]


def test_a_hub_is_counted_from_pages_once_it_passes_the_cap(estimate, monkeypatch):
    monkeypatch.setattr("ontoshell.engines.sampling.adjacency._ENTRIES_A_ROUND", 200)
    monkeypatch.setattr(budget, "_ROWS_A_SCAN", 10_000)
    assessment = estimate("MATCH (:User {no: 0})<-[:FOLLOWS]-(b:User) RETURN b.no")
    assert within(1.5, assessment.estimated_rows, 3999)
    assert assessment.certainty == "range"


def test_a_long_statement_keeps_to_the_budget(estimate, statements):
    hops = " ".join(
        f"MATCH (a)-[:FOLLOWS]->(b) WITH b AS a ORDER BY b.no DESC LIMIT {n}" for n in range(1, 9)
    )
    estimate(f"MATCH (a:User {{no: 2000}}) {hops} MATCH (a)-[:FOLLOWS*]->(c) RETURN c.no")
    assert len(statements) <= budget.STATEMENTS


def test_a_filters_selectivity(graph):
    sampling = Sampling(graph, "default")
    assert sampling.selectivity("User", [Comparison("town", "STARTS WITH", ("t1",))]) == 11 / 40
    assert sampling.selectivity("User", [Comparison("age", "IN", (20, "21", 22.0))]) == 2 / 40


@pytest.mark.parametrize(
    ("in_script", "seconds", "severity"),
    [(False, None, "warning"), (True, None, "hint"), (True, 10, "warning")],
)
def test_a_slow_statement_stops_a_script_only_if_the_limit_is_set(estimate, in_script, seconds, severity):
    assessment = estimate(CYCLES, Thresholds(cost=10**15, seconds=seconds), in_script=in_script)
    assert finding(assessment, "too-slow").severity == severity
    assert assessment.would_run == (severity == "hint")


def test_the_planners_cost_alone_holds_nothing_cheap(graph, estimate):
    graph.connection.execute("SET enable_seqscan = off")
    assert estimate("MATCH (u:User) WHERE u.age > 30 RETURN count(*) AS n").would_run


@pytest.mark.parametrize(
    ("text", "severity"),
    [
        ("MATCH (a:Gene), (b:Gene) RETURN a.no, b.no LIMIT 1", "warning"),
        ("MATCH (a:Gene), (b:Gene) WHERE a.no < 3 AND b.no < 6 RETURN a.no, b.no", "hint"),
        ("MATCH (a:User), (b:Gene) WHERE a.no < 1000 RETURN count(*) AS n", "warning"),
    ],
)
def test_a_product_is_held_if_it_is_large_or_of_whole_labels(estimate, text, severity):
    assert finding(estimate(text), "cartesian-product").severity == severity


def test_a_product_that_only_the_sample_sees_stops_no_script(estimate):
    text = "MATCH (a:User), (b:User) WHERE toUpper(a.town) = 'T1' AND a.age - 20 = 1 "
    text += "AND toUpper(b.town) IN ['T1', 'T2'] AND b.fame + 1 = 1 RETURN count(*) AS n"
    assert finding(estimate(text), "cartesian-product").severity == "warning"
    assert finding(estimate(text, in_script=True), "cartesian-product").severity == "hint"


def test_a_fix_is_offered_only_if_the_guard_then_passes(estimate):
    text = "MATCH (:Gene {no: 1})-[:BINDS*1..6]->(b:Gene) RETURN b.no ORDER BY b.no"
    assessment = estimate(text, try_fixes=True)
    fix = finding(assessment, "exploding-path").fix
    assert fix.title == "Stop at 3 hops, which can change the answer"
    assert estimate(fix.apply(text)).would_run
    assert finding(assessment, "too-many-rows").fix is None  # the sort would still take every path


def test_one_branch_of_a_union_says_nothing_of_another(graph):
    text = (
        "MATCH (n:User) WHERE n.town = 'x' RETURN count(*) AS c UNION ALL MATCH (n:Gene) RETURN count(*) AS c"
    )
    advice = Estimator(Thresholds()).index_advice(graph, "default", text)
    assert [each.target for each in advice] == ["User.town"]


def test_an_estimate_reads_only_what_the_statement_names(engine, statements):
    def sent_for_one_hop():
        statements.clear()
        text = "MATCH (a:L0)-[:T0]->(b:L0) RETURN b.no"
        assert (
            Estimator(Thresholds()).assess(engine, "default", text, {}, engine_advice=False).estimated_rows
            == 1
        )
        return len(statements), sum(map(len, statements))

    engine.run("default", "CREATE (:L0 {no: 1})-[:T0]->(:L0 {no: 2})", {}).close()
    alone = sent_for_one_hop()
    for n in range(1, 6):
        engine.run("default", f"CREATE (:L{n} {{no: 1}})-[:T{n}]->(:L{n} {{no: 2}})", {}).close()
    assert sent_for_one_hop() == alone


def test_guesses_past_the_budget_multiply_no_merge(estimate):
    merges = " ".join(f"MERGE (g{n}:Gene {{no: {n}}}) MERGE (u)-[:BINDS]->(g{n})" for n in range(120))
    assert estimate(f"MATCH (u:User {{no: 1}}) {merges}").created <= 240


def test_a_random_condition_is_drawn_for_each_row(estimate):
    assert within(1.3, estimate("MATCH (u:User) WHERE rand() < 0.25 RETURN u.no").estimated_rows, 1000)
