import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from lsprotocol import types as t
from pygls.exceptions import JsonRpcException
from pygls.lsp.client import LanguageClient

import ontoshell

URI = "untitled:query.cypher"
FILE = t.TextDocumentIdentifier(URI)
WHOLE = t.Range(t.Position(0, 0), t.Position(99, 0))


@asynccontextmanager
async def editor(text, *options):
    client = LanguageClient("test", "1")
    client.published, client.shown = asyncio.Queue(), []
    client.feature(t.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda p: client.published.put_nowait(p.diagnostics))
    client.feature(t.WINDOW_SHOW_MESSAGE)(lambda p: client.shown.append(p.message))
    await client.start_io(sys.executable, "-m", "ontoshell", "lsp", *options)
    await client.initialize_async(t.InitializeParams(t.ClientCapabilities()))
    client.initialized(t.InitializedParams())
    client.text_document_did_open(t.DidOpenTextDocumentParams(t.TextDocumentItem(URI, "cypher", 1, text)))
    try:
        yield client
    finally:
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()


def at(kind, line, character, **more):
    return kind(text_document=FILE, position=t.Position(line, character), **more)


async def hover(client, line, character):
    return (await client.text_document_hover_async(at(t.HoverParams, line, character))).contents.value


def add_people(dsn):
    with ontoshell.connect(dsn) as session:
        session.run("UNWIND $ids AS id CREATE (:Person {id: id, name: 'p'})", {"ids": range(30)})


async def test_without_a_database():
    async with editor(
        "match (p:Person) return toUpper(p.name) as n;\r\nRETURN '😀\u2028', toUper('a')"
    ) as client:
        [error] = await client.published.get()
        assert (error.code, str(error.range.start)) == ("unknown-function", "1:14")
        context = t.CodeActionContext([error])
        [fix] = await client.text_document_code_action_async(t.CodeActionParams(FILE, error.range, context))
        assert [(str(each.range), each.new_text) for each in fix.edit.changes[URI]] == [
            ("1:14-1:20", "toUpper")
        ]

        assert await hover(client, 0, 7) == "p: NODE :Person"
        assert (await hover(client, 0, 26)).startswith("toUpper(")
        assert (await hover(client, 0, 1)).startswith("MATCH\n")
        signatures = await client.text_document_signature_help_async(at(t.SignatureHelpParams, 0, 32))
        assert signatures.signatures[0].label.startswith("toUpper(")

        renamed = await client.text_document_rename_async(at(t.RenameParams, 0, 7, new_name="who"))
        edits = [(str(each.range), each.new_text) for each in renamed.changes[URI]]
        assert edits == [("0:7-0:8", "who"), ("0:32-0:33", "who")]
        with pytest.raises(JsonRpcException, match="no variable"):
            await client.text_document_rename_async(at(t.RenameParams, 0, 1, new_name="x"))

        layout = t.DocumentFormattingParams(FILE, t.FormattingOptions(2, True))
        [edit] = await client.text_document_formatting_async(layout)
        assert edit.new_text.startswith("MATCH (p:Person)\r\nRETURN toUpper(p.name) AS n;\r\n")

        mended = [t.TextDocumentContentChangeWholeDocument("RETURN 1")]
        version = t.VersionedTextDocumentIdentifier(2, URI)
        client.text_document_did_change(t.DidChangeTextDocumentParams(version, mended))
        assert not await client.published.get()


async def test_with_a_database_it_estimates_and_runs_nothing(dsn):
    add_people(dsn)
    text = ":param n => 10\nMATCH (p:Person) WHERE p.id < $n RETURN p.name;\nMATCH (p:Persn) RETURN p;\n"
    async with editor(text + "MATCH (p:Person) DETACH DELETE p;", "--dsn", dsn) as client:
        found = {each.code: each.range.start.line for each in await client.published.get()}
        assert found["unknown-label"] == 2
        lenses = await client.text_document_code_lens_async(t.CodeLensParams(FILE))
        titles = {each.range.start.line: each.command.title for each in lenses}
        assert "10 rows" in titles[1] and "30 nodes deleted" in titles[3]
        hints = await client.text_document_inlay_hint_async(t.InlayHintParams(FILE, WHOLE))
        assert [each.label for each in hints] == list(titles.values())
        offered = await client.text_document_completion_async(at(t.CompletionParams, 1, 25))
        assert [each.label for each in offered] == ["id", "name"]
        assert (await hover(client, 1, 10)).startswith("label Person: 30 nodes\n.id")
    with ontoshell.connect(dsn) as session:
        assert list(session.run("MATCH (p:Person) RETURN count(p) AS n")) == [{"n": 30}]


async def test_an_unusable_database_costs_only_the_estimates(database):
    async with editor("RETURN x", "--dsn", database) as client:
        assert [each.code for each in await client.published.get()] == ["undefined-variable"]
        assert "ontoshell init" in client.shown[0]


@pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not installed")
def test_the_manuals_lines_for_neovim(builtin_database, tmp_path):
    add_people(builtin_database)
    manual = (Path(__file__).parents[2] / "docs" / "editors.md").read_text()
    lines = re.search(r"```lua\n(.*?)```", manual, re.DOTALL)[1]
    (tmp_path / "init.lua").write_text(lines.replace('"@work"', json.dumps(builtin_database)))
    (tmp_path / "q.cypher").write_text("MATCH (p:Person) RETURN p.name;\nRETRUN 1;\n")
    (tmp_path / "look.lua").write_text("""
        vim.wait(40000, function() return #vim.diagnostic.get(0) > 0 end)
        local buffer = vim.api.nvim_get_current_buf()
        vim.wait(10000, function() return #vim.lsp.codelens.get(buffer) > 0 end)
        io.write(vim.diagnostic.get(0)[1].message, vim.lsp.codelens.get(buffer)[1].command.title)
    """)
    words = ["nvim", "--headless", "-n", "-u", "init.lua", "q.cypher", "+luafile look.lua", "+qa!"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        words,
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert "Did you mean RETURN?" in done.stdout and "30 rows" in done.stdout, done.stderr
