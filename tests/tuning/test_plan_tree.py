"""On plans from a real server, in plain SQL so that each shape is sure to appear."""

import pytest

from ontoshell.model.plans import PlanStep, StepKind
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.explaining import explain_sql
from ontoshell.tuning.plans.tree import build_plan, pages_touched, plan_fingerprint, rows_touched
from tests.support.servers import new_database

PARALLEL = "SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0"
LOOPS = "SET enable_hashjoin = off; SET enable_mergejoin = off"


@pytest.fixture(scope="module")
def explain(server):
    with new_database(server) as dsn, connect(dsn) as connection:
        connection.execute(
            "CREATE TABLE t AS SELECT i AS id, i % 100 AS k, i % 100 AS same "
            "FROM generate_series(1, 20000) i; CREATE UNIQUE INDEX ON t (id); ANALYZE t"
        )

        def explain(sql, settings="", analyze=True):
            connection.execute(f"RESET ALL; {settings}")
            return explain_sql(connection, sql, analyze=analyze)

        yield explain


def tree(raw):
    return build_plan(
        raw, lambda node: PlanStep(StepKind.SCAN, "scan :T") if "Relation Name" in node else None
    )


SHAPES = {
    "Nested Loop": ("SELECT count(*) FROM t a JOIN t b ON b.id = a.id + 1", LOOPS),
    "CTE c": ("WITH c AS MATERIALIZED (SELECT * FROM t) SELECT count(*) FROM c a JOIN c b USING (id)", ""),
    "Recursive Union": (
        "WITH RECURSIVE w AS (SELECT 1 AS id UNION ALL SELECT t.id FROM w JOIN t ON t.id = w.id + 1 "
        "WHERE t.id < 500), v AS MATERIALIZED (SELECT * FROM w) SELECT count(*) FROM v",
        "",
    ),
    "SubPlan": ("SELECT (SELECT b.k FROM t b WHERE b.id = a.id + 1) FROM t a", ""),
    "InitPlan": ("SELECT count(*) FROM t WHERE k > (SELECT avg(k) FROM t)", ""),
    "Gather": ("SELECT k, count(*) FROM t GROUP BY k", PARALLEL),
    "Limit": ("SELECT * FROM t a, t b LIMIT 5", ""),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_own_times_are_never_negative_and_add_up(explain, shape):
    raw = explain(*SHAPES[shape])
    nodes = list(tree(raw).walk())
    assert any(shape in node.postgres for node in nodes)
    assert min(node.actuals.own_ms for node in nodes) >= 0
    assert sum(node.actuals.own_ms for node in nodes) == pytest.approx(raw["Plan"]["Actual Total Time"])
    assert nodes[0].actuals.total_ms == pytest.approx(raw["Plan"]["Actual Total Time"])
    assert [node.share for node in nodes if node.hot] == [max(node.share for node in nodes)]


@pytest.mark.parametrize("shape", SHAPES)
def test_shares_of_cost_add_up(explain, shape):
    nodes = list(tree(explain(*SHAPES[shape], analyze=False)).walk())
    assert min(node.share for node in nodes) >= 0
    assert sum(node.share for node in nodes) == pytest.approx(1)
    assert all(sum(child.cost for child in node.children) <= node.cost * 1.000001 for node in nodes)
    assert {node.actuals for node in nodes} == {None}


def timed(kind, milliseconds, *children, loops=1, role="Outer", **more):
    figures = {"Plan Rows": 1, "Total Cost": 1, "Actual Rows": 1, "Actual Loops": loops}
    return {
        "Node Type": kind,
        "Parent Relationship": role,
        "Actual Total Time": milliseconds,
        "Plans": children,
        **figures,
        **more,
    }


def own_times(root):
    return [round(node.actuals.own_ms, 6) for node in tree({"Plan": root}).walk()]


def test_a_ctes_time_is_taken_from_its_reader():
    cte = timed("Result", 70, role="InitPlan", **{"Subplan Name": "CTE c"})
    assert own_times(timed("Sort", 100, cte, timed("CTE Scan", 80, **{"CTE Name": "c"}))) == [20, 70, 10]


@pytest.mark.parametrize(
    ("name", "use"), [("InitPlan 1", "(InitPlan 1).col1"), ("InitPlan 1 (returns $0)", "$0")]
)
def test_an_init_plans_time_is_taken_from_the_node_that_asks(name, use):
    init = timed("Result", 30, role="InitPlan", **{"Subplan Name": name})
    assert own_times(timed("Sort", 100, init, timed("Seq Scan", 80, Filter=f"k > {use}"))) == [20, 30, 50]


def test_workers_run_side_by_side():
    assert own_times(timed("Gather", 100, timed("Sort", 90, timed("Seq Scan", 60, loops=3), loops=3))) == [
        10,
        30,
        60,
    ]


def test_a_repeated_lookup_is_the_hot_spot_and_counts_all_its_rows(explain):
    sql = "SELECT count(*) FROM t a JOIN t b ON b.id = a.id + 1"
    (hot,) = [node for node in tree(explain(sql, LOOPS, analyze=False)).walk() if node.hot]
    assert (hot.title, hot.rows) == ("scan :T", 20_000)
    assert hot.postgres == "Index Only Scan using t_id_idx on t b"


def misestimates(raw):
    return [node.actuals.misestimate for node in tree(raw).walk() if node.actuals.misestimate]


def test_misestimates_of_ten_times_are_marked(explain):
    assert misestimates(explain("SELECT * FROM t WHERE k = 1 AND same = 1")) == [100]
    assert misestimates(explain("SELECT * FROM t WHERE k < 50 AND same > 50")) == [
        pytest.approx(1 / 4900, 0.1)
    ]


def test_an_early_stop_is_no_misestimate(explain):
    assert misestimates(explain("SELECT * FROM t a JOIN t b USING (k) LIMIT 3")) == []
    assert misestimates(explain("SELECT * FROM t ORDER BY k LIMIT 3")) == []
    assert misestimates(explain("SELECT EXISTS (SELECT FROM t WHERE k > 1)")) == []


def test_a_limit_excuses_neither_what_a_sort_read_nor_rows_that_ran_out(explain):
    assert len(misestimates(explain("SELECT * FROM t WHERE k < 50 AND same > 48 ORDER BY k LIMIT 3"))) == 1
    assert len(misestimates(explain("SELECT * FROM t WHERE k < 50 AND same > 50 LIMIT 3"))) == 1


def test_rows_touched_include_those_dropped_and_stop_at_a_limit(explain):
    def touched(sql):
        return rows_touched(explain(sql, analyze=False), {"t": 20_000})

    assert touched("SELECT * FROM t WHERE k = 1") == 20_000
    assert touched("SELECT * FROM t WHERE id = 1") == 1
    assert touched("SELECT * FROM t WHERE k = 1 LIMIT 2") == 200
    assert touched("SELECT * FROM t ORDER BY k LIMIT 2") == 20_000


def test_pages_and_fingerprints_tell_an_index_from_a_scan(explain):
    one, other, scan = (explain(f"SELECT * FROM t WHERE {test}") for test in ("id = 1", "id = 2", "k = 1"))
    assert plan_fingerprint(one) == plan_fingerprint(other) != plan_fingerprint(scan)
    assert 0 < pages_touched(other) < 6
    assert pages_touched(scan) > 100


def test_joins_have_their_usual_names_and_a_hash_is_no_step(explain):
    sql = "SELECT count(*) FROM t a WHERE NOT EXISTS (SELECT FROM t b WHERE b.k = a.id)"
    plan = tree(explain(sql, "SET enable_mergejoin = off; SET enable_nestloop = off"))
    assert [node.title for node in plan.walk()] == ["aggregate", "hash anti-join", "scan :T", "scan :T"]
    assert tree(explain(*SHAPES["Nested Loop"])).children[0].title == "nested loop"


@pytest.mark.parametrize("analyze", [True, False])
def test_workers_neither_multiply_nor_divide_rows(explain, analyze):
    sql = "SELECT count(*) FROM t a JOIN t b ON b.k = a.k WHERE b.id = 7"
    raw = explain(sql, f"{PARALLEL}; SET enable_nestloop = off; SET enable_parallel_hash = off", analyze)
    scans = {node.postgres.split()[-1]: node for node in tree(raw).walk() if node.step}
    assert scans["a"].postgres.startswith("Parallel")
    assert (scans["a"].rows, scans["b"].rows) == (pytest.approx(20_000, rel=0.01), 1)
    if analyze:
        assert (scans["a"].actuals.rows, scans["b"].actuals.rows) == (pytest.approx(20_000, abs=2), 1)


def test_one_row_among_workers_is_one_row(explain):
    plan = tree(explain("SELECT * FROM t WHERE id + 0 = 7", PARALLEL))
    assert [(node.title, node.actuals.rows) for node in plan.walk()] == [
        ("gather from workers", 1),
        ("scan :T", 1),
    ]
