import pytest

from ontoshell.cypher import syntax as s
from ontoshell.cypher import text
from ontoshell.cypher.parser import parse_expression
from ontoshell.model.values import Temporal


@pytest.mark.parametrize("name", ["a", "사람", "a b", "`", "1a", "null", "NOT", "a\nb"])
def test_a_quoted_name_reads_back(name):
    assert parse_expression(text.quote_name(name)) == s.Variable(name)


@pytest.mark.parametrize("value", [None, True, -(2**63), 2.0, 1e100, 1e-7, "it's \\u0041 \r\n\x1b\0 😀"])
def test_a_literal_reads_back(value):
    assert parse_expression(text.literal(value)) == s.Literal(value)


def test_nested_literals():
    assert text.literal({"a b": [1, Temporal("date", "2020-01-02")]}) == "{`a b`: [1, date('2020-01-02')]}"


def test_statements_that_differ_only_in_values_share_a_shape():
    assert text.shape_key("CREATE (:A {a: 1, b: 'x', c: 2.5})") == text.shape_key(
        'CREATE (:A {a: 907, b: "it\'s", c: 0.125})'
    )


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("CREATE ({a: %s})", "1", "1.0"),
        ("CREATE ({a: %s})", "1", "'1'"),
        ("CREATE ({a: %s})", "1", "-1"),
        ("CREATE (:A%s)", "1", "2"),
        ("CREATE (:`%s`)", "1", "2"),
        ("RETURN $%s", "1", "2"),
        ("MATCH ()-[* 1 .. %s]-()", "2", "9"),
        ("MATCH (n) WITH n limit %s DELETE n", "2", "90000"),
        ("UNWIND range(1, %s) AS i CREATE ()", "2", "9000000"),
        ("UNWIND range(size('a'), 2 + %s) AS i CREATE ()", "2", "9000000"),
        ("MATCH (n) WITH n LIMIT /* c */ toInteger(%s) DELETE n", "2", "90000"),
        ("// ontoshell: allow %s\nRETURN 1", "a", "b"),
    ],
)
def test_what_can_change_a_verdict_is_part_of_the_shape(template, one, other):
    assert text.shape_key(template % one) != text.shape_key(template % other)


def test_prefixes():
    assert text.blank_prefix("// explain\nEXPLAIN RETURN 1") == ("EXPLAIN", "// explain\n        RETURN 1")
    assert text.blank_prefix("explained") == (None, "explained")


def test_scanning_ignores_what_is_inside_strings():
    broken = "RETURN $a, '$b // c', $`d e` /* $f */, $a; // g"
    assert text.parameters_in(broken) == ("a", "d e")
    assert text.parameters_in("MATCH (n:$any($a)&$ALL($b)) RETURN $all") == ("a", "b", "all")
    assert [comment for _, comment in text.comments(broken)] == ["/* $f */", "// g"]
    assert text.strip_terminator(broken).endswith(", $a")
