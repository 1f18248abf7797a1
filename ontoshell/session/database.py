"""Turning a DSN into a place where sessions connect."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar

from ontoshell.config.folders import embedded_folder
from ontoshell.config.settings import ConnectionSettings, Settings, anchored_dsn
from ontoshell.engines.protocol import Engine, EngineOptions
from ontoshell.engines.registry import (
    EngineFactory,
    engine_kind,
    find_engine,
    install_builtin,
    usable_engines,
)
from ontoshell.model.errors import ConnectionFailed, PasswordNeeded, UsageError
from ontoshell.postgres.connecting import Connection, as_conninfo, connect
from ontoshell.session.engine_slot import EngineSlot
from ontoshell.session.open_session import OpenSession

if TYPE_CHECKING:
    from ontoshell.postgres.embedded import EmbeddedServer

DEFAULT_GRAPH = "default"

T = TypeVar("T")

_EMBEDDED = "embedded:"
_LIBPQ_DEFAULTS = ("PGHOST", "PGDATABASE", "PGSERVICE")
_LIBPQ_DETAILS = ("PGHOSTADDR", "PGPORT")
# Whatever the server's defaults: the engines' locking needs this level, and floats all their digits.
_BASE_SETTINGS = {"default_transaction_isolation": "read committed", "extra_float_digits": "1"}


class NotInitialised(ConnectionFailed):
    """The database has no engine. `Database.initialise` adds the built-in one, once the user agrees."""


class Database:
    """Shared by a process's sessions. Use it as a context manager: leaving closes them all.

    Nothing connects until a session opens.
    """

    def __init__(self, dsn: str | None, settings: Settings, engine: str | None = None) -> None:
        self.settings = settings
        self._password: str | None = None
        self.title = ""  # where it is, never with a password; known once connected
        self.identity = ""  # the same, but telling any two databases apart
        self.sessions: list[OpenSession] = []
        self._family = [self]  # shared with those that were opened beside it
        self.named = _look_up(dsn, settings)
        self._server = _embedded_server(self.named.dsn)
        self._conninfo = as_conninfo(self.named.dsn)
        self.notice = _fallback_notice(settings) if dsn is None and self.embedded else ""
        self.on_progress: Callable[[str], None] = lambda _: None  # takes the lines of an upgrade
        self._engine_key = engine or self.named.engine
        self._engine_factory: EngineFactory | None = None
        self._starting = threading.Lock()
        # Answers what takes no locks, so that it never queues behind an estimate or a query.
        self.watcher = EngineSlot(self.open_engine)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def name(self) -> str:
        """Its name in the settings, if it has one."""
        return next((name for name, each in self.settings.connections.items() if each is self.named), "")

    @property
    def short_name(self) -> str:
        """Its name, or else that of its database or folder."""
        return self.name or self.title.rpartition("/")[2].removeprefix(_EMBEDDED)

    @property
    def protected_name(self) -> str:
        """The name of a protected connection, for front ends to show as a warning. Empty for any other."""
        return self.name if self.named.protected else ""

    @property
    def all_sessions(self) -> list[OpenSession]:
        """Its own, and those of the databases beside it."""
        return [session for database in self._family for session in database.sessions]

    @property
    def has_company(self) -> bool:
        """Whether sessions are open on another database too."""
        return len(self.all_sessions) > len(self.sessions)

    def beside(self, dsn: str, folder: Path | None = None, engine: str | None = None) -> Database:
        """Another database of this process, closed with the first. A relative one starts at `folder`."""
        dsn = anchored_dsn(dsn, folder or Path.cwd())
        named = _look_up(dsn, self.settings)
        for database in (each for each in self._family if engine in (None, each._engine_key)):
            if database.named is named or (database.named == named and not database.name and dsn[0] != "@"):
                return database
        database = Database(dsn, self.settings, engine)
        database._family = self._family
        self._family.append(database)
        return database

    @property
    def embedded(self) -> bool:
        return self._server is not None

    def connect(self, time_limit: float | None = None) -> Connection:
        """`time_limit` is how many seconds the connection waits for any answer."""
        if self._server:
            with self._starting:
                self._server.ensure_running()
            connection = connect(
                self._server.conninfo, settings=_BASE_SETTINGS, time_limit=time_limit, use_environment=False
            )
            self.title = f"{_EMBEDDED}{self._server.folder.name}"
            self.identity = f"{_EMBEDDED}{self._server.folder}"
        else:
            connection = connect(
                self._conninfo, self._password, settings=_BASE_SETTINGS, time_limit=time_limit
            )
            info = connection.info
            self.title = f"{info.user}@{'local' if info.host.startswith('/') else info.host}/{info.dbname}"
            self.identity = self.identity or f"{info.user}@{info.host}:{info.port}/{info.dbname}"
        return connection

    def with_password(self, first_use: Callable[[], T], ask: Callable[[], str | None]) -> T:
        """If the server wants a password, `first_use` is repeated with the answer, unless that is None."""
        try:
            return first_use()
        except PasswordNeeded:
            self._password = ask()
            if self._password is None:
                raise
            return first_use()

    def open_engine(self, *, stream_reads: bool = False, time_limit: float | None = None) -> Engine:
        """An engine on a new connection, which the caller closes."""
        connection = self.connect(time_limit)
        try:
            is_first = self._engine_factory is None
            self._engine_factory = self._engine_factory or self._find_engine(connection)
            options = EngineOptions(lambda: self.connect(time_limit), stream_reads)
            engine = self._engine_factory(connection, options)
            if is_first and self.embedded and engine.upgrade:
                engine.upgrade.run(self.on_progress)
            return engine
        except BaseException:
            connection.close()
            raise

    def install_engine(self) -> None:
        """Add the built-in engine's schema, unless the database has an engine or another was asked for."""
        with self.connect() as connection:
            if self._engine_key in (None, "builtin") and find_engine(connection, self._engine_key) is None:
                install_builtin(connection)

    def initialise(self, *, any_graph: bool = False) -> str:
        """Make sure that there is an engine, and the graph "default" or any. Gives the engine's name."""
        self.install_engine()
        with self.watcher.engine() as engine:
            graphs = engine.graphs()
            if not (DEFAULT_GRAPH in graphs or (any_graph and graphs)):
                engine.create_graph(DEFAULT_GRAPH)
            return engine.name

    def install_exact_functions(self) -> None:
        """The built-in engine has them already."""
        from ontoshell.engines.exact.functions import install_functions

        with self.watcher.engine() as engine:
            if engine.exact is not engine:
                install_functions(engine.connection)

    def upgrade(self) -> None:
        """Bring the graphs to the newest storage format. An embedded server's are brought there unasked."""
        with self.watcher.engine() as engine:
            if engine.upgrade:
                engine.upgrade.run(self.on_progress)

    def close(self) -> None:
        if self._family[0] is self:
            for other in self._family[1:]:
                other.close()
        elif self in self._family:
            self._family.remove(self)
        for session in list(self.sessions):
            session.close()
        self.watcher.close()
        if self._server:
            self._server.leave()

    def _find_engine(self, connection: Connection) -> EngineFactory:
        key = self._engine_key
        if kind := find_engine(connection, key):
            for other in () if key or self.embedded else usable_engines(connection, after=kind):
                self.notice = self.notice or f"Using {kind.title}."
                self.notice += f" This database also has {other.title}: --engine {other.key} opens that."
            self._engine_key = kind.key
            return kind.open
        if self.embedded and key in (None, "builtin"):
            install_builtin(connection)
            return engine_kind("builtin").open
        if key is None:
            raise NotInitialised(
                f"{self.title} has neither Ontological, Apache AGE nor the built-in engine's schema. "
                "Run `ontoshell init DSN` to add the schema."
            )
        message = f"{self.title} does not have {engine_kind(key).needs}."
        if others := " or ".join(f"--engine {kind.key}" for kind in usable_engines(connection)):
            message += f" It opens with {others}."
        if key == "builtin":
            remedy = "Run `ontoshell init DSN --engine builtin` to add the schema."
            raise (ConnectionFailed if others else NotInitialised)(f"{message} {remedy}")
        raise ConnectionFailed(message)


