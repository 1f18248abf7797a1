"""What each writing clause does, beyond the TCK: counters, rows that meet, and failures."""

import pytest

from ontoshell.model.errors import Cancelled, TimedOut
from ontoshell.model.values import Temporal


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (
            "CREATE (:A:B {x: 1, y: null})-[:R {w: 1}]->()",
            {"nodes-created": 2, "relationships-created": 1, "properties-set": 2, "labels-added": 2},
        ),
        ("UNWIND [1, null] AS i CREATE ({x: i})", {"nodes-created": 2, "properties-set": 1}),
        ("MATCH (n:P) SET n.x = 1, n.absent = null", {"properties-set": 2}),
        ("MATCH (n:P) REMOVE n.age", {"properties-set": 1}),
        ("UNWIND [1, 2] AS i MATCH (n:P) REMOVE n.age", {"properties-set": 1}),
        ("UNWIND [1, 2, 3] AS i MATCH (n:P {name: 'a'}) SET n.age = n.age + i", {"properties-set": 3}),
        ("MATCH (n:P {name: 'a'}) SET n = {x: 1}", {"properties-set": 3}),
        ("MATCH (n:P) SET n:P:Q:S", {"labels-added": 3}),
        ("MATCH (n:P) REMOVE n:Q:Absent", {"labels-removed": 1}),
        ("MATCH (n:P)-[r]-() DELETE r, n", {"nodes-deleted": 2, "relationships-deleted": 1}),
        ("MATCH (n), (m) DETACH DELETE n, m", {"nodes-deleted": 2, "relationships-deleted": 1}),
        ("MERGE (:P {name: 'a'})", {}),
        (
            "UNWIND [1, 1.0, 2] AS i MERGE (:N {i: i})",
            {"nodes-created": 2, "properties-set": 2, "labels-added": 2},
        ),
        ("MATCH (n:Absent) CREATE (:N)", {}),
    ],
)
def test_counters(graph, query, expected):
    graph("CREATE (:P:Q {name: 'a', age: 1})-[:K]->(:P {name: 'b'})")
    assert graph.counters(query) == expected


def test_a_property_can_read_an_element_of_the_same_create(graph):
    assert graph("CREATE (a {x: 1}) CREATE (b {x: a.x + 1}), (c {x: b.x + 1}) RETURN c.x") == [(3,)]


def test_elements_are_made_in_the_order_of_the_rows(graph):
    graph("UNWIND [3, 1, 2] AS i WITH i ORDER BY i DESC CREATE (:N {i: i})")
    assert graph.column("MATCH (n:N) RETURN n.i ORDER BY id(n)") == [3, 2, 1]


def test_values_survive_the_way_between_clauses(graph):
    values = ['a"b\\c,{}', "NULL", "", None, 2**63 - 1, 0.1, 1e308, True, [1, None], {"k": "\n"}]
    values.append(Temporal("date", "2020-01-02"))
    assert graph.column("UNWIND $values AS v CREATE () RETURN v", values=values) == values
    strings = ['a"b\\c,{}', "NULL", ""]
    assert (
        graph.column("UNWIND $values AS v CALL { CREATE () RETURN count(*) AS n } RETURN v", values=strings)
        == strings
    )


def test_a_create_with_more_variables_than_postgres_has_columns(graph):
    nodes = ", ".join(f"(n{i}:N {{i: {i}, day: date('2020-01-01')}})" for i in range(1800))
    links = " ".join(f"CREATE (n{i})-[:NEXT]->(n{1799 - i})" for i in range(1800))
    assert graph(f"CREATE {nodes} {links} RETURN n0.i, n1799.i") == [(0, 1799)]
    assert graph("MATCH (a)-[:NEXT]->(b) WHERE a.i + b.i = 1799 RETURN count(*)") == [(1800,)]


def test_the_values_of_one_set_are_read_before_any_is_written(graph):
    graph("CREATE (:A {x: 1, y: 2}), (:B {x: 10})")
    assert graph("MATCH (a:A) SET a.x = a.y, a.y = a.x RETURN a.x, a.y") == [(2, 1)]
    assert graph("MATCH (a:A), (b:B) SET a.x = b.x, b.x = a.x RETURN a.x, b.x") == [(10, 2)]
    assert graph("MATCH (a:A), (b:B) SET a.x = a.x + b.x, b.x = b.x + a.x RETURN a.x, b.x") == [(12, 12)]


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ("CREATE (n) SET n = row, n.price = toFloat(n.price)", {"price": 1.5}),
        (
            "CREATE (n) SET n += row, n.price = toFloat(n.price), n.text = n.price",
            {"price": 1.5, "text": "1.5"},
        ),
        ("MERGE (n:N) ON CREATE SET n = row, n.price = toFloat(n.price)", {"price": 1.5}),
        ("CREATE (n) SET n += {r: rand()}, n.s = n.r SET n = {same: n.r = n.s}", {"same": True}),
        ("CREATE (m), (n) SET m.a = 1, n = m", {"a": 1}),
        ("CREATE (n) SET n.a = 1, n += {b: n.a}", {"a": 1, "b": 1}),
        ("CREATE (n) SET n:A, n.labels = labels(n)", {"labels": ["A"]}),
    ],
)
def test_an_item_sees_an_earlier_one_of_another_kind(graph, clauses, expected):
    assert graph.column(f"WITH {{price: '1.5'}} AS row {clauses} RETURN properties(n)") == [expected]


