"""A private PostgreSQL in a folder, shared by the processes that use it and stopped by the last one.

Who is alive is told by file locks, never by process ids, because the kernel frees a lock after `kill -9` too:
`turn.lock` serialises starting and stopping, each user holds `users.lock` shared, and the server's processes
inherit `server.lock`. A copied folder has locks of its own, but the original's `postmaster.pid`, so a server
that doesn't hold this folder's lock must prove that it serves this folder.
"""

import errno
import fcntl
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import psycopg
from psycopg import pq
from psycopg.conninfo import make_conninfo

from ontoshell.model.errors import ConnectionFailed
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.environment import libpq_environment
from ontoshell.postgres.launching import Launcher, program

FOLDER_FORMAT = 1

_FORMAT_FILE = "ontoshell-format"
_SOCKET_PREFIX = "/tmp/ontoshell-"  # not TMPDIR, as a socket's path holds only about 100 bytes
_START_SECONDS = 120  # crash recovery may have a large load to replay
_STOP_SECONDS = 10
_LEAST_FREE_BYTES = 16 << 20  # one segment of the write-ahead log

# Written once to postgresql.conf, where the user can change them.
_TUNING = {
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "256MB",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    "jit": "off",
    "timezone": "UTC",
    "dynamic_shared_memory_type": "sysv",  # containers give /dev/shm too little for parallel joins
    "client_connection_check_interval": "500ms",  # a killed client's query stops too
    "log_min_error_statement": "panic",  # users' data stays out of the log
    "log_min_messages": "fatal",
}


def is_embedded(connection: psycopg.Connection[Any]) -> bool:
    return connection.info.host.startswith(_SOCKET_PREFIX)


