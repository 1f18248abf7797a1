import pytest

from ontoshell.model.errors import CypherSyntaxError
from ontoshell.model.results import Compiled
from ontoshell.tuning.estimation.calibration import Calibration
from ontoshell.tuning.figures import about
from ontoshell.tuning.rewrites import with_limit
from ontoshell.tuning.rules.static import static_findings
from ontoshell.tuning.rules.waivers import waived_codes
from ontoshell.tuning.tools.psql import psql_script
from tests.tuning.helpers import place


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("MATCH (a:P), (b:P) RETURN a, b", "(a) and (b)"),
        ("MATCH (a:P) MATCH (b:P) RETURN a, b", "(a) and (b)"),
        ("MATCH (a:P)-[:K]->(b:P), (c:P) RETURN count(*)", "(a, b) and (c)"),
        ("MATCH (a:P) WITH a MATCH (b:P) RETURN a, b", "(a) and (b)"),
        ("MATCH (a:P) WITH a.city AS city MATCH (b:P) RETURN city, b", "(a) and (b)"),
        ("MATCH (a:P) WITH count(*) AS n, a.city AS c MATCH (b:P) RETURN n, b", "(a) and (b)"),
        ("MATCH (a:P), (b:P) WHERE a.age < b.age RETURN a, b", "(a) and (b)"),
        ("MATCH (a:P), (b:P) WHERE a <> b CREATE (a)-[:K]->(b)", "(a) and (b)"),
        ("MATCH (a:P), (b:P) WHERE a.x = b.x OR a.y > 1 RETURN a", "(a) and (b)"),
        ("MATCH (a:P), (b:P) WHERE a.x = 1 OR b.x = 2 RETURN a", "(a) and (b)"),
        ("MATCH (a:P), (b:P) WHERE a.k % 2 = 0 AND size(b.name) = 3 RETURN a", "(a) and (b)"),
        ("MATCH (a:P), (b:P) WHERE NOT (a)-[:K]->(b) RETURN a", "(a) and (b)"),
        ("MATCH (a:P), (b:P) OPTIONAL MATCH (a)-[r:K]->(b) RETURN r", "(a) and (b)"),
        ("MATCH (a:P) OPTIONAL MATCH (b:Q) RETURN a, b", "(a) and (b)"),
        ("MATCH (a:P) CALL { MATCH (b:Q) RETURN b } RETURN a, b", "(a) and (b)"),
        ("MATCH (a:P), (b:P), (c:P {k: 1}), (:Q) RETURN a", "(a), (b) and (:Q)"),
        ("MATCH (a:P), (b:P) WITH a, b LIMIT 5 MATCH (a)-->(b) RETURN a", "(a) and (b)"),
        ("MATCH (a:P) WITH collect(a) AS all UNWIND all AS x MATCH (b:P) RETURN x, b", "(a) and (b)"),
        ("MATCH (a:P) RETURN a UNION MATCH (a:P), (b:Q) RETURN a", "(a) and (b)"),
        ("MATCH (x:P) RETURN COUNT { MATCH (a:P), (b:Q) } AS n", "(a) and (b)"),
        ("MATCH (a:P), (b:P) RETURN '(a)-[:K]->(b)' // (a)-->(b)", "(a) and (b)"),
    ],
)
def test_unconnected_parts_are_named(text, names):
    (found,) = static_findings(text)
    assert (found.code, found.severity) == ("cartesian-product", "warning")
    assert found.message.startswith(f"{names} are not connected")


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (a:P {name: 'x'}), (b:P {name: 'y'}) CREATE (a)-[:K]->(b)",
        "MATCH (a:P), (b:P) WHERE a.name = $a AND $b = b.name MERGE (a)-[:K]->(b)",
        "MATCH (a), (b) WHERE id(a) = 1 AND id(b) IN [2, 3] RETURN a, b",
        "MATCH (a:P {name: 'x'}), (b:P) RETURN a, b",
        "MATCH (a:P)-[:K]->(b), (b)-[:K]->(c) RETURN a, c",
        "MATCH (a:P), (b:P), (a)-[:K]->(b) RETURN a",
        "MATCH (a:P), (b:P) MATCH (a)-[:K]->(b) RETURN a",
        "MATCH (a:P), (b:P) WHERE a.city = b.city RETURN a",
        "MATCH (a:P), (b:P) WHERE toLower(a.city) = toLower(b.city) RETURN a",
        "MATCH (a:P), (b:P) WHERE a.x = b.x OR a.y = b.y RETURN a",
        "MATCH (a:P), (b:P) WITH a, b WHERE a.city = b.city RETURN a",
        "MATCH (a:P), (b:P) WHERE (a)-[:K]->(b) RETURN a",
        "MATCH (a:P) MATCH (b:P {city: a.city}) RETURN a",
        "MATCH (a:P) WITH a.city AS city MATCH (b:P) WHERE b.city = city RETURN b",
        "MATCH (a:P) WITH avg(a.age) AS mean MATCH (b:P) WHERE b.age > mean RETURN b",
        "MATCH (a:P) WITH a ORDER BY a.age LIMIT 1 MATCH (b:P) RETURN a, b",
        "MATCH (a:P) WITH a AS x MATCH (x)-[:K]->(b) RETURN b",
        "MATCH (a:P) WITH * MATCH (a)-[:K]->(b) RETURN b",
        "MATCH ()-[r:K]->() WITH r MATCH (a)-[r]->(b) RETURN a, b",
        "MATCH (a:P) OPTIONAL MATCH (a)-[:K]->(b) OPTIONAL MATCH (b)-[:K]->(c) RETURN c",
        "MATCH (a:P) CALL { WITH a MATCH (a)-->(b) RETURN b } RETURN a, b",
        "MATCH (a:P) CALL { MATCH (b:P) RETURN count(b) AS n } RETURN a, n",
        "MATCH (a:P) MERGE (c:City {name: a.city}) MERGE (a)-[:IN]->(c)",
        "MATCH (a:P), (b:P), p = shortestPath((a)-[*]-(b)) RETURN p",
        "UNWIND $rows AS r MATCH (a:P {k: r.a}), (b:P {k: r.b}) CREATE (a)-[:K]->(b)",
        "LOAD CSV FROM 'f' AS r MATCH (a:P {k: r[0]}) MATCH (b:P {k: r[1]}) CREATE (a)-[:K]->(b)",
        "UNWIND [1, 2, 3] AS x UNWIND [4, 5] AS y MATCH (a:P) RETURN x, y, a",
        "CREATE (a:P), (b:P)",
        "CREATE INDEX FOR (n:P) ON (n.k)",
    ],
)
def test_connected_or_pinned_parts_are_no_fault(text):
    assert static_findings(text) == ()