def test_a_field_is_converted_once_when_its_row_comes_twice(graph):
    rows = [{"id": 1, "tags": "a"}, {"id": 1, "tags": "b;c"}]
    graph(
        "UNWIND $rows AS row MERGE (n:N {id: row.id}) SET n += row, n.tags = split(n.tags, ';'), n:Done",
        rows=rows,
    )
    assert graph.column("MATCH (n:Done) RETURN n.tags") == [["b", "c"]]


def test_rows_build_on_each_other_in_order(graph):
    graph("CREATE (:A {text: ''})-[:R {n: 0}]->()")
    graph("MATCH (a:A)-[r]->() UNWIND ['x', 'y', 'z'] AS c SET a.text = a.text + c, r += {n: r.n + 1}")
    assert graph("MATCH (a:A)-[r]->() RETURN a.text, r.n") == [("xyz", 3)]


def test_rows_build_on_each_other_for_a_node_taken_from_a_map(graph):
    graph("CREATE (:A {n: 0})")
    graph("MATCH (a:A) UNWIND [{node: a}, {node: a}] AS row WITH row.node AS x SET x.n = x.n + 1")
    assert graph.column("MATCH (a:A) RETURN a.n") == [2]


def test_counting_degrees_at_both_ends(graph):
    graph("CREATE (a {k: 1})-[:R]->({k: 2})-[:R]->(c {k: 3}), (a)-[:R]->(c), (c)-[:R]->(c)")
    graph("MATCH (a)-->(b) SET a.d = coalesce(a.d, 0) + 1, b.d = coalesce(b.d, 0) + 1")
    assert graph("MATCH (n) RETURN n.k, n.d ORDER BY n.k") == [(1, 2), (2, 2), (3, 4)]


def test_the_last_row_wins_and_maps_add_up(graph):
    graph("CREATE (:A {old: 1})")
    graph("UNWIND [{a: 1, b: 1}, {b: 2, old: null}, {c: 3}] AS m MATCH (n:A) SET n += m")
    assert graph.column("MATCH (n:A) RETURN properties(n)") == [{"a": 1, "b": 2, "c": 3}]
    graph("UNWIND [{a: 1}, {z: 2}] AS m MATCH (n:A) SET n = m, n.extra = true")
    assert graph.column("MATCH (n:A) RETURN properties(n)") == [{"z": 2, "extra": True}]


def test_elements_inside_lists_maps_and_paths_show_later_changes(graph):
    graph("CREATE (:A {x: 1})-[:R {x: 1}]->()")
    ((listed, mapped, path),) = graph(
        "MATCH p = (a:A)-[r]->() WITH p, a, r, [a] AS listed, {inner: [r]} AS mapped "
        "SET a.x = 2, r.x = 3, a:B RETURN listed, mapped, p"
    )
    assert (listed[0].properties, listed[0].labels) == ({"x": 2}, ("A", "B"))
    assert mapped["inner"][0].properties == {"x": 3}
    assert (path.nodes[0], path.relationships[0]) == (listed[0], mapped["inner"][0])


def test_a_node_is_still_read_after_losing_the_label_it_was_found_by(graph):
    graph("CREATE (:A {x: 1})")
    assert graph("MATCH (n:A) REMOVE n:A SET n.x = n.x + 1 RETURN n.x, labels(n)") == [(2, [])]


def test_what_was_deleted_can_be_counted_and_returned(graph):
    graph("CREATE (:A {x: 1})-[:R]->(), (:A {x: 2})")
    assert graph("MATCH (n {x: 1})-[r]->() DETACH DELETE n RETURN count(n), collect(type(r))") == [(1, ["R"])]
    ((node,),) = graph("MATCH (n:A) FOREACH (_ IN [1] | DELETE n) RETURN n")
    assert node.properties == {"x": 2}


def test_a_node_may_be_deleted_before_its_relationships(graph):
    graph("CREATE (:A)-[:R]->()")
    graph("MATCH (a:A)-[r]->() DELETE a DELETE r")
    assert graph.column("MATCH (n) RETURN count(n)") == [1]


