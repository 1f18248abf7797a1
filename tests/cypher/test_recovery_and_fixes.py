from dataclasses import replace

import pytest

from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse, parse_expression
from ontoshell.cypher.printer import replacing, to_cypher
from ontoshell.cypher.semantics import check, errors_in
from ontoshell.model.findings import Fix


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("MATCH (a WHERE ) MATCH (b)-[:T->(c) RETURN a,, b", [")", "-", ","]),
        ("MATCH (a RETURN a.name LIMT 3", ["RETURN", "LIMT"]),
        ("CALL { MATCH (a WITH a RETURN 1 + } RETURN [1,", ["WITH", "}", ""]),
        ("FOREACH (x IN l | SET x. = 1 CREATE (:)) RETURN +", ["=", ")", ""]),
        ("MATCH (a {k: {v}}) WHERE a.x == 1 RETURN filter(x IN a.l WHERE x)", ["{v}", "==", "filter"]),
        ("MATCH (a) WHERE b.x RETURN c, nope(a)", ["b", "c", "nope"]),
    ],
)
def test_several_errors_are_reported(text, marked):
    found = check(text)
    assert [text[slice(*error.span)] for error in (found.error, *found.later_errors)] == marked


@pytest.mark.parametrize(
    ("text", "mended"),
    [
        ("MATCH (a) RETURN size((a)-->()) AS d", "MATCH (a) RETURN COUNT { (a)-->() } AS d"),
        (
            "MATCH (a) RETURN size((a)-->()), size((a)<--())",
            "MATCH (a) RETURN COUNT { (a)-->() }, COUNT { (a)<--() }",
        ),
        ("MATCH (a {k: {k}}) RETURN {b} LIMIT {0}", "MATCH (a {k: $k}) RETURN $b LIMIT $0"),
        ("MATCH (a) RETURN (length( (a)--() )) * 2", "MATCH (a) RETURN (COUNT { (a)--() }) * 2"),
        ("MATCH (a {k: {key}}) RETURN a LIMIT {0}", "MATCH (a {k: $key}) RETURN a LIMIT $0"),
        ("CREATE (a:A {props})", "CREATE (a:A $props)"),
        ("RETURN filter(x IN {l} WHERE x > 1)", "RETURN [x IN $l WHERE x > 1]"),
        ("RETURN extract(x IN [1] | x * 2)", "RETURN [x IN [1] | x * 2]"),
        ("USING PERIODIC COMMIT 500\nLOAD CSV FROM 'a' AS r CREATE ()", "LOAD CSV FROM 'a' AS r CREATE ()"),
        ("RETURN 1 == 1", "RETURN 1 = 1"),
        ("RETURN true AND 1 NOT IN [2] OR false", "RETURN true AND NOT 1 IN [2] OR false"),
        ("RETURN 'a' NOT CONTAINS 'b' = true", "RETURN (NOT 'a' CONTAINS 'b') = true"),
        ('RETURN {"a b": 1, "c": 2}', "RETURN {`a b`: 1, c: 2}"),
        ("MTACH (a) RETRUN toInt(a.x)", "MATCH (a) RETURN toInteger(a.x)"),
        ("RETURN ‘it’, “a”", "RETURN 'it', \"a\""),
        ("MATCH (a)–[:T 1..2]->(b) RETURN a", "MATCH (a)-[:T *1..2]->(b) RETURN a"),
        ("# why\nRETURN 1", "// why\nRETURN 1"),
        ("MERGE (a:A),(b:B)", "MERGE (a:A) MERGE (b:B)"),
        ("MATCH (a) CREATE UNIQUE (a)-[:T]->()", "MATCH (a) MERGE (a)-[:T]->()"),
    ],
)
def test_old_and_mistaken_spellings_have_a_fix(text, mended):
    for _ in range(3):
        if error := check(text).error:
            text = error.fix.apply(text)
    assert (text, errors_in(text)) == (mended, [])


def test_the_tree_keeps_comments_and_parentheses():
    text = "// first\nMATCH (a) /* second */ RETURN ((a.x + 1)) * (2) AS y // last"
    assert to_cypher(parse(text)) == text


def test_a_replacement_keeps_the_spelling_of_what_it_reuses():
    text = "MATCH (a)-[:T {k: 0x10 /* why */}]->{1,2}(b) RETURN a"
    hop = next(node for node in s.walk(parse(text)) if isinstance(node, s.RelationshipPattern))
    fix = Fix("", (replacing(text, hop, replace(hop, direction="left")),))
    assert fix.apply(text) == "MATCH (a)<-[:T {k: 0x10 /* why */}]-{1,2}(b) RETURN a"


def test_a_replacement_gets_the_parentheses_that_it_needs():
    text = "2 * f(a OR b)"
    call = parse_expression(text).right
    edit = replacing(text, call, s.Binary("+", call.arguments[0], s.Literal(1)))
    assert Fix("", (edit,)).apply(text) == "2 * ((a OR b) + 1)"
