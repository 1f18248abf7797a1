"""The contract that both engines keep. Nothing above `engines/` asks which one it has.

An engine works on one connection in autocommit, from one thread at a time. Its caller owns BEGIN, COMMIT and
savepoints, so any method may be called inside or outside a transaction, and a failure may abort one. Methods
raise only `OntoshellError`s. Spans count characters of the `text` passed in, which may hold comments and a
final `;`, but no EXPLAIN or PROFILE prefix.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from ontoshell.model.findings import Finding
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import RawPlan
from ontoshell.model.results import Check, Compiled, EngineVerdict, Explained, Result
from ontoshell.model.schema import Degree, Schema
from ontoshell.model.values import Parameters, Value
from ontoshell.postgres.connecting import Connection


@frozen
class EngineOptions:
    open_side_connection: Callable[[], Connection]  # for work that must not join the user's transaction
    stream_reads: bool = False  # on Ontological, run reads as compiled SQL, unaudited


@frozen
class RunOptions:
    import_folders: tuple[
        Path, ...
    ] = ()  # LOAD CSV reads only below these; relative names start at the first
    on_progress: Callable[[int, int], None] | None = None  # bytes of a CSV file read, and its size


@frozen
class IndexDefinition:
    cypher: str  # what the user runs
    sql: tuple[str, ...]  # plain CREATE INDEX statements of the same effect, for HypoPG


class Engine(Protocol):
    name: str  # "built-in" or "Ontological"
    exact_expressions: bool  # whether `RETURN expression` always means what openCypher says
    connection: Connection

    @property
    def unaudited(self) -> bool:
        """Whether reads bypass an audit that this engine would normally keep."""

    def check(self, text: str) -> Check:
        """Needs no graph, takes no locks, and reports a bad statement in `error` instead of raising."""

    def compile(self, graph: str, text: str, parameters: Parameters) -> Compiled:
        """Reads only. A missing parameter is an error, so pass None for it to get a guess."""

    def explain(self, graph: str, text: str, parameters: Parameters, *, analyze: bool = False) -> Explained:
        """Reads only. With `analyze` the read is run, with timing and buffers."""

    def estimate(self, graph: str, text: str) -> EngineVerdict | None:
        """The engine's own verdict on a read, if it has one. Never call it in a user's transaction."""

    def run(self, graph: str, text: str, parameters: Parameters, options: RunOptions | None = None) -> Result:
        """A read streams. A write is atomic and complete on return: closing its result never undoes it."""

    def findings(self, graph: str, text: str, parameters: Parameters) -> Sequence[Finding]:
        """Faults that only this engine has, for reads and writes. Cheap enough for every statement."""

    def describe_plan(self, graph: str, explained: Explained) -> Callable[[RawPlan], str | None]:
        """A function that words a node of this plan in Cypher, or gives None if it touches no graph data."""

    def graphs(self) -> Sequence[str]: ...

    def create_graph(self, name: str) -> None: ...

    def drop_graph(self, name: str) -> None: ...

    def schema(self, graph: str) -> Schema:
        """Stays cheap on a large graph, and changes nothing."""

    def degrees(self, graph: str) -> Sequence[Degree]: ...

    def file_lines(self, url: str, options: RunOptions) -> float | None:
        """About how many lines the file has that LOAD CSV would read. None if that can't be told."""

    def refresh_statistics(self, graph: str, label: str | None = None) -> None: ...

    def index_definition(self, graph: str, label: str, key: str) -> IndexDefinition: ...

    def apply_role(self, name: str) -> None:
        """Take on a role's limits for the rest of the connection."""

    def load(
        self,
        graph: str,
        nodes: Sequence[tuple[str, dict[str, Value]]],
        relationships: Sequence[tuple[int, str, int, dict[str, Value]]],
        on_progress: Callable[[int], None],
    ) -> None:
        """Fill a new graph quickly and atomically, and leave its statistics fresh.

        A node is (label, properties). A relationship is (start, type, end, properties), its ends being
        positions in `nodes`. `on_progress` gets the number of elements done so far.
        """

    def transaction_ended(self) -> None:
        """Called after the caller's COMMIT or ROLLBACK, for upkeep that had to wait for it."""

    def close(self) -> None:
        """Close side connections. The engine's own connection is its caller's to close."""
