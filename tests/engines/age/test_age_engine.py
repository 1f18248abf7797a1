"""What a client of AGE must handle, against the real extension."""

import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.model.errors import Blocked, ConnectionFailed, StatementError, TimedOut, Unsupported
from ontoshell.model.values import Node, Path
from ontoshell.postgres.connecting import connect
from ontoshell.session.commands import run_command
from ontoshell.tuning.tools.psql import psql_script
from tests.support.servers import open_engine, temporary_role, wait_until
from tests.support.sessions import open_session
from tests.support.sessions import rows as session_rows

GRAPH = "default"
CHAIN = "CREATE (:P {k: 1})-[:R]->(:P {k: 2})-[:R]->(:P {k: 3})"
PATHS = "MATCH (:P {k: 1})-[:R*1..3]->(b) RETURN count(b)"
LONGER = "MATCH (a:P {k: 3}) CREATE (a)-[:R]->(:P {k: 4})"


def rows(engine, text, **parameters):
    with engine.run(GRAPH, text, parameters) as result:
        return [tuple(row) for row in result]


def labels(engine):
    query = "SELECT name FROM ag_catalog.ag_label WHERE NOT starts_with(name, '_') ORDER BY 1"
    return [name for (name,) in engine.connection.execute(query)]


@pytest.fixture
def chain(age):
    rows(age, CHAIN)
    return age


def test_values_survive_the_round_trip(chain):
    values = [2.0, 2**63 - 1, math.inf, "a::vertex $$ %s '\\", {"k": [None, 1e300]}, None]
    assert repr(rows(chain, "RETURN $v AS v, '$$ %' AS `t`; // end", v=values)) == repr([(values, "$$ %")])
    [(path, blank)] = rows(chain, "MATCH p = (:P {k: 1})-[:R*2]->() CREATE (n) RETURN p, n")
    assert isinstance(path, Path) and [node.properties["k"] for node in path.nodes] == [1, 2, 3]
    assert blank == Node(blank.id, (), {})
    with chain.run(GRAPH, "WITH 1 AS z, 2 AS a RETURN *", {}) as result:
        assert (result.columns, list(result)) == (("a", "z"), [(2, 1)])


def test_errors_point_into_the_users_text(chain):
    text = "MATCH (é:P) WITH é.k AS k WHERE é.k = 1 RETURN *"
    with pytest.raises(StatementError, match="can't see the variable é") as raised:
        rows(chain, text)
    assert raised.value.span.start == text.index("é.k = 1")
    with pytest.raises(StatementError, match=r"No value for \$k"):
        rows(chain, "MATCH (n:P) SET n.k = $k")
    with pytest.raises(StatementError, match="There is no graph 'none'"):
        chain.run("none", "RETURN 1", {})


def test_looking_at_a_write_creates_no_label(chain, age_database):
    write = "MATCH (a:P) WHERE a.k = 1 CREATE (a)-[:NEW]->(:Fresh)"
    sequence = 'SELECT last_value FROM "default"._label_id_seq'  # A rollback would not put this back.
    before = chain.connection.execute(sequence).fetchall()
    with open_session(age_database, interactive=True) as session:
        assert session.check(write).write and session.assess(write).created == 2
        session.judge(f"EXPLAIN {write}")
        for command in (":estimate", ":plan", ":sql", ":wrap"):
            run_command(session, f"{command} {write}")
        assert chain.connection.execute(sequence).fetchall() == before
        for command in (":profile", ":preview"):
            run_command(session, f"{command} {write}")
    assert labels(chain) == ["P", "R"]


@pytest.mark.parametrize("write", ["SET n.k = 0", "REMOVE n.k", "DETACH DELETE n"])
def test_a_read_only_transaction_and_a_reader_change_nothing(chain, age_database, write):
    admin, text = chain.connection, f"MATCH (n:P) {write}"
    with pytest.raises(StatementError, match="read-only"), admin.transaction():
        admin.execute("SET TRANSACTION READ ONLY")
        rows(chain, text)
    with temporary_role(admin, "LOGIN") as role:
        admin.execute(
            f'GRANT USAGE ON SCHEMA ag_catalog, "default" TO {role}; '
            f'GRANT SELECT ON ALL TABLES IN SCHEMA ag_catalog, "default" TO {role}'
        )
        with open_session(make_conninfo(age_database, user=role), interactive=True) as session:
            assert session_rows(session, PATHS) == [(2,)]
            assert session.assess("MATCH (n:P)-[:R]->() RETURN n").estimated_rows == 2
            assert [(each.name, each.count) for each in session.schema().labels] == [("P", 3)]
            with pytest.raises(StatementError, match="Permission denied"):
                session_rows(session, text, anyway=True)
    assert rows(chain, "MATCH (n:P) RETURN sum(n.k)") == [(6,)]


