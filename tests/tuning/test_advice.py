"""Each piece of advice: where it is given, where it is not, and that its fix does what it says."""

import pytest

from ontoshell.cypher.parser import parse
from ontoshell.cypher.semantics import resolve
from ontoshell.model.assessment import Thresholds
from ontoshell.tuning.estimator import Estimator
from ontoshell.tuning.rules.static import static_findings
from tests.support.servers import skip_if_an_extension_refuses
from tests.tuning.helpers import codes, finding, place

P1 = "(a:Person {name: 'p1'})"
TWO_OPTIONALS = (
    "MATCH (t:Team) OPTIONAL MATCH (t)<-[:MEMBER_OF]-(a:Person {city: 'Oslo'}) "
    "OPTIONAL MATCH (t)<-[:MEMBER_OF]-(b:Person {age: 30}) "
)
TEAMMATES = (
    "(a:Person {age: 30, city: 'Oslo'})-[:KNOWS]->(:Person)-[:MEMBER_OF]->(t:Team)<-[:MEMBER_OF]-(b:Person)"
)
VIA_TEAM = (
    "(a:Person {age: 30, city: 'Oslo'})-[:KNOWS]->(:Person)-[:MEMBER_OF]->(:Team)<-[:MEMBER_OF]-(b:Person)"
)

# The code, the statement, the text that is marked, and a part of the fixed statement.
FIXES = [
    ("null-comparison", "MATCH (t:Team) WHERE t.name = null RETURN t", "t.name = null", "t.name IS NULL"),
    (
        "null-comparison",
        "MATCH (t:Team) WHERE NULL <> t.name RETURN t",
        "NULL <> t.name",
        "t.name IS NOT NULL",
    ),
    (
        "null-comparison",
        "MATCH (t:Team {name: null}) RETURN t",
        "name: null",
        "(t:Team) WHERE t.name IS NULL",
    ),
    (
        "null-comparison",
        "MATCH (t:Team) RETURN CASE t.name WHEN null THEN 0 WHEN 't1' THEN 1 END AS x",
        "null",
        "CASE WHEN t.name IS NULL THEN 0 WHEN t.name = 't1' THEN 1 END",
    ),
    ("type-mismatch", "MATCH (a:Person {age: '30'}) RETURN a.name", "'30'", "{age: 30}"),
    ("type-mismatch", "MATCH (t:Team) WHERE t.name IN [1, 't2', 3] RETURN t", "1", "['1', 't2', '3']"),
    ("type-mismatch", "MATCH (t:Team) WHERE t.name > 5 RETURN t", "5", "toFloat(t.name) > 5"),
    (
        "type-mismatch",
        f"MATCH {P1}-[k:KNOWS]->() WHERE '2005' < k.since RETURN k",
        "'2005'",
        "2005 < k.since",
    ),
    ("defeated-index", "MATCH (a) WHERE a.name < 'p1' RETURN a.age", "(a)", "(a:Person) WHERE"),
    (
        "defeated-index",
        "MATCH (a:Person) WHERE left(a.name, 4) = 'p123' RETURN a",
        "left(a.name, 4)",
        "a.name STARTS WITH 'p123'",
    ),
    (
        "defeated-index",
        "MATCH (a:Person) WHERE coalesce(a.name, '') = 'p7' RETURN a",
        "coalesce(a.name, '')",
        "E a.name = 'p7'",
    ),
    (
        "multiplied-counts",
        TWO_OPTIONALS + "RETURN t.name, count(a) AS x, sum(b.age) AS y",
        "count(a)",
        "WITH t, count(a) AS a_count",
    ),
    (
        "multiplied-counts",
        TWO_OPTIONALS + "RETURN t.name, collect(a.name) AS x",
        "collect(a.name)",
        "collect(DISTINCT a.name)",
    ),
    (
        "use-shortest-path",
        f"MATCH p = {P1}-[:KNOWS*]-(b:Person {{name: 'p9'}}) RETURN length(p) AS hops ORDER BY hops LIMIT 1",
        "-[:KNOWS*]-",
        "p = shortestPath((a",
    ),
    (
        "use-shortest-path",
        f"MATCH p = {P1}-[:KNOWS*..3]->(b:Person {{age: 30}}) RETURN b.name "
        "ORDER BY length(p), b.name LIMIT 1",
        "-[:KNOWS*..3]->",
        "p = allShortestPaths((a",
    ),
    (
        "use-shortest-path",
        f"MATCH p = {P1}-[:KNOWS*..2]->(b:Person {{age: 30}}) RETURN b.name, min(length(p)) AS hops",
        "-[:KNOWS*..2]->",
        "p = shortestPath((a",
    ),
    (
        "row-blowup",
        f"MATCH {TEAMMATES} WHERE a.code < 9000 RETURN DISTINCT b.city",
        "-[:MEMBER_OF]->",
        "9000 WITH DISTINCT t MATCH (t)<-",
    ),
    (
        "row-blowup",
        f"MATCH {VIA_TEAM} RETURN b.city, count(*) AS n",
        "-[:MEMBER_OF]->",
        "WITH via, count(*) AS paths",
    ),
    (
        "row-blowup",
        "MATCH (c:Person)<-[:REPORTS_TO]-(a:Person)-[:MEMBER_OF]->(t:Team)<-[:MEMBER_OF]-(b:Person)"
        "-[:KNOWS]->(d) RETURN count(DISTINCT d) AS n",
        "-[:MEMBER_OF]->",
        "WITH DISTINCT t MATCH",
    ),
]


