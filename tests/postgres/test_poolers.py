"""Behind a real PgBouncer in transaction mode, everything works and nothing is left for other clients."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import pytest

import ontoshell
from ontoshell.engines.exact.functions import install_functions
from ontoshell.model.errors import Blocked, Cancelled, StatementError, TimedOut
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.streaming import stream_rows
from ontoshell.session.commands import run_command
from ontoshell.session.locks import lock_holders
from tests.cli.command import script
from tests.support.networking import pgbouncer
from tests.support.servers import temporary_role, wait_until
from tests.support.sessions import open_session, rows

LEFT_BEHIND = """
    SELECT name FROM pg_settings WHERE source = 'session' AND NOT starts_with(name, 'transaction_')
    UNION ALL SELECT 'role' WHERE current_user <> session_user
    UNION ALL SELECT name FROM pg_prepared_statements
    UNION ALL SELECT name FROM pg_cursors WHERE name <> ''
    UNION ALL SELECT relname FROM pg_class WHERE relnamespace = pg_my_temp_schema()
    UNION ALL SELECT 'advisory lock' FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"""
TRACKED_BY_THE_POOLER = {"application_name", "client_encoding", "DateStyle", "TimeZone"}
SLOW = "MATCH (a:N), (b:N), (c:N), (d:N), (e:N) WHERE a.i + b.i + c.i + d.i + e.i < 0 RETURN count(*)"


@contextmanager
def whole_pool(pooled, size):
    """Another application's clients, one on each of the pool's connections."""
    with ExitStack() as stack:
        clients = [stack.enter_context(psycopg.connect(pooled)) for _ in range(size)]
        for client in clients:
            client.execute("SELECT")
        yield clients


@pytest.fixture
def pool(server_folder):
    """Makes a pool, and in the end checks what its connections were left with."""
    with ExitStack() as stack:
        made = []

        def make(dsn, size=3):
            pooled = stack.enter_context(pgbouncer(server_folder, dsn, size))
            with whole_pool(pooled, size):  # so that successive transactions land on different ones
                made.append((pooled, size))
            return pooled

        yield make
        for pooled, size in made:
            with whole_pool(pooled, size) as clients:
                left = {name for client in clients for (name,) in client.execute(LEFT_BEHIND)}
            assert left - TRACKED_BY_THE_POOLER == set()


def fill(session):
    rows(session, "CREATE " + ", ".join(f"(:N {{i: {number}}})" for number in range(150)))


def test_the_users_sql_leaves_nothing_behind(builtin_database, pool):
    sets = "SELECT set_config('work_mem', '9MB', false)"
    with open_session(pool(builtin_database), interactive=True, timeout=77) as session:
        run_command(session, f":exec {sets}")
        with pytest.raises(StatementError, match="changes the setting work_mem"):
            run_command(session, f":exec write {sets}")
        run_command(session, ":exec write CREATE TABLE t AS SELECT current_setting('statement_timeout')")
        assert run_command(session, ":exec TABLE t").rows == [["77s"]]


def test_every_way_of_sending_sql_has_the_settings(database, pool):
    show = "SELECT current_setting('work_mem')"
    with connect(database) as direct, connect(pool(database), settings={"work_mem": "1234kB"}) as pooled:
        assert (direct.pooled, pooled.pooled) == (False, True)
        for _ in range(7):
            assert pooled.execute(show, prepare=True).fetchall() == [("1234kB",)]
        assert list(stream_rows(pooled, show)) == [[(b"1234kB",)]]
        with pooled.cursor().copy(f"COPY ({show}) TO STDOUT") as copy:
            assert list(copy.rows()) == [("1234kB",)]
        with pooled.transaction():
            assert pooled.execute(f"{show}, pg_backend_pid()").fetchall() == [("1234kB", pooled.backend_pid)]
        pooled.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL jit = off")
        found = pooled.execute(f"{show}, current_setting('transaction_isolation'), current_setting('jit')")
        assert found.fetchall() == [("1234kB", "repeatable read", "off")]
        pooled.execute("ROLLBACK")
        with pytest.raises(psycopg.errors.InvalidParameterValue):
            pooled.configure({"work_mem": "it's\\ much"})
        pooled.execute("VACUUM pg_am")
        assert pooled.execute(show).fetchall() == [("1234kB",)]


@pytest.mark.parametrize("is_pooled", [False, True])
def test_a_statements_own_settings_end_with_it_however_it_ends(database, pool, is_pooled):
    show, own = "SELECT current_setting('work_mem')", {"work_mem": "99kB", "jit": "off"}
    with connect(pool(database) if is_pooled else database, settings={"work_mem": "1234kB"}) as connection:
        assert list(stream_rows(connection, show, (), own)) == [[(b"99kB",)]]
        for sql, settings in (("SELECT 1 / 0", own), (show, {"work_mem": "much"})):
            with pytest.raises(psycopg.DataError):
                list(stream_rows(connection, sql, (), settings))
            assert not connection.cancel_requested
        endless = stream_rows(connection, "SELECT generate_series(1, 1e15::int8)", (), own)
        assert next(endless)[0] == (b"1",)
        endless.close()
        assert connection.execute(show).fetchall() == [("1234kB",)]


def test_the_servers_default_isolation_does_not_apply(database, connection, pool):
    name = connection.info.dbname
    connection.execute(f"ALTER DATABASE {name} SET default_transaction_isolation = serializable")
    level = "SHOW transaction_isolation"
    with connect(pool(database), settings={"default_transaction_isolation": "read committed"}) as pooled:
        assert pooled.execute(level).fetchall() == [("read committed",)]
        with pooled.transaction():
            assert pooled.execute(level).fetchall() == [("read committed",)]


@pytest.mark.parametrize("size", [1, 3])
def test_a_script_runs_twice(dsn, pool, size):
    pooled = pool(dsn, size)
    for run in (1, 2):
        text = f":set work_mem 9MB\n:begin\nCREATE (:Run{run} {{i: 1}})-[:TO{run}]->(:N {{i: 1}});\n:commit\n"
        outcome = script(pooled, text + "MATCH (n:N) RETURN count(n) AS n;" * 8, "--timeout", "60")
        assert (outcome.code, outcome.rows) == (0, [{"n": run}] * 8), outcome.err
        assert "1 relationship created" in outcome.err


def test_load_csv_keeps_no_temporary_table(builtin_database, pool, tmp_path):
    (tmp_path / "n.csv").write_text("".join(f"{number}\n" for number in range(30_000)))
    load = "LOAD CSV FROM 'n.csv' AS r CREATE (:N {i: toInteger(r[0])}); MATCH (n:N) RETURN max(n.i) AS top"
    outcome = script(pool(builtin_database), load, "--force", "--import-folder", tmp_path)
    assert outcome.rows == [{"top": 29_999}], outcome.err


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("exact", [False, True])
def test_a_write_is_previewed_recorded_and_undone(dsn, pool, size, exact):
    with open_session(dsn) as direct, direct.working() as engine:
        if exact and engine.exact is engine:
            pytest.skip("the built-in engine has one way")
        if exact:
            install_functions(engine.connection)
    ages = "MATCH (a:P)-[:K]->(b:P) RETURN a.age, b.age"
    with open_session(pool(dsn, size), interactive=True, concurrent=True, exact=exact) as session:
        rows(session, "CREATE (:P {age: 30})-[:K]->(:P {age: 9})")
        [change] = run_command(session, ":preview MATCH (p:P {age: 9}) SET p.age = 10").changes.changes
        assert change.properties() == {"age": (9, 10)}
        session.begin()
        for text in ("MATCH (p:P {age: 30}) DETACH DELETE p", "CREATE (:Q {age: 1})"):
            rows(session, text)
        run_command(session, ":undo")
        assert [each.action for each in run_command(session, ":changes").changes.changes] == ["deleted"] * 2
        session.commit()
        assert rows(session, ages) == []
        run_command(session, ":undo")
        assert rows(session, ages) == [(30, 9)]


def test_ages_paths_are_current_on_each_of_the_pools_connections(age_database, pool):
    reach = "MATCH (:N {i: 0})-[:R*1..3]->(n) RETURN count(n)"
    with open_session(pool(age_database), interactive=True, force=True) as session:
        rows(session, "CREATE (:N {i: 0})-[:R]->(:N {i: 1})-[:R]->(:N {i: 2})")
        assert [rows(session, reach) for _ in range(4)] == [[(2,)]] * 4
        session.begin()
        rows(session, "MATCH (n:N {i: 2}) DETACH DELETE n")
        assert rows(session, reach) == [(1,)]
        session.rollback()
        assert [rows(session, reach) for _ in range(4)] == [[(2,)]] * 4
        run_command(session, ":undo")
        assert [rows(session, reach) for _ in range(4)] == [[(0,)]] * 4


def test_the_timeout_holds(dsn, pool):
    with open_session(dsn, force=True) as direct:
        fill(direct)
    with open_session(pool(dsn), timeout=1, force=True) as session:
        with session.working() as engine:
            assert engine.connection.execute("SHOW statement_timeout").fetchall() == [("1s",)]
        with pytest.raises(TimedOut):
            rows(session, SLOW)
        assert rows(session, "MATCH (n:N) RETURN count(n)") == [(150,)]


def test_read_only_mode_and_set_hold(dsn, pool):
    with open_session(pool(dsn), read_only=True) as session:
        session.change_setting("work_mem", "77MB")
        assert session.look(lambda engine, _: engine.connection.execute("SHOW work_mem").fetchall()) == [
            ("77MB",)
        ]
        with pytest.raises(StatementError, match="read-only"), session.working() as engine:
            engine.connection.execute("CREATE TABLE slipped ()")


def test_a_postgresql_role_holds(builtin_database, pool):
    with connect(builtin_database) as admin, temporary_role(admin) as reader:
        admin.execute(f"GRANT pg_read_all_data TO {reader}; ALTER ROLE {reader} SET statement_timeout = '7s'")
        with open_session(pool(builtin_database), role=reader, timeout=60) as session:
            with session.working() as engine:
                found = engine.connection.execute("SELECT current_user, current_setting('statement_timeout')")
            assert found.fetchall() == [(reader, "7s")]
            with pytest.raises(StatementError) as refusal:
                rows(session, "CREATE ()")
            assert refusal.value.kind == "42501"


def test_an_ontological_role_holds(ontological_database, pool):
    limits = '{"statement_timeout_ms": 7000, "read_only": true}'
    with connect(ontological_database) as admin:
        admin.execute("SELECT og_create_role('guest', $1::jsonb)", [limits])
    with open_session(pool(ontological_database), role="guest") as session:
        with session.working() as engine:
            assert engine.connection.execute("SHOW statement_timeout").fetchall() == [("7s",)]
        assert session.unaudited
        with pytest.raises(StatementError, match="read-only"):
            rows(session, "CREATE (:N {i: 1})")


def test_a_lock_holder_is_named_and_the_wait_can_be_cancelled(dsn, pool):
    options = {"interactive": True, "concurrent": True, "force": True}
    with open_session(pool(dsn), **options) as holder, ThreadPoolExecutor() as thread:
        rows(holder, "CREATE (:N {i: 1})")
        waiter = holder.open_sibling()
        holder.begin()
        rows(holder, "MATCH (n:N) SET n.i = 2")
        waiting = thread.submit(rows, waiter, "MATCH (n:N) SET n.i = 3")
        assert [
            each.session
            for each in wait_until(lambda: waiting.result() if waiting.done() else lock_holders(waiter))
        ] == [holder]
        waiter.cancel()
        with pytest.raises(Cancelled):
            waiting.result()
        holder.commit()
        assert rows(waiter, "MATCH (n:N) RETURN n.i") == [(2,)]


def test_a_session_does_not_queue_behind_its_own_sibling(builtin_database, pool):
    with open_session(pool(builtin_database, 1), interactive=True, concurrent=True) as first:
        second = first.open_sibling()
        first.begin()
        with pytest.raises(Blocked, match="an open transaction of yours holds one"):
            rows(second, "RETURN 1")
        assert first.check("RETURN 1").error is None
        first.rollback()
        assert rows(second, "RETURN 1") == [(1,)]


def test_a_wait_for_a_busy_pool_ends_with_a_cancel_or_the_timeout(builtin_database, pool):
    pooled = pool(builtin_database, 1)
    with open_session(pooled) as patient, open_session(pooled, timeout=0.5) as hurried:
        with whole_pool(pooled, 1):
            with pytest.raises(Blocked, match=r"within the timeout of 0\.5 s, and nothing was run"):
                rows(hurried, "CREATE ()")
            timer = threading.Timer(0.3, patient.cancel)
            timer.start()
            with pytest.raises(Cancelled), patient.working() as engine:
                engine.connection.execute("SELECT")
        assert rows(patient, "MATCH (n) RETURN count(n)") == [(0,)]


def test_no_module_keeps_state_in_the_servers_session():
    """Such SQL works on a direct connection, so only a pooler would show the fault. Use `configure`."""
    session_state = re.compile(
        r"set_config\([^\n]*, false\)"
        r"""|["'](SET (?!LOCAL|CONSTRAINTS)[a-z_]+ (=|TO) |RESET |LISTEN |PREPARE )"""
        r"|SET (SESSION|ROLE|TRANSACTION) |pg_(try_)?advisory_lock|WITH HOLD|\.info\.backend_pid"
    )
    package = Path(ontoshell.__file__).parent
    exempt = {package / "postgres/connection.py", package / "tuning/tools/psql.py"}  # psql.py runs nothing
    found = [
        f"{path.relative_to(package)}: {match[0]}"
        for path in package.rglob("*.py")
        if path not in exempt
        for match in session_state.finditer(path.read_text())
    ]
    assert found == []
