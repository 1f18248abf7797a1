"""What sampling a statement shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ontoshell.cypher import syntax as s
from ontoshell.cypher.bindings import Binding
from ontoshell.model.assessment import Certainty
from ontoshell.model.findings import Span
from ontoshell.model.frozen import frozen
from ontoshell.tuning.estimation.effects import Effects
from ontoshell.tuning.figures import ASTRONOMICAL

StageKind = Literal["start", "hop", "filter", "unwind", "subquery", "projection"]


@frozen
class Stage:
    """One thing that a statement does to its rows, in the order that the sample took.

    `span` is that of the node or relationship pattern, the condition or the clause. A start or a hop includes
    the labels and the comparisons with constants of the element that it binds. The figures are totals over
    all the times that it runs. `variables` are those of its pattern that are bound after it.
    """

    kind: StageKind
    span: Span
    rows_before: float
    rows_after: float
    variables: frozenset[Binding] = frozenset()
    is_guess: bool = False

    @property
    def factor(self) -> float:
        """A filter's selectivity, or a hop's fan-out."""
        return self.rows_after / self.rows_before if self.rows_before else 1.0


@frozen
class Selectivity:
    """The share of a label's nodes, or of a type's relationships, that a condition on a start keeps."""

    element: s.NodePattern | s.RelationshipPattern
    binding: Binding
    condition: s.Expression
    share: float
    population: float
    by_index: bool = False


@dataclass(slots=True)
class Traversal:
    """A variable-length pattern or a shortest path. `levels` has the paths walked of 1, 2, … steps."""

    syntax: s.RelationshipPattern
    bounds: s.Length
    shortest: bool
    backwards: bool  # from the end that was written last
    starts: float
    levels: list[float]
    from_whole_label: bool = False  # then its other end would give as many paths
    from_wrong_end: bool = False

    def paths_up_to(self, depth: int | None) -> float:
        return min(ASTRONOMICAL, sum(self.levels[:depth]))

    @property
    def paths(self) -> float:
        return self.paths_up_to(None)


@frozen
class Sample:
    rows: float  # for a write, those that reach its first change
    certainty: Certainty
    low: float
    high: float
    work: float  # in rows of a simple join
    touched: float
    is_work_sure: bool  # nothing was guessed, and no sample ran dry
    needed: float  # the share of the rows that the last LIMIT takes
    stages: Sequence[Stage]
    selectivities: Sequence[Selectivity]
    traversals: Sequence[Traversal]
    effects: Effects
    for_each_record: bool  # the figures are for one row of a file whose size is unknown
    mass_loss: str | None = None