def skip_on_an_extension(engine):
    if not engine.capabilities.exact_expressions:
        pytest.skip("the extension can't run this")


@pytest.mark.parametrize(("code", "text", "marked", "fixed"), FIXES)
def test_every_fix_parses_and_removes_its_finding(net, assess, code, text, marked, fixed):
    skip_if_an_extension_refuses(net, text)
    if "left(" in text or "> 5" in text:
        skip_on_an_extension(net)
    found = finding(assess(text), code)
    assert (found.severity, place(text, found)) == ("hint", marked)
    if found.fix is None:
        skip_on_an_extension(net)
    after = found.fix.apply(text)
    assert fixed in after
    assert resolve(parse(after)).errors == []
    assert code not in codes(assess(after))


def rows(engine, text):
    with engine.run("default", text, {}) as result:
        return sorted(map(tuple, result))


@pytest.mark.parametrize(
    ("code", "text"),
    [
        *((code, text) for code, text, marked, _ in FIXES if code == "use-shortest-path" and ".." in marked),
        ("defeated-index", "MATCH (a:Person) WHERE substring(a.name, 0, 4) = 'p123' RETURN a.code"),
        ("row-blowup", f"MATCH {TEAMMATES} RETURN DISTINCT b.city"),
        (
            "row-blowup",
            "MATCH (a:Person {age: 30, city: 'Oslo'})-[:KNOWS]->(:Person)-[:MEMBER_OF]->(t:Team) "
            "MATCH (t)<-[:MEMBER_OF]-(b:Person) "
            "RETURN b.city, count(b) AS n, sum(b.age) AS s, count(b.code) AS c",
        ),
    ],
)
def test_a_faster_form_gives_the_same_answer(net, assess, code, text):
    skip_if_an_extension_refuses(net, text)
    if (fix := finding(assess(text), code).fix) is None:
        skip_on_an_extension(net)
    after = assess(fix.apply(text))
    if any(each.is_misreading for each in (*assess(text).warnings, *after.warnings)):
        pytest.skip("the extension misreads it")
    assert rows(net, after.text) == rows(net, text) != []


@pytest.mark.parametrize("test", ["CONTAINS '1234'", "ENDS WITH '234'"])
def test_a_search_inside_strings_is_given_a_text_index(net, assess, test):
    text = f"MATCH (a:Person) WHERE a.name {test} RETURN a.code"
    if not net.capabilities.search_indexes:
        assert "no-index" not in codes(assess(text))
        return
    statement = finding(assess(text), "no-index").fix.statement
    assert statement == "CREATE TEXT INDEX FOR (n:Person) ON (n.name)"
    with net.connection.transaction(force_rollback=True):
        net.run("default", statement, {}).close()
        after = Estimator(Thresholds()).assess(net, "default", text, {}, engine_advice=False)
    assert "no-index" not in codes(after)


@pytest.mark.parametrize(
    "text", ["MATCH (a {name: 'p7'}) RETURN a.age", "MATCH (a:Person) WHERE toString(a.name) = 'p7' RETURN a"]
)
def test_an_index_is_called_defeated_only_if_the_plan_does_without_it(net, assess, text):
    skip_if_an_extension_refuses(net, text)
    assessment = assess(text)
    is_scanned = any("scan" in step.title for step in assessment.plan.walk())
    assert ("defeated-index" in codes(assessment)) == is_scanned == (net.name != "built-in")


