"""Which warnings hold a statement back, given what the user has waved through."""

from collections.abc import Iterable
from typing import Literal

from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError
from ontoshell.model.findings import Finding
from ontoshell.model.frozen import frozen
from ontoshell.model.values import Parameters

_SNOOZE_GROWTH = 10


@frozen
class Verdict:
    """The exact statement that was judged. A session runs verdicts, so nothing can change in between.

    `assessment.text` is what the user wrote. `body` has the prefix blanked out, so spans fit both.
    """

    assessment: Assessment
    holding: tuple[Finding, ...]
    prefix: Literal["EXPLAIN", "PROFILE"] | None
    body: str
    graph: str
    parameters: Parameters

    @property
    def write(self) -> bool:
        return self.assessment.check.write

    @property
    def is_misreading(self) -> bool:
        return any(finding.is_misreading for finding in self.holding)

    @property
    def can_force(self) -> bool:
        return all(yields_to_force(finding) for finding in self.holding)

    @property
    def can_snooze(self) -> bool:
        return not self.write and self.can_force


class Held(OntoshellError):
    exit_code = 4

    def __init__(self, verdict: Verdict) -> None:
        codes = dict.fromkeys(finding.code for finding in verdict.holding)
        flags = " ".join(f"--allow {code}" for code in codes)
        force = "--force or " if verdict.can_force else ""
        super().__init__(
            f"Held back, and not run. To run it anyway, pass {force}{flags}, "
            f"or put `// ontoshell: allow {', '.join(codes)}` in the statement."
        )
        self.verdict = verdict


def yields_to_force(finding: Finding) -> bool:
    """Force is for cost and size. A write that the guard can't read may be a misreading too."""
    return not finding.is_misreading and finding.code != "unreadable"


class Guard:
    def __init__(self, *, force: bool, allow: Iterable[str]) -> None:
        self._force = force
        self._allow = frozenset(allow)
        self._snoozed: dict[str, tuple[float, float]] = {}

    def holding(self, assessment: Assessment) -> tuple[Finding, ...]:
        return tuple(finding for finding in assessment.warnings if self._holds(finding, assessment))

    def snooze(self, verdict: Verdict) -> None:
        """Stop asking about these findings in reads, until the rows or the cost grow tenfold."""
        if verdict.can_snooze:
            self._snoozed.update({finding.code: _size(verdict.assessment) for finding in verdict.holding})

    def _holds(self, finding: Finding, assessment: Assessment) -> bool:
        if finding.code in self._allow or (self._force and yields_to_force(finding)):
            return False
        snoozed = self._snoozed.get(finding.code)
        if snoozed is None or assessment.check.write:
            return True
        return any(now >= then * _SNOOZE_GROWTH for now, then in zip(_size(assessment), snoozed, strict=True))


def _size(assessment: Assessment) -> tuple[float, float]:
    return max(assessment.estimated_rows or 0, 1), max(assessment.estimated_cost or 0, 1)
