"""Everything known about a statement before it runs."""

from enum import StrEnum

from ontoshell.model.findings import Finding, Severity
from ontoshell.model.frozen import frozen
from ontoshell.model.plans import PlanNode
from ontoshell.model.results import Check, Explained


@frozen
class Thresholds:
    rows: int = 1_000_000
    cost: int = 1_000_000
    rows_without_limit: int = 10_000  # only a hint
    changed: int = 10_000
    created: int = 1_000_000
    seconds: float | None = None  # unset, it is 10 for a person, and only a hint for a script


class Certainty(StrEnum):
    EXACT = "exact"  # the sample held every row that decides the figure
    RANGE = "range"
    GUESS = "guess"  # something could not be read or computed


@frozen
class Assessment:
    """Figures are None where there is nothing to estimate. A write's are those of its reading part.

    An error met while compiling or planning is in `check.error`, like a syntax error.
    """

    text: str
    check: Check
    findings: tuple[Finding, ...] = ()
    estimated_rows: float | None = None
    planner_rows: float | None = None  # set when `estimated_rows` reads differently
    estimated_cost: float | None = None
    rows_touched: float | None = None
    seconds: tuple[float, float] | None = None  # a range
    effects: tuple[str, ...] = ()  # "about 4,200 nodes deleted"
    missing_parameters: tuple[str, ...] = ()  # these make the figures a guess
    explained: Explained | None = None
    plan: PlanNode | None = None
    certainty: Certainty | None = None  # of `estimated_rows`
    rows_range: tuple[float, float] | None = None  # if that is RANGE
    work: float | None = None  # in rows of a simple join, which `seconds` comes from
    changed: float = 0  # existing elements that a write deletes or changes
    created: float = 0
    mass_loss: str | None = None  # the half or more of a label or graph that a write deletes, in words

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity is Severity.WARNING)

    @property
    def hints(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity is Severity.HINT)

    @property
    def advice(self) -> tuple[str, ...]:
        return tuple(finding.message for finding in self.warnings)

    @property
    def would_run(self) -> bool:
        return self.check.ok and not self.warnings
