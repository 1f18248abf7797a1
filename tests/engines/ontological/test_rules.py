"""The rules beyond the recorded cases: other spellings, good habits, hierarchies and later builds."""

import re
from pathlib import Path

import pytest

from ontoshell.engines import guarding
from ontoshell.engines.ontological import misreadings
from ontoshell.engines.ontological.catalogue import Column, Role, StoredType
from ontoshell.model.errors import StatementError
from tests.support.comparing import outcome
from tests.support.misreadings import Offline, codes, held
from tests.support.random_statements import GRAPH_SETUP, PARAMETERS

HELD = [
    ("skipped-clause", "match (n:P) with distinct n skip 1 detach delete n"),
    ("skipped-clause", "MATCH (n:P) WITH * WHERE n.age > 9 REMOVE n.city"),
    ("skipped-clause", "MATCH (n:P) WITH n AS m SET m.ok = true"),
    ("skipped-clause", "MATCH (a:P), (t:T) WITH a CREATE (a)-[:M]->(t:T {name: 'new'})"),
    ("skipped-clause", "MERGE (a:P {name: 'Ann'}) WITH a OPTIONAL MATCH (a)-[r:K]->() DELETE r"),
    ("skipped-clause", "MATCH (n:P) WITH collect(n) AS ns UNWIND ns AS n DELETE n"),
    ("union", "MATCH (n:P) RETURN n.name AS x union all CREATE (t:T {name: 'u'}) RETURN t.name AS x"),
    ("union", "RETURN 1 AS x /* or */ UNION RETURN 2 AS x"),
    ("unnamed-match", "MATCH (:P)-[:K]->(:P) MERGE (t:T {name: 'seen'})"),
    ("optional", "OPTIONAL MATCH (n:P {name: 'Zed'}) CREATE (:T {name: 'x'})"),
    ("path", "MATCH (:P)-[rs:K*1..2]->(:P) DELETE rs"),
    ("path", "MATCH p = (:P)-[:K]->(:P) UNWIND nodes(p) AS n DETACH DELETE n"),
    ("path", "CREATE p = (:T {name: 'a'})-[:M]->(:T {name: 'b'}) RETURN p"),
    ("invalid", "MATCH (n:P) RETURN n.name AS name ORDER BY name MATCH (m:T) RETURN m"),
    ("invalid", "CREATE (:T {name: red})"),
    ("invalid", "MERGE (n:P {name: 'x'}) ON MATCH SET m.age = 1"),
    ("number", "MATCH (n:P) SET n.score = n.score / 0"),
    ("invalid", "MATCH (n:P) SET n += {city: $absent}"),
    ("invalid", "MATCH (a:P), (b:T) CREATE (a)<-[:M]->(b)"),
    ("invalid", "MATCH (a:P) MERGE (a {name: 'x'})"),
    ("invalid", "MATCH (n:P) RETURN DISTINCT n.city AS city ORDER BY n.age"),
    ("invalid", "MATCH (n:P) RETURN n.city AS x, n.age AS x"),
    ("invalid", "MATCH (n:P) /* WHERE n.age = 9 * / DELETE n"),
    ("label", "MATCH (a:P)-[:K]->(x), (x:T)<-[:M]-(b:P) SET b.ok = true"),
    ("label", "MATCH (:P)-[:K]->(n:`P`|T) SET n.name = 'x'"),
    ("label-change", "MATCH (n:P) SET n:Q REMOVE n:P"),
    ("label-change", "MERGE (:T)<-[:M]-(a:P:Q {name: 'x'}) MERGE (b:Q {name: 'y'})"),
    ("range", "MATCH (a:P)<-[r:K * ]-(b:P) RETURN b"),
    ("range", "MATCH (a:P)-[:K*0..]-(b:P) SET b.ok = true"),
    ("range", "MATCH (a:P)-[:K*..]->(b:P) SET b.ok = true"),
    ("range", "MATCH (a:P)-[:K*3..2]->(b:P) RETURN b"),
    ("relationship", "MATCH (a:P)<-[:K|:M {since: $int}]-(b:P) DETACH DELETE b"),
    ("relationship", "MATCH (a:P)-[:K*1..1 {since: 2010}]->(b:P) SET b.ok = true"),
    ("relationship", "MATCH (a:P)-[:K]->(b:P), (b)-[:K*1..2]->(c:P) DETACH DELETE c"),
    ("relationship", "MATCH (a:P)-[:K]-(b:P) CREATE (a)-[:N]->(b)"),
    ("merge", "UNWIND $names AS name MERGE (n:P {name: name})"),
    ("merge", "MATCH (a:P), (b:T) MERGE (a)-[:M {role: toLower(a.name)}]->(b)"),
    ("merge", "MERGE (:P {name: 'Ann'})-[:K]->(:P {name: 'Bob'})"),
    ("merge", "MERGE (n:P {name: 'Ann', city: null})"),
    ("id", "MATCH (n:P {`id`: $int}) SET n.ok = true"),
    ("id", "MATCH (:P)-[r:K]->(:P) WHERE r.id IN [1] DELETE r"),
    ("id", "MATCH (a:P), (b:T) SET b = a"),
    ("id", "CREATE (:T {_type: 'x'})"),
    ("id", "MATCH (a:P {name: 'Ann'}), (b:P) WHERE NOT b IN [a] DETACH DELETE b"),
    ("id", "MATCH (:P)-[r:K]->() WITH collect(r) AS rs MATCH ()-[q]->() WHERE q IN rs RETURN q"),
    ("id", "MATCH (a:P), (b:P) WHERE a < b DETACH DELETE b"),
    ("id", "MATCH (n) WHERE n._type = 'P' DETACH DELETE n"),
    ("write-order", "MATCH (a:P {name: 'Ann'}) UNWIND [a, a] AS x SET x.age = toInteger(x.age + 1)"),
    ("stored-type", "CREATE (:P:Actor {fee: 5}), (:P:Boss {fee: 'high'})"),
    ("stored-type", "CREATE (:P:Actor {fee: 'high'}), (:P {fee: 5})"),
    ("null", "MATCH (n:Unknown) WHERE n.name <> 'Ann' DETACH DELETE n"),
    ("property-name", "CREATE (:T {`first name`: 'a', first_name: 'b'})"),
    ("property-name", "MATCH (n:P) SET n += {AGE: 3}"),
    ("replace", "MERGE (n:P {name: 'Ann'}) ON MATCH SET n = $map"),
    ("replace", "CREATE (n:P {name: 'x'}) SET n = $map"),
    ("stored-null", "MATCH (n:P) SET n.tags = null"),
    ("stored-null", "MATCH (n:P) SET n.copy = n.tags"),
    ("stored-null", "MATCH (n:P) SET n += {never: $none}"),
    ("stored-type", "MATCH (n:P) SET n.age = $float"),
    ("stored-type", "MATCH (n:P) SET n.age = abs(n.age)"),
    ("stored-type", "MERGE (n:P {name: 'x'}) ON CREATE SET n.age = 0 - 1"),
    ("stored-type", "MATCH (n:P) SET n += {ok: 'yes'}"),
    ("stored-type", "MATCH (:P)-[r:K]->() SET r.since = 'long ago'"),
    ("stored-type", "MATCH (:P)-[:K]->(x) SET x.size = 'big'"),
    ("stored-type", "CREATE (:New {v: 1}), (:New {v: 1.5})"),
    ("stored-type", "UNWIND [{v: 1}, {v: 'a'}] AS r CREATE (n:New) SET n = r"),
    ("stored-type", "MATCH (n:P) SET n.copy = n.score"),
    ("stored-type", "MATCH (n:P) SET n.name = CASE WHEN n.ok THEN 1 ELSE 'no' END"),
    ("value", "MATCH (n:P) SET n.city = coalesce(LEFT(n.city, 2), 'x')"),
    ("value", "MATCH (n:P) SET n += {tags: ['z'] + n.tags}"),
    ("value", "MATCH (n:P) SET n.city = n.city + ', Norway'"),
    ("value", "MATCH (n:P) SET n.age = toInteger(n.age / 2 * 2)"),
    ("value", "MATCH (n:P) SET n.ok = NOT n.ok"),
    ("value", "UNWIND $rows AS r CREATE (:P {score: r.x / 7})"),
    ("value", "CREATE (:P {tags: [-1, 2]})"),
    ("value", "MERGE (n:P {name: 'Zed'}) SET n.age = toInteger(n.age + 1)"),
    ("write-order", "MATCH (a:P)-[:K]->(b:P) SET b.age = toInteger(b.age + 1)"),
    ("write-order", "MATCH (a:T), (b:P {city: 'Oslo'}) SET a.name = a.name + ' x'"),
    ("write-order", "MATCH (a:P {name: 'Ann'}), (b:P {name: 'Bob'}) SET a.age = b.age, b.age = a.age"),
    ("write-order", "MATCH (n:P) SET n += $map RETURN n"),
    ("write-order", "MATCH (a:P)-[:K]->(b:P) SET b.age = 1 RETURN a.age"),
    ("write-order", "UNWIND [1, 2] AS i MERGE (n:P {name: 'Ann'}) SET n.name = 'Anna'"),
    ("write-order", "MATCH (a:P)-[:K]->(b:P) CREATE (a)-[:N]->(b) DETACH DELETE a"),
    (
        "write-order",
        "UNWIND [{k: 'Ann', v: 1}, {k: 'Ann', v: 2}] AS r MATCH (n:P {name: r.k}) SET n.age = r.v",
    ),
    ("return", "MATCH (n:P) SET n.ok = true RETURN n.name AS name SKIP 1"),
    ("return", "MATCH (n:P) SET n.ok = true RETURN count(*) + 1 AS n"),
    ("return", "MATCH (n:P {name: 'Ann'}) SET n.ok = true RETURN n LIMIT 0"),
    ("return", "MATCH (n:P {name: 'Ann'})-[:K]->(m:P) SET n.ok = true RETURN m LIMIT 1"),
    ("skipped-clause", "MATCH (:P)-[:K]->(n:P) WITH DISTINCT n CREATE (n)-[:N]->(n)"),
    ("skipped-clause", "MATCH (:P)-[:K]->(n:P) WITH DISTINCT n DETACH DELETE n RETURN count(*)"),
    ("text", "MATCH (n:P) WITH n WHERE n.age IN [9, 30] RETURN n.name"),
    ("grouping", "MATCH (n:P) WHERE 1 < (n.age) <= 30 RETURN n"),
    ("grouping", "MATCH (n:P) SET n.ok = true <> (n.city) is null"),
    ("grouping", "MATCH (n:P) WHERE n.ok = n.ok IN [false] DETACH DELETE n"),
    ("grouping", "MATCH (n:P) SET n.age = toInteger(2 ^ abs(3) ^ 2)"),
    ("time", "MATCH (n:P) SET n += {age: TIMESTAMP()}"),
    ("time", "RETURN datetime({year: 2020}) AS at"),
    ("escape", r'MATCH (n:P) WHERE n.name =~ "^\w+$" DELETE n'),
    ("escape", r"RETURN 'a\bc' AS x"),
    ("null", "MATCH (n:P) WHERE 'Oslo' != n.city DETACH DELETE n"),
    ("null", "MATCH (n:P) WHERE NOT (n.age > 5 AND n.city = $text) DETACH DELETE n"),
    ("null", "MATCH (n:P) WHERE n.age = 9 XOR n.city = 'Oslo' DETACH DELETE n"),
    ("null", "MATCH (n:P) WHERE n.city IS NOT NULL OR n.city <> 'Oslo' DETACH DELETE n"),
    ("null", "MATCH (n:P) WHERE (n.city = 'Oslo') = false DETACH DELETE n"),
    ("null", "MATCH (n:P) WHERE NOT any(c IN ['Oslo'] WHERE c = n.city) DETACH DELETE n"),
    ("null", "MATCH (n:P) WHERE NOT n.name IN ['Ann', null] DETACH DELETE n"),
    ("null", "UNWIND $rows AS r MATCH (n:P) WHERE n.score = r.x DETACH DELETE n"),
    ("wildcard", "MATCH (a:P), (b:T) WHERE a.name STARTS WITH b.name DETACH DELETE a"),
    ("wildcard", "MATCH (n:P) WHERE NOT n.name ends with '%' DETACH DELETE n"),
    ("regex", "MATCH (n:P) WHERE n.name =~ '^A|B$' DETACH DELETE n"),
    ("regex", "MATCH (n:P) WHERE n.name =~ $text DETACH DELETE n"),
    ("cast", "MATCH (n:P) WHERE '9' = n.age DETACH DELETE n"),
    ("cast", "MATCH (n:T {name: $int}) DETACH DELETE n"),
    ("cast", "UNWIND [10] AS k MATCH (n:T {name: k}) DETACH DELETE n"),
    ("cast", "MATCH (n:P) WHERE n.age STARTS WITH '1' DETACH DELETE n"),
    ("text", "MATCH (a)-[:K]->(b) WHERE a.age < b.age DETACH DELETE a"),
    ("text", "MATCH (:P)-[r:K|M]->() WHERE r.since > $int DELETE r"),
    ("text", "UNWIND $names AS w MATCH (n:P) WHERE n.name = trim(w) DETACH DELETE n"),
    ("number", "MATCH (n:P) WHERE toInteger(n.score) = 2 DETACH DELETE n"),
    ("number", "MATCH (n:P) WHERE (n.age % 7) / 2 = 1 DETACH DELETE n"),
    ("order", "MATCH (n:P) WITH n.age AS n ORDER BY n RETURN n"),
    ("schema", "CREATE FULLTEXT INDEX words FOR (n:P) ON EACH [n.name, n.bio]"),
    ("schema", "CREATE CONSTRAINT FOR (n:P) REQUIRE (n.name) IS NODE KEY"),
    ("unproven", "MATCH (n:P) FOREACH (x IN [1] | SET n.ok = true)"),
    ("unproven", "MATCH (n:P) WHERE EXISTS { (n)-[:K]->() } DETACH DELETE n"),
]

