"""Brackets, wrapping, replacing, vim's keys, masked passwords, and long scripts."""

import json
import random

import pytest

from ontoshell.config.folders import state_folder
from ontoshell.config.secrets import MASK
from ontoshell.cypher.scripts import piece_at
from ontoshell.tui.editor.statements import Boundaries, Snapshot
from tests.tui.driver import SMALL, stored, workbench


async def test_brackets_close_themselves_and_typing_through_them_changes_nothing(builtin_database):
    async with workbench(builtin_database) as ui:
        editor = ui.tab.editor
        await ui.type("RETURN size([")
        assert editor.text == "RETURN size([])"
        await ui.press("backspace")
        assert editor.text == "RETURN size()"
        await ui.type("['(', ')', {a: (1)}]) // (")
        assert editor.text == "RETURN size(['(', ')', {a: (1)}]) // ("
        editor.go_to(len("RETURN size"))
        await ui.press("ctrl+right_square_bracket")
        assert editor.text[editor.snapshot().end :] == ") // ("
        await ui.press("ctrl+home")
        assert editor.cursor_location == (0, 0)
        await ui.press("ctrl+end")
        assert editor.cursor_location == editor.document.end


async def test_a_long_pattern_wraps_between_its_tokens(builtin_database):
    async with workbench(builtin_database, SMALL) as ui:
        text = (
            "MATCH (customer:Customer)-[:PURCHASED]->(purchase:Order)-[:ORDERS]->(product:Product) RETURN 1"
        )
        await ui.write(text)
        await ui.sees("[:ORDERS]->", " (product:Product) RETURN 1")
        assert "".join(ui.tab.editor.wrapped_document.get_sections(0)) == text


