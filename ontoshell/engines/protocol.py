"""The contract that every engine keeps. Nothing above `engines/` asks which one it has.

`Engine`'s abstract methods are the core. What only some engines can do is an optional part: an attribute that
is None where it is lacking. Fixed facts about an engine are its `Capabilities`.

An engine works on one connection in autocommit, from one thread at a time. Its caller owns BEGIN, COMMIT and
savepoints, so any method may be called inside or outside a transaction, and a failure may abort one. Methods
raise only `OntoshellError`s. Spans count characters of the `text` passed in, which may hold comments and a
final `;`, but no EXPLAIN or PROFILE prefix.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.model.findings import Finding
from ontoshell.model.frozen import frozen
from ontoshell.model.languages import Language
from ontoshell.model.loading import LoadOptions
from ontoshell.model.plans import PlanStep, RawPlan
from ontoshell.model.results import Check, Compiled, EngineVerdict, Explained, Result
from ontoshell.model.schema import Schema
from ontoshell.model.values import Parameters
from ontoshell.model.write_limits import WriteLimits
from ontoshell.postgres.connecting import Connection
from ontoshell.store.reading import ReadStore

if TYPE_CHECKING:  # a plain read needs none of these
    from ontoshell.model.changes import ChangeSet
    from ontoshell.model.records import AgentRole, AuditOrder, AuditReport, Nearest, Past, Version
    from ontoshell.store.loading import NewNodes, NewRelationships
    from ontoshell.store.writing import WriteStore


@frozen
class Capabilities:
    exact_expressions: bool  # `RETURN expression` always means what openCypher says
    several_labels: bool  # a node may have any set of labels, and not just one with its supertypes
    unlabelled_nodes: bool
    mixed_property_types: bool  # one label's property may be a number here and a string there
    composite_indexes: bool = True  # an index on several keys is one index, and not one on each
    seeks_prefixes_and_lists: bool = True  # an index serves STARTS WITH, and IN a list that isn't written out
    seeks_equal_relationships: bool = False  # an index serves `r.k = v` where an extension runs the Cypher
    search_indexes: bool = False  # it holds our vector, full-text and TEXT indexes
    dialect: str = ""  # the folder in `grammar/` that has its own functions and procedures


@frozen
class EngineOptions:
    open_side_connection: Callable[[], Connection]  # for work that must not join the user's transaction
    stream_reads: bool = False  # where the engine audits reads, stream them unaudited


@frozen
class RunOptions:
    import_folders: tuple[
        Path, ...
    ] = ()  # LOAD CSV reads only below these; relative names start at the first
    on_progress: Callable[[int, int], None] | None = None  # bytes of a CSV file read, and its size
    limits: WriteLimits = WriteLimits()  # an engine may stop a write early by them
    ends_transaction: bool = False  # the caller's transaction ends next, so upkeep should wait for that
    loading: LoadOptions = LoadOptions()


@frozen
class IndexDefinition:
    cypher: str  # what the user runs
    sql: tuple[str, ...]  # plain CREATE INDEX statements of the same effect, for HypoPG


class Statements(Protocol):
    """The part of `Engine` that depends on the query language."""

    def check(self, text: str) -> Check: ...

    def explain(
        self, graph: str, text: str, parameters: Parameters, *, analyze: bool = False
    ) -> Explained: ...

    def describe_plan(self, graph: str, explained: Explained) -> Callable[[RawPlan], PlanStep | None]: ...

    def run(
        self, graph: str, text: str, parameters: Parameters, options: RunOptions | None = None
    ) -> Result: ...

    def findings(self, graph: str, text: str, parameters: Parameters) -> Sequence[Finding]: ...


class Advisor(Protocol):
    """An optional part: the engine has its own opinion of a read."""

    def verdict(self, graph: str, text: str) -> EngineVerdict | None:
        """None if it has none of this one. Never call it in a user's transaction, which it may abort."""


class CsvFiles(Protocol):
    """An optional part: the engine runs LOAD CSV."""

    def count_lines(self, url: str, options: RunOptions) -> float | None:
        """About how many lines the file has. None if that can't be told."""


class Recorder(Protocol):
    """An optional part: the engine can tell which elements a write really changed, and how."""

    def obstacle(self) -> str:
        """Why no write of this connection can be recorded, in the words of a `gap`. Empty if all can."""

    def record(self, graph: str, write: Callable[[], Result]) -> tuple[Result, ChangeSet]:
        """Call it in a transaction. `write` runs one statement on this engine."""


class StorageUpgrade(Protocol):
    """An optional part: the engine's graphs may be in an older format. Call it outside a transaction."""

    def offer(self) -> str:
        """What an upgrade gains and costs. Empty if there is none that this session could make."""

    def run(self, report: Callable[[str], None]) -> None:
        """Makes or finishes the upgrade, if need be. `report` takes lines of progress."""


class Wrapper(Protocol):
    """An optional part: applications send the engine its Cypher inside SQL."""

    def wrapped(self, graph: str, text: str, parameters: Parameters) -> str:
        """That SQL, with a placeholder for the parameters."""

    def unwrapping(self, graph: str, text: str) -> StatementError | None:
        """For text that failed its check: a better error, if it is such SQL. It needs no connection."""


class ElementHistory(Protocol):
    """An optional part: the engine keeps past versions of nodes and relationships."""

    def versions(self, graph: str, element: int, most: int) -> Past:
        """The latest ones."""

    def version_at(self, graph: str, element: int, time: str) -> Version | None:
        """The last one up to then. None if it was not created yet, and an error if that can't be told."""


