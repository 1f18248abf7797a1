"""Faults that only some values meet: held where they show, hinted where they may, and otherwise passed."""

import pytest

from ontoshell.engines.ontological.misreadings.regexes import as_java_reads
from tests.engines.ontological.test_cases import GRAPH, assert_caught, rows, set_up
from tests.support.misreadings import ESCAPES, case_id, codes, held

SHOP = [
    "CREATE (:Product {sku: '12', price: 2.5, stock: 0, unit: 1.5, note: 'a\\nb'}),"
    " (:Product {sku: 'NaN', price: 3.5, stock: 2, unit: 1.5, note: 'ab'})",
    "CREATE (:Person {email: 'ann'})",
    "CREATE CONSTRAINT FOR (p:Person) REQUIRE p.email IS UNIQUE",
    "CREATE (:Person:Admin {email: 'bob'})",
]
PARAMETERS = {
    "rows": [{"no": "7"}, {"no": "9007199254740"}],
    "padded": [" 7"],
    "email": " Ann ",
    "big": [1e18],
}


@pytest.mark.parametrize("case", ESCAPES, ids=case_id)
def test_a_recorded_case_is_caught(extension, case):
    set_up(extension, case)
    assert_caught(case, extension.findings(GRAPH, case["statement"], case.get("params", {})))


@pytest.mark.parametrize(
    ("text", "warned", "hinted"),
    [
        ("UNWIND $rows AS r CREATE (:T {no: toInteger(r.no)})", [], []),
        ("UNWIND $padded AS r CREATE (:T {no: toInteger(r)})", ["number"], []),
        ("UNWIND $padded AS r CREATE (:T {no: toInteger(trim(r))})", [], []),
        ("UNWIND $rows AS r CREATE (:T {no: toInteger(coalesce(r.no, '0'))})", [], ["number"]),
        ("UNWIND $big AS kg CREATE (:T {kg: kg})", ["stored-type"], []),
        ("UNWIND $big AS kg CREATE (:T {kg: toFloat(kg)})", [], []),
        ("UNWIND $big AS kg CREATE (:Product {price: kg})", [], []),
        ("MATCH (p:Product) SET p.stock = toInteger(p.sku)", ["number"], []),
        ("MATCH (p:Product {sku: '12'}) SET p.stock = toInteger(p.sku)", [], []),
        ("MATCH (p:Product) WHERE p.stock > 0 SET p.unit = p.price / p.stock", [], []),
        ("MATCH (p:Product) SET p.unit = p.stock / p.price", [], []),
        ("MATCH (p:Product) SET p.unit = p.price / (p.stock + 1)", [], ["number"]),
        ("MATCH (p:Product) SET p.unit = CASE WHEN p.stock > 0 THEN p.price / p.stock END", [], ["number"]),
        ("MATCH (p:Product) WHERE p.note =~ '^(?:a.*)$' DELETE p", ["regex"], []),
        ("MATCH (p:Product) WHERE NOT p.note =~ '.*b.*' DELETE p", ["regex"], []),
        ("MATCH (p:Product) WHERE p.stock > 0 AND p.note =~ '^(?:a.*)$' DELETE p", [], []),
        ("MATCH (p:Product) WHERE p.note =~ '(?s)^a.*' DELETE p", [], []),
        ("MATCH (p:Product) WHERE p.note =~ '^a.*' RETURN p", [], ["regex"]),
        ("MERGE (t:T {email: toLower(trim($email))})", [], []),
        ("MERGE (t:T {name: toUpper(trim('Straße '))})", ["text"], []),
        ("CREATE (:Person:Admin {email: 'cy'})", [], ["schema"]),
        ("CREATE (:Person {email: 'bob'})", ["schema"], []),
        ("UNWIND ['cy', 'cy'] AS e CREATE (:Person:Admin {email: e})", ["schema"], []),
        ("CREATE CONSTRAINT IF NOT EXISTS FOR (p:Product) REQUIRE p.sku IS UNIQUE", [], []),
    ],
)
def test_only_what_is_shown_to_go_wrong_is_held(extension, text, warned, hinted):
    set_up(extension, {"setup": SHOP})
    findings = extension.findings(GRAPH, text, PARAMETERS)
    assert codes(held(findings)) == warned
    assert codes(each for each in findings if each not in held(findings)) == hinted


@pytest.mark.parametrize(
    ("pattern", "matched"), [("a.*", ["ab", "aé"]), (r"\\w+", ["ab"]), (r"a\\W", ["aé"])]
)
def test_the_fix_of_a_regular_expression_matches_as_cypher_does(extension, pattern, matched):
    rows(extension, "UNWIND ['ab', 'aé', 'a\\nb', ' ab'] AS s CREATE (:T {s: s})")
    text = f"MATCH (t:T) WHERE t.s =~ '{pattern}' RETURN t.s AS s"
    fixed = extension.findings(GRAPH, text, {})[0].fix.apply(text)
    assert extension.findings(GRAPH, fixed, {}) == []
    assert sorted(row["s"] for row in rows(extension, fixed)) == matched


def test_classes_are_spelled_out_inside_brackets_and_escapes_are_kept():
    assert as_java_reads(r"(?i)[\w.]\.\D.") == r"(?i)^(?:[a-zA-Z0-9_.]\.[^0-9][^\n\r])$"
