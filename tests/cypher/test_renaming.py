import pytest

from ontoshell.cypher.renaming import rename_variable
from ontoshell.model.errors import StatementError


def renamed(marked, name):
    text = marked.replace("§", "")
    return rename_variable(text, marked.index("§"), name).apply(text)


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("MATCH (§a) WITH a RETURN [a IN a.l | a] AS l", "MATCH (z) WITH z RETURN [a IN z.l | a] AS l"),
        ("MATCH (§a) RETURN a, a.x ORDER BY a.y", "MATCH (z) RETURN z AS a, z.x AS `a.x` ORDER BY z.y"),
        ("WITH 1 AS a, {} AS m RETURN m {a§} AS r", "WITH 1 AS z, {} AS m RETURN m {a: z} AS r"),
        ("CALL db.labels() YIELD §label RETURN 1 AS x", "CALL db.labels() YIELD label AS z RETURN 1 AS x"),
        ("MATCH (§a) RETURN a UNION MATCH (a) RETURN a", "MATCH (z) RETURN z AS a UNION MATCH (a) RETURN a"),
        ("RETURN 1 AS §a UNION RETURN 2 AS a", "RETURN 1 AS z UNION RETURN 2 AS z"),
        (
            "CALL { MATCH (a) RETURN a UNION RETURN 1 AS a } RETURN §a AS b",
            "CALL { MATCH (z) RETURN z UNION RETURN 1 AS z } RETURN z AS b",
        ),
        ("MATCH ((a)-->())+ RETURN §a AS b", "MATCH ((z)-->())+ RETURN z AS b"),
        (
            "PROFILE MATCH ()-[§a* WHERE a.x]-() DELETE (a)[0]",
            "PROFILE MATCH ()-[z* WHERE z.x]-() DELETE (z)[0]",
        ),
    ],
)
def test_renaming(marked, expected):
    assert renamed(marked, "z") == expected


@pytest.mark.parametrize(
    ("marked", "name", "message"),
    [
        ("MATCH (§a), (b) RETURN 1", "b", "already means"),
        ("WITH 1 AS §a RETURN [b IN [1] | a + b] AS c", "b", "already means"),
        ("MATCH (a:§A) RETURN a", "b", "no variable"),
        ("MATCH (§a) RETURN a", "", "needs a name"),
    ],
)
def test_a_name_that_would_change_the_meaning_is_refused(marked, name, message):
    with pytest.raises(StatementError, match=message):
        renamed(marked, name)
