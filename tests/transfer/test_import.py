import json

import pytest

from ontoshell.model.values import Temporal
from ontoshell.postgres.connecting import connect
from tests.cli.command import ended, on_terminal, ontoshell
from tests.support.servers import temporary_role
from tests.transfer.moving import contents, cypher, properties

PEOPLE = "id,name,zip,score\n1,Ada,01067,1.5\n2,Bob,10115,\n3,Cy,,2\n"
KNOWS = ("--type", "KNOWS", "--from", "Person.id=a", "--to", "Person.id=b")
PERSON = ("--label", "Person", "--key", "id")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr("ontoshell.transfer.tables.BATCH_SIZE", 2)


def test_nodes_merge_on_their_key(dsn, run, saved):
    first = run("import", dsn, saved(PEOPLE), *PERSON)
    assert first.code == 0 and "Created 3 nodes, indexed Person.id." in first.err
    assert repr(sorted(map(sorted, map(dict.items, properties(dsn))))) == repr(
        [
            [("id", 1), ("name", "Ada"), ("score", 1.5), ("zip", "01067")],
            [("id", 2), ("name", "Bob"), ("zip", "10115")],
            [("id", 3), ("name", "Cy"), ("score", 2.0)],
        ]
    )
    before = contents(dsn)
    assert before[2] == [("Person", ("id",), False, False, False)]
    assert "Created 0 nodes, left 3 unchanged." in run("import", dsn, saved(PEOPLE), *PERSON).err
    assert contents(dsn) == before
    # Alone, these columns would be integers.
    assert (
        "Created 1 node, changed 1."
        in run("import", dsn, saved("ID,zip,score\n3,80331,\n4,1,2\n"), *PERSON).err
    )
    assert properties(dsn)[2] == {"id": 3, "name": "Cy", "score": 2.0, "zip": "80331"}


def test_a_second_run_finds_times_unchanged(dsn, run, saved):
    file = saved("id,day,at\n1,2024-02-29,2024-01-01 10:00:00.5+02\n2,,2024-01-01T10:00:00Z\n")
    assert run("import", dsn, file, *PERSON).code == 0
    assert "left 2 unchanged" in run("import", dsn, file, *PERSON).err


def test_times_equal_those_that_cypher_makes(builtin_database, run, saved):
    run(
        "import", builtin_database, saved("id,at,local\n1,2024-01-01 10:00:00.5+02,1/13/2024 9:00\n"), *PERSON
    )
    same = "n.at = datetime('2024-01-01T10:00:00.5+02:00'), n.local = localdatetime('2024-01-13T09:00:00')"
    assert cypher(builtin_database, f"MATCH (n) RETURN {same}") == [(True, True)]


def test_a_repeated_key_is_one_node_and_is_pointed_out(dsn, run, saved, small_batches):
    outcome = run("import", dsn, saved("id,a,b\n1,x,y\n1,z,\n2,,\n1,,w\n"), *PERSON)
    assert "2 rows of rows.csv merged with an earlier one, first line 3 with line 2" in outcome.err
    assert properties(dsn) == [{"id": 1, "a": "z", "b": "w"}, {"id": 2}]


def test_relationships_find_their_ends_and_can_merge(dsn, run, saved, small_batches):
    run("import", dsn, saved(PEOPLE), *PERSON)
    file = saved("a,b,since\n1,2,2020\n2,3,\n3,3,2021\n")
    assert "Created 3 relationships." in run("import", dsn, file, *KNOWS).err
    assert "left 3 unchanged" in run("import", dsn, file, *KNOWS, "--merge").err
    assert (
        "Created 1 relationship, left 1"
        in run("import", dsn, saved("a,b,since\n1,2,2020\n1,2,7\n"), *KNOWS, "--key", "since").err
    )
    found = cypher(dsn, "MATCH (a:Person)-[r:KNOWS]->(b:Person) RETURN a.name, b.name, r.since")
    assert set(found) == {("Ada", "Bob", 2020), ("Ada", "Bob", 7), ("Bob", "Cy", None), ("Cy", "Cy", 2021)}


def test_an_end_is_read_as_its_key_is_stored(dsn, run, saved):
    run("import", dsn, saved("id,name\n007,Bond\n12,Dozen\n"), *PERSON)
    assert run("import", dsn, saved("a,b\n12,12\n"), *KNOWS).code == 0
    assert cypher(dsn, "MATCH (a:Person)-[:KNOWS]->(b:Person) RETURN b.name") == [("Dozen",)]


