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
