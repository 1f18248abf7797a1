"""History, similarity, the audit log, roles and declarations, through the commands that show them."""

import pytest

from ontoshell.cypher.completion import complete
from ontoshell.model.errors import StatementError, Unsupported
from ontoshell.output.replies import reply_text
from ontoshell.postgres.connecting import connect
from ontoshell.session.commands import run_command
from tests.support.sessions import open_session, rows
from tests.tui.driver import SMALL, workbench

DECLARATIONS = """
SELECT og_create_type('default', 'Thing', 'entity', '{}', true);
SELECT og_create_type('default', 'Tool', 'entity', '{Thing}');
SELECT og_create_type('default', 'Saw', 'entity', '{Tool}');
SELECT og_add_property('default', 'Thing', 'name', 'string', true);
SELECT og_add_property('default', 'Tool', 'code', 'string', false, true);
SELECT og_add_property('default', 'Tool', 'price', 'float');
SELECT og_add_embedding('default', 'Tool', 'shape', 2, 'l2');
SELECT og_create_type('default', 'FITS', 'relation');
SELECT og_add_rule('default', 'FITS', 'symmetric');
SELECT og_create_role('analyst', '{"read_only": true, "max_rows": 5}');
SELECT og_cypher('default', $$CREATE (:Tool {name: 'awl', shape: '[0,0]', price: 2.0})-[:FITS]->
    (:Saw {name: 'bow', shape: '[3,4]'}), (:Saw {name: 'jig', shape: '[0,1]'}), (:Tool {name: 'peg'})$$);
SELECT og_cypher('default', 'CREATE INDEX by_name FOR (n:Tool) ON (n.name)');
"""
RECORD = "SELECT og_enable_history('default', 'Thing')"


@pytest.fixture
def tools(ontological_database):
    with connect(ontological_database) as connection:
        connection.execute(DECLARATIONS)
    return ontological_database


def id_of(session, name):
    return rows(session, f"MATCH (n:Thing {{name: '{name}'}}) RETURN id(n)")[0][0]


def test_history_keeps_a_transactions_order_and_knows_what_it_lacks(tools):
    with open_session(tools) as session:
        awl = id_of(session, "awl")
        assert "og_enable_history('default', 'Tool')" in run_command(session, f":versions {awl}").remark
        run_command(session, f":exec write {RECORD}")
        rows(session, "CREATE (:Tool {name: 'file', price: 1.0, tags: ['a']})")
        file = id_of(session, "file")
        run_command(session, ":begin")
        for price in (2.5, 3.0):
            rows(session, f"MATCH (n:Tool) SET n.price = {price}")
        run_command(session, ":commit")
        rows(session, "MATCH (n:Tool {name: 'file'}) DETACH DELETE n")
        deleted, last, first, created = run_command(session, f":versions {file}").rows
        assert [row[1:4] for row in (created, first, last, deleted)] == [
            ("created", None, None),
            ("changed", {"price": 1.0}, {"price": 2.5}),
            ("changed", {"price": 2.5}, {"price": 3.0}),
            ("deleted", None, None),
        ]
        session.exact, session.parameters["file"] = True, file
        [(then, _)] = run_command(session, f":asof $file {last[0]}").rows
        assert (then.labels, then.properties) == (
            ("Tool", "Thing"),
            {"name": "file", "price": 3.0, "tags": ["a"]},
        )
        assert "had been deleted" in run_command(session, ":asof $file now").remark
        assert "did not exist yet" in run_command(session, ":asof $file 2 hours ago").remark
        for text, complaint in {
            f"{awl} yesterday": "not known",
            f"{awl} teatime": "no time",
            "7 now": "no element",
        }.items():
            with pytest.raises(StatementError, match=complaint):
                run_command(session, f":asof {text}")


