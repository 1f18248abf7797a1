import subprocess
import sys

import pytest

from ontoshell.cypher import facts
from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse, parse_expression
from ontoshell.cypher.parsing.cursor import MAX_CHARACTERS, MAX_NESTING
from ontoshell.cypher.semantics import check
from ontoshell.model.errors import CypherSyntaxError, Unsupported

A, B = s.Variable("a"), s.Variable("b")


def first_clause(text):
    return parse(text).parts[0].clauses[0]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("a OR b XOR c AND NOT d = e", "a OR (b XOR (c AND (NOT (d = e))))"),
        ("a = b IN c + d * e ^ -f.g[0]", "a = (b IN (c + (d * (e ^ (-((f.g)[0]))))))"),
        ("a - b - c ^ d ^ e", "(a - b) - ((c ^ d) ^ e)"),
        ("-3 ^ 2", "(-3) ^ 2"),
        ("a < b <= c", "a < b AND b <= c"),
        ("a != b IS NULL", "a <> (b IS NULL)"),
        ("(a)<-(b)", "a < (-b)"),
        ("(a)--(1 + b)", "a - (-(1 + b))"),
        ("(a)-[b][0]", "a - ([b][0])"),
        ("a:A&B", "a:A:B"),
        ("[x IN l WHERE x:A | x]", "[x IN l WHERE (x:A) | x]"),
        ("[x IN l WHERE x:A|B | x]", "[x IN l WHERE (x:A|B) | x]"),
        ("a {.x, b, .*}", "a {.*, x: a.x, b: b}"),
        ("CASE a WHEN 1, 2 THEN 3 END", "case a when 1 then 3 when 2 then 3 end"),
        ("EXISTS { (a)-->() WHERE b }", "exists { MATCH (a)-[]->() WHERE b }"),
        ("COUNT(`a`)", "count(a)"),
    ],
)
def test_two_spellings_give_one_tree(text, meaning):
    assert parse_expression(text) == parse_expression(meaning)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-9223372036854775808", -(2**63)),
        ("0x1f", 31),
        ("0o17", 15),
        ("09", 9),
        ("1_000", 1000),
        ("1e2", 100.0),
        ("Infinity", float("inf")),
        (r"'\uD83D\uDE00\U0001F600\n\d'", "😀😀\n\\d"),
        ("'a\r\nb'", "a\nb"),
    ],
)
def test_literals(text, value):
    assert parse_expression(text) == s.Literal(value)


def test_literals_of_different_types_differ():
    assert len({parse_expression(text) for text in ("1", "1.0", "true", "(1)")}) == 3


def test_a_pattern_and_the_places_of_its_names():
    text = "MATCH p = (a:사람 {이름: $n})<-[:`아는 사이`|:B*..3]-(b WHERE a)"
    [pattern] = first_clause(text).patterns
    entry = s.MapEntry("이름", s.Parameter("n"))
    assert pattern == s.PathPattern(
        s.Variable("p"),
        (s.NodePattern(A, (s.Name("사람"),), s.MapLiteral((entry,))), s.NodePattern(B, where=A)),
        (s.RelationshipPattern(None, (s.Name("아는 사이"), s.Name("B")), "left", s.Length(1, 3)),),
    )
    hop = pattern.relationships[0]
    places = [pattern.nodes[0].properties.entries[0].key_span, hop.types[0].span, hop.span]
    assert [text[slice(*span)] for span in places] == ["이름", "`아는 사이`", "<-[:`아는 사이`|:B*..3]-"]


def test_columns_are_named_as_typed():
    items = first_clause("RETURN (a), count( * ) /* c */, 1 AS `x y`, (1+2)*3;").projection.items
    assert [item.name for item in items] == ["a", "count( * )", "x y", "(1+2)*3"]


def test_keywords_can_be_names():
    text = "MATCH (end:Match {order: 1})-[limit:SET]->(count) RETURN end.where AS skip ORDER BY skip, limit"
    assert check(text).ok