def test_a_user_without_rights_is_told_which_are_missing(chain, age_database):
    with temporary_role(chain.connection, "LOGIN") as role:
        session = open_session(make_conninfo(age_database, user=role))
        with pytest.raises(ConnectionFailed, match="USAGE on the schema ag_catalog"), session:
            pass


def test_paths_are_true_after_a_rollback_and_after_a_commit_that_was_pending(chain, age_database):
    assert rows(chain, PATHS) == [(2,)]
    with chain.connection.transaction(force_rollback=True):
        rows(chain, LONGER)
        assert rows(chain, PATHS) == [(3,)]
    assert rows(chain, PATHS) == [(2,)]
    with open_engine(age_database) as other, other.connection.transaction():
        rows(other, LONGER)
        if not chain.build.has_old_faults:  # 1.5.0 would wait for the writer
            rows(chain, "MATCH (n:P {k: 1}) SET n.seen = true")
            assert rows(chain, PATHS) == [(2,)]
    assert rows(chain, PATHS) == [(3,)]


def test_paths_are_true_after_a_timeout_while_the_graph_is_copied(chain):
    rows(chain, "UNWIND range(1, 10000) AS i CREATE (:A {i: i})-[:E]->(:A)")
    rows(chain, "CREATE (:Z {k: 1})-[:LAST]->(:Z)")
    query = "MATCH (:Z {k: 1})-[:LAST*1..2]->(b:Z) RETURN count(b)"
    for milliseconds in (2**step for step in range(2, 16)):
        chain.connection.execute(f"SET statement_timeout = {milliseconds}")
        try:
            assert rows(chain, query) == [(1,)]
            break
        except TimedOut:
            continue
    else:
        pytest.fail("the query never finished")


def test_counters_count_one_statement(chain):
    with chain.connection.transaction():
        found = [
            chain.run(GRAPH, text, {}).counters
            for text in (LONGER, "MATCH (n:P) SET n.a = 1, n.b = 2", "MATCH (n:P {k: 2}) DETACH DELETE n")
        ]
    assert found == [
        {"nodes-created": 1, "labels-added": 1, "properties-set": 1, "relationships-created": 1},
        {"properties-set": 8},
        {"nodes-deleted": 1, "relationships-deleted": 2},
    ]


def test_a_delete_misses_no_row_for_what_it_or_its_transaction_has_just_done(age):
    age.connection.execute("SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_material = off")
    with age.connection.transaction():
        rows(age, "UNWIND range(1, 3) AS i CREATE ()-[:E]->()")
        assert age.run(GRAPH, "MATCH ()-[r]-() DELETE r", {}).counters == {"relationships-deleted": 3}
    rows(age, "CREATE (a:P), (b:P), (c:P), (d:P), (a)-[:R]->(d), (b)-[:R]->(a), (c)-[:R]->(a), (d)-[:R]->(a)")
    assert age.run(GRAPH, "MATCH (a:P)-[:R]->(b) DETACH DELETE a", {}).counters["nodes-deleted"] == 4


@pytest.mark.parametrize(
    ("write", "what"), [("MATCH (n:P {k: 1}) SET n.a = 1", "same element"), ("CREATE (:New)", "same label")]
)
def test_the_second_of_two_writers_is_told_to_run_it_again(chain, age_database, write, what):
    with open_engine(age_database) as other, connect(age_database) as watcher, ThreadPoolExecutor() as pool:
        with chain.connection.transaction():
            rows(chain, write)
            second = pool.submit(rows, other, write)
            blockers = "SELECT pg_blocking_pids($1)"
            wait_until(lambda: watcher.execute(blockers, [other.connection.backend_pid]).fetchone()[0])
        with pytest.raises(Blocked, match=what):
            second.result()


def test_a_dangling_relationship_is_explained(chain):
    chain.connection.execute("""DELETE FROM "default"."P" WHERE properties @> '{"k": 3}'""")
    with pytest.raises(StatementError, match="a relationship whose node is gone"):
        rows(chain, "MATCH p = (:P {k: 1})-[:R*1..3]->() RETURN p")


def test_writes_that_fail_on_an_altered_table_are_stopped(chain):
    admin, change = chain.connection, "MATCH (n:P) SET n.a = 1"
    admin.execute('ALTER TABLE "default"."P" ADD note text')
    rows(chain, "MATCH (n:P {k: 1}) CREATE (n)-[:R]->(:Q)")
    if chain.build.has_old_faults:
        for write in ("CREATE (:P)", change):
            with pytest.raises(Unsupported, match="has an added column"):
                rows(chain, write)
        return
    assert [each.code for each in chain.findings(GRAPH, change, {})] == ["misread-stored-null"]
    admin.execute('ALTER TABLE "default"."R" ENABLE ROW LEVEL SECURITY')
    with temporary_role(admin) as role, admin.transaction(force_rollback=True):
        admin.execute(f"GRANT pg_read_all_data TO {role}; SET LOCAL ROLE {role}")
        with pytest.raises(Unsupported, match="row-level security"):
            rows(chain, "MATCH (n:P) DETACH DELETE n")


