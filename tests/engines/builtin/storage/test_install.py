import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ontoshell.engines.builtin.storage.install import install, is_installed
from ontoshell.model.errors import ConnectionFailed, StatementError
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.launching import program
from tests.engines.builtin.storage.graphs import Client
from tests.support.servers import new_database, open_engine, temporary_role, wait_until

BREAK_A_HELPER = """
    CREATE OR REPLACE FUNCTION ontoshell.patched(map jsonb, patch jsonb) RETURNS jsonb
    LANGUAGE sql RETURN '{"from": "another release"}'::jsonb"""


@pytest.fixture
def new_role(server, database):
    """Makes a role that is no superuser, and gives its name."""
    with connect(database) as admin, ExitStack() as roles:
        yield lambda options="": roles.enter_context(temporary_role(admin, options))


def acting_as(conninfo, role):
    return make_conninfo(conninfo, options=f"-c role={role}")


def test_installing_makes_the_default_graph_and_doing_it_again_changes_nothing(connection, database):
    assert not is_installed(connection)
    install(connection)
    with open_engine(database) as engine:
        engine.run("default", "CREATE (:Kept)", {})
        install(connection)
        assert is_installed(connection)
        assert engine.graphs() == ["default"]
        assert engine.schema("default").label("Kept").count == 1


def test_a_database_that_publishes_all_its_tables(connection, database):
    if connection.info.parameter_status("is_superuser") != "on":
        pytest.skip("only a superuser can publish all tables")
    connection.execute("CREATE PUBLICATION everything FOR ALL TABLES")
    install(connection)
    with open_engine(database) as engine:
        graph = Client(engine, "default", database)
        graph("CREATE (:A {n: 1})-[:R]->(:B)")
        assert graph("MATCH (a)-[r]->(b) SET a.n = 2, r.n = 3 DETACH DELETE b RETURN a.n") == [(2,)]


def test_two_installs_at_once(connection, database):
    with connect(database) as other, ThreadPoolExecutor(1) as pool:
        with connection.transaction():
            install(connection)
            second = pool.submit(install, other)
            blockers = "SELECT pg_blocking_pids($1)"
            wait_until(lambda: connection.execute(blockers, [other.info.backend_pid]).fetchone()[0])
        second.result()
        assert other.execute("SELECT name FROM ontoshell.graph").fetchall() == [("default",)]


def test_a_newer_format_is_refused(builtin_database):
    with connect(builtin_database) as connection:
        connection.execute("UPDATE ontoshell.format SET version = 3")
        for attempt in (is_installed, install):
            with pytest.raises(ConnectionFailed, match=r"storage format 3.*: upgrade ontoshell\.$"):
                attempt(connection)


@pytest.mark.parametrize(
    ("release", "expected"), [("{0,0,1}", {"x": 1}), ("{999}", {"from": "another release"})]
)
def test_the_functions_of_the_newest_release_stand(builtin_database, release, expected):
    with connect(builtin_database) as connection:
        connection.execute(BREAK_A_HELPER)
        connection.execute(
            "UPDATE ontoshell.format SET helpers_release = $1, helpers_digest = 'other'", [release]
        )
    with open_engine(builtin_database) as engine:
        assert list(engine.run("default", "CREATE (n) SET n.x = 1 RETURN properties(n)", {})) == [(expected,)]


def test_old_functions_that_cannot_be_replaced_name_the_remedy(builtin_database):
    with connect(builtin_database) as connection:
        connection.execute("UPDATE ontoshell.format SET helpers_release = '{0}', helpers_digest = 'other'")
    read_only = make_conninfo(builtin_database, options="-c default_transaction_read_only=on")
    with pytest.raises(ConnectionFailed, match="ontoshell init"), open_engine(read_only):
        pass


