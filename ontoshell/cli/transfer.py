"""`import`, `dump` and `restore`. Only a dump goes to standard output."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing
from dataclasses import replace

from ontoshell.cli import opening
from ontoshell.cli.prompts import confirmed, with_password
from ontoshell.config.settings import Settings
from ontoshell.engines.protocol import Engine
from ontoshell.files.source import open_source
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.output.console import Console
from ontoshell.output.text import visible, visible_lines
from ontoshell.session.database import DEFAULT_GRAPH, Database
from ontoshell.session.engine_slot import EngineSlot
from ontoshell.session.options import SessionOptions
from ontoshell.session.session import Session
from ontoshell.transfer.dump_reading import Dump
from ontoshell.transfer.dumping import dump
from ontoshell.transfer.import_plan import Question, plan_import
from ontoshell.transfer.import_report import plan_text
from ontoshell.transfer.import_request import read_request
from ontoshell.transfer.importing import run_import
from ontoshell.transfer.progress import counted
from ontoshell.transfer.restoring import require_empty, restore


class NotAgreed(OntoshellError):
    exit_code = 4


def run_transfer(arguments: Namespace, settings: Settings) -> int:
    with Console() as console:
        {"import": _import, "dump": _dump, "restore": _restore}[arguments.command](
            arguments, settings, console
        )
    return 0


def _import(arguments: Namespace, settings: Settings, console: Console) -> None:
    request, progress = read_request(arguments), console.show_progress
    with open_source(arguments.file, arguments.encoding) as source, _session(arguments, settings) as session:
        if not arguments.dry_run:
            session.require_writable()
        plan = plan_import(session, source, request, progress)
        console.hide_progress()
        if plan.questions and _may_ask(arguments):
            answers = {question.column: _ask(question, console) for question in plan.questions}
            plan = plan_import(
                session, source, replace(request, types={**request.types, **answers}), progress
            )
        console.say(plan_text(plan))
        _notify(console, plan.notices)
        plan.require_settled()
        if not arguments.dry_run:
            _require_agreement(
                session.database,
                arguments,
                console,
                lambda: str(run_import(session, plan, progress, dry_run=True)),
            )
        result = run_import(session, plan, progress, dry_run=arguments.dry_run)
        _notify(console, result.notices)
        console.say(visible(str(result)))


def _ask(question: Question, console: Console) -> str:
    choices = {str(number): name for number, name in enumerate(question.meanings, 1)}
    listed = (f"  {number}  {question.meanings[name]} ({name})" for number, name in choices.items())
    console.say(visible_lines("\n".join([str(question), *listed])))
    while True:
        print(f"Which is it? [{'/'.join(choices)}] ", end="", file=sys.stderr, flush=True)
        if not (answer := sys.stdin.buffer.readline()):
            raise StatementError("There was no answer, so nothing was imported.")
        if name := choices.get(answer.decode(errors="replace").strip()):
            return name


def _dump(arguments: Namespace, settings: Settings, console: Console) -> None:
    def show(piece: bytes) -> None:
        with console.undisturbed():
            print(visible_lines(piece.decode()), end="", flush=True)

    with _session(arguments, settings) as session:
        write = show if sys.stdout.isatty() else sys.stdout.buffer.write
        notices = dump(session, arguments.format, write, console.show_progress)
        sys.stdout.flush()  # here, so that a full disk is a failure
        _notify(console, notices)


def _restore(arguments: Namespace, settings: Settings, console: Console) -> None:
    """It needs no session, which could not be opened on a graph that is missing."""
    with opening.database_at(arguments.dsn, settings, arguments.engine) as database:
        options = _options(arguments).with_defaults(database.named)
        if options.read_only:
            raise StatementError("A restore is a write, and the connection is read-only.")

        def open_engine() -> Engine:
            engine = database.open_engine(time_limit=options.timeout)
            options.apply_limits(engine)
            return engine

        with closing(EngineSlot(open_engine)) as slot:
            graphs = with_password(database, lambda: slot.call(lambda engine: engine.graphs()))
            graph = options.graph or (graphs[0] if len(graphs) == 1 else DEFAULT_GRAPH)
            slot.call(lambda engine: require_empty(engine, graph))
            console.show_progress("Reading the dump")
            with open_source(arguments.file) as source:
                found = Dump(source, console.show_progress, dict(arguments.convert))
                nodes, relationships = (counted(total, kind[:-1]) for kind, total in found.totals.items())
                what = f"{nodes} and {relationships} into the graph '{graph}'"
                _require_agreement(database, arguments, console, lambda: f"Would restore {what}.")
                if found.is_apoc:
                    _notify(console, [_ABOUT_APOC])
                with slot.engine() as engine:
                    restore(
                        engine,
                        graph,
                        found,
                        console.show_progress,
                        lambda notice: _notify(console, [notice]),
                        indexes=not arguments.no_indexes,
                    )
        console.say(visible(f"Restored {what}."))


_ABOUT_APOC = (
    "APOC's export has no indexes, has dates and times as strings, and does not mark its end: compare the "
    "counts with the source's."
)


def _options(arguments: Namespace) -> SessionOptions:
    read_only = arguments.command == "dump" or arguments.read_only
    return SessionOptions(
        graph=arguments.graph, read_only=read_only, timeout=arguments.timeout, role=arguments.role
    )


def _session(arguments: Namespace, settings: Settings) -> AbstractContextManager[Session]:
    may_ask = arguments.command == "import" and _may_ask(arguments) and not arguments.dry_run
    return opening.first_session(
        arguments.dsn, settings, _options(arguments), may_ask=may_ask, engine=arguments.engine
    )


def _may_ask(arguments: Namespace) -> bool:
    return arguments.file != "-" and sys.stdin.isatty() and sys.stderr.isatty()


def _require_agreement(
    database: Database, arguments: Namespace, console: Console, effect: Callable[[], str]
) -> None:
    if not database.protected_name or arguments.force:
        return
    console.say(visible(effect()))
    console.hide_progress()
    protected = f"The connection {database.protected_name} is protected."
    if not (_may_ask(arguments) and confirmed(f"{protected} Go on?")):
        raise NotAgreed(f"{protected} Nothing was written. To write without a yes, pass --force.")


def _notify(console: Console, notices: Iterable[str]) -> None:
    for notice in notices:
        console.say(visible(f"notice: {notice}"))
