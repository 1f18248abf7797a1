"""The guard, the refusals and the wrapper, with no server."""

import json
import re
from pathlib import Path

import pytest

from ontoshell.engines.age import misreadings
from ontoshell.engines.age.build import Build
from ontoshell.engines.age.catalogue import Catalogue
from ontoshell.engines.age.misreadings.evidence import Evidence
from ontoshell.engines.age.misreadings.review import review_statement
from ontoshell.engines.age.preparing import prepare
from ontoshell.engines.age.wrapper import pasted_sql
from ontoshell.model.errors import StatementError
from tests.engines.age.spellings import BOTH, CRASHING, MISREAD, NEW, OLD
from tests.support.misreadings import FOLDER, codes, held
from tests.support.random_statements import PARAMETERS

CASES = json.loads((FOLDER / "age.json").read_text("utf-8"))
NEEDING_DATA = ("18 > n.name", "sum(n.score)", "n.name + n.size")


def findings(text, version, parameters=PARAMETERS):
    prepared = prepare(text, Build(version))
    assert prepared.errors == ()
    evidence = Evidence(Catalogue("g", "g", ()))
    return review_statement(text, prepared.resolved, Build(version), parameters, evidence)


def refusal(text, version):
    try:
        return next(
            iter(
                prepare(
                    text, Build(version, frozenset({"id", "head", "collect", "nodes", "substring", "size"}))
                ).errors
            ),
            None,
        )
    except StatementError as error:
        return error


@pytest.mark.parametrize(
    "case",
    [each for each in CASES if each["known_from"] != "data" and each["kind"] != "missing-parameter"],
    ids=lambda case: case["kind"],
)
def test_a_recorded_case_that_needs_no_data_is_found(case):
    for version in case["versions"]:
        found = findings(case["statement"], version, case.get("params", {}))
        assert any(each.is_misreading for each in (held(found) if case["harm"] == "data" else found))


def test_other_spellings_are_held_on_the_releases_that_have_the_fault():
    missed = [
        (version, text)
        for code, versions, text in MISREAD
        for version in versions
        if not any(part in text for part in NEEDING_DATA) and code not in codes(held(findings(text, version)))
    ]
    assert missed == []
    assert findings("MATCH (n:P) WHERE n.age IN [] DELETE n", "1.8.0") == []
    assert codes(findings("MATCH (n:P) WHERE n.age IN [] DELETE n", "1.6.0")) == ["comparison"]


@pytest.mark.parametrize(("versions", "text"), CRASHING)
def test_a_crash_is_refused_only_where_it_happens(versions, text):
    errors = {version: refusal(text, version) for version in BOTH}
    assert tuple(version for version, e in errors.items() if e and e.kind == "CrashesServer") == versions


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("RETURN point({x: 1, y: 2})", "point()"),
        ("RETURN date('2020-01-01')", "date()"),
        ("RETURN apoc.coll.sum([1])", "APOC"),
        ("CALL apoc.meta.stats()", "APOC"),
        (
            "CALL db.index.vector.queryNodes('a', 1, [1.0]) YIELD node RETURN node",
            "db.index.vector.queryNodes",
        ),
        ("CALL db.labels()", "Use :schema"),
        ("CREATE VECTOR INDEX v FOR (n:P) ON (n.e)", "VECTOR indexes"),
        ("CREATE FULLTEXT INDEX f FOR (n:P) ON EACH [n.name]", "FULLTEXT indexes"),
        ("CREATE CONSTRAINT FOR (n:P) REQUIRE n.k IS :: STRING", "type constraint"),
        ("CREATE CONSTRAINT FOR (n:P) REQUIRE n.k IS NOT NULL", "Only IS UNIQUE"),
        ("CREATE (:A:B)", "several labels"),
        ("CREATE (:`a b`)", "the name `a b`"),
        ("MATCH ()-[:A|B]->() RETURN 1", "a choice of types"),
        ("MERGE (n:P {k: 1}) ON MATCH SET n.c = n.c + 1", "reading the merged element"),
        (f"CREATE ({{{'я' * 32}: 1}})", "over 63 bytes"),
        ("RETURN $0", "the parameter $0"),
        ("RETURN 1.5::numeric", "AGE's cast ::numeric"),
        ("MATCH (n) WHERE n.a @> 1 RETURN n", "AGE's operator @>"),
    ],
)
def test_what_age_lacks_is_refused_by_name(text, name):
    assert all(name in refusal(text, version).message for version in BOTH)


