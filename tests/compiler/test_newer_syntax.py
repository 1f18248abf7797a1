"""What the parser reads as an older form gives that form's answer, and a local variable hides any other."""

import pytest

from ontoshell.model.errors import Unsupported

CASES = [
    ("UNWIND [3, 1, 2] AS x ORDER BY x DESC SKIP 1 LIMIT 1 RETURN x", 2),
    ("UNWIND [3, 1, 2] AS x WITH x LIMIT 2 ORDER BY x RETURN collect(x)", [1, 3]),
    ("RETURN [size(normalize('é', NFD)), normalize('ﬁ', NFKC), 'é' IS NFD NORMALIZED]", [2, "fi", False]),
    ("RETURN ['é' IS NORMALIZED, 'é' IS NOT NFKD NORMALIZED, 1 IS NORMALIZED]", [True, True, None]),
    ("CALL () { CREATE () FINISH } CALL () { UNWIND [] AS x FINISH } RETURN COUNT { () }", 1),
    ("UNWIND [1, 2] AS x CALL (x) { UNWIND range(2, x * 2) AS y FINISH } RETURN count(*)", 2),
    ("OPTIONAL CALL db.labels() YIELD label RETURN [label]", [None]),
    ("UNWIND [1, 1, null] AS x RETURN count(ALL x)", 2),
    (
        "RETURN [trim(LEADING 'x' FROM 'xax'), trim(TRAILING FROM ' a '), trim('x' FROM 'xax')]",
        ["ax", " a", "a"],
    ),
    (
        "RETURN [x IN [null, 1, 5, 0] | CASE x WHEN IS NULL THEN 'n' WHEN > 2, 0 THEN 'y' END]",
        ["n", None, "y", "y"],
    ),
    ("INSERT (a:A&B), (b:B) SET b IS C RETURN [a IS A, b IS A, b IS C]", [True, False, True]),
    ("CREATE (:A)-[:T]->(:B) WITH 1 AS one MATCH ALL (IS A)-[IS T]->(IS B) RETURN count(*)", 1),
    ("UNWIND [1, 2] AS x WITH 5 AS a, x RETURN a, [a IN collect(x) | a * 10]", [10, 20]),
    ("UNWIND [1, 2] AS x WITH 5 AS a, x RETURN a, reduce(a = a, x IN collect(x) | a + x)", 8),
    ("UNWIND [1, 2] AS x WITH {k: 5} AS a, x RETURN a.k, [a IN collect({k: x}) | a.k]", [1, 2]),
    ("UNWIND [1, 2] AS x WITH 5 AS a, x RETURN a, any(a IN collect(x) WHERE a = 5)", False),
    ("CREATE (a), (b {k: 1}) SET a.l = [b IN [{k: 7}] | b.k], b.k = 2 RETURN a.l", [7]),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_answers(builtin, text, expected):
    assert [row[-1] for row in builtin.run("default", text, {})] == [expected]


@pytest.mark.parametrize(
    "text",
    [
        "RETURN 1 :: INTEGER",
    ],
)
def test_what_the_compiler_lacks_is_refused_when_run(engine, text):
    with pytest.raises(Unsupported, match="is not supported"):
        engine.run("default", text, {"name": "i"})
