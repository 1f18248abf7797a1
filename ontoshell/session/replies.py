"""What a colon command gives back. Each front end shows, or acts on, these in its own way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError
from ontoshell.model.schema import Schema
from ontoshell.model.values import Row

if TYPE_CHECKING:
    from ontoshell.session.session import Session
    from ontoshell.tuning.comparison import Comparison
    from ontoshell.tuning.profiling import Profile
    from ontoshell.tuning.what_if import WhatIf
    from ontoshell.tuning.why_empty import Diagnosis


class ConfirmationNeeded(OntoshellError):
    """Only in an interactive session. `message` is a question; after a yes, repeat with `anyway`."""


@dataclass(frozen=True, slots=True)
class Done:
    """An acknowledgement, which a script needn't print."""

    message: str


@dataclass(frozen=True, slots=True)
class Listing:
    columns: tuple[str, ...]
    rows: Sequence[Row]


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class ShowSchema:
    schema: Schema


@dataclass(frozen=True, slots=True)
class ShowAssessment:
    assessment: Assessment
    part: Literal["estimate", "plan"]


@dataclass(frozen=True, slots=True)
class ShowProfile:
    profile: Profile


@dataclass(frozen=True, slots=True)
class ShowPreview:
    """The counters of a write that was rolled back."""

    counters: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class ShowComparison:
    comparison: Comparison


@dataclass(frozen=True, slots=True)
class ShowDiagnosis:
    diagnosis: Diagnosis


@dataclass(frozen=True, slots=True)
class ShowWhatIf:
    trials: tuple[WhatIf, ...]


@dataclass(frozen=True, slots=True)
class ShowHistory:
    pass


@dataclass(frozen=True, slots=True)
class RunFile:
    path: Path


@dataclass(frozen=True, slots=True)
class SwitchSession:
    session: Session


@dataclass(frozen=True, slots=True)
class SetFormat:
    name: str | None  # None asks which it is; the front end checks the name


@dataclass(frozen=True, slots=True)
class SetTiming:
    on: bool | None  # None toggles


@dataclass(frozen=True, slots=True)
class Exit:
    code: int = 0


Reply: TypeAlias = (
    Done
    | Listing
    | Text
    | ShowSchema
    | ShowAssessment
    | ShowProfile
    | ShowPreview
    | ShowComparison
    | ShowDiagnosis
    | ShowWhatIf
    | ShowHistory
    | RunFile
    | SwitchSession
    | SetFormat
    | SetTiming
    | Exit
)
