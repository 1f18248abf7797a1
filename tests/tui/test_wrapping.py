"""The cypher() call around a statement on Apache AGE: pasted in, and copied out."""

from tests.tui.driver import workbench

CYPHER = "CREATE (n:P {k: 1}) RETURN n.k"
WRAPPER = f"SELECT * FROM cypher('default', $$\n{CYPHER}\n$$) AS (n_k agtype);\n"


async def test_a_wrapper_is_unwrapped_run_and_copied_again(age_database):
    async with workbench(age_database) as ui:
        await ui.write(WRAPPER)
        await ui.sees("F4 Unwrap it")
        await ui.act("f4")
        assert ui.tab.editor.text == f"{CYPHER};\n"
        await ui.act("f5")
        await ui.sees("1 node created")
        await ui.act("alt+shift+q")
        await ui.until(lambda: ui.app.clipboard == WRAPPER)
