"""Switching exact mode on, being offered it, and `:verify`."""

import json

import pytest

from ontoshell.config.folders import settings_file
from ontoshell.cypher.scripts import split
from ontoshell.session import events, replies
from ontoshell.session.commands import run_command
from ontoshell.session.script_reader import TypedText
from ontoshell.session.script_runner import ScriptOptions, ScriptRunner
from tests.cli.command import ontoshell, script
from tests.support.released import released_ontoshell
from tests.support.servers import open_engine
from tests.support.sessions import open_session, rows

PEOPLE = "CREATE (:P {name: 'Ann', age: 30, city: 'Oslo'}), (:P {name: 'Bo', age: 9})"
MISREAD = "MATCH (n:P) WITH n ORDER BY n.age LIMIT 1 DELETE n"
REFUSED = "MATCH (n:P) RETURN n.name + '!' AS shout ORDER BY shout"
NAMES = "MATCH (n:P) RETURN n.name AS name ORDER BY n.name"


@pytest.fixture
def bare(ontological_database):
    assert script(ontological_database, PEOPLE).code == 0
    return ontological_database


@pytest.fixture
def ready(bare):
    assert ontoshell("init", bare, "--exact").code == 0
    return bare


def played(session, text, *answers):
    """The questions, and what came of the text."""
    asked, outcomes, answers = [], [], list(answers)
    for event in ScriptRunner(session, [TypedText(split(text))], ScriptOptions(keep_transactions=True)):
        if isinstance(event, events.Question):
            asked.append(event)
            event.answer = answers.pop(0)
        elif isinstance(event, events.Ran):
            outcomes.append(([tuple(row) for row in event.result], event.result.notices))
        elif isinstance(event, events.Failed):
            outcomes.append(event.error.message)
    return asked, outcomes


def test_without_the_functions_only_what_needs_them_is_refused(bare):
    done = script(bare, f"MATCH (n:P) RETURN count(n) AS n;\n{MISREAD}", "--exact")
    assert (done.code, done.rows) == (1, [{"n": 2}])
    assert "`ontoshell init DSN --exact`" in done.err


def test_the_functions_change_no_choice_of_engine(ready):
    assert "Ontological engine" in ontoshell("init", ready).err
    assert ontoshell("connect", ready, "--engine", "builtin", "-c", "RETURN 1").code == 3
    released = released_ontoshell("connect", ready, "--format", "jsonl", "-c", NAMES)
    assert [json.loads(line)["name"] for line in released.out.splitlines()] == ["Ann", "Bo"]


def test_on_age_the_functions_change_neither_engine_nor_graph_and_verify_works(age_database):
    assert script(age_database, f":graphs create mine\n:use mine\n{PEOPLE}").code == 0
    with open_engine(age_database) as engine:
        engine.drop_graph("default")
    assert "the Apache AGE engine" in ontoshell("init", age_database, "--exact").err
    with open_session(age_database, interactive=True) as session:
        assert (session.engine_title, session.graph) == ("Apache AGE", "mine")
        cut_short = "MATCH (n:P) SET n.seen = true RETURN 1 AS one LIMIT 1"
        [(bo, theirs, ours)] = run_command(session, f":verify {cut_short}").rows
        assert (bo.properties["name"], theirs) == ("Bo", "unchanged") and "seen" in ours
        read = run_command(session, ":verify MATCH (n:P) WHERE n.city < 18 RETURN n.name AS name")
        assert read.rows == [("number of rows", 1, 0), ("row", "Ann", "(none)")]
        [hold], _ = played(session, cut_short, events.Decision.EXACT)
        assert "application" in hold.exact_caveat
        assert rows(session, "MATCH (n:P {seen: true}) RETURN count(n)") == [(2,)]


def test_a_script_is_told_of_exact_mode_and_can_switch(ready):
    held, refused = script(ready, MISREAD), script(ready, REFUSED)
    assert (held.code, refused.code) == (4, 1)
    assert "use --exact" in held.err and "use --exact" in refused.err
    assert "--exact" not in script(ready, "CREATE (n)").err
    done = script(ready, f":exact on\n{MISREAD};\n{REFUSED};\n:exact off\n{REFUSED}")
    assert (done.code, done.rows) == (1, [{"shout": "Ann!"}])


def test_a_connections_setting_is_named(ready):
    settings_file().parent.mkdir(parents=True, exist_ok=True)
    settings_file().write_text(f"[connections.mine]\ndsn = {json.dumps(ready)}\nexact = true\n")
    done = script("@mine", REFUSED)
    assert done.rows == [{"shout": "Ann!"}, {"shout": "Bo!"}]
    assert "Exact mode is on" in done.err