def test_uniqueness_by_translation(chain):
    rows(chain, "CREATE CONSTRAINT one FOR (n:P) REQUIRE n.k IS UNIQUE")
    assert [row[1] for row in rows(chain, "SHOW CONSTRAINTS")] == ["one"]
    for write in ("CREATE (:P {k: 1})", "MATCH (n:P {k: 2}) SET n.k = 1", "MERGE (:P {k: 1, other: 2})"):
        with pytest.raises(StatementError, match="The constraint one forbids this"):
            rows(chain, write)
    rows(chain, "CREATE (:P), (:P)")
    rows(chain, "DROP CONSTRAINT one")
    rows(chain, "CREATE (:P {k: 1})")
    assert rows(chain, "MATCH (n:P {k: 1}) RETURN count(*)") == [(2,)]


def test_index_advice_knows_which_index_serves_which_spelling(age, age_database):
    nodes = [("P", {"k": number, "j": number}) for number in range(6000)]
    age.load(GRAPH, nodes, [(n % 6000, "R", n * 7 % 5999, {}) for n in range(12_000)], lambda _: None)
    # PostgreSQL counts rows twice if an ANALYZE comes before the report of their insertion.
    age.connection.execute("SELECT pg_stat_force_next_flush()")
    age.refresh_statistics(GRAPH)

    def advice(text):
        session.estimator.forget()
        return {each.code: each for each in session.assess(text).findings}

    def reads_index(text):
        return "Index" in str(age.explain(GRAPH, text, session.parameters).plan)

    where, in_map = "MATCH (n:P) WHERE n.k = 5 RETURN n", "MATCH (n:P {k: 5}) RETURN n"
    with open_session(age_database, interactive=True) as session:
        session.parameters["ks"] = [1, 2]
        assert not reads_index(where)
        assert advice(where)["no-index"].fix.statement == advice(in_map)["no-index"].fix.statement
        rows(age, advice(where)["no-index"].fix.statement)
        assert [(reads_index(text), advice(text)) for text in (where, in_map)] == [(True, {})] * 2
        assert "IN with a list" in advice("MATCH (n:P) WHERE n.k IN $ks RETURN n")["no-index"].message
        assert advice("MATCH (n:P) WHERE n.j IN $ks RETURN n") == {}  # no index would serve it
        assert advice("MATCH (n:P {j: 5}) RETURN n") == {}  # GIN serves every key

        age.connection.execute('DROP INDEX "default".ontoshell_maps_3')
        assert advice(in_map)["no-index"].fix.apply(in_map) == where

        hop = "MATCH (n:P)-[:R]->(m:P) WHERE n.k = 5 RETURN m"
        assert advice(hop) == {}
        assert advice(hop.replace("->", "-"))["undirected-hop"].severity == "warning"
        assert "36,000,000 pairs" in advice("MATCH (:P)-[r]-(:P) RETURN count(r)")["undirected-hop"].message
        assert session.assess("MATCH (:P)-[r]-(:P) RETURN r LIMIT 5").would_run
        ends = 'SELECT indexrelid::regclass FROM pg_index WHERE indrelid = \'"default"."R"\'::regclass'
        for (index,) in age.connection.execute(ends + " AND NOT indisprimary").fetchall():
            age.connection.execute(f"DROP INDEX {index}")
        rows(age, advice(hop)["no-index"].fix.statement)
        assert advice(hop) == {}


def test_the_wrapper_and_the_sql_for_psql_run_as_they_stand(chain):
    text = "MATCH (n:P) WHERE n.k = $k RETURN n.k, n.k + 0 AS user, '$$' AS Text"
    wrapper = chain.wrapped(GRAPH, text, {})
    found = chain.connection.execute(wrapper, ['{"k": 2}'])
    assert ([each.name for each in found.description], found.fetchall()) == (
        ["n_k", "user", "Text"],
        [("2", "2", '"$$"')],
    )
    assert chain.unwrapping(GRAPH, wrapper).fix.apply(wrapper) == f"{text};\n"
    found = chain.connection.execute(psql_script(chain.compile(GRAPH, text, {"k": 3})), prepare=False)
    assert found.nextset() and found.fetchall() == [("3", "3", '"$$"')]
    with pytest.raises(Unsupported, match="can crash the server"):
        chain.wrapped(GRAPH, "RETURN (true OR null) STARTS WITH 'abc'", {})
