"""Exact mode runs the Cypher 5 that the extension's tables can hold, and refuses the rest by name."""

import pytest

from ontoshell.model.errors import Unsupported
from tests.engines.exact.test_writes import rows


def test_dynamic_names_and_a_selector(exact):
    rows(
        exact,
        "UNWIND [['A', 'T', 1], ['B', 'U', 2]] AS r CREATE (n:$(r[0]))-[:$(r[1])]->(:C {k: r[2]}) "
        "SET n['p'] = r[2]",
    )
    query = "MATCH SHORTEST 2 (a)((x)-[:$('U')]-(y))+(:C) RETURN labels(a), a.p, [n IN y | n.k]"
    assert rows(exact, query) == [(["B"], 2, [2])]


def test_a_failed_batch_leaves_its_deletions_undone(exact):
    rows(exact, "CREATE (:A {k: 1})-[:T]->(:B), (:A {k: 2})")
    assert rows(
        exact,
        "MATCH (n:A) WITH n ORDER BY n.k CALL (n) { DELETE n } "
        "IN TRANSACTIONS OF 1 ROW ON ERROR CONTINUE REPORT STATUS AS s RETURN s.committed",
    ) == [(False,), (True,)]
    assert rows(exact, "MATCH (n:A)-->() RETURN n.k") == [(1,)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("CREATE (:A {at: point({x: 1, y: 2})})", "(?i)point"),
        (
            "CREATE CONSTRAINT FOR (n:A) REQUIRE n.k IS :: INTEGER",
            "no type constraints|only ask for uniqueness",
        ),
    ],
)
def test_what_the_store_cannot_hold(exact, text, words):
    with pytest.raises(Unsupported, match=words):
        rows(exact, text)
