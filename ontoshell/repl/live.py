"""What is known of the statement being typed. Replies for text that has since changed are dropped."""

from collections.abc import Callable
from dataclasses import dataclass

from ontoshell.cypher.scripts import Piece
from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError, StatementError, as_finding
from ontoshell.model.findings import Finding, Severity
from ontoshell.model.results import Check
from ontoshell.model.schema import Schema
from ontoshell.repl.background import Latest
from ontoshell.session.session import Session
from ontoshell.typeql.scripts import piece_at

_LONGEST_CHECKED = 200_000


@dataclass(slots=True)
class Status:
    """Each version of the text has its own, so a late reply fills in one that nobody looks at."""

    piece: Piece | None = None
    check: Check | None = None
    assessment: Assessment | None = None
    trouble: str = ""  # why there is no check or estimate

    @property
    def error(self) -> StatementError | None:
        check = self.assessment.check if self.assessment else self.check
        return check.error if check else None

    @property
    def unfinished(self) -> bool:
        """Whether the only fault is that the text stops too early, which is none while one types."""
        error = self.error
        if self.piece is None or error is None or error.span is None:
            return False
        reach = error.span.end if error.kind == "InvalidClauseComposition" else error.span.start
        return reach >= len(self.piece.text)

    @property
    def findings(self) -> list[Finding]:
        """Warnings first."""
        findings = self.assessment.findings if self.assessment else ()
        return sorted(findings, key=lambda finding: finding.severity is Severity.HINT)

    @property
    def fixable(self) -> Finding | None:
        findings = [as_finding(self.error)] if self.error else self.findings
        return next((finding for finding in findings if finding.fix), None)


class Live:
    """The check has a thread of its own, so it goes on while an estimate waits."""

    def __init__(self, redraw: Callable[[], None]) -> None:
        self.status = Status()
        self.schema = Schema()
        self.graphs: list[str] = []
        self._redraw = redraw
        self._checks, self._estimates, self._names = Latest(0.03), Latest(0.12), Latest(0.15)
        self._waiting: dict[Latest, Callable[[], None]] = {}

    def follow(self, session: Session, text: str, cursor: int) -> None:
        piece = piece_at(text, cursor, session.language) if len(text) <= _LONGEST_CHECKED else None
        if piece == self.status.piece:
            return
        self.pause()
        status = self.status = Status(piece)
        if piece is None or piece.kind == "command":
            return

        def check() -> None:
            status.check = session.check(piece.text)

        def estimate() -> None:
            if status.check is None or status.check.ok:
                status.assessment = session.assess(piece.text)

        self._waiting[self._checks] = lambda: self._fill(status, check)
        self._waiting[self._estimates] = lambda: self._fill(status, estimate)

    def refresh_names(self, session: Session, then: Callable[[], None]) -> None:
        def load() -> None:
            self.graphs = list(session.graphs())
            schema, self.schema = self.schema, session.schema()
            if schema != self.schema:
                then()

        self._waiting[self._names] = load

    def painted(self) -> None:
        """Jobs start only now, so that they never compete with showing a keystroke."""
        while self._waiting:
            worker, job = self._waiting.popitem()
            worker.submit(job)

    def pause(self) -> None:
        self.status = Status()
        for worker in (self._checks, self._estimates):
            self._waiting.pop(worker, None)
            worker.submit(None)

    def _fill(self, status: Status, step: Callable[[], None]) -> None:
        try:
            step()
        except OntoshellError as error:
            status.trouble = error.message
        self._redraw()
