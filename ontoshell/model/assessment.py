"""Everything known about a statement before it runs."""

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


@frozen
class Assessment:
    """Figures are None where there is nothing to estimate. A write's are those of its reading part.

    An error met while compiling or planning is in `check.error`, like a syntax error.
    """

    text: str
    check: Check
    findings: tuple[Finding, ...] = ()
    estimated_rows: float | None = None
    planner_rows: float | None = None  # set when `estimated_rows` comes from degrees instead
    estimated_cost: float | None = None
    rows_touched: float | None = None
    seconds: tuple[float, float] | None = None  # a range, once there are enough past runs
    effects: tuple[str, ...] = ()  # "about 4,200 nodes deleted"
    missing_parameters: tuple[str, ...] = ()  # these make the figures a guess
    explained: Explained | None = None
    plan: PlanNode | None = None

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
