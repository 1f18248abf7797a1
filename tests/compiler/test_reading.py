"""Reads on a small graph, with the answers worked out from openCypher's rules."""

import pytest

from ontoshell.model.errors import StatementError, Unsupported, UsageError

ANN = "(a:Person {name: 'Ann'})"

IN_ORDER = {
    "UNWIND [9, 2, 9] AS x RETURN x UNION RETURN 5 AS x UNION RETURN 2 AS x": [(9,), (2,), (5,)],
    f"MATCH {ANN} UNWIND a.tags + a.tags AS tag RETURN DISTINCT tag": [("b",), ("a",)],
    "MATCH (p:Person) WITH p ORDER BY p.age DESC, p.name RETURN collect(p.name)": [
        (["Di", "Ann", "Bob", "Cy", "Ed"],)
    ],
    "MATCH (p:Person) WITH p ORDER BY p.name DESC WITH collect(p) AS ps "
    "RETURN [p IN ps | p.name], ps[-1].name": [(["Ed", "Di", "Cy", "Bob", "Ann"], "Ann")],
    "MATCH (p:Person) WITH p ORDER BY p.name DESC MATCH (p)-->(:Person) RETURN p.name": [
        ("Cy",),
        ("Cy",),
        ("Bob",),
        ("Bob",),
        ("Ann",),
    ],
    "MATCH (p:Person) WITH p ORDER BY p.name DESC RETURN p.age, collect(p.name)": [
        (20, ["Ed"]),
        (None, ["Di"]),
        (30, ["Cy", "Bob"]),
        (40, ["Ann"]),
    ],
    "MATCH (p)-[:KNOWS]-() WITH p ORDER BY p.name DESC RETURN [q IN collect(DISTINCT p) | q.name]": [
        (["Di", "Cy", "Bob", "Ann"],)
    ],
    "MATCH (p:Person) UNWIND p.tags AS tag "
    "RETURN collect(tag) IN [['b', 'a', 'd', 'c'], ['d', 'c', 'b', 'a']]": [(True,)],
    "UNWIND [3, 1, 3.0, 2] AS x RETURN DISTINCT x": [(3,), (1,), (2,)],
    "UNWIND [2, 1] AS x UNWIND ['b', 'a'] AS y RETURN x, y SKIP 1 LIMIT 2": [(2, "a"), (1, "b")],
    "UNWIND ['Cy', 'Ann'] AS name MATCH (p:Person {name: name}) RETURN p.age": [(30,), (40,)],
    "MATCH (p:Person) WITH p ORDER BY p.name LIMIT 3 WHERE p.age = 30 RETURN p.name": [("Bob",), ("Cy",)],
    "MATCH (p:Person) RETURN p.age AS age, count(*) AS n ORDER BY n DESC, age LIMIT 2": [(30, 2), (20, 1)],
    f"MATCH {ANN} RETURN COLLECT {{ MATCH (a)--(b) RETURN b.name ORDER BY b.name DESC }}": [
        (["Oslo", "Cy", "Bob"],)
    ],
    "CALL db.labels() YIELD label WHERE label <> 'City' RETURN collect(label)": [(["Admin", "Person"],)],
    "CALL db.relationshipTypes": [("KNOWS",), ("LIVES_IN",)],
    "CALL db.propertyKeys()": [("age",), ("name",), ("since",), ("tags",)],
}

