"""How quickly the workbench answers keys, and shows the first rows of a large result.

    python benchmarks/keystrokes.py

Every figure is taken from outside: from writing a key to a pseudo-terminal of 160×50, to reading the output
that shows its effect. The buffer has 500 lines. The bare TextArea has the same text and terminal.
"""

import os
import random
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from tempfile import TemporaryDirectory

import pexpect
from harness import (
    ONTOSHELL,
    argument_parser,
    builtin_database,
    engine_at,
    print_table,
    scratch_graph,
    verdict,
)

_PEOPLE = 1000
_MILLION = "MATCH (a:P), (b:P) RETURN a.name AS a, b.val AS b"
_ENDLESS = "MATCH (a:P), (b:P), (c:P), (d:P), (e:P) RETURN count(*)"
_STATEMENT = (
    "// friends\nMATCH (a:P {val: %d})-[:K]->(b:P)\nWHERE b.name <> 'nobody'\nRETURN b.name AS name;\n\n"
)
_BUFFER = "".join(_STATEMENT % n for n in range(100))
_BARE = """
from textual.app import App
from textual.widgets import TextArea
class Bare(App):
    def compose(self):
        yield TextArea(show_line_numbers=True)
Bare().run()
"""

_F5, _CANCEL, _SELECT_ALL = "\x1b[15~", "\x03", "\x01"
_GAP_SECONDS = (
    0.06,
    0.2,
)  # between two keys: a quick typist, whose pauses let the check and the estimate start
_SETTLE_SECONDS = 0.6
_GIVE_UP_SECONDS = 60
_ESCAPES = re.compile(rb"\x1b\[[0-9;?]*[a-zA-Z]")
_LETTERS = map(chr, count(0x4E00))  # a new one each time, which is on no screen yet


class Terminal:
    def __init__(self, program: pexpect.spawn) -> None:
        self.program = program

    def until(self, wanted: str, keys: str = "") -> float:
        """Seconds from sending the keys to the first output that has the text."""
        started, shown = time.perf_counter(), b""
        self.program.send(keys)
        while wanted.encode() not in _ESCAPES.sub(b"", shown):
            shown = shown[-500:] + self.program.read_nonblocking(1 << 16, _GIVE_UP_SECONDS)
        return time.perf_counter() - started

    def rest(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            with suppress(pexpect.TIMEOUT):
                self.program.read_nonblocking(1 << 16, left)

    def resident_mib(self) -> float:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.program.pid)])) / 1024

    def paste(self, text: str, *, replace: bool = True) -> None:
        self.program.send(_SELECT_ALL * replace + f"\x1b[200~{text}\x1b[201~")
        self.rest(_SETTLE_SECONDS)


@contextmanager
def _terminal(command: Sequence[str], ready: str) -> Iterator[Terminal]:
    with TemporaryDirectory() as home:
        folders = {f"XDG_{kind}_HOME": home for kind in ("CONFIG", "STATE")}
        environment = os.environ | folders | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
        program = pexpect.spawn(
            command[0], list(command[1:]), dimensions=(50, 160), env=environment, echo=False
        )
        program.delaybeforesend = None
        try:
            terminal = Terminal(program)
            terminal.until(ready)
            terminal.rest(2)
            yield terminal
        finally:
            program.close(force=True)


def _p95(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=20)[-1]


