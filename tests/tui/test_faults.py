"""What the server, the system or the input won't allow is a sentence, and the tab goes on."""

import os
import signal
import stat

import pytest
from textual import events

from ontoshell.config.folders import state_folder
from ontoshell.postgres.connecting import connect
from tests.cli.servers import replica
from tests.support.servers import temporary_role
from tests.support.sessions import kill_backend
from tests.tui.driver import has_ended, stored, workbench

COUNT = "MATCH (a:A) RETURN count(a)"


@pytest.fixture
def reader(company):
    """A role that may only read."""
    with connect(company) as admin, temporary_role(admin) as role:
        admin.execute(
            f"GRANT USAGE ON SCHEMA ontoshell TO {role};"
            f"GRANT SELECT ON ALL TABLES IN SCHEMA ontoshell TO {role}"
        )
        yield role


async def test_a_missing_right_is_named_and_the_role_and_limits_outlast_a_reconnection(company, reader):
    async with workbench(company, options={"role": reader, "timeout": 77}) as ui:
        kill_backend(company, ui.tab.session.backend_pid)
        await ui.run("CREATE (:Team)")
        assert "Permission denied" in ui.notes and "owner to grant that right" in ui.notes
        await ui.run("MATCH (t:Team) RETURN count(t)")
        assert ui.rows == [[1]]
        with ui.tab.session.working() as engine:
            asked = "SELECT current_user::text, current_setting('statement_timeout')"
            assert engine.connection.execute(asked).fetchall() == [(reader, "77s")]


async def test_a_replica_answers_reads_and_sends_writes_to_its_primary(server_folder):
    with replica(server_folder, "CREATE (:A)") as dsn:
        async with workbench(dsn) as ui:
            await ui.run("CREATE (:A)")
            assert "read-only replica: to write, connect to its primary" in ui.notes
            await ui.run(COUNT)
            assert ui.rows == [[1]]


async def test_after_kill_9_of_the_server_committed_work_is_whole_and_the_rest_is_said_lost(server_folder):
    folder = server_folder / "server"
    async with workbench(f"embedded:{folder}") as ui:
        await ui.run("CREATE (:A);\n:begin\nCREATE (:A)", "alt+a")
        backend = ui.tab.session.backend_pid
        os.kill(int(next(folder.rglob("postmaster.pid")).read_text().split()[0]), signal.SIGKILL)
        await ui.until(lambda: has_ended(backend))
        await ui.run("CREATE (:A)")
        assert "The transaction was lost" in ui.notes
        await ui.act("alt+r")
        await ui.run(COUNT)
        assert ui.rows == [[1]]


async def test_a_typo_costs_a_transaction_only_that_statement(dsn):
    async with workbench(dsn) as ui:
        await ui.run(":begin\nCREATE (:A {n: 1})", "alt+a")
        for mistake in ("CREAT (:A)", "MATCH (a:A) RETURN toString(a.n) =~ '('", ":comit"):
            await ui.run(mistake)
            assert "still open, with its earlier work" in ui.notes
        await ui.act("alt+c")
    assert stored(dsn, COUNT) == [[1]]


async def test_a_statement_past_the_limits_is_refused_by_name(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.write("RETURN " + "(" * 3000 + "1" + ")" * 3000)
        await ui.until(lambda: ui.tab.outlook.check and ui.tab.outlook.check.error)
        await ui.act("f5")
        assert "200" in ui.notes.splitlines()[0]
        await ui.run("RETURN " + "(" * 90 + "1" + ")" * 90)
        assert ui.rows == [[1]]


async def test_quotes_percent_and_dollars_stay_text_and_nul_is_refused(dsn):
    odd = 'it\'s "100%" %s $$ $1 \\ ; --'
    async with workbench(dsn) as ui:
        ui.tab.session.parameters["odd"] = odd
        await ui.run("CREATE (:A {text: $odd});\nMATCH (a:A) RETURN a.text AS `%s $$`", "alt+a")
        assert ui.rows == [[odd]]
        await ui.sees(odd, "%s $$")
        await ui.write("")
        ui.app.post_message(events.Paste("CREATE (:A {text: 'a\0b'})"))
        await ui.act("f5")
        assert "NUL" in ui.notes
        await ui.sees("'a␀b'")
        assert "\0" not in ui.screen
    assert stored(dsn, COUNT) == [[1]]


async def test_history_and_drafts_are_private_files(builtin_database):
    async with workbench(builtin_database) as ui:
        await ui.run("RETURN 'secret'")
        await ui.until((state_folder() / "history.jsonl").exists)
    files = [file for file in state_folder().rglob("*") if file.is_file()]
    assert {file.suffix for file in files} == {".json", ".jsonl"}
    assert {stat.S_IMODE(file.stat().st_mode) for file in files} == {0o600}
