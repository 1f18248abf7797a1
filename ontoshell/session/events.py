"""What the script runner tells a front end. A question's `answer` is set before the next event is taken."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeAlias

from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError, StatementError
from ontoshell.model.frozen import frozen
from ontoshell.model.results import Result
from ontoshell.session.guard import Verdict
from ontoshell.session.replies import Reply
from ontoshell.session.script_reader import ScriptPiece

ADDED_LIMIT = 1000


class Decision(Enum):
    REFUSE = auto()  # the piece fails with `Held`
    STOP = auto()  # the user backs out, and needs no error
    RUN = auto()
    SNOOZE = auto()  # run, and stop asking about these findings
    DISMISS = auto()  # run, and stop asking about the engine's false alarms on this connection
    LIMIT = auto()  # run with LIMIT `ADDED_LIMIT`
    PREVIEW = auto()  # reply with its counters, and ask again
    PREVIEW_AND_STOP = auto()
    EXACT = auto()  # judge and run this one statement in exact mode


@frozen
class Started:
    at: ScriptPiece


@frozen
class Judged:
    """Before any question about it."""

    at: ScriptPiece
    verdict: Verdict


@frozen
class Ran:
    """A write is complete. A read's rows stream, and the statement ends when the next event is taken."""

    at: ScriptPiece
    verdict: Verdict
    result: Result
    started: float  # by `time.perf_counter`
    limited: bool = False  # the user had a LIMIT added


@frozen
class Replied:
    """To a command, an EXPLAIN, a PROFILE or a preview. The runner has obeyed what is its own to obey."""

    at: ScriptPiece
    reply: Reply


@frozen
class Assessed:
    """In a dry run. An invalid statement has had its `Failed`."""

    at: ScriptPiece
    assessment: Assessment


@frozen
class Failed:
    at: ScriptPiece | None  # None for the run as a whole
    error: OntoshellError


@frozen
class Notice:
    text: str
    at: ScriptPiece | None = None


@dataclass(slots=True)
class HoldQuestion:
    at: ScriptPiece
    verdict: Verdict
    can_limit: bool
    answer: Decision = Decision.REFUSE
    exact_caveat: str = ""  # if exact mode is on offer, what to know about choosing it


@dataclass(slots=True)
class ExactOffer:
    """The extension refused the statement. With a yes it runs in exact mode; otherwise it fails."""

    at: ScriptPiece
    error: StatementError
    caveat: str
    answer: bool = False


@dataclass(slots=True)
class Confirmation:
    at: ScriptPiece
    question: str
    answer: bool = False


@dataclass(slots=True)
class ParameterQuestion:
    """True once the session has a value for it, and False to back out. Unanswered, the piece fails."""

    at: ScriptPiece
    name: str
    answer: bool | None = None


@dataclass(slots=True)
class PasswordQuestion:
    """For `:connect`. Unanswered, the piece fails."""

    at: ScriptPiece
    answer: str | None = field(default=None, repr=False)


Question: TypeAlias = ExactOffer | PasswordQuestion | HoldQuestion | Confirmation | ParameterQuestion
Event: TypeAlias = Started | Judged | Ran | Replied | Assessed | Failed | Notice | Question