def test_counts_that_multiplied_come_out_right(net, assess):
    text = TWO_OPTIONALS + "RETURN t.name, count(a) AS x, count(b) AS y"
    right = rows(net, text.replace("count(", "count(DISTINCT "))
    assert rows(net, text) != right
    after = assess(finding(assess(text), "multiplied-counts").fix.apply(text))
    assert rows(net, after.text) == right


def test_a_shortest_path_is_not_told_to_stop_early(net, assess):
    text = f"MATCH p = {P1}-[:KNOWS*]-(b:Person {{name: 'p9'}}) RETURN 1 AS n ORDER BY length(p) LIMIT 1"

    def titles(findings):
        return {each.fix.title for each in findings if each.fix and not each.is_misreading}

    assert titles(static_findings(text)) == {"Use shortestPath()"}
    assert titles(assess(text).findings) == (
        {"Use shortestPath()"} if net.capabilities.exact_expressions else set()
    )


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (t:Team) WHERE t.name IS NULL RETURN t",
        "MATCH (a:Person) WHERE a.age > 65.5 RETURN count(a)",
        "MATCH (a:Person) WHERE toUpper(a.name) > 'P' RETURN count(a)",
        "MATCH (a:Person) WHERE toUpper(a.city) = 'NOWHERE' RETURN count(a)",
        "MATCH ()-[k:KNOWS]->() WHERE k.since = 2003 RETURN count(k)",
        "MATCH (a:Person {name: 'p1', city: 'Rome'}) RETURN a.age",
        "MATCH (a:Person {city: 'Oslo'}) WHERE a.age > 30 RETURN count(a)",
        TWO_OPTIONALS + "RETURN t.name, count(DISTINCT a) AS x, count(DISTINCT b) AS y",
        f"MATCH {P1} OPTIONAL MATCH (a)-[:KNOWS]->(b) "
        "OPTIONAL MATCH (a)-[:MEMBER_OF]->(t) RETURN count(b) AS n",
        f"MATCH {P1} OPTIONAL MATCH (a)-[:KNOWS]->(b) OPTIONAL MATCH (b)-[:KNOWS]->(c) RETURN count(c) AS n",
        f"MATCH p = {P1}-[:KNOWS*..2]->(b) RETURN b.name ORDER BY length(p) DESC LIMIT 1",
        f"MATCH p = {P1}-[:KNOWS*2..3]->(b) RETURN b.name ORDER BY length(p) LIMIT 1",
        "MATCH (a:Person {city: 'Oslo'})-[:MEMBER_OF]->(:Team)<-[:MEMBER_OF]-(b:Person) "
        "RETURN a.name, count(DISTINCT b) AS n",
    ],
)
def test_no_needless_advice(net, assess, text):
    skip_if_an_extension_refuses(net, text)
    assert [code for code in codes(assess(text)) if code != "engine-advice"] == []


def test_a_function_with_no_plain_form_is_named_without_a_fix(assess):
    found = finding(assess("MATCH (a:Person) WHERE toUpper(a.name) = 'P7' RETURN a.age"), "defeated-index")
    assert ("Person.name can't serve toUpper(a.name)" in found.message, found.fix) == (True, None)


@pytest.mark.parametrize(
    ("text", "statement"),
    [
        (
            "MATCH (a:Person)-[k:KNOWS]->(b:Person) WHERE k.since = 1999 RETURN b.name",
            "CREATE INDEX FOR ()-[r:KNOWS]-() ON (r.since)",
        ),
        (
            "MATCH (a:Person {city: 'Oslo', age: 30}) RETURN a.name",
            "CREATE INDEX FOR (n:Person) ON (n.city, n.age)",
        ),
    ],
)
def test_an_advised_index_lowers_the_cost_and_ends_the_advice(net, text, statement):
    def assessed():
        return Estimator(Thresholds()).assess(net, "default", text, {}, engine_advice=False)

    before = assessed()
    if "," in statement and not net.capabilities.composite_indexes:
        assert not [each for each in before.findings if each.fix and each.fix.statement == statement]
        return
    if "no-index" not in codes(before):
        skip_on_an_extension(net)  # no index serves its form of the equality
    assert finding(before, "no-index").fix.statement == statement
    assert not any(
        "since" in index.properties or "age" in index.properties for index in net.schema("default").indexes
    )
    with net.connection.transaction(force_rollback=True):
        net.run("default", statement, {}).close()
        after = assessed()
    assert codes(after) == []
    assert after.estimated_cost < before.estimated_cost
