"""What the operations of an engine give back."""

from __future__ import annotations

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import field

from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Finding, Span
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import RawPlan
from ontoshell.model.values import Row


@frozen
class Check:
    clauses: tuple[str, ...] = ()  # "MATCH", "RETURN", …
    write: bool = False
    error: StatementError | None = None
    later_errors: tuple[StatementError, ...] = ()  # further faults that show in the text alone

    @property
    def ok(self) -> bool:
        return self.error is None


@frozen
class Compiled:
    """A read as one SQL statement. `arguments` are the texts bound to `$1`, `$2`, …, each cast in `sql`.

    `aliases` is the engine's own note on what the SQL's names stand for, for `describe_plan`.
    """

    sql: str
    arguments: tuple[str | None, ...]
    columns: tuple[str, ...]
    aliases: Mapping[str, str] = field(default_factory=dict)
    lists_paths: bool = True  # false if every variable-length pattern is answered by reachability
    spans: Mapping[str, Span] = field(default_factory=dict)  # of the pattern element that an alias reads
    must_bind: bool = False  # the SQL fails if an argument is written in the place of its placeholder


@frozen
class Explained:
    compiled: Compiled
    plan: RawPlan


@frozen
class EngineVerdict:
    """An engine's own opinion of a read, under our codes. It objects if a finding is a warning."""

    findings: tuple[Finding, ...]
    estimated_rows: float
    estimated_cost: float


class Result:
    """Columns, then rows in batches as they arrive. Read it once, and close it.

    `counters` has Ontological's keys (`nodes-created`, `properties-set`, …), without zeros.
    """

    def __init__(
        self,
        columns: Sequence[str] = (),
        batches: Iterable[Sequence[Row]] = (),
        counters: Mapping[str, int] | None = None,
        notices: Sequence[str] = (),
    ) -> None:
        self.columns = tuple(columns)
        self.batches: Iterator[Sequence[Row]] = iter(batches)
        self.counters = dict(counters or {})
        self.notices = list(notices)

    def __iter__(self) -> Iterator[Row]:
        for batch in self.batches:
            yield from batch

    def close(self) -> None:
        """End the statement, even if rows are left."""
        if isinstance(self.batches, Generator):
            self.batches.close()

    def __enter__(self) -> Result:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