IN_ANY_ORDER = {
    "OPTIONAL MATCH (a:City)-->(a) OPTIONAL MATCH p = allShortestPaths((a)-[*]->(b)) RETURN p, b": [
        (None, None)
    ],
    "MATCH (n:Admin|Absent|Person|Admin) RETURN count(*)": [(5,)],
    "MATCH (n:Absent|Missing) RETURN count(*)": [(0,)],
    "MATCH (p:Person) RETURN sum(p.age), avg(p.age), sum(DISTINCT p.age), avg(DISTINCT p.age)": [
        (120, 30.0, 90, 30.0)
    ],
    "UNWIND [1, 1.0, 2.5, null] AS x RETURN sum(x), sum(DISTINCT x), avg(x)": [(4.5, 3.5, 1.5)],
    "MATCH (p:Absent) RETURN sum(p.age), avg(p.age), sum(DISTINCT p.age), avg(DISTINCT p.age)": [
        (0, None, 0, None)
    ],
    "MATCH (p:Person) WHERE p.name > 'Bob' AND p.age = 30.0 RETURN p.name": [("Cy",)],
    "MATCH (c:City) WITH elementId(c) AS id MATCH (n) WHERE elementId(n) = id RETURN n.name": [("Oslo",)],
    "MATCH (n) WHERE elementId(n) = '4:abc:0' RETURN n": [],
    "UNWIND range(1, 60) AS i WITH i WHERE rand() < 0.5 UNWIND range(1, 5) AS j "
    "WITH i, count(j) AS n RETURN DISTINCT n": [(5,)],
    "MATCH (n:Admin|City) RETURN n.name": [("Ann",), ("Oslo",)],
    "MATCH (n:Person&!Admin {age: 30}) RETURN n.name": [("Bob",), ("Cy",)],
    "MATCH (n) WHERE n:Person AND n:Admin RETURN n.name": [("Ann",)],
    "MATCH (n:Person:Absent) RETURN count(*)": [(0,)],
    "MATCH ()-[r:!KNOWS]->() RETURN type(r), startNode(r).name, endNode(r).name": [
        ("LIVES_IN", "Ann", "Oslo")
    ],
    "MATCH (n:Person WHERE n.age > 30)-[r WHERE r.since = 1]->(m) RETURN m.name": [("Bob",)],
    "OPTIONAL MATCH p = (n:Absent)-[r*]->() RETURN n, r, p, n {.name}, length(p), n:Absent": [(None,) * 6],
    "OPTIONAL MATCH (n:Absent) MATCH (n) RETURN 1": [],
    f"MATCH {ANN} MATCH (a)-[:KNOWS]-(b) RETURN a {{.name, friends: count(b)}}, a.name": [
        ({"name": "Ann", "friends": 2}, "Ann")
    ],
    "MATCH (c:City) RETURN c {.*, size: 1}": [({"name": "Oslo", "size": 1},)],
    "MATCH (p:Person) WITH collect(p) AS ps UNWIND ps[0..] AS p "
    "MATCH (p)-[:LIVES_IN]->(c) RETURN p.name, c.name": [("Ann", "Oslo")],
    f"MATCH {ANN}-->(b) WITH collect(b) AS near MATCH (n) WHERE n IN near RETURN n.name": [
        ("Bob",),
        ("Oslo",),
    ],
    "MATCH (p:Person) WHERE COUNT { (p)-[:KNOWS]->() } = 2 RETURN p.name": [("Bob",), ("Cy",)],
    "MATCH (p:Person) WHERE NOT (p)--() OR (p)-[:LIVES_IN]->() RETURN p.name": [("Ann",), ("Ed",)],
    "MATCH (p) WHERE EXISTS { MATCH (p)<--(q) WITH count(q) AS n WHERE n > 1 RETURN n } RETURN p.name": [
        ("Di",)
    ],
    "MATCH (p:Person {age: 30}) "
    "CALL { WITH p MATCH (p)-[r]->(q) RETURN q ORDER BY r.since LIMIT 1 } RETURN p.name, q.name": [
        ("Bob", "Cy"),
        ("Cy", "Ann"),
    ],
    "MATCH (p:City) CALL (p) { MATCH (p)-->() RETURN count(p) AS n, sum(id(p) * 0) AS m } RETURN n, m": [
        (0, 0)
    ],
    "MATCH (p:City) OPTIONAL CALL (p) { MATCH (p)-->(q) RETURN q, 1 AS one } RETURN q, one": [(None, None)],
    "CALL { MATCH (n:Admin) RETURN n UNION MATCH (n {age: 40}) RETURN n "
    "UNION MATCH (n:City) RETURN n } RETURN n.name": [
        ("Ann",),
        ("Oslo",),
    ],
    "RETURN 1 AS x UNION ALL RETURN 'a' AS x UNION ALL RETURN 1 AS x": [(1,), ("a",), (1,)],
    f"MATCH {ANN}-[rs:KNOWS*2]->(b) RETURN b.name, reduce(total = 0, r IN rs | total + r.since)": [
        ("Cy", 3),
        ("Di", 10),
    ],
    f"MATCH p = {ANN}-[:KNOWS*]->(b {{name: 'Di'}}) "
    "WHERE all(r IN relationships(p) WHERE r.since < 9) RETURN length(p)": [(3,)],
    f"MATCH {ANN}, (d {{name: 'Di'}}) "
    "RETURN length(shortestPath((a)-[*]->(d))), size(allShortestPaths((a)-[*]-(d)))": [(2, 2)],
    f"MATCH {ANN}, (e {{name: 'Ed'}}) OPTIONAL MATCH p = shortestPath((a)-[*]-(e)) RETURN p": [(None,)],
    "UNWIND range(1, 50) AS i WITH [x IN [1] | rand()] AS list RETURN count(DISTINCT list)": [(50,)],
    "UNWIND range(1, 50) AS i CALL { RETURN rand() AS r } RETURN count(DISTINCT r)": [(50,)],
    "WITH rand() AS a, rand() AS b RETURN a = a, a = b": [(True, False)],
    "WITH 1 AS x " + "WITH x + x AS x " * 40 + "RETURN x": [(2**40,)],
    "MATCH (`a'; --` {name: 'Ann'}) RETURN `a'; --`.age AS `x\"$1`, '$1\n%s'": [(40, "$1\n%s")],
}