HINTED = [
    ("grouping", "RETURN false = (true IS NULL), (2 ^ 3) ^ 2 AS x, 1 < 2 AND 2 < 3 AS y", False),
    (
        "optional",
        "MATCH (a:P) OPTIONAL MATCH (a)-[:K]->(b) RETURN a.name, count(*), collect(b.name) AS x",
        False,
    ),
    ("optional", "MATCH (a:P) OPTIONAL MATCH (a)-[r:M]->(b) RETURN a.name, collect(r)", True),
    ("optional", "MATCH (a:P) OPTIONAL MATCH (a)-[:K]->()-[:M]->(t) RETURN t.name", True),
    ("optional", "MATCH (a:P) OPTIONAL MATCH (a)-[:M]->(b) RETURN a.name, size(collect(b))", True),
    ("optional", "MATCH (a:P) OPTIONAL MATCH (a)-[:M]->(b) WITH a, collect(b.name) AS x RETURN x", True),
    ("optional", "MATCH (a:P) OPTIONAL MATCH (a)-[r:K]->() RETURN a, sum(r.since) AS s ORDER BY s", True),
    ("optional", "MATCH (a:P) OPTIONAL MATCH (a)-[r:K]->() RETURN a, coalesce(sum(r.since), 0) + 1", False),
    ("optional", "MATCH (a:P) OPTIONAL MATCH (a)-[:M]->(b) RETURN b {.name}", True),
    ("optional", "MATCH (a:P) OPTIONAL MATCH (a)-[:M]->(b) RETURN labels(b)", True),
    ("optional", "MATCH (a:P) OPTIONAL MATCH p = (a)-[:M]->(b) RETURN length(p)", True),
    ("optional", "MATCH (a:P) OPTIONAL MATCH (a)-[:M]->(b) MATCH (b) RETURN a.name", True),
    ("range", "MATCH (a:P)-[:K*2]->(b:P) RETURN max(b.age)", True),
    ("range", "MATCH (a:P)-[:K*1..3]->(b:P) RETURN DISTINCT b.name", False),
    ("text", "MATCH (n:P) WITH * RETURN collect(n.age)", True),
    ("text", "MATCH (n:P) WITH n RETURN n.name ORDER BY n.name", False),
    ("text", "MATCH (n:P) RETURN CASE WHEN n.ok THEN n.tags END", True),
    ("text", "WITH $int AS n RETURN n", True),
    ("null", "MATCH (n:P) RETURN n.city = 'Oslo'", True),
    ("null", "MATCH (n:P) WHERE n.city IS NULL OR n.city <> 'Oslo' RETURN n", False),
    ("null", "UNWIND [1, null] AS v RETURN coalesce(v, 0)", True),
    ("id", "MATCH (n:P) RETURN n.id", True),
    ("number", "RETURN 1 / 0", True),
    ("id", "CREATE (:User {id: 1})", True),
    ("path", "MATCH p = (:P)-[:K*1..2]->(:P) RETURN p, nodes(p), [relationships(p)], count(p)", False),
    ("stored-type", "CREATE (:Event {at: datetime()})", True),
    ("schema", "DROP INDEX by_name", True),
]

