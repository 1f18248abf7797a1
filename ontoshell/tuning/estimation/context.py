"""What the parts of a forecast share, and what they note on the way for the findings."""

from collections.abc import Callable
from dataclasses import dataclass, field

from ontoshell.cypher import syntax as s
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Parameters
from ontoshell.tuning.estimation.cardinality import Flow
from ontoshell.tuning.estimation.graph_shape import GraphShape
from ontoshell.tuning.estimation.probes import Probes
from ontoshell.tuning.estimation.selectivity import Selectivity
from ontoshell.tuning.estimation.skew_bound import Spread


@frozen
class Walk:
    """A variable-length pattern."""

    relationship: s.RelationshipPattern
    bounds: s.Length
    shortest: bool
    backwards: bool  # from the end that was written last
    starts: float
    paths_from_one: Callable[[int | None], float]  # for an upper bound
    needed: float = 1.0  # the share that a LIMIT lets it get to
    from_wrong_end: bool = False

    def paths_up_to(self, maximum: int | None) -> float:
        too_short = self.paths_from_one(self.bounds.minimum - 1)
        return self.starts * (too_short + (self.paths_from_one(maximum) - too_short) * self.needed)

    @property
    def paths(self) -> float:
        return self.paths_up_to(self.bounds.maximum)


@frozen
class Scan:
    """A pattern starts from this node. `shares` has the part of its label that each filter keeps."""

    node: s.NodePattern
    name: str
    shares: dict[s.Expression, float]


@dataclass(slots=True)
class Surroundings:
    text: str
    parameters: Parameters
    shape: GraphShape
    selectivity: Selectivity
    probes: Probes
    spread: Spread
    lists_paths: bool
    matches_per_row: Callable[[Flow, s.Expression], float]  # of a pattern or subquery in an expression
    writes: bool = False
    changes_existing: bool = False
    walks: list[Walk] = field(default_factory=list)
    scans: list[Scan] = field(default_factory=list)
    hops: int = 0
    touched: float = 0.0