@pytest.mark.parametrize(
    ("versions", "text", "fixed"),
    [
        (BOTH, "RETURN 1 != 2", "RETURN 1 <> 2"),
        (BOTH, "RETURN 1_000 AS offset OFFSET 0", "RETURN 1000 AS offset SKIP 0"),
        (BOTH, r"RETURN '\d\n\\'", r"RETURN '\\d\n\\'"),
        (BOTH, "MATCH (a)<-[r]->(b) RETURN +1", "MATCH (a)-[r]-(b) RETURN (1)"),
        (OLD, "WITH 1 AS count RETURN count", "WITH 1 AS count RETURN count"),
        (NEW, "RETURN 1 AS count ORDER BY count", "RETURN 1 AS count ORDER BY `count`"),
        (NEW, "MATCH (order) SET order.end = 1", "MATCH (`order`) SET `order`.`end` = 1"),
        (NEW, "MATCH (n) WHERE id(n) IN $ids RETURN n", "MATCH (n) WHERE [id(n)][0] IN $ids RETURN n"),
    ],
)
def test_the_fixes_give_ages_spelling(versions, text, fixed):
    for version in versions:
        mended = text
        while error := refusal(mended, version):
            mended = error.fix.apply(mended)
        assert mended == fixed


def test_the_sql_counts_the_columns_and_picks_a_tag_that_the_text_lacks():
    call = prepare("WITH '$$' AS b, $p AS a RETURN *;", Build("1.8.0")).call("g")
    assert call.sql.startswith(
        "SELECT * FROM ag_catalog.cypher('g', $cypher$ WITH '$$' AS b, $p AS a RETURN  a, b \n$cypher$, $1) "
        "AS (c0 ag_catalog.agtype, c1 ag_catalog.agtype)"
    )
    assert call.position(call.sql.index("$p")) == len("WITH '$$' AS b, ")


@pytest.mark.parametrize(
    ("pasted", "unwrapped"),
    [
        ("SELECT * FROM cypher('g', $$ RETURN 1 $$) AS (a agtype);", "RETURN 1;"),
        (
            "-- why\r\nselect *\r\nfrom ag_catalog.cypher ('g',$q$\r\nRETURN '$$'\r\n$q$) t(\"a b\" agtype)",
            "RETURN '$$'",
        ),
        (
            "PREPARE p(agtype) AS SELECT * FROM cypher('g', $$RETURN $a, 2$$, $1) as (a agtype, b agtype)",
            "RETURN $a, 2",
        ),
        ("SELECT * FROM cypher('other', $$ CREATE () $$) AS (a agtype)", ":use other\nCREATE ()"),
        ("SELECT * FROM cypher('g', $$ RETURN 1 $$) AS (a agtype) WHERE a > 1", None),
        ("SELECT count(*) FROM cypher('g', $$ RETURN 1 $$) AS (a agtype)", None),
        ("LOAD 'age'", None),
    ],
)
def test_a_pasted_wrapper_is_unwrapped_unless_its_sql_does_more(pasted, unwrapped):
    error = pasted_sql("g", pasted)
    assert "This is SQL" in error.message
    assert (error.fix and error.fix.apply(pasted)) == unwrapped


def test_the_manual_lists_every_code():
    source = "".join(path.read_text("utf-8") for path in Path(misreadings.__file__).parent.glob("*.py"))
    manual = (Path(__file__).parents[3] / "docs" / "age.md").read_text("utf-8")
    listed = set(re.findall(r"^\| `(misread-[a-z-]+)`", manual, re.MULTILINE))
    assert listed == set(re.findall(r'"(misread-[a-z-]+)"', source))