@pytest.mark.parametrize("query", IN_ORDER)
def test_order_is_kept(ask, query):
    assert ask(query) == IN_ORDER[query]


@pytest.mark.parametrize("query", IN_ANY_ORDER)
def test_answers(ask, query):
    rows, expected = ask(query), IN_ANY_ORDER[query]
    assert len(rows) == len(expected)
    assert [rows.count(row) for row in expected] == [expected.count(row) for row in expected]


@pytest.mark.parametrize(
    "query",
    [
        f"MATCH {ANN}-[:KNOWS]->(b:Person) WHERE 100 / (b.age - 20) > 1",
        f"MATCH {ANN}-[:KNOWS]->(b:Person) WITH b WHERE 100 / (b.age - 20) > 1",
        f"MATCH {ANN}-[:KNOWS]->(b:Person) WITH b.age AS age, count(*) AS n WHERE 100 / (age - 20) > 1",
        f"MATCH {ANN}-[:KNOWS]->(b:Person) MATCH (c:City) WHERE 100 / (b.age - 20) > 1",
        f"MATCH {ANN} WHERE EXISTS {{ (a)-[:KNOWS]->(b:Person) WHERE 100 / (b.age - 20) > 1 }}",
        f"MATCH {ANN}-[r:KNOWS]->() WHERE 10 / (r.since - 2) < 0",
        "MATCH (b:Person) WHERE toUpper(toLower(trim(b.name))) STARTS WITH 'B' AND 100 / (b.age - 20) > 1",
        "UNWIND ['a', 1] AS x WITH x WHERE toLower(toString(x)) = x AND size(x) > 0",
    ],
)
def test_a_condition_does_not_fail_on_rows_that_are_ruled_out(ask, query):
    assert ask(f"{query} RETURN count(*)") == [(1,)]


