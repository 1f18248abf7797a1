"""What only the real extension can show: its cache, audit, locks, rights and tables."""

import uuid

import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.engines.ontological.engine import MOST_CHARACTERS, OntologicalEngine
from ontoshell.engines.protocol import EngineOptions
from ontoshell.engines.registry import find_engine
from ontoshell.model.errors import StatementError, TimedOut, Unsupported
from ontoshell.model.schema import IndexInfo, Link, PropertyInfo, RoleInfo
from ontoshell.model.values import Temporal
from ontoshell.postgres.connecting import connect
from tests.support.comparing import answer
from tests.support.misreadings import codes
from tests.support.servers import open_engine

GRAPH = "default"


def rows(engine, text, **parameters):
    with engine.run(GRAPH, text, parameters) as result:
        return [list(row) for row in result]


def sql(engine, text):
    cursor = engine.connection.execute(text)
    return cursor.fetchall() if cursor.description else None


def audited(engine):
    return sql(engine, "SELECT count(*) FROM og_data.og_audit")[0][0]


def test_a_plain_database_has_no_extension(connection):
    assert find_engine(connection) is None


def test_the_extension_is_found_outside_the_search_path(ontological_database):
    with connect(make_conninfo(ontological_database, options="-c search_path=pg_catalog")) as connection:
        assert find_engine(connection).key == "ontological"
        assert rows(OntologicalEngine(connection, EngineOptions(lambda: connection)), "RETURN 1") == [[1]]


def test_the_same_read_follows_new_labels_and_rollbacks(ontological):
    read = "MATCH (n:Pet) RETURN n.name"
    assert rows(ontological, read) == []
    with ontological.connection.transaction(force_rollback=True):
        rows(ontological, "CREATE (:Pet {name: 'Rex'})")
        assert rows(ontological, read) == [["Rex"]]
    assert rows(ontological, read) == []


def test_the_guard_follows_a_property_that_turns_into_text(extension):
    rows(extension, "CREATE (:A {v: 1})")
    assert codes(extension.findings(GRAPH, "CREATE (:A {v: 2})", {})) == []
    rows(extension, "CREATE (:A {v: 'x'})")
    assert codes(extension.findings(GRAPH, "CREATE (:A {v: 2})", {})) == ["stored-type"]


def test_a_write_vouches_for_the_catalogue_only_if_it_left_it_alone(ontological, monkeypatch):
    monkeypatch.setattr("ontoshell.engines.ontological.recent._SECONDS_A_STAMP_STANDS", 3600)
    rows(ontological, "CREATE (:A {v: 1})")
    for text, next_text in (
        ("CREATE (:A {w: 1})", "CREATE (:A {w: 'x'})"),
        ("CREATE (:A {v: 'x'})", "CREATE (:A {v: 1})"),
    ):
        sql(ontological, "SELECT pg_stat_force_next_flush()")
        assert ontological.findings(GRAPH, next_text, {}) == []
        rows(ontological, text)
        assert codes(ontological.findings(GRAPH, next_text, {})) == ["stored-type"]
    sql(ontological, "SELECT pg_stat_force_next_flush()")
    rows(ontological, "CREATE (:A {w: 2})")
    ontological.connection.close()
    assert ontological.findings(GRAPH, "CREATE (:A {w: 3})", {}) == []


def test_the_guard_notices_that_a_script_has_left_a_value_missing(extension):
    increment = "MATCH (n:A) SET n.v = toInteger(n.v + 1)"
    for text, expected in (("CREATE (:A {v: 1})", []), ("CREATE (:A)", ["value"])):
        assert extension.findings(GRAPH, text, {}) == []
        rows(extension, text)
        assert codes(extension.findings(GRAPH, increment, {})) == expected


def test_a_read_is_audited_even_if_it_is_cut_short(ontological):
    digits = list(range(60))
    with ontological.run(
        GRAPH, "UNWIND $d AS a UNWIND $d AS b UNWIND $d AS c RETURN a", {"d": digits}
    ) as result:
        next(iter(result))
    assert (ontological.unaudited, audited(ontological)) == (False, 1)


