import json

from ontoshell.postgres.connecting import connect
from ontoshell.tui.dialogs.dialog import Choice, Prompt
from ontoshell.tui.parts import dotted
from ontoshell.tui.tuning.plan_tree import compact
from tests.tui.driver import SMALL, load_company, stored, workbench

BY_NAME = "MATCH (e:Employee {name: $who}) RETURN e.age"


async def test_one_key_applies_a_fix_and_undo_takes_it_back(company):
    async with workbench(company) as ui:
        text = "RETURN '한글';\nMATCH (e:Employe) RETURN e"
        await ui.write(text)
        await ui.sees("unknown-label", "F4 ")
        assert await ui.until(ui.underlined) == "Employe"
        await ui.act("f5")
        assert "unknown-label" in ui.notes
        await ui.until(lambda: ui.tab.outlook.assessment)
        await ui.press("f4")
        assert ui.tab.editor.text == text.replace("Employe", "Employee")
        await ui.press("f4", "ctrl+z")
        assert ui.tab.editor.text == text


async def test_the_plan_folds_and_shows_postgresqls_nodes_and_the_sql_on_a_small_screen(company):
    async with workbench(company, SMALL) as ui:
        await ui.run("MATCH (e:Employee) RETURN e.name ORDER BY e.age")
        await ui.sees("exactly 40 rows")
        await ui.go("f7", "tuning")
        await ui.sees("scan :Employee (e)", "◆")
        await ui.press("p")
        await ui.sees("Seq Scan")
        await ui.press("left")
        await ui.until(lambda: "Seq Scan" not in ui.screen)
        await ui.press("s")
        await ui.sees("SELECT")


async def test_the_step_under_the_cursor_is_marked_in_the_editor(company):
    async with workbench(company) as ui:
        await ui.estimated("MATCH (e:Employee) RETURN e.name ORDER BY e.age")
        await ui.go("f7", "tuning")
        row = ui.place_of("RETURN e.name")[1]

        def marked():
            return "".join(each.text for each in ui.strips[row] if each.style and each.style.reverse)

        await ui.press("down", "down", "down")
        await ui.until(lambda: marked() == "(e:Employee)")
        await ui.go("f2", "editor")
        await ui.until(lambda: not marked())


async def test_a_plan_stays_while_its_statement_is_unfinished_but_not_for_another(company):
    async with workbench(company) as ui:
        await ui.estimated("MATCH (e:Employee) RETURN e.name")
        await ui.type(",")
        await ui.sees(" ERROR ", "when it was last valid", "scan :Employee")
        await ui.write("RETURN 1;\nRETURN ,")
        await ui.until(lambda: "scan :Employee" not in ui.screen and " ERROR " in ui.screen)


async def test_parameters_are_listed_marked_edited_and_asked_for(either_company):
    async with workbench(either_company) as ui:
        await ui.write(BY_NAME)
        await ui.sees("$who ▲ missing", "a guess")
        await ui.press("f5")
        await ui.dialog(Prompt)
        await ui.answer("'e1")
        await ui.until(lambda: ui.app.screen.problem.text)
        await ui.answer("'e1'")
        await ui.act()
        assert ui.rows == [[21]]

        await ui.go("f12", "parameters")
        await ui.press("enter")
        await ui.answer("'e2'")
        await ui.sees("$who 'e2'")
        await ui.act("f5")
        assert ui.rows == [[22]]
        await ui.press("d")
        await ui.sees("$who ▲ missing")


async def test_a_profiled_write_is_rolled_back_and_says_so(company):
    async with workbench(company) as ui:
        await ui.run("PROFILE MATCH (e:Employee) SET e.age = 0")
        await ui.sees("40 properties set", "rolled back", "own time", "actual", "pages")
        await ui.run("MATCH (e:Employee) WHERE e.age < 23 SET e.age = 0", "alt+v")
        assert "3 properties set" in ui.notes
        assert stored(company, "MATCH (e:Employee) RETURN min(e.age)") == [[20]]


async def test_a_comparison_shows_both_sides_and_how_the_answers_differ(either_company):
    async with workbench(either_company) as ui:
        await ui.run("MATCH (e:Employee) WHERE e.age < 22 RETURN e.name", "alt+p")
        await ui.sees("Compare with MATCH")
        await ui.run("MATCH (e:Employee) WHERE e.age <= 21 RETURN e.name", "alt+m")
        await ui.sees("The answers are equal", "Pinned", "Current", " page", "2 rows")
        await ui.run("MATCH (e:Employee) WHERE e.age <= 22 RETURN e.name", "alt+m")
        await ui.sees("The answers differ", "only here: 'e2'")
        assert "×" not in ui.notes


