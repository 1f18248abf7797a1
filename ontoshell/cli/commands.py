"""What each subcommand does with its arguments: it opens the first session, and hands over to a front end."""

import sys
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from ontoshell.config.settings import Settings, load_settings
from ontoshell.model.errors import StatementError, UsageError
from ontoshell.output.text import visible

if TYPE_CHECKING:
    from ontoshell.session.session import Session


def run_subcommand(arguments: Namespace) -> int:
    if arguments.command == "fmt":  # It needs no settings, so broken ones don't stop it.
        from ontoshell.lint.formatting import format_files

        return format_files(arguments.files, check=arguments.check)
    if arguments.command == "completion":
        from ontoshell.cli.completion import completion_script

        print(completion_script(arguments.parser, arguments.shell))
        return 0
    if arguments.command in ("mcp", "lsp"):
        from ontoshell.cli.servers import run_lsp, run_mcp

        return (run_mcp if arguments.command == "mcp" else run_lsp)(arguments, load_settings())
    if arguments.command in ("import", "dump", "restore"):
        from ontoshell.cli.transfer import run_transfer

        return run_transfer(arguments, load_settings())
    subcommands = {"connect": _connect, "demo": _connect, "init": _init, "check": _check, "bench": _bench}
    return subcommands[arguments.command](arguments, load_settings())


def _connect(arguments: Namespace, settings: Settings) -> int:
    from ontoshell.cli import opening
    from ontoshell.model.loading import LoadOptions
    from ontoshell.session.options import SessionOptions

    batch = _is_batch(arguments)
    options = SessionOptions(
        graph=arguments.graph,
        read_only=arguments.read_only,
        timeout=arguments.timeout,
        role=arguments.role,
        force=arguments.force,
        exact=arguments.exact,
        allow=tuple(arguments.allow),
        import_folders=tuple(arguments.import_folder),
        loading=LoadOptions(
            tuple(arguments.allow_host), arguments.backslash_quotes, arguments.commit_batches
        ),
        interactive=not batch,
        concurrent=not batch and not arguments.repl,
    )
    front_end = _batch(arguments) if batch else _interactive(arguments, settings)
    if arguments.command == "demo":
        input_is_free = not batch or (arguments.scripts and ("file", "-") not in arguments.scripts)
        opened = opening.demo_session(
            arguments.dsn,
            settings,
            options,
            may_ask=input_is_free or sys.stdin.isatty(),
            engine=arguments.engine,
        )
    else:
        opened = opening.first_session(
            arguments.dsn, settings, options, may_ask=sys.stdin.isatty(), engine=arguments.engine
        )
    with opened as session:
        opening.assign_parameters(session, arguments.params, arguments.param)
        if batch and session.exact and not arguments.exact:
            print("Exact mode is on, as this connection's settings say.", file=sys.stderr)
        return front_end(session)


def _is_batch(arguments: Namespace) -> bool:
    flags = (arguments.batch, arguments.dry_run, arguments.fail_at_end, arguments.single_transaction)
    scripted = any(flags) or bool(arguments.scripts) or arguments.messages == "json"
    if arguments.repl:
        if scripted:
            raise UsageError(
                "--repl cannot be combined with --batch, -c, -f or the other options for scripts."
            )
        return False
    if scripted or not sys.stdin.isatty():
        return True
    if not sys.stdout.isatty():
        raise UsageError("The workbench needs a terminal. To send results elsewhere, use -c, -f or --batch.")
    return False


def _batch(arguments: Namespace) -> Callable[["Session"], int]:
    """Every file is opened first, so that a mistyped name runs nothing."""
    from ontoshell.batch.running import BatchOptions, run_batch
    from ontoshell.cypher.script_files import STANDARD_INPUT, Script

    try:
        scripts = [
            Script.from_text(value) if kind == "text" else Script.from_file(value)
            for kind, value in arguments.scripts or [("file", STANDARD_INPUT)]
        ]
    except StatementError as error:
        raise UsageError(error.message) from error
    options = BatchOptions(
        arguments.format, arguments.dry_run, arguments.fail_at_end, arguments.single_transaction
    )
    return lambda session: run_batch(session, scripts, options)


def _interactive(arguments: Namespace, settings: Settings) -> Callable[["Session"], int]:
    if arguments.repl:
        from ontoshell.repl.shell import run_repl

        return lambda session: run_repl(session, settings, format=arguments.format)
    from ontoshell.demo.starters import STARTER_TEXT
    from ontoshell.tui.launch import run_workbench

    starter_text = STARTER_TEXT if arguments.command == "demo" else ""
    return lambda session: run_workbench(session, settings, starter_text=starter_text)


def _init(arguments: Namespace, settings: Settings) -> int:
    from ontoshell.cli.opening import announce, database_at
    from ontoshell.cli.prompts import with_password
    from ontoshell.session.database import DEFAULT_GRAPH

    with database_at(arguments.dsn, settings, arguments.engine) as database:
        announce(database)
        # A new "default" would be opened in place of the only graph that there was.
        engine = with_password(database, lambda: database.initialise(any_graph=arguments.exact))
        database.upgrade()
        if arguments.exact:
            database.install_exact_functions()
        has = "exact mode's SQL functions" if arguments.exact else f"the graph '{DEFAULT_GRAPH}'"
        print(visible(f"{database.title} is ready: the {engine} engine, with {has}."), file=sys.stderr)
    return 0


def _check(arguments: Namespace, settings: Settings) -> int:
    from ontoshell.cli.codes import require_known_codes
    from ontoshell.lint.run import check_files

    def check(session: "Session | None") -> int:
        as_json = arguments.format == "json"
        return check_files(arguments.files, session=session, as_json=as_json, allow=arguments.allow)

    require_known_codes(arguments.allow)
    if arguments.dsn is None:
        if arguments.graph or arguments.engine:
            raise UsageError(f"--{'graph' if arguments.graph else 'engine'} needs --dsn.")
        return check(None)
    from ontoshell.cli import opening
    from ontoshell.session.options import SessionOptions

    options = SessionOptions(graph=arguments.graph, allow=tuple(arguments.allow), exact=arguments.exact)
    with opening.first_session(
        arguments.dsn, settings, options, may_ask=False, engine=arguments.engine
    ) as session:
        opening.assign_parameters(session, arguments.params, arguments.param)
        return check(session)


def _bench(arguments: Namespace, settings: Settings) -> int:
    from ontoshell.bench.command import BenchOptions, run_bench
    from ontoshell.cli.prompts import ask_password

    return run_bench(arguments.suite, BenchOptions.from_arguments(arguments), settings, ask_password)
