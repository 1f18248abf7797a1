"""Runs tests on the oldest PostgreSQL that ontoshell supports: python -m tests.on_oldest_postgres PATH..."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from psycopg.conninfo import make_conninfo

from ontoshell.postgres.launching import Launcher
from tests.support.servers import QUICK_SETTINGS, wait_until

OLDEST = 15
# Where Debian's and Red Hat's packages keep their programs.
FOLDERS = (Path(f"/usr/lib/postgresql/{OLDEST}/bin"), Path(f"/usr/pgsql-{OLDEST}/bin"))


@contextmanager
def running_server(programs):
    with tempfile.TemporaryDirectory(prefix="ontoshell_test_") as name:
        launcher, data = Launcher(Path(name)), Path(name, "data")
        making = ["--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "--locale=C"]
        assert launcher.start(programs / "initdb", *making, data).wait() == 0, "initdb failed"
        settings = QUICK_SETTINGS | {"listen_addresses": "", "unix_socket_directories": name}
        options = [f"--{key}={value}" for key, value in settings.items()]
        server = launcher.start(programs / "postgres", "-D", data, *options)
        conninfo = make_conninfo(host=name, port=5432, user="postgres", dbname="postgres")
        try:
            wait_until(lambda: subprocess.call([programs / "pg_isready", "--quiet", "-d", conninfo]) == 0)
            yield conninfo
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()


def main():
    programs = next((folder for folder in FOLDERS if (folder / "postgres").exists()), None)
    if programs is None:
        print(f"PostgreSQL {OLDEST} is not installed, so nothing is tested on it.")
        return 0
    with running_server(programs) as conninfo:
        environment = os.environ | {"ONTOSHELL_TEST_POSTGRES_DSN": conninfo}
        return subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]], env=environment)


if __name__ == "__main__":
    sys.exit(main())