async def test_why_empty_names_the_predicate(company):
    async with workbench(company) as ui:
        await ui.run("MATCH (e:Employee)-[:MEMBER_OF]->(t:Team) WHERE e.age > 500 RETURN e")
        await ui.sees("No rows.  Alt+Y")
        await ui.act("alt+y")
        assert "e.age > 500" in ui.notes.splitlines()[0]
        assert ui.notes.splitlines()[-1].startswith("✗")


async def test_what_if_asks_before_it_builds_and_the_fix_makes_the_index(builtin_database):
    async with workbench(load_company(builtin_database, 3000)) as ui:
        await ui.estimated("MATCH (e:Employee {name: 'e7'}) RETURN e.age")
        await ui.press("alt+i")
        assert "lock" in (await ui.dialog(Choice)).text.plain
        await ui.act("y", "enter")
        await ui.sees("With the index", "index on Employee.name")
        assert stored(builtin_database, "SHOW INDEXES") == []

        await ui.until(lambda: ui.tab.outlook.assessment)
        await ui.act("f4")
        await ui.until(
            lambda: [(i.label, i.properties) for i in ui.tab.schema.indexes] == [("Employee", ("name",))]
        )
        await ui.until(lambda: "no-index" not in ui.screen)


async def test_the_sql_is_copied_ready_to_run_and_the_plan_is_saved(company, tmp_path):
    async with workbench(company) as ui:
        await ui.run(":param who => 'e3'")
        await ui.write(BY_NAME)
        await ui.press("alt+q")
        with connect(company) as connection:
            assert connection.execute(await ui.until(lambda: ui.app.clipboard)).fetchall() == [(23,)]
        await ui.press("alt+j")
        await ui.answer(str(tmp_path / "plan.json"))
        await ui.until((tmp_path / "plan.json").exists)
        assert json.loads((tmp_path / "plan.json").read_text())[0]["Plan"]["Node Type"] == "Seq Scan"


def test_compact_figures_fit_their_column():
    numbers = [0, 0.26, 9.96, 842, 999.7, 8400, 84_000_000, 3e15]
    assert [compact(n) for n in numbers] == ["0", "0.3", "10", "842", "1k", "8.4k", "84M", "3e15"]


async def test_on_a_small_screen_what_is_run_from_the_tuning_pane_comes_into_sight(company):
    async with workbench(company, SMALL) as ui:
        await ui.estimated("MATCH (e:Employee) RETURN e.name")
        for key, outcome in (("f5", "Results 40 rows"), ("f6", "own time")):
            await ui.go("f7", "tuning")
            await ui.act(key)
            await ui.until(lambda: ui.tab.results.has_focus_within)
            await ui.sees(outcome)
        await ui.go("f2", "editor")
        await ui.sees("F3 Results", "F7 Plan")


async def test_the_plan_is_back_once_the_focus_leaves_the_sql(company):
    async with workbench(company) as ui:
        await ui.estimated("MATCH (e:Employee) RETURN e.name")
        await ui.go("f7", "tuning")
        await ui.press("s")
        await ui.until(lambda: "scan :Employee" not in ui.screen)
        await ui.press("escape")
        await ui.sees("scan :Employee", "SELECT")


async def test_compared_plans_start_on_one_line_below_whole_statements(company):
    async with workbench(company, SMALL) as ui:
        await ui.run("MATCH (e:Employee) WHERE e.age < 30 RETURN e AS pinned", "alt+p")
        await ui.run("MATCH (e:Employee) WHERE e.age < 21 RETURN e AS pinned", "alt+m")
        await ui.until(lambda: any(line.count("scan :Employee (e)") == 2 for line in ui.screen.splitlines()))
        assert (ui.screen.count("AS pinned"), ui.screen.count("only here: (:Employee")) == (2, 3)


async def test_figures_wrap_between_two_of_them(company):
    async with workbench(company, SMALL) as ui:
        ui.tab.results.notes.show(dotted(*(f"{n}0,000 rows of it" for n in range(1, 9))))
        await ui.go("f3", "results")
        await ui.sees(*(f"{n}0,000 rows of it" for n in range(1, 9)))


async def test_one_key_mends_an_old_spelling(company):
    async with workbench(company) as ui:
        await ui.write("MATCH (e:Employee) RETURN size((e)-->()) AS d")
        await ui.sees("F4 Write COUNT")
        await ui.press("f4")
        assert ui.tab.editor.text == "MATCH (e:Employee) RETURN COUNT { (e)-->() } AS d"
