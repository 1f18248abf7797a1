"""What `ontoshell check` would say of a document, with each statement's estimate. It blocks."""

import io
import time
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack
from typing import NamedTuple, TypeAlias

from ontoshell.cypher import lexer
from ontoshell.cypher.script_files import Script
from ontoshell.lint.problems import Checker, Problem
from ontoshell.lsp.document import Document
from ontoshell.model.assessment import Assessment
from ontoshell.model.errors import OntoshellError
from ontoshell.model.findings import Span
from ontoshell.model.schema import Schema
from ontoshell.output.reports import estimate_text
from ontoshell.session.script_reader import ScriptPiece
from ontoshell.session.session import Session

Opening: TypeAlias = Callable[[], AbstractContextManager[Session]]

_FRESH_SECONDS = 30  # how long estimates are reused, and how long a failed database is left alone


class Review(NamedTuple):
    document: Document
    problems: list[tuple[int, Problem]]  # each with the offset of its statement
    estimates: list[tuple[Span, str]]


class Superseded(Exception):
    """The text has changed since."""


class Reviewer:
    def __init__(self, opening: Opening | None, allow: Collection[str], warn: Callable[[str], None]) -> None:
        self.schema: Schema | None = None
        self.dialect = ""
        self._opening, self._allow, self._warn = opening, allow, warn
        self._session: Session | None = None
        self._closing = ExitStack()
        self._assessed: dict[object, Assessment] = {}
        self._fresh_until = self._retry_at = 0.0
        self._failure = ""

    def review(self, document: Document, is_current: Callable[[], bool]) -> Review:
        """While the database can't be asked, the text alone is checked."""
        if self._opening and time.monotonic() >= self._retry_at:
            try:
                self._session = self._session or self._closing.enter_context(self._opening())
                if time.monotonic() >= self._fresh_until:
                    self._assessed.clear()
                    self._session.estimator.forget()
                    self.schema, self.dialect = self._session.schema(), self._session.dialect
                    self._fresh_until = time.monotonic() + _FRESH_SECONDS
                review, self._failure = self._review(document, self._session, is_current), ""
                return review
            except OntoshellError as error:
                self._retry_at = time.monotonic() + _FRESH_SECONDS
                if error.message != self._failure:
                    self._failure = error.message
                    self._warn(f"No schema or estimates for now: {error.message}")
        return self._review(document, None, is_current)

    def close(self) -> None:
        self._closing.close()

    def _review(self, document: Document, session: Session | None, is_current: Callable[[], bool]) -> Review:
        content = document.text.encode(errors="replace")
        script = Script(document.uri, io.BytesIO(content), len(content), document.path)
        estimates = []

        def assess(session: Session, at: ScriptPiece) -> Assessment:
            if not is_current():
                raise Superseded
            key = (at.text, at.folder, session.graph, repr(session.parameters))
            if key not in self._assessed:
                self._assessed[key] = session.assess(at.text, folder=at.folder)
            assessment = self._assessed[key]
            if at.script is script and assessment.check.ok and (words := estimate_text(assessment)):
                first_word = at.piece.offset + next(lexer.scan(at.text))[2]
                is_held = any(each.code not in self._allow for each in session.guard.holding(assessment))
                end = at.piece.offset + len(at.text.rstrip())
                estimates.append((Span(first_word, end), f"held back: {words}" if is_held else words))
            return assessment

        graph, parameters = (session.graph, dict(session.parameters)) if session else ("", {})
        try:
            problems = [
                (document.offset_of(problem.source.line, problem.source.column), problem)
                for problem in Checker(session, self._allow, assess).file(script)
                if problem.source.name == script.name
            ]
        finally:
            if session:  # A review that ends early must not leave its :use or :param to the next.
                session.graph, session.parameters = graph, parameters
        return Review(document, problems, estimates)