KEY = (s.Name("L"), (s.Name("k"),))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("CREATE INDEX ON :L(k)", s.CreateIndex(None, *KEY)),
        (
            "create text index i if not exists for ()-[r:L]-() on r.k",
            s.CreateIndex("i", *KEY, True, True, "TEXT"),
        ),
        ("CREATE CONSTRAINT ON (n:L) ASSERT n.k IS UNIQUE", s.CreateConstraint(None, *KEY, "unique")),
        ("CREATE CONSTRAINT c FOR (n:L) REQUIRE (n.k) IS NODE KEY", s.CreateConstraint("c", *KEY, "key")),
        ("CREATE CONSTRAINT ON (n:L) ASSERT exists(n.k)", s.CreateConstraint(None, *KEY, "exists")),
        ("DROP INDEX ON :L(k)", s.DropIndex(None, False, *KEY)),
        ("DROP CONSTRAINT c IF EXISTS;", s.DropConstraint("c", True)),
        ("SHOW INDEXES WHERE a", s.Show("indexes", where=A)),
    ],
)
def test_schema_commands(text, tree):
    assert parse(text) == tree


@pytest.mark.parametrize(
    ("text", "marked", "message"),
    [
        ("MTACH (n)", "MTACH", "Did you mean MATCH?"),
        ("MATCH (n) RETRUN n", "RETRUN", "Did you mean RETURN?"),
        ("MATCH (한글 RETURN 1", "RETURN", "')' to close the node"),
        ("MATCH (n) WHERE RETURN n", "RETURN", "Expected an expression"),
        ("RETURN 1 + // more", "", "the statement ends"),
        ("RETURN 'a", "'a", "string is never closed"),
        ("RETURN 1 /* a", "/* a", "comment is never closed"),
        ("RETURN 'it''s'", "'s'", r"as \'"),
        ("RETURN ‘a’", "‘", "plain '"),
        ("RETURN 1\0", "\0", "U+0000"),
        ("RETURN a == 1", "==", "single '='"),
        ("RETURN a NOT IN b", "NOT", "NOT x IN list"),
        ('RETURN {"a": 1}', '"a"', "no quotes"),
        ("RETURN 010", "010", "leading zero"),
        (r"RETURN '\uD83D'", r"'\uD83D'", "hexadecimal"),
        ("RETURN 1 LIMIT 1 SKIP 1", "SKIP", "before LIMIT"),
        ("MATCH (n:A|B:C)", "A|B", "ambiguous"),
        ("RETURN 1; RETURN 2", "RETURN", "one statement"),
        ("BEGIN", "BEGIN", ":begin"),
    ],
)
def test_errors_point_at_the_fault_and_say_what_to_do(text, marked, message):
    with pytest.raises(CypherSyntaxError) as raised:
        parse(text)
    assert text[slice(*raised.value.span)] == marked
    assert message in raised.value.message


@pytest.mark.parametrize(
    ("text", "feature"),
    [
        ("USE other MATCH (n) RETURN n", "USE"),
        ("RETURN '1'::integer", ":: without IS"),
        ("RETURN filter(x IN [] WHERE x)", "filter()"),
        ("CREATE USER ann", "CREATE USER"),
        ("SHOW DATABASES", "SHOW DATABASES"),
    ],
)
def test_other_neo4j_syntax_is_refused_by_name(text, feature):
    error = check(text).error
    assert isinstance(error, Unsupported)
    assert feature in error.message


NESTINGS = [
    ("RETURN ", "(", "1", ")"),
    ("RETURN ", "[", "1", "]"),
    ("RETURN ", "{a: ", "1", "}"),
    ("RETURN ", "({a: ", "1", "})"),
    ("RETURN ", "NOT ", "true", ""),
    ("RETURN ", "", "1", " + 1"),
    ("RETURN ", "", "$p", ".a"),
    ("RETURN ", "abs(", "1", ")"),
    ("RETURN ", "CASE WHEN true THEN ", "1", " END"),
    ("RETURN ", "EXISTS { RETURN ", "1", "}"),
    ("RETURN ", "[({a: ", "1", "})-->() | 1]"),
    ("WITH null AS n RETURN n:", "!", "A", ""),
    ("", "CALL { ", "CREATE ()", "}"),
    ("", "FOREACH (x IN [] | ", "CREATE ()", ")"),
]


