"""When, and how often, an expression is worked out: SQL's rules differ from Cypher's."""

import pytest

from ontoshell.model.errors import StatementError

ANN = "MATCH (p:Person {name: 'Ann'}) "

UNREACHED = {
    "RETURN CASE WHEN $zero = 0 THEN 0 ELSE 10 / $zero END": [(0,)],
    ANN + "RETURN CASE WHEN p.age > 0 THEN 0 ELSE 10 / $zero END": [(0,)],
    ANN + "RETURN CASE p.age WHEN 40 THEN 1 WHEN 1 / 0 THEN date('x') END": [(1,)],
    ANN + "RETURN CASE WHEN p.age = 1 THEN CASE WHEN p.born > date($empty) THEN 1 END ELSE 2 END": [(2,)],
    ANN + "RETURN CASE WHEN size($empty) = 0 THEN 1 ELSE left(p.name, size($empty) - 1) END": [(1,)],
    ANN + "RETURN coalesce(p.age, 10 / $zero), p.age = 40 OR 10 / $zero > 1": [(40, True)],
    ANN + "WHERE CASE WHEN p.age > 0 THEN true ELSE date($empty).year > 0 END RETURN p.age": [(40,)],
    ANN + "RETURN sum(CASE WHEN p.age > 0 THEN p.age ELSE p.age + 10 / $zero END)": [(40,)],
    "RETURN [x IN [] | 1 / 0], reduce(a = 0, x IN [] | a + 1 / $zero)": [([], 0)],
    "MATCH (p:Person {name: 'Nobody'}) RETURN 1 / $zero": [],
    "MATCH (p:Person {name: 'Nobody'}) RETURN left(p.name, -1), range(1, p.age, $zero)": [],
    ANN + "RETURN CASE WHEN p.age = 1 THEN substring(p.name, 0, -1) END": [(None,)],
    "WITH $zero AS d WHERE d <> 0 RETURN 10 / d": [],
    "WITH $map.empty AS s WHERE s <> '' WITH date(s) AS day RETURN day": [],
    "UNWIND [] AS x WITH x, date($empty) AS day RETURN day, day.year + 1": [],
    "UNWIND [] AS x WITH x, date($empty) AS day LIMIT 1 RETURN day": [],
    "OPTIONAL CALL { WITH 1 AS x WHERE $empty <> '' RETURN date($empty) AS day } RETURN day": [(None,)],
    "MATCH (p:Person) WHERE $empty <> '' SET p.born = date($empty) RETURN p": [],
    "UNWIND [] AS x WITH date($empty) AS day CREATE (:Day {day: day}) RETURN day": [],
}


@pytest.mark.parametrize("query", UNREACHED)
def test_a_constant_that_no_row_reaches_does_not_fail(ask, query):
    assert ask(query, zero=0, empty="", map={"empty": ""}) == UNREACHED[query]


def test_a_constant_that_a_row_reaches_is_worked_out(ask):
    query = ANN + "RETURN CASE WHEN p.age > 0 THEN [10 / $d, size(split($s, ',')[1..]), -$d * 0.5] END"
    assert ask(query, d=5, s="a,b,c") == [([2, 2, -2.5],)]
    with pytest.raises(StatementError, match="Division by zero"):
        ask(query, d=0, s="")


@pytest.mark.parametrize(
    "match",
    [
        "MATCH (p:Person {name: names[toInteger(rand() * 5)]})",
        "OPTIONAL MATCH (p:Person {name: names[toInteger(rand() * 5)]})",
        "MATCH (p:Person) WHERE ['Ann', 'Bob', 'Cy', 'Di', 'Ed'][toInteger(rand() * 5)] = p.name",
    ],
)
def test_each_row_draws_the_value_that_it_looks_for(ask, match):
    query = f"WITH ['Ann', 'Bob', 'Cy', 'Di', 'Ed'] AS names UNWIND range(1, 300) AS i {match} WITH * "
    assert ask(query + "RETURN count(p), count(DISTINCT i), count(DISTINCT p)") == [(300, 300, 5)]


@pytest.mark.parametrize("before", ["", "WITH i, p"])
def test_a_condition_with_rand_is_tested_for_each_row(ask, before):
    query = f"UNWIND range(1, 300) AS i MATCH (p:Person) {before} WHERE p.age < rand() * 60 "
    counts = [count for _, count in ask(query + "RETURN p.name, count(*)")]
    assert len(counts) == 4
    assert max(counts) < 300


@pytest.mark.parametrize(
    ("test", "names"),
    [
        ("(p)-[:KNOWS*1..2]->(:Person {name: 'Di'})", ["Ann", "Bob", "Cy"]),
        ("NOT (p)<-[:KNOWS*2]-(:Person {name: 'Ann'})", ["Ann", "Bob", "Ed"]),
        ("p.age = 20 OR EXISTS { (p)-[:KNOWS*3]->(q) WHERE q.name = 'Ann' }", ["Ann", "Ed"]),
    ],
)
def test_whether_a_path_leads_to_a_pinned_node(ask, test, names):
    query = f"MATCH (p:Person) WHERE {test} RETURN p.name ORDER BY p.name"
    assert ask(query) == [(name,) for name in names]


def test_arithmetic_is_no_condition(ask):
    with pytest.raises(StatementError, match="WHERE needs a boolean, but got an integer"):
        ask("MATCH (p:Person) WHERE p.age % p.age RETURN p")
    assert ask("MATCH (p:Person {name: 'Di'}) WHERE p.age % p.age RETURN p") == []