def test_a_database_that_is_not_utf8_is_refused(server):
    name = f"ontoshell_test_{uuid.uuid4().hex[:12]}"
    with connect(server) as admin:
        provider = "LOCALE_PROVIDER libc LOCALE 'C'"
        admin.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'LATIN1' {provider}")
        try:
            with connect(make_conninfo(server, dbname=name)) as connection:
                with pytest.raises(ConnectionFailed, match="needs a UTF8 database"):
                    install(connection)
                assert not is_installed(connection)
        finally:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_a_user_who_was_only_given_the_schema_can_install(connection, database, new_role):
    user = new_role()
    connection.execute(f"CREATE SCHEMA ontoshell AUTHORIZATION {user}")
    with connect(acting_as(database, user)) as own:
        install(own)
    with open_engine(acting_as(database, user)) as engine:
        assert engine.run("default", "CREATE (:P)", {}).counters["nodes-created"] == 1


def test_an_owner_its_members_a_reader_and_a_stranger(connection, database, new_role):
    owner, reader, stranger = new_role(), new_role(), new_role()
    member = new_role(f"IN ROLE {owner}")
    connection.execute(f"GRANT CREATE ON DATABASE {conninfo_to_dict(database)['dbname']} TO {owner}")
    with connect(acting_as(database, owner)) as owning:
        install(owning)
        owning.execute(f"""
            GRANT USAGE ON SCHEMA ontoshell TO {reader};
            GRANT SELECT ON ALL TABLES IN SCHEMA ontoshell TO {reader};
            ALTER DEFAULT PRIVILEGES IN SCHEMA ontoshell GRANT SELECT ON TABLES TO {reader}""")
    with open_engine(acting_as(database, member)) as engine:
        engine.run("default", "UNWIND range(1, 100) AS i CREATE (:New {i: i})-[:NEW]->()", {})
        plan = engine.explain("default", "MATCH (n:New) WHERE n.i > 20 RETURN n", {}).plan
        assert plan["Plan"]["Plan Rows"] == pytest.approx(80, abs=3)
        engine.run("default", "CREATE INDEX FOR (n:New) ON (n.i)", {})
    owners = (
        "SELECT DISTINCT relowner::regrole::text FROM pg_class WHERE relnamespace = 'ontoshell'::regnamespace"
    )
    assert connection.execute(owners).fetchall() == [(owner,)]

    with open_engine(acting_as(database, reader)) as engine:
        assert list(engine.run("default", "MATCH (:New)-[r:NEW]->() RETURN count(r)", {})) == [(100,)]
        assert engine.schema("default").label("New").count == 100
        for write in ("CREATE (:New)", "CREATE (:Newer)"):
            with pytest.raises(StatementError, match=r"Permission denied.*grant"):
                engine.run("default", write, {})
        with pytest.raises(StatementError, match="Permission denied"):
            engine.refresh_statistics("default")
    with connect(acting_as(database, stranger)) as outside, pytest.raises(ConnectionFailed, match="USAGE"):
        is_installed(outside)


def test_pg_dump_carries_graphs_with_their_constraints(server, builtin_database):
    with open_engine(builtin_database) as engine:
        engine.create_graph("두 번째")
        before = Client(engine, "두 번째", builtin_database)
        before("CREATE CONSTRAINT k FOR (p:P) REQUIRE p.k IS NODE KEY")
        before(
            "UNWIND range(1, 50) AS k CREATE (:P:`a'b` {k: k, day: date('2020-01-01')})-[:`%$$` {w: 2.0}]->()"
        )
        everything = "MATCH path = ()-[r]->() RETURN path ORDER BY id(r)"
        paths = before(everything)
    dump = subprocess.run(
        [program("pg_dump"), "--schema=ontoshell", builtin_database], check=True, capture_output=True
    )
    with new_database(server) as restored:
        psql = [program("psql"), "--no-psqlrc", "--set=ON_ERROR_STOP=1", restored]
        script = dump.stdout.replace(b"SET transaction_timeout = 0;", b"")  # unknown before PostgreSQL 17
        subprocess.run(psql, input=script, check=True, capture_output=True)
        with open_engine(restored) as engine:
            after = Client(engine, "두 번째", restored)
            assert after(everything) == paths
            assert "constraint k" in after.error("CREATE (:P {k: 1})").message
            assert "constraint k" in after.error("CREATE (:P)").message
            after("MATCH (p:P {k: 1}) SET p.x = 1 CREATE (p)-[:NEW]->(:New)")
            after.assert_whole()
