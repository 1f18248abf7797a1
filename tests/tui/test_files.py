"""Opening and saving lose nothing."""

import os
import resource
from contextlib import contextmanager

import pytest

from ontoshell.config.history import LONGEST_ENTRY
from ontoshell.tui.dialogs.dialog import Choice
from tests.tui.driver import workbench


async def open_file(ui, file):
    await ui.press("ctrl+o")
    await ui.answer(str(file))
    await ui.until(lambda: ui.tab.file.path == file and ui.tab.editor.has_focus)


@contextmanager
def no_room_beyond(size):
    """Writes fail part-way, as on a full disk. Python ignores the signal that comes with it."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("", "\r\n"), ("\ufeff", "\r\n")])
async def test_saving_keeps_a_files_byte_order_mark_and_line_ends(builtin_database, tmp_path, mark, end):
    file = tmp_path / "q.cypher"
    file.write_bytes(f"{mark}RETURN '한글';{end}".encode())
    async with workbench(builtin_database) as ui:
        await open_file(ui, file)
        await ui.press(*"// new", "enter", "ctrl+s")
        await ui.until(lambda: not ui.tab.file.modified)
    assert file.read_bytes().decode() == f"{mark}// new{end}RETURN '한글';{end}"


async def test_tab_completes_a_name_and_what_is_no_text_file_is_refused(builtin_database, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "latin").write_bytes(b"\xe9")
    (tmp_path / "query.cypher").write_text("RETURN 7")
    async with workbench(builtin_database) as ui:
        await ui.press("ctrl+o")
        for name, reason in (
            ("pipe", "it is not a file"),
            ("latin", "it is not UTF-8"),
            ("no", "No such file"),
        ):
            await ui.answer(str(tmp_path / name))
            await ui.until(lambda reason=reason: reason in ui.app.screen.remark.text.plain)
        ui.app.screen.query_one("Input").value = str(tmp_path / "qu")
        await ui.press("tab", "enter")
        await ui.until(lambda: ui.tab.editor.text == "RETURN 7")


async def test_a_write_that_fails_leaves_the_old_file_and_asks_again(builtin_database, tmp_path):
    file = tmp_path / "rows.csv"
    file.write_text("old")
    async with workbench(builtin_database) as ui:
        await ui.run(
            "UNWIND range(1, 30000) AS n RETURN reduce(s = '', i IN range(1, 9) | s + 'abcdefghij') AS s"
        )
        await ui.go("f3", "results")
        await ui.press("e")
        await ui.answer(str(file))
        await ui.dialog(Choice)
        with no_room_beyond(2**21):
            await ui.press("y", "enter")
            await ui.sees("Cannot write", "─ Export")
        assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("rows.csv", "old")]
        await ui.answer(str(tmp_path / "other.csv"))
        await ui.until((tmp_path / "other.csv").exists)
        assert len((tmp_path / "other.csv").read_text().splitlines()) == 30001


async def test_closing_a_tab_asks_if_its_text_would_be_lost(builtin_database, tmp_path):
    file = tmp_path / "q.cypher"
    file.write_text("RETURN 1")
    async with workbench(builtin_database) as ui:
        await ui.new_tab()
        await open_file(ui, file)
        await ui.press("x", "alt+w")
        assert "changes to q.cypher are not saved" in (await ui.dialog(Choice)).text.plain
        await ui.act("enter")
        await ui.new_tab()
        await ui.write(f"// {'long ' * 20}\n" * (LONGEST_ENTRY // 100))
        await ui.press("alt+w")
        assert "too long for the history" in (await ui.dialog(Choice)).text.plain
        assert len(ui.app.main.tabs) == 3


async def test_a_saved_file_comes_back_unmodified(builtin_database, tmp_path):
    file = tmp_path / "q.cypher"
    file.write_text("RETURN 1")
    async with workbench(builtin_database) as ui:
        await open_file(ui, file)
    async with workbench(builtin_database) as ui:
        await ui.sees("1 q.cypher ○ idle")


async def test_the_open_dialog_lists_scripts_first_and_goes_into_folders(
    builtin_database, tmp_path, monkeypatch
):
    (here := tmp_path / "project" / "reports").mkdir(parents=True)
    (here / "weekly.cypher").write_text("RETURN 7000 + 1")
    for name in ("a.txt", "z.cypher", ".hidden"):
        (here.parent / name).touch()
    monkeypatch.chdir(here.parent)
    async with workbench(builtin_database) as ui:
        await ui.press("ctrl+o")
        assert ui.app.screen.matches == ["z.cypher", "reports/", "a.txt", "../"]
        await ui.press("down", "enter")
        await ui.sees("weekly.cypher", "RETURN 7000 + 1")
        await ui.press("enter")
        await ui.until(lambda: ui.tab.file.path == here / "weekly.cypher")