@pytest.mark.parametrize(
    "query",
    [
        "UNWIND range(1, 2000) AS i WITH i WHERE {chain} RETURN count(*)",
        "UNWIND range(1, 2000) AS i WITH {chain} AS hit WHERE hit RETURN count(*)",
        "UNWIND range(1, 400) AS i MATCH (p:Person) WHERE i > 0 AND {chain} RETURN count(*)",
        "RETURN size([i IN range(1, 2000) WHERE {chain}])",
        "RETURN reduce(n = 0, i IN range(1, 2000) | n + toInteger({chain}))",
    ],
)
def test_a_chain_of_comparisons_draws_once(ask, query):
    assert ask(query.format(chain="0.5 < rand() < 0.5")) == [(0,)]
    ((hits,),) = ask(query.format(chain="0 <= 0.25 < rand() <= 0.75"))
    assert 800 < hits < 1200


def test_an_element_of_collected_nodes_is_found_by_any_index(ask):
    people = "MATCH (p:Person) WITH p ORDER BY p.name WITH collect(p) AS people "
    query = people + "UNWIND [0, 4, 5, -1, -5, -6, null, 9223372036854775807] AS i RETURN people[i].name"
    assert [name for (name,) in ask(query)] == ["Ann", "Ed", None, "Ed", "Ann", None, None, None]
    drawn = people + "UNWIND range(1, 300) AS i WITH people[toInteger(rand() * 5)] AS p "
    assert ask(drawn + "RETURN count(p), count(DISTINCT p)") == [(300, 5)]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("-[r:KNOWS WHERE r.since < 3]->+", [("Bob", [1]), ("Cy", [1, 2])]),
        ("<-[r:KNOWS]-{,2}", [("Ann", []), ("Bob", [3, 2]), ("Cy", [3])]),
        ("-[r WHERE r.since * 10 < b.age]->{1,3}", [("Ann", [1, 2, 3]), ("Bob", [1]), ("Cy", [1, 2])]),
    ],
)
def test_a_quantified_relationship_is_one_in_its_where_and_a_list_after(ask, pattern, expected):
    match = f"MATCH (:Person {{name: 'Ann'}}){pattern}(b) "
    assert ask(match + "RETURN b.name, [each IN r | each.since] ORDER BY b.name") == expected
    assert sorted(ask(match + "RETURN DISTINCT b.name")) == [(name,) for name, _ in expected]


TYPE_TESTS = {
    "p.age IS :: INTEGER": True,
    "p.age IS :: FLOAT": False,
    "p.age / 1.0 IS TYPED STRING | FLOAT": True,
    "p.missing IS :: INTEGER": True,
    "p.missing IS :: INTEGER NOT NULL": False,
    "p.missing IS NOT :: STRING": False,
    "p.missing IS :: NOTHING": False,
    "p.missing IS :: ANY!": False,
    "p.tags IS :: LIST<STRING NOT NULL>": True,
    "p.tags + [1] IS :: LIST<STRING> | LIST<INTEGER>": False,
    "p.tags + [1] IS :: LIST<ANY<STRING | INT>>": True,
    "[1, null] IS :: LIST<INTEGER!>": False,
    "[[1], null] IS :: INTEGER LIST LIST": True,
    "[] IS :: LIST<NOTHING>": True,
    "p IS :: NODE AND NOT p IS :: MAP": True,
    "p.tags IS :: PROPERTY VALUE AND {} IS NOT :: PROPERTY VALUE": True,
    "datetime() IS :: ZONED DATETIME AND localtime() IS NOT :: ZONED TIME AND NaN IS :: FLOAT": True,
    "[x IN [1, 'a', 2.5] WHERE x IS :: INT | FLOAT | x * 2]": [2, 5.0],
}


@pytest.mark.parametrize("test", TYPE_TESTS)
def test_type_predicates(ask, test):
    assert ask(f"{ANN} RETURN {test}") == [(TYPE_TESTS[test],)]


def test_the_text_of_a_time_has_its_seconds_and_no_trailing_zero(ask):
    query = """UNWIND [datetime('2020-01-01T00:00Z'), datetime('2020-01-01T10:30[America/Toronto]'),
        localtime('10:00'), time('10:00:00.5+01:00'), localdatetime('2020-01-01T10:00:10.00105')] AS t
        RETURN toString(t)"""
    assert [text for (text,) in ask(query)] == [
        "2020-01-01T00:00:00Z",
        "2020-01-01T10:30:00-05:00[America/Toronto]",
        "10:00:00",
        "10:00:00.5+01:00",
        "2020-01-01T10:00:10.00105",
    ]


def test_an_operand_that_is_needed_twice_is_drawn_once(ask):
    prefix = "['A', 'Z'][toInteger(rand() * 2)]"
    query = (
        f"UNWIND range(1, 100) AS i MATCH (p:Person) WHERE p.name STARTS WITH {prefix} RETURN DISTINCT p.name"
    )
    assert ask(query) == [("Ann",)]
    links = "MATCH (p)-[r:KNOWS]->() WITH collect(r) + [] AS links, collect(p) AS people "
    drawn = ask(links + "UNWIND range(1, 50) AS i RETURN startNode(links[toInteger(rand() * 5)]), people")
    assert all(node.properties == {p.id: p for p in people}[node.id].properties for node, people in drawn)