HABITS = [
    "MATCH (n) DETACH DELETE n",
    "MATCH ()-[r]->() DELETE r",
    "MATCH (a:P)-[r:K]-(b:P) DELETE r",
    "MATCH (n:P) WITH n SET n.ok = true",
    "MATCH (n:P) WHERE n.name <> 'Ann' DETACH DELETE n",
    "MATCH (a:P), (b:P) WHERE a.age = b.age AND a.name <> b.name CREATE (a)-[:N]->(b)",
    "CREATE (:P:Actor {fee: 5}), (:P:Boss {fee: 7})",
    "MATCH (n:P {name: 'Zed'}) SET n.age = 1 RETURN collect(n.name) AS names, sum(n.age) AS years",
    "CREATE (a:P {name: 'Eve'}) WITH a CREATE (a)-[:M]->(:T {name: 'new'})",
    "CREATE (n:P) SET n = $map",
    "UNWIND $rows AS r CREATE (n:Row) SET n = r",
    "UNWIND $rows AS r CREATE (:Row {name: r.name, x: r.x, n: r.n})",
    "UNWIND $rows AS r MATCH (n:P {name: r.name}) SET n.age = toInteger(n.age + r.n)",
    "UNWIND $rows AS r MATCH (a:P {name: r.name}), (b:T {name: 'red'}) MERGE (a)-[:M]->(b)",
    "UNWIND $names AS name MATCH (n:P) WHERE n.name = name SET n.ok = false",
    "MATCH (n:P {name: 'Ann'}) SET n.score = n.score * 1.5, n.age = $minus",
    "MATCH (n:P {name: 'Ann'}) SET n.score = -2.5, n.tags = ['x'] RETURN n",
    "MATCH (n:P) SET n.visits = toInteger(coalesce(n.visits, 0) + 1)",
    "MATCH (n:P) SET n.label = n.name + ' (' + toString(n.age) + ')'",
    "MATCH (n:P) SET n.name = toUpper(n.name), n.adult = n.age >= 18",
    "MATCH (n:P) SET n.band = CASE WHEN n.score > 2.0 THEN 'high' ELSE 'low' END",
    "MATCH (n:P) WHERE n.city IS NOT NULL AND n.city <> 'Oslo' SET n.city = null",
    "MATCH (n:P) WHERE NOT n.name IN $names AND n.age <= $int DETACH DELETE n",
    "MATCH (n:P) WHERE toLower(n.name) = 'ann' OR n.name =~ '(?i)^b.*' REMOVE n.city",
    "MATCH (n:P) WHERE coalesce(n.city, '') <> 'Oslo' SET n.ok = true",
    "MATCH (n:P) WHERE any(t IN n.tags WHERE t = 'a') SET n.ok = false",
    "MATCH (a:P {name: 'Ann'}), (b:P {name: 'Bob'}) SET a.score = a.score - 1.0, b.score = b.score + 1.0",
    "MATCH (:P)-[r:K]->(:P) SET r.since = toInteger(coalesce(r.since, 0) + 1)",
    "MATCH (a:P)-[:K]->(b) SET b.known = true",
    "MATCH (a:P {name: 'Ann'})-[:K*1..3]->(b:P) SET b.ok = true",
    "MATCH (a:P)-[r:K]->(b:P) MERGE (a)-[n:N]->(b) SET n.since = r.since DELETE r",
    "MERGE (n:P {name: 'Ann'}) ON CREATE SET n.age = 1 ON MATCH SET n.age = toInteger(n.age + 1) RETURN "
    "n.age",
    "MERGE (n:P {name: 'Eve'}) ON CREATE SET n += $map",
    "MERGE (n:T {size: 2}) SET n.name = 'two'",
    "MERGE (a:P {name: 'Eve'}) MERGE (b:T {name: 'red'}) MERGE (a)-[:M {role: 'x'}]->(b)",
    "MATCH (a:P {name: 'Bob'}), (b:P {name: 'Ann'}) MERGE (a)-[:K]-(b)",
    "MATCH (n:P) SET n:P, n.ok = true RETURN count(n) AS changed, sum(n.age) AS years",
    "CREATE (n:P:Admin {name: 'Eve'}) RETURN n LIMIT 1",
    "MATCH p = (a:P {name: 'Bob'})-[r:K]->(:P) SET r.since = 1 RETURN p",
    "CREATE (n:P {name: 'Eve'}) RETURN n LIMIT 25",
    "MATCH (n:P {name: 'Ann'}) SET n.ok = false RETURN DISTINCT n ORDER BY n.name LIMIT $int",
    "MATCH (:P)-[:K]->(n:P) WITH DISTINCT n SET n.ok = false REMOVE n.city",
    "MATCH (:P)-[:K]->(n:P) WITH DISTINCT n DETACH DELETE n",
    "MATCH (n:P {name: 'Ann'}) SET n.tags = [tag IN n.tags WHERE tag <> 'a']",
]