@pytest.mark.parametrize(("start", "opening", "core", "closing"), NESTINGS)
def test_nesting_works_up_to_the_limit_and_is_refused_past_it(start, opening, core, closing):
    def nested(depth):
        return check(start + opening * depth + core + closing * depth)

    assert nested(MAX_NESTING // 4).error is None
    assert nested(MAX_NESTING + 1).error.kind == nested(50_000).error.kind == "NestingTooDeep"


def test_a_repeated_part_cannot_double_at_every_level():
    assert check("RETURN " + "1 < (" * 40 + "1" + ") < 2" * 40).error.kind == "NestingTooDeep"


def test_long_flat_statements_are_not_nesting():
    assert check("MATCH (n) RETURN " + " + ".join(["n.a.b"] * (MAX_NESTING - 10))).ok
    assert check("UNWIND [1] AS a RETURN " + " OR ".join(f"a = {n}" for n in range(3000))).ok
    assert len(check("".join(f"CREATE (n{n} {{a: {n} + 1}})" for n in range(3000))).clauses) == 3000


def test_the_limit_on_size():
    assert check("RETURN 1" + " " * MAX_CHARACTERS).error.kind == "StatementTooLarge"


def test_facts():
    tree = parse("OPTIONAL MATCH (a {k: $x}) CALL { DETACH DELETE $y } RETURN $x UNION ALL RETURN 'CREATE'")
    assert facts.clause_names(tree) == ("OPTIONAL MATCH", "CALL", "RETURN", "UNION ALL", "RETURN")
    assert facts.parameter_names(tree) == ("x", "y")
    assert [facts.is_write(part) for part in tree.parts] == [True, False]
    assert [facts.is_write(parse(text)) for text in ("DROP INDEX i", "SHOW INDEXES")] == [True, False]
    assert facts.variable_names(parse_expression("[x IN a WHERE x > b] + [y IN y]")) == {"a", "b", "y"}
    assert not facts.contains_aggregate(parse_expression("COUNT { RETURN count(*) }"))


def test_nodes_are_frozen():
    with pytest.raises(AttributeError):
        A.name = "b"


def test_transform_rebuilds_only_what_changes():
    tree = parse_expression("[a + 1, [2]]")
    changed = s.transform(tree, lambda node: B if node == A else None)
    assert changed == parse_expression("[b + 1, [2]]")
    assert changed.items[1] is tree.items[1]


@pytest.mark.parametrize(
    ("quantifier", "hops"),
    [("+", "*"), ("*", "*0.."), ("{2}", "*2"), ("{1,3}", "*1..3"), ("{,3}", "*0..3"), ("{2,}", "*2..")],
)
def test_a_quantified_relationship_is_a_range_of_hops(quantifier, hops):
    assert parse(f"MATCH (a)<-[r:K]-{quantifier}(b) RETURN r") == parse(
        f"MATCH (a)<-[r:K{hops}]-(b) RETURN r"
    )


@pytest.mark.parametrize("arrow", ["-[*]->+", "-->{}", "-->{3,1}", "-->{0}", "-->{$n}"])
def test_a_quantifier_that_allows_no_clear_length_is_an_error(arrow):
    with pytest.raises(CypherSyntaxError, match=r"quantifier|number of hops"):
        parse(f"MATCH (a){arrow}(b) RETURN a")


def test_the_recursion_limit_is_raised_only_for_a_deep_statement():
    program = """
import sys
before = sys.getrecursionlimit()
from ontoshell.cypher.semantics import check
print(check("RETURN 1").ok, sys.getrecursionlimit() == before, check("RETURN " + "[" * 190 + "]" * 190).ok)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "True True True\n"
