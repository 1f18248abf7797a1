import os
import signal

from ontoshell.postgres.connecting import connect
from ontoshell.session.session import State
from ontoshell.tui.dialogs.dialog import Choice
from tests.support.sessions import kill_backend
from tests.tui.driver import has_ended, stored, workbench

TEAMS = "MATCH (t:Team) RETURN count(t)"
NEW_TEAM = "CREATE (:Team {title: 'New'})"
ENDLESS = f"MATCH {', '.join(f'({name}:Employee)' for name in 'abcdefg')} RETURN count(*)"


def set_age(name):
    return f"MATCH (e:Employee {{name: '{name}'}}) SET e.age = 99"


def on_server(dsn, sql, *arguments):
    with connect(dsn) as connection:
        return connection.execute(sql, arguments).fetchone()[0]


async def start_endless(ui, dsn):
    await ui.write(ENDLESS)
    await ui.press("f5")
    running = "SELECT state = 'active' AND now() - query_start > '0.3 s' FROM pg_stat_activity WHERE pid = $1"
    await ui.until(
        lambda: ui.tab.session.state is State.RUNNING and on_server(dsn, running, ui.tab.session.backend_pid)
    )


async def test_a_transaction_is_unseen_elsewhere_and_survives_a_failing_estimate(either_company):
    async with workbench(either_company) as ui:
        await ui.act("alt+s")
        await ui.run(NEW_TEAM)
        await ui.sees("1 node created", "not committed yet", "1 default ◆ in transaction")
        plans_it = ui.tab.session.engine_name == "Apache AGE"  # whose planner computes neither constant
        failing = "RETURN absent(1)" if plans_it else "MATCH (t:Team) WHERE 'a' =~ '(' RETURN 1 / 0"
        assert (await ui.estimated(failing)).check.error
        await ui.act("f5")
        assert "still open" in ui.notes

        await ui.new_tab()
        await ui.run(TEAMS)
        assert ui.rows == [[1]]
        await ui.next_tab()
        await ui.run(":commit")
        await ui.next_tab()
        await ui.act("f5")
        assert ui.rows == [[2]]


async def test_each_tab_has_its_own_graph_and_parameters(company):
    async with workbench(company) as ui:
        first = ui.tab
        await ui.run(":param a => 1\n:graphs create `other one`\n:sessions new", "alt+a")
        await ui.until(lambda: ui.tab is not first and ui.tab.schema)
        await ui.go("f9", "schema")
        await ui.act("down", "down", "enter")
        await ui.sees("graph other one", "● other one")
        assert (ui.tab.session.parameters, first.session.graph) == ({}, "default")


async def test_cancel_costs_only_the_statement_and_the_check_works_meanwhile(either_company):
    async with workbench(either_company, options={"force": True}) as ui:
        await ui.act("alt+s")
        await ui.run(NEW_TEAM)
        await start_endless(ui, either_company)
        await ui.write("RETURN )")
        await ui.sees(" ERROR ", "▶ running", "Ctrl+C Cancel")
        await ui.press("f5")
        await ui.sees("still running")
        await ui.act("ctrl+c")
        await ui.sees("Cancelled")
        await ui.act("alt+c")
        assert stored(either_company, TEAMS) == [[2]]


async def test_a_waiting_tab_names_the_holder_and_a_deadlock_is_explained(company):
    async with workbench(company) as ui:
        for name in ("e1", "e2"):
            await ui.new_tab()
            await ui.act("alt+s")
            await ui.run(set_age(name))
        await ui.write(set_age("e1"))
        await ui.press("f5")
        await ui.sees("Waiting for a lock that tab 2 holds")
        await ui.write("RETURN )")
        await ui.sees(" ERROR ")

        await ui.next_tab()
        await ui.next_tab()
        await ui.write(set_age("e2"))
        await ui.press("f5")
        await ui.until(
            lambda: any("deadlock" in tab.results.notes.text.plain.lower() for tab in ui.app.main.tabs)
        )


async def test_closing_or_quitting_with_uncommitted_work_asks_first(company):
    async with workbench(company) as ui:
        await ui.new_tab()
        await ui.act("alt+s")
        await ui.run(NEW_TEAM)
        for key in ("alt+w", "ctrl+q"):
            await ui.press(key)
            assert "Tab 2 has an open transaction" in (await ui.dialog(Choice)).text.plain
            await ui.act("enter")
            assert ui.tab.state is State.IN_TRANSACTION
        await ui.press("alt+w")
        await ui.dialog(Choice)
        await ui.press("y", "enter")
        await ui.until(lambda: len(ui.tab.session.database.sessions) == 1 and ui.tab.editor.has_focus)
        assert stored(company, TEAMS) == [[1]]
        await ui.write(":exit 7")
        await ui.press("f5")
        await ui.until(lambda: ui.app.return_value == 7)


async def test_a_backend_killed_while_idle_or_running_is_reconnected(company):
    async with workbench(company, options={"force": True}) as ui:
        kill_backend(company, ui.tab.session.backend_pid)
        await ui.run(TEAMS)
        assert ui.rows == [[1]]
        await ui.sees("Reconnected")

        await start_endless(ui, company)
        kill_backend(company, ui.tab.session.backend_pid)
        await ui.act()
        assert "Nothing was changed" in ui.notes
        await ui.run(TEAMS)
        assert ui.rows == [[1]]