@pytest.fixture(scope="module")
def guard():
    return Offline([GRAPH_SETUP])


@pytest.mark.parametrize(("code", "text"), HELD)
def test_another_spelling_is_held_too(guard, code, text):
    assert code in codes(held(guard.findings(text, PARAMETERS)))


@pytest.mark.parametrize(("code", "text", "expected"), HINTED)
def test_what_only_may_go_wrong_gets_a_hint(guard, code, text, expected):
    findings = guard.findings(text, PARAMETERS)
    assert held(findings) == []
    assert (code in codes(findings)) == expected


@pytest.mark.parametrize("text", HABITS)
def test_a_faithful_habit_is_not_held(guard, text):
    assert held(guard.findings(text, PARAMETERS)) == []


@pytest.mark.parametrize("text", HABITS)
def test_those_habits_are_faithful(both, text):
    extension, builtin = both
    assert held(extension.findings("default", text, PARAMETERS)) == []
    assert outcome(extension, text, PARAMETERS) == outcome(builtin, text, PARAMETERS)


@pytest.mark.parametrize(
    "text",
    [
        "MATCH (a:P {name: 'Ann'}), (b:P) WHERE NOT b IN [a] DETACH DELETE b",
        "MATCH (:P)-[:K]->(b) WITH collect(b) AS known MATCH (n:P) WHERE NOT n IN known RETURN n.name",
        "MATCH (n:P) WHERE toLower(n.city) <> 'oslo' DETACH DELETE n",
        "MATCH (n:P) WHERE n.score + 1 <> 5 DETACH DELETE n",
        "MATCH (n:P) SET n.rank = toInteger(toInteger(n.score) + 1)",
        "MATCH (a:P) OPTIONAL MATCH (a)-[r:K]->() RETURN a.name, sum(r.since) AS s ORDER BY s DESC LIMIT 1",
        "MATCH (n:P) WITH n WHERE n.age IN [9, 30] RETURN n.name",
        "RETURN false = false = false AS x",
        "RETURN 2 ^ abs(3) ^ 2 AS x",
        "MATCH (n:P) SET n.ok = false = n.city IS NULL",
    ],
)
def test_one_fix_leaves_no_finding_and_gives_the_standard_outcome(both, text):
    extension, builtin = both
    (finding,) = extension.findings("default", text, {})
    fixed = finding.fix.apply(text)
    assert extension.findings("default", fixed, {}) == []
    assert outcome(extension, text, {}) != outcome(extension, fixed, {}) == outcome(builtin, text, {})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("MATCH (n:P) WHERE n.age > 500 RETURN sum(n.age), collect(n.name), max(n.age)", (0, [], None)),
        ("MATCH (n:P) WHERE n.age > 10 RETURN collect(n.score), sum(n.score)", ([2.5], 2.5)),
        (
            "MATCH (a:P {name: 'Cy'}) OPTIONAL MATCH (a)-[:M]->(t) RETURN collect(t), collect(t.name)",
            ([], []),
        ),
    ],
)
def test_an_aggregate_that_is_a_column_passes_over_missing_values(both, text, expected):
    with both[0].run("default", text, {}) as result:
        assert [tuple(row) for row in result] == [expected]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("MERGE (n:P {name: 'A' + 'nn'})", "Join them with ||"),
        ("MATCH (n:P) WHERE $text AND n.age > 1 RETURN n", "$flag = true"),
        ("MATCH (n:P) RETURN 'all' AS kind, count(*)", "can't group by a constant"),
        ("RETURN 2147483647 + 1", "32 bits"),
        ("MATCH (n) WHERE labels(n)[0] = 'P' RETURN n", "value IN ['text']"),
        ("MATCH (n:P) WHERE n.age = $map.age RETURN n", "pass the field as a parameter"),
        ("MATCH (n:P) RETURN n['age']", "Write .age"),
        ("MATCH (n:P) WHERE $text IN n.tags RETURN n", "n.tags AS tags"),
        ("CREATE (n:P $map)", "SET n = $map"),
    ],
)
def test_a_refusal_names_the_way_round(both, text, advice):
    with pytest.raises(StatementError, match=re.escape(advice)):
        outcome(both[0], text, PARAMETERS)