def test_similar_elements_and_roles_under_a_read_only_role(tools):
    with open_session(tools, interactive=True) as session:
        awl, peg = id_of(session, "awl"), id_of(session, "peg")
    with open_session(tools, role="analyst", interactive=True) as session:
        found = run_command(session, f":similar {awl}")
        assert [(score, each.properties["name"]) for score, each in found.rows] == [(1, "jig"), (5, "bow")]
        assert run_command(session, f":similar {awl} shape 1").rows == found.rows[:1]
        with pytest.raises(StatementError, match="no value for shape"):
            run_command(session, f":similar {peg}")
        roles = run_command(session, ":roles")
        assert dict(zip(roles.columns, *roles.rows, strict=True)) == (
            {"role": "analyst", "in use": True, "max_rows": 5, "read_only": True}
        )
        assert "Nothing enforces analyst's max_rows." in roles.remark
        with pytest.raises(StatementError, match="role or the server is read-only"):
            run_command(session, f":exec {RECORD}")


def test_the_audit_log_is_grouped_by_text(tools):
    with open_session(tools) as session:
        for text in ["RETURN 1 AS n"] * 3 + ["RETURN {password: 'hunter2'} AS m"]:
            rows(session, text)
        run_command(
            session,
            ":exec write INSERT INTO og_data.og_audit (query, duration_ms, error_code) "
            "VALUES ('[default] MATCH (', 9e9, 'cut short'), ('[other] RETURN 2', 9e10, 'elsewhere')",
        )

        def first(order):
            listing = run_command(session, f":audit {order}")
            return dict(zip(listing.columns, listing.rows[0], strict=True))

        assert (first("commonest")["statement"], first("commonest")["runs"]) == ("RETURN 1 AS n", 3)
        assert (first("slowest")["statement"], first("failed")["error"]) == ("MATCH (", "cut short")
        assert "{password: '***'}" in str(run_command(session, ":audit latest").rows)


def test_the_schema_has_each_declaration_once(tools):
    with open_session(tools) as session:
        lines = reply_text(run_command(session, ":schema")).split("\n")
        indexes = {(each.label, *each.properties) for each in session.schema().own_indexes}
    wanted = {"  .name STRING required", "  .code STRING key", "  .shape VECTOR(2)", "  rule symmetric"}
    assert wanted <= set(lines)
    assert [line for line in lines if "-->" in line] == ["  (:Tool)-->(:Saw)  1"]
    assert indexes == {("Tool", "name"), ("Tool", "code"), ("Tool", "shape")}


async def test_the_workbench_leads_from_a_cell_and_from_the_palette(tools):
    async with workbench(tools, SMALL) as ui:
        await ui.run("MATCH (n:Tool {name: 'awl'}) RETURN n")
        await ui.go("f3", "results")
        await ui.press("m")
        await ui.sees("Similar", "jig", "2 of 2")
        await ui.until(lambda: not ui.tab.runner.activity)
        await ui.press("ctrl+p", *"audit latest", "enter")
        await ui.sees("Audit log: latest")
        await ui.press("o")
        await ui.until(lambda: ui.tab.editor.text.count("MATCH (n:Tool") == 2 and ui.tab.outlook.assessment)
        assert ui.tab.tuning.display


def test_other_engines_refuse_by_name(builtin_database):
    with open_session(builtin_database) as session:
        for command in (":versions 1", ":asof 1 now", ":audit", ":roles"):
            with pytest.raises(Unsupported, match="The built-in engine has no"):
                run_command(session, command)


def test_the_builtin_engine_finds_similar_elements_by_its_vector_index(builtin_database):
    with open_session(builtin_database) as session:
        rows(session, "CREATE (:Thing {name: 'awl', v: [1, 0]}), (:Thing {name: 'bow', v: [0, 1]})")
        rows(session, "CREATE (:Thing {name: 'jig', v: [2, 0]})")
        command = f":similar {id_of(session, 'awl')}"
        with pytest.raises(StatementError, match="No vector index holds"):
            run_command(session, command)
        rows(session, "CREATE VECTOR INDEX things FOR (n:Thing) ON (n.v)")
        found = run_command(session, command).rows
        assert [(score, each.properties["name"]) for score, each in found] == [(1, "jig"), (0.5, "bow")]


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("RETURN vector.l", "vector.l2("),
        ("CALL dbms.c", "dbms.components()"),
        (":exec SELECT og_en", "og_enable_rls("),
    ],
)
def test_completion_has_the_extensions_words_only_there(text, offered):
    def items(dialect):
        return [item.text for item in complete(text, len(text), dialect=dialect).items]

    assert offered in items("ontological")
    assert text.startswith("CALL") or offered not in items("")