def test_counting_words_with_merge(graph):
    graph(
        "UNWIND split('a b a c a b', ' ') AS text MERGE (w:Word {text: text}) "
        "ON CREATE SET w.n = 1 ON MATCH SET w.n = w.n + 1"
    )
    assert graph("MATCH (w:Word) RETURN w.text, w.n ORDER BY id(w)") == [("a", 3), ("b", 2), ("c", 1)]


def test_merge_without_a_direction_makes_one_relationship_for_a_pair(graph):
    graph("CREATE (:P), (:P)")
    assert graph.counters("MATCH (a:P), (b:P) WHERE a <> b MERGE (a)-[:K]-(b)") == {
        "relationships-created": 1
    }


def test_merge_sees_a_key_that_on_create_has_changed(graph):
    graph("UNWIND [{id: '1'}, {id: '1'}] AS row MERGE (n:N {id: toInteger(row.id)}) ON CREATE SET n += row")
    graph("UNWIND [1, 2] AS id MERGE (n:M {id: id}) ON CREATE SET n.id = id + 1")
    assert graph.column("MATCH (n:N) RETURN n.id") == ["1", "1"]
    assert graph.column("MATCH (n:M) RETURN n.id") == [2]


def test_a_linked_list_by_nested_foreach(graph):
    graph("UNWIND range(1, 4) AS i CREATE (:N {i: i})")
    graph(
        "MATCH (n:N) WITH n ORDER BY n.i WITH collect(n) AS ns FOREACH (i IN range(0, size(ns) - 2) | "
        "FOREACH (a IN [ns[i]] | FOREACH (b IN [ns[i + 1]] | CREATE (a)-[:NEXT]->(b) SET b.sum = "
        "coalesce(a.sum, a.i) + b.i)))"
    )
    assert graph("MATCH (a)-[:NEXT]->(b) RETURN a.i, b.sum ORDER BY a.i") == [(1, 3), (2, 6), (3, 10)]


def test_foreach_as_a_condition_keeps_the_rows(graph):
    query = "UNWIND [1, 2] AS i FOREACH (_ IN CASE WHEN i = 2 THEN [1] END | CREATE (:N {i: i})) RETURN i"
    assert graph.column(query) == [1, 2]
    assert graph.column("MATCH (n:N) RETURN n.i") == [2]


def test_each_call_sees_the_calls_before_it(graph):
    graph("CREATE (:Counter {n: 0})")
    query = "UNWIND [1, 2, 3] AS i CALL { MATCH (c:Counter) SET c.n = c.n + 1 RETURN c.n AS n } RETURN n"
    assert graph.column(query) == [1, 2, 3]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("CALL (i) { UNWIND range(1, i) AS j CREATE () RETURN j } RETURN i, j", [(1, 1), (2, 1), (2, 2)]),
        (
            "CALL (i) { UNWIND range(1, i) AS j CREATE () RETURN count(*) AS n } RETURN i, n",
            [(0, 0), (1, 1), (2, 2)],
        ),
        (
            "OPTIONAL CALL (i) { UNWIND range(2, i) AS j CREATE () RETURN j } RETURN i, j",
            [(0, None), (1, None), (2, 2)],
        ),
        ("CALL { WITH i UNWIND range(1, i) AS j CREATE () } RETURN i", [(0,), (1,), (2,)]),
        ("CALL { CREATE (i {x: 5}) RETURN i.x AS x } RETURN i, x", [(0, 5), (1, 5), (2, 5)]),
        ("CALL (*) { CREATE () WITH 1 AS one RETURN i + one AS j } RETURN j", [(1,), (2,), (3,)]),
        ("CALL (i) { CREATE () WITH count(*) AS one RETURN i + one AS j } RETURN j", [(1,), (2,), (3,)]),
        (
            "CALL (i) { CREATE () RETURN i AS j UNION CREATE () RETURN 1 AS j } RETURN j",
            [(0,), (1,), (1,), (2,), (1,)],
        ),
        (
            "CALL (i) { UNWIND range(2, i) AS j CREATE () WITH j CREATE () RETURN j * i AS k } RETURN i, k",
            [(2, 4)],
        ),
        ("WITH i WHERE i > 5 CALL (i) { CREATE () RETURN count(*) AS n } RETURN *", []),
    ],
)
def test_subqueries_that_write(graph, query, expected):
    assert graph(f"UNWIND [0, 1, 2] AS i {query}") == expected


