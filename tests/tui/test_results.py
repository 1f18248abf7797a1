import csv
import json

from textual import events

from ontoshell.model.values import Node, Path, Relationship, Temporal
from ontoshell.output.captions import Captions
from ontoshell.postgres.connecting import connect
from ontoshell.tui.results.graph_tree import GraphTree, paths_in
from ontoshell.tui.results.grid import Grid
from ontoshell.tui.results.inspector import Inspector
from ontoshell.tui.results.table import Arrangement
from ontoshell.tui.results.value_text import brief, coloured_cell
from ontoshell.tui.tuning.plan_tree import PlanTree
from tests.tui.driver import SMALL, stored, workbench

BY_AGE = "MATCH (e:Employee) RETURN e.name AS name, e.age AS age ORDER BY e.age"


async def test_the_grid_sorts_searches_and_copies(either_company):
    async with workbench(either_company) as ui:
        await ui.run(BY_AGE)
        assert ui.tab.results.report.table.columns == ("name", "age")
        await ui.go("f3", "results")
        await ui.press("right", "s", "s")
        await ui.sees("age ▼")
        assert ui.rows[0] == ["e39", 59]

        await ui.press("slash")
        await ui.type("E3")
        await ui.press("enter")
        await ui.sees("11 of 40 rows with 'E3'")
        assert [row[0] for row in ui.rows] == [*(f"e{n}" for n in range(39, 29, -1)), "e3"]

        await ui.press("c")
        assert ui.app.clipboard == "59"
        await ui.press("shift+left", "shift+down", "c")
        assert ui.app.clipboard.splitlines() == ["name\tage", "e39\t59", "e38\t58"]


async def test_a_cut_result_says_so_when_sorted_searched_and_exported(company, tmp_path):
    async with workbench(company, row_cap=5) as ui:
        await ui.run(BY_AGE)
        await ui.sees("5 rows (cut)", "Cut at 5 rows by the row_cap setting.")
        await ui.go("f3", "results")
        await ui.press("s", "s", "slash", "e", "enter")
        await ui.sees("Only these were sorted and searched.")

        await ui.press("e")
        await ui.sees("5 of 5 rows of a cut result")
        await ui.answer(str(tmp_path / "out.xlsx"))
        await ui.sees("End the name with")
        await ui.answer(str(tmp_path / "out.CSV"))
        await ui.sees("Exported")
        with (tmp_path / "out.CSV").open(newline="") as file:
            assert list(csv.reader(file)) == [["name", "age"], *([f"e{n}", f"2{n}"] for n in (4, 3, 2, 1, 0))]

        await ui.press("e")
        await ui.answer(str(tmp_path / "out.json"))
        await ui.until((tmp_path / "out.json").exists)
        assert json.loads((tmp_path / "out.json").read_text())[0] == {"name": "e4", "age": 24}


async def test_a_result_of_exactly_the_cap_is_not_cut(company):
    async with workbench(company, row_cap=40) as ui:
        await ui.run(BY_AGE)
        assert (len(ui.rows), ui.tab.results.report.table.cut) == (40, "")


async def test_the_cap_ends_the_statement_and_keeps_the_transaction(company):
    async with workbench(company, row_cap=3000, options={"force": True}) as ui:
        await ui.act("alt+s")
        await ui.run("CREATE (:Team {title: 'Kept'})")
        assert "1 node created" in ui.notes
        await ui.run(
            "MATCH (a:Employee), (b:Employee), (c:Employee), (d:Employee), (e:Employee) RETURN a.age"
        )
        assert len(ui.rows) == 3000
        with connect(company) as other:
            busy = "SELECT state = 'active' AND query LIKE '%employee%' FROM pg_stat_activity WHERE pid = $1"
            assert other.execute(busy, [ui.tab.session.backend_pid]).fetchall() == [(False,)]
        await ui.act("alt+c")
        assert stored(company, "MATCH (t:Team {title: 'Kept'}) RETURN count(t)") == [[1]]


async def test_the_cursor_reaches_the_far_corner_of_a_wide_long_result(builtin_database):
    columns = ", ".join(f"'{name} 한글 ' + toString(n) AS {name}" for name in "abcdefghijkl")
    async with workbench(builtin_database, SMALL) as ui:
        await ui.run(f"UNWIND range(1, 5000) AS n RETURN {columns}")
        await ui.go("f3", "results")
        await ui.press("ctrl+end", "end")
        await ui.sees("l 한글 5000", " 5,000 ")
        await ui.press("ctrl+home", "home")
        await ui.sees(" a 한글 1 ")


