"""Runs the openCypher TCK: python -m tests.tck [--engine ENGINE [--exact]] [FILTER ...]"""

import argparse
import os
import sys
import tempfile
import textwrap
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from ontoshell.engines.exact.functions import install_functions
from ontoshell.engines.registry import install_builtin
from ontoshell.postgres.connecting import connect
from ontoshell.postgres.embedded import EmbeddedServer
from tests.support.servers import POSTGRES_DSN, QUICK_SETTINGS, new_database, open_engine
from tests.tck.extensions import RIGHT, UNSTORABLE, VERDICTS, WRONG, ExtensionRunner
from tests.tck.record import known_failures, save_known_failures
from tests.tck.scenarios import TCK, TEMPORAL, features, scenarios
from tests.tck.steps import Runner


def _arguments():
    parser = argparse.ArgumentParser(prog="python -m tests.tck", description=__doc__)
    parser.add_argument(
        "filters", nargs="*", default=[""], help='part of a name, such as "clauses/", "Match4" or "Match4[7]"'
    )
    parser.add_argument("--known", action="store_true", help="run only the scenarios recorded as failing")
    parser.add_argument("--record", action="store_true", help="update that record for the scenarios run")
    parser.add_argument("--quiet", action="store_true", help="print the figures only")
    parser.add_argument(
        "--engine", default="builtin", help="an extension, on the server in ONTOSHELL_TEST_<ENGINE>_DSN"
    )
    parser.add_argument("--exact", action="store_true", help="run the extension's graphs in exact mode")
    return parser.parse_args()


def _chosen(filters, only):
    for feature in features():
        if any(part.partition("[")[0] in feature for part in filters):
            for scenario in scenarios(feature):
                if any(part in scenario.id for part in filters) and (only is None or scenario.id in only):
                    yield scenario


def _open_runner(stack):
    server = POSTGRES_DSN
    if not server:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ontoshell_tck_")))
        folder.chmod(0o755)
        server = stack.enter_context(EmbeddedServer(folder / "server", QUICK_SETTINGS)).conninfo
    database = stack.enter_context(new_database(server))
    with connect(database) as connection:
        install_builtin(connection)
    return Runner(stack.enter_context(open_engine(database)))


def _run_on_extension(arguments):
    """The scenarios outside the temporal folder, unless a filter names that."""
    variable = f"ONTOSHELL_TEST_{arguments.engine.upper()}_DSN"
    verdicts = Counter()
    with new_database(os.environ.get(variable) or sys.exit(f"Set {variable}.")) as database:
        with connect(database) as connection:
            connection.execute(f"CREATE EXTENSION {arguments.engine} CASCADE")
            install_functions(connection)
        with open_engine(database) as engine:
            runner = ExtensionRunner(engine, exact=arguments.exact)
            for scenario in _chosen(arguments.filters, None):
                if scenario.id.startswith(TEMPORAL) and arguments.filters == [""]:
                    continue
                verdict, reason = runner.judge(scenario)
                verdicts[verdict] += 1
                if verdict != RIGHT and not arguments.quiet:
                    heading = f"{verdict.upper()} {scenario.id} {scenario.title}"
                    print(f"{heading}\n{textwrap.indent(reason, '    ')}", flush=True)
    print(", ".join(f"{verdicts[each]:,} {each}" for each in VERDICTS))
    if storable := verdicts.total() - verdicts[UNSTORABLE]:
        print(f"{verdicts[RIGHT] / storable:.1%} of the {storable:,} that it can store are right")
    sys.exit(arguments.exact and verdicts[WRONG] > 0)


def main():
    arguments = _arguments()
    if not TCK.is_dir():
        sys.exit(f"Put the tck folder of github.com/opencypher/openCypher at {TCK}.")
    if arguments.engine != "builtin":
        _run_on_extension(arguments)
    known = known_failures()
    passed, failed = set(), set()
    with ExitStack() as stack:
        runner = _open_runner(stack)
        for scenario in _chosen(arguments.filters, known if arguments.known else None):
            failure = runner.failure(scenario)
            (failed if failure else passed).add(scenario.id)
            if failure and not arguments.quiet:
                print(f"FAIL {scenario.id} {scenario.title}\n{textwrap.indent(failure, '    ')}", flush=True)
    if not passed | failed:
        sys.exit("No scenario matches.")
    totals, passes = (Counter(id_.startswith(TEMPORAL) for id_ in ids) for ids in (passed | failed, passed))
    for temporal, total in sorted(totals.items()):
        share = f"{passes[temporal]:,} of {total:,} pass ({passes[temporal] / total:.1%})"
        print(f"{'in' if temporal else 'outside'} {TEMPORAL}: {share}")
    if arguments.record:
        save_known_failures(known - passed | failed)
    elif failed - known:
        sys.exit(f"{len(failed - known)} of the failures are not in the record.")


main()
