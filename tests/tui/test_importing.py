from ontoshell.model.values import Temporal
from ontoshell.tui.dialogs.dialog import Choice
from ontoshell.tui.dialogs.importing import ImportForm, ImportReview, TypePicker
from tests.tui.driver import stored, workbench


async def test_an_import_asks_shows_and_lets_a_type_be_changed(builtin_database, tmp_path):
    file = tmp_path / "people.csv"
    file.write_text("id,born,code\n1,01/02/2024,7\n")
    async with workbench(builtin_database, size=(80, 24)) as ui:
        await ui.press("ctrl+p")
        await ui.answer("import")
        await ui.dialog(ImportForm)
        await ui.answer(str(file))
        await ui.sees("Fill in Label")
        await ui.dialog(ImportForm)
        for key in ("down", "P", "down", "i", "d", "enter"):
            await ui.press(key)
        await ui.dialog(Choice)
        await ui.sees("2024-02-01 (date-dmy)")
        await ui.press("1", "enter")
        await ui.dialog(ImportReview)
        await ui.press("up", "enter")
        await ui.dialog(TypePicker)
        await ui.answer("string")
        await ui.dialog(ImportReview)
        await ui.sees("Import 1 row as :P nodes")
        await ui.press("enter")
        await ui.sees("Created 1 node")
    found = stored(builtin_database, "MATCH (n:P) RETURN n.id, n.born, n.code")
    assert [tuple(row) for row in found] == [(1, Temporal("date", "2024-02-01"), "7")]
