import re
from pathlib import Path

import pytest

from ontoshell.config.folders import state_folder
from ontoshell.config.themes import load_theme
from ontoshell.model.errors import UsageError
from ontoshell.postgres.connecting import connect
from ontoshell.session.commands import COMMANDS
from ontoshell.tui import keys
from ontoshell.tui.dialogs.help import Help
from ontoshell.tui.keymap import KeyNames
from tests.tui.driver import SMALL, workbench

HIERARCHY = """
SELECT og_create_type('default', 'Work', 'entity', is_abstract => true);
SELECT og_add_property('default', 'Work', 'title', 'string');
SELECT og_create_type('default', 'Film', 'entity', ARRAY['Work']);
SELECT og_create_type('default', 'ABOUT', 'relation');
SELECT og_add_role('default', 'ABOUT', 'subject', 'Work', 0);
"""


async def test_the_browser_lists_the_schema_and_writes_a_sample(either_company):
    async with workbench(either_company, SMALL) as ui:
        await ui.until(lambda: ui.tab.schema)
        await ui.go("f9", "schema")
        await ui.press("down", "down", "down", "right")
        await ui.until(lambda: re.search(r"Employee +40.*\n.*age +integer", ui.screen))
        await ui.press("s")
        await ui.until(lambda: ui.tab.editor.text == "MATCH (n:Employee) RETURN n LIMIT 25;")
        await ui.act("f5")
        assert len(ui.rows) == 25


async def test_the_browser_and_completion_know_a_type_hierarchy(ontological_database):
    with connect(ontological_database) as connection:
        connection.execute(HIERARCHY)
    async with workbench(ontological_database) as ui:
        await ui.until(lambda: ui.tab.schema)
        ui.tab.browser.root.expand_all()
        await ui.sees("Work abstract", "Film", "title ↑Work", "subject: Work")
        await ui.type("MATCH (f:Film) RETURN f.")
        await ui.until(lambda: [item.text for item in ui.tab.editor.completer.menu.items] == ["title"])


async def test_keys_are_remapped_everywhere(builtin_database):
    async with workbench(builtin_database, keys={"run": "ctrl+l", "results.sort": "o"}) as ui:
        await ui.sees("Ctrl+L Run")
        await ui.run("UNWIND [2, 1] AS n RETURN n", "f5")
        assert ui.tab.results.report.table is None
        await ui.act("ctrl+l")
        await ui.go("f3", "results")
        await ui.press("o")
        await ui.until(lambda: ui.rows == [[1], [2]])
        await ui.press("f1")
        assert re.match(r"Results\n.*\nEnter +Inspect the cell\no +Sort", (await ui.dialog(Help)).text.plain)


def test_an_unknown_binding_is_named():
    with pytest.raises(UsageError, match=r"no command 'profil'; did you mean 'profile'"):
        KeyNames({"profil": "f6"})


async def test_the_palette_runs_commands_and_changes_the_theme(builtin_database):
    def colour_of(word):
        [segment] = [segment for strip in ui.strips for segment in strip if segment.text == word]
        return segment.style.color.triplet.hex

    async def choose(words):
        await ui.press("ctrl+p")
        await ui.until(lambda: ui.app.screen is not ui.app.main and ui.app.focused)
        await ui.type(words)
        await ui.until(lambda: len(ui.app.screen.matches) == 1)
        await ui.act("enter")

    async with workbench(builtin_database, theme="light") as ui:
        await ui.write("MATCH (n) RETURN\nn")
        await ui.sees("MATCH (n) RETURN ", " READ ")
        assert colour_of("RETURN") == load_theme("light").styles["keyword"].color
        await choose("high-contrast")
        await ui.until(lambda: colour_of("RETURN") == load_theme("high-contrast").styles["keyword"].color)
        await choose("Begin a trans")
        await ui.sees("in transaction")


async def test_every_tabs_text_comes_back_but_untouched_starters_do_not(builtin_database):
    async with workbench(builtin_database, starter="RETURN 'starter'") as ui:
        assert ui.tab.editor.text == "RETURN 'starter'"
        for text in ("RETURN 1", "RETURN 2"):
            await ui.new_tab()
            await ui.write(text)
    async with workbench(builtin_database) as ui:
        await ui.until(lambda: [tab.editor.text for tab in ui.app.main.tabs] == ["RETURN 1", "RETURN 2"])
        assert ui.tab.editor.has_focus


