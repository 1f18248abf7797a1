"""Opening the first session. Nothing is added to a database that is not embedded without a yes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ontoshell.cli.codes import require_known_codes
from ontoshell.cli.prompts import confirmed, with_password
from ontoshell.config.folders import demo_folder
from ontoshell.config.secrets import without_passwords
from ontoshell.config.settings import Settings
from ontoshell.model.errors import ConnectionFailed, StatementError, UsageError
from ontoshell.output.text import visible
from ontoshell.session.database import Database, NotInitialised
from ontoshell.session.options import SessionOptions
from ontoshell.session.session import Session


def database_at(dsn: str | None, settings: Settings, engine: str | None) -> Database:
    """Its upgrade shows progress, which for an embedded folder starts with the first connection."""
    database = Database(dsn, settings, engine)
    database.on_progress = lambda line: print(visible(line), file=sys.stderr)
    return database


@contextmanager
def first_session(
    dsn: str | None, settings: Settings, options: SessionOptions, *, may_ask: bool, engine: str | None = None
) -> Iterator[Session]:
    with database_at(dsn, settings, engine) as database:
        options_in_force = options.with_defaults(database.named)
        require_known_codes(options_in_force.allow)
        try:
            session = with_password(database, lambda: Session(database, options))
        except NotInitialised:
            question = f"{database.title} has no graph engine. Add the built-in engine's schema, ontoshell?"
            if options_in_force.read_only or not (may_ask and confirmed(question)):
                raise
            database.initialise()
            session = Session(database, options)
        finally:
            announce(database)  # Another engine may have the graph that was not found.
        is_left_alone = database.embedded or options_in_force.read_only or database.named.protected
        if options.interactive and may_ask and not is_left_alone:
            _offer_upgrade(session)
        yield session


@contextmanager
def demo_session(
    dsn: str | None, settings: Settings, options: SessionOptions, *, may_ask: bool, engine: str | None = None
) -> Iterator[Session]:
    from ontoshell.demo.loading import GRAPH, ensure_demo, has_demo
    from ontoshell.demo.starters import STARTER_PARAMETERS

    with database_at(f"embedded:{demo_folder()}" if dsn is None else dsn, settings, engine) as database:
        require_known_codes(options.with_defaults(database.named).allow)
        if not with_password(database, lambda: has_demo(database)):
            question = f"Add the sample graph '{GRAPH}' to {database.title}, and an engine if it has none?"
            if not database.embedded and not (may_ask and confirmed(question)):
                raise ConnectionFailed(
                    f"{database.title} has no graph '{GRAPH}', and it is added only after a yes. "
                    "Run `ontoshell demo DSN` on a terminal, or leave out the DSN."
                )
            ensure_demo(database)
        session = Session(database, replace(options, graph=options.graph or GRAPH))
        session.parameters.update(STARTER_PARAMETERS)
        yield session


def _offer_upgrade(session: Session) -> None:
    with session.working() as engine:
        offer = engine.upgrade and engine.upgrade.offer()
    if offer and confirmed(f"{offer} Upgrade {session.database.title}?"):
        session.database.upgrade()


def announce(database: Database) -> None:
    if database.notice:
        print(visible(database.notice), file=sys.stderr)


def assign_parameters(session: Session, files: Sequence[str], assignments: Sequence[str]) -> None:
    for path in files:
        from ontoshell.files.json_values import read_parameters

        try:
            session.parameters.update(read_parameters(path))
        except StatementError as error:
            raise UsageError(f"--params: {error.message}") from error
    for text in assignments:
        try:
            session.assign(text)
        except StatementError as error:
            raise UsageError(f"--param {without_passwords(text)}: {error.message}") from error
