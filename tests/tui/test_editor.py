import re
import threading

from textual import events

from ontoshell.tui.dialogs.history import HistoryDialog
from tests.tui.driver import SMALL, workbench


def offered(ui):
    return [item.text for item in ui.tab.editor.completer.menu.items]


async def test_it_opens_in_the_editor_names_the_engine_and_runs_what_is_typed(either_company):
    async with workbench(either_company, SMALL) as ui:
        assert ui.tab.session.engine_name in ("built-in", "Ontological", "Apache AGE")
        await ui.sees(f"{ui.tab.session.engine_name} · graph default · ○ idle")
        await ui.type("RETURN 6 * 7 AS x")
        await ui.sees(" READ ", "Would run")
        await ui.act("ctrl+r")
        assert ui.rows == [[42]]
        await ui.write("CREATE (:Team {title: 'New'})")
        await ui.sees(" WRITE ")


async def test_it_runs_the_statement_under_the_cursor_or_the_selection(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.write("RETURN 'a;' AS x;\nRETURN 2 AS x;\nRETURN 3 AS x, 4 AS y")
        await ui.act("up", "f5")
        assert ui.rows == [[2]]
        ui.tab.editor.selection = ((2, 0), (2, 13))
        await ui.act("f5")
        assert ui.rows == [[3]]
        await ui.act("alt+a")
        await ui.sees("3 of 3")
        await ui.go("f3", "results")
        await ui.press("left_square_bracket", "left_square_bracket")
        assert ui.rows == [["a;"]]


async def test_keys_that_come_in_a_burst_take_effect_in_order(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.act(*"RETURN 19", "backspace", *"24", "left", "3", "f5", "5")
        assert (ui.rows, ui.tab.editor.text) == ([[1234]], "RETURN 12354")


async def test_a_script_stops_at_its_first_error_and_points_at_it(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.run("CREATE (:A);\nRETURN nope;\nCREATE (:A)", "alt+a")
        await ui.sees("line 2, column 8", "Stopped at 2 of 3", "✗ failed")
        assert ui.tab.editor.cursor_location == (1, 7)
        await ui.run("MATCH (a:A) RETURN count(a)")
        assert ui.rows == [[1]]


async def test_an_error_is_underlined_at_its_character_after_korean_text(dsn):
    async with workbench(dsn) as ui:
        await ui.write("RETURN '첫째';\nRETURN '한글 텍스트' AS 이름, ) AS x")
        await ui.sees(" ERROR ")
        assert await ui.until(ui.underlined) == ")"


async def test_a_slow_estimate_neither_stops_the_check_nor_is_shown_late(company):
    async with workbench(company) as ui:
        session, started, release = ui.tab.session, threading.Event(), threading.Event()
        assess, shown = session.assess, []

        def slow(text):
            started.set()
            release.wait()
            return assess(text)

        session.assess = slow
        ui.tab.tuning.findings.show = shown.extend
        await ui.write("MATCH (n:Stale) RETURN n")
        await ui.until(started.is_set)
        await ui.write("MATCH (n:Team) SET n.x = 1")
        await ui.sees(" WRITE ")
        release.set()
        assert (await ui.until(lambda: ui.tab.outlook.assessment)).check.write
        assert [finding for finding in shown if "Stale" in finding.message] == []


async def test_completion_knows_the_schema_and_the_context(either_company):
    async with workbench(either_company) as ui:
        await ui.until(lambda: ui.tab.schema)
        await ui.type("MATCH (e:")
        await ui.until(lambda: offered(ui) == ["Employee", "Team"])
        await ui.press("tab")
        await ui.type(")-[:")
        await ui.until(lambda: offered(ui) == ["KNOWS", "MEMBER_OF"])
        await ui.press("down", "enter")
        await ui.type("]->(t:Team) RETURN t.")
        await ui.until(lambda: offered(ui) == ["title"])
        await ui.press("tab")
        assert ui.tab.editor.text == "MATCH (e:Employee)-[:MEMBER_OF]->(t:Team) RETURN t.title"


async def test_enter_makes_a_new_line_unless_a_completion_was_chosen(company):
    async with workbench(company) as ui:
        await ui.write("  RETURN ")
        await ui.type("toUp")
        await ui.sees("toUpper(")
        await ui.press("enter")
        assert ui.tab.editor.text == "  RETURN toUp\n  "
        assert offered(ui) == []
        await ui.write("RETURN substring('abc', ")
        await ui.until(lambda: re.search(r"╰─+ substring\(\w+", ui.screen))


async def test_comment_find_and_undo(builtin_database):
    async with workbench(builtin_database) as ui:
        editor = ui.tab.editor
        await ui.write("RETURN 1;\nRETURN Two")
        await ui.press("ctrl+a", "ctrl+underscore")
        assert editor.text == "// RETURN 1;\n// RETURN Two"
        await ui.press("ctrl+underscore", "ctrl+f")
        assert editor.text == "RETURN 1;\nRETURN Two"
        await ui.answer("two")
        await ui.until(lambda: editor.selected_text == "Two")


async def test_a_pasted_string_keeps_its_odd_characters(builtin_database):
    async with workbench(builtin_database) as ui:
        ui.app.post_message(events.Paste("RETURN\r\n'a\u2028b\fc\x1b'"))
        await ui.act("f5")
        assert ui.rows == [["a\u2028b\fc\x1b"]]


async def test_a_comment_opened_above_recolours_the_lines_below(builtin_database):
    async with workbench(builtin_database) as ui:
        editor = ui.tab.editor
        await ui.write("\nRETURN 1")
        assert editor.get_line(1).spans[0].style == "keyword"
        editor.insert("/*", (0, 0))
        assert editor.get_line(1).spans[0].style == "comment"


async def test_the_history_is_searched_and_put_back(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.run("RETURN 'Apple pie' AS x")
        await ui.run("RETURN 'pear' AS x")
        await ui.press("f8")
        dialog = await ui.dialog(HistoryDialog)
        await ui.type("PIE app")
        await ui.until(lambda: dialog.matches == ["RETURN 'Apple pie' AS x"])
        await ui.press("enter")
        await ui.until(lambda: ui.tab.editor.text == "RETURN 'pear' AS x;\n\nRETURN 'Apple pie' AS x;")


async def test_files_are_opened_and_saved_without_losing_anything(builtin_database, tmp_path):
    file = tmp_path / "두 [b]words.cypher"
    file.write_bytes("\ufeffRETURN 1;\r\nRETURN '\x1b[31m';\r\n".encode())
    async with workbench(builtin_database) as ui:
        await ui.write("RETURN 'unsaved'")
        first = ui.tab
        await ui.press("ctrl+o")
        await ui.answer(str(tmp_path / "missing"))
        await ui.sees("Cannot read")
        await ui.answer(str(file))
        await ui.sees("두 [b]words.cypher", "'␛[31m'")
        assert first.editor.text == "RETURN 'unsaved'"

        await ui.until(lambda: ui.tab.editor.has_focus)
        await ui.type(" ")
        file.write_text("changed elsewhere")
        await ui.press("ctrl+s")
        await ui.sees("Replace it")
        await ui.press("y", "enter")
        await ui.until(lambda: file.read_text() == " RETURN 1;\nRETURN '\x1b[31m';\n")


async def test_lines_are_wrapped_anew_and_the_cursor_stays_in_sight_when_the_editor_changes_size(company):
    long = "RETURN " + ", ".join(f"{n} AS word{n}" for n in range(10, 19))
    async with workbench(company) as ui:
        await ui.write(f"{long};" + "\n" * 15 + "RETURN 'last'")
        await ui.sees("word18", "'last'")
        await ui.pilot.resize_terminal(80, 24)
        await ui.until(lambda: "word10" not in ui.screen and "'last'" in ui.screen)
        await ui.write(f"{long};\nRETURN 'last'")
        await ui.sees("word18")
        await ui.go("f9", "schema")
        await ui.until(
            lambda: (
                "─ Schema" in ui.screen and re.findall(r"word\d+", ui.screen) == re.findall(r"word\d+", long)
            )
        )


async def test_a_whole_variable_opens_no_menu_unless_it_is_asked_for(company):
    async with workbench(company) as ui:
        menu = ui.tab.editor.completer.menu
        await ui.type("MATCH (no) RETURN n")
        await ui.until(lambda: menu.items)
        await ui.type("o")
        await ui.until(lambda: not menu.items)
        await ui.press("ctrl+space")
        await ui.until(lambda: {"no", "nodes("} <= {item.text for item in menu.items})


async def test_an_empty_graph_suggests_a_write_first(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.sees("CREATE (:Person")
        await ui.run("CREATE (:A)")
        await ui.write("")
        await ui.sees("MATCH (n) RETURN n")
