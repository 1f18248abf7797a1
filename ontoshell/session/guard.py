"""Which warnings hold a statement back, given what the user has waved through."""

import math
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Literal

from ontoshell.model.assessment import Assessment, Thresholds
from ontoshell.model.errors import OntoshellError
from ontoshell.model.findings import Finding, Severity
from ontoshell.model.frozen import frozen
from ontoshell.model.languages import Language
from ontoshell.model.values import Parameters
from ontoshell.model.write_limits import WriteLimits
from ontoshell.tuning.rules.waivers import waived_codes

LARGE_CHANGE = "large-change"
LARGE_CREATE = "large-create"
MASS_DELETE = "mass-delete"
PROTECTED = "protected"
NEEDS_A_YES = "This connection is protected, so each write needs a yes."

_SNOOZE_GROWTH = 10
_AGREED_MARGIN = 1.25  # a yes covers this many times the figure that was shown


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
    import_folders: tuple[Path, ...] = ()  # for LOAD CSV; the first is the script's
    agreed: tuple[Finding, ...] = ()  # what held it earlier, and the user said yes to
    undone: bool = False  # it is held for what it really did, and that was rolled back
    counters: Mapping[str, int] | None = None  # of that run, unless it was stopped early
    language: Language = Language.CYPHER

    def with_agreement(self) -> "Verdict":
        return replace(self, holding=(), agreed=(*self.agreed, *self.holding))

    @property
    def write(self) -> bool:
        return self.assessment.check.write

    @property
    def is_misreading(self) -> bool:
        return any(finding.is_misreading for finding in self.holding)

    @property
    def is_false_alarm(self) -> bool:
        return bool(self.holding) and all(finding.is_false_alarm for finding in self.holding)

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
        waiver = f"{verdict.language.comment_sign} ontoshell: allow {', '.join(codes)}"
        ways = f"{force}{flags}, or put `{waiver}` in the statement"
        fate = "undone" if verdict.undone else "not run"
        super().__init__(
            f"Held back, and {fate}. To run it anyway, pass {'--force' if PROTECTED in codes else ways}."
        )
        self.verdict = verdict


def yields_to_force(finding: Finding) -> bool:
    """Force is for cost and size. A write that the guard can't read may be a misreading too."""
    return not finding.is_misreading and finding.code != "unreadable"


class Guard:
    def __init__(
        self,
        *,
        force: bool,
        allow: Iterable[str],
        thresholds: Thresholds | None = None,
        interactive: bool = False,
        protected: bool = False,
    ) -> None:
        self.protects = protected and (interactive or not force)
        self._thresholds = thresholds or Thresholds()
        self._interactive = interactive
        self._force = force
        self._allow = frozenset(allow)
        self._snoozed: dict[str, tuple[float, float]] = {}

    def allowing(self, codes: Iterable[str]) -> "Guard":
        """A guard that lets these findings through as well."""
        wider = copy(self)
        wider._allow = self._allow.union(codes)
        return wider

    def holding(self, assessment: Assessment) -> tuple[Finding, ...]:
        return tuple(finding for finding in assessment.warnings if self._holds(finding, assessment))

    def snooze(self, verdict: Verdict) -> None:
        """Stop asking about these findings in reads, until the rows or the cost grow tenfold."""
        if verdict.can_snooze:
            self._snoozed.update({finding.code: _size(verdict.assessment) for finding in verdict.holding})

    def threshold(self, code: str) -> int:
        return self._thresholds.changed if code == LARGE_CHANGE else self._thresholds.created

    def write_limits(self, verdict: Verdict) -> WriteLimits:
        """How much this write may really do without a further question."""
        changed, created = (
            max(self.threshold(code), self._covered(verdict, code)) for code in (LARGE_CHANGE, LARGE_CREATE)
        )
        return WriteLimits(changed, created)

    def unasked_deletions(self, verdict: Verdict) -> float:
        """How many elements it may delete even if they are half of a label. Only a person is asked."""
        if not self._interactive:
            return math.inf
        return max(self._covered(verdict, MASS_DELETE), self._covered(verdict, LARGE_CHANGE))

    def questions_to_come(self, verdict: Verdict) -> Iterator[Finding]:
        """What a write will probably be asked once it has been tried. They don't keep it from being tried."""
        assessment = verdict.assessment
        is_too_large = any(finding.code == LARGE_CHANGE for finding in assessment.warnings)
        if assessment.mass_loss and not is_too_large and self.unasked_deletions(verdict) < math.inf:
            yield Finding(MASS_DELETE, Severity.WARNING, f"This would delete {assessment.mass_loss}.")
        if self.protects:
            yield Finding(PROTECTED, Severity.WARNING, NEEDS_A_YES)

    def size_finding(self, verdict: Verdict, code: str, figure: int, qualifier: str = "") -> Finding:
        """For a figure that was counted. `qualifier` is empty if it is exact, or such as "at least "."""
        from ontoshell.tuning.rewrites import tree_of  # A prompt need not wait for the parser.

        does, which = ("deletes or changes", "existing") if code == LARGE_CHANGE else ("creates", "new")
        bound = f"the limit of {self.threshold(code):,}"
        if any(finding.code == code for finding in verdict.agreed):
            bound = f"{bound}, and more than was agreed to"
        message = f"This {does} {qualifier}{figure:,} {which} elements: over {bound}."
        tree = tree_of(verdict.body)
        return Finding(code, Severity.WARNING, message, tree.span if tree else None, figure=figure)

    def _covered(self, verdict: Verdict, code: str) -> float:
        if self._force or code in self._allow or code in waived_codes(verdict.body, verdict.language):
            return math.inf
        figures = (finding.figure or 0 for finding in verdict.agreed if finding.code == code)
        return max(figures, default=0) * _AGREED_MARGIN

    def _holds(self, finding: Finding, assessment: Assessment) -> bool:
        if finding.code in self._allow or (self._force and yields_to_force(finding)):
            return False
        snoozed = self._snoozed.get(finding.code)
        if snoozed is None or assessment.check.write:
            return True
        return any(now >= then * _SNOOZE_GROWTH for now, then in zip(_size(assessment), snoozed, strict=True))


def _size(assessment: Assessment) -> tuple[float, float]:
    return max(assessment.estimated_rows or 0, 1), max(assessment.estimated_cost or 0, 1)
