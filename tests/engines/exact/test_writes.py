"""Writes in exact mode on what only Ontological has, and what every write must keep."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from ontoshell.engines.exact import DATA_MODEL, changes
from ontoshell.engines.exact.functions import install_functions
from ontoshell.engines.protocol import RunOptions
from ontoshell.model.errors import Blocked, StatementError, Unsupported
from ontoshell.model.plans import StepKind
from ontoshell.model.write_limits import OverLimit, WriteLimits
from tests.engines.exact.hosts import integrity_faults, on_ontological
from tests.engines.ontological.graphs import CUSTOMERS, FLEET, TYPEQL
from tests.support.servers import open_engine, temporary_role

GRAPH = "default"


def rows(engine, text, parameters=None, options=None):
    with engine.run(GRAPH, text, parameters or {}, options) as result:
        return [tuple(row) for row in result]


def sql(engine, text):
    return engine.connection.execute(text).fetchall()


def test_the_extension_reads_what_exact_mode_wrote(host):
    text = "UNWIND range(1, 600) AS i MERGE (h:Hub {no: i % 2}) CREATE (h)-[:TO {i: i}]->(:Leaf {no: i})"
    assert host.exact.run(GRAPH, text, {}).counters == {
        "nodes-created": 602,
        "relationships-created": 600,
        "properties-set": 1202,
        "labels-added": 602,
    }
    rows(host.exact, "MATCH (l:Leaf) WITH l ORDER BY l.no LIMIT 100 DETACH DELETE l")
    assert rows(host, "MATCH (:Hub {no: 1})-[:TO]->(l:Leaf) RETURN count(*) AS n, min(l.no) AS m") == [
        (250, 101)
    ]


def test_batches_keep_each_relationship_at_its_own_ends(exact, monkeypatch):
    monkeypatch.setattr(changes, "BATCH_SIZE", 7)
    made = rows(
        exact, "UNWIND range(1, 30) AS i CREATE (a:A {i: i})-[r:R {i: i}]->(b:B {i: i}) RETURN a.i, r.i, b.i"
    )
    assert made == [(i, i, i) for i in range(1, 31)]
    rows(exact, "MATCH (a:A)-[r]->(b) SET r.sum = a.i + b.i DETACH DELETE a")
    assert rows(exact, "MATCH (n) RETURN count(n), sum(n.i)") == [(30, 465)]


def test_a_clause_sees_the_label_and_the_property_that_an_earlier_one_added(exact):
    text = (
        "CREATE (n:New) SET n.a = 1 WITH n UNWIND [1, 2, 3] AS x SET n.b = x, n.a = n.a + x WITH DISTINCT n "
    )
    assert rows(exact, text + "MATCH (m:New {a: 7}) RETURN properties(m)") == [({"a": 7, "b": 3},)]


def test_a_node_may_be_deleted_before_its_relationships_but_not_without_them(exact):
    rows(exact, "CREATE (:A)-[:R]->(:B)")
    with pytest.raises(StatementError, match="still has relationships"):
        rows(exact, "MATCH (a:A) DELETE a")
    counters = exact.run(GRAPH, "MATCH (a:A)-[r]->() DELETE a DELETE r", {}).counters
    assert counters == {"nodes-deleted": 1, "relationships-deleted": 1}
    assert rows(exact, "MATCH (n) RETURN labels(n)") == [(["B"],)]


@on_ontological
def test_a_refusal_in_a_later_clause_leaves_no_element_type_or_audit_row(exact):
    with pytest.raises(Unsupported, match=r"keeps A\.n as int8, which can't hold STRING") as raised:
        rows(exact, "CREATE (a:A {n: 1})-[:R]->(:B) SET a.n = 'one'")
    assert raised.value.kind == DATA_MODEL
    left = "SELECT count(*) FROM og_catalog.type UNION ALL SELECT count(*) FROM og_data.og_audit"
    assert sql(exact, left) == [(0,), (0,)]


@on_ontological
def test_a_write_is_audited_and_a_read_is_not(exact):
    rows(exact, "UNWIND [1, 2] AS i CREATE (:A) RETURN i")
    rows(exact, "MATCH (n) RETURN n")
    audited = sql(exact, "SELECT query, lang, rows_out FROM og_data.og_audit")
    assert audited == [("[default] UNWIND [1, 2] AS i CREATE (:A) RETURN i", "cypher-exact", 2)]
    assert exact.unaudited


@on_ontological
def test_history_roles_keys_and_vectors_hold(exact):
    exact.connection.execute(FLEET + "SELECT og_enable_history('default', 'Van');")
    [(van,)] = rows(
        exact, "MATCH (v:Van) SET v.seats = 2, v.shape = [0.5, 2] SET v.seats = v.seats + 1 RETURN v"
    )
    assert van.properties == {"plate": "v", "seats": 3, "load": 2.0, "shape": [0.5, 2.0]}
    assert rows(exact, "CREATE (v:Van {plate: 'w', shape: '[1, 2.5]'}) RETURN v.shape") == [([1.0, 2.5],)]
    history = sql(exact, f"SELECT payload ->> 'p_seats' FROM og_history({van.id})")
    assert sorted(history) == [("2",), ("3",)]
    for text, words in [
        ("MATCH (v:Van), (d:Driver) CREATE (v)-[:OWNS]->(d)", "must start at a :Driver"),
        ("CREATE (:Van {plate: 'v'})", "must be unique"),
        ("MATCH (v:Van) REMOVE v.plate", "must have the property plate"),
        ("MATCH (v:Van) SET v.shape = 'round'", "write a list of numbers"),
        ("CREATE (:Vehicle {plate: 'x'})", "abstract"),
        ("MATCH (v:Taxi) REMOVE v:Car", "can't change a node's labels"),
    ]:
        with pytest.raises(StatementError, match=words):
            rows(exact, text)
    assert exact.run(GRAPH, "MATCH (v:Taxi) SET v:Vehicle REMOVE v:Van", {}).counters == {}
    assert rows(exact, "MERGE (c:Car {plate: 't'}) RETURN labels(c)[0]") == [("Taxi",)]


@on_ontological
def test_an_integer_in_a_float_property_is_reported(exact):
    rows(exact, "CREATE (:A {x: 0.5})")
    notices = exact.run(GRAPH, "MATCH (a:A) SET a.x = 2", {}).notices
    assert notices == ["Ontological keeps A.x as a float, so an integer becomes one."]


@on_ontological
def test_a_mapped_row_can_be_linked_and_deleted_but_not_changed(exact):
    exact.connection.execute(FLEET + CUSTOMERS)
    link = "MATCH (d:Driver {name: 'Bo'}), (c:Customer {name: 'c1'}) MERGE (d)-[r:DROVE]->(c) "
    for _ in range(2):
        trips = rows(exact, link + "SET r.trips = coalesce(r.trips, 0) + 1 RETURN r.trips")
    assert trips == [(2,)]
    with pytest.raises(Unsupported, match="mapped to a table"):
        rows(exact, "MATCH (c:Customer {name: 'c1'}) SET c.name = 'x'")
    rows(exact, "MATCH (c:Customer {name: 'c1'}) DETACH DELETE c")
    assert sql(exact, "SELECT min(no) FROM customers") == [(2,)]


@on_ontological
def test_typeql_sees_what_exact_mode_changed(exact):
    exact.connection.execute(TYPEQL)
    rows(exact, "MATCH (:person)-[:`$has`]->(n:name) SET n.val = n.val + 'ie'")
    employed = "$$match (employee: $p) isa employment; $p has name $n; select $n;$$"
    assert "Annie" in str(sql(exact, f"SELECT og_typeql('default', {employed})"))
    rows(exact, "MATCH (e:employment) DETACH DELETE e")
    assert sql(exact, f"SELECT og_typeql('default', {employed})") == []


@on_ontological
def test_a_relationship_takes_its_further_players_along(exact):
    exact.connection.execute(FLEET + "SELECT og_add_role('default', 'USES', 'witness', 'Driver', 2);")
    [(owns, ann)] = rows(exact, "MATCH (d)-[r:OWNS]->() RETURN id(r), id(d)")
    sql(exact, f"SELECT og_add_role_player('default', 'USES', {owns}, 'witness', {ann})")
    rows(exact, "MATCH ()-[r:OWNS]->() DELETE r")
    assert sql(exact, "SELECT count(*) FROM og_data.og_role_player") == [(0,)]


def test_load_csv(exact, tmp_path):
    (tmp_path / "people.csv").write_text("\ufeffname,town\r\nAnn,Oslo\r\nBo,Oslo\r\nCy,Rome\r\n")
    text = "LOAD CSV WITH HEADERS FROM 'file:///people.csv' AS r MERGE (t:Town {name: r.town}) "
    rows(exact, text + "CREATE (:Person {name: r.name})-[:IN]->(t)", options=RunOptions((tmp_path,)))
    towns = rows(exact, "MATCH (t:Town)<--(p) RETURN t.name, count(p) ORDER BY t.name")
    assert towns == [("Oslo", 2), ("Rome", 1)]


@pytest.mark.parametrize(
    "text", ["MATCH (n:A) SET n.k = 1", "MATCH (n:A) DETACH DELETE n", "MATCH (n:A) CREATE (:B)"]
)
def test_a_write_stops_at_its_limits(exact, text):
    rows(exact, "UNWIND range(1, 10) AS i CREATE (:A)")
    with pytest.raises(OverLimit):
        rows(exact, text, options=RunOptions(limits=WriteLimits(9, 9)))
    assert rows(exact, "MATCH (n) RETURN count(n), count(n.k)") == [(10, 0)]
    assert exact.run(GRAPH, text, {}, RunOptions(limits=WriteLimits(10, 10))).counters


def test_indexes_are_made_shown_used_and_dropped(exact):
    rows(exact, "CREATE (:A {k: 1, other: 2})-[:R]->(:B)")
    rows(exact, "CREATE INDEX by_k FOR (a:A) ON (a.k)")
    assert rows(exact, "SHOW INDEXES YIELD name, properties") == [("by_k", ["k"])]
    exact.connection.execute("SET LOCAL enable_seqscan = off")
    explained = exact.explain(GRAPH, "MATCH (a:A {k: 1}) WHERE a.other > 0 RETURN a.other", {})
    step = exact.describe_plan(GRAPH, explained)(explained.plan["Plan"])
    assert (step.kind, step.title, step.filter) == (StepKind.INDEX, "index on A.k (a)", ("other",))
    rows(exact, "DROP INDEX by_k")
    assert rows(exact, "SHOW INDEXES") == []


def test_the_servers_own_settings_come_back(exact):
    query = "SELECT name, setting FROM pg_settings WHERE category LIKE 'Query Tuning%'"
    before = sql(exact, query)
    rows(exact, "CREATE (:A)")
    rows(exact, "MATCH (a:A) RETURN a")
    assert sql(exact, query) == before


@on_ontological
def test_a_write_obeys_row_level_security(shared_host):
    exact, execute = shared_host.exact, shared_host.connection.execute
    with temporary_role(exact.connection) as role, exact.connection.transaction(force_rollback=True):
        execute(FLEET + "SELECT og_enable_rls('default', 'Vehicle', $$p_plate <> 'v'$$);")
        execute(f"GRANT USAGE ON SCHEMA og_data, og_catalog TO {role}")
        execute(f"GRANT ALL ON ALL TABLES IN SCHEMA og_data, og_catalog TO {role}")
        execute(f"GRANT ALL ON ALL SEQUENCES IN SCHEMA og_data TO {role}")
        taxis = exact.store(GRAPH).node_tables("Taxi")[0].relation
        execute(f"SET LOCAL ROLE {role}")
        assert exact.run(GRAPH, "MATCH (v:Vehicle) SET v.seats = 1", {}).counters == {"properties-set": 2}
        execute(f"RESET ROLE; CREATE POLICY frozen ON {taxis} AS RESTRICTIVE FOR UPDATE USING (false)")
        execute(f"SET LOCAL ROLE {role}")
        with pytest.raises(Blocked, match="Row-level security"):
            rows(exact, "MATCH (v:Taxi) SET v.seats = 2")


@pytest.mark.parametrize("extension", ["ontological", "age"])
def test_sessions_lose_no_update_and_merge_no_duplicate(request, extension):
    dsn = request.getfixturevalue(f"{extension}_database")

    def work(_):
        with open_engine(dsn) as engine:
            for number in range(10):
                rows(
                    engine.exact, "MERGE (c:Counter {no: $no}) SET c.n = coalesce(c.n, 0) + 1", {"no": number}
                )

    with open_engine(dsn) as engine, ThreadPoolExecutor() as threads:
        install_functions(engine.connection)
        rows(engine.exact, "CREATE (:Counter {no: 0, n: 0})")
        rows(engine.exact, "CREATE CONSTRAINT FOR (c:Counter) REQUIRE c.no IS UNIQUE")
        list(threads.map(work, range(3)))
        assert rows(engine.exact, "MATCH (c:Counter) RETURN c.n, count(*)") == [(3, 10)]
        assert integrity_faults(engine) == []