@pytest.mark.parametrize(
    ("pattern", "is_faithful"),
    [
        ("(a)-[:M]->(b:T)", True),
        ("(a)<-[:K]-(b:P)", True),
        ("(a)-->(b:T)", False),
        ("(a)-[:K]->(b:T)", False),
        ("(a)-[:M*0..1]->(b:T)", False),
    ],
)
def test_an_optional_hop_may_name_the_label_at_which_it_always_arrives(both, pattern, is_faithful):
    text = f"MATCH (a:P) OPTIONAL MATCH {pattern} RETURN a.name, b.name"
    theirs, ours = (outcome(engine, text, {}, write=False) for engine in both)
    assert (theirs == ours) == is_faithful
    assert codes(both[0].findings("default", text, {})) == ([] if is_faithful else ["optional"])


def test_a_finding_points_at_the_part_that_falls_outside(guard):
    text = "// 한글\nMATCH (n:P) WHERE n.age > 1 AND n.city <> '서울' SET n.name = reverse(n.name)"
    spans = [finding.span for finding in guard.findings(text)]
    assert [text[start:end] for start, end in spans] == ["n.city <> '서울'", "reverse(n.name)"]


@pytest.mark.parametrize(
    ("text", "is_held"),
    [
        ("MATCH (n) WHERE n.name = 'Ann' SET n.ok = true", True),
        ("MATCH (a)-->(b) DETACH DELETE b", True),
        ("MATCH (a:P), (b) CREATE (a)-[:K]->(b)", True),
        ("MATCH (a)-[:K*0..1]->(b) DETACH DELETE b", True),
        ("MATCH (a), (a)-[:K]->(b) DETACH DELETE b", False),
        ("MATCH (a:P) MATCH (a)-->(b) DETACH DELETE b", False),
        ("MATCH (n) WHERE id(n) = 5 DETACH DELETE n", False),
    ],
)
def test_beside_another_graph_every_pattern_needs_a_label_or_a_type(text, is_held):
    findings = Offline([GRAPH_SETUP], shares_database=True).findings(text)
    assert codes(findings) == (["other-graphs"] if is_held else [])


