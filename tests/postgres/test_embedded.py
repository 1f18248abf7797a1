import os
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict

from ontoshell.model.errors import ConnectionFailed
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from tests.support.servers import wait_until

UNSYNCED = {"fsync": "off"}

HOLDER = """
import sys, time
from pathlib import Path
from ontoshell.postgres.embedded import EmbeddedServer
with EmbeddedServer(Path(sys.argv[1]), {"fsync": "off"}) as server:
    print(server.conninfo, flush=True)
    time.sleep(600)
"""


def query(conninfo, sql):
    with connect(conninfo) as connection:
        cursor = connection.execute(sql)
        return cursor.fetchall() if cursor.description else None


def answers(conninfo):
    return pq.PGconn.ping(conninfo.encode()) == pq.Ping.OK


def postmaster_pid(folder):
    return int((folder / "pgdata" / "postmaster.pid").read_text().split()[0])


def test_it_is_private_shared_and_stopped_by_the_last_user(server_folder, monkeypatch):
    monkeypatch.setenv("PGPORT", "1")
    monkeypatch.setenv("PGUSER", "someone")
    folder = server_folder / "그래프 자료's folder"
    with EmbeddedServer(folder, UNSYNCED) as first:
        sockets = Path(conninfo_to_dict(first.conninfo)["host"])
        assert [stat.S_IMODE(path.stat().st_mode) for path in (sockets, folder)] == [0o700, 0o700]
        assert query(first.conninfo, "SHOW listen_addresses") == [("",)]
        with EmbeddedServer(folder) as second:
            assert second.conninfo == first.conninfo
            query(second.conninfo, "CREATE TABLE kept AS SELECT upper('é') AS letter")
        assert answers(first.conninfo)
    assert not answers(first.conninfo)
    assert not sockets.exists()
    with EmbeddedServer(folder) as again:
        assert query(again.conninfo, "TABLE kept") == [("É",)]


def test_two_first_starts_at_once_share_one_server(server_folder):
    servers = [EmbeddedServer(server_folder / "new", UNSYNCED) for _ in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(EmbeddedServer.ensure_running, servers))
        assert servers[0].conninfo == servers[1].conninfo
        list(pool.map(EmbeddedServer.leave, servers))
    assert not answers(servers[0].conninfo)


def test_a_killed_users_server_is_reused_and_later_stopped(server_folder):
    folder = server_folder / "data"
    with subprocess.Popen(
        [sys.executable, "-c", HOLDER, folder], stdout=subprocess.PIPE, text=True
    ) as holder:
        conninfo = holder.stdout.readline().strip()
        holder.kill()
    with EmbeddedServer(folder) as server:
        assert server.conninfo == conninfo
    assert not answers(conninfo)


def test_a_killed_server_comes_back_with_its_committed_data(server_folder):
    folder = server_folder / "data"
    with EmbeddedServer(folder, UNSYNCED) as server:
        query(server.conninfo, "CREATE TABLE kept AS SELECT 7 AS n")
        os.kill(postmaster_pid(folder), signal.SIGKILL)
        wait_until(lambda: not answers(server.conninfo))
        server.ensure_running()
        assert query(server.conninfo, "TABLE kept") == [(7,)]
    assert not answers(server.conninfo)


def test_a_folder_with_other_files_is_left_alone(server_folder):
    (server_folder / "thesis.txt").write_text("mine")
    with pytest.raises(ConnectionFailed, match="holds other files"), EmbeddedServer(server_folder):
        pass
    assert [path.name for path in server_folder.iterdir()] == ["thesis.txt"]


def test_a_newer_folder_format_is_refused(server_folder):
    (server_folder / "ontoshell-format").write_text("2\n")
    with pytest.raises(ConnectionFailed, match=r"format 2.*Upgrade ontoshell"), EmbeddedServer(server_folder):
        pass


def test_a_file_in_the_folders_place_is_named(server_folder):
    (server_folder / "data").write_text("")
    with pytest.raises(ConnectionFailed, match="Cannot keep an embedded server"):
        EmbeddedServer(server_folder / "data").ensure_running()