async def test_markup_and_escapes_in_data_and_names_stay_text(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.run(r"CREATE (n:`[/b]L` {`[i]k`: '[red]x[/]\u001b[2J'}) RETURN n.`[i]k` AS `[/c]`, n")
        await ui.sees(r"[red]x[/]\u001b[2J", "[/c]", "▸ [/b]L")
        assert "\x1b" not in ui.screen
        await ui.go("f3", "results")
        await ui.press("enter")
        await ui.sees("[/c] string of 13 characters")
        await ui.press("escape", "right", "enter")
        await ui.sees(r"[i]k  '[red]x[/]\u001b[2J'")
        await ui.press("escape")
        await ui.run("RETURN `[/oops]`")
        assert "[/oops]" in ui.notes


async def test_a_path_is_inspected_drawn_and_walked(either_company):
    async with workbench(either_company) as ui:
        await ui.run("MATCH p = (:Employee {name: 'e1'})-[:MEMBER_OF]->(:Team) RETURN p")
        await ui.go("f3", "results")
        await ui.press("enter")
        await ui.dialog(Inspector)
        await ui.sees("path of 1 relationship", "since  2001", "title  'Core'")
        await ui.press("j")
        assert json.loads(ui.app.clipboard)["relationships"][0]["type"] == "MEMBER_OF"

        await ui.press("escape", "g")
        await ui.until(lambda: isinstance(ui.app.focused, GraphTree))
        await ui.sees("(:Employee e1)", "-[:MEMBER_OF]->(:Team Core)")
        await ui.act("right")
        await ui.sees("-[:KNOWS]->(:Employee e2)", "<-[:KNOWS]-(:Employee e0)")
        await ui.act("down", "right")
        await ui.press("f10")
        await ui.sees("<-[:MEMBER_OF]-(:Employee", "and 15 more of this type")


def test_sorting_follows_cyphers_order_across_types():
    ordered = [{"a": 1}, [1], [1, 2], Temporal("duration", "PT36H"), Temporal("duration", "P2D")]
    ordered += [Temporal("duration", "P10D"), "10", "9", False, True, -1.5, 2, 10, float("inf"), None]
    assert Arrangement(sort_column=0).ordered([[value] for value in ordered[::-1]]) == [[v] for v in ordered]


def test_times_sort_by_their_instant():
    early, late = (
        Temporal("datetime", "2030-01-01T09:00+09:00[Asia/Seoul]"),
        Temporal("datetime", "2030-01-01T01:00Z"),
    )
    assert Arrangement(sort_column=0).ordered([[late], [early]]) == [[early], [late]]


def test_a_rows_relationships_are_chained_between_its_nodes():
    a, b, c, alone = (Node(n, (), {"n": n}) for n in range(4))
    ab, cb = Relationship(10, "R", 0, 1, {}), Relationship(11, "R", 2, 1, {})
    paths = paths_in([[a, [ab, cb], {"b": b}, c, alone, 7]])
    assert paths[-2:] == [Path((a, b, c), (ab, cb)), Path((alone,), ())]


async def test_a_drag_selects_cells_and_a_click_on_a_heading_sorts(company):
    async with workbench(company) as ui:
        await ui.run(BY_AGE)
        await ui.sees(" e3 ")
        await ui.pilot.mouse_down(offset=(ui.place_of(" e3 ")[0] + 1, ui.place_of(" e3 ")[1] - 2))
        x, y = ui.place_of(" 23 ")
        ui.app.post_message(events.MouseMove(None, x, y, 0, 0, 1, False, False, False))
        await ui.until(lambda: ui.tab.results.table_view.grid.selection.area == 6)
        await ui.pilot.mouse_up(offset=(x, y))
        await ui.press("c")
        assert ui.app.clipboard.splitlines() == ["name\tage", "e1\t21", "e2\t22", "e3\t23"]
        await ui.pilot.click(ui.tab.results.table_view.grid, offset=(6, 0))
        await ui.sees("name ▲")


def test_a_cell_starts_with_what_tells_it_apart():
    ada, team = Node(1, ("P",), {"born": 1815, "name": "Ada"}), Node(2, ("T",), {"size": 3})
    path = Path((team, ada), (Relationship(9, "IN", 1, 2, {"since": 1}),))
    assert brief([ada], 100, Captions()) == "[(:P {name: 'Ada', born: 1815})]"
    assert (
        brief(path, 100, Captions()) == coloured_cell(path, 100, Captions()).plain == "(:T 3)<-[:IN]-(:P Ada)"
    )
    assert [brief(text, 5, Captions()) for text in ("abcd efgh", "abcdefgh ")] == ["abcd ", "'abcd"]


async def test_the_focus_stays_in_the_results_when_one_view_takes_anothers_place(company):
    async with workbench(company) as ui:
        await ui.run("MATCH (t:Team) RETURN t")
        await ui.go("f3", "results")
        steps = [
            ("g", GraphTree),
            ("f6", PlanTree),
            ("f5", Grid),
            ("g", GraphTree),
            ("g", Grid),
            ("f6", PlanTree),
        ]
        for key, kind in steps:
            await ui.act(key)
            await ui.until(
                lambda kind=kind: isinstance(ui.app.focused, kind) and ui.tab.results.has_focus_within
            )
        await ui.act("alt+y")
        await ui.until(
            lambda: ui.tab.results.report.title == "Why empty?" and ui.tab.results.has_focus_within
        )