def _look_up(dsn: str | None, settings: Settings) -> ConnectionSettings:
    if dsn is None and settings.default_connection:
        return settings.connection(settings.default_connection)
    if dsn is None:
        from_libpq = any(os.environ.get(name) for name in _LIBPQ_DEFAULTS)
        return ConnectionSettings("" if from_libpq else f"{_EMBEDDED}{embedded_folder()}")
    if dsn.startswith("@"):
        return settings.connection(dsn[1:])
    return ConnectionSettings(dsn)


def _fallback_notice(settings: Settings) -> str:
    """For a user who gave no DSN, and may believe that something else has named a server."""
    if settings.default_connection:
        return ""
    if settings.default_connection == "":
        cause = "default_connection is empty in the settings"
    elif name := next((name for name in _LIBPQ_DETAILS if os.environ.get(name)), None):
        cause = f"{name} is set, but none of {', '.join(_LIBPQ_DEFAULTS)}"
    else:
        return ""
    return f"Using the embedded server in {embedded_folder()}: {cause}. Give a DSN to connect elsewhere."


def _embedded_server(dsn: str) -> EmbeddedServer | None:
    if not dsn.startswith(_EMBEDDED):
        return None
    if dsn == _EMBEDDED:
        raise UsageError("embedded: needs a folder, as in embedded:./graphs.")
    from ontoshell.postgres.embedded import EmbeddedServer

    return EmbeddedServer(Path(dsn.removeprefix(_EMBEDDED)))
