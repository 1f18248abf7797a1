"""Seeing the graph and knowing the data: diagrams, descriptions, charts and common values."""

from ontoshell.tui.results.graph_tree import GraphTree
from tests.tui.driver import SMALL, workbench


async def test_a_diagram_is_walked_expanded_and_exported(either_company, tmp_path):
    async with workbench(either_company, SMALL) as ui:
        await ui.run("MATCH p = (:Employee {name: 'e0'})-[:KNOWS]->(:Employee) RETURN p")
        await ui.go("f3", "results")
        await ui.press("d")
        await ui.sees("( e0 )──KNOWS───▶( e1 )", "● Employee 2")
        diagram = ui.tab.results.view
        await ui.press("right")
        await ui.sees("{name: 'e1', age: 21})")
        await ui.act("space")
        await ui.sees("( e2", "Core", "MEMBER_OF", "● Employee 3 · ● Team 1 · 3 relationships")
        colours = {s.text.strip("() "): s.style.color for strip in ui.strips for s in strip}
        assert colours["e0"] == colours["e2"] != colours["Core"]
        await ui.press("left", "minus", "e")
        await ui.answer(str(tmp_path / "g.mmd"))
        await ui.until((tmp_path / "g.mmd").exists)
        assert sorted(vertex.caption for vertex in diagram.drawing.vertices.values()) == ["Core", "e1", "e2"]
        assert '-->|"MEMBER_OF"|' in (tmp_path / "g.mmd").read_text()
        await ui.act("d")
        await ui.sees("Editor", "(:Employee e0)-[:KNOWS]->(:Employee e1)")


async def test_a_large_diagram_pans_and_a_larger_one_is_a_tree(company):
    async with workbench(company, SMALL) as ui:
        await ui.run("MATCH p = ()-[:MEMBER_OF]->() RETURN p")
        await ui.go("f3", "results")
        await ui.press("d")
        await ui.sees("( Core )")
        await ui.until(lambda: ui.app.focused is ui.tab.results.view.canvas)
        await ui.press(*["shift+down"] * 8)
        await ui.sees("╯")
        assert "( Core )" not in ui.screen
        await ui.run("UNWIND range(1, 201) AS i CREATE (n:Many) RETURN n")
        await ui.go("f3", "results")
        await ui.press("d")
        await ui.until(lambda: isinstance(ui.tab.results.view, GraphTree))


async def test_the_schema_is_drawn_and_a_label_described(either_company):
    async with workbench(either_company) as ui:
        await ui.act("alt+g")
        await ui.sees("Employee 40", "↺ KNOWS 39", "MEMBER_OF 40───▶( Team 1 )")
        await ui.until(lambda: ui.app.focused is ui.tab.results.view.canvas)
        await ui.act("enter")
        await ui.sees(":Employee all 40 nodes", "'e0' … 'e9'", "(:Employee)-[:MEMBER_OF]->")
        await ui.press("alt+k", *"member")
        await ui.act("enter")
        await ui.sees(":MEMBER_OF all 40 relationships", "since")


async def test_properties_spread_into_columns_and_a_column_is_charted(company):
    async with workbench(company) as ui:
        await ui.run("MATCH (e:Employee) WHERE e.age < 23 RETURN e ORDER BY e.age")
        await ui.go("f3", "results")
        await ui.press("p")
        await ui.sees("e.age", "e.name")
        table = ui.tab.results.table_view.table
        assert dict(zip(table.columns, table.rows[2], strict=True)) == {"e.age": 22, "e.name": "e2"}
        await ui.press("b")
        await ui.sees("e.age by e.name", "e2  22 " + "█" * 80, "e0  20 " + "█" * 72 + "▊")
        await ui.press("b", "p")
        await ui.sees("(:Employee {name: 'e2', age: 22})")
        await ui.run("UNWIND range(0, 999) AS i RETURN i % 100 AS n")
        await ui.go("f3", "results")
        await ui.press("b")
        await ui.sees("Rows by n", "95 to 99  50 █")


async def test_common_values_are_offered_after_an_equals_sign(either_company):
    async with workbench(either_company) as ui:
        await ui.until(lambda: ui.tab.schema)
        await ui.type("MATCH (t:Team) WHERE t.title = ")
        await ui.sees("'Core'")
        await ui.press("tab")
        await ui.type(" MATCH (e:Employee {name: 'e3")
        await ui.sees("'e30'")
        await ui.press("down", "tab")
        assert ui.tab.editor.text == "MATCH (t:Team) WHERE t.title = 'Core' MATCH (e:Employee {name: 'e30'})"
