"""Tabs on several databases, named queries, the history's filters, and what becomes of a transaction."""

import pytest
from psycopg.conninfo import make_conninfo

from ontoshell.config.folders import settings_file
from ontoshell.config.settings import ConnectionSettings
from ontoshell.tui.dialogs.dialog import Choice, Prompt
from ontoshell.tui.dialogs.history import HistoryDialog
from tests.cli.servers import PASSWORD, asking_for_a_password
from tests.support.servers import new_database
from tests.tui.driver import stored, workbench

COUNT = "MATCH (e:Employee) RETURN count(e)"


@pytest.fixture
def named(company, server, builtin_template):
    with new_database(server, builtin_template) as empty:
        yield {
            "staging": ConnectionSettings(company),
            "production": ConnectionSettings(empty, protected=True),
        }


async def test_keys_typed_while_connecting_never_act_on_the_old_database(named):
    named = named | {"gone": ConnectionSettings(make_conninfo(named["staging"].dsn, dbname="gone"))}
    async with workbench("@production", connections=named) as ui:
        first = ui.tab
        await ui.act("alt+d", *"gone", "enter", *"CREATE (:Ahead)", "f5")
        assert ui.tab.runner.failed and first.editor.text == ""
        await ui.act("alt+d", *"stag", "enter", *"CREATE (:Ahead)", "f5")
        assert (first.editor.text, ui.tab.editor.text) == ("", "CREATE (:Ahead)")
        assert stored(named["staging"].dsn, "MATCH (a:Ahead) RETURN count(a)") == [[1]]


async def test_two_databases_stand_side_by_side_each_with_its_drafts(named):
    async with workbench("@staging", connections=named) as ui:
        await ui.run(COUNT, "alt+p")
        await ui.press("alt+d", *"prod", "enter")
        await ui.sees("1 @staging default", "2 @production default", "@production protected ·")
        await ui.run(COUNT + " AS n")
        assert ui.rows == [[0]]
        await ui.run(COUNT + " // here", "alt+m")
        assert "The answers differ" in ui.notes and "ran on staging, and this one on production" in ui.notes
    async with workbench("@production", connections=named) as ui:
        assert [tab.editor.text for tab in ui.app.main.tabs] == [COUNT + " // here"]
        await ui.press("ctrl+p", *"connect to staging", "enter")
        await ui.until(lambda: [tab.editor.text for tab in ui.app.main.tabs] == [COUNT + " // here", COUNT])


async def test_connect_asks_for_a_password_and_asks_again_after_a_wrong_one(builtin_database, server_folder):
    with asking_for_a_password(server_folder) as dsn:
        async with workbench(builtin_database) as ui:
            await ui.write(f":connect {dsn}")
            for password in ("wrong", PASSWORD):
                await ui.press("f5")
                await ui.dialog(Prompt)
                await ui.type(password)
                assert password not in ui.screen
                await ui.act("enter")
            await ui.until(lambda: len(ui.app.main.tabs) == 2)


async def test_a_query_is_named_and_run_from_the_palette(company):
    async with workbench(company) as ui:
        ui.tab.session.parameters["age"] = 21
        await ui.write("// Who is that old?\nMATCH (e:Employee {age: $age}) RETURN e.name")
        await ui.press("alt+shift+o")
        await ui.answer("by-age")
        await ui.until((settings_file().parent / "queries" / "by-age.cypher").exists)
        await ui.until(lambda: ui.tab.runner.activity is None)
        ui.tab.session.parameters.clear()
        await ui.press("ctrl+p", *"by-age", "enter")
        await ui.until(lambda: ui.tab.results.report.table and ui.rows == [["e1"]])
        await ui.write("")
        await ui.press("alt+o")
        await ui.sees("by-age  Who is that old?")
        await ui.press("ctrl+o")
        await ui.until(lambda: ":param age => 21" in ui.tab.editor.text)


async def test_the_history_is_filtered_by_outcome_connection_duration_and_time(named):
    async with workbench("@staging", connections=named) as ui:
        await ui.run("RETURN 1")
        await ui.run("RETURN nope")
        await ui.press("f8")
        dialog = await ui.dialog(HistoryDialog)
        both = ["RETURN nope", "RETURN 1"]
        for search, found in [
            ("is:failed", both[:1]),
            ("is:ok on:stag return", both[1:]),
            ("on:production", []),
            ("since:1h <1h", both),
            (">1h", []),
            ("before:2001-01-01", []),
        ]:
            dialog.input.value = search
            await ui.until(lambda found=found: (dialog.highlighted, dialog.matches)[1] == found)


async def test_the_results_say_what_became_of_a_transaction_and_a_rollback_by_key_asks(dsn):
    async with workbench(dsn) as ui:
        await ui.act("alt+s")
        await ui.act("alt+r")  # Nothing would be lost.
        assert not ui.tab.session.in_transaction
        await ui.run(":begin\nCREATE (:A)", "alt+a")
        assert ui.notes.endswith("not committed yet")
        await ui.press("alt+r")
        await ui.dialog(Choice)
        await ui.act("enter")
        await ui.act("alt+c")
        assert ui.notes.startswith("✓ 1 node created") and ui.notes.endswith("  committed")
        await ui.run(":begin\nCREATE (a:A) RETURN a", "alt+a")
        await ui.press("alt+r")
        await ui.dialog(Choice)
        await ui.press("y", "enter")
        await ui.sees("  rolled back")
        assert "not committed" not in ui.screen
    assert stored(dsn, "MATCH (a:A) RETURN count(a)") == [[1]]