def test_a_product_points_at_its_second_part():
    text = "MATCH (가:P),\n  (b:Q) RETURN 1"
    assert place(text, static_findings(text)[0]) == "(b:Q)"


@pytest.mark.parametrize(("written", "fixed"), [("*", "*1..5"), ("*0..", "*0..4"), ("* 2 ..", "*2..6")])
def test_an_unbounded_pattern_gets_a_bound(written, fixed):
    text = f"MATCH (a {{k: 1}})-[r:K{written}]->(b) RETURN b"
    (found,) = static_findings(text)
    assert (found.code, found.severity) == ("unbounded-path", "hint")
    assert found.fix.apply(text) == text.replace(written, fixed)


def test_an_unbounded_quantifier_gets_a_bound():
    text = "MATCH (a {k: 1})-[:K]->+(b) RETURN b"
    (found,) = static_findings(text)
    assert found.fix.apply(text) == text.replace("+", "{1,5}")


def test_bad_text_raises():
    with pytest.raises(CypherSyntaxError):
        static_findings("MATCH (a RETURN a")


@pytest.mark.parametrize(
    ("text", "waived"),
    [
        ("// ontoshell: allow cartesian-product\nRETURN 1", {"cartesian-product"}),
        ("RETURN 1 /* Ontoshell:allow no-limit, no-index */", {"no-limit", "no-index"}),
        (
            "// ontoshell: allow no-limit\r\n// ontoshell: allow no-index\r\nRETURN 1",
            {"no-limit", "no-index"},
        ),
        ("RETURN '// ontoshell: allow no-limit'", set()),
        ("// ontoshell: allow\nRETURN 1", set()),
    ],
)
def test_waivers_are_read_from_comments_only(text, waived):
    assert waived_codes(text) == waived


def test_a_waiver_drops_only_its_own_finding():
    text = "// ontoshell: allow cartesian-product\nMATCH (a)-[*]->(b), (c) RETURN a"
    assert [found.code for found in static_findings(text)] == ["unbounded-path"]


@pytest.mark.parametrize(
    ("text", "limited"),
    [
        ("MATCH (n) RETURN n; // all", "MATCH (n) RETURN n LIMIT 10; // all"),
        (
            "MATCH (n) RETURN n ORDER BY n.k DESC SKIP 2",
            "MATCH (n) RETURN n ORDER BY n.k DESC SKIP 2 LIMIT 10",
        ),
        ("MATCH (n) RETURN n LIMIT 99999", "MATCH (n) RETURN n LIMIT 10"),
        ("RETURN 1 AS a UNION RETURN 2 AS a", "RETURN 1 AS a LIMIT 10 UNION RETURN 2 AS a LIMIT 10"),
        ("MATCH (n) RETURN n LIMIT 3", None),
        ("MATCH (n) DELETE n RETURN 1", None),
        ("CALL db.labels()", None),
        ("MATCH (", None),
    ],
)
def test_with_limit(text, limited):
    assert with_limit(text, 10) == limited


def test_sql_for_psql_has_its_arguments_and_keeps_its_own_text():
    sql = """SELECT $1::text, '$1', "$2", $$ $1 $$, $10::text, $2::text -- $1"""
    arguments = ("it's $2", None, *"3456789", "a\\b")
    assert psql_script(Compiled(sql, arguments, ())) == (
        """SELECT 'it''s $2'::text, '$1', "$2", $$ $1 $$, E'a\\\\b'::text, NULL::text -- $1\n;\n"""
    )


def test_figures_have_two_digits():
    assert [about(n) for n in (0, 7.4, 99, 4249, 999_999, 1e300)] == [
        "0", "7", "99", "4,200", "1,000,000", "10¹⁵ or more",
    ]  # fmt: skip


def test_time_is_told_at_once_and_follows_the_runs_of_a_similar_size():
    calibration = Calibration()
    low, high = first = calibration.seconds(4e6)
    assert low < 1 < high < 10
    for _ in range(15):
        calibration.record(4e6, 20.0)
    low, high = calibration.seconds(8e6)
    assert 10 < low < 40 < high < 80
    assert calibration.seconds(4e12) == pytest.approx((first[0] * 1e6, first[1] * 1e6), rel=0.01)