@pytest.mark.parametrize(
    ("probe", "text", "still_held"),
    [
        ("union", "RETURN 1 AS x UNION RETURN 2 AS x", False),
        ("union", "CREATE (:T) RETURN 1 AS x UNION RETURN 2 AS x", True),
        ("id", "MATCH (n:P) WHERE n.id > 2 DETACH DELETE n", False),
        ("null-inequality", "MATCH (n:P) WHERE n.city <> 'Oslo' DETACH DELETE n", False),
        ("timestamp", "RETURN timestamp()", False),
        ("timestamp", "CREATE (:T {at: timestamp()})", True),
    ],
)
def test_a_mend_lifts_only_what_a_read_can_prove(guard, probe, text, still_held):
    assert held(guard.findings(text))
    assert bool(held(Offline([GRAPH_SETUP], mended=[probe]).findings(text))) == still_held


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CREATE (:Van {plate: 'x', axles: 2, since: '2020-01-01', shape: [0.5, 1.0]})", []),
        ("MATCH (v:Vehicle) SET v.axles = 2.5", ["stored-type"]),
        ("MATCH (v:Vehicle) SET v.load = 'heavy'", ["stored-type"]),
        ("MATCH (v:Vehicle) WHERE v.plate <> 'x' AND v.since > '2020-01-01' DETACH DELETE v", []),
        ("MATCH (v:Vehicle) MATCH (v:Van) RETURN v", ["label"]),
        ("MATCH (v:Van) MATCH (v:Vehicle) RETURN v", []),
        ("MATCH (d:Depot) OPTIONAL MATCH (d)-[:KEEPS]->(v:Vehicle) RETURN v.plate", []),
        ("MATCH (d:Depot) OPTIONAL MATCH (d)-[:KEEPS]->(v:Van) RETURN v.plate", ["optional"]),
        ("CREATE CONSTRAINT FOR (v:Vehicle) REQUIRE v.plate IS UNIQUE", ["schema"]),
        ("CREATE VECTOR INDEX shapes FOR (v:Van) ON (v.shape)", []),
    ],
)
def test_declared_types_and_hierarchies_are_judged_as_declared(text, expected):
    shared = {
        "plate": Column("p_plate", "text", required=True),
        "axles": Column("p_axles", "int4"),
        "since": Column("p_since", "date"),
    }
    own = {"load": Column("p_load", "float8"), "shape": Column("p_shape", "vector(2)")}
    types = [
        StoredType("Vehicle", columns=shared, abstract=True),
        StoredType("Van", parents=("Vehicle",), columns=shared | own),
        StoredType("Depot"),
        StoredType("KEEPS", True, roles=(Role("keeper", "Depot", 0), Role("kept", "Vehicle", 1))),
    ]
    assert codes(Offline(types=types).findings(text)) == expected


def test_a_long_statement_gets_a_few_findings_of_a_kind(guard):
    findings = guard.findings("CREATE " + ", ".join(["(:P {age: 1.5})"] * 1000))
    assert [finding.code for finding in findings] == ["misread-stored-type"] * 5


def test_the_manual_lists_every_code():
    manual = (Path(__file__).parents[3] / "docs" / "ontological.md").read_text("utf-8")
    paths = (path for each in (guarding, misreadings) for path in Path(each.__file__).parent.glob("*.py"))
    source = "".join(path.read_text("utf-8") for path in paths)
    listed = re.findall(r"^\| `(misread-[a-z-]+)`", manual, re.MULTILINE)
    assert sorted(listed) == sorted(set(re.findall(r'"(misread-[a-z-]+)"', source)))
