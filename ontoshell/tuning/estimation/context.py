"""What the parts of one sampling share: the reader, the random numbers, and what has been noted so far."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from random import Random
from typing import Any

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.cypher.resolved import Resolved
from ontoshell.engines.sampling.reader import GraphReader
from ontoshell.model.findings import Span
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.rows import Choice, Picks, Rows, pick
from ontoshell.tuning.estimation.sample import Selectivity, Stage, StageKind, Traversal

SIZE = 1200  # rows that are carried from one stage to the next
_FEWEST = 40
_ROWS_HANDLED = 150_000  # by then the sample has shrunk to the fewest
_STAND_INS = 100


@dataclass(slots=True)
class Notes:
    work: float = 0.0
    touched: float = 0.0
    stages: list[Stage] = field(default_factory=list)
    selectivities: list[Selectivity] = field(default_factory=list)
    traversals: list[Traversal] = field(default_factory=list)


@dataclass(slots=True)
class Context:
    resolved: Resolved
    parameters: Parameters
    reader: GraphReader
    nested_values: Callable[[s.Expression, Rows], list[Any]]  # of a pattern or a subquery
    constants: Mapping[int, Any]  # what the engine has computed, by the expression's id
    lists_paths: bool = True
    walks_forwards: bool = False  # variable-length patterns are taken from the end that was written first
    random: Random = field(default_factory=lambda: Random(0))
    notes: Notes = field(default_factory=Notes)
    depth: int = 0  # of subqueries
    handled: int = 0
    is_partial: bool = False  # some rows stand for others
    is_inexact: bool = False  # and what they stand for was judged by them
    doubt: float = 1.0  # a factor of error that the batches don't show
    ran_dry: bool = False
    guesses: int = 0

    @property
    def size(self) -> int:
        """It shrinks as the budget runs low, so that a long statement is sampled to its end."""
        left = min(self.reader.budget.left or 1.0, 1 - self.handled / _ROWS_HANDLED)
        return max(_FEWEST, int(SIZE * min(1.0, 2 * left)))

    @property
    def frontier(self) -> int:
        """The most nodes whose relationships are read at once."""
        return self.size // 4

    def pick(self, rows: Rows, choices: Sequence[Choice], size: int | None = None) -> Picks:
        picks = pick(rows, choices, size or self.size, self.random)
        self.is_partial |= not picks.is_all
        self.handled += len(picks.rows) + len(choices) // 4
        return picks

    def thinned(self, rows: Rows, size: int) -> Rows:
        return (
            rows
            if len(rows) <= size
            else self.pick(rows, [Choice(at, 1) for at in range(len(rows))], size).rows
        )

    def observe(self) -> None:
        """The number of rows now depends on what the rows hold."""
        self.is_inexact |= self.is_partial

    def unless_dry(self, before: Rows, after: Rows, share: Callable[[], float] = lambda: 1.0) -> Rows:
        """A sample that runs dry shows only that few rows are left. Some from `before` stand in for them."""
        self.observe()
        if after or not before or not self.is_partial or self.depth:
            return after
        self.ran_dry = True
        return self.thinned(before, _STAND_INS).scaled(min(share(), 0.5 / len(before)))

    def note(
        self, kind: StageKind, span: Span, before: float, after: Rows, variables: Collection[Binding] = ()
    ) -> None:
        is_guess = bool(self.guesses) or self.ran_dry
        self.notes.stages.append(Stage(kind, span, before, after.total, frozenset(variables), is_guess))

    @contextmanager
    def nested(self) -> Iterator[None]:
        self.depth += 1
        try:
            yield
        finally:
            self.depth -= 1

    @contextmanager
    def unnoted(self) -> Iterator[None]:
        """For what the sample does for its own sake, and the statement would not."""
        notes, self.notes = self.notes, Notes()
        try:
            yield
        finally:
            self.notes = notes
