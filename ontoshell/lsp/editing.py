"""The requests that are answered at once, from the text and the schema as it was last read."""

from collections.abc import Callable

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from ontoshell.cypher.completion import complete, signature_at
from ontoshell.cypher.formatter import format_script
from ontoshell.cypher.renaming import rename_variable
from ontoshell.lsp.document import Document
from ontoshell.lsp.hover import hover_text
from ontoshell.model.errors import StatementError
from ontoshell.model.findings import Span
from ontoshell.model.schema import Schema
from ontoshell.session.commands import COMMANDS

_KINDS = {
    "label": types.CompletionItemKind.Class,
    "type": types.CompletionItemKind.Interface,
    "property": types.CompletionItemKind.Property,
    "variable": types.CompletionItemKind.Variable,
    "parameter": types.CompletionItemKind.Constant,
    "function": types.CompletionItemKind.Function,
    "procedure": types.CompletionItemKind.Method,
}


def add_editing(
    server: LanguageServer, schema: Callable[[], Schema | None], dialect: Callable[[], str]
) -> None:
    def read(named: types.TextDocumentIdentifier) -> Document:
        return Document(server.workspace.get_text_document(named.uri))

    @server.feature(
        types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=[":", ".", "$"])
    )
    def completion(params: types.CompletionParams) -> list[types.CompletionItem]:
        document = read(params.text_document)
        commands = {name: command.help for name, command in COMMANDS.items()}
        span, items = complete(
            document.text, document.offset(params.position), schema(), commands=commands, dialect=dialect()
        )
        return [
            types.CompletionItem(
                label=item.text,
                kind=_KINDS.get(item.kind, types.CompletionItemKind.Keyword),
                detail=item.detail or None,
                sort_text=f"{rank:05}",
                text_edit=document.edit(span, item.text),
            )
            for rank, item in enumerate(items)
        ]

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        document = read(params.text_document)
        offset = document.offset(params.position)
        piece = document.statement_at(offset)
        if not piece or not (found := hover_text(piece.text, offset - piece.offset, schema(), dialect())):
            return None
        content = types.MarkupContent(types.MarkupKind.PlainText, found[1])
        return types.Hover(content, document.range(found[0], piece.offset))

    @server.feature(
        types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions(trigger_characters=["(", ","])
    )
    def signature(params: types.SignatureHelpParams) -> types.SignatureHelp | None:
        document = read(params.text_document)
        found = signature_at(document.text, document.offset(params.position), dialect())
        return types.SignatureHelp([types.SignatureInformation(found.text, found.help)]) if found else None

    @server.feature(types.TEXT_DOCUMENT_RENAME)
    def rename(params: types.RenameParams) -> types.WorkspaceEdit | None:
        document = read(params.text_document)
        offset = document.offset(params.position)
        if (piece := document.statement_at(offset)) is None:
            return None
        try:
            fix = rename_variable(piece.text, offset - piece.offset, params.new_name)
        except StatementError as error:
            raise JsonRpcException(error.message, types.LSPErrorCodes.RequestFailed.value) from None
        return document.change(fix, piece.offset)

    @server.feature(types.TEXT_DOCUMENT_FORMATTING)
    def formatting(params: types.DocumentFormattingParams) -> list[types.TextEdit]:
        document = read(params.text_document)
        formatted = format_script(document.text).text
        return [] if formatted == document.text else [document.edit(Span(0, len(document.text)), formatted)]