async def test_a_lost_transaction_is_said_and_never_carried_on(company):
    async with workbench(company) as ui:
        await ui.act("alt+s")
        await ui.run(NEW_TEAM)
        kill_backend(company, ui.tab.session.backend_pid)
        await ui.run(NEW_TEAM)
        await ui.sees("failed: roll back to go on", "Alt+R Roll back")
        assert "Alt+C Commit" not in ui.screen
        await ui.run(NEW_TEAM)
        assert "transaction" in ui.notes and "created" not in ui.notes
        await ui.act("alt+r")
        await ui.run(TEAMS)
        assert ui.rows == [[1]]


async def test_a_commit_that_is_cut_off_has_an_unknown_outcome(company):
    async with workbench(company) as ui:
        await ui.act("alt+s")
        with ui.tab.session.working() as engine:  # Work that makes the commit itself wait.
            engine.connection.execute(
                "CREATE TABLE slow (n int);"
                "CREATE FUNCTION nap() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); END';"
                "CREATE CONSTRAINT TRIGGER nap AFTER INSERT ON slow INITIALLY DEFERRED "
                "FOR EACH ROW EXECUTE FUNCTION nap(); INSERT INTO slow VALUES (1)"
            )
        await ui.press("alt+c")
        napping = "SELECT wait_event = 'PgSleep' FROM pg_stat_activity WHERE pid = $1"
        await ui.until(lambda: on_server(company, napping, ui.tab.session.backend_pid))
        kill_backend(company, ui.tab.session.backend_pid)
        await ui.act()
        assert "outcome of the commit is unknown" in ui.notes


async def test_source_runs_a_file_and_locates_its_error(builtin_database, tmp_path):
    (tmp_path / "outer.cypher").write_text("CREATE (:A);\n:source inner.cypher\nCREATE (:A);")
    (tmp_path / "inner.cypher").write_text("CREATE (:A);\n  RETURN nope;")
    async with workbench(builtin_database) as ui:
        await ui.run(f":source {tmp_path / 'outer.cypher'}")
        await ui.sees("inner.cypher:2:10")
        assert stored(builtin_database, "MATCH (a:A) RETURN count(a)") == [[2]]


async def test_a_script_sums_up_its_writes_above_its_last_table(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.run(":begin\nCREATE (:A);\nMATCH (a:A) RETURN count(a);\n" + "CREATE (:A);\n" * 20, "alt+a")
        assert ui.notes.startswith("✓ 22 statements ran: 21 nodes created")
        assert "not committed yet" in ui.notes
        assert ui.rows == [[1]]


async def test_the_results_never_show_an_undone_write_as_standing(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.run("CREATE (:A)")
        await ui.act("alt+u")
        assert ui.notes == "↩ Undid the last commit: 1 node created, 1 label added."
        await ui.run(":begin\nCREATE (:A);\nCREATE (:B), (:B);\n:undo\nRETURN 1;", "alt+a")
        assert ui.notes == "✓ 3 statements ran: 1 node created, 1 label added  not committed yet"
        await ui.run(":changes")
        await ui.act("alt+c")
        assert ui.notes == "✓ 1 node created, 1 label added  committed"


async def test_after_a_server_restart_the_tab_goes_on_with_its_graph(server_folder):
    folder = server_folder / "server"
    async with workbench(f"embedded:{folder}") as ui:
        await ui.run(":graphs create kept\n:use kept\nCREATE (:A)", "alt+a")
        os.kill(int(next(folder.rglob("postmaster.pid")).read_text().split()[0]), signal.SIGINT)
        await ui.until(lambda: has_ended(ui.tab.session.backend_pid))
        await ui.run("MATCH (a:A) RETURN count(a)")
        assert (ui.rows, ui.tab.session.graph) == ([[1]], "kept")


async def test_keys_typed_ahead_reach_the_tab_or_the_dialog_that_they_follow(builtin_database):
    async with workbench(builtin_database) as ui:
        first = ui.tab
        await ui.act("alt+s")
        await ui.act("ctrl+n", *"CREATE (:Ahead)", "f5")
        assert (first.editor.text, ui.tab.editor.text) == ("", "CREATE (:Ahead)")
        assert stored(builtin_database, "MATCH (a:Ahead) RETURN count(a)") == [[1]]
        await ui.press("f8", *"zebra")
        assert ui.app.screen.query_one("Input").value == "zebra"
        await ui.press("escape", "ctrl+p", *"save", "enter")
        await ui.sees("query.cypher")
        assert ui.tab.editor.text == "CREATE (:Ahead)"


async def test_a_tab_that_ends_in_the_background_takes_no_keys(company):
    async with workbench(company) as ui:
        await ui.act("alt+s")
        await ui.run(set_age("e1"))
        await ui.new_tab()
        waiting = ui.tab
        await ui.write(set_age("e1"))
        await ui.press("f10", "f5")
        await ui.sees("Waiting for a lock that tab 1 holds")
        await ui.press("f2", "f10")
        await ui.next_tab()
        await ui.act("alt+c")
        await ui.until(lambda: waiting.runner.activity is None)
        await ui.press("ctrl+a", *"RETURN 1")
        assert ui.tab.editor.text == "RETURN 1"
        await ui.next_tab()
        await ui.sees("1 property set")