def _ms(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms"


def _typing(terminal: Terminal, gaps: Sequence[float]) -> list[float]:
    """Words of five letters, each a new name, so that completion, check and estimate all have work."""
    samples = []
    for number, gap in enumerate(gaps):
        if number % 5 == 0:
            terminal.paste(",\n  b.name AS ", replace=False)
        letter = next(_LETTERS)
        samples.append(terminal.until(letter, letter))
        terminal.rest(gap)
    return samples


def _paint(ours: Terminal, keys: int) -> list[str]:
    """The two take turns, and the query runs all the while, so both meet the same busy server."""
    ours.paste(_ENDLESS)
    ours.until("running", _F5)
    chance = random.Random(1)
    mine: list[float] = []
    theirs: list[float] = []
    with _terminal([sys.executable, "-c", _BARE], "1") as bare:
        for terminal in (ours, bare):
            terminal.paste(_BUFFER.rstrip(";\n"))
        for _ in range(keys // 20):
            gaps = [chance.uniform(*_GAP_SECONDS) for _ in range(20)]
            mine += _typing(ours, gaps)
            theirs += _typing(bare, gaps)
    ours.until("Cancelled", _CANCEL)
    ratio = _p95(mine) / _p95(theirs)
    return [
        "keystroke to paint, while a query runs",
        f"p95 {_ms(_p95(mine))}, median {_ms(statistics.median(mine))}",
        f"bare TextArea: p95 {_ms(_p95(theirs))}, median {_ms(statistics.median(theirs))}",
        f"{ratio:.2f}× of 1.5× {verdict(ratio <= 1.5)}",
    ]


def _live(ours: Terminal, rounds: int) -> list[list[str]]:
    """The last key mends a statement that was never seen before, so that nothing about it is cached."""
    checks, estimates = [], []
    ours.paste(_BUFFER)
    for number in range(rounds):
        statement = f"MATCH (a:P {{val: {number}}})-[:K]->(b)-[:K]->(c) RETURN count(c.p{number}"
        ours.paste(statement, replace=False)
        checks.append(checked := ours.until("READ", ")"))
        estimates.append(checked + ours.until("Would run"))
        ours.paste(";\n", replace=False)
    return [
        [
            f"last keystroke to {what} shown",
            f"median {_ms(statistics.median(samples))}, p95 {_ms(_p95(samples))}",
            "",
            f"{_ms(target)} {verdict(_p95(samples) <= target)}",
        ]
        for what, samples, target in (("check", checks, 0.1), ("estimate", estimates, 0.25))
    ]


def _first_rows(ours: Terminal, server_seconds: float, rounds: int) -> list[list[str]]:
    """From the key, so the guard's time counts against us."""
    samples, memory = [], []
    before = ours.resident_mib()
    for _ in range(rounds):
        ours.paste("RETURN 'cleared'")
        ours.until("1 row", _F5)
        ours.paste(_MILLION)
        samples.append(ours.until("person", _F5))
        ours.until("(cut)")
        memory.append(ours.resident_mib() - before)
    late = statistics.median(samples) - server_seconds
    return [
        [
            "Run to the first rows of a million",
            f"median {_ms(statistics.median(samples))}",
            f"the server's first row: {_ms(server_seconds)}",
            f"{_ms(late)} later, of 300 ms {verdict(late <= 0.3)}",
        ],
        [
            "memory added by that result, cut at the cap",
            f"{memory[0]:.0f} MiB",
            f"after {rounds} runs: {memory[-1]:.0f} MiB",
            "bounded",
        ],
    ]


def main() -> int:
    parser = argument_parser(__doc__, ontological=False)
    parser.add_argument("--keys", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=20)
    arguments = parser.parse_args()
    with (
        builtin_database(arguments.dsn) as dsn,
        engine_at(dsn) as engine,
        scratch_graph(engine, "keys") as graph,
    ):
        people = [("P", {"val": n, "name": f"person {n}"}) for n in range(_PEOPLE)]
        links = [(n, "K", (n + step) % _PEOPLE, {}) for n in range(_PEOPLE) for step in range(1, 11)]
        engine.load(graph, people, links, lambda _: None)

        def first_row() -> float:
            started = time.perf_counter()
            with engine.run(graph, _MILLION, {}) as result:
                next(iter(result))
                return time.perf_counter() - started

        server_seconds = min(first_row() for _ in range(3))
        with _terminal([ONTOSHELL, "connect", dsn, "--graph", graph, "--force"], "Type a statement") as ours:
            rows = [_paint(ours, arguments.keys), *_live(ours, arguments.rounds)]
            rows += _first_rows(ours, server_seconds, max(2, arguments.rounds // 4))
    print_table(["what", "ontoshell", "beside", "target"], rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
