"""Runs the examples of Neo4j's Cypher manual on the built-in engine: python -m tests.manual FOLDER [PAGE ...]

FOLDER is a checkout of github.com/neo4j/docs-cypher. Each page runs in order on an empty graph.
"""

import argparse
import re
import tempfile
import textwrap
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from ontoshell.cypher.scripts import split
from ontoshell.engines.protocol import RunOptions
from ontoshell.engines.registry import install_builtin
from ontoshell.model.errors import OntoshellError, Unsupported
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from tests.manual.comparing import difference
from tests.manual.examples import pages, read_page
from tests.support.servers import POSTGRES_DSN, QUICK_SETTINGS, new_database, open_engine

GRAPH = "manual"
RIGHT = ("gives the printed result", "fails, as it should", "runs; no result is printed")
VERDICTS = {
    "open": "differs where Cypher leaves the result open",
    "misprint": "differs where the printed result does not follow from the page",
    "known": "differs, as documented",
}
EXPLAINED = Path(__file__).with_name("differences.txt")


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.manual", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("pages", nargs="*", default=[""], help='part of a path, such as "patterns/"')
    parser.add_argument("--quiet", action="store_true", help="print the figures only")
    return parser.parse_args()


def _explained():
    """By place: the outcome of an example that is known to differ."""
    lines = (line.split(maxsplit=2) for line in EXPLAINED.read_text().splitlines() if line and line[0] != "#")
    return {place: VERDICTS[verdict] for place, verdict, _ in lines}


def _open_engine(stack, folder):
    server = POSTGRES_DSN or stack.enter_context(EmbeddedServer(folder / "server", QUICK_SETTINGS)).conninfo
    database = stack.enter_context(new_database(server))
    with connect(database) as connection:
        install_builtin(connection)
    engine = stack.enter_context(open_engine(database))
    engine.connection.execute("SET statement_timeout = '60s'")
    return engine


def _run(engine, example, folder):
    """The last statement's columns and rows, and the counters of all."""
    counters, columns, rows = Counter(), (), []
    for piece in split(example.text):
        prefix = re.match(r"(?:\s|//.*)*(?:(EXPLAIN|PROFILE)\b)?", piece.text, re.IGNORECASE)
        text = piece.text[prefix.end() :] if prefix[1] else piece.text
        if (prefix[1] or "").upper() == "EXPLAIN":
            engine.explain(GRAPH, text, example.parameters)
            continue
        with engine.run(GRAPH, text, example.parameters, RunOptions(import_folders=(folder,))) as result:
            columns, rows = result.columns, list(result)
            counters.update(result.counters)
    return columns, rows, counters


def _outcome(engine, example, folder):
    try:
        result = _run(engine, example, folder)
    except Unsupported as error:
        return "is refused by name", str(error)
    except OntoshellError as error:
        return (RIGHT[1], "") if example.must_fail else ("ends in an error", str(error))
    except Exception as error:
        return "crashes", repr(error)
    if example.must_fail:
        return "differs", "it should fail"
    if example.printed is None:
        return RIGHT[2], ""
    found = difference(example, *result)
    return ("differs", found) if found else (RIGHT[0], "")


def _outcomes(engine, manual, page, folder):
    examples, files = read_page(manual, page)
    for name, text in files.items():
        (folder / Path(name).name).write_text(text, encoding="utf-8")
    engine.create_graph(GRAPH)
    for example in examples:
        if not example.has_url:
            outcome = _outcome(engine, example, folder)
            if not example.is_setup and "test-skip" not in example.attributes:
                yield example, *outcome
    engine.drop_graph(GRAPH)


def main():
    arguments, tally, explained = _arguments(), Counter(), _explained()
    chosen = [page for page in pages(arguments.folder) if any(part in str(page) for part in arguments.pages)]
    if not chosen:
        raise SystemExit(f"{arguments.folder} has no such page of the manual.")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ontoshell_manual_")))
        folder.chmod(0o755)
        engine = _open_engine(stack, folder)
        for page in chosen:
            for example, outcome, detail in _outcomes(engine, arguments.folder, page, folder):
                if outcome == "differs" and example.place in explained:
                    outcome = explained[example.place]
                elif outcome not in RIGHT and not arguments.quiet:
                    shown = textwrap.indent(f"{example.text[:400]}\n=> {detail[:600]}", "    ")
                    print(f"{example.place} {outcome}\n{shown}", flush=True)
                tally[outcome] += 1
    for outcome, count in tally.most_common():
        print(f"{count:5} {outcome}")
    right = sum(tally[outcome] for outcome in (*RIGHT, VERDICTS["open"], VERDICTS["misprint"]))
    print(f"{right} of {tally.total()} are right")
    if tally["differs"] or tally["crashes"]:
        raise SystemExit("Some differ without an explanation, or crash.")


main()
