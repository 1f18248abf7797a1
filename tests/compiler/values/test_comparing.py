"""An operator has many SQL forms, by what is known of its operands. All must agree."""

import json
import random
from math import inf, nan

import pytest

from ontoshell.model.values import Node, Path, Relationship, Temporal

NODE = Node(9, (), {})
DAY, NEXT_DAY = Temporal("date", "2020-01-01"), Temporal("date", "2020-01-02")
ASCENDING = [
    *[{}, {"a": 1}, {"a": 2}, {"b": 0}, NODE, Node(10, (), {}), Relationship(1, "T", 9, 9, {})],
    *[[], [[]], [""], ["a"], ["a", 1], ["a\x01"], ["a!"], [False], [-inf], [-10], [-1.5], [-1], [0], [0.5]],
    *[[1], [1, "a"], [1, None], [1.5], [2], [10], [nan], [None], Path((NODE,), ())],
    *[Temporal("datetime", "2020-01-01T12:00+05:00"), Temporal("datetime", "2020-01-01T08:00Z")],
    *[Temporal("localdatetime", "2020-01-01T00:00"), Temporal("date", "1900-01-01"), DAY],
    *[Temporal("time", "12:00Z"), Temporal("localtime", "01:00")],
    *[Temporal("duration", "P30D"), Temporal("duration", "P1M"), Temporal("duration", "P31D")],
    *["", "B", "a", "a b", "ab", "é", False, True, -inf, -1, 0.5, 2, 2.0**53, 2**53 + 1, inf, nan, None],
]
STORABLE = [
    *[0, -0.0, 1, 1.0, 12, -2.5, 2**53 + 1, 2.0**53, inf, -inf, nan, True, False],
    *["", "1", "12", "B", "a", "a%", "ab", "b", "é", "a\U0010ffff", "a\U0010ffffb", "\ud7ff"],
    *[[], [1], [1.0, 2], ["a"], [nan], DAY, NEXT_DAY, Temporal("localtime", "01:00")],
    Temporal("duration", "P1D"),
]
OPERANDS = [*STORABLE, None, [None], [1, None], [[1], "a", nan], {"a": 1}]
OPERATORS = ["=", "<>", "<", "<=", ">", ">=", "STARTS WITH", "ENDS WITH", "CONTAINS", "IN"]


@pytest.fixture(scope="module", autouse=True)
def nodes(graph):
    mixed = [("V", {"i": i, "k": value}) for i, value in enumerate(STORABLE)] + [("V", {"i": len(STORABLE)})]
    many = [
        ("N", {"n": i, "s": f"{i:04}", "d": Temporal("date", f"{2000 + i // 2}-01-01")}) for i in range(4000)
    ]
    graph.load("default", mixed + many, [], lambda _: None)
    for key in "nsd":
        graph.run("default", f"CREATE INDEX FOR (n:N) ON (n.{key})", {})
    graph.refresh_statistics("default")


def test_values_of_all_types_sort_in_cyphers_order(column):
    shuffled = random.Random(1).sample(ASCENDING, len(ASCENDING))
    assert repr(column("UNWIND $v AS x RETURN x ORDER BY x", v=shuffled)) == repr(ASCENDING)
    assert repr(column("UNWIND $v AS x RETURN x ORDER BY x DESC", v=shuffled)) == repr(ASCENDING[::-1])


@pytest.mark.parametrize("op", OPERATORS)
def test_a_filter_keeps_the_rows_for_which_the_general_operator_is_true(column, op):
    for value in OPERANDS:
        if op == "IN" and not isinstance(value, list):
            value = [value]
        hidden = "{v: $v}.v"  # of no known type
        for form in ("n.k {op} {v}", "{v} {op} n.k")[: 1 if op == "IN" else 2]:
            general, typed = (form.format(op=op, v=v) for v in (hidden, "$v"))
            truths = column(f"MATCH (n:V) RETURN {general} ORDER BY n.i", v=value)
            assert column(f"MATCH (n:V) RETURN {typed} ORDER BY n.i", v=value) == truths, (typed, value)
            for test in (general, typed):
                kept = column(f"MATCH (n:V) WHERE {test} RETURN n.i ORDER BY n.i", v=value)
                assert kept == [i for i, truth in enumerate(truths) if truth], (test, value)


@pytest.mark.parametrize("op", ["=", "<>", "<", "<=", ">", ">=", "+", "-", "*"])
def test_native_operands_agree_with_jsonb_ones(evaluate, op):
    numbers = [None, 1, -3, 2**31 + 1, 1.0, -0.0, inf, nan]
    if op not in "+-*":
        numbers += [2**53 + 1, 2.0**53]
    for a in numbers:
        for b in numbers:
            forms = f"[$a {op} $b, -(-$a) {op} -(-$b), {{v: $a}}.v {op} $b, {{v: $a}}.v {op} {{v: $b}}.v]"
            assert len(set(map(repr, evaluate(forms, a=a, b=b)))) == 1, (a, b)


@pytest.mark.parametrize(
    ("test", "rows"),
    [
        ("n.n = 7", 1),
        ("n.n = $seven", 1),
        ("n.n IN [1, 2, 3]", 3),
        ("n.n IN $list", 3),
        ("n.n >= 3600", 400),
        ("400 > n.n", 400),
        ("1000 <= n.n < 1400.0", 400),
        ("n.s = '0007'", 1),
        ("n.s < '0400'", 400),
        ("n.s STARTS WITH $prefix", 1000),
        ("n.d >= date('3800-01-01')", 400),
        ("n.d < date($day) + duration('P190Y')", 400),
    ],
)
def test_a_filter_uses_its_index_and_is_well_estimated(graph, column, test, rows):
    query = f"MATCH (n:N) WHERE {test} RETURN n.n"
    parameters = {"seven": 7, "list": [1, 2, 3], "prefix": "1", "day": "2010-01-01"}
    assert len(column(query, **parameters)) == rows
    graph.connection.execute("SET enable_seqscan = off")
    try:
        plan = graph.explain("default", query, parameters).plan
    finally:
        graph.connection.execute("RESET enable_seqscan")
    assert "Index Cond" in json.dumps(plan)
    assert rows / 2 <= plan["Plan"]["Plan Rows"] <= rows * 2


def test_the_present_is_worked_out_once_for_a_filter(graph):
    query = "MATCH (n:N) WHERE n.d > date() - duration({days: $days}) RETURN n.n"
    plan = json.dumps(graph.explain("default", query, {"days": 7}).plan)
    assert "InitPlan" in plan


@pytest.mark.parametrize(
    ("value", "matching"), [("n.n", "n"), ("toInteger(n.n)", "n * 1.0"), ("toString(n.s)", "s")]
)
def test_a_row_matches_a_collected_list_once(column, value, matching):
    query = (
        f"MATCH (m:N) WHERE m.n < 3 WITH collect(m.{matching}) AS l WITH l + l + [null, [1]] AS list"
        f" MATCH (n:N) WHERE {value} IN list {{}} RETURN n.n ORDER BY n.n"
    )
    assert column(query.format("")) == [0, 1, 2]
    assert column(query.format("OR n.n = 9")) == [0, 1, 2, 9]