def test_one_key_and_one_yes_run_a_misread_write_as_written(bare):
    with open_session(bare, interactive=True) as session:
        (hold, adding), [(_, notices)] = played(session, MISREAD, events.Decision.EXACT, True)
        assert "application" in hold.exact_caveat and "SQL functions" in adding.question
        assert notices[-1].startswith("This ran in exact mode.")
        assert (session.engine_title, rows(session, NAMES)) == ("Ontological", [("Ann",)])
        run_command(session, ":undo")
        assert rows(session, NAMES) == [("Ann",), ("Bo",)]


def test_a_refusal_is_offered_in_a_transaction_which_goes_on(ready):
    with open_session(ready, interactive=True) as session:
        asked, outcomes = played(
            session, f":begin\nCREATE (:P {{name: 'Cy'}});\n{REFUSED};\n{REFUSED}", True, False
        )
        assert [type(each) for each in asked] == [events.ExactOffer] * 2
        assert outcomes[1][0] == [("Ann!",), ("Bo!",), ("Cy!",)]
        assert "Exact mode runs it as written" in outcomes[2]
        assert session.in_transaction


def test_a_read_only_session_adds_nothing(bare):
    with open_session(bare, interactive=True, exact=True, read_only=True) as session:
        asked, [message] = played(session, "MATCH (n:P) RETURN n")
        assert not asked and "init DSN --exact" in message


def test_limits_and_previews_count_exact_modes_own_changes(ready):
    with open_session(ready, interactive=True, exact=True) as session:
        assert (session.engine_title, session.unaudited) == ("Ontological, exact mode", True)
        [change] = run_command(
            session, ":preview MATCH (n:P {name: 'Bo'}) SET n.age = n.age + 1"
        ).changes.changes
        assert change.properties() == {"age": (9, 10)}
        verdict = session.judge("UNWIND range(1, 3000000) AS i CREATE (:P {age: i})")
        assert "large-create" in [finding.code for finding in verdict.holding]


def test_verify_shows_what_differs_and_changes_nothing(ready):
    with open_session(ready, interactive=True) as session:
        [(ann, theirs, ours)] = run_command(session, f":verify {MISREAD}").rows
        assert (ann.properties["name"], theirs, ours) == ("Ann", "deleted", "unchanged")
        read = run_command(session, ":verify MATCH (n:P) WHERE n.city <> 'Oslo' RETURN n.name AS name")
        assert read.rows == [("number of rows", 1, 0), ("row", "Bo", "(none)")]
        assert run_command(session, f":verify {REFUSED}").rows[0][1].startswith("refused: ")
        same = run_command(session, ":verify MATCH (n:P) CREATE (n)-[:OWNS]->(c:Car {seats: 4}) RETURN c")
        assert same == replies.Text(
            "Both ways agree on this data: the same 2 rows and the same changes to 4 elements, rolled back."
        )
        assert (session.exact, rows(session, NAMES)) == (False, [("Ann",), ("Bo",)])


def test_bench_times_one_way_against_the_other(ready, tmp_path):
    targets = f"[targets.own]\ndsn = '{ready}'\n[targets.exact]\ndsn = '{ready}'\nexact = true\n"
    question = f"[[questions]]\nname = 'names'\nvariants.plain = {{ cypher = '{NAMES}' }}\n"
    (tmp_path / "suite.toml").write_text(f"runs = 3\n{targets}{question}")
    assert ontoshell("bench", tmp_path / "suite.toml", "--output", tmp_path / "result.json").code == 0
    engines = [each["engine"] for each in json.loads((tmp_path / "result.json").read_text())["targets"]]
    assert engines == ["Ontological", "Ontological, exact mode, unaudited"]


def test_on_the_built_in_engine_it_is_no_switch(builtin_database):
    done = script(builtin_database, ":exact on\nRETURN 1 AS n;\n:verify RETURN 1", "--exact")
    assert (done.code, done.rows) == (1, [{"n": 1}])
    assert "has one way" in done.err
    assert ontoshell("init", builtin_database, "--exact").code == 0


def test_a_change_of_a_key_can_be_undone(ready):
    with open_session(ready, interactive=True, exact=True) as session:
        rows(session, "CREATE CONSTRAINT FOR (n:P) REQUIRE n.age IS NODE KEY")
        rows(session, "MATCH (n:P) SET n.age = n.age * 2")
        run_command(session, ":undo")
        assert rows(session, "MATCH (n:P) RETURN n.age ORDER BY n.age") == [(9,), (30,)]


def test_a_comparison_names_the_side_that_is_misread(ontological_database):
    with open_session(ontological_database) as session:
        rows(session, PEOPLE)
        for command in (":graphs create other", ":use other", ":pin MATCH (n) RETURN count(n)"):
            run_command(session, command)
        rows(session, "CREATE (:Q {k: 1})")
        summary = run_command(session, ":compare MATCH (n:Q) RETURN count(n)").comparison.summary
        assert "The pinned one may be misread. With no label and no type, (n) matches in every" in summary
        assert "This one may" not in summary
