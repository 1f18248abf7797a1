from ontoshell.config.folders import settings_file
from tests.cli.command import ontoshell, script

COUNT = "MATCH (n:Here) RETURN count(n) AS n"


def test_a_second_engine_is_used_only_when_it_is_asked_for(ontological_database):
    dsn = ontological_database
    code, _, err = script(dsn, COUNT, "--engine", "builtin")
    assert (code, "It opens with --engine ontological" in err, "init DSN --engine builtin" in err) == (
        3,
        True,
        True,
    )
    assert "the built-in engine" in ontoshell("init", dsn, "--engine", "Builtin").err
    assert script(dsn, f"CREATE (:Here); {COUNT}", "--engine", "builtin").rows == [{"n": 1}]
    assert script(dsn, COUNT).rows == script(dsn, COUNT, "--engine", "ontological").rows == [{"n": 0}]
    settings_file().parent.mkdir(parents=True, exist_ok=True)
    settings_file().write_text(f'[connections.own]\ndsn = "{dsn}"\nengine = "builtin"\n')
    assert script("@own", COUNT).rows == [{"n": 1}]
    assert script("@own", COUNT, "--engine", "ontological").rows == [{"n": 0}]


def test_an_engine_that_the_database_lacks_is_named_and_nothing_is_installed(database):
    for words in (("connect", database, "-c", COUNT), ("init", database)):
        code, _, err = ontoshell(*words, "--engine", "ontological")
        assert (code, "does not have the Ontological extension" in err) == (3, True)
    assert "neither" in script(database, COUNT).err
    assert script(database, COUNT, "--engine", "age").code == 3
    assert script(database, COUNT, "--engine", "neo4j").code == 2


def test_a_database_that_gains_age_keeps_its_engine_and_mentions_the_other(age_database):
    dsn = age_database
    assert script(dsn, "CREATE (:Here)").code == 0
    assert "--engine" not in script(dsn, COUNT).err
    ontoshell("init", dsn, "--engine", "builtin")
    usual, chosen = script(dsn, COUNT), script(dsn, COUNT, "--engine", "age")
    assert (usual.rows, chosen.rows) == ([{"n": 0}], [{"n": 1}])
    assert "also has Apache AGE: --engine age" in usual.err and "--engine" not in chosen.err
    assert "--engine age" in script(dsn, COUNT, "--graph", "only_on_age").err
