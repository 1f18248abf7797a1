from tests.tui.driver import workbench
from tests.tui.test_files import open_file

PETS = """define attribute name, value string; entity pet, owns name;
end;
insert $p isa pet, has name "Rex";
end;
match $p isa pet, has name $n; select $n;
"""


async def test_a_tql_file_is_checked_and_run_as_typeql(ontological_database, tmp_path):
    (file := tmp_path / "pets.tql").write_text(PETS)
    async with workbench(ontological_database) as ui:
        await open_file(ui, file)
        await ui.sees("Ontological, TypeQL", "WRITE")
        await ui.act("shift+f5")
        assert ui.rows == [["Rex"]]
        await ui.write("match $p isa pet; limit 5;")
        await ui.sees("exactly 1 row", "scan pet")
        await ui.run(":language cypher")
        await ui.run("MATCH (p:pet) RETURN count(p)")
        assert ui.rows == [[1]]
