from ontoshell.model.assessment import Thresholds
from ontoshell.tui.dialogs.guard import GuardDialog
from tests.tui.driver import CARTESIAN, SMALL, load_company, stored, workbench

EMPLOYEES = "MATCH (e:Employee) RETURN count(e)"


async def held(ui, text):
    await ui.write(text)
    await ui.press("f5")  # before the live estimate is in
    return await ui.dialog(GuardDialog)


async def test_a_cartesian_product_is_estimated_explained_and_held(either_company):
    async with workbench(either_company) as ui:
        assessment = await ui.estimated(CARTESIAN)
        assert assessment.estimated_cost > 0
        await ui.sees(
            "Would be held back", "exactly 1,600 rows", "cartesian-product", "scan :Employee", "SELECT"
        )

        await held(ui, CARTESIAN)
        await ui.sees("Held back", "exactly 1,600 rows", "Run anyway")
        await ui.act("enter")
        assert ui.tab.results.report.table is None
        await ui.until(lambda: ui.tab.editor.has_focus)

        await held(ui, CARTESIAN)
        await ui.act("r", "enter")
        assert len(ui.rows) == 1600


async def test_it_judges_the_text_being_run_and_not_the_last_estimate(company):
    async with workbench(company, SMALL) as ui:
        assert (await ui.estimated(EMPLOYEES)).would_run
        await held(ui, CARTESIAN)
        await ui.sees("Back to the editor", "Run with LIMIT", "tenfold")
        await ui.type("return")
        await ui.act("enter")
        assert ui.tab.results.report.table is None


async def test_running_with_a_limit_says_that_the_result_is_cut(company):
    async with workbench(company) as ui:
        await held(ui, CARTESIAN)
        await ui.act("l", "enter")
        assert len(ui.rows) == 1000
        assert "Cut at 1,000 rows by the added LIMIT" in ui.notes
        assert ui.tab.editor.text == CARTESIAN


async def test_a_snooze_lasts_in_its_tab_until_the_estimate_grows_tenfold(company):
    async with workbench(company) as ui:
        await held(ui, CARTESIAN)
        await ui.act("s", "enter")
        await ui.run(CARTESIAN.replace("a.name", "a.age"))
        assert ui.tab.results.report.table.columns == ("a.age", "b.name")
        await held(ui, "MATCH (a:Employee), (b:Employee), (c:Employee) RETURN a.name, b.name, c.name")
        await ui.act("escape")
        await ui.new_tab()
        await held(ui, CARTESIAN)


async def test_a_held_write_offers_a_preview_and_no_limit_or_snooze(company):
    async with workbench(company, thresholds=Thresholds(changed=10)) as ui:
        dialog = await held(ui, "MATCH (e:Employee) DETACH DELETE e")
        assert [option.key for option in dialog.options] == ["b", "p", "r"]
        await ui.act("p", "enter")
        assert "40 nodes deleted" in ui.notes and "rolled back" in ui.notes
        assert stored(company, EMPLOYEES) == [[40]]


async def test_a_misreading_has_its_own_dialog_where_the_usual_letter_does_nothing(ontological_database):
    dsn = load_company(ontological_database)
    async with workbench(dsn, options={"force": True}) as ui:
        await held(ui, "MATCH (e:Employee) WITH e LIMIT 1 DETACH DELETE e")
        await ui.sees("Ontological would misread this", "misread-")
        assert "WITH e LIMIT 1" in ui.underlined()
        assert " 1 row" not in ui.app.screen.text.plain
        await ui.act("r", "enter")
        assert stored(dsn, EMPLOYEES) == [[40]]
        await ui.press("f5")
        await ui.dialog(GuardDialog)
        await ui.act("m", "enter")
        assert "deleted" in ui.notes and "misread-" in ui.notes


async def test_a_profile_is_held_like_a_run_and_explain_is_not(company):
    async with workbench(company) as ui:
        await ui.run(f"EXPLAIN {CARTESIAN}")
        await ui.sees("Plan not run")
        await ui.write(CARTESIAN)
        await ui.press("f6")
        await ui.dialog(GuardDialog)
        await ui.act("r", "enter")
        await ui.sees("1,600 rows · ran in")


async def test_a_tab_that_asks_is_not_running_and_ctrl_c_goes_back(company):
    async with workbench(company) as ui:
        await held(ui, CARTESIAN)
        await ui.until(lambda: "? asking" in ui.app.main.tab_bar.text.plain)
        await ui.act("ctrl+c")
        assert ui.tab.results.report.table is None
        await held(ui, CARTESIAN)
        await ui.app.run_action("quit")
        await ui.until(lambda: ui.app.return_value == 0)


async def test_the_dialog_puts_a_fix_in_the_editor_and_runs_nothing(company):
    async with workbench(company, thresholds=Thresholds(rows=30)) as ui:
        text = "MATCH (e:Employee) RETURN e.name"
        await held(ui, f"RETURN '한글';\n{text}")
        await ui.act("f", "enter")
        assert ui.tab.editor.text.split() == f"RETURN '한글'; {text} LIMIT 30".split()
        assert ui.tab.results.report.table is None