async def test_replacing_is_one_step_of_undo(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.write("MATCH (a:Team), (b:Team)\nRETURN 'team'")
        await ui.press("alt+h", *"Team", "enter", *"Crew")
        await ui.sees("2 places")
        await ui.act("enter")
        await ui.until(lambda: ui.tab.editor.text == "MATCH (a:Crew), (b:Crew)\nRETURN 'team'")
        await ui.press("ctrl+z")
        assert "Crew" not in ui.tab.editor.text


async def test_one_key_formats_the_statement_and_one_renames_a_variable(builtin_database):
    async with workbench(builtin_database) as ui:
        editor = ui.tab.editor
        await ui.write("return 1;\nmatch (a) where a.n=1 // why\nreturn a.n as n;")
        await ui.press("alt+l")
        assert editor.text == "return 1;\nMATCH (a)\nWHERE a.n = 1 // why\nRETURN a.n AS n;"
        editor.go_to(editor.text.index("(a)") + 1)
        await ui.press("alt+n")
        await ui.sees("In 3 places")
        await ui.answer("team")
        await ui.until(lambda: "MATCH (team)\nWHERE team.n = 1 // why\nRETURN team.n AS n;" in editor.text)
        await ui.write("match (")
        await ui.press("alt+l")
        await ui.sees("Nothing was formatted")
        assert editor.text == "match ("


VIM = [  # on "MATCH (a:Team {n: 'x y'})\nWHERE a.n > 1\nRETURN a", from its start
    ("dw", "(a:Team {n: 'x y'})\nWHERE a.n > 1\nRETURN a"),
    ("cwMERGE\x1b", "MERGE (a:Team {n: 'x y'})\nWHERE a.n > 1\nRETURN a"),
    ("jddp", "MATCH (a:Team {n: 'x y'})\nRETURN a\nWHERE a.n > 1"),
    ("2ddu", "MATCH (a:Team {n: 'x y'})\nWHERE a.n > 1\nRETURN a"),
    ("Gdd", "MATCH (a:Team {n: 'x y'})\nWHERE a.n > 1"),
    ("ci'z\x1b", "MATCH (a:Team {n: 'z'})\nWHERE a.n > 1\nRETURN a"),
    ("fedi(", "MATCH ()\nWHERE a.n > 1\nRETURN a"),
    ("wd%", "MATCH \nWHERE a.n > 1\nRETURN a"),
    ("A //\x1bj.", "MATCH (a:Team {n: 'x y'}) //\nWHERE a.n > 1 //\nRETURN a"),
    ("3x.", "(a:Team {n: 'x y'})\nWHERE a.n > 1\nRETURN a"),
    ("jVj>", "MATCH (a:Team {n: 'x y'})\n  WHERE a.n > 1\n  RETURN a"),
    ("veyG$p", "MATCH (a:Team {n: 'x y'})\nWHERE a.n > 1\nRETURN aMATCH"),
    ("jJ0~", "MATCH (a:Team {n: 'x y'})\nwHERE a.n > 1 RETURN a"),
    ("2G$bD", "MATCH (a:Team {n: 'x y'})\nWHERE a.n \nRETURN a"),
    ("jOWITH a\x1b", "MATCH (a:Team {n: 'x y'})\nWITH a\nWHERE a.n > 1\nRETURN a"),
    ("j$dwdtzq", "MATCH (a:Team {n: 'x y'})\nWHERE a.n > \nRETURN a"),
]


async def test_vim_keys(builtin_database):
    async with workbench(builtin_database, editing_mode="vi") as ui:
        await ui.sees("Editor · insert")
        for typed, expected in VIM:
            await ui.write("MATCH (a:Team {n: 'x y'})\nWHERE a.n > 1\nRETURN a")
            await ui.press("escape", "g", "g", *("escape" if key == "\x1b" else key for key in typed))
            assert (typed, ui.tab.editor.text) == (typed, expected)
        await ui.sees("Editor · normal")


def old_draft(text, path=None):
    folder = state_folder() / "drafts"
    folder.mkdir(parents=True)
    draft = {"text": text, "title": "", "graph": "default", "path": path and str(path)}
    (folder / "1.json").write_text(json.dumps({"version": 1, "drafts": [draft]}))


async def test_a_masked_password_is_neither_run_nor_saved_until_it_is_typed_again(builtin_database, tmp_path):
    (file := tmp_path / "a.cypher").write_text("RETURN 1")
    old_draft("CREATE (:User {password: '***'})", file)
    async with workbench(builtin_database) as ui:
        await ui.sees("password: '***'", "Passwords are not kept in drafts")
        for key, told in [
            ("f5", "Nothing was run"),
            ("alt+v", "Nothing was run"),
            ("ctrl+s", "Nothing was saved"),
        ]:
            await ui.act(key)
            await ui.sees(told)
        assert (stored(builtin_database, "MATCH (u) RETURN u"), file.read_text()) == ([], "RETURN 1")
        await ui.type("new")
        await ui.act("f5")
        assert stored(builtin_database, "MATCH (u:User) RETURN u.password") == [["new"]]
        await ui.write("")
        await ui.press("f8", "enter")
        await ui.until(lambda: ui.tab.editor.text == f"CREATE (:User {{password: '{MASK}'}});")


@pytest.mark.parametrize(
    ("text", "draft"),
    [
        ("MATCH (d {class:'top secret '}) SET d.seen='yes'", "MATCH (d {class:'top secret '***'yes'"),
        ("CREATE ({pwd: 'x'})", "CREATE ({pwd: '***'})"),
    ],
)
async def test_the_masked_draft_of_an_unchanged_file_is_read_from_it(builtin_database, tmp_path, text, draft):
    (file := tmp_path / "a.cypher").write_text(text)
    old_draft(draft, file)
    async with workbench(builtin_database) as ui:
        await ui.until(lambda: ui.tab.editor.text == text and not ui.tab.file.modified)


def test_splitting_near_the_cursor_agrees_with_splitting_from_the_top(monkeypatch):
    monkeypatch.setattr("ontoshell.tui.editor.statements._CHUNK", 7)
    parts = [
        "RETURN 1",
        ";",
        ";",
        ";\n",
        "\n",
        "\n",
        " ",
        "'",
        "// a;",
        "/*",
        "*/",
        ":use g",
        ":param x => [",
        "]",
    ]
    chance = random.Random(1)
    for _ in range(40):
        boundaries, text = Boundaries(), "".join(chance.choices(parts, k=60))
        for _ in range(60):
            at, cursor = chance.randint(0, len(text)), chance.randint(0, len(text))
            text = text[:at] + chance.choice(parts) + text[at + chance.randint(0, 1) :]
            near, whole = Snapshot(text, cursor, cursor, boundaries).first(), piece_at(text, cursor)
            assert near[:5] == whole[:5], (text, cursor)