def test_checks_estimates_and_probes_leave_no_audit_entry(ontological):
    text = "RETURN 1 AS x UNION RETURN 2 AS x"
    ontological.check(text), ontological.verdict(GRAPH, text), ontological.explain(GRAPH, text, {})
    assert codes(ontological.findings(GRAPH, text, {})) == ["union"]
    assert audited(ontological) == 0


def test_a_streamed_read_is_unaudited(ontological_database):
    with open_engine(ontological_database, stream_reads=True) as engine:
        assert rows(engine, "RETURN toInteger($a) + 1, '$1'", a=1) == [[2, "$1"]]
        assert (engine.unaudited, audited(engine)) == (True, 0)


def test_a_read_only_session_reads_once_a_writer_has_made_the_view(ontological):
    rows(ontological, "CREATE (:A {v: 1})")
    sql(ontological, "SET default_transaction_read_only = on")
    assert ontological.unaudited
    with pytest.raises(StatementError, match="Any read of that label by a session that may write"):
        rows(ontological, "MATCH (n:A) RETURN n.v")
    sql(ontological, "RESET default_transaction_read_only")
    assert rows(ontological, "MATCH (n:A) RETURN n.v") == [[1]]
    assert not ontological.unaudited
    sql(ontological, "BEGIN READ ONLY")
    assert rows(ontological, "MATCH (n:A) RETURN n.v") == [[1]]
    assert ontological.unaudited


def test_a_user_with_only_select_reads_and_browses(extension):
    rows(extension, "CREATE (:A {v: 1})-[:R]->(:B {v: 2})")
    rows(extension, "MATCH (n:A) RETURN n")
    user = f"reader_{uuid.uuid4().hex}"
    sql(extension, f"CREATE ROLE {user}; GRANT USAGE ON SCHEMA og_data, og_catalog TO {user}")
    sql(
        extension,
        f"GRANT SELECT ON ALL TABLES IN SCHEMA og_data, og_catalog TO {user}; SET LOCAL ROLE {user}",
    )
    assert rows(extension, "MATCH (n:A) RETURN n.v") == [[1]]
    assert extension.unaudited
    assert extension.schema(GRAPH).node_count == 2
    with pytest.raises(StatementError, match="not refreshed"):
        extension.refresh_statistics(GRAPH)
    with pytest.raises(StatementError, match="by a user who may write"):
        rows(extension, "MATCH (n:B) RETURN n.v")


def test_a_role_limits_time_and_writes(ontological):
    limits = '{"statement_timeout_ms": 300, "read_only": true}'
    sql(ontological, f"INSERT INTO og_catalog.agent_role VALUES ('guest', '{limits}')")
    with pytest.raises(StatementError, match="role named 'nobody'"):
        ontological.apply_role("nobody")
    ontological.apply_role("guest")
    assert ontological.unaudited
    with pytest.raises(StatementError, match="read-only"):
        rows(ontological, "CREATE (:A)")
    with pytest.raises(TimedOut):
        rows(ontological, "UNWIND $d AS a UNWIND $d AS b UNWIND $d AS c RETURN count(*)", d=list(range(3000)))


def test_the_schema_and_the_guard_dont_wait_for_a_schema_change(ontological, ontological_database):
    rows(ontological, "CREATE (:A {v: 1})")
    sql(ontological, "SET statement_timeout = '20s'")
    with open_engine(ontological_database) as other, other.connection.transaction():
        rows(other, "CREATE (:A {w: 1})")
        assert ontological.schema(GRAPH).label("A").properties == (PropertyInfo("v", "INTEGER"),)
        assert ontological.findings(GRAPH, "CREATE (:A {v: 2})", {}) == []