class Similarity(Protocol):
    """An optional part: the engine keeps embeddings."""

    def nearest(self, graph: str, element: int, key: str | None, most: int) -> Nearest:
        """Without a `key`, by the first embedding that the element has."""


class AuditLog(Protocol):
    """An optional part: the engine logs the statements of all its clients."""

    def statements(self, graph: str, order: AuditOrder, most: int) -> AuditReport: ...


class AgentRoles(Protocol):
    """An optional part: `apply_role` takes roles of the engine's own."""

    def roles(self) -> Sequence[AgentRole]: ...


class Engine(ABC):
    name: str  # for people, as in "built-in"
    capabilities: Capabilities
    connection: Connection  # for `engines/`, and for whoever opened it and owns its transactions

    advisor: Advisor | None = None
    csv_files: CsvFiles | None = None
    commits_batches = False  # whether IN TRANSACTIONS can commit, where no transaction is open
    recorder: Recorder | None = None
    upgrade: StorageUpgrade | None = None
    wrapper: Wrapper | None = None
    keeps_audit = False  # whether it logs the statements that it runs
    _exact: Engine | None = None

    # These optional parts are properties, so that their code is loaded only when they are asked for.

    @property
    def history(self) -> ElementHistory | None:
        return None

    @property
    def similarity(self) -> Similarity | None:
        return None

    @property
    def audit_log(self) -> AuditLog | None:
        return None

    @property
    def agent_roles(self) -> AgentRoles | None:
        return None

    # Statements

    @abstractmethod
    def check(self, text: str) -> Check:
        """Needs no graph, takes no locks, and reports a bad statement in `error` instead of raising."""

    @abstractmethod
    def compile(self, graph: str, text: str, parameters: Parameters) -> Compiled:
        """Reads only. A missing parameter is an error, so pass None for it to get a guess."""

    @abstractmethod
    def explain(self, graph: str, text: str, parameters: Parameters, *, analyze: bool = False) -> Explained:
        """Reads only. With `analyze` the read is run, with timing and buffers."""

    @abstractmethod
    def describe_plan(self, graph: str, explained: Explained) -> Callable[[RawPlan], PlanStep | None]:
        """A function that says what a node of this plan does in the graph, or None if it touches none."""

    @abstractmethod
    def run(self, graph: str, text: str, parameters: Parameters, options: RunOptions | None = None) -> Result:
        """A read streams. A write is atomic and complete on return: closing its result never undoes it."""

    def speaking(self, language: Language) -> Statements:
        if language is not Language.CYPHER:
            raise Unsupported(f"The {self.name} engine has no {language.display_name}. Only Ontological has.")
        return self

    @property
    def exact(self) -> Engine:
        """Exact mode: our compiler and writer over this engine's stores, on the same connection.

        It is the engine itself if that runs our compiler anyway.
        """
        if self._exact is None:
            from ontoshell.engines.exact.engine import ExactEngine

            self._exact = ExactEngine(self)
        return self._exact

    # Graphs

    @abstractmethod
    def graphs(self) -> Sequence[str]: ...

    @abstractmethod
    def create_graph(self, name: str) -> None: ...

    @abstractmethod
    def drop_graph(self, name: str) -> None: ...

    @abstractmethod
    def schema(self, graph: str, only: Collection[str] | None = None) -> Schema:
        """Stays cheap on a large graph, and changes nothing.

        With `only`, the other labels and types may have no more than a name and PostgreSQL's own count.
        """

    @abstractmethod
    def store(self, graph: str) -> ReadStore:
        """The graph's tables as they are now. Reading through it needs no right but SELECT."""

    @abstractmethod
    def refresh_statistics(self, graph: str, label: str | None = None) -> None: ...

    @abstractmethod
    def index_definition(self, graph: str, label: str, key: str) -> IndexDefinition: ...

    @abstractmethod
    def writing(self, graph: str) -> AbstractContextManager[WriteStore]:
        """The graph's writing store, for one atomic block that leaves its statistics fresh."""

    def load(
        self, graph: str, nodes: NewNodes, relationships: NewRelationships, on_progress: Callable[[int], None]
    ) -> None:
        """A short way to `store.loading.load`."""
        from ontoshell.store.loading import load

        with self.writing(graph) as store:
            load(store, nodes, relationships, on_progress)

    @abstractmethod
    def apply_role(self, name: str) -> None:
        """Take on a role's limits for the rest of the connection."""

    # An engine overrides these only if it has something to say or do.

    @property
    def unaudited(self) -> bool:
        """Whether reads now bypass an audit that this engine would normally keep."""
        return False

    def audit(self, graph: str, text: str, rows: int, seconds: float) -> None:
        """Put a write that exact mode has run into the engine's audit log, in the write's transaction."""
        return

    def enforces_limits(self, text: str) -> bool:
        """Whether this write deletes nothing, and is certain to be stopped exactly at its `limits`."""
        return False

    def findings(self, graph: str, text: str, parameters: Parameters) -> Sequence[Finding]:
        """Faults that only this engine has, for reads and writes. Cheap enough for every statement."""
        return ()

    def transaction_ended(self) -> None:
        """Called after the caller's COMMIT or ROLLBACK, for upkeep that had to wait for it."""
        return

    def close(self) -> None:
        """Close side connections. The engine's own connection is its caller's to close."""
        return
