"""Start-up beside Harlequin and pgcli, all against one running server.

    python -m venv /tmp/peers && /tmp/peers/bin/pip install 'harlequin[postgres]' pgcli 'psycopg[binary]'
    python benchmarks/startup.py /tmp/peers/bin

A batch command is timed to its exit. A prompt or an app counts as usable once it shows a typed letter.
"""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import pexpect
from harness import ONTOSHELL, argument_parser, builtin_database, medians, print_table, run_program, verdict

from ontoshell.postgres.connecting import parse_conninfo

_TYPING_SECONDS = 0.02
_GIVE_UP_SECONDS = 60
# A new letter each time, which no screen shows by itself and no restored draft holds.
_LETTERS: Iterator[str] = map(chr, count(0x4E00))


def main() -> int:
    parser = argument_parser(__doc__, ontological=False)
    parser.add_argument("peers", type=Path, help="the folder that has hsql, harlequin and pgcli")
    parser.add_argument("--rounds", type=int, default=11)
    arguments = parser.parse_args()
    hsql, harlequin, pgcli = (str(arguments.peers / name) for name in ("hsql", "harlequin", "pgcli"))
    rows = []
    with builtin_database(arguments.dsn) as dsn, TemporaryDirectory() as home:
        _move_home(home)
        uri = "postgresql://?" + urlencode(
            {key: value for key, value in parse_conninfo(dsn).items() if value}
        )
        ours = [ONTOSHELL, "connect", uri]
        for what, measure, mine, theirs, target in (
            (
                "batch RETURN 1",
                _to_exit,
                [*ours, "-c", "RETURN 1"],
                [hsql, "-a", "postgres", uri, "-c", "SELECT 1"],
                0.6,
            ),
            ("REPL to its prompt", _to_usable, [*ours, "--repl"], [pgcli, uri], 0.8),
            ("app to a usable screen", _to_usable, ours, [harlequin, "-a", "postgres", uri], 0.5),
        ):
            seconds = medians(
                {"mine": partial(measure, mine), "theirs": partial(measure, theirs)}, arguments.rounds
            )
            ratio = seconds["mine"] / seconds["theirs"]
            times = [
                f"{seconds['mine'] * 1000:.0f} ms",
                f"{Path(theirs[0]).name} {seconds['theirs'] * 1000:.0f} ms",
            ]
            rows.append([what, *times, f"{ratio:.2f}×", f"{target}× {verdict(ratio <= target)}"])
    print_table(["what", "ontoshell", "peer", "ratio", "target"], rows)
    return 0


def _move_home(home: str) -> None:
    """Nobody's settings count, and nobody's history is touched."""
    os.environ.update({f"XDG_{kind}_HOME": f"{home}/{kind}" for kind in ("CONFIG", "DATA", "STATE", "CACHE")})
    os.environ.update(HOME=home, TERM="xterm-256color")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the peers were compiled when they were installed


def _to_exit(command: Sequence[str]) -> float:
    return run_program(command).seconds


def _to_usable(command: Sequence[str]) -> float:
    letter = next(_LETTERS).encode()
    started = time.perf_counter()
    program = pexpect.spawn(command[0], list(command[1:]), echo=False, dimensions=(50, 160))
    program.delaybeforesend = None
    shown = b""
    try:
        while letter not in shown:
            if time.perf_counter() - started > _GIVE_UP_SECONDS:
                raise SystemExit(f"{command[0]} never showed what was typed.")
            try:
                shown += program.read_nonblocking(1 << 16, _TYPING_SECONDS)
            except pexpect.TIMEOUT:
                pass
            except pexpect.EOF:
                raise SystemExit(f"{command[0]} ended:\n{shown.decode(errors='replace')[-2000:]}") from None
            if shown:  # an app drops the keys that come before its editor has the focus
                program.send(letter)
        return time.perf_counter() - started
    finally:
        program.kill(9)
        program.close()


if __name__ == "__main__":
    sys.exit(main())