class _Postmaster(NamedTuple):
    pid: int
    sockets: str

    @property
    def conninfo(self) -> str:
        return make_conninfo(host=self.sockets, hostaddr="", port=5432, user="ontoshell", dbname="postgres")

    def is_listening(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            probe.setblocking(False)
            return probe.connect_ex(f"{self.sockets}/.s.PGSQL.5432") in (0, errno.EAGAIN)

    def is_ready(self) -> bool:
        with libpq_environment(visible=False):
            return pq.PGconn.ping(make_conninfo(self.conninfo, connect_timeout=2).encode()) == pq.Ping.OK

    def serves(self, data: Path) -> bool:
        """Whether it can see a file just made there. Paths prove nothing, as folders can be renamed."""
        with (
            tempfile.NamedTemporaryFile(dir=data, prefix="ontoshell-proof-") as proof,
            suppress(ConnectionFailed, psycopg.Error),
            connect(self.conninfo, use_environment=False) as connection,
        ):
            connection.execute("SELECT pg_stat_file($1)", [Path(proof.name).name])
            return True
        return False


class EmbeddedServer:
    """Use it as a context manager. `settings` apply if this process is the one that starts the server."""

    def __init__(self, folder: Path, settings: Mapping[str, str] | None = None) -> None:
        self.folder = folder.expanduser().resolve()
        self.conninfo = ""
        self._data = self.folder / "pgdata"
        self._log = self.folder / "server.log"
        self._settings = dict(settings or {})
        self._membership: IO[bytes] | None = None
        self._child: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.ensure_running()
        except BaseException:
            self.leave()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.leave()

    def ensure_running(self) -> None:
        """Join the server, making or starting it if need be. `conninfo` changes with each start."""
        try:
            self._claim_folder()
            with self._turn():
                self._check_format()
                if self._membership is None:
                    self._membership = self._open("users.lock")
                    fcntl.flock(self._membership, fcntl.LOCK_SH)
                self.conninfo = self._wait_until_ready()
        except OSError as error:
            raise ConnectionFailed(
                f"Cannot keep an embedded server in {self.folder}: {error.strerror}. "
                "Choose another folder with embedded:DIR."
            ) from error

    def leave(self) -> None:
        if self._membership is None:
            return
        membership, self._membership = self._membership, None
        with suppress(FileNotFoundError), membership, self._turn():
            is_last = _try_lock(membership)
            membership.close()
            if is_last:
                self._stop()

    def _claim_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        marker = self.folder / _FORMAT_FILE
        names = {entry.name for entry in self.folder.iterdir() if not entry.name.startswith(".")}
        if names - {"lost+found"} and not marker.exists():
            raise ConnectionFailed(
                f"{self.folder} holds other files and no embedded server. Name a new or empty folder."
            )
        marker.touch()

    def _check_format(self) -> None:
        marker = self.folder / _FORMAT_FILE
        found = marker.read_text(encoding="utf-8", errors="replace").strip()
        if not found:
            marker.write_text(f"{FOLDER_FORMAT}\n", encoding="utf-8")
        elif found != str(FOLDER_FORMAT):
            raise ConnectionFailed(
                f"{self.folder} has folder format {found}, and this ontoshell reads {FOLDER_FORMAT}. "
                "Upgrade ontoshell."
            )

    def _wait_until_ready(self) -> str:
        started = False
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline:
            postmaster = self._postmaster()
            with self._open("server.lock") as server_lock:
                is_running = not _try_lock(server_lock)
                if postmaster and postmaster.is_ready():
                    started_here = is_running and postmaster.sockets.startswith(_SOCKET_PREFIX)
                    if started_here or postmaster.serves(self._data):
                        return postmaster.conninfo
                if not is_running:
                    if started:
                        break
                    self._start(server_lock)
                    started = True
            time.sleep(0.005)
        raise self._failure("The embedded server did not start")

    def _start(self, server_lock: IO[bytes]) -> None:
        launcher = Launcher(self.folder)
        self._clear_remains()
        with self._open(self._log.name) as log:
            log.truncate(0)
            if not self._data.exists():
                self._initialise(launcher, log, server_lock)
            sockets = Path(tempfile.mkdtemp(prefix=_SOCKET_PREFIX))
            launcher.hand_over(sockets)
            settings = {**self._settings, "listen_addresses": "", "unix_socket_directories": sockets}
            self._child = launcher.start(
                program("postgres"),
                *("-D", self._data, "-p", "5432"),
                *(f"--{name}={value}" for name, value in settings.items()),
                output=log.fileno(),
                inherit=[server_lock.fileno()],
            )

    def _initialise(self, launcher: Launcher, log: IO[bytes], server_lock: IO[bytes]) -> None:
        """Under another name first, so that an interrupted first start leaves no half-made server."""
        unfinished = self.folder / "pgdata.new"
        shutil.rmtree(unfinished, ignore_errors=True)
        initdb = launcher.start(
            program("initdb"),
            *("-D", unfinished, "--username=ontoshell", "--auth-local=trust", "--auth-host=reject"),
            *("--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
            *(f"--set={name}={value}" for name, value in _TUNING.items()),
            *(["--no-sync"] if self._settings.get("fsync") == "off" else []),
            output=log.fileno(),
            inherit=[server_lock.fileno()],
        )
        if initdb.wait() != 0:
            raise self._failure("The embedded server could not be made")
        unfinished.rename(self._data)

    def _stop(self) -> None:
        postmaster = self._postmaster()
        with self._open("server.lock") as server_lock:
            if postmaster and not _try_lock(server_lock):
                with suppress(ProcessLookupError):
                    os.kill(postmaster.pid, signal.SIGINT)
            deadline = time.monotonic() + _STOP_SECONDS
            while not _try_lock(server_lock):
                if time.monotonic() > deadline:
                    return  # it finishes its checkpoint without us
                time.sleep(0.005)
        self._clear_remains(postmaster)

    def _clear_remains(self, postmaster: _Postmaster | None = None) -> None:
        """Only once `server.lock` is free. A server that someone started by hand has other sockets."""
        postmaster = postmaster or self._postmaster()
        if postmaster and postmaster.sockets.startswith(_SOCKET_PREFIX):
            if not postmaster.is_listening():  # else this folder is a copy, and they are the original's
                shutil.rmtree(postmaster.sockets, ignore_errors=True)
            (self._data / "postmaster.pid").unlink(missing_ok=True)
        if self._child:
            self._child.wait()

    def _postmaster(self) -> _Postmaster | None:
        try:
            lines = (self._data / "postmaster.pid").read_bytes().splitlines()
        except FileNotFoundError:
            return None
        return _Postmaster(int(lines[0]), lines[4].decode()) if len(lines) > 4 and lines[4] else None

    def _failure(self, what: str) -> ConnectionFailed:
        if shutil.disk_usage(self.folder).free < _LEAST_FREE_BYTES:  # the log may have had no room to say so
            return ConnectionFailed(f"{what}: the disk that holds {self.folder} is full. Free some space.")
        lines = self._log.read_text(encoding="utf-8", errors="replace").splitlines()
        causes = [line for line in lines if any(word in line for word in ("FATAL", "PANIC", "error"))]
        cause = f": {causes[0].split(':  ')[-1]}" if causes else ""
        return ConnectionFailed(f"{what}{cause}. See {self._log}.")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._open("turn.lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    def _open(self, name: str) -> IO[bytes]:
        return open(self.folder / name, "ab", opener=lambda path, flags: os.open(path, flags, 0o600))


def _try_lock(file: IO[bytes]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
