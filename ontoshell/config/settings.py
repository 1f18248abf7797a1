"""The settings file: which keys it has, and their defaults."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, field
from pathlib import Path

from ontoshell.config import ENGINE_KEYS
from ontoshell.config.folders import settings_file
from ontoshell.config.tables import Table, read_table
from ontoshell.config.themes import theme_names
from ontoshell.model.assessment import Thresholds
from ontoshell.model.errors import UsageError
from ontoshell.model.frozen import frozen
from ontoshell.model.spelling import nearest_or_all

_VERSION = 1
_EMBEDDED = "embedded:"


@frozen
class ConnectionSettings:
    dsn: str = field(repr=False)
    graph: str | None = None
    allow: tuple[str, ...] = ()  # codes of findings that never hold a statement back here
    stream_reads: bool = False
    read_only: bool = False
    timeout: float | None = None  # seconds
    role: str | None = None
    sample: bool = True  # estimates may read the graph's data
    engine: str | None = None
    protected: bool = False  # each write needs a yes to its true counters
    exact: bool = False  # sessions start in exact mode
    allow_hosts: tuple[str, ...] = ()  # whose web addresses LOAD CSV may read


@frozen
class Settings:
    default_connection: str | None = None  # a key of `connections`
    connections: Mapping[str, ConnectionSettings] = field(default_factory=dict)
    thresholds: Thresholds = field(default_factory=Thresholds)
    theme: str = "dark"
    keys: Mapping[str, str] = field(default_factory=dict)  # a binding's id, and its keys joined by commas
    captions: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict
    )  # the keys that name a label's nodes
    editing_mode: str = "emacs"
    row_cap: int = 100_000
    stream_reads: bool = False

    def connection(self, name: str) -> ConnectionSettings:
        if name in self.connections:
            return self.connections[name]
        remedy = (
            nearest_or_all(name, self.connections) if self.connections else f"add [connections.{name}] to it."
        )
        raise UsageError(f"{settings_file()} has no connection named '{name}'; {remedy}")


def load_settings(path: Path | None = None) -> Settings:
    path = path or settings_file()
    defaults = Settings()
    try:
        path.stat()
    except OSError:
        return defaults
    file = read_table(path, version=_VERSION)
    file.allow_only("version", *asdict(defaults))
    named = file.table("connections")
    connections = {name: _connection(named.table(name), path.parent) for name in named}
    return Settings(
        default_connection=_default_connection(file, connections),
        connections=connections,
        thresholds=_thresholds(file.table("thresholds")),
        theme=file.choice("theme", theme_names(), defaults.theme),
        keys=dict(_keys(file.table("keys"))),
        captions={label: file.table("captions").texts(label) for label in file.table("captions")},
        editing_mode=file.choice("editing_mode", ("emacs", "vi"), defaults.editing_mode),
        row_cap=file.count("row_cap", defaults.row_cap),
        stream_reads=file.flag("stream_reads"),
    )


def anchored_dsn(dsn: str, folder: Path) -> str:
    """A relative `embedded:DIR` in a file means the same server from wherever the command is run."""
    if not dsn.startswith(_EMBEDDED) or dsn == _EMBEDDED:
        return dsn
    return f"{_EMBEDDED}{folder / Path(dsn.removeprefix(_EMBEDDED)).expanduser()}"


def _default_connection(file: Table, connections: Mapping[str, ConnectionSettings]) -> str | None:
    if (written := file.get("default_connection", str)) is None:
        return None
    name = written.removeprefix("@")
    if name and name not in connections:
        file.refuse("default_connection", f"must name a connection, and there is no [connections.{name}].")
    return name


def _connection(table: Table, folder: Path) -> ConnectionSettings:
    table.allow_only(*asdict(ConnectionSettings("")))
    return ConnectionSettings(
        dsn=anchored_dsn(table.require("dsn", str), folder),
        graph=table.get("graph", str),
        allow=table.texts("allow"),
        stream_reads=table.flag("stream_reads"),
        read_only=table.flag("read_only"),
        timeout=table.duration("timeout"),
        role=table.get("role", str),
        sample=table.get("sample", bool) is not False,
        engine=table.choice("engine", ENGINE_KEYS, "") or None,
        protected=table.flag("protected"),
        exact=table.flag("exact"),
        allow_hosts=table.texts("allow_hosts"),
    )


def _thresholds(table: Table) -> Thresholds:
    defaults = asdict(Thresholds())
    table.allow_only(*defaults)
    counts = {name: table.count(name, default, least=0) for name, default in defaults.items() if default}
    return Thresholds(**counts, seconds=table.number("seconds", 0) if "seconds" in table.values else None)


def _keys(table: Table, prefix: str = "") -> Iterator[tuple[str, str]]:
    for name in table:
        if isinstance(table.values[name], dict):  # TOML nests an id that has a dot and no quotes
            yield from _keys(table.table(name), f"{prefix}{name}.")
        else:
            yield prefix + name, ",".join(table.texts(name)).lower().replace(" ", "")
