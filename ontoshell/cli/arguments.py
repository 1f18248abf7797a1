"""The command line, which is a contract. It imports little, so that `--help` and mistakes answer at once."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from ontoshell import __version__
from ontoshell.cli import transfer_arguments
from ontoshell.config import ENGINE_KEYS
from ontoshell.config.durations import parse_duration
from ontoshell.config.secrets import without_passwords
from ontoshell.model.errors import UsageError
from ontoshell.output import FORMATS, json_messages
from ontoshell.output.text import visible

_DSN_HELP = """\
A DSN is anything that libpq takes (a URI, key=value pairs, a service), @NAME for a connection
in the settings, or embedded:DIR for a private server kept in DIR. With none, ontoshell uses the
settings' default; else libpq's, if PGHOST, PGDATABASE or PGSERVICE is set; else an embedded
server in your data folder.
"""
_EXIT_HELP = """\
Exit codes: 0 done, 1 a statement, check or benchmark failed, 2 usage, 3 connection,
4 held back by the guard, 130 interrupted.
"""
_COMPLETION_HELP = """\
bash, in ~/.bashrc:               eval "$(ontoshell completion bash)"
zsh, in ~/.zshrc after compinit:  eval "$(ontoshell completion zsh)"
fish, once:   ontoshell completion fish > ~/.config/fish/completions/ontoshell.fish
"""
# cypher-shell's and psql's ways to say where to connect.
_CONNECTION_FLAGS = frozenset(
    {"-a", "-d", "-p", "-u", "-U", "-W", "--address", "--uri", "--database", "--dbname", "--host", "--port"}
    | {"--user", "--username", "--password"}
)
_MESSAGES: dict[str, Any] = {
    "choices": ("text", "json"),
    "type": str.lower,
    "default": "text",
    "help": "json: standard error has a JSON record a line",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        """argparse repeats a wrong argument, which may be a DSN."""
        message = visible(without_passwords(message))
        if json_messages():
            raise UsageError(message)
        self.exit(2, f"error: {message}\nSee `{self.prog} --help` for usage.\n")


def parse_arguments(words: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="ontoshell",
        description="The terminal workbench for Cypher on PostgreSQL. Start with `ontoshell demo`.",
        epilog=f"{_DSN_HELP}\n{_EXIT_HELP}",
    )
    parser.add_argument("--version", action="version", version=f"ontoshell {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", title="commands")

    def command(name: str, summary: str, epilog: str = "") -> _Parser:
        return commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.", epilog=epilog
        )

    _add_session_arguments(
        command("demo", 'connect to a sample graph, "demo": embedded or, after a yes, in DSN')
    )
    _add_session_arguments(
        command("connect", "open the workbench or a prompt, or run a script", f"{_DSN_HELP}\n{_EXIT_HELP}")
    )
    init = command("init", "make a database ready, with a first graph")
    init.add_argument("dsn", metavar="DSN")
    _add_engine_argument(init)
    init.add_argument("--messages", **_MESSAGES)
    init.add_argument("--exact", action="store_true", help="add the SQL functions that exact mode needs")
    transfer_arguments.add_import_arguments(
        _with_graph(
            command(
                "import", "load a CSV or JSON file as nodes or relationships", transfer_arguments.IMPORT_HELP
            )
        )
    )
    transfer_arguments.add_dump_arguments(_with_graph(command("dump", "write a graph to standard output")))
    transfer_arguments.add_restore_arguments(
        _with_graph(command("restore", "fill a new or empty graph from a dump"))
    )
    _add_check_arguments(command("check", "lint Cypher files; with a DSN, estimate them too"))
    _add_format_arguments(command("fmt", "format Cypher files in place"))
    _add_suite_arguments(command("bench", "time queries whose answers agree"))
    _add_agent_arguments(command("mcp", "serve a graph to an agent, over standard input and output"))
    _add_editor_arguments(command("lsp", "serve an editor, over standard input and output"))
    completion = command("completion", "print a shell's completion script", _COMPLETION_HELP)
    completion.add_argument("shell", choices=("bash", "zsh", "fish"))
    completion.set_defaults(parser=parser)
    arguments, unknown = parser.parse_known_args(words)
    if unknown:
        commands.choices.get(arguments.command, parser).error(_about_unknown(unknown))
    if arguments.command is None:
        parser.exit(2, parser.format_help())
    return arguments


def _about_unknown(words: Sequence[str]) -> str:
    # Only the flag is repeated, as what follows it may be a password.
    flags = (word.partition("=")[0] if word.startswith("--") else word[:2] for word in words)
    if flag := next((flag for flag in flags if flag in _CONNECTION_FLAGS), None):
        return (
            f"there is no option {flag}. Name the server in the DSN, as in postgresql://user@host/db, "
            "and the graph with --graph. A password is asked for, or read from PGPASSWORD or ~/.pgpass."
        )
    return f"unrecognized arguments: {' '.join(words)}"


def _add_session_arguments(parser: _Parser) -> None:
    parser.usage = "%(prog)s [DSN] [options]"
    add = parser.add_argument
    add("dsn", metavar="DSN", nargs="?", help="the database")
    _add_statement_arguments(parser)
    add("--repl", action="store_true", help="a line-by-line prompt instead of the workbench")
    add("--format", choices=FORMATS, type=str.lower, default="table", metavar="NAME", help=", ".join(FORMATS))
    add("--force", action="store_true", help="run statements held back for cost or size; never a misreading")
    add("--read-only", action="store_true", help="refuse writes")
    _add_limit_arguments(parser)
    add(
        "--import-folder",
        action="append",
        type=_folder,
        default=[],
        metavar="DIR",
        help="let LOAD CSV read below this folder too; repeatable",
    )
    add(
        "--allow-host",
        action="append",
        type=_host,
        default=[],
        metavar="HOST",
        help="let LOAD CSV read web addresses on this host; repeatable",
    )
    add("--backslash-quotes", action="store_true", help=r"LOAD CSV reads \" in a quoted field as a quote")
    add("--commit-batches", action="store_true", help="IN TRANSACTIONS commits each batch")
    add = parser.add_argument_group("scripts").add_argument
    add("--batch", action="store_true", help="run -c, -f or standard input; any of these options implies it")
    add("-c", "--command", **_script("text"), metavar="TEXT", help="statements to run; repeatable")
    add(
        "-f",
        "--file",
        **_script("file"),
        metavar="FILE",
        help="a script, or - for standard input; repeatable",
    )
    add("--dry-run", action="store_true", help="check and estimate each statement, and run none")
    add("--fail-at-end", action="store_true", help="go on after a failure, and still exit with it")
    add("--single-transaction", action="store_true", help="commit everything at the end, or nothing")
    add("--messages", **_MESSAGES)


def _add_engine_argument(parser: _Parser) -> None:
    summary = f"where a database has several: {', '.join(ENGINE_KEYS)}"
    parser.add_argument("--engine", choices=ENGINE_KEYS, type=str.lower, metavar="NAME", help=summary)


def _add_graph_arguments(parser: _Parser) -> None:
    _add_engine_argument(parser)
    parser.add_argument("--graph", metavar="NAME", help='default: "default", or the only graph there is')


def _add_limit_arguments(parser: _Parser) -> None:
    add = parser.add_argument
    add("--timeout", type=_duration, metavar="TIME", help="stop a statement after this long, such as 30s")
    add("--role", metavar="NAME", help="take on this role's limits")


def _with_graph(parser: _Parser) -> _Parser:
    parser.add_argument("dsn", metavar="DSN", help="the database")
    _add_graph_arguments(parser)
    _add_limit_arguments(parser)
    parser.add_argument("--messages", **_MESSAGES)
    return parser


def _add_statement_arguments(parser: _Parser) -> None:
    _add_judging_arguments(parser)
    add = parser.add_argument
    add(
        "--params",
        action="append",
        default=[],
        metavar="FILE.json",
        help="parameters from a JSON object; an array is $rows; repeatable",
    )
    add(
        "-P",
        "--param",
        action="append",
        default=[],
        metavar="'NAME => VALUE'",
        help="a parameter; repeatable",
    )


def _add_judging_arguments(parser: _Parser) -> None:
    _add_graph_arguments(parser)
    add = parser.add_argument
    add("--exact", action="store_true", help="on an extension, let ontoshell compile the Cypher itself")
    add(
        "--allow",
        action="extend",
        type=lambda codes: codes.lower().replace(",", " ").split(),
        default=[],
        metavar="CODE",
        help="let through statements held back by that finding; repeatable",
    )


def _add_check_arguments(parser: _Parser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="+", help="a script, or - for standard input")
    add("--dsn", metavar="DSN", help="add schema findings and estimates from this database")
    add("--format", choices=("text", "json"), type=str.lower, default="text", help="default: text")
    _add_statement_arguments(parser)


def _add_agent_arguments(parser: _Parser) -> None:
    parser.add_argument("dsn", metavar="DSN", help="the database")
    parser.add_argument("--allow-writes", action="store_true", help="let it write, within the write limits")
    _add_limit_arguments(parser)
    _add_judging_arguments(parser)


def _add_editor_arguments(parser: _Parser) -> None:
    parser.add_argument("--dsn", metavar="DSN", help="add the schema and estimates from this database")
    parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)  # Some editors pass it.
    _add_judging_arguments(parser)


def _add_format_arguments(parser: _Parser) -> None:
    add = parser.add_argument
    add(
        "files",
        metavar="FILE",
        nargs="+",
        help="a script or a folder; - formats standard input to standard output",
    )
    add("--check", action="store_true", help="change nothing, and exit with 1 if a file would change")


def _add_suite_arguments(parser: _Parser) -> None:
    parser.add_argument(
        "suite", type=Path, metavar="SUITE.toml", help="or a RESULT.json, to report on it again"
    )
    add_bench_options(parser)


def add_bench_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", type=Path, metavar="FILE", help="write the raw result, as JSON")
    add("--markdown", type=Path, metavar="FILE", help="write the report as Markdown too")
    add("--compare-baseline", type=Path, metavar="FILE", help="fail on a regression against this baseline")
    add("--no-latency-gate", action="store_true", help="gate on answers and pages only")
    add("--save-baseline", type=Path, metavar="FILE", help="make this run the baseline; needs --reason")
    add("--reason", metavar="TEXT", help="why the baseline changes")


def _script(kind: str) -> dict[str, Any]:
    """-c and -f share one list, so that they run in the order given."""
    return {"dest": "scripts", "action": "append", "default": [], "type": lambda value: (kind, value)}


def _duration(written: str) -> float:
    try:
        return parse_duration(written)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _host(text: str) -> str:
    if not text or "/" in text or "*" in text:
        raise argparse.ArgumentTypeError("write a host's name, such as example.org or example.org:8080")
    return text


def _folder(name: str) -> Path:
    if not Path(name).is_dir():
        raise argparse.ArgumentTypeError(f"there is no folder {name}")
    return Path(name).absolute()
