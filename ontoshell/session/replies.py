"""What a colon command gives back. Each front end shows, or acts on, these in its own way."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias

from ontoshell.model.assessment import Assessment
from ontoshell.model.changes import ChangeSet
from ontoshell.model.errors import OntoshellError
from ontoshell.model.findings import Finding
from ontoshell.model.frozen import frozen
from ontoshell.model.schema import Schema
from ontoshell.model.values import Node, Parameters, Row

if TYPE_CHECKING:
    from ontoshell.session.session import Session
    from ontoshell.tuning.tools.comparison import Comparison
    from ontoshell.tuning.tools.describing import Description
    from ontoshell.tuning.tools.profiling import Profile
    from ontoshell.tuning.tools.what_if import WhatIf
    from ontoshell.tuning.tools.why_empty import Diagnosis


class ConfirmationNeeded(OntoshellError):
    """Only in an interactive session. `message` is a question; after a yes, repeat with `anyway`."""


@frozen
class Done:
    """An acknowledgement, which a script needn't print. Its parts are shown in this order."""

    message: str
    counters: Mapping[str, int] | None = None
    remark: str = ""


@frozen
class Undid(Done):
    """`counters` are those of what was taken back."""


@frozen
class Listing:
    """With no columns, it is only its remark."""

    columns: tuple[str, ...]
    rows: Sequence[Row]
    title: str = "Results"
    remark: str = ""
    cut: bool = False  # at the setting row_cap


@frozen
class Text:
    text: str
    is_sql: bool = False


@frozen
class ShowSchema:
    schema: Schema


@frozen
class ShowAssessment:
    assessment: Assessment
    part: Literal["estimate", "plan"]


@frozen
class ShowProfile:
    profile: Profile


@frozen
class ShowPreview:
    """What a write did before it was rolled back. `ends` are nodes to name its relationships by."""

    counters: Mapping[str, int]
    changes: ChangeSet
    ends: Mapping[int, Node]
    misreadings: tuple[Finding, ...]


@frozen
class ShowChanges:
    """What the open transaction has done, or else the last commit."""

    counters: Mapping[str, int]
    changes: ChangeSet
    ends: Mapping[int, Node]
    committed: bool


@frozen
class ShowComparison:
    comparison: Comparison


@frozen
class ShowDiagnosis:
    diagnosis: Diagnosis


@frozen
class ShowWhatIf:
    trials: tuple[WhatIf, ...]


@frozen
class ShowDescription:
    description: Description


@frozen
class ShowHistory:
    search: str = ""


@frozen
class RunFile:
    path: Path
    arguments: Parameters | None = None  # only a named query has them, and they may be empty


@frozen
class SwitchSession:
    session: Session


@frozen
class SetFormat:
    name: str | None  # None asks which it is; the front end checks the name


@frozen
class SetTiming:
    on: bool | None  # None toggles


@frozen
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
    | ShowChanges
    | ShowComparison
    | ShowDiagnosis
    | ShowWhatIf
    | ShowDescription
    | ShowHistory
    | RunFile
    | SwitchSession
    | SetFormat
    | SetTiming
    | Exit
)
