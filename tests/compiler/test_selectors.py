"""Quantified patterns and selectors among other clauses. The friends' graph is in conftest.py."""

import pytest

from ontoshell.model.errors import StatementError

ANN, DI = "(a {name: 'Ann'})", "(d {name: 'Di'})"
CASES = [
    # The clause's WHERE comes after the selection, and one in the pattern before it.
    (f"MATCH p = SHORTEST 1 {ANN}-[:KNOWS]->+(m)-->{DI} WHERE m.name = 'Cy' RETURN length(p)", []),
    (f"MATCH p = SHORTEST 1 {ANN}-[:KNOWS]->+(m WHERE m.name = 'Cy')-->{DI} RETURN length(p)", [3]),
    (f"MATCH p = SHORTEST 1 {ANN}-->*(m)-->{{2}}{DI} WHERE m:City RETURN length(p)", []),
    (f"MATCH (m {{name: 'Cy'}}) MATCH p = ANY {ANN}-->+(m)-[r]->{DI} RETURN r.since", [4]),
    (f"MATCH ()-[r {{since: 4}}]->() MATCH p = ANY {ANN}-->+()-[r]->{DI} RETURN length(p)", [3]),
    (f"MATCH p = SHORTEST 1 {ANN}-[r WHERE r.since < 9]->+{DI} RETURN [x IN r | x.since]", [[1, 2, 4]]),
    (f"MATCH p = ALL SHORTEST {ANN}-[:KNOWS]-+(a) RETURN length(p)", [3, 3]),
    ("MATCH p = ANY (o:City)--+(o) RETURN length(p)", []),
    (
        f"MATCH SHORTEST 1 {ANN}-->(q = (b)-->+(c))-->{DI} RETURN [length(q), b.name, c.name]",
        [[1, "Bob", "Cy"]],
    ),
    (f"MATCH {ANN}((b)-[:LIVES_IN]->(c))(e) RETURN [b.name, e.name]", [["Ann", "Oslo"]]),
    (
        f"MATCH {ANN}, (b:Person) WHERE b.name > 'D' OPTIONAL MATCH p = ANY (a)((x)-->(y))+(b) "
        "RETURN [length(p), size(y)] ORDER BY b.name",
        [[2, 2], [None, None]],
    ),
    (f"MATCH {ANN} OPTIONAL MATCH (n:Absent) MATCH ANY (a)-->*(n) RETURN 1", []),
    (f"MATCH {DI} RETURN COUNT {{ SHORTEST 2 (:Admin)-->+(d) }}", [2]),
    (
        f"MATCH {ANN} "
        "RETURN EXISTS { (a)((x)-[r]->(y) WHERE r.since < 3 AND EXISTS { (y)-->() }){2}() }",
        [True],
    ),
    (
        f"MATCH {ANN}((x)-[:KNOWS]->(y)){{0,1}}(b) RETURN [size(x), b.name] ORDER BY b.name",
        [[0, "Ann"], [1, "Bob"]],
    ),
    (f"WITH 2 AS most MATCH {ANN}(()-[r]->() WHERE r.since <= most)+(b) RETURN count(*)", [2]),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_answers(ask, text, expected):
    assert [value for (value,) in ask(text)] == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("MATCH ANY (a)-->+(b), (c) RETURN a", "a MATCH of its own"),
        ("MATCH (((a)-->+(b)))+ RETURN a", "can't hold another"),
        ("MATCH (p = (a)-->(b))+ RETURN p", "path variable inside a quantified pattern"),
    ],
)
def test_refusals(ask, text, words):
    with pytest.raises(StatementError, match=words):
        ask(text)


def test_a_write_after_a_selector(builtin):
    builtin.run("default", "CREATE (a:A)-[:T]->()-[:T]->(b:B), (a)-[:T]->()-[:T]->()-[:T]->(b)", {})
    text = "MATCH SHORTEST 1 (:A)((x)-[r]->())+(:B) FOREACH (each IN r | DELETE each) RETURN size(x)"
    result = builtin.run("default", text, {})
    assert ([tuple(row) for row in result], result.counters) == ([(2,)], {"relationships-deleted": 2})
