"""What the benchmarks share: a throwaway server, taking turns, running a program, and printing a table."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ontoshell.config.settings import Settings
from ontoshell.engines.protocol import Engine
from ontoshell.postgres.embedded import EmbeddedServer
from ontoshell.session.database import Database

ONTOSHELL = str(Path(sys.executable).with_name("ontoshell"))

# A child's peak memory starts from its parent's, so a bare interpreter stands between.
_MEASURE = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss}", file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    seconds: float
    peak_mib: float


def argument_parser(description: str | None, *, ontological: bool = True) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--dsn", help="a database prepared by `ontoshell init`; default: a throwaway server")
    if ontological:
        parser.add_argument(
            "--ontological", metavar="DSN", help="also measure this database with the extension"
        )
    return parser


@contextmanager
def builtin_database(dsn: str | None = None) -> Iterator[str]:
    """`dsn` if there is one, or else the conninfo of a new embedded server with the usual settings."""
    if dsn:
        yield dsn
        return
    with tempfile.TemporaryDirectory(prefix="ontoshell_benchmark_") as folder:
        Path(folder).chmod(0o755)  # root's server may have to run as another user
        with EmbeddedServer(Path(folder) / "server") as server:
            with Database(server.conninfo, Settings()) as database:
                database.initialise()
            yield server.conninfo


@contextmanager
def engine_at(dsn: str) -> Iterator[Engine]:
    with Database(dsn, Settings()) as database, database.watcher.engine() as engine:
        yield engine


@contextmanager
def scratch_graph(engine: Engine, purpose: str) -> Iterator[str]:
    """The name of a new graph, which is dropped afterwards."""
    name = f"{purpose}_{os.getpid()}"
    engine.create_graph(name)
    try:
        yield name
    finally:
        engine.drop_graph(name)


def medians(contenders: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """They take turns, after a round to warm up, so that a busy moment of the machine falls on all."""
    samples = [{name: measure() for name, measure in contenders.items()} for _ in range(rounds + 1)][1:]
    return {name: statistics.median(sample[name] for sample in samples) for name in contenders}


def run_program(command: Sequence[str], output: Path | str = os.devnull) -> Usage:
    with open(output, "wb") as out:
        done = subprocess.run(
            [sys.executable, "-IS", "-c", _MEASURE, *command],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
        )
    if done.returncode:
        raise SystemExit(f"{command[0]} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stderr.splitlines()[-1].split())
    return Usage(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """As Markdown, under a line about the machine."""
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}\n")
    print(markdown_table(header, rows))


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
