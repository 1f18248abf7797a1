"""What is wrong in a script, found without running any of it. With a session, the database is asked too."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ontoshell.cypher import lexer
from ontoshell.cypher import syntax as s
from ontoshell.cypher.parser import parse
from ontoshell.cypher.script_files import Script, require_decoded
from ontoshell.cypher.scripts import Piece
from ontoshell.cypher.semantics import analyze, analyze_text, errors_in
from ontoshell.cypher.text import blank_prefix
from ontoshell.model.errors import StatementError, Unsupported, as_finding
from ontoshell.model.findings import Finding, Span
from ontoshell.model.languages import Language
from ontoshell.model.values import Value
from ontoshell.output.reports import Source
from ontoshell.session.script_reader import ScriptPiece, ScriptReader
from ontoshell.tuning.rules.static import static_findings

if TYPE_CHECKING:
    from ontoshell.model.assessment import Assessment
    from ontoshell.session.session import Session


class Problem(NamedTuple):
    finding: Finding
    text: str
    source: Source
    is_error: bool = False  # the statement can't run at all

    @property
    def severity(self) -> str:
        return "error" if self.is_error else self.finding.severity.value


def _assess(session: Session, at: ScriptPiece) -> Assessment:
    return session.assess(at.text, folder=at.folder)


class Checker:
    def __init__(
        self,
        session: Session | None,
        allow: Collection[str],
        assess: Callable[[Session, ScriptPiece], Assessment] = _assess,
    ) -> None:
        self.statements = 0
        self._session, self._assess = session, assess
        self._allow = {*allow, *(session.options.allow if session else ())}

    def file(self, script: Script) -> Iterator[Problem]:
        """Each file starts from the same graph and parameters, so that their order changes nothing."""
        if self._session is None:
            yield from self._script(script)
            return
        graph, parameters = self._session.graph, dict(self._session.parameters)
        yield from self._script(script)
        self._session.graph, self._session.parameters = graph, parameters

    def _script(self, script: Script) -> Iterator[Problem]:
        reader = ScriptReader([script])
        for at in reader:
            piece, file = at.piece, at.script or script
            source = Source(file.name, piece.line, piece.column, piece.lead)
            try:
                require_decoded(piece.text)
                if piece.kind == "command":
                    self._command(at, reader)
                    continue
                self.statements += 1
                for finding in self._findings(at):
                    if finding.code not in self._allow:
                        yield Problem(_placed(finding, piece), piece.text, source)
            except StatementError as error:
                for each in (error, *self._later_errors(error, at)):
                    finding = as_finding(each)
                    if piece.kind == "command":
                        finding = replace(finding, code="invalid-command", fix=None)
                    yield Problem(_placed(finding, piece), piece.text, source, is_error=True)

    def _later_errors(self, first: StatementError, at: ScriptPiece) -> Sequence[StatementError]:
        """Only where the engine's error is one of ours, which shows that it reads the text as we do."""
        piece = at.piece
        if piece.kind == "command" or at.language is not Language.CYPHER:
            return ()
        body = blank_prefix(piece.text)[1]
        errors = errors_in(body, foreign=self._session is not None)
        return errors[1:] if errors and errors[0].message == first.message else ()

    def _findings(self, at: ScriptPiece) -> Sequence[Finding]:
        _, body = blank_prefix(at.text)
        is_cypher = at.language is Language.CYPHER
        if self._session is None:
            if not is_cypher:
                raise Unsupported(f"Only the server can check {at.language.display_name}. Add --dsn.")
            analyze_text(body)
            return static_findings(body)
        with self._session.speaking(at.language):
            assessment = self._assess(self._session, at)
        if assessment.check.error:
            raise assessment.check.error
        # An engine may judge syntax alone, and may know syntax, functions and procedures that we don't.
        statement: s.Statement | None = None
        with suppress(StatementError):
            statement = parse(body)
        if statement is not None:
            analyze(statement, foreign=True)
        return assessment.findings

    def _command(self, at: ScriptPiece, reader: ScriptReader) -> None:
        # These bring the database driver, which a file of plain statements needn't wait for.
        from ontoshell.session.commands import find_command, run_command
        from ontoshell.session.invocation import unquoted
        from ontoshell.session.parameters import assigned_values, names_a_file

        text = at.text
        name = find_command(text).name
        argument = re.sub(r"^:\w*", "", text).strip()
        if name == ":source" and argument:
            reader.source((at.folder or Path()) / Path(unquoted(argument)).expanduser(), at)
        elif name in (":param", ":use") and self._session:
            run_command(self._session, text, folder=at.folder)
        elif (
            name == ":param" and argument.lower() not in ("", "list", "clear") and not names_a_file(argument)
        ):
            assigned_values(argument, _only_checked)


def _only_checked(statement: str) -> Value:
    analyze_text(statement)
    return {}


def _placed(finding: Finding, piece: Piece) -> Finding:
    """What concerns a whole statement points at its first word, not at the comments before it."""
    span = finding.span or Span(next(lexer.scan(piece.text))[2], len(piece.text))
    return Finding(finding.code, finding.severity, finding.message, span, finding.fix)
