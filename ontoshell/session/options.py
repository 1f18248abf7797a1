"""What a session is opened with, and how that becomes the state of its connections."""

from dataclasses import replace
from math import ceil
from pathlib import Path

from ontoshell.config.settings import ConnectionSettings
from ontoshell.engines.protocol import Engine
from ontoshell.model.errors import StatementError, UsageError
from ontoshell.model.frozen import frozen
from ontoshell.model.loading import LoadOptions
from ontoshell.postgres.errors import translated_errors

_SECONDS_FOR_AN_ESTIMATE = 30
_LONGEST_TIMEOUT_MILLISECONDS = 2**31 - 1

# The engines, or the limits that the user asked for, rest on these.
_FIXED_SETTINGS = frozenset(
    {"client_encoding", "datestyle", "extra_float_digits", "intervalstyle", "role", "search_path"}
    | {"session_authorization", "session_replication_role", "standard_conforming_strings"}
)


@frozen
class SessionOptions:
    graph: str | None = None
    read_only: bool = False
    timeout: float | None = None  # seconds
    role: str | None = None
    force: bool = False
    allow: tuple[str, ...] = ()
    stream_reads: bool = False
    exact: bool = False
    import_folders: tuple[Path, ...] = ()  # named by the user, for LOAD CSV
    loading: LoadOptions = LoadOptions()
    interactive: bool = False  # a failure costs one statement, not the transaction, and hints are complete
    concurrent: bool = False  # sessions run side by side, so one may wait for another's lock

    @property
    def estimate_limits(self) -> dict[str, str]:
        """An estimate gives up on a lock after a second, and on anything else at the timeout, if longer."""
        seconds = max(1, min(self.timeout or _SECONDS_FOR_AN_ESTIMATE, _SECONDS_FOR_AN_ESTIMATE))
        return {"lock_timeout": "1s", "statement_timeout": str(ceil(seconds * 1000))}

    def with_defaults(self, named: ConnectionSettings) -> "SessionOptions":
        return replace(
            self,
            graph=self.graph or named.graph,
            read_only=self.read_only or named.read_only,
            timeout=named.timeout if self.timeout is None else self.timeout,
            role=self.role or named.role,
            allow=(*self.allow, *named.allow),
            loading=replace(self.loading, hosts=(*self.loading.hosts, *named.allow_hosts)),
            stream_reads=self.stream_reads or named.stream_reads,
            exact=self.exact or named.exact,
        )

    def apply_limits(self, engine: Engine) -> None:
        """Where a role and the options disagree, the stricter wins."""
        connection = engine.connection
        if self.role:
            try:
                engine.apply_role(self.role)
            except StatementError as error:
                raise UsageError(error.message) from error
        limits = {"default_transaction_read_only": "on"} if self.read_only else {}
        if self.timeout:
            milliseconds = min(min(self.timeout, connection.timeout) * 1000, _LONGEST_TIMEOUT_MILLISECONDS)
            limits["statement_timeout"] = str(ceil(round(milliseconds, 6)) or 1)
        with translated_errors(connection):
            connection.configure(limits)

    def require_settable(self, name: str) -> None:
        is_limit = name == "statement_timeout" and bool(self.timeout or self.role)
        if is_limit or name in _FIXED_SETTINGS or name.startswith(("transaction_", "default_transaction_")):
            raise StatementError(f"{name} can't be changed: this session's engine or limits rest on it.")
