"""The SQL grows in step with the query, binds what it mentions, and keeps no range in temporary files."""

import pytest

from ontoshell.model.errors import StatementError
from ontoshell.sql.generator import generate
from ontoshell.sql.tree import Argument, Parameter, helper, raw


def test_the_generator_records_what_it_writes():
    name, text = Parameter("name"), Argument("text")
    sql = raw("{1} ontoshell.size({0}) {2} {1} {3}", name, text, helper("keys"), "'ontoshell.fail($9)'")
    generated = generate(sql)
    assert generated.text == "$1 ontoshell.size($2) ontoshell.keys() $1 'ontoshell.fail($9)'"
    assert generated.arguments(str.upper) == ["text", "NAME"]
    assert generated.helpers == {"size", "keys"}


def test_a_node_cannot_be_pasted_into_a_string():
    with pytest.raises(TypeError, match="generate"):
        f"SELECT {raw('{}', Parameter('name'))}"


def test_only_the_parameters_that_it_mentions_are_bound(friends, ask):
    query = "WITH $a AS unused, $b AS b RETURN b, '$3', $b"
    assert friends.compile("default", query, {"a": 1, "b": 2}).arguments == ("2",)
    assert ask(query, a=1, b=2) == [(2, "$3", 2)]


@pytest.mark.parametrize(
    ("nesting", "value"),
    [
        ("[x IN range(1, size(#)) | x]", [1, 2]),
        ("[x IN range(0, 3, size(#)) | x]", [0, 2]),
        ("[(n)-[:LIVES_IN]->(c) WHERE c.name = coalesce(#[2], c.name) | c.name]", ["Oslo"]),
        ("[(n)-[:LIVES_IN]->(c) WHERE c.name STARTS WITH coalesce(#[2], 'O') | c.name]", ["Oslo"]),
        ("[(n)-[:LIVES_IN]->(c) WHERE elementId(c) = coalesce(#[2], 'none') | c.name]", []),
        ("COLLECT { MATCH (c:City) RETURN c.name ORDER BY #[0] }", ["Oslo"]),
        ("[startNode(#[2]), 1]", [None, 1]),
    ],
)
def test_a_value_that_is_used_twice_is_written_once(friends, ask, nesting, value):
    expression = "n.tags"
    for _ in range(12):
        expression = nesting.replace("#", expression)
    query = f"MATCH (n:Admin) RETURN {expression} AS value"
    assert len(friends.compile("default", query, {}).sql) < 15_000
    assert ask(query) == [(value,)]


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("UNWIND range(1, 10000000000) AS i RETURN i LIMIT 1", [(1,)]),
        ("UNWIND range($big, 1, -3) AS i RETURN $big - i SKIP 1 LIMIT 2", [(3,), (6,)]),
        (
            "WITH 7 AS k UNWIND range(1, $big) AS i WITH i WHERE i % k = 0 WITH i LIMIT 2 RETURN collect(i)",
            [([7, 14],)],
        ),
        ("MATCH (n) WITH count(*) AS k UNWIND range(k, $big) AS i WITH i * 2 AS j RETURN j LIMIT 1", [(12,)]),
        ("UNWIND range(1, 1000000) AS i RETURN sum(i)", [(500000500000,)]),
        ("UNWIND [2, 1] AS k UNWIND range(k, 300000) AS i RETURN i LIMIT 1", [(2,)]),
        ("RETURN any(i IN range(1, 1000000) WHERE i = 0)", [(False,)]),
    ],
)
def test_a_range_streams(friends, ask, query, rows):
    connection = friends.connection
    if connection.info.parameter_status("is_superuser") != "on":
        pytest.skip("only a superuser can set temp_file_limit")
    with connection.transaction(force_rollback=True):
        connection.execute("SET LOCAL temp_file_limit = '1MB'; SET LOCAL statement_timeout = '60s'")
        assert ask(query, big=10**10) == rows


def test_the_rows_of_a_range_keep_their_order_through_a_join(ask):
    query = "UNWIND range(40, 20, -10) AS age WITH age WHERE EXISTS { (:Person {age: age}) } RETURN age"
    assert ask(query) == [(40,), (30,), (20,)]
    assert ask("UNWIND range(3, 1, -1) AS i UNWIND range(1, i) AS j RETURN collect(j)") == [
        ([1, 2, 3, 1, 2, 1],)
    ]
    with pytest.raises(StatementError, match="step"):
        ask("UNWIND range(1, 2, 0) AS i RETURN i")


def test_the_step_of_a_range_may_differ_by_row(ask):
    assert ask("UNWIND [2, -1, 3] AS step UNWIND range(0, 3, step) AS i RETURN collect(i)") == [
        ([0, 2, 0, 3],)
    ]


def test_a_limit_ends_a_join_of_ranges_early(friends, ask):
    with friends.connection.transaction(force_rollback=True):
        friends.connection.execute("SET LOCAL statement_timeout = '60s'")
        query = "UNWIND range(1, 100000) AS i UNWIND range(1, 100000) AS j RETURN i, j LIMIT 2"
        assert ask(query) == [(1, 1), (1, 2)]
