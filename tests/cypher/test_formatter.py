import random

import pytest

from ontoshell.cypher.formatter import format_script, format_statement
from ontoshell.cypher.parser import parse
from ontoshell.cypher.printer import to_cypher
from ontoshell.cypher.semantics import resolve
from ontoshell.cypher.text import comments
from tests.cypher.test_generated import generate, spaced
from tests.cypher.test_tck_statically import queries
from tests.tck.scenarios import TCK

LAYOUTS = [
    (
        'match (a : Person{name:"Ann"}) - [ r:KNOWS | LIKES * 1 .. 3 ] -> (b) '
        "where a.age>=-1 and not b.x is null "
        "return TOUPPER( b.name ) as name , a{.x,y:TRUE} as m order by name desc limit 5 ;",
        "MATCH (a:Person {name: 'Ann'})-[r:KNOWS|LIKES*1..3]->(b)\n"
        "WHERE a.age >= -1 AND NOT b.x IS NULL\n"
        "RETURN toUpper(b.name) AS name, a {.x, y: true} AS m\nORDER BY name DESC\nLIMIT 5;",
    ),
    ("match (n) return COUNT( * ),n.a+1", "MATCH (n)\nRETURN COUNT( * ), n.a+1"),
    (
        "with 1 as end,2 as count match (:match{set:end}) return count",
        "WITH 1 AS end, 2 AS count\nMATCH (:match {set: end})\nRETURN count",
    ),
    (
        "merge (n:A) on create set n.a=[x in l[1..] where x>1|x*2] on match set n+={b:$b}",
        "MERGE (n:A)\n  ON CREATE SET n.a = [x IN l[1..] WHERE x > 1 | x * 2]\n  ON MATCH SET n += {b: $b}",
    ),
    (
        "match (a) where exists{(a)-->()} call(a){match (a)--(b) return b union return 1 as b} return b",
        "MATCH (a)\nWHERE EXISTS { (a)-->() }\nCALL (a) {\n"
        "  MATCH (a)--(b)\n  RETURN b\n  UNION\n  RETURN 1 AS b\n}\nRETURN b",
    ),
    (
        "// why\nmatch (a) // here\n\n  /* own */\nreturn /* in */ a // last",
        "// why\nMATCH (a) // here\n\n/* own */\nRETURN /* in */ a // last",
    ),
    (
        "match p=shortest 2 (a)((x)-->{1,2}(y)){1,3}(b:$($l)) where a.x is::list<integer> finish",
        "MATCH p = SHORTEST 2 (a) ((x)-->{1,2}(y)){1,3} (b:$($l))\nWHERE a.x IS :: LIST<INTEGER>\nFINISH",
    ),
    (
        "explain match (person) where person.name starts with 'A long beginning' "
        "and person.city = 'Copenhagen' "
        "and person.age > 30 return person",
        "EXPLAIN\nMATCH (person)\nWHERE person.name STARTS WITH 'A long beginning'\n"
        "  AND person.city = 'Copenhagen'\n  AND person.age > 30\nRETURN person",
    ),
    ("create index i for ()-[r : T]-() on (r.a,r.b)", "CREATE INDEX i FOR ()-[r:T]-() ON (r.a, r.b)"),
    ("create index on:A(x)", "CREATE INDEX ON :A(x)"),
]


@pytest.mark.parametrize(("text", "expected"), LAYOUTS)
def test_layout(text, expected):
    assert format_statement(text) == expected
    assert format_statement(expected) == expected


def assert_only_the_layout_changes(text):
    formatted = format_statement(text)
    assert parse(formatted) == parse(text), text
    assert resolve(parse(formatted)).columns == resolve(parse(text)).columns, text
    assert [each for _, each in comments(formatted)] == [each.rstrip() for _, each in comments(text)], text
    assert format_statement(formatted) == formatted, text


@pytest.mark.skipif(not TCK.is_dir(), reason="the TCK is not beside the checkout")
def test_every_query_of_the_tck_is_formatted_and_printed_faithfully():
    texts = {text for text, _, allowed in queries() if None in allowed}
    for text in texts:
        assert_only_the_layout_changes(text)
        assert parse(to_cypher(parse(text))) == parse(text), text
    assert len(texts) > 3000


def test_generated_statements_with_comments_anywhere():
    chance = random.Random(3)
    for _ in range(300):
        assert_only_the_layout_changes(spaced(generate(chance, set()), chance))


def test_a_script_keeps_its_commands_and_what_cannot_be_read():
    text = ":param x => 1\r\n  return 1 as a ;return 2 as b; // two\r\n\r\n"
    text += "retrun  3;\r\nreturn 4 as c // four\r\n;"
    expected = ":param x => 1\nRETURN 1 AS a;\nRETURN 2 AS b; // two\n\nretrun  3;\nRETURN 4 AS c // four\n;"
    formatted = format_script(text)
    assert formatted.text == expected == format_script(expected).text
    assert [piece.line for piece, _ in formatted.skipped] == [4]