@pytest.mark.parametrize("dry_run", [(), ("--dry-run",)])
@pytest.mark.parametrize(
    ("last", "message"),
    [
        ("1,9", "Line 5 of rows.csv: there is no node (:Person {id: 9})"),
        ("1,", "Line 5 of rows.csv has no value"),
        ("1,x", 'Line 5 of rows.csv has "x"'),
    ],
)
def test_a_missing_end_undoes_everything(dsn, run, saved, small_batches, last, message, dry_run):
    run("import", dsn, saved(PEOPLE), *PERSON)
    before = contents(dsn)
    outcome = run("import", dsn, saved(f"a,b\n1,2\n2,3\n3,1\n{last}\n"), *KNOWS, *dry_run)
    assert outcome.code == 1 and message in outcome.err
    assert contents(dsn) == before


def test_an_ambiguous_column_needs_a_choice(builtin_database, run, saved):
    words = ("import", builtin_database, saved("id,born,x\n1,01/02/2024,5\n"), *PERSON)
    refused = run(*words)
    assert refused.code == 1 and "--column born=date-dmy for 2024-02-01" in refused.err
    assert properties(builtin_database) == []
    assert run(*words, "--column", "born=date-dmy", "--column", "x=skip", "--rename", "born=day").code == 0
    assert properties(builtin_database) == [{"id": 1, "day": Temporal("date", "2024-02-01")}]
    with on_terminal(*words) as program:
        program.expect_exact("Which is it? [1/2/3]")
        program.sendline("2")
        assert ended(program)[0] == 0
    assert properties(builtin_database)[0]["born"] == Temporal("date", "2024-01-02")


def test_json_comes_from_standard_input(dsn):
    rows = [{"id": 1, "tags": ["a"], "text": "007"}, {"id": 2, "ok": True}]
    assert ontoshell("import", dsn, "-", *PERSON, stdin=json.dumps(rows)).code == 0
    assert properties(dsn) == rows


def test_a_dry_run_and_the_connections_limits_write_nothing(dsn, run, saved, named):
    words = ("import", "@it", saved(PEOPLE), *PERSON)
    named(dsn, "read_only = true")
    assert "Would create 3 nodes, index Person.id." in run(*words, "--dry-run").err
    assert run(*words).code == 1
    named(dsn, "protected = true")
    assert run(*words).code == 4
    assert contents(dsn) == ([], [], [])
    assert run(*words, "--force").code == 0
    assert len(properties(dsn)) == 3


def test_a_role_that_only_reads_cannot_import(builtin_database, run, saved):
    with connect(builtin_database) as admin, temporary_role(admin) as role:
        admin.execute(f"GRANT USAGE ON SCHEMA ontoshell TO {role}")
        admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA ontoshell TO {role}")
        outcome = run("import", builtin_database, saved(PEOPLE), *PERSON, "--role", role)
        assert outcome.code == 1 and "permission denied" in outcome.err.lower()
        assert admin.execute("SELECT name FROM ontoshell.label").fetchall() == []
        assert run("dump", builtin_database, "--role", role).code == 0


def test_parameters_come_from_json(dsn, run, saved):
    rows, values = (
        saved('\ufeff[{"n": 1}, {"n": 2.0}]', "rows.json"),
        saved('{"a": "x", "b": 1}', "values.json"),
    )
    words = ("connect", dsn, "--format", "jsonl")
    listed = ontoshell(*words, "--params", rows, "--params", values, "-P", "b => 2", "-c", ":param").out
    assert listed.splitlines() == [
        '{"parameter":"rows","value":[{"n":1},{"n":2.0}]}',
        '{"parameter":"a","value":"x"}',
        '{"parameter":"b","value":2}',
    ]
    script = saved(':param rows.json\n:param {"a": "\\/"}\n:param b => {"c": [null]}\n:param\n', "s.cypher")
    assert [row["value"] for row in ontoshell(*words, "-f", script).rows] == [
        [{"n": 1}, {"n": 2}],
        "/",
        {"c": [None]},
    ]
    assert run(*words, "--params", saved("7", "bad.json"), "-c", "RETURN 1").code == 2


def test_an_id_column_on_ontological_is_pointed_out(ontological_database, run, saved):
    words = ("import", ontological_database, saved("id,name\n1,Ann\n"), "--label", "P", "--key", "id")
    assert "takes n.id for the internal id" in run(*words, "--dry-run").err
    assert "internal id" not in run(*words, "--rename", "id=personId").err
    assert cypher(ontological_database, "MATCH (n:P {personId: 1}) RETURN n.name") == [("Ann",)]
