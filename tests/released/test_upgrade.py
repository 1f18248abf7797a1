"""Storage format 1, as the released version wrote it, becomes format 2 only when asked, and loses nothing."""

import signal
import subprocess
import sys

import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ontoshell.model.errors import Unsupported
from ontoshell.model.values import Node, Point
from ontoshell.postgres.connecting import connect
from tests.cli.command import ontoshell
from tests.engines.builtin.storage.graphs import Client
from tests.released.test_stored_formats import GRAPHS, read_everything, succeeded
from tests.support.released import released_ontoshell
from tests.support.servers import new_database, open_engine, temporary_role, wait_until


@pytest.fixture(scope="module")
def released_graphs(server):
    with new_database(server) as conninfo:
        succeeded(released_ontoshell("init", conninfo))
        succeeded(released_ontoshell("connect", conninfo, "-c", GRAPHS))
        yield conninfo_to_dict(conninfo)["dbname"], read_everything(released_ontoshell, conninfo)


@pytest.fixture
def old(server, released_graphs):
    with new_database(server, released_graphs[0]) as conninfo:
        yield conninfo


def tables(conninfo):
    with open_engine(conninfo) as engine:
        return Client(engine, "default", conninfo).tables


def assert_upgraded(conninfo):
    graph = tables(conninfo)
    typed = {each.key: each.type for each in graph.facts.typed[graph.labels["Person"]] if each.holds}
    assert (graph.format, typed) == (2, {"id": "integer", "name": "string"})
    assert graph.facts.end_labels[graph.types["KNOWS"], "dst"] == ["Person"]


def test_init_upgrades_and_the_release_then_says_what_to_do(old, released_graphs):
    progress = succeeded(ontoshell("init", old)).err
    assert "storage format 2" in progress and "table 1 of 7" in progress
    assert_upgraded(old)
    assert read_everything(ontoshell, old) == released_graphs[1]
    assert "format" not in succeeded(ontoshell("init", old)).err
    refused = released_ontoshell("connect", old, "-c", "RETURN 1")
    assert refused.code == 3 and "upgrade ontoshell" in refused.err


def test_nothing_else_upgrades(old):
    script = "UNWIND range(1, 900) AS i CREATE (:Many {i: i})-[:NEW]->(); MATCH (n:Person) REMOVE n:Person;"
    succeeded(ontoshell("connect", old, "--force", "-c", f"{script}\n:analyze"))
    graph = tables(old)
    assert (graph.format, graph.facts.typed, graph.facts.end_labels) == (1, {}, {})
    with pytest.raises(Unsupported, match=r"^A point needs storage format 2.*`ontoshell init DSN`"):
        graph.require_format_2("A point")
    counting = ["--format", "jsonl", "-c", "MATCH (n:Many) RETURN count(n) AS n"]
    assert released_ontoshell("connect", old, *counting).rows == [{"n": 900}]


def test_the_release_leaves_newer_functions_in_place(old):
    with open_engine(old) as engine:
        digest = engine.connection.execute("TABLE ontoshell.format").fetchall()
        succeeded(released_ontoshell("connect", old, "-c", "RETURN 1"))
        assert engine.connection.execute("TABLE ontoshell.format").fetchall() == digest


def test_a_reader_still_reads_and_cannot_upgrade(old):
    with connect(old) as admin, temporary_role(admin, "") as reader:
        admin.execute(f"GRANT USAGE ON SCHEMA ontoshell TO {reader}")
        admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA ontoshell TO {reader}")
        reading = make_conninfo(old, options=f"-c role={reader}")
        assert tables(old).format == 1
        refused = ontoshell("init", reading)
        assert refused.code == 3 and "owner" in refused.err
        with open_engine(reading) as engine:
            assert engine.upgrade.offer() == ""
            succeeded(ontoshell("init", old))
            assert Client(engine, "default", old)("MATCH (p:Person) RETURN max(p.id)") == [(300,)]


@pytest.mark.parametrize(("held", "format_left"), [("ontoshell.format IN SHARE MODE", 1), ("", 2)])
def test_an_upgrade_that_is_killed(old, released_graphs, held, format_left):
    """A lock stops it in the change of format, or at a later table."""
    with open_engine(old) as engine:
        note = Client(engine, "other", old).tables.labels["Note"]
    with connect(old) as holder, holder.transaction():
        holder.execute(f"LOCK {held or note}")
        with subprocess.Popen([sys.executable, "-m", "ontoshell", "init", old]) as upgrading:
            waiting = (
                "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))"
            )
            wait_until(lambda: holder.execute(waiting).rowcount)
            upgrading.send_signal(signal.SIGKILL)
    assert tables(old).format == format_left
    program = released_ontoshell if format_left == 1 else ontoshell
    assert read_everything(program, old) == released_graphs[1]
    assert "Optimising" in succeeded(ontoshell("init", old)).err
    assert_upgraded(old)


def test_an_embedded_folder_upgrades_itself(server_folder):
    dsn = f"embedded:{server_folder / 'graphs'}"
    succeeded(released_ontoshell("connect", dsn, "-c", "CREATE (:P {n: 1})"))
    reading = ["connect", dsn, "--format", "jsonl", "-c", "MATCH (p:P) RETURN p.n AS n"]
    first, second = ontoshell(*reading), ontoshell(*reading)
    assert first.rows == second.rows == [{"n": 1}]
    assert "storage format 2" in first.err and "format" not in second.err


def test_format_1_takes_nothing_that_the_release_could_not_read(old):
    with open_engine(old) as engine:
        graph = Client(engine, "default", old)
        graph("CREATE TEXT INDEX FOR (n:New) ON (n.k)")
        assert graph("RETURN point({x: 1, y: 2}).y") == [(2.0,)]
        for statement in (
            "CREATE (:New {at: point({x: 1, y: 2})})",
            "MATCH (n:Person) SET n += {at: [point({x: 1, y: 2})]}",
            "CREATE POINT INDEX FOR (n:New) ON (n.at)",
            "CREATE VECTOR INDEX FOR (n:New) ON (n.e)",
            "CREATE FULLTEXT INDEX FOR (n:New) ON EACH [n.k]",
            "CREATE TEXT INDEX FOR (n:New) ON (n.k)",
            "CREATE CONSTRAINT FOR (n:New) REQUIRE n.k IS :: STRING",
        ):
            with pytest.raises(Unsupported, match=r"needs storage format 2.*init"):
                graph(statement)
        with pytest.raises(Unsupported, match="needs storage format 2"), engine.writing("default") as store:
            store.create_nodes([Node(0, (), {"at": Point(7203, (1.0, 2.0))})])