@pytest.mark.parametrize(
    "rest", ["MATCH (a)-[*0..1]->(c)", "CALL (a) { RETURN a AS c UNION ALL MATCH (a)-->(c) RETURN c }"]
)
def test_the_sql_for_a_union_on_a_self_join_runs_under_default_settings(friends, rest):
    """Unfenced, it crashes PostgreSQL 18.6."""
    query = f"MATCH {ANN}, (b:Person) WHERE a = b {rest} RETURN b.age, c.name ORDER BY c.name"
    with friends.connection.transaction(force_rollback=True):
        friends.connection.execute("RESET ALL")
        assert list(friends.run("default", query, {})) == [(40, "Ann"), (40, "Bob"), (40, "Oslo")]


def test_a_parameter_may_go_unused(ask):
    assert ask("WITH $a AS a, $b AS b RETURN b", a=1, b="x") == [("x",)]


def test_a_cached_read_follows_its_parameters_types(ask):
    values = [1, 1.5, "a", [1], None]
    assert [ask("RETURN $x + $x", x=x) for x in values] == [
        [(2,)],
        [(3.0,)],
        [("aa",)],
        [([1, 1],)],
        [(None,)],
    ]


def test_a_cached_read_sees_a_new_label(builtin):
    query = "MATCH (n:Late) RETURN count(n)"
    assert list(builtin.run("default", query, {})) == [(0,)]
    builtin.run("default", "CREATE (:Late)", {})
    assert list(builtin.run("default", query, {})) == [(1,)]


def test_a_result_can_be_closed_before_it_is_read(friends, ask):
    friends.run("default", "UNWIND range(1, 1000) AS x UNWIND range(1, 1000) AS y RETURN x", {}).close()
    assert ask("RETURN 1") == [(1,)]


@pytest.mark.parametrize(
    ("query", "parameters", "kind", "words"),
    [
        ("WITH 1 AS x " + "WITH DISTINCT x " * 501 + "RETURN x", {}, "TooLarge", "over 500 steps"),
        ("RETURN $absent", {}, "MissingParameter", "$absent"),
        ("RETURN 1 / $x", {"x": 0}, "DivisionByZero", "Division by zero"),
        ("RETURN $x + 1", {"x": 2**63 - 1}, "IntegerOverflow", "64 bits"),
        ("RETURN 1 LIMIT $x", {"x": -1}, "NegativeIntegerArgument", "LIMIT"),
        ("RETURN 1 SKIP $x", {"x": 1.5}, "InvalidArgumentType", "SKIP needs an integer"),
        (
            "MATCH (n:Admin) UNWIND n.tags AS t MATCH (t)-->() RETURN 1",
            {},
            "InvalidArgumentType",
            "needs a node",
        ),
    ],
)
def test_errors_name_their_cause(ask, query, parameters, kind, words):
    with pytest.raises(StatementError) as raised:
        ask(query, **parameters)
    assert raised.value.kind == kind
    assert words in raised.value.message


def test_indexes_and_constraints_are_listed(builtin):
    builtin.run("default", "CREATE INDEX by_age FOR (p:Person) ON (p.age)", {})
    builtin.run("default", "CREATE CONSTRAINT one_name FOR (p:Person) REQUIRE p.name IS UNIQUE", {})
    indexes = builtin.run("default", "CALL db.indexes() YIELD name, properties, owningConstraint", {})
    assert list(indexes) == [("by_age", ["age"], None), ("one_name", ["name"], "one_name")]
    assert list(builtin.run("default", "CALL db.constraints() YIELD type", {})) == [("UNIQUENESS",)]


def test_a_role_brings_its_limits(builtin):
    connection = builtin.connection
    with connection.transaction(force_rollback=True):
        connection.execute("CREATE ROLE hurried; GRANT hurried TO CURRENT_USER")
        connection.execute("ALTER ROLE hurried SET statement_timeout = '7s'")
        builtin.apply_role("hurried")
        found = connection.execute("SELECT current_user, current_setting('statement_timeout')").fetchall()
    assert found == [("hurried", "7s")]
    with pytest.raises(UsageError, match='no role "none"'):
        builtin.apply_role("none")


def test_only_reads_compile(friends):
    with pytest.raises(Unsupported, match="just reads"):
        friends.compile("default", "CREATE ()", {})