def test_the_parts_of_a_union_run_in_turn(graph):
    result = graph.run(
        "CREATE (n:A) RETURN 'made' AS x UNION ALL MATCH (n:A) SET n.x = 1 RETURN count(n) AS x"
    )
    assert [tuple(row) for row in result] == [("made",), (1,)]
    assert result.counters == {"nodes-created": 1, "labels-added": 1, "properties-set": 1}


@pytest.mark.parametrize("inside", [False, True])
@pytest.mark.parametrize(
    ("query", "kind", "words"),
    [
        ("MATCH (n:A) DELETE n", "DeleteConnectedNode", "DETACH DELETE"),
        ("MATCH (n:A) SET n.x = {a: 1}", "InvalidPropertyType", "map"),
        ("CREATE ({x: [1, null]})", "InvalidPropertyType", "without nulls"),
        ("UNWIND [1, null] AS k MERGE (:M {k: k})", "MergeReadOwnWrites", "property k"),
        ("MERGE (:M {k: 0.0 / 0.0})", "MergeReadOwnWrites", "NaN"),
        ("OPTIONAL MATCH (n:Absent) CREATE (n)-[:R]->()", "InvalidArgumentValue", "n is null"),
        ("MATCH (n:A) DETACH DELETE n CREATE (n)-[:R]->()", "DeletedEntityAccess", "deleted"),
        ("MATCH (n:A) DETACH DELETE n SET n.x = 1", "DeletedEntityAccess", "deleted"),
        ("MATCH (n:A) SET n = $nothing", "InvalidArgumentType", "null"),
        ("CREATE (n $nothing)", "InvalidArgumentType", "null"),
        ("UNWIND [1, 'a'] AS x DELETE x", "InvalidArgumentType", "DELETE"),
        ("UNWIND [1, 0] AS i RETURN 1 / i", "DivisionByZero", "zero"),
    ],
)
def test_a_failure_undoes_the_whole_statement(graph, inside, query, kind, words):
    if inside:
        graph.sql("BEGIN")
    graph("CREATE (:A {x: 0})-[:R]->()")
    error = graph.error(f"CREATE (:Lost) WITH 1 AS one {query}", nothing=None)
    assert (error.kind, words in error.message) == (kind, True), error.message
    assert graph("MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN count(n), count(r), sum(n.x)") == [(2, 1, 0)]


@pytest.mark.parametrize(
    "query",
    [
        "UNWIND [1, 0] AS i CREATE ({x: 1 / i})",
        "CREATE (a {x: 0}), (b {x: 1 / a.x})",
        "MATCH (a:A), (b:B) SET b.x = 5, a.x = 1 / a.x",
        "MATCH (a:A) SET a.x = 5, a:B",
    ],
)
def test_a_lone_clause_is_atomic(graph, query):
    graph("CREATE CONSTRAINT FOR (b:B) REQUIRE b.k IS UNIQUE")
    graph("CREATE (:A {k: 1, x: 0}), (:B {k: 1, x: 0})")
    assert graph.error(query).kind in ("DivisionByZero", "ConstraintValidationFailed")
    assert graph.column("MATCH (n) RETURN n.x") == [0, 0]


def test_the_clock_stands_still_for_one_statement_only(graph):
    graph.sql("BEGIN")
    query = (
        "MERGE (n:N) SET n.at = datetime() SET n.again = datetime() RETURN n.at = n.again, n.at = datetime()"
    )
    assert graph(query) == [(True, True)]
    assert graph.column("MATCH (n:N) RETURN n.at < datetime()") == [True]


def test_a_write_is_complete_before_its_rows_are_read(graph, new_session):
    graph.run("UNWIND range(1, 2000) AS i CREATE (n) RETURN n").close()
    assert new_session().column("MATCH (n) RETURN count(n)") == [2000]


def test_the_timeout_covers_a_write_of_many_sql_statements(graph):
    graph("CREATE (:C {n: 0})")
    graph.sql("SET statement_timeout = '300ms'")
    error = graph.error(
        "UNWIND range(1, 50000) AS i CALL { MATCH (c:C) SET c.n = c.n + 1 RETURN c.n AS n } RETURN n"
    )
    graph.sql("RESET statement_timeout")
    assert isinstance(error, TimedOut) and not isinstance(error, Cancelled)
    assert graph.column("MATCH (c:C) RETURN c.n") == [0]


def test_small_writes_add_nothing_to_the_system_catalogues(graph):
    query = "MERGE (a:A {i: $i}) SET a.n = coalesce(a.n, 0) + 1 MERGE (a)-[:R]->(b:B) DETACH DELETE b"
    graph(query, i=0)
    graph.sql("BEGIN")
    inserted = "SELECT pg_stat_get_xact_tuples_inserted('pg_class'::regclass)"
    before = graph.sql(inserted)
    for i in range(20):
        graph(query, i=i)
    assert graph.sql(inserted) == before
