"""What the Python API says about a statement: before it runs, in a trial, and when it is held back."""

from collections.abc import Mapping
from dataclasses import dataclass

from ontoshell.model.changes import Change
from ontoshell.model.errors import OntoshellError
from ontoshell.model.findings import Finding


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """A figure is None where there is nothing to estimate. A write's `rows` are those that it reads."""

    would_run: bool
    write: bool
    findings: tuple[Finding, ...]
    rows: float | None
    cost: float | None
    seconds: tuple[float, float] | None
    changed: float
    created: float
    missing_parameters: tuple[str, ...]
    sql: str | None


@dataclass(frozen=True, kw_only=True)
class Preview:
    """What a write did before it was rolled back. Unless `complete`, `changes` is only a sample."""

    counters: Mapping[str, int]
    changes: tuple[Change, ...]
    complete: bool
    findings: tuple[Finding, ...]


class Held(OntoshellError):
    """The guard held the statement back for its `findings`. Nothing of it remains."""

    exit_code = 4

    def __init__(self, message: str, findings: tuple[Finding, ...] = ()) -> None:
        super().__init__(message)
        self.findings = findings