def test_over_fifty_columns_come_in_order_and_audited(extension):
    rows(extension, "UNWIND [1, 3, 2] AS v CREATE (:A {v: v, tags: ['t']})")
    sums = [f"n.v + {number}" for number in range(120)]
    before = audited(extension)
    text = f"MATCH (n:A) RETURN n.tags AS `my tags`, n.v AS v, {', '.join(sums)} ORDER BY v DESC LIMIT 2"
    with extension.run(GRAPH, text, {}) as result:
        assert result.columns == ("my tags", "v", *sums)
        assert list(map(list, result)) == [[["t"], v, *range(v, v + 120)] for v in (3, 2)]
    assert audited(extension) == before + 1


@pytest.mark.parametrize(
    "text",
    [
        "MATCH p = (:P {name: 'Bob'})-[:K]-(:P) RETURN p",
        "MATCH p = (a:P)<-[rs:K*0..2]-(:P) RETURN *",
        "MATCH p = (:T)<-[:M]-()-[:K]->() WITH p AS q, 1 AS one WITH q RETURN nodes(q), {r: "
        "relationships(q)}",
        "MATCH p = (:P {name: 'Cy'})-[:K]->() RETURN collect(p), length(p)",
        "MATCH (a:T) OPTIONAL MATCH p = (a)<-[r:M]-(b) RETURN a, p, r, b",
    ],
)
def test_paths_come_back_as_on_the_built_in_engine(both, text):
    extension, builtin = both
    assert answer(extension, text, {}) == answer(builtin, text, {}) != []


def test_a_write_gives_counters_and_only_notices_that_matter(extension):
    result = extension.run(GRAPH, "CREATE (a:Person {w: 2.0})-[:R]->(:Person) RETURN a.w, a", {})
    assert result.counters == {
        "nodes-created": 2,
        "labels-added": 2,
        "relationships-created": 1,
        "properties-set": 1,
    }
    (weight, node), notices = next(iter(result)), result.notices
    assert (repr(weight), repr(node.properties), notices) == ("2.0", "{'w': 2.0}", [])
    with extension.run(GRAPH, "MATCH (n:Persn) RETURN n", {}) as result:
        assert "did you mean: Person" in result.notices[0]


def test_text_that_only_the_server_reads_still_runs(extension):
    text = "RETURN 2 AS b, 1 AS a /* never closed"
    assert extension.check(text).ok
    with extension.run(GRAPH, text, {}) as result:
        assert (result.columns, list(result)) == (("b", "a"), [(2, 1)])


def test_columns_that_nothing_announces_come_from_the_first_row(extension):
    with extension.run(GRAPH, "WITH 2 AS b, 1 AS a RETURN * /* never closed", {}) as result:
        assert (result.columns, list(result)) == (("a", "b"), [(1, 2)])


def test_an_alias_inside_a_sort_key_is_not_called_undefined(extension):
    with pytest.raises(Unsupported, match="by the alias x only as it stands"):
        rows(extension, "RETURN 1 AS x ORDER BY x + 1")


def test_a_bare_call_gives_its_columns(extension):
    rows(extension, "CREATE (:A)")
    with extension.run(GRAPH, "CALL db.labels();", {}) as result:
        assert (result.columns, list(result)) == (("label",), [("A",)])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        pytest.param("RETURN " + "(" * 100_000, "nest at most", id="deep"),
        pytest.param("RETURN 1" + " " * MOST_CHARACTERS, "at most 500,000 characters", id="long"),
        pytest.param("RETURN '\0'", "NUL", id="nul"),
    ],
)
def test_text_that_would_harm_the_server_is_not_sent(extension, text, words):
    assert words in extension.check(text).error.message
    with pytest.raises(StatementError, match=words):
        rows(extension, text)


