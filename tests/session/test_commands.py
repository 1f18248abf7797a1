import json

import pytest

from ontoshell.config.settings import ConnectionSettings, Settings
from ontoshell.model.errors import ConnectionFailed, StatementError
from ontoshell.session import replies
from ontoshell.session.commands import run_command
from ontoshell.session.database import Database, NotInitialised
from ontoshell.session.session import Session
from tests.support.sessions import open_session, rows


def test_parameters_mean_the_same_on_both_engines(session):
    for command in (":param {a: 1, b: 'x;y'}", ":PARAM `c d`: [2.0, null];", ":param e => 7 / 2 + $a"):
        run_command(session, command)
    listed = run_command(session, ":param").rows
    assert repr(listed) == repr([("a", 1), ("b", "x;y"), ("c d", [2.0, None]), ("e", 4)])
    run_command(session, ":param clear")
    assert session.parameters == {}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (":param 5", "To set a parameter"),
        (":param n => COUNT { (a) }", "can't read the graph"),
        (":comit", "Did you mean :commit?"),
        (":begin now", "Usage: :begin"),
        (":use nowhere", "no graph 'nowhere'"),
        (":graphs drop default", "is using the graph"),
        (":set no_such_setting 1", "no_such_setting"),
        (":set default_transaction_read_only off", "can't be changed"),
        (":analyze Nope", "no label or type 'Nope'"),
        (":compare RETURN 1", "Nothing is pinned"),
        (":plan", "Write a statement"),
        (":exit 300", "Usage: :exit"),
    ],
)
def test_a_wrong_command_names_its_cause(builtin_database, command, message):
    with open_session(builtin_database) as session, pytest.raises(StatementError) as error:
        run_command(session, command)
    assert message in error.value.message


def test_an_error_in_a_commands_statement_points_into_the_line(session):
    text = ":plan MATCH (p:P) RETURN p ] p"
    with pytest.raises(StatementError) as error:
        run_command(session, text)
    assert error.value.span.start == text.index("]")


def test_graphs_are_made_used_and_dropped_after_a_yes(session):
    run_command(session, ":graphs create `two`")
    run_command(session, ":use two")
    assert run_command(session, ":graphs").rows == [("default", False), ("two", True)]
    with pytest.raises(replies.ConfirmationNeeded):
        run_command(session, ":graphs drop default")
    run_command(session, ":graphs drop default", anyway=True)
    assert list(session.graphs()) == ["two"]
    assert Session(session.database).graph == "two"


def test_a_setting_reaches_estimates_and_outlives_a_rollback(session):
    rows(session, "CREATE (:P {n: 1})")
    scan = "MATCH (p:P) RETURN p.n AS n"
    cheap = session.assess(scan).estimated_cost
    session.begin()
    run_command(session, ":set cpu_tuple_cost = 1000")
    session.rollback()
    assert session.assess(scan).estimated_cost >= 1000
    with session.working() as engine:
        assert engine.connection.execute("SHOW cpu_tuple_cost").fetchall() == [("1000",)]
    run_command(session, ":reset")
    assert session.assess(scan).estimated_cost == cheap


def test_reset_goes_back_to_what_the_engine_chose(session):
    with session.working() as engine:
        engine.connection.execute("SET work_mem = '7MB'")
    for command in (":reset work_mem", ":set work_mem 8MB", ":set work_mem 9MB", ":reset"):
        run_command(session, command)
    with session.working() as engine:
        assert engine.connection.execute("SHOW work_mem").fetchall() == [("7MB",)]


def test_the_tuning_commands_roll_writes_back(session, tmp_path):
    rows(session, "CREATE (:P {n: 1}), (:P {n: 2})")
    assert run_command(session, ":preview MATCH (p:P) DELETE p").counters == {"nodes-deleted": 2}
    assert run_command(session, ":profile").profile.write
    run_command(session, ":pin MATCH (p:P) RETURN p.n AS n")
    assert run_command(session, ":compare MATCH (q:P) RETURN q.n AS m").comparison.difference is None
    assert run_command(session, ":compare MATCH (p:P {n: 1}) RETURN p.n AS n").comparison.speedup is None
    run_command(session, ":saveplan plan.json", folder=tmp_path)
    assert json.loads((tmp_path / "plan.json").read_text())[0]["Plan"]["Total Cost"] > 0
    assert rows(session, "MATCH (p:P) RETURN count(p) AS n") == [(2,)]


def test_only_initialise_adds_the_schema(database):
    with Database(database, Settings()) as place:
        with pytest.raises(NotInitialised, match="ontoshell init"):
            Session(place)
        assert place.initialise() == "built-in"
        assert Session(place).graph == "default"


def test_a_named_connection_brings_its_options(builtin_database):
    named = ConnectionSettings(builtin_database, read_only=True)
    settings = Settings(default_connection="work", connections={"work": named})
    for dsn in ("@work", None):
        with open_session(dsn, settings) as session:
            assert session.options.read_only


def test_an_unknown_graph_lists_the_real_ones(dsn):
    with (
        pytest.raises(ConnectionFailed, match=r"no graph 'nope'\. Choose one of default"),
        open_session(dsn, graph="nope"),
    ):
        pass
