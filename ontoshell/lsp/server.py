"""The language server. Documents are reviewed on one other thread, so typing never waits for the database."""

import asyncio
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from ontoshell import __version__
from ontoshell.lint.problems import Problem
from ontoshell.lsp.document import Document
from ontoshell.lsp.editing import add_editing
from ontoshell.lsp.reviewing import Opening, Review, Reviewer, Superseded
from ontoshell.model.findings import Span

_TYPING_PAUSE_SECONDS = 0.25
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "hint": types.DiagnosticSeverity.Information,
}


def serve(opening: Opening | None, allow: Collection[str]) -> int:
    server = LanguageServer("ontoshell", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
    reviews = _Reviews(server, opening, allow)
    _add_reviewing(server, reviews)
    add_editing(server, lambda: reviews.reviewer.schema, lambda: reviews.reviewer.dialect)
    try:
        server.start_io()
    finally:
        reviews.reviewer.close()
    return 0


class _Reviews:
    """The latest review of each open document."""

    def __init__(self, server: LanguageServer, opening: Opening | None, allow: Collection[str]) -> None:
        self._server = server
        self._warnings: list[str] = []
        self.reviewer = Reviewer(opening, allow, self._warnings.append)
        self._worker = ThreadPoolExecutor(1)
        self._latest: dict[str, asyncio.Task[Review | None]] = {}

    def start(self, uri: str, pause: float = 0) -> None:
        document = Document(self._server.workspace.get_text_document(uri))
        self._latest[uri] = asyncio.create_task(self._review(document, pause))

    def forget(self, uri: str) -> None:
        self._latest.pop(uri, None)
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    async def of(self, uri: str) -> Review | None:
        while task := self._latest.get(uri):
            review = await asyncio.shield(task)
            if self._latest.get(uri) is task:
                return review
        return None

    async def _review(self, document: Document, pause: float) -> Review | None:
        task = asyncio.current_task()

        def is_current() -> bool:
            return self._latest.get(document.uri) is task

        await asyncio.sleep(pause)
        if not is_current():
            return None
        try:
            review = await asyncio.wrap_future(
                self._worker.submit(self.reviewer.review, document, is_current)
            )
        except Superseded:
            return None
        while self._warnings:
            warning = types.ShowMessageParams(types.MessageType.Warning, self._warnings.pop(0))
            self._server.window_show_message(warning)
        if is_current():
            found = [_diagnostic(document, *each) for each in review.problems]
            self._server.text_document_publish_diagnostics(
                types.PublishDiagnosticsParams(document.uri, found, document.version)
            )
        return review


def _diagnostic(document: Document, base: int, problem: Problem) -> types.Diagnostic:
    finding = problem.finding
    place = document.range(finding.span or Span(0, len(problem.text)), base)
    severity = _SEVERITIES[problem.severity]
    return types.Diagnostic(place, finding.message, severity=severity, code=finding.code, source="ontoshell")


def _add_reviewing(server: LanguageServer, reviews: _Reviews) -> None:
    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        reviews.start(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        reviews.start(params.text_document.uri, _TYPING_PAUSE_SECONDS)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        reviews.forget(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
    async def quick_fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
        if (review := await reviews.of(params.text_document.uri)) is None:
            return []
        actions = []
        for base, problem in review.problems:
            diagnostic, fix = _diagnostic(review.document, base, problem), problem.finding.fix
            first, last = diagnostic.range.start.line, diagnostic.range.end.line
            if fix and first <= params.range.end.line and params.range.start.line <= last:
                edit = review.document.change(fix, base)
                actions.append(
                    types.CodeAction(fix.title, types.CodeActionKind.QuickFix, [diagnostic], edit=edit)
                )
        return actions

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def lenses(params: types.CodeLensParams) -> list[types.CodeLens]:
        if (review := await reviews.of(params.text_document.uri)) is None:
            return []
        return [
            types.CodeLens(review.document.range(span), types.Command(title=words, command=""))
            for span, words in review.estimates
        ]

    @server.feature(types.TEXT_DOCUMENT_INLAY_HINT)
    async def hints(params: types.InlayHintParams) -> list[types.InlayHint]:
        """Only for an editor without code lenses, which would otherwise show each estimate twice."""
        abilities = server.client_capabilities.text_document
        if (abilities and abilities.code_lens) or not (review := await reviews.of(params.text_document.uri)):
            return []
        ends = ((review.document.position(span.end), words) for span, words in review.estimates)
        return [
            types.InlayHint(end, words, padding_left=True)
            for end, words in ends
            if params.range.start <= end <= params.range.end
        ]
