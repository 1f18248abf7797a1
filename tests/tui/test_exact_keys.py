from ontoshell.tui.dialogs.guard import ExactOfferDialog, GuardDialog
from tests.cli.command import ontoshell
from tests.tui.driver import stored, workbench


async def test_exact_mode_is_one_key_from_a_refusal_and_from_a_misreading(ontological_database):
    assert ontoshell("init", ontological_database, "--exact").code == 0
    async with workbench(ontological_database) as ui:
        await ui.run("UNWIND range(1, 3) AS i CREATE (:A {i: i})", "shift+f4")
        await ui.sees("3 nodes created", "This ran in exact mode")
        for text, dialog, expected in [
            ("MATCH (a:A) WITH a ORDER BY a.i LIMIT 1 SET a.i = 7 RETURN a.i", GuardDialog, [[7]]),
            ("MATCH (a:A) WHERE NOT (a)--() RETURN sum(a.i)", ExactOfferDialog, [[12]]),
        ]:
            await ui.write(text)
            await ui.press("f5")
            await ui.dialog(dialog)
            await ui.sees("in exact mode")
            await ui.press("x", "enter")
            await ui.until(lambda expected=expected: not ui.tab.runner.activity and ui.rows == expected)
        assert "exact mode ·" not in ui.screen
        await ui.run(":exact on")
        await ui.sees("Ontological, exact mode · unaudited")
    assert stored(ontological_database, "MATCH (a:A) RETURN a.i AS i ORDER BY a.i") == [[2], [3], [7]]