async def test_history_and_drafts_that_cannot_be_written_are_a_message(builtin_database):
    state_folder().parent.mkdir(parents=True)
    state_folder().write_text("a file in the way")
    async with workbench(builtin_database) as ui:
        await ui.run("RETURN 1")
        await ui.sees("Cannot keep the history", "Cannot keep drafts")
        assert ui.rows == [[1]]


async def test_every_colon_command_answers(company):
    async with workbench(company, SMALL) as ui:
        await ui.run("MATCH (e:Employee) RETURN e.name")
        for name in sorted(COMMANDS.keys() - {":exit", ":history"}):
            await ui.run(name)
            assert "itself failed" not in ui.notes, name
        await ui.run(":help")
        assert len(ui.rows) == len(COMMANDS)


async def test_the_layout_follows_the_terminals_size_and_the_mouse_works(company):
    async with workbench(company) as ui:
        await ui.run("MATCH (e:Employee) RETURN e.name AS name, e.age AS age ORDER BY age")
        await ui.sees("Schema", "Tuning", "Results 40 rows", " e2 ")
        grid = ui.tab.results.table_view.grid
        await ui.pilot.click(grid, offset=(14, 3))
        assert grid.value == 22
        await ui.pilot.resize_terminal(*SMALL)
        await ui.until(
            lambda: "─ Schema" not in ui.screen and "─ Tuning" not in ui.screen and "e2" in ui.screen
        )
        await ui.press("f10")
        await ui.until(lambda: "─ Editor" not in ui.screen)
        await ui.press("escape")
        await ui.sees("─ Editor", "─ Results")
        first, bar = ui.tab, ui.app.main.tab_bar
        await ui.pilot.click(bar, offset=(bar.text.plain.index("+"), 0))
        await ui.until(lambda: ui.tab is not first)
        await ui.pilot.click(bar, offset=(3, 0))
        await ui.until(lambda: ui.tab is first)


async def test_neither_a_tiny_terminal_nor_dialogs_over_dialogs_lose_the_text(company):
    async with workbench(company) as ui:
        await ui.estimated("MATCH (n:Employe) RETURN n")
        await ui.go("f12", "parameters")
        await ui.pilot.resize_terminal(30, 8)
        await ui.press("ctrl+p", "f1", "ctrl+p", "escape", "escape")
        await ui.pilot.resize_terminal(*SMALL)
        await ui.go("f2", "editor")
        await ui.sees("MATCH (n:Employe) RETURN n", "unknown-label")


def test_the_manual_lists_every_binding_with_its_keys():
    manual = (Path(__file__).parents[2] / "docs" / "workbench.md").read_text()
    listed = dict(re.findall(r"^\| `([\w.-]+)` \| (.+?) \|", manual, re.MULTILINE))
    names = KeyNames({})
    assert listed == {name: ", ".join(names.all(name)) or "none" for name in keys.BY_ID}


async def test_a_remapped_key_is_taken_from_the_command_that_had_it(builtin_database):
    async with workbench(builtin_database, keys={"run": "f9", "results.sort": "f8"}) as ui:
        await ui.run("UNWIND [2, 1] AS n RETURN n", "f9")
        await ui.go("f3", "results")
        await ui.press("f8")
        await ui.until(lambda: ui.rows == [[1], [2]])
        await ui.go("f2", "editor")
        await ui.sees("F9 Run", "Ctrl+P Schema")
        await ui.press("ctrl+p", *"schema browser", "enter")
        await ui.until(lambda: ui.tab.browser.has_focus)


def test_keys_may_be_written_as_the_manual_spells_them():
    spelled = {name: ",".join(KeyNames({}).all(name)) or "none" for name in keys.BY_ID}
    keymap = KeyNames({name: text.lower() for name, text in spelled.items()}).keymap
    assert {name: set(text.split(",")) for name, text in keymap.items()} == {
        name: set(keys.BY_ID[name].key.split(",")) for name in keymap
    }


@pytest.mark.parametrize(
    ("remapped", "complaint"),
    [
        ({"run": "ctlr+l"}, "unknown key 'ctlr+l'"),
        ({"run": "f5,ctrl-l"}, "unknown key 'ctrl-l'"),
        ({"run": "f9", "results.sort": "f9"}, "F9 to both 'run' and 'results.sort'"),
    ],
)
def test_a_key_that_could_never_work_is_refused(remapped, complaint):
    with pytest.raises(UsageError, match=re.escape(complaint)):
        KeyNames(remapped)
