"""The runner must fail what is wrong, or its figures mean nothing."""

import pytest

from tests.tck.scenarios import Scenario, Step
from tests.tck.steps import Runner

ANY_ORDER = "the result should be, in any order:"
IN_ORDER = "the result should be, in order:"
EFFECTS = "the side effects should be:"
DIVISION = "a ArithmeticError should be raised at runtime: DivisionByZero"
PATH = "CREATE p = (:A)-[:T]->(:B) RETURN p"

# A query, a step, the table that is right for it, and one that is not.
TABLES = [
    ("RETURN 1 AS x", ANY_ORDER, "x;1", "x;1.0"),
    ("RETURN 1 AS x", ANY_ORDER, "x;1", "x;true"),
    ("RETURN 1 AS x", ANY_ORDER, "x;1", "y;1"),
    ("RETURN 'null' AS x", ANY_ORDER, "x;'null'", "x;null"),
    ("UNWIND [1, 1, 2] AS x RETURN x", ANY_ORDER, "x;2;1;1", "x;1;2;2"),
    ("UNWIND [1, 2] AS x RETURN x", IN_ORDER, "x;1;2", "x;2;1"),
    ("RETURN [1, 2] AS x", ANY_ORDER, "x;[1, 2]", "x;[2, 1]"),
    ("CREATE (n:A:B {k: 1}) RETURN n", ANY_ORDER, "n;(:B:A {k: 1})", "n;(:A {k: 1})"),
    (PATH, ANY_ORDER, "p;<(:A)-[:T]->(:B)>", "p;<(:A)<-[:T]-(:B)>"),
    ("CREATE (:A {k: 1})", EFFECTS, "+nodes|1;+labels|1;+properties|1", "+nodes|1;+labels|1"),
]


def scenario(query, step, table=""):
    rows = [row.split("|") for row in table.split(";") if row]
    return Scenario("test", "", [Step("executing query:", query, []), Step(step, "", rows)])


@pytest.fixture
def runner(builtin):
    return Runner(builtin)


def test_only_the_right_table_passes(runner):
    for query, step, right, wrong in TABLES:
        assert runner.failure(scenario(query, step, right)) is None
        assert "expected" in runner.failure(scenario(query, step, wrong))


def test_an_error_must_be_raised_and_be_of_its_kind(runner):
    assert runner.failure(scenario("RETURN 1 / 0", DIVISION)) is None
    assert "but it gave" in runner.failure(scenario("RETURN 1 / 1", DIVISION))
    assert "only when" in runner.failure(
        scenario("RETURN 1 / 0", DIVISION.replace("runtime", "compile time"))
    )
    assert "UndefinedVariable" in runner.failure(scenario("RETURN x", DIVISION))
    assert "DivisionByZero" in runner.failure(scenario("RETURN 1 / 0", "the result should be empty"))
    assert "but it raised" in runner.failure(
        scenario("RETURN 1 / 0", "a TypeError should be raised at any time: *")
    )


def test_what_is_not_understood_or_not_checked_fails(runner):
    assert "unknown step" in runner.failure(scenario("RETURN 1", "all should be well"))
    assert "nothing was checked" in runner.failure(scenario("RETURN 1", "any graph"))