def test_the_schema_has_hierarchy_roles_links_and_indexes(extension):
    sql(
        extension,
        """SELECT og_create_type('default', 'Vehicle', 'entity', '{}', true),
                  og_create_type('default', 'Van', 'entity', '{Vehicle}'),
                  og_create_type('default', 'TOWS', 'relation'),
                  og_add_property('default', 'Vehicle', 'plate', 'string'),
                  og_add_role('default', 'TOWS', 'tower', 'Vehicle', 0)""",
    )
    rows(extension, "CREATE (:Van {plate: 'a', doors: [1]})-[:TOWS]->(:Cart {no: 1})")
    rows(extension, extension.index_definition(GRAPH, "Vehicle", "plate").cypher)
    rows(extension, "CREATE CONSTRAINT one_no FOR (c:Cart) REQUIRE c.no IS UNIQUE")
    schema = extension.schema(GRAPH)
    vehicle, van, tows = schema.label("Vehicle"), schema.label("Van"), schema.type("TOWS")
    assert (vehicle.abstract, vehicle.count, van.parents, schema.node_count) == (True, 1, ("Vehicle",), 2)
    assert van.properties == (PropertyInfo("doors", "LIST"), PropertyInfo("plate", "STRING", "Vehicle"))
    assert tows.roles == (RoleInfo("tower", "Vehicle"),)
    assert set(tows.links) == {Link("Van", "Cart", 1), Link("Vehicle", "Cart", 1)}
    assert IndexInfo("one_no", "Cart", ("no",), unique=True) in schema.indexes
    assert {index.label for index in schema.indexes if index.properties == ("plate",)} == {"Van", "Vehicle"}


def test_a_load_is_a_graph_that_the_extension_can_go_on_with(ontological):
    count, day = 2000, Temporal("date", "2020-01-02")
    nodes = [("N", {"no": no, "w": no / 2, "day": day, "tags": ["t\t"]}) for no in range(count)]
    ring = [(no, "NEXT", (no + step) % count, {}) for no in range(count) for step in (1, 2, 3)]
    star = [(count, "HAS", no, {"note": "a\\b"}) for no in range(600)]
    progress = []
    ontological.load(GRAPH, [*nodes, ("Hub", {})], ring + star, progress.append)
    assert progress[-1] == count + 1 + len(ring + star)
    assert sql(ontological, "SELECT * FROM og_check_integrity()") == []
    assert not any(info.stale_statistics for info in ontological.schema(GRAPH).labels)
    assert ontological.schema(GRAPH).type("NEXT").links == (Link("N", "N", 6000),)
    sql(ontological, "BEGIN READ ONLY")
    ((node, note),) = rows(ontological, "MATCH (:Hub)-[r:HAS]->(n:N {no: 4}) RETURN n, r.note")
    assert (node.properties, note) == ({"no": 4, "w": 2.0, "day": day, "tags": ["t\t"]}, "a\\b")
    sql(ontological, "ROLLBACK")
    rows(ontological, "MATCH (h:Hub) CREATE (h)-[:HAS]->(:N {no: 9999})")
    assert rows(ontological, "MATCH (:Hub)-[:HAS]->(n:N) RETURN count(DISTINCT n)") == [[601]]
    assert sql(ontological, "SELECT * FROM og_check_integrity()") == []


def test_a_load_that_fails_leaves_nothing(ontological):
    with pytest.raises(Unsupported, match=r"B\.v has several"):
        ontological.load(GRAPH, [("A", {}), ("B", {"v": 1}), ("B", {"v": "x"})], [], lambda done: None)
    assert ontological.schema(GRAPH).labels == ()


def test_a_dropped_graph_leaves_no_nodes_for_other_graphs_to_find(extension):
    extension.create_graph("other")
    extension.run("other", "CREATE (:A)-[:R]->(:A)", {})
    sql(extension, "SELECT og_add_role('other', 'R', 'start', 'A', 0)")
    extension.drop_graph("other")
    assert extension.graphs() == [GRAPH]
    assert rows(extension, "MATCH (n) RETURN count(*)") == [[0]]
    assert sql(extension, "SELECT * FROM og_check_integrity()") == []
