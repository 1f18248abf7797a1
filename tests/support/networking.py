"""What stands between a client and a database, started on the loopback: PgBouncer, a relay, a TCP server."""

import os
import select
import shutil
import signal
import socket
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from psycopg import pq
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from ontoshell.postgres.connecting import connect
from ontoshell.postgres.launching import Launcher, program
from tests.support.servers import wait_until

LOOPBACK = "127.0.0.1"


def free_port():
    with socket.create_server((LOOPBACK, 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def _serving(folder, command, conninfo, stop):
    """Neither PostgreSQL nor PgBouncer runs as root, so both go through the embedded server's launcher."""
    with open(folder / "log", "wb") as log:
        process = Launcher(folder).start(*command, output=log.fileno())
    try:
        wait_until(lambda: process.poll() is not None or pq.PGconn.ping(conninfo.encode()) == pq.Ping.OK)
        assert process.poll() is None, (folder / "log").read_text()
        yield conninfo
    finally:
        process.send_signal(stop)
        process.wait()


@contextmanager
def pgbouncer(folder, dsn, size):
    """Gives the DSN of a pool of `size` connections to `dsn`, in transaction mode, lent in rotation."""
    binary = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if not binary:
        pytest.skip("pgbouncer is not installed")
    with connect(dsn) as direct:
        info = direct.info
        target = {"host": info.host, "port": info.port, "dbname": info.dbname, "user": info.user}
        target |= {"password": info.password} if info.password else {}
    port, folder = free_port(), folder / f"pool_of_{size}"
    folder.mkdir()
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\npooled = {make_conninfo(**target)}\n[pgbouncer]\nlisten_addr = {LOOPBACK}\n"
        f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\npool_mode = transaction\n"
        f"default_pool_size = {size}\nserver_round_robin = 1\n"
    )
    pooled = make_conninfo(host=LOOPBACK, port=port, dbname="pooled", user=target["user"])
    # SIGTERM waits for clients, and a shell's background job inherits SIGQUIT as ignored.
    with _serving(folder, [binary, folder / "pgbouncer.ini"], pooled, signal.SIGKILL):
        yield pooled


@contextmanager
def tcp_server(folder, *, programs=None, environment=(), rules=None, settings=()):
    """Gives the DSN of a new server. `programs` is the folder of another build than the embedded one."""
    folder.mkdir()
    programs = Path(programs or program("postgres").parent)
    initdb = [programs / "initdb", "-D", folder / "data", "-U", "ann", "-A", "trust", "-E", "UTF8", "-N"]
    assert Launcher(folder).start(*initdb, "--locale=C").wait() == 0
    if rules:
        (folder / "data/pg_hba.conf").write_text(rules)
    port = free_port()
    command = ["env", *environment, programs / "postgres", "-D", folder / "data", "-p", str(port), "-F"]
    command += ["-h", LOOPBACK, "-k", "", *(f"--{setting}" for setting in settings)]
    dsn = make_conninfo(host=LOOPBACK, port=port, user="ann", dbname="postgres")
    with _serving(folder, command, dsn, signal.SIGQUIT):
        yield dsn


class Relay:
    """Passes bytes between clients and the server of `dsn`, until it is told to swallow them silently."""

    def __init__(self, dsn):
        with connect(dsn) as direct:
            self._host, self._port = direct.info.host, direct.info.port
        self._listener = socket.create_server((LOOPBACK, 0))
        address = {"host": LOOPBACK, "hostaddr": LOOPBACK, "port": self._listener.getsockname()[1]}
        self.dsn = make_conninfo(**conninfo_to_dict(dsn) | address, sslmode="disable")
        self.stall_at = None  # bytes from a client, at which everything stops
        self._stalled = False
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._pass_on)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def _dial(self):
        if not self._host.startswith("/"):
            return socket.create_connection((self._host, self._port))
        server = socket.socket(socket.AF_UNIX)
        server.connect(f"{self._host}/.s.PGSQL.{self._port}")
        return server

    def _pass_on(self):
        peers = {}
        while not self._done.is_set():
            for source in select.select([self._listener, *peers], [], [], 0.05)[0]:
                if source is self._listener:
                    client, server = source.accept()[0], self._dial()
                    peers |= {client: server, server: client}
                elif source in peers and not self._copy(source, peers[source]):
                    peers.pop(peers[source]).close()
                    peers.pop(source).close()
        for each in (self._listener, *peers):
            each.close()

    def _copy(self, source, target):
        with suppress(OSError):
            data = source.recv(65536)
            self._stalled |= self.stall_at is not None and self.stall_at in data
            if not self._stalled:
                target.sendall(data)
            return bool(data)
        return False
