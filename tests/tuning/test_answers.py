import pytest

from ontoshell.model.values import Node, Path, Relationship
from ontoshell.tuning.tools.answers import Answer, compare_answers, digest, order_of


def answer(*rows, order=None):
    return Answer([f"c{index}" for index in range(len(rows[0]))], rows, order)


def path(first_id):
    nodes = (Node(first_id, ("A", "B"), {"k": 1}), Node(first_id + 1, ("A",), {}))
    return Path(nodes, (Relationship(first_id + 2, "K", first_id, first_id + 1, {"w": 0.5}),))


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (answer((1,), (2,), (2,)), answer((2,), (1,), (2,))),
        (answer((2,)), answer((2.0,))),
        (answer((0.1 + 0.2, 5.0), (0.3, 4.0)), answer((0.3, 5.0), (0.1 + 0.2, 4.0))),
        (answer(({"a": [0.1 + 0.2], "b": None},)), answer(({"b": None, "a": [0.3]},))),
        (answer((float("nan"),)), answer((float("nan"),))),
        (answer((path(1),)), answer((path(70),))),
        (answer((1, "a"), (1, "b"), (2, "c"), order=(0,)), answer((1, "b"), (1, "a"), (2, "c"), order=(0,))),
    ],
)
def test_equal_answers(left, right):
    assert compare_answers(left, right) is None
    assert digest(left) == digest(right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        (answer((1,), (1,), (2,)), answer((1,), (2,), (2,))),
        (answer((True,)), answer((1,))),
        (answer(("1",)), answer((1,))),
        (answer((None,)), answer((0,))),
        (answer((2**62,)), answer((2**62 + 1,))),
        (answer((1.0,)), answer((1.00001,))),
        (answer((1, 2)), answer((2, 1))),
        (answer((1,)), answer((1, 1))),
        (answer(([1, 2],)), answer(([2, 1],))),
        (answer((Node(1, ("A",), {}),)), answer((Node(1, ("B",), {}),))),
        (answer((1,), (2,), order=(0,)), answer((2,), (1,), order=(0,))),
        (answer((1,), (2,), order=()), answer((2,), (1,), order=())),
        (answer((1,), (2,), order=(0,)), answer((2,), (1,))),
    ],
)
def test_different_answers(left, right):
    assert compare_answers(left, right) is not None
    assert digest(left) != digest(right)


def test_a_difference_shows_the_rows_of_each_side():
    difference = compare_answers(answer(("a",), ("b",), ("b",)), answer(("b",), ("c",), ("a",), ("d",)))
    assert (difference.only_left, difference.only_right) == ((("b",),), (("c",), ("d",)))
    assert difference.reason == (
        "The first has 3 rows, 1 of them not in the second; the second has 4, 2 of them not in the first."
    )


def test_ties_at_a_limit_are_explained():
    difference = compare_answers(
        answer((1, "a"), (2, "b"), order=(0,)), answer((1, "a"), (2, "c"), order=(0,))
    )
    assert "tie with the last one" in difference.reason


def test_a_further_sort_key_only_settles_ties():
    loose, strict = answer((1, "b"), (1, "a"), order=(0,)), answer((1, "a"), (1, "b"), order=(0, 1))
    assert compare_answers(loose, strict) is None


@pytest.mark.parametrize(
    ("text", "order"),
    [
        ("MATCH (n) RETURN n.a", None),
        ("MATCH (n) WITH n ORDER BY n.a RETURN n.a", None),
        ("MATCH (n) RETURN n.a, n.b AS b ORDER BY b DESC, n.a", (1, 0)),
        ("MATCH (n) RETURN n.a, count(*) ORDER BY count(*)", (1,)),
        ("MATCH (n) RETURN n.a ORDER BY n.b", ()),
    ],
)
def test_order_of(text, order):
    assert order_of(text) == order
